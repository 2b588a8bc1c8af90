//! Bytes and text on their way in and out.

use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use myoform_formats::{Files, Loaded};

use crate::args::Slot;
use crate::status::{Failure, MYO_ERROR_FILE, Result};

/// Bytes that the library allocated, followed by a NUL that `size` does not count.
#[repr(C)]
pub struct myo_blob {
    /// The first byte.
    pub data: *const c_char,
    /// In bytes.
    pub size: usize,
}

/// Frees the bytes and zeroes `blob`, which may be null or zeroed already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_blob_free(blob: Option<&mut myo_blob>) {
    let Some(blob) = blob.filter(|blob| !blob.data.is_null()) else { return };
    // SAFETY: `fill` made it from a box of this size.
    drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(blob.data.cast_mut(), blob.size + 1)) });
    *blob = myo_blob { data: std::ptr::null(), size: 0 };
}

pub(crate) fn fill(slot: Slot<myo_blob>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut bytes = Vec::new();
    write(&mut bytes).map_err(|error| Failure::new(MYO_ERROR_FILE, "it cannot be written", error))?;
    let size = bytes.len();
    bytes.push(0);
    slot.write(myo_blob { data: Box::into_raw(bytes.into_boxed_slice()).cast(), size });
    Ok(())
}

/// Gives the host `value` as JSON, unless it passed null.
#[cfg(feature = "tools")]
pub(crate) fn report(slot: Option<Slot<myo_blob>>, value: &impl serde::Serialize) -> Result<()> {
    slot.map_or(Ok(()), |slot| fill(slot, |out| Ok(serde_json::to_writer(out, value)?)))
}

/// Runs a file reader on `bytes`, as a file called `name` with no other files beside it.
pub(crate) fn read<T>(
    name: &str,
    bytes: &[u8],
    load: impl FnOnce(&Path, &dyn Files) -> myoform_formats::Result<Loaded<T>>,
) -> Result<Loaded<T>> {
    Ok(load(Path::new(name), &HashMap::from([(PathBuf::from(name), bytes.to_vec())]))?)
}

pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).unwrap_or_default()
}

/// One warning a line.
pub(crate) fn lines(warnings: &[String]) -> String {
    warnings.iter().map(|warning| warning.replace('\n', " ") + "\n").collect()
}
