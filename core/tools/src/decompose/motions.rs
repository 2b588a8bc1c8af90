//! Fits each helper's motion in each frame to the present weights, from sums over the sites that are made once.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::helper::Motion;
use super::model::Model;

/// How often all helpers are fitted in turn, since each takes the others as they are.
const SWEEPS: usize = 3;
/// Holds a helper to its anchor, as if this fraction of its load stood still. Large motions with small weights fit
/// as well, but do not add up where sliders are mixed.
const SHIFT_DAMPING: f64 = 1e-3;
const TURN_DAMPING: f64 = 3e-3;

/// The weighted sum of `vector · (point, 1)ᵀ`.
#[derive(Clone, Copy)]
struct Outer {
    by_point: DMat3,
    alone: DVec3,
}

impl Outer {
    const ZERO: Self = Self { by_point: DMat3::ZERO, alone: DVec3::ZERO };

    #[inline(always)]
    fn add(&mut self, vector: DVec3, point: DVec3) {
        self.by_point += DMat3::from_cols(vector * point.x, vector * point.y, vector * point.z);
        self.alone += vector;
    }
}

/// Of one helper. Points count from `origin`, so that a far character loses no precision.
pub(super) struct Sums {
    origin: DVec3,
    /// For each bone, the moments of the points, weighted by the helper's weight times the change of the bone's.
    pairs: BTreeMap<usize, (Outer, f64)>,
    /// For each frame, the moments of the residuals, weighted by the helper's weight.
    residuals: Vec<Outer>,
}

impl Sums {
    /// For the helper that is `bone`, over sites with these weights.
    pub fn new<'w>(
        model: &Model,
        bone: usize,
        sites: impl Iterator<Item = (usize, &'w [(usize, f64)])>,
    ) -> Self {
        let origin = model.helpers[bone - model.first_helper()].centre;
        let residuals = vec![Outer::ZERO; model.samples.frame_weights.len()];
        let mut sums = Self { origin, pairs: BTreeMap::new(), residuals };
        for (site, weights) in sites {
            let site = &model.samples.sites[site];
            let (point, own) =
                (site.point - origin, weights.iter().find(|own| own.0 == bone).map_or(0.0, |own| own.1));
            let lost = site.original.iter().map(|&(bone, weight)| (bone, -weight));
            for (other, change) in weights.iter().copied().chain(lost) {
                let (moments, mass) = sums.pairs.entry(other).or_insert((Outer::ZERO, 0.0));
                moments.add(point * (own * change), point);
                *mass += own * change;
            }
            for &(frame, residual) in &site.residuals {
                sums.residuals[frame as usize].add(residual.as_dvec3() * own, point);
            }
        }
        sums
    }

    /// Takes `steps` of Gauss-Newton in each frame. The helper's centre moves to that of its load.
    pub fn fit(&self, model: &mut Model, helper: usize, steps: usize) {
        let bone = model.first_helper() + helper;
        let Some(&(own, mass)) = self.pairs.get(&bone).filter(|own| own.1 > 0.0) else { return };
        let (middle, anchor) = (own.alone / mass, model.helpers[helper].anchor);
        let spread = own.by_point - outer(own.alone, middle);
        // A load on one point or one line leaves a turn free.
        let stiffness = TURN_DAMPING * trace(&spread) + mass * (1e-4 * model.size).powi(2);
        let centre = self.origin + middle;
        let is_driven = !model.helpers[helper].regression.features.is_empty();
        for frame in 0..if is_driven { self.residuals.len() } else { model.samples.shape_count } {
            // The moments of where the helper's share of each point should be.
            let mut wanted = self.residuals[frame];
            for (&other, (moments, mass)) in self.pairs.iter().filter(|(other, _)| **other != bone) {
                let matrix = &model.matrices[other][frame];
                let at_origin = matrix.transform_point3(self.origin);
                wanted.by_point -= matrix.matrix3 * moments.by_point + outer(at_origin, moments.alone);
                wanted.alone -= matrix.matrix3 * moments.alone + at_origin * *mass;
            }
            let from_world: DAffine3 = model.matrices[anchor][frame].inverse();
            let covariance = from_world.matrix3 * (wanted.by_point - outer(wanted.alone, middle));
            let shift = (from_world.transform_point3(wanted.alone / mass) - centre) / (1.0 + SHIFT_DAMPING);
            let motion = &mut model.helpers[helper].motions[frame];
            let rotation =
                (0..steps).fold(motion.rotation(), |now, _| step(now, &covariance, &spread, stiffness));
            let turn = if rotation.w < 0.0 { -rotation } else { rotation }.to_scaled_axis();
            *motion = if (turn + shift).is_finite() { Motion { turn, shift } } else { Motion::default() };
        }
        model.helpers[helper].centre = centre;
        model.helpers[helper].follow_poses(model.samples.shape_count);
        model.place(helper);
    }
}

pub(super) fn fit(model: &mut Model) {
    let (first, mut loads) = (model.first_helper(), vec![Vec::new(); model.helpers.len()]);
    for (site, weights) in model.weights.iter().enumerate() {
        weights.iter().filter(|own| own.0 >= first).for_each(|own| loads[own.0 - first].push(site));
    }
    let sums = loads.iter().zip(first..).map(|(sites, bone)| {
        Sums::new(model, bone, sites.iter().map(|&site| (site, &model.weights[site][..])))
    });
    let sums = Vec::from_iter(sums);
    for _ in 0..SWEEPS {
        sums.iter().enumerate().for_each(|(helper, sums)| sums.fit(model, helper, 1));
    }
}

/// A step towards the rotation that best matches `covariance`, for points with this `spread`.
fn step(now: DQuat, covariance: &DMat3, spread: &DMat3, stiffness: f64) -> DQuat {
    let (rotation, held) = (DMat3::from_quat(now), DMat3::IDENTITY * stiffness);
    let pull = (*covariance + held) * rotation.transpose();
    let torque = DVec3::new(
        pull.y_axis.z - pull.z_axis.y,
        pull.z_axis.x - pull.x_axis.z,
        pull.x_axis.y - pull.y_axis.x,
    );
    let turned = rotation * *spread * rotation.transpose() + held;
    let inertia = DMat3::IDENTITY * trace(&turned) - turned;
    (DQuat::from_scaled_axis((inertia.inverse() * torque).clamp_length_max(1.0)) * now).normalize()
}

#[inline(always)]
fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

fn trace(matrix: &DMat3) -> f64 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}
