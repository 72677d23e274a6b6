//! One run of one directive or routine: what it holds on the device, and when the host waits for it.

use std::sync::{Mutex, PoisonError};

use crate::context::{Context, Queue};
use crate::data::{Action, Clause, Hold, HostSpan, Name, Piece};
use crate::devices::Device;
use crate::error::{Fallible, Result};

pub struct Site {
    pub device: Device,
    pub position: Name,
    queue: Queue,
    holds: Vec<Hold>,
    scratch: Vec<u64>,
    has_work: bool,
}

/// A piece of a `declare` at file scope.
struct Declaration {
    position: Name,
    piece: Piece,
    /// Its bytes when the program started, unless all were zero.
    initial: Option<Vec<u8>>,
}

static DECLARATIONS: Mutex<Vec<Declaration>> = Mutex::new(Vec::new());

/// Gives pieces a copy on each device from its first use on, with the values that they have now.
pub fn declare(position: &Name, pieces: Vec<Piece>) {
    let declarations = pieces
        .into_iter()
        .filter(|piece| piece.clause.action.allocates() && !piece.span.is_empty())
        .map(|mut piece| {
            // SAFETY: these are variables of the program, and it has not yet begun to change them.
            let bytes = unsafe {
                std::slice::from_raw_parts(std::ptr::with_exposed_provenance(piece.span.start()), piece.span.len())
            };
            let initial = bytes.iter().any(|&byte: &u8| byte != 0).then(|| bytes.to_vec());
            piece.clause = Clause { zero: initial.is_none(), ..Action::Create.into() };
            Declaration { position: position.clone(), piece, initial }
        });
    DECLARATIONS.lock().unwrap_or_else(PoisonError::into_inner).extend(declarations);
}

impl Site {
    pub fn new(device: Device, position: Name, queue: Queue) -> Self {
        Self { device, position, queue, holds: Vec::new(), scratch: Vec::new(), has_work: false }
    }

    /// Does something on the device as part of this site.
    pub fn run<T>(&mut self, work: impl FnOnce(&mut Context, &mut Vec<Hold>, &Name) -> Fallible<T>) -> Result<T> {
        let context = &mut *self.device.lock();
        let is_async = matches!(self.queue, Queue::Async(_));
        context.stream.is_async = is_async;
        let commands = context.stream.timeline.commands();
        let outcome =
            map_declarations(context).and_then(|()| work(context, &mut self.holds, &self.position)).and_then(|value| {
                if context.stream.timeline.commands() != commands {
                    self.has_work = true;
                    if is_async {
                        context.enqueue(self.queue)?;
                    }
                }
                Ok(value)
            });
        outcome.map_err(|error| {
            context.stream.cancel_downloads(commands);
            error.at(&self.position)
        })
    }

    pub fn map(&mut self, pieces: Vec<Piece>) -> Result<()> {
        self.run(|context, holds, position| context.map(pieces, position, holds))
    }

    /// Device memory until the site ends.
    pub fn scratch(&mut self, bytes: u64, initial: Option<HostSpan>) -> Result<u64> {
        let address = self.run(|context, _, _| context.allocate(bytes, || format!("{bytes} bytes of private data")))?;
        self.scratch.push(address);
        if let Some(initial) = initial {
            self.run(|context, _, _| context.stream.upload(&context.memory, initial, address))?;
        }
        Ok(address)
    }

    /// Copies from the device, and waits for that.
    pub fn fetch(&mut self, from: u64, to: HostSpan) -> Result<()> {
        self.run(|context, _, _| {
            context.stream.download(&context.memory, from, to)?;
            context.stream.finish()
        })
    }

    /// Puts this site's work after that of a queue on some device, or of all its queues.
    pub fn wait_for(&mut self, device: &Device, queue: Option<Queue>) -> Result<()> {
        let mut context = device.lock();
        let outcome = if *device == self.device && matches!(self.queue, Queue::Async(_)) {
            context.enqueue(self.queue)
        } else {
            let ticket = context.ticket(queue);
            context.stream.wait(ticket)
        };
        outcome.map_err(|error| error.at(&self.position))
    }

    /// Lets launches outlast the site.
    pub fn batch(&mut self) {
        self.queue = Queue::Batched;
    }

    /// Undoes the site's mappings, and waits as its queue requires.
    pub fn end(&mut self, copy_out: bool) -> Result<()> {
        let (scratch, queue, had_work) = (std::mem::take(&mut self.scratch), self.queue, self.has_work);
        let outcome = self.run(|context, holds, _| {
            scratch.into_iter().for_each(|address| _ = context.memory.free(address));
            let commands = context.stream.timeline.commands();
            context.unmap(std::mem::take(holds), copy_out)?;
            if let Some(ticket) = context.stream.owed.take() {
                context.stream.timeline.submit()?;
                context.stream.wait(ticket)?;
            }
            match queue {
                _ if !had_work && context.stream.timeline.commands() == commands => Ok(()),
                Queue::Async(_) => Ok(()),
                Queue::Batched | Queue::Overlapped if !context.stream.is_downloading() => {
                    context.enqueue(Queue::Batched)
                }
                Queue::Overlapped => {
                    context.stream.owed = Some(context.stream.timeline.latest());
                    context.enqueue(Queue::Batched)?;
                    context.stream.timeline.submit().map(drop)
                }
                Queue::Batched | Queue::Synchronous => context.stream.finish(),
            }
        });
        self.has_work = false;
        outcome
    }
}

fn map_declarations(context: &mut Context) -> Fallible {
    let declarations = DECLARATIONS.lock().unwrap_or_else(PoisonError::into_inner);
    for Declaration { position, piece, initial } in &declarations[context.declared..] {
        context.declared += 1;
        context.map(vec![piece.clone()], position, &mut Vec::new())?;
        if let Some(initial) = initial {
            let address = context.counterpart(&[], &piece.name, piece.span.start())?.address;
            context.stream.upload_bytes(&context.memory, initial, address)?;
        }
    }
    Ok(())
}
