//! The type and the storage class that a declaration starts with.

use std::sync::Arc;

use lang_c::ast::{
    DeclarationSpecifier, SpecifierQualifier, StorageClassSpecifier, TypeName, TypeOf, TypeQualifier, TypeSpecifier,
};
use lang_c::span::Node;

use super::scopes::Symbol;
use super::{Typer, unknown};
use crate::program::{Qualifiers, Scalar, Span, Type, TypeKind};

pub struct Specifiers {
    pub ty: Type,
    pub storage: Option<StorageClassSpecifier>,
    /// `__auto_type`: the initialiser gives the type.
    pub is_inferred: bool,
}

impl Specifiers {
    pub fn is_extern(&self) -> bool {
        self.storage == Some(StorageClassSpecifier::Extern)
    }
}

impl Typer<'_, '_> {
    pub(super) fn specifiers(&mut self, list: &[Node<DeclarationSpecifier>]) -> Specifiers {
        let (mut types, mut qualifiers, mut storage) = (Vec::new(), Vec::new(), None);
        for specifier in list {
            match &specifier.node {
                DeclarationSpecifier::TypeSpecifier(ty) => types.push(ty),
                DeclarationSpecifier::TypeQualifier(qualifier) => qualifiers.push(qualifier),
                DeclarationSpecifier::StorageClass(class) if class.node != StorageClassSpecifier::ThreadLocal => {
                    storage = Some(class.node.clone());
                }
                _ => {}
            }
        }
        let is_inferred = types.iter().any(|ty| self.word(ty) == "__auto_type");
        Specifiers { ty: qualified(self.base_type(&types), qualifiers_of(qualifiers)), storage, is_inferred }
    }

    pub(super) fn specifier_qualifiers(&mut self, list: &[Node<SpecifierQualifier>]) -> Type {
        let (mut types, mut qualifiers) = (Vec::new(), Vec::new());
        for specifier in list {
            match &specifier.node {
                SpecifierQualifier::TypeSpecifier(ty) => types.push(ty),
                SpecifierQualifier::TypeQualifier(qualifier) => qualifiers.push(qualifier),
                SpecifierQualifier::Extension(_) => {}
            }
        }
        qualified(self.base_type(&types), qualifiers_of(qualifiers))
    }

    pub(super) fn type_name(&mut self, name: &Node<TypeName>) -> Type {
        let base = self.specifier_qualifiers(&name.node.specifiers);
        self.declarator(base, name.node.declarator.as_ref()).ty
    }

    fn base_type(&mut self, list: &[&Node<TypeSpecifier>]) -> Type {
        let (Some(first), Some(last)) = (list.first(), list.last()) else { return Scalar::Int.into() };
        let ty = match &first.node {
            TypeSpecifier::Struct(record) => return self.record(record),
            TypeSpecifier::Enum(enumeration) => return self.enumeration(enumeration),
            TypeSpecifier::Atomic(name) => return self.type_name(name),
            TypeSpecifier::TypeOf(operand) => {
                return match &operand.node {
                    TypeOf::Type(name) => self.type_name(name),
                    TypeOf::Expression(expression) => self.expression(expression).ty,
                };
            }
            TypeSpecifier::TypedefName(name) => match self.scopes.symbol(self.word(name)) {
                Some(Symbol::Typedef(ty)) => ty.clone(),
                _ => unknown(),
            },
            _ => arithmetic_type(&list.iter().map(|word| self.word(word)).collect::<Vec<_>>()).into(),
        };
        let is_contiguous = |span: &Span| (span.end - span.start) as usize == list.len();
        let span = Some(self.span(first).to(self.span(last))).filter(is_contiguous);
        match span.and_then(|span| self.macro_name(span)) {
            Some(name) if ty.qualifiers == Qualifiers::default() => {
                if let Some(alias) = &ty.alias {
                    self.alias_stands_for(&name, alias);
                }
                Type { alias: Some(name), ..ty }
            }
            _ => ty,
        }
    }

    /// Carries what is known about the type named `old` over to its new name.
    pub(super) fn alias_stands_for(&mut self, new: &Arc<str>, old: &str) {
        if let Some(&alignment) = self.typedef_alignments.get(old) {
            self.typedef_alignments.insert(new.clone(), alignment);
        }
    }

    /// The user's object-like macro that expands to exactly these tokens.
    fn macro_name(&self, span: Span) -> Option<Arc<str>> {
        if !self.tokens.text.uses_user_macro(span) {
            return None;
        }
        let place = self.tokens.text.spelling(span)?;
        let name = str::from_utf8(&place.file.bytes[place.range.clone()]).ok()?;
        let is_name = name.bytes().all(|byte| byte == b'_' || byte.is_ascii_alphanumeric());
        (is_name && name != self.tokens.word(span.start)).then(|| name.into())
    }
}

pub fn qualifiers_of<'n>(list: impl IntoIterator<Item = &'n Node<TypeQualifier>>) -> Qualifiers {
    let mut qualifiers = Qualifiers::default();
    for qualifier in list {
        qualifiers.is_const |= qualifier.node == TypeQualifier::Const;
        qualifiers.is_restrict |= qualifier.node == TypeQualifier::Restrict;
        qualifiers.is_volatile |= qualifier.node == TypeQualifier::Volatile;
    }
    qualifiers
}

/// Adds qualifiers to a type. Those of an array belong to its elements.
pub fn qualified(mut ty: Type, added: Qualifiers) -> Type {
    if added == Qualifiers::default() {
        return ty;
    }
    if let TypeKind::Array(element, length) = ty.kind {
        return TypeKind::Array(Arc::new(qualified((*element).clone(), added)), length).into();
    }
    ty.qualifiers.is_const |= added.is_const;
    ty.qualifiers.is_restrict |= added.is_restrict;
    ty.qualifiers.is_volatile |= added.is_volatile;
    ty
}

/// `void`, or the type that keywords such as `unsigned long` spell. With none it is `int`.
fn arithmetic_type(words: &[&str]) -> TypeKind {
    use Scalar::*;
    let has = |word| words.contains(&word);
    let sign = |signed, unsigned| if has("unsigned") { unsigned } else { signed };
    let is_exotic = |word: &&&str| {
        matches!(**word, "__int128" | "__float128" | "_Float128" | "_Float16") || word.starts_with("_Decimal")
    };
    let is_complex = has("_Complex") || has("__complex__") || has("__complex");
    let scalar = match words.iter().filter(|&&word| word == "long").count() {
        _ if has("void") => return TypeKind::Void,
        _ if words.iter().any(|word| is_exotic(&word)) => return TypeKind::Opaque(words.join(" ").into()),
        _ if has("_Bool") => Bool,
        _ if has("float") || has("_Float32") => Float,
        _ if has("_Float64x") || has("__float80") => LongDouble,
        1 if has("double") => LongDouble,
        _ if has("double") || has("_Float64") || has("_Float32x") || (is_complex && words.len() == 1) => Double,
        _ if has("char") && words.len() == 1 => Char,
        _ if has("char") => sign(SChar, UChar),
        _ if has("short") => sign(Short, UShort),
        0 => sign(Int, UInt),
        1 => sign(Long, ULong),
        _ => sign(LongLong, ULongLong),
    };
    if is_complex { TypeKind::Complex(scalar) } else { TypeKind::Scalar(scalar) }
}
