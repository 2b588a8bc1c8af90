//! Adds the active targets to a mesh, one cache-sized tile at a time.

use std::iter::Peekable;

use super::deltas::{Deltas, ROWS_IN_TILE, TILE, Tile};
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

type Sums = [Row; ROWS_IN_TILE];

impl Kernel for Sum<'_> {
    fn run<S: Lanes>(self, simd: S) {
        let Self { targets, active, first, vertices, token } = self;
        let mut spare = None;
        for (first, Vertices { points, normals, tangents, .. }) in vertices.pieces(first, TILE) {
            let tiles = |deltas: fn(&PackedTarget) -> &Deltas| {
                let tile = move |&(target, weight): &(usize, f32)| {
                    Some((deltas(&targets[target]).tile(first / TILE)?, weight))
                };
                active.iter().filter_map(tile).peekable()
            };
            let mut moves = tiles(|target| &target.points);
            let points = match moves.peek() {
                Some(_) => summed(simd, moves, first, points, &mut spare, token),
                None => points,
            };
            pass_through(points.into(), &token);

            let Some(normals) = normals else { continue };
            let mut turns = tiles(|target| &target.normals);
            if turns.peek().is_some() {
                let normals = summed(simd, turns, first, normals, &mut spare, token);
                sweep(Normalise, 0, Vertices::new(normals, tangents, None), &token);
            } else {
                pass_through(Vertices::new(normals, tangents, None), &token);
            }
        }
    }
}

/// Returns `buffer`, whose input is now the sum of its old one and the `tiles`.
///
/// Adding across cache lines takes twice as long, so the sums are formed in `spare` unless the output is an aligned tile.
fn summed<'a, 'b, S: Lanes>(
    simd: S,
    mut tiles: Peekable<impl Iterator<Item = (Tile<'b>, f32)>>,
    first: usize,
    mut buffer: Buffer<'a>,
    spare: &'a mut Option<Sums>,
    token: Token,
) -> Buffer<'a> {
    let mut add_to = |sums: &mut Sums| {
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
        )
    };
    if aligned_tile(&mut buffer).is_some() {
        pass_through(buffer.lend().into(), &token);
        aligned_tile(&mut buffer).into_iter().for_each(add_to);
        return buffer;
    }
    let (sums, part) = (spare.get_or_insert_with(|| [Row::default(); ROWS_IN_TILE]), first % TILE);
    let part = part..part + buffer.output_len();
    pass_through(buffer.writing(&mut bytemuck::cast_slice_mut(sums)[part.clone()]).into(), &token);
    add_to(sums);
    buffer.reading(&bytemuck::cast_slice(sums)[part])
}

fn aligned_tile<'a>(buffer: &'a mut Buffer) -> Option<&'a mut Sums> {
    bytemuck::try_cast_slice_mut::<_, Row>(buffer.packed_output()?).ok()?.try_into().ok()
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
