//! What AVX2 and AVX-512 share: loads, stores and cache hints.

#![expect(unsafe_code, reason = "cache hints and streaming stores take pointers")]

use std::arch::asm;
use std::arch::x86_64::{__m256, _MM_HINT_T0, _mm_prefetch, _mm_sfence, _mm256_stream_ps};

use fearless_simd::prelude::*;

use crate::simd::{Lanes, PREFETCH_DISTANCE, Row, Xyz};

/// The methods of [`Lanes`] that differ only in the shuffles of the module that they are in.
macro_rules! memory_hints {
    () => {
        const STREAMS: bool = true;

        #[inline(always)]
        fn store_xyz(self, xyz: Xyz<Self>, values: &mut [[f32; 3]]) {
            super::memory::store_packed::<Self>(pack(self, xyz), values);
        }

        #[inline(always)]
        fn transpose_quads(self, rows: [Self::f32s; 4]) -> [Self::f32s; 4] {
            transpose_quads(self, rows)
        }

        #[inline(always)]
        fn splat_in_quads(self, register: Self::f32s) -> Xyz<Self> {
            splat_in_quads(self, register)
        }

        #[expect(unsafe_code, reason = "non-temporal stores need AVX")]
        fn stream(self, from: &[f32], to: &mut [f32]) {
            // SAFETY: a value of this type exists only on a processor that has AVX, which is all that `stream` needs.
            unsafe { super::memory::stream(from, to) }
        }

        #[inline(always)]
        fn finish_streaming(self) {
            super::memory::finish_streaming();
        }

        #[inline(always)]
        fn prefetch_beyond<T>(self, place: *const T) {
            super::memory::prefetch_beyond(place.cast());
        }

        #[inline(always)]
        fn in_register(self, row: &crate::simd::Row) -> &crate::simd::Row {
            super::memory::in_register(row)
        }
    };
}
pub(super) use memory_hints;

/// Three registers of packed values, as they lie in memory.
#[inline(always)]
pub(super) fn load_packed<S: Lanes>(simd: S, values: &[[f32; 3]]) -> Xyz<S> {
    let numbers = values[..S::WIDTH].as_flattened();
    [simd.load(numbers), simd.load(&numbers[S::WIDTH..]), simd.load(&numbers[2 * S::WIDTH..])]
}

#[inline(always)]
pub(super) fn store_packed<S: Lanes>(packed: Xyz<S>, values: &mut [[f32; 3]]) {
    let numbers = values[..S::WIDTH].as_flattened_mut();
    for (index, register) in packed.iter().enumerate() {
        register.store_slice(&mut numbers[index * S::WIDTH..][..S::WIDTH]);
    }
}

#[target_feature(enable = "avx")]
pub(super) fn stream(from: &[f32], to: &mut [f32]) {
    let (head, lines, tail) = bytemuck::pod_align_to_mut::<_, Row>(to);
    let (from_head, from) = from.split_at(head.len());
    let (from_lines, from_tail) = from.split_at(from.len() - tail.len());
    for (place, &eight) in
        bytemuck::cast_slice_mut::<_, __m256>(lines).iter_mut().zip(from_lines.as_chunks::<8>().0)
    {
        // SAFETY: `place` is aligned and ours, and the caller fences before it is used again.
        unsafe { _mm256_stream_ps(std::ptr::from_mut(place).cast(), bytemuck::cast(eight)) };
    }
    head.copy_from_slice(from_head);
    tail.copy_from_slice(from_tail);
}

#[inline(always)]
pub(super) fn finish_streaming() {
    // SAFETY: the fence is part of SSE, which every x86-64 processor has.
    unsafe { _mm_sfence() };
}

#[inline(always)]
pub(super) fn prefetch_beyond(place: *const i8) {
    // SAFETY: every x86-64 processor has SSE, and a prefetch of any address is harmless.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(place.wrapping_add(PREFETCH_DISTANCE)) };
}

/// Left to itself the compiler addresses a row as table plus index, and Intel's cores split each multiply-add
/// with such an operand in two.
#[inline(always)]
pub(super) fn in_register(row: &Row) -> &Row {
    let mut address = std::ptr::from_ref(row).expose_provenance();
    // SAFETY: the assembly is empty, so the address is still that of `row`.
    unsafe {
        asm!("/* {0} */", inout(reg) address, options(pure, nomem, nostack, preserves_flags));
        &*std::ptr::with_exposed_provenance(address)
    }
}
