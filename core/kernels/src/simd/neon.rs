//! The operations that NEON has instructions of its own for.

#![expect(unsafe_code, reason = "NEON's interleaving loads and stores take pointers")]

use std::arch::aarch64::*;

use fearless_simd::prelude::*;
use fearless_simd::{Neon, f32x4, kernel};

use super::fixed::spread;
use super::{FixedRow, Lanes, Xyz};

kernel!(
    #[inline(always)]
    fn widen(simd: Neon, bytes: [u8; 16], indices: [u8; 16]) -> f32x4<Neon> {
        vcvtq_f32_s32(vreinterpretq_s32_u8(vqtbl1q_u8(bytemuck::cast(bytes), bytemuck::cast(indices))))
            .simd_into(simd)
    }
);

impl Lanes for Neon {
    super::lanes::one_quad!();

    #[inline(always)]
    fn load_fixed(self, row: &FixedRow, first_lane: usize) -> f32x4<Self> {
        // The last four integers are the end of the last sixteen bytes.
        let (start, indices) =
            if first_lane < 12 { (3 * first_lane, const { spread(0) }) } else { (32, const { spread(4) }) };
        widen(self, bytemuck::pod_read_unaligned(&row.bytes()[start..start + 16]), indices)
    }

    #[inline(always)]
    fn load_xyz(self, values: &[[f32; 3]]) -> Xyz<Self> {
        // SAFETY: `self` proves NEON, and the slice holds the twelve numbers that are read.
        let float32x4x3_t(x, y, z) = unsafe { vld3q_f32(values[..4].as_ptr().cast()) };
        [x.simd_into(self), y.simd_into(self), z.simd_into(self)]
    }

    #[inline(always)]
    fn store_xyz(self, [x, y, z]: Xyz<Self>, values: &mut [[f32; 3]]) {
        let xyz = float32x4x3_t(x.into(), y.into(), z.into());
        // SAFETY: `self` proves NEON, and the slice holds the twelve numbers that are written.
        unsafe { vst3q_f32(values[..4].as_mut_ptr().cast(), xyz) }
    }
}
