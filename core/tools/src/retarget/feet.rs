//! Where each foot must be, so that what stands on the floor in the motion holds still.
//!
//! A foot is flat while its ankle and its toe are both down, and otherwise rolls about the one that is. Around each
//! contact the correction fades out.

use std::ops::Range;

use myoform_core::ik::Setup;
use myoform_core::math::{Affine, Quat, Vec3, quat_from_matrix, rotation_vector};
use myoform_core::skeleton::Anatomy;

use super::contacts::runs;
use super::frames::level;
use super::track::{Frame, Track};

/// The fraction of its length to which a leg may be straightened. Nearer to 1, a tiny correction snaps the knee, and
/// with less the character walks with bent legs.
pub(super) const MAX_EXTENSION: f64 = 0.995;
/// The seconds over which a correction fades. Less shows as a jerk, and more changes more of the swing.
const FADE: f64 = 0.25;
/// A planted foot that is tilted by fewer radians than this is laid flat. More also flattens feet that are meant to
/// stand on their toes or their side.
const NEARLY_FLAT: f64 = 0.3;
/// The radians a second by which a toe's correction may change. More lets it flick as it leaves the floor, and less
/// lets it dip in.
const MAX_TOE_SPEED: f64 = 4.0;

/// The character's legs, and when they stand.
pub(super) struct Gait {
    pub hips: usize,
    pub feet: [Foot; 2],
    pub up: Vec3,
    /// World matrices in which the character stands on the floor, once it is raised by `lift`.
    pub standing: Vec<Affine>,
    pub lift: f64,
    /// The mean length of its legs.
    pub leg: f64,
}

pub(super) struct Foot {
    pub leg: [usize; 3],
    pub toe: Option<usize>,
    /// The rotations from the axes of the ankle and of the toe to left, up and forward.
    pub offsets: [Quat; 2],
    /// Whether the ankle and the toe are on the floor, for each frame.
    pub is_down: [Vec<bool>; 2],
    /// The vector from the hip to the ankle in the motion, scaled to this leg, for each frame.
    pub reaches: Vec<Vec3>,
}

impl Foot {
    pub fn is_planted(&self, frame: usize) -> bool {
        self.is_down[0][frame] || self.is_down[1][frame]
    }

    /// The ankle and the toe.
    pub fn pivots(&self) -> [usize; 2] {
        [self.leg[2], self.toe.unwrap_or(self.leg[2])]
    }
}

/// A foot on one frame, in the world.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub ankle: Vec3,
    /// The orientations of the ankle and of the toe.
    pub orientations: [Quat; 2],
}

/// The parts of a foot that can touch the floor: spheres in the ankle's frame, and spheres in the toe's.
struct Sole {
    toe: Vec3,
    balls: [Vec<(Vec3, f64)>; 2],
}

impl Sole {
    fn new(foot: &Foot, gait: &Gait, setup: &Setup, anatomy: &Anatomy) -> Self {
        let pivots = foot.pivots().map(|node| &gait.standing[node]);
        let seen_from = |part: usize, point: Vec3| {
            pivots[part].orientation().inverse() * (point - pivots[part].translation)
        };
        let mut balls = [Vec::new(), Vec::new()];
        for sphere in &setup.spheres {
            let part = anatomy
                .path_to_root(sphere.node)
                .find_map(|node| foot.pivots().iter().position(|&pivot| pivot == node));
            let (centre, radius) = sphere.placed(&gait.standing);
            part.into_iter().for_each(|part| balls[part].push((seen_from(part, centre), radius)));
        }
        let bottom = |(part, (centre, radius)): (usize, &(Vec3, f64))| {
            (pivots[part].translation + pivots[part].orientation() * centre).dot(&gait.up) - radius
        };
        let all =
            balls.iter().enumerate().flat_map(|(part, balls)| balls.iter().map(move |ball| (part, ball)));
        let floor = all.map(bottom).reduce(f64::min).unwrap_or(-gait.lift);
        // The fitted spheres make an uneven sole. One more, centred on each pivot, keeps it level as the foot rolls.
        for (balls, pivot) in balls.iter_mut().zip(pivots) {
            balls.push((Vec3::zeros(), pivot.translation.dot(&gait.up) - floor));
        }
        Self { toe: seen_from(0, pivots[1].translation), balls }
    }

    fn lowest(&self, Placement { ankle, orientations }: &Placement, up: &Vec3) -> f64 {
        let parts =
            [*ankle, ankle + orientations[0] * self.toe].into_iter().zip(orientations).zip(&self.balls);
        let bottoms = parts.flat_map(|((pivot, turn), balls)| {
            balls.iter().map(move |(centre, radius)| (pivot + turn * centre).dot(up) - radius)
        });
        bottoms.fold(f64::INFINITY, f64::min)
    }
}

/// The height of the floor, and each foot's place on every frame.
pub(super) fn plan(
    gait: &Gait,
    setup: &Setup,
    track: &Track,
    frame: &mut Frame,
) -> (f64, [Vec<Placement>; 2]) {
    let anatomy = Anatomy::new(frame.skeleton);
    let soles = gait.feet.each_ref().map(|foot| Sole::new(foot, gait, setup, &anatomy));
    let placement = |foot: &Foot, world: &[Affine]| Placement {
        ankle: world[foot.leg[2]].translation,
        orientations: foot.pivots().map(|node| world[node].orientation()),
    };
    let [left, right] =
        [0, 1].map(|side| soles[side].lowest(&placement(&gait.feet[side], &gait.standing), &gait.up));
    let floor = left.min(right) + gait.lift;
    let mut placements = [Vec::new(), Vec::new()];
    for index in 0..track.frame_count() {
        track.load(index, frame);
        for (path, foot) in placements.iter_mut().zip(&gait.feet) {
            // Copied angles put the ankle elsewhere if thigh and shin are in other proportions.
            let ankle = frame.matrix(foot.leg[0]).translation + foot.reaches[index];
            path.push(Placement { ankle, ..placement(foot, frame.world.matrices()) });
        }
    }
    let fade = (FADE / track.frame_time).max(1.0);
    for ((path, foot), sole) in placements.iter_mut().zip(&gait.feet).zip(&soles) {
        turn(path, foot, &gait.up, fade, MAX_TOE_SPEED * track.frame_time);
        pin(path, foot, sole, (&gait.up, floor), fade);
    }
    (floor, placements)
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
fn pin(path: &mut [Placement], foot: &Foot, sole: &Sole, (up, floor): (&Vec3, f64), fade: f64) {
    let runs = runs(&(0..path.len()).map(|frame| foot.is_planted(frame)).collect::<Vec<_>>(), true);
    let mut shifts = vec![Vec3::zeros(); path.len()];
    for run in &runs {
        for frame in run.start + 1..run.end {
            let is_on_ankle = foot.is_down[0][frame - 1] && foot.is_down[0][frame];
            let offset = if is_on_ankle { Vec3::zeros() } else { sole.toe };
            let pivot = |frame: usize| path[frame].ankle + path[frame].orientations[0] * offset;
            shifts[frame] = shifts[frame - 1] + pivot(frame - 1) - pivot(frame);
        }
        let mean = shifts[run.clone()].iter().sum::<Vec3>() / run.len() as f64;
        for frame in run.clone() {
            let shift = shifts[frame] - mean;
            shifts[frame] = shift + up * (floor - sole.lowest(&path[frame], up) - shift.dot(up));
        }
    }
    fade_between(&mut shifts, &runs, fade);
    for (placement, shift) in path.iter_mut().zip(shifts) {
        placement.ankle += shift;
        placement.ankle += up * (floor - sole.lowest(placement, up)).max(0.0);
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
