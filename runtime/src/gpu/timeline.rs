//! The device's one in-order queue.
//!
//! Commands gather in an open batch until it is submitted. Each sees the effects of all before it: a barrier separates
//! any two, except for transfers that touch different bytes.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::iter::once;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;
use wgpu::hal::{self, CommandEncoder as _, Device as _, Queue as _, vulkan};

use super::{BindGroup, Gpu, Pipeline, Slice};
use crate::error::{ErrorKind, Fallible};

/// The number of a batch. They count from 1, and finish in order.
pub type Ticket = u64;

pub struct Timeline {
    gpu: &'static Gpu,
    fence: vulkan::Fence,
    open: Option<Batch>,
    running: VecDeque<(Batch, vulkan::CommandBuffer)>,
    spare: Vec<Batch>,
    finished: Ticket,
    /// The number of commands ever recorded.
    commands: u64,
    last_stage: Stage,
    /// The end of each range that a transfer has touched since the last barrier, by buffer and start.
    touched: BTreeMap<(usize, u64), u64>,
    clock: Option<vulkan::QuerySet>,
}

struct Batch {
    encoder: vulkan::CommandEncoder,
    commands: u64,
    resources: Vec<Arc<dyn Any + Send + Sync>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Transfer,
    Compute,
}

/// Bounds the memory of a program that never waits.
const MAX_RUNNING: usize = 256;
/// Waking from a blocking wait takes tens of microseconds, which only a long kernel hides.
const SPIN: Duration = Duration::from_millis(20);

impl Timeline {
    pub fn new(gpu: &'static Gpu) -> Fallible<Self> {
        Ok(Self {
            gpu,
            // SAFETY: creating a fence has no precondition.
            fence: unsafe { gpu.device.create_fence() }.map_err(ErrorKind::driver)?,
            open: None,
            running: VecDeque::new(),
            spare: Vec::new(),
            finished: 0,
            commands: 0,
            last_stage: Stage::Transfer,
            touched: BTreeMap::new(),
            clock: None,
        })
    }

    /// The batch with which all that has been recorded will have finished.
    pub fn latest(&self) -> Ticket {
        self.submitted() + Ticket::from(self.open.is_some())
    }

    pub fn submitted(&self) -> Ticket {
        self.finished + self.running.len() as Ticket
    }

    /// The last batch that is known to have finished.
    pub fn finished(&self) -> Ticket {
        self.finished
    }

    pub fn commands(&self) -> u64 {
        self.commands
    }

    pub fn unsubmitted_commands(&self) -> u64 {
        self.open.as_ref().map_or(0, |batch| batch.commands)
    }

    /// The slices are equally long, and do not overlap.
    pub fn copy(&mut self, from: &Slice, to: &Slice) -> Fallible {
        assert!(from.len == to.len && !from.overlaps(to));
        let size = NonZeroU64::new(to.len).expect("no slice is empty");
        let region = hal::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size };
        let batch = self.transfer(&[from, to])?;
        // SAFETY: slices lie within their buffers, and Vulkan copies at any alignment.
        unsafe { batch.encoder.copy_buffer_to_buffer(&from.buffer.raw, &to.buffer.raw, once(region)) };
        Ok(())
    }

    /// The slice is whole words.
    pub fn zero(&mut self, slice: &Slice) -> Fallible {
        assert!((slice.offset | slice.len).is_multiple_of(4));
        let batch = self.transfer(&[slice])?;
        // SAFETY: the range is aligned and lies within the buffer.
        unsafe { batch.encoder.clear_buffer(&slice.buffer.raw, slice.offset..slice.offset + slice.len) };
        Ok(())
    }

    /// # Safety
    /// The groups and immediates fill the pipeline's layout, `count` is within the device's limits, and the shader stays
    /// within its bindings.
    pub unsafe fn dispatch(
        &mut self,
        pipeline: &Arc<Pipeline>,
        groups: &[Arc<BindGroup>],
        immediates: &[u32],
        count: [u32; 3],
    ) -> Fallible {
        let Batch { encoder, resources, .. } = self.command(Stage::Compute, true)?;
        let layout = &pipeline.layout.raw;
        resources.push(pipeline.clone());
        // SAFETY: see above.
        unsafe {
            encoder.begin_compute_pass(&hal::ComputePassDescriptor { label: None, timestamp_writes: None });
            encoder.set_compute_pipeline(&pipeline.raw);
            for group in groups {
                resources.push(group.clone());
                encoder.set_bind_group(layout, group.group, &group.raw, &[]);
            }
            if !immediates.is_empty() {
                encoder.set_immediates(layout, 0, immediates);
            }
            encoder.dispatch_workgroups(count);
            encoder.end_compute_pass();
        }
        Ok(())
    }

    /// Notes the device's clock once the commands so far have run.
    pub fn start_clock(&mut self) -> Fallible {
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        let clock = match self.clock.take() {
            Some(clock) => clock,
            // SAFETY: the descriptor is valid.
            None => unsafe { self.gpu.device.create_query_set(&descriptor) }.map_err(ErrorKind::driver)?,
        };
        let encoder = &mut self.command(Stage::Transfer, true)?.encoder;
        // SAFETY: the set has two queries, and is never destroyed.
        unsafe {
            encoder.reset_queries(&clock, 0..2);
            encoder.write_timestamp(&clock, 0);
        }
        self.clock = Some(clock);
        Ok(())
    }

    /// Writes the clock's readings at [`Self::start_clock`] and now to `ticks`, as two `u64`.
    pub fn stop_clock(&mut self, ticks: &Slice) -> Fallible {
        assert!(ticks.len == 16 && ticks.offset.is_multiple_of(8));
        let clock = self.clock.take().expect("the clock was started");
        let encoder = &mut self.transfer(&[ticks])?.encoder;
        // SAFETY: both queries are written, and fit the slice.
        unsafe {
            encoder.write_timestamp(&clock, 1);
            encoder.copy_query_results(
                &clock,
                0..2,
                &ticks.buffer.raw,
                ticks.offset,
                const { NonZeroU64::new(8).unwrap() },
            );
        }
        self.clock = Some(clock);
        Ok(())
    }

    pub fn duration(&self, ticks: u64) -> Duration {
        // SAFETY: this only reads a property.
        let period = unsafe { self.gpu.queue.get_timestamp_period() };
        Duration::from_nanos((ticks as f64 * f64::from(period)) as u64)
    }

    pub fn submit(&mut self) -> Fallible {
        let Some(mut batch) = self.open.take() else { return Ok(()) };
        batch.barrier(self.gpu, self.last_stage, vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ);
        // SAFETY: the batch is being recorded, and stays in `running` with its resources until it has finished.
        let commands = unsafe {
            let commands = batch.encoder.end_encoding().map_err(ErrorKind::driver)?;
            self.gpu.queue.submit(&[&commands], &[], (&self.fence, self.submitted() + 1)).map_err(ErrorKind::driver)?;
            commands
        };
        self.running.push_back((batch, commands));
        if self.running.len() > MAX_RUNNING { self.wait(self.finished + 1) } else { Ok(()) }
    }

    /// Brings [`Self::finished`] up to date, and returns it.
    pub fn poll(&mut self) -> Fallible<Ticket> {
        if !self.running.is_empty() {
            // SAFETY: the fence is this device's.
            let reached = unsafe { self.gpu.device.get_fence_value(&self.fence) }.map_err(ErrorKind::driver)?;
            self.retire(reached);
        }
        Ok(self.finished)
    }

    pub fn wait(&mut self, ticket: Ticket) -> Fallible {
        if ticket > self.submitted() {
            self.submit()?;
        }
        // Spinning would take a core from a device that is the CPU.
        let spin = if self.gpu.adapter.processor.is_cpu { Duration::ZERO } else { SPIN };
        let start = Instant::now();
        while self.finished < ticket && self.poll()? < ticket {
            // SAFETY: the batch was submitted.
            if start.elapsed() >= spin
                && unsafe { self.gpu.device.wait(&self.fence, ticket, None) }.map_err(ErrorKind::driver)?
            {
                self.retire(ticket);
            }
        }
        Ok(())
    }

    fn retire(&mut self, ticket: Ticket) {
        while self.finished < ticket
            && let Some((mut batch, commands)) = self.running.pop_front()
        {
            // SAFETY: the encoder's only command buffer has run.
            unsafe { batch.encoder.reset_all(once(commands)) };
            batch.resources.clear();
            batch.commands = 0;
            self.spare.push(batch);
            self.finished += 1;
        }
    }

    fn transfer(&mut self, slices: &[&Slice]) -> Fallible<&mut Batch> {
        let is_touched = |slice: &&Slice| {
            let mut earlier = self.touched.range((slice.buffer_id(), 0)..(slice.buffer_id(), slice.offset + slice.len));
            earlier.next_back().is_some_and(|(_, &end)| end > slice.offset)
        };
        self.command(Stage::Transfer, self.last_stage == Stage::Compute || slices.iter().any(is_touched))?;
        let batch = self.open.as_mut().expect("a command opens a batch");
        for slice in slices {
            self.touched.insert((slice.buffer_id(), slice.offset), slice.offset + slice.len);
            batch.resources.push(slice.buffer.clone());
        }
        Ok(batch)
    }

    /// The batch in which to record one more command.
    fn command(&mut self, stage: Stage, needs_barrier: bool) -> Fallible<&mut Batch> {
        // The first command always gets a barrier, which keeps `touched` small.
        let needs_barrier = needs_barrier || self.open.is_none();
        let batch = match &mut self.open {
            Some(batch) => batch,
            open => open.insert(Batch::begin(self.gpu, self.spare.pop()).map_err(ErrorKind::driver)?),
        };
        if needs_barrier {
            let (to, reads, writes) = stage.flags();
            batch.barrier(self.gpu, self.last_stage, to, reads | writes);
            self.touched.clear();
        }
        self.last_stage = stage;
        self.commands += 1;
        batch.commands += 1;
        Ok(batch)
    }
}

impl Batch {
    fn begin(gpu: &Gpu, spare: Option<Self>) -> Result<Self, hal::DeviceError> {
        // SAFETY: a new or reset encoder is ready to begin.
        unsafe {
            let mut batch = match spare {
                Some(batch) => batch,
                None => {
                    let descriptor = hal::CommandEncoderDescriptor { label: None, queue: &gpu.queue };
                    Self {
                        encoder: gpu.device.create_command_encoder(&descriptor)?,
                        commands: 0,
                        resources: Vec::new(),
                    }
                }
            };
            batch.encoder.begin_encoding(None)?;
            Ok(batch)
        }
    }

    /// One barrier over all memory. wgpu's own are for single buffers, and a kernel that follows addresses may use any.
    fn barrier(&mut self, gpu: &Gpu, from: Stage, to: vk::PipelineStageFlags, accesses: vk::AccessFlags) {
        let (from, _, writes) = from.flags();
        let barrier = vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(accesses);
        // SAFETY: the encoder is recording.
        unsafe {
            let commands = self.encoder.raw_handle();
            gpu.device.raw_device().cmd_pipeline_barrier(
                commands,
                from,
                to,
                vk::DependencyFlags::empty(),
                &[barrier],
                &[],
                &[],
            );
        }
    }
}

impl Stage {
    /// The stage, its reads and its writes.
    fn flags(self) -> (vk::PipelineStageFlags, vk::AccessFlags, vk::AccessFlags) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Flags};
        match self {
            Self::Transfer => (Flags::TRANSFER, Access::TRANSFER_READ, Access::TRANSFER_WRITE),
            Self::Compute => (Flags::COMPUTE_SHADER, Access::SHADER_READ, Access::SHADER_WRITE),
        }
    }
}
