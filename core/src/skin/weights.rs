//! The description of a skin's weights.

use crate::error::{Error, Result, check_count, check_finite, check_index};

/// A joint and its weight on one vertex.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Influence {
    /// Index into the skin's own list of joints.
    pub joint: u32,
    /// It need not be normalised: it is divided by the sum of the vertex's weights.
    pub weight: f32,
}

/// The influences on each vertex of a mesh, any number of them, in the host's order.
///
/// A vertex whose weights sum to zero stays at rest.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Weights {
    /// For each vertex, where its influences end.
    pub ends: Vec<usize>,
    /// The influences of all vertices, one after the other.
    pub influences: Vec<Influence>,
    /// For [`Method::Blended`](super::Method::Blended), each vertex's share of dual-quaternion
    /// skinning: Maya's `blendWeights`. Empty means 0 everywhere.
    pub dqs_shares: Vec<f32>,
}

impl Weights {
    /// The most joints that one skin can have.
    pub const MAX_JOINTS: usize = u16::MAX as usize;

    /// Adds the next vertex.
    pub fn push(&mut self, influences: impl IntoIterator<Item = Influence>) {
        self.influences.extend(influences);
        self.ends.push(self.influences.len());
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.ends.len()
    }

    /// The influences on each vertex in turn.
    pub fn vertices(&self) -> impl Iterator<Item = &[Influence]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| self.influences.get(start..end).unwrap_or_default())
    }

    /// Checks them against a skin of `joint_count` joints.
    pub fn check(&self, joint_count: usize) -> Result<()> {
        if joint_count > Self::MAX_JOINTS {
            return Err(Error::new(
                "skin",
                format!("{joint_count} joints; the limit is {}", Self::MAX_JOINTS),
            ));
        }
        if !self.ends.is_sorted() || self.ends.last().copied().unwrap_or(0) != self.influences.len() {
            return Err(Error::new("weights", "the vertices' ends must rise to the number of influences"));
        }
        for (vertex, influences) in self.vertices().enumerate() {
            for &Influence { joint, weight } in influences {
                check_index("joint", joint as usize, joint_count)
                    .map_err(|error| error.within(format!("vertex {vertex}")))?;
                if !weight.is_finite() {
                    return Err(Error::new(
                        format!("vertex {vertex}, joint {joint}"),
                        "the weight is not finite",
                    ));
                }
            }
        }
        if !self.dqs_shares.is_empty() {
            check_count("dual-quaternion shares", self.dqs_shares.len(), self.vertex_count())?;
        }
        check_finite("dual-quaternion share of vertex", &self.dqs_shares, 1)
    }
}

impl<V: IntoIterator<Item = Influence>> FromIterator<V> for Weights {
    fn from_iter<I: IntoIterator<Item = V>>(vertices: I) -> Self {
        let mut weights = Self::default();
        vertices.into_iter().for_each(|influences| weights.push(influences));
        weights
    }
}
