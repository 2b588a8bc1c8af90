//! The loop that carries packed vertices through a deformer, a register at a time.

use crate::buffer::{Buffer, Vertices};
use crate::dispatch::{self, Executor, Kernel};
use crate::simd::vector::unit_or;
use crate::simd::{BLOCK, Lanes, ROW, Xyz};

/// Smaller meshes stay on one thread, because waking the pool would cost more than it saves.
const MIN_VERTICES_FOR_THREADS: usize = 50_000;
/// Larger outputs would not stay in the caches anyway, so they are written with non-temporal stores, which saves
/// reading them first. Below this size the next reader would lose more than the writer gains.
const MIN_VERTICES_TO_STREAM: usize = 500_000;
/// Streamed vertices are collected this many at a time, because only whole cache lines stream well. The buffer must
/// fit the first-level cache.
const STAGE: usize = 256;
/// The vertices that a thread takes at a time, a multiple of [`BLOCK`]. Fewer balance the threads better, and more
/// take the queue's lock less often.
const PIECE: usize = 16_384;

/// One register of consecutive vertices.
#[derive(Clone, Copy)]
pub(crate) struct Group<S: Lanes> {
    pub point: Xyz<S>,
    /// Meaningless unless normals were asked for.
    pub normal: Xyz<S>,
}

/// The work on each vertex. It is `Copy`, so that the loop keeps its fields in registers.
pub(crate) trait Deformer: Copy + Send + Sync {
    /// Whether it deforms normals. If not, no loop with normals is compiled for it.
    const TAKES_NORMALS: bool = true;

    /// Loads, deforms and stores the [`Lanes::TOGETHER`] groups of `batch`. Partial blocks are padded with zeros.
    fn deform<S: Lanes, const NORMALS: bool>(&self, batch: Batch<S, NORMALS>);
}

/// The vertices that are deformed at once. A deformer loads each group only when it needs it, to save registers.
pub(crate) struct Batch<'a, S: Lanes, const NORMALS: bool> {
    pub simd: S,
    pub block: usize,
    /// The place of the first vertex in the block.
    pub lane: usize,
    points: BlockBuffer<'a>,
    normals: BlockBuffer<'a>,
    waiting: &'a mut Waiting<S>,
}

/// A normal that is not yet normalised and stored: its lane, its value, and its fallback.
type Waiting<S> = Option<(usize, Xyz<S>, Xyz<S>)>;

impl<S: Lanes, const NORMALS: bool> Batch<'_, S, NORMALS> {
    #[inline(always)]
    pub fn load(&self, group: usize) -> Group<S> {
        let lane = self.lane + group * S::WIDTH;
        let point = self.simd.load_xyz(&self.points.0.unwrap_or(self.points.1)[lane..]);
        let normal = if NORMALS {
            self.simd.load_xyz(&self.normals.0.unwrap_or(self.normals.1)[lane..])
        } else {
            point
        };
        Group { point, normal }
    }

    #[inline(always)]
    pub fn store(&mut self, group: usize, Group { point, normal }: Group<S>) {
        let lane = self.lane + group * S::WIDTH;
        self.simd.store_xyz(point, &mut self.points.1[lane..]);
        if NORMALS {
            self.simd.store_xyz(normal, &mut self.normals.1[lane..]);
        }
    }

    /// [`Self::store`], with the normal at unit length, or `fallback` where it has no direction.
    ///
    /// The normal is stored one batch late, so that the square root and the division overlap with the next batch's work.
    #[inline(always)]
    pub fn store_unit(&mut self, group: usize, Group { point, normal }: Group<S>, fallback: Xyz<S>) {
        let lane = self.lane + group * S::WIDTH;
        if NORMALS {
            store_waiting(self.simd, self.waiting.replace((lane, normal, fallback)), self.normals.1);
        }
        self.simd.store_xyz(point, &mut self.points.1[lane..]);
    }
}

#[inline(always)]
fn store_waiting<S: Lanes>(simd: S, waiting: Waiting<S>, normals: &mut Block) {
    if let Some((lane, normal, fallback)) = waiting {
        simd.store_xyz(unit_or::<S>(normal, fallback), &mut normals[lane..]);
    }
}

/// Applies `deformer` to the vertices from `first` on, whose buffers must have the same length.
pub(crate) fn sweep<D: Deformer>(deformer: D, first: usize, vertices: Vertices, executor: &dyn Executor) {
    let lead = (first.next_multiple_of(BLOCK) - first).min(vertices.len());
    let whole_blocks = (vertices.len() - lead) / BLOCK * BLOCK;
    let stream = whole_blocks >= MIN_VERTICES_TO_STREAM && vertices.points.input.is_some();
    let (head, rest) = vertices.split_at(lead);
    let (body, tail) = rest.split_at(whole_blocks);
    sweep_part_of_block(deformer, first, head, executor);
    let pieces = body.pieces(first + lead, PIECE);
    let kernels = pieces.map(|(first, vertices)| Sweep { deformer, first, stream, vertices });
    dispatch::run(executor, kernels, whole_blocks >= MIN_VERTICES_FOR_THREADS);
    sweep_part_of_block(deformer, first + lead + whole_blocks, tail, executor);
}

fn sweep_part_of_block<D: Deformer>(deformer: D, first: usize, part: Vertices, executor: &dyn Executor) {
    let lanes = first % BLOCK..first % BLOCK + part.len();
    if lanes.is_empty() {
        return;
    }
    let padded = |buffer: &Buffer| {
        let mut block = [[0.0; 3]; BLOCK];
        block[lanes.clone()].copy_from_slice(buffer.source());
        block
    };
    let (mut points, mut normals) = (padded(&part.points), part.normals.as_ref().map(padded));
    let vertices = Vertices {
        points: Buffer::in_place(&mut points),
        normals: normals.as_mut().map(|normals| Buffer::in_place(normals)),
    };
    let kernel = Sweep { deformer, first: first - lanes.start, stream: false, vertices };
    dispatch::run(executor, std::iter::once(kernel), false);
    part.points.output.copy_from_slice(&points[lanes.clone()]);
    if let Some((buffer, normals)) = part.normals.zip(normals) {
        buffer.output.copy_from_slice(&normals[lanes]);
    }
}

struct Sweep<'a, D> {
    deformer: D,
    first: usize,
    stream: bool,
    vertices: Vertices<'a>,
}

impl<D: Deformer> Kernel for Sweep<'_, D> {
    fn run<S: Lanes>(self, simd: S) {
        let Self { deformer, first, stream, vertices } = self;
        if !(stream && S::STREAMS) {
            return run_blocks(simd, deformer, first, vertices);
        }
        let (mut staged_points, mut staged_normals) = ([[0.0; 3]; STAGE], [[0.0; 3]; STAGE]);
        for (first, Vertices { points, normals }) in vertices.pieces(first, STAGE) {
            let count = points.output.len();
            let staged = Vertices {
                points: Buffer::new(points.source(), &mut staged_points[..count]),
                normals: normals
                    .as_ref()
                    .map(|normals| Buffer::new(normals.source(), &mut staged_normals[..count])),
            };
            run_blocks(simd, deformer, first, staged);
            simd.stream(staged_points[..count].as_flattened(), points.output.as_flattened_mut());
            if let Some(normals) = normals {
                simd.stream(staged_normals[..count].as_flattened(), normals.output.as_flattened_mut());
            }
        }
        simd.finish_streaming();
    }
}

#[inline(never)]
fn run_blocks<S: Lanes, D: Deformer>(
    simd: S,
    deformer: D,
    first: usize,
    Vertices { points, normals }: Vertices,
) {
    match normals {
        Some(normals) if D::TAKES_NORMALS => simd.vectorize(
            #[inline(always)]
            move || each_block::<S, D, true>(simd, deformer, first, points, normals),
        ),
        _ => simd.vectorize(
            #[inline(always)]
            move || each_block::<S, D, false>(simd, deformer, first, points, Buffer::in_place(&mut [])),
        ),
    }
}

#[inline(always)]
fn each_block<S: Lanes, D: Deformer, const NORMALS: bool>(
    simd: S,
    deformer: D,
    first: usize,
    points: Buffer,
    normals: Buffer,
) {
    let lanes = S::WIDTH * S::TOGETHER;
    let mut unused = [[0.0; 3]; BLOCK];
    let mut normals = blocks(normals);
    for (block, mut points) in (first / BLOCK..).zip(blocks(points)) {
        let mut normals = if NORMALS { normals.next() } else { None }.unwrap_or((None, &mut unused));
        prefetch(simd, &points);
        if NORMALS {
            prefetch(simd, &normals);
        }
        let mut waiting = None;
        for batch in 0..BLOCK / lanes {
            let (points, normals, waiting) = (reborrow(&mut points), reborrow(&mut normals), &mut waiting);
            deformer.deform(Batch::<S, NORMALS> {
                simd,
                block,
                lane: batch * lanes,
                points,
                normals,
                waiting,
            });
        }
        store_waiting(simd, waiting, normals.1);
    }
}

type Block = [[f32; 3]; BLOCK];

/// The input, unless it is the output, and the output.
type BlockBuffer<'a> = (Option<&'a Block>, &'a mut Block);

#[inline(always)]
fn blocks(Buffer { input, output }: Buffer) -> impl Iterator<Item = BlockBuffer> {
    let mut inputs = input.unwrap_or_default().as_chunks().0.iter();
    output.as_chunks_mut().0.iter_mut().map(move |output| (inputs.next(), output))
}

#[inline(always)]
fn reborrow<'a>(buffer: &'a mut BlockBuffer) -> BlockBuffer<'a> {
    (buffer.0, buffer.1)
}

#[inline(always)]
fn prefetch<S: Lanes>(simd: S, (input, output): &BlockBuffer) {
    for line in 0..3 * BLOCK / ROW {
        simd.prefetch_beyond(&input.unwrap_or(output).as_flattened()[line * ROW]);
        simd.prefetch_beyond(&output.as_flattened()[line * ROW]);
    }
}
