//! The module as the runtime sees it: its arguments and bindings, and the order of its text.

use super::bytes::{Bytes, Memory, decode};
use super::facts::{Need, Node};
use super::place::{At, Place};
use super::printer::{Printer, braced};
use super::types::words;
use super::value::{Repr, Value};
use super::{layout, library, names};
use crate::diagnostic::Diagnostic;
use crate::plan::{Address, Argument, Parameter};
use crate::program::{Scalar, Type, TypeKind};

/// Every device has room for this many bytes of immediate data.
const IMMEDIATE_SIZE: u64 = 128;

pub struct Module {
    pub source: String,
    pub units: Vec<u32>,
}

/// The struct `Args`.
#[derive(Default)]
struct Arguments {
    names: Vec<String>,
    lines: Vec<String>,
    units: Vec<u32>,
    size: u64,
    /// Immediate data cannot hold one.
    holds_array: bool,
}

impl Arguments {
    /// Returns the text that reads the new member.
    fn add(&mut self, wanted: &str, ty: &str, size: u64, align: u64) -> String {
        let name = names::member(wanted, &self.names);
        self.lines.push(format!("{name}: {ty},"));
        self.size = self.size.next_multiple_of(align) + size;
        self.names.push(name.clone());
        format!("args.{name}")
    }

    fn declaration(self) -> Option<String> {
        let is_immediate = self.size <= IMMEDIATE_SIZE && !self.holds_array;
        let space = if is_immediate { "var<immediate>" } else { "@group(1) @binding(0) var<storage>" };
        (!self.lines.is_empty())
            .then(|| format!("{}\n\n{space} args: Args;", braced("struct Args", self.lines).join("\n")))
    }
}

impl Printer<'_> {
    pub fn module(mut self) -> Result<Module, Box<Diagnostic>> {
        let kernel = self.kernel;
        // The runtime finds the number of work-groups by its member's name.
        let mut arguments = Arguments { names: vec!["groups".to_owned()], ..Arguments::default() };
        let mut copies = Vec::new();
        for parameter in &kernel.parameters {
            let Parameter { var, .. } = parameter;
            let mut place = self.at(var.span, |this| this.parameter(parameter, &mut arguments));
            if self.facts.needs(Node::of(var), Need::Root) {
                let copy = self.private_root(Node::of(var), &var.name, &var.ty);
                copies.push((copy.clone(), std::mem::replace(&mut place, copy)));
            }
            self.parameters.insert(var.clone(), place);
        }
        let mut targets = Vec::new();
        for reduction in &kernel.reductions {
            let (name, ty) = (format!("{}_total", reduction.partial.name), &reduction.partial.ty);
            let pointer = self.address_argument(&reduction.target, &name, ty, &mut arguments);
            targets.push(self.dereference(pointer, ty));
        }
        let mut entry_points = vec![self.main(copies)];
        if !targets.is_empty() {
            arguments.names.remove(0);
            let groups = arguments.add("groups", "u32", 4, 4);
            entry_points.push(self.finish(&targets, &groups));
        }
        if self.frame_size > 0 {
            self.globals.push(format!("var<private> frame: {};", words(self.frame_size)));
        }
        match self.error.take() {
            Some(error) => Err(error),
            None => {
                Ok(Module { units: std::mem::take(&mut arguments.units), source: self.source(arguments, entry_points) })
            }
        }
    }

    fn parameter(&mut self, Parameter { var, argument }: &Parameter, arguments: &mut Arguments) -> Place {
        match argument {
            Argument::Value(_) => self.value_argument(Node::of(var), &var.name, &var.ty, arguments),
            Argument::Pointer(address) => {
                let element = var.ty.element().expect("the variable is a pointer");
                let pointer = self.address_argument(address, &var.name, element, arguments);
                self.facts.settle(&(None, Node::of(var)), pointer.root);
                self.named_place(pointer.to_string(), Node::of(var), &var.ty)
            }
            Argument::Object(address) => {
                let pointer = self.address_argument(address, &var.name, &var.ty, arguments);
                self.dereference(pointer, &var.ty)
            }
        }
    }

    fn value_argument(&mut self, owner: Node, name: &str, ty: &Type, arguments: &mut Arguments) -> Place {
        arguments.units.push(1);
        let size = self.size_of(ty);
        if let Some(align) = self.native_align(ty) {
            arguments.holds_array |= self.holds_array(ty);
            let text = arguments.add(name, &self.type_name(ty), size, align);
            return self.named_place(text, owner, ty);
        }
        if matches!(ty.kind, TypeKind::Scalar(scalar) if scalar < Scalar::Int) {
            let value = decode(Value::new(arguments.add(name, "u32", 4, 4), Repr::U32), ty);
            return self.named_place(format!("({value})"), owner, ty);
        }
        arguments.holds_array = true;
        let text = arguments.add(name, &words(size), size.next_multiple_of(4), 4);
        Place { ty: ty.clone(), at: At::Bytes(Bytes::new(Memory::Words { text, owner }, Value::int(0, Repr::I32), 4)) }
    }

    /// A pointer to `ty` that the host passes.
    fn address_argument(&mut self, address: &Address, name: &str, ty: &Type, arguments: &mut Arguments) -> Value {
        let root = Node::of(address);
        if self.facts.binds_nothing || self.facts.needs(root, Need::Address) {
            arguments.units.push(1);
            return Value::new(arguments.add(name, "u64", 8, 8), Repr::U64);
        }
        let unit = self.bind(root, arguments.units.len(), name, ty);
        arguments.units.push(unit as u32);
        Value::new(arguments.add(name, "i32", 4, 4), Repr::I32).rooted(Some(root))
    }

    fn source(self, arguments: Arguments, entry_points: Vec<String>) -> String {
        let globals = Some(self.globals.join("\n")).filter(|globals| !globals.is_empty());
        let declarations = self.types.into_iter().chain(arguments.declaration()).chain(globals);
        let own = declarations.chain(entry_points).chain(self.functions).collect::<Vec<_>>().join("\n\n");
        let own = own.lines().map(layout::wrap).collect::<Vec<_>>().join("\n");
        let mut text = own.clone();
        let mut follows_line = false;
        for item in library::items_for(&own) {
            let is_line = !item.contains('\n');
            text += if is_line && follows_line { "\n" } else { "\n\n" };
            text += &item;
            follows_line = is_line;
        }
        let mentions = |word: &str| library::identifiers(&text).any(|other| other == word);
        let has_double_literal =
            text.match_indices("lf").any(|(at, _)| text[..at].ends_with(|c: char| c.is_ascii_digit()));
        let mut extensions = String::new();
        if mentions("f64") || has_double_literal {
            extensions += "enable wgpu_f64;\n";
        }
        if mentions("binding_array") {
            extensions += "enable wgpu_binding_array;\n";
        }
        let title = format!("{}: {}", self.kernel.position, self.kernel.summary);
        let title = title.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ");
        format!("// {title}\n{extensions}\n{text}\n")
    }
}
