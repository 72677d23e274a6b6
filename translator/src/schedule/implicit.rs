//! The mappings of what a region uses and no clause names.

use super::environment::Home;
use super::region::Scheduler;
use super::{codes, sections};
use crate::analysis::{Base, Extent};
use crate::plan::{Action, Dimension, Kernel, Mapping};
use crate::program::{ClauseKind, DataClause, Directive, Expr, ExprKind, Section, Span, Stmt, Var, build};

impl Scheduler<'_> {
    pub fn implicit_mappings(&mut self, body: &Stmt, kernels: &[&Kernel]) -> Vec<Mapping> {
        let effects = self.facts.effects(body);
        let mut mappings = Vec::new();
        for var in self.environment.outer.clone() {
            let object = build::var(&var);
            let is_written = effects.writes.contains(&var) && !var.ty.innermost().qualifiers.is_const;
            let is_reached = effects.accesses.iter().any(|access| access.base == Base::Variable(var.clone()));
            let is_passed = kernels.iter().any(|kernel| kernel.receives(&var));
            let is_needed = is_passed || self.located.contains(&var) || is_reached && !self.is_only_private(&var);
            if *self.environment.home(&var) != Home::Mapped || !is_needed || self.clause_maps(&object) {
                continue;
            }
            match sections::length(&object) {
                Some(count) => {
                    mappings.push(self.inferred(&object, Extent { first: build::int(0), count }, is_written))
                }
                None if var.ty.is_array() => {}
                None => {
                    let one = Extent { first: build::int(0), count: build::int(1) };
                    let mapping = self.inferred(&build::address_of(object), one, is_written);
                    mappings.push(Mapping { name: var.name.clone(), ..mapping });
                }
            }
        }

        let mut pointers: Vec<(&Expr, Span, bool)> = Vec::new();
        for access in &effects.accesses {
            let Base::Pointee(pointer) = &access.base else { continue };
            match pointers.iter_mut().find(|(known, ..)| *known == pointer) {
                Some((.., is_written)) => *is_written |= access.is_write,
                None => pointers.push((pointer, access.place.span, access.is_write)),
            }
        }
        // A struct must be on the device before a member of it can be attached.
        pointers.sort_by_key(|(pointer, ..)| depth(pointer));
        for (pointer, first_use, is_written) in pointers {
            let is_elsewhere = |var: &Var| self.environment.is_device_pointer(var) || self.is_only_private(var);
            if self.clause_maps(pointer) || pointer.any(&mut |expr| expr.as_var().is_some_and(is_elsewhere)) {
                continue;
            }
            let declared = || Some(Extent { first: build::int(0), count: sections::length(pointer)? });
            match self.reduced_section(pointer).or_else(|| self.facts.extent(pointer)).or_else(declared) {
                _ if self.default_is(&ClauseKind::DefaultPresent) => {}
                Some(extent) => mappings.push(self.inferred(pointer, extent, is_written)),
                None => self.unmeasured.push((pointer.clone(), first_use)),
            }
        }
        mappings.iter().for_each(|mapping| self.remark_on(mapping));
        mappings
    }

    /// Reports what `default(none)` forbids.
    pub fn check_default_none(&mut self, body: &Stmt, kernels: &[&Kernel]) {
        if !self.default_is(&ClauseKind::DefaultNone) {
            return;
        }
        let mut named: Vec<&Section> = self.directive.reductions().map(|(_, section)| section).collect();
        named
            .extend(self.directives.iter().flat_map(|directive| directive.data_sections()).map(|(_, section)| section));
        for var in body.free_variables().used {
            let is_named =
                self.environment.own.contains_key(&var) || named.iter().any(|section| section.base.mentions(&var));
            let is_constant = var.ty.is_arithmetic() && var.ty.qualifiers.is_const;
            let is_ours = self.unit.messages.buffer.as_ref() == Some(&var);
            if !is_named && !is_constant && !is_ours && kernels.iter().any(|kernel| kernel.receives(&var)) {
                let message = format!("`{}` is in no clause, and the default is `none`", var.name);
                self.diagnostics
                    .push(codes::MISSING_DATA_CLAUSE.error(self.unit.text.locate(self.directive.span), message));
            }
        }
    }

    fn inferred(&self, base: &Expr, Extent { first, count }: Extent, is_written: bool) -> Mapping {
        let is_scalar = matches!(&base.kind, ExprKind::AddressOf(object) if object.ty.is_arithmetic());
        let action = match is_written {
            _ if !is_scalar && self.default_is(&ClauseKind::DefaultPresent) => Action::Present,
            true => Action::Copy,
            false => Action::CopyIn,
        };
        Mapping {
            name: self.describe(base),
            action,
            base: base.clone(),
            dimensions: vec![Dimension { first, count }],
            attaches: sections::attaches(base),
            is_inferred: true,
        }
    }

    /// A `reduction` clause on a section implies a `copy` of that section.
    fn reduced_section(&self, pointer: &Expr) -> Option<Extent> {
        let (_, section) = self.directive.reductions().find(|(_, section)| section.base == *pointer)?;
        let range = section.ranges.first()?;
        Some(Extent { first: range.first.clone().unwrap_or(build::int(0)), count: range.count.clone()? })
    }

    /// Whether a clause in force is sure to have dealt with the array, the object or the pointer's elements.
    fn clause_maps(&self, base: &Expr) -> bool {
        if self.options.managed {
            return false;
        }
        let is_sure = |directive: &&&Directive| {
            std::ptr::eq(**directive, self.directive) || !directive.has(|clause| matches!(clause, ClauseKind::If(_)))
        };
        self.directives.iter().filter(is_sure).flat_map(|directive| directive.data_sections()).any(
            |(clause, section)| {
                let names_elements = !sections::is_bare_pointer(section)
                    || matches!(clause, DataClause::Present | DataClause::NoCreate | DataClause::DevicePtr);
                let names_one = section.ranges.is_empty()
                    && section.base.operands().first() == Some(&base)
                    && base.ty.element().is_some();
                section.base == *base && names_elements && clause != DataClause::Link || names_one
            },
        )
    }

    fn is_only_private(&self, var: &Var) -> bool {
        self.environment.own.get(var).is_some_and(|own| !sections::is_bare_pointer(own.section))
            || self.privatised.contains(var)
    }

    /// The innermost `default` clause decides.
    fn default_is(&self, wanted: &ClauseKind) -> bool {
        let mut clauses = self.directives.iter().rev().flat_map(|directive| directive.clause_kinds());
        let default = clauses.find(|clause| matches!(clause, ClauseKind::DefaultNone | ClauseKind::DefaultPresent));
        let default = default.filter(|_| !self.options.managed);
        default.is_some_and(|clause| std::mem::discriminant(clause) == std::mem::discriminant(wanted))
    }

    fn remark_on(&mut self, mapping: &Mapping) {
        let way = match mapping.action {
            Action::Copy => "to the device and back",
            Action::CopyIn => "to the device",
            _ => return,
        };
        let Dimension { first, count } = &mapping.dimensions[0];
        let range = match mapping.base.kind {
            ExprKind::AddressOf(_) => String::new(),
            _ => format!("[{}:{}]", self.describe(first), self.describe(count)),
        };
        let message = format!("`{}{range}` is copied {way}, unless it is present", mapping.name);
        self.diagnostics.push(codes::IMPLICIT_TRANSFER.remark(self.unit.text.locate(self.directive.span), message));
    }
}

fn depth(path: &Expr) -> usize {
    path.operands().first().map_or(0, |parent| 1 + depth(parent))
}
