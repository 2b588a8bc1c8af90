//! Walks an archive in memory. Only what is asked for is visited, so links that loop do no harm.

use std::borrow::Cow;

use super::layout::{DIGEST_BYTES, HASH_BYTES, INLINE_METADATA, element, header};
use super::ogawa::Group;
use crate::error::quote;
use crate::{Error, Result};

/// An object of the hierarchy.
pub(crate) struct Object<'a> {
    pub name: Cow<'a, str>,
    group: Group<'a>,
}

impl<'a> Object<'a> {
    /// The nameless object above all others.
    pub fn top(file: &'a [u8]) -> Result<Self> {
        Ok(Self { name: "".into(), group: Group::root(file)?.group(2)? })
    }

    pub fn first_child(&self) -> Result<Option<Self>> {
        let headers = self.group.headers()?;
        let mut fields = Fields(&headers[..headers.len().saturating_sub(HASH_BYTES)]);
        if fields.0.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self { name: fields.text(4)?, group: self.group.group(1)? }))
    }

    pub fn properties(&self) -> Result<Compound<'a>> {
        Compound::new(self.group.group(0)?)
    }
}

/// Properties by name.
#[derive(Default)]
pub(crate) struct Compound<'a>(pub Vec<Property<'a>>);

impl<'a> Compound<'a> {
    fn new(group: Group<'a>) -> Result<Self> {
        let (mut fields, mut properties) = (Fields(group.headers()?), Vec::new());
        while !fields.0.is_empty() {
            properties.push(Property::new(&mut fields, group.group(properties.len())?)?);
        }
        Ok(Self(properties))
    }

    pub fn get(&self, name: &str) -> Option<&Property<'a>> {
        self.0.iter().find(|property| property.name == name)
    }

    pub fn require(&self, name: &str) -> Result<&Property<'a>> {
        self.get(name).ok_or_else(|| Error::at(place(name), "it is missing"))
    }

    /// The compound of this name, which is empty if there is none.
    pub fn compound(&self, name: &str) -> Result<Self> {
        self.get(name).map_or(Ok(Self::default()), Property::children)
    }
}

/// A compound, or samples of one value or of an array.
pub(crate) struct Property<'a> {
    pub name: Cow<'a, str>,
    pub sample_count: usize,
    word: u32,
    /// The first and the last sample that differ from the one before. Only these and those between are stored,
    /// after sample 0.
    changed: (usize, usize),
    group: Group<'a>,
}

impl<'a> Property<'a> {
    fn new(fields: &mut Fields<'a>, group: Group<'a>) -> Result<Self> {
        let word = fields.integer(4)? as u32;
        let width = 1 << (word >> header::WIDTH_SHIFT & 3).min(2);
        let (mut sample_count, mut changed) = (0, (0, 0));
        if word & 3 != header::COMPOUND {
            sample_count = fields.integer(width)?;
            if word & header::HAS_CHANGED_RANGE != 0 {
                changed = (fields.integer(width)?, fields.integer(width)?);
            } else if word & header::CONSTANT == 0 {
                changed = (1, sample_count.saturating_sub(1));
            }
            if word & header::HAS_TIME_SAMPLING != 0 {
                fields.integer(width)?;
            }
        }
        let name = fields.text(width)?;
        if (word >> header::METADATA_SHIFT) as u8 == INLINE_METADATA {
            fields.text(width)?;
        }
        Ok(Self { name, sample_count, word, changed, group })
    }

    pub fn is_compound(&self) -> bool {
        self.word & 3 == header::COMPOUND
    }

    pub fn children(&self) -> Result<Compound<'a>> {
        if !self.is_compound() {
            return Err(self.error("it is not a compound"));
        }
        Compound::new(self.group).map_err(|error| self.error(error.cause))
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::at(place(&self.name), cause)
    }

    /// The first sample, without the NUL that ends it.
    pub fn text(&self) -> Result<&'a [u8]> {
        let bytes = self.sample(0, &[element::STRING], "text")?;
        Ok(bytes.strip_suffix(&[0]).unwrap_or(bytes))
    }

    /// The first sample. A negative number becomes one too large for an index.
    pub fn indices(&self) -> Result<Vec<u32>> {
        let bytes = self.sample(0, &[element::U32, element::I32], "32-bit integers")?;
        Ok(bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect())
    }

    /// A sample's numbers, of either precision, `N` at a time.
    pub fn floats<const N: usize>(&self, index: usize) -> Result<Vec<[f32; N]>> {
        let bytes = self.sample(index, &[element::F32, element::F64], "floating-point numbers")?;
        Ok(if self.element() == element::F32 {
            let items = bytes.as_chunks::<4>().0.as_chunks::<N>().0;
            items.iter().map(|item| item.map(f32::from_le_bytes)).collect()
        } else {
            let items = bytes.as_chunks::<8>().0.as_chunks::<N>().0;
            items.iter().map(|item| item.map(|bytes| f64::from_le_bytes(bytes) as f32)).collect()
        })
    }

    fn element(&self) -> u32 {
        self.word >> header::ELEMENT_SHIFT & 15
    }

    fn sample(&self, index: usize, elements: &[u32], description: &str) -> Result<&'a [u8]> {
        if self.is_compound() || !elements.contains(&self.element()) {
            return Err(self.error(format!("it does not hold {description}")));
        }
        if index >= self.sample_count {
            return Err(self.error(format!("it has no sample {index}")));
        }
        let (first, last) = self.changed;
        let slot = if last == 0 { 0 } else { index.min(last).checked_sub(first).map_or(0, |past| past + 1) };
        // An array's values alternate with their dimensions.
        let child = if self.word & 3 == header::SCALAR { slot } else { slot.saturating_mul(2) };
        let data = self.group.data(child).map_err(|error| self.error(error.cause))?;
        Ok(data.get(DIGEST_BYTES..).unwrap_or_default())
    }
}

fn place(name: &str) -> String {
    format!("property {}", quote(name))
}

/// What is left of a block of headers.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| Error::new("the file is damaged: a header is cut short"))
    }

    fn integer(&mut self, width: usize) -> Result<usize> {
        Ok(self.take(width)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn text(&mut self, width: usize) -> Result<Cow<'a, str>> {
        let length = self.integer(width)?;
        self.take(length).map(String::from_utf8_lossy)
    }
}
