//! Compute constructs: what the device reaches, and whether all of that is mapped.

use std::collections::BTreeSet;

use super::Machine;
use super::accesses::{Touch, Use};
use super::directives::Scope;
use super::transfers::Count;
use crate::data_flow::copies::Queue;
use crate::data_flow::memory::{self, ObjectId};
use crate::plan::{Address, Argument, Region, Site};
use crate::program::{ClauseKind, Directive, Expr, ExprKind, Span, Stmt, StmtKind, Var};

/// A region that is running.
pub struct Launch {
    pub directive: Span,
    pub queue: Option<Queue>,
    /// The objects of which the region has copies of its own.
    pub private: BTreeSet<ObjectId>,
    /// The objects that `default(present)` vouches for, and that are absent.
    pub expected: BTreeSet<ObjectId>,
}

impl<'a> Machine<'a, '_> {
    /// `scope` holds the mappings of the construct's clauses.
    pub(super) fn region(
        &mut self,
        site: &'a Site,
        region: &'a Region,
        directive: &'a Directive,
        body: &'a Stmt,
        mut scope: Scope<'a>,
    ) {
        self.check_unnamed_pointers(region, body);
        let inferred = self.sections(site, true);
        self.open(&mut scope, inferred, Count::Structured);

        let private = self.private_objects(region, directive, body);
        self.read_arguments(region, body, &private);
        let has_default = directive.has(|clause| matches!(clause, ClauseKind::DefaultPresent));
        let is_expected = |id: &ObjectId| matches!(id, ObjectId::Allocation(_));
        let absent = if has_default { self.memory.select(|object| object.copies.is_absent()) } else { Vec::new() };
        let expected = absent.into_iter().filter(is_expected).collect();

        let before = self.fork();
        self.launch = Some(Launch { directive: site.directive, queue: scope.step.queue.clone(), private, expected });
        self.execute(body);
        self.launch = None;
        // One value stands for both copies, so what the device changed is no longer known.
        self.memory.join_values(&before);
        self.close(&scope);
    }

    /// Reports an access by the device to bytes that it has no copy of.
    pub(super) fn check_mapped(&mut self, touch: &Touch<'a>) {
        let id = touch.address.object;
        let Some((launch, object)) = self.launch.as_ref().zip(self.memory.get(id)).filter(|_| !touch.is_guarded) else {
            return;
        };
        match object.copies.known_blocks() {
            [] if launch.expected.contains(&id) => self.miss(touch.place, id, launch.directive),
            [block] if touch.reach.exact_hull().is_some_and(|hull| hull.sticks_out_of(&block.range)) => {
                let site = self.outline.site(block.origin);
                let mapping = site.zip(block.clause).map(|(site, position)| &site.mappings()[position]);
                if site.is_none() || mapping.is_some() {
                    self.report.outside_section(touch.place, block.origin, mapping);
                    self.memory.lose(vec![id]);
                }
            }
            _ => {}
        }
    }

    /// Reports the pointers in no clause that lead to nothing on the device, if that is a fault.
    fn check_unnamed_pointers(&mut self, region: &'a Region, body: &'a Stmt) {
        let inferred =
            region.mappings.iter().filter(|mapping| mapping.is_inferred).map(|mapping| (&mapping.base, None));
        let unmeasured = region.unmeasured.iter().map(|(pointer, first_use)| (pointer, Some(*first_use)));
        for (pointer, unmeasured_use) in inferred.chain(unmeasured) {
            if !self.peek(pointer).address().is_some_and(|address| self.is_absent(address.object)) {
                continue;
            }
            match (self.mapping_of_holder(pointer), unmeasured_use) {
                (Some(origin), _) => {
                    let place = unmeasured_use.or(first_use(body, pointer).map(|expr| expr.span)).unwrap_or(body.span);
                    self.report.shallow_copy(pointer, place, origin, unmeasured_use.is_none());
                }
                (None, Some(place)) => self.report.unknown_extent(pointer, place),
                (None, None) => {}
            }
        }
    }

    /// What mapped the struct of which a pointer is a member.
    fn mapping_of_holder(&mut self, pointer: &'a Expr) -> Option<Span> {
        let is_member = pointer.ty.is_pointer() && matches!(pointer.kind, ExprKind::Member(..));
        let holder = self.locate(Some(pointer).filter(|_| is_member)?)?.object;
        Some(self.memory.get(holder)?.copies.known_blocks().first()?.origin)
    }

    fn private_objects(&mut self, region: &'a Region, directive: &'a Directive, body: &'a Stmt) -> BTreeSet<ObjectId> {
        let mut private: BTreeSet<ObjectId> = body.free_variables().used.iter().map(Into::into).collect();
        let kernels = region.kernels();
        let parameters = || kernels.iter().flat_map(|kernel| &kernel.parameters);
        private.extend(parameters().map(|parameter| ObjectId::from(&parameter.var)));
        let objects = parameters().filter_map(|parameter| {
            if let Argument::Object(address) = &parameter.argument { Some(address) } else { None }
        });
        for address in
            objects.chain(kernels.iter().flat_map(|kernel| &kernel.reductions).map(|reduction| &reduction.target))
        {
            if let Some(var) = mapped_variable(address) {
                private.remove(&var.into());
            }
        }

        let mut directives = vec![directive];
        body.walk(&mut |stmt| {
            if let StmtKind::Construct(directive, _) = &stmt.kind {
                directives.push(directive);
            }
        });
        for section in directives.into_iter().flat_map(|directive| directive.private().chain(directive.first_private()))
        {
            match section.ranges.is_empty() {
                true => private.extend(section.base.enclosing_var().map(ObjectId::from)),
                false => private.extend(self.peek(&section.base).targets()),
            }
        }
        private
    }

    /// The host reads the scalars that kernels take by value, unless the region also assigns them.
    fn read_arguments(&mut self, region: &'a Region, body: &'a Stmt, private: &BTreeSet<ObjectId>) {
        let written = body.free_variables().written;
        for parameter in region.kernels().into_iter().flat_map(|kernel| &kernel.parameters) {
            if let Argument::Value(value) = &parameter.argument
                && let Some(var) = value.as_var().filter(|&var| private.contains(&var.into()) && !written.contains(var))
                && let Some(place) = first_use(body, value)
            {
                self.access(place, Some(&memory::Address::start_of(var)), Use::Read);
            }
        }
    }
}

/// The variable whose copy in the present table holds this address.
fn mapped_variable(address: &Address) -> Option<&Var> {
    let Address::Mapped(pointer) = address else { return None };
    match &pointer.kind {
        ExprKind::AddressOf(place) => place.enclosing_var(),
        _ => pointer.enclosing_var().filter(|_| pointer.ty.is_array()),
    }
}

fn first_use<'a>(body: &'a Stmt, wanted: &Expr) -> Option<&'a Expr> {
    let mut first = None;
    body.walk_expressions(&mut |expr| first = first.or(Some(expr).filter(|&expr| expr == wanted)));
    first
}
