//! Brings the legs to the planned feet, and has the constrained IK keep the body out of itself and the floor.

use myoform_core::error::Result;
use myoform_core::ik::{
    Goal, Handle, History, Joint, Limits, Method, Mode, Obstacle, Request, Setup, Solver,
};
use myoform_core::math::{Quat, Vec3, rotation_vector};
use myoform_core::skeleton::{Rotation, Skeleton};

use super::feet::{self, Gait};
use super::report::Quality;
use super::track::{Frame, Track};
use super::{hips, measure};
use crate::ik_setup;

/// The floor is lowered by this fraction of a leg's length. With less, a sole that lies on it counts as a contact, and
/// rounding makes that fight the foot's goal. With more, feet sink in visibly.
const FLOOR_SLACK: f64 = 2e-4;

pub(super) fn run(
    skeleton: &Skeleton,
    setup: &Setup,
    gait: &Gait,
    track: &mut Track,
) -> Result<[Quality; 2]> {
    let frame = &mut Frame::new(skeleton);
    let (floor, placements) = feet::plan(gait, setup, track, frame);
    let before = measure::quality(track, frame, setup, gait, floor);
    let handles = gait
        .feet
        .each_ref()
        .map(|foot| Handle { limb: Some([foot.leg[0], foot.leg[1]]), ..Handle::at(foot.leg[2]) });
    let mut setup =
        Setup { handles: handles.into(), floating_root: false, method: Method::TwoBone, ..setup.clone() };
    let goals = |index: usize| {
        placements.each_ref().map(|path| Goal {
            orientation: Some(path[index].orientations[0]),
            ..Goal::at(path[index].ankle)
        })
    };

    let drops = hips::drops(gait, &placements, track, frame);
    let legs = Solver::new(skeleton, &setup)?;
    let mut scratch = legs.scratch(skeleton);
    for (index, hip_drop) in drops.into_iter().enumerate() {
        track.load(index, frame);
        frame.shift(gait.hips, &(-gait.up * hip_drop));
        legs.solve(
            skeleton,
            &Request { goals: &goals(index), ..Request::default() },
            &mut frame.locals,
            &mut scratch,
        )?;
        frame.place_all();
        for (foot, path) in gait.feet.iter().zip(&placements) {
            foot.toe.into_iter().for_each(|toe| frame.turn_to(toe, &path[index].orientations[1]));
        }
        track.store(index, frame);
    }

    if !setup.spheres.is_empty() {
        setup.method = Method::Constrained;
        setup.obstacles.push(Obstacle::Floor { up: gait.up, height: floor - FLOOR_SLACK * gait.leg });
        fit_joints(&mut setup, skeleton, gait, track);
        let solver = Solver::new(skeleton, &setup)?;
        let planted = |index: usize| {
            let goals = goals(index);
            [0, 1].map(|side| if gait.feet[side].is_planted(index) { goals[side] } else { Goal::default() })
        };
        // The first pass finds where the limbs must give way, and the second starts those moves early, to smooth them.
        let mut first = track.clone();
        follow(&solver, planted, &mut first, frame)?;
        anticipate(track, &first);
        follow(&solver, planted, track, frame)?;
    }
    Ok([before, measure::quality(track, frame, &setup, gait, floor)])
}

/// Widens the limits to hold the whole motion, since they should steer IK and not clip the take. Locks the joints that
/// get no keys.
fn fit_joints(setup: &mut Setup, skeleton: &Skeleton, gait: &Gait, track: &Track) {
    let mut joints: Vec<Option<Joint>> = vec![None; skeleton.node_count()];
    setup.joints.drain(..).for_each(|joint| joints[joint.node] = Some(joint));
    for (node, joint) in joints.into_iter().enumerate() {
        let is_free = node != gait.hips && track.followers.iter().all(|follower| follower.0 != node);
        match (track.nodes.binary_search(&node).ok().filter(|_| is_free), joint) {
            (Some(place), Some(mut joint)) => {
                ik_setup::admit(&mut joint, track.rotations(place).map(Rotation::Quaternion));
                setup.joints.push(Joint { guessed: false, ..joint });
            }
            (Some(_), None) => {}
            (None, _) => setup.joints.push(Joint { locked: [true; 3], ..Joint::new(node, Limits::Free) }),
        }
    }
}

fn follow(
    solver: &Solver,
    goals: impl Fn(usize) -> [Goal; 2],
    track: &mut Track,
    frame: &mut Frame,
) -> Result<()> {
    let mut scratch = solver.scratch(frame.skeleton);
    let mut history = History::default();
    for index in 0..track.frame_count() {
        track.load(index, frame);
        let mode = if index == 0 { Mode::Live } else { Mode::Tracking };
        let request = Request { goals: &goals(index), mode, push_out: true, ..Request::default() };
        solver.track(frame.skeleton, &request, &mut frame.locals, &mut history, &mut scratch)?;
        track.store(index, frame);
    }
    Ok(())
}

/// Adds to `track` the difference between it and `solved`, smoothed over time.
fn anticipate(track: &mut Track, solved: &Track) {
    let (count, width) = (track.frame_count(), track.nodes.len());
    for place in 0..width {
        let pairs = track.rotations(place).zip(solved.rotations(place));
        let changes: Vec<_> =
            pairs.map(|(input, solved)| rotation_vector(&(solved * input.inverse()))).collect();
        for index in 0..count {
            let change: Vec3 = track.window(index).map(|(other, weight)| changes[other] * weight).sum();
            let rotation = &mut track.keys[index * width + place].0;
            *rotation = Quat::from_scaled_axis(change) * *rotation;
        }
    }
}
