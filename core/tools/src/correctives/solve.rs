//! Changes the correctives' deltas so that each sculpt is hit.
//!
//! In pose `k` the shapes add `Σⱼ Wₖⱼ · deltaⱼ` before skinning, so the changes that the sculpts need, taken back
//! through the skin, are multiplied by `W⁻¹`. Within one interpolator `W` is the identity. It is not where two
//! interpolators read the same joint.

use myoform_core::error::{Error, Result, check_count, check_finite};
use myoform_core::math::nalgebra::DMatrix;
use myoform_core::math::{Vec3, widen};
use myoform_core::scene::Scene;
use myoform_core::shapes::Shape;

use super::poses::{Corrective, Poser, shape_of};

/// A smaller change, as a fraction of the largest coordinate, is the rounding of single precision or of a text file.
const ROUNDING: f64 = 2e-6;
/// The most that a sculpt may be magnified in the deltas. Beyond it, the mesh would swell between the poses.
const MAX_GAIN: f64 = 20.0;

/// Each of `correctives` must be in the scene, with a shape on each of its meshes.
pub(super) fn hit(scene: &mut Scene, correctives: &[Corrective]) -> Result<()> {
    let mut poser = Poser::new(scene)?;
    let solved: Vec<_> = (0..scene.meshes.len())
        .map(|mesh| solve(scene, &mut poser, mesh, correctives))
        .collect::<Result<_>>()?;
    for (mesh, shapes) in scene.meshes.iter_mut().zip(solved).filter(|(_, shapes)| !shapes.is_empty()) {
        shapes.into_iter().for_each(|(index, shape)| mesh.shapes[index].targets = shape.targets);
        mesh.complete_normal_deltas()?;
    }
    Ok(())
}

/// The shapes of one mesh that change, each with its index.
fn solve(
    scene: &Scene,
    poser: &mut Poser,
    mesh: usize,
    correctives: &[Corrective],
) -> Result<Vec<(usize, Shape)>> {
    let surface = &scene.meshes[mesh];
    let own = correctives.iter().filter_map(|corrective| {
        let (_, sculpt) = corrective.meshes.iter().find(|(own, _)| *own == mesh)?;
        Some((corrective, sculpt, shape_of(surface, &corrective.name)?))
    });
    let own: Vec<_> = own.collect();
    let (mut weights, mut needs) = (DMatrix::zeros(own.len(), own.len()), Vec::new());
    for (row, (corrective, sculpt, _)) in own.iter().enumerate() {
        poser.pose(&corrective.turns)?;
        for (column, (_, _, shape)) in own.iter().enumerate() {
            weights[(row, column)] = poser.instance.shape_weights()[mesh][*shape];
        }
        needs.push(
            need(poser, mesh, sculpt)
                .map_err(|error| error.within(format!("sculpt {:?}", corrective.name)))?,
        );
    }
    if needs.iter().all(Vec::is_empty) {
        return Ok(Vec::new());
    }
    let inverse = weights.clone().try_inverse().filter(|inverse| inverse.amax() <= MAX_GAIN);
    let inverse = inverse.ok_or_else(|| {
        weights.fill_diagonal(0.0);
        let (a, b) = weights.component_mul(&weights.transpose()).iamax_full();
        let [a, b] = [a, b].map(|at| &own[at].0.name);
        let cause = match a == b {
            true => "it is not active in its own pose".into(),
            false => {
                format!("its pose cannot be told from that of {b:?}; give both the same joints and measure")
            }
        };
        Error::new(format!("corrective {a:?}"), cause)
    })?;

    let changed = own.iter().enumerate().filter_map(|(row, &(corrective, _, shape))| {
        let factors = (0..own.len()).map(|column| inverse[(row, column)]).zip(&needs);
        let mut terms = factors.filter(|(factor, need)| factor.abs() > 1e-9 && !need.is_empty()).peekable();
        terms.peek()?;
        let (old, mut sum) = (&surface.shapes[shape].targets[0], vec![Vec3::zeros(); surface.points.len()]);
        old.vertices
            .iter()
            .zip(&old.point_deltas)
            .for_each(|(&vertex, delta)| sum[vertex as usize] += widen(delta));
        terms.for_each(|(factor, need)| {
            need.iter().for_each(|(vertex, change)| sum[*vertex] += change * factor)
        });
        let deltas: Vec<[f32; 3]> = sum.iter().map(|delta| delta.cast().into()).collect();
        Some((shape, Shape::from_dense(&corrective.name, &deltas, &[])))
    });
    Ok(changed.collect())
}

/// The vertices that must move before skinning for the posed mesh to be `sculpt`, and how.
fn need(poser: &mut Poser, mesh: usize, sculpt: &[[f32; 3]]) -> Result<Vec<(usize, Vec3)>> {
    let now = poser.points(mesh)?;
    check_count("vertices", sculpt.len(), now.len())?;
    check_finite("vertex", sculpt.as_flattened(), 3)?;
    let rounding = ROUNDING * now.iter().map(|point| widen(point).amax()).fold(0.0, f64::max);
    let is_moved = |vertex: usize| (widen(&sculpt[vertex]) - widen(&now[vertex])).amax() > rounding;
    if !(0..now.len()).any(is_moved) {
        return Ok(Vec::new());
    }
    let wanted: Vec<_> =
        (0..now.len()).map(|vertex| if is_moved(vertex) { sculpt[vertex] } else { now[vertex] }).collect();
    // Inverting the mesh as it is gives the inversion's own rounding, which is taken out to keep the shape sparse.
    let (changes, noise) = (poser.changes_for(mesh, &wanted)?, poser.changes_for(mesh, &now)?);
    let changes = changes.iter().zip(&noise).map(|(change, noise)| widen(change) - widen(noise));
    Ok(changes.enumerate().filter(|(_, change)| *change != Vec3::zeros()).collect())
}
