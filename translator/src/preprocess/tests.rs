//! Each case is a source text, and its tokens, diagnostics or origins.

use std::io::ErrorKind;
use std::path::Path;

use bstr::ByteSlice;

use super::*;

/// Headers by path. `sys` is a system directory and `inc` is the user's.
pub struct Headers<'a>(pub &'a [(&'a str, &'a str)]);

const HEADERS: Headers = Headers(&[
    ("once.h", "#pragma once\nonce"),
    ("./once.h", "#pragma once\nonce"),
    ("guard.h", "/* c */\n#ifndef G\n#define G\nguarded\n#endif\n"),
    ("inc/../tail.h", "#ifndef T\n#define T\n#endif\ntail"),
    ("tail.h", "#ifndef T\n#define T\n#endif\ntail"),
    ("else.h", "#ifndef E\n#define E\nfirst\n#else\nagain\n#endif"),
    ("self.h", "#include \"self.h\"\n#include \"self.h\"\n"),
    ("inc/next.h", "user\n#if __has_include_next(<next.h>)\n#include_next <next.h>\n#endif\n"),
    (
        "sys/next.h",
        "#define SYSTEM 7\nsystem __INCLUDE_LEVEL__ __FILE__\n#if __has_include_next(<next.h>)\nmore\n#endif",
    ),
]);

impl FileReader for Headers<'_> {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        let header = self.0.iter().find(|(name, _)| path == Path::new(name));
        header.map(|(_, text)| text.as_bytes().to_vec()).ok_or(ErrorKind::NotFound.into())
    }
}

pub fn run(source: impl AsRef<[u8]>, headers: &Headers) -> (Preprocessed, Vec<Diagnostic>) {
    let options = Options {
        include_dirs: vec!["inc".into()],
        system_dirs: vec!["sys".into()],
        macros: ["FLAG", "GONE", "TWICE(x)=x x"]
            .map(|text| MacroOption::Define(text.into()))
            .into_iter()
            .chain([MacroOption::Undefine("GONE".into())])
            .collect(),
        ..Options::default()
    };
    let mut diagnostics = Vec::new();
    (preprocess(Path::new("main.c"), source.as_ref().to_vec(), &options, headers, &mut diagnostics), diagnostics)
}

/// `⟦` and `⟧` mark a directive.
pub fn words(text: &Preprocessed) -> Vec<String> {
    let word = |token| match text.kind(token) {
        TokenKind::DirectiveStart => "⟦".to_owned(),
        TokenKind::DirectiveEnd => "⟧".to_owned(),
        TokenKind::Pragma => format!("#{}", text.token(token).as_bstr()).replace(' ', "_"),
        _ => text.token(token).to_str_lossy().into_owned(),
    };
    (0..text.token_count()).map(word).collect()
}

/// The spans whose tokens are the words of `pattern`, in which one `…` stands for as few tokens as will do.
pub fn find_all(text: &Preprocessed, pattern: &str) -> Vec<Span> {
    let words = words(text);
    let end_of = |part: &str, start: usize| {
        let end = start + part.split_whitespace().count();
        words.get(start..end)?.iter().eq(part.split_whitespace()).then_some(end)
    };
    let (head, tail) = pattern.split_once('…').unwrap_or((pattern, ""));
    let span_at = |start| {
        let end = (end_of(head, start)?..=words.len()).find_map(|rest| end_of(tail, rest))?;
        Some(Span { start: start as u32, end: end as u32 })
    };
    (0..words.len()).filter_map(span_at).collect()
}

#[test]
fn tokens() {
    let cases = [
        (
            "\u{feff}a\\\r\nb /\\\n* c *\\\n/ +\\ \n= // d \\\n e\n\"s\\\nt\" é 1e+3 L'x' a...b",
            "ab += \"st\" é 1e+3 L'x' a ... b",
        ),
        ("%:define C(a, b) a %:%: b\n<: C(x, y) :> <% %>", "[ xy ] { }"),
        ("#define H(x, ...) __VA_OPT__(a x ## x) ## b\nH(, 1) H(c, 1) H(c)", "a b a ccb b"),
        ("FLAG GONE TWICE(a) _OPENACC", "1 GONE a a 202211"),
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"),
        ("#define x x y\n#define y x\n#define id(a) a\nid(id(x)) id\n(1) id", "x x 1 id"),
        ("#define h g(~\n#define g(a) [a]\nh 5) h\n#ifdef FLAG\n6\n#endif\n)", "[ ~ 5 ] [ ~ 6 ]"),
        (
            "#define S(x) #x\n#define X(x) S(x)\n#define E\nS( a  \"\\n\"\n'\"' ) X(a E+FLAG) S()",
            r#""a \"\\n\" '\"'" "a +1" """#,
        ),
        ("#define t(x,y,z) x ## y ## z\nt(1,2,3) t(,4,5) t(6,,7) t(,,8) t(,,) t(a b,c d,)", "123 45 67 8 a bc d"),
        ("#define P(f, ...) p(f, ##__VA_ARGS__)\nP(a) P(a,) P(a,FLAG,c)", "p ( a ) p ( a , ) p ( a , 1 , c )"),
        ("#define N(rest...) n(0, ##rest)\nN() N(1, 2)", "n ( 0 ) n ( 0 , 1 , 2 )"),
        (
            "#define E\n#define O(a, ...) a ## __VA_OPT__(x, y) #__VA_OPT__(a)\nO(b) O(b, E) O(b, 1)",
            "b \"\" b \"\" bx , y \"b\"",
        ),
        (
            "#define L __LINE__\nL\n#line 40 \"g.y\"\nL __FILE__\n# 7 \"h\" 2\n\n__LINE__ __COUNTER__ __COUNTER__",
            "2 40 \"g.y\" 8 0 1",
        ),
        ("#pragma push_macro(\"FLAG\")\n#undef FLAG\nFLAG\n_Pragma(\"pop_macro(\\\"FLAG\\\")\") FLAG", "FLAG 1"),
        ("#define acc no\n#define N 4\n # pragma  acc /* a\n */ loop \\\n tile(N) // b\nx", "⟦ loop tile ( 4 ) ⟧ x"),
        (
            "#define P(x) _Pragma(#x)\n#define id(x) x\nid(P(acc wait(FLAG)) a) P(omp for FLAG)",
            "⟦ wait ( 1 ) ⟧ a #omp_for_FLAG",
        ),
        ("#define gang(x) x\n#pragma acc loop gang\n(a)", "⟦ loop gang ⟧ ( a )"),
        ("#define id(x) x\nid(a\n#pragma acc wait(1), async\nb)", "a ⟦ wait ( 1 ) , async ⟧ b"),
        (
            "#if 0\nit's \"/*\"\n#if 1\n#else\n#bad\n#endif\n/*\n#endif\n*/\n#elifdef FLAG\na\n#elif 1/0\n#else\n#endif",
            "a",
        ),
        ("#include \"once.h\"\n#include \"./once.h\"\n#define H \"tail.h\"\n#include H\n#include H", "once tail tail"),
        ("#include \"guard.h\"\n#include \"guard.h\"\n#undef G\n#include \"guard.h\"", "guarded guarded"),
        (
            "#include \"else.h\"\n#include \"else.h\"\n#define H <next.h>\n#include H",
            "first again user system 2 \"sys/next.h\"",
        ),
    ];
    for (source, expected) in cases {
        let (text, diagnostics) = run(source, &HEADERS);
        assert_eq!(words(&text).join(" "), expected, "{source}");
        assert!(diagnostics.is_empty(), "{source}: {}", diagnostics[0].message);
    }
    assert_eq!(run(b"/* \xE9 */ \"\xE9\"", &HEADERS).0.token(0), b"\"\xE9\"");
}

#[test]
fn a_header_with_two_paths_is_one_file() {
    let source = ["once.h", "./once.h", "tail.h", "inc/../tail.h"].map(|name| format!("#include \"{name}\"\n"));
    let (text, _) = run(source.concat(), &HEADERS);
    let paths: Vec<_> = text.files().iter().map(|file| file.path.to_str().unwrap()).collect();
    assert_eq!(paths, ["main.c", "once.h", "tail.h"]);
}

#[test]
fn true_conditions() {
    let conditions = [
        "1 + 2 * 3 == 7 && 7 / -2 == -3 && 7 % 4 == 3 && 10 - 2 - 3 == 5",
        "-1 < 0 && -1 > 0u && 0xFFFFFFFFFFFFFFFF > 0 && (1 ? -1 : 0u) > 0",
        "-8 >> 1 == -4 && 1 << 64 == 0 && (~0 ^ 5 | 1) == -5 && 010 + 0b11 == 11LL",
        "(0 && 1 / 0) || (1 || 1 / 0) && (0 ? 1 / 0 : 1 ? 2 : 3) == 2",
        r"'a' == 97 && '\n' == 10 && '\377' < 0 && L'é' == 0xE9 && 'ab' == 0x6162",
        "defined FLAG && defined(FLAG) && !defined GONE && !unknown && defined __has_include",
        "__has_include(<openacc.h>) && __has_include(\"once.h\") && !__has_include(<once.h>)",
        "__has_attribute(__packed__) && !__has_attribute(x) && __has_builtin(__builtin_expect)",
    ];
    for condition in conditions {
        assert_eq!(words(&run(format!("#if {condition}\nyes\n#endif"), &HEADERS).0), ["yes"], "{condition}");
    }
}

#[test]
fn diagnostics() {
    let nested = |open: &str, close: &str, depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
    let chain: String = (0..2000).map(|n| format!("#define M{n} M{}\n", n + 1)).collect();
    let cases = [
        ("a\n#include <absent.h>\n", "2:10 missing-header"),
        (
            "#inlcude <a>\n#define\n#else\n",
            "1:2 bad-preprocessor-line 2:2 bad-preprocessor-line 3:2 bad-preprocessor-line",
        ),
        (
            "#define A(x, x)\n#define B(x) #y\n#define C ## c",
            "1:14 bad-preprocessor-line 2:14 bad-preprocessor-line 3:11 bad-preprocessor-line",
        ),
        (
            "#if 1.5\n#elif 1 / 0\n#elif f(1)\n#elif\n#endif",
            "1:5 bad-condition 2:9 bad-condition 3:7 bad-condition 4:2 bad-condition",
        ),
        (
            "#define C(a, b) a ## b\nC(+, -) TWICE(1, 2) _Pragma(1)",
            "2:1 bad-macro-call 2:9 bad-macro-call 2:21 bad-macro-call",
        ),
        ("#warning w\n#error it's", "1:1 error-directive 2:1 error-directive"),
        ("#if 1\n\"a\nTWICE(", "2:1 unterminated 3:1 unterminated 1:2 unterminated"),
        ("#pragma acc wait TWICE(\na /* b", "1:18 unterminated 2:3 unterminated"),
        ("i\0n\0t\0", "1:1 source-encoding"),
        ("a\r\nb\r#pragma acc wait\r", "2:2 source-encoding"),
        ("#ifdef __PGI\n#pragma acc loop\n#endif\n#if 0\n#pragma acc loop\n#endif", "2:1 inactive-directive"),
        ("#define L _Pragma(\"acc loop\")\n#ifdef A\n#undef L\n#elif B\nL\n#endif", "5:1 inactive-directive"),
        ("#include \"self.h\"", "1:1 preprocessor-limit"),
        (&format!("#define F(x) x\n{}", nested("F(", ")", 300)), "2:401 preprocessor-limit"),
        (&format!("#define BOMB {}\nBOMB", nested("TWICE(", ")", 40)), "2:1 preprocessor-limit"),
        (
            &format!("#define C(x) x ## x\n#define D(x) C(x)\n#define B {}\nB", nested("D(", ")", 40)),
            "4:1 preprocessor-limit",
        ),
        (&format!("{chain}M0"), "2001:1 preprocessor-limit"),
        (&"#if 1\n".repeat(2000), "1001:2 preprocessor-limit"),
        (&format!("#if {}\n#endif", nested("(", ")", 9999)), "1:2 bad-condition"),
    ];
    for (source, expected) in cases {
        let (_, diagnostics) = run(source, &HEADERS);
        let show = |d: &Diagnostic| format!("{}:{} {}", d.location.line(), d.location.column(), d.code.name);
        assert_eq!(diagnostics.iter().map(show).collect::<Vec<_>>().join(" "), expected, "{source:.80}");
    }
}

#[test]
fn origins() {
    let source = "#define N (4 + 1)\n#define AT(i, j) v[i * N + j]\n#define ALIAS AT\n#include <next.h>\n\
        x = AT(a /* c */ - N, b) / 2; y = ALIAS(p, q); z = SYSTEM;";
    let (text, _) = run(source, &HEADERS);
    // The tokens; where they are located; whether that text is their spelling; the macros that make them.
    let cases = [
        ("x = … 2", "x = AT(a /* c */ - N, b) / 2", true, ""),
        ("v [ a … ]", "AT(a /* c */ - N, b)", true, "AT"),
        ("a - ( 4 + 1 )", "a /* c */ - N", true, ""),
        ("4 + 1", "N", true, "N"),
        ("4", "N", false, "N"),
        ("* ( 4", "AT(a /* c */ - N, b)", false, "AT"),
        ("] / 2", "AT(a /* c */ - N, b) / 2", false, ""),
        ("v [ p … ]", "ALIAS(p, q)", true, "AT ALIAS"),
        ("q", "q", true, ""),
    ];
    for (pattern, place, is_spelt, macros) in cases {
        let span = find_all(&text, pattern)[0];
        assert_eq!(text.locate(span).bytes().as_bstr(), place, "{pattern}");
        assert_eq!(text.spelling(span).map(|at| at.range), is_spelt.then(|| text.locate(span).range), "{pattern}");
        let names: Vec<_> = text.macro_backtrace(span).into_iter().map(|frame| frame.name).collect();
        assert_eq!(names.join(" "), macros, "{pattern}");
    }
    let span = |pattern| find_all(&text, pattern)[0];
    assert_eq!([text.quote(span("a … )")), text.quote(span("* ( 4"))], ["a - N", "* (4"]);
    assert_eq!(["4", "a -", "7"].map(|pattern| text.uses_user_macro(span(pattern))), [true, false, false]);
    assert_eq!(["system", "user", "7"].map(|pattern| text.is_system(span(pattern).start)), [true, false, false]);
}
