//! Merges simplex definitions by name, so that each still gives its own shapes the weights that it did.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use myoform_core::error::{Error, Result};
use myoform_core::simplex::{Combine, Combo, Controller, Definition, Interpolation};

use crate::editor;

/// Appends to `base` what only `other` has. Both must be valid. After an error `base` is half merged.
pub(super) fn merge(base: &mut Definition, mut other: Definition) -> Result<()> {
    if *base == other {
        return Ok(());
    }
    check_agreement(base, &other)?;
    merge_settings(base, &other)?;
    editor::unite(base, &mut other);

    // Rest shapes are one shape, whatever their names.
    let names = |definition: &Definition| definition.shapes.iter().skip(1).map(|s| s.name.clone()).collect();
    let added = positions(names(base), names(&other));
    let shapes: Vec<_> = [0].into_iter().chain(added.iter().map(|index| index + 1)).collect();
    let known = base.shapes.len();
    base.shapes
        .extend(other.shapes.iter().zip(&shapes).filter(|(_, at)| **at >= known).map(|(s, _)| s.clone()));

    let names = |definition: &Definition| definition.sliders.iter().map(|s| s.name.clone()).collect();
    let sliders = positions(names(base), names(&other));
    let renumber = |pairs: &mut [(usize, f64)], new: &[usize]| pairs.iter_mut().for_each(|p| p.0 = new[p.0]);

    let known: BTreeSet<_> = behaviours(base)?.into_keys().collect();
    let mut progressions = HashMap::new();
    let mut adopt = |kind, controller: &mut Controller| {
        let is_new = !known.contains(&place(kind, &controller.name));
        if is_new {
            controller.progression = *progressions.entry(controller.progression).or_insert_with(|| {
                let mut progression = other.progressions[controller.progression].clone();
                renumber(&mut progression.keys, &shapes);
                base.progressions.push(progression);
                base.progressions.len() - 1
            });
        }
        is_new
    };
    other.sliders.retain_mut(|slider| adopt("slider", slider));
    other.combos.retain_mut(|combo| adopt("combo", &mut combo.controller));
    other.traversals.retain_mut(|traversal| adopt("traversal", &mut traversal.controller));
    other.combos.iter_mut().for_each(|combo| renumber(&mut combo.targets, &sliders));
    for traversal in &mut other.traversals {
        for pose in [&mut traversal.start, &mut traversal.end, &mut traversal.also_held] {
            renumber(pose, &sliders);
        }
    }
    base.sliders.append(&mut other.sliders);
    base.combos.append(&mut other.combos);
    base.traversals.append(&mut other.traversals);
    for (key, value) in other.editor {
        base.editor.entry(key).or_insert(value);
    }
    Ok(())
}

/// The index of each of `names` in the merged list, in which the new names follow `known`.
fn positions(known: Vec<String>, names: Vec<String>) -> Vec<usize> {
    let mut fresh = known.len()..;
    let known: HashMap<_, _> = known.into_iter().zip(0..).collect();
    names.iter().filter_map(|name| known.get(name).copied().or_else(|| fresh.next())).collect()
}

fn place(kind: &str, name: &str) -> String {
    format!("{kind} {name:?}")
}

fn conflict(place: &str, what: &str) -> Error {
    Error::new(place, format!("the rig's definition and the face's differ in {what}"))
}

fn check_agreement(base: &Definition, other: &Definition) -> Result<()> {
    let (ours, theirs) = (behaviours(base)?, behaviours(other)?);
    for (place, ours, theirs) in shared(&ours, &theirs) {
        let aspects = [
            (ours.keys == theirs.keys, "its shapes or their positions"),
            (ours.interpolation == theirs.interpolation, "its interpolation"),
            (ours.poses == theirs.poses, "its sliders or their values"),
            (ours.combine == theirs.combine, "its solve type"),
            (ours.enabled == theirs.enabled, "whether it is enabled"),
        ];
        if let Some((_, what)) = aspects.iter().find(|(is_same, _)| !is_same) {
            return Err(conflict(place, what));
        }
    }
    if let Some((shape, ours, theirs)) = shared(&drivers(&ours), &drivers(&theirs)).find(|(_, a, b)| a != b) {
        let what = format!("what drives it: {}, against {}", ours.join(" and "), theirs.join(" and "));
        return Err(conflict(&place("shape", shape), &what));
    }
    if let Some((_, _, theirs)) = shared(&spaces(base), &spaces(other)).find(|(_, a, b)| a != b) {
        let what = "the floaters on its sliders, or their order, on which its weight depends";
        return Err(conflict(&place("combo", theirs[0]), what));
    }
    Ok(())
}

/// A setting is in conflict only if both definitions have something that it affects.
fn merge_settings(base: &mut Definition, other: &Definition) -> Result<()> {
    let has_min = |definition: &Definition| {
        definition.combos.iter().any(|combo| combo.combine == Combine::Min && !combo.is_floater())
    };
    if has_min(other) && base.mode != other.mode {
        if has_min(base) {
            return Err(conflict("solveMode", "how combos are solved"));
        }
        base.mode = other.mode;
    }
    if !other.traversals.is_empty() && base.normalize_traversals != other.normalize_traversals {
        if !base.traversals.is_empty() {
            return Err(conflict("normalizeTraversals", "how traversals are solved"));
        }
        base.normalize_traversals = other.normalize_traversals;
    }
    Ok(())
}

fn shared<'a, K: Ord, V>(
    ours: &'a BTreeMap<K, V>,
    theirs: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, &'a V, &'a V)> {
    ours.iter().filter_map(|(key, value)| Some((key, value, theirs.get(key)?)))
}

/// All that decides a controller's weights, with names in the place of indices.
struct Behaviour<'a> {
    /// The shapes and their positions, sorted by position. The rest shape is `None`.
    keys: Vec<(Option<&'a str>, f64)>,
    interpolation: Interpolation,
    poses: Vec<BTreeMap<&'a str, f64>>,
    combine: Combine,
    enabled: bool,
}

/// The behaviour of each controller, keyed by its kind and name.
fn behaviours(definition: &Definition) -> Result<BTreeMap<String, Behaviour<'_>>> {
    let Definition { shapes, progressions, sliders, combos, traversals, .. } = definition;
    let repeated = |place| Error::new(place, "two have this name, so definitions cannot be merged by name");
    let mut names = BTreeSet::new();
    if let Some(shape) = shapes.iter().skip(1).find(|shape| !names.insert(&shape.name)) {
        return Err(repeated(place("shape", &shape.name)));
    }
    let controllers = (sliders.iter().map(|slider| ("slider", slider, Vec::new(), Combine::Min)))
        .chain(combos.iter().map(|combo| ("combo", &combo.controller, vec![&combo.targets], combo.combine)))
        .chain(traversals.iter().map(|traversal| {
            let poses = vec![&traversal.start, &traversal.end, &traversal.also_held];
            ("traversal", &traversal.controller, poses, traversal.combine)
        }));
    let mut behaviours = BTreeMap::new();
    for (kind, controller, poses, combine) in controllers {
        let progression = &progressions[controller.progression];
        let named_key = |&(shape, at): &(usize, f64)| ((shape > 0).then(|| shapes[shape].name.as_str()), at);
        let mut keys: Vec<_> = progression.keys.iter().map(named_key).collect();
        keys.sort_by(|a, b| a.1.total_cmp(&b.1));
        let named_pair = |&(slider, value): &(usize, f64)| (sliders[slider].name.as_str(), value);
        let behaviour = Behaviour {
            // Between two keys every interpolation is linear.
            interpolation: if keys.len() > 2 { progression.interpolation } else { Interpolation::Linear },
            keys,
            poses: poses.iter().map(|pose| pose.iter().map(named_pair).collect()).collect(),
            combine,
            enabled: controller.enabled,
        };
        if behaviours.insert(place(kind, &controller.name), behaviour).is_some() {
            return Err(repeated(place(kind, &controller.name)));
        }
    }
    Ok(behaviours)
}

/// The controllers of each shape.
fn drivers<'a>(behaviours: &'a BTreeMap<String, Behaviour>) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut drivers = BTreeMap::<_, Vec<_>>::new();
    for (controller, behaviour) in behaviours {
        for shape in behaviour.keys.iter().filter_map(|&(shape, _)| shape) {
            drivers.entry(shape).or_default().push(controller.as_str());
        }
    }
    drivers
}

/// The floaters on each set of signed sliders, in order.
fn spaces(definition: &Definition) -> BTreeMap<BTreeSet<(&str, bool)>, Vec<&str>> {
    let mut spaces = BTreeMap::<_, Vec<_>>::new();
    for Combo { controller, targets, .. } in definition.combos.iter().filter(|combo| combo.is_floater()) {
        let sides = targets.iter().map(|&(slider, at)| (definition.sliders[slider].name.as_str(), at < 0.0));
        spaces.entry(sides.collect()).or_default().push(controller.name.as_str());
    }
    spaces
}
