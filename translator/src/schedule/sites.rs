//! Walks the host's code and makes a site for each directive.

use std::collections::{BTreeMap, BTreeSet};

use super::device_code::DeviceCode;
use super::environment::Survey;
use super::{Options, sections, unset_rows};
use crate::analysis::Facts;
use crate::diagnostic::Diagnostic;
use crate::plan::{DeviceVerb, Plan, Queue, Site, SiteKind, Wait};
use crate::program::{
    BinaryOp, ClauseKind, Directive, DirectiveKind, Expr, FunctionId, Span, Stmt, StmtKind, Unit, build,
};

pub struct Planner<'a> {
    pub unit: &'a Unit,
    pub facts: &'a Facts<'a>,
    pub options: Options,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    pub device_code: DeviceCode<'a>,
    pub survey: Survey,
    /// The `data` constructs and `declare` directives in force, outermost first.
    pub visible: Vec<&'a Directive>,
    pub next_variable: u32,
    pub macros: BTreeSet<&'a [u8]>,
    /// How many kernels have each name.
    pub kernel_names: BTreeMap<String, u32>,
    sites: Vec<Site>,
}

impl<'a> Planner<'a> {
    pub fn new(unit: &'a Unit, facts: &'a Facts<'a>, options: Options, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        Planner {
            unit,
            facts,
            options,
            diagnostics,
            device_code: DeviceCode::new(unit),
            survey: Survey::of(unit),
            visible: Vec::new(),
            next_variable: unit.variable_count,
            macros: unit.text.user_macro_names().collect(),
            kernel_names: BTreeMap::new(),
            sites: Vec::new(),
        }
    }

    pub fn plan(mut self) -> Plan {
        let unit = self.unit;
        unit.globals.iter().for_each(|stmt| self.visit(None, stmt));
        for id in unit.function_ids() {
            unit[id].own_body().into_iter().for_each(|body| self.visit(Some(id), body));
        }
        unit.links.lent.iter().for_each(|&id| self.device_code.check_lent(id, self.diagnostics));
        Plan { sites: self.sites, device_functions: self.device_code.functions, substitutes: Vec::new() }
    }

    fn visit(&mut self, function: Option<FunctionId>, stmt: &'a Stmt) {
        let depth = self.visible.len();
        match (&stmt.kind, function) {
            (StmtKind::Construct(directive, body), Some(id)) if matches!(directive.kind, DirectiveKind::Compute(_)) => {
                if let Some(region) = self.region(id, stmt, directive, body) {
                    self.add(function, directive, stmt.span, SiteKind::Compute(region));
                }
                return;
            }
            (StmtKind::Construct(directive, body), _) => self.host_directive(function, stmt, directive, Some(body)),
            (StmtKind::Directive(directive), _) => return self.host_directive(function, stmt, directive, None),
            _ => {}
        }
        stmt.children().into_iter().for_each(|child| self.visit(function, child));
        self.visible.truncate(depth);
    }

    fn host_directive(
        &mut self,
        function: Option<FunctionId>,
        stmt: &Stmt,
        directive: &'a Directive,
        body: Option<&Stmt>,
    ) {
        let mut mappings = sections::mappings(self.unit, directive, body, self.diagnostics);
        if let Some(function) = function.and_then(|id| self.unit[id].own_body()) {
            unset_rows::leave_out(self.unit, function, stmt, &mut mappings, self.diagnostics);
        }
        let if_present = directive.has(|clause| matches!(clause, ClauseKind::IfPresent));
        let body = body.map_or(Span::NONE, |body| body.span);
        let kind = match directive.kind {
            DirectiveKind::Data
            | DirectiveKind::Declare
            | DirectiveKind::EnterData
            | DirectiveKind::ExitData
            | DirectiveKind::Update
            | DirectiveKind::HostData
                if self.options.managed =>
            {
                SiteKind::Inert
            }
            DirectiveKind::Data => SiteKind::Data { mappings, body },
            DirectiveKind::Declare if !mappings.is_empty() => SiteKind::Declare(mappings),
            DirectiveKind::EnterData => SiteKind::EnterData(mappings),
            DirectiveKind::ExitData => SiteKind::ExitData {
                mappings,
                finalize: directive.has(|clause| matches!(clause, ClauseKind::Finalize)),
            },
            DirectiveKind::Update => SiteKind::Update { mappings, if_present },
            DirectiveKind::HostData => {
                SiteKind::HostData { views: self.device_views(stmt, directive), if_present, body }
            }
            DirectiveKind::Wait => SiteKind::Wait,
            DirectiveKind::Init => device_control(DeviceVerb::Init, directive),
            DirectiveKind::Shutdown => device_control(DeviceVerb::Shutdown, directive),
            DirectiveKind::Set => device_control(DeviceVerb::Set, directive),
            _ => SiteKind::Inert,
        };
        if matches!(directive.kind, DirectiveKind::Data | DirectiveKind::Declare) {
            self.visible.push(directive);
        }
        let span = if matches!(kind, SiteKind::Inert) { directive.span } else { stmt.span };
        self.add(function, directive, span, kind);
    }

    fn add(&mut self, function: Option<FunctionId>, directive: &Directive, span: Span, kind: SiteKind) {
        let mut queue = Queue::Synchronous;
        let mut wait = matches!(kind, SiteKind::Wait).then(|| Wait { device: None, queues: Vec::new() });
        for clause in directive.clause_kinds() {
            match clause {
                ClauseKind::Async(id) if !self.options.managed => queue = Queue::Async(id.clone()),
                ClauseKind::Wait { device, queues } => {
                    let earlier = wait.take().map_or(Vec::new(), |wait| wait.queues);
                    wait = Some(Wait { device: device.clone(), queues: [earlier, queues.clone()].concat() });
                }
                _ => {}
            }
        }
        self.sites.push(Site {
            function,
            span,
            directive: directive.span,
            text: directive.text.clone(),
            position: position(self.unit, directive.span),
            condition: condition(directive),
            wait,
            queue,
            kind,
        });
    }
}

/// `file:line`, without the file's folder, so that a port does not depend on where it was made.
pub fn position(unit: &Unit, span: Span) -> String {
    let location = unit.text.locate(span);
    format!("{}:{}", location.file.path.file_name().unwrap_or_default().display(), location.line())
}

/// What must hold for the directive to act on the device.
fn condition(directive: &Directive) -> Option<Expr> {
    let conditions = directive.clause_kinds().filter_map(|clause| match clause {
        ClauseKind::If(condition) => Some(condition.clone()),
        ClauseKind::OnHost(condition) => Some(condition.clone().map_or(build::int(0), build::not)),
        _ => None,
    });
    conditions.reduce(|a, b| build::binary(BinaryOp::And, a, b))
}

fn device_control(verb: DeviceVerb, directive: &Directive) -> SiteKind {
    let (mut types, mut number, mut default_queue) = (Vec::new(), None, None);
    for clause in directive.clause_kinds() {
        match clause {
            ClauseKind::DeviceType(names) => types.extend(names.iter().map(|name| name.to_lowercase())),
            ClauseKind::DeviceNum(value) => number = Some(value.clone()),
            ClauseKind::DefaultAsync(value) => default_queue = Some(value.clone()),
            _ => {}
        }
    }
    SiteKind::Device { verb, types, number, default_queue }
}
