//! Adds helpers where the error is greatest.

use myoform_core::error::Result;

use super::bones::Bones;
use super::features::{Features, Regression};
use super::helper::{Helper, Motion};
use super::model::Model;
use super::motions::Sums;
use super::samples::heaviest;

/// A new helper starts out carrying this many sites.
const PATCH: usize = 24;
/// The bones around this many sites tell which joints it follows.
const SURROUNDINGS: usize = 300;
/// The most joints that one helper follows, and the least share of the surroundings' weight that brings one in.
const MAX_DRIVERS: usize = 3;
const MIN_SHARE: f64 = 0.02;
/// Errors are averaged over the neighbours this often, so that no single vertex draws a helper.
const DIFFUSIONS: usize = 6;
/// No helper is added where the root mean square of the error is below this fraction of the size.
const GOOD_ENOUGH: f64 = 1e-5;
const FIRST_STEPS: usize = 8;

/// Adds up to `count` helpers, of at most `budget` in all, each in the region of another bone. One that has lost its
/// load is used again.
pub(super) fn add(
    model: &mut Model,
    bones: &Bones,
    mut features: Option<&mut Features>,
    count: usize,
    budget: usize,
) -> Result<()> {
    let loads = model.loads();
    let idle = (0..loads.len()).filter(|&helper| loads[helper] == 0.0);
    let places: Vec<_> = idle.chain(loads.len()..budget).take(count).collect();
    let mut is_taken = vec![false; model.errors.len()];
    let mut places = places.into_iter().peekable();
    for peak in peaks(model) {
        let Some(helper) = places.next_if(|_| !is_taken[peak]) else { continue };
        let around = surroundings(model, peak);
        around.iter().for_each(|&site| is_taken[site] = true);
        let sites = &model.samples.sites;
        let rigid = model.samples.rigid_parts.iter().find(|part| part.binary_search(&peak).is_ok());
        let patch = rigid.map_or(&around[..around.len().min(PATCH)], Vec::as_slice);
        let bones_of = |all: &[usize], count| {
            heaviest(all.iter().flat_map(|&site| sites[site].original.iter().copied()).collect(), count)
        };
        let anchor = bones_of(patch, 1)[0].0;
        let regression = match features.as_deref_mut() {
            None => Regression::default(),
            Some(features) => {
                let near = bones_of(&around, usize::MAX).into_iter().filter(|own| own.1 >= MIN_SHARE);
                let nodes =
                    drivers(features, bones.list[anchor].node, near.map(|own| bones.list[own.0].node));
                features.regression(&nodes)?
            }
        };
        let motions = vec![Motion::default(); model.samples.frame_weights.len()];
        let new = Helper { anchor, centre: sites[peak].point, motions, regression, offsets: Vec::new() };
        match model.helpers.get_mut(helper) {
            Some(old) => *old = new,
            None => model.helpers.push(new),
        }
        model.place(helper);
        let bone = model.first_helper() + helper;
        let whole = [(bone, 1.0)];
        Sums::new(model, bone, patch.iter().map(|&site| (site, &whole[..]))).fit(model, helper, FIRST_STEPS);
        patch.iter().for_each(|&site| model.weights[site] = whole.to_vec());
    }
    Ok(())
}

/// The joints whose turns move the `near` nodes against the anchor. If there are none, the anchor's own may still
/// drive a corrective.
fn drivers(features: &Features, anchor: usize, near: impl Iterator<Item = usize>) -> Vec<usize> {
    let (anatomy, mut nodes) = (&features.anatomy, Vec::new());
    for other in near {
        let Some(top) = anatomy.common_ancestor(anchor, other) else { continue };
        for node in [anatomy.below(top, other), anatomy.below(top, anchor)].concat() {
            nodes.extend((!nodes.contains(&node)).then_some(node));
        }
    }
    nodes.extend(nodes.is_empty().then_some(anchor));
    nodes.truncate(MAX_DRIVERS);
    nodes
}

/// For each bone, the worst of the sites on which it weighs most. Bones with more error in all come first.
fn peaks(model: &Model) -> Vec<usize> {
    let (sites, mut smooth) = (&model.samples.sites, model.errors.clone());
    for _ in 0..DIFFUSIONS {
        let mean = |(site, own): (&super::samples::Site, &f64)| {
            let around: f64 = site.neighbours.iter().map(|&other| smooth[other]).sum();
            (own + around) / (site.neighbours.len() + 1) as f64
        };
        smooth = sites.iter().zip(&smooth).map(mean).collect();
    }
    let least = (GOOD_ENOUGH * model.size).powi(2) * model.samples.frame_weights.iter().sum::<f64>();
    let mut regions = vec![(0.0, None::<usize>); model.matrices.len()];
    for (site, weights) in model.weights.iter().enumerate().filter(|(site, _)| smooth[*site] > least) {
        let (total, worst) = &mut regions[weights[0].0];
        *total += model.errors[site];
        *worst = worst.filter(|&worst| smooth[worst] >= smooth[site]).or(Some(site));
    }
    regions.sort_by(|a, b| b.0.total_cmp(&a.0));
    regions.into_iter().filter_map(|(_, worst)| worst).collect()
}

/// The sites nearest to `peak` along the surface, the nearest first.
fn surroundings(model: &Model, peak: usize) -> Vec<usize> {
    let (mut found, mut next) = (vec![peak], 0);
    while next < found.len() && found.len() < SURROUNDINGS {
        for &other in &model.samples.sites[found[next]].neighbours {
            found.extend((!found.contains(&other)).then_some(other));
        }
        next += 1;
    }
    found
}
