//! The report of how a face was joined to a mesh.

use std::fmt::{self, Display};

use myoform_core::error::label;
use myoform_core::math::{Mat3, Vec3};

/// How a face was found on one mesh of its character: its point `p` is the mesh's `scale · axes · p + offset`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Joined {
    /// The character's mesh.
    pub mesh: usize,
    /// That mesh's name.
    pub name: String,
    /// For each vertex of the mesh, the face's vertex that it corresponds to, if any.
    pub vertex_map: Vec<Option<u32>>,
    /// How many of its vertices the face covers.
    pub matched: usize,
    /// The length of one of the face's units, in the mesh's units.
    pub scale: f64,
    /// A rotation by right angles.
    pub axes: Mat3,
    /// The translation, in the mesh's units.
    pub offset: Vec3,
    /// The largest distance between a vertex and its counterpart, in the mesh's units.
    pub worst_distance: f64,
    /// How many of the mesh's shapes moved the covered vertices already, and gave way to the face's.
    pub replaced: usize,
}

impl Display for Joined {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let axes = [0, 1, 2].map(|row| {
            let row = self.axes.row(row).transpose();
            format!("{}{}", if row.sum() < 0.0 { "-" } else { "" }, ["x", "y", "z"][row.iamax()])
        });
        // Rounding hides the digits that are only the fit's noise. Adding 0 turns −0 into 0.
        let rounded = |number: f64, step: f64| ((number / step).round() * step + 0.0) as f32;
        let scale = rounded(self.scale, 10_f64.powf(self.scale.log10().floor() - 4.0));
        let [x, y, z] = [0, 1, 2].map(|axis| rounded(self.offset[axis], 1e-4));
        write!(
            formatter,
            "{}: {} of {} vertices, scale {scale}, axes ({}), offset ({x}, {y}, {z}), worst distance {:.1e}",
            label("mesh", self.mesh, &self.name),
            self.matched,
            self.vertex_map.len(),
            axes.join(", "),
            self.worst_distance,
        )?;
        if self.replaced > 0 {
            write!(formatter, ", shapes replaced: {}", self.replaced)?;
        }
        Ok(())
    }
}
