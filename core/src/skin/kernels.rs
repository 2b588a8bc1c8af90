//! The deformers, for one register of vertices.
//!
//! Dual quaternions follow Kavan, Collins, Žára and O'Sullivan, "Geometric skinning with approximate dual
//! quaternion blending", 2008, whose two-phase scheme for scale is Maya's.

use fearless_simd::prelude::*;

use super::Convention;
use super::packed::{GroupWeights, PackedWeights};
use super::signs::{blend_by_rule, is_contested};
use super::tables::Tables;
use crate::simd::vector::{Xyz, cross, cross_add, dot_add, lerp, map, map_normal, scale_add, unit_or};
use crate::simd::{BLOCK, Deformer, Group, Lanes, Row};

/// Skinning by linear blending, by dual quaternions, or by a mix of the two if both are set.
pub(super) struct Skinning<'a, const LINEAR: bool, const DUAL: bool> {
    pub weights: &'a PackedWeights,
    pub tables: &'a Tables,
    pub dqs_shares: &'a [Row],
    pub envelope: f32,
}

impl<const LINEAR: bool, const DUAL: bool> Deformer for Skinning<'_, LINEAR, DUAL> {
    #[inline(always)]
    fn deform<S: Lanes, const NORMALS: bool>(&self, simd: S, first: usize, input: Group<S>) -> Group<S> {
        let weights = self.weights.group(first);
        let mut output = input;
        if LINEAR {
            output = transform::<S, NORMALS>(weights.blend(simd, &self.tables.linear), input);
        }
        if DUAL {
            let dual = dual_quaternion::<S, NORMALS>(simd, weights, self.tables, input);
            output = if LINEAR {
                mix::<S, NORMALS>(output, dual, simd.load(&self.dqs_shares[first / BLOCK].0[first % BLOCK..]))
            } else {
                dual
            };
        }
        if self.envelope != 1.0 {
            output = mix::<S, NORMALS>(input, output, simd.splat(self.envelope));
        }
        output
    }
}

/// One matrix for every vertex.
pub(super) struct Uniform(pub Row);

impl Deformer for Uniform {
    #[inline(always)]
    fn deform<S: Lanes, const NORMALS: bool>(&self, simd: S, _: usize, input: Group<S>) -> Group<S> {
        let mut matrix = [simd.splat(0.0); 12];
        for (entry, &number) in matrix.iter_mut().zip(&self.0.0) {
            *entry = simd.splat(number);
        }
        transform::<S, NORMALS>(matrix, input)
    }
}

#[inline(always)]
fn mix<S: Lanes, const NORMALS: bool>(from: Group<S>, to: Group<S>, share: S::f32s) -> Group<S> {
    let mut mixed = Group { point: lerp::<S>(from.point, to.point, share), ..from };
    if NORMALS {
        mixed.normal = unit_or::<S>(lerp::<S>(from.normal, to.normal, share), from.normal);
    }
    mixed
}

#[inline(always)]
fn transform<S: Lanes, const NORMALS: bool>(matrix: [S::f32s; 12], input: Group<S>) -> Group<S> {
    let [xx, xy, xz, x, yx, yy, yz, y, zx, zy, zz, z] = matrix;
    let rows = [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]];
    let Group { point, mut normal } = input;
    if NORMALS {
        normal = unit_or::<S>(map_normal::<S>(rows, normal), normal);
    }
    let point =
        [dot_add::<S>(rows[0], point, x), dot_add::<S>(rows[1], point, y), dot_add::<S>(rows[2], point, z)];
    Group { point, normal }
}

#[inline(always)]
fn dual_quaternion<S: Lanes, const NORMALS: bool>(
    simd: S,
    weights: GroupWeights,
    tables: &Tables,
    input: Group<S>,
) -> Group<S> {
    if is_contested(weights, tables) {
        return simd.vectorize(
            #[inline(always)]
            || {
                let sums = blend_by_rule(weights, S::WIDTH, tables);
                let drift = (tables.convention == Convention::Blender).then_some(columns(simd, &sums.drift));
                stretch_and_screw::<S, NORMALS>(columns(simd, &sums.rigid), drift, input)
            },
        );
    }
    if !tables.any_stretched {
        return screw::<S, NORMALS>(weights.blend(simd, &tables.rigid), input, input.normal);
    }
    let drift = match tables.convention {
        Convention::Maya => None,
        Convention::Blender => Some(weights.blend(simd, &tables.drift)),
    };
    stretch_and_screw::<S, NORMALS>(weights.blend(simd, &tables.rigid), drift, input)
}

/// The first `N` columns of one row per vertex.
#[inline(always)]
fn columns<S: Lanes, const N: usize>(simd: S, rows: &[Row; BLOCK]) -> [S::f32s; N] {
    let mut columns = [simd.splat(0.0); N];
    for (part, columns) in columns.chunks_mut(S::WIDTH).enumerate() {
        let mut square = [simd.splat(0.0); BLOCK];
        for (register, row) in square.iter_mut().zip(&rows[..S::WIDTH]) {
            *register = simd.load(&row.0[part * S::WIDTH..]);
        }
        columns.copy_from_slice(&simd.transpose(square)[..columns.len()]);
    }
    columns
}

/// Without `drift` the blended stretch moves the point first, as in Maya. With it, each joint's
/// translation is the one that takes this very point to where the whole matrix does, as in Blender.
#[inline(always)]
fn stretch_and_screw<S: Lanes, const NORMALS: bool>(
    rigid: [S::f32s; 14],
    drift: Option<[S::f32s; 12]>,
    input: Group<S>,
) -> Group<S> {
    let [mut dual_quaternion @ .., xx, yy, zz, xy, xz, yz] = rigid;
    let stretch = [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]];
    let mut stretched = input;
    match drift {
        None => stretched.point = map::<S>(stretch, input.point),
        Some(drift) => {
            for (index, dual) in dual_quaternion[4..].iter_mut().enumerate() {
                *dual = dot_add::<S>([drift[index], drift[4 + index], drift[8 + index]], input.point, *dual);
            }
        }
    }
    if NORMALS {
        stretched.normal = map_normal::<S>(stretch, input.normal);
    }
    screw::<S, NORMALS>(dual_quaternion, stretched, input.normal)
}

/// Applies a dual quaternion of any length.
#[inline(always)]
fn screw<S: Lanes, const NORMALS: bool>(
    blend: [S::f32s; 8],
    input: Group<S>,
    fallback_normal: Xyz<S>,
) -> Group<S> {
    let [x, y, z, w, dual_x, dual_y, dual_z, dual_w] = blend;
    let (axis, dual) = ([x, y, z], [dual_x, dual_y, dual_z]);
    let Group { point, mut normal } = input;
    // Negative weights can cancel the quaternion.
    let factor = S::f32s::splat(w.token(), 2.0) / dot_add::<S>(axis, axis, w * w).max(1e-30);
    if NORMALS {
        let turn = cross::<S>(axis, scale_add::<S>(normal, w, cross::<S>(axis, normal)));
        normal = unit_or::<S>(scale_add::<S>(turn, factor, normal), fallback_normal);
    }
    let inner = cross_add::<S>(axis, point, scale_add::<S>(point, w, dual));
    let slide = [dual_x.mul_sub(w, x * dual_w), dual_y.mul_sub(w, y * dual_w), dual_z.mul_sub(w, z * dual_w)];
    Group { point: scale_add::<S>(cross_add::<S>(axis, inner, slide), factor, point), normal }
}
