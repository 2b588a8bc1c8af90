//! The C ABI. It checks and converts; the mathematics is in the core.
//!
//! The header states one contract to the host: a pointer that is not null points to as many valid elements as its
//! count or `struct_size` says, for the length of the call. Each SAFETY comment says which part of that it relies on.
//! A struct is "whole" if it has `struct_size` bytes, and a handle is "live" until it is destroyed.

#![expect(unsafe_code, reason = "this is the boundary")]
#![expect(non_camel_case_types, reason = "the names are C's")]
#![expect(clippy::missing_safety_doc, reason = "one contract holds for every export")]

mod allocator;
mod args;
#[cfg(feature = "tools")]
mod author;
mod backend;
mod blob;
mod buffer;
#[cfg(feature = "tools")]
mod correctives;
mod describe;
mod engine;
mod ik_outcome;
mod ik_request;
mod instance;
mod matrices;
mod outputs;
mod play;
mod rig;
mod scene;
#[cfg(feature = "tools")]
mod side;
mod spares;
mod stages;
mod status;
mod tagged;
mod version;
mod vertices;

pub use self::{
    allocator::*, backend::*, blob::*, buffer::*, describe::*, engine::*, ik_outcome::*, ik_request::*,
    instance::*, matrices::*, outputs::*, play::*, rig::*, scene::*, stages::*, status::*, version::*,
    vertices::*,
};
#[cfg(feature = "tools")]
pub use self::{author::*, correctives::*, side::*};
