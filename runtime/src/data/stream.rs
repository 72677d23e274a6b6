//! Transfers, and waiting for the device.
//!
//! Every transfer passes through a ring of staging buffers. Small ones share a buffer and a batch. A large one takes
//! buffer after buffer, so the host copies one while the device copies another. A download *lands* in the program's
//! memory when the host next finds that its batch has finished.

use std::collections::VecDeque;

use super::{HostSpan, Memory};
use crate::error::{ErrorKind, Fallible};
use crate::gpu::{Gpu, Slice, Ticket, Timeline};
use crate::launch::Kernel;
use crate::profile::Profile;

pub struct Stream {
    gpu: &'static Gpu,
    pub timeline: Timeline,
    pub profile: Option<Profile>,
    /// The flag that kernels raise when the driver has cut their loops short, on a driver that may.
    pub canary: Option<Slice>,
    /// Lets the ring grow rather than block the host.
    pub is_async: bool,
    /// The batch whose downloads the last site left under way.
    pub owed: Option<Ticket>,
    /// The one being filled is last.
    ring: VecDeque<Staging>,
    arrivals: VecDeque<Arrival>,
    /// The number of its command.
    last_download: u64,
}

struct Staging {
    memory: Slice,
    used: u64,
    last_use: Ticket,
}

/// Bytes that the device will have put in a staging buffer.
struct Arrival {
    command: u64,
    ticket: Ticket,
    staged: Slice,
    target: Target,
}

enum Target {
    Host(HostSpan),
    /// Two readings of the clock.
    Profile(&'static Kernel),
}

const STAGING_SIZE: u64 = 16 << 20;
const RING_LEN: usize = 4;
const ASYNC_RING_LEN: usize = 64;
/// An upload searches the downloads under way. If there are more than this, waiting for them is cheaper.
const MAX_SEARCH: usize = 1024;

impl Stream {
    pub fn new(gpu: &'static Gpu) -> Fallible<Self> {
        let mut timeline = Timeline::new(gpu)?;
        let canary = gpu.adapter.may_cut_loops.then(|| gpu.host_memory(8)).transpose()?;
        if let Some(canary) = &canary {
            timeline.zero(canary)?;
        }
        let profile = Profile::from_environment();
        Ok(Self {
            gpu,
            timeline,
            profile,
            canary,
            is_async: false,
            owed: None,
            ring: VecDeque::new(),
            arrivals: VecDeque::new(),
            last_download: 0,
        })
    }

    pub fn upload(&mut self, memory: &Memory, from: HostSpan, to: u64) -> Fallible {
        if self.arrivals.len() > MAX_SEARCH {
            self.finish()?;
        }
        if let Some(profile) = &mut self.profile {
            profile.uploads.add(from.len());
        }
        for (host, device) in parts(memory, from, to)? {
            let staged = self.stage(device.len())?;
            // SAFETY: the two are equally long, and the device is not using the staging memory.
            unsafe { host.read(staged.host_pointer()) };
            self.timeline.copy(&staged, &device)?;
            self.keep(&staged);
            self.forward_arrivals(host, &device)?;
        }
        Ok(())
    }

    pub fn upload_bytes(&mut self, memory: &Memory, bytes: &[u8], to: u64) -> Fallible {
        // SAFETY: an upload has finished with the host's bytes when it returns.
        self.upload(memory, unsafe { HostSpan::new(bytes.as_ptr().expose_provenance(), bytes.len()) }, to)
    }

    pub fn download(&mut self, memory: &Memory, from: u64, to: HostSpan) -> Fallible {
        if let Some(profile) = &mut self.profile {
            profile.downloads.add(to.len());
        }
        for (host, device) in parts(memory, to, from)? {
            let staged = self.stage(device.len())?;
            self.timeline.copy(&device, &staged)?;
            self.expect(staged, Target::Host(host));
            self.last_download = self.timeline.commands();
        }
        Ok(())
    }

    pub fn copy(&mut self, memory: &Memory, from: u64, to: u64, bytes: u64) -> Fallible {
        memory.check(from, bytes)?;
        memory.check(to, bytes)?;
        if from == to {
            return Ok(());
        }
        if from.abs_diff(to) < bytes {
            return Err(ErrorKind::Misuse(format!("the {bytes} bytes at {from:#x} overlap those at {to:#x}")));
        }
        let mut done = 0;
        while done < bytes {
            let source = memory.slice(from + done, bytes - done);
            let target = memory.slice(to + done, source.len());
            self.timeline.copy(&source.part(0, target.len()), &target)?;
            done += target.len();
        }
        Ok(())
    }

    /// Zeroes a whole allocation.
    pub fn zero(&mut self, memory: &Memory, address: u64) -> Fallible {
        let mut rest = memory.allocation(address).ok_or(ErrorKind::NotDeviceMemory { address, bytes: 1 })?;
        while !rest.is_empty() {
            let slice = memory.slice(rest.start, rest.end - rest.start);
            self.timeline.zero(&slice)?;
            rest.start += slice.len();
        }
        Ok(())
    }

    /// Records a launch, and times it for the profile.
    pub fn launch(&mut self, kernel: &'static Kernel, record: impl FnOnce(&mut Timeline) -> Fallible) -> Fallible {
        if self.profile.is_none() {
            return record(&mut self.timeline);
        }
        let ticks = self.stage(16)?;
        self.timeline.start_clock()?;
        record(&mut self.timeline)?;
        self.timeline.stop_clock(&ticks)?;
        self.expect(ticks, Target::Profile(kernel));
        Ok(())
    }

    /// Whether any download has yet to land.
    pub fn is_downloading(&self) -> bool {
        self.arrivals.front().is_some_and(|oldest| oldest.command <= self.last_download)
    }

    pub fn finish(&mut self) -> Fallible {
        self.wait(self.timeline.latest())
    }

    pub fn wait(&mut self, ticket: Ticket) -> Fallible {
        self.timeline.wait(ticket)?;
        self.land(ticket)
    }

    pub fn test(&mut self, ticket: Ticket) -> Fallible<bool> {
        self.timeline.submit()?;
        let finished = self.timeline.poll()?;
        self.land(finished)?;
        Ok(finished >= ticket)
    }

    /// Forgets the downloads after the first `commands`. After an error, or at exit, their memory may be gone.
    pub fn cancel_downloads(&mut self, commands: u64) {
        self.arrivals.retain(|arrival| arrival.command <= commands || !matches!(arrival.target, Target::Host(_)));
    }

    fn land(&mut self, finished: Ticket) -> Fallible {
        // SAFETY: the flag is an aligned word, which the first batch zeroes.
        let is_raised = |flag: &Slice| unsafe { flag.host_pointer().cast::<u32>().read_volatile() } != 0;
        if finished > 0 && self.canary.as_ref().is_some_and(is_raised) {
            return Err(ErrorKind::LoopsCutShort);
        }
        let landed = self.arrivals.partition_point(|arrival| arrival.ticket <= finished);
        for Arrival { staged, target, .. } in self.arrivals.drain(..landed) {
            match target {
                // SAFETY: the two are equally long, and the device has finished writing.
                Target::Host(host) => unsafe { host.write(staged.host_pointer()) },
                Target::Profile(kernel) => {
                    // SAFETY: likewise.
                    let [start, end] = unsafe { staged.host_pointer().cast::<[u64; 2]>().read() };
                    let time = self.timeline.duration(end.saturating_sub(start));
                    self.profile.as_mut().expect("only a profile times launches").add_launch(kernel, time);
                }
            }
        }
        Ok(())
    }

    /// An upload must see the downloads that were queued before it. Rather than wait for them to land, the device
    /// takes their bytes from the staging buffers.
    fn forward_arrivals(&mut self, host: HostSpan, device: &Slice) -> Fallible {
        for index in 0..self.arrivals.len() {
            let Arrival { staged, target: Target::Host(target), .. } = &self.arrivals[index] else { continue };
            let shared = host.within(target.range());
            if !shared.is_empty() {
                let part =
                    |slice: &Slice, of: HostSpan| slice.part((shared.start() - of.start()) as u64, shared.len() as u64);
                let staged = part(staged, *target);
                self.timeline.copy(&staged, &part(device, host))?;
                self.keep(&staged);
            }
        }
        Ok(())
    }

    fn expect(&mut self, staged: Slice, target: Target) {
        self.keep(&staged);
        self.arrivals.push_back(Arrival {
            command: self.timeline.commands(),
            ticket: self.timeline.latest(),
            staged,
            target,
        });
    }

    /// Notes that the last command uses this staging memory.
    fn keep(&mut self, staged: &Slice) {
        let owner = self.ring.iter_mut().rfind(|staging| staging.memory.shares_buffer(staged));
        owner.expect("the ring never shrinks").last_use = self.timeline.latest();
    }

    /// Staging memory that nothing uses, aligned to 16 bytes.
    fn stage(&mut self, len: u64) -> Fallible<Slice> {
        if self.ring.back().is_none_or(|staging| staging.used + len > STAGING_SIZE) {
            self.advance_ring()?;
        }
        let staging = self.ring.back_mut().expect("the ring has advanced");
        let staged = staging.memory.part(staging.used, len);
        staging.used += len.next_multiple_of(16);
        Ok(staged)
    }

    fn advance_ring(&mut self) -> Fallible {
        self.timeline.submit()?;
        let finished = self.timeline.poll()?;
        let is_full = self.ring.len() >= if self.is_async { ASYNC_RING_LEN } else { RING_LEN };
        match self.ring.front().map(|oldest| oldest.last_use).filter(|&last_use| is_full || last_use <= finished) {
            Some(last_use) => {
                self.wait(last_use)?;
                self.ring[0].used = 0;
                self.ring.rotate_left(1);
            }
            None => self.ring.push_back(Staging { memory: self.gpu.host_memory(STAGING_SIZE)?, used: 0, last_use: 0 }),
        }
        Ok(())
    }
}

/// Cuts a transfer into parts that each fit one staging buffer and lie in one buffer of the device.
fn parts(memory: &Memory, host: HostSpan, address: u64) -> Fallible<impl Iterator<Item = (HostSpan, Slice)>> {
    memory.check(address, host.len() as u64)?;
    let mut done = 0;
    Ok(std::iter::from_fn(move || {
        let rest = Some(host.len() - done).filter(|&rest| rest > 0)?;
        let device = memory.slice(address + done as u64, STAGING_SIZE.min(rest as u64));
        let start = host.start() + done;
        done += device.len() as usize;
        Some((host.within(start..host.start() + done), device))
    }))
}
