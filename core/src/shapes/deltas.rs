//! Sparse deltas, packed to be added to packed xyz.

use fearless_simd::prelude::*;

use crate::simd::{Lanes, ROW, Row};

/// Below this many moved vertices per chunk, vertex by vertex is both faster and smaller.
const FEWEST_VERTICES_PER_CHUNK: f64 = 1.5;

#[derive(Debug, Clone)]
pub(super) enum Deltas {
    /// The sixteen-number chunks of the packed array that are not all zero, in rising order.
    Chunks { indices: Vec<u32>, chunks: Vec<Row> },
    /// The vertices that move, in rising order.
    Scattered { vertices: Vec<u32>, deltas: Vec<[f32; 3]> },
}

impl Deltas {
    pub fn new(vertices: &[u32], deltas: &[[f32; 3]]) -> Self {
        let moved =
            vertices.iter().copied().zip(deltas.iter().copied()).filter(|(_, delta)| *delta != [0.0; 3]);
        let mut moved: Vec<_> = moved.collect();
        moved.sort_by_key(|&(vertex, _)| vertex);

        let (mut indices, mut chunks) = (Vec::new(), Vec::<Row>::new());
        for &(vertex, delta) in &moved {
            for (place, number) in (3 * vertex as usize..).zip(delta).filter(|&(_, number)| number != 0.0) {
                let index = (place / ROW) as u32;
                // A repeated vertex may step back across the boundary of a chunk.
                let slot = indices.len() - indices.iter().rev().take_while(|&&other| other >= index).count();
                if indices.get(slot) != Some(&index) {
                    indices.insert(slot, index);
                    chunks.insert(slot, Row::default());
                }
                chunks[slot].0[place % ROW] += number;
            }
        }
        if (moved.len() as f64) < FEWEST_VERTICES_PER_CHUNK * chunks.len() as f64 {
            let (vertices, deltas) = moved.into_iter().unzip();
            return Self::Scattered { vertices, deltas };
        }
        indices.shrink_to_fit();
        chunks.shrink_to_fit();
        Self::Chunks { indices, chunks }
    }

    /// The number of steps that adding takes.
    pub fn len(&self) -> usize {
        match self {
            Self::Chunks { indices, .. } => indices.len(),
            Self::Scattered { vertices, .. } => vertices.len(),
        }
    }

    /// Adds `weight` times the deltas to `values`, the vertices from `first` on: a multiple of [`ROW`].
    #[inline(always)]
    pub fn add<S: Lanes>(&self, simd: S, weight: f32, first: usize, values: &mut [[f32; 3]]) {
        match self {
            Self::Chunks { indices, chunks } => {
                let first_chunk = 3 * first / ROW;
                let start = indices.partition_point(|&index| (index as usize) < first_chunk);
                let (sums, tail) = values.as_flattened_mut().as_chunks_mut::<ROW>();
                for (&index, Row(chunk)) in indices[start..].iter().zip(&chunks[start..]) {
                    let index = index as usize - first_chunk;
                    let Some(sums) = sums.get_mut(index) else {
                        if index == sums.len() {
                            tail.iter_mut().zip(chunk).for_each(|(sum, delta)| *sum += weight * delta);
                        }
                        break;
                    };
                    for part in 0..ROW / S::WIDTH {
                        let sums = &mut sums[part * S::WIDTH..][..S::WIDTH];
                        simd.load(&chunk[part * S::WIDTH..])
                            .mul_add(weight, simd.load(sums))
                            .store_slice(sums);
                    }
                }
            }
            Self::Scattered { vertices, deltas } => {
                let start = vertices.partition_point(|&vertex| (vertex as usize) < first);
                for (&vertex, delta) in vertices[start..].iter().zip(&deltas[start..]) {
                    let Some(value) = values.get_mut(vertex as usize - first) else { break };
                    value.iter_mut().zip(delta).for_each(|(sum, delta)| *sum += weight * delta);
                }
            }
        }
    }
}
