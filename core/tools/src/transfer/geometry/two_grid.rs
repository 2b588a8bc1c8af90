//! A quick solve of a Laplacian's system, for smooth results that need not be exact.
//!
//! A large system is factorised only over groups of neighbours, which costs a tenth as much. Gauss-Seidel sweeps then
//! remove the steps between the groups: two-grid cycles with plain aggregation (Braess 1995).

use myoform_core::error::Result;

use super::laplacian::{Laplacian, Solver, add_scaled};

/// Up to this many unknowns are solved for exactly.
const EXACT: usize = 5000;
/// The sweeps after each solve over the groups.
const CYCLES: [usize; 2] = [3, 4];
/// A neighbour joins a group if its link has this fraction of the mean weight around the group's first vertex.
const STRONG: f64 = 0.3;
const NONE: u32 = u32::MAX;

pub enum TwoGrid {
    Exact(Solver),
    Grouped {
        fine: Laplacian,
        /// Each free vertex, its group, and its entry of the diagonal.
        unknowns: Vec<(u32, u32, f32)>,
        group_count: usize,
        coarse: Solver,
    },
}

impl TwoGrid {
    /// As [`Laplacian::factorise`].
    pub fn new(fine: Laplacian, free: &[(u32, f64)]) -> Result<Self> {
        if free.len() <= EXACT {
            return fine.factorise(free).map(Self::Exact);
        }
        let (mut groups, mut is_left) = (vec![NONE; fine.vertex_count()], vec![false; fine.vertex_count()]);
        free.iter().for_each(|&(vertex, _)| is_left[vertex as usize] = true);
        let mut sizes: Vec<f32> = Vec::new();
        // First whole neighbourhoods become groups, and then what lies between them joins one.
        for is_first_pass in [true, false] {
            for vertex in free.iter().map(|&(vertex, _)| vertex as usize) {
                if !is_left[vertex] {
                    continue;
                }
                let least = (STRONG * fine.degree(vertex) / fine.around(vertex).len() as f64) as f32;
                let strong =
                    || fine.around(vertex).iter().filter(|link| link.1 >= least).map(|link| link.0 as usize);
                let taken = strong().map(|other| groups[other]).find(|&group| group != NONE);
                if is_first_pass && taken.is_some() {
                    continue;
                }
                sizes.extend(taken.is_none().then_some(0.0));
                let group = taken.unwrap_or(sizes.len() as u32 - 1);
                for member in strong().filter(|_| is_first_pass).chain([vertex]) {
                    if std::mem::take(&mut is_left[member]) {
                        groups[member] = group;
                        sizes[group as usize] += 1.0;
                    }
                }
            }
        }
        let (mut links, mut screenings) =
            (Vec::new(), Vec::from_iter((0..sizes.len() as u32).map(|group| (group, 0.0))));
        let mut unknowns = Vec::with_capacity(free.len());
        for &(vertex, screening) in free {
            let own = groups[vertex as usize];
            screenings[own as usize].1 += screening;
            for &(other, weight) in fine.around(vertex as usize) {
                match groups[other as usize] {
                    NONE => screenings[own as usize].1 += f64::from(weight),
                    // The whole difference between two groups falls on one edge, where it would spread over their width.
                    group if group < own => links.push((
                        [own, group],
                        weight / sizes[own as usize].midpoint(sizes[group as usize]).sqrt(),
                    )),
                    _ => {}
                }
            }
            unknowns.push((vertex, own, (fine.degree(vertex as usize) + screening) as f32));
        }
        let coarse = Laplacian::new(sizes.len(), &links).factorise(&screenings)?;
        Ok(Self::Grouped { fine, unknowns, group_count: sizes.len(), coarse })
    }

    /// As [`Solver::solve`]. The free vertices' `values` must be 0.
    pub fn solve<const N: usize>(&self, right: &[[f32; N]], values: &mut [[f32; N]]) {
        let (fine, unknowns, group_count, coarse) = match self {
            Self::Exact(solver) => return solver.solve(right, values),
            Self::Grouped { fine, unknowns, group_count, coarse } => (fine, unknowns, *group_count, coarse),
        };
        let pull = |vertex: u32, values: &[[f32; N]]| {
            let mut sum = right[vertex as usize];
            for &(other, weight) in fine.around(vertex as usize) {
                add_scaled(&mut sum, &values[other as usize], weight);
            }
            sum
        };
        for sweeps in CYCLES {
            let [mut residuals, mut changes] = [(); 2].map(|()| vec![[0.0; N]; group_count]);
            for &(vertex, group, diagonal) in unknowns {
                let mut residual = pull(vertex, values);
                add_scaled(&mut residual, &values[vertex as usize], -diagonal);
                add_scaled(&mut residuals[group as usize], &residual, 1.0);
            }
            coarse.solve(&residuals, &mut changes);
            for &(vertex, group, _) in unknowns {
                add_scaled(&mut values[vertex as usize], &changes[group as usize], 1.0);
            }
            for _ in 0..sweeps {
                for &(vertex, _, diagonal) in unknowns {
                    let mut row = [0.0; N];
                    add_scaled(&mut row, &pull(vertex, values), diagonal.recip());
                    values[vertex as usize] = row;
                }
            }
        }
    }
}
