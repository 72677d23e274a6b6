//! Finds or makes the borrower's version of each of a lender's structs and unions.

use super::copy::Borrower;
use super::reach::qualified;
use crate::program::{Field, Length, Record, RecordId, Span, Type, TypeKind};

impl Borrower<'_> {
    pub fn record(&mut self, id: RecordId) -> RecordId {
        let (units, lender) = (self.units, self.lender);
        if let Some(&known) = self.record_ids.get(&(lender, id)) {
            return known;
        }
        let original = &units[lender][id];
        let own = (0..units[self.home].records.len() as u32).map(|own| ((self.home, RecordId(own)), RecordId(own)));
        let from_others = self.record_ids.iter().filter(|((other, _), _)| *other != lender);
        let candidates = own.chain(from_others.map(|(&source, &id)| (source, id)));
        let place = |unit: usize, record: &Record| {
            let location = units[unit].text.locate(record.span);
            (location.file.path.file_name().map(ToOwned::to_owned), location.range)
        };
        let twin = candidates
            .filter(|&((unit, other), _)| are_alike(original, &units[unit][other]))
            .min_by_key(|&((unit, other), _)| place(unit, &units[unit][other]) != place(lender, original));
        let own_id = twin.map(|(_, own_id)| own_id).unwrap_or_else(|| {
            let name = original.tag.as_ref().or(original.typedef.as_ref()).map_or("record", String::as_str);
            let tag = (!is_anonymous_member(&units[lender].records, id))
                .then(|| self.names.fresh(&qualified(&units[lender], name)));
            let is_union = original.is_union;
            self.loan.records.push(Record {
                tag,
                typedef: None,
                is_union,
                fields: vec![],
                layout: None,
                span: Span::NONE,
            });
            RecordId(self.loan.records.len() as u32 - 1)
        });
        self.record_ids.insert((lender, id), own_id);
        let record = &mut self.loan.records[own_id.0 as usize];
        if twin.is_none() || record.layout.is_none() && original.layout.is_some() {
            record.layout = original.layout;
            let fields =
                original.fields.iter().map(|field| Field { ty: self.ty(&field.ty), ..field.clone() }).collect();
            self.loan.records[own_id.0 as usize].fields = fields;
            self.loan.links.records.push(own_id);
        }
        own_id
    }
}

/// Whether two declarations, in the borrower's terms, can be of one thing.
pub fn agree(a: &Type, b: &Type) -> bool {
    match (&a.kind, &b.kind) {
        (TypeKind::Array(_, Length::Fixed(m, _)), TypeKind::Array(_, Length::Fixed(n, _))) if m != n => false,
        (TypeKind::Array(a, _), TypeKind::Array(b, _)) | (TypeKind::Pointer(a), TypeKind::Pointer(b)) => agree(a, b),
        (TypeKind::Function(f), TypeKind::Function(g)) => {
            agree(&f.result, &g.result)
                && f.parameters.len() == g.parameters.len()
                && f.parameters.iter().zip(&g.parameters).all(|(a, b)| agree(a, b))
        }
        _ => a == b,
    }
}

/// C's rule for records of two files, but that members which lead to other records are only compared by their places.
fn are_alike(a: &Record, b: &Record) -> bool {
    fn leads_to_record(ty: &Type) -> bool {
        matches!(ty.kind, TypeKind::Record(_) | TypeKind::Function(_)) || ty.element().is_some_and(leads_to_record)
    }
    let is_same_field = |(a, b): (&Field, &Field)| {
        (&a.name, a.offset, a.bits) == (&b.name, b.offset, b.bits)
            && (a.ty == b.ty || leads_to_record(&a.ty) && leads_to_record(&b.ty))
    };
    let is_same_shape =
        a.layout == b.layout && a.fields.len() == b.fields.len() && a.fields.iter().zip(&b.fields).all(is_same_field);
    (&a.tag, a.is_union) == (&b.tag, b.is_union)
        && (is_same_shape || a.tag.is_some() && (a.fields.is_empty() || b.fields.is_empty()))
}

fn is_anonymous_member(records: &[Record], id: RecordId) -> bool {
    let mut fields = records.iter().flat_map(|record| &record.fields);
    fields.any(|field| field.name.is_empty() && field.ty.kind == TypeKind::Record(id))
}
