//! Statements.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::place::{flatten, length_of};
use super::{Body, Enclosing};
use crate::emit::rust::layout::{comment_text, mentions};
use crate::emit::rust::{Expressed, Obstacle};
use crate::program::{
    BinaryOp, Declarator, Expr, ExprKind, LoopHeader, Span, Stmt, StmtKind, Storage, Type, TypeKind, Var, build,
};

const JUMP_OUT: Obstacle = Obstacle("a jump out of a construct");

impl Body<'_, '_> {
    /// A function's body, which ends with its result.
    pub fn function(&mut self, body: &Stmt, returns_value: bool) -> Expressed<TokenStream> {
        let (statements, result) = match body.as_slice().split_last() {
            Some((Stmt { kind: StmtKind::Return(value), .. }, rest)) => (rest, value.as_ref()),
            _ => (body.as_slice(), None),
        };
        let statements = self.statements(statements)?;
        let result = match result {
            Some(value) => self.value(value)?,
            // C leaves the result undefined if control gets here.
            None if returns_value => quote!(Default::default()),
            None => quote!(()),
        };
        Ok(quote!(#statements Ok(#result)))
    }

    /// What stands between the braces of a body.
    pub(super) fn contents(&mut self, body: &Stmt) -> Expressed<TokenStream> {
        self.scoped(|this| this.statements(body.as_slice()))
    }

    pub(super) fn statements(&mut self, statements: &[Stmt]) -> Expressed<TokenStream> {
        let mut tokens = TokenStream::new();
        for stmt in statements {
            tokens.extend([self.comments(stmt.span), self.stmt(stmt)?, self.settle(stmt)]);
        }
        Ok(tokens)
    }

    /// A loop around what `body` gives.
    pub(super) fn repeat(
        &mut self,
        header: &LoopHeader,
        body: impl FnOnce(&mut Self) -> Expressed<TokenStream>,
    ) -> Expressed<TokenStream> {
        self.scoped(|this| {
            let (mut init, mut head, mut tail) = (quote!(), quote!(loop), quote!());
            if let LoopHeader::For { init: first, step, .. } = header {
                init = this.stmt(first)?;
                tail = step.as_ref().map_or(Ok(tail), |step| this.effect(step))?;
            }
            match (header, header.condition()) {
                (LoopHeader::DoWhile(condition), _) => {
                    let is_done = this.test_for(false, condition)?;
                    tail = quote!(if #is_done { break; });
                }
                (_, Some(condition)) if condition.int_value().is_none_or(|value| value == 0) => {
                    let condition = this.test(condition)?;
                    head = quote!(while #condition);
                }
                _ => {}
            }
            let repeat = this.looped(head, tail, body)?;
            Ok(if mentions(&init, "let") { quote!({ #init #repeat }) } else { quote!(#init #repeat) })
        })
    }

    fn stmt(&mut self, stmt: &Stmt) -> Expressed<TokenStream> {
        match &stmt.kind {
            StmtKind::Empty => Ok(quote!()),
            StmtKind::Expr(expr) => self.effect(expr),
            StmtKind::Declare(list) => list.iter().map(|declarator| self.declare(declarator)).collect(),
            StmtKind::Block(_) => self.contents(stmt).map(|body| quote!({ #body })),
            StmtKind::If(condition, then, otherwise) => {
                let (condition, then) = (self.test(condition)?, self.contents(then)?);
                let otherwise = match otherwise.as_deref() {
                    Some(next @ Stmt { kind: StmtKind::If(..), .. }) => {
                        self.stmt(next).map(|next| quote!(else #next))?
                    }
                    Some(last) => self.contents(last).map(|last| quote!(else { #last }))?,
                    None => quote!(),
                };
                Ok(quote!(if #condition { #then } #otherwise))
            }
            StmtKind::Loop(header, body) => match counted(header, body) {
                Some((counter, first, end)) if !self.is_reachable(counter, end) => {
                    self.range_loop(counter, first, end, body)
                }
                _ => self.repeat(header, |this| this.contents(body)),
            },
            StmtKind::Break | StmtKind::Continue => self.jump(matches!(stmt.kind, StmtKind::Break)),
            StmtKind::Return(_) if self.site_variable().is_ok() => Err(JUMP_OUT),
            StmtKind::Return(None) => Ok(quote!(return Ok(());)),
            StmtKind::Return(Some(value)) => self.value(value).map(|value| quote!(return Ok(#value);)),
            StmtKind::Construct(directive, body) => self.directive(directive.span, Some(body)),
            StmtKind::Directive(directive) => self.directive(directive.span, None),
            StmtKind::Atomic(atomic) => self.stmt(&atomic.plain),
            StmtKind::Switch(..) | StmtKind::Labelled(..) | StmtKind::Goto(_) => Err(Obstacle("`switch` or `goto`")),
            StmtKind::Opaque(name) => Err(Obstacle(name)),
        }
    }

    /// An expression that is evaluated for its side effect.
    fn effect(&mut self, expr: &Expr) -> Expressed<TokenStream> {
        match &expr.kind {
            ExprKind::Assign(target, value) => self.assign(target, value),
            ExprKind::Update { op, target, value, .. } => self.update(*op, target, value),
            ExprKind::Step { op, target, .. } => self.update(*op, target, &build::int(1)),
            ExprKind::Comma(first, second) => [first, second].into_iter().map(|part| self.effect(part)).collect(),
            ExprKind::Convert(operand) => self.effect(operand),
            ExprKind::Var(_) | ExprKind::Int(_) => Ok(quote!()),
            ExprKind::Call(..) => Err(Obstacle("a call of a C function")),
            _ => self.typed(expr, false).map(|value| quote!(let _ = #value;)),
        }
    }

    fn declare(&mut self, Declarator { var, value }: &Declarator) -> Expressed<TokenStream> {
        if var.storage != Storage::Automatic && var.storage != Storage::Parameter {
            return Err(Obstacle("a static variable"));
        }
        let (name, label) = (self.types.ident(&var.name), &var.name);
        let mutable = self.usage.assigned.contains(var).then(|| quote!(mut));
        let element = self.types.element(&var.ty)?;
        let declaration = match (&var.ty.kind, value) {
            (TypeKind::Array(..), Some(_)) => return Err(Obstacle("a braced initialiser")),
            (TypeKind::Array(_, length), None) => {
                let count = self.usize(&flatten(&var.ty, &length_of(length)?)?)?;
                let zero = self.zero(var.ty.innermost(), false)?;
                // The formatter does not restore parentheses inside a macro.
                let len = self.fresh("len");
                quote! {
                    let #len = #count;
                    let mut #name = vec![#zero; #len];
                    let #name = View::new(#label, &mut #name);
                }
            }
            (TypeKind::Pointer(_), _) => {
                let view = value
                    .as_ref()
                    .map_or(Ok(quote!(View::empty(#label))), |value| self.escaping_view(value, &var.ty))?;
                quote!(let #mutable #name: View<#element> = #view;)
            }
            _ => {
                let value = match value {
                    Some(value) => self.value(value)?,
                    None => self.zero(&var.ty, true)?,
                };
                if self.usage.addressed.contains(var) {
                    quote!(let #name = Cell::<#element>::new(#value);)
                } else {
                    quote!(let #mutable #name: #element = #value;)
                }
            }
        };
        self.scope.push(var.clone());
        // Many variables are only used by kernels.
        Ok(if self.usage.mentioned.contains(var) { declaration } else { quote!() })
    }

    /// What a variable holds before C gives it a value.
    fn zero(&mut self, ty: &Type, is_known: bool) -> Expressed<TokenStream> {
        match ty.scalar() {
            Some(_) => self.typed(&build::convert(build::int(0), ty.clone()), is_known),
            None => self.types.plain(ty).map(|name| quote!(#name::zeroed())),
        }
    }

    /// True if a pointer or a transfer could change the counter or the end of a loop.
    fn is_reachable(&self, counter: &Var, end: &Expr) -> bool {
        self.usage.addressed.iter().any(|var| var == counter || end.mentions(var))
    }

    fn range_loop(&mut self, counter: &Var, first: &Expr, end: &Expr, body: &Stmt) -> Expressed<TokenStream> {
        let is_anchored = end.as_var().is_some() || counter.ty == build::int(0).ty && end.int_value().is_some();
        let (first, end) = (self.typed(first, is_anchored)?, self.value(end)?);
        let name =
            if self.usage.mentioned.contains(counter) { self.types.ident(&counter.name) } else { format_ident!("_") };
        self.scoped(|this| {
            this.scope.push(counter.clone());
            this.looped(quote!(for #name in #first..#end), quote!(), |this| this.contents(body))
        })
    }

    /// `tail` ends every iteration, even one that continues early.
    fn looped(
        &mut self,
        head: TokenStream,
        tail: TokenStream,
        body: impl FnOnce(&mut Self) -> Expressed<TokenStream>,
    ) -> Expressed<TokenStream> {
        let [label, iteration] = ["repeat", "iteration"]
            .map(|name| syn::Lifetime::new(&format!("'{}", self.fresh(name)), proc_macro2::Span::call_site()));
        let skip = (!tail.is_empty()).then(|| iteration.clone());
        self.enclosing.push(Enclosing::Loop { label: label.clone(), iteration: skip });
        let mut body = self.scoped(body)?;
        self.enclosing.pop();

        let is_labelled = |label: &syn::Lifetime, body: &TokenStream| mentions(body, &label.ident.to_string());
        if is_labelled(&iteration, &body) {
            body = quote!(#iteration: { #body });
        } else if !tail.is_empty() && mentions(&body, "let") {
            // A variable of the body must not hide one that the tail uses.
            body = quote!({ #body });
        }
        let label = is_labelled(&label, &body).then(|| quote!(#label:));
        Ok(quote!(#label #head { #body #tail }))
    }

    fn jump(&self, is_break: bool) -> Expressed<TokenStream> {
        let Some(Enclosing::Loop { label, iteration }) = self.enclosing.last() else { return Err(JUMP_OUT) };
        Ok(match (is_break, iteration) {
            (true, Some(_)) => quote!(break #label;),
            (true, None) => quote!(break;),
            (false, Some(iteration)) => quote!(break #iteration;),
            (false, None) => quote!(continue;),
        })
    }

    fn comments(&mut self, span: Span) -> TokenStream {
        if span == Span::NONE {
            return quote!();
        }
        let lines = self.text.lines_before(span).into_iter().chain(self.text.comment_after(span));
        lines
            .map(|line| if line.is_empty() { self.layout.blank() } else { self.layout.comment(&comment_text(&line)) })
            .collect()
    }
}

/// The parts of `for (T i = first; i < end; i++)`, if the body can change neither `i` nor `end`.
fn counted<'a>(header: &'a LoopHeader, body: &Stmt) -> Option<(&'a Var, &'a Expr, &'a Expr)> {
    let LoopHeader::For { init, condition: Some(condition), step: Some(step) } = header else { return None };
    let StmtKind::Declare(list) = &init.kind else { return None };
    let [Declarator { var, value: Some(first) }] = list.as_slice() else { return None };
    let ExprKind::Binary(BinaryOp::Lt, left, end) = &condition.kind else { return None };
    let ExprKind::Step { op: BinaryOp::Add, target, .. } = &step.kind else { return None };

    let is_fixed = |var: &Var| {
        let changes = |expr: &Expr| expr.written_place().is_some_and(|place| place.as_var() == Some(var));
        var.ty.is_integer() && !var.is_global() && !body.any_expression(&mut |expr| changes(expr))
    };
    let varies = end.any(&mut |part| match &part.kind {
        ExprKind::Var(other) => other == var || !is_fixed(other),
        _ => false,
    });
    (left.as_var() == Some(var) && target.as_var() == Some(var) && is_fixed(var) && !varies)
        .then_some((var, first, end))
}
