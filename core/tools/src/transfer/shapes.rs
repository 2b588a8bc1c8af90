//! Gives the target's meshes the source's shapes and painted falloffs.

use myoform_core::error::{Error, Result};
use myoform_core::math::{Affine, Vec3, widen};
use myoform_core::scene::{FalloffMap, Mesh, Scene};
use myoform_core::shapes::{Shape, Target};

use super::binding::Follower;
use super::deform::Deformer;
use super::options::Report;
use super::relation::Relation;
use super::sculpts::Sculpts;
use super::source::Source;
use super::world::World;
use crate::author::{Sculpt, set_sculpts};

/// A delta below this fraction of the source's size is what rounding leaves of none.
const ROUNDING: f64 = 1e-9;
/// Outside the region of the source's corrective, a new one keeps only deltas above this fraction of its sculpt's
/// largest. With 0, every corrective would cover all that its sliders move.
const CORRECTIVE_TOLERANCE: f32 = 0.01;

pub struct Shapes<'a> {
    pub source: &'a Source,
    pub sculpts: &'a Sculpts<'a>,
    pub relation: &'a Relation,
    pub target: &'a World<'a>,
    pub follower: Follower<'a>,
}

/// For each mesh, the index there of each of the source's shapes. Empty for a mesh that none of them moves.
pub type Places = Vec<Vec<usize>>;

impl Shapes<'_> {
    /// `scene` has the target's meshes, and the source's simplex definition.
    pub fn write(
        &mut self,
        scene: &mut Scene,
        report: &mut Report,
        progress: &mut dyn FnMut(f64),
    ) -> Result<Places> {
        let mut places = Vec::new();
        for (mesh, sculpted) in self.transfer(progress)?.into_iter().enumerate() {
            if sculpted.iter().all(|target| target.vertices.is_empty()) {
                places.push(Vec::new());
                continue;
            }
            // Normal deltas are left to `prepare`, which makes them once the deltas are final.
            let normals = std::mem::take(&mut scene.meshes[mesh].normals);
            let tangents = std::mem::take(&mut scene.meshes[mesh].tangents);
            places.push(self.add_shapes(&mut scene.meshes[mesh], &mut report.notes));
            self.store(scene, mesh, sculpted, &places[mesh])?;
            (scene.meshes[mesh].normals, scene.meshes[mesh].tangents) = (normals, tangents);
            self.paint_falloffs(scene, mesh);
            report.meshes[mesh].shapes = self.sculpts.shapes.len();
        }
        Ok(places)
    }

    /// For each mesh, its offsets in each sculpt.
    fn transfer(&mut self, progress: &mut dyn FnMut(f64)) -> Result<Vec<Vec<Target>>> {
        let Self { source, sculpts, relation, target, follower } = self;
        let to_mesh = |matrix: &Affine| (matrix.inverse().unwrap_or_default() * relation.to_target).linear;
        let to_meshes: Vec<_> = target.matrices.iter().map(to_mesh).collect();
        let (mut sculpted, least) = (vec![Vec::new(); to_meshes.len()], (ROUNDING * source.size).powi(2));
        let mut take = |sculpt: usize, deltas: &[Vec3]| {
            follower.set(deltas);
            for (mesh, range) in target.ranges.iter().enumerate() {
                let mut own = Target { at_weight: sculpts.list[sculpt].at_weight, ..Target::default() };
                for (vertex, index) in range.clone().zip(0..) {
                    let delta = follower.delta(vertex, deltas);
                    if delta.norm_squared() > least || delta.sum().is_nan() {
                        own.vertices.push(index);
                        own.point_deltas.push((to_meshes[mesh] * delta).cast().into());
                    }
                }
                if !own.point_deltas.as_flattened().iter().fold(true, |all, number| all & number.is_finite())
                {
                    let name = sculpts.shapes[sculpts.list[sculpt].shape].name;
                    return Err(Error::new(format!("shape {name:?}"), "its deltas overflow on the target"));
                }
                sculpted[mesh].push(own);
            }
            progress((sculpt + 1) as f64 / sculpts.list.len() as f64);
            Ok(())
        };
        if let Some(fitted) = &relation.fitted {
            Deformer::new(source, &fitted.points)?.run(&mut take)?;
        } else {
            let mut dense = vec![Vec3::zeros(); source.surface.points.len()];
            for (sculpt, motion) in source.motions.iter().enumerate() {
                motion.spread(&mut dense);
                take(sculpt, &dense)?;
            }
        }
        Ok(sculpted)
    }

    /// Adds the shapes without their targets, each in place of any of its name, and returns their indices.
    fn add_shapes(&self, mesh: &mut Mesh, notes: &mut Vec<String>) -> Vec<usize> {
        let (mut unused, count) = (Vec::from_iter(0..mesh.shapes.len()), mesh.shapes.len());
        let places = self.sculpts.shapes.iter().map(|named| {
            let shape =
                Shape { name: named.name.into(), weight: named.copies[0].2.weight, targets: Vec::new() };
            let namesake = unused.iter().position(|&own| mesh.shapes[own].name == named.name);
            let place = namesake.map_or(mesh.shapes.len(), |at| unused.remove(at));
            mesh.shapes.resize_with(mesh.shapes.len().max(place + 1), Shape::default);
            mesh.shapes[place] = shape;
            place
        });
        let places = places.collect();
        if unused.len() < count {
            let replaced = count - unused.len();
            notes.push(format!(
                "mesh {:?}: {replaced} of its own shapes are replaced by the source's of those names",
                mesh.name
            ));
        }
        places
    }

    /// Stores the plain shapes as they are, and solves for the correctives that hit the other sculpts.
    fn store(&self, scene: &mut Scene, mesh: usize, sculpted: Vec<Target>, places: &[usize]) -> Result<()> {
        let (mut sums, mut correctives) = (Vec::new(), Vec::new());
        for (sculpt, mut target) in self.sculpts.list.iter().zip(sculpted) {
            let own = &mut scene.meshes[mesh];
            if sculpt.is_sum() {
                let mut points = own.points.clone();
                for (&vertex, delta) in target.vertices.iter().zip(&target.point_deltas) {
                    points[vertex as usize]
                        .iter_mut()
                        .zip(delta)
                        .for_each(|(number, delta)| *number += delta);
                }
                sums.push(Sculpt::new(self.sculpts.shapes[sculpt.shape].name, own, &points)?);
                let peak = target
                    .point_deltas
                    .as_flattened()
                    .iter()
                    .fold(0.0, |peak, number| number.abs().max(peak));
                correctives.push((sculpt.shape, CORRECTIVE_TOLERANCE * peak));
                target = Target { at_weight: 1.0, ..Target::default() };
            }
            own.shapes[places[sculpt.shape]].targets.push(target);
        }
        if !sums.is_empty() {
            set_sculpts(scene, mesh, &sums)?;
        }
        let (start, site_of) = (self.target.ranges[mesh].start, &self.source.surface.site_of);
        for (shape, tolerance) in correctives {
            let mut is_corrected = vec![false; self.source.surface.points.len()];
            self.sculpts.visit(&[(shape, 1.0)], |vertex, delta| {
                is_corrected[site_of[vertex] as usize] |= delta != Vec3::zeros()
            });
            for target in &mut scene.meshes[mesh].shapes[places[shape]].targets {
                let kept = target.vertices.iter().zip(&target.point_deltas).filter(|&(&vertex, delta)| {
                    let sites = self.follower.anchors[start + vertex as usize].hit.sites;
                    sites.iter().any(|&site| is_corrected[site as usize])
                        || widen(delta).norm() > f64::from(tolerance)
                });
                (target.vertices, target.point_deltas) =
                    kept.map(|(vertex, delta)| (*vertex, *delta)).unzip();
            }
        }
        Ok(())
    }

    /// Where the source is not painted, a falloff splits evenly.
    fn paint_falloffs(&self, scene: &mut Scene, mesh: usize) {
        let (world, surface) = (self.sculpts.world, &self.source.surface);
        let mut names: Vec<_> = world.scene.falloff_maps.iter().map(|map| &map.name).collect();
        names.sort_unstable();
        names.dedup();
        for name in names {
            let mut offsets = vec![0.0; surface.points.len()];
            for map in world.scene.falloff_maps.iter().filter(|map| map.name == *name) {
                for (vertex, &weight) in world.ranges[map.mesh].clone().zip(&map.weights) {
                    offsets[surface.site_of[vertex] as usize] = f64::from(weight) - 0.5;
                }
            }
            let anchors = &self.follower.anchors[self.target.ranges[mesh].clone()];
            let weights = anchors.iter().map(|anchor| (anchor.hit.blend(&offsets) + 0.5) as f32).collect();
            scene.falloff_maps.retain(|map| (&map.name, map.mesh) != (name, mesh));
            scene.falloff_maps.push(FalloffMap { name: name.clone(), mesh, weights });
        }
    }
}
