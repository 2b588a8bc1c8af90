//! The compiled tree, and forward kinematics on it.

use super::node::{Inherit, Matrix, Node, NodeKind, Pivots, Transform};
use crate::error::{Error, Result, check_count, check_index, label};
use crate::math::{Affine, Mat3, Quat, Vec3};

/// A checked tree of nodes, ready to be posed.
#[derive(Debug, Clone)]
pub struct Skeleton {
    links: Vec<Link>,
    parents_first: Vec<usize>,
    stored_pose: Vec<Transform>,
}

/// What does not change about a node. `None` marks a factor that can be skipped.
#[derive(Debug, Clone)]
struct Link {
    parent: Option<usize>,
    kind: NodeKind,
    inherit: Inherit,
    pre_rotation: Option<Mat3>,
    post_rotation: Option<Mat3>,
    pivots: Option<Pivots>,
}

/// Where every node is in the world: the result of forward kinematics.
#[derive(Debug, Clone)]
pub struct WorldPose {
    pub(super) matrices: Vec<Affine>,
    splits: Vec<ScaleSplit>,
}

/// A world matrix as `unscaled · scale`, for children that do not inherit the whole of it.
#[derive(Debug, Clone, Copy)]
struct ScaleSplit {
    unscaled: Mat3,
    scale: Vec3,
    /// The factor of `scale` that came from ancestors.
    inherited: Vec3,
}

impl ScaleSplit {
    const NONE: Self = Self::whole(Affine::IDENTITY.linear);

    const fn whole(linear: Mat3) -> Self {
        Self { unscaled: linear, scale: Vec3::new(1.0, 1.0, 1.0), inherited: Vec3::new(1.0, 1.0, 1.0) }
    }
}

impl WorldPose {
    /// From each node's frame to the world, in the order of the nodes.
    pub fn matrices(&self) -> &[Affine] {
        &self.matrices
    }
}

impl Skeleton {
    /// Checks the tree. It may have several roots, and parents may follow their children.
    pub fn new(nodes: &[Node]) -> Result<Self> {
        let unless_identity = |q: Quat| (q != Quat::identity()).then(|| q.to_rotation_matrix().into_inner());
        let mut links = Vec::with_capacity(nodes.len());
        for (index, node) in nodes.iter().enumerate() {
            let place = || label("node", index, &node.name);
            if let Some(parent) = node.parent {
                check_index("parent", parent, nodes.len()).map_err(|error| error.within(place()))?;
            }
            if !node.is_finite() {
                return Err(Error::new(place(), "its transform is not finite"));
            }
            links.push(Link {
                parent: node.parent,
                kind: node.kind,
                inherit: node.inherit,
                pre_rotation: unless_identity(node.pre_rotation),
                post_rotation: unless_identity(node.post_rotation),
                pivots: (node.pivots != Pivots::default()).then_some(node.pivots),
            });
        }
        let stored_pose = nodes.iter().map(|node| node.transform).collect();
        Ok(Self { links, parents_first: order_parents_first(nodes)?, stored_pose })
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.links.len()
    }

    /// The transforms that the nodes were described with.
    pub fn stored_pose(&self) -> &[Transform] {
        &self.stored_pose
    }

    /// The stored pose in the world; also the buffer that [`Self::forward`] fills.
    pub fn world_pose(&self) -> WorldPose {
        let count = self.node_count();
        let mut world =
            WorldPose { matrices: vec![Affine::IDENTITY; count], splits: vec![ScaleSplit::NONE; count] };
        self.place(&self.parents_first, &self.stored_pose, &mut world);
        world
    }

    /// Forward kinematics: places every node from one transform each. Allocates nothing.
    pub fn forward(&self, locals: &[Transform], world: &mut WorldPose) -> Result<()> {
        self.check_pose(locals)?;
        check_count("nodes of the world pose", world.matrices.len(), self.node_count())?;
        self.place(&self.parents_first, locals, world);
        Ok(())
    }

    pub(crate) fn check_pose(&self, locals: &[Transform]) -> Result<()> {
        check_count("local transforms", locals.len(), self.node_count())?;
        locals.iter().enumerate().try_for_each(|(node, local)| local.check(node))
    }

    /// A node's parent.
    #[inline]
    pub fn parent(&self, node: usize) -> Option<usize> {
        self.links[node].parent
    }

    /// Whether a node is a joint.
    #[inline]
    pub fn kind(&self, node: usize) -> NodeKind {
        self.links[node].kind
    }

    /// Every node, in an order in which each parent comes before its children.
    #[inline]
    pub fn parents_first(&self) -> &[usize] {
        &self.parents_first
    }

    /// Forward kinematics for `nodes` alone, each of whose parents must be earlier in the list or already placed.
    pub fn place(&self, nodes: &[usize], locals: &[Transform], world: &mut WorldPose) {
        for &node in nodes {
            let link = &self.links[node];
            let (parent, parent_split) = match link.parent {
                Some(parent) => (&world.matrices[parent], &world.splits[parent]),
                None => (&Affine::IDENTITY, &ScaleSplit::NONE),
            };
            (world.matrices[node], world.splits[node]) = link.place(&locals[node], parent, parent_split);
        }
    }

    /// The matrix that a node has in the stored pose if its parent is the identity.
    pub(super) fn stored_local_matrix(&self, node: usize) -> Affine {
        self.local_matrix(node, &self.stored_pose[node])
    }

    /// The matrix that `local` gives a node if its parent is the identity.
    pub fn local_matrix(&self, node: usize, local: &Transform) -> Affine {
        self.links[node].place(local, &Affine::IDENTITY, &ScaleSplit::NONE).0
    }

    /// Turns a placed node to an orientation in the world, and places it again.
    pub fn turn_to(&self, node: usize, wanted: &Quat, locals: &mut [Transform], world: &mut WorldPose) {
        let turn = wanted * world.matrices[node].orientation().inverse();
        let own = self.turned_frame(node, &locals[node], world).orientation();
        let rotation = &mut locals[node].rotation;
        rotation.set(Quat::new_normalize(*(rotation.quaternion() * own.inverse() * turn * own)));
        self.place(&[node], locals, world);
    }

    /// Moves a node by a vector of the world. Its parent must be placed.
    pub fn shift(&self, node: usize, by: &Vec3, locals: &mut [Transform], world: &mut WorldPose) {
        let parent = self.parent(node).map_or(Affine::IDENTITY, |parent| world.matrices[parent]);
        locals[node].translation += parent.linear.try_inverse().unwrap_or_default() * by;
        self.place(&[node], locals, world);
    }

    /// The frame that a placed node's rotation has turned to, with its origin on the rotation pivot.
    pub fn turned_frame(&self, node: usize, local: &Transform, world: &WorldPose) -> Affine {
        let (link, unscaled) = (&self.links[node], world.splits[node].unscaled);
        let from_pivot = link.pivots.map_or_else(Vec3::zeros, |pivots| origin_from_pivot(&pivots, local));
        Affine {
            linear: link.post_rotation.map_or(unscaled, |post| unscaled * post.transpose()),
            translation: world.matrices[node].translation - unscaled * from_pivot,
        }
    }
}

impl Link {
    fn place(&self, local: &Transform, parent: &Affine, parent_split: &ScaleSplit) -> (Affine, ScaleSplit) {
        if let Some(matrix) = local.matrix {
            let world = match matrix {
                Matrix::Local(matrix) => *parent * matrix,
                Matrix::World(matrix) => matrix,
            };
            return (world, ScaleSplit::whole(world.linear));
        }
        let mut rotation = local.rotation.matrix();
        if let Some(pre_rotation) = &self.pre_rotation {
            rotation = pre_rotation * rotation;
        }
        if let Some(post_rotation) = &self.post_rotation {
            rotation *= post_rotation;
        }
        let mut origin = local.translation;
        if let Some(pivots) = &self.pivots {
            origin += pivots.rotation_offset + pivots.rotation_pivot;
            origin += rotation * origin_from_pivot(pivots, local);
        }
        let (basis, inherited) = match self.inherit {
            Inherit::Full => (&parent.linear, Vec3::repeat(1.0)),
            Inherit::IgnoreParentScale => (&parent_split.unscaled, parent_split.inherited),
            Inherit::Componentwise => (&parent_split.unscaled, parent_split.scale),
        };
        let split = ScaleSplit {
            unscaled: basis * rotation,
            scale: local.scale.component_mul(&inherited),
            inherited,
        };
        let linear = Mat3::from_fn(|row, column| split.unscaled[(row, column)] * split.scale[column]);
        (Affine { linear, translation: parent.apply(&origin) }, split)
    }
}

/// Where the node's origin lies, seen from its rotation pivot, once it is scaled but not yet turned.
fn origin_from_pivot(pivots: &Pivots, local: &Transform) -> Vec3 {
    pivots.scale_offset + pivots.scale_pivot
        - local.scale.component_mul(&pivots.scale_pivot)
        - pivots.rotation_pivot
}

/// Sorts the nodes topologically, and keeps the given order wherever parents already come first.
fn order_parents_first(nodes: &[Node]) -> Result<Vec<usize>> {
    let mut order = Vec::with_capacity(nodes.len());
    let mut reached_from = vec![None; nodes.len()];
    for start in 0..nodes.len() {
        let climb = order.len();
        let mut next = Some(start);
        while let Some(node) = next {
            match reached_from[node] {
                None => reached_from[node] = Some(start),
                Some(from) if from == start => {
                    return Err(Error::new(label("node", node, &nodes[node].name), "is its own ancestor"));
                }
                Some(_) => break,
            }
            order.push(node);
            next = nodes[node].parent;
        }
        order[climb..].reverse();
    }
    Ok(order)
}
