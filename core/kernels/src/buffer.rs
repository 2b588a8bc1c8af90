//! The vertex buffers that deformers read and write.

/// Packed xyz values that a deformer reads and writes.
#[derive(Debug)]
pub struct Buffer<'a> {
    pub(crate) input: Option<&'a [[f32; 3]]>,
    pub(crate) output: &'a mut [[f32; 3]],
}

impl<'a> Buffer<'a> {
    /// Reads `input` and overwrites `output`.
    pub fn new(input: &'a [[f32; 3]], output: &'a mut [[f32; 3]]) -> Self {
        Self { input: Some(input), output }
    }

    /// Deforms `values` where they are.
    pub fn in_place(values: &'a mut [[f32; 3]]) -> Self {
        Self { input: None, output: values }
    }

    /// The values that are read: the input, or the output if it is deformed in place.
    #[inline]
    pub fn source(&self) -> &[[f32; 3]] {
        self.input.unwrap_or(self.output)
    }

    /// The number of values that are written.
    #[inline]
    pub fn output_len(&self) -> usize {
        self.output.len()
    }

    /// The output, holding the input's values, for code that changes them where they are.
    pub fn values_mut(&mut self) -> &mut [[f32; 3]] {
        self.pass_through();
        self.output
    }

    /// Makes the output equal to the input.
    pub(crate) fn pass_through(&mut self) {
        if let Some(input) = self.input.take() {
            self.output.copy_from_slice(input);
        }
    }

    fn reborrow(&mut self) -> Buffer<'_> {
        Buffer { input: self.input, output: self.output }
    }

    fn split_at(self, count: usize) -> (Self, Self) {
        let (input, input_rest) = self.input.map(|input| input.split_at(count)).unzip();
        let (output, output_rest) = self.output.split_at_mut(count);
        (Self { input, output }, Self { input: input_rest, output: output_rest })
    }
}

/// The points of a mesh and, if they are wanted, its normals.
#[derive(Debug)]
pub struct Vertices<'a> {
    /// One position per vertex, in the host's order.
    pub points: Buffer<'a>,
    /// One unit normal per vertex.
    pub normals: Option<Buffer<'a>>,
}

impl<'a> From<Buffer<'a>> for Vertices<'a> {
    fn from(points: Buffer<'a>) -> Self {
        Self { points, normals: None }
    }
}

impl<'a> Vertices<'a> {
    pub(crate) fn len(&self) -> usize {
        self.points.output.len()
    }

    /// Makes the outputs equal to the inputs.
    pub fn pass_through(&mut self) {
        self.points.pass_through();
        self.normals.iter_mut().for_each(Buffer::pass_through);
    }

    /// Lends the buffers to one stage. The next stage then continues from its output.
    pub fn lend(&mut self) -> Vertices<'_> {
        fn lend<'b>(buffer: &'b mut Buffer) -> Buffer<'b> {
            let input = buffer.input.take();
            Buffer { input, ..buffer.reborrow() }
        }
        Vertices { points: lend(&mut self.points), normals: self.normals.as_mut().map(lend) }
    }

    pub(crate) fn split_at(self, count: usize) -> (Self, Self) {
        let (points, points_rest) = self.points.split_at(count);
        let (normals, normals_rest) = self.normals.map(|normals| normals.split_at(count)).unzip();
        (Self { points, normals }, Self { points: points_rest, normals: normals_rest })
    }

    /// Cuts vertices that start at index `first` at each multiple of `size`. Gives each piece's first index too.
    pub(crate) fn pieces(
        self,
        first: usize,
        size: usize,
    ) -> impl ExactSizeIterator<Item = (usize, Self)> + use<'a> {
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
        let mut vertices = Vertices::from(Buffer::new(&input, &mut output));
        for _ in 0..2 {
            vertices.lend().points.values_mut()[0][0] += 10.0;
        }
        vertices.pass_through();
        assert_eq!(output, [[21.0, 2.0, 3.0]]);
    }
}
