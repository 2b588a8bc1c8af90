//! Infers a definition from the names of its shapes.
//!
//! Names are parsed shortest first. Each is segmented into the sliders found so far, by dynamic programming over its
//! words. A name with no such reading is a new slider, and one with several is an error.

use std::collections::{BTreeMap, BTreeSet};

use myoform_core::error::{Error, Result};
use myoform_core::scene::Scene;
use myoform_core::simplex::{Definition, Interpolation};

use super::draft::Draft;
use super::edit::NewController;
use super::items::{Items, Kind};
use super::tokens::{SIDES, position};

/// Bounds the search for a name's readings, which grows with the square of its words.
const MAX_TOKENS: usize = 32;

/// A smaller number after a slider's name, as in `Blink_2`, more often counts variants than gives a percentage. So does
/// one in a run of consecutive numbers.
const MIN_PERCENT: f64 = 10.0;

/// Sliders, each with its value.
type Reading<'a> = Vec<(&'a str, f64)>;

/// An error lists at most this many unclear names, so that it stays readable.
const MAX_QUESTIONS: usize = 20;

/// Reads sliders, negative sides, in-betweens and combos from names such as `smile`, `smile_50`, `brow_n100` and
/// `jawOpen_smile`. A name that could mean two things is an error that asks which; `sliders` answers some, by
/// naming what is a slider whatever it looks like.
pub fn infer(names: &[&str], sliders: &[&str]) -> Result<Definition> {
    let mut by_length: Vec<_> =
        names.iter().map(|&name| (without_position(name).split('_').count(), name)).collect();
    by_length.sort_unstable();
    let (mut known, mut poses, mut questions) =
        (BTreeSet::from_iter(sliders.iter().copied()), BTreeMap::new(), Vec::new());
    for (_, name) in by_length {
        match read(name, &mut known) {
            Ok(_) if poses.contains_key(name) => {
                questions.push((name, "two shapes have this name. Which is meant?".into()))
            }
            Ok(pose) => _ = poses.insert(name, pose),
            Err(question) => questions.push((name, question)),
        }
    }
    questions.extend(poses.keys().filter_map(|&name| Some((name, ambiguity(name, &poses, sliders)?))));
    if questions.is_empty() {
        return build(&known, &poses);
    }
    let listed: Vec<_> = questions
        .iter()
        .take(MAX_QUESTIONS)
        .map(|(name, question)| format!("{name:?}: {question}"))
        .collect();
    let more = if questions.len() > listed.len() {
        format!(" And {} more.", questions.len() - listed.len())
    } else {
        String::new()
    };
    Err(Error::ambiguous("unclear names", listed.join(" ") + &more))
}

fn without_position(name: &str) -> &str {
    name.rsplit_once('_').filter(|(_, last)| position(last).is_some()).map_or(name, |(base, _)| base)
}

/// Parses one name, and adds it to `known` if it is a new slider. Names are read shortest first, so `known` already
/// has every slider that this one could be made of.
fn read<'a>(name: &'a str, known: &mut BTreeSet<&'a str>) -> std::result::Result<Reading<'a>, String> {
    if let Some(&slider) = known.get(name) {
        return Ok(vec![(slider, 1.0)]);
    }
    if name.split('_').count() > MAX_TOKENS || name.split('_').any(str::is_empty) {
        return Err(format!(
            "it has an empty word, or more than {MAX_TOKENS}. Is it a slider? Then declare it as one."
        ));
    }
    if name.starts_with("Tv_") {
        return Err("a traversal's path is not in its name. Can it be added to a definition instead?".into());
    }
    let spell = |reading: &Reading| {
        reading.iter().map(|(slider, _)| format!("{slider:?}")).collect::<Vec<_>>().join(" + ")
    };
    match &readings(name, known)[..] {
        [only] => return Ok(only.clone()),
        [first, second, ..] => {
            return Err(format!("is it {} or {}? Rename one of those sliders.", spell(first), spell(second)));
        }
        [] => {}
    }
    let base = without_position(name);
    let is_side = |token: &&str| SIDES.as_flattened().contains(token);
    let words = base.split('_').filter(|token| !is_side(token)).collect::<Vec<_>>().join("_");
    let is_part = |slider: &&&str| **slider != words && format!("_{base}_").contains(&format!("_{slider}_"));
    if let Some(slider) = known.iter().find(is_part) {
        return Err(format!(
            "is it a combo of {slider:?} and a slider that has no shape, or a slider itself? Declare the one that is a slider."
        ));
    }
    if base.split('_').skip(1).any(|token| position(token).is_some()) {
        return Err("is it a combo of sliders that have no shapes, or a slider itself? Declare the ones that are sliders.".into());
    }
    known.insert(base);
    Ok(vec![(base, position(&name[name.len().min(base.len() + 1)..]).unwrap_or(1.0))])
}

/// Up to two ways to read all of `name` as distinct sliders, each with an optional percentage.
fn readings<'a>(name: &str, known: &BTreeSet<&'a str>) -> Vec<Reading<'a>> {
    let tokens: Vec<_> = name.split('_').collect();
    // For each place, the ways to read what comes before it.
    let mut ways: Vec<Vec<Reading>> = vec![Vec::new(); tokens.len() + 2];
    ways[0].push(Vec::new());
    for (start, end) in
        (0..tokens.len()).flat_map(|start| (start + 1..=tokens.len()).map(move |end| (start, end)))
    {
        let Some(&slider) = known.get(tokens[start..end].join("_").as_str()) else { continue };
        let percentage = tokens.get(end).and_then(|token| position(token)).map(|value| (end + 1, value));
        for (next, value) in [(end, 1.0)].into_iter().chain(percentage) {
            let fresh = ways[start].iter().filter(|way| way.iter().all(|(other, _)| *other != slider));
            let longer: Vec<_> = fresh.map(|way| [&way[..], &[(slider, value)]].concat()).collect();
            ways[next].extend(longer);
            ways[next].truncate(2);
        }
    }
    ways.swap_remove(tokens.len())
}

/// What is unclear about a name once all have been read.
fn ambiguity(name: &str, poses: &BTreeMap<&str, Reading>, declared: &[&str]) -> Option<String> {
    let (pose, base) = (&poses[name], without_position(name));
    let same =
        |other: &Reading| other.len() == pose.len() && other.iter().all(|setting| pose.contains(setting));
    if let Some((other, _)) = poses.range(..name).find(|(_, other)| same(other)) {
        return Some(format!("it has the pose of {other:?}. Which is meant?"));
    }
    let (slider, value) = pose[pose.len() - 1];
    let has_end = || poses.values().any(|other| other[..] == [(slider, value.signum())]);
    let is_numbered = name != slider && name[base.len()..].trim_start_matches(['_', 'n']).starts_with('0');
    if pose.len() == 1 && (is_numbered || !(has_end() || declared.contains(&slider))) {
        let (percent, end) =
            (100.0 * value, if value < 0.0 { format!("{slider}_n100") } else { slider.into() });
        return Some(format!(
            "is it {slider:?} at {percent:.0}%, or a slider itself? Give {end:?} a shape and drop any leading 0, or declare the one that is a slider."
        ));
    }
    let percent = (100.0 * value).round();
    let is_listed = |number: f64| poses.contains_key(format!("{slider}_{number}").as_str());
    let is_variant = percent < MIN_PERCENT || is_listed(percent - 1.0) || is_listed(percent + 1.0);
    if pose.len() == 1 && value > 0.0 && name != slider && is_variant && !declared.contains(&slider) {
        return Some(format!(
            "is it {slider:?} at {percent:.0}%, or a numbered variant? Declare it as a slider if it is a variant, or else declare {slider:?}."
        ));
    }
    if pose.len() > 1 && pose.iter().any(|(_, target)| *target == 0.0 || target.abs() > 1.0) {
        return Some("a combo's percentages run from 1 to 100. Which are meant?".into());
    }
    let is_bare = |combo: &Reading| combo.iter().all(|(_, target)| target.abs() == 1.0);
    let is_spelt_out = base.split('_').any(|token| token == "100");
    (pose.len() > 1 && value.abs() < 1.0 && !is_spelt_out && base != name && poses.get(base).is_some_and(|combo| combo.len() > 1 && is_bare(combo))).then(|| {
        format!("is only {slider:?} at that percentage, or all of {base:?}? Give each slider its percentage, 100 included.")
    })
}

fn build(sliders: &BTreeSet<&str>, poses: &BTreeMap<&str, Reading>) -> Result<Definition> {
    let mut draft = Draft::of(&Scene::default())?;
    for &name in sliders {
        let mut keys = vec![(0, 0.0)];
        let own = poses.iter().filter(|(_, pose)| pose.len() == 1 && pose[0].0 == name);
        keys.extend(own.map(|(shape, pose)| (draft.add_shape(shape.to_string(), None), pose[0].1)));
        keys.sort_by(|a, b| a.1.total_cmp(&b.1));
        // One spline through 0 would leak each side's shapes into the other.
        let interpolation = if keys[0].1 < 0.0 && keys[keys.len() - 1].1 > 0.0 {
            Interpolation::SplitSpline
        } else {
            Interpolation::Spline
        };
        draft.push_controller(
            Kind::Slider,
            &NewController { name, interpolation, ..NewController::default() },
            keys,
        )?;
    }
    let mut combos: Vec<_> = poses.iter().filter(|(_, pose)| pose.len() > 1).collect();
    combos.sort_by_key(|(_, pose)| pose.len());
    for (name, pose) in combos {
        let keys = vec![(0, 0.0), (draft.add_shape(name.to_string(), None), 1.0)];
        draft.push_controller(
            Kind::Combo,
            &NewController { name, pose: pose.clone(), ..NewController::default() },
            keys,
        )?;
    }
    draft.definition.compile().map(|_| draft.definition)
}
