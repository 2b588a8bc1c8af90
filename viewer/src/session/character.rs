//! An open character: what the page is told of it, and its frames.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use axum::body::Bytes;
use bytemuck::cast_slice;
use glam::Mat4;
use myoform_core::ik::{Goal, Outcome, Status};
use myoform_core::math::{Quat, Vec3};
use myoform_core::mush::Mush;
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::{Attachment, Scene, Stage};
use myoform_core::skeleton::Skeleton;
use myoform_core::{Backend, simplex, skin};
use myoform_tools::hand::Hand;
use serde_json::{Value, json};

use super::contacts;
use super::controls::{self, Control};
use super::library::Document;
use super::message::{Inputs, reply};
use super::reach::{self, Reach};
use super::take::{self, Sighting};
use crate::joints::{self, Joint};
use crate::staging;

pub struct Character {
    document: Document,
    skeleton: Skeleton,
    joints: Vec<Joint>,
    hands: Vec<Hand>,
    controls: Vec<Control>,
    /// Whether IK starts out keeping the spheres apart.
    collides: bool,
    /// One for each skinning method shown. Never empty.
    variants: Vec<Variant>,
    pose: Pose,
    reach: Option<Reach>,
    stagings: HashMap<Option<usize>, Mat4>,
    /// The last frame, if the same inputs would only give it again.
    settled: Option<(Inputs, Bytes)>,
}

/// What is not given is the file's own.
#[derive(Clone, Copy, PartialEq)]
struct Choice {
    skin: Option<skin::Method>,
    mush: Option<u32>,
    mode: simplex::Mode,
}

/// The rig, compiled for one choice.
struct Variant {
    choice: Choice,
    rig: Rig,
    instance: Instance,
    meshes: Vec<MeshOutput>,
}

impl Variant {
    fn new(scene: &Scene, choice: Choice) -> Result<Self> {
        let mut scene = scene.clone();
        scene.simplex.iter_mut().for_each(|definition| definition.mode = choice.mode);
        for mesh in &mut scene.meshes {
            if let (Attachment::Skin(skin), Some(method)) = (&mut mesh.attachment, choice.skin) {
                skin.options.method = method;
            }
            if let Some(iterations) = choice.mush {
                let stored = mesh.mush.take().unwrap_or_default();
                mesh.mush = (iterations > 0).then_some(Mush { iterations, ..stored });
            }
        }
        let rig = Rig::new(&scene)?;
        Ok(Self { choice, instance: rig.instance(), meshes: rig.outputs(), rig })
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
        scene.meshes.iter_mut().try_for_each(|mesh| mesh.derive_missing_normals())?;
        let variant = Variant::new(scene, Choice { skin: None, mush: None, mode: mode_of(scene) })?;
        document.warnings.extend_from_slice(variant.rig.warnings());
        let mut collides = !scene.ik.spheres.is_empty();
        if scene.ik.spheres.is_empty() && scene.ik.joints.is_empty() {
            match myoform_tools::ik_setup::propose(scene) {
                Ok(proposal) => (collides, scene.ik) = (proposal.is_humanoid, proposal.setup),
                Err(error) => document.warnings.push(format!("IK has no limits or spheres: {error}")),
            }
        }
        Ok(Self {
            skeleton: Skeleton::new(&scene.nodes)?,
            joints: joints::list(scene),
            hands: Hand::find_all(&scene.nodes)?,
            controls: controls::list(scene),
            pose: variant.rig.pose(),
            variants: vec![variant],
            reach: None,
            stagings: HashMap::new(),
            settled: None,
            collides,
            document,
        })
    }

    pub fn scene(&self) -> &Scene {
        &self.document.scene
    }

    /// All that no frame changes. The payload is each mesh's triangles.
    pub fn describe(&self) -> Vec<u8> {
        let scene = self.scene();
        let triangles: Vec<_> =
            scene.meshes.iter().map(|mesh| mesh.faces.triangles(&mesh.faces.corners)).collect();
        let meshes =
            scene.meshes.iter().zip(&triangles).map(
                |(mesh, triangles)| json!({ "vertices": mesh.points.len(), "triangles": triangles.len() }),
            );
        let clips = scene.clips.iter().map(|clip| {
            json!({ "name": clip.name, "start": clip.start, "frames": clip.frame_count(), "step": clip.seconds_per_frame() })
        });
        let combos = scene.simplex.iter().flat_map(|definition| &definition.combos).map(|combo| {
            json!({ "name": combo.controller.name, "targets": combo.targets, "floater": combo.is_floater() })
        });
        let handles = self.joints.iter().enumerate().filter_map(|(index, joint)| {
            scene.ik.handles.iter().any(|handle| handle.node == joint.node).then_some(index)
        });
        let offset = |joint: &Joint| <[f64; 3]>::from(reach::handle_on(&scene.ik, joint.node).offset);
        let skin = scene.meshes.iter().find_map(|mesh| match &mesh.attachment {
            Attachment::Skin(skin) => Some(skin.options.method),
            _ => None,
        });
        let header = json!({
            "name": self.document.name,
            "warnings": self.document.warnings,
            "joints": self.joints,
            "root": joints::root(&self.joints),
            "meshes": meshes.collect::<Value>(),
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
        reply(&header, &triangles.iter().map(|triangles| cast_slice(triangles)).collect::<Vec<_>>())
    }

    /// The payload is each joint's matrix by rows, the spheres, and each variant's meshes as points and normals.
    pub fn frame(&mut self, inputs: Inputs) -> Result<Bytes> {
        if let Some((last, frame)) = self.settled.take().filter(|(last, _)| *last == inputs) {
            return Ok(self.settled.insert((last, frame)).1.clone());
        }
        self.compile_variants(&inputs)?;
        let to_stage = self.staging(inputs.clip)?;
        let mut watch = Stopwatch(Instant::now(), HashMap::new());
        self.sample(&inputs)?;
        watch.lap("clip");
        let (outcome, settled) = self.solve(&inputs)?;
        take::apply(&inputs.hands, &self.hands, &self.skeleton, &mut self.pose)?;
        watch.lap("IK");
        for Variant { rig, instance, meshes, .. } in &mut self.variants {
            rig.evaluate_observed(&self.pose, instance, meshes, &Backend::default(), &mut |stage| {
                watch.lap(match stage {
                    Stage::Ik | Stage::Fk => "FK",
                    Stage::Simplex => "simplex",
                    Stage::Shapes => "shapes",
                    Stage::Mush => "mush",
                    _ => "skin",
                })
            })?;
        }

        let world = self.variants[0].instance.world_matrices();
        let rows = |joint: &Joint| world[joint.node].to_rows().map(|row| row.map(|x| x as f32));
        let matrices: Vec<_> = self.joints.iter().map(rows).collect();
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

    /// The joint's share of every vertex, mesh after mesh.
    pub fn weights_of(&self, joint: usize) -> Result<Vec<f32>> {
        let (node, mut shares) = (self.node_of(joint)?, Vec::new());
        for mesh in &self.scene().meshes {
            let Attachment::Skin(skin) = &mesh.attachment else {
                let share = f32::from(mesh.attachment == Attachment::Node(node));
                shares.extend(std::iter::repeat_n(share, mesh.points.len()));
                continue;
            };
            shares.extend(skin.weights.vertices().map(|influences| {
                let own =
                    influences.iter().filter(|influence| skin.joints[influence.joint as usize].node == node);
                let total: f32 = influences.iter().map(|influence| influence.weight).sum();
                if total > 0.0 { own.map(|influence| influence.weight).sum::<f32>() / total } else { 0.0 }
            }));
        }
        Ok(shares)
    }

    /// The last frame's meshes; of two side by side, the first.
    pub fn posed_obj(&self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        myoform_formats::write_obj(&mut text, &self.scene().meshes, &self.variants[0].meshes)?;
        Ok(text)
    }

    pub fn take_as_bvh(&self, take: &[Sighting]) -> Result<Vec<u8>> {
        take::as_bvh(take, &self.hands, &self.skeleton, self.scene())
    }

    fn node_of(&self, joint: usize) -> Result<usize> {
        Ok(self.joints.get(joint).with_context(|| format!("there is no joint {joint}"))?.node)
    }

    fn compile_variants(&mut self, inputs: &Inputs) -> Result<()> {
        ensure!((1..=2).contains(&inputs.skins.len()), "a frame shows one or two skinning methods");
        let choices = inputs.skins.iter().map(|&skin| Choice { skin, mush: inputs.mush, mode: inputs.mode });
        if !choices.clone().eq(self.variants.iter().map(|variant| variant.choice)) {
            self.variants =
                choices.map(|choice| Variant::new(self.scene(), choice)).collect::<Result<_>>()?;
        }
        Ok(())
    }

    fn staging(&mut self, clip: Option<usize>) -> Result<Mat4> {
        if let Some(&known) = self.stagings.get(&clip) {
            return Ok(known);
        }
        let (scene, rig) = (self.scene(), &self.variants[0].rig);
        let to_stage = staging::place(scene, rig, &|share, pose| {
            let Some(index) = clip else { return Ok(()) };
            let clip = scene.clips.get(index).with_context(|| format!("there is no clip {index}"))?;
            Ok(rig.sample(index, clip.start + share * (clip.end - clip.start), pose)?)
        })?;
        Ok(*self.stagings.entry(clip).or_insert(to_stage))
    }

    fn sample(&mut self, inputs: &Inputs) -> Result<()> {
        match inputs.clip {
            Some(clip) => self.variants[0].rig.sample(clip, inputs.time, &mut self.pose)?,
            None => self.pose = self.variants[0].rig.pose(),
        }
        for &(joint, angle) in &inputs.twists {
            let (node, nodes) = (self.node_of(joint)?, &self.document.scene.nodes);
            let children = nodes.iter().filter(|child| child.parent == Some(node));
            let bone: Vec3 = children.map(|child| child.transform.translation).sum();
            let axis = nodes[node].post_rotation * bone.try_normalize(0.0).unwrap_or(Vec3::x());
            let rotation = &mut self.pose.nodes[node].rotation;
            rotation.set(rotation.quaternion() * Quat::from_scaled_axis(axis * angle));
        }
        for &(control, value) in &inputs.controls {
            self.controls.get(control).context("there is no such slider")?.set(&mut self.pose, value);
        }
        Ok(())
    }

    fn solve(&mut self, inputs: &Inputs) -> Result<(Outcome, bool)> {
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
        self.reach.insert(reach).solve(&self.skeleton, &goals, &mut self.pose.nodes)
    }

    /// Each name once, with its weight, unless that is next to nothing.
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
            .filter(|(_, (_, weight))| weight.abs() >= 5e-4)
            .map(|(index, (name, &weight))| (controls::shape_label(name, index), weight))
            .filter(|(name, _)| seen.insert(name.clone()))
            .collect()
    }
}

fn mode_of(scene: &Scene) -> simplex::Mode {
    scene.simplex.as_ref().map(|definition| definition.mode).unwrap_or_default()
}
