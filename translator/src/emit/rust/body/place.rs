//! Reads and writes of variables and memory, and pointers as views.

use proc_macro2::TokenStream;
use quote::quote;

use super::Body;
use super::expr::{symbol, wrapping_method};
use crate::emit::rust::{Expressed, Obstacle};
use crate::program::{BinaryOp, Expr, ExprKind, Length, Scalar, Type, TypeKind, Var, build};

impl Body<'_, '_> {
    /// A pointer or an array, as a `View` of its innermost elements.
    pub(super) fn view(&mut self, expr: &Expr) -> Expressed<TokenStream> {
        self.types.element(&expr.ty)?;
        let innermost = |expr: &Expr| expr.ty.element().map(|element| element.innermost().clone());
        match &expr.kind {
            ExprKind::Var(var) => {
                let name = self.mention(var);
                Ok(quote!(#name))
            }
            ExprKind::Convert(operand) if innermost(operand) == innermost(expr) => self.view(operand),
            ExprKind::Deref(pointer) => self.view(pointer),
            ExprKind::Index(base, index) | ExprKind::Binary(BinaryOp::Add, base, index) => self.offset(base, index),
            ExprKind::Binary(BinaryOp::Sub, base, index) => self.offset(base, &build::sub(build::int(0), long(index))),
            ExprKind::AddressOf(place) => match &place.kind {
                _ if place.ty.is_array() => self.view(place),
                ExprKind::Var(var) => {
                    self.usage.addressed.insert(var.clone());
                    let (label, name) = (&var.name, self.mention(var));
                    let borrow = self.scope.contains(var).then(|| quote!(&));
                    Ok(quote!(View::new(#label, #borrow #name)))
                }
                ExprKind::Index(base, index) => self.offset(base, index),
                _ => Err(Obstacle("a pointer into a struct")),
            },
            ExprKind::Member(..) => Err(Obstacle("a pointer into a struct")),
            ExprKind::Call(..) => Err(Obstacle("a call of a C function")),
            _ => Err(Obstacle("a pointer that is cast, chosen or null")),
        }
    }

    /// A view that is stored in another variable, through which anything may happen to it.
    pub(super) fn escaping_view(&mut self, expr: &Expr, receiver: &Type) -> Expressed<TokenStream> {
        if receiver.element().is_some_and(|element| !element.innermost().qualifiers.is_const) {
            self.note_write_through(expr);
        }
        self.view(expr)
    }

    pub(super) fn note_write_through(&mut self, pointer: &Expr) {
        self.usage.written_through.extend(root(pointer).cloned());
    }

    /// `count` elements of `pointer`, in innermost elements.
    pub(super) fn flat_count(&mut self, pointer: &Expr, count: &Expr) -> Expressed<TokenStream> {
        self.long(&flatten(&pointer.ty, count)?)
    }

    pub(super) fn read(&mut self, place: &Expr) -> Expressed<TokenStream> {
        if let Some((record, step)) = self.step_in_record(place)? {
            let record = self.read(record)?;
            return Ok(quote!(#record #step));
        }
        match &place.kind {
            ExprKind::Var(var) => {
                let name = self.mention(var);
                Ok(if self.usage.addressed.contains(var) { quote!(#name.get()) } else { quote!(#name) })
            }
            ExprKind::Convert(operand) if operand.ty == place.ty => self.read(operand),
            _ => self.element(place).map(|(view, index)| quote!(#view.get(#index)?)),
        }
    }

    /// `target = value;`
    pub(super) fn assign(&mut self, target: &Expr, value: &Expr) -> Expressed<TokenStream> {
        let value = match target.as_var() {
            Some(var) if var.ty.is_pointer() && self.scope.contains(var) => self.escaping_view(value, &var.ty)?,
            _ => self.value(value)?,
        };
        self.write(target, "=", value)
    }

    /// `target op= value;`
    pub(super) fn update(&mut self, op: BinaryOp, target: &Expr, value: &Expr) -> Expressed<TokenStream> {
        let is_plain_variable = target.as_var().is_some_and(|var| !self.usage.addressed.contains(var));
        let has_operator = target.ty.scalar().is_some_and(|ty| wrapping_method(op, ty).is_none());
        if is_plain_variable && has_operator && build::operation_type(op, &target.ty, &value.ty) == target.ty {
            let value = if op.is_shift() { value.clone() } else { build::convert(value.clone(), target.ty.clone()) };
            let value = self.value(&value)?;
            return self.write(target, &format!("{}=", op.symbol()), value);
        }
        self.assign(target, &build::convert(build::binary(op, target.clone(), value.clone()), target.ty.clone()))
    }

    /// `operator` must be `=` unless the target is a variable outside a `Cell`.
    pub(super) fn write(&mut self, target: &Expr, operator: &str, value: TokenStream) -> Expressed<TokenStream> {
        let (mut root, mut path, operator) = (target, quote!(), symbol(operator));
        while let Some((record, step)) = self.step_in_record(root)? {
            (root, path) = (record, quote!(#step #path));
        }
        match root.as_var() {
            Some(var) if !self.usage.addressed.contains(var) => {
                self.usage.assigned.insert(var.clone());
                let name = self.mention(var);
                Ok(quote!(#name #path #operator #value;))
            }
            _ if !path.is_empty() => {
                let (record, old) = (self.fresh("changed"), self.read(root)?);
                let store = self.write(root, "=", quote!(#record))?;
                Ok(quote!(let mut #record = #old; #record #path = #value; #store))
            }
            Some(var) => {
                let name = self.mention(var);
                Ok(quote!(#name.set(#value);))
            }
            None => {
                self.note_write_through(root);
                self.element(root).map(|(view, index)| quote!(#view.set(#index, #value)?;))
            }
        }
    }

    fn offset(&mut self, base: &Expr, index: &Expr) -> Expressed<TokenStream> {
        let (view, count) = (self.view(base)?, self.flat_count(base, index)?);
        Ok(if index.int_value() == Some(0) { view } else { quote!(#view.offset(#count)) })
    }

    /// The view and the index of an element in memory.
    fn element(&mut self, place: &Expr) -> Expressed<(TokenStream, TokenStream)> {
        match &place.kind {
            ExprKind::Index(base, index) => Ok((self.view(base)?, self.long(index)?)),
            ExprKind::Deref(pointer) => Ok((self.view(pointer)?, quote!(0))),
            ExprKind::Call(..) | ExprKind::Builtin(..) => Err(Obstacle("a call of a C function")),
            ExprKind::Aggregate(_) => Err(Obstacle("a braced initialiser")),
            _ => Err(Obstacle("an expression with a side effect")),
        }
    }

    /// For a part of a struct: what holds it, and the `.field` or `[index]` that selects it.
    fn step_in_record<'e>(&mut self, place: &'e Expr) -> Expressed<Option<(&'e Expr, TokenStream)>> {
        Ok(match &place.kind {
            ExprKind::Member(record, position) => {
                self.types.plain(&record.ty)?;
                let TypeKind::Record(id) = record.ty.kind else { unreachable!("only a record has members") };
                let field = self.types.ident(&self.unit[id].fields[*position].name);
                Some((record, quote!(.#field)))
            }
            ExprKind::Index(array, index) if is_array_in_record(array) => {
                let index = self.usize(index)?;
                Some((array, quote!([#index])))
            }
            _ => None,
        })
    }
}

/// The variable that a pointer or a place is reached through.
pub(super) fn root(expr: &Expr) -> Option<&Var> {
    expr.as_var().or_else(|| root(expr.operands().first()?))
}

/// How many innermost elements there are in `count` elements of a pointer or an array of type `ty`.
pub(super) fn flatten(ty: &Type, count: &Expr) -> Expressed<Expr> {
    let Some(row @ Type { kind: TypeKind::Array(_, length), .. }) = ty.element() else { return Ok(count.clone()) };
    match count.unconverted().kind {
        ExprKind::Int(0) => Ok(count.clone()),
        ExprKind::Int(1) => flatten(row, &length_of(length)?),
        _ => flatten(row, &build::mul(long(count), long(&length_of(length)?))),
    }
}

pub(super) fn length_of(length: &Length) -> Expressed<Expr> {
    match length {
        Length::Fixed(_, Some(length)) | Length::Variable(length) => Ok((**length).clone()),
        Length::Fixed(length, None) => Ok(build::int((*length).into())),
        Length::Unknown => Err(Obstacle("an array of unknown length")),
    }
}

fn long(expr: &Expr) -> Expr {
    build::convert(expr.clone(), Scalar::Long)
}

fn is_array_in_record(expr: &Expr) -> bool {
    expr.ty.is_array()
        && match &expr.kind {
            ExprKind::Member(..) => true,
            ExprKind::Index(array, _) => is_array_in_record(array),
            _ => false,
        }
}
