//! The skeleton reduced to the joints that IK moves, in units of the longest chain.
//!
//! Whatever lies between two such joints (pivots, pre- and post-rotations, scales, other nodes) is constant
//! during a solve, and is folded into one matrix when the input pose is bound.

use super::dofs::Kind;
use super::model::Model;
use super::ranges::Ranges;
use crate::math::{Affine, Mat3, Vec3};
use crate::skeleton::{Matrix, Skeleton, Transform, WorldPose};

/// The index of the link that stands for the world.
pub(super) const WORLD: usize = 0;

/// A frame this near to a rotation counts as one, and skips the terms for shear. Scales that were stored in single
/// precision are this far off.
const RIGID_ENOUGH: f64 = 1e-6;

/// One moving joint, or the translation of a floating root, placed in the world.
#[derive(Debug, Clone, Default)]
pub(super) struct Link {
    /// The parent link, which always comes earlier in the list.
    pub parent: usize,
    /// Where the frame is, seen from the parent's, when the coordinates are zero.
    mount: Affine,
    /// Its origin is the pivot. It is a rotation, unless an ancestor is scaled unevenly.
    pub frame: Affine,
    /// The axis of each coordinate, in the world.
    pub axes: Mat3,
    pub slides: bool,
    pub sheared: bool,
}

impl Link {
    /// The inverse of the frame's linear part, or its pseudo-inverse if it is singular.
    #[inline]
    fn to_own_axes(&self) -> Mat3 {
        let linear = &self.frame.linear;
        let flat = || linear.try_svd(true, true, f64::EPSILON, 100)?.pseudo_inverse(1e-12).ok();
        linear.try_inverse().or_else(flat).unwrap_or_default()
    }
}

/// A point that moves with a link.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Anchor {
    pub link: usize,
    pub local: Vec3,
}

#[derive(Debug, Clone)]
pub(super) struct Kinematics {
    pub links: Vec<Link>,
    /// The coordinates of the input pose, which may break the limits.
    pub input: Vec<Vec3>,
    /// The lower and upper limits. Those of a locked angle both equal its input value.
    pub min: Vec<Vec3>,
    pub max: Vec<Vec3>,
    /// The pose that the links stand in.
    placed: Vec<Vec3>,
    world: WorldPose,
    /// For each node, the link it moves with.
    carriers: Vec<u16>,
    length: f64,
}

impl Kinematics {
    pub fn new(model: &Model, skeleton: &Skeleton) -> Self {
        let zeros = vec![Vec3::zeros(); model.links.len()];
        Self {
            links: vec![Link::default(); zeros.len()],
            input: zeros.clone(),
            placed: zeros.clone(),
            min: zeros.clone(),
            max: zeros,
            world: skeleton.world_pose(),
            carriers: vec![WORLD as u16; skeleton.node_count()],
            length: 1.0,
        }
    }

    /// Reads the input pose, and folds what is constant into each link's mount.
    pub fn bind(&mut self, model: &Model, skeleton: &Skeleton, locals: &[Transform]) {
        skeleton.place(&model.nodes, locals, &mut self.world);
        self.length = model.length;
        let mut next = WORLD + 1;
        for &node in &model.nodes {
            let local = &locals[node];
            self.carriers[node] = match (skeleton.parent(node), &local.matrix) {
                (None, _) | (_, Some(Matrix::World(_))) => WORLD as u16,
                (Some(parent), _) => self.carriers[parent],
            };
            while model.links.get(next).is_some_and(|dofs| dofs.node == node) {
                self.bind_link(model, next, local, &skeleton.turned_frame(node, local, &self.world));
                next += 1;
            }
        }
        self.placed.copy_from_slice(&self.input);
    }

    fn bind_link(&mut self, model: &Model, index: usize, local: &Transform, turned: &Affine) {
        let dofs = &model.links[index];
        let parent = self.carrier(dofs.node);
        let input = dofs.coordinates(&local.rotation, &local.rotation, &Vec3::zeros());
        self.input[index] = input;
        if local.matrix.is_some() {
            (self.min[index], self.max[index]) = (input, input);
            self.links[index] = Link::default();
            return;
        }
        let ranges = dofs.ranges_for(&input);
        let allowed = ranges.clamped(&input);
        let unless_locked = |bound: &Vec3| {
            Vec3::from_fn(|axis, _| if dofs.locked[axis] { allowed[axis] } else { bound[axis] })
        };
        (self.min[index], self.max[index]) = (unless_locked(&ranges.min), unless_locked(&ranges.max));
        self.carriers[dofs.node] = index as u16;

        let slides = dofs.kind == Kind::Slide;
        let linear = match slides {
            true => Mat3::identity(),
            false => without_uniform_scale(turned.linear * dofs.axes.to_rotation_matrix()),
        };
        let sheared = (linear.tr_mul(&linear) - Mat3::identity()).amax() > RIGID_ENOUGH;
        let mut turn = Mat3::identity();
        let axes = dofs.turn(&input, &mut turn);
        let unturned = linear * turn.transpose();
        let frame = Affine { linear, translation: turned.translation / self.length };
        let from_world = self.links[parent].to_own_axes();
        let mount = Affine {
            linear: from_world * unturned,
            translation: from_world * (frame.translation - self.links[parent].frame.translation),
        };
        self.links[index] = Link { parent, mount, frame, axes: unturned * axes, slides, sheared };
    }

    fn carrier(&self, node: usize) -> usize {
        self.carriers[node].into()
    }

    /// A point given in a node's frame. Only between [`Self::bind`] and the first [`Self::place`].
    pub fn anchor(&self, node: usize, offset: &Vec3) -> Anchor {
        let link = self.carrier(node);
        let point = self.input_matrix(node).apply(offset) / self.length;
        Anchor { link, local: self.links[link].to_own_axes() * (point - self.links[link].frame.translation) }
    }

    /// A node's axes in the frame of its link.
    pub fn axes_on_link(&self, node: usize) -> Mat3 {
        self.links[self.carrier(node)].to_own_axes() * self.input_matrix(node).linear
    }

    /// A node's world matrix in the input pose, in the rig's units.
    pub fn input_matrix(&self, node: usize) -> &Affine {
        &self.world.matrices()[node]
    }

    /// The link, its parent, and so on, short of the world.
    pub fn path_to_root(&self, link: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(link), |&link| Some(self.links[link].parent))
            .take_while(|&link| link != WORLD)
    }

    pub fn locate(&self, anchor: &Anchor) -> Vec3 {
        self.links[anchor.link].frame.apply(&anchor.local)
    }

    /// Forward kinematics. Returns whether the pose is a new one.
    pub fn place(&mut self, model: &Model, pose: &[Vec3]) -> bool {
        if self.placed == pose {
            return false;
        }
        self.placed.copy_from_slice(pose);
        for (index, (dofs, coordinates)) in model.links.iter().zip(pose).enumerate().skip(1) {
            let mut frame = self.links[self.links[index].parent].frame * self.links[index].mount;
            let link = &mut self.links[index];
            link.axes = dofs.turn(coordinates, &mut frame.linear);
            if link.slides {
                frame.translation += frame.linear * coordinates;
            }
            link.frame = frame;
        }
        true
    }

    /// Moves `pose` into the limits.
    pub fn clamp_to_limits(&self, model: &Model, pose: &mut [Vec3]) {
        for (index, coordinates) in pose.iter_mut().enumerate() {
            *coordinates = coordinates.sup(&self.min[index]).inf(&self.max[index]);
            if let Some(ranges) = self.cone(model, index) {
                ranges.clamp_to_cone(coordinates, model.links[index].locked);
            }
        }
    }

    /// The ranges of a link that can swing within a cone.
    pub fn cone(&self, model: &Model, link: usize) -> Option<Ranges> {
        let dofs = &model.links[link];
        (dofs.ranges.has_cone && self.min[link] != self.max[link]).then(|| dofs.ranges_for(&self.input[link]))
    }

    /// Adds to `pose`, the input within limits, what IK added to `inputs` to make `results`. If `inputs` is empty, it
    /// stands for `locals`.
    pub fn carry_over(
        &self,
        model: &Model,
        skeleton: &Skeleton,
        locals: &[Transform],
        (inputs, results): (&[Transform], &[Transform]),
        pose: &mut [Vec3],
    ) {
        let inputs = if inputs.is_empty() { locals } else { inputs };
        for (index, dofs) in model.links.iter().enumerate().skip(1) {
            let (input, result) = (&inputs[dofs.node], &results[dofs.node]);
            pose[index] += if dofs.kind == Kind::Slide {
                self.parent_axes(skeleton, dofs.node) * (result.translation - input.translation) / self.length
            } else {
                let before = dofs.coordinates(&input.rotation, &input.rotation, &self.input[index]);
                dofs.coordinates(&result.rotation, &input.rotation, &before)
                    - dofs.ranges_for(&before).clamped(&before)
            };
        }
        self.clamp_to_limits(model, pose);
    }

    /// Changes the input `locals` to `pose`. A joint that has not moved keeps its bits.
    pub fn write(&self, model: &Model, skeleton: &Skeleton, pose: &[Vec3], locals: &mut [Transform]) {
        for (index, dofs) in model.links.iter().enumerate().skip(1) {
            let local = &mut locals[dofs.node];
            match dofs.kind {
                _ if (pose[index] - self.input[index]).amax() < 1e-12 => {}
                Kind::Slide => {
                    let to_parent = self.parent_axes(skeleton, dofs.node).try_inverse().unwrap_or_default();
                    local.translation += to_parent * pose[index] * self.length;
                }
                _ => dofs.write(&pose[index], &mut local.rotation),
            }
        }
    }

    fn parent_axes(&self, skeleton: &Skeleton, node: usize) -> Mat3 {
        skeleton.parent(node).map_or_else(Mat3::identity, |parent| self.input_matrix(parent).linear)
    }
}

/// The factor by which a map scales lengths on average; negative if it mirrors.
pub(super) fn uniform_scale(linear: &Mat3) -> f64 {
    let volume = linear.determinant();
    if (volume - 1.0).abs() < 1e-12 { 1.0 } else { volume.cbrt() }
}

fn without_uniform_scale(linear: Mat3) -> Mat3 {
    let scale = uniform_scale(&linear);
    if scale.is_normal() { linear / scale } else { linear }
}
