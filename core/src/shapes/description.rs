//! The description of blendshapes.

use crate::error::{Error, Result, check_count, check_finite, check_index, label};

/// A named change to a mesh, driven by one weight.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shape {
    /// Sliders drive the shape by this name, which need not be unique.
    pub name: String,
    /// The weight in the stored pose.
    pub weight: f64,
    /// Usually one, at weight 1. With in-betweens the mesh is piecewise linear in the weight, through
    /// the base mesh at 0, and the outermost pieces extend without end.
    pub targets: Vec<Target>,
}

/// How a mesh differs from its base at one weight.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Target {
    /// The weight at which the deltas apply in full. Any but 0.
    pub at_weight: f64,
    /// The vertices that change, in any order. Repeats add up.
    pub vertices: Vec<u32>,
    /// One for each of `vertices`.
    pub point_deltas: Vec<[f32; 3]>,
    /// One for each of `vertices`, or none.
    pub normal_deltas: Vec<[f32; 3]>,
}

impl Shape {
    /// A shape with one target, from a delta for every vertex. `normal_deltas` may be empty.
    pub fn from_dense(
        name: impl Into<String>,
        point_deltas: &[[f32; 3]],
        normal_deltas: &[[f32; 3]],
    ) -> Self {
        let mut target = Target { at_weight: 1.0, ..Target::default() };
        for (vertex, &delta) in point_deltas.iter().enumerate() {
            let normal_delta = normal_deltas.get(vertex).copied();
            if delta != [0.0; 3] || normal_delta.is_some_and(|delta| delta != [0.0; 3]) {
                target.vertices.push(vertex as u32);
                target.point_deltas.push(delta);
                target.normal_deltas.extend(normal_delta);
            }
        }
        Self { name: name.into(), weight: 0.0, targets: vec![target] }
    }
}

impl Target {
    /// Checks it against a mesh of `vertex_count` vertices.
    pub fn check(&self, vertex_count: usize) -> Result<()> {
        if self.at_weight == 0.0 || !self.at_weight.is_finite() {
            return Err(Error::new("weight", format!("must be finite and not 0, but is {}", self.at_weight)));
        }
        check_count("point deltas", self.point_deltas.len(), self.vertices.len())?;
        if !self.normal_deltas.is_empty() {
            check_count("normal deltas", self.normal_deltas.len(), self.vertices.len())?;
        }
        check_finite("point delta", self.point_deltas.as_flattened(), 3)?;
        check_finite("normal delta", self.normal_deltas.as_flattened(), 3)?;
        self.vertices.iter().try_for_each(|&vertex| check_index("vertex", vertex as usize, vertex_count))
    }
}

/// Checks the shapes of a mesh that has `vertex_count` vertices.
pub(crate) fn check_shapes(shapes: &[Shape], vertex_count: usize) -> Result<()> {
    if u32::try_from(vertex_count).is_err() {
        return Err(Error::new("shapes", format!("{vertex_count} vertices; the limit is {}", u32::MAX)));
    }
    for (index, shape) in shapes.iter().enumerate() {
        let place = || label("shape", index, &shape.name);
        for (ordinal, target) in shape.targets.iter().enumerate() {
            target
                .check(vertex_count)
                .map_err(|error| error.within(format!("{}, target {ordinal}", place())))?;
        }
        let mut weights: Vec<_> = shape.targets.iter().map(|target| target.at_weight).collect();
        weights.sort_by(f64::total_cmp);
        if let Some(pair) = weights.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::new(place(), format!("two targets are at weight {}", pair[0])));
        }
    }
    Ok(())
}
