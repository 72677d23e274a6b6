//! `accport run`: what passes through it, and its cache.

use std::os::unix::process::ExitStatusExt;

use bstr::ByteSlice;

use crate::{Exits, Folder, PROJECT, SUM, assert_contains};

#[test]
fn streams_arguments_and_status_pass_through() {
    let echo = r#"#include <signal.h>
#include <stdio.h>
int main(int argc, char **argv)
{
    if (argc == 1)
        raise(SIGTERM);
    printf("%c %s %s %s\n", getchar(), argv[1], argv[2], __FILE__);
    fputs("aside", stderr);
    return 7;
}
"#;
    let folder = Folder::with(&[("echo.c", echo)]);
    let outcome = folder.command("accport run echo.c -- -DX 'b c'").write_stdin("a").exits(7);
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("a -DX b c echo.c\n", "aside"));
    assert_eq!(folder.command("accport run echo.c").output().unwrap().status.signal(), Some(15));
}

#[test]
fn the_source_may_come_from_standard_input() {
    assert_eq!(Folder::with(&[]).command("accport run - -D N=5").write_stdin(SUM).exits(0).stdout, "10\n");
}

#[test]
fn flags_stand_anywhere_and_apply_in_order() {
    let line = r#"accport run -DLABEL=0 src/main.c -ULABEL -I include '-DLABEL="sums"' src/squares.c -std=c99 -lm"#;
    assert_eq!(Folder::with(PROJECT).succeeds(line).stdout, "14 sums\n");
}

#[test]
fn odd_names_and_encodings_change_nothing() {
    let name = "it's \"é\" $x; #1/a \"b\\.c";
    let folder = Folder::with(&[]);
    folder.write(name, [b"\xef\xbb\xbf/* caf\xe9 */\r\n".as_slice(), &SUM.as_bytes().replace("\n", "\r\n")].concat());
    let outcome = folder.command("accport run").arg(name).env("ACCPORT_PROFILE", "1").exits(0);
    assert_eq!(outcome.stdout, "4950\n");
    assert_contains(&outcome.stderr, "a \"b\\.c:");
}

#[test]
fn the_cache_is_never_stale() {
    let source = SUM.replace("#ifndef N", "#include \"own.h\"\n#include <system.h>\n#ifndef N");
    let source = source.replace("\"%ld\\n\", sum", "\"%ld %d %d\\n\", sum, SYSTEM, linked()");
    let folder = Folder::with(&[("a.c", &source), ("own.h", "#define N 3\nint linked(void);\n")]);
    let archive = |value| {
        folder.write("linked.c", format!("int linked(void) {{ return {value}; }}"));
        folder.succeeds("cc -c linked.c");
        folder.succeeds("ar rcs liblinked.a linked.o");
    };
    let run = |flags| folder.succeeds(&format!("accport run a.c -isystem 'sys dir' -L. -llinked {flags}")).stdout;
    folder.write("sys dir/system.h", "#define SYSTEM 1\n");
    archive(1);
    assert_eq!(run(""), "3 1 1\n");

    folder.write("own.h", "#ifndef N\n#define N 4\n#endif\nint linked(void);\n");
    assert_eq!(run(""), "6 1 1\n");
    folder.write("sys dir/system.h", "#define SYSTEM 2\n");
    assert_eq!(run(""), "6 2 1\n");
    archive(2);
    assert_eq!(run(""), "6 2 2\n");
    assert_eq!(run("-DN=5"), "10 2 2\n");
}

#[test]
fn an_unchanged_program_is_not_compiled_again() {
    let folder = Folder::with(&[("a.c", SUM), ("cc.sh", "#!/bin/sh\necho >>calls\nexec cc \"$@\"\n")]);
    folder.succeeds("cp cc.sh counting-cc");
    folder.succeeds("chmod +x counting-cc");
    let run = || folder.command("accport run a.c").env("ACCPORT_CC", folder.path("counting-cc")).exits(0).stdout;
    assert_eq!(run(), "4950\n");
    let calls = folder.read("calls");
    assert_eq!(run(), "4950\n");
    assert_eq!(folder.read("calls"), calls);
}

#[test]
fn concurrent_runs_share_an_empty_cache() {
    let folder = Folder::with(&[("a.c", SUM)]);
    let run = || folder.command("accport run a.c").env("XDG_CACHE_HOME", folder.path("cache")).exits(0).stdout;
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(run(), "4950\n"));
        }
    });
}

#[test]
fn no_device_is_an_error_that_says_what_to_install() {
    let folder = Folder::with(&[("a.c", SUM)]);
    let mut run = folder.command("accport run a.c");
    for variable in ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "XDG_DATA_HOME"] {
        run.env(variable, folder.path("nothing"));
    }
    let outcome = run.exits(1);
    assert_eq!(outcome.stdout, "");
    assert_contains(&outcome.stderr, "lavapipe");
}
