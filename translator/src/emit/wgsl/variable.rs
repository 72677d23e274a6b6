//! Declares objects: plain variables, and the *roots* that pointers lead into.
//!
//! A WGSL function cannot take a pointer to storage, nor do arithmetic on any pointer. So whatever is pointed to is an
//! array at module scope, a binding or a private one, and a pointer is an offset in an array that is known statically.

use super::bytes::{Bytes, Memory};
use super::facts::{Need, Node};
use super::place::{At, Place};
use super::printer::Printer;
use super::types::{repr_of, words};
use super::value::{Repr, Value};
use crate::program::{Declarator, Storage, Type, Var};

/// Private variables that have addresses start here, below every device address.
const FRAME_ADDRESS: u64 = 1 << 61;

#[derive(Clone)]
pub struct Root {
    pub name: String,
    /// The type of its elements, which offsets count. Otherwise it is made of words, and offsets count bytes.
    pub cell: Option<Type>,
    /// It is one cell, and not an array.
    pub is_single: bool,
    pub is_private: bool,
    /// Its elements are atomics of this type.
    pub atomic: Option<Repr>,
}

impl Printer<'_> {
    pub fn find(&self, var: &Var) -> Option<&Place> {
        let local = self.body.variables.iter().rev().find(|(other, _)| other == var).map(|(_, place)| place);
        local.or(self.parameters.get(var))
    }

    pub fn lookup(&mut self, var: &Var) -> Place {
        self.find(var).cloned().unwrap_or_else(|| {
            let text = self.refuse(format!("`{}`, which has no copy on the device", var.name)).to_string();
            Place { ty: var.ty.clone(), at: At::Direct { text, owner: Node::of(self.kernel) } }
        })
    }

    pub fn declarator(&mut self, Declarator { var, value }: &Declarator) {
        let is_lasting = var.is_global() && self.body.instance.is_some();
        if is_lasting && (var.storage == Storage::External || self.parameters.contains_key(var)) {
            return;
        }
        self.at(var.span, |this| {
            let value = value.as_ref().map(|value| this.value(value));
            if is_lasting && this.facts.needs(Node::of(var), Need::Writable) && !var.ty.innermost().qualifiers.is_const
            {
                this.refuse(format!("`{}`, a `static` variable that a function changes", var.name));
            }
            this.declare(var, value);
        });
    }

    /// `var` must be the handle in the declaration, which identifies the object.
    pub fn declare(&mut self, var: &Var, value: Option<Value>) {
        let place = self.define(Node::of(var), &var.name, &var.ty, value);
        self.body.variables.push((var.clone(), place));
    }

    pub fn define(&mut self, owner: Node, name: &str, ty: &Type, value: Option<Value>) -> Place {
        if self.facts.needs(owner, Need::Root) {
            let place = self.private_root(owner, name, ty);
            if let Some(value) = value {
                self.store(&place, value);
            }
            return place;
        }
        let slot = (self.body.instance.clone(), owner);
        let value = value.map(|value| if ty.is_pointer() { self.pointer_for(&slot, value) } else { value });
        let type_name = if self.facts.root_of(&slot).is_some() { "i32".to_owned() } else { self.type_name(ty) };
        // A `goto` may pass the declaration, and the variable keeps its value if one comes back.
        let is_hoisted = self.body.jumps.has_labels();
        let name = if is_hoisted { self.names.function_wide(name) } else { self.names.local(name) };
        match value {
            _ if is_hoisted => {
                self.body.hoisted.push(format!("var {name}: {type_name};"));
                self.lines(value.iter().map(|value| format!("{name} = {};", value.bare())).collect());
            }
            None => self.line(format!("var {name}: {type_name};")),
            Some(value) => {
                // naga folds a constant through `let`, and copies an array from one to index it.
                let needs_memory = value.constant.is_some() || repr_of(ty) == Repr::Composite;
                let keyword = if needs_memory || self.facts.needs(owner, Need::Writable) { "var" } else { "let" };
                self.line(format!("{keyword} {name} = {value};"));
            }
        }
        self.named_place(name, owner, ty)
    }

    /// The place of a variable that is no root.
    pub fn named_place(&self, text: String, owner: Node, ty: &Type) -> Place {
        let slot = (self.body.instance.clone(), owner);
        Place {
            ty: ty.clone(),
            at: if ty.is_pointer() { At::Pointer { text, slot } } else { At::Direct { text, owner } },
        }
    }

    /// Declares the binding of an argument that points to `ty`. Returns the size of the unit of its offset.
    pub fn bind(&mut self, root: Node, number: usize, name: &str, ty: &Type) -> u64 {
        let needs = |need| self.facts.needs(root, need);
        let cell = Some(ty.innermost().clone()).filter(|cell| !needs(Need::Words) && self.native_align(cell).is_some());
        let atomic = match cell.as_ref().map_or(Repr::U32, repr_of) {
            repr if needs(Need::IntegerAtomics) => Some(if repr.is_float() { repr.bits() } else { repr }),
            repr => needs(Need::FloatAtomics).then_some(if repr == Repr::F32 { repr } else { Repr::U32 }),
        };
        let space = if needs(Need::Writable) || atomic.is_some() { "storage, read_write" } else { "storage" };
        let element = match (atomic, &cell) {
            (Some(repr), _) => format!("atomic<{}>", repr.name()),
            (None, Some(cell)) => self.type_name(cell),
            (None, None) => "u32".to_owned(),
        };
        let unit = cell.as_ref().map_or(1, |cell| self.size_of(cell));
        let name = self.names.global(name);
        self.globals.push(format!("@group(0) @binding({number}) var<{space}> {name}: array<{element}>;"));
        self.roots.insert(root, Root { name, cell, is_single: false, is_private: false, atomic });
        unit
    }

    /// Declares an array in local memory.
    pub fn share(&mut self, array: &Var) {
        let (root, name, cell) = (Node::of(array), self.names.global(&array.name), array.ty.innermost());
        let is_atomic = [Need::IntegerAtomics, Need::FloatAtomics].into_iter().any(|need| self.facts.needs(root, need));
        let atomic = is_atomic.then(|| if cell.is_float() { repr_of(cell).bits() } else { repr_of(cell) });
        let element = atomic.map_or_else(|| self.type_name(cell), |repr| format!("atomic<{}>", repr.name()));
        let count = self.size_of(&array.ty) / self.size_of(cell).max(1);
        self.globals.push(format!("var<workgroup> {name}: array<{element}, {count}>;"));
        self.roots.insert(root, Root { name, cell: Some(cell.clone()), is_single: false, is_private: false, atomic });
        let at = At::Cell { root, index: Value::int(0, Repr::I32) };
        self.body.variables.push((array.clone(), Place { ty: array.ty.clone(), at }));
    }

    /// No function is recursive, so one object at module scope serves all calls.
    pub fn private_root(&mut self, root: Node, name: &str, ty: &Type) -> Place {
        let is_addressed = self.facts.needs(root, Need::Address);
        if !self.roots.contains_key(&root) {
            let (name, size) = (self.names.global(name), self.size_of(ty));
            let cell = Some(ty.innermost().clone()).filter(|_| !self.facts.needs(root, Need::Words));
            let declaration = match &cell {
                _ if is_addressed => {
                    let address = FRAME_ADDRESS + self.frame_size;
                    self.frame_size += size.max(1).next_multiple_of(16);
                    format!("const {name} = {address:#x}lu; // In `frame`.")
                }
                Some(cell) if ty.is_array() => {
                    let count = (size / self.size_of(cell).max(1)).max(1);
                    format!("var<private> {name}: array<{}, {count}>;", self.type_name(cell))
                }
                Some(cell) => format!("var<private> {name}: {};", self.type_name(cell)),
                None => format!("var<private> {name}: {};", words(size)),
            };
            self.globals.push(declaration);
            self.roots.insert(root, Root { name, cell, is_single: !ty.is_array(), is_private: true, atomic: None });
        }
        let Root { name, cell, .. } = &self.roots[&root];
        let start = Value::int(0, Repr::I32);
        let at = match cell {
            _ if is_addressed => At::Bytes(Bytes::new(Memory::Addresses, Value::new(name, Repr::U64), 8)),
            Some(_) => At::Cell { root, index: start },
            None => At::Bytes(Bytes::new(Memory::Root(root), start, 4)),
        };
        Place { ty: ty.clone(), at }
    }
}
