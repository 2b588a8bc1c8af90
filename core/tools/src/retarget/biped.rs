//! Sets up the transfer between two humanoids: which part follows which, and where the floor is.

use std::collections::{BTreeMap, HashMap};

use myoform_core::error::{Error, Result};
use myoform_core::math::{Affine, Quat, Vec3, rotation_between};
use myoform_core::skeleton::{Anatomy, Node, Skeleton};

use super::character::Character;
use super::contacts::Contact;
use super::feet::{Foot, Gait, MAX_EXTENSION};
use super::frames::{Offsets, Reference};
use super::pairing::Map;
use super::source::Source;
use super::transfer::{Between, Link, Path, Transfer};
use crate::humanoid::body::Body;
use crate::humanoid::poses::{self, Sampled};
use crate::humanoid::{parse, up_of};

/// An ankle within this fraction of a leg's length from its resting height has its heel down. More mixes rolling feet
/// into the measure of a flat one, and less leaves too few frames to measure.
const HEEL_DOWN: f64 = 0.01;
/// A clip is refused if its position keys shrink the legs below this fraction of their stored length. Less accepts
/// clips whose motion would then be scaled up absurdly.
const MIN_LEG_FRACTION: f64 = 0.1;

/// One of the two skeletons, measured.
struct Measured<'a> {
    body: &'a Body,
    anatomy: &'a Anatomy<'a>,
    offsets: Offsets,
    /// The pose in which its trunk is measured.
    standing: &'a Sampled,
    /// The pose in which its fingers and unrecognised joints are measured.
    rest: &'a Sampled,
    up: Vec3,
    /// The mean length of its legs.
    leg: f64,
}

/// One leg of the motion.
struct MotionLeg {
    length: f64,
    /// The positions of the hip, the ankle and the toe on every frame.
    paths: [Vec<Vec3>; 3],
    /// When the ankle and the toe are on the floor.
    contacts: [Contact; 2],
}

pub(super) fn transfer(
    character: &Character,
    source: &Source,
    anatomies: [&Anatomy; 2],
    bodies: [Body; 2],
    map: &Map,
) -> Result<Transfer> {
    let (scene, [body, other_body]) = (character.scene, &bodies);
    let own_poses = poses::sample(scene, &character.rig, &character.skeleton, &body.limbs)?;
    let own_up = up_of(scene, Some(body), &own_poses[0], &own_poses);
    let reference = Reference::new(body, &own_poses[..1], &own_poses, own_up);
    let standing = reference.poses[0];
    let mut own = Measured {
        body,
        anatomy: anatomies[0],
        offsets: Offsets::new(body, anatomies[0], &reference, &own_poses),
        standing,
        rest: standing,
        up: reference.up,
        leg: body.mean_leg(standing),
    };

    let (moving, stored) = (source.poses(0..source.frame_count())?, source.stored());
    let up = up_of(source.scene, Some(other_body), &stored, &moving);
    let candidates: Vec<_> = source.calibration.iter().chain([&stored]).cloned().collect();
    let reference = Reference::new(other_body, &candidates, &moving, up);
    let mut other = Measured {
        body: other_body,
        anatomy: anatomies[1],
        offsets: Offsets::new(other_body, anatomies[1], &reference, &moving),
        standing: reference.poses[0],
        // Fingers are taken to be relaxed in the stored pose, even if the body does not stand in it.
        rest: if reference.stands { reference.poses[0] } else { &stored },
        up,
        leg: other_body.mean_leg(&moving[0]),
    };
    if other.leg < MIN_LEG_FRACTION * other_body.mean_leg(&stored) {
        return Err(Error::new("clip", "its position keys collapse the legs to a point"));
    }
    if !(own.leg / other.leg).is_normal() {
        return Err(Error::new("skeletons", "the legs of one have no length"));
    }

    let legs = measure_legs(source, &mut other, &moving)?;
    let mut pairs = pair_trunk([body, other_body], [own.standing, other.standing]);
    pair_limbs(&mut own, &mut other, &mut pairs);
    apply_map(map, &mut own, &mut other, &mut pairs);
    let link = |(node, between): (usize, Between)| {
        let [first, second] = between.0.map(|from| other.offsets.of(from));
        Some((node, Link { between, offsets: [first?, second?], own_offset: own.offsets.of(node)? }))
    };
    let links: BTreeMap<_, _> = pairs.into_iter().filter_map(link).collect();

    // A bare skeleton is often stored with its hips at the origin, and must be lifted onto the floor.
    let lift = if scene.meshes.is_empty() { -own.lowest_foot() } else { 0.0 };
    let (turn, scale) = (rotation_between(&other.up, &own.up), own.leg / other.leg);
    let feet = [0, 1].map(|side| foot(side, &own, &legs[side], &links, turn, other.leg));
    Ok(Transfer {
        followers: followers(&scene.nodes, &character.skeleton, own.anatomy, &links),
        links,
        paths: vec![hip_path(&own, &other, &legs, lift)],
        turn,
        scale,
        keyed: Vec::new(),
        gait: Some(Gait {
            hips: body.spine[0],
            feet,
            up: own.up,
            standing: standing.world.clone(),
            lift,
            leg: own.leg,
        }),
    })
}

impl Measured<'_> {
    fn height(&self, node: usize) -> f64 {
        self.standing.world[node].translation.dot(&self.up)
    }

    /// The height of the lowest node of either foot.
    fn lowest_foot(&self) -> f64 {
        let ankles = self.body.limbs.legs.map(|leg| leg[2]);
        let is_in_foot = |node: &usize| self.anatomy.path_to_root(*node).any(|above| ankles.contains(&above));
        (0..self.standing.world.len())
            .filter(is_in_foot)
            .map(|node| self.height(node))
            .fold(f64::INFINITY, f64::min)
    }
}

/// Finds when the motion's feet are on the floor, and measures their rotation offsets on the frames where they are flat.
fn measure_legs(source: &Source, motion: &mut Measured, moving: &[Sampled]) -> Result<[MotionLeg; 2]> {
    let Measured { body, anatomy, up, leg, .. } = *motion;
    let [left, right] = leg_paths(source, body)?;
    let legs = [(0, left), (1, right)].map(|(side, paths)| MotionLeg {
        length: body.leg(side, &moving[0]),
        contacts: [1, 2].map(|point| Contact::find(&paths[point], &up, leg, source.clip.seconds_per_frame())),
        paths,
    });
    let floor = Reference::new(body, &[], moving, up);
    for (side, MotionLeg { contacts: [ankle, toe], .. }) in legs.iter().enumerate() {
        let down: Vec<_> =
            (0..source.frame_count()).filter(|&frame| ankle.is_down[frame] && toe.is_down[frame]).collect();
        let down = source.poses(down.into_iter())?;
        let has_heel_down = |pose: &&Sampled| {
            pose.world[body.limbs.legs[side][2]].translation.dot(&up) < ankle.height + HEEL_DOWN * leg
        };
        motion.offsets.measure_foot(
            body,
            anatomy,
            side,
            &floor,
            &down.iter().filter(has_heel_down).collect::<Vec<_>>(),
        );
    }
    Ok(legs)
}

/// Pairs the limbs, and the clavicles, toes and fingers that both skeletons have.
fn pair_limbs(own: &mut Measured, other: &mut Measured, pairs: &mut BTreeMap<usize, Between>) {
    let mut pair = |(node, from): (usize, usize)| _ = pairs.insert(node, ([from; 2], 0.0));
    for side in 0..2 {
        let limbs = |body: &Body| [body.limbs.arms[side], body.limbs.legs[side]].concat();
        limbs(own.body).into_iter().zip(limbs(other.body)).for_each(&mut pair);
        let optional = |body: &Body| [body.clavicles[side], body.toes[side]];
        let both = optional(own.body).into_iter().zip(optional(other.body));
        both.filter_map(|(node, from)| node.zip(from)).for_each(&mut pair);
        let fingers = own.body.fingers[side].into_iter().zip(other.body.fingers[side]);
        for (finger, from) in fingers.filter_map(|(finger, from)| finger.zip(from)) {
            own.offsets.measure_finger(own.body.limbs.arms[side][2], finger, own.rest);
            other.offsets.measure_finger(other.body.limbs.arms[side][2], from, other.rest);
            finger.into_iter().zip(from).for_each(&mut pair);
        }
    }
}

/// Overrides the pairs with the user's. A joint of no known part takes the canonical frame of the paired one above it.
fn apply_map(map: &Map, own: &mut Measured, other: &mut Measured, pairs: &mut BTreeMap<usize, Between>) {
    for &(node, from) in map {
        let Some(from) = from else {
            pairs.remove(&node);
            continue;
        };
        let above =
            own.anatomy.path_to_root(node).skip(1).find_map(|above| Some((above, pairs.get(&above)?.0[0])));
        let (above, other_above) = above.unwrap_or((own.body.spine[0], other.body.spine[0]));
        own.offsets.measure_like(node, above, own.rest);
        other.offsets.measure_like(from, other_above, other.rest);
        pairs.insert(node, ([from; 2], 0.0));
    }
}

/// The hips follow the motion's, scaled by the legs, and raised so that the ankles rest at the character's height.
fn hip_path(own: &Measured, other: &Measured, legs: &[MotionLeg; 2], lift: f64) -> Path {
    let scale = own.leg / other.leg;
    let rise =
        |side: usize| own.height(own.body.limbs.legs[side][2]) + lift - scale * legs[side].contacts[0].height;
    let sockets = |body: &Body| body.limbs.legs.map(|leg| leg[0]);
    let offset = own.up * ((rise(0) + rise(1)) / 2.0);
    Path { node: own.body.spine[0], own: sockets(own.body), other: sockets(other.body), offset }
}

/// What the clean-up needs to know of one foot. `turn` leads from the motion's world to the character's.
fn foot(
    side: usize,
    own: &Measured,
    motion: &MotionLeg,
    links: &BTreeMap<usize, Link>,
    turn: Quat,
    mean_motion_leg: f64,
) -> Foot {
    let (leg, toe) = (own.body.limbs.legs[side], own.body.toes[side].filter(|toe| links.contains_key(toe)));
    let length = own.body.leg(side, own.standing);
    let (ratio, [hips, ankles, _]) = (length / motion.length.max(1e-3 * mean_motion_leg), &motion.paths);
    let reach =
        |(hip, ankle): (&Vec3, &Vec3)| (turn * (ankle - hip) * ratio).cap_magnitude(MAX_EXTENSION * length);
    Foot {
        leg,
        toe,
        offsets: [Some(leg[2]), toe]
            .map(|node| node.and_then(|node| own.offsets.of(node)).unwrap_or_default()),
        is_down: motion.contacts.each_ref().map(|contact| contact.is_down.clone()),
        reaches: hips.iter().zip(ankles).map(reach).collect(),
    }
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

/// Pairs each bone of the spine and the neck with the point of the motion's that is equally far along it.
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
            (nodes, fractions_along(&points))
        });
        for (&node, &at) in own.0.iter().zip(&own.1) {
            let next = other.1.partition_point(|&other| other < at).min(other.0.len() - 1);
            let last = next.saturating_sub(1);
            let fraction = Some((at - other.1[last]) / (other.1[next] - other.1[last]))
                .filter(|fraction| fraction.is_finite());
            pairs.insert(node, ([other.0[last], other.0[next]], fraction.unwrap_or(0.0).min(1.0)));
        }
    }
    pairs
}

/// Where the middle of each bone lies, from 0 for the first to 1 for the last.
fn fractions_along(points: &[Vec3]) -> Vec<f64> {
    let middles = points.windows(2).scan(0.0, |end, bone| {
        let length = (bone[1] - bone[0]).norm();
        *end += length;
        Some(*end - length / 2.0)
    });
    let middles: Vec<f64> = middles.collect();
    let span = (middles[middles.len() - 1] - middles[0]).max(f64::MIN_POSITIVE);
    middles.iter().map(|middle| (middle - middles[0]) / span).collect()
}

/// Finds the deforming bones that must follow a bone of the same name elsewhere in the tree. In Rigify a constraint
/// ties `DEF-spine` to the `ORG-spine` that carries the limbs, and exported files lose that constraint.
fn followers(
    nodes: &[Node],
    skeleton: &Skeleton,
    anatomy: &Anatomy,
    links: &BTreeMap<usize, Link>,
) -> Vec<(usize, usize, Affine)> {
    let leaders: HashMap<_, _> = links.keys().map(|&node| (parse(&nodes[node].name), node)).collect();
    let is_deforming = |node: &usize| nodes[*node].name.starts_with("DEF-") && !links.contains_key(node);
    let follower = |node: usize| {
        let leader = *leaders.get(&parse(&nodes[node].name))?;
        let is_apart = anatomy
            .common_ancestor(node, leader)
            .is_none_or(|common_ancestor| common_ancestor != node && common_ancestor != leader);
        is_apart.then_some((node, leader, anatomy.matrix(leader).inverse()? * *anatomy.matrix(node)))
    };
    skeleton.parents_first().iter().copied().filter(is_deforming).filter_map(follower).collect()
}
