//! Compares verdicts and extents on random small nests with what running them shows.

use std::collections::BTreeMap;
use std::fmt::Write;

use rayon::prelude::*;

use super::{parse, study};
use crate::analysis::dependence::{Pair, Witness};
use crate::analysis::loops::Obstacle;
use crate::analysis::{Base, Options, Order, RegionFacts};
use crate::program::{Expr, Stmt, build};

const NESTS: u64 = 10_000;
const BATCH: u64 = 100;

/// The values of `n` with which a nest that uses it is run.
const SIZES: std::ops::RangeInclusive<i64> = -1..=7;

/// The values of `i`, `j`, `k` and `n`, and then one.
type Point = [i64; 5];
const NAMES: [&str; 4] = ["i", "j", "k", "n"];
const SIZE: usize = 3;

#[derive(Clone, Copy)]
struct Affine(Point);

struct Loop {
    low: Affine,
    high: Affine,
    step: i64,
}

/// `a[row * n + column]`
struct Subscript {
    row: Affine,
    column: Affine,
}

/// The loops around `if (guard >= 0) a[write] = a[read] + i + j + k;`
struct Nest {
    loops: Vec<Loop>,
    guard: Affine,
    write: Subscript,
    read: Subscript,
    has_size: bool,
}

#[derive(Default)]
struct Tally {
    independent: usize,
    proved: usize,
    witnesses: usize,
    extents: usize,
}

#[test]
fn verdicts_and_extents_agree_with_enumeration() {
    let tallies: Vec<Tally> = (0..NESTS / BATCH).into_par_iter().map(run_batch).collect();
    let total = |count: fn(&Tally) -> usize| tallies.iter().map(count).sum::<usize>();
    let (independent, proved) = (total(|tally| tally.independent), total(|tally| tally.proved));
    let (witnesses, extents) = (total(|tally| tally.witnesses), total(|tally| tally.extents));
    println!("{proved} of {independent} independent loops proved; {witnesses} witnesses and {extents} extents checked");
    assert!(proved * 100 >= independent * 95);
    assert!(independent > 5000 && witnesses > 2000 && extents > 500);
}

fn run_batch(batch: u64) -> Tally {
    let nests: Vec<Nest> = (0..BATCH).map(|number| Nest::random(&mut Random(batch * BATCH + number))).collect();
    let functions =
        nests.iter().enumerate().map(|(number, nest)| format!("void f{number}(int n, int *a) {{\n{}}}\n", nest.text()));
    let (mut tally, mut nests) = (Tally::default(), nests.iter().enumerate());
    study(&parse(&functions.collect::<String>()), Options::default(), |construct, region| {
        let (number, nest) = nests.next().unwrap();
        (0..nest.loops.len()).for_each(|level| nest.check_loop(region, level, &mut tally));
        if number % 8 == 0 {
            nest.check_extent(construct, region, &mut tally);
        }
    });
    tally
}

impl Nest {
    fn random(random: &mut Random) -> Nest {
        let (depth, has_size) = ([1, 1, 2, 2, 2, 3][random.below(6)], random.below(3) == 0);
        let mut loops = vec![];
        for level in 0..depth {
            let (mut low, mut high) = (Affine::constant(random.within(-1, 2)), Affine::constant(random.within(2, 6)));
            match random.below(6) {
                0 if level > 0 => low.0[random.below(level)] = 1,
                1 if level > 0 => (high.0[random.below(level)], high.0[4]) = (1, random.within(-1, 2)),
                _ if has_size => (high.0[SIZE], high.0[4]) = (1, random.within(-2, -1)),
                _ => {}
            }
            loops.push(Loop { low, high, step: [1, 1, 1, 2, 3, -1, -2][random.below(7)] });
        }
        let guard = if random.below(4) == 0 { random.affine(depth, 2) } else { Affine::constant(0) };
        let row =
            if has_size && depth > 1 && random.below(2) == 0 { Affine([1, 0, 0, 0, 0]) } else { Affine::constant(0) };
        let column = if row.0[0] == 1 { Affine([0, 1, 0, 0, random.within(-1, 1)]) } else { random.affine(depth, 7) };
        let mut read = Subscript { row, column: if random.below(3) == 0 { random.affine(depth, 3) } else { column } };
        read.column.0[4] += random.within(-2, 2) * random.within(0, 1);
        read.row.0[4] += row.0[0] * random.within(-1, 1);
        Nest { loops, guard, write: Subscript { row, column }, read, has_size }
    }

    fn text(&self) -> String {
        let mut text = "#pragma acc kernels\n".to_owned();
        for (Loop { low, high, step }, name) in self.loops.iter().zip(NAMES) {
            let (first, test, bound) = if *step > 0 { (low, "<=", high) } else { (high, ">=", low) };
            writeln!(text, "for (int {name} = {}; {name} {test} {}; {name} += {step})", first.text(), bound.text())
                .unwrap();
        }
        let counters = NAMES[..self.loops.len()].join(" + ");
        text + &format!("if ({} >= 0) {} = {} + {counters};\n", self.guard.text(), self.write.text(), self.read.text())
    }

    fn sizes(&self) -> impl Iterator<Item = i64> {
        SIZES.skip(if self.has_size { 0 } else { SIZES.count() - 1 })
    }

    /// The points at which the statement runs.
    fn points(&self, size: i64) -> Vec<Point> {
        let mut points = vec![[0, 0, 0, size, 1]];
        for (level, each) in self.loops.iter().enumerate() {
            let inside = |outer: Point| {
                each.values(&outer)
                    .map(move |value| std::array::from_fn(|at| if at == level { value } else { outer[at] }))
            };
            points = points.into_iter().flat_map(inside).collect();
        }
        points.retain(|point| self.guard.at(point) >= 0);
        points
    }

    fn carries_dependence(&self, level: usize, size: i64) -> bool {
        let points = self.points(size);
        let writers: BTreeMap<_, i64> = points.iter().map(|p| ((&p[..level], self.write.at(p)), p[level])).collect();
        let meets = |p: &Point, element| writers.get(&(&p[..level], element)).is_some_and(|&writer| writer != p[level]);
        points.iter().any(|point| meets(point, self.write.at(point)) || meets(point, self.read.at(point)))
    }

    fn check_loop(&self, region: &RegionFacts, level: usize, tally: &mut Tally) {
        let verdict = &region.verdicts[level];
        let dependent: Vec<i64> = self.sizes().filter(|&size| self.carries_dependence(level, size)).collect();
        let mut is_proved = false;
        if let Order::Parallel { provided } = &verdict.facts.order {
            let passes = |&size: &i64| provided.iter().all(|test| evaluate(test, size) != 0);
            // An element that is only added to is a reduction, whose iterations do meet.
            let is_reduction = !verdict.facts.reductions.is_empty();
            assert!(is_reduction || !dependent.iter().any(passes), "loop {level} is not independent:\n{}", self.text());
            is_proved = provided.is_empty();
        }
        if let [Obstacle::Dependence(touches, witness)] = &verdict.obstacles[..] {
            self.check_witness(region, level, *touches, witness);
            tally.witnesses += 1;
        } else if dependent.is_empty() {
            tally.independent += 1;
            tally.proved += usize::from(is_proved);
        }
    }

    fn check_witness(&self, region: &RegionFacts, level: usize, touches: [usize; 2], witness: &Witness) {
        let trace = &region.trace;
        let [a, b] = touches.map(|at| &trace.touches[at]);
        let pair = Pair { trace, nest: level, counter: trace.counter(level).unwrap(), a, b, in_any_iteration: false };
        let size =
            witness.values.iter().find(|(atom, _)| trace.atoms[**atom].is_on_host).map_or(0, |(_, &size)| size as i64);
        let [first, second] = [false, true].map(|at_second| {
            let mut point = [0, 0, 0, size, 1];
            for (level, value) in point.iter_mut().enumerate().take(self.loops.len()) {
                *value = witness.evaluate(&pair, &trace.counter(level).unwrap().value, at_second).unwrap() as i64;
            }
            point
        });
        let happens = |point: &Point| {
            self.guard.at(point) >= 0
                && self.loops.iter().zip(point).all(|(each, value)| each.values(point).any(|v| v == *value))
        };
        let meet = self.write.at(&first) == if b.is_write { &self.write } else { &self.read }.at(&second);
        let is_carried = first[..level] == second[..level] && first[level] != second[level];
        assert!(happens(&first) && happens(&second) && meet && is_carried, "{first:?} {second:?}\n{}", self.text());
    }

    fn check_extent(&self, construct: &Stmt, region: &RegionFacts, tally: &mut Tally) {
        let Base::Pointee(pointer) = &region.effects(construct).accesses[0].base else { panic!("`a` is a parameter") };
        let Some(extent) = region.extent(pointer) else { return };
        tally.extents += 1;
        for size in self.sizes() {
            let elements: Vec<i64> =
                self.points(size).iter().flat_map(|p| [self.write.at(p), self.read.at(p)]).collect();
            let (first, count) = (evaluate(&extent.first, size), evaluate(&extent.count, size));
            let hull = elements.iter().copied().min().zip(elements.iter().copied().max());
            let innermost = self.loops.len() - 1;
            if hull.is_none() && [&self.write, &self.read].iter().any(|subscript| subscript.column.0[innermost] == 0) {
                // A loop that only repeats an access is taken to run.
                continue;
            }
            assert_eq!((count > 0).then_some((first, first + count - 1)), hull, "n = {size}\n{}", self.text());
        }
    }
}

fn evaluate(expr: &Expr, size: i64) -> i64 {
    let mut expr = expr.clone();
    expr.replace(&mut |part| part.as_var().map(|_| build::int(size.into())));
    expr.int_value().unwrap() as i64
}

impl Loop {
    fn values(&self, point: &Point) -> impl Iterator<Item = i64> + use<> {
        let (range, step) = (self.low.at(point)..=self.high.at(point), self.step);
        let first = *if step > 0 { range.start() } else { range.end() };
        (0..).map(move |iteration| first + iteration * step).take_while(move |value| range.contains(value))
    }
}

impl Subscript {
    fn at(&self, point: &Point) -> i64 {
        self.row.at(point) * point[SIZE] + self.column.at(point)
    }

    fn text(&self) -> String {
        format!("a[({}) * n + {}]", self.row.text(), self.column.text())
    }
}

impl Affine {
    fn constant(value: i64) -> Affine {
        Affine([0, 0, 0, 0, value])
    }

    fn at(&self, point: &Point) -> i64 {
        self.0.iter().zip(point).map(|(coefficient, value)| coefficient * value).sum()
    }

    fn text(&self) -> String {
        let terms = self.0.iter().zip(NAMES).filter(|(coefficient, _)| **coefficient != 0);
        terms.fold(self.0[4].to_string(), |text, (coefficient, name)| format!("{text} + {coefficient} * {name}"))
    }
}

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % limit as u64) as usize
    }

    fn within(&mut self, low: i64, high: i64) -> i64 {
        low + self.below((high - low + 1) as usize) as i64
    }

    /// Mostly small coefficients, and some up to `largest`.
    fn affine(&mut self, depth: usize, largest: i64) -> Affine {
        let mut affine = Affine::constant(self.within(-3, 3));
        for coefficient in &mut affine.0[..depth] {
            *coefficient = if self.below(2) == 0 { self.within(-1, 1) } else { self.within(-largest, largest) };
        }
        affine
    }
}
