//! Sets up the transfer between two humanoids: which part follows which, and where the floor is.

use std::collections::{BTreeMap, HashMap};

use myoform_core::error::{Error, Result};
use myoform_core::math::{Affine, Vec3, rotation_between};
use myoform_core::scene::Axis;
use myoform_core::skeleton::{Anatomy, Node, Skeleton};

use super::Retargeter;
use super::body::Body;
use super::contacts::Contact;
use super::feet::{Foot, Gait, LONGEST_REACH};
use super::frames::{Fits, Reference, is_upright, nearest_axis};
use super::pairing::Map;
use super::source::Source;
use super::transfer::{Between, Link, Path, Transfer};
use crate::humanoid::parse;
use crate::humanoid::poses::{self, Sampled};

impl Transfer {
    pub(super) fn humanoid(
        character: &Retargeter,
        source: &Source,
        [anatomy, other_anatomy]: [&Anatomy; 2],
        [body, other]: [Body; 2],
        map: &Map,
    ) -> Result<Self> {
        let scene = character.scene;
        let own_poses = poses::sample(scene, &character.rig, &character.skeleton, &body.limbs)?;
        let own_up = scene.up.map_or_else(|| guess_up(&body, &own_poses), Axis::direction);
        let reference = Reference::new(&body, &own_poses[..1], &own_poses, own_up);
        let mut fits = Fits::new(&body, anatomy, &reference, &own_poses);
        let (standing, own_up) = (reference.poses[0], reference.up);

        let (moving, stored) = (source.poses(0..source.frame_count())?, source.stored());
        let up = source.scene.up.map_or_else(|| guess_up(&other, &moving), Axis::direction);
        let candidates: Vec<_> = source.calibration.iter().chain([&stored]).cloned().collect();
        let other_reference = Reference::new(&other, &candidates, &moving, up);
        let mut other_fits = Fits::new(&other, other_anatomy, &other_reference, &moving);
        let (leg, other_leg) = (body.mean_leg(standing), other.mean_leg(&moving[0]));
        if other_leg < 0.1 * other.mean_leg(&stored) {
            return Err(Error::new("clip", "its position keys collapse the legs to a point"));
        }
        if !(leg / other_leg).is_normal() {
            return Err(Error::new("skeletons", "the legs of one have no length"));
        }
        let (paths, frame_time) = (leg_paths(source, &other)?, source.clip.seconds_per_frame());
        let contacts = paths
            .each_ref()
            .map(|[_, ankle, toe]| [ankle, toe].map(|path| Contact::find(path, &up, other_leg, frame_time)));
        for (side, [ankle, toe]) in contacts.iter().enumerate() {
            let flat: Vec<_> = (0..source.frame_count())
                .filter(|&frame| ankle.is_down[frame] && toe.is_down[frame])
                .collect();
            let mut flat = source.poses(flat.into_iter())?;
            // The heel is off the floor in the rest.
            flat.retain(|pose| {
                pose.world[other.limbs.legs[side][2]].translation.dot(&up) < ankle.height + 0.01 * other_leg
            });
            let floor = Reference::new(&other, &[], &moving, up);
            other_fits.measure_foot(&other, other_anatomy, side, &floor, &flat.iter().collect::<Vec<_>>());
        }

        // Fingers and strangers are taken to be at ease in a zero pose, even if the body is not.
        let other_rest = if other_reference.stands { other_reference.poses[0] } else { &stored };
        let mut pairs = pair_trunk([&body, &other], [standing, other_reference.poses[0]]);
        let mut pair = |node: usize, from: usize| pairs.insert(node, ([from; 2], 0.0));
        for side in 0..2 {
            let limbs = |body: &Body| [body.limbs.arms[side], body.limbs.legs[side]].concat();
            let ends = |body: &Body| [body.clavicles[side], body.toes[side]];
            let optional =
                ends(&body).into_iter().zip(ends(&other)).filter_map(|(own, other)| own.zip(other));
            limbs(&body)
                .into_iter()
                .zip(limbs(&other))
                .chain(optional)
                .for_each(|(node, from)| _ = pair(node, from));
            for (own, from) in
                body.fingers[side].iter().zip(other.fingers[side]).filter_map(|(own, from)| own.zip(from))
            {
                fits.measure_finger(body.limbs.arms[side][2], own, standing);
                other_fits.measure_finger(other.limbs.arms[side][2], from, other_rest);
                own.into_iter().zip(from).for_each(|(node, from)| _ = pair(node, from));
            }
        }
        for &(node, from) in map {
            let Some(from) = from else {
                pairs.remove(&node);
                continue;
            };
            // The joint above gives a stranger its attitude.
            let above =
                anatomy.lineage(node).skip(1).find_map(|above| Some((above, pairs.get(&above)?.0[0])));
            let (above, other_above) = above.unwrap_or((body.spine[0], other.spine[0]));
            fits.measure_like(node, above, standing);
            other_fits.measure_like(from, other_above, other_rest);
            pairs.insert(node, ([from; 2], 0.0));
        }
        let link = |(node, between): (usize, Between)| {
            let [first, second] = between.0.map(|from| other_fits.of(from));
            Some((node, Link { between, fits: [first?, second?], own_fit: fits.of(node)? }))
        };
        let links: BTreeMap<_, _> = pairs.into_iter().filter_map(link).collect();

        let height = |node: usize| standing.world[node].translation.dot(&own_up);
        let ankles = body.limbs.legs.map(|leg| leg[2]);
        let is_in_foot = |node: &usize| anatomy.lineage(*node).any(|above| ankles.contains(&above));
        // A bare skeleton is often stored with its hips at the origin.
        let lowest = (0..scene.nodes.len()).filter(is_in_foot).map(height).fold(f64::INFINITY, f64::min);
        let lift = if scene.meshes.is_empty() { -lowest } else { 0.0 };
        let scale = leg / other_leg;
        let rise =
            (0..2).map(|side| height(ankles[side]) + lift - scale * contacts[side][0].height).sum::<f64>()
                / 2.0;
        let sockets = |body: &Body| body.limbs.legs.map(|leg| leg[0]);
        let path =
            Path { node: body.spine[0], own: sockets(&body), other: sockets(&other), offset: own_up * rise };
        let (turn, mut sides) = (rotation_between(&up, &own_up), 0..);
        let feet = contacts.map(|contacts| {
            let side = sides.next().unwrap_or_default();
            let (leg, toe) = (body.limbs.legs[side], body.toes[side].filter(|toe| links.contains_key(toe)));
            let fits =
                [Some(leg[2]), toe].map(|node| node.and_then(|node| fits.of(node)).unwrap_or_default());
            let ratio = body.leg(side, standing) / other.leg(side, &moving[0]).max(1e-3 * other_leg);
            let longest = LONGEST_REACH * body.leg(side, standing);
            let [hips, ankles, _] = &paths[side];
            let reaches = hips
                .iter()
                .zip(ankles)
                .map(|(hip, ankle)| (turn * (ankle - hip) * ratio).cap_magnitude(longest))
                .collect();
            Foot { leg, toe, fits, is_down: contacts.map(|contact| contact.is_down), reaches }
        });
        Ok(Self {
            twins: twins(&scene.nodes, &character.skeleton, anatomy, &links),
            links,
            paths: vec![path],
            turn,
            scale,
            keyed: Vec::new(),
            gait: Some(Gait {
                hips: body.spine[0],
                feet,
                up: own_up,
                standing: standing.world.clone(),
                lift,
                leg,
            }),
        })
    }
}

/// For a file that does not say: Y, unless the body is mostly upright along another axis and never along that.
fn guess_up(body: &Body, poses: &[Sampled]) -> Vec3 {
    let count = |up: &Vec3| poses.iter().filter(|pose| is_upright(body, pose, up)).count();
    let usual = nearest_axis(&poses.iter().map(|pose| body.trunk(pose)).sum());
    if 20 * count(&Vec3::y()) < poses.len() && 2 * count(&usual) >= poses.len() { usual } else { Vec3::y() }
}

/// For each side, the paths of the hip, the ankle and the toe.
fn leg_paths(source: &Source, body: &Body) -> Result<[[Vec<Vec3>; 3]; 2]> {
    let nodes = [0, 1].map(|side| (body.limbs.legs[side], body.toes[side]));
    let nodes = nodes.map(|([hip, _, ankle], toe)| [hip, ankle, toe.unwrap_or(ankle)]);
    let mut paths: [[Vec<Vec3>; 3]; 2] = Default::default();
    source.each(0..source.frame_count(), |pose| {
        let points = paths.as_flattened_mut().iter_mut().zip(nodes.as_flattened());
        points.for_each(|(path, &node)| path.push(pose.world[node].translation));
    })?;
    Ok(paths)
}

/// Each bone of the spine and the neck takes what the motion's does as far along it.
fn pair_trunk(bodies: [&Body; 2], poses: [&Sampled; 2]) -> BTreeMap<usize, Between> {
    let mut pairs = BTreeMap::new();
    for is_neck in [true, false] {
        let [own, other] = [0, 1].map(|side| {
            let (body, pose) = (bodies[side], poses[side]);
            let nodes = if is_neck { &body.neck } else { &body.spine };
            let mut points: Vec<_> = nodes.iter().map(|&node| pose.world[node].translation).collect();
            points.push(if is_neck {
                points[points.len() - 1]
            } else {
                Body::between(&body.limbs.arms, pose)
            });
            (nodes, shares_along(&points))
        });
        for (&node, &at) in own.0.iter().zip(&own.1) {
            let next = other.1.partition_point(|&other| other < at).min(other.0.len() - 1);
            let last = next.saturating_sub(1);
            let share = Some((at - other.1[last]) / (other.1[next] - other.1[last]))
                .filter(|share| share.is_finite());
            pairs.insert(node, ([other.0[last], other.0[next]], share.unwrap_or(0.0).min(1.0)));
        }
    }
    pairs
}

/// Where the middle of each bone lies, from 0 for the first to 1 for the last.
fn shares_along(points: &[Vec3]) -> Vec<f64> {
    let middles = points.windows(2).scan(0.0, |end, bone| {
        let length = (bone[1] - bone[0]).norm();
        *end += length;
        Some(*end - length / 2.0)
    });
    let middles: Vec<f64> = middles.collect();
    let span = (middles[middles.len() - 1] - middles[0]).max(f64::MIN_POSITIVE);
    middles.iter().map(|middle| (middle - middles[0]) / span).collect()
}

/// Rigify's `DEF-spine` does not hang from the `ORG-spine` that carries the limbs. A constraint ties them, which
/// no file keeps.
fn twins(
    nodes: &[Node],
    skeleton: &Skeleton,
    anatomy: &Anatomy,
    links: &BTreeMap<usize, Link>,
) -> Vec<(usize, usize, Affine)> {
    let leaders: HashMap<_, _> = links.keys().map(|&node| (parse(&nodes[node].name), node)).collect();
    let is_deforming = |node: &usize| nodes[*node].name.starts_with("DEF-") && !links.contains_key(node);
    let twin = |node: usize| {
        let leader = *leaders.get(&parse(&nodes[node].name))?;
        let is_apart = anatomy.fork(node, leader).is_none_or(|fork| fork != node && fork != leader);
        is_apart.then_some((node, leader, anatomy.matrix(leader).inverse()? * *anatomy.matrix(node)))
    };
    skeleton.parents_first().iter().copied().filter(is_deforming).filter_map(twin).collect()
}
