//! `myo_skin`. The structs here stop short of the header's optional fields, as those of an older host would.

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::Result;

use crate::Library;

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(&Weights, &mut Handle) -> i32;
type Deform = unsafe extern "C" fn(Handle, &Buffer, u32, &Options, &Vertices, Handle) -> i32;
type Destroy = unsafe extern "C" fn(Handle);

#[repr(C)]
struct Buffer {
    data: *const c_void,
    count: usize,
    stride: usize,
    is_double: usize,
}

#[repr(C)]
struct Weights {
    struct_size: usize,
    joint_count: usize,
    vertex_count: usize,
    ends: *const usize,
    influence_count: usize,
    influences: *const Influence,
}

#[repr(C)]
struct Influence(u32, f32);

#[repr(C)]
struct Options {
    struct_size: usize,
    method: u32,
    convention: u32,
}

#[repr(C)]
struct Vertices {
    struct_size: usize,
    first_vertex: usize,
    points: Buffer,
    deformed_points: Buffer,
}

/// A skin inside a [`Library`].
pub struct Skin<'a> {
    library: &'a Library,
    handle: Handle,
    deform: Deform,
    destroy: Destroy,
}

impl<'a> Skin<'a> {
    /// `influences` are joints and weights, and `ends` says where those of each vertex end.
    pub fn new(
        library: &'a Library,
        joint_count: usize,
        ends: &[usize],
        influences: impl IntoIterator<Item = (u32, f32)>,
    ) -> Result<Self> {
        let influences: Vec<_> =
            influences.into_iter().map(|(joint, weight)| Influence(joint, weight)).collect();
        let weights = Weights {
            struct_size: size_of::<Weights>(),
            joint_count,
            vertex_count: ends.len(),
            ends: ends.as_ptr(),
            influence_count: influences.len(),
            influences: influences.as_ptr(),
        };
        let mut handle = null_mut();
        // SAFETY: the signatures are the header's, and the arrays have their counts.
        unsafe {
            let (deform, destroy) =
                (library.function("myo_skin_deform")?, library.function("myo_skin_destroy")?);
            library.check(library.function::<Create>("myo_skin_create")?(&weights, &mut handle))?;
            Ok(Self { library, handle, deform, destroy })
        }
    }

    /// Skins `points` with a 3×4 matrix for each joint, linearly or by dual quaternions.
    pub fn deform(
        &self,
        matrices: &[[[f64; 4]; 3]],
        is_dual: bool,
        points: &[[f32; 3]],
        output: &mut [[f32; 3]],
    ) -> Result<()> {
        let packed =
            |data, count, is_double: bool| Buffer { data, count, stride: 0, is_double: is_double.into() };
        let options = Options { struct_size: size_of::<Options>(), method: is_dual.into(), convention: 0 };
        let vertices = Vertices {
            struct_size: size_of::<Vertices>(),
            first_vertex: 0,
            points: packed(points.as_ptr().cast(), points.len(), false),
            deformed_points: packed(output.as_mut_ptr().cast(), output.len(), false),
        };
        let matrices = packed(matrices.as_ptr().cast(), matrices.len(), true);
        // SAFETY: the handle is live, and the buffers have their counts.
        self.library
            .check(unsafe { (self.deform)(self.handle, &matrices, 0, &options, &vertices, null_mut()) })
    }
}

impl Drop for Skin<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and its library outlives it.
        unsafe { (self.destroy)(self.handle) }
    }
}
