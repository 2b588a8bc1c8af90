//! Follows moving goals from the previous frame's pose.

use super::step::{Miss, Step};
use super::{Scratch, Solve};

/// Radians that an angle may move in a frame, beyond the animator's own change, unless the goals move fast.
const LEASH: f64 = 0.14;
/// For brisk motion, and for catching up: just short of what shows as a pop.
const LONG_LEASH: f64 = 0.24;
/// The previous pose attracts this many times more than the input does.
const INERTIA: f64 = 3.0;
/// A goal this far from its handle in the input pose gets its limb eased in full.
const FULL_JOURNEY: f64 = 0.06;
/// See [`Solve::ease`].
const CENTRING: f64 = 0.03;
const BENDING: f64 = 0.8;
const CAREFUL_STEPS: i32 = 12;

impl Solve<'_> {
    pub fn track(&mut self, first: Miss) -> Miss {
        self.involve(FULL_JOURNEY);
        self.ease(CENTRING, BENDING);
        let Scratch { attractor, start, tether, .. } = &mut *self.scratch;
        tether.copy_from_slice(start);
        for (attractor, start) in attractor.iter_mut().zip(&*start) {
            *attractor = start.lerp(attractor, (1.0 + INERTIA).recip());
        }
        let leashed = Step { trust: LEASH, leash: LEASH, ..Step::PROJECTION };
        let mut miss = first;
        for pre_bend in [0.35, 0.0] {
            self.step(&Step { pre_bend, trust: 0.5 * LEASH, ..following(1e-6, miss, &leashed) });
            miss = self.measure();
        }
        miss = self.project(&leashed, 6);
        if miss.is_solved() { miss } else { self.track_carefully() }
    }

    /// For goals that moved fast or are out of reach, where stiff steps would overshoot and tremble.
    fn track_carefully(&mut self) -> Miss {
        // A well damped step is long if the goals have moved far, but not if reaching them takes a flip.
        self.restart();
        let needed = self.step(&Step { compliance: 1e-2, trust: 1.0, ..Step::PROJECTION });
        let leash = match needed {
            ..0.1 => LEASH,
            ..0.3 => LONG_LEASH,
            _ => 4.0 * needed,
        };
        let leashed = Step { leash, ..Step::PROJECTION };
        let mut miss = self.restart();
        for index in 0..CAREFUL_STEPS {
            let pre_bend = if index == 0 { 1.0 } else { 0.0 };
            let compliance = (0.03 * 0.35_f64.powi(index)).max(1e-6);
            self.step(&Step { pre_bend, trust: 0.5 * leash, ..following(compliance, miss, &leashed) });
            miss = self.measure();
        }
        self.settle(&leashed)
    }
}

fn following(compliance: f64, miss: Miss, base: &Step) -> Step {
    Step {
        compliance,
        contact_compliance: (0.3 * compliance).min(3e-6),
        posture: 1.0 + INERTIA,
        damping: 0.0,
        even_damping: 0.05,
        pole: 1.0,
        tolerance: (0.02 * miss.worst.min(0.1)).max(1e-5),
        ..*base
    }
}
