use std::borrow::Cow;

use encoding_rs::{Encoding, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Error, Result};

/// Decodes a text file. Also returns the name of its encoding if that had to be guessed.
pub(crate) fn decode(bytes: &[u8]) -> Result<(Cow<'_, str>, Option<&'static str>)> {
    if bytes.starts_with(&[0xFF, 0xFE, 0, 0]) || bytes.starts_with(&[0, 0, 0xFE, 0xFF]) {
        return Err(Error::new("it is UTF-32; save it as UTF-8"));
    }
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        // Every format begins with ASCII, of which UTF-16 leaves every other byte zero.
        [1..=127, 0, _, 0, ..] => (UTF_16LE, 0),
        [0, 1..=127, 0, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let bytes = &bytes[mark..];
    if let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        return Ok((text, None));
    }
    if encoding != UTF_8 {
        return Err(Error::new("it begins as UTF-16 but is damaged or cut off"));
    }
    if looks_japanese(bytes)
        && let Some(text) = SHIFT_JIS.decode_without_bom_handling_and_without_replacement(bytes)
    {
        return Ok((text, Some("Shift-JIS")));
    }
    Ok((WINDOWS_1252.decode_without_bom_handling(bytes).0, Some("Latin-1")))
}

/// Most Latin-1 is also valid Shift-JIS, so validity cannot decide, and a few joint names are too little for
/// a statistical detector. But kana and the common kanji start with bytes that are not letters in Latin-1.
fn looks_japanese(bytes: &[u8]) -> bool {
    let (mut japanese, mut western) = (0, 0);
    let mut rest = bytes;
    let mut previous = b' ';
    while let [byte, after @ ..] = rest {
        let (length, is_japanese) = match (byte, after) {
            (0..=0x7F, _) => (1, None),
            // An apostrophe or a dash inside a word.
            (0x91..=0x97, [next, ..]) if previous.is_ascii_alphabetic() && next.is_ascii_alphabetic() => {
                (1, Some(false))
            }
            (0x81..=0x98, [0x40..=0xFF, ..]) => (2, Some(true)),
            // A run of half-width katakana.
            (0xA6..=0xDF, [0xA6..=0xDF, 0xA6..=0xDF, ..]) => (3, Some(true)),
            _ => (1, Some(false)),
        };
        match is_japanese {
            Some(true) => japanese += length,
            Some(false) => western += 1,
            None => {}
        }
        (previous, rest) = (*byte, &rest[length..]);
    }
    japanese >= western
}
