//! Mends a hierarchy that constraints or a rigging tool held together, and that an export leaves in pieces.
//!
//! The mended skeleton is only worked on. Results are written for the scene's own.

use std::collections::HashSet;

use myoform_core::math::{Affine, Vec3};
use myoform_core::skeleton::NodeKind;

use super::Humanoid;
use super::names::{Role, Side};
use super::survey::Survey;

/// A skeleton with more limbs that lack an end than this is no humanoid, and the others are left as they are.
const MAX_MENDED_LIMBS: usize = 16;
/// The range of a shin's length, as a fraction of the thigh's, within which a loose foot is taken for the leg's.
const SHIN_LENGTH: [f64; 2] = [0.4, 2.5];
/// A copy of a joint is nearer to it than the first of these fractions of a leg's length, or the second if their names
/// are only alike. More also takes in a second character, or the next finger.
const COPY_DISTANCE: [f64; 2] = [0.03, 0.002];

/// Gives each forearm and shin that lacks one an end: a foot that is parented elsewhere for IK, or else a new node.
pub(super) fn complete_limbs(survey: &mut Survey) {
    const ENDS: [Role; 4] = [Role::Hand, Role::Wrist, Role::Foot, Role::Ankle];
    let is_middle = |survey: &Survey, node: usize| {
        let name = &survey.names[node];
        let is_under_thigh =
            || survey.joints_above(node).next().is_some_and(|above| survey.names[above].is(&[Role::Thigh]));
        (name.is(&[Role::Forearm, Role::Shin]) || name.is(&[Role::Leg]) && is_under_thigh())
            && name.side != Side::Middle
            && !name.is_helper()
    };
    let lacks_end = |&node: &usize| {
        let is_finger = |&child: &usize| survey.names[child].is(&[Role::Finger]);
        let children = survey.child_joints(node);
        is_middle(survey, node)
            && survey.joints_above(node).next().is_some_and(|above| !is_middle(survey, above))
            && (children.len() != 1
                || children.iter().all(|child| is_finger(child) || survey.names[*child].is_tip))
            && !survey
                .subtree(node)
                .iter()
                .any(|&below| survey.names[below].is(&ENDS) && survey.is_joint(below))
    };
    let middles: Vec<_> = survey.joints().filter(lacks_end).take(MAX_MENDED_LIMBS).collect();
    for middle in middles {
        let Some(upper) = survey.joints_above(middle).next() else { continue };
        let is_loose_foot = |&node: &usize| {
            let (name, ratio) =
                (&survey.names[node], survey.distance(node, middle) / survey.distance(middle, upper));
            name.is(&[Role::Foot, Role::Ankle])
                && name.side == survey.names[middle].side
                && (SHIN_LENGTH[0]..SHIN_LENGTH[1]).contains(&ratio)
                && !survey.joints_above(node).any(|above| is_middle(survey, above))
        };
        let feet =
            survey.joints().filter(|_| !survey.names[middle].is(&[Role::Forearm])).filter(is_loose_foot);
        match feet.min_by_key(|&node| (survey.load[node] == 0.0, survey.names[node].is_helper())) {
            Some(foot) => survey.tie(foot, middle),
            None => _ = survey.add(middle, NodeKind::Joint, missing_end(survey, upper, middle)),
        }
    }
}

/// Where the joint's children are, or else as far along its own bone axis as the upper bone is long.
fn missing_end(survey: &Survey, upper: usize, middle: usize) -> Affine {
    let children: Vec<_> = survey.children[middle].iter().filter(|&&child| survey.is_bone(child)).collect();
    let translation = match children.len() {
        0 => {
            let turn = survey.stored[middle].orientation() * survey.stored[upper].orientation().inverse();
            survey.position(middle) + turn * (survey.position(middle) - survey.position(upper))
        }
        count => children.iter().map(|&&child| survey.position(child)).sum::<Vec3>() / count as f64,
    };
    Affine { translation, ..survey.stored[middle] }
}

/// 3ds Max's Biped hangs its clavicles from the neck and its thighs from the spine, and keys them to undo that.
pub(super) fn free_neck_and_spine(survey: &mut Survey, Humanoid { arms, legs, .. }: &Humanoid) {
    for (limbs, role) in [(arms, Role::Neck), (legs, Role::Trunk)] {
        let Some(fork) = survey.common_ancestor(limbs[0][0], limbs[1][0]) else { continue };
        let Some(parent) = survey.joints_above(fork).next() else { continue };
        let between = (survey.position(limbs[0][0]) + survey.position(limbs[1][0])) / 2.0;
        let gap = |node: usize| (survey.position(node) - between).norm();
        let belongs_to_parent =
            role == Role::Neck || survey.names[parent].is(&[Role::Hip]) && gap(parent) < gap(fork);
        if survey.names[fork].is(&[role]) && belongs_to_parent {
            limbs.iter().for_each(|limb| survey.tie(survey.chain(fork, limb[0])[0], parent));
        }
    }
}

/// Arms that hang from the hips, and are keyed to follow the trunk, go to its last joint below the shoulders.
pub(super) fn raise_arms_to_chest(survey: &mut Survey, Humanoid { arms, legs, head }: &Humanoid) {
    let fork = survey.common_ancestor(arms[0][0], arms[1][0]);
    let Some((fork, head)) = fork.filter(|&fork| survey.is_within(legs[0][0], fork)).zip(*head) else {
        return;
    };
    let between =
        |[left, right]: &[[usize; 3]; 2]| (survey.position(left[0]) + survey.position(right[0])) / 2.0;
    let (shoulders, trunk) = (between(arms), between(arms) - between(legs));
    let is_below = |&node: &usize| {
        !survey.names[node].is(&[Role::Neck, Role::Head])
            && (survey.position(node) - shoulders).dot(&trunk) < 0.0
    };
    let chest = survey.chain(fork, head).into_iter().take_while(is_below).last();
    if let Some(chest) = chest.filter(|&chest| chest != head && survey.is_within(chest, fork)) {
        arms.iter().for_each(|arm| survey.tie(survey.chain(fork, arm[0])[0], chest));
    }
}

/// Ties each copy of one of the body's joints to it. Clothes bring such copies, and Rigify deforms with them. Returns
/// each copy with its original.
pub(super) fn tie_copies(survey: &mut Survey, body: &[usize], leg: f64) -> Vec<[usize; 2]> {
    let moved: HashSet<_> = body.iter().flat_map(|&node| survey.ancestors(node).chain([node])).collect();
    let has_skin = survey.load.iter().any(|&load| load > 0.0);
    let original = |copy: usize| {
        let name = &survey.names[copy];
        let deforms = if has_skin { survey.load[copy] > 0.0 } else { !name.is_helper() };
        let is_like = |&&node: &&usize| {
            let other = &survey.names[node];
            let is_namesake = name.text == other.text || name.role.is_some() && name.role == other.role;
            let bound = COPY_DISTANCE[usize::from(name.key != other.key)] * leg;
            is_namesake && name.side == other.side && survey.distance(copy, node) < bound
        };
        let rank = |node: usize| (name.key != survey.names[node].key, survey.distance(copy, node));
        let like = body.iter().filter(|_| deforms && !moved.contains(&copy)).filter(is_like);
        let node =
            *like.min_by(|&&a, &&b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal))?;
        // One that its original already carries is a helper, and needs no tie.
        let carrier = survey.ancestors(copy).find(|above| moved.contains(above));
        (carrier != Some(node) && !name.is_twist).then_some([copy, node])
    };
    let copies: Vec<_> =
        survey.joints().filter(|&node| node < survey.own_count).filter_map(original).collect();
    copies.iter().for_each(|&[copy, node]| survey.tie(copy, node));
    copies
}
