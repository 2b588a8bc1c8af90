//! Carries vertices through a deformer: on which threads, in which pieces, and by which of its loops.

use crate::batch::{Batch, Deformer, NORMALS, POINTS, TANGENTS, each_block};
use crate::buffer::{Buffer, Staging, Vertices};
use crate::dispatch::{self, Executor, Kernel};
use crate::simd::{BLOCK, Lanes, each_group};

/// Smaller meshes stay on one thread, because waking the pool would cost more than it saves.
pub const MIN_VERTICES_FOR_THREADS: usize = 50_000;
/// Larger outputs would not stay in the caches anyway, so they are written with non-temporal stores, which saves
/// reading them first. Below this size the next reader would lose more than the writer gains.
const MIN_VERTICES_TO_STREAM: usize = 500_000;
/// Vertices that are streamed or repacked are collected this many at a time, because only whole cache lines stream
/// well. The buffer must fit the first-level cache.
const STAGE: usize = 256;
/// The vertices that a thread takes at a time, a multiple of [`BLOCK`]. Fewer balance the threads better, and more
/// take the queue's lock less often.
pub const PIECE: usize = 16_384;

/// Applies `deformer` to the vertices from `first` on, whose buffers must have the same length.
pub(crate) fn sweep<D: Deformer>(deformer: D, first: usize, vertices: Vertices, executor: &dyn Executor) {
    let lead = (first.next_multiple_of(BLOCK) - first).min(vertices.len());
    let spare = usize::from(!vertices.buffers().all(|buffer| buffer.arrays()[0].is_loadable()));
    let whole_blocks = (vertices.len() - lead).saturating_sub(spare) / BLOCK * BLOCK;
    let stream =
        whole_blocks >= MIN_VERTICES_TO_STREAM && !vertices.points.is_in_place() && is_packed(&vertices);
    let (head, rest) = vertices.split_at(lead);
    let (body, tail) = rest.split_at(whole_blocks);
    sweep_part_of_block(deformer, first, head, executor);
    let pieces = body.pieces(first + lead, PIECE);
    let kernels = pieces.map(|(first, vertices)| Sweep { deformer, first, stream, vertices });
    dispatch::run(executor, kernels, whole_blocks >= MIN_VERTICES_FOR_THREADS);
    sweep_part_of_block(deformer, first + lead + whole_blocks, tail, executor);
}

/// Makes the outputs equal to the inputs.
pub fn pass_through(vertices: Vertices, executor: &dyn Executor) {
    for mut buffer in vertices.into_buffers().filter(|buffer| !buffer.is_in_place()) {
        if !buffer.copy_packed() {
            sweep(Unchanged, 0, buffer.into(), executor);
        }
    }
}

fn is_packed(vertices: &Vertices) -> bool {
    vertices.buffers().flat_map(Buffer::arrays).all(|array| array.is_packed())
}

fn sweep_part_of_block<D: Deformer>(deformer: D, first: usize, part: Vertices, executor: &dyn Executor) {
    let lanes = first % BLOCK..first % BLOCK + part.len();
    if lanes.is_empty() {
        return;
    }
    let mut padded = [[[0.0; 3]; BLOCK]; 3];
    for (buffer, block) in part.buffers().zip(&mut padded) {
        block[lanes.clone()].iter_mut().zip(buffer.inputs()).for_each(|(place, xyz)| *place = xyz);
    }
    let [points, normals, tangents] = padded.each_mut().map(|block| Buffer::in_place(block));
    let vertices = Vertices {
        points,
        normals: part.normals.as_ref().map(|_| normals),
        tangents: part.tangents.as_ref().map(|_| tangents),
        quick_normals: part.quick_normals,
    };
    executor.token().run(Sweep { deformer, first: first - lanes.start, stream: false, vertices });
    part.into_buffers().zip(&padded).for_each(|(mut buffer, block)| buffer.write(&block[lanes.clone()]));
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
        let (stream, is_packed) = (stream && S::STREAMS, is_packed(&vertices));
        if is_packed && !stream {
            return run_blocks::<S, D, true>(simd, deformer, first, vertices);
        }
        if D::STRIDES && !is_packed {
            return run_blocks::<S, D, false>(simd, deformer, first, vertices);
        }
        let mut staging = Staging::<STAGE>::EMPTY;
        for (first, piece) in vertices.pieces(first, STAGE) {
            let mut staged = piece.writing(&mut staging);
            let Vertices { points, normals, tangents, .. } = &mut staged;
            for buffer in std::iter::once(points).chain(normals).chain(tangents) {
                if buffer.packed_input().is_none() {
                    run_blocks::<S, _, false>(simd, Unchanged, 0, buffer.lend().into());
                }
            }
            run_blocks::<S, D, true>(simd, deformer, first, staged);
            for (mut buffer, staged) in piece.into_buffers().zip(&staging.0) {
                let staged = &staged[..buffer.output_len()];
                match buffer.packed_output() {
                    Some(output) if stream => simd.stream(staged.as_flattened(), output.as_flattened_mut()),
                    _ => run_blocks::<S, _, false>(simd, Unchanged, 0, buffer.reading(staged).into()),
                }
            }
        }
        simd.finish_streaming();
    }
}

#[inline(never)]
fn run_blocks<S: Lanes, D: Deformer, const PACKED: bool>(
    simd: S,
    deformer: D,
    first: usize,
    vertices: Vertices,
) {
    macro_rules! carry {
        ($($kinds:ident),+) => {$(
            if const { D::KINDS[0] <= $kinds && $kinds <= D::KINDS[1] } && vertices.buffers().count() == $kinds {
                return simd.vectorize(
                    #[inline(always)]
                    move || each_block::<S, D, $kinds, PACKED>(simd, deformer, first, vertices),
                );
            }
        )+};
    }
    carry!(POINTS, NORMALS, TANGENTS);
    unreachable!("a deformer is given only the kinds of value that it takes");
}

/// Copies one kind of value from one layout to another.
#[derive(Clone, Copy)]
struct Unchanged;

impl Deformer for Unchanged {
    const KINDS: [usize; 2] = [POINTS, POINTS];
    const STRIDES: bool = true;

    #[inline(always)]
    fn deform<S: Lanes, const KINDS: usize, const PACKED: bool>(&self, mut batch: Batch<S, KINDS, PACKED>) {
        each_group!(S, group => batch.store(group, batch.load(group)));
    }
}
