//! Decides whether a header is edited in its own file, or written out where it is included.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::edits::{Change, Edits};
use crate::preprocess::origin::RegionId;
use crate::preprocess::{Preprocessed, Span};
use crate::source::SourceFile;

/// The inclusions that cannot be edited in their file: an edit crosses their edge, the file is the system's, or it is
/// included again with other edits.
pub fn inlined(text: &Preprocessed, edits: &Edits) -> HashSet<RegionId> {
    let mut inlined = HashSet::new();
    let mut edited = HashSet::new();
    for edit in edits.all() {
        let ends = [edit.span.start, edit.span.end - 1].map(|token| text.enclosing(Span::of_token(token)));
        for region in ends.into_iter().flat_map(|end| text.ancestors(end)).filter(|&r| text.as_file(r).is_some()) {
            let tokens = text.region(region).tokens;
            if tokens.contains(edit.span) {
                edited.insert(region);
            } else if !edit.span.contains(tokens) {
                inlined.insert(region);
            }
        }
    }
    inlined.extend(edited.into_iter().filter(|&region| region != RegionId::MAIN && !is_editable(text, edits, region)));
    inlined
}

/// The inclusions of a file that gave tokens.
pub fn regions_of<'a>(text: &'a Preprocessed, file: &'a Arc<SourceFile>) -> impl Iterator<Item = RegionId> + 'a {
    text.regions().filter(|&region| text.as_file(region).is_some_and(|id| Arc::ptr_eq(&text.inclusion(id).file, file)))
}

fn is_editable(text: &Preprocessed, edits: &Edits, region: RegionId) -> bool {
    let Some(file) = text.as_file(region).map(|id| &text.inclusion(id).file) else { return false };
    let own = textual_edits(text, edits, region);
    let mut others = regions_of(text, file).filter(|&other| other != region);
    !file.is_system && others.all(|other| own.is_some() && own == textual_edits(text, edits, other))
}

/// The edits of an inclusion as edits of its bytes. None if any depends on what a macro or another header holds.
fn textual_edits<'e>(
    text: &Preprocessed,
    edits: &'e Edits,
    region: RegionId,
) -> Option<Vec<(Range<usize>, &'e Change)>> {
    let textual = edits.within(text.region(region).tokens).map(|edit| {
        let extent = text.covering_text(region, edit.span).filter(|_| text.is_whole_pieces(region, edit.span))?;
        Some((extent.range(), &edit.change))
    });
    textual.collect()
}
