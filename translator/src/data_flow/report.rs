//! Words the findings, and keeps one for each cause.

use std::collections::HashSet;

use super::codes;
use super::copies::{Cause, Gap, Side};
use super::fix::{Update, section_text};
use crate::diagnostic::Diagnostic;
use crate::emit::c::describe;
use crate::plan::{Mapping, Plan, SiteKind};
use crate::program::{BinaryOp, Expr, ExprKind, Span, Unit};
use crate::source::Location;

pub struct Report<'a> {
    unit: &'a Unit,
    findings: Vec<Finding>,
}

struct Finding {
    place: Span,
    cause: Span,
    name: String,
    diagnostic: Diagnostic,
}

impl<'a> Report<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Report { unit, findings: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.findings.len()
    }

    /// Keeps only the first `count` findings.
    pub fn retract(&mut self, count: usize) {
        self.findings.truncate(count);
    }

    pub fn finish(mut self, plan: &Plan) -> Vec<Diagnostic> {
        for site in &plan.sites {
            let SiteKind::Compute(region) = &site.kind else { continue };
            for (pointer, place) in &region.unmeasured {
                let name = describe(self.unit, pointer);
                let remark = codes::UNKNOWN_EXTENT.remark(self.at(*place), extent_message(&name));
                let remark = remark.note("it must be present when the region starts").help(length_help(&name));
                self.add(*place, *place, name, remark);
            }
        }
        // A fix must be safe every time that control gets there.
        let unfixable = self.findings.iter().filter(|finding| finding.diagnostic.fix.is_empty());
        let unfixable: HashSet<Span> = unfixable.map(|finding| finding.place).collect();
        let (mut places, mut causes) = (HashSet::new(), HashSet::new());
        let firsts = self.findings.into_iter().filter_map(|Finding { place, cause, name, mut diagnostic }| {
            if unfixable.contains(&place) && !std::mem::take(&mut diagnostic.fix).is_empty() {
                diagnostic =
                    diagnostic.help("add an `update` of only the elements that were written: others may be newer here");
            }
            (places.insert((place, name.clone())) & causes.insert((cause, name))).then_some(diagnostic)
        });
        firsts.collect()
    }

    /// `side` reads `place` within a gap of its copy.
    pub fn bad_read(&mut self, side: Side, place: &Expr, gap: &Gap, update: Option<Update>) {
        let (name, at, origin) = (self.name(place), self.at(place.span), self.at(gap.origin));
        let sequel = gap.sequel.map(|span| self.at(span));
        let mut diagnostic = match (gap.cause, side, sequel) {
            (Cause::InFlight, ..) => codes::MISSING_WAIT
                .warning(at, format!("the host reads `{name}` before waiting for it to arrive"))
                .related(origin, "this copies it to the host asynchronously")
                .help("put `#pragma acc wait` before the read"),
            (Cause::Allocated, Side::Host, Some(sequel)) => codes::UNINITIALIZED_READ
                .warning(
                    at,
                    format!("the host reads elements of `{name}` that came from the device, where nothing set them"),
                )
                .related(origin, "the device's copy starts with no values")
                .related(sequel, "and is copied over the host's")
                .help("copy the data in as well, or copy out only what the device writes"),
            (Cause::Allocated, ..) => codes::UNINITIALIZED_READ
                .warning(at, format!("the device reads `{name}` before anything has set it there"))
                .related(origin, "this makes the device's copy, with no values")
                .help("use `copyin` in place of `create`, or `copy` in place of `copyout`"),
            (Cause::WrittenBy(Side::Host), Side::Host, Some(sequel)) => codes::STALE_HOST_READ
                .warning(at, format!("the host reads `{name}` after the device's older copy has overwritten it"))
                .related(origin, "the host writes it here")
                .related(sequel, "this copies the old values back")
                .help("add an `update device` after the write"),
            (Cause::WrittenBy(_), Side::Host, Some(sequel)) => codes::STALE_HOST_READ
                .warning(at, format!("the host reads `{name}`, but what the device wrote to it was never copied back"))
                .related(origin, "the device writes it here")
                .related(sequel, "this drops the device's copy")
                .help("use `copy` in place of `copyin`, or `copyout` in place of `create` or `delete`"),
            (Cause::WrittenBy(_), Side::Host, None) => codes::STALE_HOST_READ
                .warning(at, format!("the host reads `{name}`, but its newest values are on the device"))
                .related(origin, "the device writes it here")
                .help(match gap.pending {
                    Some(_) => "add a `wait` and an `update self` before the read",
                    None => "add an `update self` before the read",
                }),
            (Cause::WrittenBy(_), Side::Device, _) => codes::STALE_DEVICE_READ
                .warning(at, format!("the device reads `{name}`, but its newest values are on the host"))
                .related(origin, "the host writes it here")
                .note("a data clause copies nothing that is already present")
                .help("add an `update device` before the region"),
        };
        if let Some(Update { place, line }) = update {
            diagnostic =
                diagnostic.help(format!("add `{}` before line {}", line.trim(), place.line())).edit(place, line);
        }
        let label = if side == Side::Host { "this reads the host's copy" } else { "this reads the device's copy" };
        self.add(place.span, gap.sequel.unwrap_or(gap.origin), name, diagnostic.label(label));
    }

    /// A synchronous transfer overtakes the asynchronous `write`.
    pub fn early_transfer(&mut self, base: &Expr, origin: Span, write: Span) {
        let name = self.name(base);
        let diagnostic = codes::MISSING_WAIT
            .warning(
                self.at(origin),
                format!("`{name}` is copied to the host while the device may still be writing it"),
            )
            .label("this does not wait for asynchronous work")
            .related(self.at(write), "an `async` region writes it here")
            .help("put `#pragma acc wait` before the copy");
        self.add(origin, write, name, diagnostic);
    }

    pub fn outside_section(&mut self, place: &Expr, origin: Span, mapping: Option<&Mapping>) {
        let name = self.name(place);
        let section = mapping.map_or(format!("the part of `{name}`"), |mapping| {
            format!("`{}`, which is all", section_text(self.unit, mapping))
        });
        let message = format!("`{}` reaches outside {section} that the device has", self.unit.text.quote(place.span));
        let diagnostic = codes::OUTSIDE_SECTION
            .warning(self.at(place.span), message)
            .related(self.at(origin), "it is mapped here")
            .help("widen the section, which is written `[first:count]`");
        self.add(place.span, origin, name, diagnostic);
    }

    pub fn partly_present(&mut self, base: &Expr, origin: Span, earlier: Span) {
        let name = self.name(base);
        let diagnostic = codes::PARTLY_PRESENT
            .warning(self.at(origin), format!("only a part of this section of `{name}` is present"))
            .related(self.at(earlier), "that part is mapped here")
            .help("map all that is needed the first time");
        self.add(origin, earlier, name, diagnostic);
    }

    pub fn not_present(&mut self, base: &Expr, origin: Span) {
        let name = self.name(base);
        let diagnostic = codes::NOT_PRESENT
            .warning(self.at(origin), format!("`{name}` must be on the device here, and it is not"))
            .help("map it first, with `enter data` or a `data` construct");
        self.add(origin, origin, name, diagnostic);
    }

    pub fn shallow_copy(&mut self, pointer: &Expr, place: Span, origin: Span, is_copied: bool) {
        let name = describe(self.unit, pointer);
        let diagnostic = codes::SHALLOW_COPY
            .warning(
                self.at(place),
                format!("the device uses `{name}`, but only the struct that holds the pointer is mapped"),
            )
            .related(self.at(origin), "this copies the pointer, and not what it points to")
            .note(match is_copied {
                true => "accport copies the elements at each run of the region, but other compilers do not",
                false => "the program will stop here",
            })
            .help(format!("name the elements after the struct, as in `copy({name}[0:n])`"));
        self.add(place, origin, name, diagnostic);
    }

    pub fn unknown_extent(&mut self, pointer: &Expr, place: Span) {
        let name = describe(self.unit, pointer);
        let warning = codes::UNKNOWN_EXTENT.warning(self.at(place), extent_message(&name));
        let diagnostic = warning.note("nothing else puts it on the device").help(length_help(&name));
        self.add(place, place, name, diagnostic);
    }

    pub fn unset_pointer(&mut self, pointer: &Expr) {
        let name = self.name(pointer);
        let declaration = pointer.unconverted().as_var().map(|var| var.span);
        let mut diagnostic = codes::UNINITIALIZED_POINTER
            .warning(self.at(pointer.span), format!("`{name}` is mapped before it points to anything"))
            .help("allocate the host's memory first; even `create` needs its address");
        if let Some(declaration) = declaration {
            diagnostic = diagnostic.related(self.at(declaration), "it is declared here with no value");
        }
        self.add(pointer.span, declaration.unwrap_or(pointer.span), name, diagnostic);
    }

    fn add(&mut self, place: Span, cause: Span, name: String, diagnostic: Diagnostic) {
        self.findings.push(Finding { place, cause, name, diagnostic });
    }

    fn at(&self, span: Span) -> Location {
        self.unit.text.locate(span)
    }

    /// The array or the variable that a place or an address lies in.
    fn name(&self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Index(whole, _)
            | ExprKind::Deref(whole)
            | ExprKind::AddressOf(whole)
            | ExprKind::Convert(whole)
            | ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, whole, _) => self.name(whole),
            _ => describe(self.unit, expr),
        }
    }
}

fn extent_message(name: &str) -> String {
    format!("`{name}` is in no data clause, and how much of it the region uses is not known")
}

fn length_help(name: &str) -> String {
    format!("name it with its length, as in `copy({name}[0:n])`, or pass `--managed` if it is on the heap")
}
