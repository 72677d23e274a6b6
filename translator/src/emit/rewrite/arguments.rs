//! Decides whether the edits inside a macro's expansion can be made in the text of its arguments instead.

use super::edits::{Change, Edit};
use crate::preprocess::lex::lexemes;
use crate::preprocess::origin::RegionId;
use crate::preprocess::token::Extent;
use crate::preprocess::{Preprocessed, Span};

/// A part of an argument's text, and one copy of it in the expansion.
pub struct EditedText {
    pub text: Extent,
    pub argument: RegionId,
    pub tokens: Span,
}

/// The outermost edited texts in order, if every copy of each has the same edits and none is stringized or pasted.
/// `edits` are those that begin or end inside `expansion`.
pub fn edited_texts(text: &Preprocessed, expansion: Span, edits: &[&Edit]) -> Option<Vec<EditedText>> {
    let places = edits.iter().map(|edit| {
        let (argument, tokens) = text.spelt_run(edit.span).filter(|_| expansion.contains(edit.span))?;
        let extent = text.covering_text(argument, tokens)?;
        (!text.is_quoted(extent) && fits_in_argument(&edit.change)).then_some(EditedText {
            text: extent,
            argument,
            tokens,
        })
    });
    let mut places: Vec<EditedText> = places.collect::<Option<_>>()?;
    for (edit, place) in edits.iter().zip(&places) {
        let alike =
            edits.iter().zip(&places).filter(|(other, at)| at.text == place.text && other.change == edit.change);
        let (in_all, in_this) =
            alike.fold((0, 0), |(all, this), (_, at)| (all + 1, this + usize::from(at.tokens == place.tokens)));
        if in_all != in_this * count_copies(text, expansion, place.tokens) {
            return None;
        }
    }
    places.sort_by_key(|place| (place.text.start, std::cmp::Reverse(place.text.end)));
    places.dedup_by(|inner, outer| outer.text.contains(inner.text));
    Some(places)
}

/// How often the text of `run` is substituted in the expansion.
fn count_copies(text: &Preprocessed, expansion: Span, run: Span) -> usize {
    let origin = |token| text.locate(Span::of_token(token)).range;
    let first = origin(run.start);
    let count = |span: Span| (span.start..span.end).filter(|&token| origin(token) == first).count();
    count(expansion).div_ceil(count(run))
}

/// False if the new text would end the argument, or holds a preprocessor line.
fn fits_in_argument(change: &Change) -> bool {
    let new = match change {
        Change::Replace(new) => new.to_vec(),
        Change::Wrap { before, after } => [&before[..], b"\n", &after[..]].concat(),
    };
    let depth = lexemes(&new).try_fold(0usize, |depth, lexeme| match &*lexeme.text {
        b"(" => Some(depth + 1),
        b")" => depth.checked_sub(1),
        b"," if depth == 0 => None,
        b"#" => None,
        _ => Some(depth),
    });
    depth == Some(0)
}
