//! The versions of the ABI and of the release.

use std::ffi::c_char;

/// Changes only if a program built for an earlier version would stop working.
pub const MYO_ABI_MAJOR: u32 = 1;
/// Rises when functions, fields or values are added.
pub const MYO_ABI_MINOR: u32 = 2;
/// The major and the minor version in one number.
pub const MYO_ABI_VERSION: u32 = MYO_ABI_MAJOR * 65536 + MYO_ABI_MINOR;

/// The library's MYO_ABI_VERSION. It serves a header of the same major and no higher minor version.
#[unsafe(no_mangle)]
pub extern "C" fn myo_abi_version() -> u32 {
    MYO_ABI_VERSION
}

/// The release, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn myo_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
