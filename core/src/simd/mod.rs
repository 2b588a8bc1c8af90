//! Run-time choice of instruction set, and the few shuffles that are written for each.
//!
//! Kernels are generic over [`Lanes`]. All that they call is `#[inline(always)]`, closures included,
//! because a function that is left standing is compiled without the instruction set.

mod fixed;
#[cfg(target_arch = "aarch64")]
mod neon;
mod sweep;
pub(crate) mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::fmt;

use fearless_simd::prelude::*;
use fearless_simd::{Fallback, Level};

pub(crate) use fixed::FixedRow;
pub(crate) use sweep::{Deformer, Group, Step, sweep};
use vector::Xyz;

/// The lanes of the widest register.
pub(crate) const ROW: usize = 16;
/// The vertices that are packed, and swept, together.
pub(crate) const BLOCK: usize = 2 * ROW;

/// Bytes. Enough to cover the latency of the last cache.
pub(crate) const PREFETCH_DISTANCE: usize = 1024;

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

/// Sixteen numbers on a cache line of their own.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Row(pub [f32; ROW]);

/// A family of vector instructions that the kernels are built for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionSet {
    /// x86-64 with the AVX-512 of Ice Lake, Zen 4 and later.
    Avx512,
    /// x86-64 with AVX2 and FMA.
    Avx2,
    /// 64-bit ARM.
    Neon,
    /// Whatever the compiler makes of plain code. Always available.
    Portable,
}

impl InstructionSet {
    /// Those that this processor has, best first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Avx512, Self::Avx2, Self::Neon, Self::Portable]
            .into_iter()
            .filter(|&set| Token::new(set).is_some())
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Avx512 => "AVX-512",
            Self::Avx2 => "AVX2",
            Self::Neon => "NEON",
            Self::Portable => "portable",
        })
    }
}

/// Proof that the processor has an instruction set.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    Portable,
}

/// Work that can be compiled for each instruction set.
pub(crate) trait Kernel {
    fn run<S: Lanes>(self, simd: S);
}

impl Token {
    pub fn new(set: InstructionSet) -> Option<Self> {
        match (set, Level::new()) {
            #[cfg(target_arch = "x86_64")]
            (InstructionSet::Avx512, level) => level.as_avx512().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            (InstructionSet::Avx2, level) => level.as_avx2().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            (InstructionSet::Neon, level) => level.as_neon().map(Self::Neon),
            (InstructionSet::Portable, _) => Some(Self::Portable),
            _ => None,
        }
    }

    pub fn best() -> Self {
        InstructionSet::available().find_map(Self::new).unwrap_or(Self::Portable)
    }

    pub fn instruction_set(self) -> InstructionSet {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => InstructionSet::Avx512,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => InstructionSet::Avx2,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => InstructionSet::Neon,
            Self::Portable => InstructionSet::Portable,
        }
    }

    pub fn run(self, kernel: impl Kernel) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => kernel.run(simd),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => kernel.run(simd),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(simd) => kernel.run(simd),
            Self::Portable => kernel.run(Fallback::new()),
        }
    }
}

/// An instruction set, with the shuffles between packed xyz and one vertex per lane.
pub(crate) trait Lanes: Simd {
    /// Lanes per register. Divides [`ROW`].
    const WIDTH: usize = <Self::f32s as SimdBase<Self>>::LEN;

    /// Registers of vertices that are deformed at once, to share their loads: 2 if they make a [`BLOCK`].
    const TOGETHER: usize = if Self::WIDTH == ROW { 2 } else { 1 };

    /// Whether [`Self::stream`] is more than a copy.
    const STREAMS: bool = false;

    /// Reads [`Self::WIDTH`] values.
    fn load_xyz(self, values: &[[f32; 3]]) -> Xyz<Self>;

    /// Writes [`Self::WIDTH`] values.
    fn store_xyz(self, xyz: Xyz<Self>, values: &mut [[f32; 3]]);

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

    /// Each of four numbers in every lane, where shuffles can take some of the work from the load unit.
    #[inline(always)]
    fn splat_four(self, [a, b, c, d]: [f32; 4]) -> [Self::f32s; 4] {
        [self.splat(a), self.splat(b), self.splat(c), self.splat(d)]
    }

    /// Returns `row`, as a pointer whose origin the compiler cannot see.
    #[inline(always)]
    fn in_register(self, row: &Row) -> &Row {
        row
    }

    /// Copies past the caches if [`Self::STREAMS`]. [`Self::finish_streaming`] must precede any use of `to`.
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

impl Lanes for Fallback {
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
