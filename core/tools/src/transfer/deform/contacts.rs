//! Pairs of points that touch at rest or in some sculpt, and how their gap should change on the new mesh.
//!
//! With `r` the source's gap at rest, `r′` the new mesh's, `J` the local change of proportions and `Δ` the change of
//! the source's gap, the new gap changes by `J Δ + c (J r − r′)`. The closure `c = −Δ·r / r·r` is 1 when the source's
//! gap is shut, and then so is the new one. For points that touch at rest it is 0. The rule is linear in `Δ`, so it
//! also holds for sums of shapes, such as an open jaw with closed lips.

use myoform_core::math::{Bounds, Mat3, Vec3};

use super::lanes::{LANES, Row, ZERO, dot, get, narrow, set};
use crate::transfer::geometry::Grid;
use crate::transfer::source::{Motion, Source};

/// A gap has closed when this fraction of it is left.
const CLOSED: f64 = 0.3;
/// Gaps below this fraction of a sculpt's largest motion are not looked for.
const LEAST_GAP: f64 = 0.2;
/// Partners are looked for within this many edges.
const REACH: f64 = 1.5;
/// Where an edge has about 1: the weight of a gap that is shut at rest, and that of where each end of a closing one
/// goes. More keeps contacts more exactly, and creases the skin more.
const WEIGHTS: [f64; 2] = [8.0, 12.0];
/// A closure is followed this far, open or shut. Beyond that, `r` no longer says anything about the motion.
const MAX_CLOSURE: f32 = 1.3;
/// The proportions around a contact are measured over this fraction of the source's radius, at this many points.
const NEIGHBOURHOOD: f64 = 0.3;
const SAMPLES: usize = 160;
/// How strongly a direction in which those points do not spread keeps its length, as a fraction of their spread.
const FLATNESS: f64 = 0.01;

pub struct Contact {
    pub sites: [u32; 2],
    /// The weight of the new gap, and that of each site's own correction.
    pub weight: f32,
    pub hold: f32,
    /// The rows of `J − I`.
    stretch: [[f32; 3]; 3],
    /// `−r / r·r`, or zero.
    closure: [f32; 3],
    /// `J r − r′`
    excess: [f32; 3],
}

impl Contact {
    /// The corrections that give the two sites their new gap, given their deltas. What closing it takes beyond the
    /// change of proportions is shared in proportion to their motion, so a lower lid waits for the upper.
    #[inline(always)]
    pub fn corrections(&self, deltas: [&Row; 2]) -> [Row; 2] {
        let mut rows = [ZERO; 2];
        for lane in 0..LANES {
            let deltas = [get(deltas[0], lane), get(deltas[1], lane)];
            let closures = [dot(deltas[0], self.closure), -dot(deltas[1], self.closure)];
            let closure = closures[0] + closures[1];
            let damping = MAX_CLOSURE / closure.abs().max(MAX_CLOSURE);
            let first = closures[0].abs() / (closures[0].abs() + closures[1].abs() + f32::MIN_POSITIVE);
            for (side, share) in [first, first - 1.0].into_iter().enumerate() {
                let along = |axis: usize| {
                    dot(self.stretch[axis], deltas[side]) + share * closure * damping * self.excess[axis]
                };
                set(&mut rows[side], lane, [along(0), along(1), along(2)]);
            }
        }
        rows
    }
}

/// `rest` has the new place of each site.
pub fn find(source: &Source, rest: &[Vec3]) -> Vec<Contact> {
    let points = &source.surface.points;
    let (mut best, mut dense) = (vec![None; points.len()], vec![Vec3::zeros(); points.len()]);
    source.motions.iter().for_each(|motion| add_closing(source, motion, &mut dense, &mut best));
    let closing =
        best.iter().zip(0..).filter_map(|(best, site)| best.map(|(other, left)| ([site, other], Some(left))));
    let pairs = source.tears().into_iter().map(|pair| (pair, None)).chain(closing);

    let samples = source.mobile.iter().step_by(source.mobile.len().div_ceil(SAMPLES).max(1));
    let samples: Vec<_> = samples.map(|&site| (points[site as usize], rest[site as usize])).collect();
    let contact = |(sites, left): ([u32; 2], Option<f64>)| {
        let [a, b] = sites.map(|site| site as usize);
        let (gap, centre) = (points[a] - points[b], (points[a] + points[b]) / 2.0);
        let stretch = stretch_at(&centre, &samples, NEIGHBOURHOOD * source.radius);
        let shut = left.map_or(0.0, |left| (1.0 - left.sqrt() / CLOSED).powi(2));
        Contact {
            sites,
            weight: if left.is_none() { WEIGHTS[0] as f32 } else { 0.0 },
            hold: (WEIGHTS[1] * shut) as f32,
            stretch: stretch.transpose().cast().into(),
            closure: narrow(if left.is_some() { -gap / gap.norm_squared() } else { Vec3::zeros() }),
            excess: narrow(stretch * gap + gap - (rest[a] - rest[b])),
        }
    };
    pairs.map(contact).collect()
}

/// `J − I` for the affine map that best takes the samples near `centre` to their new places.
fn stretch_at(centre: &Vec3, samples: &[(Vec3, Vec3)], width: f64) -> Mat3 {
    let (mut total, mut sums, mut spread, mut shifts) =
        (0.0, [Vec3::zeros(); 2], Mat3::zeros(), Mat3::zeros());
    for (from, to) in samples {
        let (offset, shift) = (from - centre, to - from);
        let weight = (1.0 + offset.norm_squared() / (width * width)).powi(-4);
        let weighted = offset * weight;
        (total, sums) = (total + weight, [sums[0] + weighted, sums[1] + shift * weight]);
        spread += offset * weighted.transpose();
        shifts += shift * weighted.transpose();
    }
    let spread = spread - sums[0] * sums[0].transpose() / total;
    let inverse = (spread + Mat3::identity() * FLATNESS * spread.trace()).try_inverse();
    inverse.map_or(Mat3::zeros(), |inverse| (shifts - sums[1] * sums[0].transpose() / total) * inverse)
}

/// Gives each site that closes a gap its partner and the squared fraction that is left, unless it has a better one.
fn add_closing(source: &Source, motion: &Motion, dense: &mut [Vec3], best: &mut [Option<(u32, f64)>]) {
    let points = &source.surface.points;
    motion.spread(dense);
    let moved = || motion.deltas.iter().map(|&(site, _)| site).filter(|&site| source.is_skin[site as usize]);
    let peak = moved().map(|site| dense[site as usize].norm_squared()).fold(0.0, f64::max).sqrt();
    let least = LEAST_GAP * peak;
    // Of two points that meet, one comes at least half way.
    let movers: Vec<_> =
        moved().filter(|&site| dense[site as usize].norm_squared() > least * least / 4.0).collect();
    if peak <= source.noise() {
        return;
    }
    let reach = (REACH * source.spacing(&movers)).min(CLOSED * peak).max(source.noise());
    let place = |site: u32| points[site as usize] + dense[site as usize];
    let bounds = Bounds::of(movers.iter().map(|&site| place(site)));
    let (low, high) = (bounds.low.add_scalar(-reach), bounds.high.add_scalar(reach));
    let skin = (0..points.len() as u32)
        .filter(|&site| source.is_skin[site as usize])
        .map(|site| (site, place(site)));
    let grid = Grid::new(&Vec::from_iter(skin.filter(|(_, place)| *place >= low && *place <= high)), reach);
    // Most cells move as one with their surroundings, which the bounds of their deltas show without a search.
    let spans = (0..grid.bucket_count())
        .map(|bucket| Bounds::of(grid.entries(bucket).iter().map(|&(site, _)| dense[site as usize])));
    let spans: Vec<_> = spans.collect();
    for site in movers {
        let (here, delta, best) = (place(site), dense[site as usize], &mut best[site as usize]);
        for bucket in grid.buckets_near(&here) {
            if (delta - spans[bucket].low).sup(&(spans[bucket].high - delta)).norm_squared() < least * least {
                continue;
            }
            for &(other, there) in grid.entries(bucket) {
                let after = (there - here).norm_squared();
                if after <= reach * reach {
                    let before = (points[other as usize] - points[site as usize]).norm_squared();
                    if before >= least * least && after < before * best.map_or(CLOSED * CLOSED, |best| best.1)
                    {
                        *best = Some((other, after / before));
                    }
                }
            }
        }
    }
}
