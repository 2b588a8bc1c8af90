//! Adds the active targets to a mesh, one cache-sized tile at a time.

use super::deltas::{Deltas, ROWS_IN_TILE, TILE};
use crate::batch::{Batch, Deformer, Group, NORMALS, POINTS, across};
use crate::buffer::{Buffer, Vertices};
use crate::dispatch::{self, Executor, Kernel, Token};
use crate::simd::vector::unit_or;
use crate::simd::{Lanes, Row};
use crate::sweep::{pass_through, sweep};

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
    vertices: Vertices,
    executor: &dyn Executor,
) {
    let work: usize = active.iter().map(|&(target, _)| targets[target].points.len()).sum();
    let parallel = vertices.len() > PIECE && work >= MIN_WORK_FOR_THREADS;
    let (pieces, token) = (vertices.pieces(first, PIECE), executor.token());
    dispatch::run(
        executor,
        pieces.map(|(first, vertices)| Sum { targets, active, first, vertices, token }),
        parallel,
    );
}

/// Whether any of the `active` targets changes the [`TILE`] that holds `vertex`.
pub fn touches(targets: &[PackedTarget], active: &[(usize, f32)], vertex: usize) -> bool {
    let mut deltas =
        active.iter().flat_map(|&(target, _)| [&targets[target].points, &targets[target].normals]);
    deltas.any(|deltas| deltas.tile(vertex / TILE).is_some())
}

struct Sum<'a> {
    targets: &'a [PackedTarget],
    active: &'a [(usize, f32)],
    first: usize,
    vertices: Vertices<'a>,
    token: Token,
}

impl Kernel for Sum<'_> {
    fn run<S: Lanes>(self, simd: S) {
        let Self { targets, active, first, vertices, token } = self;
        // The sums are formed in an aligned copy, since adding across the cache lines of a host's unaligned buffer
        // takes twice as long.
        let mut sums = [Row::default(); ROWS_IN_TILE];
        for (first, Vertices { points, normals, tangents, .. }) in vertices.pieces(first, TILE) {
            let part = first % TILE..first % TILE + points.output_len();
            let sum = |buffer: &Buffer, are_normals: bool, sums: &mut [Row; ROWS_IN_TILE]| {
                let tiles = active.iter().filter_map(|&(target, weight)| {
                    let PackedTarget { points, normals } = &targets[target];
                    Some((if are_normals { normals } else { points }.tile(first / TILE)?, weight))
                });
                let mut tiles = tiles.peekable();
                if tiles.peek().is_none() {
                    return false;
                }
                pass_through(
                    buffer.writing(&mut bytemuck::cast_slice_mut(sums)[part.clone()]).into(),
                    &token,
                );
                simd.vectorize(
                    #[inline(always)]
                    || {
                        while let Some((tile, weight)) = tiles.next() {
                            if let Some((next, _)) = tiles.peek() {
                                next.prefetch(simd);
                            }
                            tile.add(simd, weight, sums);
                        }
                    },
                );
                true
            };
            match sum(&points, false, &mut sums) {
                true => {
                    pass_through(points.reading(&bytemuck::cast_slice(&sums)[part.clone()]).into(), &token)
                }
                false => pass_through(points.into(), &token),
            }
            let Some(normals) = normals else { continue };
            if sum(&normals, true, &mut sums) {
                let summed = normals.reading(&bytemuck::cast_slice(&sums)[part.clone()]);
                sweep(Normalise, 0, Vertices::new(summed, tangents, None), &token);
            } else {
                pass_through(Vertices::new(normals, tangents, None), &token);
            }
        }
    }
}

/// Makes normals and tangents orthonormal. The sweep is given them in place of points and normals.
#[derive(Clone, Copy)]
struct Normalise;

impl Deformer for Normalise {
    const KINDS: [usize; 2] = [POINTS, NORMALS];

    #[inline(always)]
    fn deform<S: Lanes, const KINDS: usize, const PACKED: bool>(&self, mut batch: Batch<S, KINDS, PACKED>) {
        for group in 0..S::TOGETHER {
            let input = batch.load(group);
            let point = unit_or::<S>(input.point, input.point);
            batch.store(group, Group { point, normal: across::<S>(point, input.normal), ..input });
        }
    }
}
