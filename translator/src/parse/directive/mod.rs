//! OpenACC directives. Each is read when the typer reaches its place, so its expressions see the right scope.
//!
//! A misspelt word is reported and then read as what it was meant to be, so later stages do not report its absence.

mod arguments;
mod atomic;
mod clauses;
pub(super) mod grammar;

use lang_c::ast::Statement;
use lang_c::span::Node;

use self::grammar::{Form, Role};
use super::tokens::{DIRECTIVE, Tokens, single, span};
use super::typer::Typer;
use super::{codes, outline};
use crate::diagnostic::Code;
use crate::program::{Clause, ClauseKind, Directive, DirectiveKind, FunctionId, Span, Stmt, StmtKind};

/// True if the directive that opens at `start` governs a statement. One that is unknown is taken to.
pub fn is_construct(tokens: &Tokens, start: u32) -> bool {
    let meant = || grammar::meant_at(tokens, start + 1).map(|(form, _)| form);
    grammar::form_at(tokens, start + 1).or_else(meant).is_none_or(Form::is_construct)
}

impl Typer<'_, '_> {
    /// The directive that opens at `start`, with the statement after it.
    pub(super) fn construct(&mut self, start: u32, statement: &Node<Statement>) -> Stmt {
        let Some((form, rest)) = self.directive_name(start) else { return self.statement(statement) };
        if form.role == Role::Atomic {
            let plain = *self.body(statement);
            return self.atomic(start, rest, plain);
        }
        let clauses = self.clauses(form, rest);
        let body = self.body(statement);
        let whole = span(start, body.span.end);
        if matches!(form.role, Role::Combined(_) | Role::Construct(DirectiveKind::Loop))
            && !matches!(body.kind, StmtKind::Loop(..))
        {
            let error = codes::MISPLACED_DIRECTIVE
                .error(self.tokens.locate(self.extent(start)), format!("`{}` must be followed by a loop", form.name))
                .related(self.tokens.locate(single(body.span.start)), "this is not one");
            self.diagnostics.push(error);
            return *body;
        }
        let construct = |kind, clauses, body| Stmt {
            kind: StmtKind::Construct(self.directive(kind, clauses, start), body),
            span: whole,
        };
        match form.role {
            Role::Combined(compute) => {
                let (inner, mut outer): (Vec<_>, Vec<_>) =
                    clauses.into_iter().partition(|clause| belongs_to_loop(&clause.kind));
                outer.extend(inner.iter().filter(|clause| matches!(clause.kind, ClauseKind::Reduction(..))).cloned());
                let body = Box::new(construct(DirectiveKind::Loop, inner, body));
                construct(DirectiveKind::Compute(compute), outer, body)
            }
            Role::Construct(kind) => construct(kind, clauses, body),
            _ => *body,
        }
    }

    /// The directive that opens at `start`, where it has no statement to govern.
    pub(super) fn lone_directive(&mut self, start: u32) -> Option<Stmt> {
        let reported = self.diagnostics.len();
        let (form, mut rest) = self.directive_name(start)?;
        // Whether it stands in the right place depends on a guess.
        if self.diagnostics.len() > reported
            && (form.is_construct() || self.is_at_file_scope() != (form.role == Role::Routine))
        {
            return None;
        }
        let argument = (self.tokens.word(rest.start) == "(").then(|| self.tokens.inside(rest.start));
        let mut clauses = Vec::new();
        let kind = match form.role {
            Role::Routine => DirectiveKind::Routine(self.routine_function(start, argument)?),
            Role::Standalone(kind @ (DirectiveKind::Wait | DirectiveKind::Cache)) => {
                let name = span(rest.start - 1, argument.map_or(rest.start, |argument| argument.end + 1));
                clauses.extend(self.clause(form, form.name, name, argument));
                kind
            }
            Role::Standalone(kind) => kind,
            _ => {
                return self.refuse(
                    &codes::MISPLACED_DIRECTIVE,
                    self.extent(start),
                    format!("`{}` must be followed by a statement", form.name),
                );
            }
        };
        if !matches!(kind, DirectiveKind::Routine(_) | DirectiveKind::Declare) && self.is_at_file_scope() {
            return self.refuse(
                &codes::MISPLACED_DIRECTIVE,
                self.extent(start),
                format!("`{}` must be inside a function", form.name),
            );
        }
        if let (Some(argument), DirectiveKind::Routine(_) | DirectiveKind::Wait | DirectiveKind::Cache) =
            (argument, kind)
        {
            rest.start = argument.end + 1;
        }
        clauses.extend(self.clauses(form, rest));
        let directive = self.directive(kind, clauses, start);
        if let DirectiveKind::Routine(id) = kind {
            self.function_mut(id).routine = Some((*directive).clone());
        }
        Some(Stmt { span: directive.span, kind: StmtKind::Directive(directive) })
    }

    /// In `if (c) #pragma acc wait` + `f();` the serial program's `if` governs the call, and OpenACC forbids the form.
    pub(super) fn check_stands_alone(&mut self, body: &Stmt) {
        if matches!(body.kind, StmtKind::Directive(_)) && !matches!(self.tokens.word(body.span.end), "}" | ";") {
            let message = "this directive is no statement, so it cannot be the body of the code before it";
            let error = codes::MISPLACED_DIRECTIVE.error(self.tokens.locate(body.span), message);
            self.diagnostics.push(error.help("put braces around the body"));
        }
    }

    fn refuse<T>(&mut self, code: &'static Code, span: Span, message: impl Into<String>) -> Option<T> {
        self.diagnostics.push(code.error(self.tokens.locate(span), message));
        None
    }

    fn extent(&self, start: u32) -> Span {
        span(start, self.tokens.after(start))
    }

    /// The directive's form, and its tokens after the name.
    fn directive_name(&mut self, start: u32) -> Option<(&'static Form, Span)> {
        self.directives_read.insert(start);
        let (tokens, content) = (self.tokens, self.tokens.inside(start));
        let is_bracket = |token| matches!(tokens.word(token), "(" | ")" | "[" | "]" | "{" | "}");
        if let Some(bracket) =
            (content.start..content.end).find(|&token| is_bracket(token) && tokens.partner(token) == token)
        {
            self.diagnostics.push(super::failure::unmatched_bracket(tokens, bracket));
            return None;
        }
        if content.start == content.end {
            return self.refuse(&codes::UNKNOWN_DIRECTIVE, self.extent(start), "this directive has no name");
        }
        let (exact, meant) = (grammar::form_at(tokens, content.start), || grammar::meant_at(tokens, content.start));
        let rest = |words| span(content.start + words, content.end);
        // In `parallel lop`, the first word is a directive too.
        let is_whole = |form: &&Form| {
            let next = content.start + form.word_count();
            tokens.name(next).is_none_or(grammar::is_clause)
                || tokens.word(next + 1) == "("
                || meant().is_none_or(|(meant, words)| {
                    words == 1 || !meant.name.starts_with(form.name) || meant.name == form.name
                })
        };
        if let Some(form) = exact.filter(is_whole) {
            return Some((form, rest(form.word_count())));
        }
        let written = span(content.start, content.start + meant().map_or(1, |(_, words)| words));
        let message = format!("`{}` is not an OpenACC directive", self.quote(written));
        let mut error = codes::UNKNOWN_DIRECTIVE.error(tokens.locate(written), message);
        error.help = meant().map(|(form, _)| format!("did you mean `{}`?", form.name));
        self.diagnostics.push(error);
        meant().map(|(form, words)| (form, rest(words)))
    }

    fn directive(&self, kind: DirectiveKind, clauses: Vec<Clause>, start: u32) -> Box<Directive> {
        let text = format!("#pragma acc {}", self.quote(self.tokens.inside(start)));
        Box::new(Directive { kind, clauses, span: self.extent(start), text })
    }

    /// The function that a `routine` directive names, or else the one that is declared next.
    fn routine_function(&mut self, start: u32, argument: Option<Span>) -> Option<FunctionId> {
        let tokens = self.tokens;
        let name = match argument {
            Some(argument) => Some(argument.start).filter(|&name| argument == single(name)),
            None => {
                let mut next = tokens.skip_decorations(start);
                while tokens.word(next) == DIRECTIVE {
                    next = tokens.skip_decorations(tokens.after(next));
                }
                let names = outline::declarator_names(tokens, outline::item_at(tokens, next));
                names.first().copied().filter(|&name| tokens.word(name + 1) == "(")
            }
        };
        match name.filter(|&name| tokens.name(name).is_some()) {
            Some(name) => Some(self.function_named(tokens.word(name), single(name))),
            None => {
                let message = "`routine` must name a function, or stand before the declaration of one";
                self.refuse(&codes::MISPLACED_DIRECTIVE, self.extent(start), message)
            }
        }
    }
}

fn belongs_to_loop(clause: &ClauseKind) -> bool {
    use ClauseKind::*;
    matches!(
        clause,
        Collapse { .. }
            | Gang { .. }
            | Worker(_)
            | Vector(_)
            | Seq
            | Auto
            | Independent
            | Tile(_)
            | Private(_)
            | Reduction(..)
    )
}
