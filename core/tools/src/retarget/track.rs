//! The character's motion while it is worked on.

use std::ops::Range;

use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::skeleton::{Rotation, Skeleton, Transform, WorldPose};

use crate::humanoid::Figure;

#[derive(Clone, Copy)]
pub(super) struct Key {
    pub rotation: Quat,
    pub translation: Vec3,
    pub scale: Vec3,
}

/// A local transform for some nodes on every frame.
#[derive(Clone)]
pub(super) struct Track {
    pub frame_time: f64,
    /// In ascending order, and never empty.
    pub nodes: Vec<usize>,
    /// The key of each node, frame after frame.
    pub keys: Vec<Key>,
}

/// One frame of the whole skeleton.
pub(super) struct Frame<'a> {
    pub skeleton: &'a Skeleton,
    pub locals: Vec<Transform>,
    pub world: WorldPose,
}

impl<'a> Frame<'a> {
    pub fn new(skeleton: &'a Skeleton, locals: &[Transform]) -> Self {
        Self { skeleton, locals: locals.into(), world: skeleton.world_pose() }
    }

    pub fn place(&mut self, nodes: &[usize]) {
        self.skeleton.place(nodes, &self.locals, &mut self.world);
    }

    pub fn place_all(&mut self) {
        self.place(self.skeleton.parents_first());
    }

    pub fn matrix(&self, node: usize) -> &Affine {
        &self.world.matrices()[node]
    }

    pub fn position(&self, node: usize) -> Vec3 {
        self.matrix(node).translation
    }

    pub fn turn_to(&mut self, node: usize, wanted: &Quat) {
        self.skeleton.turn_to(node, wanted, &mut self.locals, &mut self.world);
    }

    pub fn shift(&mut self, node: usize, by: &Vec3) {
        self.skeleton.shift(node, by, &mut self.locals, &mut self.world);
    }
}

impl Key {
    fn of(local: &Transform) -> Self {
        Self { rotation: local.rotation.quaternion(), translation: local.translation, scale: local.scale }
    }
}

impl Track {
    pub fn frame_count(&self) -> usize {
        self.keys.len() / self.nodes.len()
    }

    /// The places in a frame's keys of those of `nodes` that have keys.
    pub fn places(&self, nodes: &[usize]) -> Vec<usize> {
        nodes.iter().filter_map(|node| self.nodes.binary_search(node).ok()).collect()
    }

    pub fn frame(&self, index: usize) -> &[Key] {
        &self.keys[index * self.nodes.len()..][..self.nodes.len()]
    }

    pub fn frame_mut(&mut self, index: usize) -> &mut [Key] {
        &mut self.keys[index * self.nodes.len()..][..self.nodes.len()]
    }

    /// Poses and places `frame`.
    pub fn load(&self, index: usize, frame: &mut Frame) {
        for (&node, key) in self.nodes.iter().zip(self.frame(index)) {
            let local = &mut frame.locals[node];
            // A quaternion spares a joint with Euler angles their conversion on every load.
            (local.rotation, local.translation, local.scale) =
                (Rotation::Quaternion(key.rotation), key.translation, key.scale);
        }
        frame.place_all();
    }

    pub fn push(&mut self, locals: &[Transform]) {
        self.keys.extend(self.nodes.iter().map(|&node| Key::of(&locals[node])));
    }

    pub fn store(&mut self, index: usize, frame: &Frame) {
        for (&node, key) in self.nodes.iter().zip(&mut self.keys[index * self.nodes.len()..]) {
            *key = Key::of(&frame.locals[node]);
        }
    }

    pub fn cut(&mut self, frames: &Range<usize>) {
        self.keys.truncate(frames.end * self.nodes.len());
        self.keys.drain(..frames.start * self.nodes.len());
    }

    /// This motion of a figure's mended skeleton, on the scene's own.
    pub fn on_own_skeleton(self, figure: &Figure, own: &Skeleton) -> Self {
        if figure.survey.tied.is_empty() {
            return self;
        }
        let mut nodes = [&self.nodes[..], &figure.survey.tied].concat();
        nodes.sort_unstable();
        nodes.dedup();
        let mut track = Self { frame_time: self.frame_time, nodes, keys: Vec::new() };
        let frame = &mut Frame::new(&figure.skeleton, &figure.rest.pose.locals);
        for index in 0..self.frame_count() {
            self.load(index, frame);
            track.push(&figure.own_locals(own, &frame.locals, frame.world.matrices()));
        }
        track
    }

    /// Translations and scales get a channel only if they differ from those that are `stored`.
    pub fn into_clip(self, name: &str, stored: &[Transform]) -> Clip {
        let (count, mut channels) = (self.frame_count(), Vec::new());
        let channel = |target, values| Channel {
            target,
            interpolation: Interpolation::Linear,
            times: Times::Frames(count),
            values,
        };
        for (place, &node) in self.nodes.iter().enumerate() {
            let keys = || self.keys.iter().skip(place).step_by(self.nodes.len());
            let continuous = keys().scan(Quat::identity().coords, |last, Key { rotation, .. }| {
                *last = rotation.coords * last.dot(&rotation.coords).signum();
                Some(<[f32; 4]>::from(last.cast()))
            });
            channels.push(channel(Target::Quaternion(node), continuous.flatten().collect()));
            let (translation, scale): (fn(&Key) -> Vec3, _) = (|key| key.translation, |key: &Key| key.scale);
            let vectors = [(Target::Translation(node), translation), (Target::Scale(node), scale)];
            for (target, vector) in vectors {
                let narrow = |key: &Key| <[f32; 3]>::from(vector(key).cast());
                if keys().any(|key| narrow(key) != narrow(&Key::of(&stored[node]))) {
                    channels.push(channel(target, keys().flat_map(narrow).collect()));
                }
            }
        }
        let (end, frame_time) = ((count - 1) as f64 * self.frame_time, Some(self.frame_time));
        Clip { name: name.into(), start: 0.0, end, frame_time, channels }
    }
}
