//! The parts of a humanoid, found from where its limbs hang.

use myoform_core::scene::Scene;

use super::fingers::{self, Fingers};
use super::names::Role;
use super::poses::{Humanoid, Sampled};
use super::search::stated_bone;
use super::survey::Survey;

/// A joint above the hips is a root bone if it is this far from them, as a fraction of a leg's length. A nearer one
/// is only another pivot for the hips.
const MIN_ROOT_DISTANCE: f64 = 0.7;
/// An unnamed child of an ankle is its toe if its bone is this long, as a fraction of the leg's length.
const TOE_DISTANCE: [f64; 2] = [0.03, 0.6];

/// The nodes of a humanoid's parts. In each pair, left comes before right.
#[derive(Debug, Clone)]
pub(crate) struct Body {
    pub limbs: Humanoid,
    /// The joint on the floor from which engines take a character's travel.
    pub root: Option<usize>,
    /// The lowest node that carries both the trunk and the legs.
    pub hips: usize,
    /// The pelvis, which carries the legs, and then the joints up to the chest, which carries the arms. The pelvis
    /// is the hips themselves, or a branch of its own as in DAZ, Character Creator and MMD.
    pub spine: Vec<usize>,
    /// The joints from the chest to the head.
    pub neck: Vec<usize>,
    pub clavicles: [Option<usize>; 2],
    pub toes: [Option<usize>; 2],
    pub fingers: [Fingers; 2],
}

impl Body {
    /// `None` unless the limbs hang from one trunk.
    pub(super) fn new(limbs: Humanoid, scene: &Scene, survey: &Survey) -> Option<Self> {
        let Humanoid { arms, legs, head } = limbs;
        let fork = |a: usize, b: usize| {
            let fork = survey.common_ancestor(a, b)?;
            [fork]
                .into_iter()
                .chain(survey.ancestors(fork))
                .find(|&node| survey.is_joint(node))
                .or(Some(fork))
        };
        let (chest, pelvis) = (fork(arms[0][0], arms[1][0])?, fork(legs[0][0], legs[1][0])?);
        let hips = fork(chest, pelvis)?;
        let hangs = |&[upper, middle, end]: &[usize; 3]| {
            let pairs = [[hips, upper], [upper, middle], [middle, end]];
            pairs.iter().all(|&[above, below]| above != below && survey.is_within(below, above))
        };
        let is_fork = |limb: &[usize; 3]| [chest, pelvis].contains(&limb[0]);
        if !arms.iter().chain(&legs).all(|limb| hangs(limb) && !is_fork(limb)) {
            return None;
        }
        let mut spine = [vec![pelvis], survey.chain(hips, chest)].concat();
        spine.extend((chest == hips && pelvis != hips).then_some(chest));
        let head = head.filter(|&head| survey.is_within(head, chest));
        let leg = survey.distance(legs[0][0], legs[0][1]) + survey.distance(legs[0][1], legs[0][2]);
        let stated =
            |side: usize, part: &str| stated_bone(scene, &format!("{}{part}", ["left", "right"][side]));
        // The stated sides may have been swapped, so a stated part belongs to the limb that it hangs from.
        let stated_below = |top: usize, part: &str| {
            (0..2)
                .filter_map(|side| stated(side, part))
                .find(|&node| node != top && survey.is_within(node, top))
        };
        Some(Self {
            limbs: Humanoid { head, ..limbs },
            root: survey
                .joints_above(hips)
                .find(|&node| survey.distance(node, legs[0][0]) > MIN_ROOT_DISTANCE * leg),
            hips,
            spine,
            neck: [vec![chest], survey.chain(chest, head.unwrap_or(chest))].concat(),
            clavicles: arms.map(|arm| clavicle(survey, chest, arm[0])),
            toes: legs.map(|[_, _, ankle]| stated_below(ankle, "Toes").or_else(|| toe(survey, ankle, leg))),
            fingers: arms
                .map(|[_, _, wrist]| fingers::on_wrist(survey, wrist, |part| stated_below(wrist, part))),
        })
    }

    /// Every joint that belongs to a part, twist joints within the limbs included.
    pub fn joints(&self, survey: &Survey) -> Vec<usize> {
        let limbs = self.limbs.arms.iter().chain(&self.limbs.legs).map(|limb| limb[2]);
        let fingers = self.fingers.iter().flatten().flatten().map(|finger| finger.joints[2]);
        let ends = limbs.chain(fingers).chain(self.toes.into_iter().flatten()).chain(self.limbs.head);
        let mut joints: Vec<_> =
            ends.flat_map(|end| survey.chain(self.hips, end)).chain([self.hips]).collect();
        joints.sort_unstable();
        joints.dedup();
        joints
    }

    pub fn mean_leg(&self, pose: &Sampled) -> f64 {
        self.limbs.legs.iter().map(|&leg| pose.length(leg)).sum::<f64>() / 2.0
    }
}

/// Of the joints between the chest and an upper arm, the one that is named so, or else the first.
fn clavicle(survey: &Survey, chest: usize, upper_arm: usize) -> Option<usize> {
    let mut between = survey.chain(chest, upper_arm);
    between.pop();
    let named = |role: Role| between.iter().rev().find(|&&node| survey.names[node].is(&[role]));
    let shoulder = || between.iter().find(|&&node| survey.names[node].is(&[Role::Shoulder]));
    named(Role::Clavicle).or_else(shoulder).or(between.first()).copied()
}

/// The first joint below an ankle that is named as a toe, or else its only child. SMPL calls that one the foot.
fn toe(survey: &Survey, ankle: usize, leg: f64) -> Option<usize> {
    let is_possible = |&node: &usize| {
        let (name, reach) = (&survey.names[node], survey.distance(ankle, node) / leg);
        survey.is_joint(node) && !name.is_helper() && (TOE_DISTANCE[0]..TOE_DISTANCE[1]).contains(&reach)
    };
    let is_named = |node: &usize| survey.names[*node].is(&[Role::Toe]);
    let only_child = <[usize; 1]>::try_from(survey.child_joints(ankle)).ok().map(|[child]| child);
    let named = survey.subtree(ankle).into_iter().filter(is_possible).find(is_named);
    // One of five separate toes must not bend alone.
    let is_alone = |&toe: &usize| {
        let siblings = survey.joints_above(toe).next().map(|parent| survey.child_joints(parent));
        siblings.is_some_and(|siblings| siblings.iter().filter(|node| is_named(node)).count() < 3)
    };
    named
        .filter(is_alone)
        .or(only_child.filter(is_possible).filter(|&child| !survey.names[child].contains("heel")))
}
