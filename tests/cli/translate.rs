//! `accport translate`: the tree that it writes, and the files that it leaves alone.

use crate::{Exits, Folder, PROJECT, SUM, assert_contains};

#[test]
fn one_file_goes_to_standard_output() {
    let folder = Folder::with(&[("a.c", SUM)]);
    let printed = folder.succeeds("accport translate --to sycl a.c");
    assert_contains(&printed.stderr, "accport.hpp");
    folder.succeeds("accport translate --to sycl a.c -o port");
    assert_eq!(printed.stdout, folder.read("port/a.cpp"));
}

#[test]
fn a_bare_loop_says_what_was_assumed() {
    let bare = "#pragma acc parallel loop\nfor (i = 0; i < n; i++)\n    y[i] += x[i];\n";
    let line = "accport translate --to sycl --assume 'short *x' -";
    let outcome = Folder::with(&[]).command(line).write_stdin(bare).exits(0);
    assert_contains(&outcome.stdout, "short *x");
    assert_contains(&outcome.stderr, "[bare-loop]");
}

#[test]
fn cmake_builds_the_sycl_tree() {
    let folder = Folder::with(PROJECT);
    folder.succeeds(r#"accport translate --to sycl src/main.c src/squares.c -Iinclude '-DLABEL="a;${b} \\"' -o port"#);
    assert_eq!(folder.read("port/src/main.c"), folder.read("src/main.c"));
    // The port stands on its own.
    folder.succeeds("rm -r src include size.h");
    folder.succeeds("cmake -S port -B build");
    folder.succeeds("cmake --build build");
    assert_eq!(folder.succeeds("build/main").stdout, "14 a;${b} \\\n");
}

#[test]
fn inputs_are_never_overwritten() {
    let folder = Folder::with(&[("a.cpp", SUM), ("b.c", "#include \"b.h\"\n"), ("b.h", SUM)]);
    for input in ["a.cpp", "b.c"] {
        let refusal = folder.command(&format!("accport translate --to sycl {input} -o . --force")).exits(1);
        assert_contains(&refusal.stderr, "would overwrite the input");
    }
    assert_eq!([folder.read("a.cpp"), folder.read("b.h")], [SUM, SUM]);
    assert!(!folder.path("CMakeLists.txt").exists());
}

#[test]
fn edited_files_are_kept_unless_forced() {
    let folder = Folder::with(&[("a.c", SUM)]);
    folder.succeeds("accport translate --to sycl a.c -o port");
    folder.succeeds("accport translate --to sycl a.c -o port -DN=7");
    assert_contains(&folder.read("port/accport_macros.h"), "#define N 7");

    folder.write("port/a.cpp", "mine");
    assert_contains(&folder.command("accport translate --to sycl a.c -o port").exits(1).stderr, "--force");
    assert_eq!(folder.read("port/a.cpp"), "mine");
    folder.succeeds("accport translate --to sycl a.c -o port --force");
    assert_contains(&folder.read("port/a.cpp"), "sycl::");
}

#[test]
fn an_error_writes_nothing() {
    let folder = Folder::with(&[("a.c", SUM), ("b.c", &SUM.replace("reduction", "reducton"))]);
    folder.command("accport translate --to sycl a.c b.c -o port").exits(1);
    assert!(!folder.path("port").exists());
}

#[test]
fn a_ported_header_is_never_passed_by() {
    let folder = Folder::with(&[("sum.h", SUM)]);
    folder.write("a.c", format!("#include \"{}\"\n", folder.path("sum.h").display()));
    assert_contains(&folder.command("accport run a.c").exits(1).stderr, "[absolute-include]");
}
