//! Arrays and records as values: their initialisers, and copies to and from memory that holds them in another form.

use std::sync::Arc;

use super::facts::Node;
use super::place::{At, Place};
use super::printer::Printer;
use super::value::{Repr, Value};
use crate::program::{Expr, Length, Scalar, Type, TypeKind};

/// An initialiser spells out at most this many zeros, and a copy this many elements.
const SPELT_OUT: u64 = 8;

impl Printer<'_> {
    pub fn initialiser(&mut self, items: &[(u64, Expr)], ty: &Type) -> Value {
        let values = items.iter().map(|(position, item)| (*position, self.repeatable("item", item))).collect();
        self.compose(values, ty)
    }

    pub fn string(&mut self, bytes: &[u8], ty: &Type) -> Value {
        let scalar = ty.innermost().scalar().unwrap_or(Scalar::Char);
        let repr = super::types::scalar_repr(scalar);
        let length = self.size_of(ty) / scalar.size();
        let characters = bytes.iter().map(|&byte| Value::int(scalar.wrap(byte.into()), repr));
        self.compose((0..length).zip(characters).collect(), ty)
    }

    /// Loads an aggregate part by part.
    pub fn gather(&mut self, source: &Place) -> Value {
        let zero = self.zero(&source.ty);
        let copy = self.mutable("copy", zero);
        self.copy(&self.temporary(&copy, &source.ty), source);
        copy
    }

    /// Stores an aggregate part by part.
    pub fn scatter(&mut self, target: &Place, value: Value) {
        let copy = if value.is_trivial() { value } else { self.mutable("copy", value) };
        self.copy(target, &self.temporary(&copy, &target.ty));
    }

    fn temporary(&self, variable: &Value, ty: &Type) -> Place {
        Place { ty: ty.clone(), at: At::Direct { text: variable.to_string(), owner: Node::of(self.kernel) } }
    }

    fn compose(&mut self, mut values: Vec<(u64, Value)>, ty: &Type) -> Value {
        values = values.into_iter().map(|(position, value)| (position, self.unrooted(value))).collect();
        let parts: Option<Vec<Type>> = match &ty.kind {
            _ if values.iter().all(|(_, value)| value.bare() == "0" || value.bare() == "0.0") => return self.zero(ty),
            TypeKind::Array(element, Length::Fixed(length, _)) if *length <= values.len() as u64 + SPELT_OUT => {
                Some((0..*length).map(|_| (**element).clone()).collect())
            }
            TypeKind::Record(id) if self.native_align(ty).is_some() => {
                Some(self.unit[*id].fields.iter().map(|field| field.ty.clone()).collect())
            }
            _ => None,
        };
        if let Some(parts) = parts {
            let mut arguments: Vec<Value> = parts.iter().map(|part| self.zero(part)).collect();
            values.into_iter().for_each(|(position, value)| arguments[position as usize] = value);
            return Value::call_typed(&self.type_name(ty), &arguments, Repr::Composite);
        }
        let zero = self.zero(ty);
        let whole = self.mutable("initial", zero);
        for (position, value) in values {
            let whole = self.temporary(&whole, ty);
            let part = match ty.kind {
                TypeKind::Record(_) => self.member(whole, position as usize),
                _ => self.element(whole, Value::int(position, Repr::I32)),
            };
            self.store(&part, value);
        }
        whole
    }

    fn copy(&mut self, target: &Place, source: &Place) {
        let (target, source) = (self.pin_place(target), self.pin_place(source));
        match target.ty.kind {
            TypeKind::Array(_, Length::Fixed(length, _)) => self.for_each(length, |this, index| {
                let (to, from) = (this.element(target.clone(), index.clone()), this.element(source.clone(), index));
                this.copy_part(&to, &from);
            }),
            TypeKind::Record(id) if self.native_align(&target.ty).is_some() => {
                for position in 0..self.unit[id].fields.len() {
                    let (to, from) = (self.member(target.clone(), position), self.member(source.clone(), position));
                    self.copy_part(&to, &from);
                }
            }
            TypeKind::Record(_) => {
                let (size, to, from) = (self.size_of(&target.ty), self.bytes_of(&target), self.bytes_of(&source));
                let piece = [Scalar::UInt, Scalar::UShort]
                    .into_iter()
                    .find(|piece| (size | to.align | from.align) % piece.size() == 0);
                let piece = piece.unwrap_or(Scalar::UChar);
                let ty = Type::from(TypeKind::Array(Arc::new(piece.into()), Length::Fixed(size / piece.size(), None)));
                self.copy(&Place { ty: ty.clone(), at: At::Bytes(to) }, &Place { ty, at: At::Bytes(from) });
            }
            _ => drop(self.refuse("a copy of an object whose size is not a constant")),
        }
    }

    fn copy_part(&mut self, target: &Place, source: &Place) {
        if target.ty.is_aggregate() && (self.reference(target).is_none() || self.reference(source).is_none()) {
            return self.copy(target, source);
        }
        let value = self.load(source);
        self.store(target, value);
    }

    fn pin_place(&mut self, place: &Place) -> Place {
        match &place.at {
            At::Bytes(bytes) => Place { ty: place.ty.clone(), at: At::Bytes(self.pin_bytes(bytes)) },
            _ => place.clone(),
        }
    }

    fn for_each(&mut self, count: u64, mut print: impl FnMut(&mut Self, Value)) {
        if count <= SPELT_OUT {
            return (0..count).for_each(|index| print(self, Value::int(index, Repr::I32)));
        }
        let index = self.names.local("index");
        let body = self.scope(|this| print(this, Value::new(&index, Repr::I32)));
        self.block(&format!("for (var {index} = 0; {index} < {count}; {index}++)"), body);
    }
}
