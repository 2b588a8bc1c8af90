//! Runs a retargeting from end to end.

use std::sync::OnceLock;

use myoform_core::clip::{Clip, Layout};
use myoform_core::error::{Error, Result};
use myoform_core::ik;
use myoform_core::scene::Scene;
use myoform_core::skeleton::Anatomy;

use super::character::Character;
use super::pairing::{self, Map};
use super::report::Report;
use super::source::Source;
use super::transfer::Transfer;
use super::{biped, clean, plain};
use crate::prepare::{AutomaticIk, automatic_ik};

/// Which motion is taken, and how.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    /// The index of the clip in the motion's scene.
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

/// A character, ready to take any number of motions on any number of threads.
#[derive(Debug)]
pub struct Retargeter<'a> {
    character: Character<'a>,
    /// Fitting spheres is slow, so it waits until a clean-up needs them.
    setup: OnceLock<Result<ik::Setup>>,
}

impl<'a> Retargeter<'a> {
    /// Clean-up uses the character's IK set-up or, if that has no limits or spheres, the proposed one.
    pub fn new(character: &'a Scene) -> Result<Self> {
        Ok(Self { character: Character::new(character)?, setup: OnceLock::new() })
    }

    /// A clip for the character, with a key on each frame of the motion's.
    pub fn retarget(&self, motion: &Scene, options: &Options) -> Result<(Clip, Report)> {
        let (source, skeleton) = (Source::new(motion, options.clip)?, &self.character.skeleton);
        let transfer = self.transfer(&source, &options.map)?;
        let mut track = transfer.run(skeleton, &source)?;
        let quality = match transfer.gait.as_ref().filter(|_| options.clean) {
            Some(gait) => Some(clean::run(skeleton, self.setup()?, gait, &mut track)?),
            None => None,
        };
        let clip = track.into_clip(&source.clip.name);
        let layout = Layout { nodes: skeleton.stored_pose(), ..Layout::default() };
        clip.check(&layout).map_err(|error| error.within("the retargeted clip"))?;
        let (map, scale) = (transfer.map(), transfer.scale);
        Ok((clip, Report { map, scale, skipped_calibration: source.calibration.is_some(), quality }))
    }

    fn transfer(&self, source: &Source, map: &Map) -> Result<Transfer> {
        let character = &self.character;
        let anatomies = [&Anatomy::new(&character.skeleton), &Anatomy::new(&source.skeleton)];
        let (own, other) =
            ((&character.scene.nodes[..], anatomies[0]), (&source.scene.nodes[..], anatomies[1]));
        pairing::check(map, own.0, other.0)?;
        let transfer = match pairing::bodies(own, other, map) {
            Some(bodies) => biped::transfer(character, source, anatomies, bodies, map)?,
            None => plain::transfer(character, source, own.1, &pairing::by_name(own, other, map)?),
        };
        transfer.with_keyed_nodes(own.0, own.1)
    }

    fn setup(&self) -> Result<&ik::Setup> {
        let Character { scene, skeleton, .. } = &self.character;
        let make = || match automatic_ik(scene, AutomaticIk::IfMissing)? {
            Some(proposal) => Ok(proposal.setup),
            None => ik::Solver::new(skeleton, &scene.ik).map(|_| scene.ik.clone()),
        };
        self.setup.get_or_init(make).as_ref().map_err(Error::clone)
    }
}
