//! Structs, unions and enums, laid out as GCC does on the System V ABIs.

use bstr::ByteSlice;
use lang_c::ast::{EnumType, StructDeclaration, StructField, StructKind, StructType};
use lang_c::span::Node;

use super::Typer;
use super::scopes::{Symbol, Tag};
use crate::parse::outline::tag_body;
use crate::parse::tokens::{Keyword, PRAGMA, Tokens, span};
use crate::program::{BitField, Field, Layout, Length, Record, RecordId, Scalar, Span, Type, TypeKind};

/// What attributes ask of a record or a member.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    is_packed: bool,
    pub alignment: Option<u64>,
}

struct Member {
    name: String,
    ty: Type,
    width: Option<u64>,
    placement: Placement,
}

impl Typer<'_, '_> {
    pub(super) fn record(&mut self, record: &Node<StructType>) -> Type {
        let StructType { kind, identifier, declarations } = &record.node;
        let (tag, whole) = (identifier.as_ref().map(|name| self.word(name)), self.span(record));
        let declares_tag = declarations.is_some() || self.tokens.word(whole.end) == ";";
        let earlier =
            tag.and_then(|tag| if declares_tag { self.scopes.innermost_tag(tag) } else { self.scopes.tag(tag) });
        let id = match earlier {
            // A second definition is an error, and could make a record that contains itself.
            Some(&Tag::Record(id)) if declarations.is_none() || self.fields(id).is_empty() => id,
            _ => {
                let id = RecordId(self.program.records.len() as u32);
                let (is_union, name) = (kind.node == StructKind::Union, tag.map(str::to_owned));
                let new = Record { tag: name, typedef: None, is_union, fields: Vec::new(), layout: None, span: whole };
                self.program.records.push(new);
                tag.into_iter().for_each(|tag| self.scopes.declare_tag(tag, Tag::Record(id)));
                id
            }
        };
        if let Some(declarations) = declarations {
            let mut members = Vec::new();
            self.open_records += 1;
            for declaration in declarations {
                if let StructDeclaration::Field(field) = &declaration.node {
                    self.members(field, &mut members);
                }
            }
            self.open_records -= 1;
            self.note_tag_definition(whole);
            let placement = self.tag_placement(self.map.token(record));
            self.lay_out(id, members, placement, whole);
        }
        TypeKind::Record(id).into()
    }

    pub(super) fn enumeration(&mut self, enumeration: &Node<EnumType>) -> Type {
        use Scalar::*;
        let EnumType { identifier, enumerators } = &enumeration.node;
        let tag = identifier.as_ref().map(|name| self.word(name));
        if let (Some(Tag::Enum(ty)), []) = (tag.and_then(|tag| self.scopes.tag(tag)), &enumerators[..]) {
            return ty.clone();
        }
        self.note_tag_definition(self.span(enumeration));
        let identity = Some(self.map.token(enumeration));
        let holds = |scalar: Scalar, value| scalar.wrap(value) == value;
        let (mut next, mut least, mut greatest) = (0, 0, 0);
        for enumerator in enumerators {
            let value = enumerator.node.expression.as_ref().map_or(Some(next), |value| self.required_constant(value));
            let value = value.unwrap_or(next);
            let scalar = [Int, UInt, Long].into_iter().find(|&scalar| holds(scalar, value)).unwrap_or(ULong);
            self.scopes.declare(
                self.word(&enumerator.node.identifier),
                Symbol::Enumerator(value, Type { enumeration: identity, ..scalar.into() }),
            );
            (next, least, greatest) = (value + 1, value.min(least), value.max(greatest));
        }
        let narrowest = if self.tag_placement(self.map.token(enumeration)).is_packed { 0 } else { 4 };
        let candidates = [UChar, SChar, UShort, Short, UInt, Int, ULong].into_iter().skip(narrowest);
        let scalar = { candidates }.find(|&scalar| holds(scalar, least) && holds(scalar, greatest)).unwrap_or(Long);
        let ty = Type { alias: tag.map(|tag| format!("enum {tag}").into()), enumeration: identity, ..scalar.into() };
        tag.into_iter().for_each(|tag| self.scopes.declare_tag(tag, Tag::Enum(ty.clone())));
        ty
    }

    pub(super) fn fields(&self, id: RecordId) -> &[Field] {
        &self.program.records[id.0 as usize].fields
    }

    /// The positions that lead to a field, through any anonymous members.
    pub(super) fn field_path(&self, ty: &Type, name: &str) -> Option<Vec<usize>> {
        let TypeKind::Record(id) = ty.kind else { return None };
        self.fields(id).iter().enumerate().find_map(|(position, field)| match &field.name[..] {
            "" => Some([vec![position], self.field_path(&field.ty, name)?].concat()),
            _ => (field.name == name).then(|| vec![position]),
        })
    }

    /// Reads the outermost attributes in `range`.
    pub(super) fn placement(&mut self, range: Span) -> Placement {
        let mut placement = Placement::default();
        for attribute in self.tokens.attributes(range) {
            let alignment = match (attribute.name, attribute.arguments) {
                ("aligned", None) => Some(16),
                ("aligned" | "Alignas", Some(arguments)) => self.requested_alignment(arguments),
                (name, _) => {
                    placement.is_packed |= name == "packed";
                    None
                }
            };
            placement.alignment = placement.alignment.max(alignment.filter(|bytes| bytes.is_power_of_two()));
        }
        placement
    }

    fn requested_alignment(&mut self, arguments: Span) -> Option<u64> {
        let first = arguments.start;
        let names_type = self.scopes.is_typedef(self.tokens.word(first))
            || self.tokens.keyword(first).is_some_and(|keyword| keyword != Keyword::Other);
        let value = self.expression_at(if names_type { span(first - 2, arguments.end + 1) } else { arguments })?;
        self.constant(&value)?.try_into().ok()
    }

    /// The attributes before and after the body of the `struct`, `union` or `enum` at `keyword`.
    fn tag_placement(&mut self, keyword: u32) -> Placement {
        let Some(body) = tag_body(self.tokens, keyword) else { return Placement::default() };
        self.placement(span(keyword, self.tokens.skip_decorations(self.tokens.after(body))))
    }

    fn members(&mut self, field: &Node<StructField>, members: &mut Vec<Member>) {
        let base = self.specifier_qualifiers(&field.node.specifiers);
        let start = self.span(field).start;
        let parts = self.tokens.list(span(start, self.tokens.find(start, ";")));
        let Some(first) = field.node.declarators.first() else {
            if matches!(base.kind, TypeKind::Record(id) if self.program.records[id.0 as usize].tag.is_none()) {
                members.push(Member { name: String::new(), ty: base, width: None, placement: Placement::default() });
            }
            return;
        };
        let shared = self.placement(span(start, self.map.token(first)));
        for (declarator, part) in field.node.declarators.iter().zip(parts) {
            let own = self.placement(span(self.map.token(declarator), part.end));
            let declared = self.declarator(base.clone(), declarator.node.declarator.as_ref());
            let name = declared.name.map_or("", |name| self.tokens.word(name));
            if self.is_incomplete_record(declared.ty.innermost()) {
                self.reject(part, format!("the member `{name}` has an incomplete type"));
                continue;
            }
            let width = declarator.node.bit_width.as_ref().and_then(|width| self.required_constant(width));
            let of_typedef =
                declared.ty.innermost().alias.as_ref().and_then(|alias| self.typedef_alignments.get(alias));
            let alignment = shared.alignment.max(own.alignment).max(of_typedef.copied());
            let placement = Placement { is_packed: shared.is_packed || own.is_packed, alignment };
            let width = width.map(|width| width.clamp(0, 64) as u64);
            members.push(Member { name: name.to_owned(), ty: declared.ty, width, placement });
        }
    }

    fn is_incomplete_record(&self, ty: &Type) -> bool {
        matches!(ty.kind, TypeKind::Record(id) if self.fields(id).is_empty() && ty.layout(&self.program.records).is_none())
            && !self.lacks_declarations
    }

    fn lay_out(&mut self, id: RecordId, members: Vec<Member>, outer: Placement, whole: Span) {
        let pack = self.packing.iter().rfind(|(pragma, _)| *pragma < whole.start).and_then(|(_, pack)| *pack);
        let is_union = self.program.records[id.0 as usize].is_union;
        let (mut fields, mut is_known, mut align) = (Vec::new(), true, outer.alignment.unwrap_or(1));
        // In bits.
        let mut end = 0u128;
        for Member { name, ty, width, placement } in members {
            let natural = match &ty.kind {
                TypeKind::Array(element, Length::Unknown) => {
                    element.layout(&self.program.records).map(|layout| Layout { size: 0, ..layout })
                }
                _ => ty.layout(&self.program.records),
            };
            is_known &= natural.is_some();
            let natural = natural.unwrap_or(Layout { size: 1, align: 1 });
            let is_packed = outer.is_packed || placement.is_packed;
            let own_align = if is_packed { 1 } else { natural.align }.max(placement.alignment.unwrap_or(1));
            let own_align = own_align.min(pack.unwrap_or(u64::MAX));
            let (free, unit) = (if is_union { 0 } else { end }, 8 * u128::from(natural.size));
            let start = match width.map(u128::from) {
                None => free.next_multiple_of(8 * u128::from(own_align)),
                Some(0) => free.next_multiple_of(unit.max(1)),
                Some(width) if is_packed || pack.is_some() || free % unit.max(1) + width <= unit => free,
                Some(_) => free.next_multiple_of(unit.max(1)),
            };
            end = end.max(start + width.map_or(unit, u128::from));
            if width.is_some() && name.is_empty() {
                continue;
            }
            align = align.max(own_align);
            let first = if width.is_some() { start % unit.max(1) } else { 0 };
            let bits = width.map(|width| BitField { first: first as u32, width: width as u32 });
            fields.push(Field { name, ty, offset: ((start - first) / 8) as u64, bits });
        }
        let size = u64::try_from(end.div_ceil(8).next_multiple_of(align.into())).ok().filter(|_| is_known);
        let record = &mut self.program.records[id.0 as usize];
        (record.fields, record.layout, record.span) = (fields, size.map(|size| Layout { size, align }), whole);
    }
}

/// Each `#pragma pack`, and the greatest alignment that it leaves in force.
pub fn packing(tokens: &Tokens) -> Vec<(u32, Option<u64>)> {
    let (mut changes, mut saved, mut current) = (Vec::new(), Vec::new(), None);
    for token in (0..tokens.all().end).filter(|&token| tokens.word(token) == PRAGMA) {
        let text = tokens.text.token(token).to_str_lossy();
        let words: Vec<_> = text.split(['(', ')', ',', ' ', '\t']).filter(|word| !word.is_empty()).collect();
        let ["pack", arguments @ ..] = &words[..] else { continue };
        match arguments.first() {
            None => current = None,
            Some(&"push") => saved.push(current),
            Some(&"pop") => current = saved.pop().flatten(),
            Some(_) => {}
        }
        if let Some(bytes) = arguments.last().and_then(|bytes| bytes.parse::<u64>().ok()) {
            current = bytes.is_power_of_two().then_some(bytes);
        }
        changes.push((token, current));
    }
    changes
}
