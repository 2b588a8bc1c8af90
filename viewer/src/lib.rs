//! What `myoform view` and `myoform render` are made of.
//!
//! This crate serves the `myoform` command. Its interface, like the protocol between the server and its page,
//! is private to the project and may change in any release.

mod joints;
mod render;
mod server;
mod session;
mod staging;
mod video;

pub use render::sheet::{Sheet, contact_sheet};
pub use render::{Posing, Renderer};
pub use server::{Server, WebAssets};
pub use session::{Entry, Library, Session, Takes};
pub use video::{Encoder, Format};
