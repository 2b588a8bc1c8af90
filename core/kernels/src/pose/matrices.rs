//! From local transforms to matrices: those in the parents' frames a register of joints at a time, and then their
//! products a joint at a time.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;

use super::joints::{Joints, Pose, registers, write};
use crate::dispatch::{Token, with_lanes};
use crate::simd::{Lanes, ROW, Row};

/// The top three rows of a 4×4 matrix.
pub type Matrix = [[f32; 4]; 3];

const LAST_ROW: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
const IDENTITY: Row = Row([1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.]);

/// One step of forward kinematics.
#[derive(Debug, Clone, Copy)]
pub struct Link {
    joint: u32,
    parent: u32,
    first_quad: u32,
}

impl Link {
    /// The parent of a root is the number of joints.
    pub fn new(joint: usize, parent: usize) -> Self {
        Self { joint: joint as u32, parent: parent as u32, first_quad: quad_of(joint, 0) as u32 }
    }

    /// The joint that it places.
    pub fn joint(self) -> usize {
        self.joint as usize
    }
}

/// A joint, and a matrix that is applied before the joint's own, such as its inverse bind matrix.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(64))]
pub struct Bound {
    /// The matrix.
    pub inner: Matrix,
    /// The joint.
    pub joint: usize,
}

/// The matrices of every joint.
#[derive(Debug, Clone)]
pub struct Matrices {
    /// For each sixteen joints, their rows as the quads that transposing leaves. See [`quad_of`].
    locals: Vec<[Row; 12]>,
    /// Each as 4×4, row by row. One more, the identity, is the parent of the roots.
    model: Vec<Row>,
}

/// Where a row of a joint's local matrix is, in quads.
#[inline(always)]
fn quad_of(joint: usize, row: usize) -> usize {
    joint / ROW * 48 + row * 16 + joint % 4 * 4 + joint % ROW / 4
}

impl Matrices {
    /// Room for them.
    pub fn new(joint_count: usize) -> Self {
        Self {
            locals: vec![[Row::default(); 12]; joint_count.div_ceil(ROW)],
            model: vec![IDENTITY; joint_count + 1],
        }
    }

    /// Makes each joint's matrix in its parent's frame.
    pub fn set_locals(&mut self, token: Token, pose: &Pose) {
        with_lanes!(token, simd => {
            for (block, lane) in registers(simd, pose.joint_count) {
                store_matrices(simd, Joints::read(simd, &pose.blocks[block], lane), &mut self.locals[block], lane);
            }
        });
    }

    /// Replaces one of those.
    #[inline]
    pub fn set_local(&mut self, joint: usize, matrix: &Matrix) {
        let quads: &mut [[f32; 4]] = bytemuck::cast_slice_mut(&mut self.locals);
        (0..3).for_each(|row| quads[quad_of(joint, row)] = matrix[row]);
    }

    /// Forward kinematics for `links`, whose parents must come earlier or be placed already. Returns whether every
    /// number of the results is below 10¹⁹, so that its square is finite.
    pub fn forward(&mut self, token: Token, links: &[Link]) -> bool {
        with_lanes!(token, simd => forward(simd, links, bytemuck::cast_slice(&self.locals), &mut self.model))
    }

    /// From a joint's frame to the character's.
    #[inline]
    pub fn model(&self, joint: usize) -> &Matrix {
        bytemuck::cast_ref::<_, [[f32; 4]; 4]>(&self.model[joint])
            .first_chunk()
            .expect("a row has four quads")
    }

    /// Replaces one of those.
    pub fn set_model(&mut self, joint: usize, matrix: &Matrix) {
        self.model[joint].0[..12].copy_from_slice(matrix.as_flattened());
    }
}

#[inline(always)]
fn store_matrices<S: Lanes>(simd: S, joints: Joints<S>, quads: &mut [Row; 12], lane: usize) {
    let Joints { translation, rotation: [x, y, z, w], scale } = joints;
    let (one, x2, y2, z2) = (simd.splat(1.0), x + x, y + y, z + z);
    let (xx, yy, zz, wx, wy, wz) = (x * x2, y * y2, z * z2, w * x2, w * y2, w * z2);
    let rows = [
        [one - (yy + zz), x.mul_sub(y2, wz), x.mul_add(z2, wy)],
        [x.mul_add(y2, wz), one - (xx + zz), y.mul_sub(z2, wx)],
        [x.mul_sub(z2, wy), y.mul_add(z2, wx), one - (xx + yy)],
    ];
    for (index, [a, b, c]) in rows.into_iter().enumerate() {
        let by_joint = simd.transpose_quads([a * scale[0], b * scale[1], c * scale[2], translation[index]]);
        write::<S, 4>(by_joint, &mut quads[4 * index..], lane);
    }
}

#[inline(always)]
fn repeat<S: Lanes>(simd: S, quad: &[f32; 4]) -> S::f32s {
    let quad: f32x4<S> = (*quad).simd_into(simd);
    simd.join_quads(
        #[inline(always)]
        |_| quad,
    )
}

/// `outer · inner`. Each row of the product is a sum of the inner rows, so a register makes as many as it has quads.
#[inline(always)]
fn product<S: Lanes>(simd: S, outer: &Row, inner: [&[f32; 4]; 3]) -> Row {
    let (mut result, is_last) = (IDENTITY, repeat(simd, &LAST_ROW).simd_gt(0.0));
    let (first, second, third) = (repeat(simd, inner[0]), repeat(simd, inner[1]), repeat(simd, inner[2]));
    for register in 0..12_usize.div_ceil(S::WIDTH) {
        let rows = simd.load(&outer.0[register * S::WIDTH..]);
        let ([x, y, z], translation) = (simd.splat_in_quads(rows), is_last.select(rows, simd.splat(0.0)));
        let sum = x.mul_add(first, y.mul_add(second, z.mul_add(third, translation)));
        sum.store_slice(&mut result.0[register * S::WIDTH..][..S::WIDTH]);
    }
    result
}

#[inline(always)]
fn forward<S: Lanes>(simd: S, links: &[Link], quads: &[[f32; 4]], model: &mut [Row]) -> bool {
    // A sum for each register, or their additions would wait for each other.
    let mut squares = [simd.splat(0.0); 3];
    for &Link { joint, parent, first_quad } in links {
        let (own, joint, parent) =
            (&quads[first_quad as usize..first_quad as usize + 33], joint as usize, parent as usize);
        assert!(joint.max(parent) < model.len());
        let placed = product(simd, &model[parent], [&own[0], &own[16], &own[32]]);
        model[joint] = placed;
        for (register, sum) in squares[..12_usize.div_ceil(S::WIDTH)].iter_mut().enumerate() {
            let numbers = simd.load(&placed.0[register * S::WIDTH..]);
            *sum = numbers.mul_add(numbers, *sum);
        }
    }
    (squares[0] + squares[1] + squares[2]).simd_lt(f32::MAX).all_true()
}

/// The order of a written matrix's numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Three rows of four.
    Rows,
    /// Four columns of four.
    Columns,
}

/// For each of `joints`, writes its model matrix times its inner one, `stride` numbers after the one
/// before. `placement` is a product of the same kind, which is applied last.
pub fn write_matrices(
    token: Token,
    matrices: &Matrices,
    joints: &[Bound],
    placement: Option<&Bound>,
    (output, stride, layout): (&mut [f32], usize, Layout),
) {
    with_lanes!(token, simd => match (layout, placement) {
        (Layout::Rows, None) => write_each(simd, &matrices.model, joints, None, output, stride, Layout::Rows),
        (Layout::Columns, None) => write_each(simd, &matrices.model, joints, None, output, stride, Layout::Columns),
        _ => write_each(simd, &matrices.model, joints, placement, output, stride, layout),
    });
}

#[inline(always)]
fn write_each<S: Lanes>(
    simd: S,
    model: &[Row],
    joints: &[Bound],
    placement: Option<&Bound>,
    output: &mut [f32],
    stride: usize,
    layout: Layout,
) {
    let mut outer = IDENTITY;
    if let Some(Bound { inner, joint }) = placement {
        outer = product(simd, &model[*joint], inner.each_ref());
    }
    let width = if layout == Layout::Rows { 12 } else { ROW };
    for (index, Bound { inner, joint }) in joints.iter().enumerate() {
        let output = &mut output[index * stride..index * stride + width];
        simd.prefetch_beyond(output.as_ptr());
        let mut matrix = product(simd, &model[*joint], inner.each_ref());
        if placement.is_some() {
            let [x, y, z, _] = bytemuck::cast_ref::<_, [[f32; 4]; 4]>(&matrix);
            matrix = product(simd, &outer, [x, y, z]);
        }
        match layout {
            Layout::Rows => output[..12].copy_from_slice(&matrix.0[..12]),
            Layout::Columns => {
                let [a, b, c, d] = bytemuck::cast::<_, [[f32; 4]; 4]>(matrix);
                let [a, b, c, d]: [f32x4<S>; 4] =
                    [a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)];
                let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
                let ((x, y), (z, w)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
                for (column, place) in [x, y, z, w].iter().zip(output[..ROW].chunks_exact_mut(4)) {
                    column.store_slice(place);
                }
            }
        }
    }
}
