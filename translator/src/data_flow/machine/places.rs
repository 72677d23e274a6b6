//! The addresses of places, and the values kept there.

use super::Machine;
use super::accesses::Use;
use crate::analysis::Poly;
use crate::data_flow::memory::{Address, Object, Value};
use crate::program::{Expr, ExprKind, Length, Type, TypeKind};

/// An object's integers are not kept beyond this many, so that tables cost nothing.
const MOST_CELLS: usize = 64;

impl<'a> Machine<'a, '_> {
    pub(super) fn locate(&mut self, place: &'a Expr) -> Option<Address> {
        match &place.kind {
            ExprKind::Var(var) => Some(Address::start_of(var)),
            ExprKind::Deref(pointer) => self.evaluate(pointer).address(),
            ExprKind::Index(base, index) => {
                let (start, index) = (self.evaluate(base).address(), self.evaluate(index).integer());
                Some(start?.moved(self.bytes_in(index, &base.ty)))
            }
            ExprKind::Member(record, position) => {
                let TypeKind::Record(id) = record.ty.kind else { return None };
                let (start, field) = (self.locate(record)?, &self.outline.unit[id].fields[*position]);
                Some(start.moved(field.bits.is_none().then(|| i128::from(field.offset).into())))
            }
            _ => {
                let targets = self.evaluate(place).targets();
                self.memory.lose(targets);
                None
            }
        }
    }

    pub(super) fn size_of(&mut self, ty: &'a Type) -> Option<Poly> {
        match &ty.kind {
            TypeKind::Array(_, Length::Fixed(length, _)) => self.bytes_in(Some(i128::from(*length).into()), ty),
            TypeKind::Array(_, Length::Variable(length)) => {
                let length = self.peek(length).integer();
                self.bytes_in(length, ty)
            }
            _ => self.outline.unit.size_of(ty).map(|size| i128::from(size).into()),
        }
    }

    /// The size of `count` elements of an array or a pointer.
    pub(super) fn bytes_in(&mut self, count: Option<Poly>, sequence: &'a Type) -> Option<Poly> {
        Some(count? * self.size_of(sequence.element()?)?).filter(Poly::is_tame)
    }

    pub(super) fn load(&mut self, place: &'a Expr, address: Option<&Address>) -> Value {
        self.access(place, address, Use::Read);
        self.get(address, &place.ty)
    }

    pub(super) fn store(&mut self, place: &'a Expr, address: Option<&Address>, value: Value) {
        self.access(place, address, Use::Write);
        self.put(address, &place.ty, value);
    }

    pub(super) fn get(&mut self, address: Option<&Address>, ty: &'a Type) -> Value {
        let object = address.and_then(|address| self.memory.get(address.object));
        let Some((address, object)) = address.zip(object).filter(|_| !ty.is_float() && !ty.qualifiers.is_volatile)
        else {
            return Value::Unknown;
        };
        let Some(offset) = address.cell() else {
            if !ty.is_arithmetic() {
                self.memory.lose(object.targets());
            }
            return Value::Unknown;
        };
        if ty.is_aggregate() {
            let end = offset + i128::from(self.outline.unit.size_of(ty).unwrap_or(0));
            return Value::Aggregate(
                object.cells.range(offset..end).map(|(at, value)| (at - offset, value.clone())).collect(),
            );
        }
        // Naming a value makes later reads agree with this one. In a sweep it may differ from one iteration to the next.
        let value = match object.cells.get(&offset) {
            Some(value @ Value::Integer(_)) if ty.is_integer() => return value.clone(),
            Some(value @ (Value::Pointer(_) | Value::Unset)) if ty.is_pointer() => return value.clone(),
            _ if self.sweep.is_some() => return Value::Unknown,
            None | Some(Value::Unknown) if ty.is_integer() => Value::Integer(self.symbol().into()),
            None if ty.is_pointer() && object.is_foreign => self.allocate(Object::foreign(None)),
            _ => return Value::Unknown,
        };
        self.put(Some(address), ty, value.clone());
        value
    }

    pub(super) fn put(&mut self, address: Option<&Address>, ty: &'a Type, value: Value) {
        if ty.is_float() {
            return;
        }
        let size = i128::from(self.outline.unit.size_of(ty).unwrap_or(0));
        let Some((address, object)) = address.and_then(|address| Some((address, self.memory.get_mut(address.object)?)))
        else {
            return self.memory.lose(value.targets());
        };
        match address.cell() {
            Some(offset) => {
                object.cells.retain(|at, _| !(offset..offset + size).contains(at));
                object.is_foreign &= !ty.is_aggregate();
                for (at, value) in value.into_cells(offset) {
                    if object.cells.len() < MOST_CELLS || !matches!(value, Value::Integer(_)) {
                        object.set(at, value);
                    }
                }
            }
            None if ty.is_arithmetic() => object.cells.retain(|_, value| !matches!(value, Value::Integer(_))),
            None => {
                self.memory.clobber(address.object);
                self.memory.lose(value.targets());
            }
        }
    }
}
