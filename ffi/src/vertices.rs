//! The host's vertex buffers, checked for the kernels.

use myoform_kernels::{Buffer, Vertices};

use crate::args::{check_count, check_flags, range};
use crate::buffer::{Strided, myo_input, myo_output};
use crate::status::{Result, invalid, myo_status};
use crate::tagged::{self, size_tagged};

/// Any of MYO_VERTICES_*, joined with `|`.
pub type myo_vertex_flags = u64;
/// Linear skinning may move normals and tangents by the blended matrix and leave them at any length, for a shader that
/// normalises them. It is quicker, and their directions are right unless a joint scales unevenly.
pub const MYO_VERTICES_QUICK_NORMALS: myo_vertex_flags = 1;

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
    /// The input unit tangents, beside `normals`. Optional. A fourth number, the bitangent's sign, is not touched.
    pub tangents: myo_input,
    /// The output unit tangents, perpendicular to the normals, if there are `tangents`.
    pub deformed_tangents: myo_output,
    /// None by default.
    pub flags: myo_vertex_flags,
}

size_tagged! { myo_vertices: first_vertex, points, deformed_points, normals, deformed_normals, tangents, deformed_tangents, flags }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_vertices_init(vertices: *mut myo_vertices, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_vertices`, so `vertices` has that many writable bytes.
    unsafe { tagged::init(vertices, size) }
}

/// Checked buffers for a range of a mesh. They must not outlive the call.
pub(crate) struct Streams {
    pub first: usize,
    /// The input and the output of the points, the normals and the tangents.
    arrays: [Option<[Strided; 2]>; 3],
    quick_normals: bool,
}

impl Streams {
    /// For a stage, on a mesh of `vertex_count`. `None` if there is nothing to do.
    pub unsafe fn of_stage(vertices: *const myo_vertices, vertex_count: usize) -> Result<Option<Self>> {
        let pair = |input: myo_input, output: myo_output, names: [&str; 2]| {
            check_count(output.count, input.count, names[1])?;
            // SAFETY: the caller promises both buffers for their counts, until its export returns.
            let (input, output) = unsafe { (input.check(3, names[0])?, output.check(3, names[1])?) };
            Result::Ok(output.map(|output| [input.unwrap_or(output), output]))
        };
        // SAFETY: the caller promises that `vertices` has as many bytes as its `struct_size` says.
        let given = unsafe { tagged::read(vertices, "vertices") }?;
        let arrays = [
            pair(given.points, given.deformed_points, ["points", "deformed_points"])?,
            pair(given.normals, given.deformed_normals, ["normals", "deformed_normals"])?,
            pair(given.tangents, given.deformed_tangents, ["tangents", "deformed_tangents"])?,
        ];
        Self::new(given.first_vertex, arrays, given.flags, vertex_count)
    }

    /// For a rig's mesh, which has its own input.
    pub unsafe fn of_rig(
        first: usize,
        [points, normals, tangents]: [myo_output; 3],
        flags: myo_vertex_flags,
        vertex_count: usize,
    ) -> Result<Option<Self>> {
        // SAFETY: the caller promises that the outputs are writable for their counts, until its export returns.
        let outputs = unsafe {
            [points.check(3, "points")?, normals.check(3, "normals")?, tangents.check(3, "tangents")?]
        };
        Self::new(first, outputs.map(|output| output.map(|output| [output; 2])), flags, vertex_count)
    }

    fn new(
        first: usize,
        arrays: [Option<[Strided; 2]>; 3],
        flags: myo_vertex_flags,
        vertex_count: usize,
    ) -> Result<Option<Self>> {
        check_flags(flags, 1, "vertex flags")?;
        let count = arrays[0].map_or(0, |[_, points]| points.count);
        for (pair, name) in arrays[1..].iter().zip(["normals", "tangents"]) {
            pair.map(|[_, output]| check_count(output.count, count, name)).transpose()?;
        }
        range(first, count, vertex_count, "points")?;
        if arrays[2].is_some() && arrays[1].is_none() {
            return Err(invalid("tangents", "they need normals"));
        }
        let pairs = || arrays.iter().flatten().enumerate();
        for (kind, [input, output]) in pairs() {
            let others = pairs().filter(|&(other, _)| other != kind).flat_map(|(_, pair)| pair);
            if others.chain((input != output).then_some(input)).any(|other| output.overlaps(other)) {
                return Err(invalid(
                    "buffers",
                    "an output overlaps a buffer other than exactly its own input",
                ));
            }
        }
        Ok((count > 0).then_some(Self {
            first,
            arrays,
            quick_normals: flags & MYO_VERTICES_QUICK_NORMALS != 0,
        }))
    }

    /// Whether there are normals, and whether there are tangents.
    pub fn has_directions(&self) -> [bool; 2] {
        [self.arrays[1].is_some(), self.arrays[2].is_some()]
    }

    /// The buffers, as the core takes them.
    pub fn vertices(&mut self) -> Vertices<'_> {
        // SAFETY: the arrays are checked, and `new` has shown that each output is its own input or shares no element
        // with any other. `self` is borrowed for as long as they are in use.
        let buffer =
            |[input, output]: [Strided; 2]| unsafe { Buffer::strided(input.array(), output.array()) };
        let [points, normals, tangents] = self.arrays.map(|pair| pair.map(buffer));
        Vertices {
            points: points.expect("there are vertices"),
            normals,
            tangents,
            quick_normals: self.quick_normals,
        }
    }
}
