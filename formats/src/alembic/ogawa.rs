//! Ogawa, the container: a tree of groups whose leaves are blocks of data, linked by offsets.

use std::io::{self, Write};

use crate::{Error, Result};

const MAGIC: &[u8] = b"Ogawa";
/// The byte after the magic, in a file whose writer finished.
const COMPLETE: u8 = 0xFF;
const VERSION: [u8; 2] = [0, 1];
pub(super) const HEADER_BYTES: u64 = 16;
/// Set in a link to data, and clear in one to a group.
const DATA: u64 = 1 << 63;

/// A group in a file.
#[derive(Clone, Copy)]
pub(super) struct Group<'a> {
    file: &'a [u8],
    links: &'a [[u8; 8]],
}

impl<'a> Group<'a> {
    pub fn root(file: &'a [u8]) -> Result<Self> {
        if file.starts_with(b"\x89HDF") {
            return Err(Error::new(
                "it is Alembic in the old HDF5 container; convert it with Alembic's \
                 `abcconvert -toOgawa OLD NEW`, or export it again as Ogawa",
            ));
        }
        if !file.starts_with(MAGIC) {
            return Err(Error::new("it is not an Alembic archive, which starts with \"Ogawa\""));
        }
        match file[MAGIC.len()..].first_chunk::<11>() {
            None => Err(Error::new("the file is cut short")),
            Some([state, ..]) if *state != COMPLETE => Err(Error::new("its writer never finished it")),
            Some([_, major, minor, ..]) if [*major, *minor] != VERSION => {
                Err(Error::new(format!("version {major}.{minor} of Ogawa is unknown")))
            }
            Some([_, _, _, link @ ..]) => Self::at(file, u64::from_le_bytes(*link)),
        }
    }

    fn at(file: &'a [u8], offset: u64) -> Result<Self> {
        Ok(Self { file, links: counted(file, offset, 8)?.as_chunks().0 })
    }

    pub fn group(self, index: usize) -> Result<Self> {
        Self::at(self.file, self.offset(index, 0)?)
    }

    pub fn data(self, index: usize) -> Result<&'a [u8]> {
        counted(self.file, self.offset(index, DATA)?, 1)
    }

    /// The last child, which holds the headers of the others. An empty group has none.
    pub fn headers(self) -> Result<&'a [u8]> {
        self.links.len().checked_sub(1).map_or(Ok(&[]), |last| self.data(last))
    }

    fn offset(self, index: usize, kind: u64) -> Result<u64> {
        let link = self.links.get(index).map(|&link| u64::from_le_bytes(link));
        let offset = link.filter(|link| link & DATA == kind).map(|link| link & !DATA);
        offset.ok_or_else(|| Error::new("the file is damaged: a part that its headers name is missing"))
    }
}

/// Reads a count at `offset`, and returns that many items after it. Offset 0 stands for an empty list.
fn counted(file: &[u8], offset: u64, item_bytes: usize) -> Result<&[u8]> {
    let items = || {
        let (count, rest) = file.get(usize::try_from(offset).ok()?..)?.split_first_chunk()?;
        rest.get(..usize::try_from(u64::from_le_bytes(*count)).ok()?.checked_mul(item_bytes)?)
    };
    let items = if offset == 0 { Some(&[][..]) } else { items() };
    items.ok_or_else(|| {
        Error::new(format!("the file is cut short or damaged: the part at byte {offset} passes its end"))
    })
}

/// A part of a file to be written.
pub(super) enum Node {
    Group(Vec<Node>),
    Data(Vec<u8>),
    Series(Series),
}

/// A group of blocks of data that are in the file already, evenly spaced.
#[derive(Clone, Copy)]
pub(super) struct Series {
    pub first: u64,
    pub stride: u64,
    pub count: usize,
    /// Whether an empty block follows each.
    pub is_spaced: bool,
}

impl Series {
    fn links(&self) -> u64 {
        (self.count << u8::from(self.is_spaced)) as u64
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.links().to_le_bytes())?;
        (0..self.count as u64).try_for_each(|index| {
            let links = [DATA | (self.first + index * self.stride), DATA].map(u64::to_le_bytes);
            out.write_all(links[..1 + usize::from(self.is_spaced)].as_flattened())
        })
    }
}

/// Starts a file whose root will be at `root`. Offsets are worked out ahead, so that the output need not seek.
pub(super) fn write_header(out: &mut dyn Write, root: u64) -> io::Result<()> {
    out.write_all(&[MAGIC, &[COMPLETE], &VERSION, &root.to_le_bytes()].concat())
}

/// The size in the file of a block of `length` bytes.
pub(super) fn data_size(length: usize) -> u64 {
    8 + length as u64
}

pub(super) fn write_data(out: &mut dyn Write, parts: &[&[u8]]) -> io::Result<()> {
    out.write_all(&parts.iter().map(|part| part.len() as u64).sum::<u64>().to_le_bytes())?;
    parts.iter().try_for_each(|part| out.write_all(part))
}

impl Node {
    /// The size in bytes, children included. An empty node takes no space.
    fn size(&self) -> u64 {
        let content = match self {
            Self::Group(children) => children.iter().map(|child| 8 + child.size()).sum(),
            Self::Data(bytes) => bytes.len() as u64,
            Self::Series(series) => 8 * series.links(),
        };
        if content == 0 { 0 } else { 8 + content }
    }

    /// Writes it at `offset`, with parents before their children.
    pub fn write(&self, out: &mut dyn Write, offset: u64) -> io::Result<()> {
        let children = match self {
            Self::Group(children) => children,
            Self::Data(bytes) => return write_data(out, &[bytes]),
            Self::Series(series) => return series.write(out),
        };
        out.write_all(&(children.len() as u64).to_le_bytes())?;
        let (mut next, mut stored) = (offset + 8 + 8 * children.len() as u64, Vec::new());
        for child in children {
            let (size, kind) = (child.size(), if matches!(child, Self::Data(_)) { DATA } else { 0 });
            out.write_all(&(kind | if size == 0 { 0 } else { next }).to_le_bytes())?;
            stored.extend((size > 0).then_some((child, next)));
            next += size;
        }
        stored.into_iter().try_for_each(|(child, offset)| child.write(out, offset))
    }
}
