//! Polygons and texture coordinates.

use crate::error::{Error, Result, check_count, check_finite, check_index};

/// Polygons, counter-clockwise from outside.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Faces {
    /// The number of corners of each face.
    pub sizes: Vec<u32>,
    /// The vertex at each corner, face after face.
    pub corners: Vec<u32>,
}

/// Texture coordinates, with v pointing up.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Uvs {
    /// The distinct coordinates.
    pub values: Vec<[f32; 2]>,
    /// An index into `values` for each of [`Faces::corners`].
    pub corners: Vec<u32>,
}

impl Faces {
    /// Adds a face.
    pub fn push(&mut self, vertices: impl IntoIterator<Item = u32>) {
        let before = self.corners.len();
        self.corners.extend(vertices);
        self.sizes.push((self.corners.len() - before) as u32);
    }

    /// A list with an entry for each corner, reversed face by face: that of the faces turned over.
    pub fn reversed(&self, corners: &[u32]) -> Vec<u32> {
        self.ranges().flat_map(|face| corners[face].iter().rev()).copied().collect()
    }

    /// The range of corners of each face.
    pub fn ranges(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.sizes.iter().scan(0, |end, &size| {
            *end += size as usize;
            Some(*end - size as usize..*end)
        })
    }
}

impl Uvs {
    pub(crate) fn check(&self, faces: &Faces) -> Result<()> {
        check_count("corners with a UV", self.corners.len(), faces.corners.len())?;
        check_finite("UV", self.values.as_flattened(), 2)?;
        check_indices("UV", &self.corners, self.values.len(), "corner")
    }
}

/// Checks that the points are finite, and that the polygons and the welds name only those points.
pub(crate) fn check_surface(points: &[[f32; 3]], faces: &Faces, weld: &[u32]) -> Result<()> {
    check_finite("vertex", points.as_flattened(), 3)?;
    if !weld.is_empty() {
        check_count("welds", weld.len(), points.len())?;
    }
    check_indices("vertex", weld, points.len(), "weld")?;
    if let Some(face) = faces.sizes.iter().position(|&size| size < 3) {
        return Err(Error::new(format!("face {face}"), "has fewer than three corners"));
    }
    check_count("corners", faces.corners.len(), faces.ranges().last().map_or(0, |last| last.end))?;
    check_indices("vertex", &faces.corners, points.len(), "corner")
}

/// Checks that each `owner` in a list names one of the `count` elements of `kind`.
fn check_indices(kind: &str, indices: &[u32], count: usize, owner: &str) -> Result<()> {
    indices.iter().enumerate().try_for_each(|(place, &index)| {
        check_index(kind, index as usize, count).map_err(|error| error.within(format!("{owner} {place}")))
    })
}
