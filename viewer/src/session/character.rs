//! An open character: what the page is told of it, and its frames.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use axum::body::Bytes;
use bytemuck::cast_slice;
use glam::Mat4;
use myoform_core::ik::{Goal, Outcome, Status};
use myoform_core::math::{Quat, Vec3, quat_from_matrix};
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::{Scene, Stage};
use myoform_core::skeleton::{RotateOrder, Skeleton};
use myoform_core::{Backend, simplex, skin};
use myoform_tools::hand::Hand;
use myoform_tools::prepare::{AutomaticIk, Normals, Options, Overrides, prepare};
use myoform_tools::retarget::starts_with_calibration;
use serde_json::{Value, json};

use super::controls::{self, Control};
use super::library::Document;
use super::message::{Inputs, Solved, reply};
use super::reach::{self, Reach};
use super::take::{self, Sighting};
use super::{contacts, correctives, paints, surface};
use crate::joints::{self, Joint};
use crate::staging;

/// A shape with less weight is not listed as active, because it would round to zero at three decimals.
const MIN_SHOWN_WEIGHT: f64 = 5e-4;

pub struct Character {
    document: Document,
    /// The scene with its hard edges split, if it has any.
    split: Option<Scene>,
    skeleton: Skeleton,
    joints: Vec<Joint>,
    hands: Vec<Hand>,
    controls: Vec<Control>,
    /// Whether IK starts out keeping the spheres apart.
    collides: bool,
    /// What `rig` was compiled with.
    overrides: Overrides,
    rig: Rig,
    /// The results for each skinning method that is shown. There is always at least one.
    variants: Vec<Variant>,
    /// The results for the figure that stands beside those, once there is one.
    twin: Option<Variant>,
    pose: Pose,
    reach: Option<Reach>,
    stagings: HashMap<Option<usize>, Mat4>,
    /// The last frame, if the same inputs would only give it again.
    settled: Option<(Inputs, Bytes)>,
}

/// The rig's results with one skinning method.
struct Variant {
    instance: Instance,
    meshes: Vec<MeshOutput>,
}

impl Variant {
    fn new(rig: &Rig) -> Self {
        Self { instance: rig.instance(), meshes: rig.outputs() }
    }
}

/// Milliseconds by stage.
struct Stopwatch(Instant, HashMap<&'static str, f64>);

impl Stopwatch {
    fn lap(&mut self, stage: &'static str) {
        let elapsed = std::mem::replace(&mut self.0, Instant::now()).elapsed();
        *self.1.entry(stage).or_default() += elapsed.as_secs_f64() * 1e3;
    }
}

impl Character {
    pub fn new(mut document: Document) -> Result<Self> {
        let scene = &mut document.scene;
        let hidden = scene.meshes.iter().filter(|mesh| mesh.is_hidden);
        document
            .warnings
            .extend(hidden.map(|mesh| format!("mesh {:?} is hidden, and is left out", mesh.name)));
        scene.retain_meshes(|mesh| !mesh.is_hidden);
        prepare(scene, &Options { normals: Normals::Everywhere, ..Options::default() })?;
        // Dragged handles have a solver of their own, so the rig is compiled without the proposed set-up.
        let split = match scene.with_hard_edges()? {
            Cow::Owned(split) => Some(split),
            Cow::Borrowed(_) => None,
        };
        let rig = Rig::new(split.as_ref().unwrap_or(scene))?;
        document.warnings.extend_from_slice(rig.warnings());
        let mut collides = !scene.ik.spheres.is_empty();
        match prepare(scene, &Options { ik: AutomaticIk::IfMissing, ..Options::default() }) {
            Ok(report) => collides |= report.is_humanoid,
            Err(error) => document.warnings.push(format!("IK has no limits or spheres: {error}")),
        }
        Ok(Self {
            skeleton: Skeleton::new(&scene.nodes)?,
            joints: joints::list(scene),
            hands: Hand::find_all(scene)?,
            controls: controls::list(scene),
            pose: rig.pose(),
            variants: vec![Variant::new(&rig)],
            overrides: Overrides { simplex_mode: Some(mode_of(scene)), ..Overrides::default() },
            rig,
            twin: None,
            reach: None,
            stagings: HashMap::new(),
            settled: None,
            collides,
            split,
            document,
        })
    }

    pub fn scene(&self) -> &Scene {
        &self.document.scene
    }

    /// The scene whose vertices the page has.
    fn drawn(&self) -> &Scene {
        self.split.as_ref().unwrap_or(self.scene())
    }

    /// Everything that is the same in every frame. The payload has each mesh as [`surface::describe`] writes it.
    pub fn describe(&self) -> Result<(Value, Vec<u8>)> {
        let scene = self.scene();
        let (gltf, mut payload) =
            (serde_json::from_str(&scene.appearance.gltf).unwrap_or_default(), Vec::new());
        let meshes = scene.meshes.iter().zip(&self.drawn().meshes);
        let meshes = meshes
            .map(|(mesh, drawn)| surface::describe([mesh, drawn], (&scene.appearance, &gltf), &mut payload));
        let meshes = meshes.collect::<Result<Value>>()?;
        // Only capture has a calibration frame, and a file of it has no mesh and one clip.
        let is_capture = scene.meshes.is_empty() && scene.clips.len() == 1;
        let first = usize::from(is_capture && starts_with_calibration(scene, 0).unwrap_or(false));
        let clips = scene.clips.iter().map(|clip| {
            let (frames, step) = (clip.frame_count(), clip.seconds_per_frame());
            json!({ "name": clip.name, "start": clip.start, "first": first, "frames": frames, "step": step })
        });
        let shapes = scene.meshes.iter().flat_map(|mesh| mesh.shapes.iter().enumerate());
        let shapes: BTreeSet<_> =
            shapes.map(|(index, shape)| controls::shape_label(&shape.name, index)).collect();
        let combos = scene.simplex.iter().flat_map(|definition| &definition.combos).map(|combo| {
            json!({ "name": combo.controller.name, "targets": combo.targets, "floater": combo.is_floater() })
        });
        let handles = self.joints.iter().enumerate().filter_map(|(index, joint)| {
            scene.ik.handles.iter().any(|handle| handle.node == joint.node).then_some(index)
        });
        let offset = |joint: &Joint| <[f64; 3]>::from(reach::handle_on(&scene.ik, joint.node).offset);
        let skin = scene.meshes.iter().find_map(|mesh| Some(mesh.skin()?.options.method));
        let header = json!({
            "name": self.document.name,
            "warnings": self.document.warnings,
            "joints": self.joints,
            "root": joints::root(scene, &self.joints),
            "meshes": meshes,
            "shapes": shapes,
            "correctives": correctives::list(scene),
            "outputs": scene.drivers.outputs(),
            "vertices": scene.meshes.iter().map(|mesh| mesh.points.len()).sum::<usize>(),
            "clips": clips.collect::<Value>(),
            "controls": self.controls,
            "combos": combos.collect::<Value>(),
            "mode": mode_of(scene),
            "handles": handles.collect::<Value>(),
            "hands": self.hands.iter().map(Hand::side).collect::<Vec<_>>(),
            "offsets": self.joints.iter().map(offset).collect::<Vec<_>>(),
            "ik": { "method": scene.ik.method, "damping": scene.ik.damping, "collide": self.collides },
            "spheres": scene.ik.spheres.len(),
            "skin": skin,
            "mush": scene.meshes.iter().filter_map(|mesh| Some(mesh.mush.as_ref()?.iterations)).max().unwrap_or(0),
        });
        Ok((header, payload))
    }

    /// The payload is each joint's matrix by rows, the spheres, and each variant's meshes as points and normals.
    pub fn frame(&mut self, inputs: Inputs, solved: Option<&Solved>) -> Result<Bytes> {
        if let Some((last, frame)) = self.settled.take().filter(|(last, _)| *last == inputs) {
            return Ok(self.settled.insert((last, frame)).1.clone());
        }
        self.compile_variants(&inputs)?;
        let to_stage = self.staging(inputs.clip)?;
        let mut watch = Stopwatch(Instant::now(), HashMap::new());
        self.sample(&inputs)?;
        watch.lap("clip");
        let (outcome, settled) = self.solve(&inputs, solved)?;
        take::apply(&inputs.hands, &self.hands, &self.skeleton, &mut self.pose)?;
        watch.lap("IK");
        for (Variant { instance, meshes }, method) in self.variants.iter_mut().zip(&inputs.skins) {
            set_skinning(&mut self.pose, &self.document.scene, *method);
            // The rig's own IK has no goals here, so its time is counted with FK.
            let mut lap = |stage| watch.lap(if stage == Stage::Ik { Stage::Fk } else { stage }.name());
            self.rig.evaluate_observed(&self.pose, instance, meshes, &Backend::default(), &mut lap)?;
        }

        let world = self.variants[0].instance.world_matrices();
        let matrices = self.matrices(&self.variants[0].instance);
        let (spheres, contacts) =
            if inputs.spheres { contacts::find(&self.scene().ik, world) } else { Default::default() };
        let header = json!({
            "toStage": to_stage.to_cols_array(),
            "times": watch.1,
            "status": match outcome.status {
                Status::Reached => "reached",
                Status::Short => "short",
                Status::Overlapping { .. } => "overlapping",
            },
            "residual": outcome.residual,
            "settled": settled,
            "controls": self.controls.iter().map(|control| control.get(&self.pose)).collect::<Value>(),
            "shapes": self.active_shapes(),
            "correctives": correctives::weights(self.scene(), &self.variants[0].instance),
            "outputs": self.variants[0].instance.outputs(),
            "solved": self.reach.as_ref().map(Reach::solved),
            "spheres": spheres.len(),
            "contacts": contacts,
            "variants": self.variants.len(),
        });
        let meshes = self.variants.iter().flat_map(|variant| &variant.meshes);
        let mut payload = vec![cast_slice(&matrices), cast_slice(&spheres)];
        payload
            .extend(meshes.flat_map(|mesh| [cast_slice::<_, u8>(&mesh.points), cast_slice(&mesh.normals)]));
        let frame = Bytes::from(reply(&header, &payload));
        self.settled = settled.then(|| (inputs, frame.clone()));
        Ok(frame)
    }

    /// A frame without IK, which leaves a drag and the last frame as they are.
    pub fn twin_frame(&mut self, inputs: &Inputs) -> Result<Vec<u8>> {
        self.compile_variants(inputs)?;
        self.sample(inputs)?;
        set_skinning(&mut self.pose, &self.document.scene, inputs.skins[0]);
        let mut twin = self.twin.take().unwrap_or_else(|| Variant::new(&self.rig));
        self.rig.evaluate(&self.pose, &mut twin.instance, &mut twin.meshes, &Backend::default())?;
        let matrices = self.matrices(&twin.instance);
        let meshes = self.twin.insert(twin).meshes.iter();
        let mut payload = vec![cast_slice(&matrices)];
        payload
            .extend(meshes.flat_map(|mesh| [cast_slice::<_, u8>(&mesh.points), cast_slice(&mesh.normals)]));
        Ok(reply(&json!({ "spheres": 0, "contacts": [] }), &payload))
    }

    pub fn weights_of(&self, joint: usize) -> Result<Vec<f32>> {
        Ok(paints::weights(self.drawn(), self.node_of(joint)?))
    }

    pub fn reach_of(&self, shape: &str) -> Vec<f32> {
        paints::reach(self.drawn(), shape)
    }

    /// The vertices in the stored pose, mesh after mesh.
    pub fn rest_points(&self) -> Result<Vec<[f32; 3]>> {
        let Variant { mut instance, mut meshes } = Variant::new(&self.rig);
        self.rig.evaluate(&self.rig.pose(), &mut instance, &mut meshes, &Backend::default())?;
        Ok(meshes.into_iter().flat_map(|mesh| mesh.points).collect())
    }

    /// The last frame's meshes.
    pub fn posed_obj(&self, variant: usize) -> Result<Vec<u8>> {
        let Variant { instance, meshes } = self.variants.get(variant).context("there is no such figure")?;
        let mut text = Vec::new();
        myoform_formats::write_obj(&mut text, &self.scene().meshes, meshes, instance.world_matrices())?;
        Ok(text)
    }

    pub fn take_as_bvh(&self, take: &[Sighting]) -> Result<Vec<u8>> {
        take::as_bvh(take, &self.hands, &self.skeleton, self.scene())
    }

    fn matrices(&self, instance: &Instance) -> Vec<[[f32; 4]; 3]> {
        let rows =
            |joint: &Joint| instance.world_matrices()[joint.node].to_rows().map(|row| row.map(|x| x as f32));
        self.joints.iter().map(rows).collect()
    }

    fn node_of(&self, joint: usize) -> Result<usize> {
        Ok(self.joints.get(joint).with_context(|| format!("there is no joint {joint}"))?.node)
    }

    fn compile_variants(&mut self, inputs: &Inputs) -> Result<()> {
        ensure!((1..=2).contains(&inputs.skins.len()), "a frame shows one or two skinning methods");
        let overrides = Overrides {
            simplex_mode: Some(inputs.mode),
            mush_iterations: inputs.mush,
            ..Overrides::default()
        };
        if overrides != self.overrides {
            let (mut scene, options) = (self.drawn().clone(), Options { overrides, ..Options::default() });
            prepare(&mut scene, &options)?;
            (self.rig, self.overrides) = (Rig::new(&scene)?, options.overrides);
            self.pose = self.rig.pose();
            self.variants.clear();
            self.twin = None;
        }
        self.variants.resize_with(inputs.skins.len(), || Variant::new(&self.rig));
        Ok(())
    }

    fn staging(&mut self, clip: Option<usize>) -> Result<Mat4> {
        if let Some(&known) = self.stagings.get(&clip) {
            return Ok(known);
        }
        let (scene, rig) = (self.scene(), &self.rig);
        let to_stage = staging::place(scene, rig, &|fraction, pose| {
            let Some(index) = clip else { return Ok(()) };
            let clip = scene.clips.get(index).with_context(|| format!("there is no clip {index}"))?;
            Ok(rig.sample(index, clip.start + fraction * (clip.end - clip.start), pose)?)
        })?;
        Ok(*self.stagings.entry(clip).or_insert(to_stage))
    }

    fn sample(&mut self, inputs: &Inputs) -> Result<()> {
        match inputs.clip {
            Some(clip) => self.rig.sample(clip, inputs.time, &mut self.pose)?,
            None => self.pose = self.rig.pose(),
        }
        for &(joint, angle) in &inputs.twists {
            let (node, nodes) = (self.node_of(joint)?, &self.document.scene.nodes);
            let children = nodes.iter().filter(|child| child.parent == Some(node));
            let bone: Vec3 = children.map(|child| child.transform.translation).sum();
            let axis = nodes[node].post_rotation * bone.try_normalize(0.0).unwrap_or(Vec3::x());
            let rotation = &mut self.pose.nodes[node].rotation;
            rotation.set(rotation.quaternion() * Quat::from_scaled_axis(axis * angle));
        }
        for &(joint, degrees) in &inputs.turns {
            let node = self.node_of(joint)?;
            let turn = quat_from_matrix(&RotateOrder::Xyz.matrix(&Vec3::from(degrees).map(f64::to_radians)));
            self.document.scene.nodes[node].turn(&mut self.pose.nodes[node], &turn);
        }
        for &(control, value) in &inputs.controls {
            self.controls.get(control).context("there is no such slider")?.set(&mut self.pose, value);
        }
        Ok(())
    }

    fn solve(&mut self, inputs: &Inputs, solved: Option<&Solved>) -> Result<(Outcome, bool)> {
        let previous = self.reach.take();
        if inputs.goals.is_empty() {
            return Ok((Outcome::default(), true));
        }
        ensure!(inputs.goals.len() <= self.joints.len(), "there are more goals than joints");
        let nodes = inputs.goals.iter().map(|&(joint, _)| self.node_of(joint)).collect::<Result<Vec<_>>>()?;
        let reach = match previous {
            Some(reach) if reach.is_for(inputs.ik, &nodes) => reach,
            earlier => Reach::new(&self.skeleton, &self.scene().ik, inputs.ik, nodes)?.following(earlier),
        };
        let goals: Vec<_> = inputs.goals.iter().map(|&(_, position)| Goal::at(position.into())).collect();
        let reach = self.reach.insert(reach);
        solved.into_iter().try_for_each(|solved| reach.resume(solved, &goals, &self.pose.nodes))?;
        reach.solve(&self.skeleton, &goals, &mut self.pose.nodes)
    }

    /// The name and weight of each active shape. A name that several meshes have is listed once.
    fn active_shapes(&self) -> Vec<(String, f64)> {
        let (scene, instance) = (self.scene(), &self.variants[0].instance);
        let on_meshes =
            scene.meshes.iter().zip(instance.shape_weights()).flat_map(|(mesh, weights)| {
                mesh.shapes.iter().map(|shape| &shape.name).zip(weights).enumerate()
            });
        let defined = scene.simplex.iter().flat_map(|definition| &definition.shapes).map(|shape| &shape.name);
        let mut seen = HashSet::new();
        on_meshes
            .chain(defined.zip(instance.simplex_weights()).enumerate())
            .filter(|(_, (_, weight))| weight.abs() >= MIN_SHOWN_WEIGHT)
            .map(|(index, (name, &weight))| (controls::shape_label(name, index), weight))
            .filter(|(name, _)| seen.insert(name.clone()))
            .collect()
    }
}

fn set_skinning(pose: &mut Pose, scene: &Scene, method: Option<skin::Method>) {
    for (options, mesh) in pose.skin_options.iter_mut().zip(&scene.meshes) {
        *options = method.zip(mesh.skin()).map(|(method, skin)| skin::Options { method, ..skin.options });
    }
}

fn mode_of(scene: &Scene) -> simplex::Mode {
    scene.simplex.as_ref().map(|definition| definition.mode).unwrap_or_default()
}
