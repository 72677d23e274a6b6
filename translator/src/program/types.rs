//! C's types, with the sizes of the LP64 data model.

use std::sync::Arc;

use super::{Expr, Span, Unit};

/// Equality compares [`TypeKind`]s only: it ignores qualifiers and spelling at every level.
#[derive(Debug, Clone)]
pub struct Type {
    pub kind: TypeKind,
    pub qualifiers: Qualifiers,
    /// The typedef, `enum` tag or object-like macro that spelt the whole type, such as `real_t` or `DATA_TYPE`.
    pub alias: Option<Arc<str>>,
    /// For an `enum` or one of its constants: the token that starts its definition. C++ tells such types apart.
    pub enumeration: Option<u32>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum TypeKind {
    Void,
    /// An `enum` is its underlying integer type, with an alias.
    Scalar(Scalar),
    Complex(Scalar),
    Pointer(Arc<Type>),
    Array(Arc<Type>, Length),
    Record(RecordId),
    Function(Arc<Signature>),
    /// A type that only host code may use, such as `__int128` or `va_list`, by name.
    Opaque(Arc<str>),
}

/// The real arithmetic types, in order of conversion rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Bool,
    Char,
    SChar,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    LongLong,
    ULongLong,
    Float,
    Double,
    LongDouble,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Debug, Clone)]
pub enum Length {
    /// The value, and the expression that the user wrote for it, if any.
    Fixed(u64, Option<Arc<Expr>>),
    /// A variable-length array. The expression gives the same value wherever the type is in scope.
    Variable(Arc<Expr>),
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
    /// Also true for a declaration with no prototype.
    pub is_variadic: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordId(pub u32);

/// A struct or a union.
#[derive(Debug, Clone)]
pub struct Record {
    pub tag: Option<String>,
    /// The first typedef that names it.
    pub typedef: Option<String>,
    pub is_union: bool,
    pub fields: Vec<Field>,
    /// `None` while the type is incomplete, or when a member's size is unknown.
    pub layout: Option<Layout>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Field {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub ty: Type,
    /// In bytes. For a bit-field, the offset of the aligned `ty` that holds it.
    pub offset: u64,
    pub bits: Option<BitField>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BitField {
    pub first: u32,
    pub width: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
}

impl Scalar {
    pub fn size(self) -> u64 {
        use Scalar::*;
        match self {
            Bool | Char | SChar | UChar => 1,
            Short | UShort => 2,
            Int | UInt | Float => 4,
            Long | ULong | LongLong | ULongLong | Double => 8,
            LongDouble => 16,
        }
    }

    pub fn is_float(self) -> bool {
        self >= Scalar::Float
    }

    pub fn is_signed(self) -> bool {
        use Scalar::*;
        match self {
            Char => std::ffi::c_char::MIN != 0,
            Bool | UChar | UShort | UInt | ULong | ULongLong => false,
            _ => true,
        }
    }

    /// The least and greatest values of an integer type.
    pub fn limits(self) -> (i128, i128) {
        let bits = 8 * self.size().min(8);
        match self {
            Scalar::Bool => (0, 1),
            _ if self.is_signed() => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            _ => (0, (1 << bits) - 1),
        }
    }

    /// Converts an integer to this integer type.
    pub fn wrap(self, value: i128) -> i128 {
        let (least, greatest) = self.limits();
        match self {
            Scalar::Bool => (value != 0).into(),
            _ => value.wrapping_sub(least).rem_euclid(greatest - least + 1) + least,
        }
    }

    pub fn promoted(self) -> Scalar {
        self.max(Scalar::Int)
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Scalar) -> Scalar {
        let (low, high) = (self.min(other).promoted(), self.max(other).promoted());
        if (low, high) == (Scalar::ULong, Scalar::LongLong) { Scalar::ULongLong } else { high }
    }

    pub fn c_name(self) -> &'static str {
        use Scalar::*;
        match self {
            Bool => "_Bool",
            Char => "char",
            SChar => "signed char",
            UChar => "unsigned char",
            Short => "short",
            UShort => "unsigned short",
            Int => "int",
            UInt => "unsigned",
            Long => "long",
            ULong => "unsigned long",
            LongLong => "long long",
            ULongLong => "unsigned long long",
            Float => "float",
            Double => "double",
            LongDouble => "long double",
        }
    }
}

impl Type {
    pub fn scalar(&self) -> Option<Scalar> {
        match self.kind {
            TypeKind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn is_integer(&self) -> bool {
        self.scalar().is_some_and(|scalar| !scalar.is_float())
    }

    pub fn is_float(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_float)
    }

    pub fn is_arithmetic(&self) -> bool {
        matches!(self.kind, TypeKind::Scalar(_) | TypeKind::Complex(_))
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.kind, TypeKind::Pointer(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind, TypeKind::Array(..))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, TypeKind::Array(..) | TypeKind::Record(_))
    }

    /// What a pointer points to, or an array holds.
    pub fn element(&self) -> Option<&Type> {
        match &self.kind {
            TypeKind::Pointer(element) | TypeKind::Array(element, _) => Some(element),
            _ => None,
        }
    }

    /// The type without its array dimensions.
    pub fn innermost(&self) -> &Type {
        match &self.kind {
            TypeKind::Array(element, _) => element.innermost(),
            _ => self,
        }
    }

    /// True for a variable-length array, and for whatever holds or points to one.
    pub fn is_variably_modified(&self) -> bool {
        matches!(self.kind, TypeKind::Array(_, Length::Variable(_)))
            || self.element().is_some_and(Type::is_variably_modified)
    }

    pub fn pointer_to(&self) -> Type {
        TypeKind::Pointer(Arc::new(self.clone())).into()
    }

    pub fn unqualified(&self) -> Type {
        Type { qualifiers: Qualifiers::default(), ..self.clone() }
    }

    pub fn constant(mut self) -> Type {
        self.qualifiers.is_const = true;
        self
    }

    /// `None` for a type that is incomplete or has a variable length.
    pub fn layout(&self, records: &[Record]) -> Option<Layout> {
        let natural = |size| Some(Layout { size, align: size });
        match &self.kind {
            TypeKind::Scalar(scalar) => natural(scalar.size()),
            TypeKind::Complex(part) => Some(Layout { size: 2 * part.size(), align: part.size() }),
            TypeKind::Pointer(_) => natural(8),
            TypeKind::Array(element, Length::Fixed(length, _)) => {
                let element = element.layout(records)?;
                Some(Layout { size: element.size.checked_mul(*length)?, ..element })
            }
            TypeKind::Record(id) => records[id.0 as usize].layout,
            TypeKind::Void | TypeKind::Array(..) | TypeKind::Function(_) | TypeKind::Opaque(_) => None,
        }
    }
}

impl Unit {
    /// Whether an object of this type has a pointer to data in it.
    pub fn holds_pointer(&self, ty: &Type) -> bool {
        match &ty.innermost().kind {
            TypeKind::Pointer(target) => !matches!(target.kind, TypeKind::Function(_)),
            TypeKind::Record(id) => {
                self[*id].layout.is_some() && self[*id].fields.iter().any(|field| self.holds_pointer(&field.ty))
            }
            _ => false,
        }
    }

    pub fn size_of(&self, ty: &Type) -> Option<u64> {
        Some(ty.layout(&self.records)?.size)
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl PartialEq for Length {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Length::Fixed(a, _), Length::Fixed(b, _)) => a == b,
            (Length::Variable(a), Length::Variable(b)) => a == b,
            (Length::Unknown, Length::Unknown) => true,
            _ => false,
        }
    }
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Self {
        Type { kind, qualifiers: Qualifiers::default(), alias: None, enumeration: None }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        TypeKind::Scalar(scalar).into()
    }
}
