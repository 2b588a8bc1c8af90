//! Sets up the transfer between two humanoids: which part follows which, and where the floor is.

use myoform_core::error::{Error, Result};
use myoform_core::math::{Vec3, rotation_between};
use myoform_core::skeleton::Skeleton;

use super::character::Character;
use super::contacts::Units;
use super::feet::{Foot, Gait};
use super::frames::{Offsets, Reference};
use super::ground::Ground;
use super::limb::Limb;
use super::pairing::Map;
use super::parts::{MOVES, Measured, pair_extras, pair_limbs, pair_trunk};
use super::same_rig;
use super::source::Source;
use super::transfer::{Between, Link, Path, Position, Transfer};
use crate::humanoid::poses::{self, Sampled};
use crate::humanoid::{Figure, RestPose, up};

/// A clip is refused if its position keys shrink the legs below this fraction of their stored length. Less accepts
/// clips whose motion would then be scaled up absurdly.
const MIN_LEG_FRACTION: f64 = 0.1;
/// A character that stands only in its clip is measured on this many frames of that.
const FRAMES_MEASURED: usize = 300;

/// Pads `source` if it loops.
pub(super) fn transfer<'a>(
    character: &'a Character,
    source: &mut Source,
    motion: &Figure,
    map: &Map,
) -> Result<(Transfer, Gait<'a>)> {
    let Character { scene, figure, stance, .. } = character;
    // Only a character that stands nowhere else is measured on a clip, so that one take never affects the next.
    let mut own_poses = vec![figure.rest.pose.clone(), figure.survey.pose(figure.survey.stored.clone())];
    if matches!(figure.rest.source, RestPose::Frame | RestPose::None) {
        let frames = poses::frames(scene, &Skeleton::new(&scene.nodes)?, FRAMES_MEASURED)?;
        own_poses.splice(1.., frames.into_iter().map(|frame| figure.survey.pose(frame.world)));
    }
    let own_reference = Reference::new(figure, None, &own_poses, figure.rest.up);
    let rest = &figure.rest.pose;
    let mut own =
        Measured { figure, offsets: Offsets::new(figure, &own_reference, &own_poses), standing: rest, rest };

    let (moving, stored, calibration) =
        (source.poses(source.own_frames.clone())?, source.stored(), source.calibration.clone());
    let standing = calibration.as_ref().filter(|pose| pose.standing_axes(&motion.body.limbs).is_some());
    let up = up::of_body(source.scene, &motion.body.limbs, standing.unwrap_or(&stored), &moving);
    let reference = Reference::new(motion, standing, &moving, up);
    // Fingers are taken to be relaxed in the stored pose, even if the body does not stand in it.
    let other_rest = if reference.stands { reference.poses[0] } else { &stored };
    let offsets = Offsets::new(motion, &reference, &moving);
    let mut other = Measured { figure: motion, offsets, standing: reference.poses[0], rest: other_rest };
    let (leg, units) = (
        figure.body.mean_leg(rest),
        Units { up, leg: motion.body.mean_leg(&moving[0]), frame_time: source.frame_time },
    );
    if units.leg < MIN_LEG_FRACTION * motion.body.mean_leg(&stored) {
        return Err(Error::new("clip", "its position keys collapse the legs to a point"));
    }
    let (turn, scale) = (rotation_between(&up, &figure.rest.up), leg / units.leg);
    if !scale.is_normal() {
        return Err(Error::new("skeletons", "the legs of one have no length"));
    }
    source.pad(&up, units.leg);
    let ground = Ground::find(source, motion, &mut other.offsets, reference.stands, &units)?;

    let mut pairs = pair_trunk(&own, &other);
    pair_limbs(&mut own, &mut other, &mut pairs);
    let root = figure.body.root.zip(motion.body.root).filter(|&(_, from)| moves(&moving, from, units.leg));
    pairs.extend(root.map(|(node, from)| (node, ([from; 2], 0.0))));
    let shared =
        same_rig::pair(&mut own, &mut other, leg / motion.body.mean_leg(&motion.rest.pose), &mut pairs);
    let extras = pair_extras(&mut own, &mut other, &moving, map, &mut pairs);
    let link = |(node, between): (usize, Between)| {
        let [first, second] = between.0.map(|from| other.offsets.of(from));
        let from = between.0[0];
        let position = match root {
            Some(root) if root == (node, from) => Position::Travels(
                figure.rest.up
                    * (rest.position(node).dot(&figure.rest.up) - scale * moving[0].position(from).dot(&up)),
            ),
            _ if node != figure.body.hips && (extras.contains(&node) || shared.contains(&node)) => {
                Position::sliding(&motion.survey, from, motion.survey.joints_above(from).next())
            }
            _ => Position::Fixed,
        };
        let aim = motion.bone_of(from).filter(|_| figure.bone_of(node).is_some() && !shared.contains(&node));
        Some((
            node,
            Link { between, offsets: [first?, second?], own_offset: own.offsets.of(node)?, aim, position },
        ))
    };
    let links =
        pairs.into_iter().filter(|(node, _)| *node < figure.survey.own_count).filter_map(link).collect();

    // The hips follow the motion's, scaled by the legs, and raised so that flat feet have their soles on the floor.
    let ankle = rest.between(figure.body.limbs.legs, 2).dot(&figure.rest.up) - stance.rest_floor;
    let [own_sockets, sockets] = [figure, motion].map(|figure| figure.body.limbs.legs.map(|leg| leg[0]));
    let offset = figure.rest.up * (stance.floor + ankle - scale * ground.level);
    let path = Path { node: figure.body.hips, own: own_sockets, other: sockets, offset };
    let Ground { belt, hover, is_down, .. } = ground;
    let gait = own.gait(
        character,
        is_down,
        turn * belt * (scale * units.frame_time),
        hover.iter().map(|hover| hover * scale).collect(),
    );
    Ok((
        Transfer {
            links,
            path: Some(path),
            turn,
            scale,
            unit_scales: unit_scales(motion, &stored, &moving[0]),
        },
        gait,
    ))
}

impl Measured<'_> {
    /// What the clean-up needs to know of the character.
    fn gait<'a>(
        &self,
        character: &'a Character,
        is_down: [[Vec<bool>; 2]; 2],
        belt: Vec3,
        hover: Vec<f64>,
    ) -> Gait<'a> {
        let Figure { survey, body, rest, .. } = self.figure;
        let offset = |node: usize| self.offsets.of(node).unwrap_or_default();
        let limb = |joints: [usize; 3]| Limb {
            joints,
            hinge: offset(joints[0]) * Vec3::y(),
            nodes: survey.subtree(joints[0]),
        };
        let [left, right] = is_down;
        let feet = [(0, left), (1, right)].map(|(side, is_down)| {
            let (leg, toe) = (body.limbs.legs[side], body.toes[side]);
            Foot { leg: limb(leg), toe, offsets: [leg[2], toe.unwrap_or(leg[2])].map(offset), is_down }
        });
        let (arms, leg) = (body.limbs.arms.map(limb), body.mean_leg(&rest.pose));
        Gait { hips: body.hips, feet, arms, up: rest.up, stance: &character.stance, leg, belt, hover }
    }
}

/// The legs are measured on the first frame, so any scale that they have there is already accounted for.
fn unit_scales(motion: &Figure, stored: &Sampled, first: &Sampled) -> Vec<Vec3> {
    let mut scales: Vec<_> = stored.locals.iter().map(|local| local.scale).collect();
    let above = motion.body.limbs.legs.iter().flat_map(|leg| motion.survey.ancestors(leg[2]));
    above.filter(|&node| node < first.locals.len()).for_each(|node| scales[node] = first.locals[node].scale);
    scales
}

/// Whether a node moves in the world.
fn moves(poses: &[Sampled], node: usize, leg: f64) -> bool {
    poses.iter().any(|pose| {
        let turn = pose.world[node].orientation().angle_to(&poses[0].world[node].orientation());
        turn > MOVES || (pose.position(node) - poses[0].position(node)).norm() > MOVES * leg
    })
}
