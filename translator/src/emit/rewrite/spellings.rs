//! Changes of single tokens in the very bytes that spell them, so that the macros that make them keep their names.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use bstr::BString;

use super::Rewriter;
use crate::preprocess::Span;
use crate::source::{Location, SourceFile};

/// By file and start: the end of the old text, and the new text.
#[derive(Default)]
pub struct Spellings(HashMap<*const SourceFile, BTreeMap<usize, (usize, BString)>>);

impl Rewriter<'_> {
    /// As [`Self::replace`], but a token that one of the user's macros makes is changed in that macro's definition.
    pub fn respell(&mut self, token: u32, new: impl Into<BString>) {
        let span = Span::of_token(token);
        let extent = self.text.tokens_in(span)[0].extent;
        let place = self.text.location(extent);
        let is_users = !place.file.is_system && self.text.files().iter().any(|file| Arc::ptr_eq(file, &place.file));
        if is_users && place.bytes() == self.text.token(token) && !self.text.is_quoted(extent) {
            self.respell_text(place, new);
        } else {
            self.replace(span, new);
        }
    }

    /// Changes a word of the user's wherever its bytes are copied. A word that is removed takes a space with it.
    pub fn respell_text(&mut self, word: Location, new: impl Into<BString>) {
        let new = new.into();
        let end = word.range.end + usize::from(new.is_empty() && word.file.bytes.get(word.range.end) == Some(&b' '));
        self.spellings.0.entry(Arc::as_ptr(&word.file)).or_default().insert(word.range.start, (end, new));
    }
}

impl Spellings {
    /// A range of a file's bytes, with the changes. It may start or end at the edge of any token.
    pub fn apply(&self, file: &Arc<SourceFile>, range: Range<usize>) -> Vec<u8> {
        let (mut bytes, mut copied) = (Vec::new(), range.start);
        if let Some(changes) = self.0.get(&Arc::as_ptr(file)) {
            copied = changes.range(..range.start).next_back().map_or(copied, |(_, (end, _))| copied.max(*end));
            for (&start, (end, new)) in changes.range(range.clone()) {
                bytes.extend(file.bytes[copied..start].iter().chain(new.iter()));
                copied = *end;
            }
        }
        bytes.extend(&file.bytes[copied.min(range.end)..range.end]);
        bytes
    }

    /// The new text of the token that is spelt at `place`.
    pub fn of(&self, place: &Location) -> Option<&[u8]> {
        Some(&self.0.get(&Arc::as_ptr(&place.file))?.get(&place.range.start)?.1)
    }
}
