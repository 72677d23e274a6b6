//! What data clauses do to the present table and to device memory (OpenACC 3.3, section 2.7).
//!
//! The pieces of one directive act together. On entry, all are allocated before any is copied or attached; on exit, all
//! are counted down before any is copied out. So their order does not matter, and `copyin(a) copyout(a)`
//! is `copy(a)`.

use super::table::{Attachment, Block};
use super::{Action, DevicePointer, HostSpan, Name, Piece, is_device_address};
use crate::context::Context;
use crate::error::{ErrorKind, Fallible};

/// A piece that has been entered, and what leaving it must undo.
pub struct Hold {
    piece: Piece,
    /// The start of the block whose count it raised.
    block: Option<usize>,
    is_attached: bool,
}

impl Context {
    /// Enters the clauses of a construct. `holds` must be passed to [`Self::unmap`], even after an error.
    pub fn map(&mut self, pieces: Vec<Piece>, position: &Name, holds: &mut Vec<Hold>) -> Fallible {
        self.enter(pieces, position, |block| &mut block.structured, holds)
    }

    pub fn unmap(&mut self, holds: Vec<Hold>, copy_out: bool) -> Fallible {
        for hold in &holds {
            if let Some(block) = hold.block.and_then(|start| self.table.starting_at(start)) {
                block.structured = block.structured.saturating_sub(1);
            }
        }
        self.leave(&holds, copy_out)
    }

    pub fn enter_data(&mut self, pieces: Vec<Piece>, position: &Name) -> Fallible {
        self.enter(pieces, position, |block| &mut block.dynamic, &mut Vec::new())
    }

    pub fn exit_data(&mut self, pieces: Vec<Piece>) -> Fallible {
        let mut holds = Vec::new();
        for piece in pieces {
            let start = self.table.find(&piece)?.map(|block| block.host.start);
            if let Some(block) = start.and_then(|start| self.table.starting_at(start)) {
                block.dynamic = if piece.clause.finalize { 0 } else { block.dynamic.saturating_sub(1) };
            }
            holds.push(Hold { piece, block: start, is_attached: true });
        }
        self.leave(&holds, true)
    }

    pub fn update(&mut self, pieces: &[Piece]) -> Fallible {
        for piece in pieces.iter().filter(|piece| !piece.is_row_table && !piece.span.is_empty()) {
            match self.table.find(piece)?.map(|block| block.host.start) {
                Some(start) => self.transfer(piece, start, piece.clause.action.copies_in())?,
                None if piece.clause.if_present => {}
                None => return Err(ErrorKind::NotPresent { data: piece.to_string() }),
            }
        }
        Ok(())
    }

    /// `acc_map_data`.
    pub fn map_onto(&mut self, piece: &Piece, device: u64, position: &Name) -> Fallible {
        self.memory.check(device, piece.span.len() as u64)?;
        if self.table.find(piece)?.is_some() {
            return Err(ErrorKind::Misuse(format!("{piece} is already present on the device")));
        }
        if !piece.span.is_empty() {
            self.table.insert(Block::new(piece.span.range(), device, None, piece.name.clone(), position.clone()));
        }
        Ok(())
    }

    /// `acc_unmap_data`.
    pub fn unmap_from(&mut self, host: usize) -> Fallible {
        let fault = match self.table.starting_at(host) {
            Some(Block { allocation: None, structured: 0, .. }) => {
                self.table.remove(host);
                return Ok(());
            }
            Some(Block { allocation: None, .. }) => "is still mapped by a construct",
            _ => "was not mapped by acc_map_data",
        };
        Err(ErrorKind::Misuse(format!("the data at {host:#x} {fault}")))
    }

    /// The counterpart of a host pointer, in a construct with these holds.
    pub fn counterpart(&self, holds: &[Hold], name: &str, pointer: usize) -> Fallible<DevicePointer> {
        if pointer == 0 || is_device_address(pointer as u64) {
            return Ok(DevicePointer::raw(pointer as u64));
        }
        let mut own = holds.iter().filter(|hold| hold.piece.base == pointer);
        let own_block = own.clone().find_map(|hold| self.table.holding(hold.block?));
        match own_block.or_else(|| self.table.reached_by(pointer)) {
            Some(block) => Ok(block.translate(pointer)),
            // The clause was empty or `no_create`, so the kernel must not follow the pointer.
            None if own.next().is_some() => Ok(DevicePointer::raw(pointer as u64)),
            None => Err(ErrorKind::NotPresent { data: format!("`{name}` (at {pointer:#x})") }),
        }
    }

    /// Whether two pointers lead to different blocks of device memory.
    pub fn separately_mapped(&self, holds: &[Hold], a: usize, b: usize) -> bool {
        let allocation = |pointer| {
            let DevicePointer { address, anchor } = self.counterpart(holds, "", pointer).ok()?;
            self.memory.allocation(anchor.unwrap_or(address))
        };
        allocation(a).zip(allocation(b)).is_some_and(|(a, b)| a != b)
    }

    /// Forgets every block.
    pub fn clear_table(&mut self) {
        for allocation in std::mem::take(&mut self.table).blocks().filter_map(|block| block.allocation) {
            self.memory.free(allocation);
        }
    }

    fn enter(
        &mut self,
        pieces: Vec<Piece>,
        position: &Name,
        count: fn(&mut Block) -> &mut u32,
        holds: &mut Vec<Hold>,
    ) -> Fallible {
        let mut created = Vec::new();
        let first = holds.len();
        let outcome = self.create_absent(&pieces, position, &mut created).and_then(|()| {
            for piece in pieces {
                let start = self.table.find(&piece)?.map(|block| block.host.start);
                if let Some(start) = start {
                    self.table.add_base(start, piece.base);
                    *count(self.table.starting_at(start).expect("it was just found")) += 1;
                } else if piece.clause.action == Action::Present && !piece.span.is_empty() {
                    return Err(ErrorKind::NotPresent { data: piece.to_string() });
                }
                holds.push(Hold { piece, block: start, is_attached: false });
            }
            Ok(())
        });
        if outcome.is_err() {
            created.into_iter().for_each(|start| self.free_if_unused(start));
            return outcome;
        }

        created.sort_unstable();
        let mut copied = None;
        for Hold { piece, block, .. } in &holds[first..] {
            if let Some(start) = block.filter(|start| created.binary_search(start).is_ok())
                && (piece.clause.action.copies_in() || piece.is_row_table)
                && copied.replace(piece.runs()) != Some(piece.runs())
            {
                self.transfer(piece, start, true)?;
            }
        }
        for hold in &mut holds[first..] {
            hold.is_attached = self.attach(hold)?;
        }
        Ok(())
    }

    /// Makes a block for each set of overlapping pieces that are not present, and notes its start.
    fn create_absent(&mut self, pieces: &[Piece], position: &Name, created: &mut Vec<usize>) -> Fallible {
        for is_inferred in [false, true] {
            let mut absent = Vec::new();
            for piece in pieces.iter().filter(|piece| piece.clause.is_inferred == is_inferred) {
                if piece.clause.action.allocates() && !piece.span.is_empty() && self.table.find(piece)?.is_none() {
                    absent.push(piece);
                }
            }
            absent.sort_by_key(|piece| piece.span.start());

            let mut absent = absent.into_iter().peekable();
            while let Some(first) = absent.next() {
                let (mut host, mut zero) = (first.span.range(), first.clause.zero);
                while let Some(next) = absent.next_if(|next| next.span.start() < host.end) {
                    host.end = host.end.max(next.span.end());
                    zero |= next.clause.zero;
                }
                let skew = first.skew();
                let allocation =
                    self.allocate(skew.saturating_add(host.len() as u64), || first.describe(host.clone()))?;
                created.push(host.start);
                self.table.insert(Block::new(
                    host,
                    allocation + skew,
                    Some(allocation),
                    first.name.clone(),
                    position.clone(),
                ));
                if zero {
                    self.stream.zero(&self.memory, allocation)?;
                }
            }
        }
        Ok(())
    }

    /// The holds' counts have been lowered.
    fn leave(&mut self, holds: &[Hold], copy_out: bool) -> Fallible {
        let mut copied = None;
        for Hold { piece, block, .. } in holds {
            if let Some(start) =
                block.filter(|&start| self.table.starting_at(start).is_some_and(|block| block.is_unused()))
                && copy_out
                && piece.clause.action.copies_out()
                && !piece.is_row_table
                && copied.replace(piece.runs()) != Some(piece.runs())
            {
                self.transfer(piece, start, false)?;
            }
        }
        holds.iter().filter_map(|hold| hold.block).for_each(|start| self.free_if_unused(start));
        // Detaching last spares restoring the pointers of blocks that have just gone.
        holds.iter().filter(|hold| hold.is_attached).try_for_each(|hold| self.detach(&hold.piece))
    }

    fn free_if_unused(&mut self, start: usize) {
        if self.table.starting_at(start).is_some_and(|block| block.is_unused())
            && let Some(allocation) = self.table.remove(start).and_then(|block| block.allocation)
        {
            self.memory.free(allocation);
        }
    }

    /// Copies what the block at `start` holds of a piece.
    fn transfer(&mut self, piece: &Piece, start: usize, to_device: bool) -> Fallible {
        let block = self.table.holding(start).expect("the block is present");
        let runs = piece.runs().iter().map(|run| run.within(block.host.clone()));
        runs.flat_map(|run| self.table.transferable(run)).try_for_each(|part: HostSpan| {
            let device = block.translate(part.start()).address;
            if to_device {
                self.stream.upload(&self.memory, part, device)
            } else {
                self.stream.download(&self.memory, device, part)
            }
        })
    }

    /// Returns false if the pointer or its target is not present.
    fn attach(&mut self, Hold { piece, block, .. }: &Hold) -> Fallible<bool> {
        let Some(holder) = piece.holder.filter(|&holder| self.table.holding(holder).is_some()) else {
            return Ok(false);
        };
        let target = match *block {
            Some(start) => self.table.holding(start),
            None if piece.span.is_empty() => self.table.reached_by(piece.base),
            None => None,
        };
        let Some(device_value) = target.map(|target| target.translate(piece.base).address) else { return Ok(false) };
        match self.table.attachments.get_mut(&holder) {
            Some(attachment) if attachment.device_value == device_value => attachment.count += 1,
            _ => {
                self.table.attachments.insert(holder, Attachment { count: 1, device_value });
                self.store_pointer(holder, device_value)?;
            }
        }
        Ok(true)
    }

    fn detach(&mut self, piece: &Piece) -> Fallible {
        let Some(holder) = piece.holder else { return Ok(()) };
        let Some(attachment) = self.table.attachments.get_mut(&holder) else { return Ok(()) };
        attachment.count -= 1;
        if attachment.count == 0 || piece.clause.finalize {
            self.table.attachments.remove(&holder);
            self.store_pointer(holder, piece.base as u64)?;
        }
        Ok(())
    }

    fn store_pointer(&mut self, holder: usize, value: u64) -> Fallible {
        let device = self.table.holding(holder).expect("an attached pointer is present").translate(holder).address;
        self.stream.upload_bytes(&self.memory, &value.to_ne_bytes(), device)
    }
}
