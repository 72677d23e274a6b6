//! `accport devices`

use std::io::{self, Write};
use std::process::Command;

use accport::driver::{Cache, Linkage, SyclCompiler, SystemCc, built_library};
use anyhow::Result;
use bstr::ByteSlice;

pub fn devices() -> Result<()> {
    let cache = Cache::open()?;
    let cc = SystemCc::find().map_or_else(missing, |cc| cc.path().display().to_string());
    let runtime = match built_library(Linkage::Shared, &cache) {
        Some(library) => library.display().to_string(),
        None if which::which("cargo").is_ok() => "not built yet; the first `run` or `cc` builds it".into(),
        None => "missing: install Rust, so that cargo can build it".into(),
    };
    let sycl = SyclCompiler::find();
    let sections = [
        ("wgpu devices", wgpu_devices()),
        ("wgpu runtime", vec![runtime]),
        ("SYCL devices", sycl.as_ref().map(sycl_devices).unwrap_or_default()),
        ("SYCL compiler", vec![sycl.map_or_else(missing, |sycl| sycl.path().display().to_string())]),
        ("C compiler", vec![cc]),
        ("Cache", vec![cache.root().display().to_string()]),
    ];
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        writeln!(io::stdout(), "{title}\n  {}", lines.join("\n  "))?;
    }
    Ok(())
}

fn missing(error: anyhow::Error) -> String {
    format!("missing: {error}")
}

fn wgpu_devices() -> Vec<String> {
    let devices = accport_runtime::devices();
    let mut lines: Vec<_> = (devices.iter().enumerate())
        .map(|(number, device)| {
            let problem = device.problem.as_ref().map(|problem| format!("\n     problem: {problem}"));
            format!("{number}: {} ({}; {}){}", device.name, device.kind, device.driver, problem.unwrap_or_default())
        })
        .collect();
    if devices.iter().all(|device| device.problem.is_some()) {
        let advice = "install your GPU's Vulkan driver, or run `scripts/setup wgpu` in accport's source folder";
        lines.push(format!("missing: {advice}"));
    }
    lines
}

/// Each SYCL implementation ships a program that lists its devices.
fn sycl_devices(compiler: &SyclCompiler) -> Vec<String> {
    let list =
        |(name, flags): (&str, &[&str])| Command::new(compiler.path().with_file_name(name)).args(flags).output().ok();
    let Some(listing) = [("sycl-ls", &[][..]), ("acpp-info", &["-l"])].into_iter().find_map(list) else {
        return vec!["unknown: there is no `sycl-ls` or `acpp-info` beside the compiler".into()];
    };
    let lines: Vec<_> = listing.stdout.lines().map(|line| line.to_str_lossy().into_owned()).collect();
    if lines.is_empty() { vec!["missing: install an OpenCL, Level Zero or CUDA driver".into()] } else { lines }
}
