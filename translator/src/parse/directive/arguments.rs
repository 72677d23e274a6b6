//! The arguments of one clause: expressions, modifiers, and lists of variables and array sections.

use super::grammar::{Form, Role};
use crate::parse::tokens::{single, span};
use crate::parse::typer::{Typer, implicit, is_opaque};
use crate::parse::{codes, literal, suggestion};
use crate::preprocess::TokenKind;
use crate::program::{
    Clause, ClauseKind, DataClause, DirectiveKind, Expr, ExprKind, ReductionOp, Scalar, Section, SectionRange, Span,
    build,
};

impl Typer<'_, '_> {
    /// Reads the clause `name`, which covers `whole` and may have an argument in parentheses.
    pub(super) fn clause(&mut self, form: &Form, name: &str, whole: Span, argument: Option<Span>) -> Option<Clause> {
        let is_update = form.role == Role::Standalone(DirectiveKind::Update);
        let kind = match (without_argument(name).filter(|_| !(is_update && name == "self")), argument) {
            (Some(kind), None) => kind,
            (_, Some(argument)) if argument.start < argument.end => self.with_argument(name, argument, is_update)?,
            (Some(kind), Some(_)) => kind,
            (None, _) => {
                return self.refuse(
                    &codes::INVALID_CLAUSE,
                    whole,
                    format!("`{name}` needs an argument in parentheses"),
                );
            }
        };
        Some(Clause { kind, span: whole })
    }

    fn with_argument(&mut self, name: &str, argument: Span, is_update: bool) -> Option<ClauseKind> {
        use ClauseKind::*;
        if let Some(clause) = data_clause(name).filter(|_| is_update || name != "self") {
            return self.data(clause, argument);
        }
        let tokens = self.tokens;
        Some(match name {
            "private" => Private(self.sections(argument)),
            "firstprivate" => FirstPrivate(self.sections(argument)),
            "reduction" => self.reduction(argument)?,
            "cache" => {
                let (_, list) = self.modifier(argument, &["readonly"])?;
                Cache(self.sections(list))
            }
            "if" => If(self.truth(argument)?),
            "self" => OnHost(Some(self.truth(argument)?)),
            "async" => Async(Some(self.integer(argument)?)),
            "wait" => self.wait(argument)?,
            "default" => match tokens.word(argument.start) {
                "none" if argument == single(argument.start) => DefaultNone,
                "present" if argument == single(argument.start) => DefaultPresent,
                _ => return self.refuse(&codes::INVALID_CLAUSE, argument, "`default` takes `none` or `present`"),
            },
            "num_gangs" => match &tokens.list(argument)[..] {
                [_, _, _, extra, ..] => {
                    return self.refuse(&codes::INVALID_CLAUSE, *extra, "gangs have at most three dimensions");
                }
                _ => NumGangs(self.integers(argument)?),
            },
            "num_workers" => NumWorkers(self.integer(argument)?),
            "vector_length" => VectorLength(self.integer(argument)?),
            "gang" => self.gang(argument)?,
            "worker" => {
                let (_, count) = self.modifier(argument, &["num"])?;
                Worker(Some(self.integer(count)?))
            }
            "vector" => {
                let (_, length) = self.modifier(argument, &["length"])?;
                Vector(Some(self.integer(length)?))
            }
            "collapse" => self.collapse(argument)?,
            "tile" => {
                Tile(tokens.list(argument).into_iter().map(|size| self.size_or_star(size)).collect::<Option<_>>()?)
            }
            "bind" => self.bind(argument)?,
            "device_type" => {
                DeviceType(tokens.list(argument).iter().map(|name| tokens.word(name.start).to_owned()).collect())
            }
            "device_num" => DeviceNum(self.integer(argument)?),
            "default_async" => DefaultAsync(self.integer(argument)?),
            _ => return self.refuse(&codes::INVALID_CLAUSE, argument, format!("`{name}` takes no argument")),
        })
    }

    /// Splits `word:` from the front of an argument. Returns `""` if there is none.
    fn modifier(&mut self, argument: Span, allowed: &[&'static str]) -> Option<(&'static str, Span)> {
        let (tokens, first) = (self.tokens, argument.start);
        if !tokens.is(first, TokenKind::Identifier) || tokens.word(first + 1) != ":" {
            return Some(("", argument));
        }
        let word = tokens.word(first);
        if let Some(modifier) = allowed.iter().find(|&&modifier| modifier == word) {
            return Some((modifier, span(first + 2, argument.end)));
        }
        let mut error = codes::INVALID_CLAUSE
            .error(tokens.locate(single(first)), format!("`{word}:` is not a modifier of this clause"));
        error.help = suggestion::help(word, allowed.iter().copied());
        self.diagnostics.push(error);
        None
    }

    fn data(&mut self, clause: DataClause, argument: Span) -> Option<ClauseKind> {
        let allowed: &[_] = match clause {
            DataClause::CopyIn => &["readonly"],
            DataClause::CopyOut { .. } | DataClause::Create { .. } => &["zero"],
            _ => &[],
        };
        let (modifier, list) = self.modifier(argument, allowed)?;
        let clause = match clause {
            DataClause::CopyOut { .. } => DataClause::CopyOut { zero: modifier == "zero" },
            DataClause::Create { .. } => DataClause::Create { zero: modifier == "zero" },
            _ => clause,
        };
        Some(ClauseKind::Data(clause, self.sections(list)))
    }

    fn reduction(&mut self, argument: Span) -> Option<ClauseKind> {
        use ReductionOp::*;
        // As in OpenMP, the partial results of a subtraction are added.
        let symbol = match self.tokens.word(argument.start) {
            "-" => "+",
            symbol => symbol,
        };
        let op = [Sum, Product, Max, Min, BitAnd, BitOr, BitXor, And, Or].into_iter().find(|op| op.symbol() == symbol);
        let Some(op) = op.filter(|_| self.tokens.word(argument.start + 1) == ":") else {
            let message = "`reduction` starts with one of `+ * max min & | ^ && ||` and a colon";
            return self.refuse(&codes::INVALID_CLAUSE, single(argument.start), message);
        };
        let sections = self.sections(span(argument.start + 2, argument.end));
        for section in &sections {
            let element = std::iter::successors(Some(&section.base.ty), |ty| ty.element()).last()?;
            if matches!(op, BitAnd | BitOr | BitXor) && element.is_arithmetic() && !element.is_integer() {
                let message = format!("`{symbol}` cannot reduce `{}`, which is no integer", self.quote(section.span));
                return self.refuse(&codes::INVALID_CLAUSE, section.span, message);
            }
        }
        Some(ClauseKind::Reduction(op, sections))
    }

    /// `[devnum: n :] [queues:] list`
    fn wait(&mut self, argument: Span) -> Option<ClauseKind> {
        let (modifier, mut queues) = self.modifier(argument, &["devnum", "queues"])?;
        let mut device = None;
        if modifier == "devnum" {
            let colon = self.colon(queues).unwrap_or(queues.end);
            device = Some(self.integer(span(queues.start, colon))?);
            queues = self.modifier(span((colon + 1).min(queues.end), queues.end), &["queues"])?.1;
        }
        let queues = if queues.start < queues.end { self.integers(queues)? } else { Vec::new() };
        Some(ClauseKind::Wait { device, queues })
    }

    fn gang(&mut self, argument: Span) -> Option<ClauseKind> {
        let (mut count, mut dimension, mut chunk) = (None, None, None);
        for part in self.tokens.list(argument) {
            match self.modifier(part, &["num", "dim", "static"])? {
                ("static", size) => chunk = self.size_or_star(size)?,
                ("dim", value) => dimension = Some(self.constant_up_to(value, 3, "a gang dimension")?.0),
                (_, value) => count = Some(self.integer(value)?),
            }
        }
        Some(ClauseKind::Gang { count, dimension, chunk })
    }

    fn collapse(&mut self, argument: Span) -> Option<ClauseKind> {
        let (modifier, depth) = self.modifier(argument, &["force"])?;
        let (_, depth) = self.constant_up_to(depth, 64, "the depth of `collapse`")?;
        Some(ClauseKind::Collapse { depth, is_forced: modifier == "force" })
    }

    fn bind(&mut self, argument: Span) -> Option<ClauseKind> {
        let (tokens, first) = (self.tokens, argument.start);
        let name: String = match tokens.name(first) {
            Some(name) if argument == single(first) => name.to_owned(),
            _ if argument == single(first) && tokens.is(first, TokenKind::String) => {
                literal::units(tokens.text.token(first), Scalar::UInt).into_iter().filter_map(char::from_u32).collect()
            }
            _ => {
                return self.refuse(
                    &codes::INVALID_CLAUSE,
                    argument,
                    "`bind` takes the name of a function, or a string",
                );
            }
        };
        Some(ClauseKind::Bind(self.function_named(&name, argument)))
    }

    fn sections(&mut self, list: Span) -> Vec<Section> {
        let mut items = self.tokens.list(list);
        if items.len() > 1 {
            items.pop_if(|last| last.start == last.end);
        }
        items.into_iter().filter_map(|item| self.section(item)).collect()
    }

    fn section(&mut self, whole: Span) -> Option<Section> {
        let tokens = self.tokens;
        let is_range = |&token: &u32| tokens.word(token) == "[" && self.colon(tokens.inside(token)).is_some();
        let first_range = tokens.outermost(whole).find(is_range).unwrap_or(whole.end);
        let base = self.operand(span(whole.start, first_range))?;
        if !matches!(base.kind, ExprKind::Var(_) | ExprKind::Member(..) | ExprKind::Index(..) | ExprKind::Deref(_)) {
            return self.refuse(
                &codes::INVALID_CLAUSE,
                base.span,
                format!("`{}` is not a variable", self.quote(base.span)),
            );
        }
        let (mut ranges, mut ty) = (Vec::new(), &base.ty);
        for bracket in tokens.outermost(span(first_range, whole.end)) {
            let so_far = span(whole.start, bracket);
            if tokens.word(bracket) != "[" {
                let message = format!("only another range can follow the section `{}`", self.quote(so_far));
                return self.refuse(&codes::INVALID_CLAUSE, span(bracket, whole.end), message);
            }
            let Some(element) = ty.element() else {
                let message =
                    format!("`{}` is neither an array nor a pointer, so it has no sections", self.quote(so_far));
                return self.refuse(&codes::INVALID_CLAUSE, whole, message);
            };
            ty = element;
            ranges.push(self.range(tokens.inside(bracket))?);
        }
        Some(Section { base, ranges, span: whole })
    }

    fn range(&mut self, range: Span) -> Option<SectionRange> {
        let Some(colon) = self.colon(range) else {
            return Some(SectionRange { first: Some(self.integer(range)?), count: Some(build::int(1)) });
        };
        let mut bound = |part: Span| if part.start == part.end { Some(None) } else { self.integer(part).map(Some) };
        Some(SectionRange { first: bound(span(range.start, colon))?, count: bound(span(colon + 1, range.end))? })
    }

    /// The first outermost colon that belongs to no `?`.
    fn colon(&self, range: Span) -> Option<u32> {
        let mut open_conditionals = 0;
        self.tokens.outermost(range).find(|&token| {
            let word = self.tokens.word(token);
            open_conditionals += i32::from(word == "?") - i32::from(word == ":");
            open_conditionals < 0
        })
    }

    /// An integer, or `None` for `*`.
    fn size_or_star(&mut self, size: Span) -> Option<Option<Expr>> {
        if size == single(size.start) && self.tokens.word(size.start) == "*" {
            Some(None)
        } else {
            self.integer(size).map(Some)
        }
    }

    fn constant_up_to(&mut self, range: Span, greatest: u32, what: &str) -> Option<(Expr, u32)> {
        let expr = self.integer(range)?;
        match self.constant(&expr).filter(|value| (1..=greatest.into()).contains(value)) {
            Some(value) => Some((Expr { kind: ExprKind::Int(value), ..expr }, value as u32)),
            None => {
                self.refuse(&codes::INVALID_CLAUSE, range, format!("{what} must be a constant from 1 to {greatest}"))
            }
        }
    }

    fn integers(&mut self, list: Span) -> Option<Vec<Expr>> {
        self.tokens.list(list).into_iter().map(|item| self.integer(item)).collect()
    }

    /// Other compilers accept a floating value too, such as a length of `1e6`.
    fn integer(&mut self, range: Span) -> Option<Expr> {
        match self.operand(range)? {
            expr if expr.ty.is_integer() => Some(expr),
            expr if expr.ty.is_float() => Some(implicit(expr, &Scalar::Long.into())),
            _ => self.refuse(&codes::INVALID_CLAUSE, range, format!("`{}` is not an integer", self.quote(range))),
        }
    }

    fn truth(&mut self, range: Span) -> Option<Expr> {
        let condition = self.operand(range)?;
        Some(self.scalar(condition))
    }

    fn operand(&mut self, range: Span) -> Option<Expr> {
        if range.start == range.end {
            let message = format!("expected an expression before `{}`", self.tokens.word(range.end));
            return self.refuse(&codes::INVALID_CLAUSE, single(range.end), message);
        }
        let expr = self.expression_at(range)?;
        match (&expr.kind, is_opaque(&expr.ty)) {
            (ExprKind::Opaque(..), true) if self.is_invalid() => None,
            (ExprKind::Opaque(..), true) => self.refuse(
                &codes::UNDECLARED_NAME,
                range,
                format!("the declaration of `{}` is missing", self.quote(range)),
            ),
            _ => Some(expr),
        }
    }
}

fn without_argument(name: &str) -> Option<ClauseKind> {
    use ClauseKind::*;
    Some(match name {
        "self" => OnHost(None),
        "async" => Async(None),
        "wait" => Wait { device: None, queues: Vec::new() },
        "gang" => Gang { count: None, dimension: None, chunk: None },
        "worker" => Worker(None),
        "vector" => Vector(None),
        "seq" => Seq,
        "auto" => Auto,
        "independent" => Independent,
        "finalize" => Finalize,
        "if_present" => IfPresent,
        "nohost" => NoHost,
        _ => return None,
    })
}

fn data_clause(name: &str) -> Option<DataClause> {
    use DataClause::*;
    Some(match name {
        "copy" => Copy,
        "copyin" => CopyIn,
        "copyout" => CopyOut { zero: false },
        "create" => Create { zero: false },
        "no_create" => NoCreate,
        "present" => Present,
        "deviceptr" => DevicePtr,
        "attach" => Attach,
        "detach" => Detach,
        "delete" => Delete,
        "self" | "host" => UpdateSelf,
        "device" => UpdateDevice,
        "use_device" => UseDevice,
        "device_resident" => DeviceResident,
        "link" => Link,
        _ => return None,
    })
}
