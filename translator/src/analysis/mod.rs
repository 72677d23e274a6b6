//! Facts about regions and their loops. The scheduler and the diagnostics draw on the same ones.
//!
//! [`trace`] runs a region symbolically, and records each access as a polynomial with the conditions for it to happen.
//! [`dependence`], [`coverage`] and [`extent`] put questions about those records to the solver in [`algebra`], and
//! [`loops`] turns the answers into a verdict on each loop, which [`report`] explains.

mod accumulation;
mod algebra;
mod alias;
mod calls;
pub mod codes;
mod counted;
mod coverage;
mod dependence;
mod effects;
mod extent;
mod liveness;
mod loops;
mod region;
mod report;
#[cfg(test)]
mod tests;
mod trace;

pub use calls::is_pure;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub(crate) use self::algebra::{Atom, Poly};
use self::alias::Aliases;
use self::calls::{Calls, Uses};
use self::loops::Verdict;
use self::trace::Trace;
use crate::diagnostic::Diagnostic;
use crate::program::{Compute, Directive, Expr, Function, FunctionId, ReductionOp, Span, Stmt, Unit, Var};

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Take directives at their word, and repair nothing.
    pub trust_directives: bool,
}

/// What is known of a whole unit.
pub struct Facts<'u> {
    options: Options,
    calls: Calls<'u>,
    aliases: Aliases<'u>,
    /// Whether a construct uses a variable only as scratch space.
    scratch: RefCell<HashMap<(Span, Var), bool>>,
}

/// What is known of one compute construct. Its queries also take code that a pass rebuilt from the construct's, in
/// which a new variable is private unless it is a pointer; loops and accesses are recognised by their spans.
pub struct RegionFacts<'f> {
    facts: &'f Facts<'f>,
    function: &'f Function,
    construct: &'f Stmt,
    directive: &'f Directive,
    compute: Compute,
    uses: Uses,
    trace: Trace<'f>,
    /// The positions of the touches of memory that each place or call makes.
    sites: HashMap<Span, Vec<usize>>,
    /// Scalars that leave a `parallel` or `serial` region.
    results: BTreeSet<Var>,
    /// One for each of the trace's loops.
    verdicts: Vec<Verdict<'f>>,
    /// By pointer, with the constants that each relies on.
    extents: BTreeMap<Atom, OnceCell<Option<PinnedExtent>>>,
    pins: RefCell<BTreeSet<Atom>>,
}

type PinnedExtent = (Extent, Vec<Atom>);

/// What some code does, the functions that it calls included.
#[derive(Debug, Clone, Default)]
pub struct Effects {
    /// Variables that it reads or takes the address of, and does not declare.
    pub reads: BTreeSet<Var>,
    /// Variables whose own storage it may write, directly or through a pointer, and does not declare.
    pub writes: BTreeSet<Var>,
    /// Accesses to arrays and structs that it does not declare, and through pointers.
    pub accesses: Vec<Access>,
    /// It calls a function that the unit does not define.
    pub is_opaque: bool,
}

#[derive(Debug, Clone)]
pub struct Access {
    /// For an access inside a called function, the call.
    pub place: Expr,
    pub base: Base,
    pub is_write: bool,
}

/// The object that an access reaches, with the region's own pointer variables traced to their source.
#[derive(Debug, Clone, PartialEq)]
pub enum Base {
    /// A variable's own storage.
    Variable(Var),
    /// What a pointer from outside points into: `p`, or a path that is fixed during the region, such as `s->a`.
    Pointee(Expr),
    Unknown,
}

/// A loop that takes `counter` from `first` by `step` while it compares with `bound`, and changes none of them otherwise.
#[derive(Debug, Clone)]
pub struct Counted {
    /// An integer.
    pub counter: Var,
    /// Has the counter's type. The three expressions have no side effects.
    pub first: Expr,
    /// Has the type in which it is compared.
    pub bound: Expr,
    pub is_inclusive: bool,
    pub is_descending: bool,
    /// The distance, which is positive. `++` and `--` have a made `1`.
    pub step: Expr,
}

#[derive(Debug, Clone, Default)]
pub struct LoopFacts {
    pub counted: Option<Counted>,
    pub order: Order,
    /// Variables from outside the loop of which each iteration needs its own copy: those in clauses, the counters of
    /// inner loops, and scalars and arrays that are written before they are read. The loop's own counter is not listed.
    pub private: Vec<Var>,
    /// The counter, and private scalars that every iteration assigns, if serial C would carry their values out of the
    /// loop to a reader.
    pub last_values: Vec<Var>,
    /// The same for private scalars that only some iterations assign. The last of those wins.
    pub conditional_last_values: Vec<Var>,
    /// Scalars that are read after the loop, and that it only ever sets to this value, which is fixed during the loop.
    /// They are not private.
    pub flags: Vec<(Var, Expr)>,
    /// Variables that each iteration advances exactly once, by a fixed amount; for a pointer, in elements.
    pub inductions: Vec<(Var, Expr)>,
    /// A sequential loop has those of its own clauses and, if it is asserted to be parallel, the scalars that lack one.
    pub reductions: Vec<Reduction>,
    /// Updates, as whole statements such as `x += e`, that iterations may aim at one place and that must be atomic.
    pub atomic_updates: Vec<Span>,
    /// Objects that the loop writes, of which no iteration touches what another writes.
    pub written_apart: Vec<Base>,
}

/// Whether iterations may run at once, given the private copies, inductions, reductions and atomics in [`LoopFacts`].
#[derive(Debug, Clone, Default)]
pub enum Order {
    /// A directive says so and nothing disproves it, or, in `kernels` and under `auto`, it is proved. The loop is
    /// counted, and control leaves it only at its end.
    Parallel { provided: Vec<Expr> },
    /// As `Parallel`, and proved, but the user did not ask: a `seq` loop, or an unmarked one in `parallel`.
    Permitted { provided: Vec<Expr> },
    #[default]
    Sequential,
}

/// A place, fixed during the loop, that the loop only accumulates into.
#[derive(Debug, Clone)]
pub struct Reduction {
    /// A variable, a member or an element; every access to it in the loop is structurally equal to this. It is an
    /// array or a pointer only if a clause names a whole array or a section.
    pub target: Expr,
    pub op: ReductionOp,
    /// A clause on this loop, an enclosing one or the construct names it.
    pub is_declared: bool,
    /// For a maximum or minimum: scalars that are assigned exactly when it improves, such as its index.
    pub companions: Vec<Var>,
    /// With companions: of equal values, the last one wins.
    pub last_wins: bool,
}

/// The elements `pointer[first:count]`, as host expressions that keep the user's macro names.
#[derive(Debug, Clone)]
pub struct Extent {
    pub first: Expr,
    pub count: Expr,
}

/// How far an access moves when a counter grows by one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stride {
    /// A known number of bytes, which may be zero.
    Bytes(u64),
    /// An amount that only run time knows, such as a row's length.
    Wide,
    Irregular,
}

impl<'u> Facts<'u> {
    pub fn new(unit: &'u Unit, options: Options) -> Self {
        Facts { options, calls: Calls::new(unit), aliases: Aliases::new(unit), scratch: RefCell::default() }
    }

    /// Studies a compute construct in `function`, and reports on its loops.
    pub fn region(
        &self,
        function: FunctionId,
        construct: &'u Stmt,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> RegionFacts<'_> {
        let region = RegionFacts::new(self, &self.calls.unit[function], construct);
        diagnostics.extend(report::report(&region));
        region
    }
}
