//! Which steps a mesh gets, and in which order.

use std::sync::Arc;

use super::carry::Carry;
use super::mush::MushStep;
use super::shapes::ShapesStep;
use super::skin::{SkinStep, ToBindSpace};
use super::step::{AnyStep, erase};
use crate::error::Result;
use crate::scene::Mesh;

/// The steps of one mesh, in the order in which they run.
#[derive(Debug, Clone)]
pub(in crate::rig) struct Steps {
    pub list: Vec<Arc<dyn AnyStep>>,
    /// How many steps at the start of the list make the undeformed mesh: the one with its shapes, in the bind pose.
    pub undeformed: usize,
}

/// The mesh must have passed its check. A step whose `new` gives `None` has nothing to do on this mesh.
///
/// The shapes come first, in the mesh's own space. The steps between `ToBindSpace` and `Carry` work in the bind space,
/// which is the world for most skins, and the mesh's own space for a mesh without one.
pub(in crate::rig) fn compile(mesh: &Mesh) -> Result<Steps> {
    let mut list = vec![erase(ShapesStep::new(mesh))];
    list.extend(ToBindSpace::new(mesh)?.map(erase));
    let undeformed = list.len();
    list.extend(SkinStep::new(mesh)?.map(erase));
    list.extend(MushStep::new(mesh)?.map(erase));
    list.extend(Carry::new(mesh).map(erase));
    Ok(Steps { list, undeformed })
}
