//! The motion, frame by frame.

use std::ops::Range;

use myoform_core::clip::Clip;
use myoform_core::error::{Error, Result, check_index};
use myoform_core::math::Vec3;
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Skeleton, Transform};

use crate::humanoid::Figure;
use crate::humanoid::poses::{Sampled, bare_rig};

/// Bounds the memory that a file can ask for.
const MAX_FRAMES: usize = 1_000_000;
/// A calibration pose is left by a jump of some joint of this many radians, and this many times more than any makes
/// in the next frame. Lower values drop the real first frame of a fast take.
const CALIBRATION_JUMP: f64 = 0.35;
const CALIBRATION_RATIO: f64 = 4.0;
/// A jump of this many radians is faster than any joint, and needs only half that ratio.
const IMPOSSIBLE_JUMP: f64 = 1.2;
/// Two poses are the same if no joint differs by this many radians.
const SAME_POSE: f64 = 0.02;
/// A take also loops if the jump from its last frame to its first is at most this many times those next to it.
const LOOP_JUMP: f64 = 1.5;
/// A loop ends within this fraction of a leg's length of the height at which it starts.
const LOOP_RISE: f64 = 0.05;
/// A loop is continued for this many seconds at either end while it is cleaned, so that both ends get the same
/// treatment. It must exceed the reach of every filter of the clean-up.
const LOOP_PADDING: f64 = 2.0;
/// A motion is measured on about this many transforms, in a number of poses within `SAMPLED_POSES`. More give
/// steadier means, and take more time and memory.
const SAMPLED_TRANSFORMS: usize = 20_000;
const SAMPLED_POSES: [usize; 2] = [3, 300];

/// What becomes of a motion's first frame.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FirstFrame {
    /// It is left out if it is a calibration pose: a T-pose, an A-pose or the stored pose, from which the take jumps
    /// away and to which it does not return.
    #[default]
    Auto,
    /// It is a part of the motion.
    Keep,
    /// It is left out.
    Drop,
}

/// How a take repeats.
#[derive(Clone, Copy)]
pub(super) struct Cycle {
    /// Its number of frames, less one if the last repeats the first.
    pub period: usize,
    /// How far it gets in that time.
    travel: Vec3,
}

pub(super) struct Source<'a> {
    pub scene: &'a Scene,
    pub clip: &'a Clip,
    pub skeleton: Skeleton,
    pub figure: Option<&'a Figure>,
    /// The leading frame, if it is not part of the motion.
    pub calibration: Option<Sampled>,
    pub cycle: Option<Cycle>,
    pub frame_time: f64,
    /// The frames that are the take's own. Those before and after continue a loop.
    pub own_frames: Range<usize>,
    rig: Rig,
}

impl<'a> Source<'a> {
    pub fn new(
        scene: &'a Scene,
        index: usize,
        figure: Option<&'a Figure>,
        first_frame: FirstFrame,
    ) -> Result<Self> {
        check_index("clip", index, scene.clips.len())?;
        let clip = &scene.clips[index];
        let (rig, count) = (bare_rig(scene, clip)?, clip.frame_count());
        if count > MAX_FRAMES {
            return Err(Error::new("clip", format!("{count} frames; the limit is {MAX_FRAMES}")));
        }
        // The last frame must fall on the clip's end, or a loop would gain a seam.
        let fitted = (clip.end - clip.start) / (count - 1) as f64;
        let is_on_end = count == 1 || (fitted / clip.seconds_per_frame() - 1.0).abs() * (count as f64) < 1e-3;
        let frame_time = if is_on_end { clip.seconds_per_frame() } else { fitted };
        let skeleton = Skeleton::new(&scene.nodes)?;
        let mut source = Self {
            scene,
            clip,
            skeleton,
            figure,
            calibration: None,
            cycle: None,
            frame_time,
            own_frames: 0..count,
            rig,
        };
        let is_dropped = match first_frame {
            FirstFrame::Auto => source.starts_with_calibration()?,
            FirstFrame::Keep => false,
            FirstFrame::Drop if count > 1 => true,
            FirstFrame::Drop => return Err(Error::new("clip", "its only frame cannot be dropped")),
        };
        if is_dropped {
            source.calibration = source.poses(0..1)?.pop();
            source.own_frames.end -= 1;
        }
        source.cycle = source.find_cycle()?;
        Ok(source)
    }

    /// The first three frames and the last two.
    fn ends(&self) -> Result<Option<[Sampled; 5]>> {
        let (count, mut ends) = (self.own_frames.len(), Vec::new());
        if count >= 3 {
            self.each([0, 1, 2, count - 2, count - 1].into_iter(), |pose| ends.push(pose.clone()))?;
        }
        Ok(ends.try_into().ok())
    }

    fn starts_with_calibration(&self) -> Result<bool> {
        let Some([first, second, third, _, last]) = self.ends()? else { return Ok(false) };
        let (own, bound) =
            (jump(&first.locals, &second.locals), CALIBRATION_RATIO * jump(&second.locals, &third.locals));
        let jumps = own > CALIBRATION_JUMP.max(bound) || own > IMPOSSIBLE_JUMP.max(bound / 2.0);
        // The root of a calibration pose may already be where the take starts.
        let top = self.figure.map(|figure| figure.body.hips);
        let mut stored = self.skeleton.stored_pose().to_vec();
        top.into_iter().for_each(|hips| stored[hips] = first.locals[hips]);
        let is_rest = jump(&first.locals, &stored) < SAME_POSE
            || self.figure.is_some_and(|figure| first.is_neutral(&figure.body.limbs));
        Ok(jumps && is_rest && jump(&first.locals, &last.locals) > SAME_POSE)
    }

    fn find_cycle(&self) -> Result<Option<Cycle>> {
        let (Some([first, second, _, before, last]), Some(figure)) = (self.ends()?, self.figure) else {
            return Ok(None);
        };
        let (seam, step) = (
            jump(&last.locals, &first.locals),
            jump(&first.locals, &second.locals).max(jump(&before.locals, &last.locals)),
        );
        let (count, hips) = (self.own_frames.len(), figure.body.hips);
        let travel = last.position(hips) - first.position(hips);
        Ok(if seam <= SAME_POSE.min(step / 4.0).max(1e-4) {
            Some(Cycle { period: count - 1, travel })
        } else {
            let travel = travel
                + (second.position(hips) - first.position(hips) + last.position(hips)
                    - before.position(hips))
                    / 2.0;
            (seam < LOOP_JUMP * step).then_some(Cycle { period: count, travel })
        })
    }

    /// Continues a loop at both ends, along the floor. A take that climbs is no loop. `leg` is the length of its legs.
    pub fn pad(&mut self, up: &Vec3, leg: f64) {
        self.cycle = self.cycle.filter(|cycle| cycle.travel.dot(up).abs() < LOOP_RISE * leg);
        if let Some(cycle) = &mut self.cycle {
            let padding = ((LOOP_PADDING / self.frame_time) as usize).min(MAX_FRAMES / 100);
            cycle.travel -= up * cycle.travel.dot(up);
            self.own_frames = padding..padding + self.own_frames.len();
        }
    }

    /// The number of frames with any padding, and without the calibration frame, which no frame index here counts.
    pub fn frame_count(&self) -> usize {
        self.own_frames.end + self.own_frames.start
    }

    /// The time on the file's timeline at which the motion starts.
    pub fn start(&self) -> f64 {
        self.clip.start + f64::from(self.calibration.is_some()) * self.frame_time
    }

    pub fn stored(&self) -> Sampled {
        let mut world = self.skeleton.world_pose().matrices().to_vec();
        self.figure.into_iter().for_each(|figure| figure.survey.extend(&mut world));
        Sampled { locals: self.skeleton.stored_pose().into(), world }
    }

    /// Visits poses whose world matrices leave out any keyed scale that is uneven or not positive, since that would
    /// distort the rotations below it.
    pub fn each(&self, frames: impl Iterator<Item = usize>, mut visit: impl FnMut(&Sampled)) -> Result<()> {
        let (mut pose, mut world, mut sampled) = (self.rig.pose(), self.skeleton.world_pose(), self.stored());
        for frame in frames {
            let own = frame as isize - self.own_frames.start as isize;
            let (own, offset) = match self.cycle.filter(|_| !self.own_frames.contains(&frame)) {
                Some(Cycle { period, travel }) => {
                    (own.rem_euclid(period as isize), travel * own.div_euclid(period as isize) as f64)
                }
                None => (own, Vec3::zeros()),
            };
            self.rig.sample(0, self.start() + own as f64 * self.frame_time, &mut pose)?;
            sampled.locals.copy_from_slice(&pose.nodes);
            for (local, stored) in pose.nodes.iter_mut().zip(self.skeleton.stored_pose()) {
                let ratio = local.scale.component_div(&stored.scale);
                local.scale = if is_even(&ratio) { local.scale } else { stored.scale };
            }
            self.skeleton.forward(&pose.nodes, &mut world)?;
            sampled.world.clear();
            sampled.world.extend(world.matrices());
            sampled.world.iter_mut().for_each(|matrix| matrix.translation += offset);
            self.figure.into_iter().for_each(|figure| figure.survey.extend(&mut sampled.world));
            visit(&sampled);
        }
        Ok(())
    }

    /// At most a few hundred of `frames`, evenly spread.
    pub fn poses(&self, frames: impl ExactSizeIterator<Item = usize>) -> Result<Vec<Sampled>> {
        let max_poses =
            (SAMPLED_TRANSFORMS / self.scene.nodes.len().max(1)).clamp(SAMPLED_POSES[0], SAMPLED_POSES[1]);
        let (stride, mut poses) = (frames.len().div_ceil(max_poses).max(1), Vec::new());
        self.each(frames.step_by(stride), |pose| poses.push(pose.clone()))?;
        Ok(poses)
    }
}

/// Whether [`FirstFrame::Auto`] leaves out the first frame of a scene's clip.
pub fn starts_with_calibration(scene: &Scene, clip: usize) -> Result<bool> {
    Ok(Source::new(scene, clip, Figure::find(scene)?.as_ref(), FirstFrame::Auto)?.calibration.is_some())
}

/// Whether a scale is positive and the same along every axis.
pub(super) fn is_even(scale: &Vec3) -> bool {
    scale.min() > 0.999 * scale.max().max(0.0)
}

/// The largest turn of a joint between two poses.
fn jump(from: &[Transform], to: &[Transform]) -> f64 {
    from.iter()
        .zip(to)
        .map(|(a, b)| a.rotation.quaternion().angle_to(&b.rotation.quaternion()))
        .fold(0.0, f64::max)
}
