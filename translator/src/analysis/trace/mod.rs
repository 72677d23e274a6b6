//! Runs a compute construct symbolically, once, and records every access that it makes.
//!
//! Each value is a polynomial, and each pointer an object and an offset in bytes. Calls are followed into their
//! functions. A loop's body is run once, for a typical iteration: its counter is an atom, its inductions follow from
//! that, and whatever else it assigns is unknown at the top. Branches are joined with [`Meaning::Choice`].
//!
//! The first run assumes that nothing that is read from memory changes. Where its own record contradicts that, the
//! construct is run again with those doubts.

mod expressions;
mod loops;
mod places;
mod statements;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use super::Base;
use super::accumulation::Accumulation;
use super::algebra::{Address, Atom, Atoms, Formula, Meaning, Poly, Root, Scope, Solver};
use super::alias::Aliases;
use super::calls::{Calls, Uses};
use super::counted::{Advance, Header, Uncounted};
use crate::program::{Directive, Expr, Scalar, Section, Span, Stmt, Type, Var};

#[derive(Default)]
pub struct Trace<'u> {
    pub atoms: Atoms,
    /// In the order of execution.
    pub touches: Vec<Touch<'u>>,
    /// In the order in which they start, so a [`Scope`] is a position here.
    pub nests: Vec<Nest<'u>>,
    /// Calls that could not be followed.
    pub opaque_calls: Vec<(Scope, &'u Expr)>,
    /// The objects that each pointer variable is given.
    pub targets: BTreeMap<Var, BTreeSet<Root>>,
    /// Objects whose address went where it could not be followed.
    pub escaped: BTreeSet<Root>,
    /// The size of what each pointer value points to.
    pub element_sizes: BTreeMap<Atom, Poly>,
}

/// One read or write, of memory or of a scalar that the region assigns.
#[derive(Clone)]
pub struct Touch<'u> {
    pub place: &'u Expr,
    /// The region's own call that leads to it.
    pub call: Option<&'u Expr>,
    pub address: Address,
    pub ty: &'u Type,
    pub size: Poly,
    pub subscripts: Vec<Poly>,
    /// The bytes that each subscript moves by.
    pub strides: Vec<Poly>,
    /// A subscript may run past its array's end, into the next row.
    pub may_overrun: bool,
    pub is_write: bool,
    /// What a plain assignment stores.
    pub stored: Option<Poly>,
    pub is_atomic: bool,
    /// The place is a scalar whose address the region does not take.
    pub is_register: bool,
    pub accumulation: Option<Rc<Accumulation<'u>>>,
    pub scope: Scope,
    /// Where the variable is declared or made private, if that is in the region.
    pub home: Option<Scope>,
    /// The loops' ranges and the guards under which it happens, outermost first.
    pub path: Vec<Rc<Formula>>,
    /// That its subscripts are within their arrays, as C demands.
    pub in_bounds: Formula,
}

pub struct Nest<'u> {
    pub stmt: &'u Stmt,
    pub body: &'u Stmt,
    pub parent: Scope,
    /// The `loop` directive, and how many of the loops that it governs lie outside this one.
    pub directive: Option<(&'u Directive, usize)>,
    pub counter: Result<Counter<'u>, Uncounted<'u>>,
    pub inductions: Vec<Advance<'u>>,
    pub uses: Uses,
    /// A jump that leaves the loop before its end.
    pub exit: Option<&'u Stmt>,
    /// Whether each `break` and `return` in it depends on data.
    pub exits_on_data: bool,
    /// Those of the header come first.
    pub touches: Range<usize>,
    /// Itself and the loops inside.
    pub nests: Range<usize>,
    /// How much of a touch's path lies outside the body.
    pub depth: usize,
    pub is_in_call: bool,
}

pub struct Counter<'u> {
    pub header: Header<'u>,
    pub atom: Atom,
    pub value: Poly,
    /// The iteration's number, from zero.
    pub iteration: Poly,
    pub first: Poly,
    pub bound: Poly,
    header_touches: Range<usize>,
}

#[derive(Debug, Clone, PartialEq)]
enum Value {
    Number(Poly),
    Pointer(Address),
}

#[derive(Clone, Default)]
struct State {
    /// A scalar that is missing here still has its value from before the region.
    values: BTreeMap<Var, Value>,
    path: Vec<Rc<Formula>>,
    is_dead: bool,
}

/// What earlier runs found to be false.
#[derive(Clone, Default, PartialEq)]
struct Doubts<'u> {
    /// Reads, by place and scope, of memory that the region writes, each with the innermost loop around both.
    unstable: BTreeMap<(Span, Scope), Scope>,
    /// Loops that write a place that their header reads.
    uncounted: BTreeMap<usize, &'u Expr>,
}

struct Tracer<'a, 'u> {
    calls: &'a Calls<'u>,
    doubts: &'a Doubts<'u>,
    /// Pointers that the host cannot read through.
    device_pointers: &'a BTreeSet<Var>,
    trace: Trace<'u>,
    state: State,
    scope: Scope,
    /// Scalars that are treated as memory.
    addressed: BTreeSet<Var>,
    assigned: BTreeSet<Var>,
    /// What reads of changing memory gave, since the last point at which it may have changed.
    recent_loads: HashMap<(Address, Option<Scalar>), Atom>,
    homes: HashMap<Var, Scope>,
    private: Vec<(Root, Scope)>,
    governed: HashMap<Span, (&'u Directive, usize)>,
    jumps: statements::Jumps<'u>,
    call_stack: Vec<&'u Expr>,
    accumulation: Option<Rc<Accumulation<'u>>>,
    atomic_target: Option<&'u Expr>,
    /// How many more statements of called functions may be run.
    effort: usize,
}

/// The most conditions of one path that are reasoned about.
const LONGEST_PATH: usize = 24;

impl<'u> Trace<'u> {
    pub fn new(construct: &'u Stmt, calls: &Calls<'u>, aliases: &Aliases, device_pointers: &BTreeSet<Var>) -> Self {
        let uses = calls.uses(construct);
        let mut doubts = Doubts::default();
        loop {
            let mut tracer = Tracer {
                calls,
                doubts: &doubts,
                device_pointers,
                trace: Trace::default(),
                state: State::default(),
                scope: None,
                addressed: uses.addressed.clone(),
                assigned: uses.assigned.clone(),
                recent_loads: HashMap::new(),
                homes: HashMap::new(),
                private: vec![],
                governed: HashMap::new(),
                jumps: statements::Jumps::new(construct, 0),
                call_stack: vec![],
                accumulation: None,
                atomic_target: None,
                effort: 5000,
            };
            tracer.stmt(construct);
            let trace = tracer.trace;
            let found = trace.doubts(doubts.clone(), aliases);
            if found == doubts {
                return trace;
            }
            doubts = found;
        }
    }

    pub fn base(&self, root: &Root) -> Base {
        match root {
            Root::Variable(var) => Base::Variable(var.clone()),
            Root::Pointee(atom) => match (&self.atoms[*atom].meaning, &self.atoms[*atom].expr) {
                (Meaning::Entry(_) | Meaning::Load(..), Some(pointer)) => Base::Pointee(pointer.clone()),
                _ => Base::Unknown,
            },
        }
    }

    /// Whether this is the object of a pointer whose history was lost.
    pub fn is_lost(&self, root: &Root) -> bool {
        matches!(root, Root::Pointee(atom) if matches!(self.atoms[*atom].meaning, Meaning::Unknown(_) | Meaning::Apply(..)))
    }

    /// The loops around a point, innermost first.
    pub fn enclosing(&self, scope: Scope) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(scope, |&nest| self.nests[nest].parent)
    }

    /// What a `private` clause gives each iteration of a loop. If the code between the loops of a `collapse(force:)`
    /// uses a variable, the inner loop shares the outer iteration's copy.
    pub fn private_sections(
        &self,
        directive: Option<(&'u Directive, usize)>,
        stmt: &Stmt,
        parent: Scope,
    ) -> Vec<&'u Section> {
        let Some((directive, position)) = directive else { return Vec::new() };
        let outermost = self.enclosing(parent).take(position).last().map(|id| self.nests[id].body);
        let is_used_between = |section: &Section| {
            let is_outside = |expr: &Expr| *expr == section.base && !stmt.span.contains(expr.span);
            outermost.is_some_and(|body| body.any_expression(&mut { is_outside }))
        };
        directive.private().filter(|section| !is_used_between(section)).collect()
    }

    pub fn common_scope(&self, a: Scope, b: Scope) -> Scope {
        self.enclosing(a).find(|&nest| b.is_some_and(|b| self.nests[nest].nests.contains(&b)))
    }

    /// What the loops' ranges and the arrays' bounds alone say of a touch.
    pub fn ranges(&self, touch: &Touch) -> Formula {
        let ranges = self.enclosing(touch.scope).filter_map(|nest| touch.path.get(self.nests[nest].depth - 1));
        Formula::all(ranges.map(|range| (**range).clone())).and(touch.in_bounds.clone())
    }

    pub fn counter(&self, nest: usize) -> Option<&Counter<'u>> {
        self.nests[nest].counter.as_ref().ok()
    }

    pub fn touches_in(&self, nest: usize) -> &[Touch<'u>] {
        &self.touches[self.nests[nest].touches.clone()]
    }

    fn doubts(&self, mut doubts: Doubts<'u>, aliases: &Aliases) -> Doubts<'u> {
        let in_memory = |touch: &&Touch| !touch.is_register;
        let mut writes: BTreeMap<&Root, Vec<&Touch>> = BTreeMap::new();
        for write in self.touches.iter().filter(in_memory).filter(|touch| touch.is_write) {
            writes.entry(&write.address.root).or_default().push(write);
        }
        let may_change = |read: &Touch, write: &Touch| {
            let is_fixed = read.address.offset.as_constant().is_some() && write.address.offset.as_constant().is_some();
            if is_fixed { read.overlaps(write) != Formula::FALSE } else { aliases.types_may_share(read.ty, write.ty) }
        };
        for read in self.touches.iter().filter(in_memory).filter(|touch| !touch.is_write) {
            let rivals = writes.get(&read.address.root).into_iter().flatten().filter(|write| may_change(read, write));
            if let Some(scope) = rivals.map(|write| self.common_scope(read.scope, write.scope)).max() {
                let known = doubts.unstable.entry((read.place.span, read.scope)).or_default();
                *known = scope.max(*known);
            }
        }
        for (id, counter) in (0..self.nests.len()).filter_map(|id| Some((id, self.counter(id)?))) {
            let is_overwritten = |read: &&Touch| {
                let mut rivals =
                    self.touches_in(id).iter().filter(|t| t.is_write && t.address.root == read.address.root);
                rivals.any(|write| {
                    may_change(read, write)
                        && !Solver::new(&self.atoms).refutes(&read.overlaps(write).and(write.premise()))
                })
            };
            let read = self.touches[counter.header_touches.clone()].iter().filter(in_memory).find(is_overwritten);
            doubts.uncounted.extend(read.map(|read| (id, read.place)));
        }
        doubts
    }
}

impl<'u> Touch<'u> {
    /// The place or call in the region's own code.
    pub fn site(&self) -> &'u Expr {
        self.call.unwrap_or(self.place)
    }

    /// The exact condition for it to happen, unless that is too long to reason about.
    pub fn guard(&self) -> Option<Formula> {
        (self.path.len() <= LONGEST_PATH).then(|| abridged(&self.path))
    }

    /// What is known to hold when it happens.
    pub fn premise(&self) -> Formula {
        abridged(&self.path).and(self.in_bounds.clone())
    }

    /// Whether each iteration of the loop has its own copy of the object.
    pub fn is_local_to(&self, nest: usize) -> bool {
        self.home >= Some(Some(nest))
    }

    pub fn variable(&self) -> Option<&Var> {
        if let Root::Variable(var) = &self.address.root { Some(var) } else { None }
    }

    fn overlaps(&self, other: &Touch) -> Formula {
        let (a, b) = (&self.address.offset, &other.address.offset);
        Formula::less(a, b + &other.size).and(Formula::less(b, a + &self.size))
    }
}

/// The conditions at both ends of a path.
fn abridged(path: &[Rc<Formula>]) -> Formula {
    let (start, rest) = path.split_at(path.len().min(LONGEST_PATH / 2));
    Formula::all(start.iter().chain(&rest[rest.len().saturating_sub(LONGEST_PATH / 2)..]).map(|part| (**part).clone()))
}
