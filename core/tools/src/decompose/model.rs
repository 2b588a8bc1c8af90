//! The result while it is fitted. Its bones are the original ones, and then the helpers.

use glam::DAffine3;

use super::helper::Helper;
use super::samples::{Mixture, Samples};

pub(super) struct Model<'a> {
    pub samples: &'a Samples,
    pub influences: usize,
    /// The character's size.
    pub size: f64,
    pub helpers: Vec<Helper>,
    /// For each bone, its skin matrix in each frame.
    pub matrices: Vec<Vec<DAffine3>>,
    /// For each site.
    pub weights: Vec<Mixture>,
    /// For each site, the weighted sum of its squared distances, as of the last fit of the weights.
    pub errors: Vec<f64>,
}

impl<'a> Model<'a> {
    pub fn new(samples: &'a Samples, influences: usize, size: f64) -> Self {
        // Weights that are normalised again differ in their last bits, and would be taken for changed ones.
        let kept = samples.sites.iter().map(|site| match site.original.len() > influences {
            true => super::samples::heaviest(site.original.clone(), influences),
            false => site.original.clone(),
        });
        Self {
            samples,
            influences,
            size,
            helpers: Vec::new(),
            matrices: samples.matrices.clone(),
            weights: kept.collect(),
            errors: vec![0.0; samples.sites.len()],
        }
    }

    /// The bone of the first helper.
    pub fn first_helper(&self) -> usize {
        self.samples.matrices.len()
    }

    /// Follows a change of a helper's motions.
    pub fn place(&mut self, helper: usize) {
        let (bone, Helper { anchor, centre, motions, .. }) =
            (self.first_helper() + helper, &self.helpers[helper]);
        let placed = self.samples.matrices[*anchor].iter().zip(motions);
        self.matrices.resize(self.matrices.len().max(bone + 1), Vec::new());
        self.matrices[bone] = placed.map(|(anchor, motion)| *anchor * motion.matrix(*centre)).collect();
    }

    /// For each helper, the sum of its weights.
    pub fn loads(&self) -> Vec<f64> {
        let mut loads = vec![0.0; self.matrices.len()];
        self.weights.iter().flatten().for_each(|&(bone, weight)| loads[bone] += weight);
        loads.split_off(self.first_helper())
    }
}
