//! The Jacobian of the goals and contacts, as sparse rows over the links' coordinates.

use myoform_kernels::qp::Rows;

use super::kinematics::{Kinematics, Link, WORLD};
use crate::math::{Mat3, Vec3};

#[derive(Debug, Clone)]
pub(super) struct Jacobian {
    pub rows: Rows,
    /// For each link, `Σ lever · forceᵀ` over the forces that the warm-start multipliers stand for.
    loads: Vec<Mat3>,
}

impl Jacobian {
    pub fn new(links: usize, rows: usize, blocks: usize) -> Self {
        Self { rows: Rows::new(links, rows, blocks), loads: vec![Mat3::zeros(); links] }
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.loads.fill(Mat3::zeros());
    }

    /// Adds to the last row the motion of a point on a link, along `direction`.
    pub fn add_motion(&mut self, kinematics: &Kinematics, point: (usize, Vec3), direction: &Vec3) {
        self.add_separation(kinematics, [point, (WORLD, point.1)], direction);
    }

    /// Adds to the last row the motion of one point away from another, along `direction`.
    pub fn add_separation(&mut self, kinematics: &Kinematics, points: [(usize, Vec3); 2], direction: &Vec3) {
        let multiplier = self.rows.multipliers()[self.rows.count() - 1];
        let [(mut first, first_point), (mut second, second_point)] = points;
        // Links above both points move them together, so the walk stops at their common ancestor.
        while first != second {
            let (index, point, direction) = match first > second {
                true => (&mut first, &first_point, *direction),
                false => (&mut second, &second_point, -direction),
            };
            let link = &kinematics.links[*index];
            let lever = point - link.frame.translation;
            self.rows.add_block(*index, link.axes.tr_mul(&link.moment(&lever, &direction)).into());
            if multiplier != 0.0 {
                self.loads[*index] += lever * (direction * multiplier).transpose();
            }
            *index = link.parent;
        }
    }

    /// Adds to the last row the rotation of a link about `direction`.
    pub fn add_turn(&mut self, kinematics: &Kinematics, mut index: usize, direction: &Vec3) {
        while index != WORLD {
            let link = &kinematics.links[index];
            if !link.slides {
                self.rows.add_block(index, link.axes.tr_mul(direction).into());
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
    /// The generalised force on the link of a force at the end of `lever`: a torque, or the force itself if it slides.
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
