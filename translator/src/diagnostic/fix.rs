//! Applies the edits that diagnostics carry.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;

use super::{Diagnostic, Severity};
use crate::source::{Location, SourceFile};

pub struct FixedFile {
    pub original: Arc<SourceFile>,
    pub bytes: Vec<u8>,
    pub edit_count: usize,
}

type Edit = (Location, String);

/// The files that the fixes of warnings and errors change. A fix is applied whole or not at all: one that overlaps an
/// earlier fix is left out, and so is one in a file that `may_edit` refuses.
pub fn apply(diagnostics: &[Diagnostic], may_edit: impl Fn(&SourceFile) -> bool) -> Vec<FixedFile> {
    let mut accepted: BTreeMap<&Path, Vec<&Edit>> = BTreeMap::new();
    for diagnostic in diagnostics.iter().filter(|diagnostic| diagnostic.severity > Severity::Remark) {
        let earlier = |edit: &Edit| accepted.get(edit.0.file.path.as_path()).into_iter().flatten();
        let is_repeat = |edit: &Edit| earlier(edit).any(|(at, text)| at.range == edit.0.range && *text == edit.1);
        let overlaps = |edit: &Edit| {
            earlier(edit).any(|(at, _)| at.range.start < edit.0.range.end && edit.0.range.start < at.range.end)
        };
        let new: Vec<_> = diagnostic.fix.iter().filter(|edit| !is_repeat(edit)).collect();
        if new.iter().all(|edit| may_edit(&edit.0.file) && !overlaps(edit)) {
            for edit in new {
                accepted.entry(&edit.0.file.path).or_default().push(edit);
            }
        }
    }
    accepted.into_values().map(splice).collect()
}

fn splice(mut edits: Vec<&Edit>) -> FixedFile {
    edits.sort_by_key(|(at, _)| (at.range.start, at.range.end));
    let original = edits[0].0.file.clone();
    let line_end = if original.bytes.contains_str("\r\n") { "\r\n" } else { "\n" };
    let (mut bytes, mut copied) = (Vec::new(), 0);
    for (at, text) in &edits {
        bytes.extend(&original.bytes[copied..at.range.start]);
        bytes.extend(text.replace("\r\n", "\n").replace('\n', line_end).bytes());
        copied = at.range.end;
    }
    bytes.extend(&original.bytes[copied..]);
    FixedFile { original, bytes, edit_count: edits.len() }
}
