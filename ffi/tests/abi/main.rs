//! The ABI as Rust sees it. `tests/abi` has the checks that need C, C++ or Python.

mod header;
mod rig;
