//! <complex.h> is another header in C++, and DPC++ cannot compile C's beside its own. The port leaves it out, and takes
//! what it uses of it from the compiler.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::Repair;
use crate::preprocess::lex::{Lexeme, lexemes};
use crate::source::Location;

const FUNCTIONS: &str = "cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog conj cpow cproj \
    creal csin csinh csqrt ctan ctanh";

impl Repair<'_, '_> {
    /// Returns the lines that stand in for the header.
    pub(super) fn complex_header(&mut self) -> String {
        let text = &self.unit.text;
        if !text.files().iter().any(|file| file.is_system && file.path.ends_with("complex.h")) {
            return String::new();
        }
        // A program may `#undef I` and use the name for something else.
        let uses_unit = (0..text.token_count()).any(|token| text.token(token).eq_ignore_ascii_case(b"1.0if"));
        let mut definitions = BTreeSet::new();
        for (position, file) in text.files().iter().enumerate().filter(|(_, file)| !file.is_system) {
            let words: Vec<Lexeme> = lexemes(&file.bytes).collect();
            for (index, word) in words.iter().enumerate() {
                let starts = |pattern: &str| {
                    let wanted = pattern.split(' ').map(str::as_bytes);
                    wanted.clone().eq(words[index..].iter().map(|word| &*word.text).take(wanted.count()))
                };
                let place = |last: usize| Location::new(file.clone(), word.range.start..words[last].range.end);
                match &*word.text {
                    b"#" if starts("# include < complex . h >") => {
                        let line = if position == 0 { "" } else { "#ifndef __cplusplus\n#include <complex.h>\n#endif" };
                        let line_end = if file.bytes.contains_str("\r\n") { "\r\n" } else { "\n" };
                        self.rewriter.respell_text(place(index + 6), line.replace('\n', line_end));
                    }
                    b"complex" if !["complex .", "complex <", "complex >"].into_iter().any(starts) => {
                        self.rewriter.respell_text(place(index), "_Complex");
                    }
                    name => {
                        definitions.extend(str::from_utf8(name).ok().and_then(|name| self.stand_in(name, uses_unit)))
                    }
                }
            }
        }
        let heading = if definitions.is_empty() { "" } else { "\n// From C's <complex.h>.\n" };
        heading.to_owned() + &String::from_iter(definitions)
    }

    fn stand_in(&self, name: &str, uses_unit: bool) -> Option<String> {
        let is_function = |name| FUNCTIONS.split(' ').any(|function| function == name);
        let part = match name {
            "CMPLX" => "double",
            "CMPLXF" => "float",
            "CMPLXL" => "long double",
            "I" | "_Complex_I" if uses_unit => return Some(format!("#define {name} (__extension__ 1.0iF)\n")),
            _ if !name.starts_with('c') || self.unit.syntax.file_scope_names.contains(name) => return None,
            _ if is_function(name) || name.strip_suffix(['f', 'l']).is_some_and(is_function) => {
                return Some(format!("#define {name}(...) __builtin_{name}(__VA_ARGS__)\n"));
            }
            _ => return None,
        };
        Some(format!("#define {name}(x, y) __builtin_complex(({part})(x), ({part})(y))\n"))
    }
}
