//! Values to bytes. Only this module knows of bincode, which is unmaintained; wincode writes the same bytes.

use std::io;

use bincode::config::legacy;
use bincode::error::DecodeError;
use bincode::serde::{decode_from_slice, encode_to_vec};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result, limits};

pub(super) fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    encode_to_vec(value, legacy()).map_err(io::Error::other)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    // bincode allocates a string's declared length before it reads the string, up to a limit that must be a constant.
    // The lower limit keeps a small damaged file from reserving gigabytes.
    const SMALL: usize = 32 << 20;
    let decoded = match bytes.len() {
        ..SMALL => decode_from_slice(bytes, legacy().with_limit::<SMALL>()),
        _ => decode_from_slice(bytes, legacy().with_limit::<{ limits::FILE_BYTES }>()),
    };
    match decoded {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        Ok((_, used)) => {
            Err(Error::new(format!("it is malformed: {} bytes are left over", bytes.len() - used)))
        }
        Err(DecodeError::UnexpectedEnd { .. } | DecodeError::LimitExceeded) => {
            Err(Error::new("it is malformed: it declares more than it holds"))
        }
        Err(error) => Err(Error::new(format!("it is malformed: {error}"))),
    }
}
