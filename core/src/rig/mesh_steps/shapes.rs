//! Blendshapes in a rig.

use myoform_kernels::Vertices;

use super::step::{Frame, Step};
use crate::backend::Backend;
use crate::error::Result;
use crate::rig::overflow::ORDINARY;
use crate::scene::{Mesh, Stage};
use crate::shapes::{self, Blendshapes};

#[derive(Debug)]
pub(super) struct ShapesStep(Blendshapes);

#[derive(Debug, Clone)]
pub(super) struct Scratch {
    shapes: shapes::Scratch,
    has_ordinary_weights: bool,
}

impl ShapesStep {
    pub fn new(mesh: &Mesh) -> Self {
        Self(Blendshapes::pack(&mesh.shapes, mesh.points.len()))
    }
}

impl Step for ShapesStep {
    type Scratch = Scratch;
    const STAGE: Option<Stage> = Some(Stage::Shapes);

    fn scratch(&self) -> Scratch {
        Scratch { shapes: self.0.scratch(), has_ordinary_weights: true }
    }

    fn pose(&self, frame: &Frame, scratch: &mut Scratch) -> Result<()> {
        scratch.has_ordinary_weights = frame.shape_weights.iter().all(|weight| weight * weight < ORDINARY);
        self.0.pose(frame.shape_weights, &mut scratch.shapes).map(drop)
    }

    fn is_idle(&self, scratch: &Scratch) -> bool {
        self.0.posed(&scratch.shapes).active_targets().is_empty()
    }

    fn touches(&self, vertex: usize, scratch: &Scratch) -> bool {
        self.0.posed(&scratch.shapes).touches(vertex)
    }

    fn cannot_overflow(&self, scratch: &Scratch) -> bool {
        scratch.has_ordinary_weights
    }

    fn deform(&self, first: usize, vertices: Vertices, scratch: &Scratch, backend: &Backend) -> Result<()> {
        self.0.posed(&scratch.shapes).deform(first, vertices, backend)
    }
}
