//! A safe Rust function made from a C function or from one compute construct, and the way that C calls it.

use bstr::BString;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::body::Body;
use super::layout::{doc, mentions};
use super::{Expressed, Obstacle};
use crate::emit::c::{Writer, list};
use crate::program::{Type, TypeKind, Var};

pub struct Function {
    pub name: Ident,
    parameters: Vec<Parameter>,
    /// A number, or `void`.
    result: Type,
    result_tokens: TokenStream,
    body: TokenStream,
}

struct Parameter {
    var: Var,
    name: Ident,
    /// Its own type, or that of its elements.
    ty: TokenStream,
    passing: Passing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Passing {
    Number,
    /// C passes its address, since the fields that stand for padding would change how it is passed by value.
    Struct,
    /// A variable of the caller that may change, or that is known to the device by its address.
    Cell,
    Array {
        is_written: bool,
    },
}

impl Function {
    /// `body` has translated `code`. Its free variables become parameters after the `declared` ones.
    pub fn new(name: Ident, declared: &[Var], result: &Type, body: &mut Body, code: TokenStream) -> Expressed<Self> {
        let result_tokens = match result.kind {
            TypeKind::Void => quote!(()),
            TypeKind::Scalar(_) => body.types.plain(result)?,
            _ => return Err(Obstacle("a result that is not a number")),
        };
        let (mut parameters, mut prologue) = (Vec::<Parameter>::new(), body.constants()?);
        let usage = &body.usage;
        for var in declared.iter().chain(&usage.free) {
            let is_free = usage.free.contains(var) && !declared.contains(var);
            let passing = match var.ty.kind {
                TypeKind::Pointer(_) | TypeKind::Array(..) => Passing::Array { is_written: usage.may_change(var) },
                _ if is_free && usage.addressed.contains(var) => Passing::Cell,
                TypeKind::Record(_) => Passing::Struct,
                _ => Passing::Number,
            };
            let (label, is_used) = (&var.name, usage.mentioned.contains(var));
            let name = body.types.ident(&if is_used { label.clone() } else { format!("_{label}") });
            if parameters.iter().any(|other| other.name == name) {
                return Err(Obstacle("two variables of one name"));
            }
            let mutable = usage.assigned.contains(var).then(|| quote!(mut));
            prologue.extend(match passing {
                _ if !is_used => quote!(),
                Passing::Array { .. } => quote!(let #mutable #name = View::new(#label, #name);),
                Passing::Cell => quote!(),
                _ if usage.addressed.contains(var) => quote!(let #name = Cell::new(#name);),
                _ if mutable.is_some() => quote!(let mut #name = #name;),
                _ => quote!(),
            });
            parameters.push(Parameter { var: var.clone(), name, ty: body.types.element(&var.ty)?, passing });
        }
        Ok(Function { name, parameters, result: result.clone(), result_tokens, body: quote!(#prologue #code) })
    }

    pub fn definition(&self, visibility: &TokenStream, documentation: &str) -> TokenStream {
        let parameters = self.parameters.iter().map(|Parameter { name, ty, passing, .. }| match passing {
            Passing::Number | Passing::Struct => quote!(#name: #ty),
            Passing::Cell => quote!(#name: &Cell<#ty>),
            Passing::Array { is_written: false } => quote!(#name: impl Array<#ty>),
            Passing::Array { is_written: true } => quote!(#name: impl ArrayMut<#ty>),
        });
        let (Function { name, result_tokens, body, .. }, doc) = (self, doc(documentation));
        quote!(#doc #visibility fn #name(#(#parameters),*) -> Result<#result_tokens> { #body })
    }

    /// The `extern "C"` function. It makes no reference to an array, so C's pointers may overlap or be the device's.
    pub fn shim(&self, symbol: &Ident) -> TokenStream {
        let parameters = self.parameters.iter().map(|Parameter { name, ty, passing, .. }| match passing {
            Passing::Number => quote!(#name: #ty),
            Passing::Struct => quote!(#name: &#ty),
            Passing::Cell => quote!(#name: &Cell<#ty>),
            Passing::Array { .. } => quote!(#name: *const #ty),
        });
        let arguments = self.parameters.iter().map(|Parameter { name, passing, .. }| match passing {
            Passing::Number | Passing::Cell => quote!(#name),
            Passing::Struct => quote!(*#name),
            Passing::Array { .. } => quote!(View::from_c(#name)),
        });
        let (name, result) = (&self.name, &self.result_tokens);
        let result = (self.result.kind != TypeKind::Void).then(|| quote!(-> #result));
        let call = quote!(super::#name(#(#arguments),*));
        let call = if mentions(&call, "from_c") { quote!(unsafe { #call }) } else { call };
        quote! {
            #[unsafe(no_mangle)]
            unsafe extern "C" fn #symbol(#(#parameters),*) #result { or_exit(#call) }
        }
    }

    /// C that declares the shim and calls it, and then leaves the C function if it `returns`.
    pub fn call_from_c(&self, symbol: &str, returns: bool) -> BString {
        let number = |ty: &Type| ty.scalar().map_or("void", |scalar| scalar.c_name());
        let (mut types, arguments): (Vec<_>, Vec<_>) = (self.parameters.iter())
            .map(|Parameter { var, passing, .. }| match passing {
                Passing::Number => (number(&var.ty), var.name.clone()),
                Passing::Struct | Passing::Cell => ("const void *", format!("&{}", var.name)),
                Passing::Array { .. } => ("const void *", var.name.clone()),
            })
            .unzip();
        types.extend(types.is_empty().then_some("void"));

        let (mut out, call) = (Writer::default(), format!("{symbol}({});", list(arguments)));
        out.wrapped(format!("extern {} {symbol}({});", number(&self.result), list(types)));
        match self.result.kind {
            TypeKind::Void => out.wrapped(call),
            _ => out.wrapped(format!("return {call}")),
        }
        if returns && self.result.kind == TypeKind::Void {
            out.line("return;");
        }
        out.finish()
    }
}
