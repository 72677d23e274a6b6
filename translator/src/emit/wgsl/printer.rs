//! The state of one pass, and the writing of lines and blocks.

use std::collections::HashMap;

use super::codes;
use super::facts::{Facts, Instance, Node};
use super::jump::Jumps;
use super::names::Namer;
use super::place::Place;
use super::types::Struct;
use super::value::{Repr, Value};
use super::variable::Root;
use crate::diagnostic::Diagnostic;
use crate::plan::Kernel;
use crate::program::{FunctionId, RecordId, Span, Unit, Var};

pub struct Printer<'a> {
    pub unit: &'a Unit,
    pub kernel: &'a Kernel,
    pub facts: &'a mut Facts,
    pub names: Namer,
    /// The kernel's parameters, which every function sees.
    pub parameters: HashMap<Var, Place>,
    pub roots: HashMap<Node, Root>,
    /// The bytes of private memory that have addresses.
    pub frame_size: u64,
    pub structs: HashMap<RecordId, Struct>,
    pub instances: HashMap<Instance, String>,
    /// The functions that are being printed.
    pub callers: Vec<FunctionId>,
    /// The module's text so far.
    pub types: Vec<String>,
    pub globals: Vec<String>,
    pub functions: Vec<String>,
    pub body: Body,
    /// The innermost code of the user's that is being printed.
    pub span: Span,
    pub error: Option<Box<Diagnostic>>,
}

/// The function that is being printed.
#[derive(Default)]
pub struct Body {
    /// `None` for an entry point.
    pub instance: Option<Instance>,
    pub lines: Lines,
    /// Declarations that go at the top.
    pub hoisted: Lines,
    /// The visible variables, innermost last.
    pub variables: Vec<(Var, Place)>,
    pub jumps: Jumps,
    /// Speed matters more here than rounding as the serial program does.
    pub fuses: bool,
}

pub type Lines = Vec<String>;

impl<'a> Printer<'a> {
    pub fn new(unit: &'a Unit, kernel: &'a Kernel, facts: &'a mut Facts) -> Self {
        let (names, parameters, roots, structs, instances, callers, types, globals, functions, body) =
            Default::default();
        let (frame_size, span, error) = (0, kernel.span, None);
        Printer {
            unit,
            kernel,
            facts,
            names,
            parameters,
            roots,
            frame_size,
            structs,
            instances,
            callers,
            types,
            globals,
            functions,
            body,
            span,
            error,
        }
    }

    /// Keeps the first error. The value stands in for what could not be printed.
    pub fn refuse(&mut self, what: impl AsRef<str>) -> Value {
        if self.error.is_none() {
            let message = format!("a WGSL kernel cannot have {}", what.as_ref());
            self.error = Some(Box::new(codes::UNSUPPORTED.error(self.unit.text.locate(self.span), message)));
        }
        Value::new("refused", Repr::I32)
    }

    /// Errors in `print` point to `span`, if the user wrote it.
    pub fn at<T>(&mut self, span: Span, print: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.span;
        if span != Span::NONE {
            self.span = span;
        }
        let result = print(self);
        self.span = outer;
        result
    }

    pub fn line(&mut self, text: impl Into<String>) {
        self.body.lines.push(text.into());
    }

    pub fn lines(&mut self, lines: Lines) {
        self.body.lines.extend(lines);
    }

    /// Takes the lines that `print` writes, for the caller to place.
    pub fn capture<T>(&mut self, print: impl FnOnce(&mut Self) -> T) -> (Lines, T) {
        let outer = std::mem::take(&mut self.body.lines);
        let result = print(self);
        (std::mem::replace(&mut self.body.lines, outer), result)
    }

    /// As [`Self::capture`], and what `print` declares ends with it.
    pub fn scope(&mut self, print: impl FnOnce(&mut Self)) -> Lines {
        let visible = self.body.variables.len();
        self.names.open_scope();
        let (lines, ()) = self.capture(print);
        self.names.close_scope();
        self.body.variables.truncate(visible);
        lines
    }

    pub fn block(&mut self, head: &str, lines: Lines) {
        self.lines(braced(head, lines));
    }

    /// Writes `lines` in braces, unless they declare nothing.
    pub fn enclose(&mut self, lines: Lines) {
        if lines.iter().any(|line| line.starts_with("let ") || line.starts_with("var ")) {
            self.block("", lines);
        } else {
            self.lines(lines);
        }
    }

    pub fn branch(&mut self, condition: &Value, then: Lines, otherwise: Lines) {
        self.block(&format!("if {condition}"), then);
        let Some((first, rest)) = otherwise.split_first() else { return };
        self.body.lines.pop();
        if first.starts_with("if ") && rest.iter().all(|line| line.starts_with([' ', '}'])) {
            self.line(format!("}} else {first}"));
            self.lines(rest.to_vec());
        } else {
            self.block("} else", otherwise);
        }
    }

    /// A value that can be used several times.
    pub fn pin(&mut self, name: &str, value: Value) -> Value {
        if value.is_trivial() { value } else { self.snapshot(name, value) }
    }

    /// A value that later stores do not change.
    pub fn snapshot(&mut self, name: &str, value: Value) -> Value {
        if value.constant.is_some() {
            return value;
        }
        let name = self.names.local(name);
        self.line(format!("let {name} = {value};"));
        Value::new(name, value.repr).rooted(value.root)
    }

    /// A `var` of the printer's own.
    pub fn mutable(&mut self, name: &str, value: Value) -> Value {
        let name = self.names.local(name);
        self.line(format!("var {name} = {value};"));
        Value::new(name, value.repr)
    }

    /// The lines of a whole function, which may interrupt another.
    pub fn function_body<T>(&mut self, instance: Option<Instance>, print: impl FnOnce(&mut Self) -> T) -> (Lines, T) {
        let caller = std::mem::replace(&mut self.body, Body { instance, ..Body::default() });
        self.names.open_function();
        let result = print(self);
        self.names.close_function();
        let Body { hoisted, lines, .. } = std::mem::replace(&mut self.body, caller);
        ([hoisted, lines].concat(), result)
    }
}

pub fn braced(head: &str, lines: Lines) -> Lines {
    let opening = if head.is_empty() { "{".to_owned() } else { format!("{head} {{") };
    let inside = lines.into_iter().map(|line| format!("    {line}"));
    std::iter::once(opening).chain(inside).chain(["}".to_owned()]).collect()
}
