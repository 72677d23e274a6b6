//! Statements.

use lang_c::ast::{self, BlockItem, Expression, ForInitializer, ForStatement, Statement};
use lang_c::span::Node;

use super::{Typer, is_opaque, value};
use crate::parse::tokens::{DIRECTIVE, single, span};
use crate::program::{Expr, Label, LoopHeader, Stmt, StmtKind, TypeKind};

impl Typer<'_, '_> {
    pub fn statement(&mut self, statement: &Node<Statement>) -> Stmt {
        let (first, whole) = (self.map.token(statement), self.span(statement));
        let kind = match (&statement.node, self.tokens.word(first)) {
            (Statement::While(marker), DIRECTIVE) => return self.construct(first, &marker.node.statement),
            (_, DIRECTIVE) => return self.lone_directive(first).unwrap_or(Stmt { kind: StmtKind::Empty, span: whole }),
            // The statement that was supplied for a label before a declaration or a brace.
            (_, ":") => return Stmt { kind: StmtKind::Empty, span: span(whole.end, whole.end) },
            (Statement::Expression(None), _) => StmtKind::Empty,
            (Statement::Expression(Some(expression)), _) => StmtKind::Expr(self.expression(expression)),
            (Statement::Compound(items), _) => {
                self.scopes.enter(whole.end);
                let statements = items.iter().filter_map(|item| self.block_item(&item.node)).collect();
                self.scopes.leave();
                StmtKind::Block(statements)
            }
            (Statement::Labeled(labelled), _) => {
                let label = self.label(&labelled.node.label.node);
                StmtKind::Labelled(label, Box::new(self.statement(&labelled.node.statement)))
            }
            (Statement::If(choice), _) => StmtKind::If(
                self.condition(&choice.node.condition),
                self.body(&choice.node.then_statement),
                choice.node.else_statement.as_ref().map(|otherwise| self.body(otherwise)),
            ),
            (Statement::Switch(switch), _) => {
                let selector = self.expression(&switch.node.expression);
                StmtKind::Switch(self.promoted(selector), self.body(&switch.node.statement))
            }
            (Statement::While(repeat), _) => {
                let header = LoopHeader::While(self.condition(&repeat.node.expression));
                StmtKind::Loop(Box::new(header), self.body(&repeat.node.statement))
            }
            (Statement::DoWhile(repeat), _) => {
                let body = self.body(&repeat.node.statement);
                StmtKind::Loop(Box::new(LoopHeader::DoWhile(self.condition(&repeat.node.expression))), body)
            }
            (Statement::For(repeat), _) => self.for_loop(repeat),
            (Statement::Goto(label), _) => StmtKind::Goto(self.word(label).to_owned()),
            (Statement::Continue, _) => StmtKind::Continue,
            (Statement::Break, _) => StmtKind::Break,
            (Statement::Return(_), "goto") => StmtKind::Opaque("a computed `goto`"),
            (Statement::Return(result), _) => StmtKind::Return(result.as_ref().map(|result| self.result(result))),
            (Statement::Asm(_), _) => StmtKind::Opaque("`asm`"),
        };
        Stmt { kind, span: whole }
    }

    /// The statement that another statement or a construct governs.
    pub fn body(&mut self, statement: &Node<Statement>) -> Box<Stmt> {
        let body = self.statement(statement);
        self.check_stands_alone(&body);
        Box::new(body)
    }

    pub(super) fn condition(&mut self, condition: &Node<Expression>) -> Expr {
        let condition = self.expression(condition);
        self.scalar(condition)
    }

    /// Checks that a value can be compared with zero.
    pub fn scalar(&mut self, operand: Expr) -> Expr {
        let operand = value(operand);
        if !(operand.ty.is_arithmetic() || operand.ty.is_pointer() || is_opaque(&operand.ty)) {
            self.reject(operand.span, format!("`{}` is neither a number nor a pointer", self.quote(operand.span)));
        }
        operand
    }

    fn block_item(&mut self, item: &BlockItem) -> Option<Stmt> {
        match item {
            BlockItem::Declaration(declaration) => Some(self.declaration(declaration)),
            BlockItem::Statement(statement) => Some(self.statement(statement)),
            BlockItem::StaticAssert(_) => None,
        }
    }

    fn label(&mut self, label: &ast::Label) -> Label {
        let mut constant = |value| self.required_constant(value).unwrap_or(0);
        match label {
            ast::Label::Case(value) => {
                let value = constant(value);
                Label::Case(value, value)
            }
            ast::Label::CaseRange(range) => Label::Case(constant(&range.node.low), constant(&range.node.high)),
            ast::Label::Identifier(name) => Label::Named(self.word(name).to_owned()),
            ast::Label::Default => Label::Default,
        }
    }

    fn for_loop(&mut self, repeat: &Node<ForStatement>) -> StmtKind {
        let ForStatement { initializer, condition, step, statement } = &repeat.node;
        self.scopes.enter(self.span(repeat).end);
        let init = match &initializer.node {
            ForInitializer::Declaration(declaration) => self.declaration(declaration),
            ForInitializer::Expression(expression) => {
                let written = self.span(expression);
                Stmt { kind: StmtKind::Expr(self.expression(expression)), span: span(written.start, written.end + 1) }
            }
            _ => Stmt { kind: StmtKind::Empty, span: single(self.map.token(repeat) + 2) },
        };
        let condition = condition.as_ref().map(|condition| self.condition(condition));
        let step = step.as_ref().map(|step| self.expression(step));
        let body = self.body(statement);
        self.scopes.leave();
        StmtKind::Loop(Box::new(LoopHeader::For { init, condition, step }), body)
    }

    fn result(&mut self, result: &Node<Expression>) -> Expr {
        let result = self.expression(result);
        match self.function.map(|id| self.function_mut(id).signature.result.clone()) {
            Some(ty) if ty.kind != TypeKind::Void => self.assigned(result, &ty),
            _ => result,
        }
    }
}
