//! Reads and writes: which bytes each reaches, and whether it finds them up to date.

use std::collections::BTreeMap;

use super::Machine;
use crate::analysis::{Atom, Poly};
use crate::data_flow::copies::{Cause, Gap, Side};
use crate::data_flow::fix::{self, Update};
use crate::data_flow::memory::{Address, Object, ObjectId};
use crate::data_flow::range::{Range, Reach, Rows, at_most};
use crate::plan::SiteKind;
use crate::program::{Expr, StmtKind};

/// A nest of loops that moves no data.
#[derive(Default)]
pub struct Sweep<'a> {
    /// Outermost first.
    pub counters: Vec<Counter>,
    pub touches: Vec<Touch<'a>>,
    /// Some iterations may not get here.
    pub is_guarded: bool,
}

pub struct Counter {
    pub symbol: Atom,
    pub least: Poly,
    pub greatest: Poly,
    /// It takes every value between the two, whatever the outer counters are.
    pub is_full: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Write,
}

pub struct Touch<'a> {
    pub place: &'a Expr,
    pub address: Address,
    pub usage: Use,
    pub reach: Reach,
    pub is_guarded: bool,
}

impl<'a> Machine<'a, '_> {
    pub(super) fn access(&mut self, place: &'a Expr, address: Option<&Address>, usage: Use) {
        // Attaching sets the device's pointers, so the two copies of one are not meant to agree.
        if let Some(address) = address.filter(|_| !place.ty.is_pointer()) {
            let size = self.size_of(&place.ty);
            self.touch(place, address, size, usage);
        }
    }

    pub(super) fn touch(&mut self, place: &'a Expr, address: &Address, size: Option<Poly>, usage: Use) {
        let is_plain = |object: &Object| object.copies.is_absent() && object.copies[Side::Host].gaps.is_empty();
        let Some(object) = self.memory.get(address.object).filter(|_| !self.is_peeking) else { return };
        if is_plain(object) && self.launch.as_ref().is_none_or(|launch| !launch.expected.contains(&address.object)) {
            return;
        }
        let is_guarded = self.sweep.as_ref().is_some_and(|sweep| sweep.is_guarded);
        let is_fixed = address.offset.as_ref().is_some_and(|offset| !self.varies(offset));
        // A flag or a maximum is written under a test, and is still the region's result.
        let is_sure = !is_guarded || is_fixed && (usage == Use::Read || self.launch.is_some());
        // A struct may be read whole for the sake of a few members.
        let is_exact = is_sure && (usage == Use::Write || !place.ty.is_aggregate());
        let counters = self.sweep.as_ref().map_or(&[][..], |sweep| &sweep.counters);
        let reach = match address.offset.clone().zip(size).and_then(|(offset, size)| spread(offset, &size, counters)) {
            Some(Reach::All(hull) | Reach::Ends(hull, _)) if !is_exact => Reach::Within(hull),
            Some(reach) => reach,
            None => object.size.as_ref().map_or(Reach::Anywhere, |size| Reach::Within(Range::new(0.into(), size))),
        };
        let touch = Touch { place, address: address.clone(), usage, reach, is_guarded };
        match &mut self.sweep {
            Some(sweep) => sweep.touches.push(touch),
            None => self.commit(&[touch]),
        }
    }

    /// Whether a value depends on a counter of the sweep.
    pub(super) fn varies(&self, value: &Poly) -> bool {
        self.sweep.iter().flat_map(|sweep| &sweep.counters).any(|counter| value.mentions(counter.symbol))
    }

    /// Returns what it was before.
    pub(super) fn set_guarded(&mut self, is_guarded: bool) -> bool {
        self.sweep.as_mut().is_some_and(|sweep| std::mem::replace(&mut sweep.is_guarded, is_guarded))
    }

    /// Checks the reads of a sweep, and then lets its writes take effect.
    pub(super) fn commit(&mut self, touches: &[Touch<'a>]) {
        let side = if self.launch.is_some() { Side::Device } else { Side::Host };
        let queue = self.launch.as_ref().and_then(|launch| launch.queue.clone());
        let mut by_object: BTreeMap<ObjectId, Vec<&Touch<'a>>> = BTreeMap::new();
        touches.iter().for_each(|touch| by_object.entry(touch.address.object).or_default().push(touch));
        for (id, touches) in by_object {
            let is_private = self.launch.as_ref().is_some_and(|launch| launch.private.contains(&id));
            if !is_private {
                touches.iter().for_each(|touch| self.check_mapped(touch));
                self.check_reads(id, &touches, side);
            }
            for touch in touches.iter().filter(|touch| touch.usage == Use::Write) {
                match self.memory.get_mut(id) {
                    Some(object) if is_private => {
                        [side, side.other()].into_iter().for_each(|side| object.copies[side].refresh(&touch.reach))
                    }
                    Some(object) => object.copies.write(side, &touch.reach, touch.place.span, queue.clone()),
                    None => {}
                }
            }
        }
    }

    fn check_reads(&mut self, id: ObjectId, touches: &[&Touch<'a>], side: Side) {
        let with = |usage| touches.iter().enumerate().filter(move |(_, touch)| touch.usage == usage);
        for (position, read) in with(Use::Read) {
            self.spend(touches.len() / 16);
            let Some(object) = self.memory.get(id).filter(|object| !object.copies[side].gaps.is_empty()) else {
                return;
            };
            // Any write may come first in some iteration, but for one that always follows this read of its own element.
            let mut replica = object.copies[side].clone();
            for (later, write) in with(Use::Write) {
                let is_same = read.address.offset.is_some() && read.address == write.address && !read.is_guarded;
                if later < position || !is_same && !std::ptr::eq(read.place, write.place) {
                    replica.refresh(&write.reach);
                }
            }
            // The first iteration reads before anything is written, unless a plain store stands earlier.
            let is_update = |write: &Touch| with(Use::Read).any(|(_, read)| std::ptr::eq(read.place, write.place));
            let mut earlier = with(Use::Write).take_while(|(at, _)| *at < position);
            let is_first = !read.is_guarded && earlier.all(|(_, write)| is_update(write));
            let at_start =
                || object.copies[side].gaps.iter().rev().find(|gap| is_first && gap.reach.covers(&read.reach));
            if let Some(gap) = replica.gap_under(&read.reach, object.size.as_ref()).or_else(at_start).cloned() {
                let update = self.missing_update(id, &gap, side);
                return self.report.bad_read(side, read.place, &gap, update);
            }
        }
    }

    /// The `update` that closes a gap, if it is sure to overwrite nothing newer.
    fn missing_update(&mut self, id: ObjectId, gap: &Gap, side: Side) -> Option<Update> {
        let copies = &self.memory.get(id)?.copies;
        let [block] = copies.known_blocks() else { return None };
        let is_harmless = !copies[side].may_be_ahead || gap.reach.covers(&Reach::All(block.range.clone()));
        if gap.cause != Cause::WrittenBy(side.other()) || gap.pending.is_some() || gap.sequel.is_some() || !is_harmless
        {
            return None;
        }
        let (site, range) = (self.outline.site(block.origin)?, block.range.clone());
        let mapping = site.mappings().get(block.clause?)?;
        let stmt = self.frames.iter().find(|frame| Some(frame.function) == site.function)?.statement?;
        let is_next = match (&self.launch, &stmt.kind) {
            (Some(launch), StmtKind::Construct(directive, _)) => {
                directive.span == launch.directive && launch.queue.is_none()
            }
            (launch, _) => launch.is_none() && !self.outline.moves_data(stmt),
        };
        let is_inside = matches!(site.kind, SiteKind::Data { .. }) && site.condition.is_none();
        let (object, named) = self.extent_of(mapping)?;
        let is_named = object == id && named == Some(range);
        fix::update(self.outline.unit, site, mapping, stmt, side, is_inside).filter(|_| is_next && is_named)
    }
}

/// What `size` bytes at `offset` reach as the counters run.
fn spread(offset: Poly, size: &Poly, counters: &[Counter]) -> Option<Reach> {
    let zero = Poly::from(0);
    let mut hull = Range::new(offset.clone(), size);
    let mut axes = Vec::new();
    for counter in counters.iter().rev() {
        for (end, is_upper) in [(&mut hull.start, false), (&mut hull.end, true)] {
            let (slope, _) = end.linear_in(counter.symbol)?;
            let is_rising = Some(at_most(&zero, &slope)).filter(|&is_rising| is_rising || at_most(&slope, &zero))?;
            *end =
                Some(end.with(counter.symbol, if is_rising == is_upper { &counter.greatest } else { &counter.least }))
                    .filter(Poly::is_tame)?;
        }
        let (slope, _) = offset.linear_in(counter.symbol)?;
        if !slope.is_zero() {
            axes.push((if at_most(&zero, &slope) { slope } else { -slope }, &counter.greatest - &counter.least + 1));
        }
    }
    // Each axis must step over exactly what the narrower ones fill.
    let mut filled = size.clone();
    while let Some(position) = axes.iter().position(|(stride, _)| *stride == filled) {
        filled = filled * axes.swap_remove(position).1;
    }
    let length = &hull.end - &hull.start;
    Some(match &axes[..] {
        [] if filled == length => Reach::All(hull),
        [(pitch, count)] if pitch * (count - 1) + &filled == length => {
            Reach::Ends(hull, filled.as_constant().zip(pitch.as_constant()).map(|(width, pitch)| Rows { width, pitch }))
        }
        _ => Reach::Ends(hull, None),
    })
}
