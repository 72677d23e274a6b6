//! Fresh identifiers.

use std::collections::HashSet;
use std::sync::Arc;

use crate::preprocess::TokenKind;
use crate::program::Unit;

/// Gives names that the user's code does not use. A clone is cheap, and serves as an inner scope.
#[derive(Debug, Clone, Default)]
pub struct Namer {
    reserved: Arc<HashSet<Vec<u8>>>,
    given: HashSet<String>,
}

impl Namer {
    /// Avoids the identifiers and the macros of the user's files.
    pub fn new(unit: &Unit) -> Self {
        let text = &unit.text;
        let tokens = (0..text.token_count())
            .filter(|&token| text.kind(token) == TokenKind::Identifier && !text.is_system(token))
            .map(|token| text.token(token));
        let macros = text.user_macro_names();
        Namer { reserved: Arc::new(tokens.chain(macros).map(<[u8]>::to_vec).collect()), given: HashSet::new() }
    }

    /// Keeps a name from being given.
    pub fn reserve(&mut self, name: &str) {
        self.given.insert(name.to_owned());
    }

    pub fn is_free(&self, name: &str) -> bool {
        !self.given.contains(name) && !self.reserved.contains(name.as_bytes())
    }

    /// `wanted`, or else `wanted_2`, `wanted_3` and so on.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        let mut number = 1;
        while !self.is_free(&name) {
            number += 1;
            name = format!("{wanted}_{number}");
        }
        self.reserve(&name);
        name
    }
}
