//! What a character has beside its rig. Evaluation never reads it: it is kept for the files that are written.

use std::sync::Arc;

use crate::error::{Result, check_count, check_finite};
use crate::mesh::Faces;

/// The materials, images, cameras and everything else of a file that does not deform.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Appearance {
    /// A glTF document without the parts that the scene itself describes, as JSON. Empty if there is none.
    pub gltf: String,
    /// The bytes of each of that document's buffer views, and then of the files that its images are yet to be made of.
    pub views: Vec<Arc<[u8]>>,
    /// What the file had and this does not hold, each as a sentence for the user.
    pub omissions: Vec<String>,
}

/// How a mesh is shaded, where that differs from corner to corner or from face to face. Any list may be empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shading {
    /// A normal for each corner, if the mesh has hard edges. A vertex's own normal is the mean of its corners'.
    pub normals: Vec<[f32; 3]>,
    /// The sets of texture coordinates after the first, each with a value for each corner and v pointing up.
    pub uv_sets: Vec<Vec<[f32; 2]>>,
    /// Sets of linear RGBA colours, each with a value for each corner.
    pub colour_sets: Vec<Vec<[f32; 4]>>,
    /// For each face, its material in [`Appearance::gltf`].
    pub materials: Vec<Option<u32>>,
}

impl Shading {
    /// Checks that each list that is not empty has a finite value for each corner or face.
    pub fn check(&self, faces: &Faces) -> Result<()> {
        let normals = (!self.normals.is_empty()).then(|| ("corner normal", self.normals.as_flattened(), 3));
        let uvs = self.uv_sets.iter().map(|set| ("corner UV", set.as_flattened(), 2));
        let colours = self.colour_sets.iter().map(|set| ("corner colour", set.as_flattened(), 4));
        for (kind, numbers, width) in normals.into_iter().chain(uvs).chain(colours) {
            check_count(&format!("{kind}s"), numbers.len() / width, faces.corners.len())?;
            check_finite(kind, numbers, width)?;
        }
        match self.materials.len() {
            0 => Ok(()),
            count => check_count("faces with a material", count, faces.sizes.len()),
        }
    }
}
