//! The GLB wrapper, and the buffers.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use crate::error::quote;
use crate::files::describe;
use crate::json::Json;
use crate::reader::Reader;
use crate::{Error, Result};

/// The JSON of a file and, for a GLB that has one, its binary chunk.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, None));
    }
    let word = |at: usize| match bytes.get(at..).and_then(<[u8]>::first_chunk) {
        Some(&word) => Ok(u32::from_le_bytes(word) as usize),
        None => Err(Error::at(format!("byte {at}"), "the file is cut off")),
    };
    if word(4)? != 2 {
        return Err(Error::at(
            "byte 4",
            format!("this is GLB version {}; only version 2 can be read", word(4)?),
        ));
    }
    let length = word(8)?;
    if length > bytes.len() {
        return Err(Error::new(format!("the file is cut off: it has {} of its {length} bytes", bytes.len())));
    }
    let (mut json, mut binary) = (None, None);
    let mut at = 12;
    while at + 8 <= length {
        let chunk = bytes[at + 8..].get(..word(at)?);
        let chunk = chunk
            .ok_or_else(|| Error::at(format!("byte {at}"), "the chunk runs past the end of the file"))?;
        match &bytes[at + 4..at + 8] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
        at += 8 + chunk.len();
    }
    Ok((json.ok_or_else(|| Error::new("the GLB has no JSON chunk"))?, binary))
}

/// The bytes of each buffer. One that only stands in for compressed data is empty.
pub(super) fn buffers<'a>(
    root: Json,
    mut binary: Option<&'a [u8]>,
    reader: &Reader,
) -> Result<Vec<Cow<'a, [u8]>>> {
    let mut opened = HashSet::new();
    root.get("buffers").optional_list(|buffer| {
        let (uri, length) = (buffer.get("uri"), buffer.get("byteLength"));
        let glb_chunk = binary.take();
        if super::meshopt::extension(buffer).is_some_and(|extension| extension.get("fallback").value == true)
        {
            return Ok(Cow::default());
        }
        let bytes = match (uri.present(), glb_chunk) {
            (None, Some(chunk)) => Cow::Borrowed(chunk),
            (None, None) => return Ok(Cow::default()),
            (Some(_), _) => {
                resource(uri.text()?, reader, &mut opened).map_err(|cause| uri.error(cause))?.into()
            }
        };
        if bytes.len() < length.count()? {
            return Err(length.error(format!(
                "it is {}, but only {} bytes are there",
                length.count()?,
                bytes.len()
            )));
        }
        Ok(bytes)
    })
}

/// The data in a URI, or the file that it names. Each of the files that were `opened` adds to the budget once.
pub(super) fn resource(
    uri: &str,
    reader: &Reader,
    opened: &mut HashSet<PathBuf>,
) -> std::result::Result<Vec<u8>, String> {
    if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
        let data = uri.split_once(";base64,").ok_or("the data is not base64")?.1;
        let data: Vec<_> =
            percent_encoding::percent_decode_str(data).filter(|byte| !byte.is_ascii_whitespace()).collect();
        return STANDARD_PAD_INDIFFERENT.decode(data).map_err(|error| format!("damaged base64: {error}"));
    }
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    // Some exporters do not escape a percent sign.
    let file = reader.open(&name).or_else(|error| reader.open(uri).map_err(|_| error));
    let file = file.map_err(|error| format!("{} cannot be read: {}", quote(uri), describe(&error)))?;
    reader.charge(file, opened).map_err(|error| error.cause)
}
