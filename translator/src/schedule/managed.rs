//! `--managed`: the host holds all data between regions, and each region copies what it can reach.
//!
//! Where every subscript is bounded, the inferred mappings are enough. Otherwise the region's pointers become roots,
//! from which the runtime finds whole heap blocks and, if the region loads pointers, the blocks that those lead to.

use super::region::Scheduler;
use super::{codes, sections};
use crate::analysis::{Access, Base};
use crate::plan::{Action, Address, Argument, Kernel, Mapping, Reach, Root};
use crate::program::{Expr, ExprKind, Span, Stmt, Unit};

impl Scheduler<'_> {
    /// Takes over the inferred `mappings`, unless they are enough.
    pub fn reach(&mut self, body: &Stmt, kernels: &[&Kernel], mappings: &mut Vec<Mapping>) -> Option<Reach> {
        let accesses = self.facts.effects(body).accesses;
        let is_shared = |base: &Base| !matches!(base, Base::Variable(var) if !self.environment.is_on_device(var));
        let stores_pointer =
            |access: &&Access| access.is_write && is_shared(&access.base) && self.unit.holds_pointer(&access.place.ty);
        if let Some(access) = accesses.iter().find(stores_pointer) {
            let message = format!("`{}` would take a device's address back to the host", self.describe(&access.place));
            self.diagnostics.push(codes::MANAGED_POINTER.error(self.unit.text.locate(access.place.span), message));
        }

        let arguments = kernels.iter().flat_map(|kernel| &kernel.parameters).filter_map(|it| match &it.argument {
            Argument::Pointer(Address::Mapped(pointer)) => Some(pointer.clone()),
            Argument::Object(Address::Mapped(array)) if array.ty.is_array() => Some(array.clone()),
            _ => None,
        });
        let mut unmeasured: Vec<Expr> = Vec::new();
        for pointer in self.unmeasured.drain(..).map(|(pointer, _)| pointer).chain(arguments) {
            if !unmeasured.contains(&pointer) && mappings.iter().all(|mapping| mapping.base != pointer) {
                unmeasured.push(pointer);
            }
        }
        let is_lost = accesses.iter().any(|access| access.base == Base::Unknown);
        if unmeasured.is_empty() && !is_lost {
            return None;
        }

        let writes = |base: Base| accesses.iter().any(|access| access.is_write && access.base == base);
        let writes_anywhere = writes(Base::Unknown);
        let may_change =
            |base: &Expr| writes_anywhere && base.ty.element().is_some_and(|it| !it.innermost().qualifiers.is_const);
        let measured = mappings.drain(..).map(|mapping| Root {
            is_written: mapping.action == Action::Copy || may_change(&mapping.base),
            section: mapping.dimensions.into_iter().next(),
            base: mapping.base,
        });
        let others = unmeasured.into_iter().map(|base| Root {
            is_written: may_change(&base)
                || writes(Base::Pointee(base.clone()))
                || base.as_var().is_some_and(|array| array.ty.is_array() && writes(Base::Variable(array.clone()))),
            section: self.section_in_clause(&base).and_then(|mapping| mapping.dimensions.into_iter().next()),
            base,
        });
        let roots: Vec<_> = measured.chain(others).collect();
        let follows_pointers = is_lost || roots.iter().any(|root| sections::attaches(&root.base));
        Some(Reach { roots, follows_pointers, writes_anywhere })
    }

    /// A clause still tells the size of memory that is not on the heap.
    fn section_in_clause(&self, base: &Expr) -> Option<Mapping> {
        let clauses = self.directives.iter().rev().flat_map(|directive| directive.data_sections());
        let section = clauses.map(|(_, section)| section).find(|it| it.base == *base && !it.ranges.is_empty())?;
        sections::mapping(self.unit, Action::Copy, section, &mut Vec::new())
    }
}

/// Each mention of an allocator or a data routine, with the function of accport_managed.h that takes its place.
pub fn substitutes(unit: &Unit) -> Vec<(Span, &'static str)> {
    let mut found = Vec::new();
    for root in unit.functions.iter().filter_map(|function| function.own_body()).chain(&unit.globals) {
        root.walk_expressions(&mut |expr| {
            if let ExprKind::Function(id) = expr.kind
                && unit[id].body.is_none()
            {
                found.extend(substitute(&unit[id].name).map(|name| (expr.span, name)));
            }
        });
    }
    found
}

fn substitute(function: &str) -> Option<&'static str> {
    const MOVERS: [&str; 12] = [
        "copyin",
        "pcopyin",
        "present_or_",
        "create",
        "pcreate",
        "copyout",
        "delete",
        "update_",
        "attach",
        "detach",
        "deviceptr",
        "hostptr",
    ];
    let moves_data = |routine: &str| MOVERS.iter().any(|start| routine.starts_with(start));
    Some(match function {
        "malloc" => "managed_malloc",
        "calloc" => "managed_calloc",
        "realloc" => "managed_realloc",
        "aligned_alloc" | "memalign" => "managed_aligned_alloc",
        "posix_memalign" => "managed_posix_memalign",
        "free" => "managed_free",
        "acc_is_present" => "managed_is_present",
        _ if function.strip_prefix("acc_").is_some_and(moves_data) => "managed_address",
        _ => return None,
    })
}
