//! The state of an open device, and OpenACC's queues on it.
//!
//! All queues share the device's one in-order timeline. That is a valid schedule: work may always run later than it
//! could. So a queue is only the ticket of the last batch that holds its work.

use std::collections::HashMap;

use crate::data::{ALIGNMENT, Memory, Stream, Table};
use crate::error::{ErrorKind, Fallible};
use crate::gpu::{Adapter, Gpu, Processor, Ticket};
use crate::launch::Kernels;

pub struct Context {
    pub gpu: &'static Gpu,
    /// What launches are shaped for.
    pub processor: Processor,
    pub memory: Memory,
    pub stream: Stream,
    pub table: Table,
    pub kernels: Kernels,
    /// An allocation to bind for a pointer that leads nowhere.
    pub placeholder: u64,
    /// How many of the program's `declare` directives have been mapped.
    pub declared: usize,
    queues: HashMap<Queue, Ticket>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Queue {
    /// The work has finished when the site ends.
    Synchronous,
    /// As `Synchronous`, but launches may still be running.
    Batched,
    /// As `Batched`, and its downloads land when the next site ends.
    Overlapped,
    Async(i32),
}

/// A submission costs the host as much as several launches. So once this many are running, and the device has plenty
/// to do, work gathers in larger batches.
const EAGER_BATCHES: u64 = 8;
const MAX_BATCH: u64 = 128;

impl Context {
    pub fn open(adapter: &'static Adapter) -> Fallible<Self> {
        let gpu = Gpu::open(adapter)?;
        // A GPU's wide teams keep loops short, and let tests on a CPU reach the code that only such teams run.
        let as_gpu = adapter.may_cut_loops || std::env::var_os("ACCPORT_SHAPES").is_some_and(|shapes| shapes == "gpu");
        let mut context = Self {
            gpu,
            processor: Processor { is_cpu: adapter.processor.is_cpu && !as_gpu, ..adapter.processor },
            memory: Memory::new(gpu),
            stream: Stream::new(gpu)?,
            table: Table::default(),
            kernels: Kernels::default(),
            placeholder: 0,
            declared: 0,
            queues: HashMap::new(),
        };
        context.placeholder = context.allocate(ALIGNMENT, || "the runtime's own needs".to_owned())?;
        Ok(context)
    }

    pub fn allocate(&mut self, bytes: u64, describe: impl FnOnce() -> String) -> Fallible<u64> {
        if let Some(address) = self.memory.allocate(bytes) {
            return Ok(address);
        }
        self.release_unused()?;
        let (used, total) = (self.memory.used(), self.memory.total());
        self.memory.allocate(bytes).ok_or_else(|| ErrorKind::OutOfMemory { data: describe(), used, total })
    }

    /// Waits for the device, and returns pooled memory to the driver.
    pub fn release_unused(&mut self) -> Fallible {
        self.memory.trim();
        self.kernels.forget_bindings();
        self.stream.finish()
    }

    /// The batch with which a queue, or every queue, will be done.
    pub fn ticket(&self, queue: Option<Queue>) -> Ticket {
        queue.map_or(self.stream.timeline.latest(), |queue| self.queues.get(&queue).copied().unwrap_or(0))
    }

    /// Makes all work so far part of a queue, and lets the device start on it.
    pub fn enqueue(&mut self, queue: Queue) -> Fallible {
        let timeline = &mut self.stream.timeline;
        self.queues.insert(queue, timeline.latest());
        let is_due = match queue {
            // The host may now turn to other things for a long time.
            Queue::Async(_) => timeline.submitted() - timeline.poll()? < EAGER_BATCHES,
            // The host is about to launch again or to wait, so batches can grow from the start.
            _ => timeline.unsubmitted_commands() >> (timeline.submitted() - timeline.finished()).min(EAGER_BATCHES) > 0,
        };
        if is_due || timeline.unsubmitted_commands() >= MAX_BATCH { timeline.submit() } else { Ok(()) }
    }
}
