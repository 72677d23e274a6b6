//! Prints types and declarators, inside out.

use bstr::BString;

use super::{Dialect, Printer, cat, list};
use crate::program::{Length, Qualifiers, Record, Scalar, Type, TypeKind};

impl Printer<'_> {
    /// As in a cast: `const double (*)[N]`.
    pub fn type_name(&self, ty: &Type) -> BString {
        self.declaration(ty, "")
    }

    /// `const double (*name)[N]`.
    pub fn declaration(&self, ty: &Type, name: &str) -> BString {
        let (specifiers, declarator) = self.split_declaration(ty, name.into());
        cat![specifiers, if declarator.is_empty() { "" } else { " " }, declarator]
    }

    /// The specifiers, and the declarator around `inner`.
    pub(super) fn split_declaration(&self, ty: &Type, inner: BString) -> (BString, BString) {
        let alias = || ty.alias.as_deref().map(|alias| self.alias(alias));
        let grouped = |inner: BString| if inner.starts_with(b"*") { cat!["(", inner, ")"] } else { inner };
        let name: BString = match (self.hooks.type_name(ty).or_else(alias), &ty.kind) {
            // The alias may be a macro, which a qualifier in front would not cover.
            (Some(name), TypeKind::Pointer(_)) => {
                return (cat![name, " ", self.qualifiers(ty.qualifiers)].trim_ascii_end().into(), inner);
            }
            (Some(name), _) => name.into(),
            (None, TypeKind::Pointer(element)) => {
                let declarator = cat!["*", self.qualifiers(ty.qualifiers), inner];
                return self.split_declaration(element, declarator.trim_ascii_end().into());
            }
            (None, TypeKind::Array(element, length)) => {
                return self.split_declaration(element, cat![grouped(inner), "[", self.length(length), "]"]);
            }
            (None, TypeKind::Function(signature)) => {
                let mut parameters: Vec<_> = signature.parameters.iter().map(|ty| self.type_name(ty)).collect();
                match (parameters.is_empty(), signature.is_variadic) {
                    (true, false) => parameters.push("void".into()),
                    (false, true) => parameters.push("...".into()),
                    _ => {}
                }
                return self.split_declaration(&signature.result, cat![grouped(inner), "(", list(parameters), ")"]);
            }
            (None, TypeKind::Void) => "void".into(),
            (None, TypeKind::Scalar(Scalar::Bool)) if self.dialect == Dialect::Cpp => "bool".into(),
            (None, TypeKind::Scalar(scalar)) => scalar.c_name().into(),
            (None, TypeKind::Complex(part)) => cat![part.c_name(), " _Complex"],
            (None, TypeKind::Record(id)) => self.record_name(&self.unit[*id]),
            (None, TypeKind::Opaque(name)) => name.as_bytes().into(),
        };
        (cat![self.qualifiers(ty.qualifiers), name], inner)
    }

    /// The length of an array, as it stands between the brackets.
    pub fn length(&self, length: &Length) -> BString {
        match length {
            Length::Fixed(_, Some(written)) | Length::Variable(written) => self.assigned(written),
            Length::Fixed(value, None) => value.to_string().into(),
            Length::Unknown => BString::default(),
        }
    }

    fn alias(&self, alias: &str) -> String {
        match alias.strip_prefix("enum ") {
            Some(tag) => format!("enum {}", self.hooks.identifier(tag)),
            None => self.hooks.identifier(alias),
        }
    }

    fn record_name(&self, record: &Record) -> BString {
        let keyword = if record.is_union { "union " } else { "struct " };
        match (&record.tag, &record.typedef) {
            (Some(tag), _) => cat![keyword, self.hooks.identifier(tag)],
            (None, Some(typedef)) => self.hooks.identifier(typedef).into(),
            (None, None) => {
                let fields = record.fields.iter().map(|field| {
                    let width = field.bits.map(|bits| format!(" : {}", bits.width)).unwrap_or_default();
                    cat![self.declaration(&field.ty, &self.hooks.identifier(&field.name)), width, "; "]
                });
                cat![keyword, "{ ", bstr::concat(fields), "}"]
            }
        }
    }

    /// Each with a space after it.
    fn qualifiers(&self, qualifiers: Qualifiers) -> String {
        let restrict = if self.dialect == Dialect::Message { "restrict " } else { "__restrict " };
        [(qualifiers.is_const, "const "), (qualifiers.is_volatile, "volatile "), (qualifiers.is_restrict, restrict)]
            .into_iter()
            .filter_map(|(is_set, word)| is_set.then_some(word))
            .collect()
    }
}
