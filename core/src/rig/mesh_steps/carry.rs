//! The last step, which moves a mesh rigidly with its node.

use myoform_kernels::Vertices;

use super::skin::check_fits_float;
use super::step::{Frame, Step};
use crate::backend::Backend;
use crate::error::Result;
use crate::math::Affine;
use crate::rig::overflow::ORDINARY;
use crate::scene::{Attachment, Mesh, Stage};
use crate::skin;

#[derive(Debug)]
pub(super) struct Carry {
    node: usize,
    /// Brings a skinned mesh back from the bind space first.
    bind_to_mesh: Option<Affine>,
}

impl Carry {
    pub fn new(mesh: &Mesh) -> Option<Self> {
        match &mesh.attachment {
            Attachment::World => None,
            Attachment::Node(node) => Some(Self { node: *node, bind_to_mesh: None }),
            Attachment::Skin(skin) => {
                Some(Self { node: skin.placement?.node, bind_to_mesh: Some(skin.bind_to_mesh()) })
            }
        }
    }
}

impl Step for Carry {
    type Scratch = Affine;
    const STAGE: Option<Stage> = None;

    fn scratch(&self) -> Affine {
        Affine::IDENTITY
    }

    fn pose(&self, frame: &Frame, matrix: &mut Affine) -> Result<()> {
        let back = self.bind_to_mesh.filter(|_| Stage::Skin.runs_without(frame.skipped));
        *matrix = back.map_or(frame.world[self.node], |back| frame.world[self.node] * back);
        check_fits_float(matrix)
    }

    fn is_idle(&self, matrix: &Affine) -> bool {
        *matrix == Affine::IDENTITY
    }

    fn cannot_overflow(&self, matrix: &Affine) -> bool {
        matrix.is_within(ORDINARY)
    }

    fn deform(&self, _: usize, vertices: Vertices, matrix: &Affine, backend: &Backend) -> Result<()> {
        skin::transform(matrix, vertices, backend);
        Ok(())
    }
}
