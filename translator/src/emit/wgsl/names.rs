//! The one namer. A name stays as the user wrote it unless WGSL, the library or a visible declaration has it.

use std::collections::HashSet;

use naga::keywords::wgsl::{BUILTIN_IDENTIFIERS, RESERVED};

use super::library;

/// What the printer spells itself, and what naga adds to WGSL.
const FIXED: &[&str] = &[
    "main",
    "finish",
    "Args",
    "args",
    "frame",
    "group_id",
    "group_count",
    "global_id",
    "item_index",
    "i16",
    "u16",
    "i64",
    "u64",
    "f64",
    "immediate",
    "binding_array",
];

#[derive(Default)]
pub struct Namer {
    module: HashSet<String>,
    /// The open scopes of each function that is being printed; a callee is printed in the middle of its caller.
    functions: Vec<Vec<HashSet<String>>>,
}

impl Namer {
    pub fn global(&mut self, wanted: &str) -> String {
        let is_local = |name: &str| self.functions.iter().flatten().any(|scope| scope.contains(name));
        let name = first_free(wanted, |name| self.module.contains(name) || is_local(name));
        self.module.insert(name.clone());
        name
    }

    pub fn local(&mut self, wanted: &str) -> String {
        let innermost = self.scopes().len() - 1;
        self.local_in(innermost, wanted)
    }

    /// A name that lasts to the end of the function.
    pub fn function_wide(&mut self, wanted: &str) -> String {
        self.local_in(0, wanted)
    }

    pub fn open_function(&mut self) {
        self.functions.push(vec![HashSet::new()]);
    }

    pub fn close_function(&mut self) {
        self.functions.pop();
    }

    pub fn open_scope(&mut self) {
        self.scopes().push(HashSet::new());
    }

    pub fn close_scope(&mut self) {
        self.scopes().pop();
    }

    fn scopes(&mut self) -> &mut Vec<HashSet<String>> {
        self.functions.last_mut().expect("local names belong to a function")
    }

    fn local_in(&mut self, depth: usize, wanted: &str) -> String {
        let is_local = |name: &str| self.functions.last().into_iter().flatten().any(|scope| scope.contains(name));
        let name = first_free(wanted, |name| self.module.contains(name) || is_local(name));
        self.scopes()[depth].insert(name.clone());
        name
    }
}

/// A name for a member of a struct, which only keywords and its siblings can clash with.
pub fn member(wanted: &str, siblings: &[String]) -> String {
    let is_free = |name: &String| !RESERVED.contains(&name.as_str()) && !siblings.contains(name);
    candidates(wanted).find(is_free).expect("the candidates never end")
}

fn first_free(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let is_reserved = |name: &str| {
        [RESERVED, BUILTIN_IDENTIFIERS, FIXED].iter().any(|list| list.contains(&name)) || library::has(name)
    };
    candidates(wanted).find(|name| !is_taken(name) && !is_reserved(name)).expect("the candidates never end")
}

fn candidates(wanted: &str) -> impl Iterator<Item = String> {
    let legal = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let stem = legal.trim_start_matches('_');
    let stem = if stem.starts_with(char::is_alphabetic) { stem.to_owned() } else { format!("unnamed{stem}") };
    std::iter::once(stem.clone()).chain((2..).map(move |number| format!("{stem}_{number}")))
}
