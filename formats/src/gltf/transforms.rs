//! Gives every node the translation, rotation and scale that glTF needs, whatever its pivots and inherit mode.
//!
//! A glTF node always inherits its parent's whole scale. Where that is uniform and never changes, a child that should
//! not inherit it divides it out. Any other scale would leave shear, or a zero to divide by, so it moves to a *leaf*: a
//! child that the writer adds, which carries all that the scale does reach.

use myoform_core::clip::{Channel, Clip, Interpolation, Property, Target};
use myoform_core::math::{Affine, Mat3, Quat, Vec3};
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Inherit, Matrix, Node, Pivots, Skeleton, Transform};

/// Shear, or a difference between scales, below this fraction is taken for rounding. Less adds leaves for noise.
pub(super) const ROUNDING: f64 = 1e-4;

/// A node's transform in glTF.
#[derive(Clone, Copy, Default)]
pub(super) struct Local {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
    /// That of its leaf.
    pub leaf_scale: Vec3,
    /// The scale that its children may inherit, and the factor of it that came from its ancestors.
    whole_scale: Vec3,
    inherited: Vec3,
}

impl Local {
    /// Also returns whether `matrix` has shear, which is lost.
    pub fn decompose(matrix: &Affine) -> (Self, bool) {
        let (rotation, one) = (matrix.orientation(), Vec3::repeat(1.0));
        let stretch: Mat3 = rotation.inverse().to_rotation_matrix() * matrix.linear;
        let (translation, scale) = (matrix.translation, stretch.diagonal());
        let local = Self { translation, rotation, scale, leaf_scale: one, whole_scale: one, inherited: one };
        (local, (stretch - Mat3::from_diagonal(&scale)).amax() > ROUNDING * stretch.amax())
    }

    pub fn new(translation: Vec3, rotation: Quat, scale: Vec3, leaf_scale: Vec3) -> Self {
        Self { translation, rotation, scale, leaf_scale, ..Self::default() }
    }

    /// Whether the two differ by no more than single precision does.
    fn is_near(&self, other: &Self) -> bool {
        let near = |a: Vec3, b: Vec3| (a - b).amax() <= 1e-6 * a.amax();
        let [a, b] = [self.rotation.coords, other.rotation.coords];
        near(self.translation, other.translation)
            && near(self.scale, other.scale)
            && (a - b).amax().min((a + b).amax()) <= 1e-6
    }
}

pub(super) struct Transforms {
    nodes: Vec<Node>,
    pub skeleton: Skeleton,
    has_matrix: Vec<bool>,
    pub has_leaf: Vec<bool>,
    /// For each node, in the last pose.
    pub locals: Vec<Local>,
    /// Whether any pose had shear that was lost.
    pub has_shear: bool,
}

impl Transforms {
    pub fn new<'c>(scene: &Scene, clips: impl Iterator<Item = &'c Clip>) -> myoform_core::Result<Self> {
        let nodes = &scene.nodes;
        let mut has_matrix: Vec<_> = nodes.iter().map(|node| node.transform.matrix.is_some()).collect();
        let is_uniform = |scale: Vec3| scale.max() - scale.min() < ROUNDING * scale.amax();
        let mut is_awkward: Vec<_> = nodes.iter().map(|node| !is_uniform(node.transform.scale)).collect();
        for offset in scene.drivers.drives.iter().flat_map(|drive| &drive.joints) {
            is_awkward[offset.node] |= offset.scale != Vec3::zeros();
        }
        for channel in clips.flat_map(|clip| &clip.channels) {
            match channel.target {
                Target::Matrix(node) => has_matrix[node] = true,
                Target::Scale(node) | Target::Component { node, property: Property::Scale, .. } => {
                    is_awkward[node] |= !holds(channel, nodes[node].transform.scale.x);
                }
                _ => {}
            }
        }
        let (skeleton, count) = (Skeleton::new(nodes)?, nodes.len());
        let (mut has_leaf, mut inherits_awkward) = (vec![false; count], vec![false; count]);
        for &node in skeleton.parents_first().iter().filter(|&&node| !has_matrix[node]) {
            let Some(parent) = nodes[node].parent else { continue };
            inherits_awkward[node] = match nodes[node].inherit {
                Inherit::Full => continue,
                Inherit::IgnoreParentScale => inherits_awkward[parent],
                Inherit::Componentwise => is_awkward[parent],
            };
            is_awkward[node] |= inherits_awkward[node];
            has_leaf[parent] = is_awkward[parent];
        }
        Ok(Self {
            nodes: nodes.clone(),
            skeleton,
            has_matrix,
            has_leaf,
            locals: vec![Local::default(); count],
            has_shear: false,
        })
    }

    /// Whether the node hangs from its parent's leaf, if that has one.
    pub fn inherits_fully(&self, node: usize) -> bool {
        self.nodes[node].inherit == Inherit::Full
            || self.has_matrix[node]
            || self.nodes[node].parent.is_none()
    }

    /// Whether the node's transform in glTF is its own, number for number.
    pub fn is_plain(&self, node: usize) -> bool {
        let Node { pre_rotation, post_rotation, pivots, .. } = &self.nodes[node];
        self.inherits_fully(node)
            && !(self.has_matrix[node] || self.has_leaf[node])
            && [*pre_rotation, *post_rotation] == [Quat::identity(); 2]
            && *pivots == Pivots::default()
    }

    pub fn pose(&mut self, pose: &[Transform], world: &[Affine]) {
        let mut locals = std::mem::take(&mut self.locals);
        self.has_shear |= self.convert(pose, world, &mut locals);
        self.locals = locals;
    }

    /// Whether [`Self::convert`] reads the world matrices of this pose.
    pub fn needs_world(&self, pose: &[Transform]) -> bool {
        pose.iter().zip(&self.has_matrix).any(|(own, &has_matrix)| match own.matrix {
            Some(matrix) => matches!(matrix, Matrix::World(_)),
            None => has_matrix,
        })
    }

    /// Fills `locals`, and returns whether any shear was lost.
    pub fn convert(&self, pose: &[Transform], world: &[Affine], locals: &mut [Local]) -> bool {
        self.skeleton.parents_first().iter().fold(false, |any, &node| {
            let has_shear;
            (locals[node], has_shear) = self.local(node, &pose[node], world, locals);
            any || has_shear
        })
    }

    /// The inverse of [`Self::convert`]. A node that is as in [`Self::locals`], which must have the stored pose, gets
    /// its stored transform exactly.
    pub fn restore(&self, locals: &mut [Local], pose: &mut [Transform]) {
        let one = Vec3::repeat(1.0);
        let divided = |a: Vec3, b: Vec3| a.zip_map(&b, |a, b| if b == 0.0 { a } else { a / b });
        for &index in self.skeleton.parents_first() {
            let (node, local, own) = (&self.nodes[index], locals[index], &mut pose[index]);
            let Local { mut translation, rotation, scale, leaf_scale, .. } = local;
            *own = node.transform;
            if self.inherits_fully(index) && !self.has_leaf[index] && self.locals[index].is_near(&local) {
                locals[index] = self.locals[index];
                continue;
            }
            if self.has_matrix[index] {
                let linear = rotation.to_rotation_matrix() * Mat3::from_diagonal(&scale);
                own.matrix = Some(Matrix::Local(Affine { linear, translation }));
                (locals[index].whole_scale, locals[index].inherited) = (one, one);
                continue;
            }
            let (mut inherited, mut undo) = (one, one);
            if let Some(above) = node.parent.filter(|_| node.inherit != Inherit::Full) {
                let parent = &locals[above];
                inherited = if node.inherit == Inherit::Componentwise {
                    parent.whole_scale
                } else {
                    parent.inherited
                };
                match self.has_leaf[above] {
                    true => translation = divided(translation, parent.whole_scale),
                    false => undo = divided(one, parent.whole_scale),
                }
            }
            let whole_scale = if self.has_leaf[index] { leaf_scale } else { divided(scale, undo) };
            (locals[index].whole_scale, locals[index].inherited) = (whole_scale, inherited);
            own.scale = divided(whole_scale, inherited);
            own.rotation.set(node.pre_rotation.inverse() * rotation * node.post_rotation.inverse());
            if node.pivots != Pivots::default() {
                own.translation = Vec3::zeros();
                translation -= self.skeleton.local_matrix(index, own).translation;
            }
            own.translation = translation;
        }
    }

    /// `locals` has the node's ancestors.
    fn local(&self, index: usize, own: &Transform, world: &[Affine], locals: &[Local]) -> (Local, bool) {
        let node = &self.nodes[index];
        if let Some(Matrix::Local(matrix)) = &own.matrix {
            return Local::decompose(matrix);
        }
        if own.matrix.is_some() || self.has_matrix[index] {
            let to_parent = node.parent.and_then(|parent| world[parent].inverse()).unwrap_or_default();
            return Local::decompose(&(to_parent * world[index]));
        }
        let one = Vec3::repeat(1.0);
        let mut translation = match node.pivots == Pivots::default() {
            true => own.translation,
            false => self.skeleton.local_matrix(index, own).translation,
        };
        let (mut inherited, mut undo, mut has_shear) = (one, one, false);
        if let Some(above) = node.parent.filter(|_| node.inherit != Inherit::Full) {
            let parent = &locals[above];
            inherited =
                if node.inherit == Inherit::Componentwise { parent.whole_scale } else { parent.inherited };
            if self.has_leaf[above] {
                translation.component_mul_assign(&parent.whole_scale);
            } else {
                undo = parent.whole_scale.map(|scale| if scale == 0.0 { 1.0 } else { scale.recip() });
                has_shear = undo.max() - undo.min() > 4.0 * ROUNDING * undo.amax();
            }
        }
        let whole_scale = own.scale.component_mul(&inherited);
        let scale = if self.has_leaf[index] { undo } else { whole_scale.component_mul(&undo) };
        let rotation = node.pre_rotation * own.rotation.quaternion() * node.post_rotation;
        (Local { translation, rotation, scale, leaf_scale: whole_scale, whole_scale, inherited }, has_shear)
    }
}

/// Whether every number that the channel sets stays at `value`.
fn holds(channel: &Channel, value: f64) -> bool {
    let is_slope = |group: usize| channel.interpolation == Interpolation::Cubic && group % 3 != 1;
    channel.values.chunks(channel.target.width()).enumerate().all(|(group, numbers)| {
        let expected = if is_slope(group) { 0.0 } else { value };
        numbers.iter().all(|&number| (f64::from(number) - expected).abs() <= ROUNDING * value.abs())
    })
}
