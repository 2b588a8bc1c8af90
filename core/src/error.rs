use std::fmt::Display;

/// A description or an input that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
#[non_exhaustive]
pub struct Error {
    /// The element at fault, such as `node 3 "elbow"`.
    pub place: String,
    /// What is wrong with it.
    pub cause: String,
}

/// The result of anything that checks its input.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(place: impl Display, cause: impl Display) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }

    /// Puts the element that contains the fault in front of its place.
    pub(crate) fn within(self, outer: impl Display) -> Self {
        Self { place: format!("{outer}, {}", self.place), cause: self.cause }
    }
}

/// Names an element by index and, if it has one, by name.
pub(crate) fn label(kind: &str, index: usize, name: &str) -> String {
    if name.is_empty() { format!("{kind} {index}") } else { format!("{kind} {index} {name:?}") }
}

pub(crate) fn check_count(what: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::new(what, format!("found {found}, expected {expected}")))
}

pub(crate) fn check_index(kind: &str, index: usize, count: usize) -> Result<()> {
    if index < count {
        return Ok(());
    }
    Err(Error::new(format!("{kind} {index}"), format!("does not exist; there are {count}, counted from 0")))
}

/// Checks a list of `kind`, each of which is `width` consecutive numbers.
pub(crate) fn check_finite<T: Copy + Into<f64>>(kind: &str, numbers: &[T], width: usize) -> Result<()> {
    match numbers.iter().position(|&number| !number.into().is_finite()) {
        None => Ok(()),
        Some(index) => Err(Error::new(format!("{kind} {}", index / width), "is not finite")),
    }
}
