//! The skeleton reduced to the joints that IK moves, in units of the longest chain.
//!
//! Whatever lies between two such joints (pivots, pre- and post-rotations, scales, other nodes) is constant
//! during a solve, and is folded into one matrix when the input pose is bound.

use super::freedom::Kind;
use super::model::Model;
use crate::ik::Request;
use crate::math::{Affine, Mat3, Vec3};
use crate::skeleton::{Matrix, Skeleton, Transform, WorldPose};

/// The index of the link that stands for the world.
pub(super) const WORLD: usize = 0;

/// A frame this near to a rotation is taken for one. Scales stored in single precision are this far off.
const RIGID_ENOUGH: f64 = 1e-6;

/// One freedom, placed.
#[derive(Debug, Clone, Default)]
pub(super) struct Link {
    /// Always an earlier link.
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
    /// The inverse of the frame's linear part, or what comes nearest to one if it is flat.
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
    /// The limits, closed up on the angles that are locked.
    pub least: Vec<Vec3>,
    pub greatest: Vec<Vec3>,
    /// The pose that the links stand in.
    placed: Vec<Vec3>,
    world: WorldPose,
    /// For each node, the link it moves with.
    carriers: Vec<usize>,
    length: f64,
}

impl Kinematics {
    pub fn new(model: &Model, skeleton: &Skeleton) -> Self {
        let zeros = vec![Vec3::zeros(); model.freedoms.len()];
        Self {
            links: vec![Link::default(); zeros.len()],
            input: zeros.clone(),
            placed: zeros.clone(),
            least: zeros.clone(),
            greatest: zeros,
            world: skeleton.world_pose(),
            carriers: vec![WORLD; skeleton.node_count()],
            length: 1.0,
        }
    }

    /// Takes on the input pose.
    pub fn bind(&mut self, model: &Model, skeleton: &Skeleton, locals: &[Transform]) {
        skeleton.place(&model.nodes, locals, &mut self.world);
        self.length = model.length;
        let mut next = WORLD + 1;
        for &node in &model.nodes {
            let local = &locals[node];
            self.carriers[node] = match (skeleton.parent(node), &local.matrix) {
                (None, _) | (_, Some(Matrix::World(_))) => WORLD,
                (Some(parent), _) => self.carriers[parent],
            };
            while model.freedoms.get(next).is_some_and(|freedom| freedom.node == node) {
                self.bind_link(model, next, local, &skeleton.turned_frame(node, local, &self.world));
                next += 1;
            }
        }
        self.placed.copy_from_slice(&self.input);
    }

    fn bind_link(&mut self, model: &Model, index: usize, local: &Transform, turned: &Affine) {
        let freedom = &model.freedoms[index];
        let parent = self.carriers[freedom.node];
        let input = freedom.coordinates(&local.rotation, &local.rotation, &Vec3::zeros());
        self.input[index] = input;
        if local.matrix.is_some() {
            (self.least[index], self.greatest[index]) = (input, input);
            self.links[index] = Link::default();
            return;
        }
        let allowed = freedom.confined(&input);
        let unless_locked = |bound: &Vec3| {
            Vec3::from_fn(|axis, _| if freedom.locked[axis] { allowed[axis] } else { bound[axis] })
        };
        (self.least[index], self.greatest[index]) =
            (unless_locked(&freedom.least), unless_locked(&freedom.greatest));
        self.carriers[freedom.node] = index;

        let slides = freedom.kind == Kind::Slide;
        let linear = match slides {
            true => Mat3::identity(),
            false => without_even_scale(turned.linear * freedom.axes.to_rotation_matrix()),
        };
        let sheared = (linear.tr_mul(&linear) - Mat3::identity()).amax() > RIGID_ENOUGH;
        let mut turn = Mat3::identity();
        let axes = freedom.turn(&input, &mut turn);
        let unturned = linear * turn.transpose();
        let frame = Affine { linear, translation: turned.translation / self.length };
        let from_world = self.links[parent].to_own_axes();
        let mount = Affine {
            linear: from_world * unturned,
            translation: from_world * (frame.translation - self.links[parent].frame.translation),
        };
        self.links[index] = Link { parent, mount, frame, axes: unturned * axes, slides, sheared };
    }

    /// A point given in a node's frame. Only between [`Self::bind`] and the first [`Self::place`].
    pub fn anchor(&self, node: usize, offset: &Vec3) -> Anchor {
        let link = self.carriers[node];
        let point = self.input_matrix(node).apply(offset) / self.length;
        Anchor { link, local: self.links[link].to_own_axes() * (point - self.links[link].frame.translation) }
    }

    /// A node's axes in the frame of its link.
    pub fn axes_on_link(&self, node: usize) -> Mat3 {
        self.links[self.carriers[node]].to_own_axes() * self.input_matrix(node).linear
    }

    /// A node's world matrix in the input pose, in the rig's units.
    pub fn input_matrix(&self, node: usize) -> &Affine {
        &self.world.matrices()[node]
    }

    /// The link, its parent, and so on, short of the world.
    pub fn lineage(&self, link: usize) -> impl Iterator<Item = usize> {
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
        for (index, (freedom, coordinates)) in model.freedoms.iter().zip(pose).enumerate().skip(1) {
            let mut frame = self.links[self.links[index].parent].frame * self.links[index].mount;
            let link = &mut self.links[index];
            link.axes = freedom.turn(coordinates, &mut frame.linear);
            if link.slides {
                frame.translation += frame.linear * coordinates;
            }
            link.frame = frame;
        }
        true
    }

    /// Moves `pose` into the limits.
    pub fn confine(&self, model: &Model, pose: &mut [Vec3]) {
        for (index, coordinates) in pose.iter_mut().enumerate() {
            *coordinates = coordinates.sup(&self.least[index]).inf(&self.greatest[index]);
            if self.has_cone(model, index) {
                model.freedoms[index].confine_to_cone(coordinates);
            }
        }
    }

    pub fn has_cone(&self, model: &Model, link: usize) -> bool {
        model.freedoms[link].has_cone() && self.least[link] != self.greatest[link]
    }

    /// Adds to `pose`, the input within limits, what IK added to the previous frame's input.
    pub fn carry_over(
        &self,
        model: &Model,
        skeleton: &Skeleton,
        locals: &[Transform],
        request: &Request,
        pose: &mut [Vec3],
    ) {
        let inputs = if request.previous_input.is_empty() { locals } else { request.previous_input };
        for (index, freedom) in model.freedoms.iter().enumerate().skip(1) {
            let (input, result) = (&inputs[freedom.node], &request.previous[freedom.node]);
            pose[index] += if freedom.kind == Kind::Slide {
                self.parent_axes(skeleton, freedom.node) * (result.translation - input.translation)
                    / self.length
            } else {
                let before = freedom.coordinates(&input.rotation, &input.rotation, &self.input[index]);
                freedom.coordinates(&result.rotation, &input.rotation, &before) - freedom.confined(&before)
            };
        }
        self.confine(model, pose);
    }

    /// Changes the input `locals` to `pose`. A joint that has not moved keeps its bits.
    pub fn write(&self, model: &Model, skeleton: &Skeleton, pose: &[Vec3], locals: &mut [Transform]) {
        for (index, freedom) in model.freedoms.iter().enumerate().skip(1) {
            let local = &mut locals[freedom.node];
            match freedom.kind {
                _ if (pose[index] - self.input[index]).amax() < 1e-12 => {}
                Kind::Slide => {
                    let to_parent =
                        self.parent_axes(skeleton, freedom.node).try_inverse().unwrap_or_default();
                    local.translation += to_parent * pose[index] * self.length;
                }
                _ => freedom.write(&pose[index], &mut local.rotation),
            }
        }
    }

    fn parent_axes(&self, skeleton: &Skeleton, node: usize) -> Mat3 {
        skeleton.parent(node).map_or_else(Mat3::identity, |parent| self.input_matrix(parent).linear)
    }
}

/// The factor by which a map scales lengths on average; negative if it mirrors.
pub(super) fn even_scale(linear: &Mat3) -> f64 {
    let volume = linear.determinant();
    if (volume - 1.0).abs() < 1e-12 { 1.0 } else { volume.cbrt() }
}

fn without_even_scale(linear: Mat3) -> Mat3 {
    let scale = even_scale(&linear);
    if scale.is_normal() { linear / scale } else { linear }
}
