//! The error of every reader and writer.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// Why a file cannot be read or written. Displays as `file: place: cause`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The file at fault, which may be one that the opened file refers to.
    pub file: PathBuf,
    /// A line, or a path into the document. Empty if the fault is the whole file's.
    pub place: String,
    /// What is wrong.
    pub cause: String,
}

/// The result of reading or writing.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Attributes to `file` an error that the core found in the description read from it.
    pub fn from_core(file: &Path, error: myoform_core::Error) -> Self {
        Self::from(error).in_file(file)
    }

    #[cold]
    pub(crate) fn new(cause: impl Display) -> Self {
        Self::at("", cause)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn at(place: impl Display, cause: impl Display) -> Self {
        Self { file: PathBuf::new(), place: place.to_string(), cause: cause.to_string() }
    }

    /// Puts the part that contains the fault in front of its place.
    #[cold]
    #[inline(never)]
    pub(crate) fn within(self, outer: impl Display) -> Self {
        let place =
            if self.place.is_empty() { outer.to_string() } else { format!("{outer}, {}", self.place) };
        Self { place, ..self }
    }

    /// Names the file, unless a nested reader already has.
    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        if self.file.as_os_str().is_empty() {
            self.file = file.to_owned();
        }
        self
    }
}

impl From<myoform_core::Error> for Error {
    fn from(error: myoform_core::Error) -> Self {
        Self::at(error.place, error.cause)
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for part in [&*self.file.to_string_lossy(), &self.place].into_iter().filter(|part| !part.is_empty()) {
            write!(formatter, "{part}: ")?;
        }
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

/// Quotes text from a file: escaped, so that it cannot drive a terminal, and cut to a readable length.
#[cold]
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
