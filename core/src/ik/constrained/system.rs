//! The linearised goals and contacts of one step, as sparse rows over the links' coordinates.

use super::kinematics::{Kinematics, Link, WORLD};
use super::reserved::Reserved;
use crate::math::{Mat3, Vec3};

/// Ends a link's list of blocks.
const NONE: u32 = u32::MAX;

/// The three coefficients of one row on one link.
#[derive(Debug, Clone, Copy)]
pub(super) struct Block {
    pub values: Vec3,
    pub link: u16,
    pub row: u16,
    /// The block before this one on the same link.
    earlier: u32,
}

/// Rows `A·step + compliance·multiplier = demand`. After the equalities, `≥`, with multipliers of 0 or more.
#[derive(Debug, Clone)]
pub(super) struct System {
    pub demands: Reserved<f64>,
    pub compliances: Reserved<f64>,
    /// They come in as a guess, and leave the solver as the answer.
    pub multipliers: Reserved<f64>,
    pub equalities: usize,
    /// Row by row.
    blocks: Reserved<Block>,
    row_starts: Reserved<usize>,
    last_on_link: Vec<u32>,
    /// For each link, `Σ lever · forceᵀ` over the forces that the guessed multipliers stand for.
    loads: Vec<Mat3>,
}

impl System {
    pub fn new(links: usize, rows: usize, blocks: usize) -> Self {
        Self {
            demands: Reserved::new(rows),
            compliances: Reserved::new(rows),
            multipliers: Reserved::new(rows),
            equalities: 0,
            blocks: Reserved::new(blocks),
            row_starts: Reserved::new(rows),
            last_on_link: vec![NONE; links],
            loads: vec![Mat3::zeros(); links],
        }
    }

    pub fn clear(&mut self) {
        self.demands.clear();
        self.compliances.clear();
        self.multipliers.clear();
        self.blocks.clear();
        self.row_starts.clear();
        self.last_on_link.fill(NONE);
        self.loads.fill(Mat3::zeros());
    }

    pub fn rows(&self) -> usize {
        self.demands.len()
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[Block] {
        &self.blocks[self.row_starts[row]..self.row_starts.get(row + 1).map_or(self.blocks.len(), |end| *end)]
    }

    /// A link's blocks, last row first.
    #[inline]
    pub fn on_link(&self, link: usize) -> impl Iterator<Item = &Block> {
        let block = |index: u32| self.blocks.get(index as usize);
        std::iter::successors(block(self.last_on_link[link]), move |later| block(later.earlier))
    }

    /// Starts a row, to which the other `add` methods then contribute.
    pub fn add_row(&mut self, demand: f64, compliance: f64, multiplier: f64) {
        self.demands.push(demand);
        self.compliances.push(compliance);
        self.multipliers.push(multiplier);
        self.row_starts.push(self.blocks.len());
    }

    #[inline]
    pub fn add_block(&mut self, link: usize, values: Vec3) {
        let (row, earlier) = (self.rows() as u16 - 1, self.last_on_link[link]);
        match self.blocks.get_mut(earlier as usize) {
            Some(block) if block.row == row => block.values += values,
            _ => {
                self.last_on_link[link] = self.blocks.len() as u32;
                self.blocks.push(Block { values, link: link as u16, row, earlier });
            }
        }
    }

    /// Adds the motion of a point on a link, along `direction`.
    pub fn add_motion(&mut self, kinematics: &Kinematics, point: (usize, Vec3), direction: &Vec3) {
        self.add_separation(kinematics, [point, (WORLD, point.1)], direction);
    }

    /// Adds the motion of one point away from another, along `direction`.
    pub fn add_separation(&mut self, kinematics: &Kinematics, points: [(usize, Vec3); 2], direction: &Vec3) {
        let multiplier = self.multipliers[self.rows() - 1];
        let [(mut first, first_point), (mut second, second_point)] = points;
        // What moves both points leaves their distance alone.
        while first != second {
            let (index, point, direction) = match first > second {
                true => (&mut first, &first_point, *direction),
                false => (&mut second, &second_point, -direction),
            };
            let link = &kinematics.links[*index];
            let lever = point - link.frame.translation;
            self.add_block(*index, link.axes.tr_mul(&link.moment(&lever, &direction)));
            if multiplier != 0.0 {
                self.loads[*index] += lever * (direction * multiplier).transpose();
            }
            *index = link.parent;
        }
    }

    /// Adds the turn of a link about `direction`.
    pub fn add_turn(&mut self, kinematics: &Kinematics, mut index: usize, direction: &Vec3) {
        while index != WORLD {
            let link = &kinematics.links[index];
            if !link.slides {
                self.add_block(index, link.axes.tr_mul(direction));
            }
            index = link.parent;
        }
    }

    /// For each coordinate of a link, the size of its column in the Hessian of the rows' forces.
    ///
    /// Gauss-Newton leaves this term out, and overshoots wherever a goal or a contact pulls hard.
    pub fn curvature(&self, index: usize, link: &Link) -> Vec3 {
        if link.slides {
            return Vec3::zeros();
        }
        let load = &self.loads[index];
        let columns = load * link.axes - link.axes * load.trace();
        Vec3::from_fn(|axis, _| columns.column(axis).norm())
    }
}

impl Link {
    /// What a force at the end of `lever` exerts on the link's axes.
    #[inline]
    fn moment(&self, lever: &Vec3, force: &Vec3) -> Vec3 {
        match (self.slides, self.sheared) {
            (true, _) => *force,
            (false, false) => lever.cross(force),
            // A frame F of unit volume moves the point by F (F⁻¹axis × F⁻¹lever) = F Fᵀ (axis × lever).
            (false, true) => lever.cross(&(self.frame.linear * self.frame.linear.tr_mul(force))),
        }
    }
}
