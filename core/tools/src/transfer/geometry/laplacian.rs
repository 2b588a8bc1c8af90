//! Solves `(L + S) x = b` for many right-hand sides at once, where `L` is a graph's Laplacian and `S` is diagonal.
//!
//! The factor is LDLᵀ in approximate minimum degree order, made in double precision. It is applied in single
//! precision to a row of right-hand sides, which the compiler turns into SIMD.

use myoform_core::error::{Error, Result};

/// Smaller entries of the factor are dropped: they change nothing, and their products are slow subnormal numbers.
const NEGLIGIBLE: f64 = 1e-10;
const FIXED: usize = usize::MAX;

/// Two vertices, and the positive weight of the squared difference between their values.
pub type Link = ([u32; 2], f32);

/// A weighted graph.
pub struct Laplacian {
    starts: Vec<usize>,
    neighbours: Vec<(u32, f32)>,
}

/// `sum += factor · row`
#[inline(always)]
pub fn add_scaled<const N: usize>(sum: &mut [f32; N], row: &[f32; N], factor: f32) {
    for lane in 0..N {
        sum[lane] += factor * row[lane];
    }
}

impl Laplacian {
    /// Repeated links add up.
    pub fn new(vertex_count: usize, links: &[Link]) -> Self {
        let mut ends = vec![0; vertex_count + 1];
        links.iter().flat_map(|link| link.0).for_each(|vertex| ends[vertex as usize + 1] += 1);
        (0..vertex_count).for_each(|vertex| ends[vertex + 1] += ends[vertex]);
        let mut listed = vec![(0, 0.0); 2 * links.len()];
        for &([a, b], weight) in links {
            for (from, to) in [(a, b), (b, a)] {
                listed[ends[from as usize]] = (to, weight);
                ends[from as usize] += 1;
            }
        }
        let mut graph = Self { starts: vec![0], neighbours: Vec::with_capacity(listed.len()) };
        let (mut start, mut places) = (0, vec![FIXED; vertex_count]);
        for (vertex, &end) in ends[..vertex_count].iter().enumerate() {
            for &(other, weight) in &listed[start..end] {
                let place = &mut places[other as usize];
                if (graph.starts[vertex]..FIXED).contains(place) {
                    graph.neighbours[*place].1 += weight;
                } else {
                    *place = graph.neighbours.len();
                    graph.neighbours.push((other, weight));
                }
            }
            graph.starts.push(graph.neighbours.len());
            start = end;
        }
        graph
    }

    pub fn vertex_count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn around(&self, vertex: usize) -> &[(u32, f32)] {
        &self.neighbours[self.starts[vertex]..self.starts[vertex + 1]]
    }

    /// The sum of the weights around a vertex.
    pub fn degree(&self, vertex: usize) -> f64 {
        self.around(vertex).iter().map(|&(_, weight)| f64::from(weight)).sum()
    }

    /// Factorises the system in which the `free` vertices are unknown, each with its entry of `S`. Every connected
    /// set of them needs a positive entry, or a neighbour that is not free.
    pub fn factorise(&self, free: &[(u32, f64)]) -> Result<Solver> {
        let (count, mut places) = (free.len(), vec![FIXED; self.vertex_count()]);
        if count == 0 {
            return Ok(Solver::default());
        }
        let singular =
            || Error::new("surface", "its equations cannot be solved; its coordinates may be extreme");
        free.iter().enumerate().for_each(|(place, &(vertex, _))| places[vertex as usize] = place);
        let (mut starts, mut rows) = (vec![0], Vec::new());
        for (place, &(vertex, _)) in free.iter().enumerate() {
            let others = self.around(vertex as usize).iter().map(|&(other, _)| places[other as usize]);
            rows.extend(others.filter(|&other| other != FIXED).chain([place]));
            rows[starts[place]..].sort_unstable();
            starts.push(rows.len());
        }
        let (order, ..) =
            amd::order(count, &starts, &rows, &amd::Control::default()).map_err(|_| singular())?;
        order.iter().enumerate().for_each(|(place, &listed)| places[free[listed].0 as usize] = place);

        let mut solver = Solver { starts: vec![0], ..Solver::default() };
        let (mut starts, mut rows, mut values) = (vec![0], Vec::new(), Vec::new());
        for (column, (vertex, screening)) in order.iter().map(|&listed| free[listed]).enumerate() {
            for &(other, weight) in self.around(vertex as usize) {
                match places[other as usize] {
                    FIXED => solver.borders.push((column as u32, other, weight)),
                    row if row < column => {
                        rows.push(row as u32);
                        values.push(-f64::from(weight));
                    }
                    _ => {}
                }
            }
            rows.push(column as u32);
            values.push(self.degree(vertex as usize) + screening);
            starts.push(rows.len() as u32);
            solver.vertices.push(vertex);
        }
        solver.factorise(&starts, &rows, &values).ok_or_else(singular)?;
        Ok(solver)
    }
}

/// A factorised system.
#[derive(Default)]
pub struct Solver {
    /// The vertex of each unknown.
    vertices: Vec<u32>,
    /// An unknown, a fixed vertex beside it, and the weight between them.
    borders: Vec<(u32, u32, f32)>,
    /// The columns of the factor, below its diagonal.
    starts: Vec<usize>,
    entries: Vec<(u32, f32)>,
    inverse_diagonal: Vec<f32>,
}

impl Solver {
    /// Takes the upper triangle, column by column.
    fn factorise(&mut self, starts: &[u32], rows: &[u32], values: &[f64]) -> Option<()> {
        let count = self.vertices.len();
        let (mut work, mut sizes, mut tree) = (vec![0; 3 * count], vec![0; count], vec![None; count]);
        let total = ldl::etree(count as u32, starts, rows, &mut work, &mut sizes, &mut tree).ok()? as usize;
        let (mut ends, mut indices, mut factor) = (vec![0; count + 1], vec![0; total], vec![0.0; total]);
        let [mut diagonal, mut inverse, mut scratch] = [(); 3].map(|()| vec![0.0; count]);
        let positive = ldl::factor(
            count as u32,
            starts,
            rows,
            values,
            &mut ends,
            &mut indices,
            &mut factor,
            &mut diagonal,
            &mut inverse,
            &sizes,
            &tree,
            &mut vec![ldl::Marker::Unused; count],
            &mut work,
            &mut scratch,
        );
        self.entries.reserve(total);
        for column in ends.windows(2) {
            let kept = (column[0] as usize..column[1] as usize).filter(|&at| factor[at].abs() > NEGLIGIBLE);
            self.entries.extend(kept.map(|at| (indices[at], factor[at] as f32)));
            self.starts.push(self.entries.len());
        }
        self.inverse_diagonal = inverse.into_iter().map(|inverse| inverse as f32).collect();
        (positive == Ok(count as u32)).then_some(())
    }

    /// Both lists have a row for each vertex. It reads the fixed vertices' `values`, and writes the free ones'.
    #[inline(always)]
    pub fn solve<const N: usize>(&self, right: &[[f32; N]], values: &mut [[f32; N]]) {
        let mut rows: Vec<_> = self.vertices.iter().map(|&vertex| right[vertex as usize]).collect();
        for &(row, vertex, weight) in &self.borders {
            add_scaled(&mut rows[row as usize], &values[vertex as usize], weight);
        }
        let column = |at: usize| &self.entries[self.starts[at]..self.starts[at + 1]];
        for at in 0..rows.len() {
            let own = rows[at];
            if own != [0.0; N] {
                for &(row, entry) in column(at) {
                    add_scaled(&mut rows[row as usize], &own, -entry);
                }
            }
        }
        for at in (0..rows.len()).rev() {
            let mut own = [0.0; N];
            add_scaled(&mut own, &rows[at], self.inverse_diagonal[at]);
            for &(row, entry) in column(at) {
                add_scaled(&mut own, &rows[row as usize], -entry);
            }
            (rows[at], values[self.vertices[at] as usize]) = (own, own);
        }
    }
}
