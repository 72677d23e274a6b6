//! Prints a region's roots and their shapes, as accport_managed.h takes them.

use bstr::BString;

use super::{Code, Precedence, Printer, Writer, cat, describe, list, string_literal};
use crate::plan::{Reach, Root};
use crate::program::{RecordId, Span, Type, TypeKind};

impl Printer<'_> {
    /// Declares the tables for the site at `site`, and gives the call that searches from them.
    pub fn reach(&self, out: &mut Writer, reach: &Reach, site: Span) -> BString {
        let mut shapes = Shapes { printer: self, site, rows: vec![vec!["0".into()]], known: Vec::new(), length: 1 };
        out.open("const accport_root accport_roots[] =");
        for Root { base, section, is_written } in &reach.roots {
            let name = string_literal(describe(self.unit, base).trim_start_matches('&')).into();
            let range = section.iter().flat_map(|range| [self.assigned(&range.first), self.assigned(&range.count)]);
            let shape = base.ty.element().filter(|_| reach.follows_pointers).map_or(0, |element| shapes.of(element));
            let flags = [usize::from(*is_written), shape].map(|number| number.to_string().into());
            let arguments = [name, self.operand(base, Precedence::Assignment)].into_iter().chain(range).chain(flags);
            let form = if section.is_some() { "ACCPORT_SECTION_ROOT" } else { "ACCPORT_ROOT" };
            out.wrapped(cat![Code::call(form, arguments).text, ","]);
        }
        out.close(";");
        out.open("static const unsigned long accport_shapes[] =");
        shapes.rows.iter().for_each(|row| out.wrapped(cat![list(row), ","]));
        out.close(";");
        let (count, writes) = (reach.roots.len(), u8::from(reach.writes_anywhere));
        format!("accport_reach({count}, accport_roots, accport_shapes, {writes})").into()
    }
}

struct Shapes<'a> {
    printer: &'a Printer<'a>,
    site: Span,
    rows: Vec<Vec<BString>>,
    known: Vec<(Type, usize)>,
    /// The count of numbers in the rows.
    length: usize,
}

impl Shapes<'_> {
    fn of(&mut self, ty: &Type) -> usize {
        let (unit, ty) = (self.printer.unit, ty.innermost());
        if !unit.holds_pointer(ty) {
            return 0;
        }
        if let Some(&(_, shape)) = self.known.iter().find(|(known, _)| known == ty) {
            return shape;
        }
        // A struct may lead back to itself, so its place is settled before its members are.
        let (shape, row) = (self.length, self.rows.len());
        self.known.push((ty.clone(), shape));
        self.rows.push(Vec::new());
        self.rows[row] = match (&ty.kind, ty.element()) {
            (TypeKind::Record(id), _) => self.record(ty, *id),
            (_, target) => {
                self.length += 3;
                vec!["sizeof(void *)".into(), "0".into(), target.map_or(0, |it| self.of(it)).to_string().into()]
            }
        };
        shape
    }

    /// Sizes are spelt with the type where it has a name here, since they may depend on macros.
    fn record(&mut self, ty: &Type, id: RecordId) -> Vec<BString> {
        let unit = self.printer.unit;
        let (record, size) = (&unit[id], |ty| unit.size_of(ty).unwrap_or(0));
        let fields: Vec<_> = record.fields.iter().filter(|field| unit.holds_pointer(&field.ty)).collect();
        self.length += 2 + 3 * fields.len();
        let is_named = (record.tag.is_some() || record.typedef.is_some()) && record.span.end <= self.site.start;
        let name = is_named.then(|| self.printer.type_name(&ty.kind.clone().into()));
        let whole = name.as_ref().map_or(size(ty).to_string().into(), |name| cat!["sizeof(", name, ")"]);
        let members = fields.iter().map(|field| {
            let shape = self.of(&field.ty).to_string();
            match name.as_ref().filter(|_| !field.name.is_empty() && size(&field.ty) > 0) {
                Some(name) => {
                    let member = self.printer.hooks.identifier(&field.name);
                    cat!["ACCPORT_SHAPE_OF(", name, ", ", member, ", ", shape, ")"]
                }
                None => format!("{}, {}, {shape}", field.offset, size(&field.ty)).into(),
            }
        });
        [whole, fields.len().to_string().into()].into_iter().chain(members).collect()
    }
}
