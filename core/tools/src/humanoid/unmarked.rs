//! Finds the bones that a file does not mark as joints. glTF marks only those of a skin, and some exporters put only
//! the bones that have weights in that.

use myoform_core::clip::Target;
use myoform_core::error::Result;
use myoform_core::scene::Scene;
use myoform_core::skeleton::{NodeKind, Skeleton};

use super::names::{self, Role, Side};
use super::survey::Survey;

pub(super) const LEG: [Role; 3] = [Role::Thigh, Role::Leg, Role::Shin];
const ARM: [Role; 4] = [Role::Shoulder, Role::Arm, Role::UpperArm, Role::Forearm];
/// Two thighs and two shins.
const LEG_BONES: usize = 4;
/// A node is a group if its only child is nearer to it than this fraction of that child's longest bone.
const SAME_PLACE: f64 = 0.01;

impl Survey {
    pub fn new(scene: &Scene) -> Result<Self> {
        let skeleton = Skeleton::new(&scene.nodes)?;
        let mut survey = Self::as_marked(scene, &skeleton);
        let keyed = keyed_body(scene, &survey, skeleton.parents_first());
        survey.is_partly_skinned = !keyed.is_empty();
        let bones = [keyed, limb_bones(&survey, skeleton.parents_first())].concat();
        if !bones.is_empty() {
            bones.into_iter().for_each(|node| survey.nodes[node].kind = NodeKind::Joint);
            survey.names = names::read(&survey.nodes);
        }
        Ok(survey)
    }
}

/// Whether the node is named as a bone of a limb with these roles.
pub(super) fn is_named(survey: &Survey, node: usize, roles: &[Role]) -> bool {
    let name = &survey.names[node];
    name.is(roles) && name.side != Side::Middle && !name.is_helper()
}

/// If no joint is a leg but keyed nodes are, as in a take that comes with a face alone: the keyed nodes and all below.
fn keyed_body(scene: &Scene, survey: &Survey, parents_first: &[usize]) -> Vec<usize> {
    if survey.joints().any(|node| is_named(survey, node, &LEG)) {
        return Vec::new();
    }
    let mut is_keyed = vec![false; survey.nodes.len()];
    for channel in scene.clips.iter().flat_map(|clip| &clip.channels) {
        if let Target::Quaternion(node) | Target::Angles(node) | Target::Component { node, .. } =
            channel.target
        {
            is_keyed.get_mut(node).into_iter().for_each(|is_keyed| *is_keyed = true);
        }
    }
    let legs = (0..is_keyed.len()).filter(|&node| is_keyed[node] && is_named(survey, node, &LEG));
    if legs.count() < LEG_BONES {
        return Vec::new();
    }
    for &node in parents_first {
        is_keyed[node] |= survey.nodes[node].parent.is_some_and(|parent| is_keyed[parent]);
    }
    (0..is_keyed.len()).filter(|&node| is_keyed[node]).collect()
}

/// The bones of limbs that lie between joints, as does a thigh whose twist joints have all of its weights.
fn limb_bones(survey: &Survey, parents_first: &[usize]) -> Vec<usize> {
    let (mut has_above, mut has_below) = (vec![false; survey.nodes.len()], vec![false; survey.nodes.len()]);
    let links = parents_first.iter().filter_map(|&node| Some((node, survey.nodes[node].parent?)));
    links.clone().for_each(|(node, parent)| has_above[node] = has_above[parent] || survey.is_joint(parent));
    links.rev().for_each(|(node, parent)| has_below[parent] |= has_below[node] || survey.is_joint(node));
    let is_group = |node: usize| {
        let [child] = survey.children[node][..] else { return false };
        let bone =
            survey.children[child].iter().map(|&next| survey.distance(child, next)).fold(0.0, f64::max);
        survey.distance(node, child) <= SAME_PLACE * bone
    };
    let is_bone = |&node: &usize| {
        !survey.is_bone(node)
            && has_above[node]
            && has_below[node]
            && (is_named(survey, node, &ARM) || is_named(survey, node, &LEG))
            && !is_group(node)
    };
    (0..survey.nodes.len()).filter(is_bone).collect()
}
