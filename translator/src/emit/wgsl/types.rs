//! The WGSL types of C's values.
//!
//! A type is *native* if its values have C's layout, so that memory can be an array of them. A record that is not, such
//! as a union or a struct with a `char`, is an array of words even in a variable.

use super::names;
use super::printer::{Printer, braced};
use super::value::{Repr, Value};
use crate::program::{Length, RecordId, Scalar, Type, TypeKind};

#[derive(Clone)]
pub struct Struct {
    pub name: String,
    /// `None` for an array of words.
    pub members: Option<Vec<String>>,
}

/// A pointer is an address here; only the variables and values that have a root hold offsets.
pub fn repr_of(ty: &Type) -> Repr {
    match ty.kind {
        TypeKind::Scalar(scalar) => scalar_repr(scalar),
        TypeKind::Complex(Scalar::Float) => Repr::C32,
        TypeKind::Complex(_) => Repr::C64,
        TypeKind::Pointer(_) => Repr::U64,
        _ => Repr::Composite,
    }
}

pub fn scalar_repr(scalar: Scalar) -> Repr {
    match scalar {
        Scalar::Bool => Repr::Bool,
        Scalar::UInt => Repr::U32,
        Scalar::Long | Scalar::LongLong => Repr::I64,
        Scalar::ULong | Scalar::ULongLong => Repr::U64,
        Scalar::Float => Repr::F32,
        Scalar::Double | Scalar::LongDouble => Repr::F64,
        _ => Repr::I32,
    }
}

impl Printer<'_> {
    pub fn type_name(&mut self, ty: &Type) -> String {
        match &ty.kind {
            TypeKind::Complex(part) if !part.is_float() => self.refuse("a complex integer").to_string(),
            TypeKind::Scalar(_) | TypeKind::Complex(_) | TypeKind::Pointer(_) => repr_of(ty).name().to_owned(),
            TypeKind::Array(element, Length::Fixed(length, _)) => {
                format!("array<{}, {}>", self.type_name(element), length.max(&1))
            }
            TypeKind::Record(id) => self.record(*id).name,
            TypeKind::Array(..) => self.refuse("a private array whose length is not a constant").to_string(),
            TypeKind::Opaque(name) => self.refuse(format!("a value of type `{name}`")).to_string(),
            TypeKind::Void | TypeKind::Function(_) => self.refuse("a value with no size").to_string(),
        }
    }

    pub fn zero(&mut self, ty: &Type) -> Value {
        match repr_of(ty) {
            Repr::Composite => Value::call(&self.type_name(ty), &[], Repr::Composite),
            repr => Value::int(0, repr),
        }
    }

    pub fn size_of(&mut self, ty: &Type) -> u64 {
        // GNU C steps a `void *` by bytes.
        let size = if ty.kind == TypeKind::Void { Some(1) } else { self.unit.size_of(ty) };
        size.unwrap_or_else(|| {
            self.refuse("an object whose size is not a constant");
            1
        })
    }

    pub fn align_of(&self, ty: &Type) -> u64 {
        ty.innermost().layout(&self.unit.records).map_or(1, |layout| layout.align)
    }

    /// The alignment that WGSL gives a native type.
    pub fn native_align(&self, ty: &Type) -> Option<u64> {
        match &ty.kind {
            TypeKind::Scalar(scalar) => Some(scalar.size()).filter(|size| matches!(size, 4 | 8)),
            TypeKind::Complex(part @ (Scalar::Float | Scalar::Double)) => Some(2 * part.size()),
            TypeKind::Pointer(_) => Some(8),
            TypeKind::Array(element, Length::Fixed(1.., _)) => self.native_align(element),
            TypeKind::Record(id) => {
                let record = &self.unit[*id];
                let (mut end, mut align) = (0_u64, 1);
                for field in &record.fields {
                    let own = self.native_align(&field.ty)?;
                    if field.bits.is_some() || field.offset != end.next_multiple_of(own) {
                        return None;
                    }
                    end = field.offset + self.unit.size_of(&field.ty)?;
                    align = align.max(own);
                }
                (end > 0 && end <= i32::MAX as u64 && record.layout?.size == end.next_multiple_of(align))
                    .then_some(align)
            }
            _ => None,
        }
    }

    /// True if the type's WGSL value is or holds an array.
    pub fn holds_array(&self, ty: &Type) -> bool {
        match ty.kind {
            TypeKind::Record(id) => {
                self.native_align(ty).is_none() || self.unit[id].fields.iter().any(|field| self.holds_array(&field.ty))
            }
            _ => ty.is_array(),
        }
    }

    /// Declares the record's WGSL type when it is first needed.
    pub fn record(&mut self, id: RecordId) -> Struct {
        if let Some(known) = self.structs.get(&id) {
            return known.clone();
        }
        let (record, ty) = (&self.unit[id], TypeKind::Record(id).into());
        let name = self.names.global(record.typedef.as_deref().or(record.tag.as_deref()).unwrap_or("Record"));
        let members = if self.native_align(&ty).is_some() {
            let (mut members, mut lines) = (Vec::new(), Vec::new());
            for field in &record.fields {
                let member = names::member(&field.name, &members);
                lines.push(format!("{member}: {},", self.type_name(&field.ty)));
                members.push(member);
            }
            self.types.push(braced(&format!("struct {name}"), lines).join("\n"));
            Some(members)
        } else {
            let words = words(self.size_of(&ty));
            self.types.push(format!("alias {name} = {words};"));
            None
        };
        self.structs.entry(id).or_insert(Struct { name, members }).clone()
    }
}

/// An array of words that holds `size` bytes.
pub fn words(size: u64) -> String {
    format!("array<u32, {}>", size.div_ceil(4).max(1))
}
