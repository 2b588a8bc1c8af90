//! Finds two arms and two legs that make a body: from the file's own map, or else as the candidates that score best
//! together.

use myoform_core::math::Vec3;
use myoform_core::scene::Scene;
use serde::Serialize;

use super::limbs::{self, Limb};
use super::names::{Role, Side};
use super::poses::{Humanoid, Sampled};
use super::skin;
use super::survey::Survey;

/// A body is known by name if this many of the six joints of its arms, and of its legs, are named for their place.
/// With fewer it must also stand like a humanoid.
const MIN_NAMED: i32 = 4;
/// The scores for each unit of the logarithm of the ratio between a left and a right bone, for each joint between a
/// limb and the trunk, and for a body that stands. They are on the scale of those in `limbs`.
const ASYMMETRY: f64 = -6.0;
const LINK: f64 = -0.1;
const STANDS: f64 = 3.0;
/// How many pairs of limbs of each kind are tried together.
const KEPT_PAIRS: usize = 16;
/// The range of a trunk's length and of an arm's, as fractions of a leg's, in a body that is known by shape alone.
const TRUNK_LENGTH: [f64; 2] = [0.3, 2.0];
const ARM_LENGTH: [f64; 2] = [0.35, 2.0];
/// Toes show which way a body faces if they reach this far ahead of the ankles, as a fraction of a leg's length.
const MIN_TOE_REACH: f64 = 0.03;
/// Without toe joints the skin shows that, if it reaches this much farther ahead of the ankles than behind them. It is
/// measured up to this height above the sole. Both are fractions of a leg's length.
const MIN_SOLE_REACH: f64 = 0.08;
const SOLE_HEIGHT: f64 = 0.1;
/// A neck is looked for along this many joints.
const MAX_NECK_JOINTS: usize = 5;
/// A last joint of a neck marks the top of the head if its bone is this many times longer than the one before.
const HEAD_TO_NECK: f64 = 1.3;

/// What a body was recognised by, from the surest to the least sure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// The file or the user states which joint is which.
    Stated,
    /// The joints' names agree with the skeleton's shape.
    Names,
    /// The shape alone, with left and right told by the feet or by the names.
    Shape,
    /// The shape alone, and nothing shows which way it faces. It is taken to face +Z if Y is up, and −Y if Z is.
    ShapeWithoutFront,
}

struct Pair {
    limbs: [Limb; 2],
    /// The node from which both hang.
    fork: usize,
    score: f64,
}

/// `poses` are those in which the body may stand.
pub(super) fn find(scene: &Scene, survey: &Survey, poses: &[Sampled]) -> Option<(Humanoid, Basis)> {
    let (mut humanoid, mut basis, has_sides) = match stated(scene, survey) {
        Some(humanoid) => (humanoid, Basis::Stated, true),
        None => best(survey, poses)?,
    };
    // Names can be mirrored, and a body whose sides are swapped would walk backwards.
    let standing = poses.iter().find_map(|pose| Some((pose, pose.standing_axes(&humanoid)?)));
    if let Some((pose, axes)) = standing {
        let (up, forward) = (axes.column(1).into_owned(), axes.column(2).into_owned());
        let mut ahead = toe_reach(survey, &humanoid, pose, &forward)
            .or_else(|| sole_reach(scene, survey, &humanoid, pose, [up, forward]));
        if ahead.is_none() && !has_sides {
            ahead = Some(if up.iamax() == 2 { -forward.y } else { forward.z });
            basis = Basis::ShapeWithoutFront;
        }
        if ahead.is_some_and(|ahead| ahead < 0.0) {
            humanoid.arms.reverse();
            humanoid.legs.reverse();
        }
    }
    humanoid.head =
        humanoid.head.or_else(|| head(survey, &humanoid, standing.map_or(&poses[0], |found| found.0)));
    (basis == Basis::Stated || basis == Basis::Names || humanoid.head.is_some()).then_some((humanoid, basis))
}

pub(super) fn stated_bone(scene: &Scene, name: &str) -> Option<usize> {
    scene.human_bones.iter().find(|bone| bone.0 == name && bone.1 < scene.nodes.len()).map(|bone| bone.1)
}

fn stated(scene: &Scene, survey: &Survey) -> Option<Humanoid> {
    let limb = |side: &str, parts: [&str; 3]| {
        let [upper, middle, end] = parts.map(|part| stated_bone(scene, &format!("{side}{part}")));
        Some([upper?, middle?, end?])
            .filter(|limb| limb.windows(2).all(|bone| survey.is_within(bone[1], bone[0])))
    };
    let pair = |parts| Some([limb("left", parts)?, limb("right", parts)?]);
    Some(Humanoid {
        arms: pair(["UpperArm", "LowerArm", "Hand"])?,
        legs: pair(["UpperLeg", "LowerLeg", "Foot"])?,
        head: stated_bone(scene, "head"),
    })
}

/// The best body, what it is known by, and whether names tell its sides.
fn best(survey: &Survey, poses: &[Sampled]) -> Option<(Humanoid, Basis, bool)> {
    let [all_arms, all_legs] = [limbs::ARM, limbs::LEG].map(|roles| pairs(survey, &roles));
    let bodies = all_arms.iter().flat_map(|arms| all_legs.iter().map(move |legs| (arms, legs)));
    let scored = bodies.filter_map(|(arms, legs)| {
        let hips = survey.common_ancestor(arms.fork, legs.fork)?;
        if !arms.limbs.iter().all(|arm| legs.limbs.iter().all(|leg| are_apart(survey, arm, leg))) {
            return None;
        }
        let joints = |pair: &Pair| pair.limbs.map(|limb| limb.joints);
        let given = Humanoid { arms: joints(arms), legs: joints(legs), head: None };
        // A pair without sides takes them from the other.
        let has_side = [arms, legs].map(|pair| pair.limbs.iter().any(|limb| limb.side != Side::Middle));
        let mut turned = given;
        if has_side[1] {
            turned.arms.reverse()
        } else {
            turned.legs.reverse()
        }
        let orders = [given, turned].into_iter().take(if has_side == [true; 2] { 1 } else { 2 });
        let standing =
            orders.clone().find(|body| poses.iter().any(|pose| pose.standing_axes(body).is_some()));
        let is_named = [arms, legs].iter().all(|pair| pair.limbs[0].named + pair.limbs[1].named >= MIN_NAMED);
        let (humanoid, basis) = if is_named && has_side == [true; 2] {
            (given, Basis::Names)
        } else {
            let is_shaped = |body: &Humanoid| arms.fork != legs.fork && has_proportions(body, poses);
            (standing.filter(is_shaped)?, Basis::Shape)
        };
        let links = survey.chain(hips, legs.fork).len() as f64;
        let score = arms.score + legs.score + LINK * links + STANDS * f64::from(standing.is_some());
        Some((score, (humanoid, basis, has_side != [false; 2])))
    });
    // The first of equals wins, so that the choice between two copies of a skeleton follows the file's order.
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, found)| found)
}

/// The likeliest pairs of limbs, best first.
fn pairs(survey: &Survey, roles: &limbs::Roles) -> Vec<Pair> {
    let candidates = limbs::candidates(survey, roles);
    let all =
        candidates.iter().enumerate().flat_map(|(at, a)| candidates[at + 1..].iter().map(move |b| (a, b)));
    let pair = |(a, b): (&Limb, &Limb)| {
        let limbs = if a.side == Side::Right || b.side == Side::Left { [*b, *a] } else { [*a, *b] };
        if limbs[0].side == Side::Right || limbs[1].side == Side::Left || !are_apart(survey, a, b) {
            return None;
        }
        let fork = survey.common_ancestor(a.joints[0], b.joints[0])?;
        let asymmetry: f64 = a.lengths.iter().zip(b.lengths).map(|(a, b)| (a / b).ln().abs()).sum();
        let links = limbs.iter().map(|limb| survey.chain(fork, limb.joints[0]).len()).sum::<usize>() as f64;
        Some(Pair { limbs, fork, score: a.score + b.score + ASYMMETRY * asymmetry + LINK * links })
    };
    let mut pairs: Vec<_> = all.filter_map(pair).collect();
    pairs.sort_by(|a, b| b.score.total_cmp(&a.score));
    pairs.truncate(KEPT_PAIRS);
    pairs
}

fn are_apart(survey: &Survey, a: &Limb, b: &Limb) -> bool {
    !survey.is_within(a.joints[0], b.joints[0]) && !survey.is_within(b.joints[0], a.joints[0])
}

/// Whether it stands with its two sides alike in some pose, and has a humanoid's proportions.
fn has_proportions(humanoid: &Humanoid, poses: &[Sampled]) -> bool {
    poses.iter().filter(|pose| pose.is_symmetric(humanoid)).any(|pose| {
        let leg = pose.length(humanoid.legs[0]);
        let is_in = |length: f64, [min, max]: [f64; 2]| (min * leg..max * leg).contains(&length);
        is_in(pose.trunk(humanoid).norm(), TRUNK_LENGTH) && is_in(pose.length(humanoid.arms[0]), ARM_LENGTH)
    })
}

/// How far the feet reach along `forward`, if both clearly reach the same way.
fn toe_reach(survey: &Survey, humanoid: &Humanoid, pose: &Sampled, forward: &Vec3) -> Option<f64> {
    let [left, right] = humanoid.legs.map(|leg| {
        let below = survey.subtree(leg[2]).into_iter().filter(|&node| survey.is_bone(node));
        let reaches = below.map(|node| (pose.position(node) - pose.position(leg[2])).dot(forward));
        reaches.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0) / pose.length(leg)
    });
    (left * right > 0.0 && left.abs().min(right.abs()) > MIN_TOE_REACH).then_some(left)
}

/// How much farther the soles reach along `forward` than against it, if both clearly reach the same way.
fn sole_reach(
    scene: &Scene,
    survey: &Survey,
    humanoid: &Humanoid,
    pose: &Sampled,
    [up, forward]: [Vec3; 2],
) -> Option<f64> {
    let [left, right] = humanoid.legs.map(|leg| {
        let points = skin::carried_points(scene, &survey.subtree(leg[1]), &pose.world);
        let from_ankle = points.iter().map(|point| (point - pose.position(leg[2])) / pose.length(leg));
        let lowest = from_ankle.clone().map(|point| point.dot(&up)).reduce(f64::min)?;
        let sole =
            from_ankle.filter(|point| point.dot(&up) < lowest + SOLE_HEIGHT).map(|point| point.dot(&forward));
        let [heel, tip] = [sole.clone().reduce(f64::min)?, sole.reduce(f64::max)?];
        // An ankle that is not over its sole is misplaced, as one that had to be added may be.
        Some(heel + tip).filter(|reach| heel * tip <= 0.0 && reach.abs() > MIN_SOLE_REACH)
    });
    (left? * right? > 0.0).then_some(left?)
}

/// The joint that is named as the head, or else the end of the chain that rises from between the arms.
fn head(survey: &Survey, humanoid: &Humanoid, pose: &Sampled) -> Option<usize> {
    let chest = survey.common_ancestor(humanoid.arms[0][0], humanoid.arms[1][0])?;
    let is_candidate = |&node: &usize| {
        let name = &survey.names[node];
        survey.is_joint(node) && name.side == Side::Middle && !name.is_control && !name.is(&[Role::Accessory])
    };
    let is_named = |node: &usize| survey.names[*node].is(&[Role::Head]) && !survey.names[*node].is_helper();
    let named: Vec<_> = survey.subtree(chest).into_iter().filter(is_candidate).filter(is_named).collect();
    if let Some(&head) = named.iter().find(|&&node| survey.load[node] > 0.0).or(named.first()) {
        return Some(head);
    }

    let up = pose.trunk(humanoid).try_normalize(0.0)?;
    let above = |node: usize| {
        let is_arm = |child: usize| humanoid.arms.iter().any(|arm| survey.is_within(arm[0], child));
        let rise = |child: usize| {
            (pose.position(child) - pose.position(node)).try_normalize(0.0).unwrap_or(up).dot(&up)
        };
        let children = survey.child_joints(node).into_iter().filter(is_candidate);
        let children = children.filter(|&child| !is_arm(child) && !survey.names[child].is_tip);
        children.filter(|&child| rise(child) > 0.5).max_by(|&a, &b| rise(a).total_cmp(&rise(b)))
    };
    // A head has several children, or none.
    let next = |&node: &usize| above(node).filter(|_| survey.child_joints(node).len() == 1);
    let mut neck: Vec<_> = std::iter::successors(above(chest), next).take(MAX_NECK_JOINTS).collect();
    if let [.., first, second, last] = neck[..]
        && survey.load[last] == 0.0
        && survey.distance(second, last) > HEAD_TO_NECK * survey.distance(first, second)
    {
        neck.pop();
    }
    neck.pop()
}
