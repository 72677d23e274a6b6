//! Makes a random OpenACC function from a seed.
//!
//! A function has four axes, `i` to `l`. Its arrays span some of them, and each loop runs along one. On entering a
//! parallel loop, each object gets a role that keeps the iterations apart (`loops`), so there is no race. Every number
//! is a small integer, whatever its type (`values`), so no order of a reduction rounds or overflows.

mod loops;
mod objects;
mod regions;
mod shapes;
mod statements;
mod values;

use std::collections::BTreeSet;

use fastrand::Rng;

use self::loops::Scope;
use self::objects::{Number, Object};
use self::regions::{Construct, Data};

/// A function to generate: that of a seed, less some of its statements.
#[derive(Clone)]
pub struct Recipe {
    pub seed: u64,
    pub omitted: BTreeSet<u64>,
    /// The caller puts the arrays on the device even if the function says nothing of them.
    pub is_always_mapped: bool,
}

#[derive(Clone)]
pub struct Function {
    pub recipe: Recipe,
    /// C that defines `run_LABEL()`, which adds all its results to the prelude's digest.
    pub text: String,
    /// The statements that a recipe can omit.
    pub parts: Vec<u64>,
    /// It leaves out a clause or a synchronisation that accport supplies, so it may draw a warning.
    pub needs_repair: bool,
}

/// The axis that is always a few elements long, as are the arrays that a region declares.
const SHORT_AXIS: usize = 3;

struct Axis {
    counter: &'static str,
    counter_type: Number,
    length: usize,
    /// The length as the function spells it.
    extent: String,
}

struct Generator<'r> {
    recipe: &'r Recipe,
    label: usize,
    rng: Rng,
    parts: Vec<u64>,
    axes: Vec<Axis>,
    has_constant_sizes: bool,
    data: Data,
    construct: Construct,
    /// Two pointers may overlap, so no loop may be declared independent.
    has_aliases: bool,
    objects: Vec<Object>,
    scope: Scope,
    /// Declarations at the top of the function, as in C89.
    hoisted: BTreeSet<String>,
    /// Hoisted variables that the parallel loop now being made must privatise.
    private: BTreeSet<String>,
    /// The objects that the region now being made writes.
    written: BTreeSet<String>,
    names_used: usize,
    needs_repair: bool,
}

impl Recipe {
    pub fn new(seed: u64) -> Recipe {
        Recipe { seed, omitted: BTreeSet::new(), is_always_mapped: false }
    }

    /// `label` keeps its names apart from those of the program's other functions.
    pub fn generate(&self, label: usize) -> Function {
        let mut generator = Generator {
            recipe: self,
            label,
            rng: Rng::with_seed(self.seed),
            parts: Vec::new(),
            axes: Vec::new(),
            has_constant_sizes: false,
            data: Data::OnConstructs,
            construct: Construct::Parallel,
            has_aliases: false,
            objects: Vec::new(),
            scope: Scope::default(),
            hoisted: BTreeSet::new(),
            private: BTreeSet::new(),
            written: BTreeSet::new(),
            names_used: 0,
            needs_repair: false,
        };
        let text = generator.function();
        Function { recipe: self.clone(), text, parts: generator.parts, needs_repair: generator.needs_repair }
    }
}

impl Generator<'_> {
    fn function(&mut self) -> String {
        self.has_constant_sizes = self.chance(30);
        self.data = self.pick(&[Data::OnConstructs, Data::Region, Data::InCaller, Data::Inferred]);
        self.has_aliases = self.data == Data::InCaller && self.chance(50);
        let shape = self.chance(35).then(|| self.pick(shapes::ALL));
        let lengths = match shape {
            Some(shape) => self.lengths_for(shape),
            None => self.any_lengths(),
        };
        self.make_axes(lengths);
        self.make_objects();
        let body = self.regions(shape);
        self.with_caller(&body)
    }

    fn any_lengths(&mut self) -> [usize; 3] {
        let mut lengths =
            self.pick(&[[20, 20, 20], [300, 40, 3], [130, 70, 4], [1100, 18, 2], [33, 33, 17], [2, 1, 40]]);
        self.rng.shuffle(&mut lengths);
        // lavapipe unrolls constant loops of up to 32 iterations, and takes minutes to compile a nest of them.
        let lengths =
            lengths.map(|length| if self.has_constant_sizes && (5..40).contains(&length) { 40 } else { length });
        lengths.map(|length| self.rng.usize(length - length / 8..=length))
    }

    fn make_axes(&mut self, lengths: [usize; 3]) {
        let longest = lengths.into_iter().max().unwrap_or(0);
        let lengths = lengths.into_iter().chain([self.rng.usize(2..6)]);
        for (axis, (counter, length)) in ["i", "j", "k", "l"].into_iter().zip(lengths).enumerate() {
            let narrow = match longest {
                ..250 => Number::Byte,
                250..30_000 => Number::Short,
                _ => Number::Int,
            };
            let unusual = self.pick(&[Number::Long, Number::Long, Number::Unsigned, Number::Size, narrow]);
            let counter_type = if self.chance(25) { unusual } else { Number::Int };
            let is_constant = self.has_constant_sizes || axis == SHORT_AXIS;
            let extent = if is_constant { length.to_string() } else { format!("n{counter}") };
            self.axes.push(Axis { counter, counter_type, length, extent });
        }
    }

    /// Makes something that a recipe can omit. It draws on its own random numbers, so the rest stays much the same.
    fn part(&mut self, make: impl FnOnce(&mut Self) -> String) -> String {
        let seed = self.rng.u64(..);
        if self.recipe.omitted.contains(&seed) {
            return String::new();
        }
        self.parts.push(seed);
        let outer = std::mem::replace(&mut self.rng, Rng::with_seed(seed));
        let text = make(self);
        self.rng = outer;
        text
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names_used += 1;
        format!("{stem}{}", self.names_used)
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }
}

fn block(head: &str, body: &str) -> String {
    let indented: String = body.lines().map(|line| format!("    {line}\n")).collect();
    format!("{head} {{\n{indented}}}\n")
}

fn mentions(code: &str, name: &str) -> bool {
    code.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').any(|word| word == name)
}
