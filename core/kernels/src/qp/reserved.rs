//! A list that never allocates while it stays within its capacity.

use std::ops::{Deref, DerefMut};

/// A list with room set aside. A cloned `Vec` would lose that room, and allocate during its first solve.
#[derive(Debug)]
pub struct Reserved<T>(Vec<T>);

impl<T> Reserved<T> {
    /// An empty list with room for `capacity` items.
    pub fn new(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }
}

impl<T: Clone> Clone for Reserved<T> {
    fn clone(&self) -> Self {
        let mut clone = Self::new(self.capacity());
        clone.extend_from_slice(self);
        clone
    }
}

impl<T> Deref for Reserved<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Reserved<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}
