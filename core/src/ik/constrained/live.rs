//! A pose that depends continuously on the goals, without history.
//!
//! The nearest pose does not: it jumps wherever two local optima trade places, and a solver that converges
//! jumps wherever its descent forks. So this is not an optimiser. It carries each goal from where the input
//! pose has its handle to where it should be, in a fixed number of damped steps, each of which is a
//! continuous map. The limbs are eased away from straightness and from their limits, where the forks are.

use super::Solve;
use super::step::{Miss, STRAINING, Step};
use super::targets::Poles;

/// A goal this far from its handle in the input pose gets its limb eased in full.
const FULL_JOURNEY: f64 = 0.3;
/// See [`Solve::ease`].
const CENTRING: f64 = 0.4;
const BENDING: f64 = 2.0;
const CARRYING_STEPS: u32 = 10;
const RELAXING_STEPS: u32 = 4;
const AIMING_STEPS: u32 = 8;
const CLOSING_STEPS: u32 = 4;
/// The first step's terms. The goals stay this compliant while they are carried.
const CARRYING: Step = Step {
    compliance: 1e-3,
    contact_compliance: 1e-3,
    posture: 0.15,
    even_damping: 2.0,
    trust: 0.3,
    poles: Poles::Ignored,
    tolerance: 1e-5,
    ..Step::PROJECTION
};
/// A hand that is carried past the trunk shoves it aside. With damping that is the same for all joints, the
/// stiff ones spring back, while the light ones, at which a descent could fork, hardly move.
const RELAXING: Step = Step { posture: 1.0, damping: 0.0, even_damping: 4.0, pre_bend: 0.7, ..CARRYING };
/// Radians that the final settling may add. It is the only part that depends on a test.
const LEASH: f64 = 0.04;

impl Solve<'_> {
    pub fn live(&mut self) -> Miss {
        self.involve(FULL_JOURNEY);
        self.ease(CENTRING, BENDING);
        // The turns of a long chain add up, and would carry its tip beyond where the linearisation holds.
        let trust = CARRYING.trust / self.model.relative_depth().sqrt();
        for index in 1..=CARRYING_STEPS {
            let progress = f64::from(index) / f64::from(CARRYING_STEPS);
            // Most of the way is covered early, which leaves more steps for the part near the body.
            let carried = progress.powf(0.6);
            self.pursued().for_each(|target| target.defer(1.0 - carried));
            self.step(&Step { pre_bend: 1.0 - 0.3 * progress, trust, ..CARRYING });
            self.measure();
        }
        for _ in 0..RELAXING_STEPS {
            self.step(&Step { trust, ..RELAXING });
            self.measure();
        }
        // Only now: on the way, a limb's axis may sweep past its pole, which would wind the limb up.
        for _ in 0..if self.pursued().any(|target| target.has_pole()) { AIMING_STEPS } else { 0 } {
            self.step(&Step { pre_bend: 0.7, poles: Poles::Aimed, trust, ..CARRYING });
            self.measure();
        }
        for index in 1..=CLOSING_STEPS {
            let progress = f64::from(index) / f64::from(CLOSING_STEPS);
            let (compliance, fading) =
                (CARRYING.compliance * 1e-3_f64.powf(progress), (1.0 - progress).powi(4));
            self.step(&Step {
                compliance,
                contact_compliance: compliance,
                posture: CARRYING.posture * fading,
                trust: trust * 0.25_f64.powf(progress),
                pre_bend: 0.7 * fading,
                curvature: STRAINING,
                poles: Poles::Aimed,
                ..CARRYING
            });
            self.measure();
        }
        self.scratch.tether.copy_from_slice(&self.scratch.pose);
        let finish =
            Step { even_damping: CARRYING.even_damping, trust: LEASH, leash: LEASH, ..Step::PROJECTION };
        let miss = self.settle(&finish);
        if miss.is_valid() { miss } else { self.settle(&Step { leash: f64::INFINITY, ..finish }) }
    }
}
