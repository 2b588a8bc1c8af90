//! The temporary files of work in progress, so that a program which is interrupted can remove them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file or a folder that is removed when this is dropped, or by [`remove_unfinished_and`].
#[derive(Debug)]
pub struct Unfinished(PathBuf);

impl Unfinished {
    /// Takes charge of the path that `make` creates. No interruption comes between the two.
    pub fn new<T>(make: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Self)> {
        let mut paths = paths();
        let (made, path) = make()?;
        paths.push(path.clone());
        Ok((made, Self(path)))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Takes the last step, which an interruption waits for.
    pub(crate) fn finish(self, step: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let _paths = paths();
        step(&self.0)
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        let mut paths = paths();
        paths.retain(|path| *path != self.0);
        remove(&self.0);
    }
}

/// Removes all that is unfinished, and calls `end` while no more can be started. `end` should end the process.
pub fn remove_unfinished_and(end: impl FnOnce()) {
    let mut paths = paths();
    paths.drain(..).for_each(|path| remove(&path));
    end();
}

fn remove(path: &Path) {
    // It may have been renamed already, and nothing more can be done about one that will not go.
    let _ = if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) };
}
