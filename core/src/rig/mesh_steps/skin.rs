//! Skinning in a rig.
//!
//! It happens in the *bind space*, where the mesh stood when it was bound. Dual quaternions give a different result
//! in a space that is scaled non-uniformly, so the change of space cannot be folded into the joints' matrices.

use myoform_kernels::Vertices;

use super::step::{Frame, Step};
use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::math::Affine;
use crate::rig::overflow::ORDINARY;
use crate::scene::{Mesh, Skin, SkinJoint, Stage};
use crate::skin::{self, Skinner};

/// The joints of a skin, and the space that they work in.
#[derive(Debug, Clone)]
pub(in crate::rig) struct Binding {
    /// Their inverse bind matrices start from the bind space.
    pub joints: Vec<SkinJoint>,
    mesh_to_bind: Affine,
    bind_to_mesh: Affine,
    /// The node that the skinned mesh then follows.
    carrier: Option<usize>,
}

impl Binding {
    pub fn new(skin: &Skin) -> Result<Self> {
        let bind_to_mesh = skin.bind_to_mesh();
        let rebind =
            |joint: &SkinJoint| SkinJoint { inverse_bind: joint.inverse_bind * bind_to_mesh, ..*joint };
        Ok(Self {
            joints: skin.joints.iter().map(rebind).collect(),
            mesh_to_bind: skin.mesh_to_bind()?,
            bind_to_mesh,
            carrier: skin.placement.map(|placement| placement.node),
        })
    }

    /// For one of its joints, the matrix from the mesh's points all the way to the world.
    pub fn whole_matrix(&self, joint: &SkinJoint, world: &[Affine]) -> Affine {
        let matrix = joint.matrix(world);
        self.carrier.map_or(matrix, |node| world[node] * self.bind_to_mesh * matrix * self.mesh_to_bind)
    }
}

/// Moves the mesh to the bind space.
#[derive(Debug)]
pub(super) struct ToBindSpace(Affine);

impl ToBindSpace {
    pub fn new(mesh: &Mesh) -> Result<Option<Self>> {
        let matrix = mesh.skin().map(Skin::mesh_to_bind).transpose()?;
        Ok(matrix.filter(|matrix| *matrix != Affine::IDENTITY).map(Self))
    }
}

impl Step for ToBindSpace {
    type Scratch = ();
    const STAGE: Option<Stage> = Some(Stage::Skin);

    fn scratch(&self) {}

    fn pose(&self, _: &Frame, (): &mut ()) -> Result<()> {
        check_fits_float(&self.0)
    }

    fn cannot_overflow(&self, (): &()) -> bool {
        self.0.is_within(ORDINARY.sqrt())
    }

    fn deform(&self, _: usize, vertices: Vertices, (): &(), backend: &Backend) -> Result<()> {
        skin::transform(&self.0, vertices, backend);
        Ok(())
    }
}

pub(super) fn check_fits_float(matrix: &Affine) -> Result<()> {
    if matrix.fits_float() { Ok(()) } else { Err(Error::new("world matrix", "is not finite")) }
}

#[derive(Debug)]
pub(super) struct SkinStep {
    skinner: Skinner,
    options: skin::Options,
}

#[derive(Debug, Clone)]
pub(super) struct Scratch {
    skin: skin::Scratch,
    has_ordinary_pose: bool,
}

impl SkinStep {
    pub fn new(mesh: &Mesh) -> Result<Option<Self>> {
        let Some(skin) = mesh.skin() else { return Ok(None) };
        let inverse_binds: Vec<_> =
            Binding::new(skin)?.joints.iter().map(|joint| joint.inverse_bind).collect();
        let skinner = Skinner::pack(&skin.weights, inverse_binds.len())?.bound(&inverse_binds)?;
        Ok(Some(Self { skinner, options: skin.options }))
    }
}

impl Step for SkinStep {
    type Scratch = Scratch;
    const STAGE: Option<Stage> = Some(Stage::Skin);

    fn scratch(&self) -> Scratch {
        Scratch { skin: self.skinner.scratch(), has_ordinary_pose: true }
    }

    fn pose(&self, frame: &Frame, scratch: &mut Scratch) -> Result<()> {
        let options = frame.skin_options.unwrap_or(self.options);
        scratch.has_ordinary_pose = (0.0..=1.0).contains(&options.envelope)
            && frame.skin_matrices.iter().all(|matrix| matrix.is_within(ORDINARY));
        self.skinner.pose(frame.skin_matrices, options, &mut scratch.skin).map(drop)
    }

    fn cannot_overflow(&self, scratch: &Scratch) -> bool {
        scratch.has_ordinary_pose
    }

    fn deform(&self, first: usize, vertices: Vertices, scratch: &Scratch, backend: &Backend) -> Result<()> {
        self.skinner.posed(&scratch.skin).deform(first, vertices, backend)
    }
}
