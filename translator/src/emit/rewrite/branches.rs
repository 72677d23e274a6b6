//! What keeps a port from being silently wrong when its preprocessor lines mean something else: under other flags, or
//! once they are moved out of a replaced span.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::edits::{Change, Edits};
use crate::preprocess::lex::on_one_line;
use crate::preprocess::origin::{RegionId, RegionKind};
use crate::preprocess::outline::{Conditional, LineKind};
use crate::preprocess::token::Extent;
use crate::preprocess::{Preprocessed, Span};
use crate::source::SourceFile;

pub const ERROR: &str = "#error \"this branch was not translated: run accport again with these flags\"\n";

/// The `#error` lines for the branches that the port does not cover, by file and offset.
pub struct Refusals(HashMap<*const SourceFile, BTreeMap<usize, String>>);

impl Refusals {
    pub fn new(text: &Preprocessed, edits: &Edits) -> Self {
        let mut fixed = HashSet::new();
        for edit in edits.all() {
            let file = text.enclosing_file(edit.span);
            let Some(extent) = text.covering_text(file, edit.span) else { continue };
            let keeps_text = matches!(edit.change, Change::Wrap { .. }) && text.is_whole_pieces(file, edit.span);
            find_fixed(text, extent, keeps_text, &mut fixed);
        }
        let mut refusals = HashMap::new();
        for file in text.files().iter().filter(|file| !file.is_system) {
            let lines: &mut BTreeMap<usize, String> = refusals.entry(Arc::as_ptr(file)).or_default();
            for (conditional, index) in text.untaken_branches(file) {
                let is_fixed = fixed.contains(&(Arc::as_ptr(file), conditional.end.start));
                match conditional.branches.get(index) {
                    Some(branch) if is_fixed || branch.hidden_directive.is_some() => {
                        *lines.entry(branch.line.end).or_default() += ERROR;
                    }
                    None if is_fixed && conditional.has_tokens && !asks_for_openacc(file, conditional) => {
                        *lines.entry(conditional.end.start).or_default() += &format!("#else\n{ERROR}");
                    }
                    _ => {}
                }
            }
        }
        Refusals(refusals)
    }

    pub fn within(&self, file: &Arc<SourceFile>, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        let lines = self.0.get(&Arc::as_ptr(file)).map(|lines| lines.range(range));
        lines.into_iter().flatten().map(|(&offset, line)| (offset, line.as_str()))
    }
}

/// The expansions of macros that are defined again later in the same braces. A `#define` is hoisted above the code that
/// replaces its span, so that code cannot use these by name.
pub fn redefined_expansions(text: &Preprocessed) -> HashSet<RegionId> {
    let user_files = text.files().iter().filter(|file| !file.is_system);
    let lines = user_files.flat_map(|file| text.inclusions_of(file)).flat_map(|id| &text.inclusion(id).lines);
    let mut definitions: HashMap<_, Vec<u32>> = HashMap::new();
    for line in lines {
        if let LineKind::Define(name) = line.kind {
            definitions.entry(name).or_default().push(line.token);
        }
    }
    let top_level = LazyCell::new(|| top_level_tokens(text));
    let function_of = |token| top_level.partition_point(|&outside| outside < token);
    let is_redefined = |&region: &RegionId| {
        let RegionKind::Macro { name, .. } = text.region(region).origin.kind else { return false };
        let end = text.region(region).tokens.end;
        let next = definitions.get(&name).and_then(|tokens| tokens.iter().filter(|&&token| token >= end).min());
        next.is_some_and(|&next| function_of(end - 1) == function_of(next))
    };
    let holders = |region| text.ancestors(region).take_while(|&holder| text.as_file(holder).is_none());
    text.regions().filter(is_redefined).flat_map(holders).collect()
}

/// The tokens that no braces are open after.
fn top_level_tokens(text: &Preprocessed) -> Vec<u32> {
    let mut depth = 0;
    let tokens = (0..).zip(text.tokens_in(Span { start: 0, end: text.token_count() }));
    let top_level = tokens.filter(|(_, token)| {
        depth += i32::from(token.is(b'{')) - i32::from(token.is(b'}'));
        depth <= 0
    });
    top_level.map(|(index, _)| index).collect()
}

/// Finds the conditionals whose choice an edit of `extent` builds in, each by its file and its `#endif`.
fn find_fixed(text: &Preprocessed, extent: Extent, keeps_text: bool, fixed: &mut HashSet<(*const SourceFile, usize)>) {
    let inclusion = text.inclusion(extent.inclusion);
    let edited = extent.range();
    let holds = |outer: &Range<usize>, inner: &Range<usize>| outer.start <= inner.start && inner.end <= outer.end;
    for conditional in &inclusion.conditionals {
        let mut lines = conditional.branches.iter().map(|branch| &branch.line).chain([&conditional.end]);
        if lines.any(|line| holds(&edited, line)) && !(keeps_text && holds(&edited, &conditional.range())) {
            fixed.insert((Arc::as_ptr(&inclusion.file), conditional.end.start));
        }
    }
    for line in inclusion.lines.iter().filter(|line| line.range.start < edited.end && edited.start < line.range.end) {
        if let LineKind::Include(Some(header)) = line.kind {
            find_fixed(text, Extent::new(header, 0..text.inclusion(header).file.bytes.len()), keeps_text, fixed);
        }
    }
}

/// True for a conditional that every build of the port enters, since the port defines `_OPENACC`.
fn asks_for_openacc(file: &SourceFile, conditional: &Conditional) -> bool {
    let mut line = on_one_line(&file.bytes[conditional.branches[0].line.clone()]);
    line.retain(|byte| !b" ()".contains(byte));
    matches!(&line[..], b"#ifdef_OPENACC" | b"#ifdefined_OPENACC" | b"#if_OPENACC")
}
