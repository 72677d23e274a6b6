//! The present table: which host memory has a copy on the device, and why.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{DevicePointer, HostSpan, Name, Piece};
use crate::error::{ErrorKind, Fallible};

#[derive(Default)]
pub struct Table {
    /// By their first host address. No two overlap.
    blocks: BTreeMap<usize, Block>,
    /// Each pointer through which a section was mapped that it does not point into, with that block's start.
    outside_bases: BTreeSet<(usize, usize)>,
    /// The attached pointers, by the host address at which they are stored.
    pub attachments: BTreeMap<usize, Attachment>,
}

pub struct Block {
    pub host: Range<usize>,
    pub device: u64,
    /// The allocation to free with it. There is none for `acc_map_data`, whose blocks outlive their counts.
    pub allocation: Option<u64>,
    pub structured: u32,
    pub dynamic: u32,
    name: Name,
    position: Name,
    outside_bases: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Attachment {
    pub count: u32,
    pub device_value: u64,
}

impl Block {
    pub fn new(host: Range<usize>, device: u64, allocation: Option<u64>, name: Name, position: Name) -> Self {
        Self { host, device, allocation, structured: 0, dynamic: 0, name, position, outside_bases: Vec::new() }
    }

    /// The counterpart of a host address, which need not lie in the block.
    pub fn translate(&self, host: usize) -> DevicePointer {
        let address = self.device.wrapping_add(host.wrapping_sub(self.host.start) as u64);
        DevicePointer { address, anchor: Some(self.device) }
    }

    pub fn covers(&self, range: &Range<usize>) -> bool {
        self.host.start <= range.start && range.end <= self.host.end
    }

    pub fn is_unused(&self) -> bool {
        self.structured == 0 && self.dynamic == 0 && self.allocation.is_some()
    }
}

impl Table {
    pub fn insert(&mut self, block: Block) {
        self.blocks.insert(block.host.start, block);
    }

    pub fn remove(&mut self, start: usize) -> Option<Block> {
        let block = self.blocks.remove(&start)?;
        for &base in &block.outside_bases {
            self.outside_bases.remove(&(base, start));
        }
        while let Some((&holder, _)) = self.attachments.range(block.host.clone()).next() {
            self.attachments.remove(&holder);
        }
        Some(block)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.blocks.values()
    }

    pub fn starting_at(&mut self, start: usize) -> Option<&mut Block> {
        self.blocks.get_mut(&start)
    }

    /// The first block that holds any of `range`.
    pub fn overlapping(&self, range: Range<usize>) -> Option<&Block> {
        self.holding(range.start).or_else(|| self.blocks.range(range).next().map(|(_, block)| block))
    }

    pub fn holding(&self, host: usize) -> Option<&Block> {
        self.blocks.range(..=host).next_back().map(|(_, block)| block).filter(|block| host < block.host.end)
    }

    /// The block that a host pointer names, or else the one that it points just past.
    pub fn reached_by(&self, pointer: usize) -> Option<&Block> {
        self.named_by(pointer).or_else(|| self.holding(pointer.checked_sub(1)?))
    }

    /// The block that a host pointer points into, or else one that was mapped through it.
    pub fn named_by(&self, pointer: usize) -> Option<&Block> {
        let mapped_through = || self.outside_bases.range((pointer, 0)..=(pointer, usize::MAX)).next();
        self.holding(pointer).or_else(|| mapped_through().map(|(_, start)| &self.blocks[start]))
    }

    /// The block that holds a piece. It is an error for a clause's piece to be present only in part.
    pub fn find(&self, piece: &Piece) -> Fallible<Option<&Block>> {
        if piece.span.is_empty() {
            return Ok(None);
        }
        let range = piece.span.range();
        // An inferred extent may be too wide at either end, and stray into a neighbour.
        let own =
            || self.holding(piece.base).filter(|block| block.host.start < range.end && range.start < block.host.end);
        match self.overlapping(range.clone()) {
            Some(block) if block.covers(&range) => Ok(Some(block)),
            Some(block) if piece.clause.is_inferred => Ok(Some(own().unwrap_or(block))),
            Some(block) => {
                let name = if block.name.is_empty() { String::new() } else { format!(" as `{}`", block.name) };
                let present = format!("{}, mapped{name} by {}", piece.describe(block.host.clone()), block.position);
                Err(ErrorKind::PartlyPresent { data: piece.to_string(), present })
            }
            None => Ok(None),
        }
    }

    /// Notes that `base` leads to the block that starts at `start`.
    pub fn add_base(&mut self, start: usize, base: usize) {
        if let Some(block) = self.blocks.get_mut(&start)
            && !block.host.contains(&base)
            && self.outside_bases.insert((base, start))
        {
            block.outside_bases.push(base);
        }
    }

    /// The parts of a span around its attached pointers, which differ between the two sides and are never transferred.
    pub fn transferable(&self, span: HostSpan) -> impl Iterator<Item = HostSpan> {
        let mut start = span.start();
        let holders = self.attachments.range(span.range()).map(|(&holder, _)| holder);
        let parts = holders.chain([span.end()]).map(move |end| {
            let part = span.within(start..end);
            start = end.saturating_add(size_of::<usize>());
            part
        });
        parts.filter(|part| !part.is_empty())
    }
}
