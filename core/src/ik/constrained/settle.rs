//! Turns a nearly good pose into an exact one, and any pose into one without overlap, by Gauss-Newton projection onto
//! the constraints.

use super::scratch::Scratch;
use super::search::{Residuals, Solve};
use super::step::Step;

/// The steps allowed for meeting the goals. A projection that needs more rarely succeeds.
const GOAL_STEPS: usize = 12;
/// The steps allowed for clearing overlaps alone. It has more, because failing there leaves no valid pose.
const CLEARING_STEPS: usize = 30;
/// A step that leaves more than this fraction of the error is a setback, which shrinks the trust region by
/// `SHRINK`. A projection ends after `MAX_SETBACKS`, or a quarter of its steps if that is more. Stricter values save
/// time on goals that cannot be met, and give up some that could.
const SLOW: f64 = 0.8;
const SHRINK: f64 = 0.6;
const MAX_SETBACKS: usize = 3;
/// A limb that is caught in the body is tried again from these fractions of the way to its neutral pose. Small ones
/// come first, because they stay nearest to the input.
const RETREATS: [f64; 4] = [0.1, 0.25, 0.5, 1.0];
/// The compliances through which contacts stiffen against the pull of the start pose. With fewer, a limb is pushed
/// out further than it must be.
const EASING_OUT: [f64; 6] = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7];
/// An overlap that cannot be cleared must shrink to this fraction, or the input pose is kept. Nearer to 1, the
/// animator's pose is changed for no visible gain.
const MIN_OVERLAP_GAIN: f64 = 0.9;
/// The bisections with which a pose is backed off. Each halves the overshoot, and costs one search for contacts.
const BISECTIONS: usize = 12;
/// A projection solves each programme to this fraction of the error, which counts up to `MAX_TOLERATED_ERROR`. Lower
/// values give more exact steps, which cost more iterations.
const RELATIVE_TOLERANCE: f64 = 0.01;
const MAX_TOLERATED_ERROR: f64 = 0.01;
/// The trust radius while the start is cleared of overlaps. More frees a deep limb in fewer steps, and pushes it
/// further than it must go.
const CLEARING_TRUST: f64 = 0.2;

impl Solve<'_> {
    /// Meets the goals exactly if it can. If not, drops them, lowest priority first, until the rest are
    /// met and nothing overlaps.
    pub fn settle(&mut self, base: &Step) -> Residuals {
        let before = self.measure();
        self.scratch.saved.copy_from_slice(&self.scratch.pose);
        let residuals = self.project(base, GOAL_STEPS);
        if residuals.is_solved() {
            return residuals;
        }
        // If the error has not even halved, the goal is out of reach and the projection has only disturbed the pose.
        if residuals.squares > 0.5 * before.squares {
            self.scratch.pose.copy_from_slice(&self.scratch.saved);
        }
        while let Some(lowest) = self.enabled().map(|target| target.priority).min() {
            self.enabled().for_each(|target| target.enabled = target.priority > lowest);
            let steps = if self.enabled().next().is_some() { GOAL_STEPS } else { CLEARING_STEPS };
            self.scratch.saved.copy_from_slice(&self.scratch.pose);
            if self.project(base, steps).is_solved() {
                break;
            }
            self.scratch.pose.copy_from_slice(&self.scratch.saved);
        }
        let level = self.level;
        self.scratch.targets.iter_mut().for_each(|target| target.enabled = target.blend >= level);
        self.measure()
    }

    /// Takes minimum-norm steps until the enabled goals are met without overlap, or it is clear they will not be.
    pub fn project(&mut self, base: &Step, max_steps: usize) -> Residuals {
        let (mut residuals, mut setbacks, mut trust_radius) = (self.measure(), 0, base.trust_radius);
        self.reset_multipliers();
        for _ in 0..max_steps {
            if residuals.is_solved() || setbacks >= MAX_SETBACKS.max(max_steps / 4) {
                break;
            }
            let before = residuals.worst.max(residuals.overlap);
            let tolerance = base.tolerance.max(RELATIVE_TOLERANCE * before.min(MAX_TOLERATED_ERROR));
            let moved = self.step(&Step { trust_radius, tolerance, ..*base });
            residuals = self.measure();
            if residuals.worst.max(residuals.overlap) > SLOW * before {
                setbacks += 1;
                trust_radius = SHRINK * trust_radius.min(moved);
            }
        }
        residuals
    }

    /// Clears the start of overlaps, so that there is always a valid pose to fall back on. Those that
    /// cannot be cleared are tolerated from here on. No goal may be enabled.
    pub fn clear_start(&mut self) {
        let first = self.restart();
        if first.is_valid() {
            return;
        }
        let clearing = Step { trust_radius: CLEARING_TRUST, ..Step::PROJECTION };
        self.scratch.posture_target.copy_from_slice(&self.scratch.start);
        for contact_compliance in EASING_OUT {
            self.step(&Step { contact_compliance, posture: 1.0, damping: 0.0, ..clearing });
            self.measure();
        }
        let mut min = self.project(&clearing, CLEARING_STEPS).overlap;
        self.scratch.best.copy_from_slice(&self.scratch.pose);
        self.scratch.activation.fill(0.0);
        for retreat in RETREATS {
            if self.measure().is_valid() {
                break;
            }
            let Scratch { kinematics, contacts, pose, start, activation, .. } = &mut *self.scratch;
            contacts
                .overlapping_links()
                .for_each(|link| kinematics.path_to_root(link).for_each(|link| activation[link] = 1.0));
            for (link, coordinates) in pose.iter_mut().enumerate() {
                *coordinates = start[link] * (1.0 - retreat * activation[link]);
            }
            kinematics.clamp_to_limits(self.model, pose);
            let residuals = self.project(&clearing, CLEARING_STEPS);
            if residuals.is_valid() || residuals.overlap < 0.5 * min {
                min = residuals.overlap;
                self.scratch.best.copy_from_slice(&self.scratch.pose);
            }
        }
        if min < MIN_OVERLAP_GAIN * first.overlap || (Residuals { overlap: min, ..first }).is_valid() {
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
            let fraction = 0.5 * (valid + invalid);
            self.move_from_start(fraction);
            *(if self.measure().is_valid() { &mut valid } else { &mut invalid }) = fraction;
        }
        self.move_from_start(valid);
    }

    /// Interpolates from the start to the saved pose. Limits are convex, so they hold all along the way.
    fn move_from_start(&mut self, fraction: f64) {
        let Scratch { pose, start, saved, .. } = &mut *self.scratch;
        for (link, coordinates) in pose.iter_mut().enumerate() {
            *coordinates = start[link] + (saved[link] - start[link]) * fraction;
        }
    }
}
