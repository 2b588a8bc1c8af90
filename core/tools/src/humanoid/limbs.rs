//! Lists the chains of a skeleton that could be an arm or a leg, and scores them by shape and by name.
//!
//! A score is a sum of log-odds that were set by judgement. A name that fits is worth about 3, so names decide where
//! they are known, and shape decides between joints of like names or of none.

use super::names::{Role, Side};
use super::survey::Survey;

/// The roles that a limb's three joints may be named for, each with its score.
pub(super) type Roles = [&'static [(Role, f64)]; 3];
pub(super) const ARM: Roles = [
    &[(Role::UpperArm, 3.0), (Role::Arm, 2.5), (Role::Shoulder, 1.0)],
    &[(Role::Forearm, 3.0), (Role::Arm, 0.5)],
    &[(Role::Wrist, 3.2), (Role::Hand, 3.0), (Role::Arm, 0.0)],
];
pub(super) const LEG: Roles = [
    &[(Role::Thigh, 3.0), (Role::Leg, 2.0), (Role::Hip, 1.0)],
    &[(Role::Shin, 3.0), (Role::Leg, 2.0)],
    &[(Role::Ankle, 3.2), (Role::Foot, 3.0), (Role::Leg, 0.0)],
];
/// No joint of a limb has one of these roles.
const NEVER: [Role; 6] = [Role::Accessory, Role::Finger, Role::Toe, Role::Trunk, Role::Neck, Role::Head];
/// A bone may span this many joints, to pass twist joints and helpers. More finds odder rigs, and takes longer.
const MAX_SPAN: usize = 5;
/// Neither bone is longer than this many times the other.
const MAX_RATIO: f64 = 3.0;
/// The usual ratio of the upper bone to the lower, and the longest usual hand or foot as a fraction of the lower bone.
const USUAL_RATIO: f64 = 1.05;
const USUAL_EXTREMITY: f64 = 0.9;
/// Two bones are in line below this angle, in radians.
const IN_LINE: f64 = 0.45;
/// A twist joint is within this fraction of its bone from the middle.
const HALFWAY: f64 = 0.005;
/// How many candidates are kept for each end, and in all. More take longer to pair up.
const KEPT_PER_END: usize = 2;
const KEPT: usize = 48;

/// The scores for a joint that is named for another part, that is a helper, that is the second half of a bone, that
/// shares its place with the next, that a bone passes over, and that carries skin.
const OTHER_ROLE: f64 = -2.5;
const HELPER: f64 = -3.0;
const SECOND_HALF: f64 = -1.0;
const DOUBLED: f64 = -0.2;
const PASSED: f64 = -0.35;
const SKINNED: f64 = 0.5;
/// The scores for each unit of: the logarithm of the shorter bone's length, that of the bones' unusual ratio, a
/// bone's detour through the joints that it passes, and the excess length of the hand or foot.
const SIZE: f64 = 1.5;
const IMBALANCE: f64 = -2.0;
const DETOUR: f64 = -6.0;
const EXCESS: f64 = -1.0;
/// A hand may hold a long prop, so its excess counts only up to this.
const MAX_EXCESS: f64 = 2.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Limb {
    pub joints: [usize; 3],
    pub side: Side,
    pub lengths: [f64; 2],
    pub score: f64,
    /// How many of its joints are named for their place, less those that are named for another.
    pub named: i32,
}

/// The likeliest limbs with these roles, best first.
pub(super) fn candidates(survey: &Survey, roles: &Roles) -> Vec<Limb> {
    let reaches = reaches(survey);
    let best = |mut limbs: Vec<Limb>, count: usize| {
        limbs.sort_by(|a, b| b.score.total_cmp(&a.score));
        limbs.truncate(count);
        limbs
    };
    let ending_at = |end: usize| {
        let upwards: Vec<_> = [end].into_iter().chain(survey.joints_above(end).take(2 * MAX_SPAN)).collect();
        let spans = (1..=MAX_SPAN).flat_map(|lower| (1..=MAX_SPAN).map(move |upper| (lower, lower + upper)));
        let limbs = spans.filter_map(|(middle, upper)| {
            score(survey, roles, [upwards.get(middle..=upper)?, &upwards[..=middle]], reaches[end])
        });
        best(limbs.collect(), KEPT_PER_END)
    };
    best(survey.joints().flat_map(ending_at).collect(), KEPT)
}

/// For each node, the length of the longest chain below it.
fn reaches(survey: &Survey) -> Vec<f64> {
    let mut reaches = vec![0.0_f64; survey.nodes.len()];
    let roots = (0..reaches.len()).filter(|&node| survey.nodes[node].parent.is_none());
    for node in roots.flat_map(|root| survey.subtree(root).into_iter().rev()) {
        if let Some(parent) = survey.nodes[node].parent.filter(|_| survey.is_joint(node)) {
            reaches[parent] = reaches[parent].max(reaches[node] + survey.distance(node, parent));
        }
    }
    reaches
}

/// `bones` has the joints of the upper and of the lower bone, each from its far end up to its start.
fn score(survey: &Survey, roles: &Roles, bones: [&[usize]; 2], extremity: f64) -> Option<Limb> {
    let joints = [*bones[0].last()?, bones[0][0], bones[1][0]];
    let lengths = [0, 1].map(|bone| survey.distance(joints[bone], joints[bone + 1]));
    let imbalance = (lengths[0] / lengths[1] / USUAL_RATIO).ln().abs();
    let is_possible = imbalance < MAX_RATIO.ln() && joints.iter().all(|&node| !survey.names[node].is(&NEVER));
    let mut sides = joints.iter().map(|&node| survey.names[node].side).filter(|&side| side != Side::Middle);
    let side = sides.next().unwrap_or(Side::Middle);
    if !is_possible || sides.any(|other| other != side) {
        return None;
    }

    let mut score = SIZE * lengths[0].min(lengths[1]).ln()
        + IMBALANCE * imbalance
        + EXCESS * (extremity / lengths[1] - USUAL_EXTREMITY).clamp(0.0, MAX_EXCESS);
    let mut named = 0;
    for (&node, roles) in joints.iter().zip(roles) {
        let name = &survey.names[node];
        let fit = name
            .role
            .map_or(0.0, |role| roles.iter().find(|fit| fit.0 == role).map_or(OTHER_ROLE, |fit| fit.1));
        named += i32::from(fit > 0.0) - i32::from(fit < 0.0);
        score += fit + HELPER * f64::from(name.is_helper()) + SKINNED * f64::from(survey.load[node] > 0.0);
    }
    // Of two copies of a limb, the body's carries more skin than the clothes'.
    score += SKINNED * survey.load[joints[0]];
    for (place, (bone, length)) in bones.into_iter().zip(lengths).enumerate() {
        score += bone_score(survey, bone, length, (place == 1).then_some(joints[0]));
    }
    score.is_finite().then_some(Limb { joints, side, lengths, score, named })
}

/// How well some joints, from the far end up to the start, make one bone. `above` starts the bone before.
fn bone_score(survey: &Survey, bone: &[usize], length: f64, above: Option<usize>) -> f64 {
    let (start, far) = (bone[bone.len() - 1], bone[0]);
    let has_same_role =
        |node: usize| survey.names[node].role.is_some_and(|role| survey.names[start].is(&[role]));
    let is_apart = |a: usize, b: usize| survey.distance(a, b) > 1e-3 * length;
    let is_passed = |pair: &&[usize]| {
        !survey.names[pair[1]].is_twist && !has_same_role(pair[1]) && is_apart(pair[0], pair[1])
    };
    // A lone joint exactly halfway is a twist joint, whatever its name.
    let is_halved = bone.len() == 3 && (survey.distance(start, bone[1]) / length - 0.5).abs() < HALFWAY;
    let passed = if is_halved { 0 } else { bone[..bone.len() - 1].windows(2).filter(is_passed).count() };
    let path: f64 = bone.windows(2).map(|pair| survey.distance(pair[0], pair[1])).sum();
    let is_second_half = survey.joints_above(start).next().is_some_and(|parent| {
        let [before, own] =
            [(parent, start), (start, far)].map(|(a, b)| survey.position(b) - survey.position(a));
        Some(parent) != above
            && has_same_role(parent)
            && is_apart(parent, start)
            && before.angle(&own) < IN_LINE
    });
    PASSED * passed as f64
        + DETOUR * (path / length - 1.0)
        + SECOND_HALF * f64::from(is_second_half)
        + DOUBLED * f64::from(!is_apart(start, bone[bone.len() - 2]))
}
