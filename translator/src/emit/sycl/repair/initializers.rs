//! Designated initialisers, strings with no room for their zero, and compound literals that must outlive their expression.

use bstr::BString;

use super::Repair;
use super::jumps::assignable;
use crate::emit::c::{cat, list};
use crate::program::{Expr, ExprKind, Length, Span, Stmt, StmtKind, TypeKind};

/// Past this many zeros, an array keeps its designator, which Clang accepts with a warning.
const LONGEST_GAP: u64 = 16;

impl Repair<'_, '_> {
    /// C++ has only designators that name a member, all of a list's items, and in order.
    pub(super) fn order_items(&mut self, aggregate: &Expr) {
        let ExprKind::Aggregate(items) = &aggregate.kind else { return };
        let is_string = items.iter().all(|(_, item)| item.span == Span::NONE && item.ty.is_integer());
        let is_too_tight = is_string
            && matches!(aggregate.ty.kind, TypeKind::Array(_, Length::Fixed(room, _)) if room == items.len() as u64);
        let opens_list = |&token: &u32| self.word(token) == b"{";
        let start = (aggregate.span.start..aggregate.span.end).find(opens_list).unwrap_or(aggregate.span.start);
        if is_too_tight || (self.has_designator(aggregate) && !self.names_members_in_order(items)) {
            self.rewriter.replace(Span { start, end: aggregate.span.end }, self.in_order(aggregate));
        }
    }

    /// In C a compound literal lives to the end of its block, and in C++ only to the end of its expression. So one whose
    /// address is taken is copied to a variable, which is declared before `anchor`, the statement of a block around it.
    pub(super) fn lasting_literals(&mut self, stmt: &Stmt, anchor: Span) {
        let mut literals = Vec::new();
        for expr in stmt.expressions() {
            expr.walk(&mut |part| match &part.kind {
                ExprKind::AddressOf(literal)
                    if matches!(literal.kind, ExprKind::Aggregate(_) | ExprKind::Convert(_)) =>
                {
                    literals.push(&**literal)
                }
                ExprKind::Convert(literal)
                    if literal.ty.is_array() && matches!(literal.kind, ExprKind::Aggregate(_)) =>
                {
                    literals.push(&**literal)
                }
                _ => {}
            });
        }
        for literal in literals.into_iter().rev() {
            let name = self.namer.fresh("literal");
            let declaration = self.printer().declaration(&assignable(&literal.ty), &name);
            self.lines_before(anchor.start, cat![declaration, ";"]);
            if literal.ty.is_array() {
                self.rewriter.wrap(
                    literal.span,
                    cat!["(std::memcpy(", name, ", "],
                    cat![", sizeof ", name, "), ", name, ")"],
                );
            } else {
                self.rewriter.wrap(literal.span, cat!["(", name, " = "], ")");
            }
        }
        for child in stmt.children() {
            self.lasting_literals(child, if matches!(stmt.kind, StmtKind::Block(_)) { child.span } else { anchor });
        }
    }

    fn has_designator(&self, aggregate: &Expr) -> bool {
        aggregate.operands().into_iter().any(|item| match item.kind {
            ExprKind::Aggregate(_) if item.span == Span::NONE => self.has_designator(item),
            _ => item.span != Span::NONE && self.word(self.token_before(item)) == b"=",
        })
    }

    fn names_members_in_order(&self, items: &[(u64, Expr)]) -> bool {
        let is_named = |item: &Expr| {
            let equals = self.token_before(item);
            self.word(equals) == b"=" && self.word(equals - 2) == b"." && matches!(self.word(equals - 3), b"{" | b",")
        };
        items.iter().all(|(_, item)| item.span != Span::NONE && is_named(item))
            && items.is_sorted_by_key(|(_, item)| item.span)
    }

    fn token_before(&self, item: &Expr) -> u32 {
        (0..item.span.start).rfind(|&token| self.word(token) != b"(").unwrap_or(0)
    }

    fn in_order(&self, aggregate: &Expr) -> BString {
        let items = match &aggregate.kind {
            ExprKind::Aggregate(items) => items,
            &ExprKind::Int(letter @ 0..128) => return format!("'{}'", (letter as u8).escape_ascii()).into(),
            _ => return self.printer().assigned(aggregate),
        };
        let field = |position: u64| match aggregate.ty.kind {
            TypeKind::Record(id) => {
                Some(&self.unit[id].fields[position as usize].name[..]).filter(|name| !name.is_empty())
            }
            _ => None,
        };
        let uses_names = items.iter().all(|(position, _)| field(*position).is_some());
        let (mut printed, mut next) = (Vec::new(), 0);
        for (position, item) in items {
            let designator = match field(*position) {
                Some(name) if uses_names => format!(".{} = ", self.names.spell(name)),
                _ if position - next > LONGEST_GAP && aggregate.ty.is_array() => format!("[{position}] = "),
                _ => {
                    let is_number =
                        aggregate.ty.element().is_some_and(|ty| ty.is_arithmetic() && ty.enumeration.is_none());
                    printed.extend((next..*position).map(|_| BString::from(if is_number { "0" } else { "{}" })));
                    String::new()
                }
            };
            let value = if item.span == Span::NONE { self.in_order(item) } else { self.rewriter.text(item.span) };
            let is_comma = matches!(item.unconverted().kind, ExprKind::Comma(..));
            printed.push(if is_comma { cat![designator, "(", value, ")"] } else { cat![designator, value] });
            next = position + 1;
        }
        cat!["{", list(printed), "}"]
    }
}
