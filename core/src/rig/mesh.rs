//! One compiled mesh, and what an instance keeps for it.

use std::sync::Arc;

use super::mesh_steps::{self, Binding, Frame, Run, Steps};
use super::output::MeshOutput;
use super::overflow;
use crate::backend::Backend;
use crate::error::Result;
use crate::math::Affine;
use crate::scene::{Mesh, Stage};

/// Is told of each stage as it finishes.
pub(super) type Observer<'a> = &'a mut dyn FnMut(Stage);

#[derive(Debug, Clone)]
pub(super) struct CompiledMesh {
    pub stored: MeshOutput,
    pub steps: Steps,
    pub binding: Option<Binding>,
    /// See [`overflow::is_ordinary`].
    pub is_ordinary: bool,
}

#[derive(Debug, Clone)]
pub(super) struct MeshScratch {
    pub steps: MeshSteps,
    skin_matrices: Vec<Affine>,
    /// Whether the steps are posed for the instance's last evaluation.
    pub is_current: bool,
}

/// A mesh's steps, with one instance's scratch.
#[derive(Debug, Clone)]
pub(super) struct MeshSteps {
    pub list: Vec<Box<dyn Run>>,
    /// How many steps at the start of the list have been run on the whole mesh, giving `deformed`.
    pub done: usize,
    /// These two are empty unless some step needs the whole mesh.
    undeformed: MeshOutput,
    pub deformed: MeshOutput,
}

impl CompiledMesh {
    /// The mesh must have passed its check.
    pub fn new(mesh: &Mesh) -> Result<Self> {
        Ok(Self {
            stored: MeshOutput {
                points: mesh.points.clone(),
                normals: mesh.normals.clone(),
                tangents: mesh.tangents.iter().map(|&[x, y, z, _]| [x, y, z]).collect(),
            },
            steps: mesh_steps::compile(mesh)?,
            binding: mesh.skin().map(Binding::new).transpose()?,
            is_ordinary: overflow::is_ordinary(mesh),
        })
    }

    pub fn scratch(&self) -> MeshScratch {
        let list: Vec<_> = self.steps.list.iter().map(|step| Arc::clone(step).instantiate()).collect();
        let needs_buffers = list.iter().any(|step| step.needs_whole_mesh());
        let buffer = || if needs_buffers { self.stored.clone() } else { MeshOutput::default() };
        MeshScratch {
            steps: MeshSteps { list, done: 0, undeformed: buffer(), deformed: buffer() },
            skin_matrices: vec![
                Affine::IDENTITY;
                self.binding.as_ref().map_or(0, |binding| binding.joints.len())
            ],
            is_current: false,
        }
    }

    /// Poses every step, and runs those that cannot wait for a range. It fills in the frame's skin matrices.
    pub fn pose(
        &self,
        frame: Frame,
        scratch: &mut MeshScratch,
        backend: &Backend,
        finished: Observer,
    ) -> Result<()> {
        let MeshScratch { steps, skin_matrices, is_current } = scratch;
        let binding = self.binding.as_ref().filter(|_| Stage::Skin.runs_without(frame.skipped));
        let joints = binding.map_or(&[][..], |binding| &binding.joints);
        for (matrix, joint) in skin_matrices.iter_mut().zip(joints) {
            *matrix = joint.matrix(frame.world);
        }
        let frame = Frame { skin_matrices: &skin_matrices[..joints.len()], ..frame };
        steps.list.iter_mut().try_for_each(|step| step.pose(&frame))?;
        let last_whole = steps.list.iter().rposition(|step| step.is_active() && step.needs_whole_mesh());
        steps.done = last_whole.map_or(0, |last| last + 1);
        if steps.done > 0 {
            steps.deform_whole(&self.stored, 0, self.steps.undeformed, backend, finished)?;
        }
        *is_current = true;
        Ok(())
    }
}

impl MeshSteps {
    /// Takes `input` through the steps from `first_step` up to [`Self::done`]. Those before `undeformed_steps` make
    /// the undeformed mesh, which the later ones may consult.
    pub fn deform_whole(
        &mut self,
        input: &MeshOutput,
        first_step: usize,
        undeformed_steps: usize,
        backend: &Backend,
        finished: Observer,
    ) -> Result<()> {
        let Self { list, done, undeformed, deformed } = self;
        let (before, after) = list[first_step..*done].split_at_mut(undeformed_steps.min(*done) - first_step);
        let mut run = |steps: &mut [Box<dyn Run>], input: &MeshOutput, output: &mut MeshOutput| {
            let mut vertices = output.buffers().reading(input.starting_at(0));
            for step in steps.iter_mut().filter(|step| step.is_active()) {
                step.deform_whole(input, vertices.lend(), backend)?;
                finished(step.stage());
            }
            myoform_kernels::pass_through(vertices, backend);
            Ok(())
        };
        run(before, input, undeformed).and_then(|()| run(after, undeformed, deformed))
    }
}
