use std::arch::x86_64::*;

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Avx512, f32x8, f32x16, kernel};

use super::vector::{Xyz, load_packed, store_packed};
use super::{BLOCK, Lanes};

/// Indices for the two permutes that fill one register from three.
struct Picks {
    from_first_two: [u32; 16],
    then_third: [u32; 16],
}

/// The permutes for each of three registers: to x, y and z, or back to packed values if `packing`.
const fn picks(packing: bool) -> [Picks; 3] {
    let mut picks = [const { Picks { from_first_two: [0; 16], then_third: [0; 16] } }; 3];
    let mut target = 0;
    while target < 48 {
        let (register, lane) = (target / 16, target % 16);
        let source = if packing { target % 3 * 16 + target / 3 } else { 3 * lane + register };
        picks[register].from_first_two[lane] = source as u32 % 32;
        picks[register].then_third[lane] = if source < 32 { lane } else { source - 16 } as u32;
        target += 1;
    }
    picks
}

kernel!(
    #[inline(always)]
    fn permute_48(simd: Avx512, from: Xyz<Avx512>, picks: &Picks) -> f32x16<Avx512> {
        let two =
            _mm512_permutex2var_ps(from[0].into(), bytemuck::cast(picks.from_first_two), from[1].into());
        _mm512_permutex2var_ps(two, bytemuck::cast(picks.then_third), from[2].into()).simd_into(simd)
    }
);

impl Lanes for Avx512 {
    #[inline(always)]
    fn load_xyz(self, values: &[[f32; 3]]) -> Xyz<Self> {
        let (packed, [x, y, z]) = (load_packed(self, values), &const { picks(false) });
        [permute_48(self, packed, x), permute_48(self, packed, y), permute_48(self, packed, z)]
    }

    #[inline(always)]
    fn store_xyz(self, xyz: Xyz<Self>, values: &mut [[f32; 3]]) {
        let [a, b, c] = &const { picks(true) };
        store_packed::<Self>(
            [permute_48(self, xyz, a), permute_48(self, xyz, b), permute_48(self, xyz, c)],
            values,
        );
    }
}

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
    fn transpose_8(simd: Avx2, square: &mut [f32x8<Avx2>; BLOCK]) {
        let mut quarters = [_mm256_setzero_ps(); 8];
        for first in [0, 4] {
            let (a, b) = (square[first].into(), square[first + 1].into());
            let (c, d) = (square[first + 2].into(), square[first + 3].into());
            let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
            quarters[first] = _mm256_shuffle_ps::<0x44>(ab_low, cd_low);
            quarters[first + 1] = _mm256_shuffle_ps::<0xEE>(ab_low, cd_low);
            quarters[first + 2] = _mm256_shuffle_ps::<0x44>(ab_high, cd_high);
            quarters[first + 3] = _mm256_shuffle_ps::<0xEE>(ab_high, cd_high);
        }
        for i in 0..4 {
            square[i] = _mm256_permute2f128_ps::<0x20>(quarters[i], quarters[i + 4]).simd_into(simd);
            square[i + 4] = _mm256_permute2f128_ps::<0x31>(quarters[i], quarters[i + 4]).simd_into(simd);
        }
    }
);

impl Lanes for Avx2 {
    #[inline(always)]
    fn load_xyz(self, values: &[[f32; 3]]) -> Xyz<Self> {
        let orders = [[0, 3, 6, 1, 4, 7, 2, 5], [1, 4, 7, 2, 5, 0, 3, 6], [2, 5, 0, 3, 6, 1, 4, 7]];
        permute_each(self, exchange_thirds(self, load_packed(self, values)), orders)
    }

    #[inline(always)]
    fn store_xyz(self, xyz: Xyz<Self>, values: &mut [[f32; 3]]) {
        let orders = [[0, 3, 6, 1, 4, 7, 2, 5], [5, 0, 3, 6, 1, 4, 7, 2], [2, 5, 0, 3, 6, 1, 4, 7]];
        store_packed::<Self>(exchange_thirds(self, permute_each(self, xyz, orders)), values);
    }

    #[inline(always)]
    fn transpose(self, mut square: [f32x8<Self>; BLOCK]) -> [f32x8<Self>; BLOCK] {
        transpose_8(self, &mut square);
        square
    }
}
