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
use crate::simd::vector::{cross, cross_add, dot_add, lerp, map, map_normal, scale_add, unit_or};
use crate::simd::{Lanes, ROW, Row, each_group};
use crate::sweep::{Batch, Deformer, Group};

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
    #[inline(always)]
    fn deform<S: Lanes, const NORMALS: bool>(&self, mut batch: Batch<S, NORMALS>) {
        let (frame, simd, block, lane) = (self.0, batch.simd, batch.block, batch.lane);
        let packed = frame.weights.block(block);
        let matrices = if LINEAR { Some(blend(simd, packed, lane, frame.linear)) } else { None };
        let rigid =
            if COLUMNS > 0 { Some(blend::<S, COLUMNS>(simd, packed, lane, frame.rigid)) } else { None };
        each_group!(S, group => {
            let (input, lane) = (batch.load(group), lane + group * ROW);
            let mut output = input;
            if let Some(matrices) = &matrices {
                output = transform::<S, NORMALS>(matrices[group], input);
            }
            if let Some(rigid) = &rigid {
                let dual = frame.dual_quaternion::<S, NORMALS, COLUMNS>(simd, block, lane, rigid[group], input);
                output = if LINEAR {
                    let factor = simd.load(&frame.dqs_shares[2 * block + lane / ROW].0[lane % ROW..]);
                    mix(unit::<S, NORMALS>(output, input), unit::<S, NORMALS>(dual, input), factor)
                } else {
                    dual
                };
            }
            if frame.envelope != 1.0 {
                output = mix(input, unit::<S, NORMALS>(output, input), simd.splat(frame.envelope));
            }
            batch.store_unit(group, output, input.normal);
        });
    }
}

impl Inputs<'_> {
    #[inline(always)]
    fn dual_quaternion<S: Lanes, const NORMALS: bool, const COLUMNS: usize>(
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
            if NORMALS {
                stretched.normal = map_normal::<S>(stretch, input.normal);
            }
        }
        apply_dual_quaternion::<S, NORMALS>(real, dual, stretched)
    }
}

/// One matrix for every vertex.
#[derive(Clone, Copy)]
pub(super) struct Uniform<'a>(pub &'a Row);

impl Deformer for Uniform<'_> {
    #[inline(always)]
    fn deform<S: Lanes, const NORMALS: bool>(&self, mut batch: Batch<S, NORMALS>) {
        let mut matrix = [batch.simd.splat(0.0); 12];
        for (entry, &number) in matrix.iter_mut().zip(&self.0.0) {
            *entry = batch.simd.splat(number);
        }
        each_group!(S, group => {
            let input = batch.load(group);
            batch.store_unit(group, transform::<S, NORMALS>(matrix, input), input.normal);
        });
    }
}

#[inline(always)]
fn mix<S: Lanes>(from: Group<S>, to: Group<S>, factor: S::f32s) -> Group<S> {
    Group {
        point: lerp::<S>(from.point, to.point, factor),
        normal: lerp::<S>(from.normal, to.normal, factor),
    }
}

#[inline(always)]
fn unit<S: Lanes, const NORMALS: bool>(group: Group<S>, fallback: Group<S>) -> Group<S> {
    if NORMALS { Group { normal: unit_or::<S>(group.normal, fallback.normal), ..group } } else { group }
}

/// Applies a 3×4 matrix. The normal is not normalised.
#[inline(always)]
pub(super) fn transform<S: Lanes, const NORMALS: bool>(matrix: [S::f32s; 12], input: Group<S>) -> Group<S> {
    let [xx, xy, xz, x, yx, yy, yz, y, zx, zy, zz, z] = matrix;
    let rows = [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]];
    let Group { point, mut normal } = input;
    if NORMALS {
        normal = map_normal::<S>(rows, normal);
    }
    let point =
        [dot_add::<S>(rows[0], point, x), dot_add::<S>(rows[1], point, y), dot_add::<S>(rows[2], point, z)];
    Group { point, normal }
}

/// Applies a dual quaternion, which need not have unit length. The normal is not normalised.
#[inline(always)]
fn apply_dual_quaternion<S: Lanes, const NORMALS: bool>(
    [x, y, z, w]: [S::f32s; 4],
    [dual_x, dual_y, dual_z, dual_w]: [S::f32s; 4],
    input: Group<S>,
) -> Group<S> {
    let (axis, dual) = ([x, y, z], [dual_x, dual_y, dual_z]);
    let Group { point, mut normal } = input;
    // The floor avoids a division by zero where negative weights cancel the quaternion.
    let factor = S::f32s::splat(w.token(), 2.0) / dot_add::<S>(axis, axis, w * w).max(1e-30);
    if NORMALS {
        let turn = cross::<S>(axis, scale_add::<S>(normal, w, cross::<S>(axis, normal)));
        normal = scale_add::<S>(turn, factor, normal);
    }
    let inner = cross_add::<S>(axis, point, scale_add::<S>(point, w, dual));
    let translation =
        [dual_x.mul_sub(w, x * dual_w), dual_y.mul_sub(w, y * dual_w), dual_z.mul_sub(w, z * dual_w)];
    Group { point: scale_add::<S>(cross_add::<S>(axis, inner, translation), factor, point), normal }
}
