//! A character that is a humanoid, with what is measured of it once for all its motions.

use std::sync::OnceLock;

use myoform_core::error::{Error, Result};
use myoform_core::ik::{Setup, Solver};
use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;

use super::stance::Stance;
use super::volume::Volume;
use crate::humanoid::Figure;
use crate::ik_setup;

#[derive(Debug)]
pub(super) struct Character<'a> {
    pub scene: &'a Scene,
    pub figure: Figure,
    pub stance: Stance,
    /// Fitting spheres is slow, so it waits until a clean-up needs them.
    volume: OnceLock<Result<Volume>>,
}

impl<'a> Character<'a> {
    pub fn new(scene: &'a Scene, figure: Figure) -> Result<Self> {
        Ok(Self { scene, stance: Stance::new(scene, &figure)?, figure, volume: OnceLock::new() })
    }

    /// The spheres of the character's IK set-up or, if that has no limits or spheres, fitted ones.
    pub fn volume(&self) -> Result<&Volume> {
        let own = &self.scene.ik;
        let make = || {
            if own.joints.is_empty() && own.spheres.is_empty() {
                let setup = Setup { obstacles: own.obstacles.clone(), ..Setup::default() };
                return Ok(Volume::new(
                    &ik_setup::with_spheres(setup, self.scene, Some(&self.figure))?.0,
                    &self.figure,
                ));
            }
            Solver::new(&Skeleton::new(&self.scene.nodes)?, own).map(|_| Volume::new(own, &self.figure))
        };
        self.volume.get_or_init(make).as_ref().map_err(Error::clone)
    }
}
