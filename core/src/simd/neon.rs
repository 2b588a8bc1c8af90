#![expect(unsafe_code, reason = "NEON's interleaving loads and stores take pointers")]

use std::arch::aarch64::{float32x4x3_t, vld3q_f32, vst3q_f32};

use fearless_simd::Neon;
use fearless_simd::prelude::*;

use super::Lanes;
use super::vector::Xyz;

impl Lanes for Neon {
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
