//! Lets device code print and assert.
//!
//! Each such call becomes a [`Message`], which a kernel appends to a buffer with its arguments. The host formats them
//! when the launch has finished. runtime/include/accport_messages.h reads the buffer, and gives its layout.

mod format;
mod recorder;

use std::collections::BTreeSet;

use crate::emit::c::Namer;
use crate::program::{
    Channel, DirectiveKind, Expr, ExprKind, FunctionId, Message, Scalar, Span, Stmt, StmtKind, Storage, Type, TypeKind,
    Unit, Var, Variable, build,
};

/// A call that cannot be recorded stays as it is, for the scheduler to report.
pub fn lower(unit: &mut Unit) {
    let mut pending: Vec<_> = unit.links.lent.iter().copied().collect();
    for id in unit.function_ids() {
        with_body(unit, id, |unit, body| {
            body.walk_mut(&mut |stmt| {
                if let StmtKind::Construct(directive, region) = &mut stmt.kind
                    && matches!(directive.kind, DirectiveKind::Compute(_))
                {
                    lower_code(unit, id, region, &mut pending);
                }
            })
        });
    }
    let mut seen = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            with_body(unit, id, |unit, body| lower_code(unit, id, body, &mut pending));
        }
    }
}

fn with_body(unit: &mut Unit, id: FunctionId, change: impl FnOnce(&mut Unit, &mut Stmt)) {
    if let Some(mut body) = unit.functions[id.0 as usize].body.take() {
        change(unit, &mut body);
        unit.functions[id.0 as usize].body = Some(body);
    }
}

fn lower_code(unit: &mut Unit, function: FunctionId, code: &mut Stmt, callees: &mut Vec<FunctionId>) {
    code.walk_mut(&mut |stmt| {
        let is_used = !matches!(stmt.kind, StmtKind::Expr(_));
        stmt.expressions_mut().into_iter().for_each(|expr| lower_expression(unit, function, expr, is_used));
    });
    code.walk_expressions(&mut |expr| {
        if let ExprKind::Function(id) = expr.kind {
            callees.push(unit.bound(id));
        }
    });
}

/// The device does not know what `printf` would return, so only a call whose value is not used can be recorded.
fn lower_expression(unit: &mut Unit, function: FunctionId, expr: &mut Expr, is_used: bool) {
    let unused_from = match &expr.kind {
        _ if is_used && expr.ty.kind != TypeKind::Void => usize::MAX,
        ExprKind::Convert(_) | ExprKind::Comma(..) => 0,
        ExprKind::Conditional(..) => 1,
        ExprKind::Binary(op, ..) if op.is_logical() => 1,
        _ => usize::MAX,
    };
    for (position, operand) in expr.operands_mut().into_iter().enumerate() {
        lower_expression(unit, function, operand, position < unused_from);
    }
    let (channel, format, arguments) = match &expr.kind {
        ExprKind::Opaque(Expr::ASSERT, condition) => {
            (Channel::FailedAssertion, assertion(unit, function, expr.span, &condition[0]), condition.clone())
        }
        ExprKind::Call(callee, arguments) if !is_used => match printing(unit, callee, arguments) {
            Some(parts) => parts,
            None => return,
        },
        _ => return,
    };
    let buffer = buffer(unit);
    let recorded = if channel == Channel::FailedAssertion { &[] } else { &arguments[..] };
    let recorder = recorder::add_to(unit, channel, &format, recorded);
    let operands = [build::int(unit.messages.list.len() as i128), build::var(&buffer)];
    unit.messages.list.push(Message { channel, format, recorder });
    expr.kind = ExprKind::Opaque(Expr::MESSAGE, operands.into_iter().chain(arguments).collect());
}

/// A call of the C library as one of `printf`.
fn printing(unit: &Unit, callee: &Expr, arguments: &[Expr]) -> Option<(Channel, Vec<u8>, Vec<Expr>)> {
    let ExprKind::Function(id) = callee.unconverted().kind else { return None };
    let stream = |file: &Expr| match file.unconverted().as_var()?.name.as_str() {
        "stdout" => Some(Channel::Output),
        "stderr" => Some(Channel::Error),
        _ => None,
    };
    let literal = |text: &Expr| match &text.unconverted().kind {
        ExprKind::String(bytes) => bytes.split(|&byte| byte == 0).next().map(<[u8]>::to_vec),
        _ => None,
    };
    let (channel, format, rest) = match (unit[id].name.as_str(), arguments) {
        _ if unit[id].body.is_some() => return None,
        ("printf", [format, rest @ ..]) => (Channel::Output, literal(format)?, rest),
        ("fprintf", [file, format, rest @ ..]) => (stream(file)?, literal(format)?, rest),
        ("puts", [_]) => (Channel::Output, b"%s\n".to_vec(), arguments),
        ("putchar", [_]) => (Channel::Output, b"%c".to_vec(), arguments),
        ("fputs", [_, file]) => (stream(file)?, b"%s".to_vec(), &arguments[..1]),
        ("fputc" | "putc", [_, file]) => (stream(file)?, b"%c".to_vec(), &arguments[..1]),
        _ => return None,
    };
    let arguments = format::arguments(&format, rest)?;
    Some((channel, format, arguments))
}

/// glibc's words, which follow the program's name.
fn assertion(unit: &Unit, function: FunctionId, call: Span, condition: &Expr) -> Vec<u8> {
    let (place, condition) = (unit.text.locate(call), unit.text.quote(condition.span));
    let (file, line, function) = (place.file.path.display(), place.line(), &unit[function].name);
    format!("{file}:{line}: {function}: Assertion `{condition}' failed.\n").replace('%', "%%").into_bytes()
}

fn buffer(unit: &mut Unit) -> Var {
    let known = unit.messages.buffer.clone();
    let buffer = known.unwrap_or_else(|| {
        let name = Namer::new(unit).fresh("messages");
        new_variable(unit, &name, Type::from(Scalar::UInt).pointer_to(), Storage::External)
    });
    unit.messages.buffer.insert(buffer).clone()
}

fn new_variable(unit: &mut Unit, name: &str, ty: Type, storage: Storage) -> Var {
    let id = unit.variable_count;
    unit.variable_count += 1;
    Var::new(Variable { id, name: name.to_owned(), ty, storage, span: Span::NONE, declared_length: None })
}
