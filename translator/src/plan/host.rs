//! What the host does in place of each directive. Every expression here is evaluated on the host.

use super::{Flow, Kernel};
use crate::program::{Expr, FunctionId, Span, Var};

#[derive(Debug)]
pub struct Site {
    /// The function around it, if any.
    pub function: Option<FunctionId>,
    /// The directive and any statement that it governs.
    pub span: Span,
    /// The directive alone.
    pub directive: Span,
    /// The directive as written, for a comment.
    pub text: String,
    /// `file:line`, for run-time errors.
    pub position: String,
    /// When this is false the directive does nothing, and a compute construct's statement runs on the host.
    pub condition: Option<Expr>,
    /// The queues that the work waits for first.
    pub wait: Option<Wait>,
    pub queue: Queue,
    pub kind: SiteKind,
}

#[derive(Debug)]
pub enum SiteKind {
    Compute(Region),
    /// The mappings last while `body` runs, however control leaves it.
    Data {
        mappings: Vec<Mapping>,
        body: Span,
    },
    /// The mappings last to the end of the enclosing block. At file scope they last as long as the program.
    Declare(Vec<Mapping>),
    EnterData(Vec<Mapping>),
    ExitData {
        mappings: Vec<Mapping>,
        finalize: bool,
    },
    /// Actions are `CopyIn`, to the device, and `CopyOut`, to the host.
    Update {
        mappings: Vec<Mapping>,
        if_present: bool,
    },
    /// Within `body`, each pointer or array stands for its device address.
    HostData {
        views: Vec<DeviceView>,
        if_present: bool,
        body: Span,
    },
    /// The site's `wait` and `queue` say it all.
    Wait,
    /// `init`, `shutdown` or `set`. Device types are named as in the clause, in lower case.
    Device {
        verb: DeviceVerb,
        types: Vec<String>,
        number: Option<Expr>,
        default_queue: Option<Expr>,
    },
    /// No directive: `span` is a loop whose regions are batched, and after it the host waits for them.
    Settle,
    /// A directive that leaves only a comment, such as `routine`. `span` is the directive's.
    Inert,
}

/// A pointer or an array in a `use_device` clause.
#[derive(Debug)]
pub struct DeviceView {
    /// As the user wrote it, for run-time errors.
    pub name: String,
    pub host: Expr,
    /// Holds the device address. If `host` is a variable, this has its name and hides it.
    pub pointer: Var,
    /// The code in the construct that `pointer` replaces.
    pub uses: Vec<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeviceVerb {
    Init,
    Shutdown,
    Set,
}

#[derive(Debug, Clone)]
pub enum Queue {
    /// The work has finished when the site ends.
    Synchronous,
    /// As `Synchronous`, but launches may still be running, since the host cannot tell before the next `Settle`.
    Batched,
    /// As `Batched`, and the scalars that it copies out need only arrive when the next site, a region, ends. So the
    /// device has that region's work while the host waits for them.
    Overlapped,
    /// `async`, with its argument if it has one.
    Async(Option<Expr>),
}

#[derive(Debug, Clone)]
pub struct Wait {
    pub device: Option<Expr>,
    /// Empty for all queues.
    pub queues: Vec<Expr>,
}

/// A compute construct.
#[derive(Debug)]
pub struct Region {
    /// Entered together, so clauses that name the same memory add up.
    pub mappings: Vec<Mapping>,
    /// Under `--managed`, this is mapped instead where the mappings would not be enough.
    pub reach: Option<Reach>,
    pub steps: Vec<HostStep>,
    /// The statement for the host to run instead of all this, where OpenACC says so.
    pub on_host: Option<crate::program::Stmt>,
    /// Constants, spelt with macros, on whose present values a decision rests.
    pub pinned: Vec<Expr>,
    /// Pointers in no clause whose extent is not known, each with its first use. Their data must be present.
    pub unmeasured: Vec<(Expr, Span)>,
}

/// Memory that is only known when the region starts.
#[derive(Debug)]
pub struct Reach {
    pub roots: Vec<Root>,
    /// The heap blocks that pointers stored in this memory lead to belong to it too.
    pub follows_pointers: bool,
    /// Those blocks are also copied back.
    pub writes_anywhere: bool,
}

/// The whole heap block that a pointer or an array leads to, or else its section.
#[derive(Debug)]
pub struct Root {
    pub base: Expr,
    pub section: Option<Dimension>,
    pub is_written: bool,
}

/// Host memory that a directive gives a copy on the device.
#[derive(Debug, Clone)]
pub struct Mapping {
    /// As the user would name it.
    pub name: String,
    pub action: Action,
    /// A pointer or an array. A whole scalar or struct `x` is `&x` with one element.
    pub base: Expr,
    /// At least one. The first subscripts `base` and each further one subscripts an element of the last, which is an
    /// array, or a pointer whose device copy is then attached.
    pub dimensions: Vec<Dimension>,
    /// `base` is a pointer that lives in memory, as `s->a` does. If that memory is present, it is attached.
    pub attaches: bool,
    /// No clause asked for it, and an inferred extent may be too wide. If any of it is present, that is used as it
    /// is; inferred mappings of one region that overlap become one.
    pub is_inferred: bool,
}

/// A count that is not positive maps nothing. The integers may have any type.
#[derive(Debug, Clone)]
pub struct Dimension {
    pub first: Expr,
    pub count: Expr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Copy,
    CopyIn,
    CopyOut {
        zero: bool,
    },
    Create {
        zero: bool,
    },
    Present,
    NoCreate,
    Delete,
    /// These two only change the device's copy of the pointer `base`.
    Attach,
    Detach,
}

pub type HostStep = Flow<HostOp>;

#[derive(Debug, Clone)]
pub enum HostOp {
    Launch(Box<Kernel>),
    /// Declares `pointer`, a device address of `count` elements that last as long as the region. They start as a
    /// copy of the host's elements at `initial`, if there is one.
    Scratch {
        pointer: Var,
        count: Expr,
        initial: Option<Expr>,
    },
    /// Declares the device address of an empty buffer for the kernels' messages, which lasts as long as the region.
    OpenMessages(Var),
    /// Waits for the device, prints that buffer's messages and empties it. A failed assertion ends the program.
    PrintMessages(Var),
    /// Waits for the device, and copies one value from it to a variable of the host.
    Fetch {
        target: Var,
        from: Address,
    },
}

/// A device address, as the host finds it. The expression is a pointer or an array.
#[derive(Debug, Clone)]
pub enum Address {
    /// The counterpart of a host address. The pointer may lie outside the section that was mapped through it, so the
    /// search tries the region's own mappings of that pointer, then the block that holds the address, then any block
    /// that was mapped through it. Null and device addresses stay as they are. Anything else is a run-time error,
    /// unless the region's own mapping of it is empty or `NoCreate`.
    Mapped(Expr),
    Device(Expr),
}
