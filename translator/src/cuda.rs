//! CUDA's libraries. Their headers may be missing, and each call of theirs is left for a person to port.

use std::path::Path;

use crate::diagnostic::Diagnostic;
use crate::preprocess::codes::CUDA_LIBRARY;
use crate::preprocess::{Span, TokenKind};
use crate::program::Unit;

/// How each library's functions start, and what takes its place.
const LIBRARIES: [(&str, &str); 8] = [
    ("cublas", "oneapi::math::blas"),
    ("cufft", "oneapi::math::dft"),
    ("curand", "oneapi::math::rng"),
    ("cusparse", "oneapi::math::sparse"),
    ("cusolver", "oneapi::math::lapack"),
    ("cuda", "SYCL's queues and USM"),
    ("nvtx", "a profiler's own markers, or nothing"),
    ("nccl", "oneCCL"),
];

pub fn is_header(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let starts = LIBRARIES.iter().map(|(start, _)| *start).chain(["nvToolsExt", "cuComplex"]);
    starts.into_iter().any(|start| name.starts_with(start))
}

/// The name in each call that the user's files make, with its counterpart.
pub fn calls(unit: &Unit) -> Vec<(Span, String)> {
    let text = &unit.text;
    let is_call = |&token: &u32| {
        text.token(token + 1) == b"(" && text.kind(token) == TokenKind::Identifier && !text.is_system(token)
    };
    let call = |token| {
        let name = str::from_utf8(text.token(token)).ok()?;
        let counterpart = counterpart(name).filter(|_| !unit.syntax.file_scope_names.contains(name))?;
        Some((Span::of_token(token), counterpart))
    };
    (0..text.token_count().saturating_sub(1)).filter(is_call).filter_map(call).collect()
}

pub fn report(unit: &Unit) -> impl Iterator<Item = Diagnostic> {
    calls(unit).into_iter().map(|(span, counterpart)| {
        let message = format!("`{}` belongs to a CUDA library, and must be ported by hand", unit.text.quote(span));
        CUDA_LIBRARY.warning(unit.text.locate(span), message).help(format!("in SYCL, use {counterpart}"))
    })
}

/// What takes the place of a CUDA library's function.
pub fn counterpart(function: &str) -> Option<String> {
    let (library, general, rest) =
        LIBRARIES.iter().find_map(|&(start, general)| Some((start, general, function.strip_prefix(start)?)))?;
    if !rest.starts_with(char::is_uppercase) {
        return None;
    }
    // A routine has a letter for its type, which C++ deduces: `Dgemm`, `Idamax`, `DnSgetrf`.
    let routine = || {
        let name = rest.trim_end_matches("_v2").trim_start_matches("Dn");
        let is_handle = ["Create", "Destroy", "Set", "Shutdown"].iter().any(|word| name.starts_with(word));
        let index = name.strip_prefix('I').and_then(|name| name.get(1..)).filter(|name| name.starts_with("am"));
        let plain = name.strip_prefix(['S', 'D', 'C', 'Z']).filter(|it| !is_handle && !it.contains(char::is_uppercase));
        index.map(|name| format!("i{name}")).or(plain.map(str::to_owned))
    };
    Some(match (library, routine()) {
        ("cublas", Some(routine)) => format!("{general}::column_major::{routine}"),
        ("cusolver", Some(routine)) => format!("{general}::{routine}"),
        ("cufft", _) if rest.starts_with("Exec") => format!("{general}::compute_forward or compute_backward"),
        ("cufft", _) if rest.starts_with("Plan") => format!("{general}::descriptor"),
        ("curand", _) if rest.starts_with("Generate") => format!("{general}::generate"),
        _ => general.to_owned(),
    })
}
