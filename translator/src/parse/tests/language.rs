use std::process::Command;

use super::{faults, statements, valid};
use crate::emit::c::{Dialect, Printer};
use crate::program::{Builtin, Expr, ExprKind, Length, Math, Stmt, StmtKind, TypeKind};

fn first_expression(stmt: &Stmt) -> &Expr {
    stmt.expressions()[0]
}

#[test]
fn types_and_constants_agree_with_gcc() {
    let source = include_str!("constants.c");
    let (unit, mut checked) = (valid(source), 0);
    for body in unit.functions.iter().filter_map(|function| function.body.as_ref()) {
        body.walk(&mut |stmt| {
            if let StmtKind::Declare(list) = &stmt.kind
                && list.first().is_some_and(|item| item.var.name == "holds")
            {
                assert_eq!(first_expression(stmt).int_value(), Some(1), "line {}", unit.text.locate(stmt.span).line());
                checked += 1;
            }
        });
    }
    assert_eq!(checked, source.matches("    HOLDS(").count() + source.matches("    IS(").count());
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/parse/tests/constants.c");
    assert!(
        Command::new("cc")
            .args(["-std=gnu17", "-w", "-fpermissive", "-fsyntax-only", path])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn spans_are_exact() {
    let unit = valid("void f(int a, int b) { ((a + b) * (b)); if (a) b++;\n#pragma acc wait\n }");
    let [product, choice, _] = statements(&unit) else { panic!() };
    let mut quoted = Vec::new();
    first_expression(product).walk(&mut |expr| quoted.push(unit.text.quote(expr.span)));
    assert_eq!(quoted, ["(a + b) * (b)", "a + b", "a", "b", "b"]);
    assert_eq!(unit.text.quote(choice.span), "if (a) b++;");
}

#[test]
fn aliases_spell_whole_types() {
    let unit = valid(
        "#define REAL double\n#define FIXED const double\ntypedef float real_t; enum mode { ON };
         void f(REAL a, const real_t b, REAL *c, FIXED d, enum mode e, long REAL g) {}",
    );
    let aliases: Vec<_> = unit.functions[0].parameters.iter().map(|var| var.ty.alias.as_deref()).collect();
    assert_eq!(aliases, [Some("REAL"), Some("real_t"), None, None, Some("enum mode"), None]);
}

#[test]
fn initialisers_nest_with_or_without_braces() {
    let unit = valid(
        "struct s { int a[2]; union { int i; float x; }; char name[2]; };
         void f(void) { struct s v[] = {1, 2, 3, \"a\", [1].x = 4, {5}, [0].a[1] = 6}; }",
    );
    let printed = Printer::new(&unit, Dialect::Message).initializer(first_expression(&statements(&unit)[0]));
    assert!(unit.text.quote(first_expression(&statements(&unit)[0]).span).starts_with("{1, 2"));
    assert_eq!(printed, "{{{1, 6}, {3}, {97}}, {. = {.x = 4}, {5}}}");
}

#[test]
fn a_length_that_changes_is_opaque() {
    let unit = valid("void f(int n, int m) { const int k = 2; double a[n], b[m], c[k]; if (n) ++m; }");
    let StmtKind::Declare(list) = &statements(&unit)[1].kind else { panic!() };
    let kinds = list.iter().map(|item| match &item.var.ty.kind {
        TypeKind::Array(_, Length::Variable(length)) if length.as_var().is_some() => "variable",
        TypeKind::Array(_, Length::Fixed(2, _)) => "fixed",
        _ => "opaque",
    });
    assert_eq!(kinds.collect::<Vec<_>>(), ["variable", "opaque", "fixed"]);
}

#[test]
fn only_the_librarys_math_is_built_in() {
    let unit = valid(
        "int log(char *); void f(float x) { sqrtf(x); __builtin_isnan(x); erf(x); round(x); log(0); }
         double round(double x) { return x; }",
    );
    let built_in = statements(&unit).iter().map(|stmt| match first_expression(stmt).kind {
        ExprKind::Builtin(Builtin::Math(function), _) => Some(function),
        _ => None,
    });
    assert_eq!(built_in.collect::<Vec<_>>(), [Some(Math::Sqrt), Some(Math::Isnan), Some(Math::Erf), None, None]);
}

#[test]
fn a_call_before_the_prototype_takes_its_types() {
    let unit = valid("double half(); void f(void) { half(1.0f); } double half(x) float x; { return x / 2; }");
    let ExprKind::Call(_, arguments) = &first_expression(&statements(&unit)[0]).kind else { panic!() };
    assert_eq!(arguments[0].ty, unit.functions[0].parameters[0].ty);
}

#[test]
fn both_forms_of_assert_are_recognised() {
    let unit = valid(
        "void f(int c) { ((c) ? (void)0 : __assert_fail(\"c\"));
         ((void)sizeof((c) ? 1 : 0), __extension__({ if (c); else __assert_fail(\"c\"); })); }",
    );
    for stmt in statements(&unit) {
        assert!(
            matches!(&first_expression(stmt).kind, ExprKind::Opaque(Expr::ASSERT, list) if list[0].as_var().is_some())
        );
    }
}

#[test]
fn system_declarations_are_read_only_when_reached() {
    let unit = valid("#include <stdio.h>\nvoid f(FILE *file) { file->next->size = handler(file); }");
    assert_eq!((unit.records.len(), unit.functions.len()), (1, 1));
}

#[test]
fn faults_are_located_and_do_not_cascade() {
    let cases: &[(&str, &[&str])] = &[
        ("void f(int a) { a = 1\n a = 2; }", &["syntax-error: 1"]),
        ("void f(int a) { a = (1; }", &["syntax-error: ("]),
        ("void f(int a) { a = b + b * 2; a[0]++; }", &["undeclared-name: b", "invalid-c: a[0]"]),
        ("void f(void) { real x; x.y = 1; }", &["undeclared-name: real"]),
        ("struct s { struct s inner; };", &["invalid-c: struct s inner"]),
        ("void g(void) { int h(void) { return 1; } } void f(void) { g(); }", &["unread-declaration: {"]),
        ("void f(int a) {\n#pragma acc serial\n a = * / 2; }", &["syntax-error: /"]),
        ("#include <vector>\nstd::vector<int> v;", &["not-c: #include <vector>"]),
        ("void f(double &x) {}", &["not-c: double"]),
        ("program p\n  !$acc kernels\nend", &["not-c: !$acc kernels"]),
    ];
    for (source, expected) in cases {
        assert_eq!(faults(source), *expected, "in {source}");
    }
}

#[test]
fn nesting_is_parsed_up_to_the_limit_and_then_refused() {
    let shapes = [
        ("(", "a", ");", 450),
        ("a + ", "a", ";", 8000),
        ("a = ", "a", ";", 8000),
        ("- ", "a", ";", 8000),
        ("if (a) a++; else ", ";", "", 1000),
        ("{", "", "}", 450),
        ("sizeof(int[", "1", "]);", 6),
        ("struct { ", "int i;", " } m;", 450),
    ];
    for (opening, centre, closing, deepest) in shapes {
        let (closing, end) = if opening.starts_with("struct") {
            (closing, "")
        } else {
            closing.split_at(closing.find(';').unwrap_or(closing.len()))
        };
        let nest = |depth| {
            format!(
                "void f(int a) {{\n#pragma acc wait\n{}{centre}{}{end} }}",
                opening.repeat(depth),
                closing.repeat(depth)
            )
        };
        assert_eq!(faults(&nest(deepest)), [""; 0], "{opening}");
        assert!(faults(&nest(deepest * 20))[0].starts_with("nested-too-deeply"), "{opening}");
    }
}

#[test]
fn no_damaged_file_causes_a_panic() {
    let function = format!("void f(int n, double *a, double **b, double x) {{ {DIRECTIVES} }}");
    [include_str!("constants.c"), &function, DIRECTIVES].into_iter().for_each(damage);
}

const DIRECTIVES: &str = "
#pragma acc parallel loop gang(num: 2, static: *) copy(a[0:n], b[:n][1]) reduction(+:x) wait(devnum: 0 : queues: 1)
for (int i = 0; i < n; i++) {
#pragma acc atomic capture
    { x = a[i]; a[i] = a[i] * 2 + b[i][n - 1]; }
#pragma acc loop collapse(force: 1) tile(*) device_type(nvidia) seq
    for (int j = 0; j < n; j++) x += j;
}
#pragma acc routine(f) bind(\"g\")
";

/// Parses variants of `source` that lack, repeat or swap some of its tokens.
fn damage(source: &str) {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let pieces: Vec<_> = source.split_inclusive(|letter| !is_word(letter)).collect();
    for step in 0..100 {
        let (mut damaged, here, there) = (pieces.clone(), step * 7919 % pieces.len(), step * 104_729 % pieces.len());
        match step % 3 {
            0 => damaged[here] = "",
            1 => damaged[here] = pieces[there],
            _ => damaged.swap(here, (here + 1 + there % 4) % pieces.len()),
        }
        let damaged = damaged.concat();
        for found in super::parse_assuming(&damaged, &[]).1 {
            assert!(found.location.range.end <= found.location.file.bytes.len(), "{}", found.message);
        }
    }
}
