//! Copies a motion joint for joint if it was made for the character's own rig, so that it plays as it was made.

use std::collections::{HashMap, HashSet};

use super::pairing;
use super::parts::{Measured, Pairs};
use crate::humanoid::survey::Survey;

/// Two skeletons are one rig if this fraction of the body's joints have a namesake whose place on its parent is the
/// same, to within this fraction of its distance. The rest may be stored with keyed positions.
const AGREEING: f64 = 0.8;
const SAME_PLACE: f64 = 0.05;
/// A joint whose measured axes differ from its namesake's by more than this many radians has been given another roll.
const SAME_AXES: f64 = 0.6;

/// Pairs each joint with its namesake, and gives them one offset. Returns those joints, or none for another rig.
/// `scale` is the character's units for one of the motion's.
pub(super) fn pair(
    own: &mut Measured,
    other: &mut Measured,
    scale: f64,
    pairs: &mut Pairs,
) -> HashSet<usize> {
    let (figure, [survey, other_survey]) =
        (own.figure, [own.figure, other.figure].map(|figure| &figure.survey));
    let namesakes: HashMap<_, _> =
        pairing::by_name(survey, other_survey).into_iter().map(Into::into).collect();
    let place = |survey: &Survey, node: usize| {
        let parent = survey.joints_above(node).next()?;
        Some(
            survey.stored[parent].orientation().inverse() * (survey.position(node) - survey.position(parent)),
        )
    };
    let agrees = |&&node: &&usize| {
        let places =
            place(survey, node).zip(namesakes.get(&node).and_then(|&from| place(other_survey, from)));
        places.is_some_and(|(own, other)| (own - other * scale).norm() <= SAME_PLACE * own.norm())
    };
    let body = figure.body.joints(survey);
    if (body.iter().filter(agrees).count() as f64) < AGREEING * body.len() as f64 {
        return HashSet::new();
    }

    let stored_turn = |survey: &Survey, node: usize| {
        let parent = survey.joints_above(node).next().map(|parent| survey.stored[parent].orientation());
        parent.unwrap_or_default().inverse() * survey.stored[node].orientation()
    };
    let mut shared = HashSet::new();
    for node in survey.subtree(figure.body.hips) {
        let Some(&from) = namesakes.get(&node) else { continue };
        let offsets = [own.offsets.of(node), other.offsets.of(from)];
        // A take that bends an elbow sideways has other measured axes too, but the same stored ones.
        let is_rolled =
            offsets[0].zip(offsets[1]).is_some_and(|(own, other)| own.angle_to(&other) > SAME_AXES)
                && stored_turn(survey, node).angle_to(&stored_turn(other_survey, from)) > SAME_AXES;
        let is_free =
            survey.nodes[node].transform.matrix.is_none() && figure.copies.iter().all(|copy| copy[0] != node);
        let hangs_alike = node == figure.body.hips
            || survey.joints_above(node).next().is_some_and(|parent| shared.contains(&parent));
        if !is_rolled && is_free && hangs_alike && other_survey.is_within(from, other.figure.body.hips) {
            own.offsets.set(node, offsets[0].unwrap_or_default());
            other.offsets.set(from, offsets[0].unwrap_or_default());
            pairs.insert(node, ([from; 2], 0.0));
            shared.insert(node);
        }
    }
    shared
}
