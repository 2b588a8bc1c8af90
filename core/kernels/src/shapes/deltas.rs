//! Sparse deltas, packed to be added to one tile of packed xyz at a time.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;

use crate::simd::{FixedRow, Lanes, PREFETCH_DISTANCE, ROW, Row};

/// The vertices that receive every shape before the next ones do. A larger tile no longer fits the nearest caches,
/// and a smaller one takes more searches for each target's deltas.
pub const TILE: usize = 4096;
pub(super) const ROWS_IN_TILE: usize = 3 * TILE / ROW;
/// With fewer moved vertices per chunk than this, a list of single vertices is both faster and smaller.
const MIN_VERTICES_PER_CHUNK: f64 = 1.5;

#[derive(Debug, Clone)]
pub(super) struct Deltas {
    /// The tiles that have deltas, rising, each with where its entries end.
    tiles: Vec<(u32, u32)>,
    /// The range from the first of those tiles to the last. Most tiles lie outside it, and need no search.
    span: RangeInclusive<u32>,
    entries: Entries,
}

#[derive(Debug, Clone)]
enum Entries {
    /// The rows of the packed array that are not all zero, in units of `unit`.
    Chunks { chunks: Vec<(u16, FixedRow)>, unit: f32 },
    /// The vertices that move.
    Scattered(Vec<(u16, [f32; 3])>),
}

impl Deltas {
    pub fn new(vertices: &[u32], deltas: &[[f32; 3]]) -> Self {
        let mut moved: Vec<_> =
            vertices.iter().map(|&vertex| vertex as usize).zip(deltas.iter().copied()).collect();
        moved.sort_by_key(|&(vertex, _)| vertex);
        moved.dedup_by(|repeat, first| {
            if repeat.0 == first.0 {
                first.1 = [0, 1, 2].map(|axis| first.1[axis] + repeat.1[axis]);
            }
            repeat.0 == first.0
        });
        moved.retain(|(_, delta)| *delta != [0.0; 3]);

        let largest =
            moved.iter().flat_map(|(_, delta)| delta).fold(0.0, |largest, delta| delta.abs().max(largest));
        // The quantisation step is a power of two, so that round numbers stay exact.
        let step = (f64::from(largest) / f64::from(FixedRow::LIMIT)).log2().ceil().exp2();
        let mut rows: Vec<(usize, [i32; ROW])> = Vec::new();
        for (place, number) in moved.iter().flat_map(|&(vertex, delta)| (3 * vertex..).zip(delta)) {
            if number != 0.0 && rows.last().is_none_or(|last| last.0 != place / ROW) {
                rows.push((place / ROW, [0; ROW]));
            }
            if let Some((_, row)) = rows.last_mut().filter(|_| number != 0.0) {
                row[place % ROW] = (f64::from(number) / step).round() as i32;
            }
        }
        if (moved.len() as f64) <= MIN_VERTICES_PER_CHUNK * rows.len() as f64 {
            let (tiles, entries) = by_tile(moved.into_iter(), TILE);
            return Self::tiled(tiles, Entries::Scattered(entries));
        }
        let (tiles, chunks) =
            by_tile(rows.iter().map(|&(index, row)| (index, FixedRow::new(row))), ROWS_IN_TILE);
        Self::tiled(tiles, Entries::Chunks { chunks, unit: step as f32 / FixedRow::GAIN })
    }

    fn tiled(tiles: Vec<(u32, u32)>, entries: Entries) -> Self {
        let span = tiles.first().map_or(u32::MAX, |tile| tile.0)..=tiles.last().map_or(0, |tile| tile.0);
        Self { tiles, span, entries }
    }

    /// The number of chunks or single vertices, which measures the work of adding them.
    pub fn len(&self) -> usize {
        self.tiles.last().map_or(0, |&(_, end)| end as usize)
    }

    #[inline(always)]
    pub fn tile(&self, tile: usize) -> Option<Tile<'_>> {
        if !self.span.contains(&(tile as u32)) {
            return None;
        }
        let found = self.tiles.binary_search_by_key(&tile, |&(tile, _)| tile as usize).ok()?;
        let range = found.checked_sub(1).map_or(0, |before| self.tiles[before].1 as usize)
            ..self.tiles[found].1 as usize;
        Some(match &self.entries {
            Entries::Chunks { chunks, unit } => Tile::Chunks(&chunks[range], *unit),
            Entries::Scattered(entries) => Tile::Scattered(&entries[range]),
        })
    }
}

/// The part of some [`Deltas`] that falls on one tile.
#[derive(Clone, Copy)]
pub(super) enum Tile<'a> {
    Chunks(&'a [(u16, FixedRow)], f32),
    Scattered(&'a [(u16, [f32; 3])]),
}

impl Tile<'_> {
    /// Prefetches the first cache lines. [`Self::add`] prefetches only those further ahead.
    #[inline(always)]
    pub fn prefetch<S: Lanes>(self, simd: S) {
        let start = match self {
            Self::Chunks(chunks, _) => chunks.as_ptr().cast::<Row>(),
            Self::Scattered(entries) => entries.as_ptr().cast(),
        };
        for line in 1..=PREFETCH_DISTANCE / size_of::<Row>() {
            simd.prefetch_beyond(start.wrapping_sub(line));
        }
    }

    /// Adds `weight` times the deltas to the tile's `sums`.
    #[inline(always)]
    pub fn add<S: Lanes>(self, simd: S, weight: f32, sums: &mut [Row; ROWS_IN_TILE]) {
        match self {
            Self::Chunks(chunks, unit) => {
                let weight = simd.splat(weight * unit);
                // Each index is read one iteration early: a store whose address is unknown stalls the loads after it.
                let place = |chunk: usize| chunks.get(chunk).map_or(0, |&(index, _)| usize::from(index));
                let mut next = place(0);
                for (ordinal, (_, chunk)) in chunks.iter().enumerate() {
                    simd.prefetch_beyond(chunk);
                    let Row(sums) = &mut sums[std::mem::replace(&mut next, place(ordinal + 1))];
                    for lane in (0..ROW).step_by(S::WIDTH) {
                        let sums = &mut sums[lane..lane + S::WIDTH];
                        simd.load_fixed(chunk, lane).mul_add(weight, simd.load(sums)).store_slice(sums);
                    }
                }
            }
            Self::Scattered(entries) => {
                let sums: &mut [[f32; 3]] = bytemuck::cast_slice_mut(sums);
                for (vertex, delta) in entries {
                    sums[usize::from(*vertex)]
                        .iter_mut()
                        .zip(delta)
                        .for_each(|(sum, delta)| *sum += weight * delta);
                }
            }
        }
    }
}

type Tiled<T> = (Vec<(u32, u32)>, Vec<(u16, T)>);

/// Splits rising indices into a tile of `size` and a place in it.
fn by_tile<T>(indexed: impl ExactSizeIterator<Item = (usize, T)>, size: usize) -> Tiled<T> {
    let (mut tiles, mut entries) = (Vec::<(u32, u32)>::new(), Vec::with_capacity(indexed.len()));
    for (index, value) in indexed {
        entries.push(((index % size) as u16, value));
        let tile = (index / size) as u32;
        tiles.pop_if(|last| last.0 == tile);
        tiles.push((tile, entries.len() as u32));
    }
    (tiles, entries)
}
