//! The calls of the runtime that one site makes.

use bstr::BString;

use super::Offload;
use crate::emit::c::{Code, Hooks, Namer, Precedence, Printer, Writer, cat, describe, list, string_literal};
use crate::plan::{Action, Address, Argument, Grid, HostOp, Kernel, Mapping, Queue, Site};
use crate::program::{Builtin, Expr, ExprKind, Scalar, Type};

pub(super) struct Calls<'a> {
    pub site: &'a Site,
    /// The variable that holds the `accport_site`.
    pub name: String,
    pub is_quiet: bool,
}

impl Calls<'_> {
    /// Keeps the compiler from warning of what `body` writes.
    pub fn quietly(&self, out: &mut Writer, body: impl FnOnce(&mut Writer)) {
        if !self.is_quiet {
            return body(out);
        }
        out.line("ACCPORT_QUIET");
        body(out);
        out.line("ACCPORT_END_QUIET");
    }

    /// Declares the site, where its condition is known to hold.
    pub fn begin(&self, printer: &Printer, out: &mut Writer) {
        self.call(out, "ACCPORT_SITE", self.position_and_queue(printer));
        self.wait(printer, out);
    }

    /// Declares the site, and does `work` if its condition holds.
    pub fn begin_if(&self, printer: &Printer, out: &mut Writer, work: impl FnOnce(&mut Writer)) {
        let Some(condition) = &self.site.condition else {
            self.begin(printer, out);
            return work(out);
        };
        let arguments = [printer.operand(condition, Precedence::Assignment)].into_iter();
        self.call(out, "ACCPORT_SITE_IF", arguments.chain(self.position_and_queue(printer)));
        out.block(format!("if ({})", self.name), |out| {
            self.wait(printer, out);
            work(out);
        });
    }

    /// `flags` is added to each mapping's action.
    pub fn data(&self, printer: &Printer, out: &mut Writer, call: &str, mappings: &[Mapping], flags: &str) {
        if !mappings.is_empty() {
            self.call(out, call, mappings.iter().map(|each| mapping(printer, each, flags)));
        }
    }

    pub fn declare(&self, printer: &Printer, out: &mut Writer, mappings: &[Mapping]) {
        if !mappings.is_empty() {
            let data = list(mappings.iter().map(|each| mapping(printer, each, "")));
            out.wrapped(cat!["ACCPORT_DECLARE(", string_literal(&self.site.position), ", ", data, ");"]);
        }
    }

    pub fn op(&self, printer: &Printer, out: &mut Writer, op: &HostOp, offload: &dyn Offload, names: &mut Namer) {
        match op {
            HostOp::Launch(kernel) => {
                let (call, launched) = offload.kernel(out, names, kernel);
                self.call(out, call, [launched.into()].into_iter().chain(launch(printer, kernel)));
            }
            HostOp::Scratch { pointer, count, initial } => {
                let initial = initial.as_ref().map_or("0".into(), |initial| printer.assigned(initial));
                let arguments = [cat![self.name], printer.assigned(count), cat!["sizeof *", pointer.name], initial];
                let scratch = Code::call("accport_scratch", arguments).text;
                out.wrapped(cat![printer.declaration(&pointer.ty, &pointer.name), " = ", scratch, ";"]);
            }
            HostOp::OpenMessages(buffer) => {
                out.line(format!("unsigned *{} = accport_messages({});", buffer.name, self.name))
            }
            HostOp::PrintMessages(buffer) => {
                self.call(out, "accport_print", [string_literal(&self.site.position).into(), cat![buffer.name]]);
            }
            HostOp::Fetch { target, from } => {
                self.call(out, "ACCPORT_FETCH", [cat![target.name], address(printer, from)]);
            }
        }
    }

    fn position_and_queue(&self, printer: &Printer) -> [BString; 2] {
        let queue = match &self.site.queue {
            Queue::Synchronous => "ACCPORT_SYNC".into(),
            Queue::Overlapped => "ACCPORT_OVERLAPPED".into(),
            Queue::Batched => "ACCPORT_BATCHED".into(),
            Queue::Async(None) => "ACCPORT_ASYNC".into(),
            Queue::Async(Some(queue)) => printer.assigned(queue),
        };
        [string_literal(&self.site.position).into(), queue]
    }

    fn wait(&self, printer: &Printer, out: &mut Writer) {
        let Some(wait) = &self.site.wait else { return };
        let device = wait.device.as_ref().map_or("ACCPORT_CURRENT".into(), |device| printer.assigned(device));
        if wait.queues.is_empty() {
            self.call(out, "accport_wait", [device, "0".into(), "0".into()]);
        } else {
            let queues = wait.queues.iter().map(|queue| printer.assigned(queue));
            self.call(out, "ACCPORT_WAIT", [device].into_iter().chain(queues));
        }
    }

    fn call(&self, out: &mut Writer, function: &str, arguments: impl IntoIterator<Item = BString>) {
        out.wrapped(cat![function, "(", self.name, ", ", list(arguments), ");"]);
    }
}

impl Hooks for Calls<'_> {
    fn claims_expr(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Builtin(Builtin::Apart | Builtin::SeparatelyMapped, _) => true,
            // `?:` names its operands twice, which would make nested extremes grow exponentially.
            ExprKind::Builtin(Builtin::Min | Builtin::Max, _) => {
                !matches!(expr.ty.scalar(), Some(Scalar::ULong | Scalar::ULongLong))
            }
            _ => false,
        }
    }

    fn expr(&self, printer: &Printer, expr: &Expr) -> Code {
        let ExprKind::Builtin(builtin, operands) = &expr.kind else { return printer.structure(expr) };
        let operands = operands.iter().map(|operand| printer.operand(operand, Precedence::Assignment));
        match builtin {
            Builtin::Apart => Code::call("ACCPORT_APART", operands),
            Builtin::SeparatelyMapped => Code::call("accport_separately_mapped", [cat![self.name], list(operands)]),
            _ => {
                let call = Code::call(if *builtin == Builtin::Min { "accport_min" } else { "accport_max" }, operands);
                match expr.ty.scalar() {
                    Some(Scalar::Long) | None => call,
                    Some(scalar) => Code::new(cat!["(", scalar.c_name(), ")", call.text], Precedence::Unary),
                }
            }
        }
    }
}

/// The grid and the arguments.
fn launch(printer: &Printer, kernel: &Kernel) -> Vec<BString> {
    let size = |size: &Option<Expr>| size.as_ref().map_or("ACCPORT_UNKNOWN".into(), |size| printer.assigned(size));
    let grid = match &kernel.grid {
        Grid::Single => "ACCPORT_SINGLE".into(),
        Grid::Items(axes) => {
            Code::call("ACCPORT_ITEMS", (0..3).map(|axis| axes.get(axis).map_or("1".into(), size))).text
        }
        Grid::Groups { count, size } => {
            Code::call("ACCPORT_GROUPS", [printer.assigned(count), size.to_string().into()]).text
        }
        Grid::Teams { count, width } => Code::call("ACCPORT_TEAMS", [size(count), size(width)]).text,
    };
    let parameters = kernel.parameters.iter().map(|parameter| match &parameter.argument {
        Argument::Value(value) => by_value(printer, value, &parameter.var.ty),
        Argument::Pointer(place) | Argument::Object(place) => address(printer, place),
    });
    let targets = kernel.reductions.iter().map(|reduction| address(printer, &reduction.target));
    [grid].into_iter().chain(parameters).chain(targets).collect()
}

fn mapping(printer: &Printer, mapping: &Mapping, flags: &str) -> BString {
    let (action, zero) = match mapping.action {
        Action::Copy => ("COPY", false),
        Action::CopyIn => ("COPYIN", false),
        Action::CopyOut { zero } => ("COPYOUT", zero),
        Action::Create { zero } => ("CREATE", zero),
        Action::Present => ("PRESENT", false),
        Action::NoCreate => ("NO_CREATE", false),
        Action::Delete => ("DELETE", false),
        Action::Attach => ("ATTACH", false),
        Action::Detach => ("DETACH", false),
    };
    let zero = if zero { " | ACCPORT_ZERO" } else { "" };
    let inferred = if mapping.is_inferred { " | ACCPORT_INFERRED" } else { "" };
    let mut arguments = vec![
        string_literal(&mapping.name).into(),
        cat!["ACCPORT_", action, zero, inferred, flags],
        printer.operand(&mapping.base, Precedence::Assignment),
    ];
    let mut element = match &mapping.base.kind {
        ExprKind::AddressOf(place) => printer.operand(place, Precedence::Unary),
        _ => cat!["*", printer.operand(&mapping.base, Precedence::Unary)],
    };
    let mut ty = mapping.base.ty.element();
    for (depth, dimension) in mapping.dimensions.iter().enumerate() {
        let is_followed = depth + 1 < mapping.dimensions.len() && ty.is_some_and(Type::is_pointer);
        let size = if is_followed { "ACCPORT_POINTER".into() } else { cat!["sizeof ", element] };
        arguments.push(cat![
            "{",
            list([printer.assigned(&dimension.first), printer.assigned(&dimension.count), size]),
            "}"
        ]);
        (element, ty) = (cat!["*", element], ty.and_then(Type::element));
    }
    let has_holder = mapping.attaches || matches!(mapping.action, Action::Attach | Action::Detach);
    Code::call(if has_holder { "ACCPORT_MEMBER" } else { "ACCPORT_DATA" }, arguments).text
}

fn by_value(printer: &Printer, value: &Expr, ty: &Type) -> BString {
    match (&value.kind, ty.scalar()) {
        (ExprKind::Var(var), _) if var.ty == *ty => cat!["ACCPORT_VARIABLE(", var.name, ")"],
        (_, Some(scalar)) => cat!["ACCPORT_VALUE(", scalar.c_name(), ", ", printer.assigned(value), ")"],
        _ => cat!["ACCPORT_VALUE(__typeof__(", printer.expr(value), "), (", printer.expr(value), "))"],
    }
}

fn address(printer: &Printer, address: &Address) -> BString {
    let (form, pointer) = match address {
        Address::Mapped(pointer) => ("ACCPORT_MAPPED", pointer),
        Address::Device(pointer) => ("ACCPORT_DEVICE", pointer),
    };
    let name = describe(printer.unit, pointer);
    let name = string_literal(name.trim_start_matches('&'));
    cat![form, "(", name, ", ", printer.operand(pointer, Precedence::Assignment), ")"]
}
