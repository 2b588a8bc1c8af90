//! Writes a rig and its baked motion as a GLB file. The scene's nodes keep their indices.

mod document;
mod motion;
mod primitive;

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::scene::{Attachment, Mesh, Scene, Skin};
use myoform_core::skeleton::NodeKind;
use myoform_core::skin::Method;
use serde_json::{Value, json};

use super::looks::Looks;
use crate::Bake;
use document::Document;
use motion::{Motion, PATHS};

/// Writes the nodes, meshes, skins and shapes, and a key on every frame for all that moves. A scene that states
/// other units or another up axis than glTF's is put under a root that converts them.
///
/// Returns the names of what the rig uses and glTF lacks, for which the file will look different.
pub fn write_glb(out: &mut dyn Write, bake: &Bake, looks: &Looks) -> io::Result<Vec<&'static str>> {
    let (scene, mut motion) = (bake.scene(), Motion::sample(bake)?);
    let mut writer =
        Writer { document: Document::default(), tree: Tree::new(scene, &motion), skins: HashMap::new() };
    let generator = concat!("Myoform ", env!("CARGO_PKG_VERSION"));
    writer.document.root.insert("asset".into(), json!({ "version": "2.0", "generator": generator }));
    writer.document.root.extend(looks.lists.clone());
    writer.images(looks);

    let drawn: Vec<_> = scene.meshes.iter().enumerate().filter(|(_, mesh)| !mesh.points.is_empty()).collect();
    let mut holders = Vec::new();
    for group in drawn.chunk_by(|a, b| are_one_mesh(a.1, b.1, &motion.weights[a.0], &motion.weights[b.0])) {
        holders.push((group[0].0, writer.mesh(group, motion.weights[group[0].0].stored(), looks)));
    }
    if writer.skins.is_empty() {
        // Importers make a skeleton only of the joints that a skin lists.
        let joints = (0..scene.nodes.len()).filter(|&node| scene.nodes[node].kind == NodeKind::Joint);
        writer.skin(joints.map(|node| (node, Affine::IDENTITY)).collect(), false);
    }
    motion.write(&mut writer.document, bake, &holders);
    writer.tree.write(&mut writer.document, scene);
    writer.document.write(out)?;

    for mesh in &scene.meshes {
        let Attachment::Skin(skin) = &mesh.attachment else { continue };
        let uses = [
            (skin.options.method != Method::Linear, "dual-quaternion skinning"),
            (skin.options.envelope != 1.0, "skin envelope"),
            (skin.weights.influences.iter().any(|influence| influence.weight < 0.0), "negative skin weights"),
            (mesh.mush.is_some(), "delta mush"),
        ];
        motion.losses.extend(uses.into_iter().filter(|used| used.0).map(|used| used.1));
    }
    Ok(motion.losses.into_iter().collect())
}

/// Whether two meshes are primitives that were read from one glTF node, and can still share it.
fn are_one_mesh(a: &Mesh, b: &Mesh, a_weights: &motion::Keys, b_weights: &motion::Keys) -> bool {
    let is_carried_alike = match (&a.attachment, &b.attachment) {
        (Attachment::Skin(a), Attachment::Skin(b)) => a.joints == b.joints,
        (a, b) => a == b,
    };
    is_carried_alike
        && a_weights == b_weights
        && a.gltf_source.zip(b.gltf_source).is_some_and(|(a, b)| a.0 == b.0)
}

struct Writer {
    document: Document,
    tree: Tree,
    /// The index of each skin written so far, keyed by its joints and the bits of their inverse bind matrices.
    skins: HashMap<Vec<(usize, [u32; 16])>, usize>,
}

impl Writer {
    fn images(&mut self, looks: &Looks) {
        for (image, content) in &looks.images {
            let mut image = image.clone();
            if let Some(bytes) = content.as_ref().filter(|bytes| !bytes.is_empty()) {
                let kinds = [(&b"\x89PNG"[..], "png"), (b"RIFF", "webp"), (b"\xABKTX", "ktx2")];
                let kind = kinds.iter().find(|kind| bytes.starts_with(kind.0)).map_or("jpeg", |kind| kind.1);
                image.remove("uri");
                image.entry("mimeType").or_insert(format!("image/{kind}").into());
                image.insert("bufferView".into(), self.document.view(bytes.iter().copied(), None).into());
            }
            self.document.add("images", image.into());
        }
    }

    /// Writes a mesh, and returns the node that instances it.
    fn mesh(&mut self, group: &[(usize, &Mesh)], weights: &[f32], looks: &Looks) -> usize {
        let first = group[0].1;
        let surface = |mesh: &Mesh| looks.primitives.get(&mesh.gltf_source?);
        let primitives =
            group.iter().map(|(_, mesh)| primitive::write(&mut self.document, mesh, surface(mesh)));
        let mut mesh = json!({ "name": first.name, "primitives": primitives.collect::<Value>() });
        if !weights.is_empty() {
            let names = first.shapes.iter().flat_map(|shape| {
                shape.targets.iter().map(|target| match shape.targets.len() == 1 || target.at_weight == 1.0 {
                    true => shape.name.clone(),
                    false => format!("{}@{}", shape.name, target.at_weight as f32),
                })
            });
            (mesh["weights"], mesh["extras"]) =
                (weights.into(), json!({ "targetNames": names.collect::<Value>() }));
        }
        let (carrier, skin) = match &first.attachment {
            Attachment::World => (None, None),
            Attachment::Node(node) => (Some(*node), None),
            Attachment::Skin(skin) => {
                let joints = skin.joints.iter().map(|joint| (joint.node, joint.inverse_bind)).collect();
                let own = first.gltf_source.map(|source| source.0).filter(|&node| node < self.tree.own_count);
                (own, self.skin(joints, group.iter().any(|(_, mesh)| has_unweighted_vertices(mesh))))
            }
        };
        let free = carrier.filter(|&node| self.tree.nodes[node].get("mesh").is_none());
        let node = free.unwrap_or_else(|| self.tree.add(&first.name, carrier));
        self.tree.nodes[node]["mesh"] = self.document.add("meshes", mesh).into();
        skin.into_iter().for_each(|skin| self.tree.nodes[node]["skin"] = skin.into());
        node
    }

    /// `with_fixed_joint` adds a joint that never moves.
    fn skin(&mut self, mut joints: Vec<(usize, Affine)>, with_fixed_joint: bool) -> Option<usize> {
        joints.extend(with_fixed_joint.then(|| (self.tree.root(), Affine::IDENTITY)));
        let by_columns = |matrix: &Affine| {
            let [x, y, z] = matrix.to_rows();
            std::array::from_fn(|at| ([x, y, z, [0.0, 0.0, 0.0, 1.0]][at % 4][at / 4] as f32).to_bits())
        };
        let key: Vec<(_, [u32; 16])> =
            joints.iter().map(|(node, matrix)| (*node, by_columns(matrix))).collect();
        if key.is_empty() || self.skins.contains_key(&key) {
            return self.skins.get(&key).copied();
        }
        // glTF's joints must differ, and have one root.
        let mut listed = HashSet::new();
        let distinct =
            |&(node, _): &(usize, _)| if listed.insert(node) { node } else { self.tree.add("", Some(node)) };
        let nodes: Vec<_> = key.iter().map(distinct).collect();
        if nodes.iter().any(|&node| self.tree.top(node) != self.tree.top(nodes[0])) {
            self.tree.root();
        }
        let matrices: Vec<_> = key.iter().flat_map(|(_, matrix)| matrix.map(f32::from_bits)).collect();
        let skin =
            json!({ "joints": nodes, "inverseBindMatrices": self.document.floats(&matrices, 16, None) });
        Some(*self.skins.entry(key).or_insert(self.document.add("skins", skin)))
    }
}

fn has_unweighted_vertices(mesh: &Mesh) -> bool {
    let has_unweighted =
        |skin: &Skin| skin.weights.vertices().any(|influences| primitive::normalized(influences).is_empty());
    matches!(&mesh.attachment, Attachment::Skin(skin) if has_unweighted(skin))
}

struct Tree {
    nodes: Vec<Value>,
    parents: Vec<Option<usize>>,
    /// How many of the nodes are the scene's own. Those that the writer adds follow them.
    own_count: usize,
    /// The node added above all others, if one is needed.
    root: Option<usize>,
}

impl Tree {
    fn new(scene: &Scene, motion: &Motion) -> Self {
        let mut tree =
            Self { nodes: Vec::new(), parents: Vec::new(), own_count: scene.nodes.len(), root: None };
        for (node, keys) in scene.nodes.iter().zip(&motion.nodes) {
            let index = tree.add(&node.name, node.parent);
            let defaults: [&[f32]; 3] = [&[0.0; 3], &[0.0, 0.0, 0.0, 1.0], &[1.0; 3]];
            for ((path, keys), _) in PATHS
                .into_iter()
                .zip(keys)
                .zip(defaults)
                .filter(|((_, keys), default)| keys.stored() != *default)
            {
                tree.nodes[index][path] = keys.stored().into();
            }
        }
        tree
    }

    fn add(&mut self, name: &str, parent: Option<usize>) -> usize {
        self.nodes.push(if name.is_empty() { json!({}) } else { json!({ "name": name }) });
        self.parents.push(parent);
        self.nodes.len() - 1
    }

    fn root(&mut self) -> usize {
        let root = self.root.unwrap_or_else(|| self.add("Myoform", None));
        *self.root.insert(root)
    }

    fn top(&self, node: usize) -> usize {
        std::iter::successors(Some(node), |&node| self.parents[node]).last().unwrap_or(node)
    }

    fn write(&mut self, document: &mut Document, scene: &Scene) {
        let (metres, up) =
            (scene.metres_per_unit.unwrap_or(1.0), scene.up.map_or(Vec3::y(), |up| up.direction()));
        if metres != 1.0 || up != Vec3::y() {
            let upside_down = || Quat::from_scaled_axis(Vec3::x() * std::f64::consts::PI);
            let (root, turn) =
                (self.root(), Quat::rotation_between(&up, &Vec3::y()).unwrap_or_else(upside_down));
            (self.nodes[root]["rotation"], self.nodes[root]["scale"]) =
                (turn.coords.as_slice().into(), [metres; 3].into());
        }
        let mut children = vec![Vec::new(); self.nodes.len() + 1];
        for (node, parent) in self.parents.iter().enumerate() {
            children[parent.or(self.root.filter(|&root| root != node)).unwrap_or(self.nodes.len())]
                .push(node);
        }
        for (mut node, children) in self.nodes.drain(..).zip(&children) {
            if !children.is_empty() {
                node["children"] = children[..].into();
            }
            document.add("nodes", node);
        }
        if let Some(tops) = children.pop().filter(|tops| !tops.is_empty()) {
            let scene = document.add("scenes", json!({ "nodes": tops }));
            document.root.insert("scene".into(), scene.into());
        }
    }
}
