//! Plays a facial take on a character: its weights on the sliders and shapes, and its angles on the head and the eyes.

mod gaze;
pub(crate) mod matching;

use std::f64::consts::PI;

use myoform_core::clip::{Channel, Clip, Property, Target};
use myoform_core::error::{Error, Result};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;

use crate::wording::listed;
use gaze::{Joints, Part};
use matching::{Curves, Match};

/// Weights that reach beyond this are percentages. Animators overdrive a shape, but not so far.
const MAX_WEIGHT: f32 = 5.0;

/// How a take was played.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The sliders and shapes that it plays.
    pub played: Vec<String>,
    /// The nodes that its angles turn.
    pub turned: Vec<usize>,
    /// Its channels that move, and for which the character has no place.
    pub left_over: Vec<String>,
    /// What was guessed or left out, as sentences for the user.
    pub notes: Vec<String>,
}

/// A clip for `character` that plays the first clip of `take`, which starts `offset` seconds into it.
///
/// With a `body`, a clip of the character's, the result is both together, and lasts until both have ended. The body
/// keeps the head, and the take gets the sliders, shapes and eyes that it animates.
pub fn perform(character: &Scene, take: &Scene, body: Option<&Clip>, offset: f64) -> Result<(Clip, Report)> {
    let source = take.clips.first().ok_or_else(|| Error::new("the take", "it has no clip"))?;
    Rig::check(take)?;
    if !offset.is_finite() {
        return Err(Error::new("the offset", "it is not finite"));
    }
    let alone = Clip { name: source.name.clone(), frame_time: source.frame_time, ..Clip::default() };
    let mut clip = body.cloned().unwrap_or(alone);
    clip.end = clip.end.max(clip.start + offset + source.end - source.start);
    let curves = matching::curves(take, source, source.start - clip.start - offset);
    let (mut matches, mut report) = (matching::matches(character, &curves), Report::default());
    let mut left_over = matching::left_over(&curves, &matches);

    let is_weight = |found: &&mut Match| Part::ALL.iter().all(|part| part.angle(&found.name).is_none());
    let mut weights: Vec<_> =
        matches.iter_mut().filter(is_weight).flat_map(|found| &mut found.channel.values).collect();
    if weights.iter().any(|weight| weight.abs() > MAX_WEIGHT) {
        weights.iter_mut().for_each(|weight| **weight /= 100.0);
        report.notes.push(format!("its weights pass {MAX_WEIGHT}, so they are read as percentages"));
    }
    let mut channels = turns(character, &curves, &matches, (&mut left_over, body.is_some()), &mut report)?;
    if matches.is_empty() && channels.is_empty() {
        let names = listed(curves.keys().map(|name| format!("{name:?}")).collect(), 5);
        return Err(Error::new(
            "the take",
            format!("the character has no slider or shape named like its channels: {names}"),
        ));
    }
    report.left_over = left_over.into_iter().map(Into::into).collect();
    for Match { name, channel, .. } in matches {
        report.played.extend((!report.played.contains(&name)).then_some(name));
        channels.push(channel);
    }
    clip.channels.retain(|own| !channels.iter().any(|new| new.target == own.target || turns_too(own, new)));
    clip.channels.extend(channels);
    Ok((clip, report))
}

/// Whether `own` keys the angles of the node that `new` turns.
fn turns_too(own: &Channel, new: &Channel) -> bool {
    let (Target::Angles(node) | Target::Component { node, property: Property::Angles, .. }) = own.target
    else {
        return false;
    };
    new.target == Target::Quaternion(node)
}

/// The keys of the head's and the eyes' joints. Angles that are dealt with are taken off `left_over`.
fn turns(
    character: &Scene,
    curves: &Curves,
    matches: &[Match],
    (left_over, has_body): (&mut Vec<&str>, bool),
    report: &mut Report,
) -> Result<Vec<Channel>> {
    let parts = Part::ALL.into_iter().filter_map(|part| Some((part, gaze::angles(part, curves)?)));
    // Angles that sliders of their names take are the rig's own business.
    let is_free = |angle: &(&str, &Channel)| left_over.contains(&angle.0) || !matching::moves(angle.1);
    let parts: Vec<_> = parts.filter(|(_, angles)| angles.iter().flatten().all(is_free)).collect();
    if parts.is_empty() {
        return Ok(Vec::new());
    }
    let mut values =
        parts.iter().flat_map(|(_, angles)| angles.iter().flatten()).flat_map(|(_, curve)| &curve.values);
    let is_in_degrees = values.any(|angle| f64::from(angle.abs()) > PI);
    let (joints, mut channels) = (Joints::find(character)?, Vec::new());
    let plays_looks = matches.iter().any(|found| matching::key(&found.name).0.starts_with("eyelook"));
    for (part, angles) in parts {
        let reason = match (part, joints.node(part)) {
            (Part::Head, _) if has_body => Some("the motion turns it"),
            (Part::Eye(_), None) if plays_looks => Some("it has no joint, and the eyeLook weights play"),
            (Part::Eye(_), Some(node)) if joints.is_turned_by_weights(node, matches) => {
                Some("the eyeLook weights turn it")
            }
            (_, None) => continue,
            (_, Some(node)) => {
                let unit = if is_in_degrees { PI / 180.0 } else { 1.0 };
                let Some(channel) = joints.channel(part, node, &angles.map(|own| Some(own?.1)), unit) else {
                    continue;
                };
                channels.push(channel);
                report.turned.push(node);
                None
            }
        };
        report
            .notes
            .extend(reason.map(|reason| format!("the angles of {} are not used: {reason}", part.words())));
        left_over.retain(|name| part.angle(name).is_none());
    }
    if is_in_degrees && !channels.is_empty() {
        report.notes.push("its angles pass π, so they are read as degrees".into());
    }
    Ok(channels)
}
