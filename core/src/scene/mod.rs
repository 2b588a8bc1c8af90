//! The description of a whole character.

mod appearance;
mod character;
mod hard_edges;
mod joints;
mod level;
mod mesh;
mod normals;
mod stage;
mod tangents;

pub use appearance::{Appearance, Shading};
pub use character::{Axis, FalloffMap, Scene, UnknownSection};
pub use level::Level;
pub use mesh::{Attachment, Mesh, Placement, Skin, SkinJoint};
pub use stage::Stage;
