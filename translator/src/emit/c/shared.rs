//! The declarations through which host code reaches the globals of the functions that it borrows from other files.

use std::collections::BTreeSet;

use super::{Dialect, Hooks, Printer, Writer, cat};
use crate::emit::rewrite::Rewriter;
use crate::program::{ExprKind, RecordId, Span, Storage, Type, TypeKind, Unit, Var};

/// Declares what the unit borrows, and gives a symbol to each `static` variable that it lends.
pub fn share_globals(unit: &Unit, dialect: Dialect, hooks: &dyn Hooks, text: &mut Rewriter) {
    let printer = Printer::new(unit, dialect).with_hooks(hooks);
    if let Some(first) = first_borrower(unit) {
        let is_declared = |var: &Var| {
            unit.globals.iter().any(|stmt| stmt.span.end <= first.start && stmt.declared_variables().contains(var))
        };
        let globals = unit.links.globals.iter().filter(|(var, global)| global.is_borrowed && !is_declared(var));
        let mut out = Writer::default();
        let mut defined = BTreeSet::new();
        unit.links.records.iter().for_each(|&id| printer.define_record(&mut out, id, &mut defined));
        for (var, global) in globals {
            let name = hooks.identifier(&var.name);
            let label = if name == global.symbol { String::new() } else { format!(" __asm__(\"{}\")", global.symbol) };
            out.wrapped(cat!["extern ", printer.declaration(&var.ty, &name), label, ";"]);
        }
        let lines = out.finish();
        if !lines.is_empty() {
            text.wrap(first, cat!["/* What the kernels' functions from other files use. */\n", lines, "\n\n"], "");
        }
    }
    for (var, global) in &unit.links.globals {
        let Some(last) = unit.globals.iter().rfind(|stmt| stmt.declared_variables().contains(var)) else { continue };
        let (name, symbol) = (hooks.identifier(&var.name), &global.symbol);
        let is_in_main_file = unit.text.locate(last.span).file.path == unit.text.files()[0].path;
        let may_change = dialect == Dialect::Cpp && var.ty.is_aggregate() && unit.text.uses_user_macro(last.span);
        if let Some(size) = unit.size_of(&var.ty).filter(|_| may_change && is_in_main_file) {
            let advice = "\"other files' kernels rest on this: translate the C again\"";
            text.wrap(last.span, "", format!("\nstatic_assert(sizeof {name} == {size}, {advice});"));
        }
        if var.storage != Storage::Static {
            continue;
        }
        // An alias names a symbol, and C++ encodes those of `static` variables.
        let target = if dialect == Dialect::Cpp { format!("_ZL{}{name}", name.len()) } else { name.clone() };
        let alias = format!("extern __typeof__({name}) {symbol} __attribute__((alias(\"{target}\")));");
        let alias = match dialect {
            Dialect::Cpp => format!("\n#ifndef __SYCL_DEVICE_ONLY__\n{alias} // for other files' kernels\n#endif\n"),
            _ => format!("\n{alias} /* for other files' kernels */\n"),
        };
        text.wrap(last.span, "", alias);
    }
}

impl Printer<'_> {
    /// Defines a borrowed record, after those that it holds.
    fn define_record(&self, out: &mut Writer, id: RecordId, defined: &mut BTreeSet<RecordId>) {
        let record = &self.unit[id];
        if !self.unit.links.records.contains(&id) || !defined.insert(id) {
            return;
        }
        for field in &record.fields {
            if let TypeKind::Record(inner) = field.ty.innermost().kind {
                self.define_record(out, inner, defined);
            }
        }
        let (Some(_), Some(layout)) = (&record.tag, record.layout) else { return };
        let name = self.type_name(&Type::from(TypeKind::Record(id)));
        let alignments = record.fields.iter().filter_map(|field| field.ty.innermost().layout(&self.unit.records));
        let natural = alignments.map(|layout| layout.align).max().unwrap_or(1);
        if layout.align < natural {
            out.line(format!("#pragma pack(push, {})", layout.align));
        }
        out.open(&name);
        for field in &record.fields {
            let width = field.bits.map(|bits| format!(" : {}", bits.width)).unwrap_or_default();
            out.line(cat![self.declaration(&field.ty, &self.hooks.identifier(&field.name)), width, ";"]);
        }
        out.close(if layout.align > natural {
            format!(" __attribute__((aligned({})));", layout.align)
        } else {
            ";".into()
        });
        if layout.align < natural {
            out.line("#pragma pack(pop)");
        }
        let assert = if self.dialect == Dialect::Cpp { "static_assert" } else { "_Static_assert" };
        out.wrapped(cat![assert, "(sizeof(", name, ") == ", layout.size.to_string(), ", \"as in its own file\");"]);
    }
}

/// The first function that calls a borrowed one, at any depth.
fn first_borrower(unit: &Unit) -> Option<Span> {
    let mut borrowers: BTreeSet<_> = unit.function_ids().filter(|&id| unit[id].is_borrowed()).collect();
    loop {
        let calls_one = |&id: &_| {
            !borrowers.contains(&id)
                && unit[id].own_body().is_some_and(|body| {
                    body.any_expression(
                        &mut |expr| matches!(expr.kind, ExprKind::Function(it) if borrowers.contains(&unit.bound(it))),
                    )
                })
        };
        let more: Vec<_> = unit.function_ids().filter(calls_one).collect();
        if more.is_empty() {
            return borrowers.into_iter().filter(|&id| !unit[id].is_borrowed()).map(|id| unit[id].span).min();
        }
        borrowers.extend(more);
    }
}
