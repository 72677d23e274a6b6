//! The headers that a port includes.

/// Each file's path from the root of the port, and its text: the runtime's headers, but for that of wgpu's C interface.
pub fn support_files() -> impl Iterator<Item = (&'static str, &'static str)> {
    let headers =
        accport_runtime::SOURCES.iter().filter_map(|&(path, text)| Some((path.strip_prefix("include/")?, text)));
    headers.filter(|&(name, _)| name != "accport.h")
}
