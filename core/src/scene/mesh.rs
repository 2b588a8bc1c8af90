//! The description of a mesh, and of what deforms it.

use super::Shading;
use crate::error::{Error, Result, check_count, check_finite, check_index};
use crate::math::Affine;
use crate::mesh::{Faces, Uvs, check_surface};
use crate::mush::Mush;
use crate::shapes::{Shape, check_shapes};
use crate::skin;

/// A surface and how it deforms. Vertices keep the host's order and count.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mesh {
    /// May be empty, and need not be unique.
    pub name: String,
    /// For a mesh from glTF, the indices of its node and its primitive.
    pub gltf_source: Option<(usize, usize)>,
    /// Before any shape or skin.
    pub points: Vec<[f32; 3]>,
    /// One per vertex, or none.
    pub normals: Vec<[f32; 3]>,
    /// One per normal, or none: the direction in which the first texture coordinate grows, and then 1 or −1. The
    /// bitangent is that sign times `normal × tangent`, as in glTF.
    pub tangents: Vec<[f32; 4]>,
    /// The polygons.
    pub faces: Faces,
    /// The first set of texture coordinates.
    pub uvs: Option<Uvs>,
    /// Hard edges, materials, colours and further texture coordinates.
    pub shading: Shading,
    /// Whether its file says not to draw it, as for a collision proxy. It deforms all the same.
    pub is_hidden: bool,
    /// For each vertex, the first that is the same point of the surface, split from it along a seam.
    /// Empty if no vertex is split.
    pub weld: Vec<u32>,
    /// Added to the points before they are skinned.
    pub shapes: Vec<Shape>,
    /// What carries the mesh.
    pub attachment: Attachment,
    /// Follows the skin, and has no effect without one.
    pub mush: Option<Mush>,
}

/// What carries a mesh.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Attachment {
    /// Nothing: its points are in the world.
    #[default]
    World,
    /// This node, rigidly.
    Node(usize),
    /// Several joints.
    Skin(Box<Skin>),
}

/// The binding of a mesh to joints.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Skin {
    /// What the weights' joint indices refer to.
    pub joints: Vec<SkinJoint>,
    /// The influences on each vertex.
    pub weights: skin::Weights,
    /// The method and the envelope.
    pub options: skin::Options,
    /// A transform applied after skinning. Maya moves a skinned mesh with its own node; glTF does not.
    pub placement: Option<Placement>,
}

/// A node that a skin is bound to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SkinJoint {
    /// The node.
    pub node: usize,
    /// From the mesh's points to the node's frame, at the time of binding.
    pub inverse_bind: Affine,
}

/// Skinning happens where the mesh stood when it was bound, and the result follows a node from there.
///
/// A point goes to `node_world · inverse_bind · Σ weight · joint_world · joint.inverse_bind · point`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Placement {
    /// The mesh's node.
    pub node: usize,
    /// From the world to that node's frame, at the time of binding.
    pub inverse_bind: Affine,
}

impl SkinJoint {
    /// From the bound points to the world, given every node's world matrix, of which its own must be one.
    pub fn matrix(&self, world: &[Affine]) -> Affine {
        world[self.node] * self.inverse_bind
    }
}

impl Placement {
    /// How the node has moved since binding, given every node's world matrix.
    pub fn matrix(&self, world: &[Affine]) -> Affine {
        world[self.node] * self.inverse_bind
    }
}

impl Mesh {
    /// Fills [`Self::weld`] by joining vertices at exactly the same position.
    pub fn weld_by_position(&mut self) {
        // Sorting walks memory in order, where a hash table of a large mesh misses the cache at every vertex.
        let keys = self.points.iter().zip(0_u32..).map(|(point, vertex)| {
            // Adding 0 turns −0 into 0.
            let position = point.iter().fold(0, |key, x| key << 32 | u128::from((x + 0.0).to_bits()));
            position << 32 | u128::from(vertex)
        });
        let mut keys: Vec<_> = keys.collect();
        keys.sort_unstable();
        self.weld = Vec::new();
        for coincident in keys.chunk_by(|a, b| a >> 32 == b >> 32).filter(|coincident| coincident.len() > 1) {
            if self.weld.is_empty() {
                self.weld.extend(0..self.points.len() as u32);
            }
            coincident.iter().for_each(|&key| self.weld[key as u32 as usize] = coincident[0] as u32);
        }
    }

    /// Its skin, if it has one.
    pub fn skin(&self) -> Option<&Skin> {
        match &self.attachment {
            Attachment::Skin(skin) => Some(skin),
            _ => None,
        }
    }

    /// Whether these world matrices mirror it, so that its deformed faces wind the other way. A skin is mirrored if
    /// most of its weight is.
    pub fn is_mirrored(&self, world: &[Affine]) -> bool {
        let mirrors = |matrix: Affine| matrix.linear.determinant() < 0.0;
        match &self.attachment {
            Attachment::World => false,
            Attachment::Node(node) => mirrors(world[*node]),
            Attachment::Skin(skin) => {
                let moved = skin.placement.map_or(Affine::IDENTITY, |placement| placement.matrix(world));
                let mirrored: Vec<_> =
                    skin.joints.iter().map(|joint| mirrors(moved * joint.matrix(world))).collect();
                let votes = skin.weights.influences.iter().map(|influence| {
                    f64::from(influence.weight) * if mirrored[influence.joint as usize] { 1.0 } else { -1.0 }
                });
                votes.sum::<f64>() > 0.0
            }
        }
    }

    /// Checks all of it, for a scene of `node_count` nodes.
    pub(crate) fn check(&self, node_count: usize) -> Result<()> {
        let weights: Vec<_> = self.shapes.iter().map(|shape| shape.weight).collect();
        check_finite("weight of shape", &weights, 1)?;
        self.check_surface()?;
        self.mush.iter().try_for_each(|mush| mush.check(self.points.len()))?;
        match &self.attachment {
            Attachment::World => {}
            Attachment::Node(node) => check_index("node", *node, node_count)?,
            Attachment::Skin(skin) => skin.check(self.points.len(), node_count)?,
        }
        check_shapes(&self.shapes, self.points.len())
    }

    /// Checks the points, normals, tangents, polygons and texture coordinates.
    pub fn check_surface(&self) -> Result<()> {
        check_surface(&self.points, &self.faces, &self.weld)?;
        check_finite("normal", self.normals.as_flattened(), 3)?;
        if !self.normals.is_empty() {
            check_count("normals", self.normals.len(), self.points.len())?;
        }
        check_finite("tangent", self.tangents.as_flattened(), 4)?;
        if !self.tangents.is_empty() {
            check_count("tangents, which need a normal each", self.tangents.len(), self.normals.len())?;
        }
        self.shading.check(&self.faces)?;
        self.uvs.iter().try_for_each(|uvs| uvs.check(&self.faces))
    }
}

impl Skin {
    /// Checks it against a mesh of `vertex_count` vertices, in a scene of `node_count` nodes.
    fn check(&self, vertex_count: usize, node_count: usize) -> Result<()> {
        check_count("vertices with skin weights", self.weights.vertex_count(), vertex_count)?;
        for (index, joint) in self.joints.iter().enumerate() {
            let place = format_args!("skin joint {index}");
            check_index("node", joint.node, node_count).map_err(|error| error.within(place))?;
            if !joint.inverse_bind.is_finite() {
                return Err(Error::new(place, "its inverse bind matrix is not finite"));
            }
        }
        self.mesh_to_bind()?;
        self.weights.check(self.joints.len())?;
        self.placement.iter().try_for_each(|placement| check_index("node", placement.node, node_count))
    }

    /// From the bind space, in which skinning happens, to the space of the mesh's points.
    pub(crate) fn bind_to_mesh(&self) -> Affine {
        self.placement.map_or(Affine::IDENTITY, |placement| placement.inverse_bind)
    }

    /// The inverse of [`Self::bind_to_mesh`].
    pub(crate) fn mesh_to_bind(&self) -> Result<Affine> {
        let singular = || Error::new("placement", "its inverse bind matrix has no inverse");
        self.bind_to_mesh().inverse().ok_or_else(singular)
    }
}
