//! Prints statements. A directive leaves only the statement that it governs.

use bstr::BString;

use super::{Printer, Writer, cat, list};
use crate::program::{Declarator, Label, LoopHeader, Span, Stmt, StmtKind, Storage};

impl Printer<'_> {
    /// Statements, each with the comments and blank lines around it.
    pub fn statements(&self, out: &mut Writer, statements: &[Stmt]) {
        for stmt in statements {
            let stmt = self.without_directives(stmt);
            self.comments_before(out, stmt.span);
            self.stmt(out, stmt);
            // The comment after an unbraced body was printed with that body.
            let ends_with_child = stmt.children().last().is_some_and(|child| child.span.end == stmt.span.end);
            if !ends_with_child || matches!(stmt.kind, StmtKind::Atomic(_)) || self.verbatim_stmt(stmt).is_some() {
                self.comment_after(out, stmt.span);
            }
        }
    }

    /// One statement, without the comments around it.
    pub fn stmt(&self, out: &mut Writer, stmt: &Stmt) {
        if self.hooks.claims_stmt(stmt) {
            return self.hooks.stmt(self, out, stmt);
        }
        match self.verbatim_stmt(stmt) {
            Some(text) => out.line(text),
            None => self.stmt_structure(out, stmt),
        }
    }

    /// Prints this node without its hook or its text.
    pub fn stmt_structure(&self, out: &mut Writer, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Empty => out.line(";"),
            StmtKind::Expr(expr) => out.wrapped(cat![self.expr(expr), ";"]),
            StmtKind::Declare(declarators) => {
                self.declarations(declarators).into_iter().for_each(|text| out.wrapped(cat![text, ";"]));
            }
            StmtKind::Block(_) => out.block("", |out| self.contents(out, stmt)),
            StmtKind::If(..) => self.branches(out, stmt),
            StmtKind::Loop(header, body) => {
                let is_nest = matches!(self.without_directives(body).kind, StmtKind::Loop(..) | StmtKind::If(..));
                self.repeat(out, header, self.is_simple(body) || is_nest, |out| self.contents(out, body));
            }
            StmtKind::Switch(value, body) => {
                out.block(cat!["switch (", self.assigned(value), ")"], |out| self.contents(out, body));
            }
            StmtKind::Labelled(label, body) => {
                out.line(match label {
                    Label::Named(name) => format!("{}:", self.hooks.identifier(name)),
                    Label::Case(first, last) if first == last => format!("case {first}:"),
                    Label::Case(first, last) => format!("case {first} ... {last}:"),
                    Label::Default => "default:".to_owned(),
                });
                self.statements(out, std::slice::from_ref(body));
            }
            StmtKind::Goto(label) => out.line(format!("goto {};", self.hooks.identifier(label))),
            StmtKind::Break => out.line("break;"),
            StmtKind::Continue => out.line("continue;"),
            StmtKind::Return(None) => out.line("return;"),
            StmtKind::Return(Some(value)) => out.wrapped(cat!["return ", self.assigned(value), ";"]),
            StmtKind::Construct(_, body) => self.stmt(out, body),
            StmtKind::Atomic(atomic) => self.stmt(out, &atomic.plain),
            StmtKind::Directive(_) => {}
            StmtKind::Opaque(name) => out.line(format!("{name};")),
        }
    }

    /// What stands between a block's braces, or else the statement itself.
    pub fn contents(&self, out: &mut Writer, body: &Stmt) {
        self.statements(out, body.as_slice());
        if matches!(body.kind, StmtKind::Block(_)) && body.span != Span::NONE {
            self.comments_before(out, Span { start: body.span.end - 1, end: body.span.end });
        }
    }

    /// A loop around whatever `body` writes, which needs no braces if it `is_single`.
    pub fn repeat(&self, out: &mut Writer, header: &LoopHeader, is_single: bool, body: impl FnOnce(&mut Writer)) {
        let head = match header {
            LoopHeader::For { init, condition, step } => {
                let init = self.verbatim_stmt(init).unwrap_or_else(|| match &init.kind {
                    StmtKind::Declare(declarators) => cat![list(self.declarations(declarators)), ";"],
                    StmtKind::Expr(expr) => cat![self.expr(expr), ";"],
                    _ => ";".into(),
                });
                let [condition, step] = [condition, step]
                    .map(|part| part.as_ref().map(|expr| cat![" ", self.expr(expr)]).unwrap_or_default());
                cat!["for (", init, condition, ";", step, ")"]
            }
            LoopHeader::While(condition) => cat!["while (", self.expr(condition), ")"],
            LoopHeader::DoWhile(condition) => {
                out.open("do");
                body(out);
                return out.close(cat![" while (", self.expr(condition), ");"]);
            }
        };
        out.governed(head, is_single, body);
    }

    /// True for a statement that needs no braces as a body, even in front of an `else`.
    pub fn is_simple(&self, stmt: &Stmt) -> bool {
        use StmtKind::*;
        matches!(stmt.kind, Expr(_) | Goto(_) | Break | Continue | Return(_)) && !self.hooks.claims_stmt(stmt)
    }

    /// An `if` with its chain of `else if`s: all braced, or none.
    fn branches(&self, out: &mut Writer, stmt: &Stmt) {
        let (mut arms, mut rest) = (Vec::new(), Some(stmt));
        while let Some(stmt) = rest {
            let keyword = if arms.is_empty() { "if (" } else { "else if (" };
            rest = match &stmt.kind {
                StmtKind::If(condition, then, otherwise) if arms.is_empty() || !self.hooks.claims_stmt(stmt) => {
                    arms.push((cat![keyword, self.expr(condition), ")"], &**then));
                    otherwise.as_deref()
                }
                _ => {
                    arms.push(("else".into(), stmt));
                    None
                }
            };
        }
        if arms.iter().all(|(_, body)| self.is_simple(body)) {
            return arms.into_iter().for_each(|(head, body)| out.governed(head, true, |out| self.contents(out, body)));
        }
        for (position, (head, body)) in arms.into_iter().enumerate() {
            if position == 0 {
                out.open(head)
            } else {
                out.reopen(head)
            }
            self.contents(out, body);
        }
        out.close("");
    }

    /// One declaration for each run of declarators that share their specifiers.
    fn declarations(&self, declarators: &[Declarator]) -> Vec<BString> {
        let parts = declarators.iter().map(|Declarator { var, value }| {
            let (specifiers, declarator) = self.split_declaration(&var.ty, self.hooks.identifier(&var.name).into());
            let storage = match var.storage {
                Storage::Static => "static ",
                Storage::External => "extern ",
                Storage::Automatic | Storage::Parameter => "",
            };
            let value = value.as_ref().map(|value| cat![" = ", self.initializer(value)]).unwrap_or_default();
            (cat![storage, specifiers], cat![declarator, value])
        });
        let parts: Vec<_> = parts.collect();
        let runs = parts.chunk_by(|a, b| a.0 == b.0);
        runs.map(|run| cat![run[0].0, " ", list(run.iter().map(|part| &part.1))]).collect()
    }

    fn without_directives<'s>(&self, stmt: &'s Stmt) -> &'s Stmt {
        match &stmt.kind {
            StmtKind::Construct(_, body) if !self.hooks.claims_stmt(stmt) => self.without_directives(body),
            _ => stmt,
        }
    }
}
