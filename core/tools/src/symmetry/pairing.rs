//! Pairs the loose parts of a mesh, and finds in each the pair of sites that its symmetry map grows from.

use myoform_core::math::Vec3;

use super::graph::Graph;
use super::growth::Growth;
use crate::join::Points;

/// A part's counterpart is among this many parts nearest to its mirror image, and has nearly its number of sites.
const NEAREST_PARTS: usize = 16;
const MAX_COUNT_DIFFERENCE: f64 = 0.1;
/// The two sides may differ by this share of the mesh's size, in the root mean square. A scanned head has a fifth of it.
const MAX_ASYMMETRY: f64 = 0.04;
/// So many sites of a part are tried as seeds, each with so many counterparts, and grown to so many sites. More find
/// the symmetry of a denser or more lopsided mesh, and take longer.
const SEEDS: usize = 6;
const SEED_COUNTERPARTS: usize = 24;
const TRIAL_SITES: usize = 120;
/// The best few trials are grown over the whole part.
const FULL_TRIALS: usize = 4;
/// A map is symmetrical in topology if this share of the edges agree. Opposite diagonals in every quad leave two thirds.
const MIN_AGREEMENT: f64 = 0.6;
/// A site that agrees with fewer of its neighbours than this counts as having no counterpart.
const MIN_OWN_AGREEMENT: f64 = 0.3;

/// Each site's counterpart, where one is found.
pub(super) fn pair(graph: &Graph) -> Vec<Option<u32>> {
    let centre =
        |island: &Vec<u32>| island.iter().map(|&site| graph.point(site)).sum::<Vec3>() / island.len() as f64;
    let centres: Vec<_> = graph.islands.iter().map(centre).collect();
    let (near, mut growth) = (Points::new(centres.iter().copied()), Growth::new(graph));
    let mut is_done = vec![false; centres.len()];
    let mut largest_first = Vec::from_iter(graph.islands.iter().enumerate());
    largest_first.sort_by_key(|(_, island)| std::cmp::Reverse(island.len()));
    // A lopsided head moves its teeth by more than their width, so the head's map says where to look for theirs.
    let mut field = Field::new(graph, &growth.pairs);
    for (index, island) in largest_first {
        let image = field.image(centres[index]);
        let candidates = near.by_distance(&image).take(NEAREST_PARTS).filter(|&(other, squared)| {
            let difference = island.len().abs_diff(graph.islands[other as usize].len()) as f64;
            !is_done[other as usize]
                && difference <= MAX_COUNT_DIFFERENCE * island.len() as f64
                && squared.sqrt() <= 2.0 * MAX_ASYMMETRY * graph.size
        });
        // The layers of an eye share a centre, so an equal number of sites counts for more than the distance.
        let found = candidates.min_by_key(|&(other, _)| island.len() != graph.islands[other as usize].len());
        let Some(other) = found.map(|(other, _)| other as usize).filter(|_| !is_done[index]) else {
            continue;
        };
        if pair_islands(
            &mut growth,
            graph,
            [island, &graph.islands[other]],
            centres[other] - graph.reflect(centres[index]),
        ) {
            (is_done[index], is_done[other]) = (true, true);
            if field.paired.is_empty() {
                field = Field::new(graph, &growth.pairs);
            }
        }
    }
    let is_sure = |site: u32| growth.agreement(site) >= MIN_OWN_AGREEMENT;
    (0..).zip(&growth.pairs).map(|(site, other)| other.filter(|_| is_sure(site))).collect()
}

/// Whether it found a map from one part to the other, which lies `shift` from its mirror image.
fn pair_islands(growth: &mut Growth, graph: &Graph, [island, other]: [&[u32]; 2], shift: Vec3) -> bool {
    // Where the mesh is coarsest, the site nearest to a mirror image is most often the right one.
    let mut seeds: Vec<_> = island.iter().map(|&site| (graph.spacing(site), site)).collect();
    seeds.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (near, mut trials) = (Points::new(other.iter().map(|&site| graph.point(site))), Vec::new());
    for &(spacing, site) in seeds.iter().step_by(island.len().div_ceil(8 * SEEDS)).take(SEEDS) {
        for (found, squared) in
            near.by_distance(&(graph.reflect(graph.point(site)) + shift)).take(SEED_COUNTERPARTS)
        {
            let seed = [site, other[found as usize]];
            // On a regular grid or a sphere many maps cost the same, and the nearest is meant.
            let remoteness = 0.01 * (squared.sqrt() / spacing).min(4.0);
            let cost = growth.grow(seed, TRIAL_SITES) + remoteness;
            let reach = growth.grown.len().min(TRIAL_SITES) as f64 / island.len().min(TRIAL_SITES) as f64;
            trials.push((cost + (1.0 - reach).max(0.0), seed));
            growth.undo();
        }
    }
    trials.sort_by(|a, b| a.0.total_cmp(&b.0));
    let scored = trials.iter().take(FULL_TRIALS).filter_map(|&(_, seed)| {
        growth.grow(seed, usize::MAX);
        let agreement = island.iter().map(|&site| growth.agreement(site)).sum::<f64>() / island.len() as f64;
        let pairs = island.iter().filter_map(|&site| Some([site, growth.pairs[site as usize]?]));
        let misses = pairs.map(|[own, theirs]| {
            (graph.point(theirs) - graph.reflect(graph.point(own)) - shift).norm_squared()
        });
        let asymmetry = (misses.sum::<f64>() / island.len() as f64).sqrt() / graph.size;
        growth.undo();
        (agreement >= MIN_AGREEMENT && asymmetry <= MAX_ASYMMETRY)
            .then_some((asymmetry / MAX_ASYMMETRY - agreement, seed))
    });
    let best = scored.min_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, seed)| growth.grow(seed, usize::MAX)).is_some()
}

/// `pairs`, in which a site without a counterpart gets the one nearest to its image.
pub(super) fn completed(graph: &Graph, pairs: &[Option<u32>]) -> Vec<u32> {
    let (field, near) = (Field::new(graph, pairs), Points::new(graph.points.iter().copied()));
    let guess = |site: u32| {
        let nearest = near.by_distance(&field.image(graph.point(site))).next();
        nearest.map_or(site, |(vertex, _)| graph.sites[vertex as usize])
    };
    (0..).zip(pairs).map(|(site, other)| other.unwrap_or_else(|| guess(site))).collect()
}

/// A map of some sites, extended to all of space.
struct Field<'a> {
    graph: &'a Graph,
    paired: Vec<[u32; 2]>,
    near: Points,
}

impl<'a> Field<'a> {
    fn new(graph: &'a Graph, pairs: &[Option<u32>]) -> Self {
        let paired: Vec<_> = (0..).zip(pairs).filter_map(|(site, other)| Some([site, (*other)?])).collect();
        Self { graph, near: Points::new(paired.iter().map(|&[site, _]| graph.point(site))), paired }
    }

    /// A point's mirror image, moved by the asymmetry of the nearest paired site.
    fn image(&self, point: Vec3) -> Vec3 {
        let (graph, nearest) = (self.graph, self.near.by_distance(&point).next());
        let pair = nearest.map(|(found, _)| self.paired[found as usize]);
        let asymmetry = pair.map(|[own, theirs]| graph.point(theirs) - graph.reflect(graph.point(own)));
        graph.reflect(point) + asymmetry.unwrap_or_default()
    }
}
