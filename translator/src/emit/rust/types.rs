//! Rust's names for C's types and identifiers.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::layout::doc;
use super::{Expressed, Obstacle};
use crate::emit::c::{Namer, describe_type};
use crate::program::{Length, RecordId, Scalar, Type, TypeKind, Unit};

/// The names that a module imports or finds in the prelude, and the modules inside it.
const TAKEN: &str = "Action Arg Array ArrayMut Buffer Cell Device Err Error Grid Kernel None Ok Pod Result Launch Some View \
                     Zeroable accport_runtime bytemuck from_c gen kernels or_exit std";

/// The structs that a module's functions have needed so far.
#[derive(Clone)]
pub struct Types<'a> {
    unit: &'a Unit,
    pub names: Namer,
    structs: BTreeMap<RecordId, (Ident, TokenStream)>,
}

impl<'a> Types<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Types { unit, names: Namer::new(unit), structs: BTreeMap::new() }
    }

    /// The user's name, or one like it if Rust does not allow that.
    pub fn ident(&self, name: &str) -> Ident {
        let mut spelling = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        while !is_usable(&spelling) || spelling != name && !self.names.is_free(&spelling) {
            spelling.push('_');
        }
        format_ident!("{spelling}")
    }

    /// A type for which any bytes are a value: a number, or an array or a struct of such types.
    pub fn plain(&mut self, ty: &Type) -> Expressed<TokenStream> {
        match &ty.kind {
            _ if ty.qualifiers.is_volatile => Err(Obstacle("a volatile object")),
            TypeKind::Scalar(number) => scalar(*number).map(|name| quote!(#name)),
            TypeKind::Array(element, Length::Fixed(length, _)) => {
                let (element, length) = (self.plain(element)?, Literal::u64_unsuffixed(*length));
                Ok(quote!([#element; #length]))
            }
            TypeKind::Record(id) => self.record(*id).map(|name| quote!(#name)),
            TypeKind::Pointer(_) => Err(Obstacle("a pointer that is stored in memory")),
            _ => Err(Obstacle("a type that is not a real number, an array or a plain struct")),
        }
    }

    /// The elements of the view that stands for a pointer or an array. Arrays of arrays are flattened.
    pub fn element(&mut self, ty: &Type) -> Expressed<TokenStream> {
        self.plain(ty.element().unwrap_or(ty).innermost())
    }

    pub fn struct_names(&self) -> impl Iterator<Item = Ident> {
        self.structs.values().map(|(name, _)| name.clone())
    }

    pub fn definitions(&self) -> impl Iterator<Item = TokenStream> {
        self.structs.values().map(|(_, definition)| definition.clone())
    }

    /// A struct with C's layout, whose padding is spelt out.
    fn record(&mut self, id: RecordId) -> Expressed<Ident> {
        if let Some((name, _)) = self.structs.get(&id) {
            return Ok(name.clone());
        }
        let (unit, irregular) = (self.unit, Obstacle("a union, a bit-field or a packed struct"));
        let record = &unit[id];
        let layout = record.layout.filter(|layout| !record.is_union && layout.size > 0).ok_or(irregular)?;
        let (mut fields, mut end) = (Vec::new(), 0);
        for field in &record.fields {
            let (name, ty) = (self.ident(&field.name), self.plain(&field.ty)?);
            let own = field.ty.layout(&unit.records).ok_or(irregular)?;
            if field.bits.is_some()
                || field.name.is_empty()
                || own.align > layout.align
                || field.offset % own.align != 0
            {
                return Err(irregular);
            }
            fields.extend([padding(end, field.offset), quote!(pub #name: #ty,)]);
            end = field.offset + own.size;
        }
        fields.push(padding(end, layout.size));

        let mut name = camel_case(record.typedef.as_ref().or(record.tag.as_ref()).map_or("", String::as_str));
        while !is_usable(&name) || self.structs.values().any(|(other, _)| *other == name) {
            name.insert_str(0, "Struct");
        }
        let name = format_ident!("{name}");
        let doc = doc(&format!("C's `{}`.", describe_type(unit, &TypeKind::Record(id).into())));
        let definition = quote! {
            #doc
            #[derive(Clone, Copy, Debug, Pod, Zeroable)]
            #[repr(C)]
            pub struct #name { #(#fields)* }
        };
        self.structs.insert(id, (name.clone(), definition));
        Ok(name)
    }
}

/// `_Bool` is a byte, since memory from C may hold any value.
pub fn scalar(scalar: Scalar) -> Expressed<Ident> {
    let kind = match scalar {
        Scalar::LongDouble => return Err(Obstacle("`long double`")),
        _ if scalar.is_float() => 'f',
        _ if scalar.is_signed() => 'i',
        _ => 'u',
    };
    Ok(format_ident!("{kind}{}", 8 * scalar.size()))
}

pub fn is_usable(name: &str) -> bool {
    syn::parse_str::<Ident>(name).is_ok() && !TAKEN.split(' ').any(|taken| taken == name)
}

fn padding(from: u64, to: u64) -> TokenStream {
    let (name, length) = (format_ident!("padding_at_{from}"), Literal::u64_unsuffixed(to - from));
    if from == to { quote!() } else { quote!(pub #name: [u8; #length],) }
}

fn camel_case(name: &str) -> String {
    let words = name.strip_suffix("_t").unwrap_or(name).split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
