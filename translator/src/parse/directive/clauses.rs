//! A directive's list of clauses: which are allowed, which conflict, and which apply to our kind of device.

use std::collections::BTreeSet;
use std::mem::discriminant;

use super::grammar::{self, Form, Role};
use crate::parse::tokens::{single, span};
use crate::parse::typer::Typer;
use crate::parse::{codes, suggestion};
use crate::preprocess::TokenKind;
use crate::program::{Clause, ClauseKind, DirectiveKind, Span};

/// Whom the clauses after a `device_type` are for, from the weakest claim on us to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Audience {
    OtherDevices,
    AllDevices,
    UnnamedDevices,
    OurDevice,
}

impl Typer<'_, '_> {
    pub(super) fn clauses(&mut self, form: &'static Form, list: Span) -> Vec<Clause> {
        let tokens = self.tokens;
        let mut read = Vec::new();
        let (mut audience, mut strongest) = (Audience::AllDevices, Audience::AllDevices);
        let (mut token, reported) = (list.start, self.diagnostics.len());
        while token < list.end {
            let argument = (tokens.word(token + 1) == "(").then(|| tokens.inside(token + 1));
            let (first, whole) = (token, span(token, argument.map_or(token + 1, |argument| argument.end + 1)));
            if matches!(tokens.word(first), "," | ";") {
                token += 1;
                continue;
            }
            if !tokens.is(first, TokenKind::Identifier) {
                // It is probably the rest of a clause that has been reported.
                if self.diagnostics.len() > reported {
                    break;
                }
                self.refuse::<()>(
                    &codes::INVALID_CLAUSE,
                    single(first),
                    format!("expected a clause, not `{}`", tokens.word(first)),
                );
                break;
            }
            token = whole.end;
            let Some(name) = self.clause_name(form, first) else { continue };
            let selects_device = matches!(
                form.role,
                Role::Standalone(DirectiveKind::Init | DirectiveKind::Shutdown | DirectiveKind::Set)
            );
            match self.clause(form, name, whole, argument) {
                Some(Clause { kind: ClauseKind::DeviceType(names), .. }) if !selects_device => {
                    audience = names.iter().map(|name| audience_of(name)).max().unwrap_or(Audience::OtherDevices);
                    strongest = strongest.max(audience);
                }
                Some(clause) if audience != Audience::AllDevices && !can_be_device_specific(&clause.kind) => {
                    let error = codes::INVALID_CLAUSE
                        .error(tokens.locate(whole), format!("`{name}` cannot follow `device_type`"));
                    self.diagnostics.push(error.help("move it before the first `device_type` clause"));
                }
                clause => read.extend(clause.map(|clause| (audience, clause))),
            }
        }
        let clauses = for_our_device(read, strongest);
        self.check_conflicts(&clauses);
        clauses
    }

    /// The current spelling of the clause at `token`, or of the one that was meant.
    pub(super) fn clause_name(&mut self, form: &'static Form, token: u32) -> Option<&'static str> {
        let (written, place) = (self.tokens.word(token), || self.tokens.locate(single(token)));
        let name = grammar::current_spelling(written);
        if let Some(name) = form.clauses().find(|&allowed| allowed == name) {
            return Some(name);
        }
        if grammar::is_clause(name) {
            let homes: Vec<_> = grammar::forms_with(name).map(|form| format!("`{}`", form.name)).collect();
            let error = codes::INVALID_CLAUSE.error(place(), format!("`{written}` is not allowed on `{}`", form.name));
            self.diagnostics.push(error.note(format!("it belongs on {}", homes.join(", "))));
            return None;
        }
        let meant = suggestion::nearest(written, form.clauses());
        let advice = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
        let mut error = codes::UNKNOWN_CLAUSE.error(place(), format!("`{written}` is not an OpenACC clause{advice}"));
        if meant.is_none() && form.clauses().next().is_some() {
            let allowed: BTreeSet<_> = form.clauses().collect();
            error = error.note(format!("`{}` takes {}", form.name, Vec::from_iter(allowed).join(", ")));
        }
        self.diagnostics.push(error);
        meant
    }

    fn check_conflicts(&mut self, clauses: &[Clause]) {
        let singular: Vec<_> = clauses.iter().filter(|clause| !is_repeatable(&clause.kind)).collect();
        for (position, clause) in singular.iter().enumerate() {
            let conflicts = |other: &&&Clause| exclude(&other.kind, &clause.kind) || exclude(&clause.kind, &other.kind);
            if let Some(earlier) = singular[..position].iter().find(conflicts) {
                let message = format!("`{}` conflicts with `{}`", self.quote(clause.span), self.quote(earlier.span));
                let error = codes::INVALID_CLAUSE.error(self.tokens.locate(clause.span), message);
                self.diagnostics.push(error.related(self.tokens.locate(earlier.span), "the earlier clause"));
            }
        }
    }
}

fn audience_of(device: &str) -> Audience {
    match device.to_ascii_lowercase().trim_start_matches("acc_device_") {
        "nvidia" | "gpu" | "not_host" | "default" => Audience::OurDevice,
        "*" => Audience::UnnamedDevices,
        _ => Audience::OtherDevices,
    }
}

/// The clauses for `audience`, and the general ones that those do not override.
fn for_our_device(clauses: Vec<(Audience, Clause)>, audience: Audience) -> Vec<Clause> {
    let (general, mut specific): (Vec<_>, Vec<_>) =
        clauses.into_iter().partition(|(whom, _)| *whom == Audience::AllDevices);
    specific.retain(|(whom, _)| *whom == audience);
    let is_overridden = |clause: &Clause| {
        specific.iter().any(|(_, other)| {
            discriminant(&other.kind) == discriminant(&clause.kind)
                || exclude(&other.kind, &clause.kind)
                || exclude(&clause.kind, &other.kind)
        })
    };
    let kept: Vec<_> = general.into_iter().filter(|(_, clause)| !is_overridden(clause)).collect();
    kept.into_iter().chain(specific).map(|(_, clause)| clause).collect()
}

fn can_be_device_specific(clause: &ClauseKind) -> bool {
    use ClauseKind::*;
    !matches!(
        clause,
        Data(..)
            | Private(_)
            | FirstPrivate(_)
            | Reduction(..)
            | If(_)
            | OnHost(_)
            | DefaultNone
            | DefaultPresent
            | IfPresent
    )
}

fn is_repeatable(clause: &ClauseKind) -> bool {
    use ClauseKind::*;
    matches!(clause, Data(..) | Private(_) | FirstPrivate(_) | Reduction(..) | Wait { .. } | DeviceType(_))
}

fn exclude(a: &ClauseKind, b: &ClauseKind) -> bool {
    use ClauseKind::*;
    match (a, b) {
        (Seq, Gang { .. } | Worker(_) | Vector(_) | Auto | Independent)
        | (Auto, Independent)
        | (DefaultNone, DefaultPresent) => true,
        (If(_) | Async(_) | Collapse { .. } | Tile(_) | NumGangs(_) | NumWorkers(_) | VectorLength(_) | Bind(_), _) => {
            discriminant(a) == discriminant(b)
        }
        _ => false,
    }
}
