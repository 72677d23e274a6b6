//! Each case is a source text, edits of the spans that match some tokens, and the text that results.

use super::*;
use crate::preprocess::tests::{Headers, find_all, run, words};

const NO_HEADERS: Headers = Headers(&[]);

/// Tokens to find, and what replaces each match. `@` stands for the match, and makes the edit a wrap.
type Edits<'a> = &'a [(&'a str, &'a str)];

fn edit<'t>(text: &'t Preprocessed, edits: Edits) -> Rewriter<'t> {
    let mut rewriter = Rewriter::new(text);
    for (pattern, new) in edits {
        let spans = find_all(text, pattern);
        assert!(!spans.is_empty(), "no `{pattern}`");
        for span in spans {
            match new.split_once('@') {
                Some((before, after)) => rewriter.wrap(span, before, after),
                None => rewriter.replace(span, *new),
            }
        }
    }
    rewriter
}

/// The files, parted by `--`, with each `#error` cut short.
fn show(files: Vec<RewrittenFile>) -> String {
    let files: Vec<String> = files.iter().map(|file| file.bytes.to_string()).collect();
    files.join("--\n").replace(branches::ERROR.trim_end(), "#error")
}

/// A source, its edits and the result. The same must hold with a byte order mark and CRLF.
fn check(cases: &[(&str, Edits, &str)]) {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for &(source, edits, expected) in cases {
        assert_eq!(show(edit(&run(source, &NO_HEADERS).0, edits).finish()), expected);
        assert_eq!(show(edit(&run(windows(source), &NO_HEADERS).0, edits).finish()), windows(expected));
    }
}

#[test]
fn plain_text() {
    check(&[
        ("a /* k */ = b;\t// c\n", &[("b", "f(@)"), ("b", "g(@)"), ("a", "z")], "z /* k */ = g(f(b));\t// c\n"),
        ("return(a)-b;", &[("a", "x"), ("( a )", "y"), ("b", "-@")], "return y- -b;"),
        ("{\n#pragma acc loop\n\tfor (;;)\n\t\tx;\n}", &[("⟦ … x ;", "{\n\ty;\n\n}\n")], "{\n\t{\n\t\ty;\n\n\t}\n}"),
        ("{\n  a;\n#pragma acc wait // w\n}", &[("⟦ … ⟧", "wait();")], "{\n  a;\n  wait(); // w\n}"),
        ("#pragma acc routine\nregister int f;\n", &[("⟦ … ⟧", ""), ("register", "")], "int f;\n"),
        ("  a; b;\n", &[("a ;", "c; // d")], "  c; // d\n  b;\n"),
        ("#pragma omp x\na;\n", &[("#omp_x", "{ @ }")], "{\n#pragma omp x\n }\na;\n"),
    ]);
}

#[test]
fn macros() {
    let check_below = |definitions: &str, source: &str, edits, expected: &str| {
        check(&[(&format!("{definitions}\n{source}"), edits, &format!("{definitions}\n{expected}"))]);
    };
    let new = "#define N 8\n#define SIZE(n) (n * N)\n#define NEW(p, n) p = malloc(SIZE(n) + N)";
    check_below(
        new,
        "NEW(a, N  - 1); NEW(b, 2);",
        &[("malloc ( ( 8 … + 8 )", "cast(@)")],
        "a = cast(malloc(SIZE(N - 1) + N)); NEW(b, 2);",
    );
    check_below(new, "NEW(a, k /* c */ + 1);", &[("a", "b"), ("k", "f(@, 2)")], "NEW(b, f(k, 2) /* c */ + 1);");
    check_below(new, "NEW(a, 1);", &[("a", "x, y")], "x, y = malloc(SIZE(1) + N);");
    check_below("", "TWICE(a + b)", &[("a", "c")], "TWICE(c + b)");
    check_below("#define SHOW(x) f(#x, x)", "SHOW(a);", &[("a", "b")], "f(\"a\", b);");
    check_below("#define NIL ((void *)0)", "p = NIL;", &[("( void * ) 0", "cast(@)")], "p = cast(NIL);");
    check_below("#define f(x) f(x, 0)", "f(a);", &[("0", "1")], "(f)(a, 1);");
    let pragma = "#define PRAGMA(x) _Pragma(#x)\n#define LOOP(c) PRAGMA(acc loop c)";
    check_below(pragma, "  LOOP(gang)\n  for (;;) x;\n", &[("⟦ … x ;", "a;\nb;")], "  a;\n  b;\n");
    check_below(
        "#define ALL(v) do { s = 0; _Pragma(\"acc loop\") for (;;) v; _Pragma(\"omp x\") if (s) t; } while (0)",
        "{\n  ALL(x);\n}",
        &[("⟦ … x ;", "{\n  run();\n}")],
        "{\n  do {\n    s = 0;\n    {\n      run();\n    }\n    #pragma omp x\n    if (s)\n      t;\n  } while (0);\n}",
    );
}

#[test]
fn preprocessor_lines() {
    let region: Edits = &[("⟦ … x ;", "run();")];
    check(&[
        (
            "#ifdef FLAG\n#pragma acc loop\n#else\n#pragma omp for\n#endif\n  for (;;) x;\n",
            region,
            "#ifdef FLAG\n#else\n#error\n#pragma omp for\n#endif\n  run();\n",
        ),
        ("#ifdef _OPENACC\n#pragma acc loop\n#endif\nx;\n", region, "#ifdef _OPENACC\n#endif\nrun();\n"),
        (
            "#pragma acc loop\n#define T 1\n#if FLAG\na;\n#endif\n#if 0\nb;\n#endif\n#if B\nc;\n#endif\n#undef T\nx;\ny;\n",
            region,
            "#define T 1\n#if FLAG\n#else\n#error\n#endif\n#if 0\nb;\n#endif\n#if B\n#error\nc;\n#endif\nrun();\n#undef T\ny;\n",
        ),
        (
            "#pragma acc loop\n#if FLAG\nx;\n#else\ny;\n#endif\n",
            region,
            "#if FLAG\nrun();\n#else\n#error\ny;\n#endif\n",
        ),
        (
            "#if FLAG\n#pragma acc data\n#endif\nx;\n",
            &[("⟦ … ⟧", "{"), ("⟦ … x ;", "@\n}")],
            "#if FLAG\n{\n#else\n#error\n#endif\nx;\n}\n",
        ),
        (
            "#if A\n#if B\n#pragma acc wait\n#endif\n#endif\n",
            &[],
            "#if A\n#error\n#if B\n#pragma acc wait\n#endif\n#endif\n",
        ),
    ]);
}

#[test]
fn headers() {
    let headers = Headers(&[("h.h", "#define M 1\nT a;\n"), ("body.h", "#pragma once\n#define B 2\nx;\n")]);
    let twice = "#define T int\n#include \"h.h\"\n#undef T\n#define T long\n#include \"h.h\"\nz;\n";
    let cases: [(&str, Edits, String); 4] = [
        (twice, &[("a", "b")], format!("{twice}--\n#define M 1\nT b;\n")),
        (
            twice,
            &[("long a", "c")],
            twice.replace("#include \"h.h\"\nz", "#define M 1\nc;\nz") + "--\n#define M 1\nT a;\n",
        ),
        ("#include \"h.h\"\n", &[("T a ;", "b;")], "#include \"h.h\"\n--\n#define M 1\nb;\n".into()),
        ("{\n#include \"body.h\"\n}\n", &[("{ … }", "y;")], format!("#define B 2\ny;\n--\n{}", headers.0[1].1)),
    ];
    for (source, edits, expected) in cases {
        assert_eq!(show(edit(&run(source, &headers).0, edits).finish()), expected);
    }
}

#[test]
fn excerpts_and_trivia() {
    let source = "#define N (4)\nf() {\r\n\ta; // after\r\n\r\n\t/* one\r\n\t   two */\r\n#if A\r\n// no\r\n#endif\r\n\tif (N) {\r\n\
        #pragma unroll\r\n#if A\r\n\t\tb;\r\n#else\r\n\t\tc;\r\n#endif\r\n\t}\r\n}";
    let (text, _) = run(source, &NO_HEADERS);
    let rewriter = edit(&text, &[("c", "d")]);
    let span = |pattern| find_all(&text, pattern)[0];
    assert_eq!(rewriter.text(span("if … }")), "if (N) {\n#pragma unroll\n\td;\n}");
    assert_eq!(rewriter.text(span("4")), "N");
    assert_eq!(rewriter.lines_before(span("if")), ["", "/* one\n   two */"]);
    assert_eq!(["a ;", "a"].map(|pattern| rewriter.comment_after(span(pattern))), [Some("// after".into()), None]);
    assert_eq!((&rewriter.indentation(span("#unroll c"))[..], rewriter.indent_unit()), ("\t\t", "\t"));

    let (text, _) = run("{\n#define K 1\nK;\n#undef K\n#define K 2\nK; }", &NO_HEADERS);
    assert_eq!(Rewriter::new(&text).text(find_all(&text, "1 … 2")[0]), "1;\nK");
}

#[test]
fn prepended_and_numbered_lines() {
    let (text, _) = run("/* a */\n\n/* b */\nx;\n  y;\n  z;\n", &NO_HEADERS);
    let mut rewriter = edit(&text, &[("y ;", "p;\nq;")]);
    rewriter.prepend("#include <r.h>");
    let expected = "/* a */\n\n#include <r.h>\n/* b */\n#line 4 \"main.c\"\nx;\n  p;\n  q;\n#line 6 \"main.c\"\n  z;\n";
    assert_eq!(show(rewriter.finish_numbered()), expected);
}

/// Whatever span is edited, the result must preprocess to the old tokens with just that change.
#[test]
fn every_span_round_trips() {
    let source = "#define N (4 + 1)\n#define E\n#define AT(i, ...) v[i - N] __VA_ARGS__\n#define ALIAS AT\n\
        #define P(x) _Pragma(#x)\n#define SET(a) { P(acc loop) a = -a; s(#a, a ## 1); }\n\
        x E = ALIAS(N, + TWICE(-y)); // c\n#if FLAG\n#pragma omp z\nSET(w)\n#include \"h.h\"\n#endif\nAT(\n#if FLAG\nk\n#endif\n) end";
    let header = "#pragma once\n#define H h\nH + AT(1) // no line end";
    let (text, _) = run(source, &Headers(&[("h.h", header)]));
    let old = words(&text);
    let is_between_directives = |&token: &usize| {
        let count = |mark| old[..token].iter().filter(|word| *word == mark).count();
        count("⟦") == count("⟧")
    };
    let edges: Vec<usize> = (0..=old.len()).filter(is_between_directives).collect();
    for (start, end) in
        edges.iter().flat_map(|&start| edges.iter().map(move |&end| (start, end))).filter(|(a, b)| a < b)
    {
        let span = Span { start: start as u32, end: end as u32 };
        if text.spelt_run(span).is_some_and(|(_, whole)| whole != span) {
            continue;
        }
        for is_wrap in [true, false] {
            let mut rewriter = Rewriter::new(&text);
            match is_wrap {
                true => rewriter.wrap(span, "L", "R"),
                false => rewriter.replace(span, format!("L\n{}\nR", rewriter.text(span))),
            }
            let files = rewriter.finish_numbered();
            let (new, _) = run(&files[0].bytes, &Headers(&[("h.h", &files[1].bytes.to_string())]));
            let expected = [&old[..start], &["L".into()], &old[start..end], &["R".into()], &old[end..]].concat();
            assert_eq!(words(&new).join(" "), expected.join(" "), "\n{}", show(files));
        }
    }
}
