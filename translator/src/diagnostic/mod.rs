//! Diagnostics, as data. Each stage keeps its [`Code`]s in its own `codes.rs`.

pub mod fix;
pub mod human;
pub mod machine;
pub mod pages;

use std::collections::HashSet;

use crate::source::Location;

/// A kind of diagnostic, with its page for `accport explain`.
#[derive(Debug)]
pub struct Code {
    /// Stable, in kebab case.
    pub name: &'static str,
    /// One line.
    pub summary: &'static str,
    /// Markdown with no heading: what it means, an example, and the fix.
    pub explanation: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Remark,
    Warning,
    Error,
}

#[derive(Debug, Clone)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: &'static Code,
    /// One line that names the variable, in backquotes.
    pub message: String,
    pub location: Location,
    /// The text under `location`.
    pub label: String,
    pub related: Vec<(Location, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// Edits that `--fix` may apply together without changing what the serial program does.
    pub fix: Vec<(Location, String)>,
}

/// Every code, in order of name.
pub fn codes() -> Vec<&'static Code> {
    let stages = [
        crate::preprocess::codes::ALL,
        crate::parse::codes::ALL,
        crate::link::codes::ALL,
        crate::analysis::codes::ALL,
        crate::schedule::codes::ALL,
        crate::data_flow::codes::ALL,
        crate::emit::sycl::codes::ALL,
        crate::emit::wgsl::codes::ALL,
        crate::tree::codes::ALL,
        crate::verify::codes::ALL,
    ];
    let mut codes = stages.concat();
    codes.sort_by_key(|code| code.name);
    codes
}

/// "1 region", or "2 regions".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

/// Orders by file and place, and drops the repeats that come of a header or a macro being read twice.
pub fn sort(diagnostics: &mut Vec<Diagnostic>) {
    let place = |found: &Diagnostic| (found.location.file.path.clone(), found.location.range.start);
    let mut seen = HashSet::new();
    diagnostics.retain(|found| seen.insert((place(found), found.code.name, found.message.clone())));
    diagnostics.sort_by_cached_key(place);
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Remark => "remark",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

impl Code {
    pub fn error(&'static self, location: Location, message: impl Into<String>) -> Diagnostic {
        self.at(Severity::Error, location, message.into())
    }

    pub fn warning(&'static self, location: Location, message: impl Into<String>) -> Diagnostic {
        self.at(Severity::Warning, location, message.into())
    }

    pub fn remark(&'static self, location: Location, message: impl Into<String>) -> Diagnostic {
        self.at(Severity::Remark, location, message.into())
    }

    fn at(&'static self, severity: Severity, location: Location, message: String) -> Diagnostic {
        let (label, notes, help, fix) = Default::default();
        let frames = location.macros.iter().filter(|frame| !frame.definition.file.is_system);
        let related = frames
            .map(|frame| (frame.definition.original(), format!("in the expansion of `{}`", frame.name)))
            .collect();
        Diagnostic { severity, code: self, message, location: location.original(), label, related, notes, help, fix }
    }
}

impl Diagnostic {
    /// True for the remarks that are shown only on request. What was assumed about a bare loop is always shown.
    pub fn is_optional(&self) -> bool {
        self.severity == Severity::Remark && self.code.name != crate::parse::codes::BARE_LOOP.name
    }

    pub fn label(mut self, text: impl Into<String>) -> Self {
        self.label = text.into();
        self
    }

    pub fn related(mut self, location: Location, text: impl Into<String>) -> Self {
        self.related.push((location.original(), text.into()));
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    pub fn edit(mut self, location: Location, replacement: impl Into<String>) -> Self {
        // An edit of text that the translator added stays there, so it never reaches the user's file.
        let location =
            Some(location.original()).filter(|original| original.bytes() == location.bytes()).unwrap_or(location);
        self.fix.push((location, replacement.into()));
        self
    }
}
