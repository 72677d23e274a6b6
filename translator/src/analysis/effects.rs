//! What a statement reads and writes, and how its accesses move, for the region's code or code rebuilt from it.

use super::algebra::{Meaning, Poly, Root};
use super::trace::Touch;
use super::{Access, Base, Effects, RegionFacts, Stride};
use crate::program::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, Var, build};

impl RegionFacts<'_> {
    pub fn effects(&self, stmt: &Stmt) -> Effects {
        let uses = self.facts.calls.uses(stmt);
        let mut effects = Effects { is_opaque: uses.is_opaque, writes: uses.assigned, ..Effects::default() };
        self.add_statement(stmt, &mut effects);
        effects.accesses.retain(|access| !matches!(&access.base, Base::Variable(var) if uses.declared.contains(var)));
        for access in effects.accesses.iter().filter(|access| access.is_write) {
            match &access.base {
                Base::Variable(var) => effects.writes.extend([var.clone()]),
                Base::Unknown => {
                    effects.writes.extend(self.trace.escaped.iter().filter_map(|root| self.own_variable(root)))
                }
                Base::Pointee(_) => {}
            }
        }
        effects.reads.retain(|var| !uses.declared.contains(var));
        effects.writes.retain(|var| !uses.declared.contains(var));
        effects
    }

    pub fn may_overlap(&self, a: &Base, b: &Base) -> bool {
        let object_type = |base: &Base| match base {
            Base::Variable(var) => Some(var.ty.clone()),
            Base::Pointee(pointer) => pointer.ty.element().cloned(),
            Base::Unknown => None,
        };
        let aliases = &self.facts.aliases;
        aliases.may_share(a, b)
            && object_type(a).zip(object_type(b)).is_none_or(|(a, b)| aliases.types_may_share(&a, &b))
    }

    pub fn stride(&self, access: &Access, counter: &Var) -> Stride {
        let touches =
            self.touches_at(&access.place).filter(|touch| self.trace.base(&touch.address.root) == access.base);
        let worst = touches.map(|touch| self.stride_of(touch, counter)).max_by_key(|stride| match stride {
            Some(Stride::Bytes(bytes)) => (0, *bytes),
            Some(Stride::Wide) => (1, 0),
            _ => (2, 0),
        });
        worst.flatten().unwrap_or(if access.place.mentions(counter) { Stride::Irregular } else { Stride::Bytes(0) })
    }

    /// `None` if no loop around the touch has this counter.
    fn stride_of(&self, touch: &Touch, counter: &Var) -> Option<Stride> {
        let (trace, atoms) = (&self.trace, &self.trace.atoms);
        let mut counters = trace.enclosing(touch.scope).filter_map(|nest| Some((nest, trace.counter(nest)?)));
        let (nest, counter) = counters.find(|(_, other)| other.header.counted.counter == *counter)?;
        let present = |poly: &Poly| poly.substitute(&|atom| atoms[atom].present.map(Poly::from));
        let hidden = atoms.reach(touch.address.atoms().flat_map(|atom| atoms[atom].meaning.operands()), |_| true);
        let is_unknown = |atom| matches!(atoms[atom].meaning, Meaning::Unknown(_)) && atoms.varies(atom, nest);
        let is_irregular = hidden.contains(&counter.atom) || touch.address.atoms().chain(hidden).any(is_unknown);
        let slope = |poly| present(poly).linear_in(counter.atom).map(|(slope, _)| slope).filter(|_| !is_irregular);
        let (Some(moves), Some(steps)) = (slope(&touch.address.offset), slope(&counter.value)) else {
            return Some(Stride::Irregular);
        };
        let bytes = moves.divided_by(&steps).unwrap_or(moves).as_constant();
        Some(bytes.map_or(Stride::Wide, |bytes| Stride::Bytes(bytes.unsigned_abs() as u64)))
    }

    fn add_statement(&self, stmt: &Stmt, effects: &mut Effects) {
        if !matches!(stmt.kind, StmtKind::Atomic(_)) {
            stmt.expressions().into_iter().for_each(|expr| self.add(expr, effects));
        }
        stmt.children().into_iter().for_each(|child| self.add_statement(child, effects));
    }

    fn add(&self, expr: &Expr, effects: &mut Effects) {
        match &expr.kind {
            ExprKind::Var(_) | ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Member(..) => {
                self.add_place(expr, if expr.ty.is_array() { &[] } else { &[false] }, effects)
            }
            ExprKind::AddressOf(place) => self.add_place(place, &[], effects),
            ExprKind::Assign(target, value) => {
                self.add(value, effects);
                self.add_place(target, &[true], effects);
            }
            ExprKind::Update { target, value, .. } => {
                self.add(value, effects);
                self.add_place(target, &[false, true], effects);
            }
            ExprKind::Step { target, .. } => self.add_place(target, &[false, true], effects),
            _ => {
                expr.operands().into_iter().for_each(|operand| self.add(operand, effects));
                if matches!(expr.kind, ExprKind::Call(..) | ExprKind::Builtin(..)) {
                    self.add_call(expr, effects);
                }
            }
        }
    }

    /// `modes` has `false` for a read and `true` for a write.
    fn add_place(&self, place: &Expr, modes: &[bool], effects: &mut Effects) {
        let mut whole = place;
        let pointer = loop {
            match &whole.kind {
                ExprKind::Member(record, _) => whole = record,
                ExprKind::Index(base, index) => {
                    self.add(index, effects);
                    whole = base;
                    if !base.ty.is_array() {
                        break Some(whole);
                    }
                }
                ExprKind::Deref(pointer) => break Some(&**pointer),
                ExprKind::Var(_) => break None,
                _ => return self.add(whole, effects),
            }
        };
        let base = match (pointer, whole.as_var()) {
            (Some(pointer), _) => {
                self.add(pointer, effects);
                self.base_through(place, pointer)
            }
            (None, Some(var)) => {
                effects.reads.extend((modes != [true]).then(|| var.clone()));
                if !var.ty.is_aggregate() {
                    return;
                }
                Base::Variable(var.clone())
            }
            (None, None) => return,
        };
        effects.accesses.extend(modes.iter().map(|&is_write| Access {
            place: place.clone(),
            base: base.clone(),
            is_write,
        }));
    }

    fn add_call(&self, call: &Expr, effects: &mut Effects) {
        let summary = call.operands().first().and_then(|callee| self.facts.calls.resolve(callee));
        effects.reads.extend(summary.iter().flat_map(|&function| self.facts.calls.summary(function).mentioned.clone()));
        let start = effects.accesses.len();
        for touch in self.touches_at(call).filter(|touch| touch.call.is_some()) {
            let (root, is_write) = (&touch.address.root, touch.is_write);
            let base = self.trace.base(root);
            let is_new =
                !effects.accesses[start..].iter().any(|known| known.base == base && known.is_write == is_write);
            if is_new && (touch.variable().is_none() || self.own_variable(root).is_some()) {
                effects.accesses.push(Access { place: call.clone(), base, is_write });
            }
        }
    }

    /// The variable, unless it belongs to a called function.
    fn own_variable(&self, root: &Root) -> Option<Var> {
        if let Root::Variable(var) = root { self.uses.mentioned.get(var).cloned() } else { None }
    }

    fn touches_at(&self, site: &Expr) -> impl Iterator<Item = &Touch<'_>> {
        self.sites.get(&site.span).into_iter().flatten().map(|&position| &self.trace.touches[position])
    }

    fn base_through(&self, place: &Expr, pointer: &Expr) -> Base {
        match self.touches_at(place).next() {
            Some(touch) => self.trace.base(&touch.address.root),
            None => self.base_of_pointer(pointer),
        }
    }

    /// For an access that a pass made: what the pointer points into wherever it is used.
    fn base_of_pointer(&self, pointer: &Expr) -> Base {
        match &pointer.kind {
            ExprKind::Var(var) if var.ty.is_array() => Base::Variable(var.clone()),
            ExprKind::Var(var) => {
                let given = self.trace.targets.get(var).into_iter().flatten().map(|root| self.trace.base(root));
                let is_outer = var.id < self.facts.calls.unit.variable_count && !self.uses.declared.contains(var);
                let mut bases = given.chain(is_outer.then(|| Base::Pointee(build::var(var))));
                bases.next().filter(|first| bases.all(|other| other == *first)).unwrap_or(Base::Unknown)
            }
            ExprKind::Convert(inner) | ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, inner, _) => {
                self.base_of_pointer(inner)
            }
            ExprKind::AddressOf(place) => match (place.enclosing_var(), &place.kind) {
                (Some(var), _) => Base::Variable(var.clone()),
                (_, ExprKind::Index(base, _)) => self.base_of_pointer(base),
                _ => Base::Unknown,
            },
            ExprKind::Index(row, _) if pointer.ty.is_array() => self.base_of_pointer(row),
            _ if self.pointer_atom(pointer).is_some() => Base::Pointee(pointer.clone()),
            _ => Base::Unknown,
        }
    }
}
