//! The error type, and the checks that every layer reports with it.

use std::fmt::{self, Display};

/// A description or an input that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The element at fault, such as `node 3 "elbow"`.
    pub place: String,
    /// What is wrong with it.
    pub cause: String,
    /// Whether the input could mean several things, and the cause asks which. A host can then say how to answer.
    pub is_ambiguous: bool,
}

/// The result of anything that checks its input.
pub type Result<T> = std::result::Result<T, Error>;

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.place, self.cause)
    }
}

impl std::error::Error for Error {}

impl Error {
    /// An error at `place`.
    #[cold]
    #[inline(never)]
    pub fn new(place: impl Display, cause: impl Display) -> Self {
        Self { place: place.to_string(), cause: cause.to_string(), is_ambiguous: false }
    }

    /// An error that asks which of several readings is meant.
    pub fn ambiguous(place: impl Display, question: impl Display) -> Self {
        Self { is_ambiguous: true, ..Self::new(place, question) }
    }

    /// Puts the element that contains the fault in front of its place.
    #[cold]
    #[inline(never)]
    pub fn within(self, outer: impl Display) -> Self {
        Self { place: format!("{outer}, {}", self.place), ..self }
    }
}

/// Names an element by index and, if it has one, by name.
pub fn label(kind: &str, index: usize, name: &str) -> String {
    if name.is_empty() { format!("{kind} {index}") } else { format!("{kind} {index} {name:?}") }
}

/// Checks that there are as many of `what` as expected.
#[inline]
pub fn check_count(what: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::new(what, format_args!("found {found}, expected {expected}")))
}

/// Checks that `index` names one of the `count` elements of `kind`.
#[inline]
pub fn check_index(kind: &str, index: usize, count: usize) -> Result<()> {
    if index < count {
        return Ok(());
    }
    Err(Error::new(
        format_args!("{kind} {index}"),
        format_args!("does not exist; there are {count}, counted from 0"),
    ))
}

/// Checks that `value` is from 0 to 1.
#[inline]
pub(crate) fn check_fraction(what: impl Display, value: impl Copy + Display + Into<f64>) -> Result<()> {
    if (0.0..=1.0).contains(&value.into()) {
        return Ok(());
    }
    Err(Error::new(what, format_args!("must be from 0 to 1, not {value}")))
}

/// Checks a list of `kind`, each of which is `width` consecutive numbers.
pub fn check_finite<T: Copy + Into<f64>>(kind: &str, numbers: &[T], width: usize) -> Result<()> {
    match numbers.iter().position(|&number| !number.into().is_finite()) {
        None => Ok(()),
        Some(index) => Err(Error::new(format!("{kind} {}", index / width), "is not finite")),
    }
}
