//! In C a tag or an enumerator that is defined inside a struct belongs to the scope outside, so its definition moves there.

use super::Repair;
use crate::emit::c::cat;
use crate::program::Span;

impl Repair<'_, '_> {
    pub(super) fn tags(&mut self) {
        let mut moved = Vec::new();
        for nested in &self.unit.syntax.nested_tags {
            let keyword = nested.definition.start;
            let is_anonymous = self.word(keyword + 1) == b"{";
            let name = match is_anonymous {
                true if self.word(keyword) != b"enum" => continue,
                true => {
                    let first = String::from_utf8_lossy(self.word(keyword + 2)).to_lowercase();
                    let tag = self.namer.fresh(&format!("{first}_enum"));
                    self.rewriter.wrap(Span::of_token(keyword), "", format!(" {tag}"));
                    format!("enum {tag}").into()
                }
                false => self.rewriter.text(Span { start: keyword, end: keyword + 2 }),
            };
            moved.push((nested.outer, cat![self.rewriter.text(nested.definition), ";"]));
            self.rewriter.replace(nested.definition, name);
        }
        for (outer, definition) in moved.into_iter().rev() {
            self.before_declaration(outer, definition);
        }
    }
}
