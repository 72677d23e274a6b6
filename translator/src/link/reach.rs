//! Follows the calls of every compute construct across the files, and names the globals that they share.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::program::{DirectiveKind, ExprKind, FunctionId, Stmt, StmtKind, Storage, Unit, Var};

/// A function of one of the units.
pub type Place = (usize, FunctionId);

#[derive(Default)]
pub struct Reach {
    /// The definition of each declaration that device code calls.
    pub crossings: BTreeMap<Place, Place>,
    /// The globals that run in another file's kernels, by unit, with their symbols.
    pub symbols: BTreeMap<(usize, Var), String>,
    /// The symbols of those that a data clause names.
    pub in_clauses: HashSet<String>,
}

impl Reach {
    pub fn of(units: &[Unit]) -> Reach {
        let (mut reach, definitions) = (Reach::default(), definitions(units));
        let (mut pending, mut in_clauses) = (Vec::new(), Vec::new());
        for (home, unit) in units.iter().enumerate() {
            for root in unit.functions.iter().flat_map(|function| &function.body).chain(&unit.globals) {
                root.walk(&mut |stmt| {
                    let (StmtKind::Construct(directive, _) | StmtKind::Directive(directive)) = &stmt.kind else {
                        return;
                    };
                    if matches!(directive.kind, DirectiveKind::Compute(_)) {
                        pending.extend(callees(unit, stmt).into_iter().map(|id| ((home, id), false)));
                    }
                    let named = directive.data_sections().filter_map(|(_, section)| section.base.as_var());
                    in_clauses.extend(named.map(|var| (home, var.clone())));
                });
            }
        }
        let (mut seen, mut globals) = (BTreeSet::new(), BTreeSet::new());
        while let Some((place @ (home, id), is_shared)) = pending.pop() {
            let function = &units[home][id];
            if !seen.insert((place, is_shared)) {
                continue;
            }
            if let Some(body) = &function.body {
                pending.extend(callees(&units[home], body).into_iter().map(|id| ((home, id), is_shared)));
                let used = body
                    .free_variables()
                    .used
                    .into_iter()
                    .filter(|var| is_shared && var.is_global() && !is_stream(var));
                globals.extend(used.map(|var| (home, var)));
            } else if let Some(&Some(definition)) = definitions.get(function.name.as_str()) {
                reach.crossings.insert(place, definition);
                pending.push((definition, true));
            }
        }
        reach.name(units, globals);
        let symbol = |key: (usize, Var)| match key.1.storage {
            Storage::External => Some(key.1.name.clone()),
            _ => reach.symbols.get(&key).cloned(),
        };
        reach.in_clauses = in_clauses.into_iter().filter_map(symbol).collect();
        reach
    }

    fn name(&mut self, units: &[Unit], globals: BTreeSet<(usize, Var)>) {
        let mut taken: HashSet<_> = units.iter().flat_map(|unit| &unit.syntax.file_scope_names).cloned().collect();
        for (home, var) in globals {
            let mut symbol = var.name.clone();
            if var.storage == Storage::Static {
                symbol = qualified(&units[home], &var.name);
                while !taken.insert(symbol.clone()) {
                    symbol.push('_');
                }
            }
            self.symbols.insert((home, var), symbol);
        }
    }
}

/// `physics_table` for `table` in physics.c.
pub fn qualified(unit: &Unit, name: &str) -> String {
    let stem = unit.text.files()[0].path.file_stem().unwrap_or_default().to_string_lossy();
    let stem = stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    format!("{}{stem}_{name}", if stem.starts_with(char::is_alphabetic) { "" } else { "file_" })
}

/// The functions that other files can call. One that is defined twice, or that `bind` replaces, has `None`.
fn definitions(units: &[Unit]) -> HashMap<&str, Option<Place>> {
    let mut definitions = HashMap::new();
    for (home, unit) in units.iter().enumerate() {
        for id in unit.function_ids().filter(|&id| unit[id].body.is_some() && !unit[id].is_static) {
            let place = (unit.bound(id) == id).then_some((home, id));
            definitions.entry(unit[id].name.as_str()).and_modify(|first| *first = None).or_insert(place);
        }
    }
    definitions
}

/// The host prints for the device, so kernels never need these.
fn is_stream(var: &Var) -> bool {
    matches!(var.name.as_str(), "stdout" | "stderr") && var.storage == Storage::External
}

fn callees(unit: &Unit, stmt: &Stmt) -> Vec<FunctionId> {
    let mut callees = Vec::new();
    stmt.walk_expressions(&mut |expr| {
        if let ExprKind::Function(id) = expr.kind {
            callees.push(unit.bound(id));
        }
    });
    callees
}
