//! Reductions into structs. A clause that names a whole struct reduces each member by itself.

use super::region::Scheduler;
use crate::analysis::Reduction;
use crate::program::{Expr, ExprKind, Stmt, TypeKind};

impl Scheduler<'_> {
    /// The reductions, with one for each member that `body` uses in place of one for a struct. `None` if a target is
    /// then neither a number nor an array of numbers that work-items can have copies of.
    pub fn by_member(&self, reductions: &[Reduction], body: &Stmt) -> Option<Vec<Reduction>> {
        let mut parts = Vec::new();
        for reduction in reductions {
            let targets = self.used_parts(&reduction.target, body)?;
            parts.extend(targets.into_iter().map(|target| Reduction { target, ..reduction.clone() }));
        }
        Some(parts)
    }

    fn used_parts(&self, place: &Expr, body: &Stmt) -> Option<Vec<Expr>> {
        let is_array = place.ty.element().is_some_and(|element| element.innermost().is_arithmetic());
        if place.ty.is_arithmetic() || is_array && place.as_var().is_some() {
            return Some(vec![place.clone()]);
        }
        if self.may_call_with(place, body) {
            return None;
        }
        let TypeKind::Record(id) = place.ty.kind else { return is_array.then(|| vec![place.clone()]) };
        let record = &self.unit[id];
        let (mut uses, mut members) = (0, Vec::new());
        body.walk_expressions(&mut |expr| match &expr.kind {
            ExprKind::Member(whole, field) if **whole == *place => members.push((&record.fields[*field], expr)),
            _ => uses += usize::from(expr == place),
        });
        let is_separable = !record.is_union
            && uses == members.len()
            && members.iter().all(|(field, _)| field.bits.is_none() && !field.ty.is_pointer());
        if !is_separable {
            return None;
        }
        members.sort_by_key(|(field, _)| field.offset);
        members.dedup_by_key(|(_, member)| *member);
        let parts: Option<Vec<_>> = members.into_iter().map(|(_, member)| self.used_parts(member, body)).collect();
        Some(parts?.concat())
    }

    /// Whether a function that `body` calls may reach the place. It would update the original, and not a copy.
    fn may_call_with(&self, place: &Expr, body: &Stmt) -> bool {
        let mut roots = Vec::new();
        place.walk(&mut |expr| roots.extend(expr.as_var()));
        let leads_there =
            |argument: &Expr| argument.ty.is_pointer() && roots.iter().any(|root| argument.mentions(root));
        self.device_code.globals_behind(body).iter().any(|global| roots.contains(&global))
            || body.any_expression(
                &mut |expr| matches!(&expr.kind, ExprKind::Call(_, arguments) if arguments.iter().any(leads_there)),
            )
    }
}
