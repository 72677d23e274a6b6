//! The command line's macros, as a header for the SYCL port.
//!
//! DPC++ includes some of its own headers before anything else, and a flag as plain as `-DN=100` breaks them. So the
//! C++ files take their macros and forced includes from this header, which accport.hpp includes when SYCL is done.

use std::ffi::OsString;
use std::path::Path;

use super::{Layout, Tree};
use crate::preprocess::MacroOption;

pub const HEADER: &str = "accport_macros.h";

/// `None` if there is nothing to put in it. Files with flags of their own choose a section through `ACCPORT_MACROS`.
pub fn header(tree: &Tree) -> Option<String> {
    let section = |(index, unit): (usize, &super::TreeUnit)| {
        let lines = definitions(&unit.own_flags.as_ref().filter(|_| unit.is_ported)?.layout);
        (!lines.is_empty()).then(|| format!("#if ACCPORT_MACROS == {}\n{lines}#endif\n", index + 1))
    };
    let lines = definitions(&tree.layout) + &String::from_iter(tree.units.iter().enumerate().filter_map(section));
    let opening =
        "/* The -D, -U and -include flags of the translation. As flags they would reach SYCL's headers too. */";
    (!lines.is_empty()).then(|| format!("{opening}\n{lines}"))
}

/// The preprocessor flags of a C++ file of the port in `root`. `unit` is its index, if the layout is its own.
pub fn cxx_flags(layout: &Layout, root: &Path, unit: Option<usize>) -> Vec<OsString> {
    let mut flags = layout.search_flags(root);
    flags.extend(layout.macros.iter().filter(|option| is_reserved(option)).map(flag));
    if !definitions(layout).is_empty() {
        flags.push(
            format!("-DACCPORT_MACROS{}", unit.map(|index| format!("={}", index + 1)).unwrap_or_default()).into(),
        );
    }
    flags
}

fn definitions(layout: &Layout) -> String {
    let macros = &layout.macros;
    let is_last = |&(index, option): &(usize, _)| macros[index + 1..].iter().all(|later| name(later) != name(option));
    let lasting = macros.iter().enumerate().filter(is_last).map(|(_, option)| option);
    let macros = lasting.filter(|option| !is_reserved(option)).map(|option| match option {
        MacroOption::Define(text) => {
            let (head, value) = text.split_once('=').unwrap_or((text, "1"));
            format!("#ifndef {}\n#define {head} {}\n#endif\n", name(option), value.lines().next().unwrap_or_default())
        }
        MacroOption::Undefine(name) => format!("#undef {name}\n"),
    });
    let includes =
        layout.forced_includes.iter().map(|file| format!("#include \"{}\"\n", file.path(Path::new("")).display()));
    macros.chain(includes).collect()
}

pub(super) fn flag(option: &MacroOption) -> OsString {
    match option {
        MacroOption::Define(text) => format!("-D{text}").into(),
        MacroOption::Undefine(name) => format!("-U{name}").into(),
    }
}

/// Macros such as `_GNU_SOURCE` are meant for the system's headers, so they stay flags.
fn is_reserved(option: &MacroOption) -> bool {
    name(option).starts_with('_')
}

fn name(option: &MacroOption) -> &str {
    let (MacroOption::Define(text) | MacroOption::Undefine(text)) = option;
    text.split(['=', '(']).next().unwrap_or(text)
}
