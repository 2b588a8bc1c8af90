//! The search for a single pose: descents from the start and, if need be, from random poses.

use fastrand::Rng;

use super::step::{Miss, RIGID, STRAINING, Step};
use super::targets::Poles;
use super::{Scratch, Solve};

const MOST_ATTEMPTS: usize = 48;
const MOST_STEPS: usize = 30;
/// The attempts that [`Mode::Quality`](crate::ik::Mode::Quality) makes even when the goals are met.
pub(super) const QUALITY_ATTEMPTS: usize = 24;
/// The first steps ignore contacts, which is cheap and lets a limb get to the far side of the body. Every
/// other restart does not, to find the poses that stay on the near side.
const BLIND_STEPS: usize = 4;
/// Until a limb points roughly at its goal, its pole would turn it the wrong way.
const POLE_FREE_STEPS: usize = 2;
/// The goals' compliance halves from this with every step, while that of contacts falls by four until the
/// two meet.
const FIRST_COMPLIANCE: f64 = 1e-2;
const MEETING_COMPLIANCE: f64 = 3e-5;
/// A descent ends once no coordinate moves this far. Settling changes the deviation to second order only.
const STILL: f64 = 0.06;
/// A descent that stalls this often in a row, farther than `HOPELESS` from its goals, is abandoned.
const MOST_STALLS: usize = 4;
const HOPELESS: f64 = 3e-3;
/// Of two poses that both miss, one is not preferred for being this much nearer.
const NEGLIGIBLE: f64 = 1e-3;
/// A goal this far from its handle gets its limb pre-bent in full.
const FULL_JOURNEY: f64 = 0.02;

impl Solve<'_> {
    /// Descends until the goals are met and at least `least_attempts` have been made; keeps the best pose.
    pub fn cold(&mut self, least_attempts: usize) -> Miss {
        self.involve(FULL_JOURNEY);
        self.scratch.attractor.copy_from_slice(&self.scratch.kinematics.input);
        let mut best = (self.descend(BLIND_STEPS), self.deviation());
        // The seed is fixed, so that equal inputs give equal poses.
        let mut rng = Rng::with_seed(1);
        for attempt in 1..MOST_ATTEMPTS {
            if best.0.is_solved() && attempt >= least_attempts {
                break;
            }
            self.scratch.best.copy_from_slice(&self.scratch.pose);
            self.scatter(&mut rng, best.0.is_solved() || attempt % 4 == 0);
            let tried = (self.descend(if attempt % 2 == 1 { BLIND_STEPS } else { 0 }), self.deviation());
            if is_better(tried, best) {
                best = tried;
            } else {
                self.scratch.pose.copy_from_slice(&self.scratch.best);
            }
        }
        if best.0.is_solved() {
            return best.0;
        }
        let restarted = self.strain(best.0);
        // Stiff steps after a goal that cannot be met wind the limbs up. Gentle ones often get as near.
        self.scratch.rival.copy_from_slice(&self.scratch.pose);
        self.restart();
        let carried = self.live();
        let gentle = self.strain(carried);
        let is_as_near = gentle.squares.sqrt() < 1.015 * restarted.squares.sqrt() + NEGLIGIBLE;
        if gentle.is_valid() && (is_as_near && !restarted.is_solved() || !restarted.is_valid()) {
            return gentle;
        }
        self.scratch.pose.copy_from_slice(&self.scratch.rival);
        restarted
    }

    /// Takes the pose as near as it gets to goals that are out of reach, where a descent is cut short.
    fn strain(&mut self, before: Miss) -> Miss {
        self.scratch.best.copy_from_slice(&self.scratch.pose);
        self.scratch.attractor.copy_from_slice(&self.scratch.kinematics.input);
        self.forget_forces();
        for index in 0..MOST_STEPS {
            self.measure();
            let compliance = (1e-3 * 0.6_f64.powi(index as i32)).max(1e-5);
            let contact_compliance = 1e-3 * compliance;
            self.step(&Step {
                compliance,
                contact_compliance,
                posture: 1.0,
                damping: 0.0,
                curvature: STRAINING,
                trust: 0.1,
                poles: Poles::Aimed,
                ..Step::PROJECTION
            });
        }
        let miss = self.settle(&Step::PROJECTION);
        if miss.is_valid() && miss.squares < before.squares || !before.is_valid() {
            return miss;
        }
        self.scratch.pose.copy_from_slice(&self.scratch.best);
        before
    }

    /// Stiffens the goals step by step against the pull of the input pose. Contacts start softer still, so
    /// that a limb can cross the body on its way.
    fn descend(&mut self, blind_steps: usize) -> Miss {
        self.forget_forces();
        self.scratch.contacts.clear();
        let mut miss = if blind_steps > 0 { self.measure_goals() } else { self.measure() };
        // Nothing but the descent aims a pole, which holds only once the goals are stiff.
        let soft_end =
            if self.pursued().any(|target| target.has_pole()) { MEETING_COMPLIANCE } else { f64::INFINITY };
        let (mut compliance, mut stalls) = (FIRST_COMPLIANCE, 0);
        for index in 0..MOST_STEPS {
            let age = index as f64;
            let moved = self.step(&Step {
                compliance,
                contact_compliance: compliance * (compliance / MEETING_COMPLIANCE).max(1.0),
                posture: 1.0,
                damping: 0.0,
                even_damping: 0.02,
                trust: 1.5 / (1.0 + 0.05 * age),
                pre_bend: (2.0 - age).max(0.0),
                poles: if index < POLE_FREE_STEPS { Poles::Ignored } else { Poles::Aimed },
                tolerance: 0.5 * miss.worst.clamp(0.002, 0.1),
                ..Step::PROJECTION
            });
            let before = miss;
            miss = if index + 1 < blind_steps { self.measure_goals() } else { self.measure() };
            let merit = |miss: Miss| miss.squares + miss.overlap.powi(2);
            let stalled =
                index > blind_steps + 4 && miss.worst > HOPELESS && merit(miss) > 0.9 * merit(before);
            stalls = if stalled { stalls + 1 } else { 0 };
            if stalls == MOST_STALLS || compliance < soft_end && moved < STILL {
                break;
            }
            compliance = (compliance * 0.5).max(RIGID);
        }
        self.settle(&Step::PROJECTION)
    }

    /// Draws new angles for the chains that missed by most or, `at_random`, for about half of all chains.
    fn scatter(&mut self, rng: &mut Rng, at_random: bool) {
        let worst = self.measure_goals().worst;
        let Scratch { kinematics, targets, pose, .. } = &mut *self.scratch;
        for target in targets.iter().filter(|target| target.pursued) {
            if if at_random { rng.bool() } else { target.error() < 0.3 * worst } {
                continue;
            }
            for link in kinematics.lineage(target.anchor.link) {
                let draw = |least: f64, greatest: f64, input: f64| match greatest - least {
                    span if span.is_finite() => least + rng.f64() * span,
                    _ => input + rng.f64() - 0.5,
                };
                pose[link] = kinematics.least[link].zip_zip_map(
                    &kinematics.greatest[link],
                    &kinematics.input[link],
                    draw,
                );
            }
        }
        kinematics.confine(self.model, pose);
    }

    /// The squared, weighted distance of the pose from the input.
    fn deviation(&self) -> f64 {
        let changes =
            self.scratch.pose.iter().zip(&self.scratch.kinematics.input).map(|(now, input)| now - input);
        changes
            .zip(&self.model.freedoms)
            .map(|(change, freedom)| change.component_mul(&change).dot(&freedom.stiffness))
            .sum()
    }
}

/// Of two poses that miss by about as much, the one with the lesser deviation is better.
fn is_better((miss, deviation): (Miss, f64), (other, other_deviation): (Miss, f64)) -> bool {
    let rank = |miss: Miss| (miss.is_valid(), miss.is_solved());
    if rank(miss) != rank(other) {
        return rank(miss) > rank(other);
    }
    let as_near = miss.is_solved() || miss.squares <= other.squares;
    as_near && deviation < other_deviation || !miss.is_solved() && miss.squares < 0.97 * other.squares
}
