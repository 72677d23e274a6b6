//! Compares a case's diagnostics, SYCL, Rust and WGSL with their snapshots.

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use accport::emit::sycl::support_files;
use anyhow::{Result, ensure};
use bstr::ByteSlice;

use crate::case::{Case, files_under, output};

pub fn check(case: &Case) -> Result<()> {
    let is_refused = !case.words("error").is_empty();
    let report = output(&mut case.accport(&["check", "--remarks"]), is_refused.into())?;
    let mut snapshots = vec![("diagnostics", report.stderr.to_str_lossy().into_owned())];
    if case.errors_on("sycl").is_empty() {
        let port = translate(case, "sycl")?;
        let is_support = |place: &Path| support_files().any(|(name, _)| place == Path::new(name));
        let is_ported = |place: &Path| has_extension(place, "cpp") || has_extension(place, "h") && !is_support(place);
        snapshots.push(("sycl", listing(&port, is_ported)));
    }
    if case.errors_on("wgpu").is_empty() {
        let port = translate(case, "rust")?;
        snapshots.push(("rust", listing(&port, |place| place.starts_with("src") && has_extension(place, "rs"))));
        let is_kernel = |place: &Path| place.starts_with("kernels") && !place.iter().any(|part| part == "addressed");
        snapshots.push(("wgsl", listing(&port, is_kernel)));
    }

    // insta prints each difference and then panics. One run should show them all.
    snapshots.retain(|(kind, text)| catch_unwind(|| compare(case, kind, text)).is_err());
    let differing: Vec<_> = snapshots.iter().map(|(kind, _)| kind).collect();
    ensure!(differing.is_empty(), "{differing:?} differ; to accept them, run `scripts/bless {}`", case.name);
    Ok(())
}

fn compare(case: &Case, kind: &str, text: &str) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(case.folder().join("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let name = format!("{}.{kind}", case.path.file_stem().unwrap_or_default().display());
    settings.bind(|| insta::assert_snapshot!(name, text));
}

fn translate(case: &Case, language: &str) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let folder = tempfile::tempdir()?;
    output(case.accport(&["translate", "--to", language]).arg("-o").arg(folder.path()), 0)?;
    let read = |path: PathBuf| Ok((path.strip_prefix(folder.path())?.to_owned(), fs::read(&path)?));
    files_under(folder.path())?.into_iter().map(read).collect()
}

fn listing(port: &[(PathBuf, Vec<u8>)], is_shown: impl Fn(&Path) -> bool) -> String {
    let shown = port.iter().filter(|(place, _)| is_shown(place));
    shown.map(|(place, bytes)| format!("==> {} <==\n{}\n", place.display(), bytes.as_bstr())).collect()
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension() == Some(extension.as_ref())
}
