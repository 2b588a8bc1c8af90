//! Builds a scene from a parsed file.

use myoform_core::scene::{Axis, Scene};

use super::nodes::Nodes;
use super::takes::{self, Animatable};
use super::{mesh, parse};
use crate::Result;
use crate::reader::Reader;

pub(crate) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Scene> {
    let file = parse::parse(bytes, reader)?;
    warn_of_what_is_left_out(&file, reader);
    let mut nodes = Nodes::read(&file)?;
    let mut animatable = Animatable::of_nodes(&nodes.sources);
    let mut meshes = Vec::new();
    for node in nodes.sources.clone() {
        let Some(mesh) = node.mesh.as_deref() else { continue };
        animatable.add_shapes(meshes.len(), mesh);
        meshes.push(mesh::read_instance(mesh, node, &mut nodes, reader)?);
    }
    Ok(Scene {
        nodes: nodes.read,
        meshes,
        clips: takes::read(&file, &animatable, reader)?,
        metres_per_unit: Some(file.settings.unit_meters).filter(|&unit| unit > 0.0 && unit.is_finite()),
        up: axis(file.settings.axes.up),
        ..Scene::default()
    })
}

fn warn_of_what_is_left_out(file: &ufbx::Scene, reader: &mut Reader) {
    let unused_meshes = file.meshes.iter().filter(|mesh| mesh.element.instances.is_empty()).count();
    for (count, what) in [
        (unused_meshes, "meshes that belong to no node"),
        (file.nurbs_surfaces.len(), "NURBS surfaces; convert them to polygons"),
        (file.cache_deformers.len(), "geometry caches"),
        (file.constraints.len(), "constraints; bake the animation when exporting"),
    ] {
        if count > 0 {
            reader.warn("", format!("left out: {count} {what}"));
        }
    }
}

fn axis(axis: ufbx::CoordinateAxis) -> Option<Axis> {
    use ufbx::CoordinateAxis as Fbx;
    Some(match axis {
        Fbx::PositiveX => Axis::X,
        Fbx::PositiveY => Axis::Y,
        Fbx::PositiveZ => Axis::Z,
        Fbx::NegativeX => Axis::NegativeX,
        Fbx::NegativeY => Axis::NegativeY,
        Fbx::NegativeZ => Axis::NegativeZ,
        Fbx::Unknown => return None,
    })
}
