//! Holds the SYCL header to the scenarios that the Rust runtime's present table passes, and checks that it links from
//! several files, C among them, and serves several threads.

use std::path::Path;
use std::process::Command;

use accport::driver::SyclCompiler;

const SCENARIOS: &str = include_str!("../../runtime/tests/present_table.txt");

#[test]
fn sycl_header_passes_the_scenarios() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let (sources, include) = (root.join("tests/sycl_header"), root.join("runtime/include"));
    let folder = tempfile::tempdir().unwrap();
    let (object, program) = (folder.path().join("from_c.o"), folder.path().join("scenario"));
    succeed(Command::new("cc").arg("-I").arg(&include).arg("-c").arg(sources.join("from_c.c")).arg("-o").arg(&object));
    let compiler = SyclCompiler::find().unwrap();
    let inputs = [sources.join("scenario.cpp"), sources.join("threads.cpp"), object];
    let mut build = compiler.command();
    build.args(["-Wall", "-Wextra", "-Werror", "-pthread", "-I"]);
    succeed(build.arg(&include).args(inputs).args(compiler.link_flags()).arg("-o").arg(&program));

    succeed(Command::new(&program).arg("threads"));
    for (name, steps) in SCENARIOS.split("\n\n").skip(1).map(|scenario| scenario.split_once('\n').unwrap()) {
        // An error ends the program, and with it the scenario.
        let (steps, failure) =
            steps.split_once(" ! ").map_or((steps, None), |(steps, rest)| (steps, rest.split(';').next()));
        let output = Command::new(&program).args(steps.trim().split("; ")).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        match failure {
            None => assert!(output.status.success(), "{name}: {errors}"),
            Some(text) => assert!(output.status.code() == Some(1) && errors.contains(text.trim()), "{name}: {errors}"),
        }
    }
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}
