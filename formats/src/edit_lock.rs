//! Makes edits of one file take turns.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;

use crate::atomic::{cannot_be_written, destination};
use crate::{FileId, Result, Unfinished};

/// Hold one from before a file is read until after it is written. The system releases it if the process dies.
///
/// It locks a hidden file beside the edited one, because that one is replaced.
#[derive(Debug)]
pub struct EditLock {
    /// Declared first, so that the name is gone before the next editor wakes.
    _name: Unfinished,
    _file: File,
}

impl EditLock {
    /// Waits until nobody else edits `path`.
    pub fn acquire(path: &Path) -> Result<Self> {
        Self::wait(path).map_err(|error| cannot_be_written(path, &error))
    }

    fn wait(path: &Path) -> io::Result<Self> {
        let (target, mut name) = (destination(path)?, OsString::from(".myoform-lock-"));
        name.push(target.file_name().unwrap_or_default());
        let path = target.with_file_name(name);
        loop {
            let file = File::options().append(true).create(true).open(&path)?;
            file.lock()?;
            // The editor before us removes the file that we waited on, and a later one may have made another.
            if FileId::of_open(&file, &path).is_some_and(|locked| Some(locked) == FileId::of(&path)) {
                return Unfinished::new(|| Ok((file, path))).map(|(_file, _name)| Self { _name, _file });
            }
        }
    }
}
