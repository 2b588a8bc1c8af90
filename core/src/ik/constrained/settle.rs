//! Turns a nearly good pose into an exact one, and any pose into a valid one.

use super::step::{Miss, Step};
use super::{Scratch, Solve};

/// Steps allowed for meeting goals, and for clearing overlaps alone.
const GOAL_STEPS: usize = 12;
const CLEARING_STEPS: usize = 30;
/// A step that leaves more than this share of the error is a setback, and shortens the next.
const SLOW: f64 = 0.8;
const MOST_SETBACKS: usize = 3;
/// The shares of the way to the neutral pose from which a limb that is caught in the body is tried again.
const RETREATS: [f64; 4] = [0.1, 0.25, 0.5, 1.0];
/// Contacts stiffen against the pull of the start, so that a limb is pushed out no farther than it must.
const EASING_OUT: [f64; 6] = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7];
const BISECTIONS: usize = 12;

impl Solve<'_> {
    /// Meets the goals exactly if it can. If not, lets them go, lowest priority first, until the rest are
    /// met and nothing overlaps.
    pub fn settle(&mut self, base: &Step) -> Miss {
        let before = self.measure();
        self.scratch.saved.copy_from_slice(&self.scratch.pose);
        let miss = self.project(base, GOAL_STEPS);
        if miss.is_solved() {
            return miss;
        }
        // Shortest steps towards a goal that is out of reach only shake the pose.
        if miss.squares > 0.5 * before.squares {
            self.scratch.pose.copy_from_slice(&self.scratch.saved);
        }
        while let Some(lowest) = self.pursued().map(|target| target.priority).min() {
            self.pursued().for_each(|target| target.pursued = target.priority > lowest);
            let steps = if self.pursued().next().is_some() { GOAL_STEPS } else { CLEARING_STEPS };
            self.scratch.saved.copy_from_slice(&self.scratch.pose);
            if self.project(base, steps).is_solved() {
                break;
            }
            self.scratch.pose.copy_from_slice(&self.scratch.saved);
        }
        let level = self.level;
        self.scratch.targets.iter_mut().for_each(|target| target.pursued = target.blend >= level);
        self.measure()
    }

    /// Takes shortest steps until the pursued goals are met without overlap, or it is clear they will not be.
    pub fn project(&mut self, base: &Step, most_steps: usize) -> Miss {
        let (mut miss, mut setbacks, mut trust) = (self.measure(), 0, base.trust);
        self.forget_forces();
        for _ in 0..most_steps {
            if miss.is_solved() || setbacks >= MOST_SETBACKS.max(most_steps / 4) {
                break;
            }
            let before = miss.worst.max(miss.overlap);
            let tolerance = base.tolerance.max(0.01 * before.min(0.01));
            let moved = self.step(&Step { trust, tolerance, ..*base });
            miss = self.measure();
            if miss.worst.max(miss.overlap) > SLOW * before {
                setbacks += 1;
                trust = 0.6 * trust.min(moved);
            }
        }
        miss
    }

    /// Clears the start of overlaps, so that there is always a valid pose to fall back on. Those that
    /// cannot be cleared are tolerated from here on. No goal may be pursued.
    pub fn free_start(&mut self) {
        let first = self.restart();
        if first.is_valid() {
            return;
        }
        let clearing = Step { trust: 0.2, ..Step::PROJECTION };
        self.scratch.attractor.copy_from_slice(&self.scratch.start);
        for contact_compliance in EASING_OUT {
            self.step(&Step { contact_compliance, posture: 1.0, damping: 0.0, ..clearing });
            self.measure();
        }
        let mut least = self.project(&clearing, CLEARING_STEPS).overlap;
        self.scratch.best.copy_from_slice(&self.scratch.pose);
        self.scratch.involvement.fill(0.0);
        for retreat in RETREATS {
            if self.measure().is_valid() {
                break;
            }
            let Scratch { kinematics, contacts, pose, start, involvement, .. } = &mut *self.scratch;
            contacts
                .overlapping_links()
                .for_each(|link| kinematics.lineage(link).for_each(|link| involvement[link] = 1.0));
            for (link, coordinates) in pose.iter_mut().enumerate() {
                *coordinates = start[link] * (1.0 - retreat * involvement[link]);
            }
            kinematics.confine(self.model, pose);
            let miss = self.project(&clearing, CLEARING_STEPS);
            if miss.is_valid() || miss.overlap < 0.5 * least {
                least = miss.overlap;
                self.scratch.best.copy_from_slice(&self.scratch.pose);
            }
        }
        // A pose that is no better for having moved stays as the animator made it.
        if least < 0.9 * first.overlap || (Miss { overlap: least, ..first }).is_valid() {
            self.scratch.start.copy_from_slice(&self.scratch.best);
        }
        self.restart();
        self.scratch.contacts.tolerate();
    }

    /// Backs an invalid pose off towards the start, which is valid, no farther than it must.
    pub fn back_off(&mut self) {
        self.scratch.saved.copy_from_slice(&self.scratch.pose);
        let (mut valid, mut invalid) = (0.0, 1.0);
        for _ in 0..BISECTIONS {
            let share = 0.5 * (valid + invalid);
            self.move_from_start(share);
            *(if self.measure().is_valid() { &mut valid } else { &mut invalid }) = share;
        }
        self.move_from_start(valid);
    }

    /// Limits are convex, so they hold all along the way.
    fn move_from_start(&mut self, share: f64) {
        let Scratch { pose, start, saved, .. } = &mut *self.scratch;
        for (link, coordinates) in pose.iter_mut().enumerate() {
            *coordinates = start[link] + (saved[link] - start[link]) * share;
        }
    }
}
