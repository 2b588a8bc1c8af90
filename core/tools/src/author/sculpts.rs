//! Converts between a mesh's sculpts and its stored deltas.

use std::collections::{HashMap, HashSet};

use myoform_core::error::{Error, Result, check_finite, check_index};
use myoform_core::math::{Bounds, widen};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::{Shape, Target};
use myoform_core::simplex::{Definition, Solver};

use super::items::{Items, Kind, definition_of};
use super::poses::{Poses, Terms, dense, is_same, weights_at, weights_at_each};
use super::solve::{Equation, Solution, Sum, Wanted, solve};

/// Deltas below this fraction of the mesh's size are dropped. With less, the rounding of a sculpt that was saved as text
/// makes shapes dense, and with much more the loss would be visible.
const TOLERANCE: f64 = 3e-6;

/// How a mesh should look at one shape's pose. It takes memory only for the vertices that move.
#[derive(Debug, Clone)]
pub struct Sculpt {
    pub(super) shape: String,
    pub(super) offsets: Target,
}

/// Sets of shapes that their poses cannot tell apart. Of a set that shares a pose, the first takes the sculpt.
/// A set of one is a shape that does not fire at its own pose, and keeps its deltas.
pub type Indistinct = Vec<Vec<String>>;

impl Sculpt {
    /// Makes a sculpt from a point for each vertex of `mesh`, before skinning.
    pub fn new(shape: &str, mesh: &Mesh, points: &[[f32; 3]]) -> Result<Self> {
        let fault = |cause| Error::new(format!("sculpt {shape:?}"), cause);
        if points.len() != mesh.points.len() {
            return Err(fault(format!(
                "it has {} vertices, but the mesh has {}",
                points.len(),
                mesh.points.len()
            )));
        }
        check_finite("vertex", points.as_flattened(), 3).map_err(|error| fault(error.to_string()))?;
        let offsets: Vec<_> = points
            .iter()
            .zip(&mesh.points)
            .map(|(to, from)| [0, 1, 2].map(|axis| to[axis] - from[axis]))
            .collect();
        Ok(Self::from_offsets(shape, &offsets))
    }

    pub(super) fn from_offsets(shape: &str, offsets: &[[f32; 3]]) -> Self {
        Self { shape: shape.into(), offsets: Shape::from_dense("", offsets, &[]).targets.remove(0) }
    }
}

/// What stays of the shapes that an edit does not name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    /// The mesh at their poses.
    Sculpts,
    /// Their deltas, so that the edit shows at their poses too.
    Deltas,
}

/// The linear system from deltas to sculpts. Each shape has a pose, and a row of the weights that all shapes get there.
pub(super) struct System {
    pub solver: Solver,
    pub poses: Vec<Option<Terms>>,
    pub rows: Vec<Terms>,
}

impl System {
    pub fn new(definition: &Definition) -> Result<Self> {
        let (solver, poses) = (definition.compile()?, definition.poses());
        let mut rows = weights_at_each(&solver, poses.iter().map(|pose| pose.clone().unwrap_or_default()))?;
        rows.iter_mut().zip(&poses).filter(|(_, pose)| pose.is_none()).for_each(|(row, _)| row.clear());
        Ok(Self { solver, poses, rows })
    }

    /// Meets the `given` sculpts. Of the other shapes that have deltas, it keeps what `others` says.
    pub fn solve(
        &self,
        given: &[(usize, &Target)],
        (old, others): (&[Option<&Target>], Keep),
        vertex_count: usize,
        tolerance: f64,
    ) -> Solution {
        let mut sculpts = vec![None; self.rows.len()];
        given.iter().for_each(|&(shape, sculpt)| sculpts[shape] = Some(sculpt));
        let equation = |shape: usize| {
            let pose = self.poses[shape].as_ref()?;
            let has_same_pose =
                |other: usize| self.poses[other].as_ref().is_some_and(|other| is_same(other, pose));
            // What is sculpted for one shape is the sculpt of any other with that pose too.
            let of_same_pose = || {
                old[shape]
                    .and_then(|_| given.iter().find(|other| has_same_pose(other.0)))
                    .map(|other| other.1)
            };
            let weights = &self.rows[shape][..];
            let sculpt = sculpts[shape]
                .or_else(of_same_pose)
                .map(Wanted::Given)
                .or(old[shape].filter(|_| others == Keep::Sculpts).map(|_| Wanted::AsBefore(weights)))?;
            Some(Equation { shape, weights, sculpt })
        };
        solve(&(0..self.rows.len()).map(equation).collect::<Vec<_>>(), old, vertex_count, tolerance)
    }

    /// Adds to `sum` the offsets from rest that `deltas` give at a shape's pose, times `factor`.
    pub fn add_sculpt(&self, sum: &mut Sum, shape: usize, deltas: &[Option<&Target>], factor: f64) {
        for &(other, weight) in &self.rows[shape] {
            deltas[other].into_iter().for_each(|target| sum.add(target, factor * weight));
        }
    }
}

/// For each shape of the definition, its deltas on the mesh if it has any.
pub(super) fn deltas_of<'a>(mesh: &'a Mesh, definition: &Definition) -> Result<Vec<Option<&'a Target>>> {
    let indices: HashMap<_, usize> = definition.names(Kind::Shape).into_iter().zip(0..).skip(1).collect();
    let mut deltas = vec![None; definition.shapes.len()];
    for shape in &mesh.shapes {
        let Some(&index) = indices.get(shape.name.as_str()) else { continue };
        let fault = |cause: &str| Kind::Shape.error(&shape.name, format!("on mesh {:?}, {cause}", mesh.name));
        match &shape.targets[..] {
            [] => {}
            [_] if deltas[index].is_some() => return Err(fault("two have this name")),
            [target] => {
                target.check(mesh.points.len()).map_err(|error| fault(&error.to_string()))?;
                deltas[index] = Some(target);
            }
            _ => {
                return Err(fault(
                    "it has in-betweens of its own, which must be keys of the definition instead",
                ));
            }
        }
    }
    Ok(deltas)
}

/// The shapes for which some mesh has deltas. The meshes are one face, so an edit keeps all of them at those poses.
pub(super) fn sculpted_anywhere(scene: &Scene) -> Result<Vec<usize>> {
    let names: HashSet<_> =
        scene.meshes.iter().flat_map(|mesh| &mesh.shapes).map(|shape| &shape.name).collect();
    let shapes = &definition_of(scene)?.shapes;
    Ok((1..shapes.len()).filter(|&shape| names.contains(&shapes[shape].name)).collect())
}

pub(super) fn mesh_of(scene: &Scene, mesh: usize) -> Result<&Mesh> {
    check_index("mesh", mesh, scene.meshes.len())?;
    scene.meshes[mesh].check_surface().map(|()| &scene.meshes[mesh])
}

pub(super) fn tolerance(mesh: &Mesh) -> f64 {
    let bounds = Bounds::of(mesh.points.iter().map(widen));
    (TOLERANCE * bounds.diagonal()).max(f64::from(f32::EPSILON) * bounds.low.amax().max(bounds.high.amax()))
}

/// Gives the mesh these deltas, by name. It gains the shapes that it lacks.
pub(super) fn store(mesh: &mut Mesh, deltas: impl IntoIterator<Item = (String, Target)>) -> Result<()> {
    let mut indices: HashMap<_, _> = mesh.shapes.iter().map(|shape| shape.name.clone()).zip(0..).collect();
    for (name, target) in deltas {
        let index = *indices.entry(name.clone()).or_insert_with(|| {
            mesh.shapes.push(Shape { name, ..Shape::default() });
            mesh.shapes.len() - 1
        });
        mesh.shapes[index].targets = vec![target];
    }
    mesh.complete_normal_deltas()
}

/// The new deltas of a solution, by name. They must be finite.
pub(super) fn named(deltas: Vec<Option<Target>>, definition: &Definition) -> Result<Vec<(String, Target)>> {
    let solved = definition
        .shapes
        .iter()
        .zip(deltas)
        .filter_map(|(shape, target)| Some((shape.name.clone(), target?)));
    let checked =
        solved.map(|(name, target)| match check_finite("delta", target.point_deltas.as_flattened(), 3) {
            Ok(()) => Ok((name, target)),
            Err(_) => Err(Kind::Shape.error(&name, "its deltas overflow")),
        });
    checked.collect()
}

/// Makes a mesh hit each of `sculpts` at its shape's pose, and keeps its other sculpts.
pub fn set_sculpts(scene: &mut Scene, mesh: usize, sculpts: &[Sculpt]) -> Result<Indistinct> {
    let system = System::new(definition_of(scene)?)?;
    solve_sculpts(scene, mesh, &Vec::from_iter(sculpts), &system, Keep::Sculpts, &[])
}

/// Each sculpt's offsets with the index of its shape, once they are checked.
pub(super) fn indexed<'a>(
    sculpts: &[&'a Sculpt],
    definition: &Definition,
    system: &System,
    surface: &Mesh,
) -> Result<Vec<(usize, &'a Target)>> {
    let indices: HashMap<_, _> = definition.names(Kind::Shape).into_iter().zip(0..).collect();
    let (mut given, mut is_given) = (Vec::new(), vec![false; system.rows.len()]);
    for Sculpt { shape: name, offsets } in sculpts {
        let fault = |cause: &str| Error::new(format!("sculpt {name:?}"), cause);
        let shape: usize =
            *indices.get(name.as_str()).ok_or_else(|| fault("the definition has no shape of that name"))?;
        offsets.check(surface.points.len()).map_err(|_| fault("it was made for another mesh"))?;
        if system.poses[shape].is_none() {
            return Err(fault(if shape == 0 {
                "the rest shape is the mesh itself"
            } else {
                "nothing drives that shape, so it has no pose"
            }));
        }
        if std::mem::replace(&mut is_given[shape], true) {
            return Err(fault("it is given twice"));
        }
        given.push((shape, offsets));
    }
    Ok(given)
}

/// The shapes in `pinned` count as sculpted even if this mesh has no deltas for them.
pub(super) fn solve_sculpts(
    scene: &mut Scene,
    mesh: usize,
    sculpts: &[&Sculpt],
    system: &System,
    others: Keep,
    pinned: &[usize],
) -> Result<Indistinct> {
    let (definition, surface) = (definition_of(scene)?, mesh_of(scene, mesh)?);
    let (given, old) = (indexed(sculpts, definition, system, surface)?, deltas_of(surface, definition)?);
    let (still, mut held) = (Target { at_weight: 1.0, ..Target::default() }, old.clone());
    pinned.iter().for_each(|&shape| _ = held[shape].get_or_insert(&still));
    let Solution { mut deltas, dependent } =
        system.solve(&given, (&held, others), surface.points.len(), tolerance(surface));
    for (deltas, _) in deltas.iter_mut().zip(&old).filter(|(_, old)| old.is_none()) {
        deltas.take_if(|target| target.vertices.is_empty());
    }
    for &(shape, _) in given.iter().filter(|(shape, _)| old[*shape].is_none()) {
        deltas[shape].get_or_insert_with(|| still.clone());
    }
    let names =
        |set: Vec<usize>| set.into_iter().map(|shape| definition.shapes[shape].name.clone()).collect();
    let (indistinct, deltas) = (dependent.into_iter().map(names).collect(), named(deltas, definition)?);
    store(&mut scene.meshes[mesh], deltas).map(|()| indistinct)
}

/// The value of every slider at a shape's pose.
pub fn pose_of(definition: &Definition, shape: &str) -> Result<Vec<f64>> {
    definition.compile()?;
    let index = definition.find(Kind::Shape, shape)?;
    let pose = definition.poses().swap_remove(index).or((index == 0).then(Vec::new));
    Ok(dense(
        &pose.ok_or_else(|| Kind::Shape.error(shape, "nothing drives it, so it has no pose"))?,
        definition.sliders.len(),
    ))
}

/// [`pose_of`] each shape in turn, if it has one. The definition must have compiled.
pub(crate) fn poses_of_all(definition: &Definition) -> impl Iterator<Item = Option<Vec<f64>>> {
    definition.poses().into_iter().map(|pose| Some(dense(&pose?, definition.sliders.len())))
}

/// A mesh at these slider values, before any skin: something to sculpt on.
pub fn extract(scene: &Scene, mesh: usize, sliders: &[f64]) -> Result<Vec<[f32; 3]>> {
    let (definition, mesh) = (definition_of(scene)?, mesh_of(scene, mesh)?);
    let (deltas, mut sum) = (deltas_of(mesh, definition)?, Sum::new(mesh.points.len()));
    for (shape, weight) in weights_at(&definition.compile()?, sliders)? {
        deltas[shape].into_iter().for_each(|target| sum.add(target, weight));
    }
    let (offsets, mut points) = (sum.take(0.0), mesh.points.clone());
    for (&vertex, offset) in offsets.vertices.iter().zip(&offsets.point_deltas) {
        points[vertex as usize].iter_mut().zip(offset).for_each(|(number, offset)| *number += offset);
    }
    check_finite("vertex", points.as_flattened(), 3).map(|()| points)
}
