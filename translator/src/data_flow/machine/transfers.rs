//! What mapping, unmapping and updating a section do to the present table and to the two copies.

use super::Machine;
use crate::data_flow::copies::{Block, Cause, Gap, Presence, Queue, Side};
use crate::data_flow::memory::{Address, Object, ObjectId, Value};
use crate::data_flow::range::{Range, Reach};
use crate::plan::Action;
use crate::program::{Expr, Span};

/// The value of `acc_async_sync`.
const SYNCHRONOUS: i128 = -2;

/// The bytes that a mapping or an `acc_` routine names.
pub struct Section<'a> {
    pub base: &'a Expr,
    pub object: ObjectId,
    pub range: Option<Range>,
    pub action: Action,
    /// The position among the directive's mappings, if a clause asked for it.
    pub clause: Option<usize>,
    pub is_inferred: bool,
}

/// A directive or a call, and the queue on which it works.
pub struct Step {
    pub origin: Span,
    pub queue: Option<Queue>,
}

/// The reference count that changes.
#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    Structured,
    Dynamic,
    /// `finalize`.
    AllDynamic,
}

impl Section<'_> {
    pub fn is_empty(&self) -> bool {
        self.range.as_ref().is_some_and(Range::is_empty)
    }

    pub fn copies_in(&self) -> bool {
        matches!(self.action, Action::Copy | Action::CopyIn)
    }

    pub fn copies_out(&self) -> bool {
        matches!(self.action, Action::Copy | Action::CopyOut { .. })
    }

    /// An inferred range may be wider than what the region uses, or a mere stand-in.
    fn reach(&self) -> Reach {
        self.range.clone().filter(|_| !self.is_inferred).map_or(Reach::Anywhere, Reach::All)
    }
}

impl Queue {
    /// `None` for the argument that makes an operation synchronous.
    pub fn named(value: &Value) -> Option<Queue> {
        match (value.constant(), value) {
            (Some(SYNCHRONOUS), _) => None,
            (None | Some(0..), Value::Integer(number)) => Some(Queue::Numbered(number.clone())),
            _ => Some(Queue::Unknown),
        }
    }
}

impl<'a> Machine<'a, '_> {
    /// The address that a section starts from, given the value of its base.
    pub(super) fn mapped_address(&mut self, base: &Expr, value: Value) -> Option<Address> {
        if value == Value::Unset {
            self.report.unset_pointer(base);
        }
        value.address()
    }

    /// An inferred section becomes the block that it uses.
    pub(super) fn map(&mut self, section: &mut Section<'a>, count: Count, step: &Step) {
        let stand_in = Range::new(0.into(), &self.symbol().into());
        let Some(Object { copies, size, .. }) = self.memory.get_mut(section.object) else { return };
        if section.is_inferred {
            let is_used = |block: &&Block| {
                block.range.is_whole(size.as_ref())
                    || section.range.as_ref().is_some_and(|range| range.overlaps(&block.range))
            };
            let used = copies.known_blocks().iter().find(is_used).map(|block| block.range.clone());
            section.range = used.or(section.range.take()).or(copies.is_absent().then_some(stand_in));
        }
        if std::mem::take(&mut copies.is_newly_returned) && matches!(section.action, Action::CopyOut { .. }) {
            copies.blocks = Some(Vec::new());
        }
        let (structured_count, dynamic_count) = if count == Count::Structured { (1, 0) } else { (0, 1) };
        match (copies.presence(section.range.as_ref()), &mut copies.blocks, section.range.clone()) {
            (Presence::Inside(position), Some(blocks), _) => {
                blocks[position].structured_count += structured_count;
                blocks[position].dynamic_count += dynamic_count;
            }
            (Presence::Partial(position), Some(blocks), _) if blocks[position].origin != step.origin => {
                self.report.partly_present(section.base, step.origin, blocks[position].origin);
                self.memory.lose(vec![section.object]);
            }
            (Presence::Absent, ..) if section.action == Action::Present => {
                self.miss(section.base, section.object, step.origin)
            }
            (Presence::Absent, ..) if section.action == Action::NoCreate => self.memory.lose(vec![section.object]),
            (Presence::Absent, Some(blocks), Some(range)) => {
                let Step { origin, .. } = *step;
                blocks.push(Block { range, structured_count, dynamic_count, origin, clause: section.clause });
                copies.level(&section.reach());
                copies[Side::Host].may_be_ahead |= !section.copies_in();
                if matches!(section.action, Action::Create { zero: false } | Action::CopyOut { zero: false }) {
                    copies[Side::Device].add(Gap::new(section.reach(), Cause::Allocated, origin, None));
                }
            }
            (_, None, _) if section.action == Action::Present => {}
            _ => {
                copies.blocks = None;
                copies[Side::Device].refresh(&section.reach());
            }
        }
    }

    pub(super) fn unmap(&mut self, section: &Section<'a>, count: Count, step: &Step) {
        let Some(Object { copies, .. }) = self.memory.get_mut(section.object) else { return };
        match (copies.presence(section.range.as_ref()), &mut copies.blocks) {
            (Presence::Absent, _) => {}
            (Presence::Inside(position), Some(blocks)) => {
                let block = &mut blocks[position];
                match count {
                    Count::Structured => block.structured_count = block.structured_count.saturating_sub(1),
                    Count::Dynamic => block.dynamic_count = block.dynamic_count.saturating_sub(1),
                    Count::AllDynamic => block.dynamic_count = 0,
                }
                if block.structured_count + block.dynamic_count == 0 {
                    if section.copies_out() {
                        self.download(section, step);
                    }
                    self.memory
                        .get_mut(section.object)
                        .into_iter()
                        .for_each(|object| object.copies.release(position, step.origin));
                }
            }
            _ => {
                copies.blocks = None;
                if section.copies_out() {
                    copies.level(&section.reach());
                }
            }
        }
    }

    /// An `update`.
    pub(super) fn refresh(&mut self, section: &Section<'a>, if_present: bool, step: &Step) {
        let Some(Object { copies, .. }) = self.memory.get_mut(section.object) else { return };
        copies.is_newly_returned = false;
        match copies.presence(section.range.as_ref()) {
            Presence::Absent if if_present => {}
            Presence::Absent => self.miss(section.base, section.object, step.origin),
            Presence::Partial(position) if !if_present => {
                self.report.partly_present(section.base, step.origin, copies.known_blocks()[position].origin);
                self.memory.lose(vec![section.object]);
            }
            Presence::Inside(_) if section.copies_out() => self.download(section, step),
            Presence::Unknown if section.copies_out() && !if_present => self.download(section, step),
            _ => copies.level(&section.reach()),
        }
    }

    pub(super) fn wait(&mut self, queue: &Queue, is_host_waiting: bool) {
        self.spend(self.memory.object_count() / 16);
        for id in self.memory.select(|object| object.copies[Side::Host].gaps.iter().any(|gap| gap.pending.is_some())) {
            self.memory.get_mut(id).into_iter().for_each(|object| object.copies.wait(queue, is_host_waiting));
        }
    }

    /// Reports data that must be present and is not. The program stops there, so nothing more is said of the object.
    pub(super) fn miss(&mut self, base: &Expr, object: ObjectId, origin: Span) {
        self.report.not_present(base, origin);
        self.memory.lose(vec![object]);
    }

    fn download(&mut self, section: &Section<'a>, step: &Step) {
        let Some(Object { copies, size, .. }) = self.memory.get_mut(section.object) else { return };
        let reach = section.range.clone().map_or(Reach::Anywhere, Reach::All);
        let newest = copies[Side::Host].gap_under(&reach, size.as_ref());
        if let Some(gap) =
            newest.filter(|gap| gap.cause != Cause::InFlight && gap.pending.is_some() && step.queue.is_none())
        {
            self.report.early_transfer(section.base, step.origin, gap.origin);
        }
        if section.is_inferred {
            copies[Side::Host].refresh(&Reach::Anywhere);
        }
        copies.download(&reach, step.origin, step.queue.clone());
    }
}
