//! Lays the source's mobile skin on a target, by iterative closest points with a similarity (Besl and McKay 1992).

use myoform_core::math::{Affine, Vec3};

use super::geometry::{Hit, Moments, Tree, scale_of};
use super::source::Source;

/// An alignment is judged on about this many points.
pub const SAMPLES: usize = 600;
/// The steps, over which the reach of a match shrinks between these numbers of radii.
const STEPS: usize = 24;
const REACH: [f64; 2] = [1.0, 0.3];
/// The distance, in radii, that a difference of 1 between normals counts as.
const BIAS: f64 = 0.15;
/// A start from which less than this share of the skin finds a match is given up.
const MIN_MATCHED: f64 = 0.3;
/// A rough alignment is at most this factor off in size.
const MAX_RESCALE: f64 = 1.6;
/// A point agrees with the target if its match, normals included, is within the first of these numbers of radii.
/// The finer ones tell a face that lies on the face from one that has its nose on the brow.
const AGREES: [f64; 3] = [0.15, 0.1, 0.05];
/// A restart is this many radii from the last result: about the distance between a face's features.
const HOP: f64 = 0.5;
const MAX_HOPS: usize = 4;
/// A restart that is closer by less than this has found the same place.
const MIN_GAIN: f64 = 0.02;
/// Another place overrules the one where the files have the two only if it is closer by this much. Skin without
/// features fits about as well in many.
pub const MARGIN: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Alignment {
    start: Affine,
    /// From the source's world to the target's.
    pub to_target: Affine,
    /// The share of the mobile skin that agrees with the target.
    pub likeness: f64,
    /// The mean of that share over all the distances of [`AGREES`].
    pub closeness: f64,
}

#[derive(Clone, Copy)]
pub struct Aligner<'a> {
    pub source: &'a Source,
    pub target: &'a Tree<'a>,
    /// Whether the target's faces wind the other way.
    pub is_inside_out: bool,
}

impl Aligner<'_> {
    /// The closest of the alignments that these starts lead to.
    pub fn best(&self, starts: impl IntoIterator<Item = Affine>) -> Option<Alignment> {
        starts
            .into_iter()
            .filter_map(|start| self.refined(start))
            .max_by(|a, b| a.closeness.total_cmp(&b.closeness))
    }

    /// Restarts around `first` while that leads closer. Closest points alone stop with each feature on its neighbour,
    /// if two heads stand a few centimetres apart.
    pub fn improved(&self, first: Alignment) -> Alignment {
        let (source, linear, mut found) = (self.source, first.start.linear, first);
        let centre = self.sample().map(|site| source.surface.points[site]).sum::<Vec3>()
            / self.sample().count() as f64;
        let hop = HOP * source.radius * scale_of(&found.start);
        for _ in 0..MAX_HOPS {
            // A wrong place has a wrong size and turn too, so those are the start's.
            let here = found.to_target.apply(&centre) - linear * centre;
            let hops = (0..3).flat_map(|axis| [Vec3::ith(axis, hop), Vec3::ith(axis, -hop)]);
            match self.best(hops.map(|hop| Affine { linear, translation: here + hop })) {
                Some(other) if other.closeness > found.closeness + MIN_GAIN => found = other,
                _ => break,
            }
        }
        if found.closeness > first.closeness + MARGIN { found } else { first }
    }

    /// The share of the mobile skin that the target lies over, whichever way it faces.
    pub fn coverage(&self, map: &Affine) -> f64 {
        self.share(&self.matches(map, 0.0, REACH[0]))
    }

    /// For each of the target's sites, the area of the sampled skin that it is the match of.
    pub fn votes(&self, map: &Affine) -> Vec<f64> {
        let mut votes = vec![0.0; self.target.surface.points.len()];
        for (site, hit) in self.matches(map, BIAS, REACH[0]) {
            hit.into_iter().for_each(|hit| votes[hit.site()] += self.source.surface.areas[site]);
        }
        votes
    }

    fn sample(&self) -> impl Iterator<Item = usize> {
        let mobile = &self.source.mobile;
        mobile.iter().step_by(mobile.len().div_ceil(SAMPLES).max(1)).map(|&site| site as usize)
    }

    /// Each site of the sample with its match, if that is within `reach` radii.
    fn matches(&self, map: &Affine, bias: f64, reach: f64) -> Vec<(usize, Option<Hit>)> {
        let (Source { surface, radius, .. }, scale) = (self.source, scale_of(map));
        let matched = self.sample().map(|site| {
            let normal = map.linear * surface.normals[site] / if self.is_inside_out { -scale } else { scale };
            let point = map.apply(&surface.points[site]);
            (site, self.target.closest_facing(&point, &normal, bias * radius * scale, reach * radius * scale))
        });
        matched.collect()
    }

    /// The share of the sample, by the square root of its area, whose match is not on the target's border.
    fn share(&self, matches: &[(usize, Option<Hit>)]) -> f64 {
        let mass = |&(site, _): &(usize, _)| self.source.surface.areas[site].sqrt();
        let inside =
            matches.iter().filter(|(_, hit)| hit.is_some_and(|hit| !hit.is_on_border(self.target.surface)));
        inside.map(mass).sum::<f64>() / matches.iter().map(mass).sum::<f64>()
    }

    /// The nearest similarity that lays the mobile skin on the target.
    fn refined(&self, start: Affine) -> Option<Alignment> {
        let (source, target, mut map) = (self.source, self.target.surface, start);
        for step in 0..STEPS {
            let reach = REACH[0] * (REACH[1] / REACH[0]).powf(step as f64 / (STEPS - 1) as f64);
            let matches = self.matches(&map, BIAS, reach);
            if self.share(&matches).partial_cmp(&MIN_MATCHED)?.is_lt() {
                return None;
            }
            let limit = (reach * source.radius * scale_of(&map)).powi(2);
            let pairs = matches.into_iter().filter_map(|(site, hit)| {
                let hit = hit.filter(|hit| !hit.is_on_border(target))?;
                let weight = source.surface.areas[site].sqrt() * (1.0 - hit.squared / limit).powi(2);
                Some((source.surface.points[site], hit.blend(&target.points), weight))
            });
            map = pairs.collect::<Moments>().similarity(false)?;
            if (scale_of(&map) / scale_of(&start)).ln().abs() > MAX_RESCALE.ln() {
                return None;
            }
        }
        let shares = AGREES.map(|reach| self.share(&self.matches(&map, BIAS, reach)));
        let closeness = shares.iter().sum::<f64>() / shares.len() as f64;
        Some(Alignment { start, to_target: map, likeness: shares[0], closeness })
    }
}
