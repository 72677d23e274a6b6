//! Diagnostics for programs: plain JSON, and SARIF 2.1.0. Lines and columns count characters from 1, and ends are
//! exclusive.

use std::collections::BTreeMap;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::{Diagnostic, Severity};
use crate::source::Location;

/// An array with an object for each diagnostic.
pub fn json(diagnostics: &[Diagnostic]) -> Value {
    let object = |diagnostic: &Diagnostic| {
        let related = diagnostic.related.iter().map(|(at, label)| json!({ "location": place(at), "label": label }));
        let fix = diagnostic.fix.iter().map(|(at, text)| json!({ "location": place(at), "replacement": text }));
        json!({
            "severity": diagnostic.severity.name(),
            "code": diagnostic.code.name,
            "message": diagnostic.message,
            "location": place(&diagnostic.location),
            "label": diagnostic.label,
            "related": Value::from_iter(related),
            "notes": diagnostic.notes,
            "help": diagnostic.help,
            "fix": Value::from_iter(fix),
        })
    };
    diagnostics.iter().map(object).collect()
}

/// A log with one run, whose rules are the codes that occur.
pub fn sarif(diagnostics: &[Diagnostic]) -> Value {
    let codes: BTreeMap<_, _> = diagnostics.iter().map(|diagnostic| (diagnostic.code.name, diagnostic.code)).collect();
    let rules = codes.values().map(|code| {
        json!({
            "id": code.name,
            "shortDescription": { "text": code.summary },
            "help": { "text": code.explanation, "markdown": code.explanation },
        })
    });
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {
                "driver": { "name": "accport", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules) },
            },
            "columnKind": "unicodeCodePoints",
            "results": Value::from_iter(diagnostics.iter().map(sarif_result)),
        }],
    })
}

fn place(location: &Location) -> Value {
    let end = end_of(location);
    json!({
        "file": location.file.path.to_string_lossy(),
        "line": location.line(),
        "column": location.column(),
        "end_line": end.line(),
        "end_column": end.column(),
    })
}

fn sarif_result(diagnostic: &Diagnostic) -> Value {
    let sentences = [&diagnostic.message].into_iter().chain(&diagnostic.notes).chain(&diagnostic.help);
    let related = diagnostic.related.iter().enumerate().map(|(id, (location, label))| {
        json!({ "id": id, "physicalLocation": physical_location(location), "message": { "text": label } })
    });
    let mut result = json!({
        "ruleId": diagnostic.code.name,
        "level": if diagnostic.severity == Severity::Remark { "note" } else { diagnostic.severity.name() },
        "message": { "text": sentences.map(String::as_str).collect::<Vec<_>>().join("\n") },
        "locations": [{ "physicalLocation": physical_location(&diagnostic.location) }],
        "relatedLocations": Value::from_iter(related),
    });

    let mut replacements: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (location, text) in &diagnostic.fix {
        let replacement = json!({ "deletedRegion": region(location), "insertedContent": { "text": text } });
        replacements.entry(uri(&location.file.path)).or_default().push(replacement);
    }
    if !replacements.is_empty() {
        let change = |(uri, replacements)| json!({ "artifactLocation": { "uri": uri }, "replacements": replacements });
        result["fixes"] = json!([{ "artifactChanges": Value::from_iter(replacements.into_iter().map(change)) }]);
    }
    result
}

fn physical_location(location: &Location) -> Value {
    json!({ "artifactLocation": { "uri": uri(&location.file.path) }, "region": region(location) })
}

fn region(location: &Location) -> Value {
    let end = end_of(location);
    json!({
        "startLine": location.line(),
        "startColumn": location.column(),
        "endLine": end.line(),
        "endColumn": end.column(),
    })
}

fn end_of(location: &Location) -> Location {
    Location::new(location.file.clone(), location.range.end..location.range.end)
}

fn uri(path: &Path) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let scheme = if path.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", percent_encode(path.as_os_str().as_encoded_bytes(), RESERVED))
}
