//! Each host's rule for the signs of quaternions, for the few vertices whose joints are flagged as opposed.
//!
//! Maya negates a quaternion whose dot product with that of the heaviest joint is negative. Blender compares with
//! the sum of the quaternions before it instead. The blend has already added every quaternion with its own sign, so
//! one that must be negated is subtracted twice.

use fearless_simd::prelude::*;

use super::blend::put_columns;
use super::packed::{Block, Dense, Joint, MAX_DENSE_ROWS, Slot, Table, View, WHOLE, heaviest};
use super::tables::Convention;
use crate::simd::{BLOCK, Lanes, ROW, Row};

/// One register of vertices, some of whose influences may have to be negated.
#[derive(Clone, Copy)]
pub(super) struct Flips<'a> {
    pub weights: View<'a>,
    pub block: usize,
    pub lane: usize,
    /// A bit for each vertex that may have an opposed pair of joints.
    pub opposed: u64,
    pub rigid: Table<'a>,
    pub convention: Convention,
}

impl Flips<'_> {
    /// Gives the right signs to the first `N` of `sums`, the blend of `table`.
    #[inline(always)]
    pub fn correct<S: Lanes, const N: usize>(self, simd: S, table: Table, sums: &mut [S::f32s]) {
        let negated = self.negated::<S, N>(simd, table);
        for index in 0..N {
            sums[index] = negated[index].mul_add(-2.0, sums[index]);
        }
    }

    /// The weighted sum over the influences that the rule negates. It is rare, so it is kept out of the main loop.
    #[cold]
    #[inline(never)]
    fn negated<S: Lanes, const N: usize>(self, simd: S, table: Table) -> [S::f32s; N] {
        simd.vectorize(
            #[inline(always)]
            || match self.weights.block(self.block) {
                Block::Dense(dense) => self.negated_in_dense(simd, dense, table),
                Block::Sparse(halves) => self.negated_in_sparse(simd, halves[self.lane / ROW], table),
            },
        )
    }

    #[inline(always)]
    fn negated_in_dense<S: Lanes, const N: usize>(self, simd: S, dense: Dense, table: Table) -> [S::f32s; N] {
        let zero = simd.splat(0.0);
        let mut influences = [(dense.last, zero); MAX_DENSE_ROWS];
        let (mut count, mut remaining) = (0, simd.splat(WHOLE));
        for (joint, weights) in dense.rows(self.lane / ROW) {
            influences[count] = (joint, simd.load_fixed(weights, self.lane % ROW));
            remaining -= influences[count].1;
            count += 1;
        }
        influences[count].1 = remaining;
        let influences = &influences[..=count];

        let (mut reference, mut negated) = ([zero; 4], [zero; N]);
        let (heaviest, in_order) = self.weights.host_order(self.block).split_at(1);
        match self.convention {
            Convention::Maya => {
                let heaviest = self.rows(simd, &heaviest[0]);
                for (row, &(joint, _)) in influences.iter().enumerate() {
                    add_row::<S>(
                        &mut reference,
                        heaviest.simd_eq(row as f32).select(simd.splat(WHOLE), zero),
                        self.rigid.row(joint),
                    );
                }
                for &(joint, weights) in influences {
                    add_row::<S>(
                        &mut negated,
                        self.opposes::<S>(joint, reference).select(weights, zero),
                        table.row(joint),
                    );
                }
            }
            Convention::Blender => {
                for rows in in_order {
                    let rows = self.rows(simd, rows);
                    for (row, &(joint, weights)) in influences.iter().enumerate() {
                        let weights = rows.simd_eq(row as f32).select(weights, zero);
                        let negated_weight = self.opposes::<S>(joint, reference).select(weights, zero);
                        add_row::<S>(
                            &mut reference,
                            negated_weight.mul_add(-2.0, weights),
                            self.rigid.row(joint),
                        );
                        add_row::<S>(&mut negated, negated_weight, table.row(joint));
                    }
                }
            }
        }
        negated
    }

    #[inline(always)]
    fn rows<S: Lanes>(self, simd: S, rows: &[u8; BLOCK]) -> S::f32s {
        let mut numbers = [0.0; ROW];
        for (number, &row) in numbers.iter_mut().zip(&rows[self.lane..][..S::WIDTH]) {
            *number = row.into();
        }
        simd.load(&numbers)
    }

    #[inline(always)]
    fn opposes<S: Lanes>(self, joint: Joint, reference: [S::f32s; 4]) -> S::mask32s {
        let [x, y, z, w] = self.quaternion(joint);
        reference[0]
            .mul_add(x, reference[1].mul_add(y, reference[2].mul_add(z, reference[3] * w)))
            .simd_lt(0.0)
    }

    #[inline(always)]
    fn quaternion(self, joint: Joint) -> [f32; 4] {
        let [x, y, z, w, ..] = self.rigid.row(joint).0;
        [x * WHOLE, y * WHOLE, z * WHOLE, w * WHOLE]
    }

    #[inline(always)]
    fn negated_in_sparse<S: Lanes, const N: usize>(
        self,
        simd: S,
        slots: &[Slot],
        table: Table,
    ) -> [S::f32s; N] {
        let mut by_vertex = [[0.0; ROW]; ROW];
        let mut remaining = self.opposed;
        while remaining != 0 {
            let offset = remaining.trailing_zeros() as usize;
            remaining &= remaining - 1;
            let lane = self.lane % ROW + offset;
            let influences = slots.iter().map(|slot| (slot.joint(lane), slot.weights[lane] / WHOLE));
            let is_maya = self.convention == Convention::Maya;
            let mut reference = heaviest(influences.clone())
                .filter(|_| is_maya)
                .map_or([0.0; 4], |joint| self.quaternion(joint));
            for (joint, weight) in influences {
                let quaternion = self.quaternion(joint);
                let opposes = (0..4).map(|index| reference[index] * quaternion[index]).sum::<f32>() < 0.0;
                let negated_weight = if opposes { weight } else { 0.0 };
                for (sum, number) in by_vertex[offset].iter_mut().zip(table.row(joint).0) {
                    *sum += negated_weight * WHOLE * number;
                }
                if !is_maya {
                    (0..4).for_each(|index| {
                        reference[index] += (weight - 2.0 * negated_weight) * quaternion[index]
                    });
                }
            }
        }
        let mut negated = [simd.splat(0.0); N];
        for part in 0..N.div_ceil(S::WIDTH) {
            let mut square = [simd.splat(0.0); ROW];
            for (register, sums) in square.iter_mut().zip(&by_vertex[..S::WIDTH]) {
                *register = simd.load(&sums[part * S::WIDTH..]);
            }
            put_columns(simd, square, part, &mut negated);
        }
        negated
    }
}

#[inline(always)]
fn add_row<S: Lanes>(sums: &mut [S::f32s], weights: S::f32s, row: &Row) {
    for (sum, &number) in sums.iter_mut().zip(&row.0) {
        *sum = weights.mul_add(number, *sum);
    }
}
