//! The functions that kernels call.
//!
//! SYCL compiles any function that a kernel calls for the device too, so most only get their math and atomics
//! respelt in place. A function that must differ on the device gets a copy, `f_on_device`, which takes the globals that
//! it uses as further parameters. If the host never calls it, the copy takes its place and its name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::BString;

use super::Port;
use super::device::{self, DeviceHooks};
use super::external::EXTERNAL;
use crate::emit::c::{Code, Hooks, Namer, Printer, Writer, cat};
use crate::emit::rewrite::Rewriter;
use crate::plan::{Plan, SiteKind};
use crate::program::{
    Builtin, Declarator, Expr, ExprKind, Function, FunctionId, Span, Stmt, StmtKind, Storage, Unit, Var, build,
};

pub struct Routines<'u> {
    unit: &'u Unit,
    copies: BTreeMap<FunctionId, DeviceCopy>,
    /// Constant globals, which device code may read as they are.
    constants: BTreeSet<Var>,
    /// The name of the variable that holds the device's type, for `acc_on_device`.
    pub device_type: String,
}

/// What device code must hand to the functions that it calls.
#[derive(Default, Clone)]
pub struct Needs {
    pub globals: BTreeSet<Var>,
    /// Those that something may write, which go by reference.
    changed: BTreeSet<Var>,
    pub asks_device: bool,
}

struct DeviceCopy {
    name: String,
    needs: Needs,
    replaces_original: bool,
}

impl<'u> Routines<'u> {
    pub fn new(unit: &'u Unit, plan: &Plan, names: &mut Namer) -> Self {
        // Of a global that several files' device code uses, all must take the same view.
        let is_own =
            |item: &&Declarator| item.var.storage == Storage::Static || !unit.links.globals.contains_key(&item.var);
        let own = unit.globals.iter().flat_map(declarators).filter(is_own).map(|item| (&item.var, &item.value));
        let known = own.chain(unit.links.globals.iter().map(|(var, global)| (var, &global.value)));
        let constants = known.filter(|(var, value)| is_constant(unit, var, value.as_ref()));
        let constants = constants.map(|(var, _)| var.clone()).collect();
        let mut routines =
            Routines { unit, copies: BTreeMap::new(), constants, device_type: names.fresh("device_type") };
        for &id in &plan.device_functions {
            let (function, body) = (&unit[id], definition(&unit[id]));
            let (needs, is_different) = routines.survey(function, body);
            if is_different {
                routines.copies.insert(
                    id,
                    DeviceCopy {
                        name: names.fresh(&format!("{}_on_device", function.name)),
                        needs,
                        replaces_original: false,
                    },
                );
            }
        }
        // Callers come first.
        for &id in plan.device_functions.iter().rev() {
            let is_in_main_file = Arc::ptr_eq(&unit.text.locate(unit[id].span).file, &unit.text.files()[0]);
            let is_needed = !unit[id].is_static || !is_in_main_file || routines.is_used_on_host(plan, id);
            if let Some(copy) = routines.copies.get_mut(&id).filter(|_| !is_needed) {
                (copy.name, copy.replaces_original) = (unit[id].name.clone(), true);
            }
        }
        routines
    }

    /// The function that a call runs on the device and what it needs, unless the call can stay as it is.
    pub fn replacement(&self, call: &Expr) -> Option<(String, Needs)> {
        let (named, bound) = self.callee(call)?;
        match self.copies.get(&bound) {
            Some(copy) => Some((copy.name.clone(), copy.needs.clone())),
            None => (named != bound).then(|| (self.unit[bound].name.clone(), Needs::default())),
        }
    }

    /// What the calls in a statement need.
    pub fn needs_of(&self, stmt: &Stmt) -> Needs {
        let mut all = Needs::default();
        stmt.walk_expressions(&mut |expr| {
            all.asks_device |= matches!(expr.kind, ExprKind::Builtin(Builtin::OnDevice, _));
            self.replacement(expr).into_iter().for_each(|(_, needs)| all.add(needs));
        });
        all
    }

    /// The functions that a statement runs on the device, at any depth.
    pub fn called_by(&self, stmt: &Stmt) -> BTreeSet<FunctionId> {
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::new());
        stmt.walk_expressions(&mut |expr| waiting.extend(self.callee(expr)));
        while let Some((_, id)) = waiting.pop() {
            if let (true, Some(body)) = (found.insert(id), &self.unit[id].body) {
                body.walk_expressions(&mut |expr| waiting.extend(self.callee(expr)));
            }
        }
        found
    }

    /// Edits the functions whose text stays.
    pub fn respell(&self, port: &Port, plan: &Plan, text: &mut Rewriter) {
        let mut edits = Vec::new();
        for id in self.unit.function_ids() {
            let Some(body) = self.unit[id].own_body() else { continue };
            let hooks = DeviceHooks::new(port, [].into_iter(), &locals_of(&self.unit[id]), &mut port.names.clone());
            let is_shared = plan.device_functions.contains(&id) && !self.copies.contains_key(&id);
            respell(port, text, is_shared.then_some(&hooks), body, &mut edits);
        }
        edits.into_iter().for_each(|(span, new)| text.replace(span, new));
    }

    pub fn add_copies(&self, port: &Port, plan: &Plan, text: &mut Rewriter) {
        let mut prototypes = Vec::new();
        for (&id, copy) in self.copies.iter().filter(|(id, _)| !self.unit[**id].is_borrowed()) {
            let (span, (head, definition)) = (self.unit[id].span, self.print_copy(port, text, id, copy));
            prototypes
                .extend(self.first_user(plan, id).filter(|user| user.start < span.start).map(|user| (user, head)));
            match copy.replaces_original {
                true => text.replace(span, definition),
                false => text.wrap(span, "", cat!["\n\n", definition]),
            }
        }
        prototypes.into_iter().for_each(|(user, head)| text.wrap(user, cat![head, ";\n\n"], ""));
    }

    pub fn has_copy(&self, id: FunctionId) -> bool {
        self.copies.contains_key(&id)
    }

    /// The declaration of a function's copy, if it has one.
    pub fn head_of_copy(&self, port: &Port, text: &Rewriter, id: FunctionId) -> Option<BString> {
        let (function, copy) = (&self.unit[id], self.copies.get(&id)?);
        let hooks = DeviceHooks::new(port, copy.needs.globals.iter(), &locals_of(function), &mut port.names.clone());
        let (printer, needs) = (port.printer(text, &hooks), &copy.needs);
        let own = function.parameters.iter().map(|var| printer.declaration(&var.ty, &port.identifier(&var.name)));
        let globals = needs.in_order(self.unit).map(|var| {
            let is_reference = !var.ty.is_array() && (var.ty.is_aggregate() || needs.changed.contains(var));
            let name = format!("{}{}", if is_reference { "&" } else { "" }, hooks.name(var));
            printer.declaration(&build::decay(build::var(var)).ty, &name)
        });
        let device_type = needs.asks_device.then(|| cat!["acc_device_t ", self.device_type]);
        let declarator = Code::call(port.identifier(&copy.name), own.chain(globals).chain(device_type)).text;
        let linkage = if function.is_borrowed() || self.unit.links.lent.contains(&id) { EXTERNAL } else { "static " };
        Some(cat![linkage, printer.declaration(&function.signature.result, &declarator.to_string())])
    }

    fn is_used_on_host(&self, plan: &Plan, id: FunctionId) -> bool {
        let regions =
            plan.sites.iter().filter(|site| matches!(site.kind, SiteKind::Compute(_)) && site.condition.is_none());
        let is_in_kernel = |expr: &Expr| regions.clone().any(|site| site.span.contains(expr.span));
        let stays = |user: &FunctionId| self.copies.get(user).is_none_or(|copy| !copy.replaces_original);
        let bodies = self.unit.function_ids().filter(stays).flat_map(|user| &self.unit[user].body);
        let mut names_it = |expr: &Expr| expr.kind == ExprKind::Function(id) && !is_in_kernel(expr);
        bodies.chain(&self.unit.globals).any(|stmt| stmt.any_expression(&mut names_it))
    }

    /// What a function needs, and whether the host and the device cannot share its text.
    fn survey(&self, function: &Function, body: &Stmt) -> (Needs, bool) {
        let (locals, mut needs) = (locals_of(function), self.needs_of(body));
        let has_run_time_length = |var: &Var| var.declared_length.as_ref().is_some_and(|it| it.int_value().is_none());
        let mut is_different = locals.iter().any(|var| device::changes_type(&var.ty) || has_run_time_length(var));
        body.walk_expressions(&mut |expr| {
            is_different |= device::changes_type(&expr.ty) || self.replacement(expr).is_some();
            let is_outer = |var: &&Var| var.is_global() && !locals.contains(var) && !self.constants.contains(var);
            needs.globals.extend(expr.as_var().filter(is_outer).cloned());
            let changed =
                if let ExprKind::AddressOf(place) = &expr.kind { Some(&**place) } else { expr.written_place() };
            needs.changed.extend(changed.and_then(Expr::enclosing_var).cloned());
        });
        is_different |= needs.asks_device || !needs.globals.is_empty();
        (needs, is_different)
    }

    /// The copy's head, and its whole definition.
    fn print_copy(&self, port: &Port, text: &Rewriter, id: FunctionId, copy: &DeviceCopy) -> (BString, BString) {
        let (function, needs) = (&self.unit[id], &copy.needs);
        let hooks = DeviceHooks::new(port, needs.globals.iter(), &locals_of(function), &mut port.names.clone());
        let printer = port.printer(text, &hooks);
        let head = self.head_of_copy(port, text, id).expect("it has a copy");
        let mut out = Writer::new(&port.step, Port::SPARE_COLUMNS);
        let reason = if needs.globals.is_empty() { "" } else { ", with the device's copies of the globals" };
        if !copy.replaces_original {
            out.line(format!("// {}() for kernels{reason}", function.name));
        }
        out.wrapped(&head);
        out.block("", |out| printer.contents(out, definition(function)));
        (head, out.finish())
    }

    /// The first function whose device code calls `id`.
    fn first_user(&self, plan: &Plan, id: FunctionId) -> Option<Span> {
        let launchers = plan.sites.iter().filter(|site| matches!(site.kind, SiteKind::Compute(_)));
        let users = launchers.filter_map(|site| site.function).chain(self.copies.keys().copied());
        let calls_it = |user: &FunctionId| {
            definition(&self.unit[*user]).any_expression(&mut |expr| self.callee(expr).is_some_and(|(_, it)| it == id))
        };
        users.filter(|&user| !self.unit[user].is_borrowed()).filter(calls_it).map(|user| self.unit[user].span).min()
    }

    /// The function that a call names, and the one that `bind` puts in its place.
    fn callee(&self, call: &Expr) -> Option<(FunctionId, FunctionId)> {
        let ExprKind::Call(callee, _) = &call.kind else { return None };
        let ExprKind::Function(id) = callee.unconverted().kind else { return None };
        Some((id, self.unit.bound(id)))
    }
}

impl Needs {
    /// The globals as they are passed. Files number their variables differently, but agree on symbols.
    pub fn in_order(&self, unit: &Unit) -> impl Iterator<Item = &Var> {
        let mut globals: Vec<_> = self.globals.iter().collect();
        globals.sort_by_key(|var| unit.links.globals.get(var).map(|global| &global.symbol));
        globals.into_iter()
    }

    fn add(&mut self, other: Needs) {
        self.globals.extend(other.globals);
        self.changed.extend(other.changed);
        self.asks_device |= other.asks_device;
    }
}

/// The variables that a statement declares, at any depth.
pub fn declared_in(stmt: &Stmt) -> Vec<Var> {
    let mut variables = Vec::new();
    stmt.walk(&mut |stmt| variables.extend(declarators(stmt).iter().map(|item| item.var.clone())));
    variables
}

/// Finds the edits within a function's own text. Without `hooks` only the host runs it, and an `atomic` is a comment.
fn respell(port: &Port, text: &Rewriter, hooks: Option<&DeviceHooks>, stmt: &Stmt, edits: &mut Vec<(Span, BString)>) {
    match (&stmt.kind, hooks) {
        (StmtKind::Construct(directive, _), _)
            if matches!(directive.kind, crate::program::DirectiveKind::Compute(_)) =>
        {
            return;
        }
        (StmtKind::Atomic(_), Some(hooks)) => {
            let mut out = port.writer(text, stmt.span);
            port.printer(text, hooks).stmt(&mut out, stmt);
            return edits.push((stmt.span, out.finish()));
        }
        (StmtKind::Atomic(atomic), None) => {
            let directive = Span { end: atomic.plain.span.start, ..stmt.span };
            edits.push((directive, port.comment(directive, &port.unit.text.quote(directive))));
        }
        (_, Some(hooks)) => {
            let printer = port.printer(text, hooks);
            stmt.expressions().into_iter().for_each(|root| respell_expression(hooks, &printer, root, edits));
        }
        (_, None) => {}
    }
    stmt.children().into_iter().for_each(|child| respell(port, text, hooks, child, edits));
}

fn respell_expression(hooks: &DeviceHooks, printer: &Printer, expr: &Expr, edits: &mut Vec<(Span, BString)>) {
    if matches!(expr.kind, ExprKind::Builtin(..)) && hooks.claims_expr(expr) {
        return edits.push((expr.span, printer.expr(expr)));
    }
    expr.operands().into_iter().for_each(|operand| respell_expression(hooks, printer, operand, edits));
}

/// True for a `const` variable that C++ initialises at compile time, and that holds no host address.
fn is_constant(unit: &Unit, var: &Var, value: Option<&Expr>) -> bool {
    let qualifiers = var.ty.innermost().qualifiers;
    let is_unfit = |expr: &Expr| {
        expr.ty.is_pointer()
            || device::changes_type(&expr.ty)
            || matches!(expr.kind, ExprKind::Builtin(..) | ExprKind::Var(_))
    };
    qualifiers.is_const
        && !qualifiers.is_volatile
        && unit.size_of(&var.ty).is_some()
        && value.is_some_and(|value| !value.any(&mut |expr| is_unfit(expr)))
}

fn declarators(stmt: &Stmt) -> &[Declarator] {
    if let StmtKind::Declare(list) = &stmt.kind { list } else { &[] }
}

fn locals_of(function: &Function) -> Vec<Var> {
    function.parameters.iter().cloned().chain(function.body.iter().flat_map(declared_in)).collect()
}

fn definition(function: &Function) -> &Stmt {
    function.body.as_ref().expect("a function with device code has a body")
}
