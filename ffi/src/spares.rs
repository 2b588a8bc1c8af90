//! Working memory for handles that many threads may use at once.

use std::sync::{Mutex, PoisonError};

/// A pool of a handle's working memory, with as many entries as threads have ever used the handle at once. It lets the
/// handle be const. An entry may hold caches, but a result never depends on which one a call gets.
pub(crate) struct Spares<T>(Mutex<Vec<T>>);

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Spares<T> {
    pub fn new(first: T) -> Self {
        Self(Mutex::new(vec![first]))
    }

    /// Makes entries until `count` are free.
    pub fn reserve(&self, count: usize, make: impl FnMut() -> T) {
        let mut spares = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let count = count.max(spares.len());
        spares.resize_with(count, make);
    }

    /// Lends one entry to `work`, making it if none is free. If `work` panics, the entry is dropped.
    pub fn with<R>(&self, make: impl FnOnce() -> T, work: impl FnOnce(&mut T) -> R) -> R {
        let spares = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = spares().pop();
        let mut memory = spare.unwrap_or_else(make);
        let result = work(&mut memory);
        spares().push(memory);
        result
    }
}
