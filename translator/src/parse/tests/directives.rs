use super::{faults, parse_assuming, statements, valid};
use crate::emit::c::describe;
use crate::program::{AtomicChange, ClauseKind, DataClause, Directive, DirectiveKind, Stmt, StmtKind};

const LOOP: &str = "for (int i = 0; i < n; i++) a[i] = 0;";

fn function(directive: &str, statement: &str) -> String {
    format!(
        "struct mesh {{ double *u; }};
         void f(int n, double *a, double **b, struct mesh *s, double x, float v) {{\n#pragma acc {directive}\n{statement}\n}}"
    )
}

fn construct(stmt: &Stmt) -> (&Directive, &Stmt) {
    let StmtKind::Construct(directive, body) = &stmt.kind else { panic!("not a construct") };
    (directive, body)
}

#[test]
fn every_directive_and_clause_is_read() {
    for directive in [
        "parallel async wait(devnum: 0 : queues: 1, n) num_gangs(n, 2, 2) num_workers(2) vector_length(32) if(a) self",
        "serial copy(x), copyin(readonly: a[:n]) copyout(zero: b[0:n][0:n]) firstprivate(v) default(none) self(n > 1)",
        "kernels pcopy(x) present_or_create(a[n]) no_create(s) deviceptr(b) attach(s->u) default(present)",
        "kernels loop gang(32) vector(16) independent reduction(-: x) private(v)",
        "loop gang(num: 2, dim: 1, static: *) worker(num: 2) vector(length: n) tile(*, 8) collapse(force: 1)",
        "data create(zero: s->u[n > 1 ? 1 : 0 : n]) present(a) async(n) wait",
        "host_data use_device(a) if(n) if_present",
        "enter data pcreate(a[0:n]) attach(s->u)",
        "exit data delete(a) detach(s->u) copyout(x) finalize",
        "update host(a[0:n]) self(x) device(v) if_present dtype(nvidia) async",
        "wait(queues: 1) async(2) if(n)",
        "cache(readonly: a[n - 1:3])",
        "declare device_resident(x) link(v)",
        "init device_type(nvidia, host) device_num(0)",
        "shutdown if(n)",
        "set default_async(1)",
        "routine(f) seq nohost bind(\"g\")",
    ] {
        let unit = valid(&function(directive, LOOP));
        assert!(matches!(statements(&unit)[0].kind, StmtKind::Construct(..) | StmtKind::Directive(_)));
    }
}

#[test]
fn a_combined_construct_is_split() {
    let unit = valid(&function("parallel loop gang copy(b[1:n][2]) private(v) reduction(+:x)", LOOP));
    let (compute, inner) = construct(&statements(&unit)[0]);
    let written =
        |directive: &Directive| Vec::from_iter(directive.clauses.iter().map(|clause| unit.text.quote(clause.span)));
    assert_eq!(written(compute), ["copy(b[1:n][2])", "reduction(+:x)"]);
    assert_eq!(written(construct(inner).0), ["gang", "private(v)", "reduction(+:x)"]);
    let (clause, section) = compute.data_sections().next().unwrap();
    assert_eq!((clause, section.ranges[1].count.as_ref().unwrap().int_value()), (DataClause::Copy, Some(1)));
}

#[test]
fn the_most_specific_device_type_wins() {
    for (clauses, expected) in [
        ("device_type(radeon) num_workers(2)", 1),
        ("device_type(radeon) num_workers(2) device_type(*) num_workers(3)", 3),
        ("device_type(host, nvidia) num_workers(2) device_type(*) num_workers(3)", 2),
    ] {
        let unit = valid(&function(&format!("parallel num_workers(1) {clauses}"), LOOP));
        let kinds: Vec<_> = construct(&statements(&unit)[0]).0.clause_kinds().collect();
        assert!(
            matches!(kinds[..], [ClauseKind::NumWorkers(count)] if count.int_value() == Some(expected)),
            "{clauses}"
        );
    }
}

#[test]
fn directives_stand_wherever_openacc_allows() {
    let unit = valid(
        "#pragma acc routine seq\nstatic double *g(int);\nint m;\n#pragma acc declare create(m)
         void f(int n) { if (n)\n#pragma acc serial\n n++; else n--;\n again:\n#pragma acc wait\n int k; }",
    );
    assert!(unit.functions[0].routine.is_some() && unit.functions[0].is_static);
    let StmtKind::If(_, then, Some(_)) = &statements(&unit)[0].kind else { panic!("the `else` is lost") };
    assert!(matches!(construct(then).0.kind, DirectiveKind::Compute(_)));
}

#[test]
fn atomic_forms_become_one_step() {
    for (kind, statement, expected) in [
        ("read", "v = x;", "x; v Before"),
        ("write", "a[n] = v;", "a[n] = v"),
        ("", "--x;", "x - 1"),
        ("update", "n <<= 2;", "n << 2"),
        ("update", "x = 2 / x;", "2 / x"),
        ("update", "x = x - v + 1;", "x - (v - 1)"),
        ("capture", "v = n++;", "n + 1; v Before"),
        ("capture", "v = x = x * 3;", "x * 3; v After"),
        ("capture", "{ v = x; x = 1; }", "x = 1; v Before"),
        ("capture", "{ x += 2; v = x; }", "x + 2; v After"),
    ] {
        let unit = valid(&function(&format!("atomic {kind}"), statement));
        let StmtKind::Atomic(atomic) = &statements(&unit)[0].kind else { panic!("{statement}") };
        let (target, show) = (describe(&unit, &atomic.target), |expr| describe(&unit, expr));
        let mut step = match &atomic.change {
            AtomicChange::None => target,
            AtomicChange::Store(value) => format!("{target} = {}", show(value)),
            AtomicChange::Combine { op, operand, is_reversed: true, .. } => {
                format!("{} {} {target}", show(operand), op.symbol())
            }
            AtomicChange::Combine { op, operand, .. } if show(operand).contains(' ') => {
                format!("{target} {} ({})", op.symbol(), show(operand))
            }
            AtomicChange::Combine { op, operand, .. } => format!("{target} {} {}", op.symbol(), show(operand)),
        };
        step.extend(atomic.capture.iter().map(|(place, when)| format!("; {} {when:?}", show(place))));
        assert_eq!(step, expected);
    }
}

#[test]
fn faults_are_located() {
    let cases: &[(&str, &str, &[&str])] = &[
        (
            "paralel loop gnag copy(q)",
            LOOP,
            &["unknown-directive: paralel loop", "unknown-clause: gnag", "undeclared-name: q"],
        ),
        ("kernels lop", LOOP, &["unknown-directive: kernels lop"]),
        ("routin", LOOP, &["unknown-directive: routin"]),
        ("offload", LOOP, &["unknown-directive: offload"]),
        ("enter data copy(x)", "", &["invalid-clause: copy"]),
        ("loop seq gang", LOOP, &["invalid-clause: gang"]),
        ("loop collapse(n)", LOOP, &["invalid-clause: n"]),
        ("loop reduction(^:x)", LOOP, &["invalid-clause: x"]),
        ("data copy(x[0:n]) copyin(zero: v)", LOOP, &["invalid-clause: x[0:n]", "invalid-clause: zero"]),
        ("data copy(a[0:n +])", LOOP, &["syntax-error: ]"]),
        ("data copy(a[0:n)", LOOP, &["syntax-error: ("]),
        ("parallel num_gangs[0](n) vector_length()", LOOP, &["invalid-clause: num_gangs"]),
        ("parallel loop", "x = 1;", &["misplaced-directive: #pragma acc parallel loop"]),
        ("data copy(x)", "int k;", &["misplaced-directive: #pragma acc data copy(x)"]),
        ("wait", "if (n)\n#pragma acc wait(1)\nx = 1;", &["misplaced-directive: #pragma acc wait(1)"]),
        ("wait", "x = ({\n#pragma acc wait(1)\n1; });", &["misplaced-directive: #pragma acc wait(1)"]),
        ("atomic", "x = v * v;", &["invalid-atomic: x = v * v;"]),
    ];
    for (directive, statement, expected) in cases {
        assert_eq!(faults(&function(directive, statement)), *expected, "{directive}");
    }
}

#[test]
fn a_misspelt_word_gets_a_suggestion() {
    let (_, diagnostics) = parse_assuming(&function("paralel reducton(+:x)", LOOP), &[]);
    assert_eq!(diagnostics[0].help.as_deref(), Some("did you mean `parallel`?"));
    assert!(diagnostics[1].message.ends_with("did you mean `reduction`?"));
}
