//! Finds the combinations of sliders that most need a corrective.
//!
//! Each pair of sliders whose regions meet is posed, and so is each larger combination that has a shape. A pose is
//! blamed only for what is broken there and not with one of its sliders left out: surfaces that pass through each
//! other, and triangles that flip or collapse.

mod faults;
mod regions;
mod sight;
mod surface;
mod tree;

use std::sync::{Mutex, PoisonError};

use glam::Vec3A;
use myoform_core::Backend;
use myoform_core::clip::Clip;
use myoform_core::error::{Error, Result};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::simplex::Definition;

use crate::author::combinations::{Combinations, Settings};
use faults::{Detector, Fault};
use regions::Extent;
use surface::{Poser, Surface};
use tree::Tree;

/// Motion below this share of the face's size is not seen. It is about a third of a millimetre on a human.
const TOLERANCE: f32 = 1e-3;
/// A fault that cannot be seen from in front counts this much of one that can.
const HIDDEN: f64 = 0.02;
/// Areas are given in millionths of the square of the face's size, and a pose with less than this is not listed.
const MIN_AREA: f64 = 2.0;
/// Nor is one that a take plays less than this: about a tenth of the way, in every frame.
const MIN_PLAYED: f64 = 0.01;
/// The poses that a thread takes at a time.
const BATCH: usize = 16;

/// A combination that is broken.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The pose: each slider's name and value.
    pub sliders: serde_json::Map<String, serde_json::Value>,
    /// The two areas together, counted for less where they are hidden, and times `played`.
    pub score: f64,
    /// The shape to sculpt. If it does not exist, adding one of this name gives it this pose.
    pub shape: String,
    /// Whether the definition has that shape.
    pub exists: bool,
    /// The length of the new crossings times their depth, in millionths of the square of the face's size.
    pub crossing: f64,
    /// The area of the flipped and collapsed triangles, in the same unit.
    pub folding: f64,
    /// The share of those that is seen from in front.
    pub visible: f64,
    /// How much the take plays the pose, from 0 to 1. It is 1 without a take.
    pub played: f64,
    /// The middle of the worst place, in the world.
    pub centre: [f32; 3],
    /// The radius of that place.
    pub radius: f32,
    /// The direction from which it is seen best.
    pub seen_from: [f32; 3],
    /// The index and the value of each slider.
    #[serde(skip)]
    pub pose: Vec<(usize, f64)>,
    /// The mesh and the index of each vertex of the broken triangles, in rising order.
    #[serde(skip)]
    pub vertices: Vec<(usize, u32)>,
}

/// What an audit found.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// Worst first.
    pub findings: Vec<Finding>,
    /// How many combinations were posed.
    pub tested: usize,
    /// The length of the diagonal of what moves.
    pub size: f32,
    /// The direction that the face looks in.
    pub front: [f32; 3],
}

/// Audits a scene's face. `take` is a clip for the scene; findings are then weighed by how much it plays them.
/// `progress` is called, on any thread, with each share of the work that is done.
pub fn audit(
    scene: &Scene,
    take: Option<&Clip>,
    backend: &Backend,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Audit> {
    let definition =
        scene.simplex.as_ref().ok_or_else(|| Error::new("the rig", "it has no simplex definition"))?;
    let (combinations, surface) = (Combinations::new(definition)?, Surface::new(scene, take)?);
    if surface.triangles.is_empty() {
        return Err(Error::new("the rig", "it has no mesh with polygons to audit"));
    }
    let (mut poser, ends) = (surface.poser(), combinations.ends());
    let rest = poser.points([])?;
    let Some(extent) = Extent::new(&mut poser, &rest, &ends)? else { return Ok(Audit::default()) };
    let size = extent.bounds.diagonal_squared().sqrt();
    let regions = ends.iter().map(|&end| Ok(extent.region(&rest, &poser.points([end])?, TOLERANCE * size)));
    let regions = regions.collect::<Result<Vec<_>>>()?;
    let pairs = (0..ends.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let pairs = pairs.filter(|&(a, b)| ends[a].0 != ends[b].0 && regions[a].meets(&regions[b]));
    let poses = pairs.map(|(a, b)| vec![ends[a], ends[b]]).chain(combinations.of_many_sliders());
    let frames = take.map(|take| slider_rows(&surface, take)).transpose()?;
    let poses = poses.map(|pose| (frames.as_ref().map_or(1.0, |frames| played(frames, &pose)), pose));
    let poses: Vec<_> = poses.filter(|(played, _)| *played >= MIN_PLAYED).collect();

    let (tree, sites) = (Tree::new(surface.triangles.clone(), &rest, &extent.signatures), sites(&rest));
    let detector = Detector::new(tree, rest, sites, TOLERANCE * size);
    let directions = sight::directions(scene, &detector, &extent.reach);
    let auditor =
        Auditor { definition, combinations: &combinations, surface: &surface, detector, directions, size };
    let steps = (ends.len() + poses.len()) as f64;
    let known = spread(&ends, (backend, &surface), &|count| progress(count / steps), |poser, &end| {
        // Lids that merely touch in a blink do not excuse a pose that drives one through the other.
        Ok(auditor.detector.near_crossings(&poser.points([end])?, TOLERANCE * size))
    })?;
    let found =
        spread(&poses, (backend, &surface), &|count| progress(count / steps), |poser, (played, pose)| {
            let own = ends.iter().zip(&known).filter(|(end, _)| pose.contains(end));
            auditor.test(poser, pose, &Vec::from_iter(own.map(|(_, known)| &known[..])), *played)
        })?;
    let mut findings: Vec<_> = found.into_iter().flatten().collect();
    findings.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(Audit { findings, tested: poses.len(), size, front: directions[0].round().into() })
}

/// Does `work` for each item on the backend's threads, and calls `progress` with each count of items that are done.
fn spread<T: Sync, R: Send>(
    items: &[T],
    (backend, surface): (&Backend, &Surface),
    progress: &(dyn Fn(f64) + Sync),
    work: impl Fn(&mut Poser, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let batches: Vec<_> = items.chunks(BATCH).map(|batch| (batch, Mutex::new(Vec::new()))).collect();
    backend.spread(batches.len(), &|index| {
        let ((batch, slot), mut poser) = (&batches[index], surface.poser());
        let done = batch.iter().map(|item| work(&mut poser, item)).collect();
        *slot.lock().unwrap_or_else(PoisonError::into_inner) = done;
        progress(batch.len() as f64);
    });
    batches
        .into_iter()
        .flat_map(|(_, slot)| slot.into_inner().unwrap_or_else(PoisonError::into_inner))
        .collect()
}

struct Auditor<'a> {
    definition: &'a Definition,
    combinations: &'a Combinations<'a>,
    surface: &'a Surface,
    detector: Detector,
    directions: [Vec3A; 5],
    size: f32,
}

impl Auditor<'_> {
    fn test(
        &self,
        poser: &mut Poser,
        pose: &Settings,
        known: &[&[bool]],
        played: f64,
    ) -> Result<Option<Finding>> {
        let simpler =
            pose.iter().map(|left_out| poser.points(pose.iter().filter(|own| *own != left_out).copied()));
        let simpler = simpler.collect::<Result<Vec<_>>>()?;
        let (points, mut boxes) = (poser.points(pose.iter().copied())?, Vec::new());
        let faults = self.detector.faults(&points, &simpler, known, &mut boxes);
        let area = |is_crossing: bool| {
            let own = faults.iter().filter(|fault| fault.is_crossing() == is_crossing);
            1e6 * own.fold(0.0, |sum, fault| sum + f64::from(fault.area)) / f64::from(self.size).powi(2)
        };
        let (crossing, folding) = (area(true), area(false));
        if crossing + folding < MIN_AREA {
            return Ok(None);
        }
        let sight = sight::look(&self.detector, (&points, &boxes), &faults, &self.directions);
        let (visible, (shape, exists)) = (f64::from(sight.visible), self.combinations.shape_at(pose));
        let seen = (crossing + folding) * (visible + HIDDEN * (1.0 - visible));
        let named =
            |&(slider, value): &(usize, f64)| (self.definition.sliders[slider].name.clone(), value.into());
        Ok((seen >= MIN_AREA).then(|| Finding {
            sliders: pose.iter().map(named).collect(),
            score: seen * played,
            shape,
            exists,
            crossing,
            folding,
            visible,
            played,
            centre: sight.centre.into(),
            radius: sight.radius,
            seen_from: sight.direction.into(),
            pose: pose.clone(),
            vertices: self.vertices_of(&faults),
        }))
    }

    fn vertices_of(&self, faults: &[Fault]) -> Vec<(usize, u32)> {
        let mut vertices: Vec<_> = faults.iter().flat_map(|fault| fault.triangles).flatten().collect();
        vertices.sort_unstable();
        vertices.dedup();
        let meshes = &self.surface.meshes;
        let in_mesh = |vertex: u32| {
            let (mesh, first) = meshes[meshes.partition_point(|&(_, first)| first <= vertex) - 1];
            (mesh, vertex - first)
        };
        vertices.into_iter().map(in_mesh).collect()
    }
}

/// For each vertex, the first at its position. That also joins the meshes of a head that is cut up by material.
fn sites(points: &[Vec3A]) -> Vec<u32> {
    let mut mesh = Mesh { points: points.iter().map(Vec3A::to_array).collect(), ..Mesh::default() };
    mesh.weld_by_position();
    if mesh.weld.is_empty() { (0..points.len() as u32).collect() } else { mesh.weld }
}

/// The sliders in each frame of the surface's take.
fn slider_rows(surface: &Surface, take: &Clip) -> Result<Vec<Vec<f64>>> {
    // A longer take is sampled evenly, which gives nearly the same mean.
    const MAX_FRAMES: usize = 20_000;
    let (mut pose, count) = (surface.rig.pose(), take.frame_count());
    let row =
        |frame| surface.rig.sample(0, take.time_of_frame(frame), &mut pose).map(|()| pose.sliders.clone());
    (0..count).step_by(count.div_ceil(MAX_FRAMES)).map(row).collect()
}

/// The root of the mean fourth power of how far the frames go towards a pose. Faults appear only near the pose itself,
/// so a rare full visit counts for more than a constant slight one.
fn played(frames: &[Vec<f64>], pose: &Settings) -> f64 {
    let towards =
        |frame: &Vec<f64>| pose.iter().fold(1.0, |least: f64, &(slider, end)| least.min(frame[slider] / end));
    (frames.iter().map(|frame| towards(frame).max(0.0).powi(4)).sum::<f64>() / frames.len() as f64).sqrt()
}
