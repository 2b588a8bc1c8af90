//! A whole character: the stages, chained.

mod mesh;
mod sliders;

use std::sync::atomic::{AtomicU64, Ordering};

use crate::clip::Clip;
use crate::error::{Error, Result, check_count, check_finite, check_index, label};
use crate::math::Affine;
use crate::scene::Scene;
use crate::skeleton::{Skeleton, Transform, WorldPose};
use crate::{Backend, ik};
use mesh::{CompiledMesh, MeshScratch};
use sliders::{SliderScratch, Sliders};

/// A [`Scene`], checked and compiled. Immutable: any number of threads can share it, each with an
/// [`Instance`] of its own.
#[derive(Debug, Clone)]
pub struct Rig {
    /// Tells this rig's instances from others'.
    identity: u64,
    skeleton: Skeleton,
    ik: ik::Solver,
    sliders: Option<Sliders>,
    meshes: Vec<CompiledMesh>,
    clips: Vec<Clip>,
    stored_pose: Pose,
    warnings: Vec<String>,
}

/// Every input of an evaluation, which depends on nothing else.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// The local transform of each node, before IK.
    pub nodes: Vec<Transform>,
    /// For each IK handle, where in the world it should go.
    pub goals: Vec<ik::Goal>,
    /// What IK keeps the body out of, beside the set-up's own obstacles.
    pub obstacles: Vec<ik::Obstacle>,
    /// How IK searches.
    pub ik_mode: ik::Mode,
    /// For tracking, the previous frame's [`Instance::locals`]; empty on the first frame.
    pub previous: Vec<Transform>,
    /// For tracking, the previous frame's `nodes`; empty if they have not changed.
    pub previous_input: Vec<Transform>,
    /// For tracking, the residual of the previous frame's [`Instance::ik_outcome`].
    pub previous_residual: f64,
    /// Whether IK restores limits and clears overlaps even when no goal is active.
    pub push_out: bool,
    /// The value of each slider.
    pub sliders: Vec<f64>,
    /// For each mesh, the weight of each shape. What the sliders produce is added to it.
    pub shape_weights: Vec<Vec<f64>>,
}

/// The working memory of one character, and the results of its last evaluation short of the vertices.
#[derive(Debug, Clone)]
pub struct Instance {
    rig_identity: u64,
    locals: Vec<Transform>,
    world: WorldPose,
    shape_weights: Vec<Vec<f64>>,
    ik_outcome: ik::Outcome,
    ik: ik::Scratch,
    sliders: Option<SliderScratch>,
    meshes: Vec<MeshScratch>,
}

/// A deformed mesh, in the world.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MeshOutput {
    /// One per vertex.
    pub points: Vec<[f32; 3]>,
    /// One per vertex. Left empty, normals are not computed.
    pub normals: Vec<[f32; 3]>,
}

/// A stage of evaluation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the module of that name")]
pub enum Stage {
    Ik,
    Fk,
    Simplex,
    Shapes,
    Skin,
}

impl Rig {
    /// Checks and compiles every part of `scene`.
    pub fn new(scene: &Scene) -> Result<Self> {
        static NEXT_IDENTITY: AtomicU64 = AtomicU64::new(0);

        let skeleton = Skeleton::new(&scene.nodes)?;
        let ik = ik::Solver::new(&skeleton, &scene.ik)?;
        let mut warnings = Vec::new();
        let sliders =
            scene.simplex.as_ref().map(|definition| Sliders::new(definition, &scene.meshes, &mut warnings));
        let stored_pose = Pose {
            nodes: skeleton.stored_pose().to_vec(),
            goals: vec![ik::Goal::default(); ik.handles().len()],
            obstacles: Vec::new(),
            ik_mode: ik::Mode::default(),
            previous: Vec::new(),
            previous_input: Vec::new(),
            previous_residual: 0.0,
            push_out: false,
            sliders: vec![0.0; scene.simplex.as_ref().map_or(0, |definition| definition.sliders.len())],
            shape_weights: scene
                .meshes
                .iter()
                .map(|mesh| mesh.shapes.iter().map(|s| s.weight).collect())
                .collect(),
        };
        let meshes = scene.meshes.iter().enumerate().map(|(index, mesh)| {
            check_finite("weight of shape", &stored_pose.shape_weights[index], 1)
                .and_then(|()| CompiledMesh::new(mesh, scene.nodes.len()))
                .map_err(|error| error.within(label("mesh", index, &mesh.name)))
        });
        let meshes = meshes.collect::<Result<_>>()?;
        for (index, clip) in scene.clips.iter().enumerate() {
            clip.check(&stored_pose).map_err(|error| error.within(label("clip", index, &clip.name)))?;
        }
        Ok(Self {
            identity: NEXT_IDENTITY.fetch_add(1, Ordering::Relaxed),
            skeleton,
            ik,
            sliders: sliders.transpose()?,
            meshes,
            clips: scene.clips.clone(),
            stored_pose,
            warnings,
        })
    }

    /// Parts of the scene that evaluate, but not as their author can have meant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The pose stored in the scene, with no goals and every slider at 0.
    pub fn pose(&self) -> Pose {
        self.stored_pose.clone()
    }

    /// Working memory for one character.
    pub fn instance(&self) -> Instance {
        Instance {
            rig_identity: self.identity,
            locals: self.stored_pose.nodes.clone(),
            world: self.skeleton.world_pose(),
            shape_weights: self.stored_pose.shape_weights.clone(),
            ik_outcome: ik::Outcome::default(),
            ik: self.ik.scratch(&self.skeleton),
            sliders: self.sliders.as_ref().map(Sliders::scratch),
            meshes: self.meshes.iter().map(CompiledMesh::scratch).collect(),
        }
    }

    /// Buffers for every mesh, with normals for those that have them.
    pub fn outputs(&self) -> Vec<MeshOutput> {
        self.meshes.iter().map(CompiledMesh::output).collect()
    }

    /// Sets `pose` to a clip at `time`, in seconds. What the clip does not key gets its stored value.
    ///
    /// Goals are left as they are. Allocates nothing.
    pub fn sample(&self, clip: usize, time: f64, pose: &mut Pose) -> Result<()> {
        check_index("clip", clip, self.clips.len())?;
        if !time.is_finite() {
            return Err(Error::new("time", "is not finite"));
        }
        self.check_counts(pose)?;
        pose.nodes.copy_from_slice(&self.stored_pose.nodes);
        pose.sliders.fill(0.0);
        pose.shape_weights.clone_from(&self.stored_pose.shape_weights);
        self.clips[clip].apply(time, pose);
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
        self.evaluate_observed(pose, instance, outputs, backend, &mut |_| {})
    }

    /// [`Self::evaluate`], calling `finished` after each stage, and after each mesh's, for a profiler.
    pub fn evaluate_observed(
        &self,
        pose: &Pose,
        instance: &mut Instance,
        outputs: &mut [MeshOutput],
        backend: &Backend,
        finished: &mut dyn FnMut(Stage),
    ) -> Result<()> {
        if instance.rig_identity != self.identity {
            return Err(Error::new("instance", "it was made by another rig"));
        }
        self.check_counts(pose)?;
        if !outputs.is_empty() {
            check_count("mesh outputs", outputs.len(), self.meshes.len())?;
        }
        instance.locals.copy_from_slice(&pose.nodes);
        let request = ik::Request {
            goals: &pose.goals,
            obstacles: &pose.obstacles,
            mode: pose.ik_mode,
            previous: &pose.previous,
            previous_input: &pose.previous_input,
            previous_residual: pose.previous_residual,
            push_out: pose.push_out,
        };
        instance.ik_outcome =
            self.ik.solve(&self.skeleton, &request, &mut instance.locals, &mut instance.ik)?;
        finished(Stage::Ik);
        self.skeleton.forward(&instance.locals, &mut instance.world)?;
        finished(Stage::Fk);
        instance.shape_weights.clone_from(&pose.shape_weights);
        if let Some((sliders, scratch)) = self.sliders.as_ref().zip(instance.sliders.as_mut()) {
            sliders.drive(&pose.sliders, &mut instance.shape_weights, scratch)?;
        }
        finished(Stage::Simplex);
        for (index, output) in outputs.iter_mut().enumerate() {
            let inputs = (instance.world.matrices(), &instance.shape_weights[index][..]);
            self.meshes[index]
                .deform(inputs, output, &mut instance.meshes[index], backend, finished)
                .map_err(|error| error.within(format!("mesh {index}")))?;
        }
        Ok(())
    }

    fn check_counts(&self, pose: &Pose) -> Result<()> {
        let stored = &self.stored_pose;
        check_count("nodes of the pose", pose.nodes.len(), stored.nodes.len())?;
        check_count("sliders of the pose", pose.sliders.len(), stored.sliders.len())?;
        check_count("meshes of the pose", pose.shape_weights.len(), stored.shape_weights.len())?;
        let mut weights = pose.shape_weights.iter().zip(&stored.shape_weights);
        weights
            .try_for_each(|(given, stored)| check_count("shape weights of a mesh", given.len(), stored.len()))
    }
}

impl Pose {
    /// Has IK track on from this pose's result in `instance`. Call it before moving on to the next frame.
    ///
    /// Allocates the first time only.
    pub fn track_from(&mut self, instance: &Instance) {
        self.ik_mode = ik::Mode::Tracking;
        self.previous.clone_from(&instance.locals);
        self.previous_input.clone_from(&self.nodes);
        self.previous_residual = instance.ik_outcome.residual;
    }
}

impl Instance {
    /// The local transform of each node, after IK.
    pub fn locals(&self) -> &[Transform] {
        &self.locals
    }

    /// From each node's frame to the world.
    pub fn world_matrices(&self) -> &[Affine] {
        self.world.matrices()
    }

    /// For each mesh, the weight of each shape, with what the sliders produced.
    pub fn shape_weights(&self) -> &[Vec<f64>] {
        &self.shape_weights
    }

    /// How near IK came to its goals.
    pub fn ik_outcome(&self) -> &ik::Outcome {
        &self.ik_outcome
    }

    /// What IK left of each handle's goal.
    pub fn ik_residuals(&self) -> &[ik::Residual] {
        self.ik.residuals()
    }
}
