//! The header, the checksum and the framing of sections.

use std::io::{self, Write};

use crate::{Error, Result, limits};

/// As in PNG, the non-ASCII byte and the line ends show when a file has been converted as text.
const MAGIC: [u8; 8] = *b"\x89MYO\r\n\x1A\n";
const FORMAT_VERSION: u32 = 1;
const HEADER_BYTES: usize = 24;
const SECTION_HEADER_BYTES: usize = 20;
/// The flag of a section that a reader must understand, or else refuse the file.
const REQUIRED: u32 = 1;

pub(super) struct Section<'a> {
    pub tag: [u8; 4],
    pub version: u32,
    pub is_required: bool,
    pub bytes: &'a [u8],
}

pub(super) fn read(file: &[u8]) -> Result<Vec<Section<'_>>> {
    let mut rest = file;
    let mut body = match take(&mut rest) {
        Some(MAGIC) => checked_body(rest),
        None if MAGIC.starts_with(file) => Err(Error::new(CUT_HEADER)),
        Some([_, b'M', b'Y', b'O', ..]) => {
            Err(Error::new("it is damaged: it was copied or checked out as text"))
        }
        _ if file.starts_with(b"version https://git-lfs") => {
            Err(Error::new("it is a Git LFS pointer, not the rig; run `git lfs pull`"))
        }
        _ => Err(Error::new("it is not a Myoform rig file")),
    }?;
    let mut sections = Vec::new();
    while !body.is_empty() {
        let place = format!("byte {}", file.len() - body.len());
        sections.push(
            section(&mut body).ok_or_else(|| Error::at(place, "a section runs past the end of the file"))?,
        );
    }
    Ok(sections)
}

/// The rig file that `bytes` start with, without any padding that follows it.
pub(crate) fn leading_file(bytes: &[u8]) -> Option<&[u8]> {
    let length = u64::from_le_bytes(*bytes.strip_prefix(&MAGIC)?.get(8..)?.first_chunk()?);
    let whole =
        usize::try_from(length).ok().and_then(|length| bytes.get(..length.checked_add(HEADER_BYTES)?));
    Some(whole.unwrap_or(bytes))
}

const CUT_HEADER: &str = "it is cut short: it ends inside its header";

fn checked_body(mut rest: &[u8]) -> Result<&[u8]> {
    let (Some(version), Some(checksum), Some(length)) = (take(&mut rest), take(&mut rest), take(&mut rest))
    else {
        return Err(Error::new(CUT_HEADER));
    };
    let (version, length) = (u32::from_le_bytes(version), u64::from_le_bytes(length));
    let (expected, found) = (length.saturating_add(HEADER_BYTES as u64), (rest.len() + HEADER_BYTES) as u64);
    Err(Error::new(if version > FORMAT_VERSION {
        format!("a newer Myoform wrote it, in format {version}; this release reads format {FORMAT_VERSION}")
    } else if version == 0 {
        "it is damaged: there is no format 0".into()
    } else if found < expected {
        format!("it is cut short: it has {found} of its {expected} bytes")
    } else if found > expected {
        format!("it is damaged: it has {found} bytes, but should have {expected}")
    } else if crc32fast::hash(rest) != u32::from_le_bytes(checksum) {
        "it is damaged: its checksum does not match".into()
    } else {
        return Ok(rest);
    }))
}

fn section<'a>(body: &mut &'a [u8]) -> Option<Section<'a>> {
    let (tag, version, flags) =
        (take(body)?, u32::from_le_bytes(take(body)?), u32::from_le_bytes(take(body)?));
    let length = usize::try_from(u64::from_le_bytes(take(body)?)).ok()?;
    Some(Section { tag, version, is_required: flags & REQUIRED != 0, bytes: body.split_off(..length)? })
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

pub(super) fn write(out: &mut dyn Write, sections: &[Section]) -> io::Result<()> {
    let header = |section: &Section| {
        let flags = if section.is_required { REQUIRED } else { 0 };
        let length = (section.bytes.len() as u64).to_le_bytes();
        [&section.tag[..], &section.version.to_le_bytes(), &flags.to_le_bytes(), &length].concat()
    };
    let length: usize = sections.iter().map(|section| SECTION_HEADER_BYTES + section.bytes.len()).sum();
    limits::check("bytes", HEADER_BYTES + length, limits::FILE_BYTES).map_err(io::Error::other)?;
    let mut checksum = crc32fast::Hasher::new();
    for section in sections {
        checksum.update(&header(section));
        checksum.update(section.bytes);
    }
    out.write_all(&MAGIC)?;
    out.write_all(&FORMAT_VERSION.to_le_bytes())?;
    out.write_all(&checksum.finalize().to_le_bytes())?;
    out.write_all(&(length as u64).to_le_bytes())?;
    sections
        .iter()
        .try_for_each(|section| out.write_all(&header(section)).and_then(|()| out.write_all(section.bytes)))
}
