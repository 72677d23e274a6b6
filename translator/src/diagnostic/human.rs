//! Diagnostics for people: with the source lines under them, or one line each.

use std::io;
use std::sync::Arc;

use bstr::ByteSlice;
use codespan_reporting::diagnostic::{self as codespan, Label};
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term::termcolor::WriteColor;
use codespan_reporting::term::{self, Config};

use super::{Diagnostic, Severity};
use crate::source::{Location, SourceFile};

/// Writes each diagnostic with its source lines.
pub fn write(out: &mut impl WriteColor, diagnostics: &[Diagnostic]) -> io::Result<()> {
    let mut sources = Sources { files: SimpleFiles::new(), added: Vec::new() };
    for diagnostic in diagnostics {
        let report = sources.report(diagnostic);
        term::emit_to_write_style(out, &Config::default(), &sources.files, &report).map_err(io::Error::other)?;
    }
    Ok(())
}

/// `file:line:col: severity: message [code]`
pub fn short(diagnostic: &Diagnostic) -> String {
    let Diagnostic { severity, code, message, location, .. } = diagnostic;
    let (path, line, column) = (location.file.path.display(), location.line(), location.column());
    let text = format!("{path}:{line}:{column}: {}: {message} [{}]", severity.name(), code.name);
    printable(text).replace(['\r', '\n'], " ")
}

struct Sources {
    files: SimpleFiles<String, String>,
    /// By their ids in `files`.
    added: Vec<Arc<SourceFile>>,
}

impl Sources {
    fn report(&mut self, diagnostic: &Diagnostic) -> codespan::Diagnostic<usize> {
        let severity = match diagnostic.severity {
            Severity::Remark => codespan::Severity::Note,
            Severity::Warning => codespan::Severity::Warning,
            Severity::Error => codespan::Severity::Error,
        };
        let mut labels = vec![self.label(codespan::LabelStyle::Primary, &diagnostic.location, &diagnostic.label)];
        for (location, text) in &diagnostic.related {
            labels.push(self.label(codespan::LabelStyle::Secondary, location, text));
        }
        let notes = diagnostic.notes.iter().map(|note| format!("note: {note}"));
        let help = diagnostic.help.iter().map(|help| format!("help: {help}"));
        codespan::Diagnostic::new(severity)
            .with_code(diagnostic.code.name)
            .with_message(printable(&diagnostic.message))
            .with_labels(labels)
            .with_notes(notes.chain(help).map(printable).collect())
    }

    fn label(&mut self, style: codespan::LabelStyle, location: &Location, text: &str) -> Label<usize> {
        let file = &location.file;
        let id = self.added.iter().position(|added| Arc::ptr_eq(added, file)).unwrap_or_else(|| {
            self.added.push(file.clone());
            self.files.add(printable(file.path.as_os_str().as_encoded_bytes()), printable(&file.bytes))
        });
        let shown = self.files.get(id).expect("the file was added").source();
        let offset = |at: usize| shown.floor_char_boundary(printable(&file.bytes[..at.min(file.bytes.len())]).len());
        Label::new(style, id, offset(location.range.start)..offset(location.range.end)).with_message(printable(text))
    }
}

/// Text that cannot steer a terminal, without its byte order mark.
fn printable(bytes: impl AsRef<[u8]>) -> String {
    let text = bytes.as_ref().to_str_lossy();
    text.trim_start_matches('\u{feff}').replace(|c: char| c.is_control() && !"\t\r\n".contains(c), "\u{fffd}")
}
