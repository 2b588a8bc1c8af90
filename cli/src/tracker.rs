//! IK over a clip's frames, each following on from the one before.

use myoform_core::ik::{Goal, Mode};
use myoform_core::rig::{Instance, Pose, Rig};
use myoform_core::{Backend, Result};

/// Gives any frame the pose that it has when all are solved in order, by replaying the skeleton alone.
pub struct Tracker<'a> {
    rig: &'a Rig,
    /// Sets a pose to a frame.
    sample: &'a dyn Fn(usize, &mut Pose) -> Result<()>,
    /// The starting pose, which has the goals and no history.
    first: Pose,
    pose: Pose,
    instance: Instance,
    next: usize,
}

impl<'a> Tracker<'a> {
    pub fn new(rig: &'a Rig, mut first: Pose, sample: &'a dyn Fn(usize, &mut Pose) -> Result<()>) -> Self {
        first.ik_mode = if first.ik_mode == Mode::Cold { Mode::Tracking } else { first.ik_mode };
        Self { rig, sample, pose: first.clone(), first, instance: rig.instance(), next: 0 }
    }

    /// The result of the last frame.
    pub fn solved(&self) -> &Instance {
        &self.instance
    }

    /// Gives `pose` the solved nodes, and no goals.
    pub fn solve(&mut self, frame: usize, pose: &mut Pose) -> Result<()> {
        if frame < self.next {
            (self.pose, self.next) = (self.first.clone(), 0);
        }
        for frame in self.next..=frame {
            (self.sample)(frame, &mut self.pose)?;
            self.rig.evaluate(&self.pose, &mut self.instance, &mut [], &Backend::default())?;
            // A search for quality is for the first frame, which the others follow.
            if self.pose.ik_mode == Mode::Quality {
                self.pose.ik_mode = Mode::Tracking;
            }
            self.pose.track_from(&self.instance);
        }
        self.next = frame + 1;
        pose.nodes.copy_from_slice(self.instance.undriven_locals());
        pose.goals.fill(Goal::default());
        Ok(())
    }
}
