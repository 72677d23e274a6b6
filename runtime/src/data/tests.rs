//! Runs the scenarios of `tests/present_table.txt`, and more, on the present table of a real device.

use super::{Action, Clause, Dimension, Hold, HostSpan, Piece};
use crate::context::Context;
use crate::error::Fallible;
use crate::gpu::adapters;

const SCENARIOS: &str = include_str!("../../tests/present_table.txt");

#[test]
fn scenarios() -> Fallible {
    let mut context = Context::open(&adapters()[0])?;
    let baseline = context.memory.used();
    for (name, steps) in SCENARIOS.split("\n\n").skip(1).map(|scenario| scenario.split_once('\n').unwrap()) {
        let mut bytes = [1_u8; 64];
        let mut world = World { context: &mut context, memory: bytes.as_mut_ptr(), constructs: Vec::new() };
        for step in steps.trim().split("; ") {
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
