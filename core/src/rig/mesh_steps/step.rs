//! What a step of a mesh is.

use std::fmt::Debug;
use std::sync::Arc;

use myoform_kernels::Vertices;

use crate::backend::Backend;
use crate::error::Result;
use crate::math::Affine;
use crate::rig::output::MeshOutput;
use crate::scene::Stage;
use crate::skin;

/// What the pose steps have worked out for one mesh in one frame.
pub(in crate::rig) struct Frame<'a> {
    /// From each node's frame to the world.
    pub world: &'a [Affine],
    /// The weight of each of the mesh's shapes.
    pub shape_weights: &'a [f64],
    /// One for each joint of the mesh's skin, in the bind space. It is empty if the level of detail skips skinning.
    pub skin_matrices: &'a [Affine],
    /// What the pose has in place of the skin's own options.
    pub skin_options: Option<skin::Options>,
    /// The stages that the level of detail skips.
    pub skipped: &'a [Stage],
}

/// The compiled form of a deformer, as a rig runs it.
pub(super) trait Step: Debug + Send + Sync + 'static {
    /// The working memory that each instance has for it.
    type Scratch: Debug + Clone + Send + Sync;

    /// The stage by which a level of detail skips it, and under which a profiler counts it. With `None` it runs at
    /// every level, and is counted with skinning.
    const STAGE: Option<Stage>;

    /// Leave it false only if the step moves each point by an affine map that depends on no other vertex and on no
    /// normal. Such a step is given any range, with normals only if the host wants them, and sculpts are inverted
    /// through it in closed form.
    ///
    /// If true, the rig deforms the whole mesh up to and including this step once a frame, with normals if the mesh has
    /// any, and serves ranges from the result. Sculpts are then inverted by iteration.
    const NEEDS_WHOLE_MESH: bool = false;

    fn scratch(&self) -> Self::Scratch;

    /// The part of a frame's work that does not depend on the vertices. It must not allocate.
    fn pose(&self, frame: &Frame, scratch: &mut Self::Scratch) -> Result<()>;

    /// Whether the last pose leaves every vertex as it is, so that the step can be passed over.
    fn is_idle(&self, _scratch: &Self::Scratch) -> bool {
        false
    }

    /// Whether the last pose may change the tile of the shapes' kernel that holds this vertex.
    fn touches(&self, _vertex: usize, _scratch: &Self::Scratch) -> bool {
        true
    }

    /// Whether the last pose is so moderate that it cannot overflow an ordinary mesh. Otherwise the rig searches the
    /// output for values that are not finite.
    fn cannot_overflow(&self, _scratch: &Self::Scratch) -> bool {
        false
    }

    /// Deforms the vertices from `first` on. Several threads may call it at once. It is never called on a step that
    /// needs the whole mesh.
    ///
    /// It must write every point, and every normal and tangent if it is given any.
    fn deform(
        &self,
        first: usize,
        vertices: Vertices,
        scratch: &Self::Scratch,
        backend: &Backend,
    ) -> Result<()>;

    /// The same for all the vertices. `_undeformed` is the mesh with its shapes, before skinning.
    fn deform_whole(
        &self,
        _undeformed: &MeshOutput,
        vertices: Vertices,
        scratch: &mut Self::Scratch,
        backend: &Backend,
    ) -> Result<()> {
        self.deform(0, vertices, scratch, backend)
    }
}

/// A [`Step`] of any type.
pub(in crate::rig) trait AnyStep: Debug + Send + Sync {
    fn needs_whole_mesh(&self) -> bool;
    /// Pairs it with new scratch.
    fn instantiate(self: Arc<Self>) -> Box<dyn Run>;
}

pub(super) fn erase(step: impl Step) -> Arc<dyn AnyStep> {
    Arc::new(step)
}

/// A [`Step`] of any type, with one instance's scratch. The methods are those of the step.
pub(in crate::rig) trait Run: Debug + Send + Sync {
    /// The stage under which a profiler counts it.
    fn stage(&self) -> Stage;
    fn needs_whole_mesh(&self) -> bool;
    /// Poses the step, unless the level of detail skips it.
    fn pose(&mut self, frame: &Frame) -> Result<()>;
    /// Whether the last frame neither skipped it nor left it idle.
    fn is_active(&self) -> bool;
    fn touches(&self, vertex: usize) -> bool;
    fn cannot_overflow(&self) -> bool;
    fn deform(&self, first: usize, vertices: Vertices, backend: &Backend) -> Result<()>;
    fn deform_whole(&mut self, undeformed: &MeshOutput, vertices: Vertices, backend: &Backend) -> Result<()>;
    fn clone_box(&self) -> Box<dyn Run>;
}

impl Clone for Box<dyn Run> {
    fn clone(&self) -> Self {
        self.clone_box()
    }
}

#[derive(Debug)]
struct WithScratch<S: Step> {
    step: Arc<S>,
    scratch: S::Scratch,
    is_active: bool,
}

impl<S: Step> AnyStep for S {
    fn needs_whole_mesh(&self) -> bool {
        S::NEEDS_WHOLE_MESH
    }

    fn instantiate(self: Arc<Self>) -> Box<dyn Run> {
        Box::new(WithScratch { scratch: self.scratch(), step: self, is_active: false })
    }
}

impl<S: Step> Run for WithScratch<S> {
    fn stage(&self) -> Stage {
        S::STAGE.unwrap_or(Stage::Skin)
    }

    fn needs_whole_mesh(&self) -> bool {
        S::NEEDS_WHOLE_MESH
    }

    fn pose(&mut self, frame: &Frame) -> Result<()> {
        self.is_active = false;
        if S::STAGE.is_none_or(|stage| stage.runs_without(frame.skipped)) {
            self.step.pose(frame, &mut self.scratch)?;
            self.is_active = !self.step.is_idle(&self.scratch);
        }
        Ok(())
    }

    fn is_active(&self) -> bool {
        self.is_active
    }

    fn touches(&self, vertex: usize) -> bool {
        self.step.touches(vertex, &self.scratch)
    }

    fn cannot_overflow(&self) -> bool {
        self.step.cannot_overflow(&self.scratch)
    }

    fn deform(&self, first: usize, vertices: Vertices, backend: &Backend) -> Result<()> {
        self.step.deform(first, vertices, &self.scratch, backend)
    }

    fn deform_whole(&mut self, undeformed: &MeshOutput, vertices: Vertices, backend: &Backend) -> Result<()> {
        self.step.deform_whole(undeformed, vertices, &mut self.scratch, backend)
    }

    fn clone_box(&self) -> Box<dyn Run> {
        Box::new(Self {
            step: Arc::clone(&self.step),
            scratch: self.scratch.clone(),
            is_active: self.is_active,
        })
    }
}
