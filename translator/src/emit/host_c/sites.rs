//! The edit that each kind of site makes to the user's text.

use bstr::BString;

use super::Offload;
use super::calls::Calls;
use crate::emit::c::{Code, Dialect, Namer, Precedence, Printer, Writer, cat, string_literal};
use crate::emit::rewrite::Rewriter;
use crate::plan::{DeviceVerb, DeviceView, Mapping, Region, Site, SiteKind};
use crate::program::{Expr, Span, Unit};

/// With no `offload` the site is in code that only ever runs on the host, and leaves its serial form.
pub(super) fn edit(unit: &Unit, site: &Site, offload: Option<&dyn Offload>, names: &mut Namer, text: &mut Rewriter) {
    if let SiteKind::Settle = site.kind {
        return offload.into_iter().for_each(|_| text.wrap(site.span, "{ ", "\naccport_settle(); }"));
    }
    // `declare` directives may share a scope. In a header, each must have one name in all the units that include it.
    let declared = matches!(site.kind, SiteKind::Declare(_)).then(|| {
        names.fresh(&format!("declared_{}", site.position.replace(|c: char| !c.is_ascii_alphanumeric(), "_")))
    });
    let mut names = names.clone();
    let name = declared.unwrap_or_else(|| names.fresh("site"));
    let calls = Calls { site, name, is_quiet: offload.is_some_and(Offload::is_quiet) };
    let printer = Printer::new(unit, Dialect::C).with_text(text).with_hooks(&calls);
    let mut out = Writer::default();
    out.line(format!("/* {} */", site.text.replace("*/", "* /").replace("/*", "/ *")));
    let mut editor = Editor { site, printer, calls: &calls, names, out };
    let closing = match (offload, &site.kind) {
        (Some(offload), _) => editor.site(offload),
        (None, SiteKind::Compute(region)) => {
            editor.out.block("", |out| on_host(&printer, out, region));
            ""
        }
        (None, _) => "",
    };
    let new = editor.out.finish();
    if let (Some(_), SiteKind::HostData { views, .. }) = (offload, &site.kind) {
        views.iter().for_each(|view| view.uses.iter().for_each(|&span| text.replace(span, &*view.pointer.name)));
    }
    match site.kind {
        SiteKind::Data { .. } | SiteKind::HostData { .. } => text.replace(site.directive, new),
        _ => text.replace(site.span, new),
    }
    if !closing.is_empty() {
        text.wrap(site.span, "", closing);
    }
}

/// Starts a function's `body` with `call`, which runs instead of it unless the host is the device.
pub(super) fn divert(body: Span, call: BString, text: &mut Rewriter) {
    let mut out = Writer::default();
    out.open("");
    out.block("if (accport_offloads())", |out| out.line(call));
    out.line("/* The rest runs only when the program chooses the host as its device. */");
    text.replace(Span { start: body.start, end: body.start + 1 }, out.finish());
}

struct Editor<'a> {
    site: &'a Site,
    printer: Printer<'a>,
    calls: &'a Calls<'a>,
    names: Namer,
    out: Writer,
}

impl Editor<'_> {
    /// Writes what replaces the directive, and returns what must follow the statement that it governs.
    fn site(&mut self, offload: &dyn Offload) -> &'static str {
        let (printer, calls) = (&self.printer, self.calls);
        match &self.site.kind {
            SiteKind::Compute(region) => self.compute(region, offload),
            SiteKind::Data { mappings, .. } => {
                self.out.open("");
                calls.quietly(&mut self.out, |out| {
                    calls.begin_if(printer, out, |out| calls.data(printer, out, "ACCPORT_MAP", mappings, ""));
                });
                return "\n}";
            }
            SiteKind::HostData { views, if_present, .. } => {
                self.host_data(views, *if_present);
                return "\n}";
            }
            SiteKind::Declare(mappings) if self.site.function.is_some() => calls.quietly(&mut self.out, |out| {
                calls.begin_if(printer, out, |out| calls.data(printer, out, "ACCPORT_DECLARE_LOCAL", mappings, ""));
            }),
            SiteKind::Declare(mappings) => {
                let head = format!("__attribute__((constructor)) static void {}(void)", calls.name);
                self.out.block(head, |out| calls.quietly(out, |out| calls.declare(printer, out, mappings)));
            }
            SiteKind::EnterData(mappings) => self.transfer("ACCPORT_ENTER_DATA", mappings, ""),
            SiteKind::ExitData { mappings, finalize } => {
                self.transfer("ACCPORT_EXIT_DATA", mappings, if *finalize { " | ACCPORT_FINALIZE" } else { "" });
            }
            SiteKind::Update { mappings, if_present } => {
                self.transfer("ACCPORT_UPDATE", mappings, if *if_present { " | ACCPORT_IF_PRESENT" } else { "" });
            }
            SiteKind::Wait => self.transfer("", &[], ""),
            SiteKind::Device { verb, types, number, default_queue } => {
                self.device(*verb, types, [number, default_queue]);
            }
            SiteKind::Settle | SiteKind::Inert => {}
        }
        ""
    }

    fn compute(&mut self, region: &Region, offload: &dyn Offload) {
        let (printer, calls, site, names) = (&self.printer, self.calls, self.site, &mut self.names);
        let condition = site.condition.as_ref().map(|test| cat![printer.operand(test, Precedence::BitOr), " && "]);
        self.out.open("");
        calls.quietly(&mut self.out, |out| {
            out.open(cat!["if (", condition.unwrap_or_default(), "accport_offloads())"]);
            match offload.region(site) {
                Some(call) => out.line(call),
                None => {
                    calls.begin(printer, out);
                    if let Some(reach) = &region.reach {
                        let reached = printer.reach(out, reach, site.span);
                        out.wrapped(cat!["accport_map_reached(", calls.name, ", ", reached, ");"]);
                    }
                    calls.data(printer, out, "ACCPORT_MAP", &region.mappings, "");
                    printer.flow(out, &region.steps, &mut |out, op| calls.op(printer, out, op, offload, names));
                }
            }
            out.reopen("else");
            on_host(printer, out, region);
            out.close("");
        });
        self.out.close("");
    }

    /// Shadows each variable with its device address.
    fn host_data(&mut self, views: &[DeviceView], if_present: bool) {
        let (printer, calls, names) = (&self.printer, self.calls, &mut self.names);
        self.out.open("");
        calls.quietly(&mut self.out, |out| {
            calls.begin_if(printer, out, |_| {});
            for DeviceView { name, host, pointer, .. } in views {
                let (host, pointer) = (printer.assigned(host), &pointer.name);
                let address = names.fresh(&format!("{pointer}_on_device"));
                let if_present = u8::from(if_present).to_string();
                let arguments = [cat![calls.name], string_literal(name).into(), host.clone(), if_present.into()];
                let lookup = Code::call("accport_use_device", arguments).text;
                out.wrapped(cat!["void *", address, " = ", lookup, ";"]);
                out.line(cat!["__typeof__(&*", host, ") ", pointer, " __attribute__((unused)) = ", address, ";"]);
            }
        });
    }

    fn transfer(&mut self, call: &str, mappings: &[Mapping], flags: &str) {
        let (printer, calls) = (self.printer, self.calls);
        self.executable(|out| {
            calls.begin(&printer, out);
            calls.data(&printer, out, call, mappings, flags);
        });
    }

    fn device(&mut self, verb: DeviceVerb, types: &[String], numbers: [&Option<Expr>; 2]) {
        let verb = match verb {
            DeviceVerb::Init => "ACCPORT_INIT",
            DeviceVerb::Shutdown => "ACCPORT_SHUTDOWN",
            DeviceVerb::Set => "ACCPORT_SET",
        };
        let [number, queue] = numbers.map(|number| match number {
            Some(number) => cat!["&(int){", self.printer.assigned(number), "}"],
            None => "0".into(),
        });
        let position = string_literal(&self.site.position);
        self.executable(|out| {
            for ty in types.iter().map(string_literal).chain(types.is_empty().then(|| "0".to_owned())) {
                out.wrapped(cat!["accport_device(", position, ", ", verb, ", ", ty, ", ", number, ", ", queue, ");"]);
            }
        });
    }

    /// A directive that governs no statement.
    fn executable(&mut self, body: impl FnOnce(&mut Writer)) {
        self.out.open("");
        self.calls.quietly(&mut self.out, |out| match &self.site.condition {
            Some(condition) => out.block(cat!["if (", self.printer.expr(condition), ")"], body),
            None => body(out),
        });
        self.out.close("");
    }
}

fn on_host(printer: &Printer, out: &mut Writer, region: &Region) {
    if let Some(stmt) = &region.on_host {
        printer.statements(out, stmt.as_slice());
    }
}
