//! The report on a port: a summary for the terminal, and one HTML page that needs nothing else.

mod page;
mod picture;

use std::collections::BTreeMap;
use std::path::Path;

use bstr::ByteSlice;
use rayon::prelude::*;

use crate::diagnostic::{Diagnostic, Severity, count};
use crate::emit::c::describe;
use crate::emit::rewrite::Rewriter;
use crate::emit::rust::package::{kernel_folder, shader_paths};
use crate::plan::{Action, Mapping, Plan, Region, Site, SiteKind};
use crate::program::{ExprKind, Span, Unit};
use crate::source::Location;
use crate::tree::Tree;
use crate::{Target, emit};

/// The page's place in the port.
pub const PAGE: &str = "accport-report.html";

#[derive(Debug)]
pub struct Report {
    language: &'static str,
    file_count: usize,
    /// What needs a person.
    tasks: Vec<Note>,
    regions: Vec<RegionReport>,
}

#[derive(Debug, Clone, PartialEq)]
struct Note {
    position: String,
    /// `warning [code]`, or the like.
    kind: String,
    message: String,
    help: Option<String>,
}

#[derive(Debug)]
struct RegionReport {
    position: String,
    function: String,
    source: String,
    /// Each piece of the port, under a title.
    port: Vec<(String, String)>,
    /// Each kernel's mapping in words, and its picture.
    kernels: Vec<(String, picture::Picture)>,
    /// A section, what happens to it, and which directive says so.
    transfers: Vec<[String; 3]>,
    notes: Vec<Note>,
}

impl Report {
    pub fn summary(&self) -> String {
        let kernels = count(self.regions.iter().map(|region| region.kernels.len()).sum(), "kernel");
        let (files, regions) = (count(self.file_count, "C file"), count(self.regions.len(), "region"));
        format!(
            "{files} to {}: {regions}, {kernels}; {} for you to look at",
            self.language,
            count(self.tasks.len(), "place")
        )
    }

    /// One line for each thing that needs a person.
    pub fn tasks(&self) -> impl Iterator<Item = String> {
        self.tasks.iter().map(|note| format!("{}: {}", note.position, note.message))
    }

    pub(crate) fn new(planned: &[(Unit, Plan)], tree: &Tree, target: Target, diagnostics: &[Diagnostic]) -> Self {
        let mut by_file: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
        diagnostics.iter().for_each(|found| by_file.entry(&found.location.file.path).or_default().push(found));
        let reporter = Reporter { tree, target, diagnostics: by_file, modules: emit::rust::unit_modules(planned) };
        let of_unit = |(index, (unit, plan)): (usize, &(Unit, Plan))| reporter.regions(index, unit, plan);
        let mut regions: Vec<_> = planned.par_iter().enumerate().flat_map_iter(of_unit).collect();
        // A header's regions come once for each file that includes it.
        let mut seen = std::collections::HashSet::new();
        regions.retain(|region| seen.insert((region.position.clone(), region.source.clone())));

        let mut tasks: Vec<_> = planned.iter().flat_map(|(unit, plan)| reporter.foreign_calls(unit, plan)).collect();
        tasks.dedup();
        tasks.extend(diagnostics.iter().filter(|found| !found.is_optional()).map(|found| reporter.note(found)));
        let language = if target == Target::Sycl { "SYCL" } else { "Rust and WGSL" };
        Report { language, file_count: planned.len(), tasks, regions }
    }
}

struct Reporter<'a> {
    tree: &'a Tree,
    target: Target,
    /// Each file's, in order.
    diagnostics: BTreeMap<&'a Path, Vec<&'a Diagnostic>>,
    modules: Vec<String>,
}

impl Reporter<'_> {
    fn regions(&self, index: usize, unit: &Unit, plan: &Plan) -> Vec<RegionReport> {
        if plan.kernels().next().is_none() {
            return Vec::new();
        }
        let original = Rewriter::new(&unit.text);
        let sycl = (self.target == Target::Sycl).then(|| emit::sycl::rewrite(unit, plan));
        let (mut regions, mut around) = (Vec::new(), Vec::<&Site>::new());
        for site in &plan.sites {
            around.retain(|outer| outer.span.contains(site.span));
            around.push(site);
            let SiteKind::Compute(region) = &site.kind else { continue };
            let location = unit.text.locate(site.span).original();
            let port = match &sycl {
                Some(text) => vec![("SYCL".to_owned(), text.text(site.span).to_string())],
                None => self.shaders(index, region),
            };
            let source = match location.bytes().starts_with(b"#") {
                true => as_written(&location),
                false => format!("{}\n{}", site.text, original.text(Span { start: site.directive.end, ..site.span })),
            };
            regions.push(RegionReport {
                position: self.position(&location),
                function: site.function.map(|id| unit[id].name.clone()).unwrap_or_default(),
                source,
                port,
                kernels: region.kernels().iter().map(|it| (it.summary.clone(), picture::Picture::of(it))).collect(),
                transfers: around.iter().rev().flat_map(|outer| transfers(unit, outer, site)).collect(),
                notes: self.notes_within(&location),
            });
        }
        regions
    }

    fn shaders(&self, index: usize, region: &Region) -> Vec<(String, String)> {
        let folder = kernel_folder(&self.modules[index], self.modules.len());
        let shader = |name: &str| {
            let [path, _] = shader_paths(&folder, name);
            let text = self.tree.files.get(Path::new(&path))?.bytes.to_str_lossy().into_owned();
            Some((path, text))
        };
        region.kernels().iter().filter_map(|kernel| shader(&kernel.name)).collect()
    }

    /// The mappings and the implicit transfers have their own parts of the page.
    fn notes_within(&self, region: &Location) -> Vec<Note> {
        let in_file = self.diagnostics.get(&*region.file.path).map_or(&[][..], Vec::as_slice);
        let before = |offset| in_file.partition_point(|found| found.location.range.start < offset);
        let shown =
            [&crate::schedule::codes::MAPPING, &crate::schedule::codes::IMPLICIT_TRANSFER].map(|code| code.name);
        let within = in_file[before(region.range.start)..before(region.range.end)].iter();
        within
            .filter(|found| found.severity > Severity::Remark || !shown.contains(&found.code.name))
            .map(|found| self.note(found))
            .collect()
    }

    /// A function from elsewhere that gets device addresses was written for another kind of device.
    fn foreign_calls(&self, unit: &Unit, plan: &Plan) -> Vec<Note> {
        let mut notes = Vec::new();
        for site in &plan.sites {
            let (SiteKind::HostData { views, body, .. }, Some(function)) = (&site.kind, site.function) else {
                continue;
            };
            let Some(code) = &unit[function].body else { continue };
            code.walk_expressions(&mut |expr| {
                if let ExprKind::Call(callee, arguments) = &expr.kind
                    && let ExprKind::Function(id) = callee.kind
                    && body.contains(expr.span)
                    && unit[id].body.is_none()
                    && !unit[id].name.starts_with("acc_")
                    && let Some(view) =
                        views.iter().find(|view| arguments.iter().any(|it| it.any(&mut |part| *part == view.host)))
                {
                    notes.push(Note {
                        position: self.position(&unit.text.locate(expr.span).original()),
                        kind: "call under host_data".into(),
                        message: format!("`{}` is given the device address of `{}`", unit[id].name, view.name),
                        help: Some(
                            "a library for CUDA cannot use this address; call its counterpart for the port's device"
                                .into(),
                        ),
                    });
                }
            });
        }
        notes
    }

    fn note(&self, found: &Diagnostic) -> Note {
        let kind = format!("{} [{}]", found.severity.name(), found.code.name);
        Note {
            position: self.position(&found.location),
            kind,
            message: found.message.clone(),
            help: found.help.clone(),
        }
    }

    /// The file's place in the port, so that the page does not depend on where it was made.
    fn position(&self, location: &Location) -> String {
        let path = &location.file.path;
        format!("{}:{}", self.tree.layout.place(path).as_ref().unwrap_or(path).display(), location.line())
    }
}

/// The whole lines, without the indentation that they share. A directive at the margin does not count.
fn as_written(location: &Location) -> String {
    let Location { file, range, .. } = location;
    let end = range.end + file.bytes[range.end..].lines().next().map_or(0, <[u8]>::len);
    let text = file.bytes[file.line_start(range.start)..end].to_str_lossy();
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let code = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let shared = code.map(indentation).min().unwrap_or(0);
    Vec::from_iter(text.lines().map(|line| &line[shared.min(indentation(line))..])).join("\n")
}

/// What `site`, which is the region or stands around it, does with data.
fn transfers(unit: &Unit, site: &Site, region: &Site) -> Vec<[String; 3]> {
    let row = |mapping: &Mapping| {
        let ranges = mapping
            .dimensions
            .iter()
            .map(|it| format!("[{}:{}]", describe(unit, &it.first), describe(unit, &it.count)));
        let is_object = matches!(mapping.base.kind, ExprKind::AddressOf(_));
        let section =
            if is_object { mapping.name.clone() } else { describe(unit, &mapping.base) + &String::from_iter(ranges) };
        let effect = match mapping.action {
            Action::Copy => "to the device and back",
            Action::CopyIn => "to the device",
            Action::CopyOut { .. } => "back to the host",
            Action::Create { .. } => "allocated only",
            Action::Present => "already present",
            Action::NoCreate => "used if present",
            Action::Delete => "released",
            Action::Attach => "attached",
            Action::Detach => "detached",
        };
        let cause = match std::ptr::eq(site, region) {
            true if mapping.is_inferred => "implicit, unless present".into(),
            true => "this region's clause".into(),
            false => format!("data at {}", site.position),
        };
        [section, effect.into(), cause]
    };
    site.mappings().iter().map(row).collect()
}
