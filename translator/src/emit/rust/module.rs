//! Moves a unit's functions and regions to Rust, and assembles their module.

use std::collections::{BTreeMap, HashMap};

use bstr::BString;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::body::Body;
use super::function::Function;
use super::layout::{Layout, doc, mentions};
use super::types::Types;
use super::{Expressed, Obstacle, documentation, kernel_static};
use crate::emit::c::{Namer, Writer};
use crate::emit::host_c::Offload;
use crate::emit::rewrite::Rewriter;
use crate::emit::wgsl::Shader;
use crate::plan::{Kernel, Plan, Region, Site, SiteKind};
use crate::preprocess::TokenKind;
use crate::program::{FunctionId, Span, TypeKind, Unit};

const RUNTIME_NAMES: &str = "Action Arg Array ArrayMut Device Grid Launch Result View or_exit";

pub struct Module<'a> {
    unit: &'a Unit,
    plan: &'a Plan,
    text: &'a Rewriter<'a>,
    name: &'a str,
    types: Types<'a>,
    layout: Layout,
    definitions: Vec<TokenStream>,
    shims: Vec<TokenStream>,
    /// The C that calls each function with directives, or why there is none.
    functions: BTreeMap<FunctionId, Expressed<BString>>,
    /// The C that calls each region of the other functions, by its directive.
    regions: HashMap<Span, BString>,
    /// The shim of each kernel of the other regions, as C spells it.
    launches: HashMap<String, String>,
    /// Some shim is called from a header.
    serves_header: bool,
}

impl<'a> Module<'a> {
    pub fn new(unit: &'a Unit, plan: &'a Plan, text: &'a Rewriter<'a>, name: &'a str) -> Self {
        let (layout, definitions, shims, functions, regions, launches, serves_header) = Default::default();
        let types = Types::new(unit);
        let mut module = Module {
            unit,
            plan,
            text,
            name,
            types,
            layout,
            definitions,
            shims,
            functions,
            regions,
            launches,
            serves_header,
        };
        for sites in plan.sites.chunk_by(|a, b| a.function == b.function) {
            let has_work = sites.iter().any(|site| !matches!(site.kind, SiteKind::Inert));
            if let Some(id) = sites[0].function.filter(|_| has_work) {
                let call = module.attempt(|module| module.add_function(id, sites));
                if call.is_err() {
                    module.add_regions(id, sites);
                }
                module.functions.insert(id, call);
            }
        }
        module
    }

    pub fn has_function(&self, id: FunctionId) -> bool {
        self.functions.get(&id).is_some_and(Result::is_ok)
    }

    pub fn outcomes(&self) -> Vec<(String, Option<Obstacle>)> {
        self.functions.iter().map(|(&id, call)| (self.unit[id].name.clone(), call.as_ref().err().copied())).collect()
    }

    /// A header is shared by several units, so it finds each one's shims through a macro.
    pub fn define_symbols(&self, text: &mut Rewriter) {
        if self.serves_header {
            text.prepend(format!("#define ACCPORT_RUST(name) {}##name\n", self.symbol_prefix()));
        }
    }

    /// The source of the module, and of its submodule of shims.
    pub fn finish(mut self, kernel_folder: &str, shaders: &BTreeMap<String, Shader>) -> (String, String) {
        if self.shims.is_empty() {
            return Default::default();
        }
        let file = self.unit.text.files()[0].path.file_name().unwrap_or_default().to_string_lossy();
        let kernels =
            self.plan.kernels().map(|kernel| kernel_definition(kernel, &shaders[&kernel.name], kernel_folder));
        let kernels = self.layout.spaced(kernels);
        let kernels = (!kernels.is_empty()).then(|| quote!(mod kernels { use accport_runtime::Kernel; #kernels }));
        let items = self.layout.spaced(self.types.definitions().chain(self.definitions).chain(kernels));
        let source =
            file_with_imports(&mut self.layout, &format!(" The port of `{}`.", file.escape_debug()), &items, quote!());

        let shims = self.layout.spaced(self.shims);
        let parent = self.types.struct_names().chain([format_ident!("kernels")]);
        let parent: Vec<_> = parent.filter(|name| mentions(&shims, &name.to_string())).collect();
        let parent = if parent.is_empty() { quote!() } else { quote!(use super::{#(#parent),*};) };
        let note = " What the remaining C calls. Each call is as safe as the C function or region that it replaces.";
        (source, file_with_imports(&mut self.layout, note, &shims, parent))
    }

    /// Forgets the structs that a failed attempt needed.
    fn attempt(&mut self, add: impl FnOnce(&mut Self) -> Expressed<BString>) -> Expressed<BString> {
        let types = self.types.clone();
        add(self).inspect_err(|_| self.types = types)
    }

    fn add_function(&mut self, id: FunctionId, sites: &'a [Site]) -> Expressed<BString> {
        let (unit, original) = (self.unit, &self.unit[id]);
        let is_openmp =
            |token| unit.text.kind(token) == TokenKind::Pragma && unit.text.token(token).starts_with(b"omp");
        let stmt = match &original.body {
            _ if original.name == "main" => return Err(Obstacle("the program's entry point")),
            _ if (original.span.start..original.span.end).any(is_openmp) => return Err(Obstacle("OpenMP")),
            body => body.as_ref().expect("a function with a directive has a body"),
        };
        let (name, result) = (self.types.ident(&original.name), &original.signature.result);
        let mut body = Body::new(unit, self.text, sites, &mut self.types, &mut self.layout);
        // A global may change behind the function's back, through one of its pointers.
        let code = body.translate(
            &original.parameters,
            |global| !global.ty.qualifiers.is_const && global.ty.element().is_none(),
            |body| body.function(stmt, result.kind != TypeKind::Void),
        )?;
        let function = Function::new(name, &original.parameters, result, &mut body, code)?;
        let documentation = documentation::of_function(unit, self.text, original, sites);
        self.definitions.push(function.definition(&quote!(pub), &documentation));
        Ok(self.export(&function, original.span, true))
    }

    fn add_regions(&mut self, id: FunctionId, sites: &[Site]) {
        let mut names = self.types.names.clone();
        for site in sites {
            let SiteKind::Compute(region) = &site.kind else { continue };
            let name = self.types.ident(&names.fresh(&format!("{}_region", self.unit[id].name)));
            match self.attempt(|module| module.add_region(name, id, site, region)) {
                Ok(call) => _ = self.regions.insert(site.directive, call),
                Err(_) => region.kernels().into_iter().for_each(|kernel| self.add_launch(kernel, site.span)),
            }
        }
    }

    fn add_region(&mut self, name: Ident, id: FunctionId, site: &Site, region: &Region) -> Expressed<BString> {
        let mut body = Body::new(self.unit, self.text, &[], &mut self.types, &mut self.layout);
        let code = body.translate(&[], |_| false, |body| body.region(site, region).map(|code| quote!(#code Ok(()))))?;
        let function = Function::new(name, &[], &TypeKind::Void.into(), &mut body, code)?;
        self.definitions.push(function.definition(&quote!(), &documentation::of_region(&self.unit[id], site)));
        Ok(self.export(&function, site.span, false))
    }

    fn add_launch(&mut self, kernel: &Kernel, site: Span) {
        let name = kernel_static(kernel);
        let (symbol, spelling) = self.symbol(&self.types.ident(&format!("launch_{}", kernel.name)), site);
        self.shims.push(quote! {
            #[unsafe(no_mangle)]
            unsafe extern "C" fn #symbol(launch: &mut Launch) { unsafe { launch.run(&kernels::#name) } }
        });
        self.launches.insert(kernel.name.clone(), spelling);
    }

    fn export(&mut self, function: &Function, caller: Span, returns: bool) -> BString {
        let (symbol, spelling) = self.symbol(&function.name, caller);
        self.shims.push(function.shim(&symbol));
        function.call_from_c(&spelling, returns)
    }

    /// A shim's symbol, and how the C at `caller` spells it.
    fn symbol(&mut self, name: &Ident, caller: Span) -> (Ident, String) {
        let symbol = format_ident!("{}{name}", self.symbol_prefix());
        let is_in_header = self.unit.text.locate(caller).file.path != self.unit.text.files()[0].path;
        self.serves_header |= is_in_header;
        let spelling = if is_in_header { format!("ACCPORT_RUST({name})") } else { symbol.to_string() };
        (symbol, spelling)
    }

    fn symbol_prefix(&self) -> String {
        format!("rust_{}__", self.name)
    }
}

impl Offload for Module<'_> {
    fn kernel(&self, out: &mut Writer, _: &mut Namer, kernel: &Kernel) -> (&'static str, String) {
        let symbol = &self.launches[&kernel.name];
        out.line(format!("extern void {symbol}(accport_call *);"));
        ("ACCPORT_LAUNCH_BY", symbol.clone())
    }

    fn region(&self, site: &Site) -> Option<BString> {
        self.regions.get(&site.directive).cloned()
    }

    fn function(&self, function: FunctionId) -> Option<BString> {
        self.functions.get(&function)?.clone().ok()
    }
}

fn kernel_definition(kernel: &Kernel, shader: &Shader, folder: &str) -> TokenStream {
    let (ident, Kernel { name, position, summary, .. }) = (kernel_static(kernel), kernel);
    let [source, addressed] = super::package::shader_paths(folder, name).map(|path| format!("../{path}"));
    let units = shader.units.iter().map(|&unit| Literal::u32_unsuffixed(unit));
    let limit = kernel.item_limit.map(Literal::u32_unsuffixed).map(|limit| quote!(.with_item_limit(#limit)));
    let doc = doc(&format!("`{position}`: {summary}."));
    quote! {
        #doc
        pub static #ident: Kernel =
            Kernel::new(#name, #position, include_str!(#source), include_str!(#addressed), &[#(#units),*]) #limit;
    }
}

/// A file that imports what its items mention.
fn file_with_imports(layout: &mut Layout, note: &str, items: &TokenStream, own_imports: TokenStream) -> String {
    let import = |path: TokenStream, names: &str| {
        let names = names.split(' ').filter(|name| mentions(items, name));
        match names.map(|name| format_ident!("{name}")).collect::<Vec<_>>().as_slice() {
            [] => quote!(),
            [name] => quote!(use #path::#name;),
            names => quote!(use #path::{#(#names),*};),
        }
    };
    let dependencies = [import(quote!(accport_runtime), RUNTIME_NAMES), import(quote!(bytemuck), "Pod Zeroable")];
    let imports = layout.spaced([import(quote!(std::cell), "Cell"), quote!(#(#dependencies)*), own_imports]);
    layout.finish(quote!(#![doc = #note] #imports #items))
}
