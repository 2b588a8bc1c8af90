//! A bounded lower-squares problem with soft constraints, solved in the dual ("kernel") form.
//!
//! ```text
//! minimise  ½ Σ (step − unconstrained)² / inverse_hessian  +  ½ Σ (row's residual)² / compliance
//! subject to  lower ≤ step ≤ upper
//! ```
//!
//! For multipliers `λ` the best step is `clamp(unconstrained + inverse_hessian · Aᵀλ)`, so bounds cost no rows, and
//! the dual is concave and piecewise quadratic in `λ`. Each pass maximises the current piece exactly, signs of the
//! contact forces included, and then does an exact line search towards that point across the pieces.

use fearless_simd::prelude::*;

use super::reserved::Reserved;
use super::rows::Rows;
use super::tableau::{Chunk, LANES, Tableau};
use crate::dispatch::{Kernel, Token};
use crate::simd::Lanes;

/// Bounds the time of a degenerate problem; two or three passes are usual. A solve that is cut short leaves rows
/// unmet, but still keeps the bounds.
const MAX_PASSES: usize = 40;
/// A line search that gets this far goes all the way, which sets the forces that should vanish to exactly zero.
const FULL_STEP: f64 = 0.999;
/// A pass spends about as long on a block or a link as on this many updates of the tableau.
const WORK_PER_BLOCK: usize = 12;
/// Marks a row that is not in the working set.
const IDLE: u16 = u16::MAX;

/// The three coordinates of one link.
#[derive(Debug, Clone, Copy, Default)]
pub struct Unknown {
    /// The reciprocal of the objective's diagonal Hessian. It is 0 for a coordinate that cannot move.
    pub inverse_hessian: [f64; 3],
    /// The lower bounds of the step.
    pub lower: [f64; 3],
    /// The upper bounds of the step.
    pub upper: [f64; 3],
    /// Before a solve, the unconstrained step. After it, the step before it is clamped to its bounds.
    pub unclamped: [f64; 3],
    /// The result.
    pub step: [f64; 3],
    /// `Aᵀ` times the change of the multipliers.
    force: [f64; 3],
}

/// The solver and its working memory.
#[derive(Debug, Clone)]
pub struct Qp {
    /// One for each link.
    pub unknowns: Vec<Unknown>,
    tableau: Tableau,
    /// The working set, which is the rows in the tableau, and for each row its place there.
    working: Reserved<usize>,
    places: Vec<u16>,
    /// Each row's residual, which is the dual's gradient.
    residuals: Vec<f64>,
    /// One link's three columns of `A` over the working rows, and which chunks of them are in use.
    columns: Vec<[Chunk; 3]>,
    on_link: Reserved<(usize, [f64; 3])>,
    /// Where on the line a coordinate meets a bound, and how the dual's curvature changes there.
    breakpoints: Reserved<(f64, f64)>,
}

impl Qp {
    /// Allocates for this many links and rows.
    pub fn new(links: usize, rows: usize) -> Self {
        Self {
            unknowns: vec![Unknown::default(); links],
            tableau: Tableau::new(rows),
            working: Reserved::new(rows),
            places: vec![IDLE; rows],
            residuals: vec![0.0; rows],
            columns: vec![Default::default(); rows.div_ceil(LANES)],
            on_link: Reserved::new(rows),
            breakpoints: Reserved::new(6 * links),
        }
    }

    /// Finds the step and the multipliers, to where no row is off by more than `tolerance`.
    ///
    /// Returns the work that it took, in updates of eight numbers. Unlike a time, that is the same on every run.
    pub fn solve(&mut self, rows: &mut Rows, tolerance: f64, token: Token) -> usize {
        self.tableau.updates = 0;
        token.run(Solve { qp: self, rows, tolerance });
        self.tableau.updates
    }

    #[inline(always)]
    fn iterate<S: Simd>(&mut self, simd: S, rows: &mut Rows, tolerance: f64) {
        self.unknowns.iter_mut().for_each(|unknown| unknown.force = [0.0; 3]);
        for row in 0..rows.count() {
            self.add_force(rows, row, rows.multipliers[row]);
        }
        self.advance(1.0);
        for pass in 0..MAX_PASSES {
            let worst = self.choose_rows(rows);
            if self.working.is_empty() || pass > 0 && worst <= tolerance {
                return;
            }
            self.fill_tableau(simd, rows);
            self.tableau.updates += WORK_PER_BLOCK * (rows.block_count() + self.unknowns.len());
            self.tableau.solve(simd, rows.equalities);
            let (mut slope, mut curvature) = (0.0, 0.0);
            for place in 0..self.working.len() {
                let row = self.working[place];
                let change = self.tableau.values[place] - rows.multipliers[row];
                self.add_force(rows, row, change);
                slope += change * self.residuals[row];
                curvature += change * change * rows.compliances[row];
            }
            if !(slope > 0.0 && slope.is_finite()) {
                return;
            }
            let fraction = self.search_line(slope, curvature);
            for (&row, best) in self.working.iter().zip(&self.tableau.values) {
                rows.multipliers[row] = (1.0 - fraction) * rows.multipliers[row] + fraction * best;
            }
            self.advance(fraction);
        }
    }

    #[inline(always)]
    fn add_force(&mut self, rows: &Rows, row: usize, change: f64) {
        if change != 0.0 {
            for block in rows.row(row) {
                let force = &mut self.unknowns[usize::from(block.link)].force;
                *force = scale_add(block.values, change, *force);
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self, fraction: f64) {
        for unknown in &mut self.unknowns {
            for axis in 0..3 {
                unknown.unclamped[axis] += fraction * unknown.inverse_hessian[axis] * unknown.force[axis];
                unknown.step[axis] = clamp(unknown.unclamped[axis], unknown.lower[axis], unknown.upper[axis]);
            }
            unknown.force = [0.0; 3];
        }
    }

    /// Chooses the working set: the equalities, and the inequalities that are active or violated. Returns its largest
    /// residual.
    #[inline(always)]
    fn choose_rows(&mut self, rows: &Rows) -> f64 {
        self.working.clear();
        let mut worst = 0.0;
        for row in 0..rows.count() {
            let mut achieved = [0.0; 3];
            for block in rows.row(row) {
                let terms = product(block.values, self.unknowns[usize::from(block.link)].step);
                achieved = scale_add(terms, 1.0, achieved);
            }
            let multiplier = rows.multipliers[row];
            let residual = rows.targets[row] - sum(achieved) - rows.compliances[row] * multiplier;
            self.residuals[row] = residual;
            self.places[row] = IDLE;
            if row < rows.equalities || multiplier > 0.0 || residual > 0.0 {
                self.places[row] = self.working.len() as u16;
                self.working.push(row);
                worst = residual.abs().max(worst);
            }
        }
        worst
    }

    /// `K = A · inverse_hessian · Aᵀ + compliance` over the coordinates within their bounds, and `r = residual + Kλ`.
    #[inline(always)]
    fn fill_tableau<S: Simd>(&mut self, simd: S, rows: &Rows) {
        let tableau = &mut self.tableau;
        tableau.reset(self.working.len());
        for (place, &row) in self.working.iter().enumerate() {
            let (compliance, multiplier) = (rows.compliances[row], rows.multipliers[row]);
            *tableau.diagonal(place) = compliance;
            tableau.floors[place] = compliance;
            tableau.values[place] = self.residuals[row] + compliance * multiplier;
            tableau.positive[place] = multiplier > 0.0;
        }
        for (link, unknown) in self.unknowns.iter().enumerate() {
            let is_free = |axis: usize| unknown.step[axis] == unknown.unclamped[axis];
            let inverse_hessian =
                std::array::from_fn(|axis| if is_free(axis) { unknown.inverse_hessian[axis] } else { 0.0 });
            if inverse_hessian == [0.0; 3] {
                continue;
            }
            self.on_link.clear();
            let mut force = [0.0; 3];
            for block in rows.on_link(link) {
                let place = self.places[usize::from(block.row)];
                if place != IDLE {
                    let place = usize::from(place);
                    for (axis, column) in self.columns[place / LANES].iter_mut().enumerate() {
                        column.0[place % LANES] = block.values[axis];
                    }
                    force = scale_add(block.values, rows.multipliers[usize::from(block.row)], force);
                    self.on_link.push((place, product(block.values, inverse_hessian)));
                }
            }
            let mut done = usize::MAX;
            for (place, scaled) in self.on_link.iter() {
                tableau.values[*place] += sum(product(*scaled, force));
                if std::mem::replace(&mut done, place / LANES) == place / LANES {
                    continue;
                }
                let [x, y, z] = &self.columns[done];
                let (x, y, z) = (x.load(simd), y.load(simd), z.load(simd));
                self.columns[done] = Default::default();
                let strip = tableau.strip(done);
                for (row, scaled) in self.on_link.iter() {
                    let chunk = &mut strip[*row];
                    z.mul_add(scaled[2], y.mul_add(scaled[1], x.mul_add(scaled[0], chunk.load(simd))))
                        .store_array(&mut chunk.0);
                }
            }
        }
    }

    /// The fraction of the change, at most 1, at which the dual peaks. `curvature` is the part due to compliances.
    #[inline(always)]
    fn search_line(&mut self, mut slope: f64, mut curvature: f64) -> f64 {
        self.breakpoints.clear();
        for unknown in &self.unknowns {
            for axis in 0..3 {
                let speed = unknown.inverse_hessian[axis] * unknown.force[axis];
                let (from, bend) = (unknown.unclamped[axis], speed * unknown.force[axis]);
                let (lower, upper) = (unknown.lower[axis], unknown.upper[axis]);
                let (start, end) = (unknown.step[axis], clamp(from + speed, lower, upper));
                if start == end {
                    continue;
                }
                if start == from {
                    curvature += bend;
                } else {
                    self.breakpoints.push(((start - from) / speed, bend));
                }
                if end != from + speed {
                    self.breakpoints.push(((end - from) / speed, -bend));
                }
            }
        }
        self.breakpoints.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut fraction = 0.0;
        for &(at, change) in self.breakpoints.iter() {
            if slope <= curvature * (at - fraction) {
                break;
            }
            slope -= curvature * (at - fraction);
            (fraction, curvature) = (at, curvature + change);
        }
        let peak = fraction + slope / curvature;
        if (0.0..FULL_STEP).contains(&peak) { peak } else { 1.0 }
    }
}

struct Solve<'a> {
    qp: &'a mut Qp,
    rows: &'a mut Rows,
    tolerance: f64,
}

impl Kernel for Solve<'_> {
    fn run<S: Lanes>(self, simd: S) {
        let Self { qp, rows, tolerance } = self;
        simd.vectorize(
            #[inline(always)]
            move || qp.iterate(simd, rows, tolerance),
        );
    }
}

/// `a · factor + b`
#[inline(always)]
fn scale_add(a: [f64; 3], factor: f64, b: [f64; 3]) -> [f64; 3] {
    [a[0] * factor + b[0], a[1] * factor + b[1], a[2] * factor + b[2]]
}

#[inline(always)]
fn product(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[0] * b[0], a[1] * b[1], a[2] * b[2]]
}

#[inline(always)]
fn sum([x, y, z]: [f64; 3]) -> f64 {
    x + y + z
}

/// `f64::clamp` without its check that the bounds are in order, which is slow in the inner loop.
#[inline(always)]
fn clamp(value: f64, lower: f64, upper: f64) -> f64 {
    let value = if value < lower { lower } else { value };
    if value > upper { upper } else { value }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::InstructionSet;

    /// The programme is convex, so a step is the optimum if no single coordinate can improve on it.
    #[test]
    fn no_coordinate_can_improve_on_the_step() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let mut active_contacts = 0;
        for set in InstructionSet::available().flat_map(|set| [set; 300]) {
            let (links, count) = (rng.usize(1..12), rng.usize(1..30));
            let (mut qp, mut rows) = (Qp::new(links, count), Rows::new(links, count, links * count));
            rows.equalities = rng.usize(0..=count.min(9));
            for _ in 0..count {
                let guess = if rng.bool() { rng.f64() } else { 0.0 };
                rows.add_row(rng.f64() - 0.5, 10_f64.powf(-4.0 * rng.f64()), guess);
                for link in 0..links {
                    if rng.bool() {
                        rows.add_block(link, [(); 3].map(|()| rng.f64() - 0.5));
                    }
                }
            }
            for unknown in &mut qp.unknowns {
                for axis in 0..3 {
                    (unknown.lower[axis], unknown.upper[axis]) = (-rng.f64(), rng.f64());
                    unknown.inverse_hessian[axis] = rng.f64() + 0.1;
                    unknown.unclamped[axis] = rng.f64() - rng.f64();
                }
            }
            let given = qp.unknowns.clone();
            qp.solve(&mut rows, 1e-11, Token::new(set).unwrap());

            let gradient = |(given, solved): (&Unknown, &Unknown)| {
                [0, 1, 2]
                    .map(|axis| (solved.step[axis] - given.unclamped[axis]) / given.inverse_hessian[axis])
            };
            let mut gradients: Vec<_> = given.iter().zip(&qp.unknowns).map(gradient).collect();
            for row in 0..count {
                let step = |link: u16| qp.unknowns[usize::from(link)].step;
                let terms = rows.row(row).iter().map(|block| sum(product(block.values, step(block.link))));
                let residual = rows.targets[row] - terms.sum::<f64>();
                if row < rows.equalities || residual > 0.0 {
                    active_contacts += usize::from(row >= rows.equalities);
                    for block in rows.row(row) {
                        let gradient = &mut gradients[usize::from(block.link)];
                        *gradient = scale_add(block.values, -residual / rows.compliances[row], *gradient);
                    }
                }
            }
            for (Unknown { step, lower, upper, .. }, gradient) in qp.unknowns.iter().zip(gradients) {
                for axis in 0..3 {
                    let improved = (step[axis] - gradient[axis]).clamp(lower[axis], upper[axis]);
                    assert!((improved - step[axis]).abs() < 1e-5, "{set}: {links} links, {count} rows");
                }
            }
        }
        assert!(active_contacts > 1000);
    }
}
