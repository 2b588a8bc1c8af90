//! What a deformer sees of the vertices: a register of them at a time, whatever their layout.

#![expect(unsafe_code, reason = "bounds are checked once for a whole sweep")]

use crate::array::Array;
use crate::buffer::Vertices;
use crate::simd::vector::{dot, scale_add, unit_or};
use crate::simd::{BLOCK, Lanes, Row, Xyz, strided};

/// A sweep carries this many kinds of value: points alone, normals too, or tangents too.
pub(crate) const POINTS: usize = 1;
pub(crate) const NORMALS: usize = 2;
pub(crate) const TANGENTS: usize = 3;

/// One register of consecutive vertices. The kinds that the sweep does not carry are meaningless.
#[derive(Clone, Copy)]
pub(crate) struct Group<S: Lanes> {
    pub point: Xyz<S>,
    pub normal: Xyz<S>,
    pub tangent: Xyz<S>,
}

/// The work on each vertex. It is `Copy`, so that the loop keeps its fields in registers.
pub(crate) trait Deformer: Copy + Send + Sync {
    /// The fewest and the most kinds that it is given. No loop is compiled for others.
    const KINDS: [usize; 2] = [POINTS, TANGENTS];

    /// Whether it gets loops of its own for strided arrays. Otherwise those are copied through a packed buffer, which
    /// costs little beside a heavy deformer and spares the code.
    const STRIDES: bool = false;

    /// Loads, deforms and stores the [`Lanes::TOGETHER`] groups of `batch`. Partial blocks are padded with zeros.
    fn deform<S: Lanes, const KINDS: usize, const PACKED: bool>(&self, batch: Batch<S, KINDS, PACKED>);
}

/// The vertices that are deformed at once. A deformer loads each group only when it needs it, to save registers.
pub(crate) struct Batch<'a, S: Lanes, const KINDS: usize, const PACKED: bool> {
    pub simd: S,
    pub block: usize,
    /// The place of the first vertex in the block.
    pub lane: usize,
    /// The place of the first vertex in the arrays.
    index: usize,
    /// The input and the output of each kind.
    arrays: &'a [[Array; 2]; 3],
    waiting: &'a mut Waiting<S>,
}

/// A normal that is not yet normalised and stored: its index, its value, and its fallback.
type Waiting<S> = Option<(usize, Xyz<S>, Xyz<S>)>;

/// Applies `deformer` to whole blocks of vertices, the first of which is vertex `first` of the mesh.
#[inline(always)]
pub(crate) fn each_block<S: Lanes, D: Deformer, const KINDS: usize, const PACKED: bool>(
    simd: S,
    deformer: D,
    first: usize,
    vertices: Vertices,
) {
    let (count, lanes) = (vertices.len(), S::WIDTH * S::TOGETHER);
    let mut arrays = [vertices.points.arrays(); 3];
    vertices.buffers().zip(&mut arrays).for_each(|(buffer, arrays)| *arrays = buffer.arrays());
    assert!(vertices.buffers().count() == KINDS, "the batches rely on this");
    for [input, output] in &arrays {
        let fits = if PACKED { input.is_packed() && output.is_packed() } else { input.is_loadable() };
        assert!(fits && input.len == count && output.len == count, "the batches rely on this");
    }
    // Kinds that are interleaved with the points share their cache lines.
    let has_own_lines = |kind: usize, side: usize| {
        let (own, points) = (arrays[kind][side], arrays[0][side]);
        PACKED || kind == 0 || own.start.addr().abs_diff(points.start.addr()) >= points.stride
    };
    for block in 0..count / BLOCK {
        for (kind, sides) in arrays[..KINDS].iter().enumerate() {
            for (side, array) in sides.iter().enumerate() {
                if has_own_lines(kind, side) {
                    prefetch::<S, PACKED>(simd, array, block);
                }
            }
        }
        let mut waiting = None;
        for batch in 0..BLOCK / lanes {
            let (lane, arrays, waiting) = (batch * lanes, &arrays, &mut waiting);
            let (block, index) = (first / BLOCK + block, block * BLOCK + lane);
            deformer.deform(Batch::<S, KINDS, PACKED> { simd, block, lane, index, arrays, waiting });
        }
        let (arrays, waiting) = (&arrays, &mut waiting);
        Batch::<S, KINDS, PACKED> { simd, block, lane: 0, index: 0, arrays, waiting }.wait_for(None);
    }
}

#[inline(always)]
fn stride<const PACKED: bool>(array: &Array) -> usize {
    if PACKED { size_of::<[f32; 3]>() } else { array.stride }
}

#[inline(always)]
fn prefetch<S: Lanes, const PACKED: bool>(simd: S, array: &Array, block: usize) {
    let bytes = BLOCK * stride::<PACKED>(array);
    for line in 0..(bytes / size_of::<Row>()).min(BLOCK) {
        simd.prefetch_beyond(array.start.wrapping_add(block * bytes + line * size_of::<Row>()));
    }
}

impl<S: Lanes, const KINDS: usize, const PACKED: bool> Batch<'_, S, KINDS, PACKED> {
    #[inline(always)]
    fn index_of(&self, group: usize) -> usize {
        assert!(group < S::TOGETHER);
        self.index + group * S::WIDTH
    }

    #[inline(always)]
    fn read(&self, kind: usize, index: usize) -> Xyz<S> {
        let array = &self.arrays[kind - 1][0];
        // SAFETY: `each_block` has checked that the input has a register of elements from `index` on, and one more
        // unless it is packed.
        unsafe {
            let first = array.start.add(index * stride::<PACKED>(array));
            if PACKED || array.is_packed() {
                self.simd.load_xyz(std::slice::from_raw_parts(first.cast(), S::WIDTH))
            } else {
                strided::gather_xyz(self.simd, first, array.stride, array.is_double)
            }
        }
    }

    #[inline(always)]
    fn write(&mut self, kind: usize, index: usize, xyz: Xyz<S>) {
        let array = &self.arrays[kind - 1][1];
        // SAFETY: `each_block` has checked that the output has a register of elements from `index` on, and it holds
        // the buffer that may write them.
        unsafe {
            let first = array.start.add(index * stride::<PACKED>(array));
            if PACKED || array.is_packed() {
                self.simd.store_xyz(xyz, std::slice::from_raw_parts_mut(first.cast(), S::WIDTH))
            } else {
                strided::scatter_xyz(self.simd, xyz, first, array.stride, array.is_double)
            }
        }
    }

    /// Whether the output has the commonest layout of engines, in which whole quads can be stored.
    #[inline(always)]
    fn normals_follow_points(&self) -> bool {
        let ([_, points], [_, normals]) = (&self.arrays[0], &self.arrays[1]);
        !PACKED
            && KINDS >= NORMALS
            && normals.start == points.start.wrapping_add(size_of::<[f32; 3]>())
            && normals.stride == points.stride
            && !(points.is_double || normals.is_double)
    }

    #[inline(always)]
    pub fn load(&self, group: usize) -> Group<S> {
        let index = self.index_of(group);
        let point = self.read(POINTS, index);
        let normal = if KINDS >= NORMALS { self.read(NORMALS, index) } else { point };
        Group { point, normal, tangent: if KINDS >= TANGENTS { self.read(TANGENTS, index) } else { point } }
    }

    #[inline(always)]
    pub fn store(&mut self, group: usize, Group { point, normal, tangent }: Group<S>) {
        let index = self.index_of(group);
        if self.normals_follow_points() {
            let array = &self.arrays[0][1];
            // SAFETY: `each_block` has checked that both outputs have a register of elements from `index` on. Each
            // point and its normal are six consecutive floats.
            unsafe {
                strided::scatter_six(
                    self.simd,
                    [point, normal],
                    array.start.add(index * array.stride),
                    array.stride,
                )
            };
        } else {
            self.write(POINTS, index, point);
            if KINDS >= NORMALS {
                self.write(NORMALS, index, normal);
            }
        }
        if KINDS >= TANGENTS {
            self.write(TANGENTS, index, tangent);
        }
    }

    /// [`Self::store`], with the normal at unit length, or `fallback` where it has no direction, and the tangent at
    /// unit length across it.
    ///
    /// Where it is stored by itself, the normal goes one batch late, so that the square root and the division overlap with the
    /// next batch's work.
    #[inline(always)]
    pub fn store_unit(&mut self, group: usize, values: Group<S>, fallback: Xyz<S>) {
        if KINDS >= TANGENTS || self.normals_follow_points() {
            let normal = unit_or::<S>(values.normal, fallback);
            return self
                .store(group, Group { normal, tangent: across::<S>(normal, values.tangent), ..values });
        }
        let index = self.index_of(group);
        if KINDS >= NORMALS {
            self.wait_for(Some((index, values.normal, fallback)));
        }
        self.write(POINTS, index, values.point);
    }

    #[inline(always)]
    fn wait_for(&mut self, next: Waiting<S>) {
        if let Some((index, normal, fallback)) = std::mem::replace(self.waiting, next) {
            self.write(NORMALS, index, unit_or::<S>(normal, fallback));
        }
    }
}

/// The unit vector that is perpendicular to the unit `normal` and nearest to `tangent`.
#[inline(always)]
pub(crate) fn across<S: Lanes>(normal: Xyz<S>, tangent: Xyz<S>) -> Xyz<S> {
    unit_or::<S>(scale_add::<S>(normal, -dot::<S>(normal, tangent), tangent), tangent)
}
