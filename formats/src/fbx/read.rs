//! Builds a scene from a parsed file.

use myoform_core::scene::{Attachment, Axis, Mesh, Scene};
use myoform_core::skeleton::Node;

use super::materials::Materials;
use super::nodes::Nodes;
use super::takes::{self, Animatable};
use super::values::place;
use super::visibility::{Visibility, is_visible};
use super::{mesh, parse, properties};
use crate::Result;
use crate::reader::Reader;

pub(crate) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Scene> {
    let file = parse::parse(bytes, reader)?;
    warn_of_what_is_left_out(&file, reader);
    let mut nodes = Nodes::read(&file)?;
    let mut animatable = Animatable::of_nodes(&nodes.sources);
    let (mut meshes, mut materials, visibility) = (Vec::new(), Materials::default(), Visibility::read(&file));
    for node in nodes.sources.clone() {
        let Some(mesh) = node.mesh.as_deref() else { continue };
        animatable.add_shapes(meshes.len(), mesh);
        let mut mesh = mesh::read_instance(mesh, node, &mut nodes, &mut materials, reader)?;
        mesh.is_hidden = visibility.is_hidden(node);
        for keyed in visibility.keyed(node) {
            follow_visibility(&mut mesh, keyed, &mut nodes, &mut animatable, reader)?;
        }
        meshes.push(mesh);
    }
    properties::note_keys(&file, reader);
    Ok(Scene {
        appearance: materials.into_appearance(properties::nodes(&nodes.sources)),
        nodes: nodes.read,
        meshes,
        clips: takes::read(&file, &animatable, reader)?,
        metres_per_unit: Some(file.settings.unit_meters).filter(|&unit| unit > 0.0 && unit.is_finite()),
        up: axis(file.settings.axes.up),
        front: axis(file.settings.axes.front),
        ..Scene::default()
    })
}

/// Puts a mesh on a node that is scaled to nothing while the keys of `keyed` hide it.
fn follow_visibility<'a>(
    mesh: &mut Mesh,
    keyed: &'a ufbx::Node,
    nodes: &mut Nodes,
    animatable: &mut Animatable<'a>,
    reader: &mut Reader,
) -> Result<()> {
    let place = place("node", &keyed.element);
    let Attachment::Node(carrier) = &mut mesh.attachment else {
        mesh.is_hidden |= !is_visible(&keyed.element);
        reader.warn(place, "its visibility is keyed, but a skinned mesh stays as it is stored");
        return Ok(());
    };
    reader.budget.spend::<[Node; 4]>(1, place)?;
    *carrier = nodes.add_switch(*carrier, is_visible(&keyed.element));
    animatable.add_visibility(*carrier, keyed);
    Ok(())
}

fn warn_of_what_is_left_out(file: &ufbx::Scene, reader: &mut Reader) {
    let ufbx::CoordinateAxes { right, up, front } = file.settings.axes;
    if let [Some(right), Some(up), Some(front)] = [right, up, front].map(|own| axis(own).map(Axis::direction))
        && right.cross(&up).dot(&front) < 0.0
    {
        reader.warn("", "its axes are left-handed, and are read as right-handed, which mirrors it");
    }
    for (count, what) in
        [(file.cameras.len(), "cameras"), (file.lights.len(), "lights"), (file.nurbs_curves.len(), "curves")]
    {
        if count > 0 {
            reader.omit(format!("the FBX's {what} are left out"));
        }
    }
    if file.meshes.iter().any(|mesh| mesh.vertex_tangent.exists)
        && file.materials.iter().any(|material| material.pbr.normal_map.texture.is_some())
    {
        reader.omit("the FBX's tangents are kept as one for each vertex, and a GLB leaves them for its reader to derive");
    }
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
