//! Pairs the parts of two humanoids.

use std::collections::{BTreeMap, HashSet};

use myoform_core::math::Vec3;

use super::frames::Offsets;
use super::pairing::{self, Map};
use super::transfer::Between;
use crate::humanoid::Figure;
use crate::humanoid::names::Role;
use crate::humanoid::poses::Sampled;

/// A joint moves if it turns by this many radians, or shifts by this fraction of a leg's length.
pub(super) const MOVES: f64 = 1e-3;

/// One of the two skeletons, measured.
pub(super) struct Measured<'a> {
    pub figure: &'a Figure,
    pub offsets: Offsets,
    /// The pose in which its trunk is measured.
    pub standing: &'a Sampled,
    /// The pose in which its fingers and unrecognised joints are measured.
    pub rest: &'a Sampled,
}

pub(super) type Pairs = BTreeMap<usize, Between>;

/// Pairs the limbs, and the clavicles, toes and fingers that both skeletons have.
pub(super) fn pair_limbs(own: &mut Measured, other: &mut Measured, pairs: &mut Pairs) {
    let mut pair = |(node, from): (usize, usize)| _ = pairs.insert(node, ([from; 2], 0.0));
    let [body, other_body] = [own.figure, other.figure].map(|figure| &figure.body);
    for side in 0..2 {
        for (limb, from) in
            [(body.limbs.arms, other_body.limbs.arms), (body.limbs.legs, other_body.limbs.legs)]
        {
            limb[side].into_iter().zip(other.figure.past_twist(from[side])).for_each(&mut pair);
        }
        let both = [
            body.clavicles[side].zip(other_body.clavicles[side]),
            body.toes[side].zip(other_body.toes[side]),
        ];
        both.into_iter().flatten().for_each(&mut pair);
        let fingers = body.fingers[side].iter().zip(&other_body.fingers[side]);
        for (finger, from) in fingers.filter_map(|(finger, from)| finger.as_ref().zip(from.as_ref())) {
            own.offsets.measure_finger(body.limbs.arms[side][2], finger, own.rest);
            other.offsets.measure_finger(other_body.limbs.arms[side][2], from, other.rest);
            finger.joints.iter().copied().zip(from.joints.iter().copied()).take(3).for_each(&mut pair);
        }
    }
}

/// Pairs the joints of no known part that share a name and move, such as a jaw or a tail, and then applies the user's
/// map. Such a joint takes the canonical frame of the paired one above it. Returns those that were paired by name.
pub(super) fn pair_extras(
    own: &mut Measured,
    other: &mut Measured,
    moving: &[Sampled],
    map: &Map,
    pairs: &mut Pairs,
) -> HashSet<usize> {
    let [survey, other_survey] = [own.figure, other.figure].map(|figure| &figure.survey);
    let [parts, other_parts] = [own.figure, other.figure].map(|figure| figure.body.joints(&figure.survey));
    let anchor = |node: usize, pairs: &Pairs| {
        survey
            .ancestors(node)
            .find_map(|above| Some((above, pairs.get(&above)?.0[usize::from(pairs[&above].1 > 0.5)])))
    };
    let is_keyed = |from: usize| {
        let stored = &other_survey.nodes[from].transform;
        moving.iter().map(|pose| &pose.locals[from]).any(|local| {
            local.rotation.quaternion().angle_to(&stored.rotation.quaternion()) > MOVES
                || (local.translation - stored.translation).norm() > MOVES * stored.translation.norm()
                || (local.scale - stored.scale).norm() > MOVES * stored.scale.norm()
        })
    };
    let is_extra = |&[node, from]: &[usize; 2]| {
        let hangs_alike = anchor(node, pairs).is_some_and(|(_, above)| other_survey.is_within(from, above));
        // Captures often have noise in place of the fingers that they did not record.
        let is_own = !parts.contains(&node)
            && !pairs.contains_key(&node)
            && !survey.names[node].is(&[Role::Finger])
            && !survey.tied.contains(&node)
            && survey.nodes[node].transform.matrix.is_none();
        is_own
            && !other_parts.contains(&from)
            && !survey.names[node].key.is_empty()
            && hangs_alike
            && is_keyed(from)
    };
    let named: Vec<_> = pairing::by_name(survey, other_survey).into_iter().filter(is_extra).collect();
    for (node, from) in named.iter().map(|&[node, from]| (node, Some(from))).chain(map.iter().copied()) {
        let Some(from) = from else {
            pairs.remove(&node);
            continue;
        };
        let (above, other_above) =
            anchor(node, pairs).unwrap_or((own.figure.body.spine[0], other.figure.body.spine[0]));
        own.offsets.measure_like(node, above, own.rest);
        other.offsets.measure_like(from, other_above, other.rest);
        pairs.insert(node, ([from; 2], 0.0));
    }
    named.into_iter().map(|[node, _]| node).collect()
}

/// Pairs each bone of the spine and the neck with the point of the motion's that is equally far along it.
pub(super) fn pair_trunk(own: &Measured, other: &Measured) -> Pairs {
    let mut pairs = Pairs::from([(own.figure.body.hips, ([other.figure.body.hips; 2], 0.0))]);
    for is_neck in [true, false] {
        let [own, other] = [own, other].map(|Measured { figure: Figure { body, .. }, standing, .. }| {
            let nodes = if is_neck { &body.neck } else { &body.spine };
            let mut points: Vec<_> = nodes.iter().map(|&node| standing.position(node)).collect();
            if is_neck {
                points.push(points[points.len() - 1]);
            } else {
                // The pelvis may have its pivot anywhere, even on the floor.
                points[0] = standing.between(body.limbs.legs, 0);
                points.push(standing.between(body.limbs.arms, 0));
            }
            (nodes, fractions_along(&points))
        });
        for (&node, &at) in own.0.iter().zip(&own.1) {
            let next = other.1.partition_point(|&other| other < at).min(other.0.len() - 1);
            let last = next.saturating_sub(1);
            let fraction = Some((at - other.1[last]) / (other.1[next] - other.1[last]))
                .filter(|fraction| fraction.is_finite());
            pairs.insert(node, ([other.0[last], other.0[next]], fraction.unwrap_or(0.0).min(1.0)));
        }
    }
    pairs
}

/// Where the middle of each bone lies, from 0 for the first to 1 for the last.
fn fractions_along(points: &[Vec3]) -> Vec<f64> {
    let middles = points.windows(2).scan(0.0, |end, bone| {
        let length = (bone[1] - bone[0]).norm();
        *end += length;
        Some(*end - length / 2.0)
    });
    let middles: Vec<f64> = middles.collect();
    let span = (middles[middles.len() - 1] - middles[0]).max(f64::MIN_POSITIVE);
    middles.iter().map(|middle| (middle - middles[0]) / span).collect()
}
