//! Starts a definition from the shapes that a mesh already has.

use myoform_core::error::{Error, Result};
use myoform_core::scene::Scene;
use myoform_core::shapes::Target;

use super::infer::infer;
use super::sculpts::{Indistinct, Sculpt, mesh_of, set_sculpts, store};
use super::tokens::key_name;

/// Gives a scene the definition that the names of a mesh's own shapes describe; see [`infer`].
///
/// If `are_sculpts` is set, each shape is the whole face at its pose, and the correctives are solved for. Otherwise
/// the shapes are correctives already. A shape's own in-betweens become shapes such as `smile_50`.
pub fn adopt_shapes(
    scene: &mut Scene,
    mesh: usize,
    sliders: &[&str],
    are_sculpts: bool,
) -> Result<Indistinct> {
    if scene.simplex.is_some() {
        return Err(Error::new("the rig", "it has a simplex definition already"));
    }
    let (mut sculpts, mut split) = (Vec::new(), mesh_of(scene, mesh)?.clone());
    for shape in &split.shapes {
        let target = |target: &Target| Sculpt {
            shape: key_name(&shape.name, target.at_weight),
            offsets: Target { at_weight: 1.0, ..target.clone() },
        };
        sculpts.extend(shape.targets.iter().map(target));
    }
    let definition = infer(&sculpts.iter().map(|sculpt| sculpt.shape.as_str()).collect::<Vec<_>>(), sliders)?;
    store(&mut split, sculpts.iter().map(|sculpt| (sculpt.shape.clone(), sculpt.offsets.clone())))?;
    let mut built = Scene { meshes: vec![split], simplex: Some(definition), ..Scene::default() };
    let indistinct = if are_sculpts { set_sculpts(&mut built, 0, &sculpts)? } else { Vec::new() };
    (scene.meshes[mesh], scene.simplex) = (built.meshes.remove(0), built.simplex);
    Ok(indistinct)
}
