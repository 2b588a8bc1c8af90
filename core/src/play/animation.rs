//! A compiled clip.

use myoform_kernels::pose::{Keys, Moment, Pose};

use super::root::Motion;
use super::timeline::Timeline;
use crate::math::Vec3;

/// A clip in single precision, bound to one [`Player`](super::Player). Immutable: all its characters can share it.
#[derive(Debug, Clone)]
pub struct Animation {
    pub(super) player: u64,
    pub(super) keys: Keys,
    pub(super) times: Timeline,
    /// What an additive layer measures it from.
    pub(super) reference: Pose,
    pub(super) root: Option<RootTrack>,
    pub(super) error: f64,
    pub(super) warnings: Vec<String>,
}

#[derive(Debug, Clone)]
pub(super) struct RootTrack {
    pub node: usize,
    pub up: Vec3,
    /// One for each key.
    pub motions: Vec<Motion>,
}

impl Animation {
    /// In seconds.
    #[inline]
    pub fn duration(&self) -> f64 {
        self.times.duration()
    }

    /// The number of poses that it keeps.
    pub fn key_count(&self) -> usize {
        self.times.key_count()
    }

    /// The memory that its keys hold.
    pub fn bytes(&self) -> usize {
        let motions = self.root.as_ref().map_or(0, |root| size_of_val(&root.motions[..]));
        self.keys.bytes() + self.times.bytes() + self.reference.bytes() + motions
    }

    /// The largest distance that was found between a point of it and that of the clip, in the scene's units.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// The node whose motion was taken out.
    pub fn root_node(&self) -> Option<usize> {
        self.root.as_ref().map(|root| root.node)
    }

    /// What was left out or looks wrong.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A finite time as one within the clip, and the number of loops that lie before that.
    #[inline]
    pub(super) fn wrap(&self, time: f64, loops: bool) -> (f64, f64) {
        let duration = self.duration();
        if !loops || duration == 0.0 || (0.0..duration).contains(&time) {
            return (time.clamp(0.0, duration), 0.0);
        }
        let within = time.rem_euclid(duration);
        (within, ((time - within) / duration).round())
    }

    /// How the character moves from one time within the clip to another, `loops` loops later.
    pub(super) fn motion(&self, from: f64, to: f64, loops: f64) -> Motion {
        let Some(RootTrack { up, motions, .. }) = &self.root else { return Motion::default() };
        let at = |time: f64| {
            let Moment { keys: [before, after], fraction } = self.times.locate(time);
            motions[before].lerp(&motions[after], fraction.into())
        };
        let mut motion = at(from).inverse(up);
        if loops != 0.0 {
            let cycle = motions[motions.len() - 1].then(&motions[0].inverse(up), up);
            motion = motion.then(&cycle.repeated(loops as i64, up), up);
        }
        motion.then(&at(to), up)
    }
}
