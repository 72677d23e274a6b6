//! What was added to a loop that a directive asserts to be parallel.

use bstr::ByteSlice;

use super::Reporter;
use crate::analysis::codes;
use crate::analysis::loops::{Lack, Repair};
use crate::analysis::trace::Touch;
use crate::diagnostic::Diagnostic;
use crate::program::Directive;

impl Reporter<'_> {
    /// What several loops of a nest lack is reported once, at the outermost.
    pub(super) fn repairs(&self) -> Vec<Diagnostic> {
        let mut reports = vec![];
        let mut reported: Vec<(usize, &Touch)> = vec![];
        for (id, verdict) in self.region.verdicts.iter().enumerate() {
            let Some((directive, _)) = self.trace.nests[id].directive else { continue };
            let is_fault =
                |repair: &&Repair| verdict.request.is_asserted() || matches!(repair.lack, Lack::Accumulation);
            for repair in verdict.repairs.iter().filter(is_fault) {
                let touch = &self.trace.touches[repair.touch];
                let is_same = |&(outer, known): &(usize, &Touch)| {
                    self.trace.nests[outer].nests.contains(&id) && known.place == touch.place
                };
                if !reported.iter().any(is_same) {
                    reported.push((id, touch));
                    reports.extend(self.repair(id, directive, repair.lack, touch));
                }
            }
        }
        reports
    }

    fn repair(&self, id: usize, directive: &Directive, lack: Lack, touch: &Touch) -> Option<Diagnostic> {
        let (at, name, place) = (self.header(id), self.object_name(touch), self.quote(touch.place));
        let followers = touch.accumulation.iter().flat_map(|sum| &sum.companions).map(|var| format!("`{}`", var.name));
        let followers = followers.collect::<Vec<_>>().join(" and ");
        Some(match lack {
            Lack::Reduction => {
                let op = touch.accumulation.as_ref()?.op.symbol();
                let message = format!("every iteration updates `{place}`, which is in no `reduction` clause");
                let diagnostic = self.mark(codes::MISSING_REDUCTION.warning(at, message), touch, "updated here".into());
                let diagnostic = diagnostic.note(format!("it is taken as a `{op}` reduction"));
                match touch.place.as_var() {
                    _ if !followers.is_empty() => {
                        diagnostic.note(format!("{followers} will follow it, as in serial C"))
                    }
                    Some(_) => self.add_clause(diagnostic, directive, &format!("reduction({op}:{place})")),
                    None => diagnostic.help(format!("accumulate into a scalar in a `reduction({op}:...)` clause")),
                }
            }
            Lack::Companion => {
                let message = format!("no clause keeps {followers} in step with the reduction of `{place}`");
                self.mark(codes::MISSING_REDUCTION.warning(at, message), touch, "reduced here".into())
                    .note("they are reduced together, and ties are broken as in serial C")
                    .help("for other compilers, find the position in a second loop")
            }
            Lack::Accumulation => {
                let message = format!("`{name}` is in a `reduction` clause, but each iteration resets it");
                self.mark(codes::NOT_A_REDUCTION.warning(at, message), touch, "reset here".into())
                    .note("each iteration gets its own copy, as in serial C")
                    .help(format!("write `private({name})` instead, or move the clause to the loop that accumulates"))
            }
            Lack::Operator(op) => {
                let op = op.symbol();
                let message = format!("`{name}` is reduced with `{op}`, but its clause names another operator");
                self.mark(codes::NOT_A_REDUCTION.warning(at, message), touch, "updated here".into())
                    .note("the loop's own operator is used, as in serial C")
                    .help(format!("write `reduction({op}:{name})`"))
            }
            Lack::Induction => {
                let message = format!("each iteration advances `{name}` from the value that the last one left");
                self.mark(codes::CARRIED_INDUCTION.warning(at, message), touch, "advanced here".into())
                    .note("it is computed from the loop's counter instead")
                    .help(format!("compute `{name}` from the counter at the top of the body"))
            }
            Lack::Private => {
                let message =
                    format!("every iteration uses `{name}` as scratch space, but it is in no `private` clause");
                let diagnostic = self.mark(codes::MISSING_PRIVATE.warning(at, message), touch, "written here".into());
                self.add_clause(
                    diagnostic.note("each iteration gets its own copy"),
                    directive,
                    &format!("private({name})"),
                )
            }
            Lack::Atomic { is_proven } => {
                let verb = if is_proven { "update" } else { "may update" };
                let message =
                    format!("several iterations {verb} one element of `{name}`, and the update is not atomic");
                let diagnostic =
                    self.mark(codes::MISSING_ATOMIC.warning(at, message), touch, "this is made atomic".into());
                let otherwise =
                    if is_proven { "" } else { ", or mark the loop `independent` if the elements all differ" };
                let diagnostic = diagnostic.help(format!("put `#pragma acc atomic update` before it{otherwise}"));
                self.make_atomic(diagnostic, touch)
            }
        })
    }

    /// Adds the edit, if the statement starts a line of the user's own.
    fn make_atomic(&self, diagnostic: Diagnostic, touch: &Touch) -> Diagnostic {
        let Some(sum) = touch.accumulation.as_ref() else { return diagnostic };
        let is_written_out = self.unit.text.macro_backtrace(touch.place.span).is_empty();
        let Some(mut line) = self.unit.text.spelling(sum.stmt.span).filter(|_| is_written_out) else {
            return diagnostic;
        };
        let start = line.file.line_start(line.range.start);
        let (before, indent) = line.file.bytes[..line.range.start].split_at(start);
        if !indent.trim().is_empty() {
            return diagnostic;
        }
        let newline = if before.ends_with(b"\r\n") { "\r\n" } else { "\n" };
        line.range = start..start;
        diagnostic.edit(line, format!("#pragma acc atomic update{newline}"))
    }
}
