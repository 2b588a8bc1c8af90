//! Carries the host's vertices through a deformer: directly if they are packed floats, otherwise in pieces.

use std::sync::OnceLock;

use myoform_core::{Backend, Buffer, Vertices};

use crate::args::{check_count, range};
use crate::buffer::{Strided, myo_input, myo_output};
use crate::status::{Result, invalid, myo_status};
use crate::tagged::{self, Tagged};

/// Shapes are added to this many vertices at a time, so a smaller piece would repeat work.
const PIECE: usize = 4096;
/// Waking threads costs about as much as it saves on this many.
const FEWEST_VERTICES_FOR_THREADS: usize = 25_000;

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
    /// The vertex that the buffers start at. They may hold any range of the mesh, on any thread, and a vertex
    /// gets the same bits in every range.
    pub first_vertex: usize,
    /// The positions before.
    pub points: myo_input,
    /// The positions after.
    pub deformed_points: myo_output,
    /// Unit normals before. Optional.
    pub normals: myo_input,
    /// Unit normals after, if there are `normals`.
    pub deformed_normals: myo_output,
}

// SAFETY: its fields are numbers and raw pointers, and the tests check for padding.
unsafe impl Tagged for myo_vertices {}

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_vertices_init(vertices: *mut myo_vertices, size: usize) -> myo_status {
    // SAFETY: the host's contract.
    unsafe { tagged::init(vertices, size) }
}

/// Points or normals. Without an input, the deformer has its own.
#[derive(Clone, Copy)]
struct Stream {
    input: Option<Strided>,
    output: Strided,
}

/// The input, unless it is the output or there is none, and the output.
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
            // SAFETY: as the caller's.
            let (input, output) = unsafe { (input.check(3, names[0])?, output.check(3, names[1])?) };
            Result::Ok(output.map(|output| Stream { input, output }))
        };
        // SAFETY: as the caller's.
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
        // SAFETY: as the caller's.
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
            let start = (first / PIECE + index) * PIECE;
            let part = start.max(first) - first..end.min(start + PIECE) - first;
            let mut staged_points = [[0.0; 3]; PIECE];
            let mut staged_normals = normals.map(|normals| (normals, [[0.0; 3]; PIECE]));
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
        let threads = if end - first >= FEWEST_VERTICES_FOR_THREADS { backend } else { &serial };
        threads.spread(end.div_ceil(PIECE) - first / PIECE, &piece);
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
