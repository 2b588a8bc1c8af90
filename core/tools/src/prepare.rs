//! The one way from a loaded scene to one that is ready to compile and run.
//!
//! Hosts say what they want in [`Options`], and the rules for normals, overrides and IK set-ups are here alone.

use myoform_core::error::{Result, check_count};
use myoform_core::mush::Mush;
use myoform_core::scene::{Attachment, Scene};
use myoform_core::{ik, simplex, skin};

use crate::ik_setup::{self, Proposal};
use crate::{author, tangents, twists};

/// What a host asks for. The default makes normals follow the shapes, and changes nothing else.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// Which meshes get normals.
    pub normals: Normals,
    /// Whether each mesh that has normals and UVs but no tangents gets them.
    pub tangents: bool,
    /// When the scene gets a proposed IK set-up.
    pub ik: AutomaticIk,
    /// Settings that replace the scene's own.
    pub overrides: Overrides,
}

/// Which meshes get normals. Wherever a mesh has them, its shapes get normal deltas, or an open jaw would be shaded
/// as a closed one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Normals {
    /// Those that came with normals.
    #[default]
    WhereStored,
    /// All of them, for a host that draws. Those without get smooth ones.
    Everywhere,
    /// None, for a host that wants points alone.
    Nowhere,
}

/// When a scene gets the IK set-up that [`ik_setup::propose`] makes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum AutomaticIk {
    /// It keeps its own.
    #[default]
    Never,
    /// For results that nobody watches: as [`Self::IfMissing`], but only where the proposal can be relied on: for a
    /// skinned humanoid under the constrained method, and for any humanoid under two-bone IK, which takes its limbs and
    /// hinges from it and gets no spheres. A rig file keeps its own, even if that is empty, since its author chose it.
    IfReliable {
        /// Whether the scene was read from a rig file.
        is_rig_file: bool,
    },
    /// Whenever its own has neither joint limits nor spheres.
    IfMissing,
    /// It is replaced.
    Always,
}

/// Settings that replace a scene's own. `None` keeps those.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overrides {
    /// How plain combos are solved. The deltas are solved again for it, so that every sculpt is still hit.
    pub simplex_mode: Option<simplex::Mode>,
    /// How IK is solved.
    pub ik_method: Option<ik::Method>,
    /// How every skin is blended.
    pub skin_method: Option<skin::Method>,
    /// The iterations of delta mush on every skinned mesh. 0 removes the mush.
    pub mush_iterations: Option<u32>,
    /// With `mush_iterations`, the mush's weight for each vertex, mesh after mesh.
    pub mush_mask: Option<Vec<f32>>,
}

/// What [`prepare`] guessed, for the host to tell its user.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Whether the scene got a proposed IK set-up.
    pub proposed_ik: bool,
    /// Whether that set-up is for a recognised humanoid, and so has joint limits.
    pub is_humanoid: bool,
    /// How many twists came with that set-up.
    pub proposed_twists: usize,
    /// How many of the tangents that were made lie on a seam of the UVs, and suit only one side of it.
    pub tangents_on_seams: usize,
    /// Whether the solve mode was changed, and the deltas could not be solved again for it.
    pub may_miss_sculpts: bool,
}

/// Makes `scene` ready to compile. After an error it may be partly prepared.
pub fn prepare(scene: &mut Scene, options: &Options) -> Result<Report> {
    scene.ik.method = options.overrides.ik_method.unwrap_or(scene.ik.method);
    // The proposal comes before the other overrides, so that it is the same with and without them.
    let mut report = Report::default();
    if let Some(proposal) = automatic_ik(scene, options.ik)? {
        report = Report { proposed_ik: true, is_humanoid: proposal.is_humanoid, ..report };
        scene.ik = proposal.setup;
        if report.is_humanoid && twists::are_automatic(scene) {
            scene.drivers.twists = twists::propose(scene)?;
            report.proposed_twists = scene.drivers.twists.len();
        }
    }
    if let Some(mode) = options.overrides.simplex_mode {
        report.may_miss_sculpts = !change_mode(scene, mode);
    }
    apply_overrides(scene, &options.overrides)?;
    for mesh in &mut scene.meshes {
        match options.normals {
            Normals::Nowhere => (mesh.normals, mesh.tangents) = Default::default(),
            Normals::WhereStored => mesh.complete_normal_deltas()?,
            Normals::Everywhere => mesh.derive_missing_normals()?,
        }
        if options.tangents && mesh.tangents.is_empty() && !mesh.normals.is_empty() && mesh.uvs.is_some() {
            report.tangents_on_seams += tangents::make(mesh)?;
        }
    }
    Ok(report)
}

/// The proposal that `scene` should take in place of its own set-up, if any.
pub(crate) fn automatic_ik(scene: &Scene, when: AutomaticIk) -> Result<Option<Proposal>> {
    let is_missing = scene.ik.joints.is_empty() && scene.ik.spheres.is_empty();
    match when {
        AutomaticIk::Always => ik_setup::propose(scene).map(Some),
        AutomaticIk::IfMissing if is_missing => ik_setup::propose(scene).map(Some),
        AutomaticIk::IfReliable { is_rig_file: false } if is_missing => {
            let proposal = match scene.ik.method {
                ik::Method::Constrained => {
                    Some(ik_setup::propose(scene)?).filter(|proposal| proposal.coverage.is_some())
                }
                ik::Method::TwoBone => Some(ik_setup::without_spheres(scene)?.0),
                _ => None,
            };
            Ok(proposal.filter(|proposal| proposal.is_humanoid))
        }
        _ => Ok(None),
    }
}

/// Returns whether the sculpts are kept. They cannot be solved again if names repeat, or if a shape has in-betweens of
/// its own.
fn change_mode(scene: &mut Scene, mode: simplex::Mode) -> bool {
    let is_needed = scene.simplex.as_ref().is_some_and(|definition| definition.mode != mode);
    let is_kept = !is_needed || author::set_mode(scene, mode, true).is_ok();
    scene.simplex.iter_mut().for_each(|definition| definition.mode = mode);
    is_kept
}

fn apply_overrides(scene: &mut Scene, overrides: &Overrides) -> Result<()> {
    let mut mask = overrides.mush_mask.as_deref();
    if let Some(mask) = mask {
        check_count(
            "vertices of the mush's mask",
            mask.len(),
            scene.meshes.iter().map(|mesh| mesh.points.len()).sum(),
        )?;
    }
    for mesh in &mut scene.meshes {
        let own_mask = mask.as_mut().and_then(|rest| rest.split_off(..mesh.points.len()));
        let Attachment::Skin(skin) = &mut mesh.attachment else { continue };
        skin.options.method = overrides.skin_method.unwrap_or(skin.options.method);
        if let Some(iterations) = overrides.mush_iterations {
            let stored = mesh.mush.take().unwrap_or_default();
            let mush = Mush { iterations, mask: own_mask.map_or(stored.mask, <[f32]>::to_vec), ..stored };
            mesh.mush = (iterations > 0).then_some(mush);
        }
    }
    Ok(())
}
