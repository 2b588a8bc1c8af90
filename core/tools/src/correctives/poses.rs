//! Reads correctives from a scene, and poses its meshes.

use myoform_core::Backend;
use myoform_core::drivers::{Input, Measure};
use myoform_core::error::{Error, Result, check_index};
use myoform_core::math::Quat;
use myoform_core::rig::{Instance, Rig};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::skeleton::{Anatomy, Skeleton};

/// An example pose, and what the meshes look like in it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Corrective {
    /// That of its pose and its shapes.
    pub name: String,
    /// What counts of the joints' rotations. Poses of the same joints and measure share an interpolator.
    pub measure: Measure,
    /// Each joint, and its turn from the stored pose about its own axes.
    pub turns: Vec<(usize, Quat)>,
    /// Each mesh that it shapes, and all its vertices in the world. With none it is a pose alone, for a slider or a
    /// drive.
    pub meshes: Vec<(usize, Vec<[f32; 3]>)>,
}

/// The scene's example poses and the meshes that they shape, without the vertices.
pub fn list(scene: &Scene) -> Result<Vec<Corrective>> {
    Rig::check(scene)?;
    let mut found = Vec::new();
    for interpolator in &scene.drivers.interpolators {
        let stored = stored_inputs(scene, interpolator.inputs.iter().map(|input| input.node))?;
        found.extend(interpolator.examples.iter().map(|example| {
            let turns = interpolator.inputs.iter().zip(&stored).zip(&example.turns);
            let shaped = (0..scene.meshes.len())
                .filter(|&mesh| shape_of(&scene.meshes[mesh], &example.name).is_some());
            Corrective {
                name: example.name.clone(),
                measure: interpolator.measure,
                turns: turns
                    .map(|((own, stored), turn)| (own.node, stored.rest.inverse() * own.rest * turn))
                    .collect(),
                meshes: shaped.map(|mesh| (mesh, Vec::new())).collect(),
            }
        }));
    }
    Ok(found)
}

/// [`list`], with each sculpt as the rig shows it now. [`set_all`](super::set_all) takes them back.
pub fn sculpts(scene: &Scene) -> Result<Vec<Corrective>> {
    let mut found = list(scene)?;
    if !found.is_empty() {
        let mut poser = Poser::new(scene)?;
        for Corrective { turns, meshes, .. } in &mut found {
            poser.pose(turns)?;
            meshes
                .iter_mut()
                .try_for_each(|(mesh, points)| poser.points(*mesh).map(|found| *points = found))?;
        }
    }
    Ok(found)
}

/// Every mesh in the world, with these joints turned from the stored pose: what a sculpt starts from.
pub fn posed_points(scene: &Scene, turns: &[(usize, Quat)]) -> Result<Vec<Vec<[f32; 3]>>> {
    let mut poser = Poser::new(scene)?;
    poser.pose(turns)?;
    (0..scene.meshes.len()).map(|mesh| poser.points(mesh)).collect()
}

/// The joints as inputs that rest in the stored pose.
pub(super) fn stored_inputs(scene: &Scene, nodes: impl Iterator<Item = usize>) -> Result<Vec<Input>> {
    let skeleton = Skeleton::new(&scene.nodes)?;
    let anatomy = Anatomy::new(&skeleton);
    nodes
        .map(|node| {
            check_index("node", node, scene.nodes.len()).map(|()| Input::new(&scene.nodes, &anatomy, node))
        })
        .collect()
}

/// The shape that holds a corrective on a mesh. One with in-betweens is not linear in its weight, and cannot.
pub(super) fn shape_of(mesh: &Mesh, name: &str) -> Option<usize> {
    mesh.shapes
        .iter()
        .position(|shape| shape.name == name && matches!(&shape.targets[..], [only] if only.at_weight == 1.0))
}

/// A scene, compiled to be put in one pose after another.
pub(super) struct Poser<'a> {
    scene: &'a Scene,
    rig: Rig,
    pub instance: Instance,
}

impl<'a> Poser<'a> {
    pub fn new(scene: &'a Scene) -> Result<Self> {
        let rig = Rig::new(scene)?;
        Ok(Self { scene, instance: rig.instance(), rig })
    }

    pub fn pose(&mut self, turns: &[(usize, Quat)]) -> Result<()> {
        let mut pose = self.rig.pose();
        for (node, turn) in turns {
            check_index("node", *node, pose.nodes.len())?;
            self.scene.nodes[*node].turn(&mut pose.nodes[*node], turn);
        }
        self.rig.evaluate(&pose, &mut self.instance, &mut [], &Backend::default())
    }

    fn with_mesh<T>(
        &mut self,
        mesh: usize,
        work: impl FnOnce(myoform_core::rig::PosedMesh) -> Result<T>,
    ) -> Result<T> {
        let posed = self.rig.posed_mesh(mesh, &mut self.instance, &Backend::default())?;
        work(posed.ok_or_else(|| Error::new(format!("mesh {mesh}"), "it is not evaluated"))?)
    }

    pub fn points(&mut self, mesh: usize) -> Result<Vec<[f32; 3]>> {
        let mut points = self.scene.meshes[mesh].points.clone();
        self.with_mesh(mesh, |posed| posed.deform(0, &mut points, &mut [], &Backend::default()))
            .map(|()| points)
    }

    /// How each vertex must move before it is skinned, for the mesh to be `points`.
    pub fn changes_for(&mut self, mesh: usize, points: &[[f32; 3]]) -> Result<Vec<[f32; 3]>> {
        self.with_mesh(mesh, |posed| posed.changes_for(points))
    }
}
