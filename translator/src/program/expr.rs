//! Typed expressions.

use super::{FunctionId, Math, Span, Type, Var};

/// Equality is structural and ignores spans.
#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// Excludes any parentheses around the expression. An implied node has the span of its operand.
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ExprKind {
    /// A literal, a character, an enumerator, `sizeof` or `offsetof`, within the range of the type.
    Int(i128),
    /// Already rounded to the type. `NAN`, `INFINITY` and `HUGE_VAL` are literals too.
    Float(f64),
    /// That multiple of the imaginary unit.
    Imaginary(f64),
    /// The bytes of a string literal, without the final zero.
    String(Vec<u8>),
    Var(Var),
    Function(FunctionId),
    /// `base[index]`. The base is a pointer, or an array that has not decayed. The index has any integer type.
    Index(Box<Expr>, Box<Expr>),
    /// `*pointer`, written or implied by `->`.
    Deref(Box<Expr>),
    /// A record's field, by position. A member of an anonymous member is reached through an implied `Member`.
    Member(Box<Expr>, usize),
    AddressOf(Box<Expr>),
    /// A cast or an implicit conversion to the expression's type, the decay of an array included.
    Convert(Box<Expr>),
    /// The operand is promoted, except that of `!`.
    Unary(UnaryOp, Box<Expr>),
    /// Arithmetic operands have their common type; those of a shift are each promoted; those of `&&` and `||` are
    /// as written. In pointer arithmetic the pointer is on the left.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `target = value`, where the value has the target's type.
    Assign(Box<Expr>, Box<Expr>),
    /// `target op= value`: the target is converted to `via`, combined with the value as by `Binary`, and converted back.
    Update {
        op: BinaryOp,
        target: Box<Expr>,
        value: Box<Expr>,
        via: Type,
    },
    /// `++` (`op` is `Add`) or `--` (`Sub`).
    Step {
        op: BinaryOp,
        target: Box<Expr>,
        is_postfix: bool,
    },
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Comma(Box<Expr>, Box<Expr>),
    /// The callee is a `Function` in a direct call. The arguments have the parameters' types.
    Call(Box<Expr>, Vec<Expr>),
    Builtin(Builtin, Vec<Expr>),
    /// A braced initialiser or a compound literal of an array or a record. Each item is the position of an element
    /// or a field, and its value; nested aggregates nest, with or without braces. Everything else is zero.
    Aggregate(Vec<(u64, Expr)>),
    /// Something that only the host can evaluate, such as `va_arg`: what it is, and the operands that it evaluates.
    Opaque(&'static str, Vec<Expr>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Complement,
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Lt,
    Gt,
    Le,
    Ge,
    Eq,
    Ne,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

/// Operations with no side effect, other than through a pointer argument, that each target spells in its own way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    /// A function of math.h, complex.h or stdlib.h at the precision of its first argument.
    Math(Math),
    /// `acc_on_device(type)`.
    OnDevice,
    /// The lesser of two integers of one type. Made by passes, as is all that follows.
    Min,
    Max,
    /// Host only, an `int`: `(p, n, q, m)` is true if `p[0:n]` and `q[0:m]` share no byte.
    Apart,
    /// Host only, an `int`: `(p, q)` is true if the two host pointers lead to different blocks of device memory.
    SeparatelyMapped,
    /// Kernel only, a `long`: the work-item's number within the whole launch, from zero.
    ItemNumber,
    /// Kernel only, an `int`: the work-item's number within its work-group, in a `Grid::Groups`.
    Lane,
    /// Kernel only, each a statement of its own: `(array, first)` copies between a private array of narrow integers,
    /// a whole number of words long, and the elements in memory from the place `first` on.
    LoadBlock,
    StoreBlock,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        use BinaryOp::*;
        match self {
            Mul => "*",
            Div => "/",
            Rem => "%",
            Add => "+",
            Sub => "-",
            Shl => "<<",
            Shr => ">>",
            Lt => "<",
            Gt => ">",
            Le => "<=",
            Ge => ">=",
            Eq => "==",
            Ne => "!=",
            BitAnd => "&",
            BitXor => "^",
            BitOr => "|",
            And => "&&",
            Or => "||",
        }
    }

    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Lt | Gt | Le | Ge | Eq | Ne)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, BinaryOp::And | BinaryOp::Or)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr)
    }
}

impl Expr {
    /// The name of the `Opaque` expression that `assert` becomes. Its operand is the condition.
    pub const ASSERT: &str = "assert";

    pub fn as_var(&self) -> Option<&Var> {
        match &self.kind {
            ExprKind::Var(var) => Some(var),
            _ => None,
        }
    }

    /// True for a conversion, a dereference or a member access that C implies and the user did not write.
    pub fn is_implied(&self) -> bool {
        match &self.kind {
            ExprKind::Convert(operand) | ExprKind::Deref(operand) | ExprKind::Member(operand, _) => {
                self.span != Span::NONE && self.span == operand.span
            }
            _ => false,
        }
    }

    /// The expression under the conversions that C implies.
    pub fn as_written(&self) -> &Expr {
        match &self.kind {
            ExprKind::Convert(operand) if self.is_implied() => operand.as_written(),
            _ => self,
        }
    }

    /// The expression under any casts and conversions.
    pub fn unconverted(&self) -> &Expr {
        match &self.kind {
            ExprKind::Convert(operand) => operand.unconverted(),
            _ => self,
        }
    }

    /// The place that this node itself assigns, updates or steps.
    pub fn written_place(&self) -> Option<&Expr> {
        match &self.kind {
            ExprKind::Assign(target, _) | ExprKind::Update { target, .. } | ExprKind::Step { target, .. } => {
                Some(target)
            }
            _ => None,
        }
    }

    /// The `x` of `&x`.
    pub fn addressed_place(&self) -> Option<&Expr> {
        match &self.kind {
            ExprKind::AddressOf(place) => Some(place),
            _ => None,
        }
    }

    /// True for a call that hands a pointer to a function of the program.
    pub fn passes_pointer(&self) -> bool {
        matches!(&self.kind, ExprKind::Call(_, arguments) if arguments.iter().any(|argument| argument.ty.is_pointer()))
    }

    /// The variable whose own storage holds this place: `s` in `s.a[i]`, but nothing in `p[i]` for a pointer `p`.
    pub fn enclosing_var(&self) -> Option<&Var> {
        match &self.kind {
            ExprKind::Var(var) => Some(var),
            ExprKind::Member(record, _) => record.enclosing_var(),
            ExprKind::Index(array, _) if array.ty.is_array() => array.enclosing_var(),
            _ => None,
        }
    }

    pub fn mentions(&self, var: &Var) -> bool {
        self.any(&mut |expr| expr.as_var() == Some(var))
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.ty == other.ty
    }
}
