//! Parts that a sculpt moves rigidly. They turn as on the source, and go where the skin that moves with them goes.

use myoform_core::math::{Affine, Mat3, Vec3};

use crate::transfer::geometry::Moments;
use crate::transfer::source::{Motion, RIGID, Source};

/// A part is compared with this many earlier groups, which bounds the cost of thousands of hairs.
const RECENT: usize = 8;
/// Skin moves with a part if it strays from the part's motion by less than about this fraction of that motion.
const ALIKE: f64 = 0.2;
/// The weight of moving as far as on the source, against 1 for following skin that moves exactly with the part.
const PRIOR: f64 = 0.02;

/// Parts with one motion, such as the teeth of a jaw.
struct Group {
    motion: Affine,
    sites: Vec<usize>,
}

/// Replaces the `corrections` of the rigid parts. `anchors` has for each site one of the skin, or itself.
pub fn correct(
    source: &Source,
    motion: &Motion,
    (rest, anchors): (&[Vec3], &[u32]),
    (deltas, corrections): (&[Vec3], &mut [Vec3]),
    bound: f64,
) {
    let points = &source.surface.points;
    let peak =
        |sites: &[usize]| sites.iter().map(|&site| deltas[site].norm_squared()).fold(0.0, f64::max).sqrt();
    let mut groups: Vec<Group> = Vec::new();
    for (part, motion) in motion.parts.iter().filter_map(|&(part, motion)| Some((part, motion?))) {
        let sites: Vec<_> = source.surface.parts[part as usize].iter().map(|&site| site as usize).collect();
        let tolerance = 2.0 * RIGID * peak(&sites) + source.noise();
        let explains = |group: &&mut Group| {
            sites.iter().all(|&site| {
                (group.motion.apply(&points[site]) - points[site] - deltas[site]).norm() <= tolerance
            })
        };
        match groups.iter_mut().rev().take(RECENT).find(explains) {
            Some(group) => group.sites.extend(sites),
            None => groups.push(Group { motion, sites }),
        }
    }
    for Group { motion, sites } in groups {
        let moments: Moments = sites.iter().map(|&site| (points[site], rest[site], 1.0)).collect();
        let ([from, to], [radius, new_radius]) = (moments.centres(), moments.radii());
        let (turn, shift) = (motion.linear - Mat3::identity(), motion.apply(&from) - from);
        // What a site's correction has beyond that of the centre.
        let turned = |site: usize| turn * (rest[site] - points[site] - (to - from));
        let growth = if radius > source.noise() { new_radius / radius } else { 1.0 };
        let anchored = || sites.iter().filter(|&&site| anchors[site] as usize != site);
        let (mut total, tolerance) = (PRIOR * anchored().count().max(1) as f64, ALIKE * peak(&sites));
        let mut sum = shift * (growth - 1.0) * total;
        for anchor in anchored().map(|&site| anchors[site] as usize) {
            let stray = motion.apply(&points[anchor]) - points[anchor] - deltas[anchor];
            let weight = (1.0 + stray.norm_squared() / (tolerance * tolerance)).powi(-4);
            (total, sum) = (total + weight, sum + (corrections[anchor] - turned(anchor)) * weight);
        }
        // An eyeball that turns on the spot stays on it.
        let centre = (sum / total).cap_magnitude(bound * growth.max(1.0) * shift.norm());
        for site in sites {
            corrections[site] =
                if deltas[site] == Vec3::zeros() { Vec3::zeros() } else { centre + turned(site) };
        }
    }
}
