//! Carries the host's vertices through a deformer: directly if they are packed floats, otherwise in pieces.

use std::sync::OnceLock;

use myoform_core::Backend;
use myoform_kernels::{Buffer, Vertices};

use crate::args::{check_count, range};
use crate::buffer::{Strided, myo_input, myo_output};
use crate::status::{Result, invalid, myo_status};
use crate::tagged::{self, size_tagged};

/// Vertices that are not packed floats are converted this many at a time. Shapes are applied in blocks of this size,
/// so a smaller piece would repeat work; a larger one would need more stack.
const PIECE_VERTICES: usize = 4096;
/// Smaller meshes are deformed on the calling thread, because waking others would cost more than it saves.
const MIN_VERTICES_FOR_THREADS: usize = 25_000;

/// The vertices that a deformer reads and writes: three numbers each, worked on in single precision.
///
/// An output may be exactly its own input, to deform in place. Otherwise it must share no byte with another
/// buffer, though they may be interleaved. Input is not searched for numbers that are not finite: such a vertex
/// comes out that way, and the others are unaffected.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_vertices {
    /// Set by myo_vertices_init.
    pub struct_size: usize,
    /// The index in the mesh of the buffers' first vertex. The buffers may hold any range of the mesh, on any thread,
    /// and a vertex's result is bit-identical whichever range it is in.
    pub first_vertex: usize,
    /// The input positions.
    pub points: myo_input,
    /// The output positions.
    pub deformed_points: myo_output,
    /// The input unit normals. Optional.
    pub normals: myo_input,
    /// The output unit normals, if there are `normals`.
    pub deformed_normals: myo_output,
}

size_tagged! { myo_vertices: first_vertex, points, deformed_points, normals, deformed_normals }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_vertices_init(vertices: *mut myo_vertices, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_vertices`, so `vertices` has that many writable bytes.
    unsafe { tagged::init(vertices, size) }
}

/// The buffers of either points or normals. There is no input when the deformer holds its own, as a rig does.
#[derive(Clone, Copy)]
struct Stream {
    input: Option<Strided>,
    output: Strided,
}

/// An input and an output. The input is `None` if the deformer works in place or holds its own.
pub(crate) type Packed<'a> = (Option<&'a [[f32; 3]]>, &'a mut [[f32; 3]]);

/// Checked buffers for a range of a mesh. They must not outlive the call.
#[derive(Clone, Copy)]
pub(crate) struct Streams {
    first: usize,
    points: Stream,
    normals: Option<Stream>,
}

impl Streams {
    /// For a stage, on a mesh of `vertex_count`. `None` if there is nothing to do.
    pub unsafe fn of_stage(vertices: *const myo_vertices, vertex_count: usize) -> Result<Option<Self>> {
        let stream = |input: myo_input, output: myo_output, names: [&str; 2]| {
            check_count(output.count, input.count, names[1])?;
            // SAFETY: the caller promises both buffers of the stream for their counts, until its export returns.
            let (input, output) = unsafe { (input.check(3, names[0])?, output.check(3, names[1])?) };
            Result::Ok(output.map(|output| Stream { input, output }))
        };
        // SAFETY: the caller promises that `vertices` has as many bytes as its `struct_size` says.
        let given = unsafe { tagged::read(vertices, "vertices") }?;
        let points = stream(given.points, given.deformed_points, ["points", "deformed_points"])?;
        let normals = stream(given.normals, given.deformed_normals, ["normals", "deformed_normals"])?;
        Self::new(given.first_vertex, points, normals, vertex_count)
    }

    /// For a rig's mesh, which has its own input.
    pub unsafe fn of_rig(
        first: usize,
        points: myo_output,
        normals: myo_output,
        vertex_count: usize,
    ) -> Result<Option<Self>> {
        // SAFETY: the caller promises that both outputs are writable for their counts, until its export returns.
        let outputs = unsafe { [points.check(3, "points")?, normals.check(3, "normals")?] };
        let [points, normals] = outputs.map(|output| output.map(|output| Stream { input: None, output }));
        Self::new(first, points, normals, vertex_count)
    }

    fn new(
        first: usize,
        points: Option<Stream>,
        normals: Option<Stream>,
        vertex_count: usize,
    ) -> Result<Option<Self>> {
        let count = points.map_or(0, |points| points.output.count);
        normals.map(|normals| check_count(normals.output.count, count, "normals")).transpose()?;
        range(first, count, vertex_count, "points")?;
        let Some(points) = points.filter(|_| count > 0) else { return Ok(None) };
        for (own, other) in [(Some(points), normals), (normals, Some(points))] {
            let Some(Stream { input, output }) = own else { continue };
            let others = [
                input.filter(|&input| input != output),
                other.and_then(|other| other.input),
                other.map(|other| other.output),
            ];
            if others.iter().flatten().any(|other| output.overlaps(other)) {
                return Err(invalid(
                    "buffers",
                    "an output overlaps a buffer other than exactly its own input",
                ));
            }
        }
        Ok(Some(Self { first, points, normals }))
    }

    pub fn has_normals(&self) -> bool {
        self.normals.is_some()
    }

    /// Calls `deform` with the index of a first vertex, the points and the normals, until all are done.
    pub fn run(
        self,
        backend: &Backend,
        deform: impl Fn(usize, Packed, Option<Packed>, &Backend) -> myoform_core::Result<()> + Sync,
    ) -> Result<()> {
        let Self { first, points, normals } = self;
        // SAFETY: `new` has shown that no output shares memory with another buffer, and this is the only use.
        let packed = unsafe { (points.packed(), normals.map(|normals| normals.packed())) };
        if let (Some(points), normals @ (None | Some(Some(_)))) = packed {
            return Ok(deform(first, points, normals.flatten(), backend)?);
        }
        let (end, serial, fault) = (first + points.output.count, backend.serial(), OnceLock::new());
        let piece = |index: usize| {
            let start = (first / PIECE_VERTICES + index) * PIECE_VERTICES;
            let part = start.max(first) - first..end.min(start + PIECE_VERTICES) - first;
            let mut staged_points = [[0.0; 3]; PIECE_VERTICES];
            let mut staged_normals = normals.map(|normals| (normals, [[0.0; 3]; PIECE_VERTICES]));
            let outcome = deform(
                first + part.start,
                points.gather(part.start, &mut staged_points[..part.len()]),
                staged_normals
                    .as_mut()
                    .map(|(normals, staged)| normals.gather(part.start, &mut staged[..part.len()])),
                &serial,
            );
            points.scatter(part.start, &staged_points[..part.len()]);
            staged_normals
                .iter()
                .for_each(|(normals, staged)| normals.scatter(part.start, &staged[..part.len()]));
            outcome.unwrap_or_else(|error| drop(fault.set(error)));
        };
        let threads = if end - first >= MIN_VERTICES_FOR_THREADS { backend } else { &serial };
        threads.spread(end.div_ceil(PIECE_VERTICES) - first / PIECE_VERTICES, &piece);
        fault.into_inner().map_or(Ok(()), |error| Err(error.into()))
    }
}

impl Stream {
    /// Nothing else may use the output meanwhile.
    unsafe fn packed<'a>(self) -> Option<Packed<'a>> {
        let output = self.output.packed_xyz()?;
        let input = match self.input.filter(|&input| input != self.output) {
            Some(input) => Some(input.packed_xyz()?),
            None => None,
        };
        // SAFETY: both are checked arrays, and the input is not the output.
        Some(unsafe { (input.map(|input| &*input), &mut *output) })
    }

    fn gather<'a>(&self, first: usize, staged: &'a mut [[f32; 3]]) -> Packed<'a> {
        if let Some(input) = self.input {
            for (index, xyz) in (first..).zip(&mut *staged) {
                *xyz = input.read(index).map(|number| number as f32);
            }
        }
        (None, staged)
    }

    fn scatter(&self, first: usize, staged: &[[f32; 3]]) {
        (first..).zip(staged).for_each(|(index, xyz)| self.output.write(index, xyz.map(f64::from)));
    }
}

/// The buffers, as a stage of the core takes them.
pub(crate) fn for_stage<'a>(points: Packed<'a>, normals: Option<Packed<'a>>) -> Vertices<'a> {
    let buffer = |(input, output): Packed<'a>| match input {
        Some(input) => Buffer::new(input, output),
        None => Buffer::in_place(output),
    };
    Vertices { points: buffer(points), normals: normals.map(buffer) }
}
