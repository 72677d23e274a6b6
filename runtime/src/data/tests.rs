//! Runs scenarios on the present table of a real device.
//!
//! A scenario works on 64 bytes of host memory, all 1 at the start. Its steps are separated by `;`:
//!
//! | Step | Meaning |
//! |---|---|
//! | `open CLAUSES`, `close` | The start and the end of a construct. |
//! | `enter CLAUSES`, `exit CLAUSES`, `update CLAUSES` | Those directives. |
//! | `host BYTES = N`, `device BYTES = N` | Fills bytes on one side. |
//! | `host BYTES is N`, `device BYTES is N`, `absent BYTES` | Asserts. |
//! | `STEP ! TEXT` | The step fails, with that text in its message. |
//!
//! Clauses are separated by `,`. Each is an action, any modifiers and a section, such as `copyout zero 8:16`. In the
//! section `1:2x3:4`, the memory is 8 rows of 8.

use super::{Action, Clause, Dimension, Hold, HostSpan, Piece};
use crate::context::Context;
use crate::error::Fallible;
use crate::gpu::adapters;

const SCENARIOS: &[(&str, &str)] = &[
    (
        "copy goes both ways",
        "open copy 0:16; device 0:16 is 1; device 0:16 = 2; host 0:16 is 1; close; host 0:16 is 2; absent 0:16",
    ),
    ("copyin never comes back", "open copyin 0:16; device 0:16 = 2; close; host 0:16 is 1"),
    (
        "transfers are exact to the byte",
        "open copy 3:7; device 3:7 = 2; close; host 0:3 is 1; host 3:7 is 2; host 10:54 is 1",
    ),
    (
        "zero clears reused memory",
        "open copyin 1:9; close; open copyout zero 1:9; close; host 1:9 is 0; host 10:1 is 1",
    ),
    ("zero leaves present data", "enter copyin 0:8; open create zero 0:8; device 0:8 is 1"),
    (
        "an inner construct transfers nothing",
        "open copy 0:16; host 0:16 = 3; open copy 4:4; device 4:4 is 1; device 4:4 = 2; close; host 4:4 is 3; close; host 4:4 is 2",
    ),
    (
        "the last exit copies out",
        "enter copyin 0:8; enter copyin 0:8; device 0:8 = 2; exit copyout 0:8; host 0:8 is 1; exit copyout 0:8; host 0:8 is 2",
    ),
    ("finalize clears the dynamic count", "enter create 0:8; enter create 0:8; exit delete finalize 0:8; absent 0:8"),
    (
        "a construct outlasts exit data",
        "open copy 0:8; device 0:8 = 2; exit copyout finalize 0:8; host 0:8 is 1; device 0:8 is 2; close; host 0:8 is 2",
    ),
    (
        "enter data outlasts a construct",
        "open copy 0:8; enter create 0:8; device 0:8 = 2; close; host 0:8 is 1; device 0:8 is 2",
    ),
    (
        "exit data copies only what it names",
        "enter copyin 0:16; device 0:16 = 2; exit copyout 4:4; host 0:4 is 1; host 4:4 is 2; absent 0:16",
    ),
    ("exit data ignores absent data", "exit copyout 0:8; host 0:8 is 1"),
    ("clauses add up", "open copyout 0:8, copyin 0:8; device 0:8 is 1; device 0:8 = 2; close; host 0:8 is 2"),
    (
        "overlapping clauses share a block",
        "open copyin 0:12, copy 8:8; device 0:16 is 1; device 0:16 = 2; close; host 0:8 is 1; host 8:8 is 2",
    ),
    ("neighbours stay apart", "enter copyin 0:8, copyin 8:8; exit delete 0:8; absent 0:8; device 8:8 is 1"),
    ("an empty section maps nothing", "open copy 4:0, present 8:-3; absent 0:64"),
    ("present needs the data", "open copyin 16:8, present 0:8 ! `m` [0:8]; close; absent 0:64"),
    (
        "partly present data is refused",
        "enter copyin 0:8; open copy 4:8 ! only partly present on the device, which holds `m` [0:8]",
    ),
    ("a section around a block is refused", "enter copyin 8:8; enter create 0:32 ! partly present"),
    ("no_create allocates nothing", "open no_create 0:8; absent 0:8"),
    (
        "no_create holds what is there",
        "enter copyin 0:8; open no_create 0:8; exit delete 0:8; device 0:8 is 1; close; absent 0:8",
    ),
    (
        "an inferred extent uses what is there",
        "enter copyin 8:8; open copy inferred 0:32; absent 0:8; device 8:8 = 2; close; host 8:8 is 1",
    ),
    ("an inferred extent yields to a clause", "open copy inferred 0:32, copyin 0:8; absent 8:24"),
    (
        "update moves part of a block",
        "enter copyin 0:16; host 0:16 = 2; update copyin 5:3; device 0:5 is 1; device 5:3 is 2; update copyout 0:6; host 0:5 is 1; host 5:11 is 2",
    ),
    ("update needs the data", "update copyin if_present 0:8; update copyin 0:8 ! is not present"),
    (
        "update moves only the rows of a rectangle",
        "enter create zero 0:64; update copyout 1:2x3:4; host 0:11 is 1; host 11:4 is 0; host 15:4 is 1; host 19:4 is 0; host 23:41 is 1",
    ),
    (
        "an upload sees a download that has not landed",
        "enter create zero 0:8; exit copyout 0:8; enter copyin 4:8; device 4:4 is 0; device 8:4 is 1",
    ),
];

#[test]
fn scenarios() -> Fallible {
    let mut context = Context::open(&adapters()[0])?;
    let baseline = context.memory.used();
    for (name, steps) in SCENARIOS {
        let mut bytes = [1_u8; 64];
        let mut world = World { context: &mut context, memory: bytes.as_mut_ptr(), constructs: Vec::new() };
        for step in steps.split("; ") {
            let (command, failure) =
                step.split_once(" ! ").map_or((step, None), |(command, text)| (command, Some(text)));
            match (world.step(command), failure) {
                (Ok(true), None) => {}
                (Err(error), Some(text)) if error.to_string().contains(text) => {}
                (outcome, _) => panic!("{name}: `{step}` gave {outcome:?}"),
            }
        }
        context.stream.finish()?;
        context.clear_table();
        assert_eq!(context.memory.used(), baseline, "{name} leaks");
    }
    Ok(())
}

#[test]
fn rows_are_attached_while_they_are_mapped() -> Fallible {
    let mut context = Context::open(&adapters()[0])?;
    let mut rows = [[1_u8; 8], [2; 8]];
    let first_row = rows.as_mut_ptr().expose_provenance();
    let mut table = [first_row, 0, first_row + 8];
    let (original, base) = (table, table.as_mut_ptr().expose_provenance());
    let section = |action: Action, dimensions: &[Dimension]| cut(action.into(), base, dimensions);
    let pointers = [Dimension { first: 0, count: 3, size: 8 }];
    let cells = [Dimension { size: Dimension::POINTER, ..pointers[0] }, Dimension { first: 2, count: 4, size: 1 }];
    let on_device =
        |context: &mut Context| read(context, base, 24).map(|bytes| bytemuck::pod_read_unaligned::<[usize; 3]>(&bytes));

    context.enter_data(section(Action::CopyIn, &pointers), &"test".into())?;
    for _ in 0..2 {
        context.enter_data(section(Action::CopyIn, &cells), &"test".into())?;
    }
    let attached =
        original.map(|row| context.counterpart(&[], "row", row).map(|pointer| pointer.address as usize).ok());
    assert_eq!(on_device(&mut context)?.map(Some), attached);

    // Neither side's pointers reach the other.
    context.update(&section(Action::CopyOut, &pointers))?;
    context.update(&section(Action::CopyIn, &pointers))?;
    context.exit_data(section(Action::Delete, &cells))?;
    assert_eq!(on_device(&mut context)?.map(Some), attached);
    assert_eq!(table, original);

    context.exit_data(section(Action::Delete, &cells))?;
    assert_eq!(on_device(&mut context)?, original);
    assert!(context.table.reached_by(first_row).is_none());
    Ok(())
}

#[test]
fn freed_memory_merges_and_is_reused() -> Fallible {
    let memory = &mut Context::open(&adapters()[0])?.memory;
    let generation = memory.generation();
    let small: Vec<_> = (1..=1000).map(|size| memory.allocate(size * 100).unwrap()).collect();
    assert!(small.iter().step_by(2).chain(small.iter().skip(1).step_by(2)).all(|&address| memory.free(address)));
    assert_eq!(memory.allocate(60 << 20), Some(small[0]));
    assert!(!memory.free(small[1]));

    let large = memory.allocate(100 << 20).unwrap();
    assert!(memory.free(large));
    assert_eq!(memory.allocate(99 << 20), Some(large));
    assert_eq!(memory.generation(), generation + 1);
    Ok(())
}

struct World<'a> {
    context: &'a mut Context,
    memory: *mut u8,
    constructs: Vec<Vec<Hold>>,
}

impl World<'_> {
    /// Returns false if an assertion does not hold.
    fn step(&mut self, step: &str) -> Fallible<bool> {
        let (verb, rest) = step.split_once(' ').unwrap_or((step, ""));
        let base = self.memory.expose_provenance();
        let pieces = || rest.split(", ").flat_map(|clause| parse(clause, base)).collect::<Vec<_>>();
        match verb {
            "open" => {
                self.constructs.push(Vec::new());
                self.context.map(pieces(), &"test".into(), self.constructs.last_mut().unwrap())?;
            }
            "close" => self.context.unmap(self.constructs.pop().unwrap(), true)?,
            "enter" => self.context.enter_data(pieces(), &"test".into())?,
            "exit" => self.context.exit_data(pieces())?,
            "update" => self.context.update(&pieces())?,
            _ => return self.inspect(verb, &rest.split(' ').collect::<Vec<_>>()),
        }
        Ok(true)
    }

    fn inspect(&mut self, side: &str, words: &[&str]) -> Fallible<bool> {
        let Dimension { first, count, .. } = dimension(words[0], 1);
        let (start, len) = (self.memory.wrapping_offset(first), count as usize);
        let values = || vec![words[2].parse::<u8>().unwrap(); len];
        let context = &mut *self.context;
        context.stream.finish()?;
        // SAFETY: the bytes are the scenario's, and nothing is on its way to them.
        let host = unsafe { std::slice::from_raw_parts_mut(start, len) };
        match (side, words.get(1)) {
            ("absent", None) => return Ok(context.table.overlapping(start.addr()..start.addr() + len).is_none()),
            ("host", Some(&"is")) => return Ok(host == values()),
            ("device", Some(&"is")) => return Ok(read(context, start.addr(), len)? == values()),
            ("host", Some(&"=")) => host.copy_from_slice(&values()),
            ("device", Some(&"=")) => {
                let address = context.counterpart(&[], "m", start.addr())?.address;
                context.stream.upload_bytes(&context.memory, &values(), address)?;
            }
            _ => panic!("unknown step `{side} {words:?}`"),
        }
        Ok(true)
    }
}

fn parse(clause: &str, base: usize) -> Vec<Piece> {
    let words: Vec<_> = clause.split(' ').collect();
    let action = match words[0] {
        "copy" => Action::Copy,
        "copyin" => Action::CopyIn,
        "copyout" => Action::CopyOut,
        "create" => Action::Create,
        "present" => Action::Present,
        "no_create" => Action::NoCreate,
        "delete" => Action::Delete,
        other => panic!("unknown action `{other}`"),
    };
    let [zero, is_inferred, finalize, if_present] =
        ["zero", "inferred", "finalize", "if_present"].map(|word| words.contains(&word));
    let section = words[words.len() - 1];
    let dimensions = match section.split_once('x') {
        Some((rows, columns)) => vec![dimension(rows, 8), dimension(columns, 1)],
        None => vec![dimension(section, 1)],
    };
    cut(Clause { action, zero, is_inferred, finalize, if_present }, base, &dimensions)
}

fn dimension(text: &str, size: usize) -> Dimension {
    let (first, count) = text.split_once(':').unwrap();
    Dimension { first: first.parse().unwrap(), count: count.parse().unwrap(), size }
}

fn cut(clause: Clause, base: usize, dimensions: &[Dimension]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    // SAFETY: each test waits for the device while its memory lives.
    unsafe { Piece::cut(&"m".into(), clause, base, None, dimensions, &mut pieces) };
    pieces
}

/// The device's copy of some host bytes.
fn read(context: &mut Context, host: usize, len: usize) -> Fallible<Vec<u8>> {
    let (address, mut bytes) = (context.counterpart(&[], "m", host)?.address, vec![0; len]);
    // SAFETY: the download is waited for.
    context
        .stream
        .download(&context.memory, address, unsafe { HostSpan::new(bytes.as_mut_ptr().expose_provenance(), len) })?;
    context.stream.finish()?;
    Ok(bytes)
}
