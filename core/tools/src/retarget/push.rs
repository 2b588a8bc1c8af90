//! Moves one limb out of the body and the floor, over the whole take at once.
//!
//! The unknowns on each frame `t` are a correction `x`: a swing of the limb's top, in its parent's axes, and a bend
//! of its hinge. As in Gleicher's "Retargetting motion to new characters", 1998, they minimise
//!
//! ```text
//! Σ |x(t)|² + SMOOTHING² |dx/dt|² + CONTACT · huber(max(0, depth of each sphere))
//! ```
//!
//! so a limb that touches nothing is left alone, and one that does starts to give way before it touches. Depths are
//! in lengths of the limb. Each Gauss-Newton step is a block tridiagonal system.

use myoform_core::ik::Obstacle;
use myoform_core::math::{Quat, Vec3};
use nalgebra::{Matrix4, Vector4};

use super::limb::Limb;
use super::signal::runs;
use super::track::{Frame, Track};
use super::volume::{Mover, Volume};

/// The seconds over which a correction dies away. More is smoother, and changes more of the motion.
const SMOOTHING: f64 = 0.08;
/// More leaves less overlap, and takes more steps to settle.
const CONTACT: f64 = 1500.0;
/// An overlap that is deeper than this pushes no harder, so that a limb which passes through the body is not thrown.
const HUBER_DEPTH: f64 = 0.02;
/// Spheres within this gap are watched, so that a step does not trade one overlap for another.
const MARGIN: f64 = 0.08;
/// The radians a second by which a correction may change.
const MAX_SPEED: f64 = 3.0;
/// The cost of moving a limb on a frame where it is held, as against 1 elsewhere.
const HELD: f64 = 1e5;
/// How often the overlaps are measured, and how many steps are taken on each measure.
const MEASURES: usize = 5;
const STEPS: usize = 6;
/// A correction below this many radians is none.
const NEGLIGIBLE: f64 = 1e-3;
/// A stretch of the take is corrected only if that leaves less than this fraction of its overlap.
const MIN_GAIN: f64 = 0.8;

type Correction = Vector4<f64>;

/// A depth that is linear in the correction: `depth − gradient · x`.
struct Contact {
    depth: f64,
    gradient: Correction,
}

pub(super) struct Push<'a> {
    pub limb: &'a Limb,
    pub length: f64,
    /// The radians of the largest correction.
    pub max_turn: f64,
    pub movers: &'a [Mover],
    pub volume: &'a Volume,
    pub obstacles: &'a [Obstacle],
}

impl Push<'_> {
    /// Corrects `track`, and marks in `kept` the frames whose overlap could not be reduced.
    pub fn run(
        &self,
        track: &mut Track,
        frame: &mut Frame,
        is_held: impl Fn(usize) -> bool,
        kept: &mut [bool],
    ) {
        let frames = 0..track.frame_count();
        let mut corrections = vec![Correction::zeros(); frames.len()];
        let mut measure = |index: usize, correction: &Correction| {
            track.load(index, frame);
            self.contacts(frame, correction)
        };
        let mut contacts: Vec<_> = frames
            .clone()
            .map(|index| if is_held(index) { Vec::new() } else { measure(index, &corrections[index]) })
            .collect();
        let overlap = |contacts: &[Contact], at: &Correction| {
            contacts.iter().map(|contact| contact.depth_at(at).max(0.0)).sum::<f64>()
        };
        let before: Vec<_> =
            contacts.iter().map(|contacts| overlap(contacts, &Correction::zeros())).collect();
        if before.iter().all(|&depth| depth == 0.0) {
            return;
        }
        let costs: Vec<_> = frames.clone().map(|index| if is_held(index) { HELD } else { 1.0 }).collect();
        for _ in 0..MEASURES {
            let former = corrections.clone();
            minimise(&contacts, costs.clone(), (self.max_turn, track.frame_time), &mut corrections);
            for index in frames
                .clone()
                .filter(|&index| !is_held(index) && (corrections[index] - former[index]).norm() > NEGLIGIBLE)
            {
                contacts[index] = measure(index, &corrections[index]);
            }
        }

        let is_moved: Vec<_> =
            corrections.iter().map(|correction| correction.norm() > NEGLIGIBLE / 10.0).collect();
        for run in runs(&is_moved, true) {
            let after: f64 = run.clone().map(|index| overlap(&contacts[index], &corrections[index])).sum();
            let helps = after <= MIN_GAIN * before[run.clone()].iter().sum::<f64>();
            for index in run {
                if helps {
                    track.load(index, frame);
                    self.apply(frame, &corrections[index]);
                    track.store(index, frame);
                }
                kept[index] |= !helps && before[index] > HUBER_DEPTH;
            }
        }
    }

    /// Applies a correction, and returns the orientation of the axes that its swing is in.
    fn apply(&self, frame: &mut Frame, correction: &Correction) -> Quat {
        let axes = frame
            .skeleton
            .parent(self.limb.joints[0])
            .map(|parent| frame.matrix(parent).orientation())
            .unwrap_or_default();
        self.limb.turn(frame, &Quat::from_scaled_axis(axes * correction.xyz()), correction.w);
        axes
    }

    /// The limb's contacts on a loaded frame, linearised about `correction`.
    fn contacts(&self, frame: &mut Frame, correction: &Correction) -> Vec<Contact> {
        // The hinge may open until the limb is straight, and no further.
        let straight = Contact { depth: -self.limb.bend(frame).max(0.0), gradient: Correction::w() };
        let axes = self.apply(frame, correction);
        let (placed, hinge) = (self.volume.placed(frame.world.matrices()), self.limb.hinge(frame));
        let contact = |mover: &Mover| {
            let (depth, out) = mover.deepest(&placed, self.obstacles, MARGIN * self.length)?;
            let moment = |joint: usize| -> Vec3 {
                (placed[mover.sphere].0 - frame.position(self.limb.joints[joint])).cross(&out)
            };
            let gradient = (axes.inverse() * moment(0)).push(hinge.dot(&moment(1))) / self.length;
            Some(Contact { depth: depth / self.length + gradient.dot(correction), gradient })
        };
        self.movers.iter().filter_map(contact).chain([straight]).collect()
    }
}

impl Contact {
    fn depth_at(&self, correction: &Correction) -> f64 {
        self.depth - self.gradient.dot(correction)
    }
}

/// Iteratively reweighted least squares on the linearised contacts. The bounds on the size and the speed of a
/// correction are kept by raising their weights where they are passed.
fn minimise(
    contacts: &[Vec<Contact>],
    mut costs: Vec<f64>,
    (max_turn, frame_time): (f64, f64),
    corrections: &mut [Correction],
) {
    let mut links = vec![(SMOOTHING / frame_time).powi(2); corrections.len()];
    for _ in 0..STEPS {
        let block = |((contacts, cost), now): ((&Vec<Contact>, &f64), &Correction)| {
            let (mut matrix, mut target) = (Matrix4::identity() * *cost, Correction::zeros());
            for contact in contacts.iter().filter(|contact| contact.depth_at(now) > 0.0) {
                let weight = CONTACT * (HUBER_DEPTH / contact.depth_at(now)).min(1.0);
                matrix += contact.gradient * contact.gradient.transpose() * weight;
                target += contact.gradient * (weight * contact.depth);
            }
            (matrix, target)
        };
        let blocks = contacts.iter().zip(&costs).zip(&*corrections).map(block).collect();
        solve_chain(blocks, &links, corrections);
        for (index, correction) in corrections.iter().enumerate() {
            let step = corrections.get(index + 1).map_or(0.0, |next| (next - correction).norm());
            links[index] *= (step / (MAX_SPEED * frame_time)).max(1.0).powi(2);
            costs[index] *= (correction.norm() / max_turn).max(1.0).powi(4);
        }
    }
}

/// Solves `A(t) x(t) + link(t−1) (x(t) − x(t−1)) + link(t) (x(t) − x(t+1)) = b(t)` by the Thomas algorithm.
fn solve_chain(mut blocks: Vec<(Matrix4<f64>, Correction)>, links: &[f64], solution: &mut [Correction]) {
    let (count, identity) = (blocks.len(), Matrix4::identity());
    for index in 0..count {
        let (mut matrix, mut target) = blocks[index];
        if let Some(before) = index.checked_sub(1) {
            let ((inverse, earlier), link) = (blocks[before], links[before]);
            matrix += identity * link - inverse * (link * link);
            target += inverse * earlier * link;
        }
        matrix += identity * if index + 1 < count { links[index] } else { 0.0 };
        blocks[index] = (matrix.try_inverse().unwrap_or_default(), target);
    }
    let mut next = Correction::zeros();
    for (index, (inverse, target)) in blocks.iter().enumerate().rev() {
        next = inverse * (target + next * links[index]);
        solution[index] = next;
    }
}
