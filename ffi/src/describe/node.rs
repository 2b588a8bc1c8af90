use std::ffi::c_char;

use myoform_core::skeleton::{Inherit, Node, NodeKind, Pivots};

use super::transform::myo_transform;
use crate::args::{self, NONE, check_index, choose, given, quaternion, unless_none, value_of, vector};
use crate::scene::myo_scene;
use crate::status::{Result, guard, myo_status};
use crate::tagged::{self, List, Receiver, size_tagged};

/// One of MYO_NODE_*.
pub type myo_node_kind = u32;
/// A bone. Only these are turned by IK.
pub const MYO_NODE_JOINT: myo_node_kind = 0;
/// The tip of a last bone, as in BVH.
pub const MYO_NODE_END_SITE: myo_node_kind = 1;
/// A group, a prop or the holder of a mesh.
pub const MYO_NODE_OTHER: myo_node_kind = 2;
const KINDS: [NodeKind; 3] = [NodeKind::Joint, NodeKind::EndSite, NodeKind::Other];

/// One of MYO_INHERIT_*: how a parent's scale reaches its child.
pub type myo_inherit = u32;
/// The product of the matrices.
pub const MYO_INHERIT_FULL: myo_inherit = 0;
/// The parent's own scale is left out: Maya's segment scale compensation.
pub const MYO_INHERIT_IGNORE_PARENT_SCALE: myo_inherit = 1;
/// The scales multiply axis by axis, without shear.
pub const MYO_INHERIT_COMPONENTWISE: myo_inherit = 2;
const INHERITS: [Inherit; 3] = [Inherit::Full, Inherit::IgnoreParentScale, Inherit::Componentwise];

/// One node of the tree. By default a joint without a parent that moves nothing. Its local matrix is
///
/// translation * rotation_offset * rotation_pivot * pre_rotation * rotation * post_rotation
/// / rotation_pivot * scale_offset * scale_pivot * scale / scale_pivot
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_node {
    /// Set by myo_node_init.
    pub struct_size: usize,
    /// May be null.
    pub name: *const c_char,
    /// A node, which may come later, or MYO_NONE.
    pub parent: usize,
    /// What the node is for.
    pub kind: myo_node_kind,
    /// How the parent's scale reaches it.
    pub inherit: myo_inherit,
    /// The stored pose.
    pub transform: myo_transform,
    /// Maya's joint orient.
    pub pre_rotation: [f64; 4],
    /// Maya's rotate axis.
    pub post_rotation: [f64; 4],
    /// The point that rotation leaves in place.
    pub rotation_pivot: [f64; 3],
    /// Added after rotating.
    pub rotation_offset: [f64; 3],
    /// The point that scaling leaves in place.
    pub scale_pivot: [f64; 3],
    /// Added after scaling.
    pub scale_offset: [f64; 3],
}

impl Default for myo_node {
    fn default() -> Self {
        Self::new(&Node::default(), std::ptr::null())
    }
}

size_tagged! {
    myo_node: name, parent, kind, inherit, transform, pre_rotation, post_rotation, rotation_pivot,
    rotation_offset, scale_pivot, scale_offset
}

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_node_init(node: *mut myo_node, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_node`, so `node` has that many writable bytes.
    unsafe { tagged::init(node, size) }
}

impl myo_node {
    fn new(node: &Node, name: *const c_char) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            name,
            parent: node.parent.unwrap_or(NONE),
            kind: value_of(node.kind, &KINDS),
            inherit: value_of(node.inherit, &INHERITS),
            transform: myo_transform::new(&node.transform),
            pre_rotation: node.pre_rotation.coords.into(),
            post_rotation: node.post_rotation.coords.into(),
            rotation_pivot: node.pivots.rotation_pivot.into(),
            rotation_offset: node.pivots.rotation_offset.into(),
            scale_pivot: node.pivots.scale_pivot.into(),
            scale_offset: node.pivots.scale_offset.into(),
        }
    }

    pub(crate) unsafe fn convert_all(nodes: *const Self, count: usize) -> Result<Vec<Node>> {
        // SAFETY: the caller promises `count` nodes, each with a name that is null or ends in NUL. The list is used
        // up here.
        unsafe { List::new(nodes, count, "nodes")?.map(|node| node.convert()).collect() }
    }

    unsafe fn convert(self) -> Result<Node> {
        Ok(Node {
            // SAFETY: the caller promises that the node's name, its only pointer, is null or ends in NUL.
            name: unsafe { args::name(self.name) }?,
            parent: unless_none(self.parent),
            kind: choose(self.kind, &KINDS, "kind")?,
            inherit: choose(self.inherit, &INHERITS, "inherit")?,
            transform: self.transform.convert()?,
            pre_rotation: quaternion(self.pre_rotation, "pre_rotation")?,
            post_rotation: quaternion(self.post_rotation, "post_rotation")?,
            pivots: Pivots {
                rotation_pivot: vector(self.rotation_pivot, "rotation_pivot")?,
                rotation_offset: vector(self.rotation_offset, "rotation_offset")?,
                scale_pivot: vector(self.scale_pivot, "scale_pivot")?,
                scale_offset: vector(self.scale_offset, "scale_offset")?,
            },
        })
    }
}

/// Appends nodes. Like everything that is added, they are copied, and are numbered in the order of adding.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_add_nodes(
    scene: Option<&mut myo_scene>,
    nodes: *const myo_node,
    count: usize,
) -> myo_status {
    guard(|| {
        // SAFETY: `nodes` has `count` structs of one `struct_size`, which are copied with their names before the
        // scene changes.
        let nodes = unsafe { myo_node::convert_all(nodes, count) }?;
        given(scene, "scene")?.edit().nodes.extend(nodes);
        Ok(())
    })
}

/// Reads a node back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_get_node(
    scene: Option<&myo_scene>,
    index: usize,
    node: *mut myo_node,
) -> myo_status {
    guard(|| {
        // SAFETY: `node` is the host's struct to fill, writable for its `struct_size` bytes.
        let (scene, receiver) = (given(scene, "scene")?, unsafe { Receiver::new(node, "node") }?);
        let node = &scene.content.nodes[check_index(index, scene.content.nodes.len(), "node")?];
        receiver.fill(myo_node::new(node, scene.lend_text(&node.name)))
    })
}
