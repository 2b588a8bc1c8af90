//! The vertex buffers that deformers read and write.

#![expect(unsafe_code, reason = "a buffer turns its arrays' pointers back into values")]

use std::marker::PhantomData;

use crate::array::Array;

/// The xyz values that a deformer reads, and where it writes them.
#[derive(Debug)]
pub struct Buffer<'a> {
    /// Readable for `'a`. It is the output itself, or shares no element with it.
    input: Array,
    /// Writable for `'a`, through this buffer alone.
    output: Array,
    borrow: PhantomData<&'a mut [[f32; 3]]>,
}

// SAFETY: it stands for a shared borrow of its input and a unique one of its output.
unsafe impl Send for Buffer<'_> {}

impl<'a> Buffer<'a> {
    /// Reads `input` and overwrites `output`.
    pub fn new(input: &'a [[f32; 3]], output: &'a mut [[f32; 3]]) -> Self {
        Self::in_place(output).reading(input)
    }

    /// Deforms `values` where they are.
    pub fn in_place(values: &'a mut [[f32; 3]]) -> Self {
        let array = Array::packed(std::ptr::from_mut(values));
        Self { input: array, output: array, borrow: PhantomData }
    }

    /// A host's own arrays.
    ///
    /// # Safety
    /// Both must be aligned, with a stride that holds an element, and be valid for `'a`, as must the bytes between the
    /// input's elements. Nothing else may write the input's elements or use the output's. They must be one array, or
    /// share no element.
    pub unsafe fn strided(input: Array, output: Array) -> Self {
        Self { input, output, borrow: PhantomData }
    }

    /// The same output, with another input.
    pub fn reading(self, input: &'a [[f32; 3]]) -> Self {
        Self { input: Array::packed(input), ..self }
    }

    /// The values that are read, if they are packed floats.
    pub fn packed_input(&self) -> Option<&[[f32; 3]]> {
        let Array { start, len, .. } = self.input;
        // SAFETY: the input is readable, and nothing can write it while `self` is borrowed.
        self.input.is_packed().then(|| unsafe { std::slice::from_raw_parts(start.cast(), len) })
    }

    pub(crate) fn packed_output(&mut self) -> Option<&mut [[f32; 3]]> {
        let Array { start, len, .. } = self.output;
        // SAFETY: the output is ours alone, and the input cannot be read while `self` is borrowed.
        self.output.is_packed().then(|| unsafe { std::slice::from_raw_parts_mut(start.cast(), len) })
    }

    /// The number of values that are read.
    pub fn input_len(&self) -> usize {
        self.input.len
    }

    /// The number of values that are written.
    pub fn output_len(&self) -> usize {
        self.output.len
    }

    /// The values that are read, one by one.
    pub fn inputs(&self) -> impl Iterator<Item = [f32; 3]> {
        // SAFETY: the input is readable.
        (0..self.input.len).map(|index| unsafe { self.input.read(index) })
    }

    pub(crate) fn write(&mut self, values: &[[f32; 3]]) {
        // SAFETY: the output is writable.
        values.iter().enumerate().for_each(|(index, &xyz)| unsafe { self.output.write(index, xyz) });
    }

    #[inline(always)]
    pub(crate) fn arrays(&self) -> [Array; 2] {
        [self.input, self.output]
    }

    pub(crate) fn is_in_place(&self) -> bool {
        self.input.start == self.output.start
    }

    /// Copies the input to the output, if both are packed floats.
    pub(crate) fn copy_packed(&mut self) -> bool {
        let are_packed = self.input.is_packed() && self.output.is_packed();
        if are_packed {
            assert_eq!(self.input.len, self.output.len);
            // SAFETY: both have this many bytes.
            unsafe { self.output.start.copy_from(self.input.start, self.output.len * self.output.stride) };
        }
        are_packed
    }

    /// Lends it to one stage. The next stage then continues from its output.
    pub fn lend(&mut self) -> Buffer<'_> {
        Buffer { input: std::mem::replace(&mut self.input, self.output), ..*self }
    }

    /// The same input, with `staging` for an output.
    pub(crate) fn writing<'b>(&'b self, staging: &'b mut [[f32; 3]]) -> Buffer<'b> {
        Buffer { input: self.input, ..Buffer::in_place(staging) }
    }

    fn split_at(self, count: usize) -> (Self, Self) {
        let ((input, input_rest), (output, output_rest)) =
            (self.input.split_at(count), self.output.split_at(count));
        (Self { input, output, ..self }, Self { input: input_rest, output: output_rest, ..self })
    }
}

/// The points of a mesh and, if they are wanted, its normals and tangents.
#[derive(Debug)]
pub struct Vertices<'a> {
    /// One position per vertex, in the host's order.
    pub points: Buffer<'a>,
    /// One unit normal per vertex.
    pub normals: Option<Buffer<'a>>,
    /// One unit tangent per vertex, which needs a normal.
    pub tangents: Option<Buffer<'a>>,
    /// Lets linear skinning move normals and tangents by the blended matrix and leave them at any length, for a shader
    /// that normalises them.
    pub quick_normals: bool,
}

impl<'a> From<Buffer<'a>> for Vertices<'a> {
    fn from(points: Buffer<'a>) -> Self {
        Self::new(points, None, None)
    }
}

/// Packed room for the points, the normals and the tangents of `N` vertices.
#[repr(C, align(64))]
pub struct Staging<const N: usize>(pub(crate) [[[f32; 3]; N]; 3]);

impl<const N: usize> Staging<N> {
    /// All zero.
    pub const EMPTY: Self = Self([[[0.0; 3]; N]; 3]);
}

impl<'a> Vertices<'a> {
    /// With exact normals.
    pub fn new(points: Buffer<'a>, normals: Option<Buffer<'a>>, tangents: Option<Buffer<'a>>) -> Self {
        Self { points, normals, tangents, quick_normals: false }
    }

    pub(crate) fn len(&self) -> usize {
        self.points.output.len
    }

    /// The points, and then the normals and the tangents if there are any.
    pub fn buffers(&self) -> impl Iterator<Item = &Buffer<'a>> {
        std::iter::once(&self.points).chain(&self.normals).chain(&self.tangents)
    }

    pub(crate) fn into_buffers(self) -> impl Iterator<Item = Buffer<'a>> {
        std::iter::once(self.points).chain(self.normals).chain(self.tangents)
    }

    /// Lends the buffers to one stage. The next stage then continues from its output.
    pub fn lend(&mut self) -> Vertices<'_> {
        let (normals, tangents) =
            (self.normals.as_mut().map(Buffer::lend), self.tangents.as_mut().map(Buffer::lend));
        Vertices { points: self.points.lend(), normals, tangents, quick_normals: self.quick_normals }
    }

    /// The same outputs, with the start of each of `inputs`, which may be too short, for their inputs.
    pub fn reading(self, inputs: [&'a [[f32; 3]]; 3]) -> Self {
        let read = |buffer: Buffer<'a>, kind: usize| {
            let input = inputs[kind].get(..buffer.output.len).unwrap_or(inputs[kind]);
            buffer.reading(input)
        };
        let (normals, tangents) =
            (self.normals.map(|own| read(own, 1)), self.tangents.map(|own| read(own, 2)));
        Self { points: read(self.points, 0), normals, tangents, ..self }
    }

    /// The same inputs, with `staging` for their outputs.
    pub fn writing<'b, const N: usize>(&'b self, staging: &'b mut Staging<N>) -> Vertices<'b> {
        let [points, normals, tangents] = staging.0.each_mut().map(|values| &mut values[..self.len()]);
        Vertices {
            points: self.points.writing(points),
            normals: self.normals.as_ref().map(|own| own.writing(normals)),
            tangents: self.tangents.as_ref().map(|own| own.writing(tangents)),
            quick_normals: self.quick_normals,
        }
    }

    /// The same outputs, with what [`Self::writing`] left in `staging` for their inputs.
    pub fn resuming<const N: usize>(self, staging: &'a Staging<N>) -> Self {
        self.reading(staging.0.each_ref().map(|values| &values[..]))
    }

    pub(crate) fn split_at(self, count: usize) -> (Self, Self) {
        let (points, points_rest) = self.points.split_at(count);
        let (normals, normals_rest) = self.normals.map(|normals| normals.split_at(count)).unzip();
        let (tangents, tangents_rest) = self.tangents.map(|tangents| tangents.split_at(count)).unzip();
        (
            Self { points, normals, tangents, ..self },
            Self { points: points_rest, normals: normals_rest, tangents: tangents_rest, ..self },
        )
    }

    /// Cuts vertices that start at index `first` at each multiple of `size`. Gives each piece's first index too.
    pub fn pieces(self, first: usize, size: usize) -> impl ExactSizeIterator<Item = (usize, Self)> + use<'a> {
        let end = first + self.len();
        let indices = if end > first { first / size..end.div_ceil(size) } else { 0..0 };
        let mut remaining = self;
        indices.map(move |index| {
            let start = first.max(index * size);
            let taken = std::mem::replace(&mut remaining, Buffer::in_place(&mut []).into());
            let (piece, rest) = taken.split_at(end.min((index + 1) * size) - start);
            remaining = rest;
            (start, piece)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stage_goes_on_from_the_one_before() {
        let (input, mut output) = ([[1.0, 2.0, 3.0]], [[0.0; 3]]);
        let mut buffer = Buffer::new(&input, &mut output);
        for _ in 0..2 {
            let mut lent = buffer.lend();
            let [x, y, z] = lent.inputs().next().unwrap();
            lent.write(&[[x + 10.0, y, z]]);
        }
        assert_eq!(output, [[21.0, 2.0, 3.0]]);
    }
}
