//! `accport check`: its formats and `--fix`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use bstr::ByteSlice;
use serde_json::Value;

use crate::{Exits, Folder, SUM, assert_contains};

fn misspelt() -> String {
    SUM.replace("reduction", "reducton")
}

fn without_reduction() -> String {
    SUM.replace(" reduction(+:sum)", "")
}

#[test]
fn remarks_are_shown_on_request() {
    let folder = Folder::with(&[("a.c", SUM)]);
    assert_eq!(folder.succeeds("accport check a.c").stderr, "");
    assert_contains(&folder.succeeds("accport check --remarks --format short a.c").stdout, ": remark: ");
}

#[test]
fn warnings_fail_only_when_denied() {
    let folder = Folder::with(&[("a.c", &without_reduction())]);
    assert_contains(&folder.succeeds("accport check a.c").stderr, "warning[");
    for command in ["check", "run", "cc", "translate --to sycl"] {
        let denied = folder.command(&format!("accport {command} --deny warnings a.c")).exits(1);
        assert_contains(&denied.stderr, "error[");
        assert_eq!(denied.stdout, "");
    }
}

#[test]
fn every_format_gives_the_same_place() {
    let folder = Folder::with(&[("a b.c", &misspelt())]);
    let report = |format| folder.command(&format!("accport check --format {format} 'a b.c' 'a b.c'")).exits(1);
    assert_contains(&report("human").stderr, "a b.c:8:27");
    let short = report("short").stdout;
    assert_eq!(short.matches("a b.c:8:27: error: ").count(), 1, "{short}");

    let json: Value = serde_json::from_str(&report("json").stdout).unwrap();
    let error = json.as_array().unwrap().iter().find(|found| found["severity"] == "error").unwrap();
    let place = serde_json::json!({ "file": "a b.c", "line": 8, "column": 27, "end_line": 8, "end_column": 35 });
    assert_eq!(error["location"], place);

    let sarif: Value = serde_json::from_str(&report("sarif").stdout).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let result = results.iter().find(|result| result["ruleId"] == error["code"]).unwrap();
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "a%20b.c");
    assert_eq!(location["region"]["startColumn"], 27);
}

#[test]
fn columns_count_characters_in_any_encoding() {
    let line = |comment: &[u8]| [b"\t/* ", comment, b" */ #pragma acc routin\r\n"].concat();
    let folder = Folder::with(&[]);
    for bytes in [line(b"cafe"), line(b"caf\xe9"), [b"\xef\xbb\xbf".to_vec(), line("café".as_bytes())].concat()] {
        let report =
            |format| folder.command(&format!("accport check --format {format} -")).write_stdin(&*bytes).exits(1);
        assert_contains(&report("short").stdout, "<stdin>:1:25: error");
        let human = report("human").stderr;
        assert_contains(&human, "<stdin>:1:25");
        let column = |mark: &str| {
            human.lines().rev().find_map(|line| Some(line.split_once('│')?.1.split_once(mark)?.0.chars().count()))
        };
        assert_eq!(column("routin").unwrap(), column("^").unwrap(), "{human}");
    }
}

#[test]
fn a_fix_changes_nothing_else() {
    let saved = |text: &str| [b"/* caf\xe9 */\r\n".as_slice(), &text.as_bytes().replace("\n", "\r\n")].concat();
    let folder = Folder::with(&[]);
    folder.write("real.c", saved(&without_reduction()));
    fs::set_permissions(folder.path("real.c"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.c", folder.path("link.c")).unwrap();

    assert_contains(&folder.succeeds("accport check --fix --deny warnings link.c").stderr, "made 1 edit in link.c");
    assert_eq!(fs::read(folder.path("real.c")).unwrap().as_bstr(), saved(SUM).as_bstr());
    assert_eq!(fs::metadata(folder.path("real.c")).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(folder.path("link.c").is_symlink());
}

#[test]
fn cuda_libraries_are_left_to_a_person() {
    let source = "#include <cublas_not_installed.h>\n\
                  void f(cublasHandle_t handle, int n, float a, float *x) {\n\
                  #ifdef __PGI\nacc_copyin(x, 4 * n);\n#endif\n\
                  #pragma acc parallel loop\nfor (int i = 0; i < n; i++) x[i] = i;\n\
                  cublasSscal(handle, n, &a, x, 1);\n}\n";
    let folder = Folder::with(&[("scale.cpp", source)]);
    let found = folder.succeeds("accport check --format short scale.cpp").stdout;
    assert_contains(&found, "scale.cpp:4:1: warning: this call is left out");
    assert_contains(&found, "scale.cpp:8:1: warning: `cublasSscal` belongs to a CUDA library");
    let port = folder.succeeds("accport translate --to sycl scale.cpp").stdout;
    assert_contains(&port, "region.parallel_for");
    assert_contains(&port, "/* port by hand: oneapi::math::blas::column_major::scal */ cublasSscal(");
}
