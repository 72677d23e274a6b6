//! Traversals of a plan.

use super::{Flow, HostOp, Kernel, Plan, Region, SiteKind};

impl Plan {
    /// In source order.
    pub fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.sites
            .iter()
            .flat_map(|site| if let SiteKind::Compute(region) = &site.kind { region.kernels() } else { vec![] })
    }
}

impl Region {
    pub fn kernels(&self) -> Vec<&Kernel> {
        let ops = self.steps.iter().flat_map(Flow::ops);
        ops.filter_map(|op| if let HostOp::Launch(kernel) = op { Some(&**kernel) } else { None }).collect()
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
