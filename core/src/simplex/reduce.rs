//! Cuts a definition down to some of its shapes, for a level of detail.

use std::collections::HashSet;

use super::combine::side;
use super::{Combo, Controller, Definition};

impl Definition {
    /// A definition that gives the `kept` shapes the same weights with less work. This one must be valid.
    pub(crate) fn reduced_to(&self, kept: &[bool]) -> Self {
        let drives_any = |keys: &[(usize, f64)]| keys.iter().any(|&(shape, _)| shape > 0 && kept[shape]);
        let needed: Vec<_> =
            self.progressions.iter().map(|progression| drives_any(&progression.keys)).collect();
        let is_needed = |controller: &Controller| needed[controller.progression];
        // Floaters affect each other's weights, so all those of one space are kept if any is needed.
        let floaters = self.combos.iter().filter(|combo| combo.is_floater() && is_needed(&combo.controller));
        let spaces: HashSet<_> = floaters.map(space).collect();

        let mut reduced = self.clone();
        reduced.combos.retain(|combo| {
            is_needed(&combo.controller) || (combo.is_floater() && spaces.contains(&space(combo)))
        });
        reduced.traversals.retain(|traversal| is_needed(&traversal.controller));
        for (progression, _) in reduced.progressions.iter_mut().zip(&needed).filter(|&(_, needed)| !needed) {
            progression.keys.clear();
        }
        reduced
    }
}

fn space(floater: &Combo) -> Vec<usize> {
    let mut sides: Vec<_> = floater.targets.iter().map(|&(slider, target)| side(slider, target)).collect();
    sides.sort_unstable();
    sides
}
