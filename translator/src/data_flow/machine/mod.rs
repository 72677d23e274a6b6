//! The interpreter. It runs the host's code and the device's alike, and follows calls into their bodies.
//!
//! A loop that moves data is run to a fixed point. Any other loop is a sweep: it runs on one side only, so its body is
//! run once with a symbol for the counter, and its accesses take effect together when it ends.

mod accesses;
mod calls;
mod directives;
mod expressions;
mod loops;
mod places;
mod region;
mod routines;
mod statements;
mod transfers;

use std::collections::BTreeMap;

use self::accesses::Sweep;
use self::directives::Scope;
use self::region::Launch;
use super::memory::{Address, Memory, Object, ObjectId, Value};
use super::outline::Outline;
use super::report::Report;
use crate::analysis::{Atom, Poly};
use crate::program::{Declarator, FunctionId, Stmt, StmtKind};

/// The steps allowed for each token of the unit. Nested loops and calls could otherwise take exponential time.
const STEPS_PER_TOKEN: usize = 40;
const LEAST_STEPS: usize = 200_000;

struct Machine<'a, 'r> {
    outline: &'a Outline<'a>,
    report: &'r mut Report<'a>,
    memory: Memory,
    /// Outermost first.
    frames: Vec<Frame<'a>>,
    /// The paths that have jumped and not yet landed.
    jumps: Vec<(Jump<'a>, Memory)>,
    /// The `declare` directives in force.
    declared: Vec<Scope<'a>>,
    sweep: Option<Sweep<'a>>,
    /// Set while the device runs.
    launch: Option<Launch>,
    /// Accesses do not count, since the expression is only being looked at.
    is_peeking: bool,
    /// A symbol for each operation that polynomials cannot express.
    operations: BTreeMap<(&'static str, Poly, Poly), Atom>,
    next_id: u32,
    steps_left: usize,
}

struct Frame<'a> {
    function: FunctionId,
    /// The statement of a block that is running, outside any sweep or region.
    statement: Option<&'a Stmt>,
}

#[derive(PartialEq)]
enum Jump<'a> {
    Break,
    Continue,
    Goto(&'a str),
    /// From a `switch`, with its value if that is known.
    Case(Option<i128>),
    Return(Value),
}

/// Interprets the program from `root`.
pub fn run<'a>(outline: &'a Outline<'a>, root: FunctionId, report: &mut Report<'a>) {
    let unit = outline.unit;
    let mut machine = Machine {
        outline,
        report,
        memory: Memory::reached(),
        frames: Vec::new(),
        jumps: Vec::new(),
        declared: Vec::new(),
        sweep: None,
        launch: None,
        is_peeking: false,
        operations: BTreeMap::new(),
        next_id: 0,
        steps_left: LEAST_STEPS + STEPS_PER_TOKEN * unit.text.token_count() as usize / outline.roots().count(),
    };
    let is_start = unit[root].name == "main";
    outline.statics.iter().for_each(|declarator| machine.declare_static(declarator, is_start));
    if is_start {
        let directives = unit.globals.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Directive(_)));
        directives.for_each(|stmt| machine.execute(stmt));
    }
    let arguments = unit[root].parameters.iter().map(|var| match var.ty.is_pointer() {
        true => machine.allocate(Object::foreign(None)),
        false => Value::Unknown,
    });
    let arguments = arguments.collect();
    machine.enter(root, arguments);
}

impl<'a> Machine<'a, '_> {
    fn declare_static(&mut self, declarator: &'a Declarator, is_start: bool) {
        let Declarator { var, value } = declarator;
        let is_initial = is_start && !self.outline.imported.contains(var);
        if value.is_some() || self.memory.get(var.into()).is_none() {
            let size = self.size_of(&var.ty);
            self.memory.create(var.into(), if is_initial { Object::fresh(size) } else { Object::foreign(size) });
        }
        if let Some(value) = value.as_ref().filter(|_| is_initial || var.ty.qualifiers.is_const) {
            let value = self.peek(value);
            self.put(Some(&Address::start_of(var)), &var.ty, value);
        }
    }

    fn symbol(&mut self) -> Atom {
        self.next_id += 1;
        Atom::numbered(self.next_id)
    }

    fn allocate(&mut self, object: Object) -> Value {
        self.next_id += 1;
        let id = ObjectId::Allocation(self.next_id);
        self.memory.create(id, object);
        Value::Pointer(Address::start_of(id))
    }

    /// Once the steps run out, nothing more is reached.
    fn spend(&mut self, steps: usize) {
        self.steps_left = self.steps_left.saturating_sub(steps);
        if self.steps_left == 0 {
            self.memory = Memory::default();
        }
    }

    /// The state, for a second path to start from.
    fn fork(&mut self) -> Memory {
        self.spend(self.memory.object_count() / 16);
        self.memory.clone()
    }

    /// Runs `path` for each truth value that a condition may have, and joins the outcomes.
    fn branch(&mut self, truth: Option<bool>, mut path: impl FnMut(&mut Self, bool) -> Value) -> Value {
        if let Some(truth) = truth {
            return path(self, truth);
        }
        let (start, jump_count) = (self.fork(), self.jumps.len());
        let was_guarded = self.set_guarded(true);
        let first = path(self, true);
        let first_end = std::mem::replace(&mut self.memory, start);
        let second = path(self, false);
        self.set_guarded(was_guarded || self.jumps.len() > jump_count);
        self.memory.join(&first_end);
        self.either(&first, &second)
    }

    fn either(&mut self, first: &Value, second: &Value) -> Value {
        let mut lost = Vec::new();
        let value = first.join(second, &mut lost);
        self.memory.lose(lost);
        value
    }

    /// Acts on the present path, and on those that jumped since there were `jump_count` jumps.
    fn on_every_exit(&mut self, jump_count: usize, mut action: impl FnMut(&mut Self)) {
        action(self);
        for position in jump_count..self.jumps.len() {
            std::mem::swap(&mut self.memory, &mut self.jumps[position].1);
            action(self);
            std::mem::swap(&mut self.memory, &mut self.jumps[position].1);
        }
    }
}
