//! Finishes a kernel: finds what it takes from outside, and how.

use super::environment::Home;
use super::private::{OwnCopy, Start};
use super::region::Scheduler;
use super::sites;
use crate::analysis::Base;
use crate::plan::{self, Address, Argument, Flow, Grid, GridReduction, HostOp, HostStep, Kernel, Parameter, Step};
use crate::program::{Expr, ExprKind, Span, Stmt, Var, build};

/// A kernel in the making.
pub struct Draft {
    /// The user's code that it runs.
    source: Vec<Stmt>,
    pub span: Span,
    pub grid: Grid,
    pub summary: String,
    pub body: Vec<Step>,
    /// The parameters that a pass has added. `bind` finds the rest.
    pub parameters: Vec<Parameter>,
    pub reductions: Vec<GridReduction>,
    pub copies: Vec<OwnCopy>,
    pub shared: Vec<Var>,
    item_limit: Option<u32>,
    /// What the host does around the launch.
    pub before: Vec<HostStep>,
    pub after: Vec<HostStep>,
}

impl Draft {
    pub fn new(source: &[Stmt], grid: Grid, summary: String) -> Draft {
        let mut spans = source.iter().map(|stmt| stmt.span).filter(|span| *span != Span::NONE);
        let span = spans.next().map_or(Span::NONE, |first| first.to(spans.next_back().unwrap_or(first)));
        let (body, parameters, reductions, copies, shared, before, after) = Default::default();
        Draft {
            source: source.to_vec(),
            span,
            grid,
            summary,
            body,
            parameters,
            reductions,
            copies,
            shared,
            item_limit: None,
            before,
            after,
        }
    }

    /// Another kernel that runs some of the same code.
    pub fn part(&self) -> Draft {
        Draft::new(&self.source, Grid::Single, String::new())
    }

    /// A kernel that prepares or completes this one's work.
    pub fn companion(&self, grid: Grid, summary: String) -> Draft {
        Draft { span: self.span, ..Draft::new(&[], grid, summary) }
    }

    /// Caps the number of work-items, and gives the cap.
    pub fn limit_items(&mut self, limit: u32) -> u32 {
        *self.item_limit.insert(self.item_limit.map_or(limit, |earlier| earlier.min(limit)))
    }
}

impl Scheduler<'_> {
    pub fn bind(&mut self, mut draft: Draft) -> Vec<HostStep> {
        if draft.span == Span::NONE {
            draft.span = self.directive.span;
        }
        self.pass_pointer_members(&mut draft);
        self.make_local_copies(&mut draft);
        self.copy_written_variables(&mut draft);
        for copy in std::mem::take(&mut draft.copies) {
            self.give_own_copy(&mut draft, copy);
        }

        let code = plan::as_serial(&draft.body);
        let mut parameters = Vec::<Parameter>::new();
        for var in code.free_variables().used.into_iter().chain(self.device_code.globals_behind(&code)) {
            if parameters.iter().all(|parameter| parameter.var != var) && !draft.shared.contains(&var) {
                let given = draft.parameters.iter().find(|parameter| parameter.var == var).cloned();
                parameters.push(given.unwrap_or_else(|| Parameter { argument: self.environment.argument(&var), var }));
            }
        }
        let buffer = self.unit.messages.buffer.iter().filter(|&buffer| parameters.iter().any(|it| it.var == *buffer));
        draft.after.extend(buffer.map(|buffer| Flow::Op(HostOp::PrintMessages(buffer.clone()))));
        let kernel = Kernel {
            name: String::new(),
            position: sites::position(self.unit, draft.span),
            span: draft.span,
            summary: draft.summary,
            parameters,
            grid: draft.grid,
            item_limit: draft.item_limit,
            shared: draft.shared,
            body: draft.body,
            reductions: draft.reductions,
            may_fuse: !self.options.strict_fp,
        };
        [draft.before, vec![Flow::Op(HostOp::Launch(Box::new(kernel)))], draft.after].concat()
    }

    /// A kernel cannot write the host's variables. One whose new value is needed moves to the device, and for any other
    /// each work-item gets a copy.
    fn copy_written_variables(&mut self, draft: &mut Draft) {
        let source = build::block(draft.source.clone());
        let really_written = self.facts.effects(&source).writes;
        let end = draft.source.last().map_or(Span::NONE, |stmt| stmt.span);
        let free = plan::as_serial(&draft.body).free_variables();
        let mut declarations = Vec::new();
        for var in free.used {
            let is_given = draft.parameters.iter().any(|parameter| parameter.var == var)
                || draft.has_copy_of(&var)
                || draft.shared.contains(&var);
            let is_written = free.written.contains(&var);
            if is_given || *self.environment.home(&var) != Home::Host || !is_written && !var.ty.is_array() {
                continue;
            }
            let is_needed_later =
                really_written.contains(&var) && (end == Span::NONE || self.facts.is_live_after(&var, end));
            let has_value = self.environment.own.get(&var).is_none_or(|own| own.is_initialised);
            let is_read = self.facts.reads_incoming(&var, &source);
            if is_needed_later && var.ty.is_pointer() && !self.is_indivisible {
                self.is_indivisible = true;
            } else if is_needed_later && !var.ty.is_pointer() || var.ty.is_array() && is_read && has_value {
                self.environment.move_to_device(&var, &mut self.names);
            } else {
                let start = if is_read && has_value { Start::Copied } else { Start::Undefined };
                declarations.extend(self.copy_of(draft, None, &var, start));
            }
        }
        draft.body.splice(0..0, declarations.into_iter().map(Flow::Plain));
    }

    /// The host resolves `s->a` to a device address, so that the kernel does not have to load a pointer.
    fn pass_pointer_members(&mut self, draft: &mut Draft) {
        let code = plan::as_serial(&draft.body);
        let mut paths: Vec<Expr> = Vec::new();
        for access in self.facts.effects(&build::block(draft.source.clone())).accesses {
            let Base::Pointee(path) = access.base else { continue };
            let is_on_host = !path.any(&mut |expr| {
                expr.as_var()
                    .is_some_and(|var| self.environment.is_device_pointer(var) || !self.environment.outer.contains(var))
            });
            if path.as_var().is_none()
                && is_on_host
                && !paths.contains(&path)
                && code.any_expression(&mut |expr| *expr == path)
            {
                paths.push(path);
            }
        }
        let mut pointers: Vec<Option<Var>> = vec![None; paths.len()];
        plan::replace(&mut draft.body, &mut |expr| {
            let position = paths.iter().position(|path| path == expr)?;
            let pointer = pointers[position].get_or_insert_with(|| {
                let var = self.names.fresh(&self.name_for(expr), expr.ty.clone());
                draft
                    .parameters
                    .push(Parameter { var: var.clone(), argument: Argument::Pointer(Address::Mapped(expr.clone())) });
                var
            });
            Some(build::var(pointer))
        });
    }

    /// `s_a` for `s->a`.
    pub fn name_for(&self, path: &Expr) -> String {
        let text = self.describe(path);
        let words =
            text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|word| !word.is_empty());
        let name = words.collect::<Vec<_>>().join("_");
        if matches!(path.kind, ExprKind::Deref(_)) || !name.starts_with(char::is_alphabetic) {
            format!("at_{name}")
        } else {
            name
        }
    }
}
