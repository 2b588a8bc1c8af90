//! Turns a fitted model into joints, skins and drives.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::DAffine3;
use myoform_core::drivers::{Drive, Offset};
use myoform_core::error::Result;
use myoform_core::math::{Affine, Vec3};
use myoform_core::scene::{Attachment, Mesh, Scene, SkinJoint, Stage};
use myoform_core::skeleton::{Node, Transform};
use myoform_core::skin::{self, Influence};

use super::bones::{Bones, from_glam};
use super::features::{Feature, Features};
use super::frames::ShapeFrame;
use super::helper::Motion;
use super::model::Model;
use crate::author::{Sculpt, set_sculpts};
use crate::clips::unused_name;

/// An offset that moves nothing by this fraction of the size, or by this many radians, is left out.
const NEGLIGIBLE: f64 = 1e-6;

struct Assembly<'a> {
    scene: Scene,
    model: &'a Model<'a>,
    bones: &'a Bones,
    /// For each bone, its node and the map from the bind space to that. A helper without load has none.
    joints: Vec<Option<SkinJoint>>,
}

pub(super) fn assemble(
    source: &Scene,
    bones: &Bones,
    model: &Model,
    features: &Features,
    shapes: &[ShapeFrame],
    notes: &mut Vec<String>,
) -> Result<Scene> {
    let original =
        bones.list.iter().map(|bone| Some(SkinJoint { node: bone.node, inverse_bind: bone.inverse_bind }));
    let mut assembly = Assembly { scene: plain(source), model, bones, joints: original.collect() };
    assembly.add_joints();
    assembly.set_skins();
    assembly.drive_by_shapes(source, shapes)?;
    assembly.drive_by_poses(source, features);
    let mut scene = assembly.scene;
    drop_idle_interpolators(&mut scene);
    update_levels(&mut scene, source, notes);
    Ok(scene)
}

/// The original joints alone, with linear skinning. Shapes keep their names, for what drives them.
pub(super) fn plain(source: &Scene) -> Scene {
    let mut scene = source.clone();
    for mesh in &mut scene.meshes {
        mesh.mush = None;
        mesh.shapes.iter_mut().for_each(|shape| shape.targets.clear());
        if let Attachment::Skin(skin) = &mut mesh.attachment {
            (skin.options, skin.weights.dqs_shares) = (skin::Options::default(), Vec::new());
        }
    }
    scene
}

impl Assembly<'_> {
    /// A helper has the axes of the bind space, so that its motions are its offsets.
    fn add_joints(&mut self) {
        let mut names: HashSet<_> = self.scene.nodes.iter().map(|node| node.name.clone()).collect();
        for (helper, load) in self.model.helpers.iter().zip(self.model.loads()) {
            if load == 0.0 {
                self.joints.push(None);
                continue;
            }
            let (anchor, node) = (&self.bones.list[helper.anchor], self.scene.nodes.len());
            let name = unused_name(
                &format!("helper{}", self.joints.iter().flatten().count() - self.bones.list.len()),
                &names,
            );
            let centre = from_glam(&DAffine3::from_translation(helper.centre));
            let transform = Transform::from_matrix(anchor.inverse_bind * centre);
            names.insert(name.clone());
            self.scene.nodes.push(Node { name, parent: Some(anchor.node), transform, ..Node::default() });
            self.joints
                .push(Some(SkinJoint { node, inverse_bind: Affine::from_translation(-centre.translation) }));
        }
    }

    fn set_skins(&mut self) {
        let each = self.scene.meshes.iter_mut().zip(&self.bones.bindings).zip(&self.model.samples.of_vertex);
        for ((mesh, binding), sites) in each {
            mesh.shapes.clear();
            let (Attachment::Skin(skin), Some(binding)) = (&mut mesh.attachment, binding) else { continue };
            let mut places: HashMap<_, _> = binding.bones.iter().copied().zip(0..).collect();
            let mixtures = || sites.iter().map(|site| site.map_or(&[][..], |site| &self.model.weights[site]));
            let mut lacking: Vec<_> = mixtures().flatten().map(|own| own.0).collect();
            lacking.retain(|bone| !places.contains_key(bone));
            lacking.sort_unstable();
            lacking.dedup();
            for (bone, joint) in lacking.into_iter().filter_map(|bone| Some((bone, self.joints[bone]?))) {
                places.insert(bone, skin.joints.len() as u32);
                skin.joints.push(SkinJoint { inverse_bind: joint.inverse_bind * binding.to_bind, ..joint });
            }
            let influence =
                |&(bone, weight): &(usize, f64)| Influence { joint: places[&bone], weight: weight as f32 };
            skin.weights = mixtures().map(|mixture| mixture.iter().map(influence)).collect();
        }
    }

    fn offset(&self, helper: usize, Motion { turn, shift }: Motion) -> Option<Offset> {
        let node = self.joints[self.model.first_helper() + helper]?.node;
        let to_parent = self.bones.list[self.model.helpers[helper].anchor].inverse_bind.linear;
        let (translation, rotation) = (to_parent * Vec3::from(shift.to_array()), turn.to_array().into());
        let moves = shift.length() > NEGLIGIBLE * self.model.size || turn.length() > NEGLIGIBLE;
        moves.then_some(Offset { node, translation, rotation, scale: Vec3::zeros() })
    }

    /// The helpers' motions in a shape's frame are to its offsets as a sculpt is to its deltas, so they are solved as
    /// a mesh with two points for each helper.
    fn drive_by_shapes(&mut self, source: &Scene, shapes: &[ShapeFrame]) -> Result<()> {
        let (helpers, free) = (&self.model.helpers, &source.drivers.sliders);
        let mesh = Mesh { points: vec![[0.0; 3]; 2 * helpers.len()], ..Mesh::default() };
        let (mut motions, mut sculpts) = (Vec::new(), Vec::new());
        for (frame, ShapeFrame { name, .. }) in shapes.iter().enumerate() {
            let own = Vec::from_iter(helpers.iter().map(|helper| helper.motions[frame]));
            let points = own.iter().flat_map(|own| [own.turn, own.shift]).map(|own| own.as_vec3().to_array());
            match free.contains(name) {
                true => motions.push((name.clone(), own)),
                false => sculpts.push(Sculpt::new(name, &mesh, &Vec::from_iter(points))?),
            }
        }
        let mut solved = Scene { meshes: vec![mesh], simplex: source.simplex.clone(), ..Scene::default() };
        if !sculpts.is_empty() {
            set_sculpts(&mut solved, 0, &sculpts)?;
        }
        for shape in &solved.meshes[0].shapes {
            let (mut own, target) = (vec![Motion::default(); helpers.len()], &shape.targets[0]);
            for (&point, &delta) in target.vertices.iter().zip(&target.point_deltas) {
                let motion = &mut own[point as usize / 2];
                *(if point % 2 == 0 { &mut motion.turn } else { &mut motion.shift }) =
                    glam::Vec3::from(delta).into();
            }
            motions.push((shape.name.clone(), own));
        }
        for (weight, motions) in motions {
            let joints =
                motions.into_iter().enumerate().filter_map(|(at, own)| self.offset(at, own)).collect();
            self.add_drive(weight, joints);
        }
        Ok(())
    }

    fn drive_by_poses(&mut self, source: &Scene, features: &Features) {
        let mut drives = BTreeMap::<Feature, Vec<Offset>>::new();
        for (index, helper) in self.model.helpers.iter().enumerate() {
            for (feature, motion) in helper.regression.features.iter().zip(&helper.offsets) {
                self.offset(index, *motion)
                    .into_iter()
                    .for_each(|own| drives.entry(*feature).or_default().push(own));
            }
        }
        let own: Vec<_> = source.drivers.examples().map(|example| example.name.clone()).collect();
        let defined =
            source.simplex.iter().flat_map(|definition| &definition.shapes).map(|shape| &shape.name);
        let mut names: HashSet<_> = own.iter().chain(defined).cloned().collect();
        names.extend(source.slider_names().into_iter().map(String::from));
        let mut places = HashMap::new();
        for (feature, joints) in drives {
            let weight = match feature {
                Feature::Own(example) => own[example].clone(),
                Feature::New { node, example } => {
                    let interpolators = &mut self.scene.drivers.interpolators;
                    let place = *places.entry(node).or_insert_with(|| {
                        let mut new = features.interpolator(node).clone();
                        for (index, example) in new.examples.iter_mut().enumerate() {
                            example.name =
                                unused_name(&format!("{}_pose{index}", source.nodes[node].name), &names);
                            names.insert(example.name.clone());
                        }
                        interpolators.push(new);
                        interpolators.len() - 1
                    });
                    interpolators[place].examples[example].name.clone()
                }
            };
            self.add_drive(weight, joints);
        }
    }

    fn add_drive(&mut self, weight: String, joints: Vec<Offset>) {
        let drives = &mut self.scene.drivers.drives;
        match drives.iter_mut().find(|drive| drive.weight == weight) {
            Some(drive) => drive.joints.extend(joints),
            None => drives.push(Drive { weight, joints, outputs: Vec::new() }),
        }
    }
}

/// An example that drives nothing still shapes the weights of the others, so it stays with an empty drive.
fn drop_idle_interpolators(scene: &mut Scene) {
    let driving = scene.drivers.drives.iter().map(|drive| drive.weight.as_str());
    let used: HashSet<_> = scene.slider_names().into_iter().chain(driving).map(String::from).collect();
    scene.drivers.interpolators.retain(|own| own.examples.iter().any(|example| used.contains(&example.name)));
    let idle = scene.drivers.examples().filter(|example| !used.contains(&example.name));
    let idle: Vec<_> =
        idle.map(|example| Drive { weight: example.name.clone(), ..Drive::default() }).collect();
    scene.drivers.drives.extend(idle);
}

/// A level poses the helpers of the joints that it poses, unless it has no shapes.
fn update_levels(scene: &mut Scene, source: &Scene, notes: &mut Vec<String>) {
    let first_helper = source.nodes.len();
    let defined = scene.simplex.iter().flat_map(|definition| &definition.shapes);
    let defined: HashSet<_> = defined.map(|shape| &shape.name).collect();
    for level in &mut scene.levels {
        if level.skipped.contains(&Stage::Shapes) || level.shapes.as_ref().is_some_and(Vec::is_empty) {
            level.nodes.get_or_insert_with(|| (0..first_helper).collect());
            level.shapes.iter_mut().for_each(|names| names.retain(|name| defined.contains(name)));
            continue;
        }
        if let Some(names) = &mut level.shapes {
            let mut all = source.meshes.iter().flat_map(|mesh| &mesh.shapes).map(|shape| &shape.name);
            if all.any(|name| !defined.contains(name) && !names.contains(name)) {
                let name = &level.name;
                notes.push(format!(
                    "level {name:?} now plays shapes that it left out, since they share helpers"
                ));
            }
            names.retain(|name| defined.contains(name));
        }
        let Some(nodes) = &mut level.nodes else { continue };
        let above = |&node: &usize| std::iter::successors(Some(node), |&node| scene.nodes[node].parent);
        let posed: HashSet<_> = nodes.iter().flat_map(above).collect();
        let follows =
            |&helper: &usize| scene.nodes[helper].parent.is_some_and(|parent| posed.contains(&parent));
        nodes.extend((first_helper..scene.nodes.len()).filter(follows));
    }
}
