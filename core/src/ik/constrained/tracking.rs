//! Follows moving goals from the previous frame's pose.

use super::step::{Miss, STRAINING, Step};
use super::targets::Poles;
use super::{Scratch, Solve};

/// Radians that an angle may move in a frame, beyond the animator's own change, unless the goals move fast.
const LEASH: f64 = 0.14;
/// For brisk motion, and for catching up: just short of what shows as a pop.
const LONG_LEASH: f64 = 0.24;
/// The previous pose attracts this many times more than the input does.
const INERTIA: f64 = 3.0;
/// A goal this far from its handle in the input pose gets its limb eased in full.
const FULL_JOURNEY: f64 = 0.05;
/// See [`Solve::ease`]. A knee that is let straighten stays so, while the foot curls up in its place.
const BENDING: f64 = 1.05;
const SETTLING_FRAMES: usize = 16;
const QUICK_STEPS: usize = 2;
const CAREFUL_STEPS: i32 = 12;

impl Solve<'_> {
    /// The first frame. Tracking favours other poses than a cold solve, and would creep to one in the next.
    pub fn begin_tracking(&mut self) -> Miss {
        let cold = self.cold(1);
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
    pub fn track(&mut self, first: Miss, lag: f64) -> Miss {
        self.involve(FULL_JOURNEY);
        self.ease(0.0, BENDING);
        let Scratch { attractor, start, tether, .. } = &mut *self.scratch;
        tether.copy_from_slice(start);
        for (attractor, start) in attractor.iter_mut().zip(&*start) {
            *attractor = start.lerp(attractor, (1.0 + INERTIA).recip());
        }
        let leashed = Step { trust: LEASH, leash: LEASH, ..Step::PROJECTION };
        let mut miss = first;
        for _ in 0..QUICK_STEPS {
            self.step(&Step { trust: 0.5 * LEASH, ..following(1e-6, miss, &leashed) });
            miss = self.measure();
        }
        miss = self.project(&leashed, 6);
        if miss.is_solved() { miss } else { self.track_carefully(lag) }
    }

    /// For goals that moved fast or are out of reach, where stiff steps would overshoot and tremble.
    fn track_carefully(&mut self, lag: f64) -> Miss {
        // A well damped step is long if the goals have moved far, but not if reaching them takes a flip. What was
        // already missed in the previous frame is no reason to jump.
        let new_share = 1.0 - lag / self.restart().worst.max(lag).max(f64::MIN_POSITIVE);
        let needed = self.step(&Step { compliance: 1e-2, trust: 1.0, ..Step::PROJECTION });
        let leash = match needed {
            _ if needed * new_share > 0.3 => 4.0 * needed,
            0.1.. => LONG_LEASH,
            _ => LEASH,
        };
        let leashed = Step { leash, curvature: STRAINING, ..Step::PROJECTION };
        let plain = self.stiffen(&leashed, 0.0);
        if plain.is_solved() {
            return plain;
        }
        // A limb may be caught straight. If folding it does not help, the goal is out of its reach.
        self.scratch.best.copy_from_slice(&self.scratch.pose);
        let folded = self.stiffen(&leashed, 2.0);
        if folded.is_valid() && folded.squares < 0.95 * plain.squares {
            return folded;
        }
        self.scratch.pose.copy_from_slice(&self.scratch.best);
        plain
    }

    fn stiffen(&mut self, leashed: &Step, pre_bend: f64) -> Miss {
        let mut miss = self.restart();
        for index in 0..CAREFUL_STEPS {
            let compliance = (0.03 * 0.35_f64.powi(index)).max(1e-6);
            let pre_bend = if index < CAREFUL_STEPS / 2 { pre_bend } else { 0.0 };
            self.step(&Step { pre_bend, trust: 0.5 * leashed.leash, ..following(compliance, miss, leashed) });
            miss = self.measure();
        }
        self.settle(leashed)
    }
}

fn following(compliance: f64, miss: Miss, base: &Step) -> Step {
    Step {
        compliance,
        contact_compliance: (0.3 * compliance).min(3e-6),
        posture: 1.0 + INERTIA,
        damping: 0.0,
        poles: Poles::Aimed,
        tolerance: (0.02 * miss.worst.min(0.1)).max(1e-5),
        ..*base
    }
}
