//! The expressions and statements whose text cannot stay as it is in device code.
//!
//! An array from the host is a pointer here, and a variable-length one is an `acc::vla`. A `long double` object is an
//! `acc::long_double`, which keeps the host's layout; its value is a `double`.

use std::collections::{BTreeMap, BTreeSet};

use super::vla::{self, Rows};
use super::{Port, atomic, codes, math};
use crate::diagnostic::Diagnostic;
use crate::emit::c::{Code, Dialect, Hooks, Namer, Precedence, Printer, Writer, cat, describe, string_literal};
use crate::plan::{Plan, as_serial};
use crate::program::{
    BinaryOp, Builtin, Channel, Expr, ExprKind, Message, Scalar, Span, Stmt, StmtKind, Type, TypeKind, Unit, Var, build,
};

pub struct DeviceHooks<'a> {
    pub port: &'a Port<'a>,
    /// The name of the kernel's `nd_item`.
    pub item: String,
    /// The variables that come from the host.
    taken: BTreeSet<Var>,
    /// Those of them that share a name with another variable here.
    renamed: BTreeMap<Var, String>,
    /// The variables that the device code declares.
    pub locals: BTreeSet<Var>,
}

impl<'a> DeviceHooks<'a> {
    pub fn new<'v>(port: &'a Port, taken: impl Iterator<Item = &'v Var>, locals: &[Var], names: &mut Namer) -> Self {
        let taken: BTreeSet<_> = taken.cloned().collect();
        // A called function may use a global that the caller hides.
        let is_hidden = |var: &&Var| {
            var.is_global() && locals.iter().chain(&taken).any(|other| other.name == var.name && other != *var)
        };
        let renamed =
            taken.iter().filter(is_hidden).map(|var| (var.clone(), names.fresh(&format!("global_{}", var.name))));
        DeviceHooks {
            port,
            item: String::new(),
            renamed: renamed.collect(),
            taken,
            locals: locals.iter().cloned().collect(),
        }
    }

    pub fn name(&self, var: &Var) -> String {
        self.renamed.get(var).cloned().unwrap_or_else(|| self.port.identifier(&var.name))
    }

    /// The array in `sizeof a`, if it is a pointer here.
    fn measured_array(&self, size: &Expr) -> Option<&Var> {
        let words = (size.span.start..size.span.end).map(|token| self.port.unit.text.token(token));
        let words: Vec<_> = words.filter(|word| !matches!(*word, b"(" | b")")).take(3).collect();
        let [b"sizeof", name] = words[..] else { return None };
        let has_that_size = |var: &Var| self.port.unit.size_of(&var.ty).map(i128::from) == size.int_value();
        self.taken.iter().find(|var| var.ty.is_array() && var.name.as_bytes() == name && has_that_size(var))
    }

    fn is_decayed(&self, place: &Expr) -> bool {
        place.as_var().is_some_and(|var| var.ty.is_array() && self.taken.contains(var))
    }

    fn call(&self, printer: &Printer, call: &Expr, arguments: &[Expr]) -> Code {
        let routines = &self.port.routines;
        let (name, needs) = routines.replacement(call).expect("the call was claimed");
        let arguments = arguments.iter().map(|argument| printer.assigned(argument));
        let globals = needs.in_order(printer.unit).map(|var| self.name(var).into());
        Code::call(
            self.port.identifier(&name),
            arguments.chain(globals).chain(needs.asks_device.then(|| routines.device_type.as_str().into())),
        )
    }

    /// A conversion to or from rows of variable length.
    fn convert_rows(&self, printer: &Printer, operand: &Expr, conversion: &Expr) -> Code {
        let ty = &conversion.ty;
        let (from, to) = (Rows::of(&operand.ty), Rows::of(ty));
        let first = match from {
            Some(_) => Code::new(cat![printer.operand(operand, Precedence::Postfix), ".first"], Precedence::Postfix),
            None => printer.code(operand),
        };
        let cast = |ty: &Type| cat!["(", printer.type_name(ty), ")", first.clone().at(Precedence::Unary)];
        let Some(to) = to else { return Code::new(cast(ty), Precedence::Unary) };
        // A parameter's lengths are in terms of the callee's variables, so an argument brings its own.
        let own = Rows::with_rank(&operand.ty, to.lengths.len()).filter(|own| own.element == to.element);
        match own.filter(|_| conversion.span == Span::NONE || conversion.is_implied()) {
            Some(own) if from.is_some_and(|from| from.lengths.len() == own.lengths.len()) => printer.code(operand),
            Some(own) => own.view(printer, cast(&to.element.pointer_to())),
            None => to.view(printer, cast(&to.element.pointer_to())),
        }
    }

    /// A place, not its value.
    fn place(&self, printer: &Printer, place: &Expr) -> Code {
        match &place.kind {
            ExprKind::Var(var) => Code::new(self.name(var), Precedence::Postfix),
            _ => printer.structure(place),
        }
    }

    /// An expression of type `long double`, or the address of one.
    fn extended(&self, printer: &Printer, expr: &Expr) -> Code {
        let plain = Printer::new(printer.unit, Dialect::Cpp);
        let value_of = |object: Code| Code::new(cat![object.at(Precedence::Postfix), ".value()"], Precedence::Postfix);
        let change = |target, symbol: &str, value| {
            Code::new(cat![self.place(printer, target).text, " ", symbol, "= ", value], Precedence::Assignment)
        };
        match &expr.kind {
            ExprKind::Float(_) | ExprKind::Imaginary(_) => plain.code(&Expr { ty: narrowed(&expr.ty), ..expr.clone() }),
            ExprKind::Convert(operand) if operand.ty == narrowed(&expr.ty) => printer.code(operand),
            ExprKind::Convert(operand) => {
                let cast =
                    cat!["(", plain.type_name(&narrowed(&expr.ty)), ")", printer.operand(operand, Precedence::Unary)];
                Code::new(cast, Precedence::Unary)
            }
            ExprKind::AddressOf(place) => {
                Code::new(cat!["&", self.place(printer, place).at(Precedence::Unary)], Precedence::Unary)
            }
            ExprKind::Assign(target, value) => change(target, "", printer.assigned(value)),
            ExprKind::Update { op, target, value, .. } => change(target, op.symbol(), printer.assigned(value)),
            ExprKind::Step { op, target, is_postfix } => {
                let undo = if *op == BinaryOp::Add { BinaryOp::Sub } else { BinaryOp::Add };
                let changed = change(target, op.symbol(), "1".into());
                if *is_postfix { Code::binary(undo, changed, Code::new("1", Precedence::Postfix)) } else { changed }
            }
            ExprKind::Call(_, arguments) => value_of(self.call(printer, expr, arguments)),
            ExprKind::Var(_) | ExprKind::Index(..) | ExprKind::Deref(_) => value_of(self.place(printer, expr)),
            _ => printer.structure(expr),
        }
    }
}

impl Hooks for DeviceHooks<'_> {
    fn claims_expr(&self, expr: &Expr) -> bool {
        match &expr.kind {
            _ if is_extended(&expr.ty) => true,
            ExprKind::Builtin(builtin, _) => {
                !matches!(builtin, Builtin::Min | Builtin::Max | Builtin::LoadBlock | Builtin::StoreBlock)
            }
            ExprKind::Call(..) => self.port.routines.replacement(expr).is_some(),
            ExprKind::Opaque(Expr::MESSAGE, _) => true,
            ExprKind::Var(var) => self.renamed.contains_key(var),
            ExprKind::Float(value) => value.is_infinite() && expr.span == Span::NONE,
            ExprKind::Int(_) => self.measured_array(expr).is_some(),
            ExprKind::AddressOf(place) => is_extended(&place.ty) || self.is_decayed(place) || vla::varies(&place.ty),
            ExprKind::Convert(operand) => {
                Rows::of(&expr.ty).is_some() || Rows::of(&operand.ty).is_some() || holds_extended(&expr.ty)
            }
            _ => false,
        }
    }

    fn expr(&self, printer: &Printer, expr: &Expr) -> Code {
        if let Some((message, operands)) = printer.unit.message(expr) {
            return record(printer, message, operands);
        }
        match &expr.kind {
            ExprKind::Builtin(Builtin::Math(function), arguments) => {
                math::call(printer, *function, arguments, &expr.ty)
            }
            ExprKind::Builtin(Builtin::OnDevice, asked) => {
                let current = self.port.routines.device_type.as_str().into();
                Code::call("acc::on_device", [current, printer.assigned(&asked[0])])
            }
            ExprKind::Builtin(Builtin::Lane, _) => {
                Code::new(format!("(int){}.get_local_id(0)", self.item), Precedence::Unary)
            }
            ExprKind::Builtin(..) => {
                Code::new(format!("(long){}.get_global_linear_id()", self.item), Precedence::Unary)
            }
            _ if is_extended(&expr.ty) => self.extended(printer, expr),
            ExprKind::AddressOf(place) if is_extended(&place.ty) => self.extended(printer, expr),
            ExprKind::AddressOf(place) => match &place.kind {
                ExprKind::Index(rows, index) => Code::binary(BinaryOp::Add, printer.code(rows), printer.code(index)),
                ExprKind::Deref(rows) => printer.code(rows),
                _ if vla::varies(&place.ty) => self.convert_rows(printer, &build::decay((**place).clone()), expr),
                _ => {
                    let cast = cat!["(", printer.type_name(&expr.ty), ")", printer.operand(place, Precedence::Unary)];
                    Code::new(cast, Precedence::Unary)
                }
            },
            ExprKind::Float(value) => {
                let name = if expr.ty.scalar() == Some(Scalar::Float) { "INFINITY" } else { "HUGE_VAL" };
                Code::new(cat![if *value < 0.0 { "-" } else { "" }, name], Precedence::Unary)
            }
            ExprKind::Call(_, arguments) => self.call(printer, expr, arguments),
            ExprKind::Convert(operand) if vla::varies(&expr.ty) || Rows::of(&operand.ty).is_some() => {
                self.convert_rows(printer, operand, expr)
            }
            ExprKind::Var(_) => self.place(printer, expr),
            _ => match self.measured_array(expr) {
                Some(array) => Code::call("sizeof", [printer.type_name(&array.ty)]),
                None => printer.structure(expr),
            },
        }
    }

    fn claims_stmt(&self, stmt: &Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Atomic(_) => true,
            StmtKind::Declare(list) => list.iter().any(|item| changes_type(&item.var.ty)),
            _ => false,
        }
    }

    fn stmt(&self, printer: &Printer, out: &mut Writer, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Atomic(construct) => atomic::print(self, printer, out, construct),
            _ => printer.stmt_structure(out, stmt),
        }
    }

    fn identifier(&self, name: &str) -> String {
        self.port.identifier(name)
    }

    fn type_name(&self, ty: &Type) -> Option<String> {
        let printer = Printer::new(self.port.unit, Dialect::Cpp).with_hooks(self);
        match &ty.kind {
            TypeKind::Scalar(Scalar::LongDouble) => Some("acc::long_double".to_owned()),
            TypeKind::Complex(Scalar::LongDouble) => Some("acc::long_double_complex".to_owned()),
            TypeKind::Pointer(_) => Rows::of(ty).map(|rows| match rows.lengths.len() {
                1 => format!("acc::vla<{}>", printer.type_name(rows.element)),
                rank => format!("acc::vla<{}, {rank}>", printer.type_name(rows.element)),
            }),
            _ => None,
        }
    }
}

fn record(printer: &Printer, message: &Message, operands: &[Expr]) -> Code {
    let mut arguments: Vec<_> = operands.iter().map(|it| printer.operand(it, Precedence::Assignment)).collect();
    let (function, position) = match message.channel {
        Channel::Output => ("acc::print", 1),
        Channel::Error => ("acc::print_error", 1),
        Channel::FailedAssertion => ("acc::check", 2),
    };
    arguments.insert(position, string_literal(&message.format).into());
    Code::call(function, arguments)
}

/// An error for each thing in the plan's device code that SYCL cannot express.
pub fn unsupported(unit: &Unit, plan: &Plan) -> Vec<Diagnostic> {
    let mut faults = BTreeMap::new();
    let mut check = |stmt: &Stmt, fallback: Span| {
        let mut report = |span, message| drop(faults.insert(if span == Span::NONE { fallback } else { span }, message));
        match &stmt.kind {
            StmtKind::Declare(list) => {
                for var in list.iter().map(|item| &item.var).filter(|var| var.ty.is_array() && vla::varies(&var.ty)) {
                    report(
                        var.span,
                        format!("`{}` has a variable length, which a SYCL kernel cannot declare", var.name),
                    );
                }
            }
            StmtKind::Atomic(atomic) if unit.size_of(&atomic.target.ty) > Some(8) => {
                let message = format!("`{}` is too wide for an atomic operation", describe(unit, &atomic.target));
                report(atomic.target.span, message);
            }
            _ => {}
        }
        for root in stmt.expressions() {
            root.walk(&mut |expr| {
                if matches!(expr.kind, ExprKind::Member(..)) && holds_extended(&expr.ty) {
                    let name = describe(unit, expr);
                    report(expr.span, format!("`{name}` is a `long double` member, which a SYCL kernel cannot use"));
                }
            });
        }
    };
    for kernel in plan.kernels() {
        as_serial(&kernel.body).walk(&mut |stmt| check(stmt, kernel.span));
    }
    for body in plan.device_functions.iter().flat_map(|&id| &unit[id].body) {
        body.walk(&mut |stmt| check(stmt, body.span));
    }
    faults.into_iter().map(|(span, message)| codes::NOT_IN_SYCL.error(unit.text.locate(span), message)).collect()
}

/// True for a type that device code spells in another way.
pub fn changes_type(ty: &Type) -> bool {
    vla::varies(ty) || holds_extended(ty)
}

pub fn is_extended(ty: &Type) -> bool {
    matches!(ty.kind, TypeKind::Scalar(Scalar::LongDouble) | TypeKind::Complex(Scalar::LongDouble))
}

/// True for `long double`, and for arrays of it and pointers to it.
pub fn holds_extended(ty: &Type) -> bool {
    is_extended(ty) || ty.element().is_some_and(holds_extended)
}

/// The type in which a device computes a `long double`.
fn narrowed(ty: &Type) -> Type {
    if ty.scalar().is_some() { Scalar::Double.into() } else { TypeKind::Complex(Scalar::Double).into() }
}
