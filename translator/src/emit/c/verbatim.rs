//! Decides which nodes the user's text still describes, and finds the comments around them.

use super::{Code, Precedence, Printer, Writer, cat};
use crate::preprocess::TokenKind;
use crate::program::{Expr, ExprKind, LoopHeader, Span, Stmt, StmtKind, Var};

impl Printer<'_> {
    /// Writes the comments and blank lines above a statement, and above a `loop` directive in front of it.
    pub fn comments_before(&self, out: &mut Writer, span: Span) {
        let Some(text) = self.text.filter(|_| span != Span::NONE) else { return };
        if let Some(directive) = self.loop_directive_before(span) {
            self.comments_before(out, directive);
        }
        for line in text.lines_before(span) {
            if line.is_empty() { out.blank() } else { out.line(line) }
        }
    }

    /// Adds the comment that follows `span` to the last line.
    pub fn comment_after(&self, out: &mut Writer, span: Span) {
        if let Some(comment) = self.text.filter(|_| span != Span::NONE).and_then(|text| text.comment_after(span)) {
            out.append(cat![" ", comment]);
        }
    }

    pub(super) fn verbatim_expr(&self, expr: &Expr) -> Option<Code> {
        // The text of an implied node is only that of its operand.
        let text = self.text.filter(|_| !expr.is_implied() && self.is_untouched_expr(expr))?;
        let precedence = match expr.kind {
            _ if expr.span.end - expr.span.start == 1 || self.is_grouped_by_macro(expr.span) => Precedence::Postfix,
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Imaginary(_) => Precedence::Unary,
            ExprKind::Opaque(..) => Precedence::Comma,
            _ => Precedence::of(expr),
        };
        Some(Code::new(text.text(expr.span), precedence))
    }

    pub(super) fn verbatim_stmt(&self, stmt: &Stmt) -> Option<bstr::BString> {
        let is_directive = |token| self.unit.text.kind(token) == TokenKind::DirectiveStart;
        let text = self.text.filter(|_| self.is_untouched_stmt(stmt))?;
        (!(stmt.span.start..stmt.span.end).any(is_directive)).then(|| text.text(stmt.span))
    }

    fn is_untouched_expr(&self, expr: &Expr) -> bool {
        expr.span != Span::NONE
            && !expr.span.is_borrowed()
            && !self.hooks.claims_expr(expr)
            && expr.as_var().is_none_or(|var| self.spells(expr.span, var))
            && expr.operands().into_iter().all(|part| expr.span.contains(part.span) && self.is_untouched_expr(part))
    }

    fn is_untouched_stmt(&self, stmt: &Stmt) -> bool {
        let span = stmt.span;
        let is_whole = match &stmt.kind {
            StmtKind::Declare(list) => list.iter().all(|item| span.contains(item.var.span)),
            StmtKind::Block(statements) => self.fill(statements, span),
            _ => true,
        };
        // The missing initialiser of a `for` may have no span.
        let is_absent = |child: &Stmt| match &stmt.kind {
            StmtKind::Loop(header, _) => {
                matches!((&**header, &child.kind), (LoopHeader::For { init, .. }, StmtKind::Empty)
                    if std::ptr::eq(init, child) && self.unit.text.token(span.start + 2) == b";")
            }
            _ => false,
        };
        span != Span::NONE
            && is_whole
            && !self.hooks.claims_stmt(stmt)
            && stmt.expressions().into_iter().all(|expr| span.contains(expr.span) && self.is_untouched_expr(expr))
            && (stmt.children().into_iter())
                .all(|child| is_absent(child) || span.contains(child.span) && self.is_untouched_stmt(child))
    }

    /// True if no statement of the block was dropped or moved.
    fn fill(&self, statements: &[Stmt], block: Span) -> bool {
        let starts = statements.iter().map(|stmt| stmt.span.start).chain([block.end.saturating_sub(1)]);
        let ends = [block.start.saturating_add(1)].into_iter().chain(statements.iter().map(|stmt| stmt.span.end));
        block != Span::NONE
            && statements.iter().all(|stmt| block.contains(stmt.span))
            && ends.zip(starts).all(|(end, start)| {
                end <= start && (end..start).all(|token| self.unit.text.kind(token) == TokenKind::Pragma)
            })
    }

    fn spells(&self, span: Span, var: &Var) -> bool {
        span.end - span.start == 1 && self.unit.text.token(span.start) == var.name.as_bytes()
    }

    /// True for the span of `4 + 1` where it is spelt `N`, with `#define N (4 + 1)`.
    fn is_grouped_by_macro(&self, span: Span) -> bool {
        let text = &self.unit.text;
        let spelling = |span| text.spelling(span).map(|location| location.range);
        span.start > 0
            && span.end < text.token_count()
            && (text.token(span.start - 1), text.token(span.end)) == (b"(", b")")
            && spelling(span)
                .is_some_and(|own| Some(own) == spelling(Span { start: span.start - 1, end: span.end + 1 }))
    }

    fn loop_directive_before(&self, span: Span) -> Option<Span> {
        let text = &self.unit.text;
        let last = span.start.checked_sub(1).filter(|&token| text.kind(token) == TokenKind::DirectiveEnd)?;
        let start = (0..last).rfind(|&token| text.kind(token) == TokenKind::DirectiveStart)?;
        (text.token(start + 1) == b"loop").then_some(Span { start, end: span.start })
    }
}
