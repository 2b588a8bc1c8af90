//! Typed arrays in buffers: of any component type, normalised, interleaved or sparse.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashSet;

use super::meshopt;
use crate::Result;
use crate::json::Json;
use crate::limits::Budget;

/// The buffer views of a document, decompressed. Accessors are given as the JSON of their index.
pub(super) struct Accessors<'a> {
    views: Vec<Cow<'a, [u8]>>,
    read: RefCell<HashSet<usize>>,
}

/// How to read one number from the start of a slice.
#[derive(Clone, Copy)]
struct Component {
    size: usize,
    read: fn(&[u8]) -> f64,
    /// What a normalised integer is divided by.
    unit: Option<f64>,
}

/// Elements of `N` numbers that are known to lie inside their view.
struct Elements<'a, const N: usize> {
    bytes: &'a [u8],
    stride: usize,
    count: usize,
    component: Component,
}

impl<'a> Accessors<'a> {
    pub fn new(root: Json, buffers: &'a [Cow<[u8]>], budget: &Budget) -> Result<Self> {
        let range = |view: Json| {
            let buffer = &buffers[view.get("buffer").index_into("buffers")?];
            let (offset, length) =
                (view.get("byteOffset").or(0, Json::count)?, view.get("byteLength").count()?);
            let bytes = buffer.get(offset..).and_then(|rest| rest.get(..length));
            bytes.ok_or_else(|| {
                view.error(format!(
                    "{length} bytes from {offset} on do not fit in its buffer of {}",
                    buffer.len()
                ))
            })
        };
        let views = root.get("bufferViews").optional_list(|view| match meshopt::extension(view) {
            Some(extension) => meshopt::decompress(extension, range(extension)?, budget).map(Cow::Owned),
            None => range(view).map(Cow::Borrowed),
        })?;
        Ok(Self { views, read: RefCell::default() })
    }

    pub fn view(&self, index: usize) -> Option<&[u8]> {
        self.views.get(index).map(|view| &**view)
    }

    fn open<'j>(&self, index: Json<'j>) -> Result<Json<'j>> {
        self.read.borrow_mut().insert(index.count()?);
        index.follow("accessors")
    }

    pub fn was_read(&self, index: usize) -> bool {
        self.read.borrow().contains(&index)
    }

    /// The elements in their own component type, each padded to a multiple of `alignment`, and their size then.
    pub fn bytes(&self, index: Json, alignment: usize, budget: &Budget) -> Result<(Vec<u8>, usize)> {
        let accessor = self.open(index)?;
        let widths =
            [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT2", 4), ("MAT3", 9), ("MAT4", 16)];
        let size = accessor.get("type").keyword(&widths)? * Component::new(accessor)?.size;
        let (count, padded) = (accessor.get("count").count()?, size.next_multiple_of(alignment));
        budget.spend::<u8>(count.saturating_mul(padded), accessor)?;
        let mut bytes = vec![0; count * padded];
        let mut fill = |owner: Json, elements: &mut dyn ExactSizeIterator<Item = usize>| {
            let (source, stride) = self.span(owner, elements.len(), size)?;
            for (element, value) in elements.zip(source.chunks(stride)) {
                bytes[element * padded..][..size].copy_from_slice(&value[..size]);
            }
            Ok(())
        };
        accessor.get("bufferView").or((), |_| fill(accessor, &mut (0..count)))?;
        let sparse = accessor.get("sparse");
        sparse.or((), |_| {
            fill(sparse.get("values"), &mut self.sparse_indices(accessor, budget)?.into_iter())
        })?;
        Ok((bytes, padded))
    }

    /// The number of elements.
    pub fn count(index: Json) -> Result<usize> {
        index.follow("accessors")?.get("count").count()
    }

    pub fn floats<const N: usize>(&self, index: Json, budget: &Budget) -> Result<Vec<[f32; N]>> {
        let values = self.dense(index, budget, |number| number as f32)?;
        check_finite(index, values.iter().enumerate())?;
        Ok(values)
    }

    pub fn integers<const N: usize>(&self, index: Json, budget: &Budget) -> Result<Vec<[u32; N]>> {
        // A negative or fractional number becomes an index that every range check refuses.
        self.dense(index, budget, |number| {
            if number >= 0.0 && number.fract() == 0.0 { number as u32 } else { u32::MAX }
        })
    }

    /// The elements that are not zero, in rising order. A sparse accessor is never expanded.
    pub fn nonzero(&self, index: Json, budget: &Budget) -> Result<Vec<(u32, [f32; 3])>> {
        let accessor = self.open(index)?;
        let narrow =
            |(element, value): (usize, [f64; 3])| (element as u32, value.map(|number| number as f32));
        let is_nonzero = |(_, value): &(u32, [f32; 3])| *value != [0.0; 3];
        let mut values: Vec<_> = match accessor.get("bufferView").present() {
            Some(_) => (0..).zip(self.floats(index, budget)?).filter(is_nonzero).collect(),
            None => {
                self.substitutions(accessor, budget)?.into_iter().map(narrow).filter(is_nonzero).collect()
            }
        };
        values.sort_by_key(|&(element, _)| element);
        values.dedup_by_key(|&mut (element, _)| element);
        check_finite(index, values.iter().map(|(element, value)| (*element as usize, value)))?;
        Ok(values)
    }

    fn dense<T: Copy + Default, const N: usize>(
        &self,
        index: Json,
        budget: &Budget,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<[T; N]>> {
        let accessor = self.open(index)?;
        let count = accessor.get("count").count()?;
        let stored = accessor
            .get("bufferView")
            .present()
            .map(|_| self.elements(accessor, count, component::<N>(accessor)?));
        let stored: Option<Elements<N>> = stored.transpose()?;
        budget.spend::<[T; N]>(count, accessor)?;
        let mut values = match stored {
            Some(stored) => stored.iter().map(|element| element.map(&convert)).collect(),
            None => vec![[T::default(); N]; count],
        };
        for (element, value) in self.substitutions(accessor, budget)? {
            values[element] = value.map(&convert);
        }
        Ok(values)
    }

    fn substitutions<const N: usize>(
        &self,
        accessor: Json,
        budget: &Budget,
    ) -> Result<Vec<(usize, [f64; N])>> {
        let component = component::<N>(accessor)?;
        let Some(sparse) = accessor.get("sparse").present() else { return Ok(Vec::new()) };
        let elements = self.sparse_indices(accessor, budget)?;
        let values = self.elements(sparse.get("values"), elements.len(), component)?;
        budget.spend::<(usize, [f64; N])>(elements.len(), sparse)?;
        Ok(elements.into_iter().zip(values.iter()).collect())
    }

    fn sparse_indices(&self, accessor: Json, budget: &Budget) -> Result<Vec<usize>> {
        let sparse = accessor.get("sparse");
        let (count, total) = (sparse.get("count").count()?, accessor.get("count").count()?);
        let indices = sparse.get("indices");
        let elements = self.elements::<1>(indices, count, Component::new(indices)?)?;
        budget.spend::<u32>(count, sparse)?;
        let checked = elements.iter().map(|[element]| match element {
            0.0.. if element < total as f64 => Ok(element as usize),
            _ => Err(indices.error(format!("element {element} does not exist; the accessor has {total}"))),
        });
        checked.collect()
    }

    fn elements<const N: usize>(
        &self,
        owner: Json,
        count: usize,
        component: Component,
    ) -> Result<Elements<'_, N>> {
        let (bytes, stride) = self.span(owner, count, N * component.size)?;
        Ok(Elements { bytes, stride, count, component })
    }

    /// The bytes and the stride of `count` elements of `size` bytes. `owner` has a `bufferView` and perhaps a
    /// `byteOffset`.
    fn span(&self, owner: Json, count: usize, size: usize) -> Result<(&[u8], usize)> {
        let view = owner.get("bufferView");
        let stated_stride = view.follow("bufferViews")?.get("byteStride");
        let stride = Some(stated_stride.or(0, Json::count)?).filter(|&stride| stride > 0).unwrap_or(size);
        if stride < size {
            return Err(stated_stride.error(format!("it is less than the {size} bytes of an element")));
        }
        let (bytes, offset) = (&self.views[view.count()?], owner.get("byteOffset").or(0, Json::count)?);
        let length = count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(size));
        match bytes.get(offset..).and_then(|rest| rest.get(..length)) {
            Some(bytes) => Ok((bytes, stride)),
            None => Err(owner.error(format!(
                "{count} elements from byte {offset} on do not fit in its view of {} bytes",
                bytes.len()
            ))),
        }
    }
}

impl<const N: usize> Elements<'_, N> {
    fn iter(&self) -> impl Iterator<Item = [f64; N]> {
        let Component { size, read, unit } = self.component;
        (0..self.count).map(move |element| {
            std::array::from_fn(|index| {
                let number = read(&self.bytes[element * self.stride + index * size..]);
                unit.map_or(number, |unit| (number / unit).max(-1.0))
            })
        })
    }
}

/// The component of an accessor whose elements must be `N` numbers.
fn component<const N: usize>(accessor: Json) -> Result<Component> {
    let wanted = match N {
        1 => "SCALAR",
        2 => "VEC2",
        3 => "VEC3",
        4 => "VEC4",
        _ => "MAT4",
    };
    let kind = accessor.get("type");
    if !kind.text()?.eq_ignore_ascii_case(wanted) {
        return Err(kind.error(format!("it must be {wanted} for this use")));
    }
    Component::new(accessor)
}

impl Component {
    fn new(owner: Json) -> Result<Self> {
        let kind = owner.get("componentType");
        let (size, read, unit): (_, fn(&[u8]) -> f64, _) = match kind.count()? {
            5120 => (1, |b| b[0].cast_signed().into(), Some(i8::MAX.into())),
            5121 => (1, |b| b[0].into(), Some(u8::MAX.into())),
            5122 => (2, |b| i16::from_le_bytes([b[0], b[1]]).into(), Some(i16::MAX.into())),
            5123 => (2, |b| u16::from_le_bytes([b[0], b[1]]).into(), Some(u16::MAX.into())),
            5125 => (4, |b| u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(), None),
            5126 => (4, |b| f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(), None),
            other => return Err(kind.error(format!("{other} is not a component type"))),
        };
        let normalised = owner.get("normalized").or(false, Json::flag)?;
        Ok(Self { size, read, unit: unit.filter(|_| normalised) })
    }
}

fn check_finite<'v, const N: usize>(
    index: Json,
    mut values: impl Iterator<Item = (usize, &'v [f32; N])>,
) -> Result<()> {
    match values.find(|(_, value)| !value.iter().all(|number| number.is_finite())) {
        Some((element, _)) => Err(index.error(format!("element {element} of its accessor is not finite"))),
        None => Ok(()),
    }
}
