//! What `printf` and `assert` become in device code. See [`crate::messages`].

use super::{Expr, ExprKind, FunctionId, Stmt, Unit, Var};

#[derive(Debug, Default)]
pub struct Messages {
    /// A global pointer to the buffer that kernels write their messages to. Only device code names it.
    pub buffer: Option<Var>,
    pub list: Vec<Message>,
}

/// One call that prints, or one assertion.
#[derive(Debug)]
pub struct Message {
    pub channel: Channel,
    /// As `printf` takes it.
    pub format: Vec<u8>,
    /// A function that records the message, given the buffer and the format's arguments.
    pub recorder: FunctionId,
}

/// Numbered as in accport_messages.h.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    Output,
    Error,
    FailedAssertion,
}

impl Expr {
    /// The name of the `Opaque` expression that stands for a [`Message`]. Its operands are the message's number, the
    /// buffer, and the format's arguments or the asserted condition. Its span is still that of the host's call.
    pub const MESSAGE: &str = "message";
}

impl Unit {
    /// The message that an expression stands for, and its operands from the buffer on.
    pub fn message<'e>(&self, expr: &'e Expr) -> Option<(&Message, &'e [Expr])> {
        let ExprKind::Opaque(Expr::MESSAGE, operands) = &expr.kind else { return None };
        Some((&self.messages.list[operands[0].int_value()? as usize], &operands[1..]))
    }

    /// Whether device code, which is not recursive, prints or asserts at any depth of calls.
    pub fn has_message(&self, stmt: &Stmt) -> bool {
        self.reaches_message(stmt, &|_| true)
    }

    /// The same, but assertions do not count.
    pub fn prints(&self, stmt: &Stmt) -> bool {
        self.reaches_message(stmt, &|message| message.channel != Channel::FailedAssertion)
    }

    fn reaches_message(&self, stmt: &Stmt, counts: &impl Fn(&Message) -> bool) -> bool {
        self.messages.buffer.is_some()
            && stmt.any_expression(&mut |expr| match expr.kind {
                ExprKind::Function(id) => self[self.bound(id)].body.iter().any(|it| self.reaches_message(it, counts)),
                _ => self.message(expr).is_some_and(|(message, _)| counts(message)),
            })
    }
}
