//! Plans one compute construct.

use std::collections::BTreeSet;

use super::device_code::DeviceCode;
use super::environment::Environment;
use super::names::{self, Names};
use super::sites::Planner;
use super::{Options, codes, loops, sections};
use crate::analysis::{Order, RegionFacts};
use crate::diagnostic::{self, Diagnostic};
use crate::plan::{Flow, HostOp, HostStep, Region};
use crate::program::{Compute, Directive, DirectiveKind, Expr, FunctionId, Span, Stmt, StmtKind, Unit, Var, build};

/// The state that the steps of planning a construct share.
pub struct Scheduler<'a> {
    pub unit: &'a Unit,
    pub facts: &'a RegionFacts<'a>,
    pub device_code: &'a DeviceCode<'a>,
    pub options: Options,
    pub directive: &'a Directive,
    pub body: &'a Stmt,
    /// The `data` and `declare` directives in force, and then the construct's.
    pub directives: Vec<&'a Directive>,
    pub environment: Environment<'a>,
    pub names: Names<'a>,
    pub diagnostics: Vec<Diagnostic>,
    /// The variables that the region declares among its host steps.
    pub declared_on_host: BTreeSet<Var>,
    /// Variables whose device address the host needs, though no kernel takes them.
    pub located: BTreeSet<Var>,
    /// Arrays and sections of which some loop has its own copies.
    pub privatised: BTreeSet<Var>,
    /// See [`Region::unmeasured`].
    pub unmeasured: Vec<(Expr, Span)>,
    /// The host's tests are known to have failed, so loops that rest on one are serial.
    pub tests_failed: bool,
    /// The region cannot be cut apart, and runs as one work-item.
    pub is_indivisible: bool,
}

impl<'a> Planner<'a> {
    pub fn region(
        &mut self,
        function: FunctionId,
        construct: &'a Stmt,
        directive: &'a Directive,
        body: &'a Stmt,
    ) -> Option<Region> {
        let DirectiveKind::Compute(compute) = directive.kind else { return None };
        let reported = self.diagnostics.len();
        self.device_code.check_region(body, self.diagnostics);
        let mut mappings = sections::mappings(self.unit, directive, Some(body), self.diagnostics);
        let facts = self.facts.region(function, construct, self.diagnostics);
        if diagnostic::has_errors(&self.diagnostics[reported..]) {
            return None;
        }

        let in_calls = self.device_code.globals_behind(body);
        let mut outer = body.free_variables().used;
        outer.extend(in_calls.iter().filter(|var| !outer.contains(var)).cloned().collect::<Vec<_>>());
        let mut names = Names::new(self.unit, &self.macros, construct.span, self.next_variable);
        outer.iter().for_each(|var| names.reserve(var));
        let mut results: BTreeSet<_> =
            directive.reductions().filter_map(|(_, section)| section.base.as_var().cloned()).collect();
        find_results(&facts, body, &mut BTreeSet::new(), &mut results);
        let written = facts.effects(body).writes;
        results.extend(in_calls.iter().filter(|var| written.contains(var)).cloned());
        let directives = [&self.visible[..], &[directive]].concat();
        let mut scheduler = Scheduler {
            unit: self.unit,
            facts: &facts,
            device_code: &self.device_code,
            options: self.options,
            directive,
            body,
            environment: Environment::new(compute, &directives, outer, &in_calls, &results, &self.survey),
            directives,
            names,
            diagnostics: Vec::new(),
            declared_on_host: BTreeSet::new(),
            located: BTreeSet::new(),
            privatised: BTreeSet::new(),
            unmeasured: Vec::new(),
            tests_failed: false,
            is_indivisible: compute == Compute::Serial,
        };
        let buffer = self.unit.messages.buffer.as_ref().filter(|buffer| scheduler.environment.outer.contains(buffer));
        buffer.inspect(|buffer| scheduler.environment.add_device_pointer(buffer));
        let mut steps = scheduler.settled_steps(construct, body);
        steps.splice(0..0, buffer.map(|buffer| Flow::Op(HostOp::OpenMessages(buffer.clone()))));
        let on_host = Some(scheduler.on_host(construct, body));

        crate::plan::for_each_kernel_mut(&mut steps, &mut |kernel| {
            let stem = &self.unit[function].name;
            let count = self.kernel_names.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1);
            kernel.name = if *count == 1 { stem.clone() } else { format!("{stem}_{count}") };
            while kernel.name != *stem && self.unit.functions.iter().any(|function| function.name == kernel.name) {
                kernel.name.push('k');
            }
            self.diagnostics.push(codes::MAPPING.remark(self.unit.text.locate(kernel.span), kernel.summary.clone()));
        });
        let kernels = crate::plan::kernels_in(&steps);
        mappings.retain(|_| !self.options.managed);
        mappings.extend(scheduler.implicit_mappings(body, &kernels));
        let reach = self.options.managed.then(|| scheduler.reach(body, &kernels, &mut mappings)).flatten();
        scheduler.check_default_none(body, &kernels);
        scheduler.report_unspread(body, &kernels, false);
        self.next_variable = scheduler.names.next_id;
        self.diagnostics.append(&mut scheduler.diagnostics);
        Some(Region { mappings, reach, steps, on_host, pinned: facts.pinned(), unmeasured: scheduler.unmeasured })
    }
}

impl Scheduler<'_> {
    /// An expression, for a message or a name.
    pub fn describe(&self, expr: &Expr) -> String {
        crate::emit::c::describe(self.unit, expr)
    }

    /// Binding a kernel may move a variable to the device, which changes what the host can do. So this repeats until
    /// nothing moves.
    fn settled_steps(&mut self, construct: &Stmt, body: &Stmt) -> Vec<HostStep> {
        let body = loops::with_atomic_updates(self.facts, body);
        self.move_own_arrays_to_device();
        loop {
            let before = (self.environment.count_on_device(), self.is_indivisible);
            let names = self.names.clone();
            self.diagnostics.clear();
            self.declared_on_host.clear();
            let mut steps = self.scratch_for_outer_variables();
            steps.extend(self.split(&body));
            if before == (self.environment.count_on_device(), self.is_indivisible) {
                let written = crate::plan::as_serial(&steps).free_variables().written;
                let (save, restore) = self.preserve(construct, &written);
                return save
                    .into_iter()
                    .map(Flow::Plain)
                    .chain(steps)
                    .chain(restore.into_iter().map(Flow::Plain))
                    .collect();
            }
            // The next round may use the same names, but for those of the scratch memory that has been decided on.
            let next_id = self.names.next_id;
            self.names = names;
            self.names.next_id = next_id;
            self.environment.scratch_pointers().for_each(|pointer| self.names.reserve(pointer));
        }
    }

    fn on_host(&mut self, construct: &Stmt, body: &Stmt) -> Stmt {
        let (save, restore) = self.preserve(construct, &self.facts.effects(body).writes);
        if save.is_empty() { body.clone() } else { build::block([save, vec![body.clone()], restore].concat()) }
    }

    /// Statements that save and restore those of the `written` scalars that are private to the region.
    fn preserve(&mut self, construct: &Stmt, written: &BTreeSet<Var>) -> (Vec<Stmt>, Vec<Stmt>) {
        let environment = &self.environment;
        let is_private = |var: &&Var| {
            environment.outer.contains(var)
                && !environment.keeps_writes(var)
                && !var.ty.is_array()
                && !var.ty.qualifiers.is_const
        };
        let needed = written.iter().filter(is_private).filter(|var| self.facts.is_live_after(var, construct.span));
        needed
            .map(|var| {
                let saved = self.names.fresh(&format!("saved_{}", var.name), names::assignable(var).ty.clone());
                (build::declare(&saved, Some(build::var(var))), build::assign(build::var(var), build::var(&saved)))
            })
            .unzip()
    }
}

/// Scalars that the outermost parallel loops reduce, or that atomics update: the host expects to see those.
fn find_results(facts: &RegionFacts, stmt: &Stmt, private: &mut BTreeSet<Var>, results: &mut BTreeSet<Var>) {
    let outside = private.clone();
    match &stmt.kind {
        StmtKind::Atomic(atomic) => {
            results.extend(atomic.target.as_var().filter(|var| !private.contains(var)).cloned())
        }
        StmtKind::Construct(_, inner) if matches!(inner.kind, StmtKind::Loop(..)) => {
            let facts = facts.of_loop(inner.span);
            let is_asked = !matches!(facts.order, Order::Permitted { .. });
            for reduction in facts.reductions.iter().filter(|reduction| is_asked || reduction.is_declared) {
                let variables = reduction.target.as_var().into_iter().chain(&reduction.companions);
                results.extend(variables.filter(|var| !private.contains(var)).cloned());
            }
            private.extend(facts.private.iter().cloned());
        }
        _ => {}
    }
    stmt.children().into_iter().for_each(|child| find_results(facts, child, private, results));
    *private = outside;
}
