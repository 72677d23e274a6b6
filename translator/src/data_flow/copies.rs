//! What is known of one object's two copies: the present table's blocks, and where each copy is out of date.

use std::ops::{Index, IndexMut};

use super::range::{Range, Reach};
use crate::analysis::Poly;
use crate::program::Span;

/// A copy's oldest gaps are forgotten beyond this many, which keeps each access cheap.
const MOST_GAPS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Copies {
    /// `None` if it is not known what is present.
    pub blocks: Option<Vec<Block>>,
    /// Code that cannot be seen has returned the object, and no directive has named it since.
    pub is_newly_returned: bool,
    host: Replica,
    device: Replica,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Replica {
    /// Oldest first.
    pub gaps: Vec<Gap>,
    /// It may hold values that the other copy lacks.
    pub may_be_ahead: bool,
}

/// An entry of the present table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    pub range: Range,
    pub structured_count: u32,
    pub dynamic_count: u32,
    /// The directive or the call that made it.
    pub origin: Span,
    /// The position among the directive's mappings, if a clause asked for it.
    pub clause: Option<usize>,
}

/// Bytes in which a copy is sure not to hold what the serial program has there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
    pub reach: Reach,
    pub cause: Cause,
    pub origin: Span,
    /// The queue on which the cause runs, until the host waits for it.
    pub pending: Option<Queue>,
    /// Where the device's copy was dropped, or was copied over the host's.
    pub sequel: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    WrittenBy(Side),
    /// The device's copy was made with no values.
    Allocated,
    /// The values are on their way to the host.
    InFlight,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Queue {
    Numbered(Poly),
    /// It may be any.
    Unknown,
}

/// How a section lies to the present table.
pub enum Presence {
    Absent,
    /// In the block at this position.
    Inside(usize),
    Partial(usize),
    Unknown,
}

impl Side {
    pub fn other(self) -> Side {
        if self == Side::Host { Side::Device } else { Side::Host }
    }
}

impl Gap {
    pub fn new(reach: Reach, cause: Cause, origin: Span, pending: Option<Queue>) -> Gap {
        Gap { reach, cause, origin, pending, sequel: None }
    }
}

impl Queue {
    pub fn may_be(&self, other: &Queue) -> bool {
        match (self, other) {
            (Queue::Numbered(a), Queue::Numbered(b)) => (a - b).as_constant().is_none_or(|distance| distance == 0),
            _ => true,
        }
    }
}

impl Copies {
    pub fn absent() -> Copies {
        Copies { blocks: Some(Vec::new()), ..Copies::default() }
    }

    pub fn is_absent(&self) -> bool {
        self.blocks.as_ref().is_some_and(Vec::is_empty)
    }

    pub fn known_blocks(&self) -> &[Block] {
        self.blocks.as_deref().unwrap_or_default()
    }

    pub fn presence(&self, section: Option<&Range>) -> Presence {
        let (Some(blocks), Some(section)) = (&self.blocks, section) else {
            return if self.is_absent() { Presence::Absent } else { Presence::Unknown };
        };
        let is_partial = |block: &Block| section.overlaps(&block.range) && section.sticks_out_of(&block.range);
        if let Some(position) = blocks.iter().position(|block| block.range.contains(section)) {
            Presence::Inside(position)
        } else if blocks.iter().all(|block| block.range.is_apart_from(section)) {
            Presence::Absent
        } else {
            blocks.iter().position(is_partial).map_or(Presence::Unknown, Presence::Partial)
        }
    }

    pub fn write(&mut self, side: Side, reach: &Reach, origin: Span, pending: Option<Queue>) {
        self[side].refresh(reach);
        if !self.is_absent() {
            self[side].may_be_ahead = true;
            // A region's scattered or guarded writes are taken to happen. The host's may never do so.
            if side == Side::Device || reach.exact_hull().is_some() {
                self[side.other()].add(Gap::new(reach.clone(), Cause::WrittenBy(side), origin, pending));
            }
        }
    }

    /// The copies are now alike in these bytes, or may be.
    pub fn level(&mut self, reach: &Reach) {
        let is_everything = matches!(self.known_blocks(), [block] if reach.covers(&Reach::All(block.range.clone())));
        for replica in [&mut self.host, &mut self.device] {
            replica.refresh(reach);
            replica.may_be_ahead &= !is_everything;
        }
    }

    /// Copies bytes to the host, whatever the device holds there.
    pub fn download(&mut self, reach: &Reach, origin: Span, queue: Option<Queue>) {
        let is_news = self.device.may_be_ahead;
        let spoilt: Vec<Gap> = self.device.gaps.iter().filter(|gap| reach.covers(&gap.reach)).cloned().collect();
        self.level(reach);
        for gap in spoilt {
            self.device.add(gap.clone());
            self.host.add(Gap { sequel: Some(origin), ..gap });
        }
        if queue.is_some() && is_news {
            self.host.add(Gap::new(reach.clone(), Cause::InFlight, origin, queue));
        }
    }

    /// Drops the block at this position.
    pub fn release(&mut self, position: usize, origin: Span) {
        let Some(blocks) = &mut self.blocks else { return };
        let range = blocks.remove(position).range;
        let is_lost = |gap: &&mut Gap| gap.reach.hull().is_some_and(|hull| !hull.is_apart_from(&range));
        self.host.gaps.iter_mut().filter(is_lost).for_each(|gap| _ = gap.sequel.get_or_insert(origin));
        self.device.refresh(&Reach::All(range));
        if self.is_absent() {
            (self.device, self.host.may_be_ahead) = (Replica::default(), false);
        }
    }

    /// The host waits for a queue, or else another queue does, and then a wait for either will do.
    pub fn wait(&mut self, queue: &Queue, is_host_waiting: bool) {
        for gap in &mut self.host.gaps {
            if gap.pending.as_ref().is_some_and(|pending| pending.may_be(queue)) {
                gap.pending = (!is_host_waiting).then_some(Queue::Unknown);
            }
        }
        self.host.gaps.retain(|gap| gap.cause != Cause::InFlight || gap.pending.is_some());
    }

    pub fn join(&mut self, other: &Copies) {
        if self.blocks != other.blocks {
            self.blocks = None;
        }
        self.is_newly_returned &= other.is_newly_returned;
        self.host.join(&other.host);
        self.device.join(&other.device);
    }
}

impl Replica {
    /// These bytes may now be up to date.
    pub fn refresh(&mut self, reach: &Reach) {
        let parts = |gap: Gap| gap.reach.without(reach).into_iter().map(move |reach| Gap { reach, ..gap.clone() });
        self.gaps = std::mem::take(&mut self.gaps).into_iter().flat_map(parts).take(MOST_GAPS).collect();
    }

    pub fn add(&mut self, gap: Gap) {
        if gap.reach.hull().is_some_and(|hull| !hull.is_empty()) {
            self.gaps.retain(|old| old.reach != gap.reach && !gap.reach.covers(&old.reach));
            self.gaps.push(gap);
            self.gaps.drain(..self.gaps.len().saturating_sub(MOST_GAPS));
        }
    }

    pub fn gap_under(&self, access: &Reach, size: Option<&Poly>) -> Option<&Gap> {
        self.gaps.iter().rev().find(|gap| gap.reach.is_met_by(access, size))
    }

    fn join(&mut self, other: &Replica) {
        self.may_be_ahead |= other.may_be_ahead;
        self.gaps.retain_mut(|gap| {
            let is_twin =
                |twin: &&Gap| twin.cause == gap.cause && (twin.reach == gap.reach || twin.reach.covers(&gap.reach));
            let Some(twin) = other.gaps.iter().find(is_twin) else { return false };
            if gap.pending != twin.pending {
                gap.pending = gap.pending.as_ref().and(twin.pending.as_ref()).map(|_| Queue::Unknown);
            }
            true
        });
    }
}

impl Index<Side> for Copies {
    type Output = Replica;
    fn index(&self, side: Side) -> &Replica {
        if side == Side::Host { &self.host } else { &self.device }
    }
}

impl IndexMut<Side> for Copies {
    fn index_mut(&mut self, side: Side) -> &mut Replica {
        if side == Side::Host { &mut self.host } else { &mut self.device }
    }
}
