//! Working memory for stages that many threads may use at once.

use std::sync::{Mutex, PoisonError};

/// A pool of a stage's working memory, with as many entries as threads have ever used the stage at once. It lets the
/// stage's handle be const. An entry may hold caches, but a result never depends on which one a call gets.
pub(super) struct Spares<T>(Mutex<Vec<T>>);

impl<T> Spares<T> {
    pub fn new(first: T) -> Self {
        Self(Mutex::new(vec![first]))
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
