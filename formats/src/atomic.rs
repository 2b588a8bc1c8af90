//! Replaces a file in one step.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::files::describe;
use crate::{Error, Result, Unfinished};

/// A longer chain of symbolic links is taken for a loop, as Linux takes it.
const MAX_LINKS: usize = 40;

/// Writes a file so that `path` holds either all of the old content or all of the new.
///
/// A symbolic link is followed, and a read-only file is refused. An existing file keeps its permissions, its owner and
/// its hard links.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace(path, write).map_err(|error| cannot_be_written(path, &error))
}

pub(crate) fn cannot_be_written(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot be written: {}", describe(error))).in_file(path)
}

/// The path after its symbolic links, whether or not a file is there yet.
pub(crate) fn destination(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = path.with_file_name("").join(path.read_link()?);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let target = destination(path)?;
    let existing = target.metadata().ok();
    existing.iter().try_for_each(|existing| check_writable(&target, existing))?;
    // Opened by hand to get the permissions of any new file; tempfile's own are private to the user.
    let (mut file, temporary) = Unfinished::new(|| {
        let folder = target.parent().unwrap_or(&target);
        Ok(tempfile::Builder::new()
            .prefix(".myoform-")
            .make_in(folder, |path| File::create_new(path))?
            .keep()?)
    })?;
    // These come before the content, so that what replaces a private file is never open to others.
    let can_take_its_place = existing.as_ref().is_none_or(|existing| takes_identity(&file, existing));
    existing.into_iter().try_for_each(|existing| file.set_permissions(existing.permissions()))?;
    let mut buffered = BufWriter::with_capacity(1 << 16, &mut file);
    write(&mut buffered)?;
    buffered.into_inner()?.sync_all()?;
    temporary.finish(|path| match can_take_its_place {
        true => std::fs::rename(path, &target),
        false => copy_over(file, &target),
    })
}

/// Renaming asks only for the folder's permission, so the file's own is asked for here.
fn check_writable(path: &Path, existing: &Metadata) -> io::Result<()> {
    if !existing.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if existing.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    match File::options().write(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(error),
        _ => Ok(()),
    }
}

/// Gives `new` the owner of `old`. Returns whether renaming it then loses nothing.
#[cfg(unix)]
fn takes_identity(new: &File, old: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    let is_owned_alike = new.metadata().is_ok_and(|new| (new.uid(), new.gid()) == (old.uid(), old.gid()));
    old.nlink() == 1 && (is_owned_alike || fchown(new, Some(old.uid()), Some(old.gid())).is_ok())
}

#[cfg(not(unix))]
fn takes_identity(_: &File, _: &Metadata) -> bool {
    true
}

/// The part beyond the old length goes first, so that a full disk shows before any old byte is changed.
fn copy_over(mut new: File, target: &Path) -> io::Result<()> {
    let mut old = File::options().write(true).open(target)?;
    let (old_length, length) = (old.metadata()?.len(), new.metadata()?.len());
    let mut copy = |old: &mut File, start: u64, count: u64| {
        new.seek(SeekFrom::Start(start))?;
        old.seek(SeekFrom::Start(start))?;
        io::copy(&mut (&new).take(count), old).and_then(|_| old.sync_all())
    };
    if let Err(error) = copy(&mut old, old_length, length.saturating_sub(old_length)) {
        return old.set_len(old_length).and(Err(error));
    }
    copy(&mut old, 0, old_length)?;
    old.set_len(length).and_then(|()| old.sync_all())
}
