//! What earlier passes have learnt about a kernel's objects and pointers. Facts only accumulate, so the passes end.

use std::collections::{HashMap, HashSet};

use crate::program::FunctionId;

#[derive(Default)]
pub struct Facts {
    pub binds_nothing: bool,
    needs: HashSet<(Node, Need)>,
    /// The root that each pointer variable leads into, or `None` if it holds addresses.
    pointers: HashMap<Slot, Option<Node>>,
    has_changed: bool,
    /// This pass chose a form that proved impossible, so the pointers that it goes on to print mean nothing.
    is_spoilt: bool,
}

/// Identifies an object by the node of the program that makes it. One variable may be declared in several places.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node(usize);

/// A function, with the roots of its arguments.
pub type Instance = (FunctionId, Vec<Option<Node>>);

/// A pointer variable or a function's result, in the entry point or in one instance of a function.
pub type Slot = (Option<Instance>, Node);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Need {
    Writable,
    /// Atomic additions of `f32`, which has no other useful atomic operation.
    FloatAtomics,
    IntegerAtomics,
    /// Pointers lead into this variable, so it must be an array at module scope.
    Root,
    /// The root is used as more than one type, so it must be an array of words.
    Words,
    /// Pointers into the root are stored or meet other pointers, so they must be addresses.
    Address,
}

impl Node {
    pub fn of<T>(node: &T) -> Node {
        Node(std::ptr::from_ref(node).addr())
    }
}

impl Facts {
    pub fn without_bindings() -> Facts {
        Facts { binds_nothing: true, ..Facts::default() }
    }

    /// True if the pass learnt nothing, so that what it printed stands.
    pub fn end_pass(&mut self) -> bool {
        self.is_spoilt = false;
        !std::mem::take(&mut self.has_changed)
    }

    pub fn needs(&self, object: Node, need: Need) -> bool {
        self.needs.contains(&(object, need))
    }

    pub fn require(&mut self, object: Node, need: Need) {
        if !self.is_spoilt && self.needs.insert((object, need)) {
            self.has_changed = true;
            self.is_spoilt = matches!(need, Need::Root | Need::Words | Need::Address);
        }
    }

    /// True if some private variable has an address.
    pub fn has_frame(&self) -> bool {
        self.needs.iter().any(|&(object, need)| need == Need::Root && self.needs(object, Need::Address))
    }

    pub fn root_of(&self, slot: &Slot) -> Option<Node> {
        self.pointers.get(slot).copied().flatten().filter(|&root| !self.needs(root, Need::Address))
    }

    /// Makes `root` the slot's root, unless it already has another. Returns the one that it has.
    pub fn settle(&mut self, slot: &Slot, root: Option<Node>) -> Option<Node> {
        if !self.is_spoilt && !self.pointers.contains_key(slot) {
            self.pointers.insert(slot.clone(), root);
            self.has_changed = true;
        }
        self.root_of(slot)
    }
}
