//! The command line's macros, as a header for the SYCL port.
//!
//! DPC++ includes some of its own headers before anything else, and a flag as plain as `-DN=100` breaks them. So the
//! C++ files take their macros and forced includes from this header, which accport.hpp includes when SYCL is done.

use std::ffi::OsString;
use std::path::Path;

use super::Layout;
use crate::preprocess::MacroOption;

pub const HEADER: &str = "accport_macros.h";

/// `None` if there is nothing to put in it.
pub fn header(layout: &Layout) -> Option<String> {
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
    let lines: String = macros.chain(includes).collect();
    let opening =
        "/* The -D, -U and -include flags of the translation. As flags they would reach SYCL's headers too. */";
    (!lines.is_empty()).then(|| format!("{opening}\n{lines}"))
}

/// The preprocessor flags of a C++ file of the port in `root`.
pub fn cxx_flags(layout: &Layout, root: &Path) -> Vec<OsString> {
    let mut flags = layout.search_flags(root);
    flags.extend(layout.macros.iter().filter(|option| is_reserved(option)).map(flag));
    flags.extend(header(layout).map(|_| "-DACCPORT_MACROS".into()));
    flags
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
