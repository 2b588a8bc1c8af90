//! Chooses the keys of an animation.
//!
//! Each interval between the clip's own keys is halved until straight interpolation follows it, and then runs of
//! intervals are merged while it still does. Both are judged by playing the result, in single precision, against the
//! clip's own matrices at the quarters of every interval.

use myoform_kernels::Token;
use myoform_kernels::pose::{self as kernel, Keys, Mode, Moment, Pose};

use super::player::Player;
use super::posed::Scratch;
use super::root::Motion;
use crate::error::{Error, Result, label};
use crate::math::{Affine, Vec3};

/// The fraction of the tolerance that the error may reach where it is measured. The rest is for between those times.
const MARGIN: f64 = 0.9;
/// How far a slider or a shape's weight may be from the clip's.
const VALUE_TOLERANCE: f32 = 1e-3;
/// How often an interval may be halved. It bounds the keys that a sudden flip costs.
const MAX_HALVINGS: usize = 10;
/// The most intervals that are merged. It bounds the memory and the time; a longer hold takes another key.
const MAX_RUN: usize = 64;
/// The most memory that keys may take before their constant rows are merged.
const MAX_BYTES: usize = 1 << 29;

/// The clip at one time, exactly.
pub(super) struct Sample {
    /// From the clip's start.
    pub time: f64,
    pub pose: Pose,
    /// Without the root motion.
    pub model: Vec<Affine>,
    pub motion: Motion,
}

/// A key, with the samples between it and the one before.
struct Interval {
    probes: Vec<Sample>,
    end: Sample,
}

pub(super) struct Reducer<'a> {
    player: &'a Player,
    tolerance: f64,
    scratch: Scratch,
    /// The last key that was kept, as an interval without probes, and then those that wait.
    run: Vec<Interval>,
    /// The time, the pose and the root motion of each key that was kept.
    pub keys: Vec<(f64, Pose, Motion)>,
    /// The largest error among them.
    pub error: f64,
}

/// How well some keys play.
#[derive(Clone, Copy, Default)]
struct Fit {
    error: f64,
    worst_node: usize,
    misses_values: bool,
}

impl<'a> Reducer<'a> {
    pub fn new(player: &'a Player, tolerance: f64) -> Self {
        Self { player, tolerance, scratch: player.scratch(), run: Vec::new(), keys: Vec::new(), error: 0.0 }
    }

    /// Goes on to one of the clip's own keys. `sample` gives the clip at any time since the last one.
    pub fn push(&mut self, key: Sample, sample: &mut dyn FnMut(f64) -> Sample) -> Result<()> {
        let fit = self.fit(&key, &key, std::iter::once(&key))?;
        if fit.error > self.tolerance / 2.0 {
            let cause = format!(
                "at {:.3} s it is {:.2e} from any translation, rotation and scale in floats. It is sheared, as a root \
                 that is turned under an uneven scale is, or the tolerance is too small this far from the origin",
                key.time, fit.error
            );
            return Err(Error::new(
                label("node", fit.worst_node, &self.player.nodes[fit.worst_node].name),
                cause,
            ));
        }
        self.error = self.error.max(fit.error);
        if self.run.is_empty() {
            self.keys.push((key.time, key.pose.clone(), key.motion));
            self.run.push(Interval { probes: Vec::new(), end: key });
            return Ok(());
        }
        self.refine(key, sample, 0)
    }

    fn refine(&mut self, end: Sample, sample: &mut dyn FnMut(f64) -> Sample, halvings: usize) -> Result<()> {
        let start = self.run[self.run.len() - 1].end.time;
        let quarters = (1..4)
            .filter(|_| end.time > start)
            .map(|quarter| start + (end.time - start) * f64::from(quarter) / 4.0);
        self.run.push(Interval { probes: quarters.map(&mut *sample).collect(), end });
        let last = self.run.len() - 1;
        if halvings < MAX_HALVINGS && !self.run[last].probes.is_empty() && !self.suffice(last - 1, last)? {
            let Interval { mut probes, end } = self.run.remove(last);
            self.refine(probes.swap_remove(1), sample, halvings + 1)?;
            return self.refine(end, sample, halvings + 1);
        }
        if last == MAX_RUN { self.keep_one() } else { Ok(()) }
    }

    /// Keeps the keys that still wait.
    pub fn finish(&mut self) -> Result<()> {
        while self.run.len() > 1 {
            self.keep_one()?;
        }
        Ok(())
    }

    /// Keeps the furthest key that a search by doubling and halving finds to be enough.
    fn keep_one(&mut self) -> Result<()> {
        let (mut good, mut bad) = (1, self.run.len());
        while good + 1 < bad {
            let tried = if bad == self.run.len() { (2 * good).min(bad - 1) } else { good.midpoint(bad) };
            if self.suffice(0, tried)? { good = tried } else { bad = tried }
        }
        self.error = self.error.max(self.measure(0, good)?.error);
        self.run.drain(..good);
        let key = &self.run[0].end;
        self.keys.push((key.time, key.pose.clone(), key.motion));
        if self.keys.len() * key.pose.bytes() > MAX_BYTES {
            return Err(Error::new(
                "keys",
                format!("they would take over {} MB; raise the tolerance, or cut the clip", MAX_BYTES >> 20),
            ));
        }
        Ok(())
    }

    /// Whether two keys of the run are enough for all that lies between them.
    fn suffice(&mut self, first: usize, last: usize) -> Result<bool> {
        self.measure(first, last).map(|fit| fit.error <= MARGIN * self.tolerance && !fit.misses_values)
    }

    fn measure(&mut self, first: usize, last: usize) -> Result<Fit> {
        let run = std::mem::take(&mut self.run);
        let inner = run[first + 1..last].iter().map(|interval| &interval.end);
        let probes = run[first + 1..=last].iter().flat_map(|interval| &interval.probes);
        let fit = self.fit(&run[first].end, &run[last].end, inner.chain(probes));
        self.run = run;
        fit
    }

    fn fit<'s>(
        &mut self,
        start: &Sample,
        end: &Sample,
        probes: impl Iterator<Item = &'s Sample>,
    ) -> Result<Fit> {
        // The portable kernels, so that a clip gets the same keys on every machine.
        let (keys, token) = (Keys::new(vec![start.pose.clone(), end.pose.clone()]), Token::Portable);
        let mut fit = Fit::default();
        for probe in probes {
            let fraction =
                if end.time > start.time { (probe.time - start.time) / (end.time - start.time) } else { 0.0 };
            let moment = Moment { keys: [0, 1], fraction: fraction as f32 };
            let layer = kernel::Layer { keys: &keys, moment, weight: 1.0, mask: None, with_values: true };
            kernel::blend(token, &layer, Mode::Replace, &mut self.scratch.pose);
            let posed = self.player.placed(&mut self.scratch, token, true)?;
            let motion = start.motion.lerp(&end.motion, fraction);
            let drift = probe.motion.plus(&motion, -1.0);
            for (node, (exact, &radius)) in probe.model.iter().zip(&self.player.radii).enumerate() {
                let error = distance(&posed.model_matrix(node), exact, radius, &drift);
                if error > fit.error {
                    (fit.error, fit.worst_node) = (error, node);
                }
            }
            let mut values = posed.values().iter().zip(probe.pose.values());
            fit.misses_values |=
                values.any(|(own, exact)| (own - exact).abs() > VALUE_TOLERANCE * exact.abs().max(1.0));
        }
        Ok(fit)
    }
}

/// How far a point within `radius` of a node can be from its place, if the root motion is also off by `drift`.
fn distance(found: &Affine, exact: &Affine, radius: f64, drift: &Motion) -> f64 {
    let change = found.linear - exact.linear;
    let columns = Vec3::from_fn(|column, _| change.column(column).norm_squared());
    // The first is the largest stretch of a small rotation, and the second that of a scale along one axis.
    let stretch = (columns.sum() / 2.0).max(columns.max()).sqrt();
    let turned = if drift.turn == 0.0 {
        0.0
    } else {
        drift.turn.abs() * (exact.translation.norm() + radius * exact.linear.amax())
    };
    (found.translation - exact.translation).norm() + radius * stretch + drift.translation.norm() + turned
}
