//! The SYCL port: the user's files with each directive replaced in place by calls of `accport.hpp`.

mod assumptions;
mod atomic;
pub mod codes;
mod counters;
mod device;
mod external;
mod host;
mod kernel;
mod leftovers;
mod math;
mod repair;
mod routines;
mod sites;
mod support;
mod vla;

use bstr::{BString, ByteSlice};

pub use support::support_files;

use super::c::{Dialect, Hooks, Namer, Printer, Writer, share_globals};
use super::rewrite::{Rewriter, RewrittenFile};
use crate::diagnostic::Diagnostic;
use crate::plan::{Plan, SiteKind};
use crate::program::{ExprKind, Span, Unit};
use routines::Routines;

/// The main file, as C++, and then the user's headers. A file that needs no change stays C.
pub fn port(unit: &Unit, plan: &Plan, diagnostics: &mut Vec<Diagnostic>) -> Vec<RewrittenFile> {
    if !needs_sycl(unit, plan) && !repair::is_needed(unit) {
        return Rewriter::new(&unit.text).finish();
    }
    diagnostics.extend(device::unsupported(unit, plan));
    rewrite(unit, plan).finish()
}

/// All the edits to a unit that needs porting.
pub(crate) fn rewrite<'a>(unit: &'a Unit, plan: &'a Plan) -> Rewriter<'a> {
    let mut text = Rewriter::new(&unit.text);
    let fusing = if plan.kernels().all(|kernel| kernel.may_fuse) { "" } else { "#pragma STDC FP_CONTRACT OFF\n" };
    let managed = if plan.is_managed() { "#include \"accport/managed.hpp\"\n" } else { "" };
    let gap = if unit.text.files()[0].bytes.contains_str("#include") { "" } else { "\n" };
    text.prepend(format!("#include \"accport.hpp\"\n{managed}{fusing}{gap}"));
    let mut names = Namer::new(unit);
    let routines = Routines::new(unit, plan, &mut names);
    plan.substitutes.iter().for_each(|&(name, new)| text.replace(name, new));
    for (name, counterpart) in crate::cuda::calls(unit) {
        text.wrap(name, format!("/* port by hand: {counterpart} */ "), "");
    }
    external::mark_lent(unit, &routines, &mut text);
    let renamed = repair::apply(unit, &mut text, &mut names);
    let port = Port { unit, routines, names, renamed, step: text.indent_unit().to_string() };
    port.routines.respell(&port, plan, &mut text);
    leftovers::remove(&port, plan, &mut text);
    sites::edit(&port, plan, &mut text);
    port.routines.add_copies(&port, plan, &mut text);
    external::declare_borrowed(&port, &mut text);
    share_globals(unit, Dialect::Cpp, &port.renamed, &mut text);
    text
}

/// What all of a unit's edits share.
struct Port<'a> {
    unit: &'a Unit,
    routines: Routines<'a>,
    names: Namer,
    renamed: repair::Names,
    /// One level of the user's indentation.
    step: String,
}

impl Port<'_> {
    fn printer<'p>(&'p self, text: &'p Rewriter<'p>, hooks: &'p dyn Hooks) -> Printer<'p> {
        Printer::new(self.unit, Dialect::Cpp).with_text(text).with_hooks(hooks)
    }

    /// The C++ name of one of the user's identifiers.
    fn identifier(&self, name: &str) -> String {
        self.renamed.spell(name).to_owned()
    }

    /// For code that will stand where `span` does.
    fn writer(&self, text: &Rewriter, span: Span) -> Writer {
        Writer::new(&self.step, text.indentation(span).replace('\t', "    ").len() + Self::SPARE_COLUMNS)
    }

    /// Keeps lines a little short of the writer's width.
    const SPARE_COLUMNS: usize = 6;

    /// A directive as a comment. One from `_Pragma` may share its line with code.
    fn comment(&self, directive: Span, words: &str) -> BString {
        let location = self.unit.text.locate(directive);
        if !location.file.bytes[location.range].starts_with(b"#") {
            return format!("/* {} */", words.replace("*/", "* /")).into();
        }
        line_comment(words)
    }
}

/// Breaks a long comment at its spaces.
fn line_comment(words: &str) -> BString {
    let mut comment = BString::from("//");
    for word in words.split(' ') {
        if comment.lines().next_back().is_some_and(|line| line.len() > 8 && line.len() + word.len() > 104) {
            comment.extend(b"\n//    ");
        }
        comment.push(b' ');
        comment.extend(word.bytes());
    }
    comment
}

/// The header defines the `acc_` routines, so a program that only calls those still needs it once.
fn needs_sycl(unit: &Unit, plan: &Plan) -> bool {
    let bodies = || unit.functions.iter().filter_map(|function| Some((&function.name, function.body.as_ref()?)));
    let calls_library = bodies().any(|(_, body)| {
        body.any_expression(&mut |expr| match expr.kind {
            ExprKind::Function(id) => unit[id].name.starts_with("acc_") && unit[id].body.is_none(),
            ExprKind::Builtin(builtin, _) => builtin == crate::program::Builtin::OnDevice,
            _ => false,
        })
    });
    plan.sites.iter().any(|site| !matches!(site.kind, SiteKind::Inert))
        || plan.is_managed()
        || !unit.links.lent.is_empty()
        || calls_library && bodies().any(|(name, _)| name == "main")
}
