//! Where each variable of a compute construct lives.
//!
//! A scalar stays on the host, and kernels take it by value, unless a clause puts it on the device or one kernel needs
//! what another wrote. Arrays and structs are on the device.

use std::collections::{BTreeMap, BTreeSet};

use super::names::Names;
use crate::plan::{Address, Argument};
use crate::program::{
    Builtin, Compute, DataClause, Directive, Expr, ExprKind, Section, Stmt, StmtKind, Unit, Var, build,
};

#[derive(Debug, Clone, PartialEq)]
pub enum Home {
    /// The host's variable holds the value.
    Host,
    /// The present table has a copy of it.
    Mapped,
    /// It is private to the region, in scratch memory. The variable here points to that memory.
    Scratch(Var),
}

pub struct Environment<'a> {
    compute: Compute,
    homes: BTreeMap<Var, Home>,
    /// The variables from outside that the region uses, in order of use.
    pub outer: Vec<Var>,
    /// The construct's `private` and `firstprivate` clauses.
    pub own: BTreeMap<Var, Own<'a>>,
    device_pointers: BTreeSet<Var>,
}

#[derive(Clone, Copy)]
pub struct Own<'a> {
    pub section: &'a Section,
    pub is_initialised: bool,
}

/// What the rest of the unit may have put on the device.
pub struct Survey {
    /// Variables that some data clause names, or whose address goes to an `acc_` routine.
    named: BTreeSet<Var>,
}

impl Survey {
    pub fn of(unit: &Unit) -> Self {
        use crate::program::DirectiveKind::{Data, Declare, EnterData};
        let named = unit.links.globals.iter().filter(|(_, global)| global.is_in_clause).map(|(var, _)| var.clone());
        let mut survey = Survey { named: named.collect() };
        for root in unit.functions.iter().flat_map(|function| &function.body).chain(&unit.globals) {
            root.walk(&mut |stmt| {
                if let StmtKind::Construct(directive, _) | StmtKind::Directive(directive) = &stmt.kind
                    && matches!(directive.kind, Data | Declare | EnterData)
                {
                    survey
                        .named
                        .extend(directive.data_sections().filter_map(|(_, section)| section.base.as_var().cloned()));
                }
            });
            root.walk_expressions(&mut |expr| {
                if let ExprKind::Call(callee, arguments) = &expr.kind
                    && matches!(callee.kind, ExprKind::Function(id) if unit[id].name.starts_with("acc_"))
                    && let Some(address) = arguments.first().filter(|argument| argument.ty.is_pointer())
                    && let ExprKind::AddressOf(place) = &address.unconverted().kind
                {
                    survey.named.extend(place.as_var().cloned());
                }
            });
        }
        survey
    }
}

impl<'a> Environment<'a> {
    /// `directives` are those in force, ending with the construct's own. `results` are scalars that go back to the host
    /// with no clause, and `in_calls` are the globals that called functions use.
    pub fn new(
        compute: Compute,
        directives: &[&'a Directive],
        outer: Vec<Var>,
        in_calls: &[Var],
        results: &BTreeSet<Var>,
        survey: &Survey,
    ) -> Self {
        let construct = directives[directives.len() - 1];
        let private = construct.private().map(|section| Own { section, is_initialised: false });
        let own: BTreeMap<_, _> = private
            .chain(construct.first_private().map(|section| Own { section, is_initialised: true }))
            .filter_map(|own| Some((own.section.base.as_var()?.clone(), own)))
            .collect();
        let (mut in_clause, mut device_pointers) = (BTreeSet::new(), BTreeSet::new());
        for (clause, section) in directives.iter().flat_map(|directive| directive.data_sections()) {
            let set = if clause == DataClause::DevicePtr { &mut device_pointers } else { &mut in_clause };
            set.extend(section.base.as_var().cloned());
        }
        let is_mapped = |var: &&Var| {
            let may_be_present = (compute == Compute::Kernels || in_calls.contains(var)) && survey.named.contains(var);
            !own.contains_key(var)
                && !var.ty.is_pointer()
                && (var.ty.is_aggregate() || in_clause.contains(var) || results.contains(var) || may_be_present)
        };
        let homes = outer.iter().filter(is_mapped).map(|var| (var.clone(), Home::Mapped)).collect();
        Environment { compute, homes, outer, own, device_pointers }
    }

    pub fn home(&self, var: &Var) -> &Home {
        self.homes.get(var).unwrap_or(&Home::Host)
    }

    pub fn is_on_device(&self, var: &Var) -> bool {
        self.homes.contains_key(var)
    }

    pub fn count_on_device(&self) -> usize {
        self.homes.len()
    }

    pub fn scratch_pointers(&self) -> impl Iterator<Item = &Var> {
        self.homes.values().filter_map(|home| if let Home::Scratch(pointer) = home { Some(pointer) } else { None })
    }

    /// Whether the host sees what the region writes to a variable from outside.
    pub fn keeps_writes(&self, var: &Var) -> bool {
        *self.home(var) == Home::Mapped
            || self.compute == Compute::Kernels && self.outer.contains(var) && !self.own.contains_key(var)
    }

    /// For a pointer in a `private` section, this moves the section.
    pub fn move_to_device(&mut self, var: &Var, names: &mut Names) {
        if self.is_on_device(var) {
            return;
        }
        let home = match self.keeps_writes(var) {
            true => Home::Mapped,
            false => {
                let pointer = var.ty.element().unwrap_or(&var.ty).unqualified().pointer_to();
                Home::Scratch(names.fresh(&format!("{}_on_device", var.name), pointer))
            }
        };
        self.homes.insert(var.clone(), home);
    }

    /// How a kernel receives `var`.
    pub fn argument(&self, var: &Var) -> Argument {
        let value = build::var(var);
        match self.home(var) {
            Home::Host if self.device_pointers.contains(var) => Argument::Pointer(Address::Device(value)),
            Home::Host if var.ty.is_pointer() => Argument::Pointer(Address::Mapped(value)),
            Home::Host => Argument::Value(value),
            Home::Scratch(memory) if var.ty.is_pointer() => {
                let first = self.own.get(var).and_then(|own| own.section.ranges.first()?.first.clone());
                let first = first.filter(|first| first.int_value() != Some(0)).unwrap_or(build::int(0));
                Argument::Pointer(Address::Device(build::sub(build::var(memory), first)))
            }
            _ => Argument::Object(self.address_of(&value)),
        }
    }

    /// The device address of a place whose own address the host can compute.
    pub fn address_of(&self, place: &Expr) -> Address {
        let mut is_device = place.any(&mut |expr| expr.as_var().is_some_and(|var| self.device_pointers.contains(var)));
        let mut place = place.clone();
        place.replace(&mut |expr| {
            let Home::Scratch(memory) = self.home(expr.as_var()?) else { return None };
            is_device = true;
            Some(match expr.ty.element() {
                Some(_) => build::var(memory),
                None => build::expr(ExprKind::Deref(Box::new(build::var(memory))), expr.ty.clone()),
            })
        });
        let is_array = place.ty.is_array() || place.as_var().is_some() && place.ty.is_pointer();
        let pointer = if is_array { place } else { build::address_of(place) };
        if is_device { Address::Device(pointer) } else { Address::Mapped(pointer) }
    }

    /// Whether the host gets the value that the device would: it reads no memory, and calls nothing.
    pub fn host_can_compute(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::AddressOf(place) => self.host_can_locate(place) && place.as_var().is_none(),
            ExprKind::Convert(array) if array.ty.is_array() => self.host_can_locate(array),
            ExprKind::Var(var) => !self.is_on_device(var) && !var.ty.is_aggregate(),
            ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Member(..) | ExprKind::Call(..) => false,
            ExprKind::Builtin(Builtin::OnDevice, _) | ExprKind::String(_) | ExprKind::Opaque(..) => false,
            _ => expr.operands().into_iter().all(|operand| self.host_can_compute(operand)),
        }
    }

    /// Whether the host can compute the address of the host's counterpart of a place.
    pub fn host_can_locate(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Var(var) => *self.home(var) == Home::Mapped,
            ExprKind::Member(record, _) => self.host_can_locate(record),
            ExprKind::Deref(pointer) => self.host_can_compute(pointer),
            ExprKind::Index(base, index) => {
                self.host_can_compute(index)
                    && if base.ty.is_array() { self.host_can_locate(base) } else { self.host_can_compute(base) }
            }
            _ => false,
        }
    }

    /// Whether the host may evaluate `expr` for a guess, reading its own, perhaps stale, copies of scalars and members.
    pub fn host_can_guess(&self, expr: &Expr, is_declared_on_host: &impl Fn(&Var) -> bool) -> bool {
        use crate::program::BinaryOp::{Div, Rem};
        let can_guess = |operand: &Expr| self.host_can_guess(operand, is_declared_on_host);
        match &expr.kind {
            ExprKind::Var(var) => {
                is_declared_on_host(var)
                    && !matches!(self.home(var), Home::Scratch(_))
                    && !self.device_pointers.contains(var)
            }
            ExprKind::Member(record, _) => match &record.kind {
                ExprKind::Deref(pointer) => pointer.as_var().is_some() && can_guess(pointer),
                _ => can_guess(record),
            },
            ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Call(..) => false,
            ExprKind::Binary(Div | Rem, _, divisor) if expr.ty.is_integer() && divisor.int_value().is_none() => false,
            _ => expr.operands().into_iter().all(can_guess),
        }
    }

    pub fn add_device_pointer(&mut self, var: &Var) {
        self.device_pointers.insert(var.clone());
    }

    pub fn is_device_pointer(&self, var: &Var) -> bool {
        self.device_pointers.contains(var)
    }

    /// Whether the host can do a statement's work, which is then only to set scalars and pointers.
    pub fn host_can_run(&self, stmt: &Stmt) -> bool {
        matches!(
            stmt.kind,
            StmtKind::Expr(_)
                | StmtKind::If(..)
                | StmtKind::Block(_)
                | StmtKind::Empty
                | StmtKind::Break
                | StmtKind::Continue
        ) && stmt.expressions().into_iter().all(|expr| self.host_can_compute(expr))
            && stmt.children().into_iter().all(|child| self.host_can_run(child))
    }
}
