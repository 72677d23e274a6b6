//! The kernel IR.
//!
//! Every work-item runs the kernel's body. A [`Spread`] shares a loop's iterations among work-items or teams by
//! striding, so a kernel is right on a grid of any size, and the sizes in [`Grid`] only serve speed.

use super::{Address, Flow};
use crate::program::{Expr, ReductionOp, Span, Stmt, Var};

#[derive(Debug, Clone)]
pub struct Kernel {
    /// An identifier that is unique in the unit, such as `center` or `main_2`.
    pub name: String,
    /// `file:line`, for the profile.
    pub position: String,
    /// The user's code that it runs.
    pub span: Span,
    /// The mapping in words, such as "a work-group per r; the sum over c is a group reduction".
    pub summary: String,
    /// Every variable that the body or a function that it calls uses without declaring it, those in the lengths of
    /// array types included.
    pub parameters: Vec<Parameter>,
    pub grid: Grid,
    /// The launch has at most this many work-items, since each owns a share of some scratch memory. At least 256.
    pub item_limit: Option<u32>,
    /// Arrays of which each work-group of a `Grid::Groups` has one copy, in local memory. They start undefined.
    pub shared: Vec<Var>,
    /// A variable of the host is private to the work-item where the body declares it again.
    pub body: Vec<Step>,
    pub reductions: Vec<GridReduction>,
    /// False under `--strict-fp`.
    pub may_fuse: bool,
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub var: Var,
    pub argument: Argument,
}

#[derive(Debug, Clone)]
pub enum Argument {
    /// The variable, a number or a struct, has the host's value at the launch. The kernel never writes it.
    Value(Expr),
    /// The variable is a pointer that holds this address. The kernel never writes the pointer itself.
    Pointer(Address),
    /// The variable, of any type, is the object at this address.
    Object(Address),
}

/// The sizes are host expressions of any integer type, or `None` where only the device knows. They may be zero or
/// negative; at least one work-group always runs.
#[derive(Debug, Clone)]
pub enum Grid {
    /// One work-item.
    Single,
    /// An ND-range of one to three axes, with the trip count along each. Axis 0 is the one along which neighbouring
    /// work-items lie.
    Items(Vec<Option<Expr>>),
    /// A team of lanes for each of `count` iterations, whose inner loops have about `width` iterations. A team is a
    /// work-group; a target may pack narrow teams into its sub-groups instead.
    Teams { count: Option<Expr>, width: Option<Expr> },
    /// Teams that are work-groups of exactly `size` lanes, a power of two up to 256. Their barriers order only the
    /// kernel's `shared` arrays.
    Groups { count: Expr, size: u32 },
}

pub type Step = Flow<KernelOp>;

/// All but `Spread` belong to a `Grid::Teams` or `Grid::Groups`, where every lane of a team reaches them together.
#[derive(Debug, Clone)]
pub enum KernelOp {
    Spread(Box<Spread>),
    /// The team's first lane runs these. They declare nothing that is used later, and control does not jump out.
    Leader(Vec<Stmt>),
    /// The team's accesses to memory before this happen before those after it.
    Barrier,
    /// Every lane's copy of a variable, a number, takes the first lane's value. It does not order memory.
    Broadcast(Var),
    /// Every lane's copy of a variable, a number, takes the reduction of all copies, the same on every run. `And` and
    /// `Or` are votes, and give 0 or 1. It does not order memory.
    Reduce(Var, ReductionOp),
}

/// `for (counter = first; counter < end; counter++)`, with each iteration run by one of `among`.
#[derive(Debug, Clone)]
pub struct Spread {
    /// Declared by this loop, and never written. An integer at least as wide as `int`.
    pub counter: Var,
    /// Has the counter's type. Neither bound has a side effect or changes during the loop.
    pub first: Expr,
    /// Has the type in which C compares it with the counter. If that type is unsigned, `first` is not negative. It
    /// may be the type's greatest value: a printer's stride must not overflow.
    pub end: Expr,
    pub among: Among,
    pub body: Vec<Step>,
    /// The loop that this stands for.
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Among {
    /// The work-items along one axis of a `Grid::Items`.
    Items(usize),
    Teams,
    /// The lanes of one team.
    Lanes,
}

/// When the body ends, every work-item's `partial` is combined into the object at `target`, which also keeps its old
/// value's share. Each work-group reduces its own; a second pass combines the groups' results in a fixed order.
#[derive(Debug, Clone)]
pub struct GridReduction {
    /// A number of the target's type, declared at the top level of the body. A `_Bool` only has `And`, `Or` and
    /// `BitXor`.
    pub partial: Var,
    /// Floating-point `Max` and `Min` are `fmax` and `fmin`.
    pub op: ReductionOp,
    pub target: Address,
}
