//! Alembic archives in the Ogawa container: a tree of objects, each with a tree of sampled properties.

mod cache;
pub(crate) mod layout;
pub(crate) mod mesh;
mod ogawa;
pub(crate) mod read;
pub(crate) mod write;

pub use cache::write_alembic;
