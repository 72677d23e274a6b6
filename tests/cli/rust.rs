//! `accport translate --to rust`: the crate builds, passes clippy and runs.

use std::fs;
use std::path::Path;

use assert_cmd::Command;

use crate::{Exits, Folder, assert_contains, support};

#[test]
fn cargo_runs_the_whole_program() {
    let folder = translated("crossings.c", include_str!("crossings.c"));
    let readme = folder.read("port/README.md");
    for function in ["add", "twice", "relax"] {
        assert_contains(&readme, &format!("| `{function}` | Safe Rust"));
    }
    assert_contains(&folder.read("port/src/crossings.rs"), "fn main_region_2(");
    assert_contains(&folder.read("port/c/crossings.c"), "ACCPORT_LAUNCH_BY");

    // With the host as the device, the program is the serial C.
    let serial = cargo(&folder, "run -q -- word").env("ACC_DEVICE_TYPE", "host").exits(7).stdout;
    assert!(serial.starts_with("word 2 44980 "), "{serial}");
    assert_eq!(cargo(&folder, "run -q -- word").exits(7).stdout, serial);
    cargo(&folder, "clippy -q -- -D warnings").exits(0);
}

#[test]
fn a_file_with_no_main_becomes_a_safe_library() {
    let folder = translated("heat.c", include_str!("../../examples/heat/heat.c"));
    assert!(!folder.path("port/c").exists() && !folder.read("port/src/heat.rs").contains("unsafe"));
    folder.write("port/examples/diffuse.rs", include_str!("../../examples/heat/diffuse.rs"));
    assert_eq!(
        cargo(&folder, "run -q --example diffuse").exits(0).stdout,
        "[16.0, 64.0, 96.0, 64.0, 16.0]\n70\n57.75\n`rod[0:101]` is needed, but `rod` has 100 elements\n"
    );
    cargo(&folder, "clippy -q -- -D warnings").exits(0);
}

fn translated(name: &str, source: &str) -> Folder {
    let folder = Folder::with(&[(name, source)]);
    folder.succeeds(&format!("accport translate --to rust {name} -o port"));
    folder
}

/// With the workspace's lock file and its target folder, the dependencies are built already.
pub fn cargo(folder: &Folder, arguments: &str) -> Command {
    fs::copy(support::repository().join("Cargo.lock"), folder.path("port/Cargo.lock")).unwrap();
    let mut command = support::command(env!("CARGO"), &folder.path("port"));
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    command.args(arguments.split(' ')).env("CARGO_TARGET_DIR", target).env("CARGO_NET_OFFLINE", "true");
    command
}
