//! Reads the pose of each shape from its name.
//!
//! Names are parsed shortest first. Each is segmented into the sliders found so far, by dynamic programming over its
//! words. A name with no such reading is a new slider, and one with several is an error.

use std::collections::{BTreeMap, BTreeSet};

use myoform_core::error::{Error, Result};

use super::facs;
use super::tokens::{is_side, position};

/// Bounds the search for a name's readings, which grows with the square of its words.
const MAX_TOKENS: usize = 32;

/// A smaller number after a slider's name, as in `Blink_2`, more often counts variants than gives a percentage. So does
/// one in a run of consecutive numbers.
const MIN_PERCENT: f64 = 10.0;

/// Sliders, each with its value.
pub(super) type Reading<'a> = Vec<(&'a str, f64)>;

/// An error lists at most this many unclear names, so that it stays readable.
const MAX_QUESTIONS: usize = 20;

/// The sliders and the shapes that names have been read as.
#[derive(Default)]
pub(super) struct Names<'a> {
    pub sliders: BTreeSet<&'a str>,
    pub poses: BTreeMap<&'a str, Reading<'a>>,
}

/// Reads `names` beside those that a definition has already, and returns the `former` sliders with any new ones, and
/// the poses of the new shapes. `declared` are sliders whatever they look like.
pub(super) fn read_all<'a>(names: &[&'a str], declared: &[&'a str], former: Names<'a>) -> Result<Names<'a>> {
    let length = |name: &str| {
        if facs::is_coded(name) {
            name.split(['_', '+']).count()
        } else {
            without_position(name).split('_').count()
        }
    };
    let mut by_length: Vec<_> = names.iter().map(|&name| (length(name), name)).collect();
    by_length.sort_unstable();
    let (Names { sliders: mut known, mut poses }, mut questions) = (former, Vec::new());
    let (new, mut read_names) = (BTreeSet::from_iter(names.iter().copied()), BTreeSet::new());
    known.extend(declared);
    for (_, name) in by_length {
        let is_listed = |other: &str| new.contains(other) || poses.contains_key(other);
        let pose = match facs::spelt_out(name, &known, declared, is_listed) {
            _ if known.contains(name) => read(name, &mut known),
            Ok(Some(whole)) => only_reading(&whole, &known).unwrap_or_else(|| {
                Err("is it a combo of action units that have no shapes, or a slider itself? Declare the ones that are sliders.".into())
            }),
            Ok(None) => read(name, &mut known),
            Err(question) => Err(question),
        };
        match pose {
            Ok(_) if !read_names.insert(name) => {
                questions.push((name, "two shapes have this name. Which is meant?".into()))
            }
            Ok(pose) => _ = poses.insert(name, pose),
            Err(question) => questions.push((name, question)),
        }
    }
    let mut first_with = BTreeMap::new();
    for name in poses.keys().filter(|name| !new.contains(*name)).chain(&read_names) {
        let pose: BTreeSet<_> =
            poses[name].iter().map(|&(slider, value)| (slider, value.to_bits())).collect();
        let question = match *first_with.entry(pose).or_insert(name) {
            _ if !new.contains(name) => None,
            first if first != name => Some(format!("it has the pose of {first:?}. Which is meant?")),
            _ => ambiguity(name, &poses, declared),
        };
        questions.extend(question.map(|question| (*name, question)));
    }
    if questions.is_empty() {
        poses.retain(|name, _| new.contains(name));
        return Ok(Names { sliders: known, poses });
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
    if let Some(found) = only_reading(name, known) {
        return found;
    }
    let base = without_position(name);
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

/// The one way to read `name` as sliders that are known, or a question if there are several.
fn only_reading<'a>(
    name: &str,
    known: &BTreeSet<&'a str>,
) -> Option<std::result::Result<Reading<'a>, String>> {
    let tokens: Vec<_> = name.split('_').take(MAX_TOKENS + 1).collect();
    let slider = |name: &str| known.get(name).copied();
    let mut found = if tokens.len() > MAX_TOKENS { return None } else { readings(&tokens, slider) };
    if let ([], [others @ .., side]) = (&found[..], &tokens[..])
        && is_side(side)
    {
        // A combo may say its side once, as `cheekRaiser_mouthSmile_L` does.
        found = readings(others, |name| slider(&format!("{name}_{side}")).or(slider(name)));
        found.retain(|way| {
            way.len() > 1 && way.iter().any(|(slider, _)| slider.rsplit('_').next() == Some(side))
        });
    }
    let spell = |reading: &Reading| {
        reading.iter().map(|(slider, _)| format!("{slider:?}")).collect::<Vec<_>>().join(" + ")
    };
    match &found[..] {
        [] => None,
        [only] => Some(Ok(only.clone())),
        [first, second, ..] => {
            Some(Err(format!("is it {} or {}? Rename one of those sliders.", spell(first), spell(second))))
        }
    }
}

/// Up to two ways to read all of `tokens` as distinct sliders, each with an optional percentage.
fn readings<'a>(tokens: &[&str], slider_named: impl Fn(&str) -> Option<&'a str>) -> Vec<Reading<'a>> {
    // For each place, the ways to read what comes before it.
    let mut ways: Vec<Vec<Reading>> = vec![Vec::new(); tokens.len() + 2];
    ways[0].push(Vec::new());
    for (start, end) in
        (0..tokens.len()).flat_map(|start| (start + 1..=tokens.len()).map(move |end| (start, end)))
    {
        let Some(slider) = slider_named(&tokens[start..end].join("_")) else { continue };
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
