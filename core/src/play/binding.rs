//! Binds a clip to a player by names, and samples it in double precision.

use std::collections::HashMap;
use std::hash::Hash;

use super::plain::{Plain, is_fixed};
use super::player::Player;
use crate::clip::{Animated, Clip, Layout, Property, Target};
use crate::error::{Error, Result, check_index, label};
use crate::math::Affine;
use crate::scene::Scene;
use crate::skeleton::{Pivots, Skeleton, Transform};

/// Two frames whose axes differ by this fraction are not the same. Less would refuse what a file has rounded.
const SAME_FRAME: f64 = 1e-2;
/// A bone that differs from the rig's by this fraction of its length is worth a warning.
const SAME_BONE: f64 = 0.1;
/// A node moves if it leaves its place in its parent by this fraction of the character's size.
const MIN_MOVEMENT: f64 = 1e-3;
/// At this many times it is looked at for that. It is a prime, so that no cycle hides between them.
const MOVEMENT_SAMPLES: usize = 13;

pub(super) struct Binding<'a> {
    player: &'a Player,
    source: &'a Scene,
    pub clip: &'a Clip,
    skeleton: Skeleton,
    nodes: Vec<Bound>,
    /// Each keyed slider or shape of the source, and its place among the player's values.
    values: Vec<(Value, usize)>,
    /// The source's pose, in which the clip is sampled.
    locals: Vec<Transform>,
    sliders: Vec<f64>,
    shape_weights: Vec<Vec<f64>>,
    pub warnings: Vec<String>,
}

/// A keyed node.
struct Bound {
    source: usize,
    own: usize,
    /// Whether the clip sets its translation, its rotation and its scale. The player's stored ones serve for the rest.
    keyed: [bool; 3],
    moves: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Value {
    Slider(usize),
    Shape(usize, usize),
}

/// For each of `wanted`, its place in `own`. The second of a name matches the second, and so on.
fn match_names<K: Hash + Eq>(
    wanted: impl Iterator<Item = K>,
    own: impl Iterator<Item = (K, usize)>,
) -> Vec<Option<usize>> {
    let mut places = HashMap::<K, std::collections::VecDeque<usize>>::new();
    own.for_each(|(name, place)| places.entry(name).or_default().push_back(place));
    wanted.map(|name| places.get_mut(&name)?.pop_front()).collect()
}

fn some_of(names: &[&str]) -> String {
    let more = if names.len() > 8 { format!(" and {} more", names.len() - 8) } else { String::new() };
    names.iter().take(8).map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ") + &more
}

impl<'a> Binding<'a> {
    pub fn new(player: &'a Player, source: &'a Scene, clip: &'a Clip) -> Result<Self> {
        if let Some((theirs, own)) =
            source.metres_per_unit.zip(player.metres_per_unit).filter(|(a, b)| (a / b - 1.0).abs() > 1e-3)
        {
            return Err(Error::new(
                "units",
                format!("the clip's is {theirs} m and the rig's {own} m; retarget it"),
            ));
        }
        let mut binding = Self {
            player,
            source,
            clip,
            skeleton: Skeleton::new(&source.nodes)?,
            nodes: Vec::new(),
            values: Vec::new(),
            locals: source.nodes.iter().map(|node| node.transform).collect(),
            sliders: vec![0.0; source.simplex.as_ref().map_or(0, |simplex| simplex.sliders.len())],
            shape_weights: source.meshes.iter().map(|mesh| vec![0.0; mesh.shapes.len()]).collect(),
            warnings: Vec::new(),
        };
        clip.check(&Layout {
            nodes: &binding.locals,
            sliders: &binding.sliders,
            shape_weights: &binding.shape_weights,
        })?;
        let own_nodes = player.nodes.iter().enumerate().map(|(index, node)| (&node.name, index));
        let matches = match_names(source.nodes.iter().map(|node| &node.name), own_nodes);
        let missing = binding.bind(&matches);
        if binding.nodes.is_empty() && binding.values.is_empty() && !missing.is_empty() {
            return Err(Error::new(
                "names",
                format!("the rig has none of those that are keyed: {}; retarget it", some_of(&missing)),
            ));
        }
        if !missing.is_empty() {
            binding.warnings.push(format!("these are keyed, but the rig lacks them: {}", some_of(&missing)));
        }
        binding.find_movers();
        binding.compare_skeletons(&matches)?;
        Ok(binding)
    }

    /// Returns the names that are keyed, and that the player lacks.
    fn bind(&mut self, matches: &[Option<usize>]) -> Vec<&'a str> {
        let Self { player, source, .. } = *self;
        let (mut keyed, mut values, mut missing) =
            (vec![[false; 3]; source.nodes.len()], Vec::new(), Vec::new());
        for channel in &self.clip.channels {
            match channel.target {
                Target::Translation(node)
                | Target::Component { node, property: Property::Translation, .. } => keyed[node][0] = true,
                Target::Quaternion(node)
                | Target::Angles(node)
                | Target::Component { node, property: Property::Angles, .. } => keyed[node][1] = true,
                Target::Scale(node) | Target::Component { node, .. } => keyed[node][2] = true,
                Target::Matrix(node) => keyed[node] = [true; 3],
                Target::Slider(slider) => values.push(Value::Slider(slider)),
                Target::Shapes { mesh, first, count } => {
                    values.extend((first..first + count).map(|shape| Value::Shape(mesh, shape)))
                }
            }
        }
        for (node, mut keyed) in keyed.into_iter().enumerate().filter(|(_, keyed)| keyed.contains(&true)) {
            // Turning about a pivot moves the node's origin.
            keyed[0] |= source.nodes[node].pivots != Pivots::default();
            match matches[node] {
                Some(own) => self.nodes.push(Bound { source: node, own, keyed, moves: false }),
                None => missing.push(source.nodes[node].name.as_str()),
            }
        }

        let slider_names: Vec<_> =
            source.simplex.iter().flat_map(|simplex| &simplex.sliders).map(|slider| &slider.name).collect();
        let sliders = match_names(slider_names.iter().copied(), player.sliders.iter().zip(0..));
        let own_meshes = player.meshes.iter().map(|mesh| &mesh.name).zip(0..);
        let meshes = match_names(source.meshes.iter().map(|mesh| &mesh.name), own_meshes);
        let shapes = source.meshes.iter().zip(meshes).map(|(mesh, own)| {
            let own = own
                .into_iter()
                .flat_map(|own| player.meshes[own].shapes.iter().zip(player.meshes[own].first_value..));
            match_names(mesh.shapes.iter().map(|shape| &shape.name), own)
        });
        let shapes: Vec<_> = shapes.collect();
        values.sort_unstable();
        values.dedup();
        for value in values {
            match match value {
                Value::Slider(slider) => sliders[slider].ok_or(slider_names[slider]),
                Value::Shape(mesh, shape) => {
                    shapes[mesh][shape].ok_or(&source.meshes[mesh].shapes[shape].name)
                }
            } {
                Ok(place) => self.values.push((value, place)),
                Err(name) => missing.push(name),
            }
        }
        missing
    }

    fn find_movers(&mut self) {
        let mut firsts = Vec::new();
        for sample in 0..=MOVEMENT_SAMPLES {
            let fraction = sample as f64 / MOVEMENT_SAMPLES as f64;
            self.apply(self.clip.start + (self.clip.end - self.clip.start) * fraction);
            for (index, bound) in self.nodes.iter_mut().enumerate() {
                let place = self.skeleton.local_matrix(bound.source, &self.locals[bound.source]).translation;
                firsts.extend((sample == 0).then_some(place));
                let parent = self.player.nodes[bound.own]
                    .parent
                    .map_or(Affine::IDENTITY, |parent| self.player.stored_model[parent]);
                bound.moves |=
                    (parent.linear * (place - firsts[index])).norm() > MIN_MOVEMENT * self.player.size;
            }
        }
    }

    /// Keys are in the frames of the nodes' parents, so they mean the same only if those do.
    fn compare_skeletons(&mut self, matches: &[Option<usize>]) -> Result<()> {
        let Self { player, source, .. } = *self;
        let mut is_matched = vec![false; player.nodes.len()];
        matches.iter().flatten().for_each(|&own| is_matched[own] = true);
        let theirs = Ancestry::of(&self.skeleton, |node| matches[node].is_some());
        let ours = Ancestry::of(&player.skeleton, |node| is_matched[node]);
        let mut other_bones = Vec::new();
        for &Bound { source: node, own, moves, .. } in &self.nodes {
            let fault = |cause| Err(Error::new(label("node", own, &player.nodes[own].name), cause));
            let (theirs, ours) = (&theirs[node], &ours[own]);
            if theirs.shared.and_then(|shared| matches[shared]) != ours.shared {
                return fault("it has another parent in the clip's skeleton; retarget the clip");
            }
            if (theirs.between.linear - ours.between.linear).norm() > SAME_FRAME * ours.between.linear.norm()
            {
                return fault(
                    "its parent is turned or scaled otherwise in the clip's skeleton; retarget the clip",
                );
            }
            if is_fixed(&player.nodes[own]) && !is_fixed(&source.nodes[node]) {
                return fault("it is keyed, but the rig stores it as a sheared or a world matrix");
            }
            let bone = |skeleton: &Skeleton, node: usize| {
                skeleton.local_matrix(node, &skeleton.stored_pose()[node]).translation
            };
            let (theirs, ours) = (bone(&self.skeleton, node), bone(&player.skeleton, own));
            if !moves && (theirs - ours).norm() > SAME_BONE * ours.norm().max(player.radii[own]) {
                other_bones.push(source.nodes[node].name.as_str());
            }
        }
        if !other_bones.is_empty() {
            let names = some_of(&other_bones);
            self.warnings.push(format!(
                "these have other lengths or axes in the clip's skeleton, so retarget it: {names}"
            ));
        }
        Ok(())
    }

    /// The node whose movement is the character's: of those that move, or else of those that are keyed, the one that
    /// carries the most others.
    pub fn root(&self, chosen: Option<usize>) -> Result<Option<usize>> {
        chosen.map(|node| check_index("root node", node, self.player.nodes.len())).transpose()?;
        let best = self.nodes.iter().max_by_key(|bound| (bound.moves, self.player.subtrees[bound.own].len()));
        Ok(chosen.or(best.map(|bound| bound.own)))
    }

    fn apply(&mut self, time: f64) {
        let Self { locals, sliders, shape_weights, .. } = self;
        locals.copy_from_slice(self.skeleton.stored_pose());
        self.clip.apply(time, &mut Animated { nodes: locals, sliders, shape_weights }, |_| true);
    }

    /// The player's local transforms and values at a time of the clip.
    pub fn sample(&mut self, time: f64) -> (Vec<Transform>, Vec<f32>) {
        self.apply(time);
        let Self { player, source, .. } = *self;
        let mut locals = player.skeleton.stored_pose().to_vec();
        for &Bound { source: node, own, keyed, .. } in &self.nodes {
            let given = &self.locals[node];
            if given.matrix.is_some() {
                locals[own] = *given;
                continue;
            }
            let given = Plain::fold(&self.skeleton, node, &source.nodes[node], given);
            let stored = Plain::fold(&player.skeleton, own, &player.nodes[own], &locals[own]);
            let [moved, turned, scaled] = keyed.map(|is_keyed| if is_keyed { given } else { stored });
            let mixed =
                Plain { translation: moved.translation, rotation: turned.rotation, scale: scaled.scale };
            locals[own] = mixed.unfold(&player.skeleton, own, &player.nodes[own]);
        }
        let mut values = player.stored.values()[..player.value_count()].to_vec();
        for &(value, place) in &self.values {
            values[place] = match value {
                Value::Slider(slider) => self.sliders[slider],
                Value::Shape(mesh, shape) => self.shape_weights[mesh][shape],
            } as f32;
        }
        (locals, values)
    }
}

/// What lies above a node.
#[derive(Clone, Copy, Default)]
struct Ancestry {
    /// The nearest ancestor that both skeletons have.
    shared: Option<usize>,
    /// The product of the stored matrices of the ancestors below that one.
    between: Affine,
}

impl Ancestry {
    fn of(skeleton: &Skeleton, is_shared: impl Fn(usize) -> bool) -> Vec<Self> {
        let mut all = vec![Self::default(); skeleton.node_count()];
        for (node, parent) in
            skeleton.parents_first().iter().filter_map(|&node| Some((node, skeleton.parent(node)?)))
        {
            all[node] = match is_shared(parent) {
                true => Self { shared: Some(parent), between: Affine::IDENTITY },
                false => Self {
                    between: all[parent].between
                        * skeleton.local_matrix(parent, &skeleton.stored_pose()[parent]),
                    ..all[parent]
                },
            };
        }
        all
    }
}
