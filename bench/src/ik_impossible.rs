//! The slowest frame of tracking, with five goals on MakeHuman that cannot all be met.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use myoform_core::ik::{Goal, History, Mode, Request, Solver};
use myoform_core::math::Vec3;
use myoform_core::skeleton::Skeleton;
use myoform_formats::Disk;

const FRAMES: u32 = 100;
const SETS: u64 = 8;
/// Each frame keeps its best time of this many, since the slowest of all would measure the machine.
const REPEATS: usize = 3;

/// The goals circle seeded points in a cube about the trunk, from a crowded one to one that is out of reach.
pub fn run(file: &Path) -> Result<()> {
    let scene = myoform_formats::load(file, &Disk)?.content;
    let (skeleton, setup) = (Skeleton::new(&scene.nodes)?, myoform_tools::ik_setup::propose(&scene)?.setup);
    let solver = Solver::new(&skeleton, &setup)?;
    let mut scratch = solver.scratch(&skeleton);
    for side in [0.3, 1.0, 3.0] {
        let mut times = vec![f64::INFINITY; SETS as usize * FRAMES as usize];
        for _ in 0..REPEATS {
            for (seed, times) in (0..SETS).zip(times.chunks_mut(FRAMES as usize)) {
                let (mut rng, mut history) = (fastrand::Rng::with_seed(seed), History::default());
                let centres = [(); 5].map(|()| Vec3::y() + Vec3::from_fn(|_, _| rng.f64() - 0.5) * side);
                for (frame, time) in (0..FRAMES).zip(times) {
                    let (sin, cos) = (0.1 * f64::from(frame)).sin_cos();
                    let goals = centres.map(|centre| Goal::at(centre + Vec3::new(sin, 0.0, cos) * 0.1));
                    let request = Request { goals: &goals, mode: Mode::Tracking, ..Request::default() };
                    let (mut pose, start) = (skeleton.stored_pose().to_vec(), Instant::now());
                    solver.track(&skeleton, &request, &mut pose, &mut history, &mut scratch)?;
                    *time = time.min(start.elapsed().as_secs_f64() * 1e3);
                }
            }
        }
        times.sort_by(f64::total_cmp);
        let (median, slowest) = (times[times.len() / 2], times[times.len() - 1]);
        println!(
            "{:<19}goals within {side} m: median {median:.2} ms, slowest {slowest:.1} ms",
            "ik.impossible"
        );
    }
    Ok(())
}
