//! Carries the detail from the smoothed undeformed mesh to the smoothed deformed one.
//!
//! At each vertex the smoothed undeformed mesh has a position `s`, tangents `a` and `b`, and a normal `n = a × b`.
//! The smoothed deformed mesh has `s'`, `a'`, `b'` and `n'`. The detail of the undeformed point `p` is written in the
//! first frame, and rebuilt in the second:
//!
//! ```text
//! p − s = u·a + v·b + h·n
//! p'    = s' + u·a' + v·b' + h·n'·√(|n| / |n'|)
//! ```
//!
//! The last factor makes a height grow as the square root of the area, which is how lengths scale.

use fearless_simd::prelude::*;

use super::smooth::Cell;
use crate::batch::{self, Batch, Deformer, Group, NORMALS, TANGENTS};
use crate::buffer::Vertices;
use crate::dispatch::Executor;
use crate::simd::vector::{cross, dot, lerp, scale, scale_add, unit_or};
use crate::simd::{BLOCK, Lanes, ROW, Xyz, each_group};
use crate::sweep::sweep;

/// The effect fades out as a vertex's detail grows from this many times the size of its frame to twice that. Where
/// smoothing has shrunk a part to almost nothing, its frames would magnify every small error. A lower value also
/// turns the mush off on thin parts that it could serve.
const MAX_DETAIL_RATIO: f32 = 16.0;

// The columns that `gather` returns. A cell has the undeformed xyz first, and the deformed xyz `DEFORMED` later.
const FIRST_TANGENT: usize = 0;
const SECOND_TANGENT: usize = 8;
const SMOOTHED: usize = 16;
const MASK: usize = 24;
const DEFORMED: usize = 4;

/// How the frame of one vertex is found.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stencil {
    /// Each tangent runs from the second of two vertices to the first.
    pub tangents: [[u32; 2]; 2],
    /// How much of the mush the vertex gets, from 0 to 1.
    pub mask: f32,
}

/// The inputs of one frame.
#[derive(Debug, Clone, Copy)]
pub struct Restore<'a> {
    /// One for each vertex.
    pub stencils: &'a [Stencil],
    /// Both meshes, smoothed.
    pub smooth: &'a [Cell],
    /// The undeformed points.
    pub points: &'a [[f32; 3]],
    /// The undeformed normals, if normals are deformed.
    pub normals: &'a [[f32; 3]],
    /// Multiplies every vertex's mask.
    pub envelope: f32,
    /// Whether the deformation turns the mesh inside out.
    pub mirrored: bool,
}

impl Restore<'_> {
    /// Replaces `vertices`, the whole deformed mesh, with the mushed one.
    pub fn run(self, vertices: Vertices, executor: &dyn Executor) {
        sweep(self, 0, vertices, executor);
    }
}

impl Deformer for Restore<'_> {
    #[inline(always)]
    fn deform<S: Lanes, const KINDS: usize, const PACKED: bool>(&self, mut batch: Batch<S, KINDS, PACKED>) {
        each_group!(S, group => {
            let first = batch.block * BLOCK + batch.lane + group * ROW;
            let output = self.restore::<S, KINDS>(batch.simd, first, batch.load(group));
            batch.store(group, output);
        });
    }
}

impl Restore<'_> {
    /// For a register of vertices: both tangents, the smoothed points and the mask, a vertex in each lane.
    #[inline(always)]
    fn gather<S: Lanes>(&self, simd: S, first: usize) -> [S::f32s; 2 * ROW] {
        let mut rows = [[0.0; 2 * ROW]; ROW];
        let last = self.stencils.len() - 1;
        for (lane, row) in rows[..S::WIDTH].iter_mut().enumerate() {
            let vertex = last.min(first + lane);
            let Stencil { tangents, mask } = self.stencils[vertex];
            let cells = row.as_chunks_mut::<8>().0;
            for (cell, [head, tail]) in cells.iter_mut().zip(tangents) {
                *cell =
                    (self.smooth[head as usize].load(simd) - self.smooth[tail as usize].load(simd)).into();
            }
            cells[2] = self.smooth[vertex].0;
            row[MASK] = mask;
        }
        let mut columns = [simd.splat(0.0); 2 * ROW];
        for start in (0..MASK).step_by(S::WIDTH) {
            let mut square = [simd.splat(0.0); ROW];
            for lane in 0..S::WIDTH {
                square[lane] = simd.load(&rows[lane][start..]);
            }
            columns[start..start + S::WIDTH].copy_from_slice(&simd.transpose(square)[..S::WIDTH]);
        }
        columns[MASK] = S::f32s::from_fn(simd, |lane| rows[lane][MASK]);
        columns
    }

    #[inline(always)]
    fn restore<S: Lanes, const KINDS: usize>(&self, simd: S, first: usize, input: Group<S>) -> Group<S> {
        let columns = self.gather(simd, first);
        let (along, across, smooth) = (
            xyz::<S>(&columns, FIRST_TANGENT),
            xyz::<S>(&columns, SECOND_TANGENT),
            xyz::<S>(&columns, SMOOTHED),
        );
        let (now_along, now_across) =
            (xyz::<S>(&columns, FIRST_TANGENT + DEFORMED), xyz::<S>(&columns, SECOND_TANGENT + DEFORMED));
        let (up, now_up) = (cross::<S>(along, across), cross::<S>(now_along, now_across));
        let (square, now_square) = (dot::<S>(up, up), dot::<S>(now_up, now_up));

        let detail = scale_add::<S>(smooth, simd.splat(-1.0), load_padded(simd, self.points, first));
        let inverse = simd.splat(1.0) / square;
        let u = dot::<S>(cross::<S>(detail, across), up) * inverse;
        let v = dot::<S>(cross::<S>(along, detail), up) * inverse;
        let height = dot::<S>(detail, up) * inverse;
        let side = simd.splat(if self.mirrored { -1.0 } else { 1.0 });
        let lift = scale::<S>(now_up, (square / now_square.max(f32::MIN_POSITIVE)).sqrt().sqrt() * side);
        let lifted = scale_add::<S>(lift, height, xyz::<S>(&columns, SMOOTHED + DEFORMED));
        let point = scale_add::<S>(now_along, u, scale_add::<S>(now_across, v, lifted));

        let detail_ratio = (u * u + v * v + height * height * square.sqrt()).sqrt();
        let fade = (simd.splat(2.0) - detail_ratio * (1.0 / MAX_DETAIL_RATIO)).min(1.0);
        let weight = columns[MASK] * fade * self.envelope;
        // A frame without area gives NaN, which fails these comparisons.
        let usable = detail_ratio.simd_lt(2.0 * MAX_DETAIL_RATIO)
            & weight.simd_ne(0.0)
            & dot::<S>(point, point).simd_lt(f32::INFINITY);
        let mut output = input;
        let point = lerp::<S>(input.point, point, weight);
        output.point = [0, 1, 2].map(
            #[inline(always)]
            |axis| usable.select(point[axis], input.point[axis]),
        );
        if KINDS >= NORMALS {
            // The normal is transformed by the cofactor matrix of the map between the two frames.
            let normal = load_padded(simd, self.normals, first);
            let turned = scale::<S>(now_up, dot::<S>(up, normal));
            let turned = scale_add::<S>(cross::<S>(now_across, lift), dot::<S>(along, normal), turned);
            let turned = scale_add::<S>(cross::<S>(lift, now_along), dot::<S>(across, normal), turned);
            let turned = unit_or::<S>(scale::<S>(turned, side / square.sqrt()), input.normal);
            let normal = unit_or::<S>(lerp::<S>(input.normal, turned, weight), input.normal);
            output.normal = [0, 1, 2].map(
                #[inline(always)]
                |axis| usable.select(normal[axis], input.normal[axis]),
            );
        }
        if KINDS >= TANGENTS {
            output.tangent = batch::across::<S>(output.normal, input.tangent);
        }
        output
    }
}

#[inline(always)]
fn xyz<S: Lanes>(columns: &[S::f32s; 2 * ROW], first: usize) -> Xyz<S> {
    [columns[first], columns[first + 1], columns[first + 2]]
}

#[inline(always)]
fn load_padded<S: Lanes>(simd: S, values: &[[f32; 3]], first: usize) -> Xyz<S> {
    let (rest, mut padded) = (values.get(first..).unwrap_or_default(), [[0.0; 3]; ROW]);
    if rest.len() < S::WIDTH {
        padded[..rest.len()].copy_from_slice(rest);
        return simd.load_xyz(&padded);
    }
    simd.load_xyz(rest)
}
