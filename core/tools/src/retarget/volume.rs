//! The spheres that clean-up keeps apart, sorted by the limb that gives way.

use myoform_core::ik::{Obstacle, Overlaps, Setup, Sphere};
use myoform_core::math::{Affine, Vec3};

use crate::humanoid::Figure;
use crate::humanoid::names::Role;

/// A sphere is at the elbow within this fraction of the forearm's length.
const NEAR_HINGE: f64 = 0.5;

/// One sphere beyond an elbow or a knee. Upper arms and thighs press into the trunk whenever they hang or fold, and
/// keeping those out would spread the limbs.
#[derive(Debug)]
pub(super) struct Mover {
    pub sphere: usize,
    /// The spheres that it stays out of.
    pub others: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct Volume {
    spheres: Vec<Sphere>,
    pub obstacles: Vec<Obstacle>,
    /// A forearm stays out of all the rest, and a lower leg out of the other leg.
    pub arms: [Vec<Mover>; 2],
    pub legs: [Vec<Mover>; 2],
    /// The spheres that only raising the hips keeps out of the floor.
    pub trunk: Vec<usize>,
}

impl Volume {
    pub fn new(setup: &Setup, figure: &Figure) -> Self {
        let Figure { survey, body, rest, .. } = figure;
        let joints = body.joints(survey);
        // Hair, skirts and props are meant to swing or to be held, so they push no limb away.
        let is_body = |sphere: &Sphere| {
            let upwards = [sphere.node].into_iter().chain(survey.joints_above(sphere.node));
            let outside: Vec<_> = upwards.take_while(|node| joints.binary_search(node).is_err()).collect();
            let mut limbs = body.limbs.arms.iter().chain(&body.limbs.legs);
            let is_near = match limbs.find(|limb| survey.is_within(sphere.node, limb[2])) {
                Some(&limb) => {
                    (sphere.placed(&rest.pose.world).0 - rest.pose.position(limb[2])).norm()
                        < rest.pose.length(limb) / 2.0
                }
                None => outside.len() <= 1,
            };
            is_near && outside.iter().all(|&node| !survey.names[node].is(&[Role::Accessory]))
        };
        let spheres: Vec<_> = setup.spheres.iter().filter(|sphere| is_body(sphere)).cloned().collect();
        let mut others = vec![Vec::new(); spheres.len()];
        let (kept, all_at_once) =
            (Setup { spheres, ..setup.clone() }, vec![(Vec3::zeros(), 1.0); others.len()]);
        for ([a, b], _) in Overlaps::new(&kept).find(&all_at_once, 1.0) {
            others[a].push(b);
            others[b].push(a);
        }

        let within = |top: usize| -> Vec<_> {
            kept.spheres.iter().map(|sphere| survey.is_within(sphere.node, top)).collect()
        };
        let at_rest: Vec<_> = kept.spheres.iter().map(|sphere| sphere.placed(&rest.pose.world)).collect();
        let movers = |limb: [usize; 3], is_other: &dyn Fn(usize) -> bool| {
            let (is_own, is_lower) = (within(limb[0]), within(limb[1]));
            let [top, middle, end] = limb.map(|node| rest.pose.position(node));
            let mover = |sphere: usize| {
                // On a stout figure, no swing takes the elbow out of the ball of its own shoulder.
                let is_at_hinge = (at_rest[sphere].0 - middle).norm() < NEAR_HINGE * (end - middle).norm();
                let holds_top = |other: usize| (at_rest[other].0 - top).norm() < at_rest[other].1;
                let counts =
                    |&other: &usize| !is_own[other] && is_other(other) && !(is_at_hinge && holds_top(other));
                Mover { sphere, others: others[sphere].iter().copied().filter(counts).collect() }
            };
            (0..is_own.len()).filter(|&sphere| is_lower[sphere]).map(mover).collect()
        };
        let [arms, legs] = [body.limbs.arms, body.limbs.legs];
        let in_legs = legs.map(|leg| within(leg[0]));
        let moved = [arms[0][0], arms[1][0], legs[0][2], legs[1][2]].map(within);
        Self {
            arms: arms.map(|arm| movers(arm, &|_| true)),
            legs: [0, 1].map(|side| movers(legs[side], &|other| in_legs[1 - side][other])),
            trunk: (0..others.len()).filter(|&sphere| moved.iter().all(|moved| !moved[sphere])).collect(),
            obstacles: kept.obstacles,
            spheres: kept.spheres,
        }
    }

    /// Each sphere's centre and radius in a pose.
    pub fn placed(&self, world: &[Affine]) -> Vec<(Vec3, f64)> {
        self.spheres.iter().map(|sphere| sphere.placed(world)).collect()
    }

    /// How far the trunk's lowest sphere is above `floor`.
    pub fn clearance(&self, world: &[Affine], up: &Vec3, floor: f64) -> f64 {
        let placed = self.trunk.iter().map(|&sphere| self.spheres[sphere].placed(world));
        placed.map(|(centre, radius)| centre.dot(up) - radius - floor).fold(f64::INFINITY, f64::min)
    }
}

impl Mover {
    /// Its deepest overlap, or else its narrowest gap below `margin` as a negative depth, and the direction out.
    pub fn deepest(
        &self,
        placed: &[(Vec3, f64)],
        obstacles: &[Obstacle],
        margin: f64,
    ) -> Option<(f64, Vec3)> {
        let (centre, radius) = placed[self.sphere];
        let with_sphere = |&other: &usize| {
            let (apart, reach) = (centre - placed[other].0, radius + placed[other].1);
            let is_near = apart.norm_squared() < (reach + margin) * (reach + margin);
            is_near.then(|| Some((reach - apart.norm(), apart.try_normalize(0.0)?)))?
        };
        let with_obstacles =
            obstacles.iter().map(|obstacle| obstacle.distance(&centre)).map(|(gap, out)| (radius - gap, out));
        let all = self
            .others
            .iter()
            .filter_map(with_sphere)
            .chain(with_obstacles.filter(|found| found.0 > -margin));
        all.max_by(|a, b| a.0.total_cmp(&b.0))
    }
}
