//! The elements that a region reaches through a pointer: from the least subscript that occurs to the greatest.
//!
//! Guards on counters and sizes are honoured exactly. A guard on data is taken to let any iteration through, unless
//! that would reach before the pointer. An access that cannot be bounded must provably lie among those that can.

mod cases;
mod hull;
mod optimum;

use std::collections::BTreeMap;

use self::cases::Certainty;
use self::optimum::Piece;
use super::Extent;
use super::algebra::{Atom, Atoms, Formula, HostWriter, Meaning, Pins, Poly, Root, Solver};
use super::trace::{Touch, Trace};
use crate::program::{BinaryOp, Expr, ExprKind, Scalar, TypeKind};

/// An extent of more nodes is worth pinning macros for, if that makes it shorter.
const READABLE: usize = 60;

/// The extent, and the constants whose present values it relies on.
pub fn extent(trace: &Trace, pointer: Atom) -> Option<(Extent, Vec<Atom>)> {
    let root = Root::Pointee(pointer);
    let is_followed = !trace.escaped.contains(&root) || !trace.touches.iter().any(|t| trace.is_lost(&t.address.root));
    let is_typed = trace.atoms[pointer].ty.element().is_some_and(|element| element.kind != TypeKind::Void);
    let element_size = trace.element_sizes.get(&pointer).filter(|_| is_followed && is_typed)?;
    let touches: Vec<&Touch> = trace.touches.iter().filter(|touch| touch.address.root == root).collect();
    let attempt =
        |pins: &Pins| Search { trace, atoms: trace.atoms.clone(), pins, effort: 2000 }.run(&touches, element_size);
    let length = |extent: &Extent| extent.first.node_count() + extent.count.node_count();
    let symbolic = attempt(&Pins::new()).map(|extent| (extent, vec![]));
    if symbolic.as_ref().is_some_and(|(extent, _)| length(extent) <= READABLE) {
        return symbolic;
    }
    let used = touches.iter().flat_map(|touch| touch.address.atoms().chain(touch.path.iter().flat_map(|f| f.atoms())));
    let pins = trace.atoms.constants(used);
    let pinned = Some(&pins).filter(|pins| !pins.is_empty()).and_then(attempt);
    symbolic
        .into_iter()
        .chain(pinned.map(|extent| (extent, pins.into_keys().collect())))
        .min_by_key(|(extent, _)| length(extent))
}

struct Search<'a> {
    trace: &'a Trace<'a>,
    /// The trace's, and those that the bounds need.
    atoms: Atoms,
    pins: &'a Pins,
    /// How many more cases may be looked at.
    effort: usize,
}

/// The first and last element that a touch covers.
#[derive(Clone)]
struct Reach<'a> {
    touch: &'a Touch<'a>,
    first: Poly,
    last: Poly,
}

impl<'a> Search<'a> {
    fn run(mut self, touches: &[&'a Touch<'a>], element_size: &Poly) -> Option<Extent> {
        let mut reaches: BTreeMap<(Formula, Poly), Reach> = BTreeMap::new();
        let mut products_fit = true;
        for touch in touches {
            let reach = self.reach(touch, element_size)?;
            products_fit &= is_plain_subscript(&reach);
            let shape = &reach.first - reach.first.constant_term();
            let known = reaches.entry((touch.guard()?, shape)).or_insert(reach.clone());
            match ((&reach.first - &known.first).as_constant()?, (&reach.last - &known.last).as_constant()?) {
                (..0, 1..) => *known = reach,
                (..0, _) => known.first = reach.first,
                (_, 1..) => known.last = reach.last,
                _ => {}
            }
        }

        let (mut lows, mut highs, mut unbounded) = (vec![], vec![], vec![]);
        for reach in reaches.into_values() {
            match self.bounds(&reach) {
                Some((low, high)) => _ = (lows.extend(low), highs.extend(high)),
                None => unbounded.push(reach),
            }
        }
        let is_used = self.union(lows.iter().map(|piece: &Piece| piece.condition.clone()).collect());
        let (first, last) = (-self.greatest(lows, &is_used)?, self.greatest(highs, &is_used)?);
        let is_inside = |reach: &Reach| {
            let bounds = Formula::at_most(&first, &reach.first).and(Formula::at_most(&reach.last, &last));
            self.solver().proves(&reach.touch.premise(), bounds.and(is_used.clone()))
        };
        if !unbounded.iter().all(is_inside) {
            return None;
        }

        let count = last - &first + 1;
        let count = self.atoms.choice(self.guard_of(&count, &is_used), count, 0.into());
        let first = if self.may_trap(&first) { self.atoms.choice(is_used, first, 0.into()) } else { first };
        let mut writer = HostWriter::new(&self.atoms, products_fit);
        Some(Extent { first: writer.poly(&first)?, count: writer.poly(&count)? })
    }

    fn solver(&self) -> Solver<'_> {
        Solver { atoms: &self.atoms, pins: self.pins }
    }

    fn reach(&mut self, touch: &'a Touch<'a>, element_size: &Poly) -> Option<Reach<'a>> {
        let [offset, size, element_size] =
            [&touch.address.offset, &touch.size, element_size].map(|p| self.solver().pinned(p));
        let (index, within) = offset.split(&element_size);
        if self.solver().proves(&touch.premise(), Formula::between(0, &within, &element_size - &size)) {
            return Some(Reach { touch, first: index.clone(), last: index });
        }
        let divisor = element_size.as_constant().filter(|&bytes| bytes > 0)?;
        let first = &index + self.atoms.integer(Meaning::Floor(within.clone(), divisor));
        Some(Reach { touch, first, last: index + self.atoms.integer(Meaning::Floor(within + size - 1, divisor)) })
    }

    /// The greatest values of minus the first element, and of the last.
    fn bounds(&mut self, reach: &Reach) -> Option<(Vec<Piece>, Vec<Piece>)> {
        let (cases, certainty) = self.cases(reach)?;
        let (mut lows, mut highs) = (vec![], vec![]);
        let [first, last] = [&reach.first, &reach.last].map(|element| element.substitute(&|atom| self.freed(atom)));
        for case in cases {
            lows.extend(self.maximise(-&first, case.clone())?);
            highs.extend(self.maximise(last.clone(), case)?);
        }
        let starts_before = |low: &Piece| self.solver().proves(&low.condition, Formula::less(0, &low.value));
        match certainty {
            Certainty::Exact => Some((lows, highs)),
            Certainty::UpToData if !lows.iter().any(starts_before) => Some((lows, highs)),
            _ => None,
        }
    }

    /// As little of `is_used` as must be tested for the count to be at most zero whenever nothing is accessed. For a
    /// product of sizes, such as `rows * cols`, it is enough that this holds when at most one of them is negative.
    fn guard_of(&self, count: &Poly, is_used: &Formula) -> Formula {
        let factors = count.as_term().map_or(&[][..], |(_, factors)| factors);
        let is_size = |atom: &Atom| matches!(self.atoms[*atom].meaning, Meaning::Entry(_) | Meaning::Macro(..));
        let sizes = factors.iter().filter(|atom| factors.len() > 1 && is_size(atom));
        let is_idle = Formula::all(sizes.map(|&atom| Formula::at_most(0, atom))).and(!is_used.clone());
        is_used.conjuncts().iter().fold(is_used.clone(), |guard, part| {
            let fewer = Formula::all(guard.conjuncts().iter().filter(|other| *other != part).cloned());
            let protects = self.may_trap(count) && !part.polys().into_iter().any(|poly| self.may_trap(poly));
            let vanishes = || self.solver().proves(&is_idle.clone().and(fewer.clone()), Formula::at_most(count, 0));
            if !protects && vanishes() { fewer } else { guard }
        })
    }

    /// Whether the host must not evaluate it where the region would not.
    fn may_trap(&self, poly: &Poly) -> bool {
        self.atoms.support(poly.atoms()).into_iter().map(|atom| &self.atoms[atom]).any(|facts| match &facts.meaning {
            Meaning::Quotient(_, divisor) => divisor.evaluate(&|atom| self.atoms[atom].present).is_none(),
            _ => facts.expr.as_ref().is_some_and(|expr| expr.any(&mut may_trap)),
        })
    }
}

fn may_trap(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => divisor.int_value().is_none(),
        kind => matches!(kind, ExprKind::Index(..) | ExprKind::Deref(_)),
    }
}

/// Whether the user's code computes this element number as one `int`.
fn is_plain_subscript(reach: &Reach) -> bool {
    let is_wide =
        |part: &Expr| matches!(&part.kind, ExprKind::Index(_, index) if index.ty.scalar() > Some(Scalar::Int));
    reach.first.as_constant().is_some()
        || reach.touch.subscripts.first() == Some(&reach.first) && !reach.touch.place.any(&mut { is_wide })
}
