//! The fixed WGSL in `library/`, of which a shader gets only the items that it mentions.
//!
//! Items are separated by blank lines, and a paragraph with no declaration is only a comment. An item is generic if a
//! word of its name is `T` or `OP`: `team_OP_T` provides `team_sum_f64`, with those words replaced throughout. Where
//! several items fit a name, the least generic one wins.

use std::collections::HashSet;
use std::sync::LazyLock;

const FILES: &[&str] = &[
    include_str!("library/launch.wgsl"),
    include_str!("library/memory.wgsl"),
    include_str!("library/reduce.wgsl"),
    include_str!("library/float.wgsl"),
    include_str!("library/exponential.wgsl"),
    include_str!("library/trigonometric.wgsl"),
    include_str!("library/special.wgsl"),
    include_str!("library/complex.wgsl"),
];

const PLACEHOLDERS: &[(&str, &[&str])] = &[
    ("T", &["i32", "u32", "i64", "u64", "f32", "f64", "c32", "c64"]),
    ("OP", &["sum", "product", "max", "min", "and", "or", "xor", "all", "any"]),
];

static ITEMS: LazyLock<Vec<Item>> =
    LazyLock::new(|| FILES.iter().flat_map(|file| file.split("\n\n")).filter_map(Item::parse).collect());

struct Item {
    words: Vec<&'static str>,
    text: &'static str,
}

/// Pairs of a placeholder and its replacement.
type Substitution<'a> = Vec<(&'static str, &'a str)>;

pub fn has(name: &str) -> bool {
    find(name).is_some()
}

/// The items that `code` needs, directly or not, in the library's order.
pub fn items_for(code: &str) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut items = Vec::new();
    let mut unread = vec![code.to_owned()];
    while let Some(code) = unread.pop() {
        for name in identifiers(&code).filter(|&name| seen.insert(name.to_owned())) {
            if let Some((position, substitution)) = find(name) {
                let text = ITEMS[position].instantiate(&substitution);
                unread.push(text.clone());
                items.push((position, text));
            }
        }
    }
    items.sort();
    items.into_iter().map(|(_, text)| text).collect()
}

/// The words of `code` outside comments, other than the names of members after a dot.
pub fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    code.lines()
        .filter_map(|line| line.split("//").next())
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.'))
        .filter_map(|path| path.split('.').next())
        .filter(|word| !word.is_empty())
}

fn find(name: &str) -> Option<(usize, Substitution<'_>)> {
    let words: Vec<&str> = name.split('_').collect();
    let fitting = ITEMS.iter().enumerate().filter_map(|(position, item)| Some((position, item.fit(&words)?)));
    fitting.min_by_key(|(_, substitution)| substitution.len())
}

impl Item {
    fn parse(text: &'static str) -> Option<Item> {
        let declares = |word: &str| matches!(word, "fn" | "const" | "override" | "struct" | "alias" | "var");
        let mut words = identifiers(text).skip_while(|word| !declares(word)).skip(1);
        let name = words.find(|word| !matches!(*word, "private" | "workgroup" | "storage" | "read_write"))?;
        Some(Item { words: name.split('_').collect(), text: text.trim() })
    }

    fn fit<'a>(&self, words: &[&'a str]) -> Option<Substitution<'a>> {
        if words.len() != self.words.len() {
            return None;
        }
        let differences = self.words.iter().zip(words).filter(|(own, word)| own != word);
        differences
            .map(|(own, word)| {
                let allowed = PLACEHOLDERS.iter().any(|(name, values)| name == own && values.contains(word));
                allowed.then_some((*own, *word))
            })
            .collect()
    }

    fn instantiate(&self, substitution: &Substitution) -> String {
        let is_separator = |c: char| !c.is_alphanumeric();
        let pieces = self.text.split_inclusive(is_separator).flat_map(|piece| {
            let (word, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
            [substitution.iter().find(|(name, _)| *name == word).map_or(word, |(_, value)| value), separator]
        });
        pieces.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No program in the corpus need call a function for a slip in it to show.
    #[test]
    fn every_item_that_is_not_generic_is_valid() {
        let is_generic = |item: &&Item| PLACEHOLDERS.iter().any(|(name, _)| item.words.contains(name));
        let names: Vec<String> =
            ITEMS.iter().filter(|item| !is_generic(item)).map(|item| item.words.join("_")).collect();
        let head = "enable wgpu_f64;\nenable wgpu_binding_array;\nvar<private> frame: array<u32, 4>;";
        let source = format!("{head}\n{}", items_for(&names.join(" ")).join("\n"));
        super::super::validate(&source).unwrap_or_else(|report| panic!("{report}"));
    }
}
