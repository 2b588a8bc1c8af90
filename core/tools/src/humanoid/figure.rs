//! A recognised humanoid, with a skeleton whose hierarchy is the body's.

use myoform_core::error::Result;
use myoform_core::math::{Affine, Vec3};
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Skeleton, Transform};

use super::body::Body;
use super::poses::{self, Humanoid, Sampled};
use super::rest::Rest;
use super::search::{self, Basis};
use super::survey::Survey;
use super::unmarked::{LEG, is_named};
use super::{skin, ties};

/// A body that stands in neither its stored nor its bind pose is looked for in this many frames of its first clip.
const FRAMES_SEARCHED: usize = 24;
/// A body is on all fours if the cosine between its arms and its legs is above the first of these, and those of its
/// trunk with its legs and with the vertical are below the second.
const ALL_FOURS: [f64; 2] = [0.6, 0.6];
/// A skeleton that never stands is an animal's if it has this many legs.
const MANY_LEGS: usize = 4;
/// A joint nearer to an elbow or a knee than this fraction of the upper bone is a part of that hinge, not a twist joint.
const MIN_TWIST_BONE: f64 = 0.2;

#[derive(Debug, Clone)]
pub(crate) struct Figure {
    pub survey: Survey,
    /// The skeleton of the survey's nodes.
    pub skeleton: Skeleton,
    pub body: Body,
    pub basis: Basis,
    /// Each joint that is a copy of one of the body's, with that one.
    pub copies: Vec<[usize; 2]>,
    pub rest: Rest,
}

impl Figure {
    /// `None` if the scene has no humanoid.
    pub fn find(scene: &Scene) -> Result<Option<Self>> {
        Self::new(scene, None)
    }

    /// The humanoid with these limbs, if they are given.
    pub fn new(scene: &Scene, limbs: Option<Humanoid>) -> Result<Option<Self>> {
        let (mut survey, own_skeleton) = (Survey::new(scene)?, Skeleton::new(&scene.nodes)?);
        ties::complete_limbs(&mut survey);
        let stored = own_skeleton.world_pose().matrices().to_vec();
        let bind = skin::bind_pose(scene, &own_skeleton).filter(|_| !survey.is_partly_skinned);
        let mut poses: Vec<_> =
            [stored].into_iter().chain(bind.clone()).map(|world| survey.pose(world)).collect();
        let stands = |humanoid: &Humanoid, poses: &[Sampled]| {
            poses.iter().any(|pose| pose.standing_axes(humanoid).is_some())
        };

        let search = |poses: &[Sampled]| match limbs {
            Some(limbs) => Some((limbs, Basis::Stated)),
            None => search::find(scene, &survey, poses),
        };
        let (mut found, mut frames) = (search(&poses), Vec::new());
        if found.is_none_or(|(humanoid, _)| !stands(&humanoid, &poses)) {
            // A skinned animal is bound on all fours, however it rears up in a clip. A bare skeleton may be a
            // person's, stored in a crawl.
            if bind.is_some() && found.is_some_and(|found| is_animal(scene, found, &poses[0])) {
                return Ok(None);
            }
            frames = poses::frames(scene, &own_skeleton, FRAMES_SEARCHED)?;
            poses.extend(frames.iter().map(|frame| survey.pose(frame.world.clone())));
            found = if bind.is_some() { found } else { search(&poses) };
        }
        let Some((humanoid, basis)) = found else { return Ok(None) };
        if !stands(&humanoid, &poses) {
            // Where the stored pose is no pose, only a tail tells an animal from a person who crawls.
            let on_all_fours = |pose: &&Sampled| is_animal(scene, (humanoid, basis), pose);
            let has_tail = survey.joints().any(|node| survey.names[node].contains("tail"));
            if on_all_fours(&&poses[0])
                || basis != Basis::Stated && leg_count(&survey) >= MANY_LEGS
                || has_tail && 2 * poses.iter().filter(on_all_fours).count() > poses.len()
            {
                return Ok(None);
            }
        }

        ties::free_neck_and_spine(&mut survey, &humanoid);
        ties::raise_arms_to_chest(&mut survey, &humanoid);
        let Some(body) = Body::new(humanoid, scene, &survey) else { return Ok(None) };
        let joints = body.joints(&survey);
        let copies = ties::tie_copies(&mut survey, &joints, body.mean_leg(&poses[0]));
        let skeleton = Skeleton::new(&survey.nodes)?;
        let frames: Vec<_> = frames.into_iter().map(|frame| survey.pose(frame.world)).collect();
        let rest = Rest::new(
            scene,
            &survey,
            &skeleton,
            &body,
            &copies,
            bind.map(|world| survey.pose(world)),
            &frames,
        );
        Ok(Some(Self { survey, skeleton, body, basis, copies, rest }))
    }

    /// The transforms that put the scene's own skeleton in a pose of this figure's.
    pub fn own_locals(&self, own: &Skeleton, locals: &[Transform], world: &[Affine]) -> Vec<Transform> {
        let mut locals = locals[..self.survey.own_count].to_vec();
        if self.survey.tied.is_empty() {
            return locals;
        }
        let (mut placed, mut is_tied) = (own.world_pose(), vec![false; locals.len()]);
        self.survey.tied.iter().for_each(|&node| is_tied[node] = true);
        for &node in own.parents_first() {
            own.place(&[node], &locals, &mut placed);
            if is_tied[node] {
                own.turn_to(node, &world[node].orientation(), &mut locals, &mut placed);
                let gap = world[node].translation - placed.matrices()[node].translation;
                own.shift(node, &gap, &mut locals, &mut placed);
            }
        }
        locals
    }

    /// The node that shows where a foot points: its toe, or else the farthest of the ankle's children.
    pub fn foot_tip(&self, side: usize) -> Option<usize> {
        let (survey, ankle) = (&self.survey, self.body.limbs.legs[side][2]);
        let children = survey.children[ankle].iter().copied().filter(|&child| survey.is_bone(child));
        let farthest =
            children.max_by(|&a, &b| survey.distance(ankle, a).total_cmp(&survey.distance(ankle, b)));
        self.body.toes[side].or(farthest.filter(|&tip| survey.distance(ankle, tip) > 0.0))
    }

    /// The limb, with its upper joint replaced by the last twist joint that carries the middle one.
    pub fn past_twist(&self, [upper, middle, end]: [usize; 3]) -> [usize; 3] {
        let is_inside = |&node: &usize| {
            self.survey.distance(node, middle) > MIN_TWIST_BONE * self.survey.distance(upper, middle)
        };
        [self.survey.chain(upper, middle).into_iter().rfind(is_inside).unwrap_or(upper), middle, end]
    }

    /// The two ends of the limb's bone that `node` turns, if it turns one.
    pub fn bone_of(&self, node: usize) -> Option<[usize; 2]> {
        self.body.limbs.arms.iter().chain(&self.body.limbs.legs).find_map(|&limb| {
            let is_upper = node == limb[0] || node == self.past_twist(limb)[0];
            is_upper.then_some([limb[0], limb[1]]).or((node == limb[1]).then_some([limb[1], limb[2]]))
        })
    }

    /// The limbs, if the scene itself marks their upper and middle joints as joints, as IK needs. A hand or a foot may
    /// be loose or missing.
    pub fn own_limbs(&self, scene: &Scene) -> Option<Humanoid> {
        let Humanoid { arms, legs, .. } = self.body.limbs;
        let is_own =
            |&node: &usize| scene.nodes.get(node).is_some_and(|own| own.kind == self.survey.nodes[node].kind);
        arms.iter().chain(&legs).flat_map(|limb| &limb[..2]).all(is_own).then_some(self.body.limbs)
    }
}

/// Whether limbs that were found by name are those of an animal on all fours.
fn is_animal(scene: &Scene, (humanoid, basis): (Humanoid, Basis), pose: &Sampled) -> bool {
    let direction = |limbs: [[usize; 3]; 2]| {
        limbs.iter().map(|limb| pose.position(limb[2]) - pose.position(limb[0])).sum::<Vec3>().normalize()
    };
    let (arms, legs, trunk) =
        (direction(humanoid.arms), direction(humanoid.legs), pose.trunk(&humanoid).normalize());
    let up = scene.up.map_or(-legs, |up| up.direction());
    basis != Basis::Stated
        && arms.dot(&legs) > ALL_FOURS[0]
        && trunk.dot(&legs).abs().max(trunk.dot(&up).abs()) < ALL_FOURS[1]
}

/// The number of chains, of three joints or more, that are named as legs.
fn leg_count(survey: &Survey) -> usize {
    let is_leg = |node: usize| is_named(survey, node, &LEG);
    let tops = survey.joints().filter(|&node| is_leg(node) && !survey.joints_above(node).any(is_leg));
    tops.filter(|&top| survey.subtree(top).len() >= 3).count()
}
