//! `accport cc` in the place of gcc.

use crate::support::ACCPORT;
use crate::{Exits, Folder, PROJECT, SUM, assert_contains};

const MAKEFILE: &str = r#"CFLAGS = -acc -fast -ta=tesla -std=c99 -Wall -MMD -MP -Iinclude '-DLABEL="sums"'
program: src/main.o libsquares.a
	$(CC) -acc -o $@ src/main.o -L. -lsquares
libsquares.a: src/squares.o
	ar rcs $@ $^
-include src/main.d
"#;

/// Separate compilation, an archive and dependency files. The program then runs with no environment.
fn make(backend: &str) {
    let folder = Folder::with(PROJECT);
    folder.write("Makefile", MAKEFILE);
    let make = || folder.command("make").arg(format!("CC='{ACCPORT}' cc --backend {backend}")).exits(0);
    assert_eq!(make().stderr, "");
    let kept = std::env::vars_os().filter(|(name, _)| name == "HOME" || name == "XDG_DATA_HOME");
    assert_eq!(folder.command("./program").env_clear().envs(kept).exits(0).stdout, "14 sums\n");

    folder.write("size.h", "#define SIZE 5\n");
    make();
    assert_eq!(folder.succeeds("./program").stdout, "30 sums\n");
}

#[test]
fn make_builds_for_wgpu() {
    make("wgpu");
}

#[test]
fn make_builds_for_sycl() {
    make("sycl");
}

#[test]
fn a_program_needs_neither_the_cache_nor_the_runtime_library() {
    let folder = Folder::with(&[("a.c", SUM), ("flags", "-DN=5 a.c")]);
    folder.command("accport cc @flags").env("XDG_CACHE_HOME", folder.path("cache")).exits(0);
    std::fs::remove_dir_all(folder.path("cache")).unwrap();
    assert_eq!(folder.succeeds("./a.out").stdout, "10\n");
    assert!(!folder.succeeds("readelf --dynamic a.out").stdout.contains("accport"));
}

#[test]
fn vendor_flags_at_most_warn() {
    let folder = Folder::with(&[("a.c", SUM)]);
    let line = "accport cc -c a.c -fopenacc -mp -gpu=cc80 -c99 -Mkeepasm -tp=zen -Minfo=accel";
    let stderr = folder.succeeds(line).stderr;
    for part in ["ignoring `-Mkeepasm`", "ignoring `-tp=zen`", "[mapping]"] {
        assert_contains(&stderr, part);
    }
    assert!(folder.path("a.o").exists());
}

#[test]
fn preprocessing_and_queries_describe_the_original() {
    let folder = Folder::with(&[("a.c", "#include \"a.h\"\nint version = _OPENACC;\n"), ("a.h", "")]);
    assert_contains(&folder.succeeds("accport cc -E a.c").stdout, "202211");
    assert_eq!(folder.succeeds("accport cc -MM a.c").stdout, "a.o: a.c a.h\n");
    assert_contains(&folder.succeeds("accport cc --version").stdout, "accport");
    assert_eq!(folder.succeeds("accport cc -dumpmachine").stdout, folder.succeeds("cc -dumpmachine").stdout);
}

#[test]
fn errors_in_host_code_name_the_users_line() {
    let folder = Folder::with(&[("a.c", &SUM.replace("    return 0;", "    int unused;\n    return 0;"))]);
    assert_contains(&folder.command("accport cc -c -Wall -Werror a.c").exits(1).stderr, "a.c:12:");
    assert!(!folder.path("a.o").exists());
}

#[test]
fn the_output_may_not_be_a_source() {
    let folder = Folder::with(&[("a.c", SUM)]);
    assert_contains(&folder.command("accport cc -c a.c -o ./a.c").exits(1).stderr, "also an input");
    assert_eq!(folder.read("a.c"), SUM);
}

#[test]
fn generated_host_code_passes_strict_warnings_and_keeps_line_numbers() {
    let folder = Folder::with(&[("awkward.c", include_str!("awkward.c"))]);
    folder
        .succeeds("accport cc -std=c89 -O2 -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror awkward.c -o awkward");
    assert_eq!(folder.succeeds("./awkward").stdout, "18 awkward.c:38\n1\n328 51\n");
}

/// The two files are compiled in different folders and with different macros, and one goes into an archive.
#[test]
fn kernels_call_into_files_that_were_compiled_apart() {
    let main = "#include <stdio.h>\nint scaled(int);\nint main(void) {\nint sum = 0;\n\
                #pragma acc parallel loop reduction(+:sum)\nfor (int i = 0; i < N; i++) sum += scaled(i);\n\
                printf(\"%d\\n\", sum);\n}\n";
    let part = "static int factor = N;\nint scaled(int i) { return factor * i; }\n";
    let folder = Folder::with(&[("main.c", main), ("lib/part.c", part)]);
    folder.succeeds("accport cc -Wall -Werror -DN=4 -c main.c");
    folder.command(ACCPORT).args(["cc", "-DN=10", "-c", "part.c"]).current_dir(folder.path("lib")).exits(0);
    folder.succeeds("ar rcs libpart.a lib/part.o");
    folder.succeeds("accport cc main.o -L. -lpart -o program");
    assert_eq!(folder.succeeds("./program").stdout, "60\n");

    let without_accport = folder.command("cc").args(["main.o", "libpart.a"]).exits(1);
    assert_contains(&without_accport.stderr, "must_be_linked_by_accport_cc");
    folder.write("lib/part.c", "int scaled(int i) { return i; }\n");
    let stale = folder.command(ACCPORT).args(["cc", "main.o", "libpart.a"]).exits(1);
    assert_contains(&stale.stderr, "undefined-function");
}
