//! Host C: the user's files with each directive replaced by calls of the runtime, as `accport.h` shows.
//!
//! Each site becomes one block, so it can stand wherever its statement could. A compute construct keeps its serial
//! form in an `else` branch, for when the program chooses the host as its device.

mod calls;
mod sites;

use std::collections::BTreeMap;

use bstr::BString;
use rayon::prelude::*;

use super::c::{Dialect, Namer, NoHooks, Writer, list, share_globals, string_literal};
use super::rewrite::{Rewriter, RewrittenFile};
use super::wgsl::{self, Shader};
use crate::diagnostic::Diagnostic;
use crate::plan::{Kernel, Plan, Site};
use crate::program::{Entity, FunctionId, LinkedDeclarator, Span, Unit};

/// The main file and then the user's headers, with each kernel's WGSL in a string.
pub fn port(unit: &Unit, plan: &Plan, diagnostics: &mut Vec<Diagnostic>) -> Vec<RewrittenFile> {
    match shaders(unit, plan, diagnostics) {
        Some(shaders) => rewrite(unit, plan, &Embedded(shaders)).finish_numbered(),
        None => Rewriter::new(&unit.text).finish(),
    }
}

/// Where the device's side of a program is. The Rust port keeps it outside the C.
pub(super) trait Offload {
    /// Declares what a launch needs, and returns the macro that makes it and the argument that names the kernel.
    fn kernel(&self, out: &mut Writer, names: &mut Namer, kernel: &Kernel) -> (&'static str, String);

    /// True if the C is compiled under the user's own warning flags, which the generated code must not trip.
    fn is_quiet(&self) -> bool {
        false
    }

    /// Statements that do all that a compute construct does on the device.
    fn region(&self, _site: &Site) -> Option<BString> {
        None
    }

    /// Statements that do all that a function with directives does, and return from it.
    fn function(&self, _function: FunctionId) -> Option<BString> {
        None
    }
}

/// Each kernel's shader, by the kernel's name. `None` after an error.
pub(super) fn shaders(unit: &Unit, plan: &Plan, diagnostics: &mut Vec<Diagnostic>) -> Option<BTreeMap<String, Shader>> {
    let kernels: Vec<_> = plan.kernels().collect();
    let printed: Vec<_> = kernels.par_iter().map(|kernel| wgsl::shader(unit, kernel)).collect();
    let mut shaders = BTreeMap::new();
    for (kernel, shader) in kernels.iter().zip(printed) {
        match shader {
            Ok(shader) => drop(shaders.insert(kernel.name.clone(), shader)),
            Err(error) => diagnostics.push(*error),
        }
    }
    (shaders.len() == kernels.len()).then_some(shaders)
}

pub(super) fn rewrite<'a>(unit: &'a Unit, plan: &Plan, offload: &dyn Offload) -> Rewriter<'a> {
    let mut text = Rewriter::new(&unit.text);
    share_globals(unit, Dialect::C, &NoHooks, &mut text);
    plan.substitutes.iter().for_each(|&(name, new)| text.replace(name, new));
    if plan.sites.is_empty() && !plan.is_managed() {
        return text;
    }
    let mut names = Namer::new(unit);
    // Inner sites come first, so that the edits of outer ones go around theirs.
    for sites in plan.sites.chunk_by(|a, b| a.function == b.function).rev() {
        let function = sites[0].function;
        let replacement = function.and_then(|function| offload.function(function));
        if let Some(function) = function {
            drop_register(unit, unit[function].span, &mut text);
        }
        for site in sites.iter().rev() {
            let offload = replacement.is_none().then_some(offload);
            sites::edit(unit, site, offload, &mut names, &mut text);
        }
        if let (Some(call), Some(body)) = (replacement, function.and_then(|id| unit[id].body.as_ref())) {
            sites::divert(body.span, call, &mut text);
        }
    }
    keep_inline_definitions(unit, &mut text);
    text.prepend("#include <accport.h>\n");
    if plan.is_managed() {
        text.prepend("#include <accport_managed.h>\n");
    }
    text
}

/// The runtime needs the addresses of variables. A variable that names its register keeps it.
fn drop_register(unit: &Unit, function: Span, text: &mut Rewriter) {
    let word = |token| unit.text.token(token);
    for token in (function.start..function.end).filter(|&token| word(token) == b"register") {
        let mut declaration = (token..function.end).map(word).take_while(|word| !matches!(*word, b";" | b"{"));
        if !declaration.any(|word| matches!(word, b"asm" | b"__asm" | b"__asm__")) {
            text.replace(Span { start: token, end: token + 1 }, "");
        }
    }
}

/// A function that is only ever declared `inline` has no symbol, so a call links only if it is inlined. A region's serial
/// form adds calls that the user never meant the host to make. C lets any call use the file's own definition.
fn keep_inline_definitions(unit: &Unit, text: &mut Rewriter) {
    let keyword = |declarator: &LinkedDeclarator| {
        let mut words = declarator.declaration.start..declarator.name;
        words.find(|&token| matches!(unit.text.token(token), b"inline" | b"__inline" | b"__inline__"))
    };
    for definition in unit.syntax.linked.iter().filter(|declarator| declarator.is_definition) {
        let Entity::Function(id) = definition.entity else { continue };
        if unit[id].is_static || keyword(definition).is_none() {
            continue;
        }
        let mut all = unit.syntax.linked.iter().filter(|other| other.entity == definition.entity);
        let first = all.clone().next().and_then(keyword);
        if let Some(first) = first.filter(|_| all.all(|other| !other.is_extern && keyword(other).is_some())) {
            text.wrap(Span::of_token(first), "ACCPORT_LOCAL ", "");
        }
    }
}

struct Embedded(BTreeMap<String, Shader>);

impl Offload for Embedded {
    fn is_quiet(&self) -> bool {
        true
    }

    fn kernel(&self, out: &mut Writer, names: &mut Namer, kernel: &Kernel) -> (&'static str, String) {
        let shader = &self.0[&kernel.name];
        let [name, units] = ["kernel", "units"].map(|part| names.fresh(&format!("{}_{part}", kernel.name)));
        // C has no empty arrays.
        let sizes = shader.units.iter().chain(shader.units.is_empty().then_some(&0)).map(u32::to_string);
        out.wrapped(format!("static const unsigned {units}[] = {{{}}};", list(sizes)));
        out.open(format!("static const accport_kernel {name} ="));
        out.line(format!("{}, {},", string_literal(&kernel.name), string_literal(&kernel.position)));
        for source in [&shader.source, &shader.addressed_source] {
            source.split_inclusive('\n').for_each(|line| out.line(string_literal(line)));
            out.append(",");
        }
        out.line(format!("{units}, {}", kernel.item_limit.unwrap_or(0)));
        out.close(";");
        ("ACCPORT_LAUNCH", format!("&{name}"))
    }
}
