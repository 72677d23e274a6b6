//! Initialisers. A cursor walks the object's members: a designator moves it, and a missing brace makes it descend.

use std::collections::BTreeMap;
use std::sync::Arc;

use lang_c::ast::{Designator, Initializer, InitializerListItem};
use lang_c::span::Node;

use super::{Typer, is_opaque, opaque, typed, unknown};
use crate::program::{Expr, ExprKind, Length, Span, Type, TypeKind, build};

/// The most elements that GNU's `[first ... last] =` may set.
const LONGEST_RANGE: u64 = 1 << 20;

/// The aggregates that enclose the member to be initialised next, from the outside in, and its position in each.
type Cursor = Vec<(Type, u64)>;

#[derive(Clone)]
enum Tree {
    Value(Expr),
    Members(BTreeMap<u64, Tree>),
}

impl Typer<'_, '_> {
    /// A value of type `ty`, whose length is completed if it was unknown.
    pub(super) fn initializer(&mut self, ty: &Type, initializer: &Node<Initializer>) -> Expr {
        match &initializer.node {
            Initializer::List(items) => {
                // lang-c counts a declarator's `=` in.
                let end = self.span(initializer).end;
                self.braced(ty, items, Span { start: self.tokens.partner(end - 1), end })
            }
            Initializer::Expression(expression) => {
                let value = self.expression(expression);
                self.whole_value(ty, value)
            }
        }
    }

    pub(super) fn braced(&mut self, ty: &Type, items: &[Node<InitializerListItem>], span: Span) -> Expr {
        if is_opaque(ty) {
            let values = items.iter().map(|item| self.initializer(&unknown(), &item.node.initializer)).collect();
            return opaque("a value of a type that only the host has", values, ty.clone(), span);
        }
        if !ty.is_aggregate() {
            let first = items.first().map(|item| self.initializer(ty, &item.node.initializer));
            return first.unwrap_or_else(|| build::convert(build::int(0), ty.clone()));
        }
        let mut tree = Tree::Members(BTreeMap::new());
        let mut cursor = vec![(ty.clone(), 0)];
        for item in items {
            let repeats = self.designate(&mut cursor, &item.node.designation);
            let value = match (&item.node.initializer.node, self.member_type(&cursor)) {
                // GCC ignores excess elements too.
                (_, None) => continue,
                (Initializer::List(_), Some(member)) => self.initializer(&member, &item.node.initializer),
                (Initializer::Expression(expression), Some(_)) => {
                    let value = self.expression(expression);
                    if items.len() == 1 && is_string_for(ty, &value) {
                        return Expr { span, ..self.whole_value(ty, value) };
                    }
                    self.descend(&mut cursor, value)
                }
            };
            if let Some((depth, count)) = repeats {
                for _ in 0..count {
                    self.store(&mut tree, &cursor, value.clone());
                    cursor[depth].1 += 1;
                }
            }
            self.store(&mut tree, &cursor, value);
            self.advance(&mut cursor);
        }
        Expr { span, ..self.aggregate(tree, ty) }
    }

    fn whole_value(&mut self, ty: &Type, value: Expr) -> Expr {
        match (&value.kind, &ty.kind) {
            (ExprKind::String(bytes), TypeKind::Array(element, length)) if is_string_for(ty, &value) => {
                let room = if let Length::Fixed(room, _) = length { *room } else { bytes.len() as u64 + 1 };
                let letter = |&byte: &u8| build::convert(build::int(byte.into()), (**element).clone());
                typed(
                    ExprKind::Aggregate((0..room).zip(bytes.iter().map(letter)).collect()),
                    completed(ty, room),
                    value.span,
                )
            }
            (_, TypeKind::Array(_, Length::Unknown)) if value.ty.is_array() => value,
            (_, TypeKind::Array(..)) if value.ty.is_array() => Expr { ty: ty.clone(), ..value },
            _ => self.assigned(value, ty),
        }
    }

    /// Moves the cursor to what the designators name. For a range, returns its depth and how often it repeats.
    fn designate(&mut self, cursor: &mut Cursor, designators: &[Node<Designator>]) -> Option<(usize, u64)> {
        let mut ty = cursor[0].0.clone();
        let (mut path, mut repeats) = (Cursor::new(), None);
        for designator in designators {
            let mut index = |index| self.required_constant(index).and_then(|index| u64::try_from(index).ok());
            let positions = match &designator.node {
                Designator::Member(name) => {
                    let found = self.field_path(&ty, self.word(name));
                    found.map(|positions| positions.into_iter().map(|position| position as u64).collect())
                }
                Designator::Index(position) => index(position).map(|position| vec![position]),
                Designator::Range(range) => {
                    index(&range.node.from).zip(index(&range.node.to)).and_then(|(first, last)| {
                        repeats = Some((path.len(), last.checked_sub(first).filter(|&count| count < LONGEST_RANGE)?));
                        Some(vec![first])
                    })
                }
            };
            let is_found = positions.is_some_and(|positions| {
                positions.into_iter().all(|position| {
                    path.push((ty.clone(), position));
                    self.member_type(&path).map(|member| ty = member).is_some()
                })
            });
            if !is_found {
                let span = self.span(designator);
                self.reject(
                    span,
                    format!("`{}` is not a part of this object that can be initialised", self.quote(span)),
                );
                return None;
            }
        }
        if !path.is_empty() {
            *cursor = path;
        }
        repeats
    }

    /// Enters aggregates until the cursor is at a member that `value` can initialise, and converts it.
    fn descend(&mut self, cursor: &mut Cursor, value: Expr) -> Expr {
        while let Some(member) = self.member_type(cursor) {
            let is_whole = member == value.ty || is_string_for(&member, &value) || is_opaque(&value.ty);
            if is_whole || !member.is_aggregate() || cursor.iter().any(|(outer, _)| *outer == member) {
                return self.whole_value(&member, value);
            }
            cursor.push((member, 0));
        }
        value
    }

    fn advance(&self, cursor: &mut Cursor) {
        while let Some((ty, position)) = cursor.last_mut() {
            *position = if self.is_union(ty) { u64::MAX } else { position.saturating_add(1) };
            if cursor.len() == 1 || self.member_type(cursor).is_some() {
                return;
            }
            cursor.pop();
        }
    }

    /// `None` past the last member.
    fn member_type(&self, cursor: &[(Type, u64)]) -> Option<Type> {
        let (ty, position) = cursor.last()?;
        match &ty.kind {
            TypeKind::Array(_, Length::Fixed(length, _)) if position >= length => None,
            TypeKind::Array(element, _) if *position < u64::MAX => Some((**element).clone()),
            TypeKind::Record(id) => Some(self.fields(*id).get(usize::try_from(*position).ok()?)?.ty.clone()),
            _ => None,
        }
    }

    fn is_union(&self, ty: &Type) -> bool {
        matches!(ty.kind, TypeKind::Record(id) if self.program.records[id.0 as usize].is_union)
    }

    fn store(&self, tree: &mut Tree, path: &[(Type, u64)], value: Expr) {
        let [(ty, position), rest @ ..] = path else { return *tree = Tree::Value(value) };
        if self.member_type(&path[..1]).is_none() {
            return;
        }
        let mut members = match std::mem::replace(tree, Tree::Members(BTreeMap::new())) {
            Tree::Members(members) => members,
            Tree::Value(Expr { kind: ExprKind::Aggregate(items), .. }) => {
                items.into_iter().map(|(position, item)| (position, Tree::Value(item))).collect()
            }
            Tree::Value(_) => BTreeMap::new(),
        };
        if self.is_union(ty) {
            members.retain(|other, _| other == position);
        }
        self.store(members.entry(*position).or_insert(Tree::Members(BTreeMap::new())), rest, value);
        *tree = Tree::Members(members);
    }

    fn aggregate(&self, tree: Tree, ty: &Type) -> Expr {
        let members = match tree {
            Tree::Value(value) => return value,
            Tree::Members(members) => members,
        };
        let length = members.last_key_value().map_or(0, |(position, _)| position + 1);
        let item =
            |(position, tree)| Some((position, self.aggregate(tree, &self.member_type(&[(ty.clone(), position)])?)));
        build::expr(ExprKind::Aggregate(members.into_iter().filter_map(item).collect()), completed(ty, length))
    }
}

fn is_string_for(ty: &Type, value: &Expr) -> bool {
    let is_string = matches!(value.kind, ExprKind::String(_) | ExprKind::Opaque(..)) && value.ty.is_array();
    let size = |ty: &Type| Some(ty.element()?.scalar().filter(|scalar| !scalar.is_float())?.size());
    is_string && ty.is_array() && size(ty).is_some() && size(ty) == size(&value.ty)
}

fn completed(ty: &Type, length: u64) -> Type {
    match &ty.kind {
        TypeKind::Array(element, Length::Unknown) => {
            TypeKind::Array(Arc::clone(element), Length::Fixed(length, None)).into()
        }
        _ => ty.clone(),
    }
}
