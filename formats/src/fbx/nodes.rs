//! The tree of nodes.

use myoform_core::math::Vec3;
use myoform_core::skeleton::{Inherit, Node, NodeKind, Pivots, RotateOrder, Rotation, Transform};

use super::values::affine;
use crate::{Error, Result, limits};

/// Every node but FBX's nameless root, in file order; then those added for geometric transforms and
/// keyed visibility.
pub(super) struct Nodes<'a> {
    pub read: Vec<Node>,
    /// The ufbx node behind each entry of `read`. The added nodes come last and have none.
    pub sources: Vec<&'a ufbx::Node>,
    /// Our index for each of ufbx's nodes, which it sorts by depth.
    indices: Vec<Option<usize>>,
}

impl<'a> Nodes<'a> {
    pub fn read(file: &'a ufbx::Scene) -> Result<Self> {
        let mut sources: Vec<_> = (&file.nodes).into_iter().filter(|node| !node.is_root).collect();
        limits::check("nodes", sources.len(), limits::NODES).map_err(Error::new)?;
        sources.sort_by_key(|node| node.element.element_id);
        let mut indices = vec![None; file.nodes.len()];
        for (index, node) in sources.iter().enumerate() {
            indices[node.element.typed_id as usize] = Some(index);
        }
        let mut nodes = Self { read: Vec::new(), sources, indices };
        let parent = |source: &ufbx::Node| nodes.index(source.parent.as_deref()?);
        nodes.read = nodes.sources.iter().map(|source| node(source, parent(source))).collect();
        for cluster in &file.skin_clusters {
            if let Some(joint) = cluster.bone_node.as_deref().and_then(|bone| nodes.index(bone)) {
                nodes.read[joint].kind = NodeKind::Joint;
            }
        }
        Ok(nodes)
    }

    /// `None` for the root.
    pub fn index(&self, node: &ufbx::Node) -> Option<usize> {
        self.indices[node.element.typed_id as usize]
    }

    /// The node that carries the mesh of `source`. A geometric transform, which 3ds Max writes for a moved
    /// pivot, does not reach the children, so it gets a new node.
    pub fn add_carrier(&mut self, source: &ufbx::Node) -> usize {
        match self.index(source) {
            Some(index) if !source.has_geometry_transform => index,
            parent => {
                let transform = Transform::from_matrix(affine(&source.geometry_to_node));
                self.read.push(Node { parent, kind: NodeKind::Other, transform, ..Node::default() });
                self.read.len() - 1
            }
        }
    }

    /// A new child of `parent` whose scale is 1 or 0.
    pub fn add_switch(&mut self, parent: usize, is_on: bool) -> usize {
        let transform = Transform { scale: Vec3::repeat(is_on.into()), ..Transform::default() };
        self.read.push(Node { parent: Some(parent), kind: NodeKind::Other, transform, ..Node::default() });
        self.read.len() - 1
    }
}

fn node(source: &ufbx::Node, parent: Option<usize>) -> Node {
    let vector_or = |name: &str, default: f64| match ufbx::find_prop(&source.element.props, name) {
        Some(property) => Vec3::new(property.value_vec4.x, property.value_vec4.y, property.value_vec4.z),
        None => Vec3::repeat(default),
    };
    let vector = |name: &str| vector_or(name, 0.0);
    let euler = |degrees: Vec3, order| Rotation::Euler { angles: degrees.map(f64::to_radians), order };
    // Unless `RotationActive` is set, FBX ignores the order and the rotations before and after.
    let (order, [before, after]) = match source.use_rotation_space {
        true => (rotate_order(source.rotation_order), ["PreRotation", "PostRotation"].map(vector)),
        false => (RotateOrder::Xyz, [Vec3::zeros(); 2]),
    };
    Node {
        name: source.element.name.to_string(),
        parent,
        kind: if source.bone.is_some() { NodeKind::Joint } else { NodeKind::Other },
        transform: Transform {
            translation: vector("Lcl Translation"),
            rotation: euler(vector("Lcl Rotation"), order),
            scale: vector_or("Lcl Scaling", 1.0),
            matrix: None,
        },
        pre_rotation: euler(before, RotateOrder::Xyz).quaternion(),
        post_rotation: euler(after, RotateOrder::Xyz).quaternion().inverse(),
        pivots: Pivots {
            rotation_pivot: vector("RotationPivot"),
            rotation_offset: vector("RotationOffset"),
            scale_pivot: vector("ScalingPivot"),
            scale_offset: vector("ScalingOffset"),
        },
        inherit: match source.inherit_mode {
            ufbx::InheritMode::Normal => Inherit::Full,
            ufbx::InheritMode::IgnoreParentScale => Inherit::IgnoreParentScale,
            ufbx::InheritMode::ComponentwiseScale => Inherit::Componentwise,
        },
    }
}

fn rotate_order(order: ufbx::RotationOrder) -> RotateOrder {
    use ufbx::RotationOrder as Fbx;
    match order {
        Fbx::Xyz | Fbx::Spheric => RotateOrder::Xyz,
        Fbx::Xzy => RotateOrder::Xzy,
        Fbx::Yzx => RotateOrder::Yzx,
        Fbx::Yxz => RotateOrder::Yxz,
        Fbx::Zxy => RotateOrder::Zxy,
        Fbx::Zyx => RotateOrder::Zyx,
    }
}
