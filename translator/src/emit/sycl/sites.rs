//! The edit that each kind of site makes to the user's text.

use bstr::{BString, ByteSlice};

use super::assumptions::Assumptions;
use super::host::{self, HostHooks};
use super::kernel::Launch;
use super::{Port, line_comment, vla};
use crate::emit::c::{Code, Namer, Precedence, Printer, Writer, cat, list, string_literal};
use crate::emit::rewrite::Rewriter;
use crate::plan::{DeviceVerb, DeviceView, HostOp, Mapping, Plan, Queue, Region, Site, SiteKind};
use crate::preprocess::TokenKind;
use crate::program::{Expr, Span, Var};

pub fn edit(port: &Port, plan: &Plan, text: &mut Rewriter) {
    // Several `declare` directives may share a scope.
    let mut declarations = port.names.clone();
    let mut assumptions = Assumptions::default();
    let mut edits = Vec::new();
    for site in &plan.sites {
        let mut names = port.names.clone();
        let name = match &site.kind {
            SiteKind::Compute(region) => {
                region.kernels().iter().for_each(|kernel| super::kernel::reserve_names(kernel, &mut names));
                names.fresh("region")
            }
            SiteKind::Declare(_) => declarations.fresh("declared"),
            _ => names.fresh("mapped"),
        };
        let hooks = HostHooks::new(port, site, name);
        let editor = Editor { port, site, text, printer: port.printer(text, &hooks), hooks: &hooks, names };
        edits.push((site, editor.code(&mut assumptions)));
    }
    // Inner sites come first, so that the edits of outer ones go around theirs.
    for (site, code) in edits.into_iter().rev() {
        if let SiteKind::HostData { views, .. } = &site.kind {
            views.iter().for_each(|view| view.uses.iter().for_each(|&span| text.replace(span, &*view.pointer.name)));
        }
        match site.kind {
            SiteKind::Data { body, .. } | SiteKind::HostData { body, .. } => open_scope(port, site, body, code, text),
            SiteKind::Settle if stands_in_block(port, site.span) => text.wrap(site.span, "", cat!["\n", code]),
            SiteKind::Settle => text.wrap(site.span, "{ ", cat!["\n", code, " }"]),
            _ => text.replace(site.span, code),
        }
    }
}

/// Puts `declarations` at the start of a construct's statement, which gets braces if it has none.
fn open_scope(port: &Port, site: &Site, body: Span, declarations: BString, text: &mut Rewriter) {
    let comment = port.comment(site.directive, &site.text);
    let mut out = Writer::new(&port.step, 0);
    if port.unit.text.token(body.start) == b"{" {
        out.indented(|out| out.line(declarations));
        text.wrap(Span { start: body.start, end: body.start + 1 }, "", cat!["\n", out.finish()]);
        return text.replace(site.directive, comment);
    }
    out.line(comment);
    out.open("");
    out.line(declarations);
    if can_reindent(port, site.span) {
        text.lines_before(body).iter().for_each(|line| out.line(line));
        out.line(text.text(body));
        out.close("");
        text.replace(site.span, out.finish());
    } else {
        text.replace(site.directive, out.finish());
        text.wrap(site.span, "", "\n}");
    }
}

/// Preprocessor lines keep their place only in text that is not replaced.
fn can_reindent(port: &Port, span: Span) -> bool {
    let location = port.unit.text.locate(span);
    location.file.bytes[location.range]
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix(b"#"))
        .all(|line| line.fields().take(2).eq([&b"pragma"[..], b"acc"]))
}

/// False for the unbraced body of another statement.
fn stands_in_block(port: &Port, span: Span) -> bool {
    let (text, previous) = (&port.unit.text, span.start.saturating_sub(1));
    text.kind(previous) != TokenKind::Pragma && !matches!(text.token(previous), b")" | b"else" | b"do")
}

struct Editor<'a> {
    port: &'a Port<'a>,
    site: &'a Site,
    text: &'a Rewriter<'a>,
    printer: Printer<'a>,
    hooks: &'a HostHooks<'a>,
    names: Namer,
}

impl Editor<'_> {
    /// What replaces the site, or else what opens or follows the statement that it governs.
    fn code(&self, assumptions: &mut Assumptions) -> BString {
        let (site, name) = (self.site, &self.hooks.region);
        let mut writer = self.port.writer(self.text, site.span);
        let out = &mut writer;
        match &site.kind {
            SiteKind::Compute(region) => self.compute(out, region, assumptions),
            SiteKind::Data { mappings, .. } => self.data(out, mappings),
            SiteKind::HostData { views, if_present, .. } => self.host_data(out, views, *if_present),
            SiteKind::Declare(mappings) => {
                out.line(self.port.comment(site.directive, &site.text));
                let class = if site.function.is_some() { "acc::data" } else { "[[maybe_unused]] static acc::declare" };
                self.call(out, &format!("{class} {name}"), mappings);
            }
            SiteKind::EnterData(mappings) => self.executable(out, |out| self.call(out, "acc::enter_data", mappings)),
            SiteKind::ExitData { mappings, finalize } => {
                let function = if *finalize { "acc::exit_data_finalize" } else { "acc::exit_data" };
                self.executable(out, |out| self.call(out, function, mappings));
            }
            SiteKind::Update { mappings, if_present } => {
                let function = if *if_present { "acc::update_if_present" } else { "acc::update" };
                self.executable(out, |out| self.call(out, function, mappings));
            }
            SiteKind::Wait => self.executable(out, |out| match (&site.queue, &site.wait) {
                (Queue::Synchronous, Some(wait)) => out.line(cat!["acc::", host::wait_call(&self.printer, wait), ";"]),
                _ => out.line(cat![self.hooks.queue(&self.printer).unwrap_or_default(), ";"]),
            }),
            SiteKind::Device { verb, types, number, default_queue } => {
                let calls = self.device_calls(*verb, types, number.as_ref(), default_queue.as_ref());
                let needs_braces = calls.len() != 1 && (site.condition.is_some() || !self.stands_in_block());
                let write = |out: &mut Writer| calls.iter().for_each(|call| out.wrapped(cat![call, ";"]));
                self.executable(out, |out| if needs_braces { out.block("", write) } else { write(out) });
            }
            SiteKind::Settle => out.line("acc::settle();"),
            SiteKind::Inert => out.line(self.port.comment(site.directive, &site.text)),
        }
        writer.finish()
    }

    fn stands_in_block(&self) -> bool {
        stands_in_block(self.port, self.site.span)
    }

    fn compute(&self, out: &mut Writer, region: &Region, assumptions: &mut Assumptions) {
        let (site, printer, kernels) = (self.site, &self.printer, region.kernels());
        let heading = match kernels[..] {
            [only] if site.text.len() + only.summary.len() < 100 => Some(format!("{}: {}", site.text, only.summary)),
            _ => None,
        };
        out.line(self.port.comment(site.directive, heading.as_ref().unwrap_or(&site.text)));
        out.open(site.condition.as_ref().map(|test| cat!["if (", printer.expr(test), ")"]).unwrap_or_default());
        assumptions.assert(out, printer, &self.port.routines, region);
        if let Some(reach) = &region.reach {
            let (name, reached) = (self.names.clone().fresh("reached"), printer.reach(out, reach, site.span));
            out.wrapped(cat!["acc::reached ", name, "(", string_literal(&site.position), ", ", reached, ");"]);
        }
        self.call(out, &format!("acc::region {}", self.hooks.region), &region.mappings);
        let has_own_positions = kernels.len() > 1 && kernels.iter().any(|kernel| kernel.position != site.position);
        printer.flow(out, &region.steps, &mut |out, op| match op {
            HostOp::Launch(kernel) => {
                if heading.is_none() {
                    out.line(line_comment(&kernel.summary));
                }
                let at = has_own_positions.then(|| format!(".at({})", string_literal(&kernel.position)));
                let launch = Launch { port: self.port, text: self.text, host: self.hooks, kernel };
                launch.print(out, &format!("{}{}", self.hooks.region, at.unwrap_or_default()), self.names.clone());
            }
            HostOp::Scratch { pointer, count, initial } => self.scratch(out, pointer, count, initial.as_ref()),
            HostOp::OpenMessages(buffer) => {
                out.line(format!("unsigned *{} = {}.messages();", buffer.name, self.hooks.region))
            }
            HostOp::PrintMessages(buffer) => out.line(format!("{}.print({});", self.hooks.region, buffer.name)),
            HostOp::Fetch { target, from } => {
                let value = Code::call(cat![self.hooks.region, ".fetch"], [self.hooks.address(printer, from).text]);
                out.wrapped(cat![self.port.identifier(&target.name), " = ", value.text, ";"]);
            }
        });
        if let (Some(_), Some(stmt)) = (&site.condition, &region.on_host) {
            out.reopen("else");
            printer.statements(out, stmt.as_slice());
        }
        out.close("");
    }

    fn scratch(&self, out: &mut Writer, pointer: &Var, count: &Expr, initial: Option<&Expr>) {
        let printer = &self.printer;
        let mut count = host::count(printer, count);
        let mut element = pointer.ty.element().expect("scratch memory has a pointer");
        let mut cast = BString::default();
        if let Some(rows) = vla::Rows::of(&pointer.ty) {
            count =
                rows.lengths.iter().fold(cat!["long(", count, ")"], |n, it| cat![n, " * (", printer.length(it), ")"]);
            (element, cast) = (rows.element, cat!["(", printer.type_name(&pointer.ty), ")"]);
        }
        let function = cat![self.hooks.region, ".scratch<", printer.type_name(element), ">"];
        let call = Code::call(function, std::iter::once(count).chain(initial.map(|host| printer.assigned(host))));
        out.wrapped(cat![
            printer.declaration(&pointer.ty, &self.port.identifier(&pointer.name)),
            " = ",
            cast,
            call.text,
            ";"
        ]);
    }

    fn data(&self, out: &mut Writer, mappings: &[Mapping]) {
        let name = &self.hooks.region;
        let Some(condition) = &self.site.condition else {
            return self.call(out, &format!("acc::data {name}"), mappings);
        };
        out.line(format!("acc::data {name};"));
        let head = cat!["if (", self.printer.expr(condition), ")"];
        out.governed(head, true, |out| self.call(out, &format!("{name}.enter"), mappings));
    }

    /// Hides each variable behind one that holds its device address.
    fn host_data(&self, out: &mut Writer, views: &[DeviceView], if_present: bool) {
        let (printer, mut names) = (&self.printer, self.names.clone());
        let condition = self.site.condition.as_ref().map(|condition| {
            let name = names.fresh("uses_device");
            out.wrapped(cat!["const bool ", name, " = ", printer.assigned(condition), ";"]);
            name
        });
        let mut addresses = Vec::new();
        for DeviceView { name, host, pointer, .. } in views {
            let address = names.fresh(&format!("device_{}", pointer.name));
            let mut first = vla::first_element(printer, host);
            let arguments = [string_literal(&self.site.position).into(), string_literal(name).into(), first.clone()];
            let lookup = Code::call(
                "acc::use_device",
                arguments.into_iter().chain(if_present.then(|| "acc::if_present".into())),
            );
            first = condition.iter().fold(lookup.text, |lookup, test| cat![test, " ? ", lookup, " : ", first]);
            out.wrapped(cat!["auto *", address, " = ", first, ";"]);
            addresses.push((pointer, address));
        }
        for (var, address) in addresses {
            let ty = &var.ty;
            let cast = if vla::varies(ty) { cat!["(", printer.type_name(ty), ")"] } else { BString::default() };
            out.line(cat![printer.declaration(ty, &self.port.identifier(&var.name)), " = ", cast, address, ";"]);
        }
    }

    fn device_calls(
        &self,
        verb: DeviceVerb,
        types: &[String],
        number: Option<&Expr>,
        queue: Option<&Expr>,
    ) -> Vec<BString> {
        let named = types.iter().map(|name| match name.as_str() {
            "host" | "multicore" => "acc_device_host",
            "nvidia" => "acc_device_nvidia",
            "radeon" => "acc_device_radeon",
            "default" => "acc_device_default",
            _ => "acc_device_not_host",
        });
        let needs_type = verb != DeviceVerb::Set || number.is_some();
        let types = named.chain((types.is_empty() && needs_type).then_some("acc_device_current"));
        let function = match (verb, number) {
            (DeviceVerb::Init, None) => "acc_init",
            (DeviceVerb::Init, Some(_)) => "acc_init_device",
            (DeviceVerb::Shutdown, None) => "acc_shutdown",
            (DeviceVerb::Shutdown, Some(_)) => "acc_shutdown_device",
            (DeviceVerb::Set, None) => "acc_set_device_type",
            (DeviceVerb::Set, Some(_)) => "acc_set_device_num",
        };
        let number = number.map(|number| self.printer.assigned(number));
        let calls = types.map(|ty| Code::call(function, number.clone().into_iter().chain([ty.into()])));
        let queue = queue.map(|queue| Code::call("acc_set_default_async", [self.printer.assigned(queue)]));
        calls.chain(queue).map(|call| call.at(Precedence::Comma)).collect()
    }

    /// A directive that governs no statement, and becomes the one that `statement` writes.
    fn executable(&self, out: &mut Writer, statement: impl FnOnce(&mut Writer)) {
        out.line(self.port.comment(self.site.directive, &self.site.text));
        let Some(condition) = &self.site.condition else { return statement(out) };
        let guarded = |out: &mut Writer| out.governed(cat!["if (", self.printer.expr(condition), ")"], true, statement);
        // Without braces, an `else` that follows would join this `if`.
        if self.stands_in_block() { guarded(out) } else { out.block("", guarded) }
    }

    /// `function(position, {mappings}, queue);`, with a line for each mapping if they do not fit on one.
    fn call(&self, out: &mut Writer, function: &str, mappings: &[Mapping]) {
        let head = cat![function, "(", string_literal(&self.site.position)];
        let queue = self.hooks.queue(&self.printer).map(|queue| cat![", ", queue]).unwrap_or_default();
        if mappings.is_empty() && queue.is_empty() && matches!(self.site.kind, SiteKind::Compute(_)) {
            return out.line(cat![head, ");"]);
        }
        let clauses: Vec<_> = mappings.iter().map(|mapping| self.hooks.mapping(&self.printer, mapping)).collect();
        let line = cat![head, ", {", list(&clauses), "}", queue, ");"];
        if out.fits(&line) {
            return out.line(line);
        }
        out.open(cat![head, ","]);
        clauses.iter().for_each(|clause| out.wrapped(cat![clause, ","]));
        out.close(cat![queue, ");"]);
    }
}
