//! Each host's rule for the signs of quaternions, for the vertices that [`neighbours`](super::neighbours) flags.
//!
//! Maya turns each quaternion towards that of the heaviest joint. Blender turns each towards the sum of
//! those before it. The blend has already added them all unturned, so a turned one is taken away twice.

use fearless_simd::prelude::*;

use super::Convention;
use super::blend::put_columns;
use super::packed::{Block, Dense, Joint, MOST_DENSE_ROWS, Slot, Table, View, WHOLE, heaviest};
use crate::simd::{BLOCK, Lanes, ROW, Row};

/// One register of vertices, some of whose influences may need turning.
#[derive(Clone, Copy)]
pub(super) struct Flips<'a> {
    pub weights: View<'a>,
    pub block: usize,
    pub lane: usize,
    /// A bit for each vertex that may have an opposed pair of joints.
    pub contested: u64,
    pub rigid: Table<'a>,
    pub convention: Convention,
}

impl Flips<'_> {
    /// Gives the right signs to the first `N` of `sums`, the blend of `table`.
    #[inline(always)]
    pub fn correct<S: Lanes, const N: usize>(self, simd: S, table: Table, sums: &mut [S::f32s]) {
        let turned = self.turned::<S, N>(simd, table);
        for index in 0..N {
            sums[index] = turned[index].mul_add(-2.0, sums[index]);
        }
    }

    /// The weighted sum over the influences that the rule turns. Kept out of the main loop.
    #[cold]
    #[inline(never)]
    fn turned<S: Lanes, const N: usize>(self, simd: S, table: Table) -> [S::f32s; N] {
        simd.vectorize(
            #[inline(always)]
            || match self.weights.block(self.block) {
                Block::Dense(dense) => self.turned_in_dense(simd, dense, table),
                Block::Sparse(halves) => self.turned_in_sparse(simd, halves[self.lane / ROW], table),
            },
        )
    }

    #[inline(always)]
    fn turned_in_dense<S: Lanes, const N: usize>(self, simd: S, dense: Dense, table: Table) -> [S::f32s; N] {
        let zero = simd.splat(0.0);
        let mut pulls = [(dense.last, zero); MOST_DENSE_ROWS];
        let (mut count, mut remaining) = (0, simd.splat(WHOLE));
        for (joint, weights) in dense.rows(self.lane / ROW) {
            pulls[count] = (joint, simd.load_fixed(weights, self.lane % ROW));
            remaining -= pulls[count].1;
            count += 1;
        }
        pulls[count].1 = remaining;
        let pulls = &pulls[..=count];

        let (mut guide, mut turned) = ([zero; 4], [zero; N]);
        let (heaviest, in_order) = self.weights.host_order(self.block).split_at(1);
        match self.convention {
            Convention::Maya => {
                let heaviest = self.rows(simd, &heaviest[0]);
                for (row, &(joint, _)) in pulls.iter().enumerate() {
                    add_row::<S>(
                        &mut guide,
                        heaviest.simd_eq(row as f32).select(simd.splat(WHOLE), zero),
                        self.rigid.row(joint),
                    );
                }
                for &(joint, weights) in pulls {
                    add_row::<S>(
                        &mut turned,
                        self.opposes::<S>(joint, guide).select(weights, zero),
                        table.row(joint),
                    );
                }
            }
            Convention::Blender => {
                for rows in in_order {
                    let rows = self.rows(simd, rows);
                    for (row, &(joint, weights)) in pulls.iter().enumerate() {
                        let weights = rows.simd_eq(row as f32).select(weights, zero);
                        let against = self.opposes::<S>(joint, guide).select(weights, zero);
                        add_row::<S>(&mut guide, against.mul_add(-2.0, weights), self.rigid.row(joint));
                        add_row::<S>(&mut turned, against, table.row(joint));
                    }
                }
            }
        }
        turned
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
    fn opposes<S: Lanes>(self, joint: Joint, guide: [S::f32s; 4]) -> S::mask32s {
        let [x, y, z, w] = self.quaternion(joint);
        guide[0].mul_add(x, guide[1].mul_add(y, guide[2].mul_add(z, guide[3] * w))).simd_lt(0.0)
    }

    #[inline(always)]
    fn quaternion(self, joint: Joint) -> [f32; 4] {
        let [x, y, z, w, ..] = self.rigid.row(joint).0;
        [x * WHOLE, y * WHOLE, z * WHOLE, w * WHOLE]
    }

    #[inline(always)]
    fn turned_in_sparse<S: Lanes, const N: usize>(
        self,
        simd: S,
        slots: &[Slot],
        table: Table,
    ) -> [S::f32s; N] {
        let mut by_vertex = [[0.0; ROW]; ROW];
        let mut remaining = self.contested;
        while remaining != 0 {
            let offset = remaining.trailing_zeros() as usize;
            remaining &= remaining - 1;
            let lane = self.lane % ROW + offset;
            let pulls = slots.iter().map(|slot| (slot.joint(lane), slot.weights[lane] / WHOLE));
            let is_maya = self.convention == Convention::Maya;
            let mut guide =
                heaviest(pulls.clone()).filter(|_| is_maya).map_or([0.0; 4], |joint| self.quaternion(joint));
            for (joint, weight) in pulls {
                let quaternion = self.quaternion(joint);
                let opposes = (0..4).map(|index| guide[index] * quaternion[index]).sum::<f32>() < 0.0;
                let against = if opposes { weight } else { 0.0 };
                for (sum, number) in by_vertex[offset].iter_mut().zip(table.row(joint).0) {
                    *sum += against * WHOLE * number;
                }
                if !is_maya {
                    (0..4).for_each(|index| guide[index] += (weight - 2.0 * against) * quaternion[index]);
                }
            }
        }
        let mut turned = [simd.splat(0.0); N];
        for part in 0..N.div_ceil(S::WIDTH) {
            let mut square = [simd.splat(0.0); ROW];
            for (register, sums) in square.iter_mut().zip(&by_vertex[..S::WIDTH]) {
                *register = simd.load(&sums[part * S::WIDTH..]);
            }
            put_columns(simd, square, part, &mut turned);
        }
        turned
    }
}

#[inline(always)]
fn add_row<S: Lanes>(sums: &mut [S::f32s], weights: S::f32s, row: &Row) {
    for (sum, &number) in sums.iter_mut().zip(&row.0) {
        *sum = weights.mul_add(number, *sum);
    }
}
