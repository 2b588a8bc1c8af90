//! Loads an installed library as a host would, and tries it. It knows only version 1.0 of the ABI.

#![expect(unsafe_code, reason = "this is the host's side of the boundary")]

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, anyhow, ensure};
use libloading::Library;

/// The name by which programs look for the library.
pub const FILE_NAME: &str = if cfg!(windows) {
    "myoform.dll"
} else if cfg!(target_os = "macos") {
    "libmyoform.1.dylib"
} else {
    "libmyoform.so.1"
};

/// What a working library said and did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Findings {
    /// Such as `1.2.3`.
    pub release: String,
    /// Major and minor.
    pub abi: (u32, u32),
    /// The instruction set that it chose.
    pub simd: &'static str,
    /// Where it skinned the point (1, 0, 0), bound evenly to a still joint and one turned 90° about z.
    pub skinned: [f32; 3],
}

/// Loading a library runs its code, so `path` must be one that the user trusts.
pub fn probe(path: &Path) -> Result<Findings> {
    // SAFETY: the user asked for this library, and each signature is that of the header of major version 1.
    unsafe {
        let library =
            Library::new(path).map_err(|error| anyhow!("it cannot be loaded: {}", reason(&error)))?;
        let version = function::<unsafe extern "C" fn() -> u32>(&library, "myo_abi_version")?();
        let abi = (version >> 16, version & 0xFFFF);
        ensure!(abi.0 == 1, "its ABI is {}.{}, and this program knows only 1", abi.0, abi.1);
        let release = text(function::<unsafe extern "C" fn() -> *const c_char>(&library, "myo_version")?());
        let mut simd = 0;
        let get_simd: unsafe extern "C" fn(*const c_void, *mut u32) -> i32 =
            function(&library, "myo_backend_get_simd")?;
        check(&library, get_simd(null(), &mut simd))?;
        let simd =
            ["unknown", "portable", "AVX2", "AVX-512", "NEON"].get(simd as usize).unwrap_or(&"unknown");
        Ok(Findings { release, abi, simd, skinned: skin(&library)? })
    }
}

/// `myo_input` and `myo_output`: the data, the count, and zeros for packed floats.
#[repr(C)]
struct Buffer(*const f32, usize, [usize; 2]);

/// `myo_weights` and `myo_vertices` without their last, optional fields, and the parts of the others.
#[repr(C)]
struct Weights(usize, [usize; 2], *const usize, usize, *const Influence);
#[repr(C)]
struct Influence(u32, f32);
#[repr(C)]
struct Options(usize, [u32; 2]);
#[repr(C)]
struct Vertices(usize, usize, Buffer, Buffer);

unsafe fn skin(library: &Library) -> Result<[f32; 3]> {
    type Handle = *mut c_void;
    type Deform = unsafe extern "C" fn(Handle, &Buffer, u32, &Options, &Vertices, Handle) -> i32;
    const DUAL_QUATERNION: u32 = 1;
    let (ends, influences) = ([2], [Influence(0, 0.5), Influence(1, 0.5)]);
    let weights = Weights(size_of::<Weights>(), [2, 1], ends.as_ptr(), 2, influences.as_ptr());
    let still = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    let matrices = [still, [[0.0, -1.0, 0.0, 0.0], still[0], still[2]]];
    let (mut point, mut skin) = ([1.0, 0.0, 0.0], null_mut());
    let in_place = point.as_mut_ptr();
    let vertices =
        Vertices(size_of::<Vertices>(), 0, Buffer(in_place, 1, [0; 2]), Buffer(in_place, 1, [0; 2]));
    let options = Options(size_of::<Options>(), [DUAL_QUATERNION, 0]);
    // SAFETY: the signatures are the header's, and every pointer outlives the calls.
    unsafe {
        let create: unsafe extern "C" fn(&Weights, &mut Handle) -> i32 =
            function(library, "myo_skin_create")?;
        let deform: Deform = function(library, "myo_skin_deform")?;
        let destroy: unsafe extern "C" fn(Handle) = function(library, "myo_skin_destroy")?;
        check(library, create(&weights, &mut skin))?;
        let status =
            deform(skin, &Buffer(matrices.as_ptr().cast(), 2, [0; 2]), 0, &options, &vertices, null_mut());
        destroy(skin);
        check(library, status).map(|()| point)
    }
}

unsafe fn function<F: Copy>(library: &Library, name: &str) -> Result<F> {
    // SAFETY: the caller knows the signature.
    let symbol = unsafe { library.get::<F>(name) };
    Ok(*symbol.ok().with_context(|| format!("it is not Myoform's library: it has no {name}"))?)
}

unsafe fn check(library: &Library, status: i32) -> Result<()> {
    // SAFETY: the signature is the header's.
    let message =
        unsafe { text(function::<unsafe extern "C" fn() -> *const c_char>(library, "myo_last_error")?()) };
    ensure!(status == 0, "a call failed with status {status}: {message}");
    Ok(())
}

unsafe fn text(start: *const c_char) -> String {
    // SAFETY: the library's texts are never null, and end in NUL.
    unsafe { CStr::from_ptr(start) }.to_string_lossy().into()
}

fn reason(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}
