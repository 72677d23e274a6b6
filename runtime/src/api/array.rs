//! Lets one function take its arrays from the host or from the device.

use std::cell::Cell;

use bytemuck::Pod;

use super::{Buffer, View};

/// Elements that a function may read: a reference to a slice, a vector, an array or a [`Buffer`].
pub trait Array<T: Pod> {
    /// The elements, with no name yet.
    fn into_view<'a>(self) -> View<'a, T>
    where
        Self: 'a;
}

/// Elements that a function may also change: a mutable reference to any of those, or a reference to a [`Cell`].
pub trait ArrayMut<T: Pod>: Array<T> {}

macro_rules! host_arrays {
    ($([$($generics:tt)*] $array:ty),*) => {$(
        impl<T: Pod, $($generics)*> Array<T> for &$array {
            fn into_view<'a>(self) -> View<'a, T>
            where
                Self: 'a,
            {
                // SAFETY: the elements stay borrowed, and are only read.
                unsafe { View::of_host(self.as_ptr().cast_mut(), self.len(), false) }
            }
        }

        impl<T: Pod, $($generics)*> Array<T> for &mut $array {
            fn into_view<'a>(self) -> View<'a, T>
            where
                Self: 'a,
            {
                let len = self.len();
                // SAFETY: the elements stay borrowed, by the view alone.
                unsafe { View::of_host(self.as_mut_ptr(), len, true) }
            }
        }

        impl<T: Pod, $($generics)*> ArrayMut<T> for &mut $array {}
    )*};
}

host_arrays!([] [T], [] Vec<T>, [const N: usize] [T; N]);

impl<T: Pod> Array<T> for &Cell<T> {
    fn into_view<'a>(self) -> View<'a, T>
    where
        Self: 'a,
    {
        // SAFETY: a view, like a cell, lends out no reference and stays on its thread.
        unsafe { View::of_host(self.as_ptr(), 1, true) }
    }
}

impl<T: Pod> ArrayMut<T> for &Cell<T> {}

impl<T: Pod> Array<T> for &Buffer<T> {
    fn into_view<'a>(self) -> View<'a, T>
    where
        Self: 'a,
    {
        View::of_device(Some(&self.device), self.address, self.len(), false)
    }
}

impl<T: Pod> Array<T> for &mut Buffer<T> {
    fn into_view<'a>(self) -> View<'a, T>
    where
        Self: 'a,
    {
        View::of_device(Some(&self.device), self.address, Buffer::len(self), true)
    }
}

impl<T: Pod> ArrayMut<T> for &mut Buffer<T> {}

impl<T: Pod> Array<T> for View<'_, T> {
    fn into_view<'a>(self) -> View<'a, T>
    where
        Self: 'a,
    {
        self
    }
}

/// A write through a view of something that is only shared is an error.
impl<T: Pod> ArrayMut<T> for View<'_, T> {}
