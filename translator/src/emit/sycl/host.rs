//! The host's expressions: clauses, queues and device addresses.

use std::collections::BTreeSet;

use bstr::BString;

use super::Port;
use super::vla::{self, Rows};
use crate::emit::c::{Code, Hooks, Precedence, Printer, cat, string_literal};
use crate::plan::{Action, Address, Mapping, Queue, Site, SiteKind, Wait};
use crate::program::{Builtin, Expr, ExprKind, Span, Unit, Var};

pub struct HostHooks<'a> {
    port: &'a Port<'a>,
    pub site: &'a Site,
    /// The name of the site's `acc::region`.
    pub region: String,
    /// Globals that only called functions use, and that a local variable may hide here.
    hidden: BTreeSet<Var>,
}

impl<'a> HostHooks<'a> {
    pub fn new(port: &'a Port, site: &'a Site, region: String) -> Self {
        let unit = port.unit;
        let mut locals = Vec::new();
        if let Some(function) = site.function.map(|id| &unit[id]) {
            locals = function.parameters.clone();
            locals.extend(function.body.iter().flat_map(super::routines::declared_in));
        }
        let globals = unit.globals.iter().flat_map(super::routines::declared_in);
        let hidden = globals.filter(|global| locals.iter().any(|local| local.name == global.name && local != global));
        HostHooks { port, site, region, hidden: hidden.collect() }
    }

    /// `acc::copyin("a", a, n)`
    pub fn mapping(&self, printer: &Printer, mapping: &Mapping) -> BString {
        let is_update = matches!(self.site.kind, SiteKind::Update { .. });
        let (clause, zero) = match mapping.action {
            Action::CopyIn if is_update => ("to_device", false),
            Action::CopyOut { .. } if is_update => ("to_host", false),
            Action::Copy => ("copy", false),
            Action::CopyIn => ("copyin", false),
            Action::CopyOut { zero } => ("copyout", zero),
            Action::Create { zero } => ("create", zero),
            Action::Present => ("present", false),
            Action::NoCreate => ("no_create", false),
            Action::Delete => ("delete_", false),
            Action::Attach => ("attach", false),
            Action::Detach => ("detach", false),
        };
        let first = vla::first_element(printer, &mapping.base);
        let base = Rows::of(&mapping.base.ty).map_or(first.clone(), |rows| rows.view(printer, first).text);
        let mut arguments = vec![string_literal(&mapping.name).into(), base];
        let is_made = |expr: &Expr, value| expr.span == Span::NONE && expr.int_value() == Some(value);
        let is_zero = |expr: &Expr| expr.int_value() == Some(0) && !uses_macro(printer.unit, expr);
        match &mapping.dimensions[..] {
            _ if matches!(mapping.action, Action::Attach | Action::Detach) => {}
            [only] if is_zero(&only.first) && is_made(&only.count, 1) && !mapping.base.ty.is_array() => {}
            dimensions => arguments.extend(dimensions.iter().map(|dimension| match is_zero(&dimension.first) {
                true => count(printer, &dimension.count),
                false => {
                    Code::call("acc::section", [&dimension.first, &dimension.count].map(|n| count(printer, n))).text
                }
            })),
        }
        let is_whole_variable = matches!(&mapping.base.kind, ExprKind::AddressOf(place) if place.ty.is_arithmetic() && place.as_var().is_some());
        let call = Code::call(format!("acc::{clause}"), arguments).text;
        cat![
            call,
            if zero { ".zero()" } else { "" },
            if mapping.is_inferred && !is_whole_variable { ".inferred()" } else { "" }
        ]
    }

    /// The site's queue, after its waits. `None` for the default.
    pub fn queue(&self, printer: &Printer) -> Option<BString> {
        let queue: BString = match (&self.site.queue, &self.site.wait) {
            (Queue::Synchronous, None) => return None,
            (Queue::Synchronous, _) => "acc::synchronous".into(),
            (Queue::Batched | Queue::Overlapped, _) => "acc::batched".into(),
            (Queue::Async(id), _) => Code::call("acc::async", id.iter().map(|id| printer.assigned(id))).text,
        };
        Some(self.site.wait.iter().fold(queue, |queue, wait| cat![queue, ".", wait_call(printer, wait)]))
    }

    /// A pointer to device memory. For rows of variable length it points to their first element.
    pub fn address(&self, printer: &Printer, address: &Address) -> Code {
        let host = match address {
            Address::Device(pointer) if vla::varies(&pointer.ty) => {
                return Code::new(vla::first_element(printer, pointer), Precedence::Unary);
            }
            Address::Device(pointer) => return printer.code(pointer),
            Address::Mapped(host) => host,
        };
        let is_own = matches!(&self.site.kind, SiteKind::Compute(region)
            if region.mappings.iter().any(|mapping| mapping.base.unconverted() == host.unconverted()));
        let named = if let ExprKind::AddressOf(place) = &host.kind { place } else { host };
        let name = (!is_own).then(|| string_literal(crate::emit::c::describe(printer.unit, named)).into());
        Code::call(cat![self.region, ".device"], std::iter::once(vla::first_element(printer, host)).chain(name))
    }
}

/// `wait(1, 2)`
pub fn wait_call(printer: &Printer, wait: &Wait) -> BString {
    let name = if wait.device.is_some() { "wait_on_device" } else { "wait" };
    Code::call(name, wait.device.iter().chain(&wait.queues).map(|id| printer.assigned(id))).text
}

/// An integer for the header, which takes any width.
pub fn count(printer: &Printer, expr: &Expr) -> BString {
    super::counters::without_widening(printer, expr).at(Precedence::Assignment)
}

/// True if the user may give the expression another value with `-D`.
pub fn uses_macro(unit: &Unit, expr: &Expr) -> bool {
    expr.any(&mut |part| part.span != Span::NONE && unit.text.uses_user_macro(part.span))
}

impl Hooks for HostHooks<'_> {
    fn claims_expr(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Builtin(builtin, _) => matches!(builtin, Builtin::Apart | Builtin::SeparatelyMapped),
            ExprKind::Var(var) => expr.span == Span::NONE && self.hidden.contains(var),
            _ => false,
        }
    }

    fn expr(&self, printer: &Printer, expr: &Expr) -> Code {
        let argument = |operand: &Expr| match Rows::of(&operand.ty) {
            _ if operand.ty.is_integer() => count(printer, operand),
            Some(rows) => rows.view(printer, vla::first_element(printer, operand)).text,
            None => vla::first_element(printer, operand),
        };
        match &expr.kind {
            ExprKind::Builtin(Builtin::Apart, operands) => Code::call("acc::apart", operands.iter().map(argument)),
            ExprKind::Builtin(_, pointers) => {
                Code::call(cat![self.region, ".separately_mapped"], pointers.iter().map(|it| printer.assigned(it)))
            }
            _ => Code::new(cat!["::", printer.structure(expr).text], Precedence::Postfix),
        }
    }

    fn identifier(&self, name: &str) -> String {
        self.port.identifier(name)
    }
}
