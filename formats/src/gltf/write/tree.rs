//! The nodes of the file. The scene's keep their indices, and those that the writer adds follow them.

use std::collections::{BTreeSet, HashMap};
use std::io;

use myoform_core::math::{Mat3, Quat, Vec3, quat_from_matrix, rotation_between};
use myoform_core::scene::{Axis, Scene};
use serde_json::{Value, json};

use super::properties::{Properties, Property};
use crate::gltf::document::{Document, Object, index, object};
use crate::limits;

pub(super) struct Tree {
    pub nodes: Vec<Object>,
    parents: Vec<Option<usize>>,
    /// The ancestor of each node that has no parent.
    tops: Vec<usize>,
    /// For each of the scene's nodes, its leaf or else itself: the node whose world matrix is the scene's.
    pub scaled: Vec<usize>,
    /// The nodes that have the same transform as another, and are animated with it.
    pub copies: HashMap<usize, Vec<usize>>,
    /// The node of each named output.
    outputs: Vec<usize>,
    /// The nodes as the input left them.
    carried: Vec<Value>,
    /// Those that have been given a mesh.
    claimed: BTreeSet<usize>,
    /// The node added above all others, if one is needed.
    root: Option<usize>,
    /// The tops that it must take in, whether or not the input's scene has them.
    adopted: BTreeSet<usize>,
}

impl Tree {
    pub fn new(scene: &Scene, carried: Vec<Value>, properties: &Properties, stored: &[f32]) -> Self {
        let (transforms, count) = (&properties.transforms, scene.nodes.len());
        let mut tree = Self {
            nodes: (0..count).map(|node| carried.get(node).map(object).unwrap_or_default()).collect(),
            parents: vec![None; count],
            tops: (0..count).collect(),
            scaled: (0..count).collect(),
            copies: HashMap::new(),
            outputs: Vec::new(),
            carried,
            claimed: BTreeSet::new(),
            root: None,
            adopted: BTreeSet::new(),
        };
        for &node in transforms.skeleton.parents_first() {
            let name = &scene.nodes[node].name;
            tree.nodes[node].extend(named(name));
            if let Some(parent) = scene.nodes[node].parent {
                tree.parents[node] =
                    Some(if transforms.inherits_fully(node) { tree.scaled[parent] } else { parent });
                tree.tops[node] = tree.tops[parent];
            }
            if transforms.has_leaf[node] {
                tree.scaled[node] = tree.add(&format!("{name}_scale"), Some(node));
            }
        }
        for name in scene.drivers.outputs() {
            let node = tree.add(&format!("output_{name}"), None);
            tree.nodes[node].insert("extras".into(), json!({ "myoformOutput": name }));
            tree.outputs.push(node);
        }
        for property in properties.all() {
            let value = &stored[properties.range(property)];
            let default: &[f32] = match property {
                Property::Translation(_) | Property::Output(_) => &[0.0; 3],
                Property::Rotation(_) => &[0.0, 0.0, 0.0, 1.0],
                _ => &[1.0; 3],
            };
            if let Some((node, path)) = tree.target(property).filter(|_| value != default) {
                tree.nodes[node].insert(path.into(), value.into());
            }
        }
        tree
    }

    /// The node and the path of a property that is a node's.
    pub fn target(&self, property: Property) -> Option<(usize, &'static str)> {
        match property {
            Property::Translation(node) => Some((node, "translation")),
            Property::Rotation(node) => Some((node, "rotation")),
            Property::Scale(node) => Some((node, "scale")),
            Property::LeafScale(node) => Some((self.scaled[node], "scale")),
            Property::Output(output) => Some((self.outputs[output], "translation")),
            Property::Weights(_) => None,
        }
    }

    /// The index of the mesh or the skin that a node had in the input.
    pub fn slot(&self, node: usize, key: &str) -> Option<usize> {
        index(&self.carried.get(node)?[key])
    }

    /// Whether the node can still take a mesh, which it cannot afterwards.
    pub fn claim(&mut self, node: usize) -> bool {
        self.claimed.insert(node)
    }

    pub fn add(&mut self, name: &str, parent: Option<usize>) -> usize {
        let node = self.nodes.len();
        self.nodes.push(named(name).into_iter().collect());
        self.parents.push(parent);
        self.tops.push(parent.map_or(node, |parent| self.tops[parent]));
        node
    }

    /// Copies `node` and its ancestors to below `parent`. `made` has the copies that are there already.
    pub fn copy_below(
        &mut self,
        node: usize,
        parent: usize,
        made: &mut HashMap<usize, usize>,
    ) -> io::Result<usize> {
        let ancestors = std::iter::successors(Some(node), |&node| self.parents[node]);
        let missing: Vec<_> = ancestors.take_while(|node| !made.contains_key(node)).collect();
        limits::check("nodes", self.nodes.len() + missing.len(), limits::NODES).map_err(io::Error::other)?;
        for original in missing.into_iter().rev() {
            let name = self.nodes[original].get("name").and_then(Value::as_str).unwrap_or_default();
            let copy = self.add(
                &format!("{name}_{parent}"),
                Some(self.parents[original].map_or(parent, |above| made[&above])),
            );
            for path in ["translation", "rotation", "scale"] {
                let value = self.nodes[original].get(path).cloned();
                self.nodes[copy].extend(value.map(|value| (path.into(), value)));
            }
            self.copies.entry(original).or_default().push(copy);
            made.insert(original, copy);
        }
        Ok(made[&node])
    }

    pub fn root(&mut self) -> usize {
        let root = self.root.unwrap_or_else(|| self.add("Myoform", None));
        *self.root.insert(root)
    }

    /// Makes sure that `nodes` have a common ancestor.
    pub fn unite(&mut self, nodes: &[usize]) {
        if nodes.iter().any(|&node| self.tops[node] != self.tops[nodes[0]]) {
            self.adopted.extend(nodes.iter().map(|&node| self.tops[node]));
            self.root();
        }
    }

    /// Writes the nodes and the scenes, in glTF's units and axes. Returns whether other scenes had to be left out.
    pub fn write(mut self, document: &mut Document, scene: &Scene) -> bool {
        let (metres, turn) = conversion(scene);
        if metres != 1.0 || turn != Quat::identity() {
            let root = self.root();
            self.nodes[root].extend(object(
                &json!({ "rotation": turn.coords.as_slice(), "scale": [metres, metres, metres] }),
            ));
        }
        let mut scenes = Vec::from_iter(document.take("scenes").iter().map(object));
        let mut shown =
            document.root.get("scene").and_then(index).filter(|&shown| shown < scenes.len()).unwrap_or(0);
        let listed = scenes.get(shown).map(|scene| {
            let nodes = scene.get("nodes").and_then(Value::as_array).into_iter().flatten();
            nodes.filter_map(index).filter_map(|node| self.tops.get(node).copied()).collect::<BTreeSet<_>>()
        });
        let is_shown = |&node: &usize| {
            node >= self.carried.len()
                || self.adopted.contains(&node)
                || listed.as_ref().is_none_or(|tops| tops.contains(&node))
        };
        let mut tops: Vec<_> =
            (0..self.nodes.len()).filter(|&node| self.parents[node].is_none()).filter(is_shown).collect();
        // A node cannot be both a root of one scene and a child in another.
        let drops_scenes = self.root.is_some() && scenes.len() > 1;
        if drops_scenes {
            (scenes, shown) = (vec![scenes.swap_remove(shown)], 0);
        }
        if let Some(root) = self.root {
            tops.iter().filter(|&&top| top != root).for_each(|&top| self.parents[top] = Some(root));
            tops = vec![root];
        }
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (node, parent) in self.parents.iter().enumerate() {
            parent.iter().for_each(|&parent| children[parent].push(node));
        }
        for (node, children) in self.nodes.iter_mut().zip(children) {
            relist(node, "children", children);
        }
        if !tops.is_empty() {
            scenes.resize(scenes.len().max(1), Object::new());
            relist(&mut scenes[shown], "nodes", tops);
            document.root.insert("scene".into(), shown.into());
        }
        document.set("nodes", self.nodes);
        document.set("scenes", scenes);
        drops_scenes
    }
}

/// Sets a list of nodes. Those that it had keep their order, since programs address them by it, and come first.
fn relist(owner: &mut Object, key: &str, mut nodes: Vec<usize>) {
    let old = owner.shift_remove(key).unwrap_or_default();
    let ranks: HashMap<_, _> =
        old.as_array().into_iter().flatten().filter_map(index).zip(0_usize..).collect();
    nodes.sort_by_key(|node| ranks.get(node).copied().unwrap_or(usize::MAX));
    owner.extend((!nodes.is_empty()).then(|| (key.into(), nodes.into())));
}

fn named(name: &str) -> Option<(String, Value)> {
    (!name.is_empty()).then(|| ("name".into(), name.into()))
}

/// The scale and the rotation from the scene's units and axes to glTF's.
pub(super) fn conversion(scene: &Scene) -> (f64, Quat) {
    (scene.metres_per_unit.unwrap_or(1.0), to_gltf_axes(scene))
}

/// glTF has +Y up, and characters face +Z.
fn to_gltf_axes(scene: &Scene) -> Quat {
    let up = scene.up.map_or(Vec3::y(), Axis::direction);
    match scene.front.map(Axis::direction).filter(|front| front.dot(&up) == 0.0) {
        Some(front) => quat_from_matrix(&Mat3::from_columns(&[up.cross(&front), up, front]).transpose()),
        None => rotation_between(&up, &Vec3::y()),
    }
}
