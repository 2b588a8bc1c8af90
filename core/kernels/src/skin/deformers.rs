//! Skins one register of vertices.
//!
//! Linear blending gives `p' = (Σ wᵢ Mᵢ) p`. Dual-quaternion blending applies `Σ wᵢ q̂ᵢ`, normalised, and follows
//! Kavan, Collins, Žára and O'Sullivan, "Geometric skinning with approximate dual
//! quaternion blending", 2008, whose two-phase scheme for scale is Maya's.

use fearless_simd::prelude::*;

use super::blend::{blend, blend_one};
use super::packed::{Table, View};
use super::signs::Flips;
use super::tables::{Convention, DUAL, OPPOSITION, STRETCH};
use crate::batch::{Batch, Deformer, Group, NORMALS, POINTS, TANGENTS};
use crate::simd::vector::{cross_add, dot_add, lerp, map, map_normal, rotate, scale_add, unit_or};
use crate::simd::{Lanes, ROW, Row, Xyz, each_group};

/// All that one call's kernels read.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub weights: View<'a>,
    pub linear: Table<'a>,
    pub rigid: Table<'a>,
    pub dual_gradients: Table<'a>,
    pub dqs_shares: &'a [Row],
    pub convention: Convention,
    pub envelope: f32,
}

/// Linear blending, dual quaternions from the first `COLUMNS` of the rigid table, or a mix of the two.
#[derive(Clone, Copy)]
pub(super) struct Skinning<'a, const LINEAR: bool, const COLUMNS: usize>(pub Inputs<'a>);

impl<const LINEAR: bool, const COLUMNS: usize> Deformer for Skinning<'_, LINEAR, COLUMNS> {
    const STRIDES: bool = COLUMNS == 0;

    #[inline(always)]
    fn deform<S: Lanes, const KINDS: usize, const PACKED: bool>(&self, mut batch: Batch<S, KINDS, PACKED>) {
        let (frame, simd, block, lane) = (self.0, batch.simd, batch.block, batch.lane);
        let packed = frame.weights.block(block);
        let matrices = if LINEAR { Some(blend(simd, packed, lane, frame.linear)) } else { None };
        let rigid =
            if COLUMNS > 0 { Some(blend::<S, COLUMNS>(simd, packed, lane, frame.rigid)) } else { None };
        each_group!(S, group => {
            let (input, lane) = (batch.load(group), lane + group * ROW);
            let mut output = input;
            if let Some(matrices) = &matrices {
                output = transform::<S, KINDS>(matrices[group], input);
            }
            if let Some(rigid) = &rigid {
                let dual = frame.dual_quaternion::<S, KINDS, COLUMNS>(simd, block, lane, rigid[group], input);
                output = if LINEAR {
                    let factor = simd.load(&frame.dqs_shares[2 * block + lane / ROW].0[lane % ROW..]);
                    mix(unit::<S, KINDS>(output, input), unit::<S, KINDS>(dual, input), factor)
                } else {
                    dual
                };
            }
            if frame.envelope != 1.0 {
                output = mix(input, unit::<S, KINDS>(output, input), simd.splat(frame.envelope));
            }
            batch.store_unit(group, output, input.normal);
        });
    }
}

impl Inputs<'_> {
    #[inline(always)]
    fn dual_quaternion<S: Lanes, const KINDS: usize, const COLUMNS: usize>(
        self,
        simd: S,
        block: usize,
        lane: usize,
        mut blended: [S::f32s; COLUMNS],
        input: Group<S>,
    ) -> Group<S> {
        let Self { weights, rigid, dual_gradients, convention, .. } = self;
        let blended = &mut blended[..];
        // A vertex with both flags set may have two joints whose quaternions point apart, and needs the host's sign rule.
        let opposed = match blended.get(OPPOSITION) {
            Some(&[first, second]) => (first.simd_ne(0.0) & second.simd_ne(0.0)).to_bitmask(),
            _ => 0,
        };
        let flips = || Flips { weights, block, lane, opposed, rigid, convention };
        if opposed != 0 {
            flips().correct::<S, { DUAL.end }>(simd, rigid, blended);
        }
        let real = [blended[0], blended[1], blended[2], blended[3]];
        let mut dual = [blended[4], blended[5], blended[6], blended[7]];
        let mut stretched = input;
        if let Some(&[xx, yy, zz, xy, xz, yz]) = blended.get(STRETCH) {
            let stretch = [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]];
            match convention {
                Convention::Maya => stretched.point = map::<S>(stretch, input.point),
                // Blender changes each joint's translation, so that its rigid part moves this point as its full
                // matrix would.
                Convention::Blender => {
                    let mut gradients = blend_one::<S, 12>(simd, weights.block(block), lane, dual_gradients);
                    if opposed != 0 {
                        flips().correct::<S, 12>(simd, dual_gradients, &mut gradients);
                    }
                    for index in 0..4 {
                        dual[index] = dot_add::<S>(
                            [gradients[index], gradients[4 + index], gradients[8 + index]],
                            input.point,
                            dual[index],
                        );
                    }
                }
            }
            if KINDS >= NORMALS {
                stretched.normal = map_normal::<S>(stretch, input.normal);
            }
            if KINDS >= TANGENTS {
                stretched.tangent = map::<S>(stretch, input.tangent);
            }
        }
        apply_dual_quaternion::<S, KINDS>(real, dual, stretched)
    }
}

/// Linear blending that moves normals as it does tangents, and normalises neither. Their directions are right unless
/// a joint scales unevenly.
#[derive(Clone, Copy)]
pub(super) struct Quick<'a>(pub Inputs<'a>);

impl Deformer for Quick<'_> {
    const KINDS: [usize; 2] = [NORMALS, TANGENTS];
    const STRIDES: bool = true;

    #[inline(always)]
    fn deform<S: Lanes, const KINDS: usize, const PACKED: bool>(&self, mut batch: Batch<S, KINDS, PACKED>) {
        let matrices = blend(batch.simd, self.0.weights.block(batch.block), batch.lane, self.0.linear);
        each_group!(S, group => {
            let (input, rows) = (batch.load(group), linear_part::<S>(matrices[group]));
            let (normal, tangent) = (map::<S>(rows, input.normal), map::<S>(rows, input.tangent));
            batch.store(group, Group { normal, tangent, ..transform::<S, POINTS>(matrices[group], input) });
        });
    }
}

/// One matrix for every vertex.
#[derive(Clone, Copy)]
pub(super) struct Uniform<'a>(pub &'a Row);

impl Deformer for Uniform<'_> {
    #[inline(always)]
    fn deform<S: Lanes, const KINDS: usize, const PACKED: bool>(&self, mut batch: Batch<S, KINDS, PACKED>) {
        let mut matrix = [batch.simd.splat(0.0); 12];
        for (entry, &number) in matrix.iter_mut().zip(&self.0.0) {
            *entry = batch.simd.splat(number);
        }
        each_group!(S, group => {
            let input = batch.load(group);
            batch.store_unit(group, transform::<S, KINDS>(matrix, input), input.normal);
        });
    }
}

#[inline(always)]
fn mix<S: Lanes>(from: Group<S>, to: Group<S>, factor: S::f32s) -> Group<S> {
    Group {
        point: lerp::<S>(from.point, to.point, factor),
        normal: lerp::<S>(from.normal, to.normal, factor),
        tangent: lerp::<S>(from.tangent, to.tangent, factor),
    }
}

#[inline(always)]
fn unit<S: Lanes, const KINDS: usize>(group: Group<S>, fallback: Group<S>) -> Group<S> {
    if KINDS >= NORMALS {
        Group { normal: unit_or::<S>(group.normal, fallback.normal), ..group }
    } else {
        group
    }
}

#[inline(always)]
fn linear_part<S: Lanes>([xx, xy, xz, _, yx, yy, yz, _, zx, zy, zz, _]: [S::f32s; 12]) -> [Xyz<S>; 3] {
    [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]]
}

/// Applies a 3×4 matrix. The normal and the tangent are not normalised.
#[inline(always)]
pub(super) fn transform<S: Lanes, const KINDS: usize>(matrix: [S::f32s; 12], input: Group<S>) -> Group<S> {
    let (rows, [x, y, z]) = (linear_part::<S>(matrix), [matrix[3], matrix[7], matrix[11]]);
    let Group { point, mut normal, mut tangent } = input;
    if KINDS >= TANGENTS {
        tangent = map::<S>(rows, tangent);
    }
    if KINDS >= NORMALS {
        normal = map_normal::<S>(rows, normal);
    }
    let point =
        [dot_add::<S>(rows[0], point, x), dot_add::<S>(rows[1], point, y), dot_add::<S>(rows[2], point, z)];
    Group { point, normal, tangent }
}

/// Applies a dual quaternion, which need not have unit length. The normal and the tangent are not normalised.
#[inline(always)]
fn apply_dual_quaternion<S: Lanes, const KINDS: usize>(
    [x, y, z, w]: [S::f32s; 4],
    [dual_x, dual_y, dual_z, dual_w]: [S::f32s; 4],
    input: Group<S>,
) -> Group<S> {
    let (axis, dual) = ([x, y, z], [dual_x, dual_y, dual_z]);
    let Group { point, mut normal, mut tangent } = input;
    // The floor avoids a division by zero where negative weights cancel the quaternion.
    let factor = S::f32s::splat(w.token(), 2.0) / dot_add::<S>(axis, axis, w * w).max(1e-30);
    if KINDS >= NORMALS {
        normal = rotate::<S>(axis, w, factor, normal);
    }
    if KINDS >= TANGENTS {
        tangent = rotate::<S>(axis, w, factor, tangent);
    }
    let inner = cross_add::<S>(axis, point, scale_add::<S>(point, w, dual));
    let translation =
        [dual_x.mul_sub(w, x * dual_w), dual_y.mul_sub(w, y * dual_w), dual_z.mul_sub(w, z * dual_w)];
    Group { point: scale_add::<S>(cross_add::<S>(axis, inner, translation), factor, point), normal, tangent }
}
