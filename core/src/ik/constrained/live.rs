//! A pose that depends continuously on the goals, without history.
//!
//! The nearest pose does not: it jumps wherever two local optima trade places, and a solver that runs to convergence
//! jumps wherever its descent bifurcates. So this is a continuation (homotopy) method with a fixed schedule. It moves
//! each goal from where the input pose has its handle to where it should be, in a fixed number of damped steps, each
//! of which is a continuous map. Limbs are kept away from straightness and from their limits, where the bifurcations
//! are.

use super::search::{Residuals, Solve};
use super::step::{OUT_OF_REACH_CURVATURE, Step};
use super::targets::Poles;

/// A goal this far from its handle in the input pose has its limb centred and bent in full. Less makes the limb move
/// visibly for a small drag, and more leaves it near a singular pose.
const FULL_ACTIVATION_ERROR: f64 = 0.3;
/// The arguments of [`Solve::set_posture_target`]. More of either gives fewer pops, and a pose less like the input.
const CENTRING: f64 = 0.4;
const BENDING: f64 = 2.0;
/// The steps of each phase. More follow the goals more closely and pop less, and every solve pays for them.
const CARRYING_STEPS: u32 = 10;
const RELAXING_STEPS: u32 = 4;
const AIMING_STEPS: u32 = 8;
const CLOSING_STEPS: u32 = 4;
/// The goals have gone `progress` to this power of their way. Below 1, it leaves more steps for the end of the way,
/// where contacts are likeliest.
const PATH_EXPONENT: f64 = 0.6;
/// The fraction of the pre-bend that is still enforced when the goals have arrived. More keeps limbs from locking
/// straight, and leaves the closing steps further to go.
const HELD_PRE_BEND: f64 = 0.7;
/// The steps that move the goals. Softer goals and more damping make the result smoother, and let it lag further.
const CARRYING: Step = Step {
    compliance: 1e-3,
    contact_compliance: 1e-3,
    posture: 0.15,
    uniform_damping: 2.0,
    trust_radius: 0.3,
    poles: Poles::Ignored,
    tolerance: 1e-5,
    ..Step::PROJECTION
};
/// The steps that let the trunk return after a passing hand has pushed it aside. The damping is the same for all
/// joints, so the stiff ones spring back, while the light ones, at which a descent could bifurcate, hardly move.
const RELAXING: Step =
    Step { posture: 1.0, damping: 0.0, uniform_damping: 4.0, pre_bend: HELD_PRE_BEND, ..CARRYING };
/// The maximum change of an angle in the final settling. Settling branches on the error, so this bounds the size of a
/// pop. With less, more goals are missed.
const STEP_BOUND: f64 = 0.04;
/// Over the closing steps, the compliance and the trust radius shrink by these factors. Less compliance meets more
/// goals, and a smaller radius gives smaller pops.
const CLOSING_STIFFENING: f64 = 1e-3;
const CLOSING_SHRINK: f64 = 0.25;

impl Solve<'_> {
    pub fn live(&mut self) -> Residuals {
        self.activate(FULL_ACTIVATION_ERROR);
        self.set_posture_target(CENTRING, BENDING);
        self.bend_straight_limbs();
        // The turns of a long chain add up, and would carry its tip beyond where the linearisation holds.
        let trust_radius = CARRYING.trust_radius / self.model.relative_depth().sqrt();
        for index in 1..=CARRYING_STEPS {
            let progress = f64::from(index) / f64::from(CARRYING_STEPS);
            let carried = progress.powf(PATH_EXPONENT);
            self.enabled().for_each(|target| target.defer(1.0 - carried));
            self.step(&Step { pre_bend: 1.0 - (1.0 - HELD_PRE_BEND) * progress, trust_radius, ..CARRYING });
            self.measure();
        }
        for _ in 0..RELAXING_STEPS {
            self.step(&Step { trust_radius, ..RELAXING });
            self.measure();
        }
        // Poles are aimed only now, because on the way a limb's axis may sweep past its pole and twist the limb.
        for _ in 0..if self.enabled().any(|target| target.has_pole()) { AIMING_STEPS } else { 0 } {
            self.step(&Step { pre_bend: HELD_PRE_BEND, poles: Poles::Aimed, trust_radius, ..CARRYING });
            self.measure();
        }
        // The closing steps stiffen the goals, and fade out everything that holds the limbs back.
        for index in 1..=CLOSING_STEPS {
            let progress = f64::from(index) / f64::from(CLOSING_STEPS);
            let (compliance, fading) =
                (CARRYING.compliance * CLOSING_STIFFENING.powf(progress), (1.0 - progress).powi(4));
            self.step(&Step {
                compliance,
                contact_compliance: compliance,
                posture: CARRYING.posture * fading,
                trust_radius: trust_radius * CLOSING_SHRINK.powf(progress),
                pre_bend: HELD_PRE_BEND * fading,
                curvature: OUT_OF_REACH_CURVATURE,
                poles: Poles::Aimed,
                ..CARRYING
            });
            self.measure();
        }
        self.scratch.bound_centre.copy_from_slice(&self.scratch.pose);
        let finish = Step {
            uniform_damping: CARRYING.uniform_damping,
            trust_radius: STEP_BOUND,
            bound: STEP_BOUND,
            ..Step::PROJECTION
        };
        let residuals = self.settle(&finish);
        if residuals.is_valid() { residuals } else { self.settle(&Step { bound: f64::INFINITY, ..finish }) }
    }
}
