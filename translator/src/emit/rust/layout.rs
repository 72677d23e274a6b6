//! Turns tokens into formatted Rust, with the comments and blank lines that a syntax tree has no place for.
//!
//! Each of those stands in the tokens as a call of a marker macro, whose line is replaced after formatting.

use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};

#[derive(Default)]
pub struct Layout {
    lines: Vec<String>,
}

impl Layout {
    /// Stands where a statement or an item could.
    pub fn comment(&mut self, text: &str) -> TokenStream {
        text.lines().map(|line| self.line(format!("// {}", printable(line)).trim_end().to_owned())).collect()
    }

    pub fn blank(&mut self) -> TokenStream {
        self.line(String::new())
    }

    /// Items with a blank line between each two.
    pub fn spaced(&mut self, items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
        let blank = self.blank();
        items.into_iter().filter(|item| !item.is_empty()).map(|item| quote!(#blank #item)).collect()
    }

    pub fn finish(&self, file: TokenStream) -> String {
        let file = syn::parse2(file).expect("the generated Rust is well formed");
        let mut text = String::new();
        for line in prettyplease::unparse(&file).lines() {
            let code = line.trim_start();
            let marker = code.strip_prefix("accport_line!(").and_then(|rest| rest.strip_suffix(");")?.parse().ok());
            match marker.map_or(code, |number: usize| &self.lines[number]) {
                "" if text.is_empty() || text.ends_with("{\n") || text.ends_with("\n\n") => continue,
                "" => {}
                content => text.extend([&line[..line.len() - code.len()], content]),
            }
            text.push('\n');
        }
        text
    }

    fn line(&mut self, text: String) -> TokenStream {
        let number = Literal::usize_unsuffixed(self.lines.len());
        self.lines.push(text);
        quote!(accport_line!(#number);)
    }
}

/// Keeps an expression whole. The formatter puts parentheses around it where it needs them.
pub fn atom(expression: TokenStream) -> TokenStream {
    Group::new(Delimiter::None, expression).into_token_stream()
}

/// A doc comment.
pub fn doc(text: &str) -> TokenStream {
    let lines = text.lines().map(|line| format!(" {}", printable(line)).trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}

pub fn mentions(tokens: &TokenStream, name: &str) -> bool {
    tokens.clone().into_iter().any(|tree| match tree {
        TokenTree::Ident(ident) => ident == name,
        TokenTree::Group(group) => mentions(&group.stream(), name),
        _ => false,
    })
}

/// The words of a C comment, without its marks or indentation.
pub fn comment_text(comment: &[u8]) -> String {
    let comment = String::from_utf8_lossy(comment);
    let lines = comment.lines().map(|line| {
        let line = line.trim();
        line.strip_suffix("*/").unwrap_or(line).trim_start_matches('/').trim_matches('*').trim()
    });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// rustc rejects a carriage return or a change of writing direction in a comment.
fn printable(line: &str) -> String {
    line.replace(|c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), " ")
}
