//! Turns the sections in data clauses into mappings, reading loose usage as its authors meant it.

use super::codes;
use crate::diagnostic::Diagnostic;
use crate::plan::{Action, Dimension, Mapping};
use crate::program::{
    DataClause, Directive, DirectiveKind, Expr, ExprKind, Length, Section, SectionRange, Stmt, TypeKind, Unit, build,
};

/// The mappings of a directive's data clauses. `body` is the statement that it governs.
pub fn mappings(unit: &Unit, directive: &Directive, body: Option<&Stmt>, found: &mut Vec<Diagnostic>) -> Vec<Mapping> {
    let mut mappings = Vec::new();
    for (clause, section) in directive.data_sections() {
        let Some(action) = action(clause) else { continue };
        let (base, place) = (&section.base, unit.text.locate(section.span));
        let name = unit.text.quote(base.span);
        if matches!(action, Action::Attach | Action::Detach) {
            mappings.push(first_element(name, action, base));
        } else if let Some(meant) = meant_as_range(directive, section, body) {
            let (array, count) = (unit.text.quote(meant.base.span), unit.text.quote(base.operands()[1].span));
            let message = format!("`{name}` is one element, but is read as `{array}[0:{count}]`");
            found.push(
                codes::ELEMENT_AS_SECTION.warning(place.clone(), message).edit(place, format!("{array}[0:{count}]")),
            );
            mappings.extend(mapping(unit, action, &meant, found));
        } else if !is_bare_pointer(section) {
            mappings.extend(mapping(unit, action, section, found));
        } else {
            if matches!(clause, DataClause::CopyOut { .. } | DataClause::UpdateSelf | DataClause::UpdateDevice) {
                let message = format!("`{name}` is a pointer, so this clause moves none of its elements");
                found.push(codes::BARE_POINTER.warning(place, message).help(format!("write `{name}[0:n]`")));
                if directive.kind != DirectiveKind::ExitData {
                    continue;
                }
            }
            // People write `present(a)` and `delete(a)` for the array, where OpenACC means the pointer.
            match action {
                Action::Present | Action::NoCreate => {}
                Action::Delete | Action::CopyOut { .. } => {
                    mappings.push(first_element(name.clone(), Action::Delete, base));
                    mappings.push(whole(name, Action::Delete, base));
                }
                Action::Copy => mappings.push(whole(name, Action::CopyIn, base)),
                _ => mappings.push(whole(name, action, base)),
            }
        }
    }
    mappings
}

pub fn mapping(unit: &Unit, action: Action, section: &Section, found: &mut Vec<Diagnostic>) -> Option<Mapping> {
    let (base, name) = (&section.base, unit.text.quote(section.base.span));
    if section.ranges.is_empty() && !base.ty.is_array() && length(base).is_none() {
        return Some(whole(name, action, base));
    }
    let everything = [SectionRange { first: None, count: None }];
    let mut level = base.clone();
    let mut dimensions = Vec::new();
    for range in if section.ranges.is_empty() { &everything } else { &section.ranges[..] } {
        let first = range.first.clone().unwrap_or(build::int(0));
        let count = range.count.clone().or_else(|| Some(build::sub(length(&level)?, first.clone())));
        let (Some(count), Some(_)) = (count, level.ty.element()) else {
            let message = format!("the length of `{}` is not known", unit.text.quote(section.span));
            let error = codes::INVALID_SECTION.error(unit.text.locate(section.span), message);
            found.push(error.help(format!("give it, as in `{name}[0:n]`")));
            return None;
        };
        dimensions.push(Dimension { first, count });
        level = build::index(level, build::int(0));
    }
    Some(Mapping { name, action, base: base.clone(), dimensions, attaches: attaches(base), is_inferred: false })
}

/// A pointer with no range and no declared length.
pub fn is_bare_pointer(section: &Section) -> bool {
    section.ranges.is_empty() && section.base.ty.is_pointer() && length(&section.base).is_none()
}

/// The number of elements of an array, or of a parameter that is declared as one.
pub fn length(array: &Expr) -> Option<Expr> {
    match &array.ty.kind {
        TypeKind::Array(_, Length::Fixed(_, Some(written)) | Length::Variable(written)) => Some(Expr::clone(written)),
        TypeKind::Array(_, Length::Fixed(length, None)) => Some(build::int((*length).into())),
        _ => array.as_var()?.declared_length.clone(),
    }
}

/// Kernels take a pointer variable by value, so only a member or an element needs its device copy attached.
pub fn attaches(base: &Expr) -> bool {
    base.ty.is_pointer() && matches!(base.kind, ExprKind::Member(..) | ExprKind::Index(..) | ExprKind::Deref(_))
}

/// The mapping of one object that is not an array.
pub fn whole(name: String, action: Action, object: &Expr) -> Mapping {
    first_element(name, action, &build::address_of(object.clone()))
}

fn first_element(name: String, action: Action, base: &Expr) -> Mapping {
    let dimensions = vec![Dimension { first: build::int(0), count: build::int(1) }];
    Mapping { name, action, base: base.clone(), dimensions, attaches: attaches(base), is_inferred: false }
}

fn action(clause: DataClause) -> Option<Action> {
    Some(match clause {
        DataClause::Copy => Action::Copy,
        DataClause::CopyIn | DataClause::UpdateDevice => Action::CopyIn,
        DataClause::CopyOut { zero } => Action::CopyOut { zero },
        DataClause::UpdateSelf => Action::CopyOut { zero: false },
        DataClause::Create { zero } => Action::Create { zero },
        DataClause::DeviceResident => Action::Create { zero: false },
        DataClause::NoCreate => Action::NoCreate,
        DataClause::Present => Action::Present,
        DataClause::Attach => Action::Attach,
        DataClause::Detach => Action::Detach,
        DataClause::Delete => Action::Delete,
        DataClause::DevicePtr | DataClause::UseDevice | DataClause::Link => return None,
    })
}

/// `a[0:n]` for an `a[n]` that cannot mean one element: it lies past the array's end, or the code uses other elements.
fn meant_as_range(directive: &Directive, section: &Section, body: Option<&Stmt>) -> Option<Section> {
    let ExprKind::Index(array, index) = &section.base.kind else { return None };
    if !section.ranges.is_empty() || section.base.ty.is_pointer() || index.int_value() == Some(0) {
        return None;
    }
    let is_length =
        |length: Expr| length == **index || length.int_value().is_some_and(|n| index.int_value() == Some(n));
    let is_other_element = |expr: &Expr| matches!(&expr.kind, ExprKind::Index(a, i) if a == array && i != index);
    let is_meant = length(array).is_some_and(is_length)
        || match body {
            Some(body) => body.any_expression(&mut |expr| is_other_element(expr)),
            None => directive.kind != DirectiveKind::Update && section.base.ty.is_arithmetic(),
        };
    let ranges = vec![SectionRange { first: None, count: Some(Expr::clone(index)) }];
    is_meant.then(|| Section { base: Expr::clone(array), ranges, span: section.span })
}
