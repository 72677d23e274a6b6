//! Wraps bare statements, such as a pasted loop, in a function.
//!
//! A draft comes first, in which every name that might be free is an `int` parameter with as many `*`s as it has
//! subscripts. The typed draft shows which names are free and how they are used, and [`interface`] decides from that
//! what each becomes in the real function.

mod headers;
mod interface;
mod text;
mod uses;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use self::interface::Interface;
use self::text::Splicer;
use super::outline::{self, Item, ItemKind};
use super::tokens::{DIRECTIVE, Keyword, Tokens, keyword, single};
use super::{codes, directive};
use crate::diagnostic::Diagnostic;
use crate::emit::c::Namer;
use crate::preprocess::lex::lexemes;
use crate::program::{Function, StmtKind, Unit};
use crate::source::{Location, SourceFile};

const DRAFT: &str = "__accport_draft";

pub struct Fragment {
    file: Arc<SourceFile>,
    /// The offset of the first line that goes into the function.
    start: usize,
    first_statement: Location,
    headers: Vec<&'static str>,
    /// The names that may be free, each with its greatest number of subscripts.
    candidates: BTreeMap<String, usize>,
}

/// `None` unless statements follow the file's last function.
pub fn find(tokens: &Tokens, items: &[Item]) -> Option<Fragment> {
    let is_statement = |item: &Item| match item.kind {
        ItemKind::Directive => directive::is_construct(tokens, item.span.start),
        _ => tokens.outermost(item.head()).any(|token| matches!(tokens.word(token), "for" | "while" | "if" | "switch")),
    };
    let file = &tokens.text.files()[0];
    let is_elsewhere = |item: &Item| {
        tokens.text.is_system(item.span.start) || !Arc::ptr_eq(&tokens.locate(single(item.span.start)).file, file)
    };
    let stays_outside = |item: &Item| {
        let is_routine = item.kind == ItemKind::Directive && tokens.word(item.span.start + 1) == "routine";
        let starts_with_type = tokens.keyword(item.span.start).is_some_and(|keyword| keyword != Keyword::Other);
        let is_prototype = |names: Vec<u32>| names.iter().all(|&name| tokens.word(name + 1) == "(");
        let declares_no_variable =
            || item.is_typedef(tokens) || (starts_with_type && is_prototype(outline::declarator_names(tokens, *item)));
        let is_function = matches!(item.kind, ItemKind::Definition(_));
        !is_statement(item) && (is_function || is_routine || is_elsewhere(item) || declares_no_variable())
    };
    let (outside, inside) = items.split_at(items.iter().rposition(stays_outside).map_or(0, |last| last + 1));
    let statement = inside.iter().find(|item| is_statement(item))?;
    // After a function, a stray brace is the likelier cause, unless a directive says otherwise.
    let has_function = outside.iter().any(|item| matches!(item.kind, ItemKind::Definition(_)) && !is_elsewhere(item));
    if has_function && !(statement.span.start..tokens.all().end).any(|token| tokens.word(token) == DIRECTIVE) {
        return None;
    }

    let declared: HashSet<_> =
        (outside.iter()).flat_map(|&item| outline::all_names(tokens, item)).map(|name| tokens.word(name)).collect();
    let (mut headers, mut candidates) = (Vec::new(), BTreeMap::new());
    for token in inside[0].span.start..tokens.all().end {
        let Some(name) = tokens.name(token).filter(|name| !declared.contains(name)) else { continue };
        let is_called = tokens.word(token + 1) == "(";
        if let Some(header) = headers::declaring(name, is_called) {
            headers.push(header);
        } else if !is_called && !matches!(tokens.before(token), "." | "->") {
            let brackets = std::iter::successors(Some(token + 1), |&bracket| Some(tokens.after(bracket)));
            let subscripts = brackets.take_while(|&bracket| tokens.word(bracket) == "[").count();
            let is_dereferenced = tokens.before(token) == "*" && !tokens.ends_operand(token.wrapping_sub(2));
            let rank = candidates.entry(name.to_owned()).or_default();
            *rank = subscripts.max(is_dereferenced.into()).max(*rank);
        }
    }
    headers.sort_unstable();
    headers.dedup();
    let start = file.line_start(tokens.locate(single(inside[0].span.start)).range.start);
    let first_statement = tokens.locate(single(statement.span.start));
    Some(Fragment { file: file.clone(), start, first_statement, headers, candidates })
}

impl Fragment {
    /// The file with its statements in a function. `read` parses the draft.
    pub fn wrap(
        mut self,
        assumptions: &[String],
        read: impl Fn(SourceFile, &mut Vec<Diagnostic>) -> Unit,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<SourceFile> {
        self.add_names_of(assumptions);
        let mut faults = Vec::new();
        let draft = read(self.draft(assumptions), &mut faults);
        let Some(function) =
            draft.functions.iter().find(|function| function.name == DRAFT).filter(|function| is_typed(function))
        else {
            diagnostics.extend(faults.into_iter().map(|fault| self.explain(fault, assumptions)));
            return None;
        };
        let interface = Interface::infer(&draft, function);
        for name in &interface.unused {
            let message = format!("`{name}` is declared for this code, which does not use it");
            diagnostics.push(codes::BARE_LOOP.warning(self.first_statement.clone(), message));
        }
        let signature = interface.signature(&self.function_name(&draft));
        let message = format!("this code has no function around it, so it became `{signature}`");
        let remark = codes::BARE_LOOP.remark(self.first_statement.clone(), message);
        diagnostics
            .push(remark.help(format!("to change a type, declare the name: `--assume '{}'`", interface.example())));

        let mut text = self.opening();
        text.lines(&interface.comment());
        // At the top of the file it is a heading, and a port's `#include` goes under it.
        text.blank_line_if(self.headers.is_empty() && self.start == self.file.text_start());
        text.signature(&signature);
        text.lines("{");
        text.indented_lines(&interface.prologue);
        text.blank_line_if(!interface.prologue.is_empty());
        text.indented_copy(self.start, &interface.edits);
        text.indented_lines(&interface.epilogue);
        text.lines("}");
        Some(text.finish())
    }

    /// The length of an assumed array may be a name that the statements lack.
    fn add_names_of(&mut self, assumptions: &[String]) {
        for assumption in assumptions {
            let mut depth = 0;
            for lexeme in lexemes(assumption.as_bytes()) {
                let word = String::from_utf8_lossy(&lexeme.text);
                depth += i32::from(word == "[") - i32::from(word == "]");
                if let Some(header) = headers::declaring(&word, false) {
                    self.headers.extend((!self.headers.contains(&header)).then_some(header));
                } else if depth > 0 && word.starts_with(char::is_alphabetic) && keyword(&word).is_none() {
                    self.candidates.entry(word.into_owned()).or_default();
                }
            }
        }
    }

    /// The text before the function.
    fn opening(&self) -> Splicer<'_> {
        let mut text = Splicer::new(&self.file, self.start);
        text.copy(0..self.file.text_start());
        self.headers.iter().for_each(|header| text.lines(&format!("#include <{header}>")));
        text.blank_line_if(!self.headers.is_empty());
        text.copy(self.file.text_start()..self.start);
        text
    }

    fn draft(&self, assumptions: &[String]) -> SourceFile {
        let mut text = self.opening();
        text.lines(&format!("void {DRAFT}(void) {{"));
        for (name, &rank) in &self.candidates {
            // A name in an assumption may be a macro.
            text.lines(&format!("#ifndef {name}\nint {}{name};\n#endif", "*".repeat(rank)));
        }
        text.lines("{");
        assumptions.iter().for_each(|assumption| text.lines(&format!("{};", assumption.trim_end_matches([';', ' ']))));
        text.lines("{");
        text.indented_copy(self.start, &[]);
        text.lines("}}}");
        text.finish()
    }

    /// A fault in the draft that lies in none of the user's text is an assumption's.
    fn explain(&self, fault: Diagnostic, assumptions: &[String]) -> Diagnostic {
        if fault.location.range.is_empty() && !assumptions.is_empty() {
            let message = format!("`--assume` takes C declarations, such as `float *x, *y`: {}", fault.message);
            return codes::BARE_LOOP.error(self.first_statement.clone(), message);
        }
        let is_about_types =
            [&codes::INVALID_C, &codes::UNDECLARED_NAME].iter().any(|code| code.name == fault.code.name);
        if is_about_types { fault.help("declare its type above the loop, or with `--assume`") } else { fault }
    }

    fn function_name(&self, draft: &Unit) -> String {
        let stem = self.file.path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let mut namer = Namer::new(draft);
        let is_taken = name == "main" || keyword(&name).is_some() || headers::declaring(&name, true).is_some();
        match name {
            _ if !name.starts_with(|letter: char| letter.is_ascii_alphabetic()) => namer.fresh("compute"),
            _ if is_taken || !namer.is_free(&name) => namer.fresh(&format!("compute_{name}")),
            _ => name,
        }
    }
}

/// The body of a function that is invalid C is left empty.
fn is_typed(draft: &Function) -> bool {
    draft
        .body
        .as_ref()
        .and_then(|body| body.as_slice().last())
        .is_some_and(|last| matches!(last.kind, StmtKind::Block(_)))
}
