//! Deforms any range of a posed mesh.

use std::sync::OnceLock;

use myoform_kernels::shapes::TILE;
use myoform_kernels::{Buffer, MIN_VERTICES_FOR_THREADS, PIECE, Staging, Vertices, pass_through, share};

use super::mesh::{CompiledMesh, MeshSteps, Observer};
use super::mesh_steps::Run;
use super::{output, overflow};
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
        self.write(first, Vertices::new(Buffer::in_place(points), output::optional(normals), None), backend)
    }

    /// [`Self::deform`], into the outputs of `vertices`, which are not read unless the pose is extreme. Their inputs
    /// are ignored.
    pub fn write(&self, first: usize, vertices: Vertices, backend: &Backend) -> Result<()> {
        self.write_observed(first, vertices, backend, None)
    }

    /// With an observer each step takes the whole range in turn, so that it can be timed. The bits are the same.
    pub(super) fn write_observed(
        &self,
        first: usize,
        vertices: Vertices,
        backend: &Backend,
        finished: Option<Observer>,
    ) -> Result<()> {
        let MeshSteps { list, done, deformed, .. } = self.steps;
        let source = if *done > 0 { deformed } else { &self.mesh.stored };
        let (mut vertices, steps) = (vertices.reading(source.starting_at(first)), &list[*done..]);
        check_range(&vertices, first, source.points.len())?;
        match finished {
            None if steps.iter().filter(|step| step.is_active()).count() > 1 => {
                run_by_tiles(steps, first, vertices.lend(), backend)?;
            }
            finished => run(steps, first, vertices.lend(), backend, finished.unwrap_or(&mut |_| {}))?,
        }

        let cannot_overflow =
            self.mesh.is_ordinary && list.iter().all(|step| !step.is_active() || step.cannot_overflow());
        if !cannot_overflow
            && let Some(offset) = vertices.buffers().find_map(|written| overflow::find(written.inputs()))
        {
            return Err(Error::new(format!("deformed vertex {}", first + offset), "is not finite"));
        }
        Ok(())
    }
}

/// Takes each tile through all the steps that touch it while it is in the cache, and writes it once.
fn run_by_tiles(steps: &[Box<dyn Run>], first: usize, vertices: Vertices, backend: &Backend) -> Result<()> {
    let parallel = vertices.points.output_len() >= MIN_VERTICES_FOR_THREADS && backend.has_threads();
    let (serial, fault) = (backend.serial(), OnceLock::new());
    let pieces = vertices.pieces(first, if parallel { PIECE } else { usize::MAX });
    share(backend, pieces, parallel, |(first, piece)| {
        let mut staging = Staging::EMPTY;
        let mut tiles = piece.pieces(first, TILE);
        let outcome = tiles.try_for_each(|(first, tile)| run_tile(steps, first, tile, &mut staging, &serial));
        outcome.unwrap_or_else(|error| drop(fault.set(error)));
    });
    fault.into_inner().map_or(Ok(()), Err)
}

fn run_tile(
    steps: &[Box<dyn Run>],
    first: usize,
    tile: Vertices,
    staging: &mut Staging<TILE>,
    backend: &Backend,
) -> Result<()> {
    let mut touching = steps.iter().filter(|step| step.is_active() && step.touches(first)).peekable();
    let Some(last) = touching.next_back() else {
        pass_through(tile, backend);
        return Ok(());
    };
    if touching.peek().is_some() {
        let mut staged = tile.writing(staging);
        touching.try_for_each(|step| step.deform(first, staged.lend(), backend))?;
        return last.deform(first, tile.resuming(staging), backend);
    }
    last.deform(first, tile, backend)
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
    pass_through(vertices, backend);
    Ok(())
}
