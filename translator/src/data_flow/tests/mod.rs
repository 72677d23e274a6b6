//! Tests of the search for data faults.
//!
//! In each file under `cases`, a comment `//~` at the end of a line lists the codes of the warnings there. A line with
//! no such comment must have no warning. After a code, `+` and some text is the line that `--fix` inserts for it.

use std::collections::BTreeMap;

use crate::diagnostic::{Diagnostic, Severity, fix};
use crate::{Options, Source};

/// What the cases need of the C library.
const PRELUDE: &str = "void *malloc(unsigned long); void free(void *); void exit(int); \
    void *memcpy(void *, const void *, unsigned long); void *memset(void *, int, unsigned long);";

macro_rules! cases {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("cases/", stringify!($name), ".c")));
        }
    )*};
}

cases!(control, fixes, library, presence, queues, sections, stale);

#[test]
fn a_fix_keeps_the_line_endings() {
    let source = include_str!("cases/fixes.c");
    assert_eq!(fixed(&source.replace('\n', "\r\n")), fixed(source).replace('\n', "\r\n"));
}

#[test]
fn a_fault_in_a_macro_shows_its_definition_and_its_cause() {
    let source = "
        #define FIRST a[0]
        #define TWICE (2 * FIRST)
        int f(int *a) {
            #pragma acc serial present(a[0:1])
            a[0] = 1;
            return TWICE;
        }";
    let [warning] = &warnings(source)[..] else { panic!("one warning") };
    let story: Vec<_> = warning.related.iter().map(|(place, text)| (place.line(), text.as_str())).collect();
    let expected =
        [(2, "in the expansion of `FIRST`"), (3, "in the expansion of `TWICE`"), (6, "the device writes it here")];
    assert_eq!((warning.location.line(), &story[..]), (7, &expected[..]));
}

#[test]
fn a_call_tree_of_exponential_size_is_given_up() {
    let mut source = "void f0(int *a) {\n#pragma acc update self(a[0:1])\n}\n".to_string();
    for level in 1..60 {
        source += &format!("void f{level}(int *a) {{ f{0}(a); f{0}(a); }}\n", level - 1);
    }
    assert!(warnings(&source).is_empty());
}

fn check(source: &str) {
    let marks = source.lines().zip(1..).filter_map(|(text, line)| Some((line, text.split_once("//~ ")?.1.to_string())));
    let (warnings, mut found) = (warnings(source), BTreeMap::<usize, Vec<String>>::new());
    for warning in &warnings {
        let edits: String = warning.fix.iter().map(|(_, text)| format!(" + {}", text.trim())).collect();
        found.entry(warning.location.line()).or_default().push(format!("{}{edits}", warning.code.name));
    }
    let found: BTreeMap<_, _> = found.into_iter().map(|(line, codes)| (line, codes.join(" "))).collect();
    assert_eq!(found, marks.collect());

    let unfixable = warnings.iter().filter(|warning| warning.fix.is_empty());
    let messages =
        |warnings: Vec<&Diagnostic>| warnings.iter().map(|warning| warning.message.clone()).collect::<Vec<_>>();
    assert_eq!(messages(self::warnings(&fixed(source)).iter().collect()), messages(unfixable.collect()));
}

fn fixed(source: &str) -> String {
    let file = fix::apply(&warnings(source), |_| true).pop();
    file.map_or(source.into(), |file| String::from_utf8_lossy(&file.bytes[PRELUDE.len()..]).into_owned())
}

fn warnings(source: &str) -> Vec<Diagnostic> {
    let source = Source { path: "case.c".into(), bytes: format!("{PRELUDE}{source}").into() };
    let mut options = Options::default();
    options.preprocess.predefined = "#define __SIZE_TYPE__ unsigned long\n".into();
    let mut diagnostics = crate::check(vec![source], &options, &crate::driver::Disk).diagnostics;
    diagnostics.retain(|diagnostic| diagnostic.severity > Severity::Remark);
    diagnostics
}
