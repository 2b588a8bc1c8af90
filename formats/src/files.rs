//! Where bytes come from, and how one file finds another.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::limits;

/// A place that files are read from.
pub trait Files {
    /// A file's content, and its size in bytes.
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)>;

    /// The names in a folder, for finding a file whose name was written in the wrong case.
    fn list(&self, folder: &Path) -> Vec<OsString>;

    /// Whether a file in `folder` may name `path`. By default it may, which suits files that the user handed over.
    fn may_refer(&self, _folder: &Path, _path: &Path) -> bool {
        true
    }

    /// The folders that the user has named, where a texture is looked for if it is not where its file says.
    fn named_folders(&self) -> &[PathBuf] {
        &[]
    }
}

/// The file system. A file can name only what lies in or under its own folder.
#[derive(Debug, Clone, Copy, Default)]
pub struct Disk;

impl Files for Disk {
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        let metadata = std::fs::metadata(path)?;
        // A pipe or a device could block for ever, or never end.
        if !metadata.is_file() {
            return Err(io::Error::other(if metadata.is_dir() {
                "it is a folder"
            } else {
                "it is not a regular file"
            }));
        }
        Ok((Box::new(std::fs::File::open(path)?.take(metadata.len())), metadata.len()))
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        let entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name()).collect()
    }

    fn may_refer(&self, folder: &Path, path: &Path) -> bool {
        // Canonical paths have no `..` and no symbolic link, either of which could lead out. A path without one
        // cannot be opened either.
        let real = |path: &Path| Path::new(".").join(path).canonicalize();
        real(path).ok().is_none_or(|path| real(folder).is_ok_and(|folder| path.starts_with(folder)))
    }
}

/// The file system, where a file can also name what lies in or under these folders.
#[derive(Debug, Clone, Default)]
pub struct Folders(pub Vec<PathBuf>);

impl Files for Folders {
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        Disk.open(path)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        Disk.list(folder)
    }

    fn may_refer(&self, folder: &Path, path: &Path) -> bool {
        Disk.may_refer(folder, path) || self.0.iter().any(|folder| Disk.may_refer(folder, path))
    }

    fn named_folders(&self) -> &[PathBuf] {
        &self.0
    }
}

/// The same for all the paths of one file on disk.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId(#[cfg(unix)] [u64; 2], #[cfg(not(unix))] PathBuf);

impl FileId {
    /// `None` if there is no file.
    pub fn of(path: &Path) -> Option<Self> {
        Self::new(&path.metadata().ok()?, path)
    }

    pub(crate) fn of_open(file: &std::fs::File, path: &Path) -> Option<Self> {
        Self::new(&file.metadata().ok()?, path)
    }

    #[cfg(unix)]
    fn new(metadata: &std::fs::Metadata, _: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        Some(Self([metadata.dev(), metadata.ino()]))
    }

    #[cfg(not(unix))]
    fn new(_: &std::fs::Metadata, path: &Path) -> Option<Self> {
        path.canonicalize().ok().map(Self)
    }
}

/// Files held in memory, by path.
impl Files for HashMap<PathBuf, Vec<u8>> {
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        let bytes = self.get(path).ok_or(io::ErrorKind::NotFound)?;
        Ok((Box::new(&bytes[..]), bytes.len() as u64))
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        let inside = self.keys().filter_map(|path| path.strip_prefix(folder).ok()?.iter().next());
        let mut names: Vec<_> = inside.map(OsString::from).collect();
        names.sort();
        names.dedup();
        names
    }
}

/// Opens a file that is within the limit on size.
pub(crate) fn open<'a>(files: &'a dyn Files, path: &Path) -> io::Result<(Box<dyn Read + 'a>, usize)> {
    let (content, size) = files.open(path)?;
    let size = usize::try_from(size).unwrap_or(usize::MAX);
    limits::check("bytes", size, limits::FILE_BYTES).map_err(io::Error::other)?;
    Ok((content, size))
}

pub(crate) fn read(files: &dyn Files, path: &Path) -> io::Result<Vec<u8>> {
    let (mut content, size) = open(files, path)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size)?;
    content.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads the file that `reference` names, as written by a file in `folder`.
///
/// Either separator and any letter case will do. An absolute path comes from its author's machine, and may
/// be a network share there or here, so only its last part is used.
pub(crate) fn read_reference(
    files: &dyn Files,
    folder: &Path,
    reference: &str,
) -> io::Result<(PathBuf, Vec<u8>)> {
    let reference = reference.replace('\\', "/");
    if reference.starts_with("//") || reference.split_once("://").is_some_and(|(scheme, _)| !is_local(scheme))
    {
        return Err(io::Error::other("it is a network address, and those are never opened"));
    }
    let mut parts: Vec<_> = reference.split('/').filter(|part| !["", "."].contains(part)).collect();
    if reference.starts_with('/') || reference.contains(":/") {
        parts.drain(..parts.len().saturating_sub(1));
    }
    // On Windows `C:name` would replace the folder, and `name:stream` is no plain file.
    if cfg!(windows) && parts.iter().any(|part| part.contains(':')) {
        return Err(io::ErrorKind::InvalidFilename.into());
    }
    let read = |path: PathBuf| {
        if !files.may_refer(folder, &path) {
            return Err(outside(&path));
        }
        read(files, &path).map(|bytes| (path, bytes))
    };
    let as_written = parts.iter().fold(folder.to_owned(), |path, part| path.join(part));
    match read(as_written) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            read(parts.iter().try_fold(folder.to_owned(), |path, part| in_any_case(files, &path, part))?)
        }
        outcome => outcome,
    }
}

fn outside(path: &Path) -> io::Error {
    let real = path.canonicalize().unwrap_or(path.into());
    let folder = real.parent().unwrap_or(&real).display();
    let cause = format!(
        "it lies outside this file's folder; if you trust the file, allow that with --allow-folder {folder}"
    );
    io::Error::new(io::ErrorKind::PermissionDenied, cause)
}

fn is_local(scheme: &str) -> bool {
    scheme.len() == 1 || scheme.eq_ignore_ascii_case("file")
}

fn in_any_case(files: &dyn Files, folder: &Path, name: &str) -> io::Result<PathBuf> {
    let mut matches = files.list(folder);
    matches.retain(|entry| entry.to_string_lossy().to_lowercase() == name.to_lowercase());
    match &matches[..] {
        [only] => Ok(folder.join(only)),
        [first, second, ..] if !matches.iter().any(|entry| entry == name) => {
            Err(io::Error::other(format!("it could be {first:?} or {second:?}, which differ only in case")))
        }
        _ => Ok(folder.join(name)),
    }
}

/// The cause of an I/O error, without the system's number for it.
pub(crate) fn describe(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder".into(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().into(),
    }
}
