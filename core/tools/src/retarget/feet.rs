//! Where each foot must be, so that what stands on the floor in the motion holds still.
//!
//! A foot is flat while its ankle and its toe are both down, and otherwise rolls about the one that is. Around each
//! contact the correction fades out.

use std::ops::Range;

use myoform_core::math::{Quat, Vec3, quat_from_matrix, rotation_vector};

use super::frames::level;
use super::limb::Limb;
use super::signal::{envelope, radius, runs};
use super::stance::{Placement, Sole, Stance};
use super::track::{Frame, Track};

/// The fraction of its length to which a leg may be straightened, unless it is straighter in the motion. Nearer to 1, a
/// tiny correction snaps the knee, and with less the character walks with bent legs.
const MAX_EXTENSION: f64 = 0.995;
/// The seconds over which a correction fades. Less shows as a jerk, and more changes more of the swing.
const FADE: f64 = 0.25;
/// A planted foot that is tilted by fewer radians than this is laid flat. More also flattens feet that are meant to
/// stand on their toes or their side.
const NEARLY_FLAT: f64 = 0.2;
/// The radians a second by which a toe's correction may change. More lets it flick as it leaves the floor, and less
/// lets it dip in.
const MAX_TOE_SPEED: f64 = 4.0;
/// A foot that would dig into the floor by more than this fraction of the leg's length is tilted less, by up to so many
/// radians, in so many steps. A shallower dig is mended by lifting it.
const MAX_DIG: f64 = 0.03;
const MAX_LEVELLING: f64 = 0.8;
const LEVELLING_STEPS: u32 = 16;
/// A swinging foot starts to rise this many seconds before it would dip into the floor.
const CLEARING_TIME: f64 = 0.05;

/// The character's limbs, and when its feet stand.
pub(super) struct Gait<'a> {
    pub hips: usize,
    pub feet: [Foot; 2],
    pub arms: [Limb; 2],
    pub up: Vec3,
    pub stance: &'a Stance,
    /// The mean length of its legs.
    pub leg: f64,
    /// How far the floor moves in a frame, under a walk on the spot.
    pub belt: Vec3,
    /// On each frame, how far the capture floats above the floor.
    pub hover: Vec<f64>,
}

pub(super) struct Foot {
    pub leg: Limb,
    pub toe: Option<usize>,
    /// The rotations from the axes of the ankle and of the toe to left, up and forward.
    pub offsets: [Quat; 2],
    /// Whether the ankle and the toe are on the floor, for each frame.
    pub is_down: [Vec<bool>; 2],
}

impl Foot {
    pub fn is_planted(&self, frame: usize) -> bool {
        self.is_down[0][frame] || self.is_down[1][frame]
    }

    /// The ankle and the toe.
    pub fn pivots(&self) -> [usize; 2] {
        [self.leg.joints[2], self.toe.unwrap_or(self.leg.joints[2])]
    }

    pub fn placement(&self, frame: &Frame) -> Placement {
        Placement {
            ankle: frame.position(self.leg.joints[2]),
            orientations: self.pivots().map(|node| frame.matrix(node).orientation()),
        }
    }

    /// The greatest distance from the hip that the ankle may be sent to.
    pub fn max_reach(&self, frame: &Frame) -> f64 {
        let [thigh, shin] = self.leg.bones(frame);
        (thigh + shin).norm().max(MAX_EXTENSION * (thigh.norm() + shin.norm()))
    }
}

/// Each foot's place on every frame.
pub(super) fn plan(gait: &Gait, track: &Track, frame: &mut Frame) -> [Vec<Placement>; 2] {
    let mut placements = [Vec::new(), Vec::new()];
    for index in 0..track.frame_count() {
        track.load(index, frame);
        placements.iter_mut().zip(&gait.feet).for_each(|(path, foot)| path.push(foot.placement(frame)));
    }
    let fade = (FADE / track.frame_time).max(1.0);
    for ((path, foot), sole) in placements.iter_mut().zip(&gait.feet).zip(&gait.stance.soles) {
        shorten_roll(path, foot, sole, gait, radius(CLEARING_TIME, track.frame_time));
        turn(path, foot, &gait.up, fade, MAX_TOE_SPEED * track.frame_time);
        pin(path, foot, sole, gait, fade);
        clear(path, foot, sole, gait, radius(CLEARING_TIME, track.frame_time));
    }
    placements
}

/// Tilts a foot less where it would dig into the floor. A foot that is long for its leg would otherwise have to be
/// lifted so far and so fast that the knee snaps.
fn shorten_roll(path: &mut [Placement], foot: &Foot, sole: &Sole, gait: &Gait, radius: usize) {
    let levelled = |placement: &Placement, angle: f64| {
        let whole =
            Quat::rotation_between(&(placement.orientations[0] * foot.offsets[0] * Vec3::y()), &gait.up);
        let turn = Quat::from_scaled_axis(whole.unwrap_or_default().scaled_axis().cap_magnitude(angle));
        Placement { orientations: placement.orientations.map(|own| turn * own), ..*placement }
    };
    let needed = |placement: &Placement| {
        let lowest = |angle: f64| sole.lowest(&levelled(placement, angle), &gait.up);
        let enough = gait.stance.floor.min(lowest(MAX_LEVELLING)) - MAX_DIG * gait.leg;
        let mut angles =
            (0..LEVELLING_STEPS).map(|step| MAX_LEVELLING * f64::from(step) / f64::from(LEVELLING_STEPS));
        angles.find(|&angle| lowest(angle) >= enough).unwrap_or(MAX_LEVELLING)
    };
    let angles = envelope(&path.iter().map(needed).collect::<Vec<_>>(), radius);
    path.iter_mut()
        .zip(angles)
        .filter(|(_, angle)| *angle > 0.0)
        .for_each(|(own, angle)| *own = levelled(own, angle));
}

/// Holds the ankle's orientation while the foot is flat, and the toe's while it is down.
fn turn(path: &mut [Placement], foot: &Foot, up: &Vec3, fade: f64, toe_step: f64) {
    let flat: Vec<_> = foot.is_down[0].iter().zip(&foot.is_down[1]).map(|(ankle, toe)| ankle & toe).collect();
    for (part, held) in
        [&flat, &foot.is_down[1]].into_iter().enumerate().take(1 + usize::from(foot.toe.is_some()))
    {
        let (runs, mut turns) = (runs(held, true), vec![Vec3::zeros(); path.len()]);
        for run in &runs {
            let canonical = |frame: usize, part: usize| path[frame].orientations[part] * foot.offsets[part];
            let middle = canonical(run.start + run.len() / 2, 0);
            let is_nearly_flat = (middle * Vec3::y()).angle(up) < NEARLY_FLAT;
            for frame in run.clone() {
                // A toe points where its foot does, whose side stays level while the heel rises.
                let heading = if part == 0 { middle } else { canonical(frame, 0) };
                let laid =
                    level(up, &(heading * Vec3::x()).cross(up)).filter(|_| part == 1 || is_nearly_flat);
                let wanted = laid.map_or(heading, |laid| quat_from_matrix(&laid));
                turns[frame] = rotation_vector(&(wanted * canonical(frame, part).inverse()));
            }
        }
        fade_between(&mut turns, &runs, fade);
        for frame in (1..turns.len()).filter(|_| part == 1) {
            turns[frame] = turns[frame - 1] + (turns[frame] - turns[frame - 1]).cap_magnitude(toe_step);
        }
        for (placement, turn) in path.iter_mut().zip(turns) {
            placement.orientations[part..]
                .iter_mut()
                .for_each(|own| *own = Quat::from_scaled_axis(turn) * *own);
        }
    }
}

/// Holds the pivot in place, as near to the motion as it can be on average, with the sole on the floor.
fn pin(path: &mut [Placement], foot: &Foot, sole: &Sole, gait: &Gait, fade: f64) {
    let (up, floor) = (&gait.up, gait.stance.floor);
    let runs = runs(&(0..path.len()).map(|frame| foot.is_planted(frame)).collect::<Vec<_>>(), true);
    let mut shifts = vec![Vec3::zeros(); path.len()];
    for run in &runs {
        for frame in run.start + 1..run.end {
            let is_on_ankle = foot.is_down[0][frame - 1] && foot.is_down[0][frame];
            let offset = if is_on_ankle { Vec3::zeros() } else { sole.toe };
            let pivot = |frame: usize| path[frame].ankle + path[frame].orientations[0] * offset;
            shifts[frame] = shifts[frame - 1] + pivot(frame - 1) + gait.belt - pivot(frame);
        }
        let mean = shifts[run.clone()].iter().sum::<Vec3>() / run.len() as f64;
        for frame in run.clone() {
            let shift = shifts[frame] - mean;
            shifts[frame] = shift + up * (floor - sole.lowest(&path[frame], up) - shift.dot(up));
        }
    }
    fade_between(&mut shifts, &runs, fade);
    path.iter_mut().zip(shifts).for_each(|(placement, shift)| placement.ankle += shift);
}

/// Lifts a swinging foot over the floor.
fn clear(path: &mut [Placement], foot: &Foot, sole: &Sole, gait: &Gait, radius: usize) {
    let depths: Vec<_> = path
        .iter()
        .map(|placement| (gait.stance.floor - sole.lowest(placement, &gait.up)).max(0.0))
        .collect();
    let lifts = envelope(&depths, radius);
    for swing in runs(&(0..path.len()).map(|frame| foot.is_planted(frame)).collect::<Vec<_>>(), false) {
        for frame in swing.clone() {
            // Next to a contact it is lifted no further than it must be.
            let from_contact =
                (frame + 1 - swing.start).min(swing.end - frame) as f64 / (2 * radius + 1) as f64;
            path[frame].ankle += gait.up * (lifts[frame] * from_contact.min(1.0)).max(depths[frame]);
        }
    }
}

/// Eases the corrections at the ends of the runs out into the gaps, over at most `fade` frames.
fn fade_between(corrections: &mut [Vec3], runs: &[Range<usize>], fade: f64) {
    let eased = |frames: usize, gap: usize| {
        let fraction = (1.0 - frames as f64 / fade.min(gap as f64)).max(0.0);
        fraction * fraction * (3.0 - 2.0 * fraction)
    };
    for (index, run) in runs.iter().enumerate() {
        let (first, last) = (corrections[run.start], corrections[run.end - 1]);
        let (earlier, later) =
            (index.checked_sub(1).map(|index| runs[index].end), runs.get(index + 1).map(|run| run.start));
        for (frame, correction) in
            corrections.iter_mut().enumerate().take(run.start).skip(earlier.unwrap_or(0))
        {
            *correction +=
                first * eased(run.start - frame, earlier.map_or(usize::MAX, |end| run.start + 1 - end));
        }
        for (frame, correction) in
            corrections.iter_mut().enumerate().take(later.unwrap_or(usize::MAX)).skip(run.end)
        {
            *correction +=
                last * eased(frame + 1 - run.end, later.map_or(usize::MAX, |start| start + 1 - run.end));
        }
    }
}
