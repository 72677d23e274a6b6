//! The doc comments of generated functions.

use std::fmt::Write;

use super::layout::comment_text;
use crate::emit::c::describe;
use crate::emit::rewrite::Rewriter;
use crate::plan::{Action, Mapping, Site, SiteKind};
use crate::program::{Function, Storage, Unit, Var};

const ERRORS: &str = "\n# Errors\n\nIf an array is shorter than the code needs, data that must be on the\n\
                      device is not, or the device fails.";

/// The user's own comment, what happens to each array, and the kernels.
pub fn of_function(unit: &Unit, text: &Rewriter, function: &Function, sites: &[Site]) -> String {
    let above = text.lines_before(function.span);
    let comment = above.rsplit(|line| line.is_empty()).next().unwrap_or_default();
    let mut doc = comment_text(&bstr::join("\n", comment));
    if !doc.is_empty() {
        doc.push_str("\n\n");
    }
    let file = &unit.text.locate(function.span).file.path;
    let file = file.file_name().unwrap_or_default().to_string_lossy();
    _ = writeln!(doc, "The port of `{}` in `{file}`.\n", function.name);

    let mut items = Vec::new();
    for site in sites {
        let (mappings, kernels) = match &site.kind {
            SiteKind::Compute(region) => (&region.mappings, region.kernels()),
            SiteKind::Data { mappings, .. }
            | SiteKind::EnterData(mappings)
            | SiteKind::ExitData { mappings, .. }
            | SiteKind::Update { mappings, .. } => (mappings, Vec::new()),
            _ => continue,
        };
        let is_callers = |var: &Var| var.storage != Storage::Automatic;
        let arrays = mappings.iter().filter(|mapping| mapping.base.unconverted().as_var().is_some_and(is_callers));
        let kernels = kernels.iter().map(|kernel| format!("The kernel `{}`: {}", kernel.name, kernel.summary));
        for item in arrays.filter_map(|mapping| transfer(unit, mapping)).chain(kernels) {
            if !items.contains(&item) {
                _ = writeln!(doc, "- {item}.");
                items.push(item);
            }
        }
    }
    doc + ERRORS
}

pub fn of_region(function: &Function, site: &Site) -> String {
    format!("The region at `{}`, in `{}`:\n`{}`", site.position, function.name, site.text)
}

fn transfer(unit: &Unit, mapping: &Mapping) -> Option<String> {
    let fate = match mapping.action {
        Action::Copy => "is read and written",
        Action::CopyIn => "is read",
        Action::CopyOut { .. } => "is written",
        Action::Create { .. } => "gets room on the device",
        Action::Present => "must be on the device",
        Action::Delete => "leaves the device",
        Action::NoCreate | Action::Attach | Action::Detach => return None,
    };
    let ranges = mapping.dimensions.iter().map(|range| [&range.first, &range.count].map(|part| describe(unit, part)));
    let ranges: String = ranges.map(|[first, count]| format!("[{first}:{count}]")).collect();
    Some(format!("`{}{ranges}` {fate}", describe(unit, &mapping.base)))
}
