//! Makes variables whose names hide nothing that a region uses.

use std::collections::BTreeSet;

use crate::program::{Span, Storage, Type, Unit, Var, Variable};

#[derive(Clone)]
pub struct Names<'u> {
    macros: &'u BTreeSet<&'u [u8]>,
    pub next_id: u32,
    taken: BTreeSet<Vec<u8>>,
}

impl<'u> Names<'u> {
    pub fn new(unit: &Unit, macros: &'u BTreeSet<&'u [u8]>, region: Span, next_id: u32) -> Self {
        let taken = (region.start..region.end).map(|token| unit.text.token(token).to_vec()).collect();
        Names { macros, next_id, taken }
    }

    pub fn reserve(&mut self, var: &Var) {
        self.taken.insert(var.name.clone().into_bytes());
    }

    pub fn fresh(&mut self, stem: &str, ty: impl Into<Type>) -> Var {
        let mut name = stem.to_owned();
        for number in 2.. {
            if !self.macros.contains(name.as_bytes()) && self.taken.insert(name.clone().into_bytes()) {
                break;
            }
            name = format!("{stem}{number}");
        }
        self.variable(name, ty.into())
    }

    /// A variable that takes another's place, under the same name.
    pub fn stand_in(&mut self, var: &Var, ty: Type) -> Var {
        self.variable(var.name.clone(), ty)
    }

    fn variable(&mut self, name: String, ty: Type) -> Var {
        self.next_id += 1;
        let (id, storage) = (self.next_id - 1, Storage::Automatic);
        Var::new(Variable { id, name, ty, storage, span: Span::NONE, declared_length: None })
    }
}

/// `a`, `a and b`, or `a, b and c`, without repeats.
pub fn listed(names: impl IntoIterator<Item = String>) -> String {
    let mut distinct = Vec::new();
    for name in names {
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    match distinct.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => distinct.concat(),
    }
}

/// The same variable, as a kernel declares it when the first value comes later.
pub fn assignable(var: &Var) -> Var {
    Var::new(Variable { ty: var.ty.unqualified(), storage: Storage::Automatic, ..Variable::clone(var) })
}
