//! The dense part of a step: minimises `½ xᵀKx − rᵀx`, where all but the first few `x` are 0 or more.
//!
//! The free unknowns are eliminated once. Each of the others then enters or leaves by one sweep of
//! what remains (principal pivoting), without refactoring.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f64x8, prelude::*};

pub(super) const LANES: usize = 8;

/// Eight consecutive numbers of a row, on one cache line.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Chunk(pub [f64; LANES]);

impl Chunk {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }
}

#[derive(Debug, Clone)]
pub(super) struct Tableau {
    /// `K` in strips of eight columns, so that an update runs down each strip with its source in a register.
    strips: Vec<Chunk>,
    size: usize,
    /// `r` before a solve, and `x` after it.
    pub values: Vec<f64>,
    /// Which bounded unknowns are above zero. Before a solve it is a guess.
    pub positive: Vec<bool>,
    /// A lower bound on each row's pivot in exact arithmetic. Pivots that rounding made smaller are raised to it.
    pub floors: Vec<f64>,
    /// The pivot's row, which by symmetry is also its column.
    source: Vec<Chunk>,
    /// The chunks that have been updated, as a measure of work.
    pub updates: usize,
}

impl Tableau {
    pub fn new(capacity: usize) -> Self {
        let width = capacity.div_ceil(LANES);
        Self {
            strips: vec![Chunk::default(); capacity * width],
            size: 0,
            values: vec![0.0; capacity],
            positive: vec![false; capacity],
            floors: vec![0.0; capacity],
            source: vec![Chunk::default(); width],
            updates: 0,
        }
    }

    /// Makes `K` a zero matrix of this size.
    #[inline(always)]
    pub fn reset(&mut self, size: usize) {
        self.size = size;
        self.strips[..size * size.div_ceil(LANES)].fill(Chunk::default());
    }

    /// Eight columns of `K`, row by row.
    #[inline(always)]
    pub fn strip(&mut self, strip: usize) -> &mut [Chunk] {
        &mut self.strips[strip * self.size..][..self.size]
    }

    #[inline(always)]
    pub fn diagonal(&mut self, index: usize) -> &mut f64 {
        &mut self.strips[index / LANES * self.size + index].0[index % LANES]
    }

    /// Solves, with the first `free` unknowns unbounded.
    #[inline(always)]
    pub fn solve<S: Simd>(&mut self, simd: S, free: usize) {
        for pivot in 0..free {
            let reciprocal = self.diagonal(pivot).max(self.floors[pivot]).recip();
            self.load_source(pivot, pivot + 1);
            self.update(simd, pivot + 1, reciprocal, self.values[pivot]);
            self.floors[pivot] = reciprocal;
        }
        for unknown in free..self.size {
            if std::mem::take(&mut self.positive[unknown]) {
                self.exchange(simd, free, unknown);
            }
        }
        // Cycling is possible in theory; the caller's line search copes with a rough answer.
        for _ in 0..3 * (self.size - free) {
            let Some(unknown) = self.most_violated(free) else { break };
            self.exchange(simd, free, unknown);
        }
        for unknown in (0..self.size).rev() {
            let value = match unknown < free {
                true => self.values[unknown] * self.floors[unknown],
                false => self.values[unknown].max(0.0) * f64::from(self.positive[unknown]),
            };
            self.values[unknown] = value;
            if value != 0.0 {
                let column = &self.strips[unknown / LANES * self.size..];
                for (earlier, row) in self.values[..unknown.min(free)].iter_mut().zip(column) {
                    *earlier -= row.0[unknown % LANES] * value;
                }
            }
        }
    }

    #[inline(always)]
    fn load_source(&mut self, pivot: usize, from: usize) {
        for strip in from / LANES..self.size.div_ceil(LANES) {
            self.source[strip] = self.strips[strip * self.size + pivot];
        }
    }

    /// `K −= source · sourceᵀ · reciprocal`, and likewise `values`, in the rows and columns from `from` on.
    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, from: usize, reciprocal: f64, value: f64) {
        let size = self.size;
        let factors = &bytemuck::cast_slice::<_, f64>(&self.source)[from..size];
        for strip in from / LANES..size.div_ceil(LANES) {
            // Rows that share no joint have zeros here, which keeps separate limbs from costing the cube of their number.
            if self.source[strip].0.iter().fold(0, |bits, value| bits | value.to_bits()) == 0 {
                continue;
            }
            self.updates += size - from;
            let scaled = self.source[strip].load(simd) * -reciprocal;
            for (row, &factor) in self.strips[strip * size..][from..size].iter_mut().zip(factors) {
                scaled.mul_add(factor, row.load(simd)).store_array(&mut row.0);
            }
        }
        for (other, factor) in self.values[from..size].iter_mut().zip(factors) {
            *other -= factor * (value * reciprocal);
        }
    }

    /// Swaps the roles of a bounded unknown and its slack, by the symmetric sweep operator or its inverse.
    ///
    /// `values` then holds `x` where it is positive and `r − Kx` elsewhere.
    #[inline(always)]
    fn exchange<S: Simd>(&mut self, simd: S, free: usize, pivot: usize) {
        let (sign, floor) =
            if self.positive[pivot] { (-1.0, f64::MIN_POSITIVE) } else { (1.0, self.floors[pivot]) };
        let diagonal = sign * (sign * *self.diagonal(pivot)).max(floor);
        let (reciprocal, value) = (diagonal.recip(), self.values[pivot]);
        self.load_source(pivot, free);
        // With this in the source, the same update also scales the pivot's own row and column.
        self.source[pivot / LANES].0[pivot % LANES] = diagonal - sign;
        self.update(simd, free, reciprocal, value);
        *self.diagonal(pivot) = -reciprocal;
        self.values[pivot] = sign * value * reciprocal;
        self.positive[pivot] ^= true;
    }

    /// The unknown to exchange next: the most negative if there is any, else the one whose row is most violated.
    #[inline(always)]
    fn most_violated(&self, free: usize) -> Option<usize> {
        // The first ranks a negative unknown above any violated row. Below the second, a violation is rounding.
        const NEGATIVE_FIRST: f64 = -1e30;
        const TOLERANCE: f64 = 1e-10;
        let (mut worst, mut chosen) = (TOLERANCE, None);
        for (unknown, (value, &positive)) in
            (free..self.size).zip(self.values[free..].iter().zip(&self.positive[free..]))
        {
            let violation = value * if positive { NEGATIVE_FIRST } else { 1.0 };
            if violation > worst {
                (worst, chosen) = (violation, Some(unknown));
            }
        }
        chosen
    }
}
