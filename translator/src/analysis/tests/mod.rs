//! Tests of the analysis.
//!
//! In each file under `cases`, a comment `//~` at the end of a line states everything that is found there: the facts of a
//! loop, the extents of a compute construct, and then the codes of its warnings (`!`) and remarks (`?`). A line with no
//! such comment must have no warning.

mod random;

use std::collections::BTreeMap;
use std::path::Path;

use super::{Base, Facts, LoopFacts, Options, Order, RegionFacts, Stride};
use crate::diagnostic::{Diagnostic, Severity};
use crate::emit::c::{Dialect, Printer};
use crate::emit::rewrite::Rewriter;
use crate::program::{DirectiveKind, Expr, Stmt, StmtKind, Unit, Var};

macro_rules! cases {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("cases/", stringify!($name), ".c")), Options::default());
        }
    )*};
}

cases!(aliases, counted, dependences, extents, private, reductions, regions);

#[test]
fn trusted_directives_are_not_repaired() {
    let source = "void f(int n, int *a, int *at, int s) {
        #pragma acc parallel loop copy(a[0:n])
        for (int i = 1; i < n; i++) { //~ parallel private(s)
            a[i] = a[i - 1];
            a[at[i]]++;
            s += i;
        }
    }";
    check(source, Options { trust_directives: true });
}

#[test]
fn a_dependence_is_shown_by_example() {
    let labels = |body: &str| -> Vec<String> {
        let source =
            format!("void f(int n, int *a) {{\n#pragma acc parallel loop\nfor (int i = 1; i < n; i++) {body} }}");
        study(&parse(&source), Options::default(), |_, _| {}).into_iter().map(|diagnostic| diagnostic.label).collect()
    };
    assert_eq!(labels("a[i] = a[i - 1];"), ["iteration i = 1 writes `a[1]`, which i = 2 reads"]);
    assert_eq!(labels("a[i] = a[i + 2];"), ["iteration i = 1 reads `a[3]`, which i = 3 overwrites"]);
    assert_eq!(labels("a[i / 2] = i;"), ["iteration i = 2 writes `a[1]`, which i = 3 overwrites"]);
}

#[test]
fn fixes_remove_their_warnings() {
    let source = "int f(int n, int *restrict a, int *at) {\r
        int s = 0, found = 0, t[2];\r
        #pragma acc parallel loop // all of it\r
        for (int i = 0; i < n; i++) {\r
            t[0] = t[1] = i;\r
            s += t[i % 2];\r
            if (i == at[i]) found = 1;\r
            a[at[i]] += 1;\r
        }\r
        return s + found;\r
    }";
    let diagnostics = study(&parse(source), Options::default(), |_, _| {});
    let mut edits: Vec<_> = diagnostics.iter().flat_map(|diagnostic| &diagnostic.fix).collect();
    assert_eq!((diagnostics.len(), edits.len()), (4, 4));
    edits.sort_by_key(|(location, _)| std::cmp::Reverse(location.range.start));
    let mut fixed = source.to_owned();
    edits.into_iter().for_each(|(location, text)| fixed.replace_range(location.range.clone(), text));
    assert!(fixed.contains("#pragma acc atomic update\r\n"));
    assert!(study(&parse(&fixed), Options::default(), |_, _| {}).is_empty(), "{fixed}");
}

#[test]
fn effects_and_strides_follow_pointers_and_calls() {
    let source = "int scale; struct P { float x, y; };
    static void put(double *to, int at) { to[at] = scale; }
    void f(int n, double *out, struct P *p, int *at, float (*m)[10]) {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++) {
            double *row = out + i * n, t = p[i].y + m[i][0] + m[0][at[2 * i]];
            put(row, 0);
        }
    }";
    let unit = parse(source);
    let mut found = vec![];
    study(&unit, Options::default(), |construct, region| {
        let effects = region.effects(construct);
        let counter = &region.trace.counter(0).unwrap().header.counted.counter;
        assert_eq!(names(&effects.reads), "scale, n, out, p, at, m");
        assert!(effects.writes.is_empty() && !effects.is_opaque);
        for access in &effects.accesses {
            let Base::Pointee(pointer) = &access.base else { panic!("{access:?}") };
            found.push((describe(&unit, pointer), access.is_write, region.stride(access, counter)));
        }
    });
    let expected = [
        ("p", false, Stride::Bytes(8)),
        ("m", false, Stride::Bytes(40)),
        ("at", false, Stride::Bytes(8)),
        ("m", false, Stride::Irregular),
        ("out", true, Stride::Wide),
    ];
    assert_eq!(found, expected.map(|(name, is_write, stride)| (name.to_owned(), is_write, stride)));
}

fn check(source: &str, options: Options) {
    let unit = parse(source);
    let stated = source.lines().zip(1..).filter_map(|(text, line)| Some((line, text.split_once("//~ ")?.1)));
    let stated: BTreeMap<usize, &str> = stated.collect();
    let mut found: BTreeMap<usize, Vec<String>> = stated.keys().map(|&line| (line, vec![])).collect();
    let diagnostics = study(&unit, options, |construct, region| {
        let line = |stmt: &Stmt| unit.text.locate(stmt.span).line();
        construct.walk(&mut |stmt| {
            if let (StmtKind::Loop(..), Some(words)) = (&stmt.kind, found.get_mut(&line(stmt))) {
                words.extend(loop_summary(&unit, region.of_loop(stmt.span)));
            }
        });
        found
            .get_mut(&line(construct))
            .into_iter()
            .for_each(|words| words.extend(region_summary(&unit, construct, region)));
    });
    for diagnostic in diagnostics {
        let (line, is_remark) = (diagnostic.location.line(), diagnostic.severity == Severity::Remark);
        if !is_remark || stated.contains_key(&line) {
            found.entry(line).or_default().push(format!(
                "{}{}",
                if is_remark { '?' } else { '!' },
                diagnostic.code.name
            ));
        }
    }
    let wrong = found
        .iter()
        .map(|(line, words)| (line, words.join(" ")))
        .filter(|(line, text)| stated.get(line) != Some(&&**text));
    let wrong: Vec<String> =
        wrong.map(|(line, text)| format!("{line}: {text}\n  but stated {:?}", stated.get(line))).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn loop_summary(unit: &Unit, facts: &LoopFacts) -> Vec<String> {
    let text = |expr: &Expr| describe(unit, expr);
    let pairs = |list: &[(Var, Expr)]| {
        list.iter().map(|(var, by)| format!("{}: {}", var.name, text(by))).collect::<Vec<_>>().join(", ")
    };
    let (order, provided) = match &facts.order {
        Order::Parallel { provided } => ("parallel", &provided[..]),
        Order::Permitted { provided } => ("permitted", &provided[..]),
        Order::Sequential => (if facts.counted.is_some() { "sequential" } else { "uncounted" }, &[][..]),
    };
    let reductions = facts.reductions.iter().map(|reduction| {
        let companions = reduction.companions.iter().map(|var| format!(" with {}", var.name)).collect::<String>();
        let clause = if reduction.is_declared { "declared" } else { "reduction" };
        (
            clause,
            format!(
                "{}:{}{companions}{}",
                reduction.op.symbol(),
                text(&reduction.target),
                if reduction.last_wins { " last" } else { "" }
            ),
        )
    });
    let lists = [
        ("if", provided.iter().map(text).collect::<Vec<_>>().join(" && ")),
        ("private", names(&facts.private)),
        ("last", names(&facts.last_values)),
        ("maybe-last", names(&facts.conditional_last_values)),
        ("flag", pairs(&facts.flags)),
        ("induction", pairs(&facts.inductions)),
        ("atomic", facts.atomic_updates.iter().map(|&span| unit.text.quote(span)).collect::<String>()),
    ];
    let lists = lists.into_iter().chain(reductions).filter(|(_, list)| !list.is_empty());
    [order.to_owned()].into_iter().chain(lists.map(|(name, list)| format!("{name}({list})"))).collect()
}

fn region_summary(unit: &Unit, construct: &Stmt, region: &RegionFacts) -> Vec<String> {
    let mut words = vec![];
    for access in region.effects(construct).accesses {
        let Base::Pointee(pointer) = &access.base else { continue };
        let range =
            region.extent(pointer).map(|e| format!("{} : {}", describe(unit, &e.first), describe(unit, &e.count)));
        let word = format!("{}[{}]", describe(unit, pointer), range.as_deref().unwrap_or("?"));
        words.extend(Some(word).filter(|word| !words.contains(word)));
    }
    words.sort();
    words.extend(region.pinned().iter().map(|constant| format!("pinned({})", describe(unit, constant))));
    words
}

fn describe(unit: &Unit, expr: &Expr) -> String {
    Printer::new(unit, Dialect::Message).with_text(&Rewriter::new(&unit.text)).expr(expr).to_string()
}

fn names<'a>(vars: impl IntoIterator<Item = &'a Var>) -> String {
    vars.into_iter().map(|var| var.name.as_str()).collect::<Vec<_>>().join(", ")
}

fn parse(source: &str) -> Unit {
    let mut diagnostics = vec![];
    let options = crate::preprocess::Options::default();
    let unit =
        crate::parse::parse(Path::new("case.c"), source.into(), &options, &[], &crate::driver::Disk, &mut diagnostics);
    assert!(
        diagnostics.is_empty(),
        "{:?}",
        diagnostics.iter().map(|d| (d.location.line(), &d.message)).collect::<Vec<_>>()
    );
    unit
}

/// Visits each compute construct, and gives the diagnostics of them all.
fn study(unit: &Unit, options: Options, mut visit: impl FnMut(&Stmt, &RegionFacts)) -> Vec<Diagnostic> {
    let (facts, mut diagnostics) = (Facts::new(unit, options), vec![]);
    for (id, body) in unit.function_ids().filter_map(|id| Some((id, unit[id].body.as_ref()?))) {
        body.walk(&mut |stmt| {
            if matches!(&stmt.kind, StmtKind::Construct(directive, _) if matches!(directive.kind, DirectiveKind::Compute(_))) {
                visit(stmt, &facts.region(id, stmt, &mut diagnostics));
            }
        });
    }
    diagnostics
}
