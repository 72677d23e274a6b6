//! Studies one compute construct, and answers the questions that reach beyond it into its function.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use super::algebra::{Atom, Meaning, Root};
use super::liveness::{Fate, fate_after, fate_within, names, path_to};
use super::trace::{Touch, Trace};
use super::{Access, Base, Extent, Facts, LoopFacts, RegionFacts, extent, loops};
use crate::program::{
    Compute, DataClause, Directive, DirectiveKind, Expr, ExprKind, Function, Section, Span, Stmt, StmtKind, Var,
};

impl<'f> RegionFacts<'f> {
    pub(super) fn new(facts: &'f Facts<'f>, function: &'f Function, construct: &'f Stmt) -> Self {
        let StmtKind::Construct(directive, _) = &construct.kind else { panic!("a region is a compute construct") };
        let DirectiveKind::Compute(compute) = directive.kind else { panic!("a region is a compute construct") };
        let around = function.body.iter().flat_map(|body| path_to(body, construct.span));
        let in_force =
            around.flat_map(Stmt::as_slice).chain(&facts.calls.unit.globals).filter_map(|stmt| match &stmt.kind {
                StmtKind::Construct(directive, _) if stmt.span.contains(construct.span) => Some(&**directive),
                StmtKind::Directive(directive) if directive.kind == DirectiveKind::Declare => Some(&**directive),
                _ => None,
            });
        let mapped: Vec<_> = in_force.flat_map(Directive::data_sections).collect();
        let device_only = mapped.iter().filter(|(clause, _)| *clause == DataClause::DevicePtr);
        let device_pointers = device_only.filter_map(|(_, section)| section.base.as_var().cloned()).collect();
        let trace = Trace::new(construct, &facts.calls, &facts.aliases, &device_pointers);

        let mut sites: HashMap<Span, Vec<usize>> = HashMap::new();
        for (position, touch) in trace.touches.iter().enumerate().filter(|(_, touch)| !touch.is_register) {
            sites.entry(touch.site().span).or_default().push(position);
        }
        sites.remove(&Span::NONE);
        let named =
            mapped.iter().map(|(_, section)| *section).chain(directive.reductions().map(|(_, section)| section));
        let results =
            named.filter_map(|section| section.base.as_var().filter(|var| names(section, var)).cloned()).collect();
        let mut region = RegionFacts {
            facts,
            function,
            construct,
            directive,
            compute,
            uses: facts.calls.uses(construct),
            extents: trace.element_sizes.keys().map(|&pointer| (pointer, OnceCell::new())).collect(),
            trace,
            sites,
            results,
            verdicts: vec![],
            pins: Default::default(),
        };
        region.verdicts = (0..region.trace.nests.len()).map(|id| loops::judge(&region, id)).collect();
        region.results.extend(region.reduced_variables());
        region
    }

    /// The facts of the `Loop` statement with this span. The loops under a `collapse` or `tile` each have their own.
    /// `provided` holds host tests, which can be made where the construct starts and must all be true.
    ///
    /// # Panics
    ///
    /// If the construct has no such loop.
    pub fn of_loop(&self, span: Span) -> &LoopFacts {
        let id = self.trace.nests.iter().position(|nest| nest.stmt.span == span).expect("the loop is in the construct");
        self.pins.borrow_mut().extend(&self.verdicts[id].pins);
        &self.verdicts[id].facts
    }

    /// Whether the value that `var` has after the statement with this span may be read: later in the construct, or by
    /// the host if the construct copies it out. After the construct's own span: by the code that follows.
    pub fn is_live_after(&self, var: &Var, span: Span) -> bool {
        if span == self.construct.span {
            return self.is_read_by_host(var, &|_| false);
        }
        let is_copied_out = self.compute == Compute::Kernels || var.ty.is_aggregate() || self.results.contains(var);
        let may_be_pointed_to = self.uses.addressed.contains(var) || var.ty.is_aggregate();
        match fate_after(&self.facts.calls, var, span, self.construct, &|_| false) {
            _ if may_be_pointed_to && self.facts.aliases.is_addressed_outside(var, span) => true,
            Fate::Read => true,
            Fate::Overwritten => false,
            Fate::Survives => is_copied_out && self.is_read_by_host(var, &|_| false),
        }
    }

    /// Whether the statement may read the value that `var` has before it.
    pub fn reads_incoming(&self, var: &Var, stmt: &Stmt) -> bool {
        // The construct's own clauses are not part of what it runs.
        let stmt = if stmt.span == self.construct.span { stmt.children().pop().unwrap_or(stmt) } else { stmt };
        if var.ty.is_aggregate() || self.uses.addressed.contains(var) {
            return self.reads_incoming_object(var, stmt);
        }
        fate_within(&self.facts.calls, var, stmt) == Fate::Read
    }

    /// What the construct accesses through `pointer`, the expression of a [`Base::Pointee`].
    pub fn extent(&self, pointer: &Expr) -> Option<Extent> {
        let (extent, pins) = self.extent_of(self.pointer_atom(pointer)?)?;
        self.pins.borrow_mut().extend(pins);
        Some(extent.clone())
    }

    /// The constants, spelt with macros, whose present values any answer so far relied on.
    pub fn pinned(&self) -> Vec<Expr> {
        let atoms = &self.trace.atoms;
        let reached = atoms.support(self.pins.borrow().iter().copied()).into_iter().map(|atom| &atoms[atom]);
        reached
            .filter(|facts| matches!(facts.meaning, Meaning::Macro(..)))
            .filter_map(|facts| facts.expr.clone())
            .collect()
    }

    pub(super) fn pointer_atom(&self, pointer: &Expr) -> Option<Atom> {
        self.extents.keys().copied().find(|&atom| self.trace.atoms[atom].expr.as_ref() == Some(pointer))
    }

    pub(super) fn extent_of(&self, pointer: Atom) -> Option<&(Extent, Vec<Atom>)> {
        self.extents.get(&pointer)?.get_or_init(|| extent::extent(&self.trace, pointer)).as_ref()
    }

    /// Whether a clause's section names what the touch accesses.
    pub(super) fn covers(&self, section: &Section, touch: &Touch) -> bool {
        let mut wholes = std::iter::successors(Some(touch.place), |place| match &place.kind {
            ExprKind::Member(whole, _) | ExprKind::Index(whole, _) | ExprKind::Deref(whole) => Some(&**whole),
            _ => None,
        });
        let is_pointee = section.base.ty.is_pointer() && !section.ranges.is_empty();
        match self.trace.base(&touch.address.root) {
            Base::Variable(var) if section.base.as_var() == Some(&var) => !is_pointee,
            Base::Pointee(pointer) if pointer == section.base => is_pointee,
            _ => {
                touch.call.is_none()
                    && wholes.nth(usize::from(is_pointee)).into_iter().chain(wholes).any(|w| *w == section.base)
            }
        }
    }

    /// Whether anything may read what this loop leaves in an array or a struct.
    pub(super) fn is_object_live_after(&self, var: &Var, nest: usize) -> bool {
        let root = Root::Variable(var.clone());
        let (calls, aliases) = (&self.facts.calls, &self.facts.aliases);
        let only_scratches = |construct: &Stmt| {
            *self.facts.scratch.borrow_mut().entry((construct.span, var.clone())).or_insert_with(|| {
                calls.uses(construct).mentioned.contains(var)
                    && Trace::new(construct, calls, aliases, &BTreeSet::new()).is_scratch(&root, None)
            })
        };
        let is_lost = self.trace.escaped.contains(&root)
            && self.trace.touches.iter().any(|t| self.trace.is_lost(&t.address.root));
        let is_copied_out = self.compute == Compute::Kernels || var.ty.is_aggregate() || self.results.contains(var);
        is_lost
            || !self.trace.is_scratch(&root, Some(nest))
            || is_copied_out && self.is_read_by_host(var, &only_scratches)
    }

    /// [`Self::reads_incoming`] for a variable in memory, whose reads count unless a loop's iteration wrote first.
    fn reads_incoming_object(&self, var: &Var, stmt: &Stmt) -> bool {
        let is_escaped = self.trace.escaped.contains(&Root::Variable(var.clone()));
        let sees_old_value = |access: &Access| match &access.base {
            _ if access.is_write => false,
            Base::Variable(read) => read == var && !self.is_filled_first(var, stmt, access.place.span),
            base => is_escaped && *base == Base::Unknown,
        };
        let is_named = !var.ty.is_aggregate() && fate_within(&self.facts.calls, var, stmt) == Fate::Read;
        is_named && !self.is_filled_first(var, stmt, stmt.span)
            || self.effects(stmt).accesses.iter().any(sees_old_value)
    }

    /// Whether this place lies in a loop, whose body is in the statement, that writes what it reads of the variable.
    fn is_filled_first(&self, var: &Var, stmt: &Stmt, place: Span) -> bool {
        self.trace.nests.iter().enumerate().any(|(id, nest)| {
            let body = nest.body.span;
            body.contains(place)
                && stmt.any(&mut |inner| inner.span == body)
                && self.trace.covers_all(id, &Root::Variable(var.clone())).is_some_and(|pins| pins.is_empty())
        })
    }

    /// The compute constructs that `ignores` accepts are known not to read the variable.
    fn is_read_by_host(&self, var: &Var, ignores: &dyn Fn(&Stmt) -> bool) -> bool {
        let Some(body) = self.function.body.as_ref().filter(|_| !self.uses.declared.contains(var)) else {
            return false;
        };
        match fate_after(&self.facts.calls, var, self.construct.span, body, ignores) {
            _ if self.facts.aliases.is_addressed_outside(var, self.construct.span) => true,
            Fate::Read => true,
            Fate::Overwritten => false,
            Fate::Survives => var.is_global() && self.function.name != "main",
        }
    }

    /// The results of the outermost parallel loops' reductions, which leave the region even if no clause says so.
    fn reduced_variables(&self) -> Vec<Var> {
        let is_wanted = |id: usize| self.verdicts[id].request.wants_parallel();
        let outermost = (0..self.verdicts.len())
            .filter(|&id| is_wanted(id) && !self.trace.enclosing(self.trace.nests[id].parent).any(is_wanted));
        let reductions = outermost.flat_map(|id| &self.verdicts[id].facts.reductions);
        reductions
            .flat_map(|reduction| reduction.target.as_var().into_iter().chain(&reduction.companions))
            .cloned()
            .collect()
    }
}
