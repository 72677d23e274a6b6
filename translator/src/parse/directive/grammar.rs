//! The directives of OpenACC 3.3, and the clauses that each allows.

use crate::parse::suggestion;
use crate::parse::tokens::Tokens;
use crate::program::{Compute, DirectiveKind};

pub struct Form {
    pub name: &'static str,
    pub role: Role,
    /// Lists of names, separated by spaces.
    clauses: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Governs the next statement.
    Construct(DirectiveKind),
    /// A compute construct and a `loop` in one.
    Combined(Compute),
    Atomic,
    Standalone(DirectiveKind),
    Routine,
}

const DATA: &str = "copy copyin copyout create no_create present deviceptr attach default if async wait device_type";
const SIZES: &str = "num_gangs num_workers vector_length";
const PRIVATE: &str = "private firstprivate reduction";
const LOOP: &str = "collapse gang worker vector seq independent auto tile private reduction device_type";

pub const ATOMIC: Form = Form { name: "atomic", role: Role::Atomic, clauses: &["read write update capture"] };

/// A name comes before any name that it starts with.
const FORMS: &[Form] = {
    use Compute::*;
    use DirectiveKind as Kind;
    use Role::*;
    const fn form(name: &'static str, role: Role, clauses: &'static [&'static str]) -> Form {
        Form { name, role, clauses }
    }
    &[
        form("parallel loop", Combined(Parallel), &[DATA, "self", SIZES, PRIVATE, LOOP]),
        form("serial loop", Combined(Serial), &[DATA, "self", PRIVATE, LOOP]),
        form("kernels loop", Combined(Kernels), &[DATA, "self", SIZES, LOOP]),
        form("parallel", Construct(Kind::Compute(Parallel)), &[DATA, "self", SIZES, PRIVATE]),
        form("serial", Construct(Kind::Compute(Serial)), &[DATA, "self", PRIVATE]),
        form("kernels", Construct(Kind::Compute(Kernels)), &[DATA, "self", SIZES]),
        form("loop", Construct(Kind::Loop), &[LOOP]),
        form("data", Construct(Kind::Data), &[DATA]),
        form("host_data", Construct(Kind::HostData), &["use_device if if_present"]),
        ATOMIC,
        form("enter data", Standalone(Kind::EnterData), &["copyin create attach if async wait"]),
        form("exit data", Standalone(Kind::ExitData), &["copyout delete detach finalize if async wait"]),
        form("update", Standalone(Kind::Update), &["self host device if if_present async wait device_type"]),
        form("wait", Standalone(Kind::Wait), &["async if"]),
        form("cache", Standalone(Kind::Cache), &[]),
        form(
            "declare",
            Standalone(Kind::Declare),
            &["copy copyin copyout create present deviceptr device_resident link"],
        ),
        form("init", Standalone(Kind::Init), &["device_type device_num if"]),
        form("shutdown", Standalone(Kind::Shutdown), &["device_type device_num if"]),
        form("set", Standalone(Kind::Set), &["default_async device_type device_num if"]),
        form("routine", Routine, &["gang worker vector seq bind nohost device_type"]),
    ]
};

/// The name of each directive, with the clauses that it allows.
pub fn directives() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    FORMS.iter().map(|form| (form.name, form.clauses().collect()))
}

/// The directive whose name starts at `token`, if it is spelt right.
pub fn form_at(tokens: &Tokens, token: u32) -> Option<&'static Form> {
    FORMS.iter().find(|form| form.name.split(' ').zip(token..).all(|(word, token)| tokens.word(token) == word))
}

/// The directive that a misspelt name at `token` was meant to be, and the number of words that stand for it.
pub fn meant_at(tokens: &Tokens, token: u32) -> Option<(&'static Form, u32)> {
    let named = |name| FORMS.iter().find(|form| form.name == name);
    let (first, pair) = (tokens.word(token), format!("{} {}", tokens.word(token), tokens.word(token + 1)));
    let pairs = FORMS.iter().map(|form| form.name).filter(|name| name.contains(' '));
    let has_second_word = tokens.name(token + 1).is_some() && !is_clause(tokens.word(token + 1));
    match suggestion::nearest(&pair, pairs).filter(|_| has_second_word) {
        Some(name) => Some((named(name)?, 2)),
        None if matches!(first, "enter" | "exit") => Some((FORMS.iter().find(|form| form.name.starts_with(first))?, 1)),
        None => Some((named(suggestion::nearest(first, FORMS.iter().map(|form| form.name))?)?, 1)),
    }
}

/// The current name of a clause that earlier versions spelt differently.
pub fn current_spelling(clause: &str) -> &str {
    let shortened = clause.strip_prefix("present_or_").or(clause.strip_prefix('p'));
    match shortened {
        Some(name @ ("copy" | "copyin" | "copyout" | "create")) => name,
        _ if clause == "dtype" => "device_type",
        _ => clause,
    }
}

pub fn is_clause(word: &str) -> bool {
    forms_with(current_spelling(word)).next().is_some()
}

/// The directives that allow a clause.
pub fn forms_with(clause: &str) -> impl Iterator<Item = &'static Form> {
    FORMS.iter().filter(move |form| form.allows(clause))
}

impl Form {
    pub fn clauses(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.clauses.iter().flat_map(|list| list.split(' '))
    }

    pub fn allows(&self, clause: &str) -> bool {
        self.clauses().any(|allowed| allowed == clause)
    }

    pub fn word_count(&self) -> u32 {
        self.name.split(' ').count() as u32
    }

    pub fn is_construct(&self) -> bool {
        matches!(self.role, Role::Construct(_) | Role::Combined(_) | Role::Atomic)
    }
}
