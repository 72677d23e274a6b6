//! OpenACC 3.3 directives. Older spellings, such as `pcopy` and `update host`, become the current ones.

use super::{BinaryOp, Expr, FunctionId, Span};

#[derive(Debug, Clone)]
pub struct Directive {
    pub kind: DirectiveKind,
    /// Clauses under a `device_type` that names another kind of device are left out. The argument of a `wait` or
    /// `cache` directive is a clause too.
    pub clauses: Vec<Clause>,
    /// The whole `#pragma` line or `_Pragma` operator.
    pub span: Span,
    /// As the user wrote it, on one line, from `#pragma`.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DirectiveKind {
    Compute(Compute),
    Loop,
    Data,
    EnterData,
    ExitData,
    HostData,
    Update,
    Wait,
    Cache,
    Declare,
    /// Also recorded in the function that it names or precedes.
    Routine(FunctionId),
    Init,
    Shutdown,
    Set,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compute {
    Parallel,
    Serial,
    Kernels,
}

#[derive(Debug, Clone)]
pub struct Clause {
    pub kind: ClauseKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "a program has few clauses")]
pub enum ClauseKind {
    Data(DataClause, Vec<Section>),
    Private(Vec<Section>),
    FirstPrivate(Vec<Section>),
    Reduction(ReductionOp, Vec<Section>),
    Cache(Vec<Section>),
    If(Expr),
    /// `self` on a compute construct.
    OnHost(Option<Expr>),
    Async(Option<Expr>),
    /// No queues means all of them.
    Wait {
        device: Option<Expr>,
        queues: Vec<Expr>,
    },
    DefaultNone,
    DefaultPresent,
    NumGangs(Vec<Expr>),
    NumWorkers(Expr),
    VectorLength(Expr),
    Gang {
        count: Option<Expr>,
        dimension: Option<Expr>,
        chunk: Option<Expr>,
    },
    Worker(Option<Expr>),
    Vector(Option<Expr>),
    Seq,
    Auto,
    Independent,
    Collapse {
        depth: u32,
        is_forced: bool,
    },
    /// `None` stands for `*`.
    Tile(Vec<Option<Expr>>),
    Finalize,
    IfPresent,
    /// The function that device code calls instead.
    Bind(FunctionId),
    NoHost,
    /// On `init`, `shutdown` and `set`.
    DeviceType(Vec<String>),
    DeviceNum(Expr),
    DefaultAsync(Expr),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DataClause {
    Copy,
    CopyIn,
    CopyOut { zero: bool },
    Create { zero: bool },
    NoCreate,
    Present,
    DevicePtr,
    Attach,
    Detach,
    Delete,
    UpdateSelf,
    UpdateDevice,
    UseDevice,
    DeviceResident,
    Link,
}

/// A variable or a part of one in a clause: `a`, `s->a`, `a[i].b[0:n]`, `a[:n][:m]`.
#[derive(Debug, Clone)]
pub struct Section {
    /// What stands before the first range, not decayed. Plain subscripts at the end, as in `a[n]`, are part of it.
    pub base: Expr,
    /// A plain subscript after a range is a range of one element.
    pub ranges: Vec<SectionRange>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct SectionRange {
    pub first: Option<Expr>,
    pub count: Option<Expr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ReductionOp {
    Sum,
    Product,
    Max,
    Min,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
}

impl ReductionOp {
    /// C's operator, which `max` and `min` lack.
    pub fn operator(self) -> Option<BinaryOp> {
        Some(match self {
            ReductionOp::Sum => BinaryOp::Add,
            ReductionOp::Product => BinaryOp::Mul,
            ReductionOp::BitAnd => BinaryOp::BitAnd,
            ReductionOp::BitOr => BinaryOp::BitOr,
            ReductionOp::BitXor => BinaryOp::BitXor,
            ReductionOp::And => BinaryOp::And,
            ReductionOp::Or => BinaryOp::Or,
            ReductionOp::Max | ReductionOp::Min => return None,
        })
    }

    /// As written in a `reduction` clause.
    pub fn symbol(self) -> &'static str {
        self.operator().map_or(if self == ReductionOp::Max { "max" } else { "min" }, BinaryOp::symbol)
    }
}

impl Directive {
    pub fn clause_kinds(&self) -> impl Iterator<Item = &ClauseKind> {
        self.clauses.iter().map(|clause| &clause.kind)
    }

    pub fn has(&self, test: impl Fn(&ClauseKind) -> bool) -> bool {
        self.clause_kinds().any(test)
    }

    pub fn data_sections(&self) -> impl Iterator<Item = (DataClause, &Section)> {
        self.clause_kinds()
            .filter_map(|kind| if let ClauseKind::Data(clause, list) = kind { Some((*clause, list)) } else { None })
            .flat_map(|(clause, list)| list.iter().map(move |section| (clause, section)))
    }

    pub fn reductions(&self) -> impl Iterator<Item = (ReductionOp, &Section)> {
        self.clause_kinds()
            .filter_map(|kind| if let ClauseKind::Reduction(op, list) = kind { Some((*op, list)) } else { None })
            .flat_map(|(op, list)| list.iter().map(move |section| (op, section)))
    }

    pub fn private(&self) -> impl Iterator<Item = &Section> {
        self.clause_kinds().flat_map(|kind| if let ClauseKind::Private(list) = kind { &list[..] } else { &[] })
    }

    pub fn first_private(&self) -> impl Iterator<Item = &Section> {
        self.clause_kinds().flat_map(|kind| if let ClauseKind::FirstPrivate(list) = kind { &list[..] } else { &[] })
    }
}
