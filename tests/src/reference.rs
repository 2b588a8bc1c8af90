//! Skinning and blendshapes written the plain way: one vertex at a time, in double precision, on
//! nalgebra's own SVD and dual quaternions. It shares no code with the kernels.

use myoform_core::math::{Affine, Mat3, Quat, Vec3};
use myoform_core::shapes::Shape;
use myoform_core::skin::{Convention, Influence, Method, Options, Weights};
use nalgebra::{DualQuaternion, Isometry3, Rotation3, UnitDualQuaternion};

/// Points and normals.
pub type Surface = (Vec<[f64; 3]>, Vec<[f64; 3]>);

struct Joint {
    matrix: Affine,
    rotation: Quat,
    stretch: Mat3,
}

/// Skins `points`, and `normals` unless there are none.
pub fn skin(
    weights: &Weights,
    matrices: &[Affine],
    options: Options,
    points: &[[f32; 3]],
    normals: &[[f32; 3]],
) -> Surface {
    let joints: Vec<_> = matrices.iter().map(decompose).collect();
    let skinned = weights.vertices().enumerate().map(|(vertex, influences)| {
        let point = Vec3::from(points[vertex].map(f64::from));
        let normal = normals.get(vertex).map_or_else(Vec3::y, |normal| normal.map(f64::from).into());
        let total: f64 = influences.iter().map(|influence| f64::from(influence.weight)).sum();
        if total == 0.0 {
            return (point, normal);
        }
        let resolve = |&Influence { joint, weight }| (&joints[joint as usize], f64::from(weight) / total);
        let weighted: Vec<_> =
            influences.iter().filter(|influence| influence.weight != 0.0).map(resolve).collect();
        let dual = || dual_quaternion(&weighted, options.convention, point, normal);
        let skinned = match options.method {
            Method::Linear => linear(&weighted, point, normal),
            Method::DualQuaternion => dual(),
            _ => mix(linear(&weighted, point, normal), dual(), weights.dqs_shares[vertex]),
        };
        mix((point, normal), skinned, options.envelope)
    });
    let (points, mut skinned_normals): Surface =
        skinned.map(|(point, normal)| (point.data.0[0], normal.data.0[0])).unzip();
    skinned_normals.truncate(normals.len());
    (points, skinned_normals)
}

fn decompose(matrix: &Affine) -> Joint {
    let svd = matrix.linear.svd(true, true);
    let orthogonal = svd.u.unwrap() * svd.v_t.unwrap();
    let turn = orthogonal * orthogonal.determinant().signum();
    let rotation = Quat::from_rotation_matrix(&Rotation3::from_matrix_unchecked(turn));
    Joint { matrix: *matrix, rotation, stretch: turn.transpose() * matrix.linear }
}

fn mix(from: (Vec3, Vec3), to: (Vec3, Vec3), fraction: f32) -> (Vec3, Vec3) {
    (from.0.lerp(&to.0, fraction.into()), from.1.lerp(&to.1, fraction.into()).normalize())
}

fn carry_normal(linear: Mat3, normal: Vec3) -> Vec3 {
    linear.try_inverse().map_or(normal, |inverse| (inverse.transpose() * normal).normalize())
}

fn linear(weighted: &[(&Joint, f64)], point: Vec3, normal: Vec3) -> (Vec3, Vec3) {
    let skinned = weighted.iter().map(|(joint, weight)| joint.matrix.apply(&point) * *weight).sum();
    (
        skinned,
        carry_normal(weighted.iter().map(|(joint, weight)| joint.matrix.linear * *weight).sum(), normal),
    )
}

fn dual_quaternion(
    weighted: &[(&Joint, f64)],
    convention: Convention,
    point: Vec3,
    normal: Vec3,
) -> (Vec3, Vec3) {
    let heaviest = weighted.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0;
    let stretch: Mat3 = weighted.iter().map(|(joint, weight)| joint.stretch * *weight).sum();
    let mut sum = DualQuaternion::identity() * 0.0;
    for &(joint, weight) in weighted {
        let (translation, guide) = match convention {
            Convention::Maya => (joint.matrix.translation, *heaviest.rotation),
            Convention::Blender => (joint.matrix.apply(&point) - joint.rotation * point, sum.real),
        };
        let motion =
            UnitDualQuaternion::from_isometry(&Isometry3::from_parts(translation.into(), joint.rotation));
        sum += *motion * if joint.rotation.dot(&Quat::new_unchecked(guide)) < 0.0 { -weight } else { weight };
    }
    let motion = UnitDualQuaternion::new_normalize(sum).to_isometry();
    let point = if convention == Convention::Maya { stretch * point } else { point };
    (motion.rotation * point + motion.translation.vector, motion.rotation * carry_normal(stretch, normal))
}

/// Adds shapes that have one target each.
pub fn shapes(shapes: &[Shape], weights: &[f64], points: &[[f32; 3]], normals: &[[f32; 3]]) -> Surface {
    let widen =
        |values: &[[f32; 3]]| -> Vec<Vec3> { values.iter().map(|xyz| xyz.map(f64::from).into()).collect() };
    let (mut points, mut normals) = (widen(points), widen(normals));
    for (shape, weight) in shapes.iter().zip(weights) {
        let [target] = &shape.targets[..] else { panic!("{} has in-betweens", shape.name) };
        for (sums, deltas) in [(&mut points, &target.point_deltas), (&mut normals, &target.normal_deltas)] {
            for (&vertex, delta) in target.vertices.iter().zip(widen(deltas)) {
                sums[vertex as usize] += delta * (weight / target.at_weight);
            }
        }
    }
    (
        points.into_iter().map(Into::into).collect(),
        normals.iter().map(|normal| normal.normalize().into()).collect(),
    )
}
