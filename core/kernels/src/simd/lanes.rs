//! What a kernel may ask of an instruction set, and the portable way to do it.

use fearless_simd::prelude::*;
use fearless_simd::{Fallback, f32x4};

use super::fixed::FixedRow;
use super::row::{ROW, Row};

/// How many bytes ahead memory is prefetched. Less leaves the latency of the last-level cache exposed, and more
/// fetches lines beyond the end of short arrays.
pub(crate) const PREFETCH_DISTANCE: usize = 1024;

/// A register each for x, y and z.
pub(crate) type Xyz<S> = [<S as Simd>::f32s; 3];

/// Repeats `$body` for each of the [`Lanes::TOGETHER`] groups. The compiler will not unroll a large loop,
/// and would keep the groups in memory.
macro_rules! each_group {
    ($lanes:ty, $group:ident => $body:expr) => {{
        let $group = 0;
        $body;
        if <$lanes>::TOGETHER == 2 {
            let $group = 1;
            $body;
        }
    }};
}
pub(crate) use each_group;

/// An instruction set, with the shuffles between packed xyz and one vertex per lane.
pub(crate) trait Lanes: Simd {
    /// Lanes per register. Divides [`ROW`].
    const WIDTH: usize = <Self::f32s as SimdBase<Self>>::LEN;

    /// Registers of vertices that are deformed at once, to share their loads: 2 if they make a [`BLOCK`](super::BLOCK).
    const TOGETHER: usize = if Self::WIDTH == ROW { 2 } else { 1 };

    /// Whether [`Self::stream`] is more than a copy.
    const STREAMS: bool = false;

    /// Reads [`Self::WIDTH`] values.
    fn load_xyz(self, values: &[[f32; 3]]) -> Xyz<Self>;

    /// Writes [`Self::WIDTH`] values.
    fn store_xyz(self, xyz: Xyz<Self>, values: &mut [[f32; 3]]);

    /// A register of the quads that `quad` gives for 0, 1 and so on.
    fn join_quads(self, quad: impl Fn(usize) -> f32x4<Self>) -> Self::f32s;

    /// The quads of a register. Those that it lacks repeat the others.
    fn quads(self, register: Self::f32s) -> [f32x4<Self>; 4];

    /// Transposes each 4×4 square that one quad of every register makes.
    #[inline(always)]
    fn transpose_quads(self, [a, b, c, d]: [Self::f32s; 4]) -> [Self::f32s; 4] {
        const { assert!(Self::WIDTH == 4, "wider registers have shuffles of their own") };
        let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
        let ((x, y), (z, w)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
        [x, y, z, w]
    }

    /// Fills each quad with its first number, with its second, and with its third.
    #[inline(always)]
    fn splat_in_quads(self, register: Self::f32s) -> Xyz<Self> {
        const { assert!(Self::WIDTH == 4, "wider registers have shuffles of their own") };
        [self.splat(register[0]), self.splat(register[1]), self.splat(register[2])]
    }

    #[inline(always)]
    fn narrow_quad(self, [x, y, z, w]: [f64; 4]) -> [f32; 4] {
        [x as f32, y as f32, z as f32, w as f32]
    }

    #[inline(always)]
    fn store_three(self, quad: f32x4<Self>, place: &mut [f32; 3]) {
        *place = [quad[0], quad[1], quad[2]];
    }

    #[inline(always)]
    fn store_three_doubles(self, quad: f32x4<Self>, place: &mut [f64; 3]) {
        *place = [quad[0].into(), quad[1].into(), quad[2].into()];
    }

    /// Reads [`Self::WIDTH`] elements of four doubles, if there is a quicker way than one by one.
    ///
    /// # Safety
    /// They must be readable.
    #[inline(always)]
    #[expect(unsafe_code, reason = "the fourth numbers are the host's")]
    unsafe fn load_wide(self, _first: *const f64) -> Option<Xyz<Self>> {
        None
    }

    /// Likewise writes the first three numbers of each, and returns whether it did.
    ///
    /// # Safety
    /// Those must be writable.
    #[inline(always)]
    #[expect(unsafe_code, reason = "the fourth numbers are the host's")]
    unsafe fn store_wide(self, _xyz: Xyz<Self>, _first: *mut f64) -> bool {
        false
    }

    /// `1 / √x`, to within a few roundings.
    #[inline(always)]
    fn inverse_sqrt(self, x: Self::f32s) -> Self::f32s {
        x.sqrt().recip()
    }

    /// Reads [`Self::WIDTH`] integers from `first_lane` on, times [`FixedRow::GAIN`].
    #[inline(always)]
    fn load_fixed(self, row: &FixedRow, first_lane: usize) -> Self::f32s {
        Self::f32s::from_fn(self, |lane| row.get(first_lane + lane))
    }

    /// Asks for the cache line [`PREFETCH_DISTANCE`] beyond `place`. The processor's own prefetcher stops at each page.
    #[inline(always)]
    fn prefetch_beyond<T>(self, _place: *const T) {}

    /// Broadcasts each of four numbers. AVX-512 does it with shuffles, to take work off the load unit.
    #[inline(always)]
    fn splat_four(self, [a, b, c, d]: [f32; 4]) -> [Self::f32s; 4] {
        [self.splat(a), self.splat(b), self.splat(c), self.splat(d)]
    }

    /// Returns `row`. On x86 it also hides where the pointer came from, so that the compiler keeps it in one register
    /// instead of addressing the row as a table plus an index, which is slower.
    #[inline(always)]
    fn in_register(self, row: &Row) -> &Row {
        row
    }

    /// Copies with non-temporal stores, which bypass the caches, if [`Self::STREAMS`].
    /// [`Self::finish_streaming`] must be called afterwards, before `to` is read.
    fn stream(self, from: &[f32], to: &mut [f32]) {
        to.copy_from_slice(from);
    }

    #[inline(always)]
    fn finish_streaming(self) {}

    #[inline(always)]
    fn splat(self, value: f32) -> Self::f32s {
        Self::f32s::splat(self, value)
    }

    /// Reads the first [`Self::WIDTH`] numbers.
    #[inline(always)]
    fn load(self, numbers: &[f32]) -> Self::f32s {
        Self::f32s::from_slice(self, &numbers[..Self::WIDTH])
    }

    /// Transposes the square made by the first [`Self::WIDTH`] registers.
    #[inline(always)]
    fn transpose(self, mut square: [Self::f32s; ROW]) -> [Self::f32s; ROW] {
        // Each perfect shuffle rotates the bits of an element's index by one.
        for _ in 0..Self::WIDTH.ilog2() {
            let before = square;
            for i in 0..Self::WIDTH / 2 {
                (square[2 * i], square[2 * i + 1]) = before[i].interleave(before[i + Self::WIDTH / 2]);
            }
        }
        square
    }
}

/// The methods of [`Lanes`] for registers that are one quad wide.
macro_rules! one_quad {
    () => {
        #[inline(always)]
        fn join_quads(self, quad: impl Fn(usize) -> f32x4<Self>) -> f32x4<Self> {
            quad(0)
        }

        #[inline(always)]
        fn quads(self, register: f32x4<Self>) -> [f32x4<Self>; 4] {
            [register; 4]
        }
    };
}
#[cfg(target_arch = "aarch64")]
pub(super) use one_quad;

impl Lanes for Fallback {
    one_quad!();

    #[inline(always)]
    fn load_xyz(self, values: &[[f32; 3]]) -> Xyz<Self> {
        [0, 1, 2].map(|axis| Self::f32s::from_fn(self, |lane| values[lane][axis]))
    }

    #[inline(always)]
    fn store_xyz(self, [x, y, z]: Xyz<Self>, values: &mut [[f32; 3]]) {
        for (lane, value) in values[..Self::WIDTH].iter_mut().enumerate() {
            *value = [x[lane], y[lane], z[lane]];
        }
    }
}
