//! The character that takes a motion.

use myoform_core::error::Result;
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;

use super::source::bare_rig;

#[derive(Debug)]
pub(super) struct Character<'a> {
    pub scene: &'a Scene,
    /// A rig with the character's nodes and clips, but no meshes.
    pub rig: Rig,
    pub skeleton: Skeleton,
}

impl<'a> Character<'a> {
    pub fn new(scene: &'a Scene) -> Result<Self> {
        Ok(Self { scene, rig: bare_rig(scene, &scene.clips)?, skeleton: Skeleton::new(&scene.nodes)? })
    }
}
