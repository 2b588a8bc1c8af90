//! Loads a built library as a host would, for `myoform doctor` and the benchmark. It uses version 1.0 of the ABI.

#![expect(unsafe_code, reason = "this is the host's side of the boundary")]

mod skin;

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

pub use skin::Skin;

/// The name by which programs look for the library.
pub const FILE_NAME: &str = if cfg!(windows) {
    "myoform.dll"
} else if cfg!(target_os = "macos") {
    "libmyoform.1.dylib"
} else {
    "libmyoform.so.1"
};

/// A loaded library whose major version is 1.
pub struct Library {
    library: libloading::Library,
    /// Major and minor.
    pub abi: (u32, u32),
}

impl Library {
    /// Loading a library runs its code, so `path` must be one that the user trusts.
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: loading runs the library's initialisers, which the user chose to trust by naming its path.
        let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
            let reason = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            anyhow!("it cannot be loaded: {reason}")
        })?;
        let library = Self { library, abi: (0, 0) };
        // SAFETY: every version has this signature.
        let version = unsafe { library.function::<unsafe extern "C" fn() -> u32>("myo_abi_version")?() };
        let abi = (version >> 16, version & 0xFFFF);
        ensure!(abi.0 == 1, "its ABI is {}.{}, and this program knows only 1", abi.0, abi.1);
        Ok(Self { abi, ..library })
    }

    /// Such as `1.2.3`.
    pub fn release(&self) -> Result<String> {
        self.text("myo_version")
    }

    /// The instruction set that it chooses.
    pub fn simd(&self) -> Result<&'static str> {
        type GetSimd = unsafe extern "C" fn(*const c_void, &mut u32) -> i32;
        let mut simd = 0;
        // SAFETY: the signature is the header's.
        self.check(unsafe {
            self.function::<GetSimd>("myo_backend_get_simd")?(std::ptr::null(), &mut simd)
        })?;
        Ok(["unknown", "portable", "AVX2", "AVX-512", "NEON"].get(simd as usize).unwrap_or(&"unknown"))
    }

    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller promises that `F` is the type of the function of this name.
        let symbol = unsafe { self.library.get::<F>(name) };
        Ok(*symbol.ok().with_context(|| format!("it is not Myoform's library: it has no {name}"))?)
    }

    fn text(&self, name: &str) -> Result<String> {
        // SAFETY: both functions that return text have this signature, and never return null.
        let text =
            unsafe { CStr::from_ptr(self.function::<unsafe extern "C" fn() -> *const c_char>(name)?()) };
        Ok(text.to_string_lossy().into())
    }

    fn check(&self, status: i32) -> Result<()> {
        ensure!(status == 0, "a call failed with status {status}: {}", self.text("myo_last_error")?);
        Ok(())
    }
}
