//! The shuffles for AVX2.

use std::arch::x86_64::*;

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, f32x4, f32x8, kernel};

use super::memory::{load_packed, memory_hints};
use crate::simd::fixed::spread;
use crate::simd::{FixedRow, Lanes, ROW, Xyz};

// With eight lanes, an axis falls on different lanes in each of the three packed registers. So blends
// collect it, and one permute puts it in order.
kernel!(
    #[inline(always)]
    fn exchange_thirds(simd: Avx2, from: Xyz<Avx2>) -> Xyz<Avx2> {
        let (a, b, c): (__m256, __m256, __m256) = (from[0].into(), from[1].into(), from[2].into());
        [
            _mm256_blend_ps::<0b0010_0100>(_mm256_blend_ps::<0b1001_0010>(a, b), c).simd_into(simd),
            _mm256_blend_ps::<0b0100_1001>(_mm256_blend_ps::<0b0010_0100>(a, b), c).simd_into(simd),
            _mm256_blend_ps::<0b1001_0010>(_mm256_blend_ps::<0b0100_1001>(a, b), c).simd_into(simd),
        ]
    }
);

kernel!(
    #[inline(always)]
    fn permute_each(simd: Avx2, from: Xyz<Avx2>, orders: [[u32; 8]; 3]) -> Xyz<Avx2> {
        [
            _mm256_permutevar8x32_ps(from[0].into(), bytemuck::cast(orders[0])).simd_into(simd),
            _mm256_permutevar8x32_ps(from[1].into(), bytemuck::cast(orders[1])).simd_into(simd),
            _mm256_permutevar8x32_ps(from[2].into(), bytemuck::cast(orders[2])).simd_into(simd),
        ]
    }
);

kernel!(
    #[inline(always)]
    fn transpose_quads(simd: Avx2, rows: [f32x8<Avx2>; 4]) -> [f32x8<Avx2>; 4] {
        let (a, b, c, d) = (rows[0].into(), rows[1].into(), rows[2].into(), rows[3].into());
        let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
        [
            _mm256_shuffle_ps::<0x44>(ab_low, cd_low).simd_into(simd),
            _mm256_shuffle_ps::<0xEE>(ab_low, cd_low).simd_into(simd),
            _mm256_shuffle_ps::<0x44>(ab_high, cd_high).simd_into(simd),
            _mm256_shuffle_ps::<0xEE>(ab_high, cd_high).simd_into(simd),
        ]
    }
);

kernel!(
    #[inline(always)]
    fn transpose_8(simd: Avx2, square: &mut [f32x8<Avx2>; ROW]) {
        let upper = transpose_quads(simd, [square[0], square[1], square[2], square[3]]);
        let lower = transpose_quads(simd, [square[4], square[5], square[6], square[7]]);
        for i in 0..4 {
            square[i] = _mm256_permute2f128_ps::<0x20>(upper[i].into(), lower[i].into()).simd_into(simd);
            square[i + 4] = _mm256_permute2f128_ps::<0x31>(upper[i].into(), lower[i].into()).simd_into(simd);
        }
    }
);

// Bytes cannot cross the middle of a register, so each half is loaded by itself: the first and the last
// sixteen of the 24 bytes.
kernel!(
    #[inline(always)]
    fn widen(simd: Avx2, bytes: &[u8]) -> f32x8<Avx2> {
        let (low, high) =
            (bytemuck::pod_read_unaligned(&bytes[..16]), bytemuck::pod_read_unaligned(&bytes[8..24]));
        let indices = bytemuck::cast(const { [spread::<16>(0), spread::<16>(4)] });
        _mm256_cvtepi32_ps(_mm256_shuffle_epi8(_mm256_set_m128i(high, low), indices)).simd_into(simd)
    }
);

kernel!(
    #[inline(always)]
    fn splat_in_quads(simd: Avx2, register: f32x8<Avx2>) -> Xyz<Avx2> {
        [
            _mm256_permute_ps::<0x00>(register.into()).simd_into(simd),
            _mm256_permute_ps::<0x55>(register.into()).simd_into(simd),
            _mm256_permute_ps::<0xAA>(register.into()).simd_into(simd),
        ]
    }
);

#[inline(always)]
fn pack(simd: Avx2, xyz: Xyz<Avx2>) -> Xyz<Avx2> {
    let orders = [[0, 3, 6, 1, 4, 7, 2, 5], [5, 0, 3, 6, 1, 4, 7, 2], [2, 5, 0, 3, 6, 1, 4, 7]];
    exchange_thirds(simd, permute_each(simd, xyz, orders))
}

impl Lanes for Avx2 {
    memory_hints!();

    #[inline(always)]
    fn join_quads(self, quad: impl Fn(usize) -> f32x4<Self>) -> f32x8<Self> {
        quad(0).combine(quad(1))
    }

    #[inline(always)]
    fn quads(self, register: f32x8<Self>) -> [f32x4<Self>; 4] {
        let (low, high) = register.split();
        [low, high, low, high]
    }

    #[inline(always)]
    fn load_xyz(self, values: &[[f32; 3]]) -> Xyz<Self> {
        let orders = [[0, 3, 6, 1, 4, 7, 2, 5], [1, 4, 7, 2, 5, 0, 3, 6], [2, 5, 0, 3, 6, 1, 4, 7]];
        permute_each(self, exchange_thirds(self, load_packed(self, values)), orders)
    }

    #[inline(always)]
    fn load_fixed(self, row: &FixedRow, first_lane: usize) -> f32x8<Self> {
        widen(self, &row.bytes()[3 * first_lane..])
    }

    #[inline(always)]
    fn transpose(self, mut square: [f32x8<Self>; ROW]) -> [f32x8<Self>; ROW] {
        transpose_8(self, &mut square);
        square
    }
}
