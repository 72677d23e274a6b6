//! A launch: a lambda that captures the kernel's arguments, with the kernel's operations as plain SYCL.

use std::collections::BTreeSet;

use bstr::BString;

use super::Port;
use super::counters::{self, Counting};
use super::device::{self, DeviceHooks};
use super::host::{self, HostHooks};
use super::routines::{Needs, declared_in};
use super::vla::Rows;
use crate::emit::c::{Code, Namer, Precedence, Printer, Writer, cat};
use crate::emit::rewrite::Rewriter;
use crate::plan::{Address, Among, Argument, Flow, Grid, Kernel, KernelOp, Parameter, Spread, Step, as_serial};
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, ReductionOp, Scalar, Span, Type, Var, build};

pub struct Launch<'a> {
    pub port: &'a Port<'a>,
    pub text: &'a Rewriter<'a>,
    pub host: &'a HostHooks<'a>,
    pub kernel: &'a Kernel,
}

/// What the lambda captures by name, and the lines that make references of some.
#[derive(Default)]
struct Captures {
    list: Vec<BString>,
    references: Vec<String>,
}

impl Launch<'_> {
    /// `region` is the expression that launches it.
    pub fn print(&self, out: &mut Writer, region: &str, mut names: Namer) {
        let (kernel, on_host) = (self.kernel, self.port.printer(self.text, self.host));
        let (item, group) = (names.fresh("item"), names.fresh("group"));
        let serial = as_serial(&kernel.body);
        let Needs { globals: mut used, asks_device, .. } = self.port.routines.needs_of(&serial);
        serial.walk_expressions(&mut |expr| used.extend(expr.as_var().cloned()));
        let asks_item =
            serial.any_expression(&mut |expr| matches!(expr.kind, ExprKind::Builtin(Builtin::ItemNumber, _)));
        let taken = kernel.parameters.iter().map(|parameter| &parameter.var);
        let mut hooks = DeviceHooks::new(self.port, taken, &declared_in(&serial), &mut names);
        hooks.item.clone_from(&item);
        let printer = self.port.printer(self.text, &hooks);

        let mut captures = Captures::default();
        for parameter in kernel.parameters.iter().filter(|parameter| used.contains(&parameter.var)) {
            self.capture(&mut captures, parameter, &hooks, &mut names);
        }
        if asks_device {
            captures.list.push(cat![self.port.routines.device_type, " = acc_get_device_type()"]);
        }
        let mut combinations = Vec::new();
        for reduction in &kernel.reductions {
            let name = names.fresh(&format!("{}_reduction", reduction.partial.name));
            let target = self.pointer(&reduction.target, &reduction.partial.ty.pointer_to(), &hooks).text;
            let call = Code::call(cat![self.host.region, ".reduction"], [target, operation(reduction.op).into()]);
            captures.list.push(cat![name, " = ", call.text]);
            combinations.push(format!("{name}.combine({item}, {});", self.port.identifier(&reduction.partial.name)));
        }

        // A size only serves speed, so it may lose the names of enumerators.
        let size = |count: &Option<Expr>| match count.as_ref().map(|count| (count, count.int_value())) {
            Some((count, Some(value))) if !host::uses_macro(self.port.unit, count) => on_host.expr(&build::int(value)),
            Some((count, _)) => host::count(&on_host, count),
            None => "acc::unknown".into(),
        };
        let (grid, dimensions) = match &kernel.grid {
            Grid::Single => (Code::call("acc::items", ["1"]), 1),
            Grid::Items(counts) => (Code::call("acc::items", counts.iter().rev().map(size)), counts.len()),
            Grid::Groups { count, size } => {
                (Code::call("acc::groups_of", [size.to_string().into(), host::count(&on_host, count)]), 1)
            }
            Grid::Teams { count, width } => (Code::call("acc::groups", [count, width].map(size)), 1),
        };
        let is_task = matches!(kernel.grid, Grid::Single) && combinations.is_empty() && !asks_item;
        if is_task && !has_ops(&kernel.body) {
            self.open_lambda(out, cat![region, ".single_task("], &captures.list, "");
        } else {
            let limit = kernel.item_limit.map(|limit| format!(".at_most({limit})")).unwrap_or_default();
            let arrays: String = kernel.shared.iter().map(|array| format!(", auto &{}", array.name)).collect();
            let launcher = match kernel.shared.iter().map(|array| printer.type_name(&array.ty)).collect::<Vec<_>>() {
                types if types.is_empty() => ".parallel_for(".into(),
                types => cat![".with_local_memory<", BString::from(bstr::join(", ", types)), ">("],
            };
            let call = cat![region, launcher, grid.text, limit, ", "];
            self.open_lambda(out, call, &captures.list, &format!("(sycl::nd_item<{dimensions}> {item}{arrays})"));
        }
        let mut uses_group = false;
        for_each_op(&kernel.body, &mut |op| uses_group |= !matches!(op, KernelOp::Spread(_)));
        if uses_group {
            out.line(format!("const auto {group} = {item}.get_group();"));
        }
        captures.references.iter().for_each(|line| out.line(line));
        let body = Body { port: self.port, printer, item, group, dimensions, names, modest: BTreeSet::new() };
        body.steps(out, &kernel.body);
        combinations.iter().for_each(|line| out.line(line));
        out.close(");");
    }

    /// Gives each capture a line if they do not fit on the call's.
    fn open_lambda(&self, out: &mut Writer, call: BString, captures: &[BString], parameters: &str) {
        let listed = bstr::concat(captures.iter().map(|capture| cat![", ", capture]));
        let head = cat![call, "[=", listed, "]", parameters];
        if captures.is_empty() || out.fits(&cat![head, " {"]) {
            return out.open(head);
        }
        out.wrapped(cat![call, "[=,"]);
        out.indented(|out| {
            for (position, capture) in captures.iter().enumerate() {
                out.line(cat![self.port.step, capture, if position + 1 < captures.len() { "," } else { "" }]);
            }
        });
        out.open(cat!["]", parameters]);
    }

    fn capture(&self, captures: &mut Captures, parameter: &Parameter, hooks: &DeviceHooks, names: &mut Namer) {
        let (var, on_host) = (&parameter.var, self.port.printer(self.text, self.host));
        let name = hooks.name(var);
        let value = match &parameter.argument {
            Argument::Value(value) if device::is_extended(&var.ty) => Code::call(
                self.port.printer(self.text, hooks).type_name(&var.ty.unqualified()),
                [on_host.assigned(value)],
            ),
            Argument::Value(value) => on_host.code(value),
            Argument::Pointer(address) => self.pointer(address, &var.ty, hooks),
            Argument::Object(address) => match var.ty.element().filter(|_| var.ty.is_array()) {
                Some(element) => self.pointer(address, &element.pointer_to(), hooks),
                None => {
                    let pointer = names.fresh(&format!("device_{}", var.name));
                    captures.list.push(cat![pointer, " = ", self.pointer(address, &var.ty.pointer_to(), hooks).text]);
                    return captures.references.push(format!("auto &{name} = *{pointer};"));
                }
            },
        };
        // `[=]` captures a local variable, but not a static one.
        let is_local = matches!(&parameter.argument, Argument::Value(source) | Argument::Pointer(Address::Device(source))
            if source.as_var().is_some_and(|source| !source.is_global()));
        if !is_local || value.text != name {
            captures.list.push(cat![name, " = ", value.at(Precedence::Assignment)]);
        }
    }

    /// An address, as the kernel's kind of `ty`.
    fn pointer(&self, address: &Address, ty: &Type, hooks: &DeviceHooks) -> Code {
        let (on_host, on_device) = (self.port.printer(self.text, self.host), self.port.printer(self.text, hooks));
        let source = address.expression();
        let rows = Rows::of(ty);
        let element = |ty| Rows::of(ty).map(|rows| rows.element).or(Type::element(ty));
        let mut pointer = self.host.address(&on_host, address);
        if let Some(wanted) = element(ty)
            && (Some(wanted) != element(&source.ty) || device::holds_extended(ty))
        {
            let cast = cat!["(", on_device.type_name(&wanted.pointer_to()), ")", pointer.at(Precedence::Unary)];
            pointer = Code::new(cast, Precedence::Unary);
        }
        rows.into_iter().fold(pointer, |first, rows| rows.view(&on_host, first.text))
    }
}

#[derive(Clone)]
struct Body<'a> {
    port: &'a Port<'a>,
    printer: Printer<'a>,
    item: String,
    group: String,
    dimensions: usize,
    names: Namer,
    /// The counters in scope that are far from any limit.
    modest: BTreeSet<Var>,
}

impl Body<'_> {
    fn steps(&self, out: &mut Writer, steps: &[Step]) {
        self.printer.flow(out, steps, &mut |out, op| self.op(out, op));
    }

    fn op(&self, out: &mut Writer, op: &KernelOp) {
        let group = &self.group;
        // SYCL's own collectives take neither narrow integers nor the numbers that it lacks.
        let collective = |var: &Var, function: &str, operation: Option<&str>| {
            let is_plain = var.ty.scalar().is_some_and(|scalar| (Scalar::Int..=Scalar::Double).contains(&scalar));
            let (name, space) =
                (self.port.identifier(&var.name), if is_plain && !is_enum(&var.ty) { "sycl" } else { "acc" });
            let arguments = [group, name.as_str()].into_iter().chain(operation);
            cat![name, " = ", Code::call(format!("{space}::{function}"), arguments).text, ";"]
        };
        match op {
            KernelOp::Spread(spread) => self.spread(out, spread),
            KernelOp::Leader(statements) => {
                let is_single = matches!(&statements[..], [only] if self.printer.is_simple(only));
                out.governed(format!("if ({group}.leader())"), is_single, |out| {
                    self.printer.statements(out, statements)
                });
            }
            KernelOp::Barrier => out.line(format!("sycl::group_barrier({group});")),
            KernelOp::Broadcast(var) => out.wrapped(collective(var, "group_broadcast", None)),
            KernelOp::Reduce(var, op @ (ReductionOp::And | ReductionOp::Or)) if !device::is_extended(&var.ty) => {
                let (name, vote) =
                    (self.port.identifier(&var.name), if *op == ReductionOp::And { "all" } else { "any" });
                out.wrapped(format!("{name} = sycl::{vote}_of_group({group}, {name});"));
            }
            KernelOp::Reduce(var, op) => out.wrapped(collective(var, "reduce_over_group", Some(operation(*op)))),
        }
    }

    /// Keeps the comment on the first line of a `for` loop.
    fn comment_after_head(&self, out: &mut Writer, span: Span) {
        let (text, mut depth) = (&self.port.unit.text, 0);
        let closes = |token: &u32| {
            depth += i32::from(text.token(*token) == b"(") - i32::from(text.token(*token) == b")");
            depth == 0
        };
        // The span may start at a directive.
        let mut head =
            (span.start..span.end.saturating_sub(1)).skip_while(|&token| text.token(token) != b"for").skip(1);
        if let Some(last) = head.find(closes) {
            self.printer.comment_after(out, Span::of_token(last + u32::from(text.token(last + 1) == b"{")));
        }
    }

    fn spread(&self, out: &mut Writer, spread: &Spread) {
        let (printer, item, counter) = (&self.printer, &self.item, &spread.counter);
        let (id, range) = match spread.among {
            Among::Items(axis) => {
                let dimension = self.dimensions - 1 - axis;
                (format!("{item}.get_global_id({dimension})"), format!("{item}.get_global_range({dimension})"))
            }
            Among::Teams => (format!("{item}.get_group(0)"), format!("{item}.get_group_range(0)")),
            Among::Lanes => (format!("{item}.get_local_id(0)"), format!("{item}.get_local_range(0)")),
        };
        let mut inner = self.clone();
        let counting = counters::counting(printer.unit, spread, &self.modest);
        let name = self.port.identifier(&counter.name);
        let index = match counting {
            Counting::AsDeclared | Counting::Widened => name.clone(),
            Counting::Copied => inner.names.fresh(&format!("wide_{}", counter.name)),
            Counting::FromZero => inner.names.fresh(&format!("{}_offset", counter.name)),
        };
        let [first, end] = [&spread.first, &spread.end].map(|bound| counters::without_widening(printer, bound));
        let plus = |left: Code, right: &str| Code::binary(BinaryOp::Add, left, Code::new(right, Precedence::Postfix));
        let starts_at_zero = spread.first.int_value() == Some(0) && !host::uses_macro(printer.unit, &spread.first);
        // The sum is a `size_t`, and converts back to the right value even if `first` is negative.
        let start = if starts_at_zero { id.as_str().into() } else { plus(first.clone(), &id).text };
        let (ty, start, end, value) = match counting {
            Counting::AsDeclared => (printer.type_name(&counter.ty.unqualified()), start, end, None),
            Counting::Widened => ("long".into(), start, end, None),
            Counting::Copied => ("long".into(), start, end, Some(index.as_str().into())),
            Counting::FromZero => {
                let trips = Code::call("acc::trip_count", [&spread.first, &spread.end].map(|it| printer.expr(it)));
                ("std::size_t".into(), id.into(), trips, Some(plus(first, &index).text))
            }
        };
        if counting != Counting::FromZero {
            inner.modest.insert(counter.clone());
        }
        let test = cat![index, " < ", end.at(Precedence::Shift)];
        let head = cat!["for (", ty, " ", index, " = ", start, "; ", test, "; ", index, " += ", range, ")"];
        printer.comments_before(out, spread.span);
        let is_nest = matches!(spread.body[..], [Flow::Op(KernelOp::Spread(_))]);
        out.governed(head, value.is_none() && (is_nest || printer.is_single(&spread.body)), |out| {
            self.comment_after_head(out, spread.span);
            if let Some(value) =
                value.filter(|_| as_serial(&spread.body).any_expression(&mut |it| it.as_var() == Some(counter)))
            {
                let value: BString = value;
                out.wrapped(cat![printer.declaration(&counter.ty.clone().constant(), &name), " = ", value, ";"]);
            }
            inner.steps(out, &spread.body);
        });
    }
}

/// Keeps our names from hiding those that passes gave their variables.
pub fn reserve_names(kernel: &Kernel, names: &mut Namer) {
    let parameters = kernel.parameters.iter().map(|parameter| parameter.var.clone());
    declared_in(&as_serial(&kernel.body)).into_iter().chain(parameters).for_each(|var| names.reserve(&var.name));
}

/// Visits each operation at any depth.
pub fn for_each_op<'k>(steps: &'k [Step], visit: &mut impl FnMut(&'k KernelOp)) {
    for op in steps.iter().flat_map(Flow::ops) {
        visit(op);
        if let KernelOp::Spread(spread) = op {
            for_each_op(&spread.body, visit);
        }
    }
}

fn has_ops(steps: &[Step]) -> bool {
    steps.iter().any(|step| !step.ops().is_empty())
}

fn is_enum(ty: &Type) -> bool {
    ty.alias.as_deref().is_some_and(|alias| alias.starts_with("enum "))
}

fn operation(op: ReductionOp) -> &'static str {
    match op {
        ReductionOp::Sum => "sycl::plus<>()",
        ReductionOp::Product => "sycl::multiplies<>()",
        ReductionOp::Max => "sycl::maximum<>()",
        ReductionOp::Min => "sycl::minimum<>()",
        ReductionOp::BitAnd => "sycl::bit_and<>()",
        ReductionOp::BitOr => "sycl::bit_or<>()",
        ReductionOp::BitXor => "sycl::bit_xor<>()",
        ReductionOp::And => "sycl::logical_and<>()",
        ReductionOp::Or => "sycl::logical_or<>()",
    }
}
