//! Lets one function take its arrays from the host or from the device.

use bytemuck::Pod;

use super::Buffer;

/// Elements that a [`Region`](super::Region) can map: those of a slice, a vector, an array or a [`Buffer`].
pub trait Array<T: Pod> {
    /// The elements, to read.
    fn contents(&self) -> Contents<'_, &[T], T>;

    /// The elements, to write.
    fn contents_mut(&mut self) -> Contents<'_, &mut [T], T>;

    /// The number of elements.
    fn len(&self) -> usize {
        match self.contents() {
            Contents::Host(slice) => slice.len(),
            Contents::Device(buffer) => buffer.len(),
        }
    }

    /// Whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Where the elements of an [`Array`] are.
#[derive(Debug)]
pub enum Contents<'a, Slice, T> {
    Host(Slice),
    Device(&'a Buffer<T>),
}

impl<T: Pod> Array<T> for [T] {
    fn contents(&self) -> Contents<'_, &[T], T> {
        Contents::Host(self)
    }

    fn contents_mut(&mut self) -> Contents<'_, &mut [T], T> {
        Contents::Host(self)
    }
}

impl<T: Pod, const N: usize> Array<T> for [T; N] {
    fn contents(&self) -> Contents<'_, &[T], T> {
        Contents::Host(self)
    }

    fn contents_mut(&mut self) -> Contents<'_, &mut [T], T> {
        Contents::Host(self)
    }
}

impl<T: Pod> Array<T> for Vec<T> {
    fn contents(&self) -> Contents<'_, &[T], T> {
        Contents::Host(self)
    }

    fn contents_mut(&mut self) -> Contents<'_, &mut [T], T> {
        Contents::Host(self)
    }
}

impl<T: Pod> Array<T> for Buffer<T> {
    fn contents(&self) -> Contents<'_, &[T], T> {
        Contents::Device(self)
    }

    fn contents_mut(&mut self) -> Contents<'_, &mut [T], T> {
        Contents::Device(self)
    }
}
