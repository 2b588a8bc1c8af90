//! Binds a clip to a player by names, and samples it in double precision.

use std::collections::HashMap;
use std::hash::Hash;

use super::likeness;
use super::plain::Plain;
use super::player::Player;
use crate::clip::{Animated, Clip, Layout, Property, Target};
use crate::error::{Error, Result};
use crate::math::Affine;
use crate::scene::{Mesh, Scene};
use crate::skeleton::{Pivots, Skeleton, Transform};

/// A node moves if it leaves its place in its parent by this fraction of the character's size.
const MIN_MOVEMENT: f64 = 1e-3;
/// It turns if it does so by this many radians.
const MIN_TURN: f64 = 0.01;
/// At this many times it is looked at for that. It is a prime, so that no cycle hides between them.
const MOVEMENT_SAMPLES: usize = 13;

pub(super) struct Binding<'a> {
    player: &'a Player,
    source: &'a Scene,
    pub clip: &'a Clip,
    skeleton: Skeleton,
    pub nodes: Vec<Bound>,
    /// Each keyed slider or shape of the source, and its place among the player's values.
    values: Vec<(Value, usize)>,
    /// The source's pose, in which the clip is sampled.
    locals: Vec<Transform>,
    sliders: Vec<f64>,
    shape_weights: Vec<Vec<f64>>,
    pub warnings: Vec<String>,
}

/// A keyed node.
pub(super) struct Bound {
    source: usize,
    pub own: usize,
    /// Whether the clip sets its translation, its rotation and its scale. The player's stored ones serve for the rest.
    keyed: [bool; 3],
    /// Whether it leaves its place, and whether it turns, in its parent's frame.
    pub moves: bool,
    pub turns: bool,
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
            sliders: vec![0.0; source.slider_names().len()],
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
        if player.is_driven {
            binding
                .warnings
                .push("the rig has drivers, which run only if the frame is given an instance".into());
        }
        binding.find_movers();
        let keyed =
            binding.nodes.iter().map(|bound| (bound.source, bound.own, bound.moves)).collect::<Vec<_>>();
        let unlike = likeness::compare(player, source, &binding.skeleton, &matches, &keyed)?;
        if !unlike.is_empty() {
            let names = some_of(&unlike);
            binding.warnings.push(format!(
                "these have other lengths or axes in the clip's skeleton, so retarget it: {names}"
            ));
        }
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
                Some(own) => self.nodes.push(Bound { source: node, own, keyed, moves: false, turns: false }),
                None => missing.push(source.nodes[node].name.as_str()),
            }
        }

        let slider_names: Vec<_> = source.sliders().collect();
        let sliders = match_names(slider_names.iter().copied(), player.sliders.iter().zip(0..));
        let own_meshes = player.meshes.iter().map(|mesh| &mesh.name).zip(0..);
        let meshes = match_names(source.meshes.iter().map(|mesh| &mesh.name), own_meshes);
        let shapes_of = |own: usize| player.meshes[own].shapes.iter().zip(player.meshes[own].first_value..);
        let in_namesake = |(mesh, own): (&Mesh, Option<usize>)| {
            Some(match_names(mesh.shapes.iter().map(|shape| &shape.name), shapes_of(own?)))
        };
        let shapes: Vec<_> = source.meshes.iter().zip(meshes).map(in_namesake).collect();
        let mut anywhere = HashMap::<&String, Vec<usize>>::new();
        (0..player.meshes.len())
            .flat_map(shapes_of)
            .for_each(|(name, place)| anywhere.entry(name).or_default().push(place));
        values.sort_unstable();
        values.dedup();
        let mut by_name_alone = Vec::new();
        for value in values {
            let (name, place) = match value {
                Value::Slider(slider) => (slider_names[slider], Some(sliders[slider])),
                Value::Shape(mesh, shape) => {
                    (&source.meshes[mesh].shapes[shape].name, shapes[mesh].as_ref().map(|own| own[shape]))
                }
            };
            match (place, anywhere.get(name)) {
                (Some(Some(place)), _) => self.values.push((value, place)),
                (None, Some(places)) => by_name_alone.extend(places.iter().map(|&place| (value, place))),
                _ => missing.push(name),
            }
        }
        // Those come first, so that a mesh's own keys win.
        self.values.splice(..0, by_name_alone);
        missing
    }

    fn find_movers(&mut self) {
        let mut firsts = Vec::new();
        for sample in 0..=MOVEMENT_SAMPLES {
            let fraction = sample as f64 / MOVEMENT_SAMPLES as f64;
            self.apply(self.clip.start + (self.clip.end - self.clip.start) * fraction);
            for (index, bound) in self.nodes.iter_mut().enumerate() {
                let now = Plain::fold(
                    &self.skeleton,
                    bound.source,
                    &self.source.nodes[bound.source],
                    &self.locals[bound.source],
                );
                firsts.extend((sample == 0).then_some(now));
                bound.turns |= now.rotation.angle_to(&firsts[index].rotation) > MIN_TURN;
                let parent = self.player.nodes[bound.own]
                    .parent
                    .map_or(Affine::IDENTITY, |parent| self.player.stored_model[parent]);
                bound.moves |= (parent.linear * (now.translation - firsts[index].translation)).norm()
                    > MIN_MOVEMENT * self.player.size;
            }
        }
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
