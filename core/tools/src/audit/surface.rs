//! All the meshes of a face as one surface, at any slider values.

use glam::Vec3A;
use myoform_core::Backend;
use myoform_core::clip::Clip;
use myoform_core::error::Result;
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::{Mesh, Scene};

/// The rig, without what does not move the points that are seen.
pub(super) struct Surface {
    pub rig: Rig,
    pub triangles: Vec<[u32; 3]>,
    /// The scene's meshes that it has, each with the number of its first vertex.
    pub meshes: Vec<(usize, u32)>,
}

/// The working memory of one thread.
pub(super) struct Poser<'a> {
    surface: &'a Surface,
    pose: Pose,
    instance: Instance,
    outputs: Vec<MeshOutput>,
}

impl Surface {
    /// Its rig has `take` as its only clip.
    pub fn new(scene: &Scene, take: Option<&Clip>) -> Result<Self> {
        let mut bare = Scene { clips: take.into_iter().cloned().collect(), ..scene.clone() };
        // The levels of one mesh lie inside each other, so only the finest is looked at.
        let is_coarser = crate::levels::coarser_meshes(scene);
        let (mut triangles, mut meshes, mut first) = (Vec::new(), Vec::new(), 0);
        for (index, mesh) in bare.meshes.iter_mut().enumerate() {
            mesh.check_surface()?;
            (mesh.normals, mesh.tangents) = Default::default();
            if !mesh.is_hidden && !is_coarser[index] {
                triangles.extend(fans(mesh).map(|triangle| triangle.map(|vertex| first + vertex)));
                meshes.push((index, first));
                first += mesh.points.len() as u32;
            }
        }
        Ok(Self { rig: Rig::new(&bare)?, triangles, meshes })
    }

    pub fn poser(&self) -> Poser<'_> {
        Poser {
            surface: self,
            pose: self.rig.pose(),
            instance: self.rig.instance(),
            outputs: self.rig.outputs(),
        }
    }
}

fn fans(mesh: &Mesh) -> impl Iterator<Item = [u32; 3]> {
    let polygons = mesh.faces.ranges().map(|face| &mesh.faces.corners[face]);
    polygons.flat_map(|polygon| polygon[1..].windows(2).map(|edge| [polygon[0], edge[0], edge[1]]))
}

impl Poser<'_> {
    /// The points in the world, with these sliders set and the others at 0.
    pub fn points(&mut self, settings: impl IntoIterator<Item = (usize, f64)>) -> Result<Vec<Vec3A>> {
        self.pose.sliders.fill(0.0);
        settings.into_iter().for_each(|(slider, value)| self.pose.sliders[slider] = value);
        self.surface.rig.evaluate(&self.pose, &mut self.instance, &mut self.outputs, &Backend::default())?;
        let mut points = Vec::new();
        for &(mesh, _) in &self.surface.meshes {
            points.extend(self.outputs[mesh].points.iter().map(|&point| Vec3A::from_array(point)));
        }
        Ok(points)
    }
}
