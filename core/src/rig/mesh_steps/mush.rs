//! Delta mush in a rig.

use myoform_kernels::Vertices;

use super::step::{Frame, Step};
use crate::backend::Backend;
use crate::error::Result;
use crate::mush::{self, Musher};
use crate::rig::output::MeshOutput;
use crate::scene::{Mesh, Stage};
use crate::skin::{Influence, Weights};

/// Coincident vertices stay welded if none of their weights differ by this much. A smaller value tears seams whose
/// weights were rounded differently, and a larger one glues closed lips together.
const WEIGHT_TOLERANCE: f32 = 0.01;

#[derive(Debug)]
pub(super) struct MushStep(Musher);

impl MushStep {
    /// A mush smooths what the skin does, so a mesh without a skin gets none.
    pub fn new(mesh: &Mesh) -> Result<Option<Self>> {
        let Some((mush, skin)) = mesh.mush.as_ref().zip(mesh.skin()) else { return Ok(None) };
        let weld = weld_where_weights_agree(&mesh.weld, &skin.weights);
        Ok(Some(Self(Musher::new(mush, &mesh.points, &mesh.faces, &weld)?)))
    }
}

impl Step for MushStep {
    type Scratch = (mush::Scratch, mush::Options);
    const STAGE: Option<Stage> = Some(Stage::Mush);
    const NEEDS_WHOLE_MESH: bool = true;

    fn scratch(&self) -> Self::Scratch {
        (self.0.scratch(), mush::Options::default())
    }

    fn pose(&self, frame: &Frame, (_, options): &mut Self::Scratch) -> Result<()> {
        *options = mush::Options::after_skin(frame.skin_matrices);
        Ok(())
    }

    fn deform(&self, _: usize, _: Vertices, _: &Self::Scratch, _: &Backend) -> Result<()> {
        unreachable!("a step that needs the whole mesh is never given a range")
    }

    fn deform_whole(
        &self,
        undeformed: &MeshOutput,
        vertices: Vertices,
        (scratch, options): &mut Self::Scratch,
        backend: &Backend,
    ) -> Result<()> {
        self.0.deform((&undeformed.points, &undeformed.normals), *options, vertices, scratch, backend)
    }
}

/// Undoes the weld of vertices that merely touch, as closed lips do. They have different weights, and must be free
/// to part.
fn weld_where_weights_agree(weld: &[u32], weights: &Weights) -> Vec<u32> {
    let influences: Vec<_> = weights.vertices().collect();
    let weight = |influences: &[Influence], joint: u32| -> f32 {
        influences.iter().filter(|influence| influence.joint == joint).map(|influence| influence.weight).sum()
    };
    let weld = weld.iter().zip(0..).map(|(&first, vertex)| {
        let (own, other) = (influences[vertex as usize], influences[first as usize]);
        let agrees = |&Influence { joint, .. }: &Influence| {
            (weight(own, joint) - weight(other, joint)).abs() < WEIGHT_TOLERANCE
        };
        if own == other || own.iter().chain(other).all(agrees) { first } else { vertex }
    });
    weld.collect()
}
