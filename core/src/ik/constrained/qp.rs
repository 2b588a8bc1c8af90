//! One step's quadratic programme, solved in the dual ("kernel") form.
//!
//! ```text
//! minimise  ½ Σ (step − drift)² / mobility  +  ½ Σ (row's shortfall)² / compliance
//! subject to  least ≤ step ≤ greatest
//! ```
//!
//! For multipliers `λ` the best step is `clamp(drift + mobility · Aᵀλ)`, so bounds cost no rows, and the dual
//! is concave and piecewise quadratic in `λ`. Each pass maximises the current piece exactly, signs of the
//! contact forces included, and then searches the line to that point across the pieces.

use fearless_simd::{Level, dispatch, prelude::*};

use super::reserved::Reserved;
use super::system::System;
use super::tableau::{Chunk, LANES, Tableau};
use crate::math::Vec3;

/// Two or three are usual. A step that is cut short is still within its bounds.
const MOST_PASSES: usize = 40;
/// Marks a row that is not in the tableau.
const IDLE: u16 = u16::MAX;

/// One link's part of the programme.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Unknown {
    pub mobility: Vec3,
    pub least: Vec3,
    pub greatest: Vec3,
    /// The drift going in; then the step before it is clamped.
    pub unclamped: Vec3,
    pub step: Vec3,
    /// `Aᵀ` times the change of the multipliers.
    push: Vec3,
}

#[derive(Debug, Clone)]
pub(super) struct Qp {
    pub unknowns: Vec<Unknown>,
    tableau: Tableau,
    /// The rows in the tableau, and for each row its place there.
    working: Reserved<usize>,
    places: Vec<u16>,
    /// The dual's gradient.
    shortfalls: Vec<f64>,
    /// One link's three columns of `A` over the working rows, and which chunks of them are in use.
    columns: Vec<[Chunk; 3]>,
    on_link: Reserved<(usize, Vec3)>,
    /// Where on the line a coordinate meets a bound, and how the dual's curvature changes there.
    kinks: Reserved<(f64, f64)>,
    level: Level,
}

impl Qp {
    pub fn new(links: usize, rows: usize) -> Self {
        Self {
            unknowns: vec![Unknown::default(); links],
            tableau: Tableau::new(rows),
            working: Reserved::new(rows),
            places: vec![IDLE; rows],
            shortfalls: vec![0.0; rows],
            columns: vec![Default::default(); rows.div_ceil(LANES)],
            on_link: Reserved::new(rows),
            kinks: Reserved::new(6 * links),
            level: Level::new(),
        }
    }

    /// Finds the step and the multipliers, to where no row is off by more than `tolerance`.
    pub fn solve(&mut self, system: &mut System, tolerance: f64) {
        dispatch!(self.level, simd => self.iterate(simd, system, tolerance));
    }

    #[inline(always)]
    fn iterate<S: Simd>(&mut self, simd: S, system: &mut System, tolerance: f64) {
        self.unknowns.iter_mut().for_each(|unknown| unknown.push = Vec3::zeros());
        for row in 0..system.rows() {
            self.push(system, row, system.multipliers[row]);
        }
        self.advance(1.0);
        for pass in 0..MOST_PASSES {
            let worst = self.choose_rows(system);
            if self.working.is_empty() || pass > 0 && worst <= tolerance {
                return;
            }
            self.fill_tableau(simd, system);
            self.tableau.solve(simd, system.equalities);
            let (mut slope, mut curvature) = (0.0, 0.0);
            for place in 0..self.working.len() {
                let row = self.working[place];
                let change = self.tableau.values[place] - system.multipliers[row];
                self.push(system, row, change);
                slope += change * self.shortfalls[row];
                curvature += change * change * system.compliances[row];
            }
            if !(slope > 0.0 && slope.is_finite()) {
                return;
            }
            let share = self.search_line(slope, curvature);
            for (&row, best) in self.working.iter().zip(&self.tableau.values) {
                system.multipliers[row] = (1.0 - share) * system.multipliers[row] + share * best;
            }
            self.advance(share);
        }
    }

    #[inline(always)]
    fn push(&mut self, system: &System, row: usize, change: f64) {
        if change != 0.0 {
            for block in system.row(row) {
                self.unknowns[usize::from(block.link)].push += block.values * change;
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self, share: f64) {
        for unknown in &mut self.unknowns {
            for axis in 0..3 {
                unknown.unclamped[axis] += share * unknown.mobility[axis] * unknown.push[axis];
                unknown.step[axis] =
                    clamp(unknown.unclamped[axis], unknown.least[axis], unknown.greatest[axis]);
            }
            unknown.push = Vec3::zeros();
        }
    }

    /// Takes the equalities, and the inequalities that push or are violated. Returns the worst error.
    #[inline(always)]
    fn choose_rows(&mut self, system: &System) -> f64 {
        self.working.clear();
        let mut worst = 0.0;
        for row in 0..system.rows() {
            let mut achieved = Vec3::zeros();
            for block in system.row(row) {
                achieved += block.values.component_mul(&self.unknowns[usize::from(block.link)].step);
            }
            let multiplier = system.multipliers[row];
            let shortfall = system.demands[row] - achieved.sum() - system.compliances[row] * multiplier;
            self.shortfalls[row] = shortfall;
            self.places[row] = IDLE;
            if row < system.equalities || multiplier > 0.0 || shortfall > 0.0 {
                self.places[row] = self.working.len() as u16;
                self.working.push(row);
                worst = shortfall.abs().max(worst);
            }
        }
        worst
    }

    /// `K = A · mobility · Aᵀ + compliance` over the coordinates within their bounds, and `r = shortfall + Kλ`.
    #[inline(always)]
    fn fill_tableau<S: Simd>(&mut self, simd: S, system: &System) {
        let tableau = &mut self.tableau;
        tableau.reset(self.working.len());
        for (place, &row) in self.working.iter().enumerate() {
            let (compliance, multiplier) = (system.compliances[row], system.multipliers[row]);
            *tableau.diagonal(place) = compliance;
            tableau.floors[place] = compliance;
            tableau.values[place] = self.shortfalls[row] + compliance * multiplier;
            tableau.positive[place] = multiplier > 0.0;
        }
        for (link, unknown) in self.unknowns.iter().enumerate() {
            let is_free = |axis: usize| unknown.step[axis] == unknown.unclamped[axis];
            let mobility = Vec3::from_fn(|axis, _| if is_free(axis) { unknown.mobility[axis] } else { 0.0 });
            if mobility == Vec3::zeros() {
                continue;
            }
            self.on_link.clear();
            let mut pushed = Vec3::zeros();
            for block in system.on_link(link) {
                let place = self.places[usize::from(block.row)];
                if place != IDLE {
                    let place = usize::from(place);
                    for (axis, column) in self.columns[place / LANES].iter_mut().enumerate() {
                        column.0[place % LANES] = block.values[axis];
                    }
                    pushed += block.values * system.multipliers[usize::from(block.row)];
                    self.on_link.push((place, block.values.component_mul(&mobility)));
                }
            }
            let mut done = usize::MAX;
            for (place, scaled) in self.on_link.iter() {
                tableau.values[*place] += scaled.dot(&pushed);
                if std::mem::replace(&mut done, place / LANES) == place / LANES {
                    continue;
                }
                let [x, y, z] = &self.columns[done];
                let (x, y, z) = (x.load(simd), y.load(simd), z.load(simd));
                self.columns[done] = Default::default();
                let strip = tableau.strip(done);
                for (row, scaled) in self.on_link.iter() {
                    let chunk = &mut strip[*row];
                    z.mul_add(scaled.z, y.mul_add(scaled.y, x.mul_add(scaled.x, chunk.load(simd))))
                        .store_array(&mut chunk.0);
                }
            }
        }
    }

    /// The share of the change, at most 1, at which the dual peaks. `curvature` is the compliances' part.
    #[inline(always)]
    fn search_line(&mut self, mut slope: f64, mut curvature: f64) -> f64 {
        self.kinks.clear();
        for unknown in &self.unknowns {
            for axis in 0..3 {
                let speed = unknown.mobility[axis] * unknown.push[axis];
                let (from, bend) = (unknown.unclamped[axis], speed * unknown.push[axis]);
                let (least, greatest) = (unknown.least[axis], unknown.greatest[axis]);
                let (start, end) = (unknown.step[axis], clamp(from + speed, least, greatest));
                if start == end {
                    continue;
                }
                if start == from {
                    curvature += bend;
                } else {
                    self.kinks.push(((start - from) / speed, bend));
                }
                if end != from + speed {
                    self.kinks.push(((end - from) / speed, -bend));
                }
            }
        }
        self.kinks.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut share = 0.0;
        for &(at, change) in self.kinks.iter() {
            if slope <= curvature * (at - share) {
                break;
            }
            slope -= curvature * (at - share);
            (share, curvature) = (at, curvature + change);
        }
        let peak = share + slope / curvature;
        // A full step sets the forces that should vanish to exactly zero.
        if (0.0..0.999).contains(&peak) { peak } else { 1.0 }
    }
}

/// Unlike `f64::clamp`, without a check of the bounds.
#[inline(always)]
fn clamp(value: f64, least: f64, greatest: f64) -> f64 {
    let value = if value < least { least } else { value };
    if value > greatest { greatest } else { value }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The programme is convex, so a step is the optimum if no single coordinate can improve on it.
    #[test]
    fn no_coordinate_can_improve_on_the_step() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let mut contacts_pushing = 0;
        for _ in 0..300 {
            let (links, rows) = (rng.usize(1..12), rng.usize(1..30));
            let (mut qp, mut system) = (Qp::new(links, rows), System::new(links, rows, links * rows));
            system.equalities = rng.usize(0..=rows.min(9));
            for _ in 0..rows {
                let guess = if rng.bool() { rng.f64() } else { 0.0 };
                system.add_row(rng.f64() - 0.5, 10_f64.powf(-4.0 * rng.f64()), guess);
                for link in 0..links {
                    if rng.bool() {
                        system.add_block(link, Vec3::from_fn(|_, _| rng.f64() - 0.5));
                    }
                }
            }
            for unknown in &mut qp.unknowns {
                let mut vector = || Vec3::from_fn(|_, _| rng.f64());
                (unknown.least, unknown.greatest) = (-vector(), vector());
                (unknown.mobility, unknown.unclamped) = (vector().add_scalar(0.1), vector() - vector());
            }
            let posed = qp.unknowns.clone();
            qp.solve(&mut system, 1e-11);

            let step = |link: u16| qp.unknowns[usize::from(link)].step;
            let mut gradients: Vec<_> = (posed.iter().zip(&qp.unknowns))
                .map(|(posed, solved)| (solved.step - posed.unclamped).component_div(&posed.mobility))
                .collect();
            for row in 0..rows {
                let achieved: f64 =
                    system.row(row).iter().map(|block| block.values.dot(&step(block.link))).sum();
                let shortfall = system.demands[row] - achieved;
                if row < system.equalities || shortfall > 0.0 {
                    contacts_pushing += usize::from(row >= system.equalities);
                    for block in system.row(row) {
                        gradients[usize::from(block.link)] -=
                            block.values * shortfall / system.compliances[row];
                    }
                }
            }
            for (unknown, gradient) in qp.unknowns.iter().zip(gradients) {
                let improved = (unknown.step - gradient).sup(&unknown.least).inf(&unknown.greatest);
                assert!((improved - unknown.step).amax() < 1e-5, "{links} links, {rows} rows");
            }
        }
        assert!(contacts_pushing > 1000);
    }
}
