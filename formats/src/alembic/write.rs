//! Builds an archive from the leaves up. Hashes and digests are zero, which Alembic accepts.

use std::io::{self, Write};
use std::rc::Rc;

use super::ogawa::Node;
use super::{DIGEST_BYTES, HASH_BYTES, INLINE_METADATA, header};

/// The release of Alembic whose layout this is.
const LIBRARY_VERSION: i32 = 10812;

/// Writes an archive of one object, whose samples are a second apart.
pub(crate) fn archive(out: &mut dyn Write, object: Object, sample_count: usize) -> io::Result<()> {
    let time_sampling =
        [&(sample_count as u32).to_le_bytes()[..], &1_f64.to_le_bytes(), &1_u32.to_le_bytes(), &[0; 8]];
    let root = Node::Group(vec![
        Node::Data(0_i32.to_le_bytes().into()),
        Node::Data(LIBRARY_VERSION.to_le_bytes().into()),
        Object::new("", "", Vec::new(), vec![object]).node,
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
        // A slash would part a path.
        let header = [counted(&name.replace('/', "_")), vec![INLINE_METADATA], counted(metadata)].concat();
        Self { header, node: Node::Group(nodes) }
    }
}

/// The values of a property over time.
pub(crate) struct Samples<'a> {
    element: u32,
    /// Elements in each value.
    extent: u32,
    data: Vec<Node<'a>>,
}

impl<'a> Samples<'a> {
    pub fn constant(element: u32, extent: u32, bytes: impl IntoIterator<Item = u8>) -> Self {
        Self { element, extent, data: vec![Node::Data([0; DIGEST_BYTES].into_iter().chain(bytes).collect())] }
    }

    /// `count` samples of `length` bytes each, which `append` makes as they are written.
    pub fn varying(
        element: u32,
        extent: u32,
        count: usize,
        length: usize,
        append: impl Fn(usize, &mut Vec<u8>) + 'a,
    ) -> Self {
        let append = Rc::new(append);
        let sample = |index| {
            let append = Rc::clone(&append);
            let make = move || {
                let mut bytes = vec![0; DIGEST_BYTES];
                append(index, &mut bytes);
                bytes
            };
            Node::Deferred(DIGEST_BYTES + length, Box::new(make))
        };
        Self { element, extent, data: (0..count).map(sample).collect() }
    }

    fn header(&self, kind: u32, name: &str, metadata: &str) -> Vec<u8> {
        let constant = if self.data.len() == 1 { header::CONSTANT } else { 0 };
        let value = self.element << header::ELEMENT_SHIFT | self.extent << header::EXTENT_SHIFT;
        property_header(kind | value | constant | header::HOMOGENEOUS, Some(self.data.len()), name, metadata)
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
        Self { header: property_header(header::COMPOUND, None, name, metadata), node: Node::Group(nodes) }
    }

    pub fn scalar(name: &str, metadata: &str, samples: Samples<'a>) -> Self {
        Self { header: samples.header(header::SCALAR, name, metadata), node: Node::Group(samples.data) }
    }

    pub fn array(name: &str, metadata: &str, samples: Samples<'a>) -> Self {
        let header = samples.header(header::ARRAY, name, metadata);
        // Empty dimensions mean a flat list.
        let nodes = samples.data.into_iter().flat_map(|values| [values, Node::Data(Vec::new())]);
        Self { header, node: Node::Group(nodes.collect()) }
    }
}

fn property_header(word: u32, sample_count: Option<usize>, name: &str, metadata: &str) -> Vec<u8> {
    let word = word | 2 << header::WIDTH_SHIFT | u32::from(INLINE_METADATA) << header::METADATA_SHIFT;
    let integers = [word].into_iter().chain(sample_count.map(|count| count as u32));
    integers.flat_map(u32::to_le_bytes).chain(counted(name)).chain(counted(metadata)).collect()
}

fn counted(text: &str) -> Vec<u8> {
    [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
}
