//! The state that every format keeps while it reads: the current file, the warnings and the memory budget.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::files::{self, describe, read_reference};
use crate::limits::Budget;
use crate::text::{self, Decoded};
use crate::{Error, Files, Result};

/// What a file holds, and what was odd about it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Loaded<T> {
    /// The description.
    pub content: T,
    /// Each names its file.
    pub warnings: Vec<String>,
}

const EMPTY: &str = "the file is empty";

/// Warnings kept for one load. With more, the first and most useful ones would scroll away.
const MAX_WARNINGS: usize = 50;

/// What every format needs while it reads one file and those that the file refers to.
pub(crate) struct Reader<'a> {
    files: &'a dyn Files,
    /// The file being parsed.
    path: PathBuf,
    warnings: Vec<String>,
    /// For [`Appearance::omissions`](myoform_core::scene::Appearance::omissions).
    pub omissions: Vec<String>,
    pub budget: Budget,
}

impl<'a> Reader<'a> {
    /// Reads a whole file into memory, and parses it.
    pub fn run<T>(
        path: &Path,
        files: &'a dyn Files,
        parse: impl FnOnce(&[u8], &mut Self) -> Result<T>,
    ) -> Result<Loaded<T>> {
        let bytes = files::read(files, path).map_err(|error| Error::new(describe(&error)).in_file(path))?;
        let mut reader = Self::new(path, files);
        reader.budget.earn(bytes.len());
        reader.budget.spend::<u8>(bytes.len(), "").map_err(|error| error.in_file(path))?;
        let content = reader.parse((path.to_owned(), bytes), parse)?;
        Ok(reader.finish(content))
    }

    /// Lets `parse` read a file as it goes. It is also told the file's size.
    pub fn stream<T>(
        path: &Path,
        files: &'a dyn Files,
        parse: impl FnOnce(&mut dyn Read, usize, &mut Self) -> Result<T>,
    ) -> Result<Loaded<T>> {
        let mut reader = Self::new(path, files);
        let parsed = match files::open(files, path) {
            Ok((_, 0)) => Err(Error::new(EMPTY)),
            Ok((mut content, size)) => {
                reader.budget.earn(size);
                reader.budget.spend::<u8>(size, "").and_then(|()| parse(&mut content, size, &mut reader))
            }
            Err(error) => Err(Error::new(describe(&error))),
        };
        Ok(reader.finish(parsed.map_err(|error| error.in_file(path))?))
    }

    fn new(path: &Path, files: &'a dyn Files) -> Self {
        Self {
            files,
            path: path.to_owned(),
            warnings: Vec::new(),
            omissions: Vec::new(),
            budget: Budget::new(),
        }
    }

    fn finish<T>(self, content: T) -> Loaded<T> {
        Loaded { content, warnings: self.warnings }
    }

    /// Reads a file that the current one names.
    pub fn open(&self, reference: &str) -> io::Result<(PathBuf, Vec<u8>)> {
        read_reference(self.files, self.path.parent().unwrap_or(Path::new("")), reference)
    }

    /// Tries a file's name in each folder that the user has named.
    #[cfg(feature = "fbx")]
    pub fn open_in_named_folders(&self, name: &str) -> impl Iterator<Item = io::Result<(PathBuf, Vec<u8>)>> {
        self.files.named_folders().iter().map(move |folder| read_reference(self.files, folder, name))
    }

    /// Charges a copy of an opened file to the budget. Each of the files that were `opened` adds to the budget once.
    pub fn charge(
        &self,
        (path, bytes): (PathBuf, Vec<u8>),
        opened: &mut HashSet<PathBuf>,
    ) -> Result<Vec<u8>> {
        if opened.insert(path.canonicalize().unwrap_or(path)) {
            self.budget.earn(bytes.len());
        }
        self.budget.spend::<u8>(bytes.len(), "").map(|()| bytes)
    }

    /// Notes something that does not change how the character deforms, and that a file written from it will lack.
    pub fn omit(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if self.omissions.len() < MAX_WARNINGS && !self.omissions.contains(&sentence) {
            self.omissions.push(sentence);
        }
    }

    /// Parses an opened file, which its errors and warnings then name.
    pub fn parse<T>(
        &mut self,
        (path, bytes): (PathBuf, Vec<u8>),
        parse: impl FnOnce(&[u8], &mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.path, path);
        let parsed = if bytes.is_empty() { Err(Error::new(EMPTY)) } else { parse(&bytes, self) };
        let path = std::mem::replace(&mut self.path, outer);
        parsed.map_err(|error| error.in_file(&path))
    }

    /// The current file's name without its extension.
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn decode<'b>(&mut self, bytes: &'b [u8]) -> Result<Cow<'b, str>> {
        Ok(self.accept(text::decode(bytes)?))
    }

    /// Takes a decoded text, with a warning if its encoding was guessed.
    pub fn accept<'b>(&mut self, Decoded { text, encoding, is_guess }: Decoded<'b>) -> Cow<'b, str> {
        if is_guess {
            let cause = format!(
                "it is not UTF-8, and was read as {}; if names look wrong, save it as UTF-8",
                encoding.name()
            );
            self.warn("", cause);
        }
        text
    }

    pub fn warn(&mut self, place: impl Display, cause: impl Display) {
        let warning = match self.warnings.len() {
            ..MAX_WARNINGS => Error::at(place, cause),
            MAX_WARNINGS => Error::new("further warnings are left out"),
            _ => return,
        };
        self.warnings.push(warning.in_file(&self.path).to_string());
    }
}
