//! Adds the active targets to a mesh, one cache-sized tile at a time.

use super::deltas::{Deltas, ROWS_IN_TILE, TILE};
use crate::buffer::{Buffer, Vertices};
use crate::dispatch::{self, Executor, Kernel};
use crate::simd::vector::unit_or;
use crate::simd::{Lanes, Row};
use crate::sweep::{Batch, Deformer, Group, sweep};

/// The vertices that a thread takes at a time. Fewer balance the threads better, and more take the queue's lock less
/// often.
const PIECE: usize = 8 * TILE;
/// In units of [`Deltas::len`]. With less work than this, waking the pool costs more than it saves.
const MIN_WORK_FOR_THREADS: usize = 50_000;

/// The deltas of one target.
#[derive(Debug, Clone)]
pub struct PackedTarget {
    points: Deltas,
    normals: Deltas,
}

impl PackedTarget {
    /// Packs a delta for each of `vertices`, whose repeats add up. `normal_deltas` may be empty.
    pub fn new(vertices: &[u32], point_deltas: &[[f32; 3]], normal_deltas: &[[f32; 3]]) -> Self {
        Self { points: Deltas::new(vertices, point_deltas), normals: Deltas::new(vertices, normal_deltas) }
    }
}

/// Adds targets to the vertices from `first` on. `active` has the index and the weight of each one to add.
pub fn add(
    targets: &[PackedTarget],
    active: &[(usize, f32)],
    first: usize,
    mut vertices: Vertices,
    executor: &dyn Executor,
) {
    let work: usize = active.iter().map(|&(target, _)| targets[target].points.len()).sum();
    let parallel = vertices.len() > PIECE && work >= MIN_WORK_FOR_THREADS;
    let pieces = vertices.lend().pieces(first, PIECE);
    dispatch::run(
        executor,
        pieces.map(|(first, vertices)| Sum { targets, active, first, vertices }),
        parallel,
    );

    if let Some(normals) = vertices.normals
        && active.iter().any(|&(target, _)| targets[target].normals.len() > 0)
    {
        sweep(Normalise, 0, Buffer::in_place(normals.output).into(), executor);
    }
}

struct Sum<'a> {
    targets: &'a [PackedTarget],
    active: &'a [(usize, f32)],
    first: usize,
    vertices: Vertices<'a>,
}

impl Kernel for Sum<'_> {
    fn run<S: Lanes>(self, simd: S) {
        let Self { targets, active, first, vertices } = self;
        // The sums are formed in an aligned copy, since adding across the cache lines of a host's unaligned buffer
        // takes twice as long.
        let mut sums = [Row::default(); ROWS_IN_TILE];
        for (first, Vertices { points, normals }) in vertices.pieces(first, TILE) {
            for (buffer, are_normals) in
                std::iter::once((points, false)).chain(normals.map(|normals| (normals, true)))
            {
                let part = first % TILE..first % TILE + buffer.output.len();
                bytemuck::cast_slice_mut(&mut sums)[part.clone()].copy_from_slice(buffer.source());
                simd.vectorize(
                    #[inline(always)]
                    || {
                        let mut tiles = active
                            .iter()
                            .filter_map(|&(target, weight)| {
                                let deltas = if are_normals {
                                    &targets[target].normals
                                } else {
                                    &targets[target].points
                                };
                                Some((deltas.tile(first / TILE)?, weight))
                            })
                            .peekable();
                        while let Some((tile, weight)) = tiles.next() {
                            if let Some((next, _)) = tiles.peek() {
                                next.prefetch(simd);
                            }
                            tile.add(simd, weight, &mut sums);
                        }
                    },
                );
                buffer.output.copy_from_slice(&bytemuck::cast_slice(&sums)[part]);
            }
        }
    }
}

/// Normalises vectors. The sweep is given the normals in place of points.
#[derive(Clone, Copy)]
struct Normalise;

impl Deformer for Normalise {
    const TAKES_NORMALS: bool = false;

    #[inline(always)]
    fn deform<S: Lanes, const NORMALS: bool>(&self, mut batch: Batch<S, NORMALS>) {
        for group in 0..S::TOGETHER {
            let input = batch.load(group);
            batch.store(group, Group { point: unit_or::<S>(input.point, input.point), ..input });
        }
    }
}
