//! Copies functions into a unit, renumbering their tokens, variables, callees and types.

use std::collections::{BTreeMap, HashMap};

use super::codes;
use super::reach::{Place, Reach};
use super::records::agree;
use crate::diagnostic::Diagnostic;
use crate::emit::c::{Namer, describe_type};
use crate::preprocess::BorrowedTokens;
use crate::program::{
    AtomicChange, ClauseKind, Declarator, Entity, Expr, ExprKind, Function, FunctionId, Length, Links, Record,
    RecordId, SharedGlobal, Signature, Span, Stmt, StmtKind, Storage, Type, TypeKind, Unit, Var, Variable,
};

/// What a unit gains.
#[derive(Default)]
pub struct Loan {
    functions: BTreeMap<FunctionId, Function>,
    pub records: Vec<Record>,
    variable_count: u32,
    tokens: BorrowedTokens,
    pub links: Links,
}

pub struct Borrower<'a> {
    pub units: &'a [Unit],
    reach: &'a Reach,
    pub home: usize,
    pub loan: Loan,
    /// By the lender, and its id there.
    pub record_ids: BTreeMap<(usize, RecordId), RecordId>,
    pub names: Namer,
    function_ids: BTreeMap<Place, FunctionId>,
    function_count: u32,
    /// The functions whose bodies are still to copy.
    pending: Vec<Place>,
    variables: HashMap<(usize, Var), Var>,
    /// The unit that is being read, the tokens of its function, and the number of the first of them here.
    pub lender: usize,
    tokens: (Span, u32),
    diagnostics: &'a mut Vec<Diagnostic>,
}

pub fn borrow(units: &[Unit], reach: &Reach, home: usize, diagnostics: &mut Vec<Diagnostic>) -> Loan {
    let unit = &units[home];
    let mut loan = Loan { records: unit.records.clone(), variable_count: unit.variable_count, ..Loan::default() };
    loan.links.lent = reach.crossings.values().filter(|(lender, _)| *lender == home).map(|&(_, id)| id).collect();
    for ((_, var), symbol) in reach.symbols.iter().filter(|((user, _), _)| *user == home) {
        loan.links.globals.insert(var.clone(), shared(reach, symbol, false));
    }
    let wanted = reach.crossings.iter().filter(|((caller, _), _)| *caller == home);
    let function_ids: BTreeMap<_, _> = wanted.map(|(&(_, id), &definition)| (definition, id)).collect();
    if function_ids.is_empty() {
        return loan;
    }
    let mut borrower = Borrower {
        units,
        reach,
        home,
        loan,
        record_ids: BTreeMap::new(),
        names: Namer::new(unit),
        pending: function_ids.keys().copied().collect(),
        function_ids,
        function_count: unit.functions.len() as u32,
        variables: HashMap::new(),
        lender: home,
        tokens: (Span::NONE, 0),
        diagnostics,
    };
    while let Some(place) = borrower.pending.pop() {
        borrower.function(place);
    }
    borrower.loan
}

impl Loan {
    pub fn add_to(self, unit: &mut Unit) {
        for (id, function) in self.functions {
            match unit.functions.get_mut(id.0 as usize) {
                Some(declared) => (declared.parameters, declared.body) = (function.parameters, function.body),
                None => unit.functions.push(function),
            }
        }
        (unit.records, unit.variable_count) = (self.records, self.variable_count);
        (unit.text.borrowed, unit.links) = (self.tokens, self.links);
    }
}

impl Borrower<'_> {
    /// Spelling stays behind, since the lender's typedefs and macros mean nothing here.
    pub fn ty(&mut self, ty: &Type) -> Type {
        let kind = match &ty.kind {
            TypeKind::Pointer(element) => TypeKind::Pointer(self.ty(element).into()),
            TypeKind::Array(element, length) => {
                let length = match length {
                    Length::Fixed(value, _) => Length::Fixed(*value, None),
                    Length::Variable(value) => Length::Variable(self.copy_of(value).into()),
                    Length::Unknown => Length::Unknown,
                };
                TypeKind::Array(self.ty(element).into(), length)
            }
            TypeKind::Record(id) => TypeKind::Record(self.record(*id)),
            TypeKind::Function(signature) => TypeKind::Function(self.signature(signature).into()),
            plain => plain.clone(),
        };
        Type { qualifiers: ty.qualifiers, ..kind.into() }
    }

    fn signature(&mut self, signature: &Signature) -> Signature {
        let parameters = signature.parameters.iter().map(|ty| self.ty(ty)).collect();
        Signature { result: self.ty(&signature.result), parameters, ..*signature }
    }

    fn function(&mut self, place @ (lender, id): Place) {
        let (units, own_id) = (self.units, self.function_ids[&place]);
        let original = &units[lender][id];
        let span = self.loan.tokens.add(&units[lender].text, original.span);
        (self.lender, self.tokens) = (lender, (original.span, span.start));
        let parameters = original.parameters.iter().map(|parameter| self.var(parameter)).collect();
        let signature = self.signature(&original.signature);
        let mut routine = original.routine.clone().filter(|_| units[lender].bound(id) != id);
        if let Some(routine) = &mut routine {
            routine.clauses.truncate(1);
            routine.clauses[0].kind = ClauseKind::Bind(self.callee(units[lender].bound(id)));
        }
        let mut body = original.body.clone().filter(|_| routine.is_none());
        body.iter_mut().for_each(|body| body.walk_mut(&mut |stmt| self.statement(stmt)));
        if let Some(declared) = units[self.home].functions.get(own_id.0 as usize) {
            let [here, there] =
                [&declared.signature, &signature].map(|it| TypeKind::Function(it.clone().into()).into());
            if !agree(&here, &there) {
                let definition = TypeKind::Function(original.signature.clone().into()).into();
                self.conflict(&declared.name, declared.span, &definition);
                body = Some(Stmt { kind: StmtKind::Empty, span });
            }
        }
        let name = original.name.clone();
        let function = Function { name, signature, is_static: false, span, parameters, body, routine };
        self.loan.functions.insert(own_id, function);
    }

    fn callee(&mut self, id: FunctionId) -> FunctionId {
        let place = self.reach.crossings.get(&(self.lender, id)).copied().unwrap_or((self.lender, id));
        if place.0 == self.home {
            return place.1;
        }
        *self.function_ids.entry(place).or_insert_with(|| {
            self.pending.push(place);
            self.function_count += 1;
            FunctionId(self.function_count - 1)
        })
    }

    /// Its children have been done. Directives are left to the lender, which checks them.
    fn statement(&mut self, stmt: &mut Stmt) {
        stmt.span = self.span(stmt.span);
        stmt.expressions_mut().into_iter().for_each(|expr| self.expression(expr));
        match &mut stmt.kind {
            StmtKind::Construct(_, body) => *stmt = (**body).clone(),
            StmtKind::Directive(_) => stmt.kind = StmtKind::Empty,
            StmtKind::Declare(list) => list.iter_mut().for_each(|item| item.var = self.var(&item.var)),
            StmtKind::Atomic(atomic) => {
                if let AtomicChange::Combine { via, .. } = &mut atomic.change {
                    *via = self.ty(via);
                }
            }
            _ => {}
        }
    }

    fn copy_of(&mut self, expr: &Expr) -> Expr {
        let mut copy = expr.clone();
        self.expression(&mut copy);
        copy
    }

    fn expression(&mut self, expr: &mut Expr) {
        (expr.span, expr.ty) = (self.span(expr.span), self.ty(&expr.ty));
        match &mut expr.kind {
            ExprKind::Var(var) => *var = self.var(var),
            ExprKind::Function(id) => *id = self.callee(*id),
            ExprKind::Update { via, .. } => *via = self.ty(via),
            _ => {}
        }
        expr.operands_mut().into_iter().for_each(|operand| self.expression(operand));
    }

    fn span(&self, span: Span) -> Span {
        let (whole, first) = self.tokens;
        let moved = |token| token - whole.start + first;
        if whole.contains(span) { Span { start: moved(span.start), end: moved(span.end) } } else { Span::NONE }
    }

    fn var(&mut self, var: &Var) -> Var {
        let key = (self.lender, var.clone());
        if let Some(known) = self.variables.get(&key) {
            return known.clone();
        }
        let copy = Variable {
            ty: self.ty(&var.ty),
            span: self.span(var.span),
            declared_length: var.declared_length.as_ref().map(|length| self.copy_of(length)),
            id: self.loan.variable_count,
            ..Variable::clone(var)
        };
        self.loan.variable_count += 1;
        let copy = match self.reach.symbols.get(&key) {
            Some(symbol) => self.global(var, copy, symbol),
            None => Var::new(copy),
        };
        self.variables.insert(key, copy.clone());
        copy
    }

    /// Whatever it is to the lender, here it is a variable that other files can change.
    fn global(&mut self, original: &Var, copy: Variable, symbol: &str) -> Var {
        let declared = self.units[self.home].syntax.linked.iter().find_map(|declarator| match &declarator.entity {
            Entity::Variable(var) if var.storage == Storage::External && var.name == symbol => Some(var),
            _ => None,
        });
        let earlier = self.loan.links.globals.iter().find(|(_, global)| global.symbol == symbol);
        let var = match declared.or(earlier.map(|(var, _)| var)).cloned() {
            Some(known) => {
                if !agree(&known.ty, &copy.ty) {
                    self.conflict(&original.name, known.span, &original.ty);
                }
                let is_incomplete = matches!(known.ty.kind, TypeKind::Array(_, Length::Unknown));
                if is_incomplete { Var::new(Variable { ty: copy.ty, ..Variable::clone(&known) }) } else { known }
            }
            None => Var::new(Variable { name: self.names.fresh(symbol), storage: Storage::External, ..copy }),
        };
        let is_constant = original.storage == Storage::Static && original.ty.innermost().qualifiers.is_const;
        let value = initializer(&self.units[self.lender], original).filter(|_| is_constant);
        let value = value.filter(|value| !value.any(&mut |part| part.ty.is_pointer())).map(|it| self.copy_of(it));
        self.loan.links.globals.insert(var.clone(), SharedGlobal { value, ..shared(self.reach, symbol, true) });
        var
    }

    fn conflict(&mut self, name: &str, declaration: Span, in_lender: &Type) {
        let lender = &self.units[self.lender];
        let (file, ty) = (lender.text.files()[0].path.display(), describe_type(lender, in_lender));
        let message = format!("`{name}` is declared with another type than in {file}, where it is `{ty}`");
        let error = codes::CONFLICTING_DECLARATION.error(self.units[self.home].text.locate(declaration), message);
        self.diagnostics.push(error.help("declare it in full, in a header that both files include"));
    }
}

fn shared(reach: &Reach, symbol: &str, is_borrowed: bool) -> SharedGlobal {
    SharedGlobal {
        symbol: symbol.to_owned(),
        is_borrowed,
        is_in_clause: reach.in_clauses.contains(symbol),
        value: None,
    }
}

fn initializer<'u>(unit: &'u Unit, wanted: &Var) -> Option<&'u Expr> {
    let lists =
        unit.globals.iter().filter_map(|stmt| if let StmtKind::Declare(list) = &stmt.kind { Some(list) } else { None });
    lists.flatten().find_map(|Declarator { var, value }| value.as_ref().filter(|_| var == wanted))
}
