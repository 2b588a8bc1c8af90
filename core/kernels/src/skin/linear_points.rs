//! Linear blending of points alone, the commonest case.
//!
//! Without normals the blended matrix is not needed, so this computes `Σ wᵢ (Mᵢ p)` instead of
//! `(Σ wᵢ Mᵢ) p`. That keeps three running sums in registers instead of twelve, and saves the final product.

use fearless_simd::prelude::*;

use super::blend::{blend, prefetch};
use super::deformers::{Inputs, transform};
use super::packed::{Block, Dense, DenseRow, Table, WHOLE};
use crate::batch::{Batch, Deformer, Group, POINTS};
use crate::simd::{FixedRow, Lanes, ROW, Row, Xyz, each_group};

#[derive(Clone, Copy)]
pub(super) struct LinearPoints<'a>(pub Inputs<'a>);

impl Deformer for LinearPoints<'_> {
    const KINDS: [usize; 2] = [POINTS, POINTS];
    const STRIDES: bool = true;

    #[inline(always)]
    fn deform<S: Lanes, const KINDS: usize, const PACKED: bool>(&self, mut batch: Batch<S, KINDS, PACKED>) {
        let (simd, table, packed) = (batch.simd, self.0.linear, self.0.weights.block(batch.block));
        let Block::Dense(Dense { shared, own, last }) = packed else {
            let matrices = blend(simd, packed, batch.lane, table);
            each_group!(S, group => batch.store(group, transform::<S, POINTS>(matrices[group], batch.load(group))));
            return;
        };
        let mut first = Sum::new(simd, batch.load(0), batch.lane % ROW);
        if S::TOGETHER == 1 {
            let is_first = batch.lane < ROW;
            first.add_rows(shared, usize::from(!is_first), table);
            first.add_rows(if is_first { own[0] } else { own[1] }, 0, table);
            let weights = [first.remaining];
            add_moved([&mut first], weights, table.row(last));
        } else {
            let mut second = Sum::new(simd, batch.load(1), 0);
            for row in shared {
                prefetch(simd, row);
                let weights = [first.take(&row.weights[0]), second.take(&row.weights[1])];
                add_moved([&mut first, &mut second], weights, table.row(row.joint));
            }
            first.add_rows(own[0], 0, table);
            second.add_rows(own[1], 0, table);
            let weights = [first.remaining, second.remaining];
            add_moved([&mut first, &mut second], weights, table.row(last));
            batch.store(1, Group { point: second.point, ..second.input });
        }
        batch.store(0, Group { point: first.point, ..first.input });
    }
}

#[inline(always)]
fn add_moved<S: Lanes, const GROUPS: usize>(
    sums: [&mut Sum<S>; GROUPS],
    weights: [S::f32s; GROUPS],
    matrix: &Row,
) {
    for axis in 0..3 {
        let row = &matrix.0[4 * axis..];
        for group in 0..GROUPS {
            let [x, y, z] = sums[group].input.point;
            let moved = x.mul_add(row[0], y.mul_add(row[1], z.mul_add(row[2], row[3])));
            sums[group].point[axis] = moved.mul_add(weights[group], sums[group].point[axis]);
        }
    }
}

struct Sum<S: Lanes> {
    simd: S,
    input: Group<S>,
    /// The place of the first vertex in its half of the block.
    lane: usize,
    point: Xyz<S>,
    remaining: S::f32s,
}

impl<S: Lanes> Sum<S> {
    #[inline(always)]
    fn new(simd: S, input: Group<S>, lane: usize) -> Self {
        Self { simd, input, lane, point: [simd.splat(0.0); 3], remaining: simd.splat(WHOLE) }
    }

    #[inline(always)]
    fn add_rows<const HALVES: usize>(&mut self, rows: &[DenseRow<HALVES>], half: usize, table: Table) {
        for row in rows {
            self.simd.prefetch_beyond(&row.weights[half]);
            let (weights, matrix) =
                (self.take(&row.weights[half]), self.simd.in_register(table.row(row.joint)));
            add_moved([self], [weights], matrix);
        }
    }

    #[inline(always)]
    fn take(&mut self, weights: &FixedRow) -> S::f32s {
        let weights = self.simd.load_fixed(weights, self.lane);
        self.remaining -= weights;
        weights
    }
}
