//! Puts one skeleton's motion on another of other names, proportions, axes and rest pose.
//!
//! [`body`] finds the parts of each skeleton and [`frames`] measures how its joints' axes lie in them, so that
//! [`transfer`] can give both the same attitude. [`clean`] then plants the [`feet`] where [`contacts`] says, and
//! keeps the body out of itself and the floor.

mod biped;
mod body;
mod clean;
mod contacts;
mod feet;
mod frames;
mod hips;
mod measure;
mod pairing;
mod source;
mod track;
mod transfer;

use std::sync::OnceLock;

use myoform_core::clip::{Clip, Layout};
use myoform_core::error::{Error, Result};
use myoform_core::ik::{self};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Anatomy, Skeleton};
use serde::Serialize;

use source::Source;
use transfer::Transfer;

/// Which motion is taken, and how.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    /// Of the motion's scene.
    pub clip: usize,
    /// Overrides the matching: a node of the character, and the motion's node that it follows, if any.
    pub map: Vec<(usize, Option<usize>)>,
    /// Whether a humanoid's feet are planted, and its body is kept out of itself and the floor.
    pub clean: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { clip: 0, map: Vec::new(), clean: true }
    }
}

/// What was done.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Each node of the character that moves, and the motion's node that it follows most.
    pub map: Vec<[usize; 2]>,
    /// The character's units for one of the motion's.
    pub scale: f64,
    /// Whether the first frame was a calibration pose, which the clip leaves out.
    pub skipped_calibration: bool,
    /// Before and after the clean-up, if there was one.
    pub quality: Option<[Quality; 2]>,
}

/// How clean a motion is. Lengths are in the character's units.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Quality {
    /// The share of the frames in which a foot stands on the floor in the motion.
    pub planted: f64,
    /// The mean speed along the floor, per second, of the ankles and toes that do.
    pub foot_slide: f64,
    /// The deepest overlap of a sphere with another or with the floor.
    pub penetration: f64,
    /// The largest turn of a joint from one frame to the next, in radians.
    pub largest_jump: f64,
}

/// A character, ready to take any number of motions on any number of threads.
#[derive(Debug)]
pub struct Retargeter<'a> {
    scene: &'a Scene,
    /// Without meshes.
    rig: Rig,
    skeleton: Skeleton,
    /// Fitting spheres is slow, so it waits until a clean-up needs them.
    setup: OnceLock<Result<ik::Setup>>,
}

impl<'a> Retargeter<'a> {
    /// Clean-up uses the character's IK set-up or, if that has no limits or spheres, the proposed one.
    pub fn new(character: &'a Scene) -> Result<Self> {
        let (rig, skeleton) =
            (source::bare_rig(character, &character.clips)?, Skeleton::new(&character.nodes)?);
        Ok(Self { scene: character, rig, skeleton, setup: OnceLock::new() })
    }

    /// A clip for the character, with a key on each frame of the motion's.
    pub fn retarget(&self, motion: &Scene, options: &Options) -> Result<(Clip, Report)> {
        let source = Source::new(motion, options.clip)?;
        let anatomy = Anatomy::new(&self.skeleton);
        let transfer = Transfer::new(self, &anatomy, &source, &options.map)?;
        let mut track = transfer.run(&self.skeleton, &source)?;
        let quality = match transfer.gait.as_ref().filter(|_| options.clean) {
            Some(gait) => Some(clean::run(&self.skeleton, self.setup()?, gait, &mut track)?),
            None => None,
        };
        let clip = track.into_clip(&source.clip.name);
        let layout = Layout { nodes: self.skeleton.stored_pose(), ..Layout::default() };
        clip.check(&layout).map_err(|error| error.within("the retargeted clip"))?;
        let (map, scale) = (transfer.map(), transfer.scale);
        Ok((clip, Report { map, scale, skipped_calibration: source.calibration.is_some(), quality }))
    }

    fn setup(&self) -> Result<&ik::Setup> {
        let own = &self.scene.ik;
        let make = || match own.joints.is_empty() && own.spheres.is_empty() {
            true => Ok(crate::ik_setup::propose(self.scene)?.setup),
            false => ik::Solver::new(&self.skeleton, own).map(|_| own.clone()),
        };
        self.setup.get_or_init(make).as_ref().map_err(Error::clone)
    }
}
