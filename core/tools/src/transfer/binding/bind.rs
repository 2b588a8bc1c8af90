//! Finds the anchor of every vertex.

use myoform_core::error::Result;

use super::anchor::Anchor;
use super::loose::Loose;
use super::sides::Sides;
use crate::transfer::geometry::{Hit, Seams, Surface, Tree};
use crate::transfer::relation::Relation;
use crate::transfer::source::Source;

/// The distance, in radii of the source, that a difference of 1 between normals counts as.
const BIAS: f64 = 0.015;
/// Beside the source's border, its motion fades out over this many radii.
const FADE: f64 = 0.5;
/// Skin that is farther than this many radii from the source's has a poor match.
const POOR_SKIN: f64 = 0.06;
/// So has a loose part that comes no nearer than this many.
const POOR_PART: f64 = 0.5;
/// Only the match of what moves by this fraction of the largest motion is judged.
const JUDGED: f64 = 0.05;

/// Vertices whose match is poor, each with its distance.
type Poor = Vec<(usize, f64)>;

/// Returns an anchor for each vertex.
pub fn bind(source: &Source, relation: &Relation) -> Result<(Vec<Anchor>, Poor)> {
    let own =
        |vertex: u32| Anchor { hit: Hit::at(source.surface.site_of[vertex as usize]), ..Anchor::default() };
    let mut anchors: Vec<_> =
        relation.counterparts.iter().map(|vertex| vertex.map(own).unwrap_or_default()).collect();
    let Some(unmatched) = &relation.target else { return Ok((anchors, Vec::new())) };

    let (fitted, shut) = (relation.surface(source), &unmatched.surface);
    let target = Surface::new(&unmatched.points, &unmatched.triangles, Seams::SlitsOpen, &|_, _| true);
    let skin = Tree::new(fitted, &|site| source.is_skin[site]);
    let (loose, sides) = (Loose::new(source, &target, &skin), Sides::new(source, fitted, &target));
    let is_skin =
        |site: u32| unmatched.is_skin[shut.site_of[target.vertex_of[site as usize] as usize] as usize];
    let is_matched = |&site: &u32| relation.counterparts[target.vertex_of[site as usize] as usize].is_some();
    let parts = || target.parts.iter().filter(|sites| !sites.iter().all(is_matched));

    // Each site's match, with the tree that it is in and the bias that it was found with.
    let mut matches = vec![None; target.points.len()];
    let mut found = vec![Anchor::default(); target.points.len()];
    let mut followers = Vec::new();
    for sites in parts() {
        let (tree, bias, reach) = match is_skin(sites[0]) {
            true => (&skin, BIAS * source.radius, source.radius),
            false => match loose.choose(sites, &mut found) {
                Some((tree, bias)) => (tree, bias, f64::INFINITY),
                None => continue,
            },
        };
        followers.extend((!is_skin(sites[0])).then_some(sites));
        for site in sites.iter().map(|&site| site as usize) {
            let hit = tree.closest_facing(&target.points[site], &target.normals[site], bias, reach);
            matches[site] = hit.map(|hit| (hit, tree, bias));
        }
    }
    let tears = sides.settle(&mut matches)?;

    let least = JUDGED * source.reaches.iter().copied().fold(0.0, f64::max);
    let mut distances = vec![0.0; target.points.len()];
    for (site, (mut hit, ..)) in
        matches.iter().enumerate().filter_map(|(site, found)| Some((site, (*found)?)))
    {
        if is_skin(site as u32) {
            let distance = hit.squared.sqrt();
            if hit.is_on_border(fitted) {
                let near = (1.0 - distance / (FADE * source.radius)).max(0.0);
                hit.shares = hit.shares.map(|share| share * near * near * (3.0 - 2.0 * near));
            } else if distance > POOR_SKIN * source.radius && hit.blend(&source.reaches) > least {
                distances[site] = distance;
            }
        }
        found[site].hit = hit;
    }
    let widest = sides.widest();
    for sites in followers {
        let hits = || sites.iter().map(|&site| found[site as usize].hit);
        let gap = hits().map(|hit| hit.squared).fold(f64::INFINITY, f64::min).sqrt();
        if gap > POOR_PART * source.radius && hits().any(|hit| hit.blend(&source.reaches) > least) {
            sites.iter().for_each(|&site| distances[site as usize] = gap);
        }
        loose.root(sites, widest, &mut found);
    }

    let mut poor = Vec::new();
    for vertex in (0..anchors.len()).filter(|&vertex| relation.counterparts[vertex].is_none()) {
        // Copies along a seam move as one, unless the seam is where the source tears.
        let first = shut.vertex_of[shut.site_of[vertex] as usize] as usize;
        let [own, first] = [vertex, first].map(|vertex| target.site_of[vertex] as usize);
        let [a, b] = [own, first].map(|site| found[site].hit.blend(&source.signatures));
        let site = if tears[own].is_some_and(|tear| (a - b).norm() > tear / 4.0) { own } else { first };
        anchors[vertex] = found[site];
        poor.extend((distances[site] > 0.0).then_some((vertex, distances[site])));
    }
    Ok((anchors, poor))
}
