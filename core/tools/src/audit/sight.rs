//! How much of a pose's faults can be seen from in front of the face, and from where best.

use glam::Vec3A;
use myoform_core::scene::Scene;

use super::faults::{Detector, Fault, area_vector, corners};
use super::tree::Aabb;

/// Rays are cast from this many of the faults, spread by their area.
const SAMPLES: usize = 32;
/// The tangent of the angle by which the side views leave the front.
const SIDE_VIEW: f32 = 0.6;
/// The faults within this many tolerances of each other are one place to look at.
const CLUSTER: f32 = 100.0;

pub(super) struct Sight {
    /// The share of the faults' area that is seen from some direction.
    pub visible: f32,
    pub centre: Vec3A,
    pub radius: f32,
    pub direction: Vec3A,
}

/// The front, and the views to its sides, above and below. The front is the axis that the moving surface faces most.
pub(super) fn directions(scene: &Scene, detector: &Detector, reach: &[f32]) -> [Vec3A; 5] {
    let areas = detector
        .tree
        .triangles
        .iter()
        .map(|own| area_vector(corners(own, &detector.rest)) * reach[own[0] as usize]);
    let facing: Vec3A = areas.sum();
    let mut across = facing.abs();
    // A jaw faces down too, and no face looks at the floor.
    scene.up.iter().for_each(|up| across[up.direction().iamax()] *= 0.1);
    let axis = across.max_position();
    let front = Vec3A::AXES[axis] * facing[axis].signum();
    let [u, v] = [1, 2].map(|step| Vec3A::AXES[(axis + step) % 3] * SIDE_VIEW);
    // No component is 0, which a ray's test against a box would divide by.
    [Vec3A::ZERO, u, -u, v, -v].map(|side| (front + side + 1e-3).normalize())
}

/// There must be a fault. `boxes` are fitted to `points`.
pub(super) fn look(
    detector: &Detector,
    (points, boxes): (&[Vec3A], &[Aabb]),
    faults: &[Fault],
    directions: &[Vec3A; 5],
) -> Sight {
    let step = faults.iter().map(|fault| f64::from(fault.area)).sum::<f64>() / SAMPLES as f64;
    let (mut samples, mut passed) = (Vec::new(), 0.0);
    for fault in faults {
        passed += f64::from(fault.area);
        while samples.len() < SAMPLES && (samples.len() as f64 + 0.5) * step <= passed {
            let start = |direction: Vec3A| fault.place + direction * detector.tolerance;
            samples.push((
                fault.place,
                directions.map(|own| detector.tree.escapes(points, boxes, start(own), own)),
            ));
        }
    }
    let visible = samples.iter().filter(|(_, views)| views.contains(&true)).count();
    samples.retain(|(_, views)| visible == 0 || views.contains(&true));
    let around = |middle: Vec3A| {
        samples.iter().filter(move |(place, _)| place.distance(middle) < CLUSTER * detector.tolerance)
    };
    let densest = samples
        .iter()
        .map(|(place, _)| *place)
        .max_by_key(|&place| around(place).count())
        .unwrap_or_default();
    let bounds = around(densest).fold(Aabb::EMPTY.with(densest), |bounds, (place, _)| bounds.with(*place));
    // The front wins unless another view sees half as much again.
    let seen = |view: usize| {
        around(densest).filter(|(_, views)| views[view]).count() * if view == 0 { 3 } else { 2 }
    };
    Sight {
        visible: visible as f32 / SAMPLES as f32,
        centre: bounds.low.midpoint(bounds.high),
        radius: bounds.diagonal_squared().sqrt() / 2.0,
        direction: directions[(0..directions.len()).rev().max_by_key(|&view| seen(view)).unwrap_or(0)],
    }
}
