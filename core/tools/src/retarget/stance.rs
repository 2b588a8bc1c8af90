//! How the character stands: the height of its floor, and the shape of its soles.

use myoform_core::error::Result;
use myoform_core::math::{Quat, Vec3};
use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;

use crate::humanoid::poses::Sampled;
use crate::humanoid::{Figure, skin};

/// A bare skeleton stands on a floor at zero if its lowest joint is within this fraction of a leg's length above it.
const MAX_SOLE: f64 = 0.15;
/// A sole is made of the foot's farthest points in the directions of a grid with this many steps either way. More
/// follow a round shoe closer, and take longer on every frame.
const SOLE_STEPS: i32 = 2;
/// A bare skeleton's height, in lengths of its legs.
const USUAL_HEIGHT: f64 = 2.1;

#[derive(Debug)]
pub(super) struct Stance {
    /// The height of the floor that motions are put on, and of the soles in the rest pose.
    pub floor: f64,
    pub rest_floor: f64,
    /// The height of the whole figure.
    pub height: f64,
    pub soles: [Sole; 2],
}

/// The parts of a foot that can touch the floor.
#[derive(Debug)]
pub(super) struct Sole {
    /// The toe joint, or else the ankle, in the ankle's axes.
    pub toe: Vec3,
    /// Centres and radii, in the axes of the ankle and of the toe.
    balls: [Vec<(Vec3, f64)>; 2],
}

/// A foot on one frame, in the world.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub ankle: Vec3,
    /// The orientations of the ankle and of the toe.
    pub orientations: [Quat; 2],
}

impl Stance {
    pub fn new(scene: &Scene, figure: &Figure) -> Result<Self> {
        let Figure { survey, body, rest, .. } = figure;
        let locals = figure.own_locals(&Skeleton::new(&scene.nodes)?, &rest.pose.locals, &rest.pose.world);
        let mut carried = vec![Vec::new(); survey.nodes.len()];
        for (mesh, points) in scene.meshes.iter().zip(skin::posed_points(scene, &locals)?) {
            for (node, point) in skin::carriers(mesh).into_iter().zip(points) {
                node.into_iter().for_each(|node| carried[node].push(point));
            }
        }
        let below = |top: usize| survey.subtree(top).into_iter().flat_map(|node| &carried[node]);
        let heights = |top: usize| below(top).map(|point| point.dot(&rest.up));
        let leg = body.mean_leg(&rest.pose);
        let lowest_skin = body.limbs.legs.iter().flat_map(|leg| heights(leg[1])).reduce(f64::min);
        let lowest_joint = lowest_in_feet(figure, &rest.pose, &rest.up);
        let bare_floor = if rest.is_in_place && (0.0..MAX_SOLE * leg).contains(&lowest_joint) {
            0.0
        } else {
            lowest_joint
        };
        let rest_floor = lowest_skin.unwrap_or(bare_floor);

        let sole = |side: usize| {
            let ankle = body.limbs.legs[side][2];
            let (toe, toes) = (
                body.toes[side].unwrap_or(ankle),
                body.toes[side].map_or(Vec::new(), |toe| survey.subtree(toe)),
            );
            let seen_from = |pivot: usize, point: &Vec3| {
                rest.pose.world[pivot].orientation().inverse() * (point - rest.pose.position(pivot))
            };
            let balls = [(ankle, false), (toe, true)].map(|(pivot, is_toe)| {
                let nodes = survey.subtree(ankle).into_iter().filter(|node| toes.contains(node) == is_toe);
                let points = extremes(&nodes.flat_map(|node| &carried[node]).collect::<Vec<_>>(), &rest.up);
                points.iter().map(|point| (seen_from(pivot, point), 0.0)).collect::<Vec<_>>()
            });
            // Without skin, a ball around each pivot keeps the foot level as it rolls.
            let around =
                |pivot: usize| vec![(Vec3::zeros(), rest.pose.position(pivot).dot(&rest.up) - rest_floor)];
            let balls = if balls.iter().all(Vec::is_empty) { [ankle, toe].map(around) } else { balls };
            Sole { toe: seen_from(ankle, &rest.pose.position(toe)), balls }
        };
        Ok(Self {
            // A skinned character that is stored standing shows where its floor is.
            floor: lowest_skin.filter(|_| rest.is_in_place && rest.stands()).unwrap_or(0.0),
            rest_floor,
            height: heights(body.hips)
                .reduce(f64::max)
                .map_or(USUAL_HEIGHT * leg, |top| (top - rest_floor).max(leg)),
            soles: [0, 1].map(sole),
        })
    }
}

/// The height of the lowest joint of either foot.
pub(super) fn lowest_in_feet(Figure { survey, body, .. }: &Figure, pose: &Sampled, up: &Vec3) -> f64 {
    let nodes =
        body.limbs.legs.iter().flat_map(|leg| survey.subtree(leg[2])).filter(|&node| survey.is_bone(node));
    nodes.map(|node| pose.position(node).dot(up)).fold(f64::INFINITY, f64::min)
}

/// Those of `points` that lie farthest in some direction. Directions near to down are tried most closely.
fn extremes(points: &[&Vec3], up: &Vec3) -> Vec<Vec3> {
    let steps = || (-SOLE_STEPS..=SOLE_STEPS).map(f64::from);
    let grid = steps().flat_map(|x| steps().flat_map(move |y| steps().map(move |z| Vec3::new(x, y, z))));
    let directions = grid.flat_map(|direction| [direction, direction - up * 10.0]);
    let farthest = |direction: Vec3| {
        (0..points.len()).max_by(|&a, &b| points[a].dot(&direction).total_cmp(&points[b].dot(&direction)))
    };
    let mut found: Vec<_> = directions.filter_map(farthest).collect();
    found.sort_unstable();
    found.dedup();
    found.into_iter().map(|index| *points[index]).collect()
}

impl Sole {
    /// The height of its lowest point.
    pub fn lowest(&self, Placement { ankle, orientations }: &Placement, up: &Vec3) -> f64 {
        let parts =
            [*ankle, ankle + orientations[0] * self.toe].into_iter().zip(orientations).zip(&self.balls);
        let bottoms = parts.flat_map(|((pivot, turn), balls)| {
            let (height, up) = (pivot.dot(up), turn.inverse() * up);
            balls.iter().map(move |(centre, radius)| height + centre.dot(&up) - radius)
        });
        bottoms.fold(f64::INFINITY, f64::min)
    }
}
