//! Puts the calls of `c/probes.h` around one region's steps.

use std::collections::BTreeSet;

use super::Probe;
use super::tables::Types;
use crate::emit::c::describe;
use crate::plan::{Address, Argument, Flow, HostOp, Region, as_serial};
use crate::program::{
    AtomicChange, Builtin, Expr, ExprKind, Label, Length, Scalar, Signature, Span, Stmt, StmtKind, Storage, Type,
    TypeKind, Unit, Var, Variable, build,
};
use crate::source::Location;

pub fn region(unit: &Unit, region: &mut Region, location: Location, number: usize, types: &mut Types) -> Probe {
    let mut serial = region.on_host.clone().unwrap_or_else(|| build::block(Vec::new()));
    let code = with_callees(unit, &serial);
    let (order_is_free, counters) = atomics(&code);
    let obstacle = obstacle(unit, region, &code);
    if obstacle.is_none() {
        let watch = |root: &Expr| {
            let is_counter = counters.iter().any(|var| root.mentions(var));
            watch(unit, root, order_is_free && !is_counter, types)
        };
        let mut before: Vec<_> = roots(region, &serial).iter().map(watch).collect();
        rename_labels(&mut serial);
        let replay = build::block(vec![serial, statement(call("accport_replayed", vec![]))]);
        before.push(build::when(call("accport_replay", vec![]), replay));
        let check = call("accport_check", vec![build::int(number as i128)]);
        region.steps = vec![
            Flow::Plain(build::when(check, build::block(before))),
            Flow::Scope(std::mem::take(&mut region.steps)),
            Flow::Plain(statement(call("accport_compare", vec![]))),
        ];
    }
    Probe { location, obstacle, order_is_free }
}

/// The statement, and the body of each function that it leads to.
fn with_callees<'a>(unit: &'a Unit, stmt: &'a Stmt) -> Vec<&'a Stmt> {
    let (mut code, mut seen, mut next) = (vec![stmt], BTreeSet::new(), 0);
    while let Some(&stmt) = code.get(next) {
        stmt.walk_expressions(&mut |expr| {
            if let ExprKind::Function(id) = expr.kind
                && seen.insert(id)
            {
                code.extend(&unit[id].body);
            }
        });
        next += 1;
    }
    code
}

/// Whether the code can tell the order of its atomic operations, and the variables that it updates in any order.
fn atomics(code: &[&Stmt]) -> (bool, Vec<Var>) {
    let (mut order_is_free, mut counters) = (false, Vec::new());
    for stmt in code {
        stmt.walk(&mut |stmt| {
            let StmtKind::Atomic(atomic) = &stmt.kind else { return };
            let is_update = matches!(atomic.change, AtomicChange::Combine { .. });
            order_is_free |= atomic.capture.is_some() || !is_update;
            let mut path = std::iter::successors(Some(&atomic.target), |part| part.operands().first().copied());
            counters.extend(path.find_map(Expr::as_var).filter(|var| is_update && !is_record(&var.ty)).cloned());
        });
    }
    (order_is_free, counters)
}

fn is_record(ty: &Type) -> bool {
    matches!(ty.kind, TypeKind::Record(_)) || ty.element().is_some_and(is_record)
}

fn obstacle(unit: &Unit, region: &Region, code: &[&Stmt]) -> Option<&'static str> {
    let asks_place = |expr: &Expr| matches!(expr.kind, ExprKind::Builtin(Builtin::OnDevice, _));
    let outer = code[0].free_variables().used;
    let is_users = |address: &&Address| matches!(address, Address::Device(pointer) if outer.iter().any(|var| var.ty.is_pointer() && starts_at(pointer, var)));
    if code.iter().any(|stmt| stmt.any_expression(&mut |expr| asks_place(expr))) {
        Some("it calls `acc_on_device`")
    } else if unit.has_message(code[0]) {
        Some("it prints or asserts")
    } else if addresses(region).iter().any(is_users) {
        Some("it uses a device pointer, which the host cannot follow")
    } else {
        None
    }
}

fn starts_at(path: &Expr, var: &Var) -> bool {
    path.as_var() == Some(var) || path.operands().first().is_some_and(|parent| starts_at(parent, var))
}

fn addresses(region: &Region) -> Vec<&Address> {
    let mut addresses = Vec::new();
    for op in region.steps.iter().flat_map(Flow::ops) {
        let HostOp::Launch(kernel) = op else { continue };
        addresses.extend(kernel.parameters.iter().filter_map(|parameter| match &parameter.argument {
            Argument::Pointer(address) | Argument::Object(address) => Some(address),
            Argument::Value(_) => None,
        }));
        addresses.extend(kernel.reductions.iter().map(|reduction| &reduction.target));
    }
    addresses
}

/// Pointers and arrays that lead to all the memory that the kernels share with the program, and that can be evaluated
/// before the first step.
fn roots(region: &Region, serial: &Stmt) -> Vec<Expr> {
    let steps = as_serial(&region.steps);
    let mut local = BTreeSet::new();
    steps.walk(&mut |stmt| local.extend(stmt.declared_variables()));
    let mut roots = Vec::new();
    // The steps may make their own pointers from these.
    let mut sources = steps.free_variables().used;
    sources.retain(|var| serial.any_expression(&mut |expr| expr.as_var() == Some(var)));
    for address in addresses(region) {
        let Address::Mapped(pointer) = address else { continue };
        let pointer = pointer.unconverted();
        if pointer.ty.element().is_some() && is_path(pointer, &local) {
            roots.push(pointer.clone());
        } else {
            pointer.walk(&mut |expr| sources.extend(expr.as_var().cloned()));
        }
    }
    for var in sources.iter().filter(|var| !local.contains(var)) {
        match var.ty.kind {
            TypeKind::Pointer(_) | TypeKind::Array(..) => roots.push(build::var(var)),
            TypeKind::Record(_) => roots.push(build::address_of(build::var(var))),
            _ => {}
        }
    }
    let mut distinct = Vec::new();
    for root in roots {
        if !distinct.contains(&root) {
            distinct.push(root);
        }
    }
    distinct
}

/// True for `a`, `&x` or `s->a`, which have no subscript that the steps may yet set.
fn is_path(expr: &Expr, local: &BTreeSet<Var>) -> bool {
    match &expr.kind {
        ExprKind::Var(var) => !local.contains(var),
        ExprKind::Member(parent, _) | ExprKind::Deref(parent) | ExprKind::AddressOf(parent) => is_path(parent, local),
        _ => false,
    }
}

fn watch(unit: &Unit, root: &Expr, order_is_free: bool, types: &mut Types) -> Stmt {
    let (named, mut rank) = match &root.kind {
        ExprKind::AddressOf(object) => (&**object, usize::from(object.ty.is_array())),
        _ => (root, 1),
    };
    let mut element = if rank == 0 { named.clone() } else { build::index(named.clone(), build::int(0)) };
    let mut lengths = Vec::new();
    while let TypeKind::Array(_, length) = &element.ty.kind {
        let length = match length {
            Length::Fixed(length, _) => build::int((*length).into()),
            Length::Variable(length) => (**length).clone(),
            Length::Unknown => build::int(0),
        };
        lengths.push(build::expr(ExprKind::Convert(Box::new(length)), Scalar::Long));
        element = build::index(element, build::int(0));
        rank += 1;
    }
    let name = build::expr(ExprKind::String(describe(unit, named).into()), Type::from(Scalar::Char).pointer_to());
    let numbers = [types.index(unit, &element.ty), order_is_free.into(), rank].map(|number| build::int(number as i128));
    let first = if rank == 1 { named.clone() } else { build::address_of(element) };
    statement(call("accport_watch", [name, first].into_iter().chain(numbers).chain(lengths).collect()))
}

/// The port may hold the serial statement once more, for when the host is the device.
fn rename_labels(serial: &mut Stmt) {
    serial.walk_mut(&mut |stmt| {
        if let StmtKind::Goto(name) | StmtKind::Labelled(Label::Named(name), _) = &mut stmt.kind {
            name.insert_str(0, "accport_replay_");
            stmt.span = Span::NONE;
        }
    });
}

/// The unit does not declare these functions, so a variable of function type names each.
fn call(name: &str, arguments: Vec<Expr>) -> Expr {
    let parameters = arguments.iter().map(|argument| argument.ty.clone()).collect();
    let ty = TypeKind::Function(Signature { result: Scalar::Int.into(), parameters, is_variadic: false }.into()).into();
    let (id, storage) = (u32::MAX, Storage::External);
    let function = Var::new(Variable { id, name: name.into(), ty, storage, span: Span::NONE, declared_length: None });
    build::expr(ExprKind::Call(Box::new(build::var(&function)), arguments), Scalar::Int)
}

fn statement(expr: Expr) -> Stmt {
    build::stmt(StmtKind::Expr(expr))
}
