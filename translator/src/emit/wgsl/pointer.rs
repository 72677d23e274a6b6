//! Pointers. One is an `i32` offset in a root where that root is known, and otherwise a `u64` address.

use super::bytes::{Bytes, Memory};
use super::facts::{Need, Node, Slot};
use super::place::{At, Place};
use super::printer::Printer;
use super::value::{Repr, Value};
use crate::program::{BinaryOp, Length, Type, TypeKind};

/// The offset of a null pointer in a variable that has a root.
const NULL_OFFSET: i32 = i32::MIN;

impl Printer<'_> {
    pub fn address_of(&mut self, place: Place) -> Value {
        match place.at {
            At::Cell { root, index: offset } | At::Bytes(Bytes { memory: Memory::Root(root), offset, .. }) => {
                offset.rooted(Some(root))
            }
            At::Bytes(Bytes { memory: Memory::Addresses, offset, .. }) => offset,
            At::Direct { owner, .. }
            | At::Pointer { slot: (_, owner), .. }
            | At::Bytes(Bytes { memory: Memory::Words { owner, .. }, .. }) => {
                self.demote(owner, if self.roots.contains_key(&owner) { Need::Words } else { Need::Root })
            }
            At::Bits(..) => self.refuse("the address of a bit-field"),
        }
    }

    pub fn dereference(&mut self, pointer: Value, ty: &Type) -> Place {
        let align = self.align_of(ty);
        let (pointer, _) = self.pointing_to(pointer, ty);
        let at = match pointer.root {
            Some(root) if self.roots[&root].cell.is_some() => At::Cell { root, index: pointer },
            Some(root) => At::Bytes(Bytes::new(Memory::Root(root), pointer, align)),
            None => At::Bytes(Bytes::new(Memory::Addresses, pointer, align)),
        };
        Place { ty: ty.clone(), at }
    }

    /// `pointer + count`, for a pointer to `ty`.
    pub fn advance(&mut self, pointer: Value, count: Value, ty: &Type) -> Value {
        let (pointer, unit) = self.pointing_to(pointer, ty);
        let (root, distance) = (pointer.root, self.distance(count, ty, unit, pointer.repr));
        pointer.plus(distance).rooted(root)
    }

    /// `pointer - count`.
    pub fn retreat(&mut self, pointer: Value, count: Value, ty: &Type) -> Value {
        let signed = if pointer.root.is_some() { Repr::I32 } else { Repr::I64 };
        self.advance(pointer, count.cast(signed).negate(), ty)
    }

    /// `left - right`, for pointers to `ty`.
    pub fn difference(&mut self, left: Value, right: Value, ty: &Type) -> Value {
        let (left, right) = self.unify(left, right);
        let (left, unit) = self.pointing_to(left, ty);
        let size = self.distance(Value::int(1, Repr::I64), ty, unit, Repr::I64);
        let distance = left.binary(BinaryOp::Sub, right).cast(Repr::I64);
        if size.as_int() == Some(1) { distance } else { self.divide(BinaryOp::Div, distance, size) }
    }

    pub fn compare_pointers(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        // Only an address can tell whether an argument was null.
        let is_bound = |pointer: &Value| pointer.root.is_some_and(|root| !self.roots[&root].is_private);
        let (left, right) = if is_bound(&left) == is_bound(&right) {
            self.unify(left, right)
        } else {
            (self.unrooted(left), self.unrooted(right))
        };
        left.binary(op, right)
    }

    /// Gives two pointers one form.
    pub fn unify(&mut self, left: Value, right: Value) -> (Value, Value) {
        match (left.root, right.root) {
            (a, b) if a == b => (left, right),
            (root, None) if is_null(&right) => (left, null(root)),
            (None, root) if is_null(&left) => (null(root), right),
            _ => (self.unrooted(left), self.unrooted(right)),
        }
    }

    /// A pointer in the form that `slot` holds.
    pub fn pointer_for(&mut self, slot: &Slot, pointer: Value) -> Value {
        if is_null(&pointer) {
            return null(self.facts.root_of(slot));
        }
        match self.facts.settle(slot, pointer.root) {
            root if root == pointer.root => pointer,
            Some(root) => self.demote(root, Need::Address),
            None => self.unrooted(pointer),
        }
    }

    /// A value that can be kept anywhere: a pointer as an address, and anything else as it is.
    pub fn unrooted(&mut self, value: Value) -> Value {
        value.root.map_or(value, |root| self.demote(root, Need::Address))
    }

    /// The size of `count` objects, in units of `unit` bytes.
    pub fn distance(&mut self, count: Value, ty: &Type, unit: u64, repr: Repr) -> Value {
        let (mut distance, mut factor, mut ty) = (count.cast(repr), 1_i128, ty);
        while let TypeKind::Array(element, length) = &ty.kind {
            match length {
                Length::Fixed(length, _) => factor = factor.wrapping_mul((*length).into()),
                Length::Variable(length) => distance = distance.times(self.value(length).cast(repr)),
                Length::Unknown => return self.refuse("arithmetic on a pointer to an array of unknown length"),
            }
            ty = element;
        }
        distance.times(Value::int(factor.wrapping_mul((self.size_of(ty) / unit.max(1)).into()), repr))
    }

    /// Asks the next pass for a more general form of an object. The pointer stands in for the rest of this one.
    pub fn demote(&mut self, object: Node, need: Need) -> Value {
        self.facts.require(object, need);
        Value::new("demoted", Repr::U64)
    }

    /// The pointer, if its root can be read as `ty`, and the size of the unit that it counts.
    fn pointing_to(&mut self, pointer: Value, ty: &Type) -> (Value, u64) {
        match pointer.root.and_then(|root| Some((root, self.roots[&root].cell.clone()?))) {
            Some((_, cell)) if cell == *ty.innermost() => (pointer, self.size_of(&cell)),
            Some((root, _)) => (self.demote(root, Need::Words), 1),
            None => (pointer, 1),
        }
    }
}

pub fn null(root: Option<Node>) -> Value {
    if root.is_some() { Value::int(NULL_OFFSET, Repr::I32).rooted(root) } else { Value::int(0, Repr::U64) }
}

fn is_null(pointer: &Value) -> bool {
    pointer.root.is_none() && pointer.as_int() == Some(0)
}
