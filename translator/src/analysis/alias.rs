//! Whether two pointers can lead into one object.
//!
//! Each pointer variable may hold anything that the unit assigns to it anywhere. Following those assignments gives its
//! sources: variables, allocations, parameters, or something unknown. Parameters of a static function are followed into
//! its calls, two of the same function call by call. `restrict` and C's rule on types settle what that leaves.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Base;
use crate::program::{
    BinaryOp, Expr, ExprKind, FunctionId, Scalar, Span, Stmt, StmtKind, Storage, Type, TypeKind, Unit, Var, build,
};

pub struct Aliases<'u> {
    unit: &'u Unit,
    assigned: HashMap<Var, Vec<&'u Expr>>,
    /// Where a variable's address is taken, by `&` or by decay.
    addressed: HashMap<Var, Vec<Span>>,
    parameters: HashMap<Var, (FunctionId, usize)>,
    calls: BTreeMap<FunctionId, Vec<&'u [Expr]>>,
    /// How often each function is named, in calls or otherwise.
    mentions: BTreeMap<FunctionId, usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Object(Var),
    /// Memory from the allocation at this place.
    Allocation(Span),
    Parameter(Var),
    Unknown,
}

#[derive(Default)]
struct Origin {
    sources: BTreeSet<Source>,
    /// The pointer variables on the way.
    through: BTreeSet<Var>,
}

const ALLOCATORS: [&str; 7] = ["malloc", "calloc", "aligned_alloc", "memalign", "valloc", "alloca", "acc_malloc"];

/// How many calls one question may follow.
const CALLS: usize = 400;

impl<'u> Aliases<'u> {
    pub fn new(unit: &'u Unit) -> Self {
        let (assigned, addressed, parameters, calls, mentions) = Default::default();
        let mut aliases = Aliases { unit, assigned, addressed, parameters, calls, mentions };
        for id in unit.function_ids() {
            aliases.parameters.extend(unit[id].parameters.iter().enumerate().map(|(at, var)| (var.clone(), (id, at))));
        }
        for stmt in unit.functions.iter().filter_map(|function| function.body.as_ref()).chain(&unit.globals) {
            stmt.walk(&mut |stmt| aliases.note_declaration(stmt));
            stmt.walk_expressions(&mut |expr| aliases.note(expr));
        }
        aliases
    }

    /// Whether anything outside this span takes the variable's address.
    pub fn is_addressed_outside(&self, var: &Var, span: Span) -> bool {
        self.addressed.get(var).is_some_and(|places| places.iter().any(|&place| !span.contains(place)))
    }

    /// Whether two bases that are met in one function may be parts of one object, whatever their types.
    pub fn may_share(&self, a: &Base, b: &Base) -> bool {
        match (a, b) {
            (Base::Variable(a), Base::Variable(b)) => a == b,
            (Base::Variable(var), Base::Unknown) | (Base::Unknown, Base::Variable(var)) => self.is_reachable(var),
            (Base::Unknown, _) | (_, Base::Unknown) => true,
            (Base::Variable(var), Base::Pointee(pointer)) | (Base::Pointee(pointer), Base::Variable(var)) => {
                self.is_reachable(var) && self.may_meet(&build::address_of(build::var(var)), pointer, &mut { CALLS })
            }
            (Base::Pointee(a), Base::Pointee(b)) => a == b || self.may_meet(a, b, &mut { CALLS }),
        }
    }

    /// C's rule on types: whether an access of one type may touch the same bytes as an access of the other.
    pub fn types_may_share(&self, a: &Type, b: &Type) -> bool {
        match (&a.innermost().kind, &b.innermost().kind) {
            (TypeKind::Record(id), _) => {
                let fields = &self.unit[*id].fields;
                fields.is_empty() || fields.iter().any(|field| self.types_may_share(&field.ty, b))
            }
            (_, TypeKind::Record(_)) => self.types_may_share(b, a),
            (TypeKind::Scalar(x) | TypeKind::Complex(x), TypeKind::Scalar(y) | TypeKind::Complex(y)) => {
                is_character(*x) || is_character(*y) || x.is_float() == y.is_float() && x.size() == y.size()
            }
            (TypeKind::Scalar(x) | TypeKind::Complex(x), TypeKind::Pointer(_))
            | (TypeKind::Pointer(_), TypeKind::Scalar(x) | TypeKind::Complex(x)) => is_character(*x),
            _ => true,
        }
    }

    fn is_reachable(&self, var: &Var) -> bool {
        var.storage == Storage::External || self.addressed.contains_key(var)
    }

    fn may_meet(&self, a: &Expr, b: &Expr, calls_left: &mut usize) -> bool {
        let (from_a, from_b) = (self.origin(a), self.origin(b));
        let is_exclusive = |pointer: &Expr, own: &Origin, other: &Origin| {
            let is_based = pointer.as_var().is_some_and(|var| other.through.contains(var));
            let is_seen_to_meet =
                own.sources.iter().any(|s| matches!(s, Source::Object(_)) && other.sources.contains(s));
            pointer.ty.qualifiers.is_restrict && !is_based && !is_seen_to_meet
        };
        if a != b && (is_exclusive(a, &from_a, &from_b) || is_exclusive(b, &from_b, &from_a)) {
            return false;
        }
        // Whatever a call makes for itself is new to its parameters, unless a static variable kept it from an earlier one.
        let is_local = !from_a.through.iter().chain(&from_b.through).any(Var::is_global);
        let mut pairs = from_a.sources.iter().flat_map(|x| from_b.sources.iter().map(move |y| (x.min(y), x.max(y))));
        pairs.any(|pair| match pair {
            (Source::Object(var), Source::Unknown) => self.is_reachable(var),
            (_, Source::Unknown) => true,
            (Source::Allocation(_), Source::Parameter(_)) => !is_local,
            (Source::Object(var), Source::Parameter(_)) if !var.is_global() => !is_local,
            (Source::Object(var), Source::Parameter(parameter)) => {
                let object = build::address_of(build::var(var));
                self.in_some_call(parameter, calls_left, |arguments, at, left| {
                    self.may_meet(&object, &arguments[at], left)
                })
            }
            (Source::Parameter(x), Source::Parameter(y)) if x != y && is_local => {
                let other = self.parameters[y].1;
                self.in_some_call(x, calls_left, |arguments, at, left| {
                    self.may_meet(&arguments[at], &arguments[other], left)
                })
            }
            (Source::Parameter(_), Source::Parameter(_)) => true,
            (x, y) => x == y,
        })
    }

    /// Tests the arguments of each call of a parameter's function. True if some calls are out of sight.
    fn in_some_call(
        &self,
        parameter: &Var,
        left: &mut usize,
        test: impl Fn(&[Expr], usize, &mut usize) -> bool,
    ) -> bool {
        let (id, position) = self.parameters[parameter];
        let function = &self.unit[id];
        let Some(calls) = self.calls.get(&id).filter(|calls| function.is_static && calls.len() == self.mentions[&id])
        else {
            return true;
        };
        calls.iter().any(|arguments| {
            *left = left.saturating_sub(1);
            *left == 0 || arguments.len() < function.parameters.len() || test(arguments, position, left)
        })
    }

    fn origin(&self, pointer: &Expr) -> Origin {
        let mut origin = Origin::default();
        let mut pending = vec![pointer];
        while let Some(expr) = pending.pop() {
            let source = match &expr.kind {
                _ if expr.ty.is_array() => self.container(expr, &mut pending),
                ExprKind::AddressOf(place) => self.container(place, &mut pending),
                ExprKind::Convert(operand) if operand.ty.is_integer() => {
                    (operand.int_value() != Some(0)).then_some(Source::Unknown)
                }
                ExprKind::Int(0) => None,
                ExprKind::Convert(inner)
                | ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, inner, _)
                | ExprKind::Assign(_, inner)
                | ExprKind::Comma(_, inner) => {
                    pending.push(inner);
                    None
                }
                ExprKind::Conditional(_, then, otherwise) => {
                    pending.extend([&**then, &**otherwise]);
                    None
                }
                ExprKind::Var(var) if !origin.through.insert(var.clone()) => None,
                ExprKind::Var(var) => {
                    pending.extend(self.assigned.get(var).into_iter().flatten());
                    match self.is_reachable(var) {
                        true => Some(Source::Unknown),
                        false => self.parameters.contains_key(var).then(|| Source::Parameter(var.clone())),
                    }
                }
                _ if self.is_allocation(expr) => Some(Source::Allocation(expr.span)),
                _ => Some(Source::Unknown),
            };
            origin.sources.extend(source);
        }
        origin
    }

    /// The variable that holds a place, or else queues the pointer through which it is reached.
    fn container<'e>(&self, place: &'e Expr, pending: &mut Vec<&'e Expr>) -> Option<Source> {
        match &place.kind {
            ExprKind::Var(var) => Some(Source::Object(var.clone())),
            ExprKind::Member(record, _) => self.container(record, pending),
            ExprKind::Index(base, _) | ExprKind::Deref(base) => {
                pending.push(base);
                None
            }
            _ => Some(Source::Unknown),
        }
    }

    fn is_allocation(&self, expr: &Expr) -> bool {
        let ExprKind::Call(callee, _) = &expr.unconverted().kind else { return false };
        let ExprKind::Function(id) = callee.unconverted().kind else { return false };
        self.unit[id].body.is_none() && ALLOCATORS.contains(&self.unit[id].name.as_str())
    }

    fn note_declaration(&mut self, stmt: &'u Stmt) {
        let StmtKind::Declare(list) = &stmt.kind else { return };
        for item in list.iter().filter(|item| item.var.ty.is_pointer()) {
            self.assigned.entry(item.var.clone()).or_default().extend(&item.value);
        }
    }

    fn note(&mut self, expr: &'u Expr) {
        match &expr.kind {
            ExprKind::Assign(target, value) if target.ty.is_pointer() => {
                if let Some(var) = target.as_var() {
                    self.assigned.entry(var.clone()).or_default().push(value);
                }
            }
            ExprKind::AddressOf(place) | ExprKind::Convert(place) => {
                let takes_address = place.ty.is_array() || matches!(expr.kind, ExprKind::AddressOf(_));
                if let Some(var) = place.enclosing_var().filter(|_| takes_address) {
                    self.addressed.entry(var.clone()).or_default().push(expr.span);
                }
            }
            ExprKind::Function(id) => *self.mentions.entry(*id).or_default() += 1,
            ExprKind::Call(callee, arguments) => {
                if let ExprKind::Function(id) = callee.unconverted().kind {
                    self.calls.entry(id).or_default().push(arguments);
                }
            }
            _ => {}
        }
    }
}

fn is_character(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Char | Scalar::SChar | Scalar::UChar)
}
