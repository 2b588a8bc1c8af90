//! The search for a single pose, by multi-start local optimisation: it descends from the start pose and, if that
//! fails, from random ones. Each descent is a penalty continuation, which stiffens the goals step by step.

use fastrand::Rng;

use super::scratch::Scratch;
use super::search::{Residuals, Solve};
use super::step::{OUT_OF_REACH_CURVATURE, RIGID, Step};
use super::targets::Poles;

/// More descents solve a few more hard problems, and make a goal that is out of reach slower.
const MAX_ATTEMPTS: usize = 48;
/// The descents for goals that no pose can reach. More find a nearer pose now and then, on the other side of the body.
const UNREACHABLE_ATTEMPTS: usize = 4;
/// The steps of one descent. More rescue slow descents, which a restart often does sooner.
const MAX_STEPS: usize = 30;
/// The descents that [`Mode::Quality`](crate::ik::Mode::Quality) makes even when the goals are met. More find a pose
/// nearer to the input, in proportionally more time.
pub(super) const QUALITY_ATTEMPTS: usize = 24;
/// The multiple of the usual budget of work that it has for them.
pub(super) const QUALITY_BUDGET: f64 = 4.0;
/// The first steps ignore contacts, which is cheap and lets a limb pass to the far side of the body. With more, limbs
/// end too deep inside it. Every second restart has none, to find the poses that stay on the near side.
const CONTACT_FREE_STEPS: usize = 4;
/// The first steps ignore poles, which would turn a limb the wrong way until it points roughly at its goal.
const POLE_FREE_STEPS: usize = 2;
/// The goals' compliance starts here and halves with each step. A softer start stays nearer to the input pose, and
/// takes more steps.
const FIRST_COMPLIANCE: f64 = 1e-2;
/// Contacts start softer than goals and stiffen twice as fast, until both reach this compliance. A lower value lets
/// limbs cross the body for longer, and leaves fewer steps to push them out.
const MEETING_COMPLIANCE: f64 = 3e-5;
/// A descent's trust radius is `FIRST_TRUST / (1 + TRUST_DECAY · step)`. Long steps cross the range of a joint
/// quickly, and short ones keep the linearisation accurate near the end.
const FIRST_TRUST: f64 = 1.5;
const TRUST_DECAY: f64 = 0.05;
/// A descent has converged once no coordinate moves this far. Less costs steps, and brings the pose nearer to the
/// input only to second order.
const CONVERGED: f64 = 0.06;
/// A step stalls if it leaves more than this fraction of the squared error, while a goal is further away than
/// `STALL_DISTANCE`. After `MAX_STALLS` in a row the descent is abandoned. Stricter values restart sooner, and give up
/// some descents that would have arrived.
const STALL_RATIO: f64 = 0.9;
const STALL_DISTANCE: f64 = 3e-3;
const MAX_STALLS: usize = 4;
/// Among poses that miss, one that is further from the input must cut the squared error to this fraction. A value
/// nearer to 1 accepts contorted poses for tiny gains.
const MIN_IMPROVEMENT: f64 = 0.97;
/// The live schedule's more natural pose is kept if its error is at most this factor, plus this distance, above the
/// restarts' best. Larger values give up reach for a calmer pose.
const LIVE_ERROR_FACTOR: f64 = 1.015;
const LIVE_ERROR_MARGIN: f64 = 1e-3;
/// A restart randomises the chains whose error is at least this fraction of the largest. A lower value also discards
/// chains that were nearly right.
const RESTART_ERROR_RATIO: f64 = 0.3;
/// A restart draws from the whole range of a chain whose goal is this far from its handle in the input pose, and from
/// proportionally less for a nearer goal. With less, a goal that is nearly met may get a distant pose.
const FULL_RESTART_ERROR: f64 = 0.1;
/// A goal this far from its handle has its limb pre-bent in full. Less makes small moves bend a straight limb
/// visibly, and more leaves it stuck straight.
const FULL_ACTIVATION_ERROR: f64 = 0.02;
/// On the way to a goal that is out of reach, the compliance starts at the first value, is multiplied by the second
/// with each step, and stops at the third. Stiffer values get nearer, and make the steps oscillate.
const APPROACH_FIRST_COMPLIANCE: f64 = 1e-3;
const APPROACH_STIFFENING: f64 = 0.6;
const APPROACH_MIN_COMPLIANCE: f64 = 1e-5;
/// The contacts' compliance there, relative to the goals'. With more, a distant goal drags limbs into the body.
const APPROACH_CONTACT_RATIO: f64 = 1e-3;
/// The trust radius there. More arrives in fewer steps, and overshoots from side to side.
const APPROACH_TRUST: f64 = 0.1;
/// A descent's [`Step::uniform_damping`]. With less, light joints swing wildly; with more, they converge slowly.
const DESCENT_DAMPING: f64 = 0.02;
/// A descent solves each programme to half of its error, after clamping that to this range. Lower values give more
/// exact steps, which cost more iterations.
const DESCENT_TOLERANCE: [f64; 2] = [0.002, 0.1];
/// The first steps with contacts raise the error, so this many never count as stalls. More delay a restart.
const CONTACT_GRACE_STEPS: usize = 4;
/// One restart in this many picks its chains at random, which frees a limb that another is blocking. A lower value
/// discards more chains that were right.
const RANDOM_RESTART_PERIOD: usize = 4;

impl Solve<'_> {
    /// Descends until the goals are met and at least `min_attempts` have been made, or until this multiple of the
    /// budget is spent. Keeps the best pose.
    pub fn cold(&mut self, min_attempts: usize, budget: f64) -> Residuals {
        self.activate(FULL_ACTIVATION_ERROR);
        self.scratch.posture_target.copy_from_slice(&self.scratch.kinematics.input);
        let mut best = (self.descend(CONTACT_FREE_STEPS), self.deviation());
        // The seed is fixed, so that equal inputs give equal poses.
        let mut rng = Rng::with_seed(1);
        for attempt in 1..MAX_ATTEMPTS {
            let is_done = match best.0.is_solved() {
                true => attempt >= min_attempts,
                false => {
                    attempt >= UNREACHABLE_ATTEMPTS.max(min_attempts) && self.misses_only_the_unreachable()
                }
            };
            if is_done || !self.is_within(budget) {
                break;
            }
            self.scratch.best.copy_from_slice(&self.scratch.pose);
            self.randomise(&mut rng, best.0.is_solved() || attempt % RANDOM_RESTART_PERIOD == 0);
            let tried =
                (self.descend(if attempt % 2 == 1 { CONTACT_FREE_STEPS } else { 0 }), self.deviation());
            if is_better(tried, best) {
                best = tried;
            } else {
                self.scratch.pose.copy_from_slice(&self.scratch.best);
            }
        }
        if best.0.is_solved() {
            return best.0;
        }
        let restarted = self.approach_unreachable(best.0);
        // Stiff steps towards a goal that cannot be met twist the limbs. The live schedule's damped steps often get as
        // near, with a more natural pose.
        self.scratch.alternative.copy_from_slice(&self.scratch.pose);
        self.restart();
        let live = self.live();
        let from_live = self.approach_unreachable(live);
        let is_as_near =
            from_live.squares.sqrt() < LIVE_ERROR_FACTOR * restarted.squares.sqrt() + LIVE_ERROR_MARGIN;
        if from_live.is_valid() && (is_as_near && !restarted.is_solved() || !restarted.is_valid()) {
            return from_live;
        }
        self.scratch.pose.copy_from_slice(&self.scratch.alternative);
        restarted
    }

    /// Converges on goals that are out of reach, which a descent abandons early. The steps are short, and the
    /// compliance stays well above rigid, because such a goal pulls hard enough to make longer steps oscillate.
    fn approach_unreachable(&mut self, before: Residuals) -> Residuals {
        self.scratch.best.copy_from_slice(&self.scratch.pose);
        self.scratch.posture_target.copy_from_slice(&self.scratch.kinematics.input);
        self.reset_multipliers();
        for index in 0..MAX_STEPS {
            self.measure();
            let compliance = (APPROACH_FIRST_COMPLIANCE * APPROACH_STIFFENING.powi(index as i32))
                .max(APPROACH_MIN_COMPLIANCE);
            let contact_compliance = APPROACH_CONTACT_RATIO * compliance;
            self.step(&Step {
                compliance,
                contact_compliance,
                posture: 1.0,
                damping: 0.0,
                curvature: OUT_OF_REACH_CURVATURE,
                trust_radius: APPROACH_TRUST,
                poles: Poles::Aimed,
                ..Step::PROJECTION
            });
        }
        let residuals = self.settle(&Step::PROJECTION);
        if residuals.is_valid() && residuals.squares < before.squares || !before.is_valid() {
            return residuals;
        }
        self.scratch.pose.copy_from_slice(&self.scratch.best);
        before
    }

    /// Stiffens the goals step by step against the pull of the input pose. Contacts start softer still, so
    /// that a limb can cross the body on its way.
    fn descend(&mut self, contact_free_steps: usize) -> Residuals {
        self.reset_multipliers();
        self.scratch.contacts.clear();
        let mut residuals = if contact_free_steps > 0 { self.measure_goals() } else { self.measure() };
        // Settling does not aim poles, so with a pole the descent must go on until the goals are stiff.
        let soft_end =
            if self.enabled().any(|target| target.has_pole()) { MEETING_COMPLIANCE } else { f64::INFINITY };
        let (mut compliance, mut stalls) = (FIRST_COMPLIANCE, 0);
        for index in 0..MAX_STEPS {
            let age = index as f64;
            let moved = self.step(&Step {
                compliance,
                contact_compliance: compliance * (compliance / MEETING_COMPLIANCE).max(1.0),
                posture: 1.0,
                damping: 0.0,
                uniform_damping: DESCENT_DAMPING,
                trust_radius: FIRST_TRUST / (1.0 + TRUST_DECAY * age),
                pre_bend: (2.0 - age).max(0.0),
                poles: if index < POLE_FREE_STEPS { Poles::Ignored } else { Poles::Aimed },
                tolerance: 0.5 * residuals.worst.clamp(DESCENT_TOLERANCE[0], DESCENT_TOLERANCE[1]),
                ..Step::PROJECTION
            });
            let before = residuals;
            residuals = if index + 1 < contact_free_steps { self.measure_goals() } else { self.measure() };
            let merit = |residuals: Residuals| residuals.squares + residuals.overlap.powi(2);
            let stalled = index > contact_free_steps + CONTACT_GRACE_STEPS
                && residuals.worst > STALL_DISTANCE
                && merit(residuals) > STALL_RATIO * merit(before);
            stalls = if stalled { stalls + 1 } else { 0 };
            if stalls == MAX_STALLS || compliance < soft_end && moved < CONVERGED {
                break;
            }
            compliance = (compliance * 0.5).max(RIGID);
        }
        self.settle(&Step::PROJECTION)
    }

    /// Draws new angles for the chains that missed by most or, `at_random`, for about half of all chains.
    fn randomise(&mut self, rng: &mut Rng, at_random: bool) {
        let worst = self.measure_goals().worst;
        let Scratch { kinematics, targets, pose, .. } = &mut *self.scratch;
        for target in targets.iter().filter(|target| target.enabled) {
            if if at_random { rng.bool() } else { target.error() < RESTART_ERROR_RATIO * worst } {
                continue;
            }
            let spread = (target.initial_error_length() / FULL_RESTART_ERROR).min(1.0);
            for link in kinematics.path_to_root(target.anchor.link) {
                let draw = |min: f64, max: f64, input: f64| match max - min {
                    span if span.is_finite() => min + rng.f64() * span,
                    _ => input + rng.f64() - 0.5,
                };
                let input = &kinematics.input[link];
                let drawn = kinematics.min[link].zip_zip_map(&kinematics.max[link], input, draw);
                pose[link] = input.lerp(&drawn, spread);
            }
        }
        kinematics.clamp_to_limits(self.model, pose);
    }

    fn deviation(&self) -> f64 {
        self.deviation_from(&self.scratch.kinematics.input)
    }
}

/// Of two poses that miss by about as much, the one with the lesser deviation is better.
fn is_better((residuals, deviation): (Residuals, f64), (other, other_deviation): (Residuals, f64)) -> bool {
    let rank = |residuals: Residuals| (residuals.is_valid(), residuals.is_solved());
    if rank(residuals) != rank(other) {
        return rank(residuals) > rank(other);
    }
    let as_near = residuals.is_solved() || residuals.squares <= other.squares;
    as_near && deviation < other_deviation
        || !residuals.is_solved() && residuals.squares < MIN_IMPROVEMENT * other.squares
}
