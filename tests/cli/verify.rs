//! `accport verify`: what it passes, and the faults that it finds.

use crate::{Exits, Folder, assert_contains};

/// Each iteration needs the one before, which only the contents of `parent` show.
const WRONG_KERNEL: &str = r#"struct node { char flag; int depth[2]; };
int main(void)
{
    static struct node tree[4][64];
    int parent[64];
#pragma acc parallel loop
    for (int i = 0; i < 64; i++)
        parent[i] = i - 1;
#pragma acc parallel loop independent
    for (int i = 1; i < 64; i++)
        tree[3][i].depth[1] = tree[3][parent[i]].depth[1] + 1;
    return 0;
}
"#;

/// Without `-DUPDATE`, the device never sees the second value of `v[0]`.
const STALE: &str = r#"#include <stdio.h>
int main(int argc, char **argv)
{
    int v[8] = {1}, sum = 0;
    FILE *out = argc > 1 ? fopen(argv[1], "w") : stdout;
#pragma acc data copyin(v)
    {
        v[0] = 5;
#ifdef UPDATE
#pragma acc update device(v)
#endif
#pragma acc parallel loop reduction(+:sum)
        for (int i = 0; i < 8; i++)
            sum += v[i];
    }
    fprintf(out, "result\nsum %d\n", sum);
    return 0;
}
"#;

fn finds_a_wrong_kernel(backend: &str) {
    let folder = Folder::with(&[("a.c", WRONG_KERNEL)]);
    let failure = folder.command(&format!("accport verify --backend {backend} a.c")).exits(1).stderr;
    for part in ["[region-differs]: `tree[3][", "].depth[1]` is 1 on the device", "a.c:9"] {
        assert_contains(&failure, part);
    }
}

fn passes_harmless_differences(backend: &str) -> Folder {
    let folder = Folder::with(&[("a.c", include_str!("harmless.c")), ("step.txt", "0.37")]);
    let outcome = folder.command(&format!("accport verify --backend {backend} a.c")).write_stdin("40000").exits(0);
    assert_contains(&outcome.stdout, "3 of 4 regions checked");
    assert_contains(&outcome.stdout, "1 written file agree");
    assert_contains(&outcome.stderr, "it uses a device pointer");
    assert!(!folder.path("wave.bin").exists());
    folder
}

#[test]
fn a_wrong_kernel_is_located() {
    finds_a_wrong_kernel("wgpu");
}

#[test]
fn a_wrong_sycl_kernel_is_located() {
    finds_a_wrong_kernel("sycl");
}

#[test]
fn rounding_timings_and_capture_order_pass() {
    let folder = passes_harmless_differences("wgpu");
    let exact = folder.command("accport verify a.c --rtol 0").write_stdin("40000").exits(1);
    assert_contains(&exact.stderr, "[region-differs]");
}

#[test]
fn rounding_timings_and_capture_order_pass_on_sycl() {
    passes_harmless_differences("sycl");
}

#[test]
fn stale_data_shows_in_the_output_or_in_a_file() {
    let folder = Folder::with(&[("a.c", STALE), ("sum.txt", "mine")]);
    let printed = folder.command("accport verify a.c").exits(1);
    assert_contains(&printed.stdout, "none differs");
    assert_contains(&printed.stderr, "standard output differs from the serial build's at line 2\n  port:   \"sum 1\"");
    let written = folder.command("accport verify a.c -- sum.txt").exits(1);
    assert_contains(&written.stderr, "the file sum.txt differs");
    assert_eq!(folder.read("sum.txt"), "mine");
}

#[test]
fn an_edited_port_is_compared_as_a_whole() {
    let folder = Folder::with(&[("a.c", STALE), ("edited.c", &STALE.replace("= 5", "= 6"))]);
    folder.succeeds("cc a.c -o right");
    folder.succeeds("cc edited.c -o wrong");
    folder.succeeds("accport verify -DUPDATE a.c --port right");
    assert_contains(&folder.command("accport verify -DUPDATE a.c --port wrong").exits(1).stderr, "sum 6");
}
