//! The part of `accport cc`'s link step that finishes objects whose kernels call into other files.
//!
//! Such an object is a stand-in. All the sources that the link's recipes name are translated again together, and new
//! objects take the place of those that borrow or lend a function.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use accport::diagnostic::{Diagnostic, Severity};
use accport::driver::{Backend, Disk, Flags, Recipe, run_tool};
use accport::schedule::codes::UNDEFINED_FUNCTION;
use accport::{Options, Source};
use anyhow::{Result, ensure};

use super::args::Format;
use super::session::Session;

struct Member {
    /// The position of its object or archive among the linker's inputs.
    input: usize,
    is_waiting: bool,
    flags: Flags,
}

/// Whether a source's only faults are calls that the link step may resolve.
pub fn can_wait(diagnostics: &[Diagnostic]) -> bool {
    let mut errors = diagnostics.iter().filter(|found| found.severity == Severity::Error).peekable();
    errors.peek().is_some() && errors.all(|error| error.code.name == UNDEFINED_FUNCTION.name)
}

/// Changes the linker's `inputs`, and puts the new objects in `scratch`.
pub fn finish_objects(inputs: &mut Vec<OsString>, session: &Session, backend: Backend, scratch: &Path) -> Result<()> {
    let files: Vec<_> = inputs.iter().map(|input| file_of(input, inputs)).collect();
    let recipes: Vec<_> = files.iter().map(|file| file.as_deref().map_or(Vec::new(), Recipe::all_in)).collect();
    if !recipes.iter().flatten().any(|recipe| recipe.is_waiting) {
        return Ok(());
    }
    let (sources, members) = read_members(&recipes, session)?;
    let mut options = Options { per_source: Default::default(), ..session.options.clone() };
    for (source, member) in sources.iter().zip(&members) {
        options.per_source.insert(source.path.clone(), member.flags.options(&session.cc, &session.cache)?);
    }
    let mut translations = accport::translate_each(&sources, backend.target(), &options, &Disk);
    let mut diagnostics = Vec::new();
    for (translation, member) in translations.iter_mut().zip(&members) {
        // The other files' warnings were shown when they were compiled.
        let found = translation.diagnostics.drain(..);
        diagnostics.extend(found.filter(|found| member.is_waiting || found.severity == Severity::Error));
    }
    session.report(diagnostics, Format::Human)?;

    let mut added = Vec::new();
    for (number, ((source, member), translation)) in sources.iter().zip(&members).zip(translations).enumerate() {
        let Some(tree) = translation.tree.filter(|tree| tree.units[0].is_linked) else { continue };
        let object = scratch.join(format!("linked_{number}.o"));
        let mut command = session.builder(backend, &member.flags)?.port_command(&tree, &source.path)?;
        run_tool(command.args(["-c", "-o"]).arg(&object))?;
        // A member of an archive is passed over once an earlier object has its symbols.
        match files[member.input].as_deref().is_some_and(is_archive) {
            true => added.push(object.into()),
            false => inputs[member.input] = object.into(),
        }
    }
    inputs.splice(0..0, added);
    Ok(())
}

fn read_members(recipes: &[Vec<Recipe>], session: &Session) -> Result<(Vec<Source>, Vec<Member>)> {
    let (mut sources, mut members) = (Vec::<Source>::new(), Vec::new());
    for (input, recipe) in recipes.iter().enumerate().flat_map(|(input, list)| list.iter().map(move |it| (input, it))) {
        let inputs = recipe.inputs(session.options.schedule);
        ensure!(
            inputs.is_some() || !recipe.is_waiting,
            "{} calls into other files, and has changed or was compiled with other translation options than this \
             link has; compile it again with the same ones",
            recipe.source.display()
        );
        if let Some((source, flags)) = inputs.filter(|(new, _)| sources.iter().all(|known| known.path != new.path)) {
            sources.push(source);
            members.push(Member { input, is_waiting: recipe.is_waiting, flags });
        }
    }
    Ok((sources, members))
}

/// The object or the archive that one of the linker's inputs names.
fn file_of(input: &OsString, all: &[OsString]) -> Option<PathBuf> {
    let Some(library) = input.to_str().and_then(|word| word.strip_prefix("-l")) else {
        let path = PathBuf::from(input);
        return (is_archive(&path) || path.extension().is_some_and(|it| it == "o" || it == "lo")).then_some(path);
    };
    let folders = all.iter().filter_map(|word| word.to_str()?.strip_prefix("-L"));
    let mut files =
        folders.flat_map(|folder| ["so", "a"].map(|kind| Path::new(folder).join(format!("lib{library}.{kind}"))));
    files.find(|file| file.is_file()).filter(|file| is_archive(file))
}

fn is_archive(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "a")
}
