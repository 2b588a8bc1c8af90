//! The frames of a bake in which IK misses a goal or leaves an overlap.

use std::collections::BTreeSet;
use std::path::Path;

use myoform_core::ik::Status;
use myoform_core::rig::{Instance, Pose};
use myoform_core::scene::Scene;

use crate::goals;

/// A clip and one of its frames.
type Frame = (Option<usize>, usize);

/// Those that fall short, and those that overlap.
#[derive(Default)]
pub struct Shortfalls([Kind; 2]);

#[derive(Default)]
struct Kind {
    frames: BTreeSet<Frame>,
    worst: Option<(f64, Frame, Instance)>,
}

impl Shortfalls {
    pub fn record(&mut self, clip: Option<usize>, frame: usize, instance: &Instance) {
        let (kind, size) = match instance.ik_outcome().status {
            Status::Reached => return,
            Status::Overlapping { depth, .. } => (&mut self.0[1], depth),
            Status::Short => (&mut self.0[0], instance.ik_outcome().residual),
        };
        kind.frames.insert((clip, frame));
        if kind.worst.as_ref().is_none_or(|worst| size > worst.0) {
            kind.worst = Some((size, (clip, frame), instance.clone()));
        }
    }

    /// Warns of the worst frame of each kind, as `eval` would. `aimed` has the goals.
    pub fn warn(&self, scene: &Scene, aimed: &Pose, file: &Path) {
        for Kind { frames, worst } in &self.0 {
            let Some((_, (clip, frame), instance)) = worst else { continue };
            let clip = clip.map_or(String::new(), |clip| format!("clip {:?}, ", scene.clips[clip].name));
            let place = format!("{}: {clip}frame {frame} (the worst of {})", file.display(), frames.len());
            goals::warn_of_unmet_goals(scene, aimed, instance, place.as_ref());
        }
    }
}
