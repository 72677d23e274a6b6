//! One run of a directive, in Rust.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::view::Place;
use super::{Section, View, span_to_write};
use crate::context::{Context, Queue};
use crate::data::{DevicePointer, Hold, HostSpan, Piece};
use crate::devices::Device;
use crate::error::{ErrorKind, Fallible, Result};
use crate::grid::Grid;
use crate::launch::{Argument, Kernel};
use crate::site::Site;

/// Maps arrays to a device and launches kernels on them. The arrays stay borrowed for `'a`.
///
/// Mapping follows OpenACC: memory that is already present, through an outer region or through C, is used as it is, and
/// only the last region to let go of it copies it back. End a region with [`finish`](Self::finish). Dropping it, as `?`
/// does, unmaps its arrays and leaves the host's elements as they were.
#[must_use = "a region copies nothing back until it is finished"]
pub struct Region<'a> {
    site: Site,
    arrays: PhantomData<View<'a, u8>>,
}

/// An argument of a kernel: a [`View`], through `into`, or a value.
#[derive(Debug, Clone)]
pub struct Arg<'a>(ArgKind<'a>);

#[derive(Debug, Clone)]
enum ArgKind<'a> {
    Value(Box<[u8]>),
    Pointer(Place<'a>),
}

impl Device {
    /// Opens a region. `position` is the `file:line` that its errors name.
    pub fn region<'a>(&self, position: &'static str) -> Region<'a> {
        Region { site: Site::new(self.clone(), position.into(), Queue::Synchronous), arrays: PhantomData }
    }
}

impl<'a> Region<'a> {
    /// Enters data clauses, until the region ends. Those that name the same memory add up.
    pub fn map(&mut self, sections: &[Section<'a>]) -> Result<()> {
        let pieces = self.pieces(sections)?;
        self.site.map(pieces)
    }

    /// The `enter data` directive. The data stays present, by its address, until [`exit_data`](Self::exit_data).
    pub fn enter_data(mut self, sections: &[Section<'a>]) -> Result<()> {
        let pieces = self.pieces(sections)?;
        self.site.run(|context, _, position| context.enter_data(pieces, position))?;
        self.finish()
    }

    /// The `exit data` directive.
    pub fn exit_data(mut self, sections: &[Section<'a>]) -> Result<()> {
        let pieces = self.pieces(sections)?;
        self.site.run(|context, _, _| context.exit_data(pieces))?;
        self.finish()
    }

    /// The `update` directive: `CopyIn` updates the device, and `CopyOut` the host.
    pub fn update(mut self, sections: &[Section<'a>]) -> Result<()> {
        let mut pieces = self.pieces(sections)?;
        // Any other action would download, to memory that may be read-only.
        pieces.retain(|piece| piece.clause.action.copies_in() || piece.clause.action.copies_out());
        self.site.run(|context, _, _| context.update(&pieces))?;
        self.finish()
    }

    /// Device memory for `count` elements until the region ends. They start as a copy of `initial`, if there is one.
    pub fn scratch<T: Pod>(&mut self, count: i64, initial: Option<View<T>>) -> Result<View<'static, T>> {
        let count = usize::try_from(count).unwrap_or(0);
        let bytes = count.saturating_mul(size_of::<T>());
        let initial = initial.filter(|_| count > 0).map(|View { place, .. }| {
            let start = place.check(0, count as i128, false)?;
            if place.is_on_device() {
                return Err(ErrorKind::Misuse(format!("`{}` is firstprivate, so it must be on the host", place.name)));
            }
            // SAFETY: the elements lie within the array, and are uploaded here.
            Ok(unsafe { HostSpan::new(start, bytes) })
        });
        let initial = initial.transpose().map_err(|error| error.at(&self.site.position))?;
        Ok(View::of_device(None, self.site.scratch(bytes as u64, initial)?, count, true))
    }

    /// Whether two pointers lead to different blocks of device memory.
    pub fn separately_mapped<T: Pod, U: Pod>(&mut self, a: View<T>, b: View<U>) -> Result<bool> {
        self.site.run(|context, holds, _| Ok(context.separately_mapped(holds, a.place.address, b.place.address)))
    }

    /// Launches a kernel with bounds checks. Wrong arguments may give wrong elements, but cannot reach the host's memory.
    pub fn launch(&mut self, kernel: &'static Kernel, grid: Grid, arguments: &[Arg]) -> Result<()> {
        // SAFETY: it is checked.
        unsafe { self.dispatch(kernel, grid, arguments, true) }
    }

    /// Launches a kernel without bounds checks.
    ///
    /// # Safety
    /// With these arguments, the kernel indexes no array out of its range, and divides no integer by zero.
    pub unsafe fn launch_unchecked(&mut self, kernel: &'static Kernel, grid: Grid, arguments: &[Arg]) -> Result<()> {
        // SAFETY: see above.
        unsafe { self.dispatch(kernel, grid, arguments, false) }
    }

    /// Waits for the launches so far, and reads the device's copy of one element.
    pub fn fetch<T: Pod>(&mut self, view: View<T>) -> Result<T> {
        let device = self.site.device.clone();
        let pointer = self.site.run(|context, holds, _| view.place.counterpart(&device, context, holds))?;
        let mut value = [T::zeroed()];
        // SAFETY: a fetch waits for its download.
        self.site.fetch(pointer.address, unsafe { span_to_write(&mut value) })?;
        Ok(value[0])
    }

    /// Copies results back, and waits for the device.
    pub fn finish(mut self) -> Result<()> {
        self.site.end(true)
    }

    /// As [`finish`](Self::finish), but if there is nothing to copy back, launches may still be running. Later work
    /// sees their results, and [`Device::wait`] waits for them.
    pub fn finish_batched(mut self) -> Result<()> {
        self.site.batch();
        self.site.end(true)
    }

    fn pieces(&self, sections: &[Section<'a>]) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for section in sections {
            // SAFETY: this region keeps the borrow, stays on its thread, and waits for each download that it starts.
            unsafe { section.cut(&mut pieces) }.map_err(|error| error.at(&self.site.position))?;
        }
        Ok(pieces)
    }

    /// # Safety
    /// As for [`Context::launch`].
    unsafe fn dispatch(&mut self, kernel: &'static Kernel, grid: Grid, args: &[Arg], is_checked: bool) -> Result<()> {
        let device = self.site.device.clone();
        self.site.run(|context, holds, _| {
            let arguments = args.iter().map(|argument| match &argument.0 {
                ArgKind::Value(bytes) => Ok(Argument::Value(bytes)),
                ArgKind::Pointer(place) => place.counterpart(&device, context, holds).map(Argument::Address),
            });
            let arguments = arguments.collect::<Fallible<Vec<_>>>()?;
            // SAFETY: see above.
            unsafe { context.launch(kernel, grid, &arguments, is_checked) }
        })
    }
}

impl Drop for Region<'_> {
    fn drop(&mut self) {
        // This does nothing after `finish`. Otherwise an earlier error is on its way to the caller.
        _ = self.site.end(false);
    }
}

impl Place<'_> {
    fn counterpart(self, device: &Device, context: &Context, holds: &[Hold]) -> Fallible<DevicePointer> {
        match self.bounds {
            _ if self.device.is_some_and(|owner| owner != device) => {
                Err(ErrorKind::Misuse(format!("`{}` is on another device", self.name)))
            }
            Some((start, _)) if self.is_on_device() => {
                Ok(DevicePointer { address: self.address as u64, anchor: Some(start as u64) })
            }
            _ => context.counterpart(holds, self.name, self.address),
        }
    }
}

impl Arg<'_> {
    /// A number or a struct.
    pub fn value<T: Pod>(value: T) -> Self {
        Self(ArgKind::Value(bytemuck::bytes_of(&value).into()))
    }
}

impl<'a, T> From<View<'a, T>> for Arg<'a> {
    fn from(view: View<'a, T>) -> Self {
        Self(ArgKind::Pointer(view.place))
    }
}
