//! Weighted sums of the joints' rows, for each vertex of a block.

use fearless_simd::prelude::*;

use super::packed::{Block, Dense, DenseRow, Slot, Table, WHOLE};
use super::tables::{OPPOSITION, STRETCH};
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
            [first.finish(), second.finish()]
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
            sum.add(sum.remaining, table.row(last));
            sum.finish()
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
    /// The union of the joints' [`OPPOSITION`] columns, which is cheaper than blending them.
    opposition: u64,
}

impl<S: Lanes, const N: usize> Sum<S, N> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { simd, columns: [simd.splat(0.0); N], remaining: simd.splat(WHOLE), opposition: 0 }
    }

    /// Only the rigid table is blended to one of these widths.
    const HAS_OPPOSITION: bool = N == OPPOSITION.end || N == STRETCH.end;

    #[inline(always)]
    fn add(&mut self, weights: S::f32s, row: &Row) {
        let row = self.simd.in_register(row);
        self.note_opposition(row);
        for column in 0..N {
            self.add_column(column, weights, row);
        }
    }

    #[inline(always)]
    fn add_column(&mut self, column: usize, weights: S::f32s, row: &Row) {
        if !(Self::HAS_OPPOSITION && OPPOSITION.contains(&column)) {
            self.columns[column] = weights.mul_add(row.0[column], self.columns[column]);
        }
    }

    #[inline(always)]
    fn note_opposition(&mut self, row: &Row) {
        if Self::HAS_OPPOSITION {
            self.opposition |= bytemuck::cast_ref::<_, [u64; ROW / 2]>(row)[OPPOSITION.start / 2];
        }
    }

    #[inline(always)]
    fn finish(mut self) -> [S::f32s; N] {
        if Self::HAS_OPPOSITION && self.opposition as u32 != 0 && self.opposition >> 32 != 0 {
            self.columns[OPPOSITION].fill(self.simd.splat(1.0));
        }
        self.columns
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
            self.add(weights, table.row(row.joint));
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
    first.note_opposition(row);
    second.note_opposition(row);
    for column in 0..N {
        first.add_column(column, weights.0, row);
        second.add_column(column, weights.1, row);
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
            add_four::<S, 0>(simd, slot, lane, table, part, &mut by_vertex);
            add_four::<S, 4>(simd, slot, lane, table, part, &mut by_vertex);
            add_four::<S, 8>(simd, slot, lane, table, part, &mut by_vertex);
            add_four::<S, 12>(simd, slot, lane, table, part, &mut by_vertex);
        }
        put_columns(simd, by_vertex, part, &mut sums);
    }
    sums
}

/// Adds one influence to each of the four vertices from `FIRST` on, if the register has them.
#[inline(always)]
fn add_four<S: Lanes, const FIRST: usize>(
    simd: S,
    slot: &Slot,
    lane: usize,
    table: Table,
    part: usize,
    by_vertex: &mut [S::f32s; ROW],
) {
    if FIRST >= S::WIDTH {
        return;
    }
    let lane = lane / S::WIDTH * S::WIDTH + FIRST;
    let weights =
        [slot.weights[lane], slot.weights[lane + 1], slot.weights[lane + 2], slot.weights[lane + 3]];
    let shuffled = simd.splat_four(weights);
    for index in 0..4 {
        let numbers = simd.load(&table.row_in(slot, lane + index).0[part * S::WIDTH..]);
        // Half by shuffles and half by loads keeps both units busy.
        let weight = if FIRST.is_multiple_of(8) { shuffled[index] } else { simd.splat(weights[index]) };
        by_vertex[FIRST + index] = numbers.mul_add(weight, by_vertex[FIRST + index]);
    }
}

#[inline(always)]
pub(super) fn prefetch<S: Lanes, T>(simd: S, packed: &T) {
    for line in 0..size_of::<T>().div_ceil(size_of::<Row>()) {
        simd.prefetch_beyond(std::ptr::from_ref(packed).cast::<Row>().wrapping_add(line));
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
