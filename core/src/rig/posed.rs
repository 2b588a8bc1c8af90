//! Deforms any range of a posed mesh.

use myoform_kernels::{Buffer, Vertices};

use super::mesh::{CompiledMesh, MeshSteps, Observer};
use super::mesh_steps::Run;
use super::overflow;
use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::vertices::check_range;

/// A mesh in an instance's last pose, ready for any range of its vertices on any thread.
#[derive(Debug, Clone, Copy)]
pub struct PosedMesh<'a> {
    pub(super) mesh: &'a CompiledMesh,
    pub(super) steps: &'a MeshSteps,
}

impl PosedMesh<'_> {
    /// Writes the vertices from `first` on, in the world. Empty `normals` are not computed.
    pub fn deform(
        &self,
        first: usize,
        points: &mut [[f32; 3]],
        normals: &mut [[f32; 3]],
        backend: &Backend,
    ) -> Result<()> {
        self.deform_observed(first, (points, normals), backend, &mut |_| {})
    }

    pub(super) fn deform_observed(
        &self,
        first: usize,
        (points, normals): (&mut [[f32; 3]], &mut [[f32; 3]]),
        backend: &Backend,
        finished: Observer,
    ) -> Result<()> {
        let MeshSteps { list, done, deformed, .. } = self.steps;
        let source = if *done > 0 { deformed } else { &self.mesh.stored };
        let range = first..first.saturating_add(points.len());
        let [source_points, source_normals] =
            [&source.points, &source.normals].map(|values| values.get(range.clone()).unwrap_or_default());
        let vertices = Vertices {
            points: Buffer::new(source_points, points),
            normals: (!normals.is_empty()).then(|| Buffer::new(source_normals, normals)),
        };
        check_range(&vertices, first, source.points.len())?;
        run(&list[*done..], first, vertices, backend, finished)?;

        let cannot_overflow =
            self.mesh.is_ordinary && list.iter().all(|step| !step.is_active() || step.cannot_overflow());
        if !cannot_overflow && let Some(offset) = overflow::find(points).or_else(|| overflow::find(normals)) {
            return Err(Error::new(format!("deformed vertex {}", first + offset), "is not finite"));
        }
        Ok(())
    }
}

/// Takes a range through the active ones of `steps`, but for those that need the whole mesh.
pub(super) fn run(
    steps: &[Box<dyn Run>],
    first: usize,
    mut vertices: Vertices,
    backend: &Backend,
    finished: Observer,
) -> Result<()> {
    // The first step reads the input, and the later ones work in place, so nothing is copied unless none runs.
    for step in steps.iter().filter(|step| step.is_active() && !step.needs_whole_mesh()) {
        step.deform(first, vertices.lend(), backend)?;
        finished(step.stage());
    }
    vertices.pass_through();
    Ok(())
}
