//! Writes a rig and its baked motion as a GLB file, into the document that its input left.

mod moments;
mod motion;
mod primitive;
mod properties;
mod quantisation;
mod tree;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::io::{self, Write};

use myoform_core::math::Affine;
use myoform_core::scene::{Attachment, Mesh, Scene, Skin};
use myoform_core::skeleton::NodeKind;
use myoform_core::skin::Method;
use serde_json::{Value, json};

use super::animation::FRAME_RATE;
use super::document::{Document, Object, Use, index, object};
use super::pictures;
use super::rig::embed::{Places, embed};
use super::transforms::Local;
use crate::Bake;
use crate::error::quote;
use moments::Span;
use motion::Channels;
use properties::{Properties, Property};
use tree::Tree;

/// Writes the scene of `bakes`, which all share, with an animation for each. A scene that states other units or axes
/// than glTF's is put under a root that converts them.
///
/// Returns a warning for each thing that the file lacks.
pub fn write_glb(out: &mut dyn Write, bakes: &[Bake]) -> io::Result<Vec<String>> {
    write(out, bakes, None)
}

/// As [`write_glb`], with all of `rig` in the extension `MYOFORM_rig`. The scene of `bakes` is the one that importers
/// show: `rig` itself, or a form of it with the same nodes, meshes and shapes in which some are emptied.
pub fn write_rig_glb(out: &mut dyn Write, bakes: &[Bake], rig: &Scene) -> io::Result<Vec<String>> {
    write(out, bakes, Some(rig))
}

fn write(out: &mut dyn Write, bakes: &[Bake], rig: Option<&Scene>) -> io::Result<Vec<String>> {
    let first = bakes.first().ok_or_else(|| io::Error::other("there is nothing to bake"))?;
    let (scene, mut player) = (first.scene(), first.player(1)?);
    let (mut document, ingredients) = Document::from_appearance(&scene.appearance)?;
    let unconverted = pictures::compose_all(&mut document, ingredients)?;
    let mut properties =
        Properties::new(scene, bakes.iter().filter_map(Bake::clip)).map_err(io::Error::other)?;
    let instance = player.stored()?;
    let (stored, world) = (properties.read(instance, &[])?, instance.world_matrices());
    let motions = bakes.iter().map(|bake| motion::write(&mut document, bake, &mut properties, &stored));
    let motions = motions.collect::<io::Result<Vec<_>>>()?;

    let mut writer = Writer {
        tree: Tree::new(scene, document.take("nodes"), &properties, &stored),
        meshes: Slots::new(document.take("meshes")),
        skins: Slots::new(document.take("skins")),
        holders: HashMap::new(),
        shown: Vec::new(),
        emptied: scene
            .meshes
            .iter()
            .filter(|own| own.points.is_empty() || own.attachment == Attachment::World)
            .filter_map(|own| Some(own.gltf_source?.0))
            .collect(),
        warnings: [scene.appearance.omissions.clone(), unconverted].concat(),
        has_shear: properties.transforms.has_shear,
        adds_normals: rig.is_some(),
        document,
    };
    let is_left_out = |mesh: &Mesh| mesh.is_hidden && mesh.gltf_source.is_none();
    let drawn =
        scene.meshes.iter().enumerate().filter(|(_, mesh)| !mesh.points.is_empty() && !is_left_out(mesh));
    let weights = |mesh| {
        let samplers: Vec<_> = motions.iter().map(|motion| motion.get(&Property::Weights(mesh))).collect();
        (&stored[properties.range(Property::Weights(mesh))], samplers)
    };
    for group in Vec::from_iter(drawn).chunk_by(|a, b| are_one_mesh(a.1, b.1) && weights(a.0) == weights(b.0))
    {
        writer.mesh(group, weights(group[0].0).0, world, properties.is_displaced[group[0].0])?;
    }
    writer.forget_absent_meshes();
    if writer.skins.entries.is_empty() {
        // Importers make a skeleton only of the joints that a skin lists.
        let joints = (0..scene.nodes.len()).filter(|&node| scene.nodes[node].kind == NodeKind::Joint);
        let joints: Vec<_> = joints.map(|node| (node, Affine::IDENTITY)).collect();
        (!joints.is_empty()).then(|| writer.skin(joints, None));
    }
    writer.animations(bakes, &motions);
    let hidden: Vec<_> =
        scene.meshes.iter().filter(|mesh| is_left_out(mesh)).map(|mesh| quote(&mesh.name)).collect();
    writer
        .warnings
        .extend((!hidden.is_empty()).then(|| format!("hidden meshes are left out: {}", hidden.join(", "))));
    writer.finish(out, scene, rig)
}

/// Whether two meshes are primitives that were read from one glTF node, and can still share it.
fn are_one_mesh(a: &Mesh, b: &Mesh) -> bool {
    let is_carried_alike = match (&a.attachment, &b.attachment) {
        (Attachment::Skin(a), Attachment::Skin(b)) => (&a.joints, a.placement) == (&b.joints, b.placement),
        (a, b) => a == b,
    };
    is_carried_alike
        && a.gltf_source.zip(b.gltf_source).is_some_and(|(a, b)| a.0 == b.0)
        && target_names(a).eq(target_names(b))
}

fn target_names(mesh: &Mesh) -> impl Iterator<Item = String> {
    mesh.shapes.iter().flat_map(|shape| {
        shape.targets.iter().map(|target| match shape.targets.len() == 1 || target.at_weight == 1.0 {
            true => shape.name.clone(),
            false => format!("{}@{}", shape.name, target.at_weight as f32),
        })
    })
}

/// A top-level list whose entries keep the indices that they had in the input, since extensions may refer to them.
struct Slots {
    carried: Vec<Value>,
    entries: Vec<Value>,
    filled: HashSet<usize>,
    /// Where each entry went, by its slot and its text.
    placed: HashMap<(Option<usize>, String), usize>,
}

impl Slots {
    fn new(carried: Vec<Value>) -> Self {
        Self { entries: carried.clone(), carried, filled: HashSet::new(), placed: HashMap::new() }
    }

    fn carried(&self, slot: Option<usize>) -> &Value {
        slot.and_then(|slot| self.carried.get(slot)).unwrap_or(&Value::Null)
    }

    /// Puts `entry` in its slot, or at the end if another has that. Equal entries share one place.
    fn place(&mut self, slot: Option<usize>, entry: Object) -> usize {
        let entry = Value::from(entry);
        *self.placed.entry((slot, entry.to_string())).or_insert_with(|| {
            let slot = slot.filter(|&slot| slot < self.carried.len() && self.filled.insert(slot));
            let slot = slot.unwrap_or(self.entries.len());
            self.entries.resize(self.entries.len().max(slot + 1), Value::Null);
            self.entries[slot] = entry;
            slot
        })
    }
}

struct Writer {
    document: Document,
    tree: Tree,
    meshes: Slots,
    skins: Slots,
    /// The node that shows each mesh.
    holders: HashMap<usize, usize>,
    /// Each of those nodes, with all the meshes that are its primitives.
    shown: Vec<(usize, Vec<usize>)>,
    /// The input's nodes whose meshes have no vertices now, or have gone to the world.
    emptied: HashSet<usize>,
    warnings: Vec<String>,
    has_shear: bool,
    /// Whether a mesh without normals gets smooth ones. A file with a rig is for engines, and Godot makes none.
    adds_normals: bool,
}

impl Writer {
    /// Writes primitives as one mesh, on a node of its own or the one that it came from.
    fn mesh(
        &mut self,
        group: &[(usize, &Mesh)],
        weights: &[f32],
        world: &[Affine],
        is_displaced: bool,
    ) -> io::Result<()> {
        let first = group[0].1;
        let source = first.gltf_source.map(|(node, _)| node).filter(|&node| node < self.tree.scaled.len());
        let [slot, skin_slot] = ["mesh", "skin"].map(|key| source.and_then(|node| self.tree.slot(node, key)));
        let mut entry = object(self.meshes.carried(slot));
        let mut primitives = Vec::new();
        for (_, mesh) in group {
            let carried =
                mesh.gltf_source.map_or(&Value::Null, |(_, at)| &self.meshes.carried(slot)["primitives"][at]);
            // glTF turns faces over by the determinant of the mesh's node, and here that node is a new one.
            let is_flipped = source.is_none() && mesh.skin().is_some() && mesh.is_mirrored(world);
            let mut mesh = mesh.with_hard_edges().map_err(io::Error::other)?;
            let has_new_normals = self.adds_normals && mesh.lacks_normals();
            if has_new_normals {
                mesh.to_mut().derive_missing_normals().map_err(io::Error::other)?;
            }
            primitives.extend(primitive::write(
                &mut self.document,
                &mesh,
                carried,
                is_flipped,
                has_new_normals,
                &mut self.warnings,
            ));
        }
        entry.insert("primitives".into(), primitives.into());
        if slot.is_none() {
            entry.insert("name".into(), first.name.clone().into());
        }
        entry.shift_remove("weights");
        if !weights.is_empty() {
            entry.insert("weights".into(), weights.into());
            if let Value::Object(extras) = entry.entry("extras").or_insert(json!({})) {
                extras.insert("targetNames".into(), target_names(first).collect());
            }
        }
        let (carrier, skin) = match &first.attachment {
            Attachment::World => (None, None),
            Attachment::Node(node) => (Some(self.tree.scaled[*node]), None),
            Attachment::Skin(skin) => {
                let has_unweighted =
                    group.iter().filter_map(|(_, mesh)| mesh.skin()).any(has_unweighted_vertices);
                let joints = self.joints(skin, has_unweighted, is_displaced)?;
                (source, Some(self.skin(joints, skin_slot)))
            }
        };
        let free = carrier.filter(|&node| self.tree.claim(node));
        let node = free.unwrap_or_else(|| self.tree.add(&first.name, carrier));
        self.holders.insert(group[0].0, node);
        self.shown.push((node, group.iter().map(|mesh| mesh.0).collect()));
        let node = &mut self.tree.nodes[node];
        node.retain(|key, _| key != "skin" && key != "weights");
        node.insert("mesh".into(), self.meshes.place(slot, entry).into());
        node.extend(skin.map(|skin| ("skin".into(), skin.into())));
        Ok(())
    }

    /// Takes out what the input left of meshes that the scene no longer has, as at a level of detail.
    fn forget_absent_meshes(&mut self) {
        let is_whole = |mesh: &Value| !mesh["primitives"][0]["attributes"]["POSITION"].is_null();
        let (mut next, entries) = (0_usize.., &mut self.meshes.entries);
        let places: Vec<_> =
            entries.iter().map(|mesh| is_whole(mesh).then(|| next.next()).flatten()).collect();
        entries.retain(is_whole);
        let holders: HashSet<_> = self.holders.values().collect();
        for (at, node) in self.tree.nodes.iter_mut().enumerate() {
            let Some(slot) = node.get("mesh").and_then(index) else { continue };
            let is_stale =
                self.meshes.filled.contains(&slot) && !holders.contains(&at) && self.emptied.contains(&at);
            match places.get(slot).copied().flatten().filter(|_| !is_stale) {
                Some(place) => node["mesh"] = place.into(),
                None => node.retain(|key, _| !["mesh", "skin", "weights"].contains(&key.as_str())),
            }
        }
    }

    /// The skin's joints, then one for vertices without weight if there are any, then the joints that have leaves.
    ///
    /// glTF ignores a skinned mesh's node, so a skin that moves with it gets a copy of its joints below that node.
    fn joints(
        &mut self,
        skin: &Skin,
        has_unweighted: bool,
        is_displaced: bool,
    ) -> io::Result<Vec<(usize, Affine)>> {
        let scaled = &self.tree.scaled;
        let mut joints: Vec<_> =
            skin.joints.iter().map(|joint| (scaled[joint.node], joint.inverse_bind)).collect();
        let unscaled = skin.joints.iter().filter(|joint| scaled[joint.node] != joint.node && !is_displaced);
        let unscaled: Vec<_> = unscaled.map(|joint| (joint.node, joint.inverse_bind)).collect();
        let carrier = skin.placement.map(|placement| scaled[placement.node]);
        if let Some(placement) = skin.placement.filter(|_| is_displaced) {
            let (parent, mut made) = (self.tree.add("bind", carrier), HashMap::new());
            let (Local { translation, rotation, scale, .. }, has_shear) =
                Local::decompose(&placement.inverse_bind);
            let [translation, rotation, scale] =
                [translation.as_slice(), rotation.coords.as_slice(), scale.as_slice()];
            self.tree.nodes[parent]
                .extend(object(&json!({ "translation": translation, "rotation": rotation, "scale": scale })));
            self.has_shear |= has_shear;
            for (node, _) in &mut joints {
                *node = self.tree.copy_below(*node, parent, &mut made)?;
            }
        }
        joints
            .extend(has_unweighted.then(|| (carrier.unwrap_or_else(|| self.tree.root()), Affine::IDENTITY)));
        joints.extend(unscaled);
        Ok(joints)
    }

    fn skin(&mut self, joints: Vec<(usize, Affine)>, slot: Option<usize>) -> usize {
        // glTF's joints must differ, and have one root.
        let mut listed = HashSet::new();
        let distinct =
            |&(node, _): &(usize, _)| if listed.insert(node) { node } else { self.tree.add("", Some(node)) };
        let nodes: Vec<_> = joints.iter().map(distinct).collect();
        self.tree.unite(&nodes);
        let by_columns = |(_, matrix): &(_, Affine)| {
            let [x, y, z] = matrix.to_rows();
            (0..16).map(move |at| [x, y, z, [0.0, 0.0, 0.0, 1.0]][at % 4][at / 4] as f32)
        };
        let matrices =
            self.document.floats(&joints.iter().flat_map(by_columns).collect::<Vec<_>>(), 16, Use::Other);
        let mut skin = object(self.skins.carried(slot));
        if skin.insert("joints".into(), nodes.clone().into()) != Some(nodes.into()) {
            skin.shift_remove("skeleton");
        }
        skin.insert("inverseBindMatrices".into(), matrices.into());
        self.skins.place(slot, skin)
    }

    fn animations(&mut self, bakes: &[Bake], motions: &[Channels]) {
        let mut carried = HashMap::<_, VecDeque<_>>::new();
        for animation in self.document.take("animations") {
            let name = animation["name"].as_str().unwrap_or_default().to_owned();
            carried
                .entry((name, animation["end"].as_f64().map(f64::to_bits)))
                .or_default()
                .push_back(animation);
        }
        for (bake, motion) in bakes.iter().zip(motions) {
            let name = bake.clip().map_or("", |clip| &clip.name);
            let key = (name.to_owned(), bake.clip().map(|clip| clip.end.to_bits()));
            let own = carried.get_mut(&key).and_then(VecDeque::pop_front).unwrap_or_default();
            let [mut channels, mut samplers] =
                ["channels", "samplers"].map(|key| own[key].as_array().cloned().unwrap_or_default());
            if !bake.is_whole() && !channels.is_empty() {
                self.warnings
                    .push(format!("a part of clip {} lacks its channels that pose no node", quote(name)));
                (channels, samplers) = Default::default();
            }
            if let shift @ f64::MIN_POSITIVE.. = Span::new(bake).shift {
                let name = quote(name);
                self.warnings
                    .push(format!("glTF has no times below zero, so clip {name} starts {shift:.4} s later"));
            }
            for (&property, sampler) in motion {
                let target = match property {
                    Property::Weights(mesh) => self.holders.get(&mesh).map(|&node| (node, "weights")),
                    _ => self.tree.target(property),
                };
                let Some((node, path)) = target else { continue };
                let copies = self.tree.copies.get(&node).into_iter().flatten().filter(|_| path != "weights");
                for node in [&node].into_iter().chain(copies) {
                    channels
                        .push(json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }));
                }
                let motion::Sampler { input, output, interpolation } = sampler;
                samplers.push(json!({ "input": input, "output": output, "interpolation": interpolation }));
            }
            if !channels.is_empty() {
                let mut animation = object(&own);
                animation.shift_remove("end");
                if let Value::Object(extras) = animation.entry("extras").or_insert(json!({})) {
                    extras.insert(FRAME_RATE.into(), bake.frame_time().recip().into());
                }
                animation.insert("name".into(), name.into());
                animation
                    .extend([("channels".into(), channels.into()), ("samplers".into(), samplers.into())]);
                self.document.add("animations", animation);
            }
        }
    }

    fn finish(self, out: &mut dyn Write, scene: &Scene, rig: Option<&Scene>) -> io::Result<Vec<String>> {
        let Self { mut document, mut warnings, .. } = self;
        document.set("meshes", self.meshes.entries);
        document.set("skins", self.skins.entries);
        let places = Places {
            scaled: self.tree.scaled.clone(),
            copies: self.tree.copies.clone(),
            meshes: self.shown,
            conversion: tree::conversion(scene),
        };
        quantisation::declare_only_if_used(&mut document);
        if self.tree.write(&mut document, scene) {
            warnings.push("the scenes other than the default one are left out".into());
        }
        let mut asset = document.root.get("asset").map(object).unwrap_or_default();
        asset.extend(object(
            &json!({ "version": "2.0", "generator": concat!("Myoform ", env!("CARGO_PKG_VERSION")) }),
        ));
        document.root.insert("asset".into(), asset.into());
        rig.map(|rig| embed(&mut document, rig, &places)).transpose()?;
        document.write(out)?;

        let mut losses = BTreeSet::from_iter(self.has_shear.then_some("shear"));
        for (mesh, skin) in scene.meshes.iter().filter_map(|mesh| Some((mesh, mesh.skin()?))) {
            // 3ds Max writes a linear skin as a blended one whose shares are all zero.
            let shares = &skin.weights.dqs_shares;
            let is_linear = skin.options.method == Method::Linear
                || skin.options.method == Method::Blended && shares.iter().all(|&share| share == 0.0);
            let uses = [
                (!is_linear, "dual-quaternion skinning"),
                (skin.options.envelope != 1.0, "skin envelope"),
                (
                    skin.weights.influences.iter().any(|influence| influence.weight < 0.0),
                    "negative skin weights",
                ),
                (mesh.mush.is_some(), "delta mush"),
            ];
            losses.extend(uses.into_iter().filter(|used| used.0).map(|used| used.1));
        }
        if !losses.is_empty() {
            let losses = Vec::from_iter(losses).join(" or ");
            let exact = if rig.is_some() { "the rig inside it is" } else { ".abc and .pc2 are" };
            warnings.push(format!("glTF has no {losses}, so it will look different; {exact} exact"));
        }
        Ok(warnings)
    }
}

fn has_unweighted_vertices(skin: &Skin) -> bool {
    skin.weights.vertices().any(|influences| primitive::normalized(influences).is_empty())
}
