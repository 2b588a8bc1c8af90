//! One solve of a drag: a monotone descent from the last pose, no further than a given distance.
//!
//! ```text
//! energy = ½ Σ stiffness · (angle − posture target)²  +  Σ Huber loss of each goal's error
//! ```
//!
//! The energy depends on the goals and the input, but not on the last pose, and a pose is accepted only if it is free of
//! overlap and has clearly less energy. So while the goals are still, the pose cannot cycle, and comes to rest. This is
//! a trust-region method with an exact penalty as its merit function and second-order corrections (Nocedal and Wright,
//! "Numerical Optimization", sections 15.6 and 18.5).
//!
//! A descent can be trapped on the wrong side of the body. The limb then lets go of its goal, and unwinds towards the
//! pose of a plain solve until the energy is nearly as low as there.

use super::kinematics::Anchor;
use super::scratch::Scratch;
use super::search::{FRAME_BUDGET, Solve};
use super::step::{RIGID, Step};
use super::targets::Poles;
use crate::math::Affine;
use crate::skeleton::Transform;

/// The hardest that a goal pulls. With less, stiff joints hold a handle short of a goal that it could reach. With more,
/// the body contorts for the last millimetres towards one that it cannot.
const MAX_FORCE: f64 = 200.0;
/// The energy that a solve must gain, or the pose stays. Less leaves the pose nearer to the optimum, and lets it creep
/// for longer.
const MIN_GAIN: f64 = 2e-3;
/// The same while a limb unwinds, when no goal pulls. With more, a light joint stops before the limb is free.
const MIN_UNWINDING_GAIN: f64 = 1e-5;
/// A pose is trapped if it is worse than the plain one by as much as missing a goal by this distance. With less, a limb
/// that merely lags leaves its goal.
const TRAPPED: f64 = 0.05;
/// The steps' [`Step::uniform_damping`]. With less, light joints overshoot; with more, they converge slowly.
const DAMPING: f64 = 0.1;
/// The most rounds of a solve. More arrive sooner after a goal has jumped.
const MAX_ROUNDS: usize = 16;
/// A round is a step and up to this many corrections, each with `CORRECTION_TRUST` times the trust radius of the one
/// before. With fewer, more rounds end in an overlap and are rejected.
const CORRECTIONS: usize = 3;
const CORRECTION_TRUST: f64 = 0.3;
/// The trust radius stays in this range. With a higher top, steps overshoot more than corrections can mend. With a
/// lower bottom, more rounds are spent on motion that cannot be seen.
const TRUST: [f64; 2] = [1e-4, 0.2];
/// The first trust radius moves a point at this distance as far as is allowed. With less, the first rounds move too far
/// and are rejected; with more, the pose needs more of them.
const FIRST_LEVER: f64 = 0.4;
/// A rejected round multiplies the trust radius by the first factor, and an accepted one by the second.
const SHRINK: f64 = 0.3;
const GROW: f64 = 1.5;
/// A turn counts as the motion of a point this far from its axis, so that a bone cannot spin about itself at once.
const TURN_RADIUS: f64 = 0.1;
/// A goal this far from its handle in the input pose draws its limb towards `BENDING` times its pre-bend. With less
/// bending a straight limb is slow to fold, and with more the shoulder shrugs to keep the elbow bent.
const FULL_ACTIVATION_ERROR: f64 = 0.1;
const BENDING: f64 = 0.5;

/// What one solve of a drag may do.
#[derive(Debug, Clone, Copy)]
pub(in crate::ik) struct Follow<'a> {
    /// The furthest that any part may move from the last pose, in the rig's units.
    pub max_move: f64,
    /// What a solve without history gives, if that is known.
    pub plain: Option<Plain<'a>>,
}

/// The result of a solve without history.
#[derive(Debug, Clone, Copy)]
pub(in crate::ik) struct Plain<'a> {
    pub pose: &'a [Transform],
    pub has_reached: bool,
    /// Whether the drag stays near this pose, in place of the input.
    pub is_preferred: bool,
}

impl Solve<'_> {
    /// `alternative` must hold the coordinates of the plain pose, if there is one. `nodes` are the
    /// origins of the model's nodes. It allocates.
    pub fn follow(&mut self, follow: &Follow, nodes: &[Anchor]) {
        self.activate(FULL_ACTIVATION_ERROR);
        match follow.plain.filter(|plain| plain.is_preferred) {
            Some(_) => self.scratch.posture_target.copy_from_slice(&self.scratch.alternative),
            None => self.set_posture_target(0.0, BENDING),
        }
        // The goals that count least must still be able to move their limbs.
        let max_force =
            MAX_FORCE * self.enabled().fold(1.0, |most, target| target.compliance_factor.max(most)).sqrt();
        let mut min_gain = MIN_GAIN;
        if follow.plain.is_some_and(|plain| plain.has_reached) && self.is_trapped(max_force) {
            min_gain = MIN_UNWINDING_GAIN;
            self.scratch.posture_target.copy_from_slice(&self.scratch.alternative);
            self.enabled().for_each(|target| target.enabled = false);
        }
        let base = Step {
            max_force,
            posture: 1.0,
            damping: 0.0,
            uniform_damping: DAMPING,
            poles: Poles::Aimed,
            ..Step::PROJECTION
        };
        let max_move = follow.max_move / self.model.length;
        self.restart();
        let start_frames: Vec<_> = self.scratch.kinematics.links.iter().map(|link| link.frame).collect();
        self.scratch.best.copy_from_slice(&self.scratch.pose);
        let first = self.energy(max_force);
        let (mut least, mut trust_radius) = (first, (max_move / FIRST_LEVER).min(TRUST[1]));
        for _ in 0..MAX_ROUNDS {
            let (stepped, is_valid) = self.round(&Step { trust_radius, ..base });
            let (energy, moved) = (self.energy(max_force), self.displacement(nodes, &start_frames));
            if is_valid && energy < least && moved <= max_move {
                self.scratch.best.copy_from_slice(&self.scratch.pose);
                let gain = std::mem::replace(&mut least, energy) - energy;
                if gain < min_gain && stepped < 0.5 * trust_radius || moved > 0.8 * max_move {
                    break;
                }
                trust_radius = (GROW * trust_radius).min(TRUST[1]);
            } else {
                self.scratch.pose.copy_from_slice(&self.scratch.best);
                self.measure();
                trust_radius = SHRINK * stepped;
            }
            // A solve that ran out of budget before it gained anything would pass for one at rest.
            if trust_radius < TRUST[0] || first - least >= min_gain && !self.is_within(FRAME_BUDGET) {
                break;
            }
        }
        if first - least < min_gain {
            self.restart();
        }
    }

    /// Whether the start pose has much more energy than the plain one.
    fn is_trapped(&mut self, max_force: f64) -> bool {
        self.scratch.pose.copy_from_slice(&self.scratch.alternative);
        self.measure_goals();
        let plain = self.energy(max_force);
        self.restart();
        self.energy(max_force) > plain + max_force * TRAPPED
    }

    /// A step and its corrections. Returns the step's largest change of a coordinate, and whether the pose is valid.
    fn round(&mut self, first: &Step) -> (f64, bool) {
        let stepped = self.step(first);
        let (mut residuals, mut trust_radius) = (self.measure(), stepped);
        for index in 0..CORRECTIONS {
            if residuals.is_solved() || residuals.is_valid() && index + 1 == CORRECTIONS {
                break;
            }
            trust_radius *= CORRECTION_TRUST;
            self.step(&Step { trust_radius, ..*first });
            residuals = self.measure();
        }
        (stepped, residuals.is_valid())
    }

    /// The energy of the pose that was last measured.
    fn energy(&self, max_force: f64) -> f64 {
        let Scratch { kinematics, targets, posture_target, .. } = &*self.scratch;
        let losses = targets
            .iter()
            .filter(|target| target.enabled)
            .map(|target| target.loss(kinematics, (RIGID, max_force)));
        0.5 * self.deviation_from(posture_target) + losses.sum::<f64>()
    }

    /// The furthest that a node, a handle or a body has moved from the start pose.
    fn displacement(&self, nodes: &[Anchor], start_frames: &[Affine]) -> f64 {
        let Scratch { kinematics, targets, contacts, .. } = &*self.scratch;
        let turns = kinematics.links.iter().zip(start_frames).map(|(link, start)| {
            TURN_RADIUS * (link.frame.linear - start.linear).norm() * std::f64::consts::FRAC_1_SQRT_2
        });
        let points =
            nodes.iter().copied().chain(targets.iter().map(|target| target.anchor)).chain(contacts.centres());
        let moves = points.map(|at| (kinematics.locate(&at) - start_frames[at.link].apply(&at.local)).norm());
        turns.chain(moves).fold(0.0, f64::max)
    }
}
