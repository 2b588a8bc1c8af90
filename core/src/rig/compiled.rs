//! Compiles a scene, and runs its steps.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::detail::{Detail, Stages};
use super::instance::Instance;
use super::mesh::{CompiledMesh, Observer};
use super::mesh_steps::Frame;
use super::output::MeshOutput;
use super::pose::Pose;
use super::posed::PosedMesh;
use crate::backend::Backend;
use crate::clip::{Animated, Clip, Layout};
use crate::drivers::RbfScratch;
use crate::error::{Error, Result, check_count, check_index, label};
use crate::ik;
use crate::math::Affine;
use crate::scene::{Mesh, Scene, Stage};
use crate::skeleton::Skeleton;

/// A [`Scene`], checked and compiled. Immutable: any number of threads can share it, each with an
/// [`Instance`] of its own.
#[derive(Debug, Clone)]
pub struct Rig {
    /// Tells this rig's instances from others'.
    identity: u64,
    pub(super) skeleton: Skeleton,
    ik: Arc<ik::Solver>,
    /// The whole rig, and then each level.
    pub(super) details: Vec<Detail>,
    pub(super) simplex_shape_count: usize,
    example_count: usize,
    pub(super) output_count: usize,
    meshes: Vec<CompiledMesh>,
    clips: Vec<Clip>,
    pub(super) stored_pose: Pose,
    warnings: Vec<String>,
}

impl Rig {
    /// The most levels of detail that a scene can have.
    pub const MAX_LEVELS: usize = 32;

    /// Checks and compiles every part of `scene`.
    pub fn new(scene: &Scene) -> Result<Self> {
        let rig = Self::without_meshes_and_clips(scene)?;
        let compile = |(index, mesh): (usize, &Mesh)| {
            CompiledMesh::new(mesh).map_err(|error| error.within(label("mesh", index, &mesh.name)))
        };
        let meshes = scene.meshes.iter().enumerate().map(compile).collect::<Result<_>>()?;
        Ok(Self { meshes, clips: scene.clips.clone(), ..rig })
    }

    /// Makes the checks of [`Self::new`] without packing any mesh, which is most of its work.
    pub fn check(scene: &Scene) -> Result<()> {
        Self::without_meshes_and_clips(scene).map(drop)
    }

    /// Checks the whole scene, and compiles the parts that are small.
    fn without_meshes_and_clips(scene: &Scene) -> Result<Self> {
        static NEXT_IDENTITY: AtomicU64 = AtomicU64::new(0);

        if scene.levels.len() > Self::MAX_LEVELS {
            return Err(Error::new(
                "levels",
                format!("{}; the limit is {}", scene.levels.len(), Self::MAX_LEVELS),
            ));
        }
        let (skeleton, mut warnings) = (Skeleton::new(&scene.nodes)?, Vec::new());
        let stages = Stages::new(scene, &skeleton, &mut warnings)?;
        let mut details = vec![Detail::whole(scene, &stages)?];
        for (index, level) in scene.levels.iter().enumerate() {
            let detail = Detail::reduced(level, scene, &skeleton, &stages);
            details.push(detail.map_err(|error| error.within(label("level", index, &level.name)))?);
        }
        for (index, mesh) in scene.meshes.iter().enumerate() {
            mesh.check(scene.nodes.len()).map_err(|error| error.within(label("mesh", index, &mesh.name)))?;
        }
        for (index, (bone, node)) in scene.human_bones.iter().enumerate() {
            check_index("node", *node, scene.nodes.len())
                .map_err(|error| error.within(label("human bone", index, bone)))?;
        }
        let stored_pose = stored_pose(scene);
        let Pose { nodes, sliders, shape_weights, .. } = &stored_pose;
        for (index, clip) in scene.clips.iter().enumerate() {
            let checked = clip.check(&Layout { nodes, sliders, shape_weights });
            checked.map_err(|error| error.within(label("clip", index, &clip.name)))?;
        }
        Ok(Self {
            identity: NEXT_IDENTITY.fetch_add(1, Ordering::Relaxed),
            skeleton,
            ik: stages.ik,
            details,
            simplex_shape_count: scene.simplex.as_ref().map_or(0, |definition| definition.shapes.len()),
            example_count: scene.drivers.examples().count(),
            output_count: scene.drivers.outputs().len(),
            meshes: Vec::new(),
            clips: Vec::new(),
            stored_pose,
            warnings,
        })
    }

    /// Parts of the scene that evaluate, but not as their author can have meant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether an instance holds vertices, as it does for a delta mush.
    pub fn instances_hold_vertices(&self) -> bool {
        self.meshes.iter().flat_map(|mesh| &mesh.steps.list).any(|step| step.needs_whole_mesh())
    }

    /// The pose stored in the scene, with no goals and every slider at 0.
    pub fn pose(&self) -> Pose {
        self.stored_pose.clone()
    }

    /// Working memory for one character.
    pub fn instance(&self) -> Instance {
        let driving = self.details[0].driving.as_ref();
        Instance {
            rig_identity: self.identity,
            locals: self.stored_pose.nodes.clone(),
            undriven: driving
                .filter(|driving| driving.moves_joints())
                .map_or(Vec::new(), |_| self.stored_pose.nodes.clone()),
            example_weights: vec![0.0; self.example_count],
            outputs: vec![0.0; self.output_count],
            rbf: driving.map(|_| RbfScratch::new(self.example_count)).unwrap_or_default(),
            sums: vec![Default::default(); driving.map_or(0, |driving| driving.offsets.node_count())],
            world: self.skeleton.world_pose(),
            shape_weights: self.stored_pose.shape_weights.clone(),
            ik_outcome: ik::Outcome::default(),
            ik: self.ik.scratch(&self.skeleton),
            has_no_weights: false,
            detail: 0,
            slider_values: self.stored_pose.sliders.clone(),
            simplex_weights: vec![0.0; self.simplex_shape_count],
            simplex: self.details.iter().map(Detail::simplex_scratch).collect(),
            skin_options: self.stored_pose.skin_options.clone(),
            meshes: self.meshes.iter().map(CompiledMesh::scratch).collect(),
        }
    }

    /// Buffers for every mesh, with normals for those that have them, and no tangents.
    pub fn outputs(&self) -> Vec<MeshOutput> {
        self.meshes.iter().map(|mesh| MeshOutput { tangents: Vec::new(), ..mesh.stored.clone() }).collect()
    }

    /// Sets `pose` to a clip at `time`, in seconds. What the clip does not key gets its stored value.
    ///
    /// Goals, skin options and the level are left as they are, and keys that the level does not use are skipped. Allocates nothing.
    pub fn sample(&self, clip: usize, time: f64, pose: &mut Pose) -> Result<()> {
        self.sample_parts(clip, time, pose, true)
    }

    /// [`Self::sample`]. A level without shapes reads no weights, so there they need not be reset.
    pub(super) fn sample_parts(
        &self,
        clip: usize,
        time: f64,
        pose: &mut Pose,
        resets_weights: bool,
    ) -> Result<()> {
        check_index("clip", clip, self.clips.len())?;
        if !time.is_finite() {
            return Err(Error::new("time", "is not finite"));
        }
        self.check_counts(pose)?;
        pose.nodes.copy_from_slice(&self.stored_pose.nodes);
        pose.sliders.fill(0.0);
        if resets_weights {
            pose.shape_weights.clone_from(&self.stored_pose.shape_weights);
        }
        let detail = self.detail_of(pose)?;
        let Pose { nodes, sliders, shape_weights, .. } = pose;
        self.clips[clip]
            .apply(time, &mut Animated { nodes, sliders, shape_weights }, |target| detail.uses(target));
        Ok(())
    }

    /// Runs every stage. `outputs` has an entry for each mesh, or none to stop before the vertices.
    ///
    /// Allocates nothing.
    pub fn evaluate(
        &self,
        pose: &Pose,
        instance: &mut Instance,
        outputs: &mut [MeshOutput],
        backend: &Backend,
    ) -> Result<()> {
        self.run(pose, instance, outputs, backend, None)
    }

    /// [`Self::evaluate`], calling `finished` after each step that runs, for a profiler.
    pub fn evaluate_observed(
        &self,
        pose: &Pose,
        instance: &mut Instance,
        outputs: &mut [MeshOutput],
        backend: &Backend,
        finished: &mut dyn FnMut(Stage),
    ) -> Result<()> {
        self.run(pose, instance, outputs, backend, Some(finished))
    }

    fn run(
        &self,
        pose: &Pose,
        instance: &mut Instance,
        outputs: &mut [MeshOutput],
        backend: &Backend,
        observer: Option<Observer>,
    ) -> Result<()> {
        let (is_observed, mut ignore) = (observer.is_some(), |_| {});
        let finished: Observer = match observer {
            Some(observer) => observer,
            None => &mut ignore,
        };
        self.check_instance(instance)?;
        self.check_counts(pose)?;
        if !outputs.is_empty() {
            check_count("mesh outputs", outputs.len(), self.meshes.len())?;
        }
        self.load(pose, instance);
        for step in &self.details[instance.detail].steps {
            step.run(&self.skeleton, pose, instance, backend)?;
            finished(step.stage());
        }
        for (index, output) in outputs.iter_mut().enumerate() {
            let Some(mesh) = self.posed_mesh_observed(index, instance, backend, finished)? else { continue };
            check_count("output points", output.points.len(), self.meshes[index].stored.points.len())
                .and_then(|()| {
                    mesh.write_observed(0, output.buffers(), backend, is_observed.then_some(&mut *finished))
                })
                .map_err(|error| error.within(format!("mesh {index}")))?;
        }
        Ok(())
    }

    /// Continues an evaluation that stopped before the vertices. `None` if its level leaves the mesh out.
    ///
    /// The first call after an evaluation poses the mesh's steps. If one of them needs the whole mesh, it also runs
    /// them that far, on `backend`.
    pub fn posed_mesh<'a>(
        &'a self,
        mesh: usize,
        instance: &'a mut Instance,
        backend: &Backend,
    ) -> Result<Option<PosedMesh<'a>>> {
        self.posed_mesh_observed(mesh, instance, backend, &mut |_| {})
    }

    fn posed_mesh_observed<'a>(
        &'a self,
        mesh: usize,
        instance: &'a mut Instance,
        backend: &Backend,
        finished: Observer,
    ) -> Result<Option<PosedMesh<'a>>> {
        self.check_instance(instance)?;
        check_index("mesh", mesh, self.meshes.len())?;
        let detail = &self.details[instance.detail];
        if !detail.drawn[mesh] {
            return Ok(None);
        }
        let (compiled, scratch) = (&self.meshes[mesh], &mut instance.meshes[mesh]);
        if !scratch.is_current {
            let frame = Frame {
                world: instance.world.matrices(),
                shape_weights: &instance.shape_weights[mesh],
                skin_matrices: &[],
                skin_options: instance.skin_options[mesh],
                skipped: &detail.skipped,
            };
            let posed = compiled.pose(frame, scratch, backend, finished);
            posed.map_err(|error| error.within(format!("mesh {mesh}")))?;
        }
        Ok(Some(PosedMesh { mesh: compiled, steps: &scratch.steps }))
    }

    /// For skinning elsewhere: from a mesh's points to the world, for each joint of its skin in the last pose.
    pub fn skin_matrices<'a>(
        &'a self,
        mesh: usize,
        instance: &'a Instance,
    ) -> Result<impl ExactSizeIterator<Item = Affine> + 'a> {
        self.check_instance(instance)?;
        check_index("mesh", mesh, self.meshes.len())?;
        let (binding, world) = (self.meshes[mesh].binding.as_ref(), instance.world_matrices());
        let joints = binding.map_or(&[][..], |binding| &binding.joints).iter();
        Ok(joints
            .map(move |joint| binding.map_or(Affine::IDENTITY, |binding| binding.whole_matrix(joint, world))))
    }

    /// Gives the instance the pose's level, and the local transforms that it uses.
    fn load(&self, pose: &Pose, instance: &mut Instance) {
        instance.detail = pose.level.map_or(0, |level| level + 1);
        let detail = &self.details[instance.detail];
        if detail.skipped.contains(&Stage::Ik) {
            instance.ik_outcome = instance.ik.skip(&pose.goals, pose.push_out);
        }
        for (node, local) in instance.locals.iter_mut().enumerate() {
            *local = if detail.poses(node) { pose.nodes[node] } else { self.stored_pose.nodes[node] };
        }
        instance.undriven.clear();
        instance.meshes.iter_mut().for_each(|mesh| mesh.is_current = false);
    }

    pub(super) fn detail_of(&self, pose: &Pose) -> Result<&Detail> {
        pose.level.map(|level| check_index("level", level, self.details.len() - 1)).transpose()?;
        Ok(&self.details[pose.level.map_or(0, |level| level + 1)])
    }

    fn check_instance(&self, instance: &Instance) -> Result<()> {
        if instance.rig_identity == self.identity {
            return Ok(());
        }
        Err(Error::new("instance", "it was made by another rig"))
    }

    fn check_counts(&self, pose: &Pose) -> Result<()> {
        let stored = &self.stored_pose;
        self.detail_of(pose)?;
        check_count("nodes of the pose", pose.nodes.len(), stored.nodes.len())?;
        check_count("sliders of the pose", pose.sliders.len(), stored.sliders.len())?;
        check_count("meshes of the pose", pose.shape_weights.len(), stored.shape_weights.len())?;
        check_count("skin options of the pose", pose.skin_options.len(), stored.skin_options.len())?;
        let mut weights = pose.shape_weights.iter().zip(&stored.shape_weights);
        weights
            .try_for_each(|(given, stored)| check_count("shape weights of a mesh", given.len(), stored.len()))
    }
}

fn stored_pose(scene: &Scene) -> Pose {
    let weights = |mesh: &Mesh| mesh.shapes.iter().map(|shape| shape.weight).collect();
    Pose {
        nodes: scene.nodes.iter().map(|node| node.transform).collect(),
        goals: vec![ik::Goal::default(); scene.ik.handles.len()],
        obstacles: Vec::new(),
        ik_mode: ik::Mode::default(),
        ik_history: ik::History::default(),
        push_out: false,
        sliders: vec![0.0; scene.slider_names().len()],
        shape_weights: scene.meshes.iter().map(weights).collect(),
        skin_options: vec![None; scene.meshes.len()],
        level: None,
    }
}
