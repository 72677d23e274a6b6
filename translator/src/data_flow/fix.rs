//! Writes the `update` that a stale read lacks.

use bstr::ByteSlice;

use super::copies::Side;
use crate::emit::c::describe;
use crate::plan::{Dimension, Mapping, Site};
use crate::program::{Expr, ExprKind, Stmt, StmtKind, Unit, Var};
use crate::source::Location;

/// A line to insert.
pub struct Update {
    pub place: Location,
    pub line: String,
}

/// An update of `reader`'s copy of a site's mapping, before `stmt`. `is_inside` says that the data is present
/// whenever the statement runs.
pub fn update(
    unit: &Unit,
    site: &Site,
    mapping: &Mapping,
    stmt: &Stmt,
    reader: Side,
    is_inside: bool,
) -> Option<Update> {
    if matches!(stmt.kind, StmtKind::Labelled(..)) || is_shadowed(unit, site, mapping) {
        return None;
    }
    let Location { file, range, .. } = unit.text.spelling(stmt.span)?;
    let start = file.line_start(range.start);
    let indent = file.bytes[start..range.start].to_str().ok().filter(|text| text.trim().is_empty())?;
    // Another tool's pragma must stay next to its statement, and a continued line is not a line of its own.
    let above = file.bytes[..start].trim_end().lines().next_back().unwrap_or_default().trim_start();
    if above.ends_with(b"\\") || above.starts_with(b"#") && above.contains_str("pragma") && !above.contains_str("acc") {
        return None;
    }
    let clause = if reader == Side::Host { "self" } else { "device" };
    let condition = if is_inside { "" } else { " if_present" };
    let line = format!("{indent}#pragma acc update {clause}({}){condition}\n", section_text(unit, mapping));
    Some(Update { place: Location::new(file, start..start), line })
}

/// A mapping as a clause would name it.
pub fn section_text(unit: &Unit, mapping: &Mapping) -> String {
    if matches!(mapping.base.kind, ExprKind::AddressOf(_)) {
        return mapping.name.clone();
    }
    let range = |Dimension { first, count }: &Dimension| format!("[{}:{}]", spell(unit, first), spell(unit, count));
    mapping.dimensions.iter().map(range).fold(mapping.name.clone(), |text, range| text + &range)
}

/// The user's own text, with its macros, where there is one.
fn spell(unit: &Unit, expr: &Expr) -> String {
    if unit.text.spelling(expr.span).is_some() { unit.text.quote(expr.span) } else { describe(unit, expr) }
}

/// Whether a name in the mapping means another variable somewhere in the site's function.
fn is_shadowed(unit: &Unit, site: &Site, mapping: &Mapping) -> bool {
    let parts =
        || mapping.dimensions.iter().flat_map(|dimension| [&dimension.first, &dimension.count]).chain([&mapping.base]);
    let shadows = |other: &Var| {
        let is_namesake = |expr: &Expr| expr.as_var().is_some_and(|var| var.name == other.name && var != other);
        parts().any(|part| part.any(&mut { is_namesake }))
    };
    let body = site.function.and_then(|id| unit[id].body.as_ref());
    body.is_none_or(|body| body.any(&mut |stmt| stmt.declared_variables().iter().any(shadows)))
}
