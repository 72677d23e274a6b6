//! The page of each code, for `accport explain` and for docs/diagnostics.md.

use super::{Code, codes};

pub fn page(code: &Code) -> String {
    format!("## {}\n\n{}\n\n{}\n", code.name, code.summary, code.explanation.trim())
}

/// An index, and then every page.
pub fn manual() -> String {
    let codes = codes();
    let row = |code: &&Code| format!("| [{0}](#{0}) | {1} |\n", code.name, code.summary.replace('|', r"\|"));
    let rows: String = codes.iter().map(row).collect();
    let pages: Vec<_> = codes.into_iter().map(page).collect();
    format!(
        "# Diagnostics\n\n\
         `accport explain CODE` prints the same pages. This file is generated from each stage's `codes.rs` by\n\
         `scripts/bless`.\n\n\
         | Code | Meaning |\n|---|---|\n{rows}\n{}",
        pages.join("\n")
    )
}
