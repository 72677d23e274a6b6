//! Variables and memory: addresses, reads and writes.

use std::collections::HashMap;

use super::{State, Touch, Tracer, Value};
use crate::analysis::algebra::{Address, Atom, Atoms, Formula, HostWriter, Meaning, Poly, Root, Scope};
use crate::analysis::calls::is_pure;
use crate::program::{Expr, ExprKind, Length, Type, TypeKind, Unit, Var, build};

/// An evaluated lvalue.
pub(super) struct Place<'u> {
    expr: &'u Expr,
    pub address: Address,
    subscripts: Vec<Poly>,
    strides: Vec<Poly>,
    in_bounds: Formula,
    may_overrun: bool,
}

impl<'u> Place<'u> {
    fn new(expr: &'u Expr, address: Address) -> Self {
        Place { expr, address, subscripts: vec![], strides: vec![], in_bounds: Formula::TRUE, may_overrun: false }
    }
}

impl<'u> Tracer<'_, 'u> {
    /// `None` for a part of a temporary, which is evaluated all the same.
    pub(super) fn place(&mut self, expr: &'u Expr) -> Option<Place<'u>> {
        let at = |address| Place::new(expr, address);
        Some(match &expr.kind {
            ExprKind::Var(var) => at(Root::Variable(var.clone()).into()),
            ExprKind::Deref(pointer) => at(self.pointer(pointer)),
            ExprKind::Member(record, position) => {
                let mut place = Place { expr, ..self.place(record)? };
                if let TypeKind::Record(id) = record.ty.kind {
                    place.address.offset =
                        place.address.offset + i128::from(self.calls.unit[id].fields[*position].offset);
                }
                place
            }
            ExprKind::Index(base, index) => {
                let whole = if base.ty.is_array() { self.place(base) } else { Some(at(self.pointer(base))) };
                let index = self.number(index);
                let mut place = Place { expr, ..whole? };
                // `a[0][k]` and a trailing `data[1]` are how programs run past an array's end on purpose.
                let is_first_row =
                    !expr.ty.is_array() && matches!(&base.kind, ExprKind::Index(_, row) if row.int_value() == Some(0));
                match self.length(&base.ty).filter(|n| !is_first_row && n.as_constant().is_none_or(|n| n > 1)) {
                    Some(length) => place.in_bounds = place.in_bounds.and(Formula::between(0, &index, length - 1)),
                    None => place.may_overrun |= !place.subscripts.is_empty(),
                }
                let stride = self.element_size(&base.ty);
                let address = self.moved_by(place.address, &index * &stride);
                place.strides.push(stride);
                place.subscripts.push(index);
                Place { address, ..place }
            }
            _ => {
                self.eval(expr);
                return None;
            }
        })
    }

    pub(super) fn read(&mut self, place: &Place<'u>) -> Value {
        let expr = place.expr;
        self.record(place, &expr.ty, None);
        if let Some(var) = expr.as_var().filter(|var| self.is_register(var)) {
            return self.value_of(var);
        }
        let atom = match self.doubts.unstable.get(&(expr.span, self.scope)) {
            _ if expr.ty.is_aggregate() => return self.unknown(&expr.ty),
            Some(&scope) => {
                let scope = scope.max(self.trace.atoms.scope(place.address.atoms()));
                let known = self.recent_loads.entry((place.address.clone(), expr.ty.scalar()));
                *known.or_insert_with(|| self.trace.atoms.unknown(&expr.ty, scope))
            }

            None => self.intern(Meaning::Load(place.address.clone(), expr.ty.scalar()), expr),
        };
        self.holding(atom)
    }

    /// `is_plain` is false where the new value was computed from the old.
    pub(super) fn write(&mut self, place: &Place<'u>, value: Value, is_plain: bool) {
        let stored = if let (Value::Number(number), true) = (&value, is_plain) { Some(number.clone()) } else { None };
        self.record(place, &place.expr.ty, Some(stored));
        match place.expr.as_var().filter(|var| self.is_register(var)) {
            Some(var) => self.bind(var, value),
            None => self.escape(&value),
        }
    }

    pub(super) fn declare(&mut self, var: &Var, initial: Option<(&'u Expr, Value)>) {
        self.homes.insert(var.clone(), self.scope);
        match initial {
            Some((_, value)) if self.is_register(var) => self.bind(var, value),
            Some((expr, value)) => {
                self.escape(&value);
                let address = Root::Variable(var.clone()).into();
                self.record(&Place::new(expr, address), &expr.ty, Some(None));
            }
            None => {
                self.state.values.remove(var);
                self.forget(var, false);
            }
        }
    }

    /// Gives an argument to a function that we cannot see, which may use any part of what it points into.
    pub(super) fn hand_over(&mut self, argument: &'u Expr, value: Value) {
        let (Value::Pointer(mut address), Some(element)) = (value, argument.ty.element()) else { return };
        if !matches!(argument.unconverted().kind, ExprKind::String(_)) {
            address.offset = self.unknown_number();
            let place = Place::new(argument, address);
            self.record(&place, element, None);
            if !element.innermost().qualifiers.is_const {
                self.record(&place, element, Some(None));
            }
        }
    }

    /// The second result of a function such as `frexp`.
    pub(super) fn write_through(&mut self, argument: &'u Expr, address: Address) {
        let place = Place::new(argument, address);
        self.record(&place, argument.ty.element().unwrap_or(&argument.ty), Some(None));
    }

    pub(super) fn is_register(&self, var: &Var) -> bool {
        !var.ty.is_aggregate() && !self.addressed.contains(var)
    }

    pub(super) fn value_of(&mut self, var: &Var) -> Value {
        self.state.values.get(var).cloned().unwrap_or_else(|| self.initial(var))
    }

    pub(super) fn initial(&mut self, var: &Var) -> Value {
        if self.homes.contains_key(var) {
            return self.unknown(&var.ty);
        }
        let atom = self.trace.atoms.entry(var);
        self.holding(atom)
    }

    /// Makes a scalar's value unknown. A pointer may be known to stay within its object.
    pub(super) fn forget(&mut self, var: &Var, keeps_root: bool) {
        if self.is_register(var) {
            let value = match self.value_of(var) {
                Value::Pointer(address) if keeps_root => {
                    Value::Pointer(Address { offset: self.unknown_number(), ..address })
                }
                old => {
                    self.escape(&old);
                    self.unknown(&var.ty)
                }
            };
            self.state.values.insert(var.clone(), value);
        }
    }

    pub(super) fn escape(&mut self, value: &Value) {
        if let Value::Pointer(address) = value {
            self.trace.escaped.insert(address.root.clone());
        }
    }

    /// The address that lies `count` elements after one of this pointer or array type.
    pub(super) fn moved(&mut self, address: Address, count: Poly, ty: &Type) -> Address {
        let bytes = count * self.element_size(ty);
        self.moved_by(address, bytes)
    }

    fn moved_by(&mut self, address: Address, bytes: Poly) -> Address {
        let offset = address.offset + bytes;
        Address { offset: if offset.is_tame() { offset } else { self.unknown_number() }, ..address }
    }

    pub(super) fn element_size(&mut self, ty: &Type) -> Poly {
        ty.element().map_or(1.into(), |element| self.size(element))
    }

    pub(super) fn unrecorded<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.trace.touches.len();
        let result = run(self);
        self.trace.touches.truncate(count);
        result
    }

    /// The atom for a value that `expr` computes here.
    pub(super) fn intern(&mut self, meaning: Meaning, expr: &Expr) -> Atom {
        let is_device_only = expr.any(&mut |part| part.as_var().is_some_and(|var| self.device_pointers.contains(var)));
        let on_host = |atoms: &Atoms| {
            let host = Host { unit: self.calls.unit, atoms, state: &self.state, homes: &self.homes };
            host.expr(expr).filter(|_| !is_device_only)
        };
        self.trace.atoms.intern(meaning, &expr.ty, on_host)
    }

    /// The value of the atom's own type.
    pub(super) fn holding(&mut self, atom: Atom) -> Value {
        let ty = self.trace.atoms[atom].ty.clone();
        if !ty.is_pointer() {
            return Value::Number(atom.into());
        }
        let size = self.element_size(&ty);
        self.trace.element_sizes.entry(atom).or_insert(size);
        Value::Pointer(Root::Pointee(atom).into())
    }

    /// No access through a null pointer ever happens.
    fn is_null(&self, root: &Root) -> bool {
        let Root::Pointee(atom) = root else { return false };
        matches!(&self.trace.atoms[*atom].meaning, Meaning::Apply("convert", None, from) if from[0].is_zero())
    }

    fn bind(&mut self, var: &Var, value: Value) {
        if let Value::Pointer(address) = &value {
            self.trace.targets.entry(var.clone()).or_default().insert(address.root.clone());
        }
        self.state.values.insert(var.clone(), value);
    }

    /// A single term.
    fn size(&mut self, ty: &Type) -> Poly {
        match (self.length(ty), &ty.kind) {
            (Some(length), _) => length * self.element_size(ty),
            (None, TypeKind::Array(..)) => self.unknown_number(),
            _ => i128::from(self.calls.unit.size_of(ty).unwrap_or(1)).into(),
        }
    }

    fn length(&mut self, ty: &Type) -> Option<Poly> {
        let length = match &ty.kind {
            TypeKind::Array(_, Length::Fixed(_, Some(length)) | Length::Variable(length)) => self.type_length(length),
            TypeKind::Array(_, Length::Fixed(length, None)) => i128::from(*length).into(),
            _ => return None,
        };
        Some(self.trace.atoms.whole(length))
    }

    /// `written` is `None` for a read, and for a write holds what a plain assignment stores.
    fn record(&mut self, place: &Place<'u>, ty: &'u Type, written: Option<Option<Poly>>) {
        let var = if let Root::Variable(var) = &place.address.root { Some(var) } else { None };
        let is_register = var.is_some_and(|var| self.is_register(var));
        if is_register && !var.is_some_and(|var| self.assigned.contains(var)) || self.is_null(&place.address.root) {
            return;
        }
        if written.is_some() && !is_register {
            self.recent_loads.clear();
        }
        let private = self.private.iter().rev().find(|(root, _)| *root == place.address.root).map(|(_, scope)| *scope);
        let home = private.max(var.and_then(|var| self.homes.get(var).copied()));
        let is_companion = |companions: &[Var]| place.expr.as_var().is_some_and(|var| companions.contains(var));
        let accumulation =
            self.accumulation.clone().filter(|sum| sum.target == place.expr || is_companion(&sum.companions));
        let touch = Touch {
            place: place.expr,
            call: self.call_stack.first().copied(),
            address: place.address.clone(),
            ty,
            size: self.size(ty),
            subscripts: place.subscripts.clone(),
            strides: place.strides.clone(),
            may_overrun: place.may_overrun,
            is_write: written.is_some(),
            stored: written.flatten(),
            is_atomic: self.atomic_target == Some(place.expr),
            is_register,
            accumulation,
            scope: self.scope,
            home,
            path: self.state.path.clone(),
            in_bounds: place.in_bounds.clone(),
        };
        self.trace.touches.push(touch);
    }
}

/// Restates an expression of the region in terms of the values that variables have where the region starts.
struct Host<'a> {
    unit: &'a Unit,
    atoms: &'a Atoms,
    state: &'a State,
    homes: &'a HashMap<Var, Scope>,
}

impl Host<'_> {
    const MOST_NODES: usize = 80;

    fn expr(&self, expr: &Expr) -> Option<Expr> {
        let (mut restated, mut is_complete) = (expr.clone(), is_pure(expr));
        restated.replace(&mut |part| {
            let var =
                part.as_var().filter(|var| self.state.values.contains_key(var) || self.homes.contains_key(var))?;
            let value = self.value(var);
            is_complete &= value.is_some();
            value
        });
        (is_complete && restated.node_count() <= Self::MOST_NODES).then_some(restated)
    }

    fn value(&self, var: &Var) -> Option<Expr> {
        let mut writer = HostWriter::new(self.atoms, true);
        let value = match self.state.values.get(var)? {
            Value::Number(number) if var.ty.is_integer() => writer.poly(number)?,
            Value::Number(number) => self.atoms[number.as_atom()?].expr.clone()?,
            Value::Pointer(Address { root, offset }) => {
                let start = match root {
                    Root::Pointee(atom) => self.atoms[*atom].expr.clone()?,
                    Root::Variable(object) if self.homes.contains_key(object) => return None,
                    Root::Variable(object) if object.ty.is_array() => build::decay(build::var(object)),
                    Root::Variable(object) => build::address_of(build::var(object)),
                };
                let size = i128::from(self.unit.size_of(var.ty.element()?)?);
                build::add(build::convert(start, var.ty.clone()), writer.poly(&offset.divided_by(&size.into())?)?)
            }
        };
        Some(build::convert(value, var.ty.clone()))
    }
}
