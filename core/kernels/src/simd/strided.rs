//! Loads and stores of elements that lie any number of bytes apart. Each element travels as a quad of four lanes, and
//! a transposition within the quads turns four registers of elements into one for each of their numbers.

#![expect(unsafe_code, reason = "the elements are not next to each other, so no slice holds them")]

use fearless_simd::f32x4;
use fearless_simd::prelude::*;

use super::lanes::{Lanes, Xyz};

/// The stride of Maya's points.
const WIDE: usize = size_of::<[f64; 4]>();

/// The four numbers of each element that `quad` gives.
#[inline(always)]
pub(crate) fn gather<S: Lanes>(simd: S, quad: impl Fn(usize) -> [f32; 4]) -> [S::f32s; 4] {
    let mut registers = [simd.splat(0.0); 4];
    for (first, register) in registers.iter_mut().enumerate() {
        *register = simd.join_quads(
            #[inline(always)]
            |index| quad(4 * index + first).simd_into(simd),
        );
    }
    simd.transpose_quads(registers)
}

/// Calls `put` with the index and the four numbers of each element.
#[inline(always)]
pub(crate) fn scatter<S: Lanes>(simd: S, numbers: [S::f32s; 4], mut put: impl FnMut(usize, f32x4<S>)) {
    let [a, b, c, d] = simd.transpose_quads(numbers);
    let quads = [simd.quads(a), simd.quads(b), simd.quads(c), simd.quads(d)];
    for index in 0..S::WIDTH {
        put(index, quads[index % 4][index / 4]);
    }
}

/// # Safety
/// A register of aligned elements must be readable from `first` on, and one number after each.
#[inline(always)]
pub(crate) unsafe fn gather_xyz<S: Lanes>(
    simd: S,
    first: *const u8,
    stride: usize,
    is_double: bool,
) -> Xyz<S> {
    if is_double && stride == WIDE {
        // SAFETY: the caller promises these elements and the number after each.
        if let Some(xyz) = unsafe { simd.load_wide(first.cast()) } {
            return xyz;
        }
    }
    // SAFETY: the caller promises the four numbers. The last may be padding, and is never looked at.
    let [x, y, z, _] = unsafe {
        if is_double {
            gather(
                simd,
                #[inline(always)]
                |index| simd.narrow_quad(first.add(index * stride).cast::<[f64; 4]>().read()),
            )
        } else {
            gather(
                simd,
                #[inline(always)]
                |index| first.add(index * stride).cast::<[f32; 4]>().read(),
            )
        }
    };
    [x, y, z]
}

/// # Safety
/// A register of aligned elements must be writable from `first` on.
#[inline(always)]
pub(crate) unsafe fn scatter_xyz<S: Lanes>(
    simd: S,
    [x, y, z]: Xyz<S>,
    first: *mut u8,
    stride: usize,
    is_double: bool,
) {
    // SAFETY: the caller promises each element, and only its three numbers are borrowed.
    unsafe {
        if is_double && stride == WIDE && simd.store_wide([x, y, z], first.cast()) {
            return;
        }
        if is_double {
            scatter(
                simd,
                [x, y, z, z],
                #[inline(always)]
                |index, quad| simd.store_three_doubles(quad, &mut *first.add(index * stride).cast()),
            );
        } else {
            scatter(
                simd,
                [x, y, z, z],
                #[inline(always)]
                |index, quad| simd.store_three(quad, &mut *first.add(index * stride).cast()),
            );
        }
    }
}

/// # Safety
/// A register of aligned elements of six floats must be writable from `first` on.
#[inline(always)]
pub(crate) unsafe fn scatter_six<S: Lanes>(
    simd: S,
    [[x, y, z], [u, v, w]]: [Xyz<S>; 2],
    first: *mut u8,
    stride: usize,
) {
    // Two quads that overlap.
    for (numbers, offset) in [([x, y, z, u], 0), ([z, u, v, w], 2 * size_of::<f32>())] {
        scatter(
            simd,
            numbers,
            #[inline(always)]
            // SAFETY: the quad lies within the element.
            |index, quad| unsafe { first.add(index * stride + offset).cast::<[f32; 4]>().write(quad.into()) },
        );
    }
}
