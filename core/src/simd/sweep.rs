//! The loop that carries packed vertices through a deformer, a register at a time.

use super::vector::Xyz;
use super::{BLOCK, Kernel, Lanes};
use crate::{Backend, Buffer, Vertices};

/// Waking the pool costs about as much as it saves on a mesh of this size.
const FEWEST_VERTICES_FOR_THREADS: usize = 50_000;
/// What a thread takes at a time. A multiple of [`BLOCK`].
const PIECE: usize = 16_384;

/// One register of consecutive vertices.
#[derive(Clone, Copy)]
pub(crate) struct Group<S: Lanes> {
    pub point: Xyz<S>,
    /// Meaningless unless normals were asked for.
    pub normal: Xyz<S>,
}

pub(crate) trait Deformer: Sync {
    /// Deforms the vertices from `first` on. The last block is padded with zeros.
    fn deform<S: Lanes, const NORMALS: bool>(&self, simd: S, first: usize, group: Group<S>) -> Group<S>;
}

/// Applies `deformer` to all the vertices, whose buffers must have the same length.
pub(crate) fn sweep<D: Deformer>(deformer: &D, vertices: Vertices, backend: &Backend) {
    let whole_blocks = vertices.len() / BLOCK * BLOCK;
    let (body, mut tail) = vertices.split_at(whole_blocks);
    let pieces = body.pieces(PIECE).map(|(first, vertices)| Sweep { deformer, first, vertices });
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
    backend.run(std::iter::once(Sweep { deformer, first: whole_blocks, vertices }), false);
    tail.points.output.copy_from_slice(&points[..count]);
    if let Some((buffer, normals)) = tail.normals.as_mut().zip(normals) {
        buffer.output.copy_from_slice(&normals[..count]);
    }
}

struct Sweep<'a, D> {
    deformer: &'a D,
    first: usize,
    vertices: Vertices<'a>,
}

impl<D: Deformer> Kernel for Sweep<'_, D> {
    fn run<S: Lanes>(self, simd: S) {
        let Self { deformer, first, vertices: Vertices { points, normals } } = self;
        match normals {
            Some(normals) => simd.vectorize(
                #[inline(always)]
                || run::<S, D, true>(simd, deformer, first, points, normals),
            ),
            None => simd.vectorize(
                #[inline(always)]
                || run::<S, D, false>(simd, deformer, first, points, Buffer::in_place(&mut [])),
            ),
        }
    }
}

#[inline(always)]
fn run<S: Lanes, D: Deformer, const NORMALS: bool>(
    simd: S,
    deformer: &D,
    first: usize,
    points: Buffer,
    normals: Buffer,
) {
    for index in 0..points.output.len() / S::WIDTH {
        let start = index * S::WIDTH;
        let point = simd.load_xyz(&points.source()[start..start + S::WIDTH]);
        let normal = if NORMALS { simd.load_xyz(&normals.source()[start..start + S::WIDTH]) } else { point };
        let deformed = deformer.deform::<S, NORMALS>(simd, first + start, Group { point, normal });
        simd.store_xyz(deformed.point, &mut points.output[start..start + S::WIDTH]);
        if NORMALS {
            simd.store_xyz(deformed.normal, &mut normals.output[start..start + S::WIDTH]);
        }
    }
}
