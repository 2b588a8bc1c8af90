//! Finds the sliders and shapes of a character that another file's weights are meant for, across spellings.

use std::collections::{BTreeMap, HashMap, HashSet};

use myoform_core::clip::{Channel, Clip, Target, Times};
use myoform_core::scene::Scene;

use crate::sides::plain_spelling;

/// The keys of each slider or shape that a clip animates, by name.
pub(crate) type Curves = BTreeMap<String, Channel>;

/// A clip's curves, with times counted from `start`.
pub(crate) fn curves(scene: &Scene, clip: &Clip, start: f64) -> Curves {
    let (sliders, mut curves) = (scene.slider_names(), Curves::new());
    for channel in &clip.channels {
        let names: Vec<_> = match channel.target {
            Target::Shapes { mesh, first, count } => {
                (first..first + count).map(|at| shape_name(scene, mesh, at)).collect()
            }
            Target::Slider(slider) => vec![sliders.get(slider).map(|&name| name.into())],
            _ => continue,
        };
        let times = Times::Listed(times(clip, &channel.times).iter().map(|time| time - start).collect());
        for (place, name) in
            names.iter().enumerate().filter_map(|(place, name)| Some((place, name.as_ref()?)))
        {
            let values = channel.values.iter().skip(place).step_by(names.len()).copied().collect();
            let curve = Channel { values, times: times.clone(), ..*channel };
            if moves(&curve) || !curves.contains_key(name) {
                curves.insert(name.clone(), curve);
            }
        }
    }
    curves
}

fn times(clip: &Clip, times: &Times) -> Vec<f64> {
    match times {
        Times::Frames(count) => (0..*count).map(|frame| clip.time_of_frame(frame)).collect(),
        Times::Listed(times) => times.clone(),
    }
}

pub(crate) fn moves(curve: &Channel) -> bool {
    curve.values.iter().any(|&value| value != 0.0)
}

/// A shape that has no name goes by its mesh and its index.
fn shape_name(scene: &Scene, mesh: usize, shape: usize) -> Option<String> {
    let mesh = scene.meshes.get(mesh)?;
    let name = &mesh.shapes.get(shape)?.name;
    Some(if name.is_empty() { format!("{}[{shape}]", mesh.name) } else { name.clone() })
}

/// Maya puts the deformer's name before a shape's, as in `blendShape1.smile`, and MetaHuman that of its control board.
pub(crate) fn key(name: &str) -> (String, Option<usize>) {
    let deformer = name.split_once('.').filter(|(deformer, _)| deformer.to_lowercase().contains("shape"));
    let name = deformer.map_or(name, |(_, name)| name);
    plain_spelling(name.strip_prefix("CTRL_expressions_").unwrap_or(name))
}

/// One slider or shape of the character, and what plays it.
pub(crate) struct Match<'a> {
    pub name: String,
    /// One curve, or a left and a right one of which it takes the mean.
    pub sources: Vec<&'a str>,
    pub channel: Channel,
}

/// A name that is spelt the same wins. Without one, a curve that has no side plays both sides, and a slider that has
/// none takes the mean of both.
pub(crate) fn matches<'a>(character: &Scene, curves: &'a Curves) -> Vec<Match<'a>> {
    let mut by_key = HashMap::new();
    for (name, curve) in curves {
        let known: &mut &str = by_key.entry(key(name)).or_insert(name.as_str());
        if moves(curve) && !moves(&curves[*known]) {
            *known = name;
        }
    }
    let sources = |name: &str| {
        let (word, side) = key(name);
        let with = |side: Option<usize>| by_key.get(&(word.clone(), side)).copied();
        let one = curves.get_key_value(name).map(|(name, _)| name.as_str()).or(with(side));
        let one = one.or_else(|| with(None).filter(|_| !is_direction(&word)));
        let pair = || with(Some(0)).zip(with(Some(1))).filter(|_| side.is_none() && !is_direction(&word));
        let has_same_keys = |&(a, b): &(&str, &str)| {
            (&curves[a].times, curves[a].interpolation) == (&curves[b].times, curves[b].interpolation)
        };
        one.map(|one| vec![one])
            .or_else(|| pair().filter(has_same_keys).map(|(left, right)| vec![left, right]))
    };
    let found = targets(character).into_iter().filter_map(|(name, target)| {
        let sources = sources(&name)?;
        let mut channel = Channel { target, ..curves[sources[0]].clone() };
        if let [_, right] = sources[..] {
            channel
                .values
                .iter_mut()
                .zip(&curves[right].values)
                .for_each(|(left, right)| *left = left.midpoint(*right));
        }
        Some(Match { name, sources, channel })
    });
    found.collect()
}

/// Whether a side after this word says where a part goes, as in `jawLeft`, and not which of two parts it is.
fn is_direction(word: &str) -> bool {
    ["jaw", "mouth", "tongue", "head", "neck", "nose", "eye", "eyes", ""].contains(&word)
        || word.ends_with("look")
}

/// The sliders, and the shapes that no slider drives.
fn targets(character: &Scene) -> Vec<(String, Target)> {
    let sliders = character.slider_names();
    let mut targets: Vec<_> =
        sliders.iter().zip(0..).map(|(&name, at)| (name.to_owned(), Target::Slider(at))).collect();
    let taken: HashSet<_> = sliders.iter().map(|name| key(name)).collect();
    for (mesh, own) in character.meshes.iter().enumerate() {
        let named =
            (0..own.shapes.len()).filter_map(|first| Some((shape_name(character, mesh, first)?, first)));
        let free = named.filter(|(name, _)| !taken.contains(&key(name)));
        targets.extend(free.map(|(name, first)| (name, Target::Shapes { mesh, first, count: 1 })));
    }
    targets
}

/// The names of the curves that move and play nothing.
pub(crate) fn left_over<'a>(curves: &'a Curves, matches: &[Match]) -> Vec<&'a str> {
    let used: HashSet<_> = matches.iter().flat_map(|found| &found.sources).map(|name| key(name)).collect();
    let unused = curves.iter().filter(|(name, curve)| moves(curve) && !used.contains(&key(name)));
    unused.map(|(name, _)| name.as_str()).collect()
}
