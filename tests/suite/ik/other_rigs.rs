//! The defaults are not those of one humanoid. Every goal here comes from a valid pose, so it can be met.

use fastrand::Rng;
use myoform_core::ik::Mode;

use super::{Figure, Solved};

const POP: f64 = 0.25;

/// A rig's row of the table in `docs/ik.md`. No cold solve may fail there, and tracking may not pop.
struct Claim {
    /// The frames that tracking and live solving may leave short of their goals.
    max_short_tracked: usize,
    max_short_live: usize,
    max_live_pops: usize,
}

/// `speed` is the radians a frame at which the motion that the goals come from turns its joints.
fn check(figure: &Figure, poses: usize, motions: usize, speed: f64, claim: Claim) {
    let rng = &mut Rng::with_seed(5);
    // Every fourth input has straight limbs.
    let input = |rng: &mut Rng, run: usize| {
        if run.is_multiple_of(4) { figure.rest() } else { figure.random_pose(rng, 0.25) }
    };
    let mut reached = 0;
    for run in 0..poses {
        let (input, goals) = (figure.locals(&input(rng, run)), figure.goals(&figure.random_pose(rng, 1.0)));
        let solved = figure.solve(&input, &goals, Mode::Cold);
        assert!(figure.is_valid(&solved.locals), "pose {run}");
        reached += usize::from(figure.reaches(&solved.locals, &goals));
    }

    let (mut tracked, mut jump, mut live, mut live_pops) = (0, 0.0_f64, 0, 0);
    for run in 0..motions {
        let start = input(rng, run);
        let input = figure.locals(&start);
        let goals: Vec<_> =
            figure.random_motion(rng, start, 100, speed).iter().map(|pose| figure.goals(pose)).collect();
        let count_reached = |frames: &[Solved]| {
            assert!(frames.iter().all(|frame| figure.is_valid(&frame.locals)), "motion {run}");
            frames.iter().zip(&goals).filter(|(frame, goals)| figure.reaches(&frame.locals, goals)).count()
        };
        let frames = figure.track(goals.iter().map(|goals| (input.clone(), goals.clone())));
        tracked += count_reached(&frames);
        jump = jump.max(figure.largest_jump(&frames));
        let frames: Vec<_> = goals.iter().map(|goals| figure.solve(&input, goals, Mode::Live)).collect();
        live += count_reached(&frames);
        live_pops += frames.windows(2).filter(|pair| figure.largest_jump(pair) > POP).count();
    }
    let frames = 100 * motions;
    let scores = format!(
        "cold {reached} of {poses}; of {frames} frames, {tracked} tracked with a largest jump of {jump:.2}, \
         and {live} live with {live_pops} pops"
    );
    println!("{scores}");
    assert_eq!(reached, poses, "{scores}");
    assert!(frames - tracked <= claim.max_short_tracked && jump < POP, "{scores}");
    assert!(frames - live <= claim.max_short_live && live_pops <= claim.max_live_pops, "{scores}");
}

#[test]
fn a_lanky_biped_in_centimetres() {
    let claim = Claim { max_short_tracked: 0, max_short_live: 13, max_live_pops: 5 };
    check(&Figure::biped(0.36, 0.5, 0.1).scaled(100.0), 200, 12, 0.08, claim);
}

#[test]
fn a_stocky_biped() {
    let claim = Claim { max_short_tracked: 2, max_short_live: 30, max_live_pops: 11 };
    check(&Figure::biped(0.22, 0.3, 0.15), 200, 12, 0.08, claim);
}

#[test]
fn a_quadruped_with_a_tail() {
    let claim = Claim { max_short_tracked: 0, max_short_live: 0, max_live_pops: 8 };
    check(&Figure::quadruped(), 200, 12, 0.08, claim);
}

#[test]
fn a_hand() {
    let claim = Claim { max_short_tracked: 1, max_short_live: 0, max_live_pops: 2 };
    check(&Figure::hand(), 200, 12, 0.08, claim);
}

#[test]
fn a_chain_of_200_joints() {
    let claim = Claim { max_short_tracked: 0, max_short_live: 0, max_live_pops: 0 };
    check(&Figure::rope(200), 40, 2, 0.02, claim);
}

#[test]
fn units_do_not_change_the_pose() {
    let (metres, rng) = (super::person(), &mut Rng::with_seed(2));
    let microns = metres.clone().scaled(1e6);
    for _ in 0..20 {
        let goal_pose = metres.random_pose(rng, 0.8);
        let [a, b] = [&metres, &microns].map(|figure| {
            figure.angles(&figure.solve(&figure.stored(), &figure.goals(&goal_pose), Mode::Live).locals)
        });
        assert!(super::figures::largest_change(&a, &b) < 1e-6);
    }
}
