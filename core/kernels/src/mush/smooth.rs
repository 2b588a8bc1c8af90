//! Laplacian smoothing of two meshes at once: one register holds a vertex of each.
//!
//! Each iteration is a Jacobi step, `p' = (1 − strength) · p + strength · mean(neighbours)`.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use crate::dispatch::{self, Executor, Kernel};
use crate::simd::Lanes;

/// The vertices whose sums are formed side by side. More hide the latency of addition better, but each is padded to
/// the largest valence among them.
const BUNDLE: usize = 4;
/// The bundles that a thread takes at a time. Fewer balance the threads better, and more cost less to hand out.
const PIECE: usize = 2048;
/// Smaller meshes stay on one thread, because synchronising after every iteration would cost more than it saves.
const MIN_VERTICES_FOR_THREADS: usize = 30_000;

/// One vertex in both meshes: its undeformed position in numbers 0 to 2, and its deformed one in 4 to 6.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(32))]
pub struct Cell(pub [f32; 8]);

impl Cell {
    #[inline(always)]
    pub(super) fn load<S: Lanes>(&self, simd: S) -> f32x8<S> {
        f32x8::simd_from(simd, self.0)
    }
}

#[derive(Debug, Clone)]
struct Bundle {
    /// For each vertex, the weight of one neighbour: the strength divided by the valence.
    neighbour_weights: [f32; BUNDLE],
    /// For each vertex, the weight of its own position.
    own_weights: [f32; BUNDLE],
    rows: std::ops::Range<u32>,
}

/// A mesh's adjacency, packed for smoothing.
#[derive(Debug, Clone)]
pub struct Smoother {
    bundles: Vec<Bundle>,
    /// A neighbour for each vertex of a bundle. Vertices of lower valence are padded with the last cell, which is zero.
    rows: Vec<[u32; BUNDLE]>,
    iterations: u32,
}

impl Smoother {
    /// `neighbours` has a list for each vertex. A vertex with an empty list does not move.
    pub fn new(neighbours: &[&[u32]], iterations: u32, strength: f32) -> Self {
        let count = neighbours.len();
        let zero = count.next_multiple_of(BUNDLE) as u32;
        let mut rows = Vec::new();
        let bundles = (0..count).step_by(BUNDLE).map(|first| {
            let rings: [&[u32]; BUNDLE] =
                std::array::from_fn(|lane| neighbours.get(first + lane).copied().unwrap_or_default());
            let (start, depth) = (rows.len(), rings.iter().map(|ring| ring.len()).max().unwrap_or(0));
            rows.extend((0..depth).map(|row| rings.map(|ring| ring.get(row).copied().unwrap_or(zero))));
            Bundle {
                neighbour_weights: rings.map(|ring| strength / ring.len().max(1) as f32),
                own_weights: rings.map(|ring| if ring.is_empty() { 1.0 } else { 1.0 - strength }),
                rows: start as u32..rows.len() as u32,
            }
        });
        Self { bundles: bundles.collect(), rows, iterations: if strength > 0.0 { iterations } else { 0 } }
    }

    /// Whether smoothing moves no vertex.
    pub fn is_idle(&self) -> bool {
        self.iterations == 0 || self.rows.is_empty()
    }

    /// The length of each of the two buffers of [`Self::cells`].
    pub fn cell_count(&self) -> usize {
        self.bundles.len() * BUNDLE + 1
    }

    /// Working memory for [`Self::run`].
    pub fn cells(&self) -> [Vec<Cell>; 2] {
        [(); 2].map(|()| vec![Cell::default(); self.cell_count()])
    }

    /// Smooths the mesh `before` and `after` its deformation. Every instruction set gives the same bits.
    pub fn run<'a>(
        &self,
        before: &[[f32; 3]],
        after: &[[f32; 3]],
        [first, second]: &'a mut [Vec<Cell>; 2],
        executor: &dyn Executor,
    ) -> &'a [Cell] {
        let (mut from, mut to) = (&mut first[..], &mut second[..]);
        let parallel = before.len() >= MIN_VERTICES_FOR_THREADS;
        let size = PIECE * BUNDLE;
        let pieces = from.chunks_mut(size).zip(before.chunks(size).zip(after.chunks(size)));
        dispatch::run(
            executor,
            pieces.map(|(cells, (before, after))| Pair { before, after, cells }),
            parallel,
        );
        for _ in 0..self.iterations {
            let pieces = self.bundles.chunks(PIECE).zip(to.chunks_mut(size)).zip(from.chunks(size));
            let iterate = |((bundles, to), own)| Iteration { bundles, rows: &self.rows, from, own, to };
            dispatch::run(executor, pieces.map(iterate), parallel);
            std::mem::swap(&mut from, &mut to);
        }
        from
    }
}

struct Pair<'a> {
    before: &'a [[f32; 3]],
    after: &'a [[f32; 3]],
    cells: &'a mut [Cell],
}

impl Kernel for Pair<'_> {
    fn run<S: Lanes>(self, _: S) {
        for ((cell, before), after) in self.cells.iter_mut().zip(self.before).zip(self.after) {
            cell.0[..3].copy_from_slice(before);
            cell.0[4..7].copy_from_slice(after);
        }
    }
}

struct Iteration<'a> {
    bundles: &'a [Bundle],
    rows: &'a [[u32; BUNDLE]],
    from: &'a [Cell],
    /// The part of `from` that `to` replaces.
    own: &'a [Cell],
    to: &'a mut [Cell],
}

impl Kernel for Iteration<'_> {
    fn run<S: Lanes>(self, simd: S) {
        let Self { bundles, rows, from, own, to } = self;
        simd.vectorize(
            #[inline(always)]
            move || {
                let cells = own.as_chunks::<BUNDLE>().0.iter().zip(to.as_chunks_mut::<BUNDLE>().0);
                for (bundle, (own, to)) in bundles.iter().zip(cells) {
                    let mut sums = [f32x8::splat(simd, 0.0); BUNDLE];
                    for row in &rows[bundle.rows.start as usize..bundle.rows.end as usize] {
                        for lane in 0..BUNDLE {
                            sums[lane] += from[row[lane] as usize].load(simd);
                        }
                    }
                    for lane in 0..BUNDLE {
                        let kept = own[lane].load(simd) * bundle.own_weights[lane];
                        to[lane].0 = (kept + sums[lane] * bundle.neighbour_weights[lane]).into();
                    }
                }
            },
        );
    }
}
