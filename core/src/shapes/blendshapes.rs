//! The compiled shapes. Each frame turns the shapes' weights into a list of targets to add.

use myoform_kernels::Vertices;
use myoform_kernels::shapes::{self as kernel, PackedTarget};

use super::description::{Shape, check_shapes};
use crate::backend::Backend;
use crate::error::{Error, Result, check_count};
use crate::vertices::{check_len, check_range};

/// The [`Shape`]s of one mesh, checked and packed. It holds no base points: they come with each call.
#[derive(Debug, Clone)]
pub struct Blendshapes {
    targets: Vec<PackedTarget>,
    /// For each shape, its keys by rising weight, the base among them.
    keys: Vec<Vec<Key>>,
    vertex_count: usize,
}

#[derive(Debug, Clone, Copy)]
struct Key {
    at_weight: f64,
    /// `None` is the base mesh.
    target: Option<usize>,
}

/// Working memory for one [`Blendshapes`].
#[derive(Debug, Clone, Default)]
pub struct Scratch {
    /// Room for the index and weight of every target.
    active: Vec<(usize, f32)>,
    /// How many of those the last pose filled.
    active_count: usize,
}

/// [`Blendshapes`] with their weights, ready for any range of the vertices on any thread.
#[derive(Debug, Clone, Copy)]
pub struct Posed<'a> {
    shapes: &'a Blendshapes,
    active: &'a [(usize, f32)],
}

impl Blendshapes {
    /// Packs `shapes` for a mesh of `vertex_count` vertices.
    pub fn new(shapes: &[Shape], vertex_count: usize) -> Result<Self> {
        check_shapes(shapes, vertex_count).map(|()| Self::pack(shapes, vertex_count))
    }

    /// [`Self::new`], for shapes that have been checked.
    pub(crate) fn pack(shapes: &[Shape], vertex_count: usize) -> Self {
        let mut packed = Self { targets: Vec::new(), keys: Vec::with_capacity(shapes.len()), vertex_count };
        for shape in shapes {
            let mut keys = vec![Key { at_weight: 0.0, target: None }];
            for target in &shape.targets {
                keys.push(Key { at_weight: target.at_weight, target: Some(packed.targets.len()) });
                packed.targets.push(PackedTarget::new(
                    &target.vertices,
                    &target.point_deltas,
                    &target.normal_deltas,
                ));
            }
            keys.sort_by(|a, b| a.at_weight.total_cmp(&b.at_weight));
            packed.keys.push(keys);
        }
        packed
    }

    /// Memory for [`Self::deform`].
    pub fn scratch(&self) -> Scratch {
        Scratch { active: vec![(0, 0.0); self.targets.len()], active_count: 0 }
    }

    /// Adds the shapes to `vertices`, with one weight each. Weights are signed and never clamped.
    ///
    /// Shapes at weight 0 cost nothing. Allocates nothing. On an error the output is untouched.
    pub fn deform(
        &self,
        weights: &[f64],
        vertices: Vertices,
        scratch: &mut Scratch,
        backend: &Backend,
    ) -> Result<()> {
        check_len(&vertices, self.vertex_count)?;
        self.pose(weights, scratch)?.deform(0, vertices, backend)
    }

    /// The part of [`Self::deform`] that does not depend on the vertices.
    pub fn pose<'a>(&'a self, weights: &[f64], scratch: &'a mut Scratch) -> Result<Posed<'a>> {
        check_count("shape weights", weights.len(), self.keys.len())?;
        check_count("targets of the shapes' scratch", scratch.active.len(), self.targets.len())?;
        scratch.active_count = self.find_active(weights, &mut scratch.active)?;
        Ok(self.posed(scratch))
    }

    /// What the last call of [`Self::pose`] with this scratch returned.
    pub(crate) fn posed<'a>(&'a self, scratch: &'a Scratch) -> Posed<'a> {
        Posed { shapes: self, active: &scratch.active[..scratch.active_count] }
    }

    fn find_active(&self, weights: &[f64], active: &mut [(usize, f32)]) -> Result<usize> {
        let mut count = 0;
        for (shape, &weight) in weights.iter().enumerate().filter(|&(_, &weight)| weight != 0.0) {
            let keys = &self.keys[shape];
            if keys.len() < 2 {
                continue;
            }
            let piece = keys[1..keys.len() - 1].partition_point(|key| key.at_weight <= weight);
            let (low, high) = (keys[piece], keys[piece + 1]);
            let width = high.at_weight - low.at_weight;
            for (key, factor) in
                [(low, (high.at_weight - weight) / width), (high, (weight - low.at_weight) / width)]
            {
                let (Some(target), factor) = (key.target, factor as f32) else { continue };
                if !factor.is_finite() {
                    return Err(Error::new(format!("weight of shape {shape}"), "is not finite"));
                }
                active[count] = (target, factor);
                count += usize::from(factor != 0.0);
            }
        }
        Ok(count)
    }
}

impl Posed<'_> {
    /// The targets that are added, each with its factor. They count through the shapes' targets in order.
    pub fn active_targets(&self) -> &[(usize, f32)] {
        self.active
    }

    /// Whether a target changes the tile of [`kernel::TILE`] vertices that holds `vertex`.
    pub(crate) fn touches(&self, vertex: usize) -> bool {
        kernel::touches(&self.shapes.targets, self.active, vertex)
    }

    /// Adds the shapes to the vertices from `first` on. A vertex gets the same bits in any range.
    pub fn deform(&self, first: usize, vertices: Vertices, backend: &Backend) -> Result<()> {
        check_range(&vertices, first, self.shapes.vertex_count)?;
        kernel::add(&self.shapes.targets, self.active, first, vertices, backend);
        Ok(())
    }
}

/// Fills `indices` with those of the weights of largest magnitude, largest first, and leaves out zeros.
/// Returns how many it found. Of equal weights the earlier wins.
pub fn largest_weights(weights: &[f64], indices: &mut [u32]) -> usize {
    let mut found = 0;
    for (index, weight) in weights.iter().enumerate().filter(|&(_, &weight)| weight != 0.0) {
        let stays_ahead = |&other: &u32| weights[other as usize].abs() >= weight.abs();
        if found < indices.len() || indices.last().is_some_and(|last| !stays_ahead(last)) {
            let rank = indices[..found].partition_point(stays_ahead);
            found = indices.len().min(found + 1);
            indices.copy_within(rank..found - 1, rank + 1);
            indices[rank] = index as u32;
        }
    }
    found
}
