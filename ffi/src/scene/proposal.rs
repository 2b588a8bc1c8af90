use super::handle::myo_scene;
use crate::args::given;
use crate::status::{guard, myo_status};
use crate::tagged::{self, Receiver, size_tagged};

/// What myo_scene_propose_ik found.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_ik_proposal {
    /// Set by myo_ik_proposal_init.
    pub struct_size: usize,
    /// 1 if a humanoid was recognised. If not, the joints have no limits.
    pub is_humanoid: u32,
    /// 1 if joints carry a surface. If not, there are no spheres and the rest is 0.
    pub has_spheres: u32,
    /// The fraction of the surface that lies within `tolerance` of a sphere, from 0 to 1.
    pub coverage: f64,
    /// In the rig's units.
    pub tolerance: f64,
}

size_tagged! { myo_ik_proposal: is_humanoid, has_spheres, coverage, tolerance }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_ik_proposal_init(proposal: *mut myo_ik_proposal, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_ik_proposal`, so `proposal` has that many writable bytes.
    unsafe { tagged::init(proposal, size) }
}

/// Fits collision spheres to the meshes and, for a humanoid, proposes limits and handles. The scene keeps its
/// method, obstacles and any handles that it has. `proposal` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_propose_ik(
    scene: Option<&mut myo_scene>,
    proposal: *mut myo_ik_proposal,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        // SAFETY: `proposal` is null or a struct for us to fill, writable for its `struct_size` bytes.
        let receiver = unsafe { Receiver::optional(proposal, "proposal") }?;
        let myoform_tools::ik_setup::Proposal { setup, is_humanoid, coverage, .. } =
            myoform_tools::ik_setup::propose(&scene.content)?;
        scene.edit().ik = setup;
        let found = myo_ik_proposal {
            struct_size: 0,
            is_humanoid: is_humanoid.into(),
            has_spheres: coverage.is_some().into(),
            coverage: coverage.map_or(0.0, |coverage| coverage.share),
            tolerance: coverage.map_or(0.0, |coverage| coverage.tolerance),
        };
        receiver.map_or(Ok(()), |receiver| receiver.fill(found))
    })
}
