//! Finds the spheres that touch, or nearly touch, each other or an obstacle.

use myoform_kernels::qp::Reserved;

use super::jacobian::Jacobian;
use super::kinematics::{Anchor, Kinematics, WORLD, uniform_scale};
use super::model::{Model, pair_index};
use crate::ik::overlaps::split;
use crate::ik::{Collider, Obstacle, Status};
use crate::math::Vec3;

/// A pair with a wider gap is left out of a step. A larger value foresees more contacts, at the cost of a row each.
const NEAR: f64 = 0.005;
/// A deeper overlap makes a pose invalid. A smaller value takes more steps to reach.
pub(super) const OVERLAP_TOLERANCE: f64 = 1e-6;
/// Steps aim for this gap, so that the error of the linearisation seldom leaves an overlap. More keeps limbs further
/// from touching.
const CLEARANCE: f64 = 4e-5;

/// The fewest bodies in a group of the broad phase. With fewer, bounding the groups costs more than it saves.
const MIN_GROUP: usize = 24;

/// The index of a sphere, and that of what it touches. Obstacles are numbered after the spheres.
type Pair = [usize; 2];

#[derive(Debug, Clone, Copy, Default)]
struct PlacedSphere {
    anchor: Anchor,
    centre: Vec3,
    radius: f64,
}

impl PlacedSphere {
    fn is_near(&self, other: &Self) -> bool {
        (self.centre - other.centre).norm_squared() < (self.radius + other.radius + NEAR).powi(2)
    }
}

#[derive(Debug, Clone, Copy)]
struct Contact {
    pair: Pair,
    /// The direction in which the first of the pair must move to separate them.
    normal: Vec3,
    /// How far they overlap, beyond what is allowed.
    depth: f64,
    allowed: f64,
    /// The multiplier of the last step.
    force: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Contacts {
    spheres: Vec<PlacedSphere>,
    /// A bounding sphere around each body's spheres, for the broad phase.
    bounds: Vec<PlacedSphere>,
    /// A bounding sphere around each run of consecutive bodies, which mostly lie on one limb.
    groups: Vec<PlacedSphere>,
    /// For each pair of bodies, how deeply they may overlap. It is empty unless the spheres are guessed.
    allowances: Vec<f32>,
    near: Reserved<Contact>,
    /// Overlaps that the input pose has and cannot lose, with the depth that each may keep.
    tolerated: Reserved<(Pair, f64)>,
    capacity: usize,
    /// The deepest overlap, or `None` if the pose has changed since `near` was found.
    deepest: Option<f64>,
}

/// The obstacles of one solve.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub model: &'a Model,
    pub requested: &'a [Obstacle],
}

impl Surroundings<'_> {
    fn count(&self) -> usize {
        self.model.obstacles.len() + self.requested.len()
    }

    /// The signed distance of `point` from an obstacle, and the direction in which it grows.
    fn distance(&self, obstacle: usize, point: &Vec3) -> (f64, Vec3) {
        let (fixed, length) = (&self.model.obstacles, self.model.length);
        let obstacle = fixed.get(obstacle).unwrap_or_else(|| &self.requested[obstacle - fixed.len()]);
        let (distance, normal) = obstacle.distance(&(point * length));
        (distance / length, normal)
    }
}

impl Contacts {
    pub fn new(model: &Model) -> Self {
        let capacity = model.contacts_per_step;
        Self {
            spheres: vec![PlacedSphere::default(); model.spheres.len()],
            bounds: vec![PlacedSphere::default(); model.bodies.len()],
            groups: vec![PlacedSphere::default(); model.bodies.len().div_ceil(group_size(model))],
            allowances: vec![0.0; if model.guessed_spheres { model.excluded.len() } else { 0 }],
            near: Reserved::new(capacity),
            tolerated: Reserved::new(capacity),
            capacity,
            deepest: None,
        }
    }

    pub fn bind(&mut self, model: &Model, kinematics: &Kinematics) {
        self.clear();
        self.tolerated.clear();
        self.allowances.fill(0.0);
        for (body, bound) in model.bodies.iter().zip(&mut self.bounds) {
            let node = model.spheres[body.start].node;
            let scale = uniform_scale(&kinematics.input_matrix(node).linear).abs() / model.length;
            let balls = &mut self.spheres[body.clone()];
            for (ball, sphere) in balls.iter_mut().zip(&model.spheres[body.clone()]) {
                (ball.anchor, ball.radius) = (kinematics.anchor(node, &sphere.offset), sphere.radius * scale);
            }
            let local = balls.iter().map(|ball| ball.anchor.local).sum::<Vec3>() / balls.len() as f64;
            bound.anchor = Anchor { local, ..balls[0].anchor };
            let reach = |ball: &PlacedSphere| (ball.anchor.local - local).norm() + ball.radius;
            // Under shear, distances on a link change as it turns, so no fixed bounding sphere holds.
            let sheared = kinematics.links[bound.anchor.link].sheared;
            bound.radius = if sheared { f64::INFINITY } else { balls.iter().map(reach).fold(0.0, f64::max) };
        }
    }

    pub fn clear(&mut self) {
        self.near.clear();
        self.invalidate();
    }

    /// Makes the next [`Self::find`] search again.
    pub fn invalidate(&mut self) {
        self.deepest = None;
    }

    pub fn reset_multipliers(&mut self) {
        self.near.iter_mut().for_each(|contact| contact.force = 0.0);
    }

    /// Collects the pairs that are near, or that had a force in the last step. Returns the deepest overlap, or zero.
    pub fn find(&mut self, around: Surroundings, kinematics: &Kinematics) -> f64 {
        if let Some(deepest) = self.deepest {
            return deepest;
        }
        self.place(around.model, kinematics);
        self.near.retain(|contact| contact.force > 0.0);
        for index in 0..self.near.len() {
            let Contact { pair, allowed, force, .. } = self.near[index];
            self.near[index] = Contact { force, ..self.measure(around, pair, allowed) };
        }
        let active = self.near.len();
        self.each_near_pair(around.model, |contacts, bodies, pair| {
            let allowed = contacts.allowances.get(bodies).map_or(0.0, |&allowed| allowed.into());
            contacts.insert(around, pair, allowed, active);
        });
        for obstacle in 0..around.count() {
            let is_near =
                |ball: &PlacedSphere| around.distance(obstacle, &ball.centre).0 < ball.radius + NEAR;
            for sphere in 0..self.spheres.len() {
                if is_near(&self.spheres[sphere]) {
                    self.insert(around, [sphere, self.spheres.len() + obstacle], 0.0, active);
                }
            }
        }
        *self.deepest.insert(self.near.iter().fold(0.0, |deepest, contact| contact.depth.max(deepest)))
    }

    /// Lets each two bodies overlap as deeply as they do in the pose that `kinematics` stands in. The depth holds for
    /// all their spheres, so that one body can slide along the other.
    pub fn allow_overlaps(&mut self, around: Surroundings, kinematics: &Kinematics) {
        self.place(around.model, kinematics);
        self.each_near_pair(around.model, |contacts, bodies, pair| {
            if !around.model.ignores(pair) {
                let depth = contacts.measure(around, pair, 0.0).depth + 2.0 * CLEARANCE;
                contacts.allowances[bodies] = contacts.allowances[bodies].max(depth as f32);
            }
        });
    }

    fn place(&mut self, model: &Model, kinematics: &Kinematics) {
        for ball in self.spheres.iter_mut().chain(&mut self.bounds) {
            ball.centre = kinematics.locate(&ball.anchor);
        }
        if let [only] = &mut self.groups[..] {
            only.radius = f64::INFINITY;
            return;
        }
        for (group, bounds) in self.groups.iter_mut().zip(self.bounds.chunks(group_size(model))) {
            group.centre = bounds.iter().map(|bound| bound.centre).sum::<Vec3>() / bounds.len() as f64;
            let reach = |bound: &PlacedSphere| (bound.centre - group.centre).norm() + bound.radius;
            group.radius = bounds.iter().map(reach).fold(0.0, f64::max);
        }
    }

    /// Visits the near pairs of spheres on bodies that are kept apart, each after the [`pair_index`] of its bodies.
    fn each_near_pair(&mut self, model: &Model, mut visit: impl FnMut(&mut Self, usize, Pair)) {
        let size = group_size(model);
        for second in 1..self.bounds.len() {
            let bound = self.bounds[second];
            for group in 0..second.div_ceil(size) {
                if !self.groups[group].is_near(&bound) {
                    continue;
                }
                for first in group * size..second.min((group + 1) * size) {
                    let bodies = pair_index([first, second]);
                    if !self.bounds[first].is_near(&bound) || model.excluded[bodies] {
                        continue;
                    }
                    for a in model.bodies[first].clone() {
                        let ball = self.spheres[a];
                        for b in if ball.is_near(&bound) { model.bodies[second].clone() } else { 0..0 } {
                            if ball.is_near(&self.spheres[b]) {
                                visit(self, bodies, [a, b]);
                            }
                        }
                    }
                }
            }
        }
    }

    fn measure(&self, around: Surroundings, pair: Pair, allowed: f64) -> Contact {
        let ball = &self.spheres[pair[0]];
        let (distance, normal) = match self.spheres.get(pair[1]) {
            Some(other) => {
                let (distance, normal) = split(ball.centre - other.centre);
                (distance - other.radius, normal)
            }
            None => around.distance(pair[1] - self.spheres.len(), &ball.centre),
        };
        let tolerated =
            self.tolerated.iter().find(|(stuck, _)| *stuck == pair).map_or(0.0, |(_, depth)| *depth);
        Contact { pair, normal, depth: ball.radius - distance - allowed - tolerated, allowed, force: 0.0 }
    }

    /// Adds a contact. When the list is full the shallowest one is dropped, so the deepest is always known.
    fn insert(&mut self, around: Surroundings, pair: Pair, allowed: f64, active: usize) {
        if self.near[..active].iter().any(|contact| contact.pair == pair) || around.model.ignores(pair) {
            return;
        }
        let contact = self.measure(around, pair, allowed);
        if contact.depth < -NEAR {
            return;
        }
        if self.near.len() < self.capacity {
            self.near.push(contact);
        } else if let Some(shallowest) = self.near.iter_mut().min_by(|a, b| a.depth.total_cmp(&b.depth))
            && shallowest.depth < contact.depth
        {
            *shallowest = contact;
        }
    }

    /// The points at which the bodies are centred.
    pub fn centres(&self) -> impl Iterator<Item = Anchor> {
        self.bounds.iter().map(|bound| bound.anchor)
    }

    /// One row for each contact found.
    pub fn add_rows(&self, kinematics: &Kinematics, compliance: f64, jacobian: &mut Jacobian) {
        for contact in self.near.iter() {
            let ball = &self.spheres[contact.pair[0]];
            let other = self
                .spheres
                .get(contact.pair[1])
                .map_or((WORLD, ball.centre), |other| (other.anchor.link, other.centre));
            jacobian.rows.add_row(contact.depth + CLEARANCE, compliance, contact.force);
            jacobian.add_separation(kinematics, [(ball.anchor.link, ball.centre), other], &contact.normal);
        }
    }

    /// Takes the multipliers of the rows that [`Self::add_rows`] made.
    pub fn keep_multipliers(&mut self, multipliers: &[f64]) {
        for (contact, force) in self.near.iter_mut().zip(multipliers) {
            contact.force = *force;
        }
    }

    /// Accepts the overlaps last found, as long as they get no deeper.
    pub fn tolerate(&mut self) {
        self.tolerated.clear();
        let stuck = self.near.iter().filter(|contact| contact.depth > OVERLAP_TOLERANCE);
        self.tolerated.extend(stuck.map(|contact| (contact.pair, contact.depth + 2.0 * CLEARANCE)));
        self.invalidate();
    }

    pub fn stop_tolerating(&mut self) {
        if !self.tolerated.is_empty() {
            self.tolerated.clear();
            self.invalidate();
        }
    }

    /// The links that carry the overlapping spheres last found.
    pub fn overlapping_links(&self) -> impl Iterator<Item = usize> {
        let overlapping = self.near.iter().filter(|contact| contact.depth > OVERLAP_TOLERANCE);
        overlapping
            .flat_map(|contact| contact.pair)
            .filter_map(|index| Some(self.spheres.get(index)?.anchor.link))
    }

    /// The deepest overlap last found, if there is one.
    pub fn overlap(&self, model: &Model) -> Option<Status> {
        let deepest = self.near.iter().max_by(|a, b| a.depth.total_cmp(&b.depth))?;
        let [first, second] = deepest.pair;
        let other = match model.spheres.get(second) {
            Some(sphere) => Collider::Node(sphere.node),
            None => Collider::Obstacle(second - model.spheres.len()),
        };
        let (node, depth) = (model.spheres[first].node, (deepest.depth + deepest.allowed) * model.length);
        (deepest.depth > OVERLAP_TOLERANCE).then_some(Status::Overlapping { node, other, depth })
    }
}

/// With groups of this size, the broad phase grows with the bodies to the power 1.5.
fn group_size(model: &Model) -> usize {
    model.bodies.len().isqrt().max(MIN_GROUP)
}
