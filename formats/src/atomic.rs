//! Replaces a file in one step.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::files::describe;
use crate::{Error, Result};

/// Writes a file so that `path` holds either all of the old content or all of the new, whatever happens.
///
/// A link is followed, and an existing file keeps its permissions.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace(path, write)
        .map_err(|error| Error::new(format!("cannot be written: {}", describe(&error))).in_file(path))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let existing = target.metadata().ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    // Opened by hand to get the permissions of any new file; tempfile's own are private to the user.
    let mut temporary = tempfile::Builder::new()
        .prefix(".myoform-")
        .make_in(target.parent().unwrap_or(&target), |path| std::fs::File::create_new(path))?;
    let mut buffered = BufWriter::with_capacity(1 << 16, temporary.as_file_mut());
    write(&mut buffered)?;
    let file = buffered.into_inner()?;
    if let Some(existing) = existing {
        file.set_permissions(existing.permissions())?;
    }
    file.sync_all()?;
    temporary.persist(target)?;
    Ok(())
}
