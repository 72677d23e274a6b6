//! Whole projects: recorded builds, compilation databases and folders, and the report.

use crate::{Exits, Folder, PROJECT, SUM, assert_contains, rust, support};

const MAKEFILE: &str = "\
all: small large
lib/libsum.a:
\tcd lib && $(CC) -c -DN=5 sum.c && ar rc libsum.a sum.o
small: lib/libsum.a
\t$(CC) -c -DN=1 -std=c99 app.c -o app.o
\t$(CC) app.o -Llib -lsum -o small
large: lib/libsum.a
\t$(CC) -DN=2 -Ilib other.c lib/libsum.a -o large
";

/// Two programs and a library, each with its own value of `N`.
fn recorded() -> Folder {
    let program = "#include <stdio.h>\nint sum(void);\nint main(void) { printf(\"%d \", N); return sum(); }\n";
    let folder = Folder::with(&[
        ("Makefile", MAKEFILE),
        ("lib/sum.c", &SUM.replace("main", "sum")),
        ("lib/program.h", program),
        ("app.c", program),
        ("other.c", "#include <program.h>\n"),
    ]);
    let database = folder.path("compile_commands.json");
    let cc = format!("CC='{}' cc --record '{}'", support::ACCPORT, database.display());
    folder.command("make -j2").arg(cc).exits(0);
    folder
}

#[test]
fn a_recorded_build_runs_and_verifies_by_target() {
    let folder = recorded();
    assert_eq!(folder.succeeds("accport run -p . --target large").stdout, "2 10\n");
    assert_contains(&folder.succeeds("accport verify -p . --target small").stdout, "1 of 1 region checked");
    assert_contains(&folder.command("accport run -p .").exits(1).stderr, "`--target`: large, small");
}

#[test]
fn a_recorded_build_gives_a_sycl_target_for_each_executable() {
    let folder = recorded();
    folder.succeeds("accport translate --to sycl -p compile_commands.json -o port");
    folder.succeeds("cmake -S port -B build");
    folder.succeeds("cmake --build build");
    assert_eq!(["build/small", "build/large"].map(|program| folder.succeeds(program).stdout), ["1 10\n", "2 10\n"]);
}

#[test]
fn a_recorded_build_gives_a_cargo_target_for_each_executable() {
    let folder = recorded();
    folder.succeeds("accport translate --to rust -p compile_commands.json -o port");
    for (name, output) in [("small", "1 10\n"), ("large", "2 10\n")] {
        assert_eq!(rust::cargo(&folder, &format!("run -q --bin {name}")).exits(0).stdout, output);
    }
}

#[test]
fn another_tools_database_gives_paths_and_flags() {
    let folder = Folder::with(PROJECT);
    folder.write(
        "build/compile_commands.json",
        r#"[{"directory": "../src", "file": "main.c", "command": "nvc -acc -I ../include '-DLABEL=\"a b\"' -c main.c"},
            {"directory": "..", "file": "src/squares.c", "arguments": ["gcc", "-Iinclude", "-c", "src/squares.c"]},
            {"directory": "..", "file": "plot.f90", "command": "gfortran -x f95 -c plot.f90"}]"#,
    );
    let outcome = folder.succeeds("accport run -p build");
    assert_eq!(outcome.stdout, "14 a b\n");
    assert_contains(&outcome.stderr, "leaving out plot.f90");

    folder.write("build/compile_commands.json", "[{}]");
    assert_contains(&folder.command("accport check -p build").exits(1).stderr, "entry 1: it has no `directory`");
}

#[test]
fn a_folder_stands_for_its_files_but_not_for_a_port_in_it() {
    let folder = Folder::with(PROJECT);
    let line = r#"accport translate --to sycl . '-DLABEL="sums"' -o port"#;
    folder.succeeds(line);
    let first = folder.read("port/CMakeLists.txt");
    assert_contains(&first, "add_executable(main src/main.c src/squares.cpp)");
    folder.succeeds(line);
    assert_eq!(folder.read("port/CMakeLists.txt"), first);
}

#[test]
fn a_shared_header_has_one_port() {
    let header = SUM.replace("int main", "static int sum").replace("long sum", "TYPE sum");
    let unit =
        |ty: &str, name: &str| format!("#define TYPE {ty}\n#include \"sum.h\"\nint {name}(void) {{ return sum(); }}\n");
    let folder = Folder::with(&[("sum.h", &header), ("a.c", &unit("long", "a")), ("b.c", &unit("long", "b"))]);
    assert_contains(&folder.succeeds("accport translate --to sycl . -o port").stderr, "2 C files to SYCL: 1 region");

    folder.write("b.c", "#undef _OPENACC\n#define sum total\n".to_owned() + &unit("float", "b"));
    assert_contains(&folder.command("accport translate --to sycl . -o port").exits(1).stderr, "[conflicting-ports]");
}

#[test]
fn the_report_puts_tasks_first_and_keeps_text_as_text() {
    let source = "void library_scale(float *v);
void scale(float *v, int n)
{
#pragma acc data copy(v[0:n])
    {
#pragma acc parallel loop
        for (int i = 0; i < n; i++)
            v[i] *= 2; // </pre><script>alert(1)</script>
#pragma acc host_data use_device(v)
        library_scale(v);
    }
}
";
    let folder = Folder::with(&[("<b>.c", source)]);
    for (language, port) in [("sycl", "region.parallel_for"), ("rust", "@compute")] {
        let summary = folder.succeeds(&format!("accport translate --to {language} <b>.c -o {language}")).stderr;
        assert_contains(&summary, "<b>.c:10: `library_scale` is given the device address of `v`");
        let page = folder.read(&format!("{language}/accport-report.html"));
        for part in [port, "<svg", "<code>v[0:n]</code></td><td>to the device and back", "&lt;script&gt;"] {
            assert_contains(&page, part);
        }
        assert!(page.find("library_scale").unwrap() < page.find("<h2>Regions").unwrap());
        assert!(!page.contains("<script") && !page.contains("<b>.c"));
    }
}
