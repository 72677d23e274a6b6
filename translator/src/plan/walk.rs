//! Traversals of a plan.

use super::{Address, Argument, Flow, HostOp, HostStep, Kernel, KernelOp, Mapping, Plan, Region, Site, SiteKind, Step};
use crate::program::{BinaryOp, Expr, LoopHeader, Span, Stmt, StmtKind, Var, build};

/// What the traversals need of a host's or a kernel's operations.
pub trait Operation {
    /// Serial C with the same scopes, reads and writes.
    fn as_serial(&self) -> Stmt;
}

impl Plan {
    /// Whether the port needs accport_managed.h.
    pub fn is_managed(&self) -> bool {
        let has_reach = |site: &super::Site| matches!(&site.kind, SiteKind::Compute(region) if region.reach.is_some());
        !self.substitutes.is_empty() || self.sites.iter().any(has_reach)
    }

    /// In source order.
    pub fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.sites
            .iter()
            .flat_map(|site| if let SiteKind::Compute(region) = &site.kind { region.kernels() } else { vec![] })
    }
}

impl Site {
    pub fn mappings(&self) -> &[Mapping] {
        match &self.kind {
            SiteKind::Compute(Region { mappings, .. })
            | SiteKind::Data { mappings, .. }
            | SiteKind::Declare(mappings)
            | SiteKind::EnterData(mappings)
            | SiteKind::ExitData { mappings, .. }
            | SiteKind::Update { mappings, .. } => mappings,
            _ => &[],
        }
    }
}

impl Region {
    pub fn kernels(&self) -> Vec<&Kernel> {
        kernels_in(&self.steps)
    }
}

impl Kernel {
    /// Whether the launch passes the variable's value or address, under any name.
    pub fn receives(&self, var: &Var) -> bool {
        let arguments = self.parameters.iter().map(|parameter| match &parameter.argument {
            Argument::Value(value) => value,
            Argument::Pointer(address) | Argument::Object(address) => address.expression(),
        });
        arguments
            .chain(self.reductions.iter().map(|reduction| reduction.target.expression()))
            .any(|expr| expr.mentions(var))
    }
}

impl Address {
    pub fn expression(&self) -> &Expr {
        let (Address::Mapped(pointer) | Address::Device(pointer)) = self;
        pointer
    }
}

impl<Op> Flow<Op> {
    /// The operations in this step, but not those inside other operations.
    pub fn ops(&self) -> Vec<&Op> {
        match self {
            Flow::Plain(_) => vec![],
            Flow::Op(op) => vec![op],
            Flow::Scope(steps) | Flow::Loop { body: steps, .. } => steps.iter().flat_map(Flow::ops).collect(),
            Flow::If { then, otherwise, .. } => then.iter().chain(otherwise).flat_map(Flow::ops).collect(),
        }
    }
}

pub fn kernels_in(steps: &[HostStep]) -> Vec<&Kernel> {
    let ops = steps.iter().flat_map(Flow::ops);
    ops.filter_map(|op| if let HostOp::Launch(kernel) = op { Some(&**kernel) } else { None }).collect()
}

pub fn for_each_kernel_mut(steps: &mut [HostStep], visit: &mut impl FnMut(&mut Kernel)) {
    for step in steps {
        match step {
            Flow::Op(HostOp::Launch(kernel)) => visit(kernel),
            Flow::Scope(steps) | Flow::Loop { body: steps, .. } => for_each_kernel_mut(steps, visit),
            Flow::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|steps| for_each_kernel_mut(steps, visit))
            }
            Flow::Op(_) | Flow::Plain(_) => {}
        }
    }
}

/// The steps as one block of serial C, for the analyses of the typed program.
pub fn as_serial<Op: Operation>(steps: &[Flow<Op>]) -> Stmt {
    let statements = steps.iter().map(|step| match step {
        Flow::Plain(stmt) => stmt.clone(),
        Flow::Op(op) => op.as_serial(),
        Flow::Scope(steps) => as_serial(steps),
        Flow::If { condition, then, otherwise, .. } => build::stmt(StmtKind::If(
            condition.clone(),
            Box::new(as_serial(then)),
            Some(Box::new(as_serial(otherwise))),
        )),
        Flow::Loop { header, body, .. } => build::stmt(StmtKind::Loop(header.clone(), Box::new(as_serial(body)))),
    });
    build::block(statements.collect())
}

/// Visits the statements that a kernel's steps hold, but not those inside them.
pub fn for_each_statement_mut(steps: &mut [Step], visit: &mut impl FnMut(&mut Stmt)) {
    for_each_part(steps, visit, &mut |_| {});
}

/// [`Expr::replace`] throughout a kernel's steps.
pub fn replace(steps: &mut [Step], replacement: &mut impl FnMut(&Expr) -> Option<Expr>) {
    for_each_part(steps, &mut |stmt| stmt.replace(replacement), &mut |_| {});
    for_each_part(steps, &mut |_| {}, &mut |expr| expr.replace(replacement));
}

fn for_each_part(steps: &mut [Step], statement: &mut impl FnMut(&mut Stmt), expression: &mut impl FnMut(&mut Expr)) {
    for step in steps {
        match step {
            Flow::Plain(stmt) => statement(stmt),
            Flow::Scope(steps) => for_each_part(steps, statement, expression),
            Flow::If { condition, then, otherwise, .. } => {
                expression(condition);
                for_each_part(then, statement, expression);
                for_each_part(otherwise, statement, expression);
            }
            Flow::Loop { header, body, .. } => {
                if let LoopHeader::For { init, .. } = &mut **header {
                    statement(init);
                }
                header.expressions_mut().into_iter().for_each(&mut *expression);
                for_each_part(body, statement, expression);
            }
            Flow::Op(KernelOp::Spread(spread)) => {
                expression(&mut spread.first);
                expression(&mut spread.end);
                for_each_part(&mut spread.body, statement, expression);
            }
            Flow::Op(KernelOp::Leader(statements)) => statements.iter_mut().for_each(&mut *statement),
            Flow::Op(KernelOp::Barrier | KernelOp::Broadcast(_) | KernelOp::Reduce(..)) => {}
        }
    }
}

impl Operation for KernelOp {
    fn as_serial(&self) -> Stmt {
        match self {
            KernelOp::Spread(spread) => {
                let counter = build::var(&spread.counter);
                let header = LoopHeader::For {
                    init: build::declare(&spread.counter, Some(spread.first.clone())),
                    condition: Some(build::binary(BinaryOp::Lt, counter.clone(), spread.end.clone())),
                    step: Some(build::increment(counter)),
                };
                Stmt { kind: StmtKind::Loop(Box::new(header), Box::new(as_serial(&spread.body))), span: Span::NONE }
            }
            KernelOp::Leader(statements) => build::block(statements.clone()),
            KernelOp::Broadcast(var) | KernelOp::Reduce(var, _) => build::assign(build::var(var), build::var(var)),
            KernelOp::Barrier => build::stmt(StmtKind::Empty),
        }
    }
}

impl Operation for HostOp {
    fn as_serial(&self) -> Stmt {
        match self {
            HostOp::Scratch { pointer, .. } => build::declare(pointer, None),
            HostOp::OpenMessages(buffer) => build::declare(buffer, None),
            HostOp::Launch(_) | HostOp::PrintMessages(_) | HostOp::Fetch { .. } => build::stmt(StmtKind::Empty),
        }
    }
}
