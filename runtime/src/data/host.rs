//! The program's own memory.

use std::ops::Range;
use std::ptr;
use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Bytes of the host that the runtime may transfer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct HostSpan {
    start: usize,
    len: usize,
}

/// One core copies far more slowly than the bus, but a few of them saturate it.
const COPY_THREADS: usize = 12;
const BYTES_PER_TASK: usize = 256 << 10;

impl HostSpan {
    /// # Safety
    /// The bytes are valid for each transfer that is asked of this span, until that transfer has finished. An upload
    /// has finished with them when its call returns, and a download when it has been waited for.
    pub unsafe fn new(start: usize, len: usize) -> Self {
        Self { start, len: len.min(usize::MAX - start) }
    }

    pub fn start(self) -> usize {
        self.start
    }

    pub fn end(self) -> usize {
        self.start + self.len
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end()
    }

    /// The bytes of this span whose addresses are in `range`.
    pub fn within(self, range: Range<usize>) -> Self {
        let start = range.start.clamp(self.start, self.end());
        Self { start, len: range.end.clamp(start, self.end()) - start }
    }

    /// # Safety
    /// `to` has room for the bytes.
    pub unsafe fn read(self, to: *mut u8) {
        // SAFETY: see above, and `new`.
        unsafe { copy(self.start, to.expose_provenance(), self.len) }
    }

    /// # Safety
    /// `from` has that many bytes.
    pub unsafe fn write(self, from: *const u8) {
        // SAFETY: see above, and `new`.
        unsafe { copy(from.expose_provenance(), self.start, self.len) }
    }
}

/// Whether two ranges, each a start and a number of bytes, share no byte.
pub fn are_apart(a: (usize, isize), b: (usize, isize)) -> bool {
    let ends_by = |(start, bytes): (usize, isize), other| start.saturating_add_signed(bytes) <= other;
    a.1 <= 0 || b.1 <= 0 || ends_by(a, b.0) || ends_by(b, a.0)
}

/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
unsafe fn copy(from: usize, to: usize, len: usize) {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        let threads = std::thread::available_parallelism().ok()?.get().min(COPY_THREADS);
        ThreadPoolBuilder::new().num_threads(threads).build().ok()
    });
    let copy_part = |start: usize, len: usize| {
        let (from, to) =
            (ptr::with_exposed_provenance::<u8>(from + start), ptr::with_exposed_provenance_mut(to + start));
        // SAFETY: the part lies within both ranges, and no two parts overlap.
        unsafe { ptr::copy_nonoverlapping(from, to, len) }
    };
    if len >= 4 * BYTES_PER_TASK
        && let Some(pool) = &*POOL
    {
        let starts = (0..len).into_par_iter().step_by(BYTES_PER_TASK);
        pool.install(|| starts.for_each(|start| copy_part(start, BYTES_PER_TASK.min(len - start))));
    } else {
        copy_part(0, len);
    }
}
