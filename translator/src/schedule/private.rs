//! Private copies. A small one is a variable of the kernel; a large one, or one whose size only run time knows, is a
//! work-item's share of some scratch memory.

use super::bind::Draft;
use super::loops::{self, Candidate};
use super::region::Scheduler;
use super::{codes, names, sections, space};
use crate::analysis::Base;
use crate::plan::{self, Flow, Parameter, Step};
use crate::program::{
    BinaryOp, Builtin, Directive, Expr, ExprKind, LoopHeader, Scalar, Section, SectionRange, Stmt, StmtKind, Type, Var,
    build,
};

/// The largest array that a work-item keeps in its own variables, in bytes.
const LARGEST_VARIABLE: u64 = 16 << 10;

/// What all the copies of an array of known size may take together, in bytes.
const SCRATCH_BUDGET: i128 = 1 << 27;

/// The work-items of a kernel whose copies have a size that is not known.
const CAUTIOUS_ITEMS: u32 = 1024;

/// The elements `var[first:count]`, of which each work-item gets a copy in scratch memory.
pub struct OwnCopy {
    var: Var,
    first: Expr,
    count: Expr,
    start: Start,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Undefined,
    Copied,
}

impl Scheduler<'_> {
    /// The construct's private sections and `firstprivate` arrays have one copy that all the region's kernels share.
    pub fn move_own_arrays_to_device(&mut self) {
        for (var, own) in self.environment.own.clone() {
            if var.ty.is_pointer() && !sections::is_bare_pointer(own.section) || var.ty.is_array() && own.is_initialised
            {
                self.environment.move_to_device(&var, &mut self.names);
            }
        }
    }

    /// The variables of which each iteration of a loop has a copy.
    pub fn private_to(&self, level: &Candidate) -> Vec<Var> {
        let mut private = level.facts.private.clone();
        private.extend(
            level
                .directive
                .iter()
                .flat_map(|directive| directive.private())
                .filter_map(|section| section.base.as_var().cloned()),
        );
        private.sort();
        private.dedup();
        private
    }

    /// The construct's own arrays that a loop over gangs writes. Each gang has its own. But where the iterations
    /// keep apart and other code uses the array too, as under `gang(static:)`, one copy serves all gangs and all loops.
    pub fn written_by_gangs(&self, level: &Candidate) -> Vec<Var> {
        let effects = self.facts.effects(level.body);
        let is_written = |var: &&Var| {
            let (own, pointee) = (Base::Variable(Var::clone(var)), Base::Pointee(build::var(var)));
            let is_elsewhere = |expr: &Expr| expr.as_var() == Some(var) && !level.span.contains(expr.span);
            let outlives = self.body.any_expression(&mut { is_elsewhere });
            effects.accesses.iter().any(|access| {
                access.is_write
                    && (access.base == own || access.base == pointee && self.environment.is_on_device(var))
                    && !(outlives && level.facts.written_apart.contains(&access.base))
            })
        };
        let own = self.environment.own.keys().filter(is_written).cloned();
        own.filter(|_| loops::is_gang_level(level.directive)).collect()
    }

    /// Puts the declarations of those of a loop's private variables that `body` uses before it.
    pub fn declare_private(
        &mut self,
        draft: &mut Draft,
        level: &Candidate,
        private: &[Var],
        body: Vec<Step>,
    ) -> Vec<Step> {
        let mut steps = Vec::new();
        for var in plan::as_serial(&body).free_variables().used.into_iter().filter(|var| private.contains(var)) {
            let is_in_clause = level.directive.is_some_and(|directive| section_of(directive, &var).is_some());
            let has_value = self.environment.own.get(&var).is_some_and(|own| {
                own.is_initialised || var.ty.element().is_some() && self.environment.is_on_device(&var)
            });
            let is_read = var.ty.is_pointer() && self.environment.is_on_device(&var)
                || self.facts.reads_incoming(&var, level.body);
            let start = if has_value && is_read && !is_in_clause { Start::Copied } else { Start::Undefined };
            steps.extend(self.copy_of(draft, level.directive, &var, start).map(Flow::Plain));
        }
        steps.extend(body);
        steps
    }

    /// Makes a private copy, and gives its declaration if it is a variable.
    pub fn copy_of(
        &mut self,
        draft: &mut Draft,
        directive: Option<&Directive>,
        var: &Var,
        start: Start,
    ) -> Option<Stmt> {
        let section = directive.and_then(|directive| section_of(directive, var)).or(self
            .environment
            .own
            .get(var)
            .map(|own| own.section));
        let is_section = section.is_some_and(|section| var.ty.is_pointer() && !sections::is_bare_pointer(section));
        if is_section || var.ty.is_array() {
            self.privatised.insert(var.clone());
        }
        if is_section || var.ty.is_array() && (start == Start::Copied || !self.fits_in_variable(var)) {
            let range = section.and_then(|section| section.ranges.first()).filter(|_| is_section);
            match OwnCopy::of(&build::var(var), range, start) {
                Some(copy) if !draft.has_copy_of(var) => draft.copies.push(copy),
                Some(_) => {}
                None => self.report_unknown_size(draft, var),
            }
            return None;
        }
        let value = (start == Start::Copied).then(|| build::var(&self.original(draft, var)));
        Some(build::declare(&names::assignable(var), value))
    }

    /// Gives serial loops the copies that their `private` clauses ask for, and moves large local arrays to scratch.
    pub fn make_local_copies(&mut self, draft: &mut Draft) {
        let mut body = std::mem::take(&mut draft.body);
        plan::for_each_statement_mut(&mut body, &mut |root| {
            root.walk_mut(&mut |stmt| match &mut stmt.kind {
                StmtKind::Construct(directive, inner) => {
                    let private = directive.private().filter_map(|section| section.base.as_var());
                    let used = inner.free_variables().used;
                    let matters = |var: &&Var| {
                        used.contains(var)
                            && (var.ty.element().is_some()
                                || self.environment.is_on_device(var)
                                || self.facts.is_live_after(var, inner.span))
                    };
                    let private: Vec<_> = private.filter(matters).cloned().collect();
                    let copies =
                        private.iter().filter_map(|var| self.copy_of(draft, Some(directive), var, Start::Undefined));
                    let mut block: Vec<_> = copies.collect();
                    if !block.is_empty() {
                        block.push(stmt.clone());
                        *stmt = build::block(block);
                    }
                }
                StmtKind::Declare(list) => {
                    let count = list.len();
                    list.retain(|item| {
                        let is_large =
                            item.value.is_none() && item.var.ty.is_array() && !self.fits_in_variable(&item.var);
                        !is_large || self.copy_of(draft, None, &item.var, Start::Undefined).is_some()
                    });
                    if list.len() < count {
                        *stmt = build::stmt(if list.is_empty() { StmtKind::Empty } else { stmt.kind.clone() });
                    }
                }
                _ => {}
            });
        });
        draft.body = body;
    }

    /// Points the kernel's uses of an array at its work-item's copy. Gives the memory of all the copies, and their
    /// number.
    pub fn give_own_copy(&mut self, draft: &mut Draft, copy: OwnCopy) -> (Var, u32) {
        let OwnCopy { var, start, .. } = &copy;
        let element = copy.element();
        let is_known = |var: &Var| {
            self.declared_on_host.contains(var) || !self.body.any(&mut |stmt| stmt.declared_variables().contains(var))
        };
        if copy.size().any(&mut |expr| {
            expr.as_var().is_some_and(|var| !is_known(var)) || matches!(expr.kind, ExprKind::Opaque(..))
        }) {
            self.report_unknown_size(draft, var);
        }
        let bytes = copy.size().int_value().map(|size| size * i128::from(self.unit.size_of(element).unwrap_or(8)));
        let affordable =
            bytes.map_or(CAUTIOUS_ITEMS, |bytes| 1 << (SCRATCH_BUDGET / bytes.max(1)).clamp(256, 1 << 15).ilog2());
        let items = draft.limit_items(affordable);
        let all = build::mul(space::wide(copy.size()), build::int(items.into()));
        let memory = self.scratch(&mut draft.before, &format!("{}_copies", var.name), element, all);

        let size = self.pass_value(draft, &format!("{}_size", var.name), copy.size());
        let offset = self.pass_value(draft, &format!("{}_offset", var.name), copy.offset());
        let share = build::add(build::var(&memory), build::mul(item_number(), size.clone()));
        let pointer = self.names.stand_in(var, var.ty.element().unwrap_or(element).unqualified().pointer_to());
        let mut setup = vec![build::declare(&pointer, Some(build::sub(share.clone(), offset.clone())))];
        if *start == Start::Copied {
            let at = self.names.fresh("at", Scalar::Long);
            let original = build::convert(
                build::decay(build::var(&self.original(draft, var))),
                element.clone().constant().pointer_to(),
            );
            let store = build::assign(
                build::index(share, build::var(&at)),
                build::index(original, build::add(offset, build::var(&at))),
            );
            setup.push(count_between(&at, build::int(0), size, store));
        }
        // The name is the same, so the user's text still holds.
        plan::replace(&mut draft.body, &mut |expr| {
            (expr.as_var() == Some(var)).then(|| Expr { span: expr.span, ..build::var(&pointer) })
        });
        draft.body.splice(0..0, setup.into_iter().map(Flow::Plain));
        (memory, items)
    }

    /// A parameter with the value that `var` has outside the kernel, for a kernel that declares `var` again.
    pub fn original(&mut self, draft: &mut Draft, var: &Var) -> Var {
        if var.ty.is_array() {
            self.environment.move_to_device(var, &mut self.names);
        }
        let original = self.names.fresh(&format!("outer_{}", var.name), var.ty.clone());
        draft.parameters.push(Parameter { var: original.clone(), argument: self.environment.argument(var) });
        original
    }

    /// Has the host compute a value once, before the launch, and gives it a name.
    pub fn pass_value(&mut self, draft: &mut Draft, stem: &str, value: Expr) -> Expr {
        if matches!(value.kind, ExprKind::Int(_))
            || value.as_var().is_some_and(|var| !self.environment.is_on_device(var))
        {
            return value;
        }
        let var = self.names.fresh(stem, value.ty.unqualified().constant());
        draft.before.push(Flow::Plain(build::declare(&var, Some(value))));
        build::var(&var)
    }

    fn fits_in_variable(&self, var: &Var) -> bool {
        self.unit.size_of(&var.ty).is_some_and(|size| size <= LARGEST_VARIABLE)
    }

    fn report_unknown_size(&mut self, draft: &Draft, var: &Var) {
        let message = format!("the size of the private array `{}` is not known when the region starts", var.name);
        let error = codes::INVALID_SECTION.error(self.unit.text.locate(draft.span), message);
        self.diagnostics.push(error.help("give it a length that the region does not compute"));
    }
}

impl Draft {
    pub fn has_copy_of(&self, var: &Var) -> bool {
        self.copies.iter().any(|copy| copy.var == *var)
    }
}

impl OwnCopy {
    pub fn of(array: &Expr, range: Option<&SectionRange>, start: Start) -> Option<OwnCopy> {
        let first = range
            .and_then(|range| range.first.clone())
            .filter(|first| first.int_value() != Some(0))
            .unwrap_or(build::int(0));
        let count = range
            .and_then(|range| range.count.clone())
            .or_else(|| Some(build::sub(sections::length(array)?, first.clone())))?;
        let is_contiguous = !array.ty.element()?.innermost().is_pointer() || array.ty.is_array();
        is_contiguous.then_some(OwnCopy { var: array.as_var()?.clone(), first, count, start })
    }

    /// The type of the elements, with rows taken apart.
    pub fn element(&self) -> &Type {
        self.var.ty.element().unwrap_or(&self.var.ty).innermost()
    }

    /// How many of those the copy has.
    pub fn size(&self) -> Expr {
        self.in_elements(self.count.clone())
    }

    /// How many of those come before it in the array.
    pub fn offset(&self) -> Expr {
        if self.first.int_value() == Some(0) { build::int(0) } else { self.in_elements(self.first.clone()) }
    }

    fn in_elements(&self, rows: Expr) -> Expr {
        let row = |level: &Expr| Some(build::index(level.clone(), build::int(0))).filter(|row| row.ty.is_array());
        let lengths = std::iter::successors(row(&build::var(&self.var)), row).filter_map(|row| sections::length(&row));
        lengths.fold(rows, build::mul)
    }
}

pub fn item_number() -> Expr {
    build::expr(ExprKind::Builtin(Builtin::ItemNumber, Vec::new()), Scalar::Long)
}

fn section_of<'d>(directive: &'d Directive, var: &Var) -> Option<&'d Section> {
    directive.private().find(|section| section.base.as_var() == Some(var))
}

/// `for (counter = first; counter < end; counter++) body`
pub fn count_between(counter: &Var, first: Expr, end: Expr, body: Stmt) -> Stmt {
    let header = LoopHeader::For {
        init: build::declare(counter, Some(first)),
        condition: Some(build::binary(BinaryOp::Lt, build::var(counter), end)),
        step: Some(build::increment(build::var(counter))),
    };
    build::stmt(StmtKind::Loop(Box::new(header), Box::new(body)))
}
