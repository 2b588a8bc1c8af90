//! The weights of one site: the least `wᵀGw` for a few `w` that are positive and sum to 1. It is Wolfe's method for the
//! nearest point of a polytope (1976), with a limit on the corners.

/// The most bones that compete for a site.
pub(super) const MAX_CANDIDATES: usize = 32;
/// One more than the limit on influences.
const MAX_SUPPORT: usize = super::report::Options::MAX_INFLUENCES + 1;
/// A step must gain this fraction of the cost.
const MIN_GAIN: f64 = 1e-4;
const MAX_STEPS: usize = 6;

pub(super) type Gram = [[f64; MAX_CANDIDATES]; MAX_CANDIDATES];

/// Some candidates, with their best weights and the cost of those.
#[derive(Clone, Copy, Default)]
pub(super) struct Support {
    count: usize,
    members: [usize; MAX_SUPPORT],
    weights: [f64; MAX_SUPPORT],
    cost: f64,
}

impl Support {
    pub fn iter(&self) -> impl Iterator<Item = (usize, f64)> {
        self.members.into_iter().zip(self.weights).take(self.count)
    }

    fn with(mut self, candidate: usize) -> Self {
        self.members[self.count] = candidate;
        self.count += 1;
        self
    }

    fn without(mut self, place: usize) -> Self {
        self.count -= 1;
        self.members[place] = self.members[self.count];
        self
    }

    /// Solves for the weights, and drops members until all are positive.
    fn solved(mut self, gram: &Gram) -> Self {
        loop {
            self.solve(gram);
            let mut lowest = 0;
            for place in 1..self.count {
                lowest = if self.weights[place] < self.weights[lowest] { place } else { lowest };
            }
            if self.count == 1 || self.weights[lowest] > 0.0 {
                return self;
            }
            self = self.without(lowest);
        }
    }

    /// Eliminates `Gy = 1`, which needs no pivots since `G` is positive definite. The weights are `y` over its sum.
    fn solve(&mut self, gram: &Gram) {
        let (count, mut rows) = (self.count, [[0.0; MAX_SUPPORT]; MAX_SUPPORT]);
        let solution = &mut self.weights;
        for row in 0..count {
            solution[row] = 1.0;
            for column in row..count {
                rows[row][column] = gram[self.members[row]][self.members[column]];
            }
        }
        for pivot in 0..count {
            for row in pivot + 1..count {
                let factor = rows[pivot][row] / rows[pivot][pivot];
                solution[row] -= factor * solution[pivot];
                let above = rows[pivot];
                for column in row..count {
                    rows[row][column] -= factor * above[column];
                }
            }
        }
        let mut sum = 0.0;
        for row in (0..count).rev() {
            for column in row + 1..count {
                solution[row] -= rows[row][column] * solution[column];
            }
            solution[row] /= rows[row][row];
            sum += solution[row];
        }
        self.cost = sum.recip();
        solution[..count].iter_mut().for_each(|weight| *weight /= sum);
    }
}

/// Starts from the first `current` of `count` candidates.
pub(super) fn best(gram: &Gram, count: usize, current: usize, limit: usize) -> Support {
    let mut best = (0..current).fold(Support::default(), Support::with).solved(gram);
    let mut is_tried = [false; MAX_CANDIDATES];
    for _ in 0..MAX_STEPS {
        // The candidate that gains most along the line from the present point to its own.
        let (mut chosen, mut most) = (None, MIN_GAIN * best.cost);
        for (candidate, row) in gram.iter().enumerate().take(count).filter(|(at, _)| !is_tried[*at]) {
            let mut along = 0.0;
            for place in 0..best.count {
                along += best.weights[place] * row[best.members[place]];
            }
            let slope = best.cost - along;
            let gain = slope * slope / (row[candidate] - along + slope);
            if slope > 0.0 && gain > most && !best.members[..best.count].contains(&candidate) {
                (chosen, most) = (Some(candidate), gain);
            }
        }
        let Some(chosen) = chosen else { break };
        is_tried[chosen] = true;
        let mut next = best.with(chosen).solved(gram);
        if next.count > limit {
            let fewer = (0..next.count).map(|place| next.without(place).solved(gram));
            next = fewer.min_by(|a, b| a.cost.total_cmp(&b.cost)).unwrap_or(best);
        }
        best = if next.cost < best.cost { next } else { best };
    }
    best
}
