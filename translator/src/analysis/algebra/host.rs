//! Writes polynomials and formulas as expressions that the host evaluates where a region starts.

use super::{Atom, Atoms, Formula, Meaning, Poly};
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, Scalar, Span, UnaryOp, build};

/// Each method gives `None` if the host cannot compute the value, or only by an unreasonably long expression.
pub struct HostWriter<'a> {
    atoms: &'a Atoms,
    /// A lone product is known to fit an `int`, because the user's own subscript reaches as far.
    products_fit: bool,
    atoms_left: usize,
}

impl<'a> HostWriter<'a> {
    pub fn new(atoms: &'a Atoms, products_fit: bool) -> Self {
        HostWriter { atoms, products_fit, atoms_left: 200 }
    }

    pub fn poly(&mut self, poly: &Poly) -> Option<Expr> {
        let poly = self.expanded(poly);
        let mut terms: Vec<_> = poly.terms().collect();
        terms.sort_by_key(|(coefficient, factors)| (*coefficient < 0, std::cmp::Reverse(factors.len())));
        let subtracts = terms.iter().any(|(coefficient, _)| *coefficient < 0);
        let may_overflow = !self.products_fit || terms.len() > 1;
        let mut sum = None;
        for (coefficient, factors) in terms {
            let mut factors: Vec<Expr> = factors.iter().map(|&atom| self.atom(atom)).collect::<Option<_>>()?;
            let is_product = factors.len() + usize::from(coefficient.abs() != 1) > 1;
            for (position, factor) in factors.iter_mut().enumerate() {
                let scalar = factor.ty.scalar()?.promoted();
                let widens = position == 0 && is_product && may_overflow && scalar.size() < 8;
                if widens || !scalar.is_signed() && (subtracts || is_product || may_overflow) {
                    *factor = build::convert(factor.clone(), Scalar::Long);
                }
            }
            let term = factors.into_iter().fold(build::int(coefficient.abs()), build::mul);
            sum = Some(match sum {
                None if coefficient < 0 => negated(term),
                None => term,
                Some(sum) if coefficient < 0 => build::sub(sum, term),
                Some(sum) => build::add(sum, term),
            });
        }
        Some(sum.unwrap_or_else(|| build::int(0)))
    }

    pub fn formula(&mut self, formula: &Formula) -> Option<Expr> {
        match formula {
            Formula::NonNegative(poly) => match self.sides(poly) {
                (left, right) if left.as_constant().is_some() => self.compare(BinaryOp::Le, &right, &left),
                (left, right) if right.constant_term() > 0 => self.compare(BinaryOp::Gt, &left, &(right - 1)),
                (left, right) => self.compare(BinaryOp::Ge, &left, &right),
            },
            Formula::Zero(poly) | Formula::NonZero(poly) => {
                let (left, right) = self.sides(poly);
                self.compare(if let Formula::Zero(_) = formula { BinaryOp::Eq } else { BinaryOp::Ne }, &left, &right)
            }
            Formula::All(parts) => self.join(BinaryOp::And, parts),
            Formula::Any(parts) => self.join(BinaryOp::Or, parts),
        }
    }

    fn atom(&mut self, atom: Atom) -> Option<Expr> {
        self.atoms_left = self.atoms_left.checked_sub(1)?;
        let atoms = self.atoms;
        match &atoms[atom].meaning {
            Meaning::Quotient(a, b) => Some(build::binary(BinaryOp::Div, self.signed(a)?, self.signed(b)?)),
            Meaning::Floor(dividend, divisor) if divisor.count_ones() == 1 => {
                Some(build::binary(BinaryOp::Shr, self.poly(dividend)?, build::int(divisor.ilog2().into())))
            }
            Meaning::Choice(condition, then, otherwise) => {
                let (a, b) = (self.signed(then)?, self.signed(otherwise)?);
                let orders = |x: &Poly, y: &Poly| [Formula::at_most(x, y), Formula::less(x, y)].contains(condition);
                Some(if orders(then, otherwise) {
                    build::extreme(Builtin::Min, a, b)
                } else if orders(otherwise, then) {
                    build::extreme(Builtin::Max, a, b)
                } else {
                    let ty = build::operation_type(BinaryOp::Add, &a.ty, &b.ty);
                    build::conditional(self.formula(condition)?, build::convert(a, ty.clone()), build::convert(b, ty))
                })
            }
            _ => atoms[atom].expr.clone(),
        }
    }

    fn signed(&mut self, poly: &Poly) -> Option<Expr> {
        let value = self.poly(poly)?;
        Some(if value.ty.scalar()?.promoted().is_signed() { value } else { build::convert(value, Scalar::Long) })
    }

    fn compare(&mut self, op: BinaryOp, left: &Poly, right: &Poly) -> Option<Expr> {
        let is_plain = right.as_constant().is_some();
        let (left, right) =
            if is_plain { (self.poly(left)?, self.poly(right)?) } else { (self.signed(left)?, self.signed(right)?) };
        Some(build::binary(op, left, right))
    }

    fn join(&mut self, op: BinaryOp, parts: &[Formula]) -> Option<Expr> {
        let parts: Vec<Expr> = parts.iter().map(|part| self.formula(part)).collect::<Option<_>>()?;
        let joined = parts.into_iter().reduce(|left, right| build::binary(op, left, right));
        Some(joined.unwrap_or_else(|| build::int((op == BinaryOp::And).into())))
    }

    /// Two polynomials with positive coefficients, whose difference is this one.
    fn sides(&self, poly: &Poly) -> (Poly, Poly) {
        let poly = self.expanded(poly);
        let positive = poly.terms().filter(|(coefficient, _)| *coefficient > 0);
        let left = positive.fold(Poly::default(), |sum, (coefficient, factors)| sum + Poly::term(coefficient, factors));
        let right = &left - &poly;
        (left, right)
    }

    fn expanded(&self, poly: &Poly) -> Poly {
        poly.substitute(&|atom| match &self.atoms[atom].meaning {
            Meaning::Sum(sum) => Some(self.expanded(sum)),
            _ => None,
        })
    }
}

pub fn negated(value: Expr) -> Expr {
    match value.kind {
        ExprKind::Int(number) if value.span == Span::NONE => build::int(-number),
        _ => {
            let ty = build::operation_type(BinaryOp::Sub, &value.ty, &value.ty);
            build::expr(ExprKind::Unary(UnaryOp::Negate, Box::new(build::convert(value, ty.clone()))), ty)
        }
    }
}
