//! What `myoform view`, `myoform render` and `myoform diff` are made of.
//!
//! This crate serves the `myoform` command. Its interface, like the protocol between the server and its page,
//! is private to the project and may change in any release.

mod compare;
mod joints;
mod render;
mod server;
mod session;
mod staging;
mod video;

pub use compare::{Difference, compare};
pub use render::{Posing, Renderer};
pub use server::{Server, WebAssets};
pub use session::{Entry, Library, Session};
pub use video::{Encoder, Format};
