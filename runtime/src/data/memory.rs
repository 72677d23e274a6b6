//! The device's address space, as docs/shader-interface.md lays it out, and its allocator.
//!
//! A *chunk* is a run of pages with buffers behind them. It is either a slab of one page that small allocations share,
//! or one large allocation, which may take several buffers. The queue runs in order, so memory can be handed out again
//! as soon as it is freed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::error::{ErrorKind, Fallible};
use crate::gpu::{Gpu, Slice};

/// Of every allocation and every binding.
pub const ALIGNMENT: u64 = 256;

const BASE: u64 = 1 << 62;
const PAGE: u64 = 1 << 27;
const PAGES: u64 = 1 << 16;
/// Drivers may refuse a larger allocation, whatever size of buffer they allow.
const MAX_BUFFER: u64 = 1 << 31;
/// How many freed large chunks are kept for reuse.
const MAX_IDLE: usize = 16;

/// A device address, which C's arithmetic may have taken outside the allocation that it leads to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DevicePointer {
    pub address: u64,
    /// An address within that allocation, if we know which it is.
    pub anchor: Option<u64>,
}

pub struct Memory {
    gpu: &'static Gpu,
    /// For each page, the rest of the buffer from its start.
    pages: Vec<Option<Slice>>,
    /// The size of each, by address.
    chunks: BTreeMap<u64, u64>,
    /// Likewise.
    allocations: BTreeMap<u64, u64>,
    gaps: Gaps,
    /// Large chunks that hold no allocation, oldest first.
    idle: Vec<u64>,
    used: u64,
    generation: u64,
}

/// The free ranges of the slabs.
#[derive(Default)]
struct Gaps {
    by_address: BTreeMap<u64, u64>,
    by_size: BTreeSet<(u64, u64)>,
}

pub fn is_device_address(address: u64) -> bool {
    (BASE / 2..BASE + BASE / 2).contains(&address)
}

impl DevicePointer {
    /// A pointer of which only the value is known.
    pub fn raw(address: u64) -> Self {
        Self { address, anchor: None }
    }
}

impl Memory {
    pub fn new(gpu: &'static Gpu) -> Self {
        Self {
            gpu,
            pages: Vec::new(),
            chunks: BTreeMap::new(),
            allocations: BTreeMap::new(),
            gaps: Gaps::default(),
            idle: Vec::new(),
            used: 0,
            generation: 0,
        }
    }

    pub fn used(&self) -> u64 {
        self.used
    }

    pub fn total(&self) -> u64 {
        self.gpu.adapter.info.memory
    }

    /// Changes whenever a chunk comes or goes.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn allocate(&mut self, bytes: u64) -> Option<u64> {
        let size = bytes.max(1).checked_next_multiple_of(ALIGNMENT)?;
        if size > self.total().saturating_sub(self.used) {
            return None;
        }
        let address = if is_small(size) { self.allocate_small(size) } else { self.allocate_large(size) }?;
        self.allocations.insert(address, size);
        self.used += size;
        Some(address)
    }

    /// Returns false if no allocation starts there.
    pub fn free(&mut self, address: u64) -> bool {
        let Some(size) = self.allocations.remove(&address) else { return false };
        self.used -= size;
        if is_small(size) {
            self.gaps.release(address, size);
        } else {
            self.idle.push(address);
            while self.idle.len() > MAX_IDLE
                || self.idle.iter().map(|idle| self.chunks[idle]).sum::<u64>() > self.total() / 4
            {
                let oldest = self.idle.remove(0);
                self.remove_chunk(oldest);
            }
        }
        true
    }

    /// Gives up every chunk that holds no allocation.
    pub fn trim(&mut self) {
        while let Some(slab) = self.gaps.take(PAGE) {
            self.remove_chunk(slab);
        }
        while let Some(chunk) = self.idle.pop() {
            self.remove_chunk(chunk);
        }
    }

    pub fn allocation(&self, address: u64) -> Option<Range<u64>> {
        containing(&self.allocations, address)
    }

    pub fn chunk(&self, address: u64) -> Option<Range<u64>> {
        containing(&self.chunks, address)
    }

    pub fn check(&self, address: u64, bytes: u64) -> Fallible {
        let fits = bytes == 0 || self.allocation(address).is_some_and(|allocation| bytes <= allocation.end - address);
        if fits { Ok(()) } else { Err(ErrorKind::NotDeviceMemory { address, bytes }) }
    }

    /// The `len` bytes at an address in a chunk, or as many as lie in one buffer.
    pub fn slice(&self, address: u64, len: u64) -> Slice {
        self.pages[page(address)].as_ref().expect("the address is in a chunk").part(address % PAGE, len)
    }

    /// How many entries a shader's array of pages needs. It is 1 if only one page is in use, whatever its number.
    pub fn page_table_len(&self) -> usize {
        // Growing in large steps spares recompiling.
        if self.pages.iter().flatten().count() == 1 { 1 } else { self.pages.len().next_power_of_two().max(64) }
    }

    /// The entries of that array. Those of unused pages repeat a page in use.
    pub fn page_table(&self) -> Vec<Slice> {
        let filler = self.pages.iter().flatten().next().expect("a launch allocates before it binds");
        let entry = |index| self.pages.get(index).and_then(Option::as_ref).unwrap_or(filler).part(0, PAGE);
        (0..self.page_table_len()).map(entry).collect()
    }

    fn allocate_small(&mut self, size: u64) -> Option<u64> {
        self.gaps.take(size).or_else(|| {
            let slab = self.add_chunk(PAGE)?;
            self.gaps.release(slab, PAGE);
            self.gaps.take(size)
        })
    }

    fn allocate_large(&mut self, size: u64) -> Option<u64> {
        match self.idle.iter().rposition(|idle| (size..=size + size / 4).contains(&self.chunks[idle])) {
            Some(index) => Some(self.idle.remove(index)),
            None => self.add_chunk(size),
        }
    }

    fn add_chunk(&mut self, size: u64) -> Option<u64> {
        // An unused page on each side keeps a pointer that strays a little, as `v - 1` does, out of other chunks.
        let mut address = BASE + PAGE;
        for (&start, &taken) in &self.chunks {
            if address + size + PAGE <= start {
                break;
            }
            address = (start + taken).next_multiple_of(PAGE) + PAGE;
        }
        if address + size > BASE + PAGES * PAGE {
            return None;
        }

        let buffer_size = self.gpu.adapter.max_buffer().min(MAX_BUFFER) / PAGE * PAGE;
        let mut pages = Vec::new();
        for start in (0..size).step_by(buffer_size as usize) {
            let buffer = self.gpu.device_memory(buffer_size.min(size - start))?;
            pages.extend((0..buffer.len()).step_by(PAGE as usize).map(|offset| Some(buffer.part(offset, u64::MAX))));
        }
        let numbers = page(address)..page(address) + pages.len();
        self.pages.resize(self.pages.len().max(numbers.end), None);
        self.pages.splice(numbers, pages);
        self.chunks.insert(address, size);
        self.generation += 1;
        Some(address)
    }

    fn remove_chunk(&mut self, address: u64) {
        let size = self.chunks.remove(&address).expect("a chunk starts there");
        self.pages[page(address)..=page(address + size - 1)].fill(None);
        self.generation += 1;
    }
}

impl Gaps {
    /// From the smallest gap that fits.
    fn take(&mut self, size: u64) -> Option<u64> {
        let &(room, address) = self.by_size.range((size, 0)..).next()?;
        self.remove(address);
        if room > size {
            self.insert(address + size, room - size);
        }
        Some(address)
    }

    /// Slabs do not adjoin, so a gap never spans two.
    fn release(&mut self, mut address: u64, mut size: u64) {
        size += self.remove(address + size);
        if let Some(before) = containing(&self.by_address, address - 1) {
            address = before.start;
            size += self.remove(address);
        }
        self.insert(address, size);
    }

    fn insert(&mut self, address: u64, size: u64) {
        self.by_address.insert(address, size);
        self.by_size.insert((size, address));
    }

    /// Returns the size of the gap that started there, or 0.
    fn remove(&mut self, address: u64) -> u64 {
        let size = self.by_address.remove(&address).unwrap_or(0);
        self.by_size.remove(&(size, address));
        size
    }
}

fn is_small(size: u64) -> bool {
    size <= PAGE / 2
}

fn page(address: u64) -> usize {
    ((address - BASE) / PAGE) as usize
}

fn containing(sizes: &BTreeMap<u64, u64>, address: u64) -> Option<Range<u64>> {
    let (&start, &size) = sizes.range(..=address).next_back()?;
    Some(start..start + size).filter(|range| range.contains(&address))
}
