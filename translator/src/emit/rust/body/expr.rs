//! Expressions with no side effect. Signed arithmetic uses Rust's operators and unsigned arithmetic wraps.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::Body;
use crate::emit::rust::layout::atom;
use crate::emit::rust::{Expressed, Obstacle, types};
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, Math, Scalar, Span, UnaryOp, build};

impl Body<'_, '_> {
    /// A number or a struct, where the context fixes the type of a literal.
    pub(super) fn value(&mut self, expr: &Expr) -> Expressed<TokenStream> {
        self.typed(expr, true)
    }

    /// An integer as the `i64` that the runtime counts in.
    pub(super) fn long(&mut self, expr: &Expr) -> Expressed<TokenStream> {
        self.value(&build::convert(expr.clone(), Scalar::Long))
    }

    pub(super) fn usize(&mut self, expr: &Expr) -> Expressed<TokenStream> {
        match (self.constant(expr), &expr.kind) {
            (None, &ExprKind::Int(value @ 0..)) => integer(value, Scalar::ULong, true),
            _ => self.typed(expr, false).map(|value| quote!(#value as usize)),
        }
    }

    /// A condition, as a `bool`.
    pub(super) fn test(&mut self, expr: &Expr) -> Expressed<TokenStream> {
        self.test_for(true, expr)
    }

    pub(super) fn test_for(&mut self, truth: bool, expr: &Expr) -> Expressed<TokenStream> {
        let test = match &expr.kind {
            ExprKind::Int(value) if (*value != 0) == truth => return Ok(quote!(true)),
            ExprKind::Int(_) => return Ok(quote!(false)),
            ExprKind::Unary(UnaryOp::Not, operand) => return self.test_for(!truth, operand),
            ExprKind::Binary(op, left, right) if op.is_logical() => {
                let (left, op, right) = (self.test(left)?, symbol(op.symbol()), self.test(right)?);
                quote!(#left #op #right)
            }
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                let (left, op, right) =
                    (self.typed(left, is_anchored(right))?, symbol(op.symbol()), self.value(right)?);
                quote!(#left #op #right)
            }
            ExprKind::Builtin(Builtin::Apart, operands) => {
                let (a, n) = (self.view(&operands[0])?, self.flat_count(&operands[0], &operands[1])?);
                let (b, m) = (self.view(&operands[2])?, self.flat_count(&operands[2], &operands[3])?);
                quote!(#a.is_apart(#n, #b, #m))
            }
            ExprKind::Builtin(Builtin::SeparatelyMapped, pair) => {
                let (site, a, b) = (self.site_variable()?, self.view(&pair[0])?, self.view(&pair[1])?);
                quote!(#site.separately_mapped(#a, #b)?)
            }
            _ => {
                let (value, op) = (self.typed(expr, false)?, symbol(if truth { "!=" } else { "==" }));
                let zero = if expr.ty.is_float() { quote!(0.0) } else { quote!(0) };
                return Ok(atom(quote!(#value #op #zero)));
            }
        };
        let test = atom(test);
        Ok(if truth { test } else { atom(quote!(!#test)) })
    }

    /// Unless the type `is_known` from the context, literals get a suffix.
    pub(super) fn typed(&mut self, expr: &Expr, is_known: bool) -> Expressed<TokenStream> {
        use ExprKind::*;
        self.types.plain(&expr.ty)?;
        let Some(ty) = expr.ty.scalar() else { return self.read(expr) };
        if let Some(name) = self.constant(expr) {
            return Ok(name);
        }
        Ok(atom(match &expr.kind {
            Int(value) => integer(*value, ty, is_known)?,
            Float(value) => float(*value, ty, is_known)?,
            Convert(operand) => self.cast(operand, ty, is_known)?,
            Unary(UnaryOp::Not, _) | Builtin(self::Builtin::Apart | self::Builtin::SeparatelyMapped, _) => {
                self.truth(expr, ty)?
            }
            Binary(op, ..) if op.is_logical() || op.is_comparison() => self.truth(expr, ty)?,
            Unary(UnaryOp::Negate, operand) if !ty.is_signed() => self.method("wrapping_neg", &[operand])?,
            Unary(op, operand) => {
                let operand = self.typed(operand, is_known)?;
                match op {
                    UnaryOp::Negate => quote!(-#operand),
                    UnaryOp::Complement => quote!(!#operand),
                    _ => operand,
                }
            }
            Binary(op, left, right) => self.arithmetic(*op, left, right, is_known)?,
            Conditional(condition, then, otherwise) => {
                let (condition, then) = (self.test(condition)?, self.typed(then, is_known)?);
                let otherwise = self.value(otherwise)?;
                quote!(if #condition { #then } else { #otherwise })
            }
            Builtin(builtin, operands) => self.builtin(*builtin, operands, is_known)?,
            _ => self.read(expr)?,
        }))
    }

    /// The name of a macro or an enumerator, which becomes a `const`.
    fn constant(&mut self, expr: &Expr) -> Option<TokenStream> {
        let is_written = expr.span != Span::NONE && !expr.is_implied() && !matches!(expr.kind, ExprKind::Convert(_));
        let meaning = (expr.int_value().filter(|_| is_written)?, expr.ty.scalar()?);
        let name = self.unit.text.quote(expr.span);
        let is_fit = name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
            && !self.usage.mentioned.iter().any(|var| var.name == name);
        let ident = is_fit.then(|| format_ident!("{name}"))?;
        (*self.usage.constants.entry(name).or_insert(meaning) == meaning).then(|| quote!(#ident))
    }

    /// The definitions of the constants that the code uses.
    pub fn constants(&self) -> Expressed<TokenStream> {
        let is_variable = |name: &String| self.usage.mentioned.iter().any(|var| var.name == *name);
        let constants = self.usage.constants.iter().filter(|(name, _)| !is_variable(name));
        let definitions = constants.map(|(name, &(value, ty))| {
            let (name, value, ty) = (format_ident!("{name}"), integer(value, ty, true)?, types::scalar(ty)?);
            Ok(quote!(const #name: #ty = #value;))
        });
        definitions.collect()
    }

    fn cast(&mut self, operand: &Expr, to: Scalar, is_known: bool) -> Expressed<TokenStream> {
        let (from, name) = (operand.ty.scalar().ok_or(Obstacle("a pointer used as a number"))?, types::scalar(to)?);
        let is_named = self.constant(operand).is_some();
        match (operand.int_value().filter(|_| !is_named), &operand.kind) {
            _ if to == Scalar::Bool => self.truth(operand, to),
            _ if types::scalar(from)? == name => self.typed(operand, is_known),
            (Some(value), ExprKind::Int(_)) if !to.is_float() => integer(to.wrap(value), to, is_known),
            (Some(value), ExprKind::Int(_)) if value.abs() < 1 << 53 => float(value as f64, to, is_known),
            (_, ExprKind::Float(value)) if to.is_float() => float(*value, to, is_known),
            _ => {
                let operand = self.typed(operand, false)?;
                Ok(quote!(#operand as #name))
            }
        }
    }

    fn truth(&mut self, condition: &Expr, ty: Scalar) -> Expressed<TokenStream> {
        let (ty, condition) = (types::scalar(ty)?, self.test(condition)?);
        Ok(quote!(#ty::from(#condition)))
    }

    fn arithmetic(&mut self, op: BinaryOp, left: &Expr, right: &Expr, is_known: bool) -> Expressed<TokenStream> {
        if let Some(method) = left.ty.scalar().and_then(|ty| wrapping_method(op, ty)) {
            return self.method(method, &[left, right]);
        }
        let left = self.typed(left, !op.is_shift() && (is_known || is_anchored(right)))?;
        let (op, right) = (symbol(op.symbol()), self.value(right)?);
        Ok(quote!(#left #op #right))
    }

    fn builtin(&mut self, builtin: Builtin, operands: &[Expr], is_known: bool) -> Expressed<TokenStream> {
        use Math::*;
        let name = match builtin {
            Builtin::Min | Builtin::Math(Fmin) => "min",
            Builtin::Max | Builtin::Math(Fmax) => "max",
            Builtin::Math(Abs | Fabs) => "abs",
            Builtin::Math(Log) => "ln",
            Builtin::Math(Log1p) => "ln_1p",
            Builtin::Math(Expm1) => "exp_m1",
            Builtin::Math(Pow) => "powf",
            Builtin::Math(Fma) => "mul_add",
            Builtin::Math(Fmod) => return self.arithmetic(BinaryOp::Rem, &operands[0], &operands[1], is_known),
            Builtin::Math(
                function @ (Acos | Asin | Atan | Atan2 | Cbrt | Ceil | Copysign | Cos | Cosh | Exp | Exp2 | Floor
                | Hypot | Log10 | Log2 | Round | Sin | Sinh | Sqrt | Tan | Tanh | Trunc),
            ) => function.name(),
            _ => return Err(Obstacle("a call of a C function")),
        };
        self.method(name, &operands.iter().collect::<Vec<_>>())
    }

    /// `x.name(y)`, or `f64::name(x, y)` where that reads better or `x` may have no type yet.
    fn method(&mut self, name: &str, operands: &[&Expr]) -> Expressed<TokenStream> {
        let values = operands.iter().map(|operand| self.value(operand)).collect::<Expressed<Vec<_>>>()?;
        let (name, ty) = (format_ident!("{name}"), self.types.plain(&operands[0].ty)?);
        let (receiver, others) = (&values[0], &values[1..]);
        Ok(match operands[0].kind {
            ExprKind::Var(_) | ExprKind::Index(..) | ExprKind::Member(..) => quote!(#receiver.#name(#(#others),*)),
            _ => quote!(#ty::#name(#(#values),*)),
        })
    }
}

pub(super) fn wrapping_method(op: BinaryOp, ty: Scalar) -> Option<&'static str> {
    match op {
        _ if ty.is_signed() => None,
        BinaryOp::Add => Some("wrapping_add"),
        BinaryOp::Sub => Some("wrapping_sub"),
        BinaryOp::Mul => Some("wrapping_mul"),
        _ => None,
    }
}

pub(super) fn symbol(text: &str) -> TokenStream {
    text.parse().expect("operators and numbers are Rust tokens")
}

/// True if Rust knows the type without help from the context.
fn is_anchored(expr: &Expr) -> bool {
    matches!(expr.unconverted().kind, ExprKind::Var(_) | ExprKind::Index(..) | ExprKind::Member(..))
}

fn integer(value: i128, ty: Scalar, is_known: bool) -> Expressed<TokenStream> {
    let suffix = if is_known { String::new() } else { format!("_{}", types::scalar(ty)?) };
    Ok(symbol(&format!("{value}{suffix}")))
}

fn float(value: f64, ty: Scalar, is_known: bool) -> Expressed<TokenStream> {
    let name = types::scalar(ty)?;
    let value_of_type = if ty == Scalar::Float { f64::from(value as f32) } else { value };
    let digits = if ty == Scalar::Float { format!("{:?}", value as f32) } else { format!("{value:?}") };
    Ok(match value_of_type {
        f64::INFINITY => quote!(#name::INFINITY),
        f64::NEG_INFINITY => quote!(#name::NEG_INFINITY),
        _ if value.is_nan() => quote!(#name::NAN),
        _ if is_known => symbol(&digits),
        _ => symbol(&format!("{digits}_{name}")),
    })
}
