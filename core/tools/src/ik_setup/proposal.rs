//! Puts a proposed set-up together.

use myoform_core::error::Result;
use myoform_core::ik::{Handle, Setup, Sphere};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Anatomy, Skeleton};

use super::spheres::{self, Ball, Coverage};
use super::{exclusions, limits, owners, surface};
use crate::humanoid::poses::Sampled;
use crate::humanoid::{Figure, skin};

/// What [`propose`] made of a scene.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Proposal {
    /// The set-up. No spheres overlap in the rest pose or in the stored pose, and the limits give way to any input
    /// pose.
    pub setup: Setup,
    /// Whether a humanoid was recognised whose limbs are joints. If not, the joints have no limits.
    pub is_humanoid: bool,
    /// How well the spheres fit; `None` if no joint carries any volume.
    pub coverage: Option<Coverage>,
}

/// Proposes a set-up for the scene, keeping the method, handles and obstacles that it has.
///
/// A humanoid gets limits, hinges and pre-bend, and handles on its hands, feet and head. Any skinned or jointed mesh
/// gets spheres.
pub fn propose(scene: &Scene) -> Result<Proposal> {
    let (proposal, figure) = without_spheres(scene)?;
    let (setup, coverage) = with_spheres(proposal.setup, scene, figure.as_ref())?;
    Ok(Proposal { setup, coverage, ..proposal })
}

/// The proposal's limits and handles, which are quick to make, and the humanoid that they are for.
pub(crate) fn without_spheres(scene: &Scene) -> Result<(Proposal, Option<Figure>)> {
    Rig::check(&Scene { ik: Setup::default(), ..scene.clone() })?;
    let (skeleton, figure) = (Skeleton::new(&scene.nodes)?, Figure::find(scene)?);
    let anatomy = Anatomy::new(&skeleton);
    let mut poses = [rest_pose(&skeleton, figure.as_ref())?];
    figure.iter().for_each(|figure| figure.survey.extend(&mut poses[0].world));
    let humanoid = figure.as_ref().and_then(|figure| figure.own_limbs(scene));
    let joints = humanoid.and_then(|humanoid| limits::propose(&skeleton, &anatomy, &humanoid, &poses));
    let is_humanoid = joints.is_some();
    let mut setup = Setup { joints: joints.unwrap_or_default(), guessed_spheres: true, ..scene.ik.clone() };
    if let Some(humanoid) = humanoid.filter(|_| is_humanoid && setup.handles.is_empty()) {
        let limbs =
            humanoid.arms.iter().chain(&humanoid.legs).filter(|limb| limits::carries_end(&anatomy, limb));
        setup.handles.extend(
            limbs.map(|&[upper, middle, end]| Handle { limb: Some([upper, middle]), ..Handle::at(end) }),
        );
        setup.handles.extend(humanoid.head.map(Handle::at));
    }
    Ok((Proposal { setup, is_humanoid, coverage: None }, figure))
}

/// `setup`, with spheres that are fitted in the rest pose, and their exclusions.
pub(crate) fn with_spheres(
    mut setup: Setup,
    scene: &Scene,
    figure: Option<&Figure>,
) -> Result<(Setup, Option<Coverage>)> {
    let skeleton = Skeleton::new(&scene.nodes)?;
    let (anatomy, rest) = (Anatomy::new(&skeleton), rest_pose(&skeleton, figure)?);
    // Clothes on a copy of the skeleton are a part of the body that they cover.
    let mut joint_of: Vec<_> =
        (0..scene.nodes.len()).map(|node| anatomy.is_joint(node).then_some(node)).collect();
    figure.iter().flat_map(|figure| &figure.copies).for_each(|&[copy, node]| joint_of[copy] = Some(node));
    for &node in skeleton.parents_first() {
        joint_of[node] = joint_of[node].or(skeleton.parent(node).and_then(|parent| joint_of[parent]));
    }
    let surface = surface::sample(scene, &skin::posed_points(scene, &rest.locals)?, &joint_of);
    let fit = surface.as_ref().and_then(|surface| Some((surface, spheres::fit(surface)?)));
    let coverage = fit.as_ref().map(|(_, (_, coverage))| *coverage);

    let attach = |(ball, node): (&Ball, Option<usize>)| {
        let to_node = rest.world[node?].inverse()?;
        let radius = ball.radius * to_node.linear.determinant().abs().cbrt();
        Some(Sphere { node: node?, offset: to_node.apply(&ball.centre), radius, ignores: Vec::new() })
    };
    setup.spheres.clear();
    if let Some((surface, (balls, _))) = &fit {
        let owners = owners::assign(balls, &surface.samples, figure);
        setup.spheres.extend(balls.iter().zip(owners).filter_map(attach));
        setup.spheres.sort_by_key(|sphere| sphere.node);
    }
    exclusions::exclude_touching(
        &mut setup,
        &anatomy,
        &rest.world,
        coverage.map_or(0.0, |coverage| coverage.tolerance),
    );
    figure.into_iter().for_each(|figure| exclusions::exclude_armpits(&mut setup, figure));
    exclusions::exclude_overlapping(&mut setup, anatomy.matrices());
    Ok((setup, coverage))
}

/// The humanoid's rest pose on the scene's own skeleton, or else the stored pose.
fn rest_pose(skeleton: &Skeleton, figure: Option<&Figure>) -> Result<Sampled> {
    let of_figure =
        |figure: &Figure| figure.own_locals(skeleton, &figure.rest.pose.locals, &figure.rest.pose.world);
    let (locals, mut world) =
        (figure.map_or_else(|| skeleton.stored_pose().into(), of_figure), skeleton.world_pose());
    skeleton.forward(&locals, &mut world)?;
    Ok(Sampled { locals, world: world.matrices().into() })
}
