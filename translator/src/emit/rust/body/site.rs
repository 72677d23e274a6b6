//! The plan's sites, as calls of the runtime's safe API.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::place::{flatten, root};
use super::{Body, Enclosing};
use crate::emit::rust::{Expressed, Obstacle, kernel_static};
use crate::plan::{
    Action, Address, Argument, Flow, Grid, HostOp, HostStep, Kernel, Mapping, Queue, Region, Site, SiteKind,
};
use crate::program::{Expr, Span, Stmt, StmtKind, build};

impl Body<'_, '_> {
    /// What a compute construct does on the device.
    pub fn region(&mut self, site: &Site, region: &Region) -> Expressed<TokenStream> {
        if region.reach.is_some() {
            return Err(Obstacle("memory that only `--managed` can find"));
        }
        self.within(site, "region", |this, name| {
            let (map, steps) = (this.map(name, &region.mappings)?, this.steps(&region.steps)?);
            Ok(quote!(#map #steps))
        })
    }

    /// The directive at `span`, and the statement that it governs.
    pub(super) fn directive(&mut self, span: Span, body: Option<&Stmt>) -> Expressed<TokenStream> {
        let governed = |this: &mut Self| body.map_or(Ok(quote!()), |body| this.statements(std::slice::from_ref(body)));
        let site = self.sites.iter().find(|site| site.directive == span && !matches!(site.kind, SiteKind::Settle));
        let Some(site) = site else { return governed(self) };
        let comment = self.layout.comment(&site.text);
        let code = match &site.kind {
            SiteKind::Compute(region) => {
                let on_device = self.region(site, region)?;
                match (&site.condition, &region.on_host) {
                    (Some(condition), Some(on_host)) => {
                        let (condition, sites) = (self.test(condition)?, std::mem::take(&mut self.sites));
                        let on_host = self.contents(on_host)?;
                        self.sites = sites;
                        quote!(if #condition { #on_device } else { #on_host })
                    }
                    _ if region.steps.iter().any(declares) => quote!({ #on_device }),
                    _ => on_device,
                }
            }
            SiteKind::Data { mappings, .. } => self.within(site, "mapped", |this, name| {
                let map = this.map(name, mappings)?;
                let (map, body) = (this.conditional(site, map)?, governed(this)?);
                Ok(quote!(#map #body))
            })?,
            SiteKind::EnterData(mappings) => self.transfer(site, "enter_data", mappings, None)?,
            SiteKind::ExitData { mappings, finalize } => {
                self.transfer(site, "exit_data", mappings, finalize.then(|| quote!(.finalize())))?
            }
            SiteKind::Update { mappings, if_present } => {
                self.transfer(site, "update", mappings, if_present.then(|| quote!(.if_present())))?
            }
            SiteKind::Inert | SiteKind::Settle => governed(self)?,
            SiteKind::Wait => return Err(Obstacle("`async` or `wait`")),
            SiteKind::Declare(_) => return Err(Obstacle("`declare`")),
            SiteKind::HostData { .. } => return Err(Obstacle("`host_data`")),
            SiteKind::Device { .. } => return Err(Obstacle("`init`, `set` or `shutdown`")),
        };
        Ok(quote!(#comment #code))
    }

    /// The wait after a loop whose regions are batched.
    pub(super) fn settle(&self, stmt: &Stmt) -> TokenStream {
        let is_settled = self.sites.iter().any(|site| matches!(site.kind, SiteKind::Settle) && site.span == stmt.span);
        if is_settled { quote!(Device::current()?.wait()?;) } else { quote!() }
    }

    /// The variable that holds the innermost site.
    pub(super) fn site_variable(&self) -> Expressed<Ident> {
        let mut sites = self.enclosing.iter().rev().filter_map(|each| match each {
            Enclosing::Site(name) => Some(name.clone()),
            Enclosing::Loop { .. } => None,
        });
        sites.next().ok_or(Obstacle("a device operation outside any region"))
    }

    /// Opens a site, runs `work` with its variable, and ends it.
    fn within(
        &mut self,
        site: &Site,
        name: &str,
        work: impl FnOnce(&mut Self, &Ident) -> Expressed<TokenStream>,
    ) -> Expressed<TokenStream> {
        let open = open(site)?;
        let finish = if matches!(site.queue, Queue::Batched | Queue::Overlapped) {
            quote!(finish_batched)
        } else {
            quote!(finish)
        };
        self.scoped(|this| {
            let name = this.fresh(name);
            this.enclosing.push(Enclosing::Site(name.clone()));
            let work = work(this, &name)?;
            this.enclosing.pop();
            Ok(quote!(let mut #name = #open; #work #name.#finish()?;))
        })
    }

    fn conditional(&mut self, site: &Site, work: TokenStream) -> Expressed<TokenStream> {
        match &site.condition {
            Some(condition) => self.test(condition).map(|condition| quote!(if #condition { #work })),
            None => Ok(work),
        }
    }

    fn transfer(
        &mut self,
        site: &Site,
        method: &str,
        mappings: &[Mapping],
        modifier: Option<TokenStream>,
    ) -> Expressed<TokenStream> {
        let (open, method, sections) = (open(site)?, format_ident!("{method}"), self.sections(mappings)?);
        let list = self.scoped(|this| this.fresh("clauses"));
        self.conditional(site, quote!(let #list = [#(#sections #modifier),*]; #open.#method(&#list)?;))
    }

    fn map(&mut self, site: &Ident, mappings: &[Mapping]) -> Expressed<TokenStream> {
        let (sections, list) = (self.sections(mappings)?, self.scoped(|this| this.fresh("clauses")));
        Ok(if sections.is_empty() { quote!() } else { quote!(let #list = [#(#sections),*]; #site.map(&#list)?;) })
    }

    fn sections(&mut self, mappings: &[Mapping]) -> Expressed<Vec<TokenStream>> {
        mappings.iter().map(|mapping| self.section(mapping)).collect()
    }

    fn section(&mut self, mapping: &Mapping) -> Expressed<TokenStream> {
        let (action, zero) = match mapping.action {
            Action::Copy => (quote!(Copy), false),
            Action::CopyIn => (quote!(CopyIn), false),
            Action::CopyOut { zero } => (quote!(CopyOut), zero),
            Action::Create { zero } => (quote!(Create), zero),
            Action::Present => (quote!(Present), false),
            Action::NoCreate => (quote!(NoCreate), false),
            Action::Delete => (quote!(Delete), false),
            Action::Attach | Action::Detach => return Err(Obstacle("`attach` or `detach`")),
        };
        if mapping.attaches {
            return Err(Obstacle("a pointer that is stored in memory"));
        }
        match mapping.action {
            Action::Copy | Action::CopyOut { .. } | Action::Create { .. } => self.note_write_through(&mapping.base),
            Action::CopyIn => self.usage.copied_in.extend(root(&mapping.base).cloned()),
            _ => {}
        }
        let (base, view) = (&mapping.base, self.view(&mapping.base)?);
        let section = if let [only] = mapping.dimensions.as_slice() {
            let (first, count) = (self.flat_count(base, &only.first)?, self.flat_count(base, &only.count)?);
            quote!(section(Action::#action, #first, #count))
        } else {
            let mut dimensions = Vec::new();
            for (dimension, ty) in
                mapping.dimensions.iter().zip(std::iter::successors(Some(&base.ty), |ty| ty.element()))
            {
                let (first, count) = (self.long(&dimension.first)?, self.long(&dimension.count)?);
                let stride = self.long(&flatten(ty, &build::int(1))?)?;
                dimensions.push(quote!((#first, #count, #stride)));
            }
            quote!(block(Action::#action, &[#(#dimensions),*]))
        };
        let (zeroed, inferred) = (zero.then(|| quote!(.zeroed())), mapping.is_inferred.then(|| quote!(.inferred())));
        Ok(quote!(#view.#section #zeroed #inferred))
    }

    fn steps(&mut self, steps: &[HostStep]) -> Expressed<TokenStream> {
        self.scoped(|this| steps.iter().map(|step| this.step(step)).collect())
    }

    fn step(&mut self, step: &HostStep) -> Expressed<TokenStream> {
        match step {
            Flow::Plain(stmt) => self.statements(std::slice::from_ref(stmt)),
            Flow::Op(op) => self.op(op),
            Flow::Scope(steps) => self.steps(steps).map(|steps| quote!({ #steps })),
            Flow::If { condition, then, otherwise, .. } => {
                let (condition, then, otherwise) = (self.test(condition)?, self.steps(then)?, self.steps(otherwise)?);
                let otherwise = (!otherwise.is_empty()).then(|| quote!(else { #otherwise }));
                Ok(quote!(if #condition { #then } #otherwise))
            }
            Flow::Loop { header, body, .. } => self.repeat(header, |this| this.steps(body)),
        }
    }

    fn op(&mut self, op: &HostOp) -> Expressed<TokenStream> {
        let site = self.site_variable()?;
        match op {
            HostOp::Launch(kernel) => self.launch(&site, kernel),
            HostOp::Scratch { pointer, count, initial } => {
                let (element, count) = (self.types.element(&pointer.ty)?, self.long(&flatten(&pointer.ty, count)?)?);
                let initial = match initial {
                    Some(initial) => self.view(initial).map(|view| quote!(Some(#view)))?,
                    None => quote!(None),
                };
                self.scope.push(pointer.clone());
                let name = self.types.ident(&pointer.name);
                Ok(quote!(let #name = #site.scratch::<#element>(#count, #initial)?;))
            }
            HostOp::OpenMessages(_) | HostOp::PrintMessages(_) => Err(Obstacle("`printf` or `assert` in a kernel")),
            HostOp::Fetch { target, from } => {
                let from = self.address(from)?;
                self.write(&build::var(target), "=", quote!(#site.fetch(#from)?))
            }
        }
    }

    fn launch(&mut self, site: &Ident, kernel: &Kernel) -> Expressed<TokenStream> {
        let mut size = |size: &Option<Expr>| size.as_ref().map_or(Ok(quote!(Grid::UNKNOWN)), |size| self.long(size));
        let grid = match &kernel.grid {
            Grid::Single => quote!(Grid::Single),
            Grid::Items(axes) => {
                let sizes = (0..3).map(|axis| axes.get(axis).map_or(Ok(quote!(1)), &mut size));
                sizes.collect::<Expressed<Vec<_>>>().map(|sizes| quote!(Grid::Items([#(#sizes),*])))?
            }
            Grid::Groups { count, size } => {
                let (count, size) = (self.long(count)?, proc_macro2::Literal::u32_unsuffixed(*size));
                quote!(Grid::Groups { count: #count, size: #size })
            }
            Grid::Teams { count, width } => {
                let (count, width) = (size(count)?, size(width)?);
                quote!(Grid::Teams { count: #count, width: #width })
            }
        };
        let mut arguments = Vec::new();
        for parameter in &kernel.parameters {
            arguments.push(match &parameter.argument {
                Argument::Value(value) => {
                    let value = self.typed(&build::convert(value.clone(), parameter.var.ty.clone()), false)?;
                    quote!(Arg::value(#value))
                }
                Argument::Pointer(place) | Argument::Object(place) => {
                    self.address(place).map(|view| quote!(#view.into()))?
                }
            });
        }
        for reduction in &kernel.reductions {
            arguments.push(self.address(&reduction.target).map(|view| quote!(#view.into()))?);
        }
        let name = kernel_static(kernel);
        let (shape, list) = self.scoped(|this| (this.fresh("shape"), this.fresh("arguments")));
        Ok(quote! {
            let #shape = #grid;
            let #list = [#(#arguments),*];
            #site.launch(&kernels::#name, #shape, &#list)?;
        })
    }

    /// A view knows whether it is of the host or of the device.
    fn address(&mut self, (Address::Mapped(pointer) | Address::Device(pointer)): &Address) -> Expressed<TokenStream> {
        self.view(pointer)
    }
}

/// A transfer that outlived its function would write to memory that is no longer borrowed.
fn open(site: &Site) -> Expressed<TokenStream> {
    if site.wait.is_some() || matches!(site.queue, Queue::Async(_)) {
        return Err(Obstacle("`async` or `wait`"));
    }
    let position = &site.position;
    Ok(quote!(Device::current()?.region(#position)))
}

fn declares(step: &HostStep) -> bool {
    matches!(step, Flow::Plain(Stmt { kind: StmtKind::Declare(_), .. }) | Flow::Op(HostOp::Scratch { .. }))
}
