//! Failures as a status and a message, and the guard that keeps panics in.

use std::any::Any;
use std::cell::UnsafeCell;
use std::ffi::c_char;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

/// MYO_OK, or one of MYO_ERROR_*. Later versions may add errors.
pub type myo_status = i32;
/// Success.
pub const MYO_OK: myo_status = 0;
/// An argument or a description cannot be used.
pub const MYO_ERROR_ARGUMENT: myo_status = 1;
/// A file or a JSON text cannot be read, or a file cannot be written.
pub const MYO_ERROR_FILE: myo_status = 2;
/// The scene has no such thing.
pub const MYO_ERROR_NOT_FOUND: myo_status = 3;
/// The instance is in use by another call.
pub const MYO_ERROR_BUSY: myo_status = 4;
/// A bug in the library. Outputs may be partly written, and an instance that was in use is poisoned.
pub const MYO_ERROR_INTERNAL: myo_status = 5;
/// The instance met an internal error earlier. Destroy it; its rig is unharmed.
pub const MYO_ERROR_POISONED: myo_status = 6;

#[derive(Debug)]
pub(crate) struct Failure {
    status: myo_status,
    message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    #[cold]
    pub fn new(status: myo_status, place: impl Display, cause: impl Display) -> Self {
        Self { status, message: format!("{place}: {cause}") }
    }

    #[cold]
    #[inline(never)]
    pub fn within(self, outer: impl Display) -> Self {
        Self { message: format!("{outer}, {}", self.message), ..self }
    }
}

#[cold]
#[inline(never)]
pub(crate) fn invalid(place: impl Display, cause: impl Display) -> Failure {
    Failure::new(MYO_ERROR_ARGUMENT, place, cause)
}

impl From<myoform_core::Error> for Failure {
    fn from(error: myoform_core::Error) -> Self {
        invalid(error.place, error.cause)
    }
}

impl From<myoform_formats::Error> for Failure {
    fn from(error: myoform_formats::Error) -> Self {
        Self { status: MYO_ERROR_FILE, message: error.to_string() }
    }
}

/// Of the failures in a list that threads work through, the one that comes first in the list.
#[derive(Default)]
pub(crate) struct Earliest(Mutex<Option<(usize, Failure)>>);

impl Earliest {
    #[inline]
    pub fn note(&self, index: usize, outcome: Result<()>) {
        let Err(failure) = outcome else { return };
        let mut earliest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if earliest.as_ref().is_none_or(|(other, _)| index < *other) {
            *earliest = Some((index, failure));
        }
    }

    pub fn outcome(self) -> Result<()> {
        self.0
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .map_or(Ok(()), |(_, failure)| Err(failure))
    }
}

const MESSAGE_BYTES: usize = 1024;

thread_local! {
    /// Not a `String`, whose destructor would run after the library was unloaded, or would keep it loaded.
    static MESSAGE: UnsafeCell<[u8; MESSAGE_BYTES]> = const { UnsafeCell::new([0; MESSAGE_BYTES]) };
}

/// Why the last call that failed on this thread did. It is never null, and lasts until the next such failure.
#[unsafe(no_mangle)]
pub extern "C" fn myo_last_error() -> *const c_char {
    MESSAGE.with(|message| message.get().cast())
}

/// Runs the body of an export.
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> myo_status {
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(from_panic(&*panic))) {
        Ok(()) => MYO_OK,
        Err(failure) => report(&failure),
    }
}

/// Frees a handle that the host gives back.
pub(crate) fn destroy<T>(handle: Option<Box<T>>) {
    guard(|| {
        drop(handle);
        Ok(())
    });
}

fn from_panic(panic: &dyn Any) -> Failure {
    let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
    Failure::new(MYO_ERROR_INTERNAL, "internal error", text.unwrap_or("a panic"))
}

#[cold]
fn report(failure: &Failure) -> myo_status {
    let text = failure.message.replace('\0', "\u{FFFD}");
    let mut bytes = [0; MESSAGE_BYTES];
    let length = text.floor_char_boundary(MESSAGE_BYTES - 1);
    bytes[..length].copy_from_slice(&text.as_bytes()[..length]);
    // SAFETY: the cell is this thread's, and no reference to its content is ever made.
    MESSAGE.with(|message| unsafe { message.get().write(bytes) });
    failure.status
}

#[cfg(test)]
pub(crate) fn last_error() -> String {
    // SAFETY: the message always ends in NUL.
    unsafe { std::ffi::CStr::from_ptr(myo_last_error()) }.to_str().unwrap().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guard(|| panic!("row {}", std::hint::black_box(7))), MYO_ERROR_INTERNAL);
        assert_eq!(last_error(), "internal error: row 7");
    }

    #[test]
    fn a_long_message_is_cut_between_characters_and_stays_on_its_thread() {
        guard(|| Err(invalid("ab", "骨".repeat(1000))));
        assert_eq!(last_error(), format!("ab: {}", "骨".repeat(339)));
        assert_eq!(std::thread::spawn(last_error).join().unwrap(), "");
    }
}
