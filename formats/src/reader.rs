use std::borrow::Cow;
use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use crate::files::{self, describe, read_reference};
use crate::limits::Budget;
use crate::{Error, Files, Loaded, Result, text};

/// Beyond this many, warnings would bury each other.
const MOST_WARNINGS: usize = 50;

/// What every format needs while it reads one file and those that the file refers to.
pub(crate) struct Reader<'a> {
    files: &'a dyn Files,
    /// The file being parsed.
    path: PathBuf,
    warnings: Vec<String>,
    pub budget: Budget,
}

impl<'a> Reader<'a> {
    pub fn run<T>(
        path: &Path,
        files: &'a dyn Files,
        parse: impl FnOnce(&[u8], &mut Self) -> Result<T>,
    ) -> Result<Loaded<T>> {
        let bytes = files::read(files, path).map_err(|error| Error::new(describe(&error)).in_file(path))?;
        let mut reader = Self::new(path, files);
        reader.budget.earn(bytes.len());
        let content = reader.parse((path.to_owned(), bytes), parse)?;
        Ok(reader.finish(content))
    }

    pub fn new(path: &Path, files: &'a dyn Files) -> Self {
        Self { files, path: path.to_owned(), warnings: Vec::new(), budget: Budget::new() }
    }

    pub fn finish<T>(self, content: T) -> Loaded<T> {
        Loaded { content, warnings: self.warnings }
    }

    /// Reads a file that the current one names.
    pub fn open(&self, reference: &str) -> io::Result<(PathBuf, Vec<u8>)> {
        read_reference(self.files, self.path.parent().unwrap_or(Path::new("")), reference)
    }

    /// Parses an opened file, which its errors and warnings then name.
    pub fn parse<T>(
        &mut self,
        (path, bytes): (PathBuf, Vec<u8>),
        parse: impl FnOnce(&[u8], &mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.path, path);
        let parsed =
            if bytes.is_empty() { Err(Error::new("the file is empty")) } else { parse(&bytes, self) };
        let path = std::mem::replace(&mut self.path, outer);
        parsed.map_err(|error| error.in_file(&path))
    }

    /// The current file's name without its extension.
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn decode<'b>(&mut self, bytes: &'b [u8]) -> Result<Cow<'b, str>> {
        let (text, guess) = text::decode(bytes)?;
        if let Some(encoding) = guess {
            self.warn("", format!("it is not UTF-8, and was read as {encoding}"));
        }
        Ok(text)
    }

    pub fn warn(&mut self, place: impl Display, cause: impl Display) {
        let warning = match self.warnings.len() {
            ..MOST_WARNINGS => Error::at(place, cause),
            MOST_WARNINGS => Error::new("further warnings are left out"),
            _ => return,
        };
        self.warnings.push(warning.in_file(&self.path).to_string());
    }
}
