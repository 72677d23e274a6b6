//! Directives, as the plan has them.

use super::Machine;
use super::transfers::{Count, Section, Step};
use crate::data_flow::copies::Queue;
use crate::data_flow::memory::{ObjectId, Value};
use crate::data_flow::range::Range;
use crate::plan::{self, Action, DeviceVerb, Dimension, Mapping, Site, SiteKind};
use crate::program::{DataClause, Directive, Expr, Stmt};
use crate::schedule::is_bare_pointer;

/// Structured mappings that are in force.
pub struct Scope<'a> {
    pub sections: Vec<Section<'a>>,
    pub step: Step,
}

impl<'a> Machine<'a, '_> {
    pub(super) fn directive(&mut self, directive: &'a Directive, body: Option<&'a Stmt>) {
        let Some(site) = self.outline.site(directive.span).filter(|_| self.launch.is_none()) else {
            return body.into_iter().for_each(|body| self.execute(body));
        };
        let truth = site.condition.as_ref().map_or(Some(true), |condition| self.evaluate(condition).truth());
        if let (None, SiteKind::Data { .. }, Some(body)) = (truth, &site.kind, body) {
            // The body is likely to test the same thing, and the two answers would not be kept together.
            let objects = self.sections(site, false).iter().map(|section| section.object).collect();
            self.memory.lose(objects);
            return self.execute(body);
        }
        self.branch(truth, |machine, is_active| {
            match body {
                _ if is_active => machine.site(site, directive, body),
                Some(body) => machine.execute(body),
                None => {}
            }
            Value::Unknown
        });
    }

    /// Clauses that name the same memory add up, so those that copy come first here and last in [`Self::close`].
    pub(super) fn open(&mut self, scope: &mut Scope<'a>, mut sections: Vec<Section<'a>>, count: Count) {
        sections.sort_by_key(|section| (!section.copies_in(), section.action == Action::Present));
        sections.iter_mut().for_each(|section| self.map(section, count, &scope.step));
        scope.sections.extend(sections);
    }

    pub(super) fn close(&mut self, scope: &Scope<'a>) {
        let (copying, others): (Vec<_>, Vec<_>) = scope.sections.iter().partition(|section| section.copies_out());
        others.into_iter().chain(copying).for_each(|section| self.unmap(section, Count::Structured, &scope.step));
    }

    pub(super) fn sections(&mut self, site: &'a Site, are_inferred: bool) -> Vec<Section<'a>> {
        let is_wanted = |mapping: &Mapping| {
            mapping.is_inferred == are_inferred && !matches!(mapping.action, Action::Attach | Action::Detach)
        };
        let mappings = site.mappings().iter().enumerate().filter(|(_, mapping)| is_wanted(mapping));
        let sections = mappings.filter_map(|(position, mapping)| {
            let (object, range) = self.extent_of(mapping)?;
            let Mapping { ref base, action, is_inferred, .. } = *mapping;
            Some(Section { base, object, range, action, clause: (!is_inferred).then_some(position), is_inferred })
        });
        sections.filter(|section| !section.is_empty()).collect()
    }

    /// The object that a mapping names, and which of its bytes.
    pub(super) fn extent_of(&mut self, mapping: &'a Mapping) -> Option<(ObjectId, Option<Range>)> {
        let (Mapping { base, dimensions, .. }, value) = (mapping, self.peek(&mapping.base));
        let address = if mapping.is_inferred { value.address() } else { self.mapped_address(base, value) }?;
        let mut level = &base.ty;
        let mut range = None;
        for (depth, Dimension { first, count }) in dimensions.iter().enumerate() {
            let [first, count] = [first, count].map(|elements| {
                let elements = self.peek(elements).integer();
                self.bytes_in(elements, level)
            });
            if depth == 0 {
                range = address.clone().moved(first).offset.zip(count).map(|(start, size)| Range::new(start, &size));
            } else if level.is_pointer() {
                self.memory.clobber(address.object);
                break;
            } else if count.is_none() || count != self.size_of(level) {
                range = None;
            }
            level = level.element()?;
        }
        Some((address.object, range))
    }

    fn site(&mut self, site: &'a Site, directive: &'a Directive, body: Option<&'a Stmt>) {
        let queue = match &site.queue {
            plan::Queue::Async(number) => {
                Queue::named(&number.as_ref().map_or(Value::Unknown, |number| self.peek(number)))
            }
            _ => None,
        };
        if let Some(wait) = &site.wait {
            let queues: Vec<_> = wait.queues.iter().filter_map(|number| Queue::named(&self.peek(number))).collect();
            let all = wait.queues.is_empty().then_some(&Queue::Unknown);
            queues.iter().chain(all).for_each(|awaited| self.wait(awaited, queue.is_none()));
        }
        self.check_pointer_clauses(directive);
        let sections = self.sections(site, false);
        let mut scope = Scope { sections: Vec::new(), step: Step { origin: site.directive, queue } };
        match (&site.kind, body) {
            (SiteKind::Compute(region), Some(body)) => {
                self.open(&mut scope, sections, Count::Structured);
                self.region(site, region, directive, body, scope);
            }
            (SiteKind::Data { .. } | SiteKind::HostData { .. }, Some(body)) => {
                let jump_count = self.jumps.len();
                self.open(&mut scope, sections, Count::Structured);
                self.execute(body);
                self.on_every_exit(jump_count, |machine| machine.close(&scope));
            }
            (SiteKind::Declare(_), _) => {
                self.open(&mut scope, sections, Count::Structured);
                self.declared.push(scope);
            }
            (SiteKind::EnterData(_), _) => self.open(&mut scope, sections, Count::Dynamic),
            (SiteKind::ExitData { finalize, .. }, _) => {
                // The first clause to end a block decides whether it is copied.
                let (copying, others): (Vec<_>, _) = sections.into_iter().partition(Section::copies_out);
                let count = if *finalize { Count::AllDynamic } else { Count::Dynamic };
                copying.iter().chain(&others).for_each(|section| self.unmap(section, count, &scope.step));
            }
            (SiteKind::Update { if_present, .. }, _) => {
                sections.iter().for_each(|section| self.refresh(section, *if_present, &scope.step))
            }
            (SiteKind::Device { verb, types, number, .. }, _)
                if *verb == DeviceVerb::Shutdown
                    || *verb == DeviceVerb::Set && (number.is_some() || !types.is_empty()) =>
            {
                self.change_device(types.iter().any(|name| name == "host" || name == "multicore"))
            }
            _ => {}
        }
    }

    /// The clauses that speak of what a pointer leads to, and have no mapping of it.
    fn check_pointer_clauses(&mut self, directive: &'a Directive) {
        for (clause, section) in directive.data_sections() {
            let is_bare = is_bare_pointer(section);
            match clause {
                DataClause::Present if is_bare => {
                    let value = self.peek(&section.base);
                    let object = self.mapped_address(&section.base, value).map(|address| address.object);
                    if let Some(object) = object.filter(|&object| self.is_absent(object)) {
                        self.miss(&section.base, object, directive.span);
                    }
                }
                DataClause::DevicePtr | DataClause::UseDevice => self.lose_target(&section.base),
                // The scheduler has warned that these move no elements.
                DataClause::CopyOut { .. } | DataClause::UpdateSelf | DataClause::UpdateDevice if is_bare => {
                    self.lose_target(&section.base)
                }
                _ => {}
            }
        }
    }

    fn lose_target(&mut self, pointer: &'a Expr) {
        let targets = self.peek(pointer).targets();
        self.memory.lose(targets);
    }

    pub(super) fn is_absent(&self, id: ObjectId) -> bool {
        self.memory.get(id).is_some_and(|object| object.copies.is_absent())
    }
}
