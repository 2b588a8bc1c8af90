//! Builds an archive from the leaves up. Hashes and digests are zero, which Alembic accepts.

use std::io::{self, Write};

use super::layout::{DIGEST_BYTES, HASH_BYTES, INLINE_METADATA, header};
use super::ogawa::{Node, Series};

/// The release of Alembic whose layout this is.
const LIBRARY_VERSION: i32 = 10812;

/// When the timed samples are, in seconds.
pub(crate) struct Timing {
    pub start: f64,
    pub step: f64,
}

/// Samples that are not timed are a second apart.
pub(crate) fn archive(
    out: &mut dyn Write,
    objects: Vec<Object>,
    sample_count: usize,
    timing: Option<Timing>,
) -> io::Result<()> {
    let sampling = |count: usize, Timing { start, step }| {
        [&(count as u32).to_le_bytes()[..], &step.to_le_bytes(), &1_u32.to_le_bytes(), &start.to_le_bytes()]
            .concat()
    };
    let untimed = sampling(if timing.is_some() { 1 } else { sample_count }, Timing { start: 0.0, step: 1.0 });
    let time_sampling = [untimed, timing.map_or(Vec::new(), |timing| sampling(sample_count, timing))];
    let root = Node::Group(vec![
        Node::Data(0_i32.to_le_bytes().into()),
        Node::Data(LIBRARY_VERSION.to_le_bytes().into()),
        Object::new("", "", Vec::new(), objects).node,
        Node::Data(b"_ai_Application=Myoform".into()),
        Node::Data(time_sampling.concat()),
        Node::Data(Vec::new()),
    ]);
    root.write_as_root(out)
}

pub(crate) struct Object<'a> {
    header: Vec<u8>,
    node: Node<'a>,
}

impl<'a> Object<'a> {
    pub fn new(name: &str, metadata: &str, properties: Vec<Property<'a>>, children: Vec<Self>) -> Self {
        let (mut nodes, mut headers) = (vec![Property::compound("", "", properties).node], Vec::new());
        for child in children {
            nodes.push(child.node);
            headers.extend(child.header);
        }
        headers.extend([0; HASH_BYTES]);
        nodes.push(Node::Data(headers));
        // Alembic separates the parts of an object's path with slashes, so a name cannot hold one.
        let header = [counted(&name.replace('/', "_")), vec![INLINE_METADATA], counted(metadata)].concat();
        Self { header, node: Node::Group(nodes) }
    }
}

/// The values of a property over time.
pub(crate) struct Samples<'a> {
    element: u32,
    /// Elements in each value.
    extent: u32,
    is_timed: bool,
    data: Series<'a>,
}

impl<'a> Samples<'a> {
    pub fn constant(element: u32, extent: u32, bytes: impl IntoIterator<Item = u8>) -> Self {
        let value: Vec<_> = bytes.into_iter().collect();
        Self::varying(element, extent, 1, value.len(), move |_, bytes| bytes.extend(&value))
    }

    /// `count` samples of `length` bytes each, which `append` makes as they are written.
    pub fn varying(
        element: u32,
        extent: u32,
        count: usize,
        length: usize,
        append: impl Fn(usize, &mut Vec<u8>) + 'a,
    ) -> Self {
        let make = Box::new(move |index| {
            let mut bytes = vec![0; DIGEST_BYTES];
            append(index, &mut bytes);
            bytes
        });
        Self {
            element,
            extent,
            is_timed: false,
            data: Series { count, length: DIGEST_BYTES + length, is_spaced: false, make },
        }
    }

    pub fn timed(self, is_timed: bool) -> Self {
        Self { is_timed, ..self }
    }

    fn header(&self, kind: u32, name: &str, metadata: &str) -> Vec<u8> {
        let constant = if self.data.count == 1 { header::CONSTANT } else { 0 };
        let timed = if self.is_timed { header::HAS_TIME_SAMPLING } else { 0 };
        let value = self.element << header::ELEMENT_SHIFT | self.extent << header::EXTENT_SHIFT;
        // The count, and the index of the archive's second time sampling.
        let integers = &[self.data.count as u32, 1][..1 + usize::from(self.is_timed)];
        property_header(kind | value | constant | timed | header::HOMOGENEOUS, integers, name, metadata)
    }
}

pub(crate) struct Property<'a> {
    header: Vec<u8>,
    node: Node<'a>,
}

impl<'a> Property<'a> {
    pub fn compound(name: &str, metadata: &str, children: Vec<Self>) -> Self {
        let (headers, mut nodes): (Vec<_>, Vec<_>) =
            children.into_iter().map(|child| (child.header, child.node)).unzip();
        nodes.extend((!headers.is_empty()).then(|| Node::Data(headers.concat())));
        Self { header: property_header(header::COMPOUND, &[], name, metadata), node: Node::Group(nodes) }
    }

    pub fn scalar(name: &str, metadata: &str, samples: Samples<'a>) -> Self {
        Self { header: samples.header(header::SCALAR, name, metadata), node: Node::Series(samples.data) }
    }

    pub fn array(name: &str, metadata: &str, samples: Samples<'a>) -> Self {
        let header = samples.header(header::ARRAY, name, metadata);
        // Empty dimensions mean a flat list.
        Self { header, node: Node::Series(Series { is_spaced: true, ..samples.data }) }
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
