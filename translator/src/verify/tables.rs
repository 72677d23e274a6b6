//! Describes C's types to the checks, as the table `types` of `c/state.h`.

use std::collections::BTreeMap;

use crate::emit::c::string_literal;
use crate::program::{RecordId, Scalar, Type, TypeKind, Unit};

#[derive(Debug, Default)]
pub struct Types {
    rows: Vec<String>,
    /// The present unit's, which also ends the recursion of a struct that points to itself.
    records: BTreeMap<RecordId, usize>,
    pub has_floats: bool,
}

impl Types {
    pub fn start_unit(&mut self) {
        self.records.clear();
    }

    pub fn table(&self) -> String {
        let rows: String = self.rows.iter().map(|row| format!("    {{{row}}},\n")).collect();
        format!("static const struct type types[] = {{\n{rows}    {{OPAQUE}}\n}};\n")
    }

    /// The type's row. Unions and types of unknown size are opaque: their bytes are not compared.
    pub fn index(&mut self, unit: &Unit, ty: &Type) -> usize {
        let Some(size) = unit.size_of(ty).filter(|&size| size > 0) else { return self.add("OPAQUE, 1".into()) };
        let row = match &ty.kind {
            TypeKind::Scalar(scalar) => {
                self.has_floats |= *scalar == Scalar::Float;
                let integer = if scalar.is_signed() { "SIGNED" } else { "UNSIGNED" };
                format!("{}, {size}", if scalar.is_float() { "REAL" } else { integer })
            }
            TypeKind::Complex(part) => format!("ARRAY, {size}, {}", self.index(unit, &(*part).into())),
            TypeKind::Pointer(target) => format!("POINTER, {size}, {}, 1", self.index(unit, target)),
            TypeKind::Array(element, _) => {
                format!("ARRAY, {size}, {}, {}", self.index(unit, element), u8::from(holds_pointers(unit, element)))
            }
            TypeKind::Record(id) if !unit[*id].is_union => return self.record(unit, ty, *id, size),
            _ => format!("OPAQUE, {size}"),
        };
        self.add(row)
    }

    fn record(&mut self, unit: &Unit, ty: &Type, id: RecordId, size: u64) -> usize {
        if let Some(&index) = self.records.get(&id) {
            return index;
        }
        let index = self.rows.len();
        self.rows.push(String::new());
        self.records.insert(id, index);
        let describe = |field: &crate::program::Field| {
            format!("{{{}, {}, {}}}, ", string_literal(&field.name), field.offset, self.index(unit, &field.ty))
        };
        let fields: String = unit[id].fields.iter().map(describe).collect();
        let has_pointers = u8::from(holds_pointers(unit, ty));
        self.rows[index] = format!("RECORD, {size}, 0, {has_pointers}, (const struct field[]){{{fields}{{0}}}}");
        index
    }

    fn add(&mut self, row: String) -> usize {
        self.rows.iter().position(|known| *known == row).unwrap_or_else(|| {
            self.rows.push(row);
            self.rows.len() - 1
        })
    }
}

fn holds_pointers(unit: &Unit, ty: &Type) -> bool {
    match &ty.innermost().kind {
        TypeKind::Pointer(_) => true,
        TypeKind::Record(id) => unit[*id].fields.iter().any(|field| holds_pointers(unit, &field.ty)),
        _ => false,
    }
}
