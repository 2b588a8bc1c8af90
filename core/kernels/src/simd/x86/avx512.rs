//! The shuffles for AVX-512.

#![expect(unsafe_code, reason = "masked loads and stores take pointers")]

use std::arch::x86_64::*;

use fearless_simd::prelude::*;
use fearless_simd::{Avx512, f32x4, f32x16, kernel};

use super::memory::{load_packed, memory_hints};
use crate::simd::fixed::spread;
use crate::simd::{FixedRow, Lanes, Xyz};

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

kernel!(
    #[inline(always)]
    fn widen(simd: Avx512, row: &FixedRow) -> f32x16<Avx512> {
        // SAFETY: the mask leaves out the four words beyond the row's 48 bytes, so they are not read.
        let bytes = unsafe { _mm512_maskz_loadu_epi32(0x0FFF, row.bytes().as_ptr().cast()) };
        let indices = bytemuck::cast(const { spread::<64>(0) });
        _mm512_cvtepi32_ps(_mm512_permutexvar_epi8(indices, bytes)).simd_into(simd)
    }
);

kernel!(
    #[inline(always)]
    fn estimate_inverse_sqrt(simd: Avx512, x: f32x16<Avx512>) -> f32x16<Avx512> {
        _mm512_rsqrt14_ps(x.into()).simd_into(simd)
    }
);

kernel!(
    #[inline(always)]
    fn shuffle_four(simd: Avx512, numbers: [f32; 4]) -> [f32x16<Avx512>; 4] {
        let mut all = _mm512_broadcast_f32x4(bytemuck::cast(numbers));
        // SAFETY: the assembly is empty. It keeps the compiler from turning the shuffles back into loads.
        unsafe {
            std::arch::asm!("/* {0} */", inout(zmm_reg) all, options(pure, nomem, nostack, preserves_flags))
        };
        [
            _mm512_permute_ps::<0x00>(all).simd_into(simd),
            _mm512_permute_ps::<0x55>(all).simd_into(simd),
            _mm512_permute_ps::<0xAA>(all).simd_into(simd),
            _mm512_permute_ps::<0xFF>(all).simd_into(simd),
        ]
    }
);

kernel!(
    #[inline(always)]
    fn transpose_quads(simd: Avx512, rows: [f32x16<Avx512>; 4]) -> [f32x16<Avx512>; 4] {
        let (a, b, c, d) = (rows[0].into(), rows[1].into(), rows[2].into(), rows[3].into());
        let (ab_low, ab_high) = (_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
        let (cd_low, cd_high) = (_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
        [
            _mm512_shuffle_ps::<0x44>(ab_low, cd_low).simd_into(simd),
            _mm512_shuffle_ps::<0xEE>(ab_low, cd_low).simd_into(simd),
            _mm512_shuffle_ps::<0x44>(ab_high, cd_high).simd_into(simd),
            _mm512_shuffle_ps::<0xEE>(ab_high, cd_high).simd_into(simd),
        ]
    }
);

kernel!(
    #[inline(always)]
    fn store_three(_simd: Avx512, quad: f32x4<Avx512>, place: &mut [f32; 3]) {
        // SAFETY: the mask leaves out the fourth number, which `place` lacks.
        unsafe { _mm_mask_storeu_ps(place.as_mut_ptr(), 0b111, quad.into()) }
    }
);

kernel!(
    #[inline(always)]
    fn store_three_doubles(_simd: Avx512, quad: f32x4<Avx512>, place: &mut [f64; 3]) {
        // SAFETY: the mask leaves out the fourth number, which `place` lacks.
        unsafe { _mm256_mask_storeu_pd(place.as_mut_ptr(), 0b111, _mm256_cvtps_pd(quad.into())) }
    }
);

kernel!(
    #[inline(always)]
    fn splat_in_quads(simd: Avx512, register: f32x16<Avx512>) -> Xyz<Avx512> {
        [
            _mm512_permute_ps::<0x00>(register.into()).simd_into(simd),
            _mm512_permute_ps::<0x55>(register.into()).simd_into(simd),
            _mm512_permute_ps::<0xAA>(register.into()).simd_into(simd),
        ]
    }
);

// Takes the sixteen lanes for a 4×4 square.
kernel!(
    #[inline(always)]
    fn transpose_lanes(simd: Avx512, register: f32x16<Avx512>) -> f32x16<Avx512> {
        let order = bytemuck::cast([0_u32, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]);
        _mm512_permutexvar_ps(order, register.into()).simd_into(simd)
    }
);

#[inline(always)]
fn pack(simd: Avx512, xyz: Xyz<Avx512>) -> Xyz<Avx512> {
    let [a, b, c] = &const { picks(true) };
    [permute_48(simd, xyz, a), permute_48(simd, xyz, b), permute_48(simd, xyz, c)]
}

impl Lanes for Avx512 {
    memory_hints!();

    #[inline(always)]
    fn join_quads(self, quad: impl Fn(usize) -> f32x4<Self>) -> f32x16<Self> {
        quad(0).combine(quad(1)).combine(quad(2).combine(quad(3)))
    }

    #[inline(always)]
    fn quads(self, register: f32x16<Self>) -> [f32x4<Self>; 4] {
        let (low, high) = register.split();
        let ((a, b), (c, d)) = (low.split(), high.split());
        [a, b, c, d]
    }

    #[inline(always)]
    unsafe fn load_wide(self, first: *const f64) -> Option<Xyz<Self>> {
        let mut rows = [self.splat(0.0); 4];
        // SAFETY: `self` proves AVX-512, and the caller promises the 64 doubles.
        unsafe {
            for (index, row) in rows.iter_mut().enumerate() {
                let low = _mm512_cvtpd_ps(_mm512_loadu_pd(first.add(16 * index)));
                let high = _mm512_cvtpd_ps(_mm512_loadu_pd(first.add(16 * index + 8)));
                *row = _mm512_insertf32x8::<1>(_mm512_castps256_ps512(low), high).simd_into(self);
            }
        }
        let [x, y, z, _] = transpose_quads(self, rows);
        Some([transpose_lanes(self, x), transpose_lanes(self, y), transpose_lanes(self, z)])
    }

    #[inline(always)]
    unsafe fn store_wide(self, [x, y, z]: Xyz<Self>, first: *mut f64) -> bool {
        let [x, y, z] = [transpose_lanes(self, x), transpose_lanes(self, y), transpose_lanes(self, z)];
        for (index, row) in transpose_quads(self, [x, y, z, z]).into_iter().enumerate() {
            let (low, high) = row.split();
            // SAFETY: `self` proves AVX-512, and the mask leaves out each fourth number, which the caller does not promise.
            unsafe {
                _mm512_mask_storeu_pd(first.add(16 * index), 0x77, _mm512_cvtps_pd(low.into()));
                _mm512_mask_storeu_pd(first.add(16 * index + 8), 0x77, _mm512_cvtps_pd(high.into()));
            }
        }
        true
    }

    #[inline(always)]
    fn store_three(self, quad: f32x4<Self>, place: &mut [f32; 3]) {
        store_three(self, quad, place);
    }

    #[inline(always)]
    fn store_three_doubles(self, quad: f32x4<Self>, place: &mut [f64; 3]) {
        store_three_doubles(self, quad, place);
    }

    #[inline(always)]
    fn load_xyz(self, values: &[[f32; 3]]) -> Xyz<Self> {
        let (packed, [x, y, z]) = (load_packed(self, values), &const { picks(false) });
        [permute_48(self, packed, x), permute_48(self, packed, y), permute_48(self, packed, z)]
    }

    #[inline(always)]
    fn inverse_sqrt(self, x: f32x16<Self>) -> f32x16<Self> {
        // One step of Newton's method refines the estimate's 14 bits to more than the 24 of a float.
        let estimate = estimate_inverse_sqrt(self, x);
        (x * estimate).mul_sub(estimate, 3.0) * (estimate * -0.5)
    }

    #[inline(always)]
    fn splat_four(self, numbers: [f32; 4]) -> [f32x16<Self>; 4] {
        shuffle_four(self, numbers)
    }

    #[inline(always)]
    fn load_fixed(self, row: &FixedRow, _: usize) -> f32x16<Self> {
        widen(self, row)
    }
}
