//! Writes an archive: first the samples that vary, one time after another, and then the tree that links to them.
//!
//! Readers take equal digests and hashes for equal content without looking further. A sample's digest is its
//! MurmurHash3, as in Alembic's library. The hashes of objects cover what the library's do, but with MurmurHash3 where
//! it has SpookyHash, so they can be compared among our archives alone.

use std::io::{self, Write};

use super::layout::{DIGEST_BYTES, INLINE_METADATA, header};
use super::ogawa::{self, HEADER_BYTES, Node, Series};

/// The release of Alembic whose layout this is.
const LIBRARY_VERSION: i32 = 10812;

type Digest = [u8; DIGEST_BYTES];

fn digest(bytes: &[u8]) -> Digest {
    let (low, high) = mur3::murmurhash3_x64_128(bytes, 0);
    (u128::from(high) << 64 | u128::from(low)).to_le_bytes()
}

/// When the timed samples are, in seconds.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub start: f64,
    pub step: f64,
}

pub(crate) struct Archive<'a> {
    out: &'a mut dyn Write,
    sample_count: usize,
    /// Samples that are not timed are a second apart.
    timing: Option<Timing>,
    /// For each property that varies, where its samples are, and the hash of those so far.
    varying: Vec<(Series, Digest)>,
    /// How many samples have been written, and how many properties taken.
    written: usize,
    taken: usize,
    root: u64,
}

impl<'a> Archive<'a> {
    /// `lengths` has the bytes in a sample of each property that varies.
    pub fn begin(
        out: &'a mut dyn Write,
        lengths: &[usize],
        sample_count: usize,
        timing: Option<Timing>,
    ) -> io::Result<Self> {
        let sizes = lengths.iter().map(|length| ogawa::data_size(DIGEST_BYTES + length));
        let stride: u64 = sizes.clone().sum();
        let start = digest(&sampling(sample_count, timing.unwrap_or(UNTIMED)));
        let varying = sizes.scan(HEADER_BYTES, |next, size| {
            let first = std::mem::replace(next, *next + size);
            Some((Series { first, stride, count: sample_count, is_spaced: false }, start))
        });
        let root = HEADER_BYTES + stride * sample_count as u64;
        ogawa::write_header(out, root)?;
        Ok(Self { out, sample_count, timing, varying: varying.collect(), written: 0, taken: 0, root })
    }

    /// Writes the next sample. The properties take turns, in the order of their lengths.
    pub fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (own, turn) = (digest(bytes), self.written % self.varying.len());
        self.varying[turn].1 = digest([self.varying[turn].1, own].as_flattened());
        self.written += 1;
        ogawa::write_data(self.out, &[&own, bytes])
    }

    /// The samples of the next property, once all are written.
    pub fn take(&mut self, element: u32, extent: u32) -> Samples {
        let (series, hash) = self.varying[self.taken];
        self.taken += 1;
        Samples { element, extent, hash, values: Values::Written { series, is_timed: self.timing.is_some() } }
    }

    pub fn finish(self, objects: Vec<Object>) -> io::Result<()> {
        let untimed = sampling(if self.timing.is_some() { 1 } else { self.sample_count }, UNTIMED);
        let timed = self.timing.map_or(Vec::new(), |timing| sampling(self.sample_count, timing));
        let rate = self
            .timing
            .map_or(String::new(), |timing| format!(";_ai_DCC_FPS={}", timing.step.recip() as f32));
        let root = Node::Group(vec![
            Node::Data(0_i32.to_le_bytes().into()),
            Node::Data(LIBRARY_VERSION.to_le_bytes().into()),
            Object::new("", "", Vec::new(), objects).node,
            Node::Data(format!("_ai_Application=Myoform{rate}").into()),
            Node::Data([untimed, timed].concat()),
            Node::Data(Vec::new()),
        ]);
        root.write(self.out, self.root)
    }
}

const UNTIMED: Timing = Timing { start: 0.0, step: 1.0 };

fn sampling(count: usize, Timing { start, step }: Timing) -> Vec<u8> {
    [&(count as u32).to_le_bytes()[..], &step.to_le_bytes(), &1_u32.to_le_bytes(), &start.to_le_bytes()]
        .concat()
}

pub(crate) struct Object {
    header: Vec<u8>,
    node: Node,
    hash: Digest,
}

impl Object {
    pub fn new(name: &str, metadata: &str, properties: Vec<Property>, children: Vec<Self>) -> Self {
        let own = Property::compound("", "", properties);
        let below: Vec<_> = children.iter().flat_map(|child| child.hash).collect();
        let hashes = [own.hash, if below.is_empty() { Digest::default() } else { digest(&below) }];
        let (mut nodes, mut headers) = (vec![own.node], Vec::new());
        for child in children {
            nodes.push(child.node);
            headers.extend(child.header);
        }
        headers.extend(hashes.as_flattened());
        nodes.push(Node::Data(headers));
        // Alembic separates the parts of an object's path with slashes, so a name cannot hold one.
        let header = [counted(&name.replace('/', "_")), vec![INLINE_METADATA], counted(metadata)].concat();
        Self { hash: digest(&[&header, hashes.as_flattened()].concat()), header, node: Node::Group(nodes) }
    }
}

/// The values of a property over time.
pub(crate) struct Samples {
    element: u32,
    /// Elements in each value.
    extent: u32,
    hash: Digest,
    values: Values,
}

enum Values {
    Constant(Vec<u8>),
    Written { series: Series, is_timed: bool },
}

impl Samples {
    pub fn constant(element: u32, extent: u32, bytes: impl IntoIterator<Item = u8>) -> Self {
        let value: Vec<_> = bytes.into_iter().collect();
        Self { element, extent, hash: digest(&value), values: Values::Constant(value) }
    }

    fn into_property(self, kind: u32, name: &str, metadata: &str) -> Property {
        // An empty block follows each sample of an array: empty dimensions mean a flat list.
        let is_spaced = kind == header::ARRAY;
        let (count, is_timed, node) = match self.values {
            Values::Constant(value) => {
                let blocks = [[&self.hash, &value[..]].concat()].into_iter().chain(is_spaced.then(Vec::new));
                (1, false, Node::Group(blocks.map(Node::Data).collect()))
            }
            Values::Written { series, is_timed } => {
                (series.count, is_timed, Node::Series(Series { is_spaced, ..series }))
            }
        };
        let constant = if count == 1 { header::CONSTANT } else { 0 };
        let timed = if is_timed { header::HAS_TIME_SAMPLING } else { 0 };
        let value = self.element << header::ELEMENT_SHIFT | self.extent << header::EXTENT_SHIFT;
        // The count, and the index of the archive's second time sampling.
        let integers = &[count as u32, 1][..1 + usize::from(is_timed)];
        let header =
            property_header(kind | value | constant | timed | header::HOMOGENEOUS, integers, name, metadata);
        Property::new(header, node, &self.hash)
    }
}

pub(crate) struct Property {
    header: Vec<u8>,
    node: Node,
    hash: Digest,
}

impl Property {
    fn new(header: Vec<u8>, node: Node, hashes: &[u8]) -> Self {
        Self { hash: digest(&[&header, hashes].concat()), header, node }
    }

    pub fn compound(name: &str, metadata: &str, children: Vec<Self>) -> Self {
        let hashes: Vec<_> = children.iter().flat_map(|child| child.hash).collect();
        let (headers, mut nodes): (Vec<_>, Vec<_>) =
            children.into_iter().map(|child| (child.header, child.node)).unzip();
        nodes.extend((!headers.is_empty()).then(|| Node::Data(headers.concat())));
        Self::new(property_header(header::COMPOUND, &[], name, metadata), Node::Group(nodes), &hashes)
    }

    pub fn scalar(name: &str, metadata: &str, samples: Samples) -> Self {
        samples.into_property(header::SCALAR, name, metadata)
    }

    pub fn array(name: &str, metadata: &str, samples: Samples) -> Self {
        samples.into_property(header::ARRAY, name, metadata)
    }
}

fn property_header(word: u32, integers: &[u32], name: &str, metadata: &str) -> Vec<u8> {
    let word = word | 2 << header::WIDTH_SHIFT | u32::from(INLINE_METADATA) << header::METADATA_SHIFT;
    let integers = [word].into_iter().chain(integers.iter().copied());
    integers.flat_map(u32::to_le_bytes).chain(counted(name)).chain(counted(metadata)).collect()
}

fn counted(text: &str) -> Vec<u8> {
    [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
}
