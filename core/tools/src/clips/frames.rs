//! A clip as a pose on each of its frames, while it is edited.

use myoform_core::clip::{Channel, Clip, Interpolation, Property, Target, Times};
use myoform_core::error::{Error, Result, label};
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Skeleton, Transform, WorldPose};

/// The most frames times nodes. Each takes some 200 bytes.
const MAX_TRANSFORMS: usize = 1 << 23;
/// A smaller change is rounding: in radians, or as a fraction of the skeleton's size.
const SAME: f64 = 1e-6;

/// Whether a clip keys a node's translation, its rotation and its scale.
pub(super) type Keyed = [bool; 3];

pub(super) struct Frames {
    pub skeleton: Skeleton,
    pub poses: Vec<Pose>,
    pub keyed: Vec<Keyed>,
    /// The length below which a translation has not changed.
    pub slack: f64,
}

impl Frames {
    pub fn new(scene: &Scene, clip: &Clip) -> Result<Self> {
        let count = clip.frame_count();
        if count.saturating_mul(scene.nodes.len().max(1)) > MAX_TRANSFORMS {
            let cause =
                format!("{count} of {} nodes; the limit is {MAX_TRANSFORMS} in all", scene.nodes.len());
            return Err(Error::new("frames", cause));
        }
        let mut keyed = vec![Keyed::default(); scene.nodes.len()];
        let names = Scene { clips: vec![clip.clone()], ..crate::levels::without_geometry(scene) };
        let rig = Rig::new(&names)?;
        for channel in &clip.channels {
            if let Target::Matrix(node) = channel.target {
                let place = label("node", node, &scene.nodes[node].name);
                return Err(Error::new(
                    place,
                    "it is keyed by matrices; bake the clip to a GLB, and edit that",
                ));
            }
            part_of(channel.target).into_iter().for_each(|(node, part)| keyed[node][part] = true);
        }
        let sample = |frame| {
            let mut pose = rig.pose();
            rig.sample(0, clip.time_of_frame(frame), &mut pose).map(|()| pose)
        };
        let skeleton = Skeleton::new(&scene.nodes)?;
        let longest = skeleton.stored_pose().iter().map(|own| own.translation.norm()).fold(0.0, f64::max);
        Ok(Self {
            poses: (0..count).map(sample).collect::<Result<_>>()?,
            skeleton,
            keyed,
            slack: SAME * longest,
        })
    }

    pub fn place(&self, locals: &[Transform]) -> WorldPose {
        let mut world = self.skeleton.world_pose();
        self.skeleton.place(self.skeleton.parents_first(), locals, &mut world);
        world
    }

    /// A node's world matrix on each frame.
    pub fn path(&self, node: usize) -> Vec<Affine> {
        self.poses.iter().map(|pose| self.place(&pose.nodes).matrices()[node]).collect()
    }

    /// Whether a node's translation ever differs from its stored one.
    pub fn is_moved(&self, node: usize) -> bool {
        let stored = self.skeleton.stored_pose()[node].translation;
        self.poses.iter().any(|pose| (pose.nodes[node].translation - stored).norm() > self.slack)
    }

    /// Keys on each frame whatever differs from `before`. The clip's other channels stay as they are.
    pub fn store(&self, before: &[Pose], clip: &mut Clip) {
        let mut channels = Vec::new();
        let mut key = |target, values| {
            let (interpolation, times) = (Interpolation::Linear, Times::Frames(self.poses.len()));
            channels.push(Channel { target, interpolation, times, values });
        };
        let pairs = || self.poses.iter().zip(before);
        for node in 0..self.keyed.len() {
            let translation: fn(&Transform) -> Vec3 = |own| own.translation;
            let vectors = [
                (Target::Translation(node), translation, self.slack),
                (Target::Scale(node), |own| own.scale, SAME),
            ];
            for (target, of, slack) in vectors {
                if pairs().any(|(now, then)| (of(&now.nodes[node]) - of(&then.nodes[node])).norm() > slack) {
                    key(
                        target,
                        self.poses
                            .iter()
                            .flat_map(|pose| <[f32; 3]>::from(of(&pose.nodes[node]).cast()))
                            .collect(),
                    );
                }
            }
            let rotation = |pose: &Pose| pose.nodes[node].rotation.quaternion();
            if pairs().any(|(now, then)| rotation(now).angle_to(&rotation(then)) > SAME) {
                let continuous = self.poses.iter().scan(Quat::identity().coords, |last, pose| {
                    *last = rotation(pose).coords * last.dot(&rotation(pose).coords).signum();
                    Some(<[f32; 4]>::from(last.cast()))
                });
                key(Target::Quaternion(node), continuous.flatten().collect());
            }
        }
        let differs = |of: &dyn Fn(&Pose) -> f64| pairs().any(|(now, then)| of(now) != of(then));
        for at in (0..before[0].sliders.len()).filter(|&at| differs(&|pose| pose.sliders[at])) {
            key(Target::Slider(at), self.poses.iter().map(|pose| pose.sliders[at] as f32).collect());
        }
        for (mesh, own) in before[0].shape_weights.iter().enumerate() {
            // A channel of several shapes is replaced as a whole, so that no shape is keyed twice.
            let mut spans = Vec::from_iter(clip.channels.iter().filter_map(|old| match old.target {
                Target::Shapes { mesh: keyed, first, count } if keyed == mesh => Some(first..first + count),
                _ => None,
            }));
            let free =
                Vec::from_iter((0..own.len()).filter(|at| !spans.iter().any(|span| span.contains(at))));
            spans.extend(free.into_iter().map(|at| at..at + 1));
            for span in spans {
                if span.clone().any(|at| differs(&|pose| pose.shape_weights[mesh][at])) {
                    let values = self.poses.iter().flat_map(|pose| &pose.shape_weights[mesh][span.clone()]);
                    let target = Target::Shapes { mesh, first: span.start, count: span.len() };
                    key(target, values.map(|&weight| weight as f32).collect());
                }
            }
        }
        let is_replaced = |old: Target| {
            channels.iter().any(|new| {
                new.target == old || part_of(old).is_some_and(|own| Some(own) == part_of(new.target))
            })
        };
        clip.channels.retain(|old| !is_replaced(old.target));
        clip.channels.extend(channels);
        clip.end = clip.time_of_frame(self.poses.len() - 1);
    }
}

/// The node, and the place in [`Keyed`].
fn part_of(target: Target) -> Option<(usize, usize)> {
    match target {
        Target::Translation(node) | Target::Component { node, property: Property::Translation, .. } => {
            Some((node, 0))
        }
        Target::Quaternion(node) | Target::Angles(node) => Some((node, 1)),
        Target::Component { node, property: Property::Angles, .. } => Some((node, 1)),
        Target::Scale(node) | Target::Component { node, property: Property::Scale, .. } => Some((node, 2)),
        _ => None,
    }
}
