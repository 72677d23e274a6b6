//! Places: finding the object that an expression designates, loading it and storing to it.

use super::bytes::{Bytes, Memory};
use super::facts::{Need, Node, Slot};
use super::printer::Printer;
use super::types::repr_of;
use super::value::{Repr, Value};
use crate::program::{BitField, Expr, ExprKind, Type, TypeKind};

/// Its text has no side effect, so it can be repeated.
#[derive(Clone)]
pub struct Place {
    pub ty: Type,
    pub at: At,
}

#[derive(Clone)]
pub enum At {
    /// WGSL can name it. It is, or lies in, the variable or the root `owner`.
    Direct {
        text: String,
        owner: Node,
    },
    /// A pointer variable, which may hold offsets.
    Pointer {
        text: String,
        slot: Slot,
    },
    /// An element of a root, or the first of those that make up an array.
    Cell {
        root: Node,
        index: Value,
    },
    Bytes(Bytes),
    Bits(Bytes, BitField),
}

impl Printer<'_> {
    pub fn place(&mut self, expr: &Expr) -> Place {
        self.at(expr.span, |this| match &expr.kind {
            ExprKind::Var(var) => this.lookup(var),
            ExprKind::Deref(pointer) => {
                let pointer = this.repeatable("pointer", pointer);
                this.dereference(pointer, &expr.ty)
            }
            ExprKind::Index(array, index) if array.ty.is_array() => {
                let (array, index) = (this.place(array), this.repeatable("index", index));
                this.element(array, index)
            }
            ExprKind::Index(pointer, index) => {
                let (pointer, index) = (this.repeatable("pointer", pointer), this.repeatable("index", index));
                let pointer = this.advance(pointer, index, &expr.ty);
                this.dereference(pointer, &expr.ty)
            }
            ExprKind::Member(record, position) => {
                let record = this.place(record);
                this.member(record, *position)
            }
            _ => {
                let value = this.value(expr);
                this.define(Node::of(expr), "object", &expr.ty, Some(value))
            }
        })
    }

    pub fn element(&mut self, array: Place, index: Value) -> Place {
        let ty = array.ty.element().expect("only arrays have elements").clone();
        let at = match array.at {
            At::Direct { text, owner } => {
                let index = if index.repr == Repr::U32 { index } else { index.cast(Repr::I32) };
                // WGSL rejects a constant index past the end, even in code that never runs.
                let length = self.size_of(&array.ty) / self.size_of(&ty).max(1);
                let is_outside = index.as_int().is_some_and(|index| index < 0 || index >= length.into());
                let index = if is_outside { index.at_run_time() } else { index };
                At::Direct { text: format!("{text}[{}]", index.bare()), owner }
            }
            At::Cell { root, index: first } => {
                At::Cell { root, index: self.advance(first.rooted(Some(root)), index, &ty) }
            }
            At::Bytes(Bytes { memory, offset, align }) => {
                let distance = self.distance(index, &ty, 1, offset.repr);
                let size = self.size_of(ty.innermost());
                At::Bytes(Bytes::new(memory, offset.plus(distance), align).aligned_to(size))
            }
            At::Pointer { .. } | At::Bits(..) => unreachable!("these are never arrays"),
        };
        Place { ty, at }
    }

    pub fn member(&mut self, record: Place, position: usize) -> Place {
        let TypeKind::Record(id) = record.ty.kind else { unreachable!("only records have members") };
        let field = &self.unit[id].fields[position];
        let named = self.reference(&record).and_then(|reference| Some((reference, self.record(id).members?)));
        let at = if let Some(((text, owner), members)) = named {
            At::Direct { text: format!("{text}.{}", members[position]), owner }
        } else {
            let bytes = self.bytes_of(&record).after(field.offset);
            match field.bits {
                Some(bits) => At::Bits(bytes, bits),
                None => At::Bytes(bytes),
            }
        };
        Place { ty: field.ty.clone(), at }
    }

    /// The memory of a place that is raw, or of a record that is an array of words.
    pub fn bytes_of(&mut self, place: &Place) -> Bytes {
        match (&place.at, self.reference(place)) {
            (At::Bytes(bytes), _) => bytes.clone(),
            (_, Some((text, owner))) => Bytes::new(Memory::Words { text, owner }, Value::int(0, Repr::I32), 4),
            _ => unreachable!("a record is raw or has a name"),
        }
    }

    /// The WGSL that names a place and holds its plain value, if there is any, and its owner.
    pub fn reference(&self, place: &Place) -> Option<(String, Node)> {
        match &place.at {
            At::Direct { text, owner } => Some((text.clone(), *owner)),
            At::Cell { root, index } if !place.ty.is_array() && self.roots[root].atomic.is_none() => {
                Some((self.cell(*root, index), *root))
            }
            _ => None,
        }
    }

    pub fn cell(&self, root: Node, index: &Value) -> String {
        let root = &self.roots[&root];
        if root.is_single && root.cell.is_some() {
            return root.name.clone();
        }
        // WGSL rejects a negative constant, even in code that never runs.
        let index =
            if index.as_int().is_some_and(|index| index < 0) { index.clone().at_run_time() } else { index.clone() };
        format!("{}[{}]", root.name, index.bare())
    }

    pub fn load(&mut self, place: &Place) -> Value {
        let repr = repr_of(&place.ty);
        if let Some((text, _)) = self.reference(place) {
            return Value::new(text, repr);
        }
        match &place.at {
            _ if repr == Repr::Composite => self.gather(place),
            At::Pointer { text, slot } => {
                let root = self.facts.settle(slot, None);
                Value::new(text, if root.is_some() { Repr::I32 } else { repr }).rooted(root)
            }
            At::Cell { root, index } => {
                let stored = self.roots[root].atomic.unwrap_or(repr);
                Value::new(format!("atomicLoad(&{})", self.cell(*root, index)), stored).bitcast(repr)
            }
            At::Bytes(bytes) => self.load_number(bytes, &place.ty),
            At::Bits(bytes, bits) => self.load_field(bytes, *bits, &place.ty),
            At::Direct { .. } => unreachable!("it has a reference"),
        }
    }

    pub fn store(&mut self, place: &Place, value: Value) {
        if let At::Pointer { text, slot } = &place.at {
            self.facts.require(slot.1, Need::Writable);
            let value = self.pointer_for(slot, value);
            return self.line(value.assigned_to(text));
        }
        let value = self.unrooted(value);
        if let Some((text, owner)) = self.reference(place) {
            self.facts.require(owner, Need::Writable);
            return self.line(value.assigned_to(&text));
        }
        match &place.at {
            _ if place.ty.is_aggregate() => self.scatter(place, value),
            At::Cell { root, index } => {
                let stored = self.roots[root].atomic.unwrap_or(value.repr);
                self.line(format!("atomicStore(&{}, {});", self.cell(*root, index), value.bitcast(stored)));
            }
            At::Bytes(bytes) => self.store_number(bytes, &place.ty, value),
            At::Bits(bytes, bits) => self.store_field(bytes, *bits, &place.ty, value),
            At::Direct { .. } | At::Pointer { .. } => unreachable!("they are stored above"),
        }
    }

    /// The value of an expression, with any call in it made once.
    pub fn repeatable(&mut self, name: &str, expr: &Expr) -> Value {
        let value = self.value(expr);
        if expr.any(&mut |part| matches!(part.kind, ExprKind::Call(..))) { self.pin(name, value) } else { value }
    }
}
