//! Follows moving goals from the previous frame's pose: a warm-started solve, with a bound on how far each angle
//! moves in one frame.

use super::scratch::Scratch;
use super::search::{FRAME_BUDGET, Residuals, Solve};
use super::step::{OUT_OF_REACH_CURVATURE, Step};
use super::targets::{GOAL_TOLERANCE, Poles};

/// The most that an angle may move in a frame, beyond the animator's own change, while the goals move slowly. Less
/// is smoother, and lags sooner.
const STEP_BOUND: f64 = 0.14;
/// The same for brisk motion and for catching up. Any more shows as a pop.
const WIDE_STEP_BOUND: f64 = 0.24;
/// A damped trial step of this length marks brisk motion. Less uses the wider bound more often.
const BRISK_STEP: f64 = 0.1;
/// A trial step of this length marks a cut, where the bound grows to `CUT_FACTOR` times the step so that the pose
/// arrives at once. Less takes fast motion for cuts, and more lags after a real one.
const CUT_STEP: f64 = 0.3;
const CUT_FACTOR: f64 = 4.0;
/// The previous pose attracts this many times more than the input does. More is smoother, and returns to the
/// animation more slowly.
const INERTIA: f64 = 3.0;
/// A goal this far from its handle in the input pose has its limb pre-bent in full. Less bends limbs whose goals
/// hardly differ from the animation, and more lets them lock straight.
const FULL_ACTIVATION_ERROR: f64 = 0.05;
/// The `bending` of [`Solve::set_posture_target`]. With less, a knee that has straightened stays so while the foot
/// curls up in its place. More leaves limbs visibly bent.
const BENDING: f64 = 1.05;
/// The frames that are tracked on the spot before the first result. More leave less creep, and cost time once.
const SETTLING_FRAMES: usize = 16;
/// The steps of the usual frame: first towards the posture target, and then onto the goals. With fewer, more frames
/// need the careful schedule.
const QUICK_STEPS: usize = 2;
const PROJECTION_STEPS: usize = 6;
/// The steps of the careful schedule. More tremble less on a goal that is out of reach, and take longer.
const CAREFUL_STEPS: i32 = 12;
/// Folding a limb must cut the squared error to this fraction. Nearer to 1, a limb flickers between the two poses.
const MIN_FOLDING_GAIN: f64 = 0.95;
/// The compliance of the quick steps, and the lowest of the careful ones. More lets the posture term hold a handle
/// further from its goal, which leaves more for the projection.
const MIN_COMPLIANCE: f64 = 1e-6;
/// The careful schedule's compliance starts at the first value, and is multiplied by the second with each step. A
/// softer schedule trembles less, and lags more.
const CAREFUL_COMPLIANCE: f64 = 0.03;
const CAREFUL_STIFFENING: f64 = 0.35;
/// The compliance of the trial step. With less, a goal that needs a flip looks like fast motion.
const TRIAL_COMPLIANCE: f64 = 1e-2;
/// A limb that is caught straight is folded to this multiple of its pre-bend. More frees it more surely, and moves it
/// further.
const FOLDING: f64 = 2.0;
/// The contacts' compliance is this fraction of the goals', and at most the second value. Softer contacts let a goal
/// drag a limb into the body.
const CONTACT_RATIO: f64 = 0.3;
const MAX_CONTACT_COMPLIANCE: f64 = 3e-6;
/// Each programme is solved to this fraction of the error, which counts up to `MAX_TOLERATED_ERROR`, but no finer
/// than `MIN_TOLERANCE`. Lower values give more exact steps, which cost more iterations.
const RELATIVE_TOLERANCE: f64 = 0.02;
const MAX_TOLERATED_ERROR: f64 = 0.1;
const MIN_TOLERANCE: f64 = 1e-5;
/// While goals that are missed hold still, a frame must cut the sum of their errors by this much, or the pose stays.
/// Less ends nearer to them, and creeps for longer.
const MIN_PROGRESS: f64 = 1e-4;
/// Distances that differ by less than this are the same.
const ROUNDING: f64 = 1e-9;

/// How near a pose is to its goals.
#[derive(Default)]
struct Progress {
    /// The largest distance from a goal.
    distance: f64,
    /// The weighted sum of the errors.
    errors: f64,
    /// The number of goals that are met.
    met: usize,
}

impl Solve<'_> {
    /// Solves the first frame. Tracking prefers slightly different poses from a cold solve, and would creep towards one
    /// over the next frames, so that is done here.
    pub fn begin_tracking(&mut self) -> Residuals {
        let cold = self.cold(1, FRAME_BUDGET);
        if !cold.is_solved() {
            return cold;
        }
        for _ in 0..SETTLING_FRAMES {
            self.scratch.start.copy_from_slice(&self.scratch.pose);
            let first = self.restart();
            if !self.track(first, 0.0).is_solved() {
                return self.restart();
            }
        }
        self.measure()
    }

    /// `lag` is how far the previous frame stayed from its goals.
    pub fn track(&mut self, first: Residuals, lag: f64) -> Residuals {
        let start = self.progress();
        self.activate(FULL_ACTIVATION_ERROR);
        self.set_posture_target(0.0, BENDING);
        let Scratch { posture_target, start: previous, bound_centre, .. } = &mut *self.scratch;
        bound_centre.copy_from_slice(previous);
        for (posture_target, previous) in posture_target.iter_mut().zip(&*previous) {
            *posture_target = previous.lerp(posture_target, (1.0 + INERTIA).recip());
        }
        let bounded = Step { trust_radius: STEP_BOUND, bound: STEP_BOUND, ..Step::PROJECTION };
        let mut residuals = first;
        for _ in 0..QUICK_STEPS {
            self.step(&Step {
                trust_radius: 0.5 * STEP_BOUND,
                ..following(MIN_COMPLIANCE, residuals, &bounded)
            });
            residuals = self.measure();
        }
        residuals = self.project(&bounded, PROJECTION_STEPS);
        if residuals.is_solved() {
            return residuals;
        }
        residuals = self.track_carefully(lag);
        // If the start is as far from the goals as the last frame ended, they have not moved. A pose that gets no
        // nearer to them would only tremble.
        self.measure_goals();
        let end = self.progress();
        let is_still = (start.distance - lag).abs() < ROUNDING;
        if is_still && end.met <= start.met && end.errors > start.errors - MIN_PROGRESS {
            return self.restart();
        }
        residuals
    }

    fn progress(&mut self) -> Progress {
        self.enabled().fold(Progress::default(), |sum, target| Progress {
            distance: sum.distance.max(target.offset.norm()),
            errors: sum.errors + target.error() / target.compliance_factor.sqrt(),
            met: sum.met + usize::from(target.error() <= GOAL_TOLERANCE),
        })
    }

    /// For goals that moved fast or are out of reach, where stiff steps would overshoot and tremble.
    fn track_carefully(&mut self, lag: f64) -> Residuals {
        // A well damped trial step measures how far the goals have moved: unlike the exact solution, it stays short
        // when reaching them takes a flip. Error that is left over from the previous frame does not count as motion.
        let error = self.restart().worst;
        let new_fraction = (error - lag).abs() / error.max(lag).max(f64::MIN_POSITIVE);
        let needed = self.step(&Step { compliance: TRIAL_COMPLIANCE, trust_radius: 1.0, ..Step::PROJECTION });
        let bound = match needed {
            _ if needed * new_fraction > CUT_STEP => CUT_FACTOR * needed,
            BRISK_STEP.. => WIDE_STEP_BOUND,
            _ => STEP_BOUND,
        };
        let bounded = Step { bound, curvature: OUT_OF_REACH_CURVATURE, ..Step::PROJECTION };
        let plain = self.stiffen(&bounded, 0.0);
        if plain.is_solved() {
            return plain;
        }
        // A limb may be caught straight. If folding it does not help, the goal is out of its reach.
        self.scratch.best.copy_from_slice(&self.scratch.pose);
        let folded = self.stiffen(&bounded, FOLDING);
        if folded.is_valid() && folded.squares < MIN_FOLDING_GAIN * plain.squares {
            return folded;
        }
        self.scratch.pose.copy_from_slice(&self.scratch.best);
        plain
    }

    /// A penalty continuation from the start pose, within the bound of `bounded`.
    fn stiffen(&mut self, bounded: &Step, pre_bend: f64) -> Residuals {
        let mut residuals = self.restart();
        for index in 0..CAREFUL_STEPS {
            let compliance = (CAREFUL_COMPLIANCE * CAREFUL_STIFFENING.powi(index)).max(MIN_COMPLIANCE);
            let pre_bend = if index < CAREFUL_STEPS / 2 { pre_bend } else { 0.0 };
            self.step(&Step {
                pre_bend,
                trust_radius: 0.5 * bounded.bound,
                ..following(compliance, residuals, bounded)
            });
            residuals = self.measure();
        }
        self.settle(bounded)
    }
}

/// A step towards the goals that is also pulled towards the previous frame and the input.
fn following(compliance: f64, residuals: Residuals, base: &Step) -> Step {
    Step {
        compliance,
        contact_compliance: (CONTACT_RATIO * compliance).min(MAX_CONTACT_COMPLIANCE),
        posture: 1.0 + INERTIA,
        damping: 0.0,
        poles: Poles::Aimed,
        tolerance: (RELATIVE_TOLERANCE * residuals.worst.min(MAX_TOLERATED_ERROR)).max(MIN_TOLERANCE),
        ..*base
    }
}
