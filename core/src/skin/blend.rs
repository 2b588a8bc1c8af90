//! Weighted sums of the joints' rows, for each vertex of a block.

use fearless_simd::prelude::*;

use super::packed::{Block, Dense, DenseRow, Slot, Table, WHOLE};
use crate::simd::{FixedRow, Lanes, ROW, Row};

/// For each vertex from `lane` on, the weighted sum of the first `N` numbers of its joints' rows, in
/// [`Lanes::TOGETHER`] groups.
#[inline(always)]
pub(super) fn blend<S: Lanes, const N: usize>(
    simd: S,
    block: Block,
    lane: usize,
    table: Table,
) -> [[S::f32s; N]; 2] {
    if S::TOGETHER == 1 {
        let sums = blend_one(simd, block, lane, table);
        return [sums, sums];
    }
    match block {
        Block::Dense(Dense { shared, own, last }) => {
            let (mut first, mut second) = (Sum::new(simd), Sum::new(simd));
            for row in shared {
                prefetch(simd, row);
                let numbers = table.row(row.joint);
                let weights = (first.take(&row.weights[0], 0), second.take(&row.weights[1], 0));
                add_to_both(&mut first, &mut second, weights, numbers);
            }
            first.add_rows(own[0], 0, 0, table);
            second.add_rows(own[1], 0, 0, table);
            let weights = (first.remaining, second.remaining);
            add_to_both(&mut first, &mut second, weights, table.row(last));
            [first.columns, second.columns]
        }
        Block::Sparse([first, second]) => {
            [blend_sparse(simd, first, 0, table), blend_sparse(simd, second, 0, table)]
        }
    }
}

/// [`blend`], for one register of vertices.
#[inline(always)]
pub(super) fn blend_one<S: Lanes, const N: usize>(
    simd: S,
    block: Block,
    lane: usize,
    table: Table,
) -> [S::f32s; N] {
    let (is_first, lane) = (lane < ROW, lane % ROW);
    match block {
        Block::Dense(Dense { shared, own: [first, second], last }) => {
            let mut sum = Sum::new(simd);
            sum.add_rows(shared, usize::from(!is_first), lane, table);
            sum.add_rows(if is_first { first } else { second }, 0, lane, table);
            add_row(simd, &mut sum.columns, sum.remaining, table.row(last));
            sum.columns
        }
        Block::Sparse([first, second]) => {
            blend_sparse(simd, if is_first { first } else { second }, lane, table)
        }
    }
}

/// The sum over a dense block's rows, for one register of vertices.
struct Sum<S: Lanes, const N: usize> {
    simd: S,
    columns: [S::f32s; N],
    remaining: S::f32s,
}

impl<S: Lanes, const N: usize> Sum<S, N> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { simd, columns: [simd.splat(0.0); N], remaining: simd.splat(WHOLE) }
    }

    #[inline(always)]
    fn take(&mut self, weights: &FixedRow, lane: usize) -> S::f32s {
        let weights = self.simd.load_fixed(weights, lane);
        self.remaining -= weights;
        weights
    }

    #[inline(always)]
    fn add_rows<const HALVES: usize>(
        &mut self,
        rows: &[DenseRow<HALVES>],
        half: usize,
        lane: usize,
        table: Table,
    ) {
        for row in rows {
            self.simd.prefetch_beyond(&row.weights[half]);
            let weights = self.take(&row.weights[half], lane);
            add_row(self.simd, &mut self.columns, weights, table.row(row.joint));
        }
    }
}

#[inline(always)]
fn add_to_both<S: Lanes, const N: usize>(
    first: &mut Sum<S, N>,
    second: &mut Sum<S, N>,
    weights: (S::f32s, S::f32s),
    row: &Row,
) {
    for column in 0..N {
        first.columns[column] = weights.0.mul_add(row.0[column], first.columns[column]);
        second.columns[column] = weights.1.mul_add(row.0[column], second.columns[column]);
    }
}

#[inline(always)]
fn blend_sparse<S: Lanes, const N: usize>(
    simd: S,
    slots: &[Slot],
    lane: usize,
    table: Table,
) -> [S::f32s; N] {
    let mut sums = [simd.splat(0.0); N];
    for part in 0..N.div_ceil(S::WIDTH) {
        let mut by_vertex = [simd.splat(0.0); ROW];
        for slot in slots {
            prefetch(simd, slot);
            for (offset, sum) in by_vertex[..S::WIDTH].iter_mut().enumerate() {
                let numbers = simd.load(&table.row(slot.joint(lane + offset)).0[part * S::WIDTH..]);
                *sum = numbers.mul_add(slot.weights[lane + offset], *sum);
            }
        }
        put_columns(simd, by_vertex, part, &mut sums);
    }
    sums
}

#[inline(always)]
fn prefetch<S: Lanes, T>(simd: S, packed: &T) {
    for line in 0..size_of::<T>().div_ceil(size_of::<Row>()) {
        simd.prefetch_beyond(std::ptr::from_ref(packed).cast::<Row>().wrapping_add(line));
    }
}

#[inline(always)]
pub(super) fn add_row<S: Lanes, const N: usize>(
    simd: S,
    sums: &mut [S::f32s; N],
    weights: S::f32s,
    row: &Row,
) {
    for (sum, &number) in sums.iter_mut().zip(&simd.in_register(row).0) {
        *sum = weights.mul_add(number, *sum);
    }
}

/// Turns a register per vertex, holding one `part` of a row, into a register per column.
#[inline(always)]
pub(super) fn put_columns<S: Lanes, const N: usize>(
    simd: S,
    by_vertex: [S::f32s; ROW],
    part: usize,
    columns: &mut [S::f32s; N],
) {
    let (first, transposed) = (part * S::WIDTH, simd.transpose(by_vertex));
    for (column, register) in columns[first..].iter_mut().zip(&transposed[..S::WIDTH]) {
        *column = *register;
    }
}
