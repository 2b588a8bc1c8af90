//! What the original does in each frame, as the little that linear skinning leaves over.

use glam::{DAffine3, DVec3, Vec3};
use myoform_core::Backend;
use myoform_core::error::{Error, Result};
use myoform_core::math::Quat;
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;
use petgraph::unionfind::UnionFind;

use super::bones::{Bones, to_glam};
use super::frames::Frame;

/// A residual below this fraction of the character's size is rounding.
const NEGLIGIBLE: f64 = 1e-5;
/// Vertices at one place are one site if they never part by about this fraction of the size.
const SEAM: f64 = 1e-4;
/// A loose part is rigid if no distance in it changes by more than this fraction of its length.
const RIGID: f64 = 5e-3;
/// The most influences of the original that are candidates for a site.
const MAX_ORIGINAL: usize = 12;
/// They take 16 bytes each.
const MAX_RESIDUALS: usize = 1 << 27;
/// All the poses together count as much as this many shapes. A shape is small, and is seen from near.
const WORTH_OF_POSES: f64 = 32.0;

/// Bones, each with its weight.
pub(super) type Mixture = Vec<(usize, f64)>;

/// One point of the surface. The vertices of a seam share one, and so get the same weights.
#[derive(Default)]
pub(super) struct Site {
    /// In the bind space.
    pub point: DVec3,
    pub original: Mixture,
    /// Frames, each with the vector from the linearly skinned point to the true one.
    pub residuals: Vec<(u32, Vec3)>,
    pub neighbours: Vec<usize>,
    pub is_rigid: bool,
}

#[derive(Default)]
pub(super) struct Samples {
    pub sites: Vec<Site>,
    /// For each mesh, the site of each vertex that has a joint.
    pub of_vertex: Vec<Vec<Option<usize>>>,
    /// The sites of each loose part that never bends.
    pub rigid_parts: Vec<Vec<usize>>,
    /// For each bone, its skin matrix in each frame: those of the shapes, and then the poses.
    pub matrices: Vec<Vec<DAffine3>>,
    pub frame_weights: Vec<f64>,
    pub shape_count: usize,
    /// For each pose, every node's orientation in its parent before the drivers, and the weights of the examples.
    pub orientations: Vec<Vec<Quat>>,
    pub example_weights: Vec<Vec<f64>>,
}

/// A rig that gives points alone, and its working memory.
pub(super) struct Evaluator {
    pub rig: Rig,
    pub instance: Instance,
    pub outputs: Vec<MeshOutput>,
}

impl Evaluator {
    pub fn new(scene: &Scene) -> Result<Self> {
        let mut bare = Scene { clips: Vec::new(), levels: Vec::new(), ..scene.clone() };
        bare.meshes.iter_mut().for_each(|mesh| (mesh.normals, mesh.tangents) = Default::default());
        let rig = Rig::new(&bare)?;
        Ok(Self { instance: rig.instance(), outputs: rig.outputs(), rig })
    }

    pub fn evaluate(&mut self, pose: &Pose) -> Result<()> {
        self.rig.evaluate(pose, &mut self.instance, &mut self.outputs, &Backend::default())
    }
}

/// The vertices that have a joint, of all meshes, before seams are joined.
struct Vertices<'a> {
    bones: &'a Bones,
    sites: Vec<Site>,
    /// The mesh and the index of each.
    places: Vec<(usize, usize)>,
    /// A weighted sum of each one's points in all frames, which is alike for those that never part.
    signatures: Vec<DVec3>,
    /// The loose parts, each with three of its vertices that lie far apart. One that has bent is taken off.
    rigid_parts: Vec<(Vec<usize>, [usize; 3])>,
    matrices: Vec<Vec<DAffine3>>,
    stored: usize,
}

impl Samples {
    /// `shapes` are in the `bound` pose.
    pub fn new(
        scene: &Scene,
        bones: &Bones,
        [shapes, poses]: [&[Frame]; 2],
        bound: &Pose,
        progress: &mut dyn FnMut(f64),
    ) -> Result<Self> {
        let (mut vertices, mut whole) = (Vertices::new(scene, bones), Evaluator::new(scene)?);
        let total = (shapes.len() + poses.len()) as f64;
        // What a mush or a corrective does to the bind pose is no part of any shape.
        let at_rest = vertices.evaluate(&mut whole, bound)?.1;
        for (index, frame) in shapes.iter().enumerate() {
            vertices.record(&mut whole, &frame.pose, Some(&at_rest))?;
            progress(index as f64 / total);
        }
        // Shapes that a pose reaches through a slider are played by that slider's drives.
        let mut posed = scene.clone();
        let sliders = scene.slider_names();
        let is_corrective = |name: &str| {
            !sliders.contains(&name) && scene.drivers.examples().any(|example| example.name == name)
        };
        let all = posed.meshes.iter_mut().flat_map(|mesh| &mut mesh.shapes);
        all.filter(|shape| !is_corrective(&shape.name)).for_each(|shape| shape.targets.clear());
        let (mut posed, skeleton) = (Evaluator::new(&posed)?, Skeleton::new(&scene.nodes)?);
        let (mut orientations, mut example_weights) = (Vec::new(), Vec::new());
        for (index, frame) in poses.iter().enumerate() {
            vertices.record(&mut posed, &frame.pose, None)?;
            let locals = posed.instance.undriven_locals().iter().enumerate();
            orientations
                .push(locals.map(|(node, own)| skeleton.local_matrix(node, own).orientation()).collect());
            example_weights.push(posed.instance.example_weights().to_vec());
            progress((shapes.len() + index) as f64 / total);
        }
        let mut frame_weights = vec![1.0; shapes.len()];
        frame_weights.resize(shapes.len() + poses.len(), WORTH_OF_POSES / poses.len() as f64);
        Ok(Self {
            frame_weights,
            shape_count: shapes.len(),
            orientations,
            example_weights,
            ..vertices.join(scene)
        })
    }

    /// Whether linear skinning leaves anything over in a pose.
    pub fn needs_pose_drivers(&self) -> bool {
        let mut last = self.sites.iter().filter_map(|site| site.residuals.last());
        last.any(|&(frame, _)| frame as usize >= self.shape_count)
    }
}

impl<'a> Vertices<'a> {
    fn new(scene: &Scene, bones: &'a Bones) -> Self {
        let (mut sites, mut places, mut rigid_parts) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (mesh, binding)) in scene.meshes.iter().zip(&bones.bindings).enumerate() {
            let (Some(binding), Some(skin)) = (binding, mesh.skin()) else { continue };
            let (to_bind, mut numbers) = (to_glam(&binding.to_bind), Vec::new());
            for (vertex, influences) in skin.weights.vertices().enumerate() {
                let weighted = influences.iter().filter(|own| own.weight > 0.0);
                let original = weighted.map(|own| (binding.bones[own.joint as usize], own.weight.into()));
                let original = heaviest(original.collect(), MAX_ORIGINAL);
                numbers.push((!original.is_empty()).then_some(sites.len()));
                if !original.is_empty() {
                    let point = to_bind.transform_point3(Vec3::from(mesh.points[vertex]).as_dvec3());
                    sites.push(Site { point, original, ..Site::default() });
                    places.push((index, vertex));
                }
            }
            for island in crate::islands::islands(mesh) {
                let part: Vec<_> = island.iter().filter_map(|&vertex| numbers[vertex as usize]).collect();
                let farthest = |from: &[usize]| {
                    let gap = |own: usize| {
                        from.iter()
                            .map(|&other| sites[own].point.distance(sites[other].point))
                            .product::<f64>()
                    };
                    part.iter().copied().max_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or_default()
                };
                if part.len() >= 3 {
                    let first = farthest(&part[..1]);
                    let second = farthest(&[first]);
                    let corners = [first, second, farthest(&[first, second])];
                    rigid_parts.push((part, corners));
                }
            }
        }
        let (signatures, matrices) = (vec![DVec3::ZERO; sites.len()], vec![Vec::new(); bones.list.len()]);
        Self { bones, sites, places, signatures, rigid_parts, matrices, stored: 0 }
    }

    /// Each bone's skin matrix, and each vertex's residual.
    fn evaluate(&self, rig: &mut Evaluator, pose: &Pose) -> Result<(Vec<DAffine3>, Vec<DVec3>)> {
        rig.evaluate(pose)?;
        let mut of_meshes = Vec::new();
        for (mesh, binding) in self.bones.bindings.iter().enumerate() {
            let to_mesh = binding.as_ref().map(|binding| binding.to_mesh).unwrap_or_default();
            let each = rig.rig.skin_matrices(mesh, &rig.instance)?.map(|own| to_glam(&(own * to_mesh)));
            of_meshes.push(Vec::from_iter(each));
        }
        let matrices =
            Vec::from_iter(self.bones.list.iter().map(|own| of_meshes[own.source.0][own.source.1]));
        let mut residuals = Vec::with_capacity(self.sites.len());
        for (site, &(mesh, vertex)) in self.sites.iter().zip(&self.places) {
            let mut residual = Vec3::from(rig.outputs[mesh].points[vertex]).as_dvec3();
            for &(bone, weight) in &site.original {
                residual -= matrices[bone].transform_point3(site.point) * weight;
            }
            residuals.push(residual);
        }
        Ok((matrices, residuals))
    }

    fn record(&mut self, rig: &mut Evaluator, pose: &Pose, at_rest: Option<&[DVec3]>) -> Result<()> {
        let ((matrices, residuals), frame) = (self.evaluate(rig, pose)?, self.matrices[0].len());
        self.matrices.iter_mut().zip(matrices).for_each(|(all, matrix)| all.push(matrix));
        let places = &self.places;
        let point = |at: usize| Vec3::from(rig.outputs[places[at].0].points[places[at].1]).as_dvec3();
        let (least, factor) = (NEGLIGIBLE * self.bones.size, (frame as f64 + 1.0).sin());
        for (index, site) in self.sites.iter_mut().enumerate() {
            let residual = residuals[index] - at_rest.map_or(DVec3::ZERO, |all| all[index]);
            if !residual.is_finite() {
                return Err(Error::new(format!("mesh {}", places[index].0), "its points overflow"));
            }
            if residual.length_squared() > least * least {
                site.residuals.push((frame as u32, residual.as_vec3()));
                self.stored += 1;
            }
            self.signatures[index] += point(index) * factor;
        }
        self.rigid_parts.retain(|(part, corners)| {
            let rest = |at: usize| self.sites[at].point;
            let slack = RIGID * rest(corners[0]).distance(rest(corners[1]));
            let keeps =
                |a: usize, b: usize| (point(a).distance(point(b)) - rest(a).distance(rest(b))).abs() <= slack;
            part.iter().all(|&own| corners.iter().all(|&corner| keeps(own, corner)))
        });
        match self.stored <= MAX_RESIDUALS {
            true => Ok(()),
            false => Err(Error::new(
                "the rig",
                format!(
                    "its shapes and poses move vertices more than {MAX_RESIDUALS} times, which is the limit"
                ),
            )),
        }
    }

    /// Makes the sites. What the samples say of the frames is left empty.
    fn join(mut self, scene: &Scene) -> Samples {
        let (slack, count) = (SEAM * self.bones.size, self.sites.len());
        let mut sets = UnionFind::<usize>::new(count);
        // Meshes reach the bind space by different matrices, so a seam between two may straddle a cell's edge.
        for shift in [0.25, 0.75] {
            let cell = |at: usize| {
                (self.sites[at].point / (0.1 * slack) + shift).floor().to_array().map(f64::to_bits)
            };
            let mut order: Vec<_> = (0..count).map(|at| (cell(at), at)).collect();
            order.sort_unstable();
            for same in order.chunk_by(|a, b| a.0 == b.0) {
                for (place, &(_, own)) in same.iter().enumerate() {
                    let is_twin = |other: &&(_, usize)| {
                        self.signatures[own].distance(self.signatures[other.1]) <= slack
                    };
                    same[..place]
                        .iter()
                        .find(is_twin)
                        .into_iter()
                        .for_each(|twin| _ = sets.union(own, twin.1));
                }
            }
        }
        let (roots, mut sites, mut numbers) = (sets.into_labeling(), Vec::new(), vec![None; count]);
        let (mut site_of, mut members) = (Vec::new(), vec![0; count]);
        let mut of_vertex: Vec<_> = scene.meshes.iter().map(|mesh| vec![None; mesh.points.len()]).collect();
        for (at, &(mesh, vertex)) in self.places.iter().enumerate() {
            let site = *numbers[roots[at]].get_or_insert_with(|| {
                sites.push(std::mem::take(&mut self.sites[at]));
                sites.len() - 1
            });
            members[site] += 1;
            site_of.push(site);
            of_vertex[mesh][vertex] = Some(site);
        }
        for (mesh, own) in scene.meshes.iter().zip(&of_vertex) {
            for face in mesh.faces.ranges().map(|face| &mesh.faces.corners[face]) {
                for (a, b) in face.iter().zip(face.iter().cycle().skip(1)) {
                    if let (Some(a), Some(b)) = (own[*a as usize], own[*b as usize]) {
                        sites[a].neighbours.push(b);
                        sites[b].neighbours.push(a);
                    }
                }
            }
        }
        for site in &mut sites {
            site.neighbours.sort_unstable();
            site.neighbours.dedup();
        }
        let mut rigid_parts = Vec::new();
        for (part, _) in &self.rigid_parts {
            let mut own: Vec<_> = part.iter().map(|&at| site_of[at]).collect();
            own.sort_unstable();
            own.dedup();
            // A part that is sewn to another is not loose.
            if own.iter().map(|&site| members[site]).sum::<usize>() == part.len() {
                own.iter().for_each(|&site| sites[site].is_rigid = true);
                rigid_parts.push(own);
            }
        }
        Samples { sites, of_vertex, rigid_parts, matrices: self.matrices, ..Samples::default() }
    }
}

/// The `count` heaviest bones, each once and the heaviest first, with weights that sum to 1.
pub(super) fn heaviest(mut all: Mixture, count: usize) -> Mixture {
    all.sort_by_key(|&(bone, _)| bone);
    let sum = |same: &[(usize, f64)]| (same[0].0, same.iter().map(|own| own.1).sum::<f64>());
    let mut kept: Mixture = all.chunk_by(|a, b| a.0 == b.0).map(sum).collect();
    kept.sort_by(|a, b| b.1.total_cmp(&a.1));
    kept.truncate(count);
    let total: f64 = kept.iter().map(|own| own.1).sum();
    kept.iter_mut().for_each(|own| own.1 /= total);
    kept
}
