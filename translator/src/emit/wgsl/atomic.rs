//! `atomic` constructs: one of WGSL's atomic operations where there is one, and otherwise a loop that computes the new
//! value and exchanges the word if no other work-item has changed it. Private objects need neither.

use super::bytes::{Bytes, Memory, decode, encode, extract, field_of, ones};
use super::facts::{Need, Node};
use super::place::{At, Place};
use super::printer::{Printer, braced};
use super::types::{repr_of, scalar_repr};
use super::value::{Repr, Value};
use crate::program::{Atomic, AtomicChange, BinaryOp, BitField, Captured, Expr, Scalar, Type, TypeKind};

/// An [`AtomicChange`] with its operand evaluated.
#[derive(Clone)]
enum Change {
    None,
    Store(Value),
    Combine { op: BinaryOp, operand: Value, via: Type, is_reversed: bool },
}

type Capture<'a> = Option<&'a (Expr, Captured)>;

/// The WGSL atomic that holds the target.
struct Word {
    text: String,
    repr: Repr,
    /// The first bit and the width of a target that does not fill it.
    part: Option<(Value, u64)>,
}

impl Printer<'_> {
    pub fn atomic(&mut self, atomic: &Atomic) {
        let target = self.place(&atomic.target);
        let mut operand = |expr| {
            let value = self.value(expr);
            let value = self.unrooted(value);
            if atomic.capture.is_some() { self.snapshot("operand", value) } else { self.pin("operand", value) }
        };
        let change = match &atomic.change {
            AtomicChange::None => Change::None,
            AtomicChange::Store(value) => Change::Store(operand(value)),
            AtomicChange::Combine { op, operand: value, via, is_reversed } => {
                Change::Combine { op: *op, operand: operand(value), via: via.clone(), is_reversed: *is_reversed }
            }
        };
        let capture = atomic.capture.as_ref();
        match &target.at {
            _ if self.is_private(&target) => self.change_privately(&target, &change, capture),
            At::Bytes(bytes @ Bytes { memory: Memory::Addresses, .. })
            | At::Bits(bytes @ Bytes { memory: Memory::Addresses, .. }, _)
                if self.facts.has_frame() =>
            {
                let in_frame = Value::call("is_in_frame", std::slice::from_ref(&bytes.offset), Repr::Bool);
                let private = self.scope(|this| this.change_privately(&target, &change, capture));
                let shared = self.scope(|this| this.change_shared(&target, &change, capture));
                self.branch(&in_frame, private, shared);
            }
            _ => self.change_shared(&target, &change, capture),
        }
    }

    fn is_private(&self, place: &Place) -> bool {
        owner(place).is_some_and(|owner| self.roots.get(&owner).is_none_or(|root| root.is_private))
    }

    fn change_privately(&mut self, target: &Place, change: &Change, capture: Capture) {
        let old = self.load(target);
        let old = if capture.is_some() { self.snapshot("old", old) } else { old };
        if let Some(new) = self.changed(old.clone(), change, target) {
            self.store(target, new);
        }
        self.assign_capture(capture, old, change, target);
    }

    fn change_shared(&mut self, target: &Place, change: &Change, capture: Capture) {
        if let TypeKind::Complex(part) = target.ty.kind {
            return self.change_parts(target, part, change, capture);
        }
        let function = native_function(change, target);
        let adds_floats = function.is_some()
            && repr_of(&target.ty) == Repr::F32
            && !matches!(change, Change::None | Change::Store(_));
        let Some(word) = self.atomic_word(target, adds_floats) else { return };
        let stored = |value: &Value| value.clone().bitcast(word.repr);
        let is_native = word.part.is_none() && (!adds_floats || word.repr == Repr::F32);
        let seen = match (change, function.filter(|_| is_native)) {
            (Change::None, _) => Value::new(format!("atomicLoad(&{})", word.text), word.repr),
            (Change::Store(value), Some(_)) if capture.is_none() => {
                return self.line(format!("atomicStore(&{}, {});", word.text, stored(value)));
            }
            (Change::Store(value), Some(function)) => {
                Value::new(format!("{function}(&{}, {})", word.text, stored(value)), word.repr)
            }
            (Change::Combine { operand, .. }, Some(function)) => {
                let call =
                    format!("{function}(&{}, {})", word.text, stored(&operand.clone().cast(repr_of(&target.ty))));
                if capture.is_none() {
                    return self.line(call + ";");
                }
                Value::new(call, word.repr)
            }
            (_, None) => self.exchange_loop(&word, target, change),
        };
        if capture.is_some() {
            let old = self.pin("old", word.read(seen, target));
            self.assign_capture(capture, old, change, target);
        }
    }

    /// Additions to the two parts of a complex number commute, so each can be a step of its own.
    fn change_parts(&mut self, target: &Place, part: Scalar, change: &Change, capture: Capture) {
        let (Change::Combine { op: op @ (BinaryOp::Add | BinaryOp::Sub), operand, via, is_reversed: false }, None) =
            (change, capture)
        else {
            return drop(
                self.refuse("an atomic operation on a complex number, other than `+=` or `-=` with no capture"),
            );
        };
        let TypeKind::Complex(via) = via.kind else { unreachable!("a complex target makes the operation complex") };
        let pointer = self.address_of(target.clone());
        for (position, name) in [(0, "x"), (1, "y")] {
            let pointer = self.advance(pointer.clone(), Value::int(position, Repr::I32), &part.into());
            let (place, operand) = (self.dereference(pointer, &part.into()), operand.member(name, scalar_repr(via)));
            self.change_shared(
                &place,
                &Change::Combine { op: *op, operand, via: via.into(), is_reversed: false },
                None,
            );
        }
    }

    /// `None` if the target needs another form first, or cannot be changed in one step.
    fn atomic_word(&mut self, target: &Place, adds_floats: bool) -> Option<Word> {
        let size = self.size_of(&target.ty);
        let (bytes, field) = match &target.at {
            At::Cell { root, index } => {
                self.facts.require(*root, if adds_floats { Need::FloatAtomics } else { Need::IntegerAtomics });
                let index = self.pin("index", index.clone());
                return Some(Word { text: self.cell(*root, &index), repr: self.roots[root].atomic?, part: None });
            }
            At::Bytes(bytes) => (self.pin_bytes(bytes), None),
            At::Bits(bytes, field) => (self.pin_bytes(bytes), Some(*field)),
            At::Direct { .. } | At::Pointer { .. } => {
                self.demote(owner(target)?, Need::Words);
                return None;
            }
        };
        if size > 8 || size > bytes.align {
            self.refuse("an atomic operation on a `long double` or on a member that is not aligned");
            return None;
        }
        let repr = if size == 8 { Repr::U64 } else { Repr::U32 };
        let text = match bytes.memory {
            Memory::Addresses => {
                format!("atomic_pages_{0}[page_of({1})].at[index_{0}({1})]", repr.name(), bytes.offset)
            }
            _ => {
                // A binding of words has no view of 64 bits.
                self.facts.require(owner(target)?, if size == 8 { Need::Address } else { Need::IntegerAtomics });
                self.word(&bytes)
            }
        };
        let whole = BitField { first: 0, width: 8 * size as u32 };
        let part = field.or((size < 4).then_some(whole)).map(|BitField { first, width }| {
            (self.pin("first_bit", bytes.first_bit().plus(Value::int(first, Repr::U32))), width.into())
        });
        Some(Word { text, repr, part })
    }

    /// Returns the word as it was just before the change.
    fn exchange_loop(&mut self, word: &Word, target: &Place, change: &Change) -> Value {
        let seen = self.mutable("seen", Value::new(format!("atomicLoad(&{})", word.text), word.repr));
        let lines = self.scope(|this| {
            let new = this.changed(word.read(seen.clone(), target), change, target).expect("a read needs no loop");
            let exchange =
                format!("atomicCompareExchangeWeak(&{}, {seen}, {})", word.text, word.written(seen.clone(), new));
            let outcome = this.snapshot("outcome", Value::new(exchange, Repr::Composite));
            this.lines(braced(&format!("if {outcome}.exchanged"), vec!["break;".to_owned()]));
            this.line(format!("{seen} = {outcome}.old_value;"));
        });
        self.block("loop", lines);
        seen
    }

    /// The target's next value, unless it is only read.
    fn changed(&mut self, old: Value, change: &Change, target: &Place) -> Option<Value> {
        Some(match change.clone() {
            Change::None => return None,
            Change::Store(value) => value,
            Change::Combine { op, operand, via, is_reversed: false } => {
                self.updated(op, old, operand, &target.ty, &via)
            }
            Change::Combine { op, operand, via, is_reversed: true } => {
                let old = self.convert(old, &target.ty, &via);
                let new = self.operate(op, operand.cast(repr_of(&via)), old, &via);
                self.convert(new, &via, &target.ty)
            }
        })
    }

    fn assign_capture(&mut self, capture: Capture, old: Value, change: &Change, target: &Place) {
        let Some((destination, when)) = capture else { return };
        let new = if *when == Captured::After { self.changed(old.clone(), change, target) } else { None };
        let value = match (new, &target.at) {
            (Some(new), At::Bits(_, field)) => field_of(encode(new), BitField { first: 0, ..*field }, &target.ty),
            (new, _) => new.unwrap_or(old),
        };
        let (value, place) = (self.convert(value, &target.ty, &destination.ty), self.place(destination));
        self.store(&place, value);
    }
}

impl Word {
    fn read(&self, word: Value, target: &Place) -> Value {
        let Some((first, width)) = &self.part else { return word.bitcast(repr_of(&target.ty)) };
        let bits = word.shift(BinaryOp::Shr, first.clone());
        match target.at {
            At::Bits(_, field) => field_of(bits, BitField { first: 0, ..field }, &target.ty),
            _ => decode(extract(bits, 0, *width), &target.ty),
        }
    }

    fn written(&self, word: Value, new: Value) -> Value {
        let Some((first, width)) = &self.part else { return new.bitcast(self.repr) };
        let placed = |bits: Value| bits.shift(BinaryOp::Shl, first.clone());
        let kept = word.binary(BinaryOp::BitAnd, placed(Value::int(ones(*width), self.repr)).invert());
        kept.binary(BinaryOp::BitOr, placed(extract(encode(new), 0, *width)))
    }
}

fn owner(place: &Place) -> Option<Node> {
    match &place.at {
        At::Direct { owner, .. } | At::Pointer { slot: (_, owner), .. } | At::Cell { root: owner, .. } => Some(*owner),
        At::Bytes(bytes) | At::Bits(bytes, _) => match bytes.memory {
            Memory::Root(owner) | Memory::Words { owner, .. } => Some(owner),
            Memory::Addresses => None,
        },
    }
}

/// The WGSL function that makes the change to a target that fills its word.
fn native_function(change: &Change, target: &Place) -> Option<&'static str> {
    let Change::Combine { op, via, is_reversed, .. } = change else { return Some("atomicExchange") };
    let is_single = |ty: &Type| repr_of(ty) == Repr::F32;
    if !(via.is_integer() && target.ty.is_integer() || is_single(via) && is_single(&target.ty)) {
        return None;
    }
    match op {
        BinaryOp::Add => Some("atomicAdd"),
        BinaryOp::Sub if !is_reversed => Some("atomicSub"),
        BinaryOp::BitAnd => Some("atomicAnd"),
        BinaryOp::BitOr => Some("atomicOr"),
        BinaryOp::BitXor => Some("atomicXor"),
        _ => None,
    }
}
