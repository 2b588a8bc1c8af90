//! Works out what a mesh from a file is a sculpt of: which of a face's meshes, and in which space.
//!
//! A file holds one mesh, or several one after another. Its points are in the meshes' own space, as `extract` gives
//! them, or in the world, as an evaluated rig does.

use myoform_core::Backend;
use myoform_core::error::{Error, Result};
use myoform_core::math::widen;
use myoform_core::rig::Rig;
use myoform_core::scene::{Attachment, Mesh, Scene};

use super::compatibility::check_compatible;
use super::meshes::face_meshes;
use super::sculpts::{Sculpt, extract, mesh_of, pose_of, tolerance};

/// A file is taken to be in the world if that leaves it less than this share of its distance from what the rig shows.
/// Nearer to 1, rounding would decide for a mesh that the world hardly moves.
const WORLD_MARGIN: f64 = 0.5;

/// Turns meshes from files into sculpts for one scene.
pub struct Intake<'a> {
    scene: &'a Scene,
    /// The mesh that the user has chosen, if any.
    chosen: Option<usize>,
    /// The scene without its deltas, which takes a mesh to the world. `None` if every mesh is there already.
    placing: Option<Rig>,
}

/// What one file holds.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Taken {
    /// Each mesh, with its sculpt.
    pub sculpts: Vec<(usize, Sculpt)>,
    /// Whether the file was in the world, and has been converted.
    pub is_converted: bool,
}

impl<'a> Intake<'a> {
    /// Without a `chosen` mesh, the number of a file's vertices says which it holds.
    pub fn new(scene: &'a Scene, chosen: Option<usize>) -> Result<Self> {
        chosen.iter().try_for_each(|&mesh| mesh_of(scene, mesh).map(drop))?;
        let is_placed = scene.meshes.iter().any(|mesh| mesh.attachment != Attachment::World);
        let placing = is_placed.then(|| {
            let mut bare = Scene { clips: Vec::new(), ..scene.clone() };
            bare.meshes.iter_mut().flat_map(|mesh| &mut mesh.shapes).for_each(|shape| shape.targets.clear());
            Rig::new(&bare)
        });
        Ok(Self { scene, chosen, placing: placing.transpose()? })
    }

    /// Takes `file` as the sculpt of a shape, or with `None` as the neutral.
    pub fn take(&self, shape: Option<&str>, file: &Mesh) -> Result<Taken> {
        file.check_surface()?;
        let (meshes, mut taken, mut first) = (self.meshes_with(file.points.len())?, Taken::default(), 0);
        let sliders = match (&self.scene.simplex, shape) {
            (Some(definition), Some(shape)) => pose_of(definition, shape)?,
            _ => Vec::new(),
        };
        let mut pieces = Vec::new();
        for &mesh in &meshes {
            let count = self.scene.meshes[mesh].points.len();
            pieces.push((mesh, piece(file, first..first + count)));
            first += count;
        }
        taken.is_converted = self.convert_from_world(&mut pieces, &sliders)?;
        for (mesh, piece) in pieces {
            let surface = &self.scene.meshes[mesh];
            check_compatible(&piece, surface).map_err(|error| match meshes.len() {
                1 => error,
                _ => Error::new(format!("as mesh {:?}", surface.name), error.cause),
            })?;
            let sculpt = Sculpt::new(shape.unwrap_or("neutral"), surface, &piece.points)?;
            let tolerance = tolerance(surface);
            let moves = sculpt.offsets.point_deltas.iter().any(|delta| widen(delta).norm() > tolerance);
            // A mesh that only came along in the file, such as the hair, does not join the face.
            if moves || meshes.len() == 1 || shape.is_some() && !surface.shapes.is_empty() {
                taken.sculpts.push((mesh, sculpt));
            }
        }
        Ok(taken)
    }

    /// The meshes that a file of this many vertices holds.
    fn meshes_with(&self, count: usize) -> Result<Vec<usize>> {
        let (meshes, face) = (&self.scene.meshes, face_meshes(self.scene));
        let total = |set: &[usize]| set.iter().map(|&mesh| meshes[mesh].points.len()).sum::<usize>();
        let listed = |set: &[usize]| {
            let each =
                set.iter().map(|&mesh| format!("{:?} has {}", meshes[mesh].name, meshes[mesh].points.len()));
            each.collect::<Vec<_>>().join(", ")
        };
        let allowed = self.chosen.map_or(face.clone(), |chosen| vec![chosen]);
        let shown = (0..meshes.len()).filter(|&mesh| !meshes[mesh].is_hidden).collect();
        let groups = [face, shown].into_iter().filter(|_| self.chosen.is_none());
        let alone: Vec<_> =
            allowed.iter().copied().filter(|&mesh| meshes[mesh].points.len() == count).collect();
        let cause =
            match (groups.into_iter().find(|group| !group.is_empty() && total(group) == count), &alone[..]) {
                (_, [only]) => return Ok(vec![*only]),
                (_, [_, _, ..]) => format!("which mesh is it? {} vertices. Choose one", listed(&alone)),
                (Some(group), _) => return Ok(group),
                _ if allowed.len() <= 1 => {
                    format!("it has {count} vertices, but the mesh has {}", total(&allowed))
                }
                _ => format!(
                    "it has {count} vertices, but {}, and together they have {}",
                    listed(&allowed),
                    total(&allowed)
                ),
            };
        Err(Error::new("", cause))
    }

    /// If the pieces are nearer to the rig in the world than in its meshes' spaces, takes them back to those.
    fn convert_from_world(&self, pieces: &mut [(usize, Mesh)], sliders: &[f64]) -> Result<bool> {
        let Some(rig) = &self.placing else { return Ok(false) };
        let (mut pose, mut instance, backend) = (rig.pose(), rig.instance(), Backend::default());
        pose.sliders[..sliders.len()].copy_from_slice(sliders);
        rig.evaluate(&pose, &mut instance, &mut [], &backend)?;
        let (mut converted, mut gaps) = (Vec::new(), [0.0; 2]);
        for (mesh, piece) in &*pieces {
            let rest = &self.scene.meshes[*mesh].points;
            // A skin that cannot be inverted has no sculpts in the world.
            let Some(Ok(changes)) =
                rig.posed_mesh(*mesh, &mut instance, &backend)?.map(|own| own.changes_for(&piece.points))
            else {
                return Ok(false);
            };
            let points: Vec<[f32; 3]> =
                rest.iter().zip(&changes).map(|(a, b)| (widen(a) + widen(b)).cast().into()).collect();
            let shown = if sliders.is_empty() { rest.clone() } else { extract(self.scene, *mesh, sliders)? };
            for (gap, points) in gaps.iter_mut().zip([&piece.points, &points]) {
                *gap += points.iter().zip(&shown).map(|(a, b)| (widen(a) - widen(b)).norm()).sum::<f64>();
            }
            converted.push(points);
        }
        let is_in_world = gaps[1] < WORLD_MARGIN * gaps[0];
        pieces
            .iter_mut()
            .zip(converted)
            .filter(|_| is_in_world)
            .for_each(|((_, piece), points)| piece.points = points);
        Ok(is_in_world)
    }
}

/// Some consecutive vertices of a mesh, with the faces that use no others.
fn piece(file: &Mesh, vertices: std::ops::Range<usize>) -> Mesh {
    let mut piece = Mesh { points: file.points[vertices.clone()].into(), ..Mesh::default() };
    for polygon in file.faces.ranges().map(|face| &file.faces.corners[face]) {
        if polygon.iter().all(|&vertex| vertices.contains(&(vertex as usize))) {
            piece.faces.push(polygon.iter().map(|&vertex| vertex - vertices.start as u32));
        }
    }
    piece
}
