//! What one level of detail evaluates.

use std::collections::HashSet;
use std::sync::Arc;

use super::driving::{Driving, Wiring};
use super::instance::Instance;
use super::pose_steps::{self, KeptShapes, PoseStep};
use super::sliders::{self, Sliders};
use crate::clip::Target;
use crate::drivers::PoseReader;
use crate::error::{Error, Result, check_index};
use crate::scene::{Level, Scene, Stage};
use crate::skeleton::{Reduced, Skeleton};
use crate::{ik, simplex};

/// The compiled stages of the whole rig, from which each level takes its steps.
pub(super) struct Stages {
    pub ik: Arc<ik::Solver>,
    readers: Arc<[(usize, PoseReader)]>,
    sliders: Option<Arc<Sliders>>,
    /// `None` if the scene has no drivers.
    wiring: Option<Arc<Wiring>>,
}

impl Stages {
    pub fn new(scene: &Scene, skeleton: &Skeleton, warnings: &mut Vec<String>) -> Result<Self> {
        let ik = Arc::new(ik::Solver::new(skeleton, &scene.ik)?);
        let sliders = scene.simplex.as_ref().map(|definition| Sliders::new(definition, scene, warnings));
        let sliders = sliders.transpose()?.map(Arc::new);
        let wiring = (!scene.drivers.is_empty()).then(|| Wiring::new(scene, skeleton, warnings));
        Ok(Self {
            ik,
            sliders,
            readers: sliders::wire_readers(scene)?.into(),
            wiring: wiring.transpose()?.map(Arc::new),
        })
    }

    fn driving(
        &self,
        scene: &Scene,
        nodes: Option<&Reduced>,
        shapes: &KeptShapes,
    ) -> Result<Option<Arc<Driving>>> {
        let posed = |node| nodes.is_none_or(|nodes| nodes.poses(node));
        self.wiring
            .as_ref()
            .map(|wiring| Driving::new(scene, wiring, &posed, shapes).map(Arc::new))
            .transpose()
    }

    /// The pose steps, in the order in which they run. FK always does, since it also places the nodes that a level
    /// does not pose. It follows the drivers that move joints, and pose readers then need one more before them.
    fn steps(
        &self,
        solves_ik: bool,
        nodes: Option<Arc<Reduced>>,
        shapes: Option<&Arc<KeptShapes>>,
        sliders: Option<Arc<Sliders>>,
        driving: Option<&Arc<Driving>>,
    ) -> Vec<PoseStep> {
        let has_readers = (sliders.is_some() || driving.is_some()) && !self.readers.is_empty();
        let moving = driving.filter(|driving| driving.moves_joints());
        let steps = [
            solves_ik.then(|| PoseStep::Ik(Arc::clone(&self.ik))),
            moving.cloned().map(PoseStep::Twist),
            (moving.is_none() || has_readers).then(|| PoseStep::Fk(nodes.clone())),
            Some(shapes.cloned().map_or(PoseStep::NoWeights, PoseStep::Weights)),
            has_readers.then(|| PoseStep::Readers(Arc::clone(&self.readers))),
            driving.filter(|driving| driving.interpolates()).cloned().map(PoseStep::Interpolate),
            sliders.map(PoseStep::Simplex),
            driving.cloned().map(PoseStep::Drive),
            moving.map(|_| PoseStep::Fk(nodes)),
        ];
        steps.into_iter().flatten().collect()
    }
}

/// A [`Level`], compiled. The whole rig is one too.
#[derive(Debug, Clone)]
pub(super) struct Detail {
    pub steps: Vec<PoseStep>,
    /// The stages that it skips.
    pub skipped: Vec<Stage>,
    /// For each mesh, whether it is deformed.
    pub drawn: Vec<bool>,
    /// Whether any shape can get a weight.
    pub has_shapes: bool,
    /// `None` if every node is posed.
    nodes: Option<Arc<Reduced>>,
    shapes: Arc<KeptShapes>,
    pub driving: Option<Arc<Driving>>,
    sliders: Option<Arc<Sliders>>,
}

impl Detail {
    pub fn whole(scene: &Scene, stages: &Stages) -> Result<Self> {
        let shapes: Arc<KeptShapes> = vec![None; scene.meshes.len()].into();
        let driving = stages.driving(scene, None, &shapes)?;
        Ok(Self {
            steps: stages.steps(true, None, Some(&shapes), stages.sliders.clone(), driving.as_ref()),
            driving,
            skipped: Vec::new(),
            drawn: vec![true; scene.meshes.len()],
            has_shapes: true,
            nodes: None,
            shapes,
            sliders: stages.sliders.clone(),
        })
    }

    /// What `level` leaves of the whole rig.
    pub fn reduced(level: &Level, scene: &Scene, skeleton: &Skeleton, stages: &Stages) -> Result<Self> {
        let runs = |stage: Stage| stage.runs_without(&level.skipped);
        let mut drawn = vec![level.meshes.is_none(); scene.meshes.len()];
        for &mesh in level.meshes.iter().flatten() {
            check_index("mesh", mesh, drawn.len())?;
            drawn[mesh] = true;
        }

        let handles = scene.ik.handles.iter().map(|handle| handle.node).filter(|_| runs(Stage::Ik));
        let nodes = match &level.nodes {
            _ if !runs(Stage::Fk) => Some(Reduced::new(skeleton, [])?),
            Some(nodes) => Some(Reduced::new(skeleton, nodes.iter().copied().chain(handles))?),
            None => None,
        };

        let names = level.shapes.as_deref().map(|names| known_shapes(names, scene)).transpose()?;
        let keeps =
            |name: &str| runs(Stage::Shapes) && names.as_ref().is_none_or(|names| names.contains(name));
        let shapes = scene.meshes.iter().zip(&drawn).map(|(mesh, &drawn)| {
            let all = 0..mesh.shapes.len();
            let kept: Vec<_> = all.filter(|&shape| drawn && keeps(&mesh.shapes[shape].name)).collect();
            (kept.len() < mesh.shapes.len()).then_some(kept)
        });
        let driving = stages.sliders.as_ref().zip(scene.simplex.as_ref());
        let sliders = driving.filter(|_| runs(Stage::Simplex)).map(|(whole, definition)| {
            let kept: Vec<_> = definition.shapes.iter().map(|shape| keeps(&shape.name)).collect();
            whole.reduced(definition, &kept, &drawn)
        });
        let (shapes, nodes, sliders): (Arc<KeptShapes>, _, _) =
            (shapes.collect(), nodes.map(Arc::new), sliders.transpose()?.map(Arc::new));
        let driving = stages.driving(scene, nodes.as_deref(), &shapes)?;
        let has_shapes = runs(Stage::Shapes);
        let steps = stages.steps(
            runs(Stage::Ik),
            nodes.clone(),
            has_shapes.then_some(&shapes),
            sliders.clone(),
            driving.as_ref(),
        );
        Ok(Self { steps, skipped: level.skipped.clone(), drawn, has_shapes, nodes, shapes, driving, sliders })
    }

    pub fn simplex_scratch(&self) -> simplex::Scratch {
        self.sliders.as_ref().map(|sliders| sliders.scratch()).unwrap_or_default()
    }

    pub fn forward(&self, skeleton: &Skeleton, instance: &mut Instance) -> Result<()> {
        pose_steps::forward(skeleton, self.nodes.as_deref(), instance)
    }

    pub fn poses(&self, node: usize) -> bool {
        self.nodes.as_ref().is_none_or(|nodes| nodes.poses(node))
    }

    /// Whether a clip's channel has any effect at this level.
    pub fn uses(&self, target: Target) -> bool {
        match target {
            Target::Translation(node)
            | Target::Scale(node)
            | Target::Quaternion(node)
            | Target::Angles(node)
            | Target::Matrix(node)
            | Target::Component { node, .. } => self.poses(node),
            Target::Shapes { mesh, .. } => self.shapes[mesh].as_ref().is_none_or(|kept| !kept.is_empty()),
            Target::Slider(_) => self.sliders.is_some() || self.driving.is_some(),
        }
    }
}

fn known_shapes<'a>(names: &'a [String], scene: &Scene) -> Result<HashSet<&'a str>> {
    let of_meshes = scene.meshes.iter().flat_map(|mesh| &mesh.shapes).map(|shape| &shape.name);
    let of_sliders = scene.simplex.iter().flat_map(|definition| &definition.shapes).map(|shape| &shape.name);
    let known: HashSet<_> = of_meshes.chain(of_sliders).collect();
    match names.iter().find(|name| !known.contains(name)) {
        Some(name) => Err(Error::new(format!("shape {name:?}"), "no mesh and no simplex definition has it")),
        None => Ok(names.iter().map(String::as_str).collect()),
    }
}
