//! Fits the weights to the bones' present motions.
//!
//! With `xₐ` a site's path through all frames if bone `a` alone carried it, and `t` its true path, the error is `wᵀGw`
//! for `Gₐᵦ = (xₐ − t)·(xᵦ − t)`. The products `xₐ·xᵦ` are quadratic forms in the site's point, which are summed over
//! the frames once for all sites.

use glam::{DMat3, DVec3};

use super::mixture::{self, Gram, MAX_CANDIDATES};
use super::model::Model;
use super::samples::{Mixture, Site, heaviest};

/// How many of the nearest helpers are tried beside the bones of a site and of its neighbours.
const NEAR_HELPERS: usize = 6;
/// The pull of the weights towards the neighbours' mean, as a fraction of how far the site's own bones' paths differ.
const SMOOTHING: f64 = 0.01;
/// A further pull, as a squared fraction of the size for each frame. It decides between bones that move alike.
const LEAST_SMOOTHING: f64 = 1e-10;
/// A smaller weight is dropped.
const MIN_WEIGHT: f64 = 1e-3;
/// A rigid part's bone is chosen by about this many of its sites.
const RIGID_SAMPLES: usize = 16;

/// The coefficients of a quadratic form, for [`monomials`].
type Form = [f64; 10];

fn monomials(DVec3 { x, y, z }: DVec3) -> Form {
    [x * x, y * y, z * z, x * y, x * z, y * z, x, y, z, 1.0]
}

struct Fitter<'a, 'm> {
    model: &'m mut Model<'a>,
    /// For each pair of bones, its place in `forms` plus 1, once it is needed.
    places: Vec<u32>,
    forms: Vec<Form>,
    gram: Gram,
}

/// Also brings the model's errors up to date.
pub(super) fn fit(model: &mut Model) {
    let (samples, places) = (model.samples, vec![0; model.matrices.len().pow(2)]);
    let least = LEAST_SMOOTHING * model.size.powi(2) * samples.frame_weights.iter().sum::<f64>();
    let mut fitter =
        Fitter { model, places, forms: Vec::new(), gram: [[0.0; MAX_CANDIDATES]; MAX_CANDIDATES] };
    samples.rigid_parts.iter().for_each(|part| fitter.rigid_part(part));
    let (mut candidates, mut means) = (Vec::new(), Vec::new());
    for (index, site) in samples.sites.iter().enumerate().filter(|(_, site)| !site.is_rigid) {
        if !site.residuals.is_empty() || fitter.model.weights[index] != site.original {
            fitter.gather(index, &mut candidates, &mut means);
            fitter.site(index, &candidates, &means, least);
        }
    }
}

impl Fitter<'_, '_> {
    /// Lists the site's own bones first, and gives each candidate's mean weight on the neighbours.
    fn gather(&self, index: usize, candidates: &mut Vec<usize>, means: &mut Vec<f64>) {
        let (model, site) = (&*self.model, &self.model.samples.sites[index]);
        candidates.clear();
        means.clear();
        let mut add = |bone: usize, weight: f64| match candidates.iter().position(|&own| own == bone) {
            Some(place) => means[place] += weight,
            None if candidates.len() < MAX_CANDIDATES => {
                candidates.push(bone);
                means.push(weight);
            }
            None => {}
        };
        let share = (site.neighbours.len() as f64).recip();
        let own_share = if site.neighbours.is_empty() { 1.0 } else { 0.0 };
        model.weights[index].iter().for_each(|&(bone, weight)| add(bone, weight * own_share));
        site.original.iter().for_each(|&(bone, _)| add(bone, 0.0));
        let mut nearest = [(f64::INFINITY, 0); NEAR_HELPERS];
        for (helper, own) in model.helpers.iter().enumerate() {
            let mut entry = (own.centre.distance_squared(site.point), model.first_helper() + helper);
            if entry.0 < nearest[NEAR_HELPERS - 1].0 {
                nearest.iter_mut().for_each(|held| {
                    if entry.0 < held.0 {
                        std::mem::swap(held, &mut entry)
                    }
                });
            }
        }
        nearest.iter().filter(|own| own.0.is_finite()).for_each(|&(_, bone)| add(bone, 0.0));
        for &neighbour in &site.neighbours {
            model.weights[neighbour].iter().for_each(|&(bone, weight)| add(bone, weight * share));
        }
    }

    fn site(&mut self, index: usize, candidates: &[usize], means: &[f64], least: f64) {
        let (count, current) = (candidates.len(), self.model.weights[index].len());
        self.fill_gram(&self.model.samples.sites[index], candidates);
        let (gram, mut spread) = (&mut self.gram, 0.0);
        for (a, own) in self.model.weights[index].iter().enumerate() {
            spread += own.1 * gram[a][a];
        }
        let (pull, squared) = (SMOOTHING * spread + least, means.iter().map(|mean| mean * mean).sum::<f64>());
        for a in 0..count {
            for b in 0..count {
                gram[a][b] += pull * (f64::from(a == b) - means[a] - means[b] + squared);
            }
            gram[a][a] += least;
        }
        let best = mixture::best(gram, count, current, self.model.influences);
        let mut error = 0.0;
        for (a, first) in best.iter() {
            for (b, second) in best.iter() {
                let added =
                    pull * (f64::from(a == b) - means[a] - means[b] + squared) + least * f64::from(a == b);
                error += first * second * (gram[a][b] - added);
            }
        }
        let kept =
            best.iter().filter(|own| own.1 >= MIN_WEIGHT).map(|(place, weight)| (candidates[place], weight));
        let kept: Mixture = kept.collect();
        if error.is_finite() && !kept.is_empty() {
            (self.model.weights[index], self.model.errors[index]) = (heaviest(kept, count), error.max(0.0));
        }
    }

    /// Gives it to the one bone that carries it best, since any blend would bend it.
    fn rigid_part(&mut self, part: &[usize]) {
        let (samples, first) = (self.model.samples, &self.model.samples.sites[part[0]]);
        let is_carried = |&site: &usize| {
            samples.sites[site].residuals.is_empty() && samples.sites[site].original == first.original[..1]
        };
        if part.iter().all(is_carried) {
            return;
        }
        let tried = Vec::from_iter(
            part.iter().step_by(part.len().div_ceil(RIGID_SAMPLES)).map(|&at| &samples.sites[at]),
        );
        let bones = first
            .original
            .iter()
            .map(|own| own.0)
            .chain(self.model.first_helper()..self.model.matrices.len());
        let totals = bones.map(|bone| (tried.iter().map(|site| self.alone(site, bone)).sum::<f64>(), bone));
        let Some((_, bone)) = totals.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        for &site in part {
            self.model.errors[site] = self.alone(&samples.sites[site], bone).max(0.0);
            self.model.weights[site] = vec![(bone, 1.0)];
        }
    }

    /// A site's error if one bone carries it.
    fn alone(&mut self, site: &Site, bone: usize) -> f64 {
        let others = site.original.iter().map(|own| own.0).filter(|&other| other != bone);
        self.fill_gram(site, &Vec::from_iter([bone].into_iter().chain(others)));
        self.gram[0][0]
    }

    /// The site's original bones must be among the candidates.
    fn fill_gram(&mut self, site: &Site, candidates: &[usize]) {
        let (count, terms) = (candidates.len(), monomials(site.point));
        for a in 0..count {
            for b in 0..=a {
                let (form, mut product) = (self.form(candidates[a], candidates[b]), 0.0);
                for term in 0..terms.len() {
                    product += form[term] * terms[term];
                }
                (self.gram[a][b], self.gram[b][a]) = (product, product);
            }
        }
        let (frame_weights, gram) = (&self.model.samples.frame_weights, &mut self.gram);
        let (mut with_residual, mut target_squared) = ([0.0; MAX_CANDIDATES], 0.0);
        for &(frame, residual) in &site.residuals {
            let (frame, residual) = (frame as usize, residual.as_dvec3());
            let weighted = residual * frame_weights[frame];
            target_squared += weighted.dot(residual);
            for (sum, &bone) in with_residual.iter_mut().zip(candidates) {
                *sum += self.model.matrices[bone][frame].transform_point3(site.point).dot(weighted);
            }
        }
        // The true path is the original blend plus the residuals.
        let originals = || {
            let place = |bone: usize| candidates.iter().position(|&own| own == bone);
            site.original.iter().filter_map(move |&(bone, weight)| Some((place(bone)?, weight)))
        };
        let mut with_target = with_residual;
        for (place, weight) in originals() {
            (0..count).for_each(|a| with_target[a] += weight * gram[place][a]);
        }
        target_squared +=
            originals().map(|(at, weight)| weight * (with_target[at] + with_residual[at])).sum::<f64>();
        for a in 0..count {
            for b in 0..count {
                gram[a][b] += target_squared - with_target[a] - with_target[b];
            }
        }
    }

    #[inline]
    fn form(&mut self, a: usize, b: usize) -> &Form {
        let pair = a.min(b) * self.model.matrices.len() + a.max(b);
        if self.places[pair] == 0 {
            self.forms.push(sum_form(self.model, a, b));
            self.places[pair] = self.forms.len() as u32;
        }
        &self.forms[self.places[pair] as usize - 1]
    }
}

/// The form that gives `xₐ·xᵦ`.
fn sum_form(model: &Model, a: usize, b: usize) -> Form {
    let (mut square, mut linear, mut constant) = (DMat3::ZERO, DVec3::ZERO, 0.0);
    for ((a, b), &weight) in
        model.matrices[a].iter().zip(&model.matrices[b]).zip(&model.samples.frame_weights)
    {
        square += a.matrix3.transpose() * b.matrix3 * weight;
        linear += (a.matrix3.transpose() * b.translation + b.matrix3.transpose() * a.translation) * weight;
        constant += a.translation.dot(b.translation) * weight;
    }
    let [x, y, z] = square.to_cols_array_2d();
    [x[0], y[1], z[2], x[1] + y[0], x[2] + z[0], y[2] + z[1], linear.x, linear.y, linear.z, constant]
}
