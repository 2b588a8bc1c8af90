//! Bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::{Error, Result};

/// How much non-ASCII text the detector sees. More is a surer guess, but it is far slower than any of our readers.
const SAMPLE_BYTES: usize = 1 << 16;

pub(crate) struct Decoded<'a> {
    pub text: Cow<'a, str>,
    pub encoding: &'static Encoding,
    /// Whether the file had neither a byte-order mark nor valid UTF-8.
    pub is_guess: bool,
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Decoded<'_>> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let bytes = &bytes[mark..];
    let decoded = match encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        Some(text) => Decoded { text, encoding, is_guess: false },
        None if encoding != UTF_8 => return Err(Error::new("it begins as UTF-16 but is damaged or cut off")),
        None => {
            let encoding = guess(bytes);
            Decoded { text: encoding.decode_without_bom_handling(bytes).0, encoding, is_guess: true }
        }
    };
    // Some readers skip lines that they do not know, and would take such a file for an empty one.
    if decoded.text.trim_end_matches('\0').bytes().take(4).any(|byte| byte == 0) {
        return Err(Error::new(
            "it is binary, or UTF-32, or UTF-16 without a byte-order mark; save it as UTF-8",
        ));
    }
    Ok(decoded)
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let lines = bytes.split_inclusive(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_ascii());
    let sample: Vec<_> = lines.flatten().copied().take(SAMPLE_BYTES).collect();
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, false);
    detector.guess(Some(likely_country(&sample)), Utf8Detection::Deny)
}

/// A few joint names are too little text for the detector, which then needs a country to lean towards. Kana and the
/// common kanji start with bytes that in Windows-1252 are only punctuation, such as the apostrophe inside a word.
fn likely_country(sample: &[u8]) -> &'static [u8] {
    match sample.iter().position(|byte| !byte.is_ascii()).map(|first| &sample[first.saturating_sub(1)..]) {
        Some([b'A'..=b'z', 0x91..=0x97, b'A'..=b'z' | 0xC0.., ..]) => b"de",
        Some([0x81..=0x98, ..] | [0..=0x7F, 0x81..=0x98, ..]) => b"jp",
        _ => b"de",
    }
}
