//! The loop that carries packed vertices through a deformer, a register at a time.

use super::vector::Xyz;
use super::{BLOCK, Kernel, Lanes, ROW, each_group};
use crate::{Backend, Buffer, Vertices};

/// Waking the pool costs about as much as it saves on a mesh of this size.
const FEWEST_VERTICES_FOR_THREADS: usize = 50_000;
/// Output of this many vertices would not stay in the caches anyway, and writing past them saves reading it.
const FEWEST_VERTICES_TO_STREAM: usize = 500_000;
/// What a thread takes at a time. A multiple of [`BLOCK`].
const PIECE: usize = 16_384;

/// One register of consecutive vertices.
#[derive(Clone, Copy)]
pub(crate) struct Group<S: Lanes> {
    pub point: Xyz<S>,
    /// Meaningless unless normals were asked for.
    pub normal: Xyz<S>,
}

/// `Copy`, so that the loop keeps its fields in registers.
pub(crate) trait Deformer: Copy + Send + Sync {
    /// Deforms the first [`Lanes::TOGETHER`] of `groups`: the vertices of `block` from `lane` on.
    ///
    /// The last block is padded with zeros.
    fn deform<S: Lanes, const NORMALS: bool>(
        &self,
        simd: S,
        block: usize,
        lane: usize,
        groups: &mut [Group<S>; 2],
    );
}

/// Applies `deformer` to all the vertices, whose buffers must have the same length.
pub(crate) fn sweep<D: Deformer>(deformer: D, vertices: Vertices, backend: &Backend) {
    let whole_blocks = vertices.len() / BLOCK * BLOCK;
    let stream = whole_blocks >= FEWEST_VERTICES_TO_STREAM && vertices.points.input.is_some();
    let (body, mut tail) = vertices.split_at(whole_blocks);
    let pieces = body.pieces(PIECE).map(|(first, vertices)| Sweep { deformer, first, stream, vertices });
    backend.run(pieces, whole_blocks >= FEWEST_VERTICES_FOR_THREADS);

    let count = tail.len();
    if count == 0 {
        return;
    }
    let padded =
        |buffer: &Buffer| std::array::from_fn(|i| buffer.source().get(i).copied().unwrap_or_default());
    let mut points: [_; BLOCK] = padded(&tail.points);
    let mut normals = tail.normals.as_ref().map(padded);
    let vertices = Vertices {
        points: Buffer::in_place(&mut points),
        normals: normals.as_mut().map(|normals| Buffer::in_place(normals)),
    };
    backend.run(std::iter::once(Sweep { deformer, first: whole_blocks, stream: false, vertices }), false);
    tail.points.output.copy_from_slice(&points[..count]);
    if let Some((buffer, normals)) = tail.normals.as_mut().zip(normals) {
        buffer.output.copy_from_slice(&normals[..count]);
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
        if self.vertices.normals.is_some() {
            simd.vectorize(
                #[inline(always)]
                || self.each_block::<S, true>(simd),
            );
        } else {
            simd.vectorize(
                #[inline(always)]
                || self.each_block::<S, false>(simd),
            );
        }
    }
}

impl<D: Deformer> Sweep<'_, D> {
    #[inline(always)]
    fn each_block<S: Lanes, const NORMALS: bool>(self, simd: S) {
        let Self { deformer, first, stream, vertices: Vertices { points, normals } } = self;
        let count = points.output.len() / BLOCK;
        let points = Blocks::new(points, count);
        let normals =
            Blocks::new(normals.unwrap_or(Buffer::in_place(&mut [])), if NORMALS { count } else { 0 });
        for block in 0..count {
            points.prefetch(simd, block, stream);
            if NORMALS {
                normals.prefetch(simd, block, stream);
            }
            for step in 0..BLOCK / (S::WIDTH * S::TOGETHER) {
                let first_lane = step * S::WIDTH * S::TOGETHER;
                let zero = simd.splat(0.0);
                let empty = Group { point: [zero, zero, zero], normal: [zero, zero, zero] };
                let mut groups = [empty, empty];
                each_group!(S, group => {
                    groups[group].point = simd.load_xyz(&points.source(block)[first_lane + group * S::WIDTH..]);
                    if NORMALS {
                        groups[group].normal = simd.load_xyz(&normals.source(block)[first_lane + group * S::WIDTH..]);
                    }
                });
                deformer.deform::<S, NORMALS>(simd, first / BLOCK + block, first_lane, &mut groups);
                each_group!(S, group => {
                    store(simd, groups[group].point, &mut points.output[block][first_lane + group * S::WIDTH..], stream);
                    if NORMALS {
                        store(simd, groups[group].normal, &mut normals.output[block][first_lane + group * S::WIDTH..], stream);
                    }
                });
            }
        }
        if stream {
            simd.finish_streaming();
        }
    }
}

#[inline(always)]
fn store<S: Lanes>(simd: S, xyz: Xyz<S>, values: &mut [[f32; 3]], stream: bool) {
    if stream { simd.stream_xyz(xyz, values) } else { simd.store_xyz(xyz, values) }
}

type Block = [[f32; 3]; BLOCK];

/// A [`Buffer`] cut to a known number of blocks, so that the loop needs no bounds checks.
struct Blocks<'a> {
    input: Option<&'a [Block]>,
    output: &'a mut [Block],
}

impl<'a> Blocks<'a> {
    #[inline(always)]
    fn new(Buffer { input, output }: Buffer<'a>, count: usize) -> Self {
        Self {
            input: input.map(|input| &input.as_chunks().0[..count]),
            output: &mut output.as_chunks_mut().0[..count],
        }
    }

    #[inline(always)]
    fn source(&self, block: usize) -> &Block {
        &self.input.unwrap_or(self.output)[block]
    }

    #[inline(always)]
    fn prefetch<S: Lanes>(&self, simd: S, block: usize, stream: bool) {
        for line in 0..3 * BLOCK / ROW {
            simd.prefetch_beyond(&self.source(block).as_flattened()[line * ROW]);
            if !stream {
                simd.prefetch_beyond(&self.output[block].as_flattened()[line * ROW]);
            }
        }
    }
}
