//! Decides which of a bare loop's free names are parameters, locals and results, and their types.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::text::Edit;
use super::uses::{Uses, assigns_first};
use crate::emit::c::{Dialect, Namer, Printer};
use crate::parse::tokens::single;
use crate::program::{
    Expr, Function, Length, Scalar, Span, Stmt, StmtKind, Storage, Type, TypeKind, Unit, Var, Variable, build,
};

#[derive(Default)]
pub struct Interface {
    pub prologue: Vec<String>,
    pub epilogue: Vec<String>,
    /// In order. They declare counters in their loops, and remove declarations that have become parameters.
    pub edits: Vec<Edit>,
    /// The assumed names that the statements do not use.
    pub unused: Vec<String>,
    /// Declarations, each after its rank: sizes come first, since the types of arrays may use them.
    parameters: Vec<(Rank, String)>,
    result: Option<String>,
    /// The names that were taken for `int`s, for `double`s, and for arrays that do not overlap.
    guessed_integers: Vec<String>,
    guessed_doubles: Vec<String>,
    guessed_arrays: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Integer,
    Real,
    Input,
    Output,
}

struct Inference<'u> {
    unit: &'u Unit,
    uses: Uses<'u>,
    body: &'u Stmt,
    /// The draft's stand-ins for the names that nothing declares.
    undeclared: BTreeSet<&'u Var>,
    namer: Namer,
    interface: Interface,
    /// The scalars that the caller gets back, and whether it also supplies their first value.
    results: Vec<(&'u Var, Type, bool)>,
}

impl Interface {
    /// The draft's body is `stand-ins… { assumptions… { statements } }`.
    pub fn infer(unit: &Unit, draft: &Function) -> Interface {
        let (assumed, stand_ins) = innermost(draft.body.as_ref().expect("the draft is typed"));
        let (body, assumptions) = innermost(assumed);
        // Declarations with no value before the first statement only say what the types are.
        let leading: Vec<_> =
            body.as_slice().iter().take_while(|stmt| matches!(stmt.kind, StmtKind::Declare(_))).collect();
        let is_hint = |stmt: &&Stmt| stmt.expressions().is_empty();
        let hints: Vec<_> = leading.iter().copied().filter(is_hint).collect();
        let given = [declared(assumptions), declared(hints.iter().copied())].concat();

        let mut inference = Inference {
            unit,
            uses: Uses::of(body),
            body,
            undeclared: declared(stand_ins).into_iter().collect(),
            namer: Namer::new(unit),
            interface: Interface::default(),
            results: Vec::new(),
        };
        for var in inference.free_variables(&given) {
            inference.place(var);
        }
        for var in declared(body.as_slice().iter().filter(|stmt| !is_hint(stmt))) {
            if var.ty.is_arithmetic() && inference.uses.written_in_loop.contains(var) && inference.is_left_over(var) {
                inference.results.push((var, var.ty.clone(), false));
            }
        }
        inference.return_results();
        let removals: Vec<_> = hints.iter().map(|hint| (inference.bytes(hint.span), "")).collect();
        let is_unused = |var: &&Var| !inference.uses.mentions.contains_key(var);
        let unused = declared(assumptions).into_iter().filter(is_unused).map(|var| var.name.clone()).collect();
        let mut interface = Interface { unused, ..inference.interface };
        interface.edits.extend(removals);
        interface.edits.sort_by_key(|(range, _)| range.start);
        interface.parameters.sort_by(|a, b| a.0.cmp(&b.0));
        interface
    }

    pub fn signature(&self, name: &str) -> String {
        let parameters: Vec<_> = self.parameters.iter().map(|(_, declaration)| &declaration[..]).collect();
        let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
        format!("{} {name}({parameters})", self.result.as_deref().unwrap_or("void"))
    }

    pub fn comment(&self) -> String {
        let mut lines = vec!["// accport made this function from a bare loop.".to_owned()];
        for (names, ty) in [(&self.guessed_integers, "int"), (&self.guessed_doubles, "double")] {
            lines.extend((!names.is_empty()).then(|| format!("// Assumed to be {ty}: {}.", names.join(", "))));
        }
        if self.guessed_arrays.len() > 1 {
            lines.push(format!("// Assumed not to overlap: {}.", self.guessed_arrays.join(", ")));
        }
        lines.join("\n")
    }

    /// A declaration for `--assume`.
    pub fn example(&self) -> String {
        let array = self.guessed_arrays.iter().find(|name| self.guessed_doubles.contains(name));
        format!("float *{}", array.map_or("x", String::as_str))
    }
}

impl<'u> Inference<'u> {
    /// In order of their first mention.
    fn free_variables(&mut self, given: &[&'u Var]) -> Vec<&'u Var> {
        for var in given {
            for ty in std::iter::successors(Some(&var.ty), |ty| ty.element()) {
                let TypeKind::Array(_, Length::Variable(length)) = &ty.kind else { continue };
                length.walk(&mut |part| {
                    if let Some(size) = part.as_var() {
                        self.uses.mentions.entry(size).or_default().push(part.span.start);
                        self.uses.integers.insert(size);
                    }
                });
            }
        }
        let mut free: Vec<_> =
            given.iter().chain(&self.undeclared).copied().filter(|var| self.uses.mentions.contains_key(var)).collect();
        free.sort_by_key(|var| self.uses.mentions[var].iter().min().copied());
        free
    }

    fn place(&mut self, var: &'u Var) {
        let is_written = self.uses.written.contains(var);
        let is_input = !is_written || var.ty.element().is_some() || assigns_first(self.body, var) != Some(true);
        let is_counter = !is_input && self.uses.counted_loops.contains_key(var);
        let ty = if self.undeclared.contains(var) { self.guess(var, is_counter) } else { var.ty.clone() };
        let declaration = self.declaration(&ty, &var.name);
        if ty.element().is_some() {
            self.interface.parameters.push((if is_written { Rank::Output } else { Rank::Input }, declaration));
        } else if !is_written {
            self.interface.parameters.push((rank_of_scalar(&ty), declaration));
        } else if is_input {
            self.results.push((var, ty, true));
        } else if !(is_counter && ty == Scalar::Int.into() && self.declare_in_loops(var)) {
            self.interface.prologue.push(format!("{declaration};"));
            if !is_counter && self.is_left_over(var) {
                self.results.push((var, ty, false));
            }
        }
    }

    /// True for a scalar that is no mere temporary of a loop: it is never read, or is set before the loop changes it.
    fn is_left_over(&self, var: &Var) -> bool {
        let sets = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Declare(list) => list.iter().any(|item| item.var == *var && item.value.is_some()),
            _ => matches!(stmt.kind, StmtKind::Expr(_)) && assigns_first(stmt, var) == Some(true),
        };
        let is_accumulated = self.uses.written_in_loop.contains(var) && self.body.as_slice().iter().any(sets);
        !self.uses.read.contains(var) || (is_accumulated && !self.uses.counted_loops.contains_key(var))
    }

    fn guess(&mut self, var: &'u Var, is_counter: bool) -> Type {
        let is_integer = self.uses.integers.contains(var);
        let mut ty = Type::from(if is_integer { Scalar::Int } else { Scalar::Double });
        let guessed =
            if is_integer { &mut self.interface.guessed_integers } else { &mut self.interface.guessed_doubles };
        guessed.extend((!is_counter).then(|| var.name.clone()));
        let rank = std::iter::successors(var.ty.element(), |ty| ty.element()).count();
        if rank == 0 {
            return ty;
        }
        self.interface.guessed_arrays.push(var.name.clone());
        ty.qualifiers.is_const = !self.uses.written.contains(var);
        let lengths: Vec<_> = (1..rank).map(|dimension| self.length(var, dimension, rank)).collect();
        for length in lengths.into_iter().rev() {
            ty = TypeKind::Array(Arc::new(ty), Length::Variable(Arc::new(length))).into();
        }
        let mut pointer = ty.pointer_to();
        pointer.qualifiers.is_restrict = true;
        pointer
    }

    /// The length on which all the uses of a dimension agree, or else a new parameter.
    fn length(&mut self, array: &'u Var, dimension: usize, rank: usize) -> Expr {
        let is_parameter =
            |var: &Var| self.undeclared.contains(var) && !self.uses.written.contains(var) && var.ty.is_integer();
        let is_usable = |length: &&Expr| length.int_value().is_some() || length.as_var().is_some_and(is_parameter);
        let suggested = self.uses.lengths.get(&(array, dimension)).map_or(&[][..], Vec::as_slice);
        if let Some(length) = suggested.first().copied().flatten().filter(is_usable)
            && suggested.iter().all(|other| *other == Some(length))
        {
            return length.clone();
        }
        let role = if rank == 2 { "columns".to_owned() } else { format!("length_{}", dimension + 1) };
        let name = self.namer.fresh(&format!("{}_{role}", array.name));
        self.interface.parameters.push((Rank::Integer, format!("int {name}")));
        let (ty, storage) = (Scalar::Int.into(), Storage::Parameter);
        build::var(&Var::new(Variable { id: u32::MAX, name, ty, storage, span: Span::NONE, declared_length: None }))
    }

    /// Turns `for (i = 0; …)` into `for (int i = 0; …)`, if the counter is used only inside such loops.
    fn declare_in_loops(&mut self, counter: &Var) -> bool {
        let loops = &self.uses.counted_loops[counter];
        let holds = |stmt: &Stmt, token| stmt.span.contains(single(token));
        let names = || loops.iter().map(|stmt| single(stmt.span.start + 2));
        let is_confined = self.uses.mentions[counter]
            .iter()
            .all(|&token| loops.iter().filter(|stmt| holds(stmt, token)).count() == 1);
        let is_plain = names().all(|name| self.unit.text.locate(name).bytes() == counter.name.as_bytes());
        if is_confined && is_plain {
            let starts: Vec<_> = names().map(|name| self.bytes(name).start).collect();
            self.interface.edits.extend(starts.into_iter().map(|start| (start..start, "int ")));
        }
        is_confined && is_plain
    }

    /// A single result is returned; several go through pointers.
    fn return_results(&mut self) {
        let results = std::mem::take(&mut self.results);
        if let [(var, ty, is_input)] = &results[..] {
            let parameter = is_input.then(|| (rank_of_scalar(ty), self.declaration(ty, &var.name)));
            self.interface.parameters.extend(parameter);
            self.interface.result = Some(self.declaration(ty, ""));
            return self.interface.epilogue.push(format!("return {};", var.name));
        }
        for (var, ty, is_input) in results {
            let pointer = self.namer.fresh(&format!("{}_{}", var.name, if is_input { "inout" } else { "out" }));
            self.interface.parameters.push((Rank::Output, self.declaration(&ty.pointer_to(), &pointer)));
            let first_value = is_input.then(|| format!("{} = *{pointer};", self.declaration(&ty, &var.name)));
            self.interface.prologue.extend(first_value);
            self.interface.epilogue.push(format!("*{pointer} = {};", var.name));
        }
    }

    fn declaration(&self, ty: &Type, name: &str) -> String {
        Printer::new(self.unit, Dialect::Message).declaration(ty, name).to_string()
    }

    /// Where the tokens stand in the user's own file.
    fn bytes(&self, span: Span) -> Range<usize> {
        self.unit.text.locate(span).original().range
    }
}

fn rank_of_scalar(ty: &Type) -> Rank {
    if ty.is_integer() { Rank::Integer } else { Rank::Real }
}

/// A block's last statement, and those before it.
fn innermost(block: &Stmt) -> (&Stmt, &[Stmt]) {
    block.as_slice().split_last().unwrap_or((block, &[]))
}

fn declared<'u>(statements: impl IntoIterator<Item = &'u Stmt>) -> Vec<&'u Var> {
    let lists = statements
        .into_iter()
        .filter_map(|stmt| if let StmtKind::Declare(list) = &stmt.kind { Some(list) } else { None });
    lists.flatten().map(|item| &item.var).collect()
}
