//! Finds the motion's floor, and when its feet stand on it.
//!
//! Lengths are fractions of a leg's. A foot's *level* is the height that its ankle would have if the foot were laid
//! flat about its lowest point, so a foot on tiptoe has the level of a flat one.

use myoform_core::error::Result;
use myoform_core::math::{Quat, Vec3};

use super::contacts::{self, Trail, Units};
use super::frames::{Offsets, Reference};
use super::signal::{blur, quantile, radius, running, runs};
use super::source::Source;
use super::stance::lowest_in_feet;
use crate::humanoid::Figure;
use crate::humanoid::poses::Sampled;

/// How far a contact may be above the floor. More copes with drifting takes, and also pulls down feet that pause in
/// the air.
const NEAR_FLOOR: f64 = 0.07;
/// One end of a foot is off the floor if it is this much higher than the other. More flattens a lifted heel.
const LIFTED: f64 = 0.012;
/// An ankle this near to its resting height has its heel down. More mixes rolling feet into the measure of a flat one,
/// and less leaves too few frames to measure.
const HEEL_DOWN: f64 = 0.01;
/// A foot can be stood on if the cosine of its shin's lean is above this. One that kneels or lies shows neither the
/// height nor the pitch of a flat foot. More leaves out crouches.
const UPRIGHT_SHIN: f64 = 0.6;
/// The ankle of a foot that is stood on is at most this far above that of one which lies on the floor.
const MAX_ANKLE: f64 = 0.3;
/// A resting foot is on tiptoe, not flat, if it is pitched from its rest pose by more than the first of these angles,
/// and its bone is steeper than the second. They are in radians.
const TIPTOE: [f64; 2] = [0.2, 0.65];
/// Feet that never step and never come this near to the floor hang or fly. The second value is for a figure whose
/// hands stay overhead.
const AIRBORNE: [f64; 2] = [0.3, 0.05];
/// The height of an ankle above the sole, where the rest pose does not tell.
const USUAL_ANKLE: f64 = 0.09;
/// Feet that are off the floor for twice this many seconds are not in a jump.
const FLIGHT_TIME: f64 = 0.45;
/// A capture that floats higher than this is meant to.
const MAX_HOVER: f64 = 0.35;
/// A body hovers only while the cosine of its lean is above this.
const UPRIGHT: f64 = 0.7;

pub(super) struct Ground {
    /// The height of the ankle of a foot that is flat on the floor.
    pub level: f64,
    /// The velocity of the floor.
    pub belt: Vec3,
    /// On each frame, how far a capture that has lost the floor floats above it.
    pub hover: Vec<f64>,
    /// For each foot, whether the ankle and the toe are down on each frame.
    pub is_down: [[Vec<bool>; 2]; 2],
}

/// The paths of the ankle and the toe of each foot, of the knees, and of the middles of the hips, the shoulders and the wrists.
#[derive(Default)]
struct Trails {
    feet: [[Trail; 2]; 2],
    knees: [Trail; 2],
    hips: Trail,
    shoulders: Trail,
    wrists: Trail,
}

impl Ground {
    /// Also measures the feet's `offsets` again, on the frames in which they are flat.
    pub fn find(
        source: &Source,
        figure: &Figure,
        offsets: &mut Offsets,
        stands: bool,
        units: &Units,
    ) -> Result<Self> {
        let trails = Trails::new(source, figure)?;
        let (frames, leg) = (0..source.frame_count(), units.leg);
        let belt = contacts::belt(trails.feet.as_flattened(), &trails.hips, units);
        let mut levels: [[Vec<f64>; 2]; 2] = Default::default();
        let can_stand = [0, 1].map(|side| trails.can_stand(side, units));
        for (side, [ankle, toe]) in trails.feet.iter().enumerate() {
            let flat = source.poses(flat_frames(ankle, toe, &can_stand[side], &belt, units).into_iter())?;
            let drop = flatten(figure, side, &flat, offsets, stands, &units.up) * leg
                / figure.body.mean_leg(&figure.rest.pose);
            levels[side] = [(ankle, 0.0), (toe, drop)]
                .map(|(trail, drop)| frames.clone().map(|frame| trail.height(frame, units) + drop).collect());
        }
        // The level of the lowest point of the feet that count on a frame, and whether it stands still.
        let lowest = |frame: usize, counts: [bool; 2]| {
            let points = (0..2)
                .filter(|&side| counts[side])
                .flat_map(|side| levels[side].iter().zip(&trails.feet[side]));
            let (level, trail) = points.min_by(|a, b| a.0[frame].total_cmp(&b.0[frame]))?;
            Some((level[frame], trail.is_still(frame, &belt, units)))
        };
        let standing: Vec<_> =
            frames.clone().filter_map(|at| lowest(at, [can_stand[0][at], can_stand[1][at]])).collect();
        let any: Vec<_> = frames.clone().filter_map(|frame| lowest(frame, [true; 2])).collect();
        let level = if standing.is_empty() {
            // A figure that only lies or kneels is on the floor of its rest pose, if it is near that.
            let (lying, at_rest) = (resting_level(&any, leg), rest_level(figure, units));
            if (at_rest - lying).abs() < MAX_ANKLE * leg { at_rest } else { lying }
        } else {
            resting_level(&standing, leg)
        };
        let (lowest, is_still): (Vec<_>, Vec<_>) = any.into_iter().unzip();

        let hover = hover(&trails, &lowest, &is_still, level, units);
        let is_down = [0, 1].map(|side| {
            [0, 1].map(|end| {
                let (own, other) = (&levels[side][end], &levels[side][1 - end]);
                let is_low = |at: usize| {
                    own[at] < (level + hover[at] + NEAR_FLOOR * leg).min(other[at] + LIFTED * leg)
                };
                trails.feet[side][end].contacts(is_low, &belt, units)
            })
        });
        let ground = Self { level, belt, hover, is_down };
        Ok(match ground.floor_far_below(&trails, figure, units) {
            Some(level) => {
                let never = || vec![false; frames.len()];
                Self {
                    level,
                    belt: Vec3::zeros(),
                    hover: vec![0.0; frames.len()],
                    is_down: [[never(), never()], [never(), never()]],
                }
            }
            None => ground,
        })
    }

    /// The level of the real floor, if the figure hangs or flies above it all through the take.
    fn floor_far_below(&self, trails: &Trails, figure: &Figure, units: &Units) -> Option<f64> {
        let level = rest_level(figure, units);
        let is_planted = |side: usize, frame: usize| self.is_down[side].iter().any(|is_down| is_down[frame]);
        let frames = 0..self.hover.len();
        let stands_alone = |side: usize| {
            frames
                .clone()
                .map(|frame| is_planted(side, frame) && !is_planted(1 - side, frame))
                .collect::<Vec<_>>()
        };
        let steps = (0..2).all(|side| {
            runs(&stands_alone(side), true)
                .iter()
                .any(|run| run.len() as f64 * units.frame_time > FLIGHT_TIME / 3.0)
        });
        let is_overhead =
            |frame: usize| trails.wrists.height(frame, units) > trails.shoulders.height(frame, units);
        let clearance = AIRBORNE[usize::from(frames.clone().all(is_overhead))];
        (!steps && self.level - level > clearance * units.leg).then_some(level)
    }
}

/// The level of a foot that stands on the floor of the rest pose.
fn rest_level(figure: &Figure, units: &Units) -> f64 {
    let Figure { body, rest, .. } = figure;
    let to_take = units.leg / body.mean_leg(&rest.pose);
    let (ankle, sole) =
        (rest.pose.between(body.limbs.legs, 2).dot(&rest.up), lowest_in_feet(figure, &rest.pose, &rest.up));
    // A skeleton that is stored with its hips at the origin has its floor at zero all the same.
    let is_on_floor = rest.is_in_place && rest.stands() && sole * to_take > -NEAR_FLOOR * units.leg;
    if is_on_floor { ankle * to_take } else { USUAL_ANKLE * units.leg }
}

/// The level at which feet rest, from the lowest point's on each frame and whether that stands still.
fn resting_level(lowest: &[(f64, bool)], leg: f64) -> f64 {
    let bottom = lowest.iter().map(|(level, _)| *level).fold(f64::INFINITY, f64::min);
    let resting = quantile(lowest.iter().filter(|(_, is_still)| *is_still).map(|(level, _)| *level), 0.25);
    // Feet that are only ever still in the air do not show where the floor is.
    resting.filter(|level| level - bottom < 2.0 * NEAR_FLOOR * leg).unwrap_or(bottom)
}

impl Trails {
    fn new(source: &Source, figure: &Figure) -> Result<Self> {
        let (mut trails, limbs) = (Self::default(), figure.body.limbs);
        let nodes =
            [0, 1].map(|side| [limbs.legs[side][2], figure.foot_tip(side).unwrap_or(limbs.legs[side][2])]);
        source.each(0..source.frame_count(), |pose| {
            let points = trails.feet.as_flattened_mut().iter_mut().zip(nodes.as_flattened());
            points.for_each(|(trail, &node)| trail.0.push(pose.position(node)));
            trails
                .knees
                .iter_mut()
                .zip(limbs.legs)
                .for_each(|(trail, leg)| trail.0.push(pose.position(leg[1])));
            trails.hips.0.push(pose.between(limbs.legs, 0));
            trails.shoulders.0.push(pose.between(limbs.arms, 0));
            trails.wrists.0.push(pose.between(limbs.arms, 2));
        })?;
        Ok(trails)
    }

    /// For each frame, whether a foot is under its knee and near the floor.
    fn can_stand(&self, side: usize, units: &Units) -> Vec<bool> {
        let ankles = self.feet.iter().flat_map(|[ankle, _]| &ankle.0);
        let lowest = ankles.map(|ankle| ankle.dot(&units.up)).fold(f64::INFINITY, f64::min);
        let can_stand = |(ankle, knee): (&Vec3, &Vec3)| {
            (knee - ankle).dot(&units.up) > UPRIGHT_SHIN * (knee - ankle).norm()
                && ankle.dot(&units.up) < lowest + MAX_ANKLE * units.leg
        };
        self.feet[side][0].0.iter().zip(&self.knees[side].0).map(can_stand).collect()
    }
}

/// The frames in which a foot stands still with its heel as low as it usually rests.
fn flat_frames(ankle: &Trail, toe: &Trail, can_stand: &[bool], belt: &Vec3, units: &Units) -> Vec<usize> {
    let height = |frame: &usize| ankle.height(*frame, units);
    let frames = (0..ankle.0.len()).filter(|&frame| can_stand[frame]);
    let mut still: Vec<_> = frames
        .clone()
        .filter(|&frame| [ankle, toe].iter().all(|trail| trail.is_still(frame, belt, units)))
        .collect();
    let lowest = frames.map(|frame| height(&frame)).fold(f64::INFINITY, f64::min);
    let resting =
        quantile(still.iter().map(height), 0.25).unwrap_or(lowest).min(lowest + 2.0 * NEAR_FLOOR * units.leg);
    still.retain(|frame| height(frame) < resting + HEEL_DOWN * units.leg);
    still
}

/// Measures a foot's offsets on poses in which it rests, unless it rests on tiptoe. Returns the height of the ankle
/// above the toe in a flat foot, at the size of the rest pose.
fn flatten(
    figure: &Figure,
    side: usize,
    resting: &[Sampled],
    offsets: &mut Offsets,
    stands: bool,
    up: &Vec3,
) -> f64 {
    let (ankle, rest) = (figure.body.limbs.legs[side][2], &figure.rest.pose);
    let bone = |offset: Quat| {
        let vector =
            figure.foot_tip(side).map_or_else(Vec3::zeros, |tip| rest.position(tip) - rest.position(ankle));
        (rest.world[ankle].orientation() * offset).inverse() * vector
    };
    let mut measured = offsets.clone();
    measured.measure_foot(
        figure,
        side,
        &Reference { poses: resting.iter().collect(), stands: false, up: *up },
    );
    let [assumed, observed] = [&*offsets, &measured].map(|offsets| offsets.of(ankle).unwrap_or_default());
    let is_pitched = (assumed * Vec3::y()).angle(&(observed * Vec3::y())) > TIPTOE[0];
    let is_steep = bone(observed).try_normalize(0.0).is_none_or(|bone| -bone.y.asin() > TIPTOE[1]);
    if !(stands && is_pitched && is_steep) {
        *offsets = measured;
    }
    -bone(offsets.of(ankle).unwrap_or_default()).y
}

/// How far the take floats above `level` on each frame. Stairs and boxes differ from that in having feet that stand
/// still on them.
fn hover(trails: &Trails, lowest: &[f64], is_still: &[bool], level: f64, units: &Units) -> Vec<f64> {
    // An opening removes the jumps, and leaves the floor that they start from.
    let window = radius(FLIGHT_TIME, units.frame_time);
    let floor = blur(&running(&running(lowest, window, f64::min), window, f64::max), window);
    let raised: Vec<_> =
        (0..floor.len()).filter(|&frame| floor[frame] > level + NEAR_FLOOR * units.leg).collect();
    let share = |holds: &dyn Fn(usize) -> bool| {
        raised.iter().filter(|&&frame| holds(frame)).count() as f64 / raised.len() as f64
    };
    let is_upright = |frame: usize| {
        (trails.shoulders.0[frame] - trails.hips.0[frame]).normalize().dot(&units.up) > UPRIGHT
    };
    let hovers = share(&|frame| is_still[frame]) < 0.25
        && share(&is_upright) > 0.9
        && share(&|frame| floor[frame] < level + MAX_HOVER * units.leg) > 0.95;
    floor
        .iter()
        .map(|floor| if hovers { (floor - level).clamp(0.0, MAX_HOVER * units.leg) } else { 0.0 })
        .collect()
}
