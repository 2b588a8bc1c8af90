//! The sparse constraint matrix, which can be walked by row and by link. A link is one joint's three unknowns.

use super::reserved::Reserved;

/// Ends a link's list of blocks.
const NONE: u32 = u32::MAX;

/// The three coefficients of one row on one link.
#[derive(Debug, Clone, Copy)]
pub(super) struct Block {
    pub values: [f64; 3],
    pub link: u16,
    pub row: u16,
    /// The index of the block before this one on the same link.
    earlier: u32,
}

/// The constraints `A·step + compliance·multiplier = target`.
///
/// The rows after the equalities are inequalities, with `≥` in place of `=` and multipliers of 0 or more.
#[derive(Debug, Clone)]
pub struct Rows {
    pub(super) targets: Reserved<f64>,
    pub(super) compliances: Reserved<f64>,
    pub(super) multipliers: Reserved<f64>,
    pub(super) equalities: usize,
    /// The entries of `A`, row by row.
    blocks: Reserved<Block>,
    row_starts: Reserved<usize>,
    last_on_link: Vec<u32>,
}

impl Rows {
    /// An empty matrix, with room for this many rows and blocks.
    pub fn new(links: usize, rows: usize, blocks: usize) -> Self {
        Self {
            targets: Reserved::new(rows),
            compliances: Reserved::new(rows),
            multipliers: Reserved::new(rows),
            equalities: 0,
            blocks: Reserved::new(blocks),
            row_starts: Reserved::new(rows),
            last_on_link: vec![NONE; links],
        }
    }

    /// Removes every row.
    #[inline]
    pub fn clear(&mut self) {
        self.targets.clear();
        self.compliances.clear();
        self.multipliers.clear();
        self.blocks.clear();
        self.row_starts.clear();
        self.last_on_link.fill(NONE);
    }

    /// The number of rows.
    #[inline]
    pub fn count(&self) -> usize {
        self.targets.len()
    }

    /// Each row's Lagrange multiplier: the guess that it was added with or, after a solve, the answer.
    #[inline]
    pub fn multipliers(&self) -> &[f64] {
        &self.multipliers
    }

    /// Starts a row, which [`Self::add_block`] then fills. `multiplier` is a guess that warm-starts the solver.
    #[inline]
    pub fn add_row(&mut self, target: f64, compliance: f64, multiplier: f64) {
        self.targets.push(target);
        self.compliances.push(compliance);
        self.multipliers.push(multiplier);
        self.row_starts.push(self.blocks.len());
    }

    /// Makes the rows so far the equalities, and those that follow inequalities.
    #[inline]
    pub fn end_equalities(&mut self) {
        self.equalities = self.count();
    }

    /// Adds `values` to the last row's three coefficients on `link`.
    #[inline]
    pub fn add_block(&mut self, link: usize, values: [f64; 3]) {
        let (row, earlier) = (self.count() as u16 - 1, self.last_on_link[link]);
        match self.blocks.get_mut(earlier as usize) {
            Some(block) if block.row == row => (0..3).for_each(|axis| block.values[axis] += values[axis]),
            _ => {
                self.last_on_link[link] = self.blocks.len() as u32;
                self.blocks.push(Block { values, link: link as u16, row, earlier });
            }
        }
    }

    #[inline]
    pub(super) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub(super) fn row(&self, row: usize) -> &[Block] {
        &self.blocks[self.row_starts[row]..self.row_starts.get(row + 1).map_or(self.blocks.len(), |end| *end)]
    }

    /// A link's blocks, last row first.
    #[inline]
    pub(super) fn on_link(&self, link: usize) -> impl Iterator<Item = &Block> {
        let block = |index: u32| self.blocks.get(index as usize);
        std::iter::successors(block(self.last_on_link[link]), move |later| block(later.earlier))
    }
}
