//! Takes a sculpt that was made in another pose, of the sliders or of the skin, back to its shape's own.

use myoform_core::Backend;
use myoform_core::error::{Error, Result};
use myoform_core::rig::Rig;
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Target;
use myoform_core::skeleton::Transform;

use super::items::{Items, Kind, definition_of};
use super::poses::weights_at;
use super::resculpt::Sculpting;
use super::sculpts::{Indistinct, Keep, Sculpt, System, deltas_of, extract, mesh_of, set_sculpts};
use super::solve::Sum;

/// A shape must have at least this effect in the pose. The correction is divided by that effect, so a lower value
/// accepts poses that magnify the sculpt more than a hundredfold.
const MIN_WEIGHT: f64 = 0.01;

/// Changes one shape so that the mesh is `points`, in the world, at these local transforms and slider values, and
/// keeps the other sculpts. Pose readers add to the sliders.
///
/// The pose need not be exactly the shape's own, as long as the shape is active in it.
pub fn set_posed_sculpt(
    scene: &mut Scene,
    mesh: usize,
    shape: &str,
    (nodes, sliders): (&[Transform], &[f64]),
    points: &[[f32; 3]],
) -> Result<Indistinct> {
    let (definition, surface) = (definition_of(scene)?, mesh_of(scene, mesh)?);
    definition.find(Kind::Shape, shape)?;
    Sculpt::new(shape, surface, points)?;

    let rig = Rig::new(scene)?;
    let (mut pose, mut instance) = (rig.pose(), rig.instance());
    (pose.nodes, pose.sliders) = (nodes.into(), sliders.into());
    rig.evaluate(&pose, &mut instance, &mut [], &Backend::default())?;
    let sliders = instance.sliders()[..definition.sliders.len()].to_vec();
    let posed = rig
        .posed_mesh(mesh, &mut instance, &Backend::default())?
        .ok_or_else(|| Error::new("mesh", "it is not evaluated"))?;
    let changes = posed.changes_for(points).map_err(|error| error.within(format!("sculpt {shape:?}")))?;
    let sculpt = sculpt_for(scene, mesh, &Sculpt::from_offsets(shape, &changes), &sliders, Keep::Sculpts)?;
    set_sculpts(scene, mesh, &[sculpt])
}

/// The sculpt of a shape with which the mesh is `points`, before skinning, at slider values that need not be the
/// shape's own pose.
pub fn sculpt_made_at(
    scene: &Scene,
    mesh: usize,
    (shape, sliders): (&str, &[f64]),
    points: &[[f32; 3]],
    options: Sculpting,
) -> Result<Sculpt> {
    let shown = Mesh { points: extract(scene, mesh, sliders)?, ..Mesh::default() };
    sculpt_for(scene, mesh, &Sculpt::new(shape, &shown, points)?, sliders, options.keep())
}

/// The sculpt that moves the mesh by the offsets of `change` at these slider values.
fn sculpt_for(scene: &Scene, mesh: usize, change: &Sculpt, sliders: &[f64], others: Keep) -> Result<Sculpt> {
    let (definition, surface, shape) = (definition_of(scene)?, mesh_of(scene, mesh)?, &change.shape);
    let (index, system, old) =
        (definition.find(Kind::Shape, shape)?, System::new(definition)?, deltas_of(surface, definition)?);
    let sensitivity = sensitivity(&system, (&old, others), index, &weights_at(&system.solver, sliders)?);
    if sensitivity.abs() < MIN_WEIGHT {
        return Err(
            Kind::Shape.error(shape, "it is not active in this pose, so it cannot hold a sculpt made there")
        );
    }
    let mut sum = Sum::new(surface.points.len());
    sum.add(&change.offsets, sensitivity.recip());
    system.add_sculpt(&mut sum, index, &old, 1.0);
    Ok(Sculpt { shape: shape.clone(), offsets: sum.take(0.0) })
}

/// How far the mesh moves, at these weights, when one sculpt moves by 1 and the others stay.
fn sensitivity(
    system: &System,
    (old, others): (&[Option<&Target>], Keep),
    shape: usize,
    weights: &[(usize, f64)],
) -> f64 {
    let still = Target { at_weight: 1.0, ..Target::default() };
    let unit = Target { vertices: vec![0], point_deltas: vec![[1.0, 0.0, 0.0]], ..still.clone() };
    let old: Vec<_> = old.iter().map(|deltas| deltas.map(|_| &still)).collect();
    let deltas = system.solve(&[(shape, &unit)], (&old, others), 1, 0.0).deltas;
    let moved = |shape: usize| deltas[shape].as_ref()?.point_deltas.first().map(|delta| f64::from(delta[0]));
    weights.iter().map(|&(shape, weight)| weight * moved(shape).unwrap_or(0.0)).sum()
}
