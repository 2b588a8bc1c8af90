//! The motion, frame by frame.

use myoform_core::clip::{Clip, Target};
use myoform_core::error::{Error, Result, check_index};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;

use crate::humanoid::poses::Sampled;

/// Bounds the memory that a file can ask for.
const MAX_FRAMES: usize = 1_000_000;
/// The first frame is a calibration pose if a joint then jumps by this many radians, and by this many times more than
/// any does in the next frame. Lower values drop the real first frame of a fast take.
const CALIBRATION_JUMP: f64 = 0.35;
const CALIBRATION_RATIO: f64 = 4.0;
/// A motion is measured on about this many transforms, in a number of poses within `SAMPLED_POSES`. More give
/// steadier means, and take more time and memory.
const SAMPLED_TRANSFORMS: usize = 20_000;
const SAMPLED_POSES: [usize; 2] = [3, 300];

pub(super) struct Source<'a> {
    pub scene: &'a Scene,
    pub clip: &'a Clip,
    pub skeleton: Skeleton,
    /// The leading frame, if it is not part of the motion.
    pub calibration: Option<Sampled>,
    rig: Rig,
}

/// The scene's nodes, with these clips' keys for them.
pub(super) fn bare_rig(scene: &Scene, clips: &[Clip]) -> Result<Rig> {
    let mut clips = clips.to_vec();
    for clip in &mut clips {
        clip.channels.retain(|channel| !matches!(channel.target, Target::Shapes { .. } | Target::Slider(_)));
    }
    Rig::new(&Scene { nodes: scene.nodes.clone(), clips, ..Scene::default() })
}

impl<'a> Source<'a> {
    pub fn new(scene: &'a Scene, index: usize) -> Result<Self> {
        check_index("clip", index, scene.clips.len())?;
        let (rig, clip) = (bare_rig(scene, &scene.clips[index..=index])?, &scene.clips[index]);
        if clip.frame_count() > MAX_FRAMES {
            return Err(Error::new(
                "clip",
                format!("{} frames; the limit is {MAX_FRAMES}", clip.frame_count()),
            ));
        }
        let mut source = Self { scene, clip, skeleton: Skeleton::new(&scene.nodes)?, calibration: None, rig };
        if let Ok([first, second, third]) =
            <[Sampled; 3]>::try_from(source.poses(0..clip.frame_count().min(3))?)
        {
            let jump = |from: &Sampled, to: &Sampled| {
                let pairs = from.locals.iter().zip(&to.locals);
                pairs
                    .map(|(a, b)| a.rotation.quaternion().angle_to(&b.rotation.quaternion()))
                    .fold(0.0, f64::max)
            };
            let threshold = CALIBRATION_JUMP.max(CALIBRATION_RATIO * jump(&second, &third));
            source.calibration = (jump(&first, &second) > threshold).then_some(first);
        }
        Ok(source)
    }

    fn first(&self) -> usize {
        usize::from(self.calibration.is_some())
    }

    /// The number of frames without the calibration frame, which no frame index here counts.
    pub fn frame_count(&self) -> usize {
        self.clip.frame_count() - self.first()
    }

    pub fn stored(&self) -> Sampled {
        Sampled {
            locals: self.skeleton.stored_pose().into(),
            world: self.skeleton.world_pose().matrices().into(),
        }
    }

    pub fn each(&self, frames: impl Iterator<Item = usize>, mut visit: impl FnMut(&Sampled)) -> Result<()> {
        let (mut pose, mut world, mut sampled) = (self.rig.pose(), self.skeleton.world_pose(), self.stored());
        for frame in frames {
            self.rig.sample(0, self.clip.time_of_frame(self.first() + frame), &mut pose)?;
            self.skeleton.forward(&pose.nodes, &mut world)?;
            sampled.locals.copy_from_slice(&pose.nodes);
            sampled.world.copy_from_slice(world.matrices());
            visit(&sampled);
        }
        Ok(())
    }

    /// At most a few hundred of `frames`, evenly spread.
    pub fn poses(&self, frames: impl ExactSizeIterator<Item = usize>) -> Result<Vec<Sampled>> {
        let (mut poses, max_poses) = (
            Vec::new(),
            (SAMPLED_TRANSFORMS / self.scene.nodes.len().max(1)).clamp(SAMPLED_POSES[0], SAMPLED_POSES[1]),
        );
        let stride = frames.len().div_ceil(max_poses).max(1);
        self.each(frames.step_by(stride), |pose| poses.push(pose.clone()))?;
        Ok(poses)
    }
}
