//! A glTF document as it is put together, which becomes a GLB file or a scene's [`Appearance`].

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use myoform_core::scene::Appearance;
use serde_json::{Map, Value, json};

use crate::limits;

pub(super) const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

pub(crate) type Object = Map<String, Value>;

/// What a buffer view is for. Equal bytes are stored once for each use, because glTF does not let uses mix.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Use {
    /// With the bytes from one vertex to the next.
    Vertices(usize),
    Indices,
    Times,
    /// With their interpolation.
    Keys(&'static str),
    Other,
}

#[derive(Default)]
pub(crate) struct Document {
    pub root: Object,
    views: Vec<Arc<[u8]>>,
    size: usize,
    known_views: HashMap<(Arc<[u8]>, Use), usize>,
    known_accessors: HashMap<String, usize>,
}

/// The fields of `value`, or none if it is no object.
pub(crate) fn object(value: &Value) -> Object {
    value.as_object().cloned().unwrap_or_default()
}

pub(crate) fn index(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

/// Refuses a file that could not be read back.
pub(crate) fn check_size(bytes: usize) -> io::Result<()> {
    limits::check("bytes", bytes, limits::FILE_BYTES)
        .map_err(|cause| io::Error::other(format!("the GLB would have {cause}; bake fewer clips or frames")))
}

impl Document {
    /// Also returns the views that follow the document's own.
    pub fn from_appearance(Appearance { gltf, views, .. }: &Appearance) -> io::Result<(Self, &[Arc<[u8]>])> {
        let root = if gltf.is_empty() { Object::new() } else { serde_json::from_str(gltf)? };
        let mut document = Self { root, ..Self::default() };
        let (own, ingredients) =
            views.split_at_checked(document.list("bufferViews").len()).ok_or_else(|| {
                io::Error::other("the rig's materials are damaged: they name data that is not there")
            })?;
        (document.size, document.views) = (own.iter().map(|view| view.len()).sum(), own.to_vec());
        Ok((document, ingredients))
    }

    pub fn into_appearance(self) -> Appearance {
        let gltf = if self.root.is_empty() { String::new() } else { Value::from(self.root).to_string() };
        Appearance { gltf, views: self.views, omissions: Vec::new() }
    }

    /// The bytes of its views so far.
    pub fn size(&self) -> usize {
        self.size
    }

    /// A top-level list.
    pub fn list(&self, name: &str) -> &[Value] {
        self.root.get(name).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The entry of a top-level list that `at` is the index of, or null.
    pub fn follow(&self, list: &str, at: &Value) -> &Value {
        index(at).and_then(|at| self.list(list).get(at)).unwrap_or(&Value::Null)
    }

    /// Appends to a top-level list, and returns the index.
    pub fn add(&mut self, list: &str, entry: impl Into<Value>) -> usize {
        let mut entries = self.take(list);
        entries.push(entry.into());
        let last = entries.len() - 1;
        self.root.insert(list.into(), entries.into());
        last
    }

    /// Removes a top-level list, and returns its entries.
    pub fn take(&mut self, list: &str) -> Vec<Value> {
        match self.root.swap_remove(list) {
            Some(Value::Array(entries)) => entries,
            _ => Vec::new(),
        }
    }

    /// Sets a top-level list, unless it is empty, which glTF forbids.
    pub fn set(&mut self, list: &str, entries: Vec<impl Into<Value>>) {
        self.root.extend((!entries.is_empty()).then(|| (list.into(), entries.into())));
    }

    pub fn view(&mut self, bytes: Vec<u8>, usage: Use) -> usize {
        let key = (Arc::from(bytes), usage);
        if let Some(&known) = self.known_views.get(&key) {
            return known;
        }
        self.size += key.0.len();
        self.views.push(Arc::clone(&key.0));
        let entry = match usage {
            Use::Vertices(stride) => json!({ "byteStride": stride, "target": ARRAY_BUFFER }),
            Use::Indices => json!({ "target": ELEMENT_ARRAY_BUFFER }),
            _ => json!({}),
        };
        let view = self.add("bufferViews", entry);
        *self.known_views.entry(key).or_insert(view)
    }

    /// Adds an accessor, unless an equal one is there.
    pub fn accessor(&mut self, accessor: Value) -> usize {
        let key = accessor.to_string();
        let index =
            self.known_accessors.get(&key).copied().unwrap_or_else(|| self.add("accessors", accessor));
        *self.known_accessors.entry(key).or_insert(index)
    }

    /// An accessor of `width` numbers to an element, with the bounds that positions and times must state.
    pub fn floats(&mut self, numbers: &[f32], width: usize, usage: Use) -> usize {
        let mut accessor = bounded(numbers, width, numbers.len() / width);
        accessor["bufferView"] =
            self.view(numbers.iter().flat_map(|x| x.to_le_bytes()).collect(), usage).into();
        self.accessor(accessor)
    }

    /// A vertex attribute.
    pub fn attribute<const N: usize>(&mut self, values: impl Iterator<Item = [f32; N]>) -> Value {
        self.floats(&values.flatten().collect::<Vec<_>>(), N, Use::Vertices(size_of::<[f32; N]>())).into()
    }

    /// `count` vectors that are zero but for these, whose indices must rise.
    pub fn sparse(&mut self, count: usize, indices: &[u32], vectors: &[[f32; 3]]) -> usize {
        let mut accessor = bounded(vectors.as_flattened(), 3, count);
        if !indices.is_empty() {
            let places =
                self.view(indices.iter().flat_map(|index| index.to_le_bytes()).collect(), Use::Other);
            let values =
                self.view(vectors.as_flattened().iter().flat_map(|x| x.to_le_bytes()).collect(), Use::Other);
            let places = json!({ "bufferView": places, "componentType": UNSIGNED_INT });
            accessor["sparse"] =
                json!({ "count": indices.len(), "indices": places, "values": { "bufferView": values } });
        }
        self.accessor(accessor)
    }

    pub fn indices(&mut self, indices: &[u32]) -> usize {
        let view = self.view(indices.iter().flat_map(|index| index.to_le_bytes()).collect(), Use::Indices);
        let count = indices.len();
        self.accessor(
            json!({ "bufferView": view, "componentType": UNSIGNED_INT, "count": count, "type": "SCALAR" }),
        )
    }

    pub fn joints(&mut self, joints: &[[u16; 4]]) -> usize {
        let bytes = joints.as_flattened().iter().flat_map(|joint| joint.to_le_bytes()).collect();
        let (view, count) = (self.view(bytes, Use::Vertices(size_of::<[u16; 4]>())), joints.len());
        self.accessor(
            json!({ "bufferView": view, "componentType": UNSIGNED_SHORT, "count": count, "type": "VEC4" }),
        )
    }

    /// Puts the bytes of an image in the place of its name. Returns false, and does nothing, if they are no image.
    pub fn embed(&mut self, image: &mut Object, bytes: Vec<u8>) -> bool {
        let Some(kind) = media_type(&bytes) else { return false };
        image.shift_remove("uri");
        image.insert("mimeType".into(), kind.into());
        image.insert("bufferView".into(), self.view(bytes, Use::Other).into());
        true
    }

    pub fn write(mut self, out: &mut dyn Write) -> io::Result<()> {
        let (mut entries, mut length) = (Vec::from_iter(self.take("bufferViews").iter().map(object)), 0);
        for (entry, view) in entries.iter_mut().zip(&self.views) {
            entry.extend(object(&json!({ "buffer": 0, "byteOffset": length, "byteLength": view.len() })));
            length += view.len().next_multiple_of(4);
        }
        self.set("bufferViews", entries);
        self.set("buffers", Vec::from_iter((length > 0).then(|| json!({ "byteLength": length }))));
        let mut text = serde_json::to_vec(&self.root)?;
        text.resize(text.len().next_multiple_of(4), b' ');
        let whole = 20 + text.len() + if length > 0 { 8 + length } else { 0 };
        check_size(whole)?;
        let word = |number: usize| (number as u32).to_le_bytes();
        out.write_all([*b"glTF", word(2), word(whole), word(text.len()), *b"JSON"].as_flattened())?;
        out.write_all(&text)?;
        if length > 0 {
            out.write_all([word(length), *b"BIN\0"].as_flattened())?;
        }
        self.views.iter().try_for_each(|view| {
            out.write_all(view)?;
            out.write_all(&[0; 3][..view.len().next_multiple_of(4) - view.len()])
        })
    }
}

/// The type of an image that glTF or one of its extensions can hold, by its signature.
pub(crate) fn media_type(bytes: &[u8]) -> Option<&'static str> {
    let signatures: [(usize, &[u8], _); 7] = [
        (0, b"\x89PNG\r\n\x1A\n", "image/png"),
        (0, b"\xFF\xD8\xFF", "image/jpeg"),
        (8, b"WEBPVP8", "image/webp"),
        (4, b"ftypavif", "image/avif"),
        (4, b"ftypavis", "image/avif"),
        (0, b"\xABKTX 20\xBB", "image/ktx2"),
        (0, b"DDS |\0\0\0", "image/vnd-ms.dds"),
    ];
    let matches =
        |at: usize, signature: &[u8]| bytes.get(at..).is_some_and(|rest| rest.starts_with(signature));
    signatures.into_iter().find(|&(at, signature, _)| matches(at, signature)).map(|(.., kind)| kind)
}

/// Elements beyond `numbers` are zero.
fn bounded(numbers: &[f32], width: usize, count: usize) -> Value {
    let extremes = |extreme: fn(f32, f32) -> f32| -> Vec<_> {
        let zero = (numbers.len() < width * count).then_some(0.0);
        (0..width)
            .map(|at| numbers.iter().skip(at).step_by(width).copied().chain(zero).reduce(extreme))
            .collect()
    };
    let kind = match width {
        1 => "SCALAR".into(),
        16 => "MAT4".into(),
        _ => format!("VEC{width}"),
    };
    json!({ "componentType": FLOAT, "count": count, "type": kind, "min": extremes(f32::min), "max": extremes(f32::max) })
}
