//! Proposes an IK set-up: joint limits from a humanoid's joint names, and collision spheres from its skin.

mod admit;
mod exclusions;
mod limits;
mod spheres;
mod surface;

use myoform_core::error::Result;
use myoform_core::ik::{Handle, Setup};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Anatomy, Skeleton};

use crate::humanoid::{Humanoid, poses};
pub(crate) use admit::admit;
pub use spheres::Coverage;

/// What [`propose`] made of a scene.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Proposal {
    /// The set-up. No spheres overlap in the stored pose, and the limits give way to any input pose.
    pub setup: Setup,
    /// Whether the joints' names were recognised. If not, the joints have no limits.
    pub is_humanoid: bool,
    /// How well the spheres fit; `None` if no joint carries any surface.
    pub coverage: Option<Coverage>,
}

/// Proposes a set-up for the scene, keeping the method, handles and obstacles that it has.
///
/// A humanoid with the joint names of CMU, Mixamo, Unreal or Rigify gets limits, hinges and pre-bend, and
/// handles on its hands, feet and head. Any skinned or jointed mesh gets spheres.
pub fn propose(scene: &Scene) -> Result<Proposal> {
    let rig = Rig::new(&Scene { ik: Setup::default(), ..scene.clone() })?;
    let skeleton = Skeleton::new(&scene.nodes)?;
    let anatomy = Anatomy::new(&skeleton);
    let humanoid = Humanoid::recognise(&scene.nodes, &anatomy);
    let joints = match &humanoid {
        Some(humanoid) => {
            limits::propose(&skeleton, &anatomy, humanoid, &poses::sample(scene, &rig, &skeleton, humanoid)?)
        }
        None => None,
    };
    let is_humanoid = joints.is_some();
    let mut setup = Setup { joints: joints.unwrap_or_default(), guessed_spheres: true, ..scene.ik.clone() };
    if let Some(humanoid) = humanoid.filter(|_| is_humanoid && setup.handles.is_empty()) {
        let limbs = humanoid.arms.iter().chain(&humanoid.legs);
        setup.handles.extend(
            limbs.map(|&[upper, middle, end]| Handle { limb: Some([upper, middle]), ..Handle::at(end) }),
        );
        setup.handles.extend(humanoid.head.map(Handle::at));
    }
    let (samples, area) = surface::sample(scene, &rig, &anatomy)?;
    let fit = spheres::fit(&samples, area, &anatomy);
    let coverage = fit.as_ref().map(|(_, coverage)| *coverage);
    setup.spheres = fit.map(|(spheres, _)| spheres).unwrap_or_default();
    exclusions::exclude_touching(&mut setup, &anatomy, coverage.map_or(0.0, |coverage| coverage.tolerance));
    humanoid.iter().for_each(|humanoid| exclusions::exclude_armpits(&mut setup, &anatomy, humanoid));
    Ok(Proposal { setup, is_humanoid, coverage })
}
