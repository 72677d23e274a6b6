//! Collects indented lines of C.

use bstr::{BString, ByteSlice};

use super::cat;

const WIDTH: usize = 116;

/// Where a long line may break, best first. It breaks after a comma or a semicolon, and before an operator.
const BREAKS: [&[&str]; 8] = [
    &["; "],
    &[", "],
    &[" ? ", " : "],
    &[" || "],
    &[" && "],
    &[" | ", " ^ ", " & "],
    &[" + ", " - "],
    &[" * ", " / ", " % "],
];

#[derive(Debug, Clone)]
pub struct Writer {
    bytes: BString,
    step: String,
    depth: usize,
    margin: usize,
}

impl Default for Writer {
    fn default() -> Self {
        Writer::new("    ", 0)
    }
}

impl Writer {
    /// `step` is one level of indentation. The text will stand `margin` columns from the left.
    pub fn new(step: &str, margin: usize) -> Self {
        Writer { bytes: BString::default(), step: step.to_owned(), depth: 0, margin }
    }

    /// Writes one or more lines as they are, indented.
    pub fn line(&mut self, text: impl AsRef<[u8]>) {
        for line in text.as_ref().split_str("\n") {
            // White space after a backslash could end up inside a string.
            if !line.is_empty() && !self.bytes.ends_with(b"\\\n") {
                self.bytes.extend(self.step.repeat(self.depth).bytes());
            }
            self.bytes.extend(line);
            self.bytes.push(b'\n');
        }
    }

    /// Writes code, and breaks long lines at their outermost commas or operators.
    pub fn wrapped(&mut self, text: impl AsRef<[u8]>) {
        let text = text.as_ref();
        let room = self.room();
        if text.len() <= room || text.contains(&b'\n') {
            return self.line(text);
        }
        let places = break_places(text);
        let mut start = 0;
        loop {
            let hanging = if start == 0 { String::new() } else { self.step.repeat(2) };
            let limit = start + room - if start == 0 { 0 } else { 8 };
            let later = || places.iter().filter(|place| place.offset > start + 16);
            let best = later().rev().filter(|place| place.offset <= limit).min_by_key(|place| place.cost);
            match best.or_else(|| later().next()).filter(|_| text.len() > limit) {
                Some(place) => {
                    self.line(cat![hanging, text[start..place.offset].trim_ascii()]);
                    start = place.offset;
                }
                None => return self.line(cat![hanging, text[start..].trim_ascii()]),
            }
        }
    }

    /// True if [`Self::wrapped`] would leave this on one line.
    pub fn fits(&self, text: &[u8]) -> bool {
        text.len() <= self.room()
    }

    /// A blank line, unless it would open the text or a block, or follow another.
    pub fn blank(&mut self) {
        if !(self.bytes.is_empty() || self.bytes.ends_with(b"{\n") || self.bytes.ends_with(b"\n\n")) {
            self.bytes.push(b'\n');
        }
    }

    /// Adds to the last line.
    pub fn append(&mut self, text: impl AsRef<[u8]>) {
        self.bytes.pop();
        self.bytes.extend(text.as_ref());
        self.bytes.push(b'\n');
    }

    /// Writes `head {` and indents.
    pub fn open(&mut self, head: impl AsRef<[u8]>) {
        let head = head.as_ref();
        self.wrapped(cat![head, if head.is_empty() { "{" } else { " {" }]);
        self.depth += 1;
    }

    /// Ends the indentation of [`Self::open`] and writes `}` and `tail`.
    pub fn close(&mut self, tail: impl AsRef<[u8]>) {
        self.outdent();
        self.line(cat!["}", tail]);
    }

    /// Closes one block and opens the next, as in `} else {`.
    pub fn reopen(&mut self, head: impl AsRef<[u8]>) {
        self.outdent();
        self.open(cat!["} ", head]);
    }

    pub fn block(&mut self, head: impl AsRef<[u8]>, body: impl FnOnce(&mut Self)) {
        self.open(head);
        body(self);
        self.close("");
    }

    /// `head` and its body, with no braces if that `is_single`.
    pub fn governed(&mut self, head: impl AsRef<[u8]>, is_single: bool, body: impl FnOnce(&mut Self)) {
        if is_single {
            self.wrapped(head);
            self.indented(body);
        } else {
            self.block(head, body);
        }
    }

    pub fn indented(&mut self, body: impl FnOnce(&mut Self)) {
        self.depth += 1;
        body(self);
        self.outdent();
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The text, without a final line end.
    pub fn finish(self) -> BString {
        self.bytes.trim_ascii_end().into()
    }

    fn room(&self) -> usize {
        WIDTH.saturating_sub(self.margin + 4 * self.depth).max(60)
    }

    fn outdent(&mut self) {
        if self.bytes.ends_with(b"\n\n") {
            self.bytes.pop();
        }
        self.depth -= 1;
    }
}

struct BreakPlace {
    offset: usize,
    /// The depth in brackets, then the rank in [`BREAKS`].
    cost: (i32, usize),
}

fn break_places(text: &[u8]) -> Vec<BreakPlace> {
    let (mut places, mut depth, mut quote, mut is_escaped) = (Vec::new(), 0, None, false);
    for (offset, &byte) in text.iter().enumerate() {
        let rest = &text[offset..];
        match (quote, byte) {
            _ if is_escaped => is_escaped = false,
            (Some(_), b'\\') => is_escaped = true,
            (Some(open), _) => quote = (open != byte).then_some(open),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth -= 1,
            _ if rest.starts_with(b"//") || rest.starts_with(b"/*") => break,
            _ => {
                let rank = BREAKS.iter().position(|marks| marks.iter().any(|mark| rest.starts_with(mark.as_bytes())));
                places.extend(rank.map(|rank| BreakPlace { offset: offset + 1, cost: (depth, rank) }));
            }
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn breaks_at_outer_commas_and_never_in_strings() {
        let argument = format!("inner(\"{}\", 1)", "a, b + ".repeat(6));
        let mut out = Writer::default();
        out.wrapped(format!("outer({argument}, {argument}, {argument});"));
        assert_eq!(out.finish(), format!("outer({argument},\n        {argument},\n        {argument});"));
    }
}
