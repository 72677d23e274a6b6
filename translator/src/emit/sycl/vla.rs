//! Variable-length arrays. Neither a kernel nor a template may have such a type, so `double a[n][m]` travels as
//! `acc::vla(&a[0][0], m)`, which is subscripted in the same way.

use bstr::BString;

use crate::emit::c::{Code, Precedence, Printer, cat};
use crate::program::{Expr, Length, Type, TypeKind};

/// What a pointer to rows of variable length, or an array of them, leads to.
pub struct Rows<'t> {
    /// The lengths of a row, as far as the last that varies.
    pub lengths: Vec<&'t Length>,
    pub element: &'t Type,
}

impl<'t> Rows<'t> {
    pub fn of(ty: &'t Type) -> Option<Self> {
        let rank = row_lengths(ty).iter().rposition(|(length, _)| matches!(length, Length::Variable(_)))? + 1;
        Self::with_rank(ty, rank)
    }

    /// Takes the first `rank` lengths, whether they vary or not.
    pub fn with_rank(ty: &'t Type, rank: usize) -> Option<Self> {
        let levels = row_lengths(ty);
        let levels = levels.get(..rank)?;
        Some(Rows { lengths: levels.iter().map(|level| level.0).collect(), element: levels.last()?.1 })
    }

    /// The view of rows that start at `first`.
    pub fn view(&self, printer: &Printer, first: BString) -> Code {
        Code::call("acc::vla", std::iter::once(first).chain(self.lengths.iter().map(|length| printer.length(length))))
    }
}

/// On the host, a pointer or an array as something that a template can take.
pub fn first_element(printer: &Printer, base: &Expr) -> BString {
    let subscripts = match (Rows::of(&base.ty), &base.ty.kind) {
        (Some(rows), _) => rows.lengths.len() + 1,
        (None, TypeKind::Array(_, Length::Variable(_))) => 1,
        _ => return printer.operand(base, Precedence::Assignment),
    };
    cat!["&", printer.operand(base, Precedence::Postfix), "[0]".repeat(subscripts)]
}

/// True if a variable length occurs anywhere in the type.
pub fn varies(ty: &Type) -> bool {
    matches!(ty.kind, TypeKind::Array(_, Length::Variable(_))) || ty.element().is_some_and(varies)
}

fn row_lengths(ty: &Type) -> Vec<(&Length, &Type)> {
    let (mut levels, mut row) = (Vec::new(), ty.element());
    while let Some(TypeKind::Array(element, length)) = row.map(|row| &row.kind) {
        levels.push((length, &**element));
        row = Some(element);
    }
    levels
}
