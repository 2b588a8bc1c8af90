//! The character's motion while it is worked on.

use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::skeleton::{Skeleton, Transform, WorldPose};

/// A correction is spread over this many seconds on either side of a frame. More is smoother, and changes more of the
/// motion.
const SPREAD: f64 = 0.15;

/// A local rotation and translation for some nodes on every frame.
#[derive(Clone)]
pub(super) struct Track {
    pub frame_time: f64,
    pub nodes: Vec<usize>,
    /// The key of each node, frame after frame.
    pub keys: Vec<(Quat, Vec3)>,
    /// Each node that is tied to another outside its own branch: that node, and its own place in that one's frame.
    pub followers: Vec<(usize, usize, Affine)>,
    stored: Vec<Vec3>,
}

/// One frame of the whole skeleton.
pub(super) struct Frame<'a> {
    pub skeleton: &'a Skeleton,
    pub locals: Vec<Transform>,
    pub world: WorldPose,
}

impl<'a> Frame<'a> {
    pub fn new(skeleton: &'a Skeleton) -> Self {
        Self { skeleton, locals: skeleton.stored_pose().into(), world: skeleton.world_pose() }
    }

    pub fn place_all(&mut self) {
        self.skeleton.place(self.skeleton.parents_first(), &self.locals, &mut self.world);
    }

    pub fn matrix(&self, node: usize) -> &Affine {
        &self.world.matrices()[node]
    }

    pub fn turn_to(&mut self, node: usize, wanted: &Quat) {
        self.skeleton.turn_to(node, wanted, &mut self.locals, &mut self.world);
    }

    pub fn shift(&mut self, node: usize, by: &Vec3) {
        self.skeleton.shift(node, by, &mut self.locals, &mut self.world);
    }
}

impl Track {
    /// `nodes` must not be empty. It starts in the stored pose.
    pub fn new(skeleton: &Skeleton, nodes: Vec<usize>, frame_count: usize, frame_time: f64) -> Self {
        let locals = nodes.iter().map(|&node| &skeleton.stored_pose()[node]);
        let keys: Vec<_> = locals.map(|local| (local.rotation.quaternion(), local.translation)).collect();
        let stored = keys.iter().map(|key| key.1).collect();
        Self { frame_time, nodes, keys: keys.repeat(frame_count), followers: Vec::new(), stored }
    }

    pub fn frame_count(&self) -> usize {
        self.keys.len() / self.nodes.len()
    }

    /// The frames around one, with weights that fall off linearly and sum to 1. The ends are repeated.
    pub fn window(&self, index: usize) -> impl Iterator<Item = (usize, f64)> + use<> {
        let (radius, last) =
            (((SPREAD / self.frame_time).round() as usize).clamp(1, 60), self.frame_count() - 1);
        (0..=2 * radius).map(move |step| {
            let weight = (radius + 1 - step.abs_diff(radius)) as f64 / ((radius + 1) * (radius + 1)) as f64;
            ((index + step).saturating_sub(radius).min(last), weight)
        })
    }

    /// The rotation on every frame of the node at this place in `nodes`.
    pub fn rotations(&self, place: usize) -> impl Iterator<Item = Quat> {
        self.keys.iter().skip(place).step_by(self.nodes.len()).map(|key| key.0)
    }

    /// Poses and places `frame`.
    pub fn load(&self, index: usize, frame: &mut Frame) {
        for (&node, (rotation, translation)) in self.nodes.iter().zip(&self.keys[index * self.nodes.len()..])
        {
            frame.locals[node].rotation.set(*rotation);
            frame.locals[node].translation = *translation;
        }
        frame.place_all();
    }

    /// Stores a frame's keys, after moving the followers along with the nodes that they are tied to.
    pub fn store(&mut self, index: usize, frame: &mut Frame) {
        for &(node, leader, offset) in &self.followers {
            frame.place_all();
            let wanted = *frame.matrix(leader) * offset;
            frame.turn_to(node, &wanted.orientation());
            frame.shift(node, &(wanted.translation - frame.matrix(node).translation));
        }
        for (&node, key) in self.nodes.iter().zip(&mut self.keys[index * self.nodes.len()..]) {
            *key = (frame.locals[node].rotation.quaternion(), frame.locals[node].translation);
        }
    }

    pub fn into_clip(self, name: &str) -> Clip {
        let (count, mut channels) = (self.frame_count(), Vec::new());
        let channel = |target, values| Channel {
            target,
            interpolation: Interpolation::Linear,
            times: Times::Frames(count),
            values,
        };
        for (place, &node) in self.nodes.iter().enumerate() {
            let continuous = self.rotations(place).scan(Quat::identity().coords, |last, rotation| {
                *last = rotation.coords * last.dot(&rotation.coords).signum();
                Some(<[f32; 4]>::from(last.cast()))
            });
            channels.push(channel(Target::Quaternion(node), continuous.flatten().collect()));
            let translations = || self.keys.iter().skip(place).step_by(self.nodes.len()).map(|key| key.1);
            if translations().any(|translation| translation != self.stored[place]) {
                let values = translations().flat_map(|translation| <[f32; 3]>::from(translation.cast()));
                channels.push(channel(Target::Translation(node), values.collect()));
            }
        }
        let (end, frame_time) = ((count - 1) as f64 * self.frame_time, Some(self.frame_time));
        Clip { name: name.into(), start: 0.0, end, frame_time, channels }
    }
}
