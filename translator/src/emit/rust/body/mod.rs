//! Translates host code to safe Rust, or says what stands in the way.
//!
//! A pointer or an array becomes a `View`, which checks each access and may be copied as freely as a pointer. A
//! number or a struct whose address is needed lives in a `Cell`. How a variable is declared depends on how it is used
//! later, so the code is translated to learn the [`Usage`] before it is translated to be printed.

mod expr;
mod place;
mod site;
mod stmt;

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, TokenStream};
use quote::format_ident;

use super::layout::Layout;
use super::types::Types;
use super::{Expressed, Obstacle};
use crate::emit::c::Namer;
use crate::emit::rewrite::Rewriter;
use crate::plan::Site;
use crate::program::{Scalar, Unit, Var};

#[derive(Default)]
pub struct Usage {
    pub mentioned: BTreeSet<Var>,
    /// Mentioned outside any declaration of it.
    pub free: BTreeSet<Var>,
    pub assigned: BTreeSet<Var>,
    /// The numbers and structs that live in a `Cell`.
    pub addressed: BTreeSet<Var>,
    /// The pointers and arrays through which memory may change.
    written_through: BTreeSet<Var>,
    copied_in: BTreeSet<Var>,
    /// The macros and enumerators that spell integers.
    pub constants: BTreeMap<String, (i128, Scalar)>,
}

pub struct Body<'a, 'u> {
    unit: &'u Unit,
    text: &'a Rewriter<'u>,
    sites: &'a [Site],
    pub types: &'a mut Types<'u>,
    layout: &'a mut Layout,
    names: Namer,
    /// Complete by the last translation.
    pub usage: Usage,
    scope: Vec<Var>,
    /// The loops and sites around the current statement, innermost last.
    enclosing: Vec<Enclosing>,
}

enum Enclosing {
    /// `continue` leaves a labelled block if something must run before the next iteration.
    Loop { label: syn::Lifetime, iteration: Option<syn::Lifetime> },
    /// The variable that holds the site. No jump may leave it, since that would skip its transfers.
    Site(Ident),
}

impl Usage {
    /// Whether a caller must lend a pointer's or an array's elements mutably.
    pub fn may_change(&self, array: &Var) -> bool {
        let is_const = array.ty.element().is_some_and(|element| element.innermost().qualifiers.is_const);
        self.written_through.contains(array) || !is_const && !self.copied_in.contains(array)
    }
}

impl<'a, 'u> Body<'a, 'u> {
    pub fn new(
        unit: &'u Unit,
        text: &'a Rewriter<'u>,
        sites: &'a [Site],
        types: &'a mut Types<'u>,
        layout: &'a mut Layout,
    ) -> Self {
        let (names, usage) = (types.names.clone(), Usage::default());
        Body { unit, text, sites, types, layout, names, usage, scope: Vec::new(), enclosing: Vec::new() }
    }

    /// Runs `translate` with `parameters` in scope. A free variable for which `is_shared` holds lives in a `Cell`.
    pub fn translate(
        &mut self,
        parameters: &[Var],
        is_shared: impl Fn(&Var) -> bool,
        translate: impl Fn(&mut Self) -> Expressed<TokenStream>,
    ) -> Expressed<TokenStream> {
        self.scope = parameters.to_vec();
        self.scoped(&translate)?;
        let Usage { free, assigned, addressed, .. } = &mut self.usage;
        if free.iter().any(|var| var.ty.is_pointer() && assigned.contains(var)) {
            return Err(Obstacle("a change to a global pointer"));
        }
        addressed.extend(free.iter().filter(|var| assigned.contains(var) || is_shared(var)).cloned());
        // A `Cell` changes the form of a loop, and with it what is assigned.
        self.scoped(&translate)?;
        self.scoped(&translate)
    }

    /// Declarations and fresh names end with `inner`.
    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let (depth, names) = (self.scope.len(), self.names.clone());
        let result = inner(self);
        self.scope.truncate(depth);
        self.names = names;
        result
    }

    fn fresh(&mut self, wanted: &str) -> Ident {
        format_ident!("{}", self.names.fresh(&self.types.ident(wanted).to_string()))
    }

    fn mention(&mut self, var: &Var) -> Ident {
        self.usage.mentioned.insert(var.clone());
        if !self.scope.contains(var) {
            self.usage.free.insert(var.clone());
        }
        self.types.ident(&var.name)
    }
}
