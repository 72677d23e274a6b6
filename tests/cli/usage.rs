//! Exit statuses, `explain` and `devices`.

use std::fs;

use accport::diagnostic::{codes, pages};

use crate::support::{is_blessing, repository};
use crate::{Exits, Folder, SUM, assert_contains};

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::with(&[("a.c", SUM), ("b.c", SUM)]);
    for line in [
        "accport",
        "accport run",
        "accport check a.c -I",
        "accport check --schedule fast a.c",
        "accport check --fix -",
        "accport translate a.c",
        "accport translate --to rust a.c",
        "accport translate --to sycl a.c b.c",
        "accport cc",
        "accport cc -c a.c b.c -o a.o",
        "accport explain no-such-code",
    ] {
        assert!(!folder.command(line).exits(2).stderr.is_empty(), "{line}");
    }
}

#[test]
fn an_unreadable_input_exits_with_1() {
    let folder = Folder::with(&[("folder/a.txt", SUM)]);
    for command in ["check", "run", "cc", "translate --to sycl"] {
        assert_contains(&folder.command(&format!("accport {command} gone.c")).exits(1).stderr, "cannot read gone.c");
    }
    assert_contains(&folder.command("accport check folder").exits(1).stderr, "no C file");
}

#[test]
fn every_code_has_a_page_of_its_own() {
    let codes = codes();
    assert!(codes.windows(2).all(|pair| pair[0].name != pair[1].name), "two codes share a name");
    for code in &codes {
        assert!(code.name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-'), "{}", code.name);
        assert!(!code.summary.is_empty() && !code.explanation.is_empty(), "{} is not explained", code.name);
    }
    let page = Folder::with(&[]).succeeds(&format!("accport explain {}", codes[0].name)).stdout;
    assert_contains(&pages::manual(), &page);
    assert_contains(&page, codes[0].summary);
}

#[test]
fn the_diagnostics_manual_is_current() {
    let path = repository().join("docs/diagnostics.md");
    if is_blessing() {
        fs::write(&path, pages::manual()).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == pages::manual(), "docs/diagnostics.md is stale; run scripts/bless");
}

#[test]
fn missing_tools_are_named() {
    let folder = Folder::with(&[("a.c", SUM)]);
    let devices = folder.command("accport devices").env("ACCPORT_SYCL_CXX", "no-such-cxx").exits(0).stdout;
    assert_contains(&devices, "wgpu devices\n  0: ");
    assert_contains(&devices, "missing: ACCPORT_SYCL_CXX is `no-such-cxx`");

    let run = folder.command("accport run --backend sycl a.c").env("ACCPORT_SYCL_CXX", "no-such-cxx").exits(1);
    assert_contains(&run.stderr, "no-such-cxx");
    assert_contains(&folder.command("accport check a.c").env("ACCPORT_CC", "no-such-cc").exits(1).stderr, "no-such-cc");
}

#[test]
fn completions_know_the_options() {
    assert_contains(&Folder::with(&[]).succeeds("accport completions bash").stdout, "--every-run");
}
