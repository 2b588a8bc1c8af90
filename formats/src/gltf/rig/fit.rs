//! Checks that what importers show of a GLB is still the rig inside it, whatever the order of its nodes and vertices.

use std::collections::HashSet;
use std::ops::Range;

use myoform_core::math::{Bounds, Vec3, widen};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Target;
use myoform_core::skeleton::NodeKind;

use crate::Result;
use crate::error::quote;
use crate::gltf::adapter::Adapter;
use crate::gltf::document::FLOAT;
use crate::gltf::extensions::{self, RIG};
use crate::gltf::vertex_match::{TOLERANCE, cell, cells_around};
use crate::json::Json;
use crate::reader::Reader;
use crate::triangulate::triangles;

const REMEDY: &str = "compile the GLB again, or remove the extension to read it as plain glTF";
/// Morph targets and joints may differ by this fraction of their own size, for the coarser rounding that they get.
const ROUNDING: f64 = 0.01;

/// `file` is the document's nodes and meshes, read as plain glTF.
pub(in crate::gltf) fn check(
    root: Json,
    file: &Scene,
    meshes_of_node: &[Range<usize>],
    rig: &Scene,
    reader: &mut Reader,
) -> Result<()> {
    let rig_mesh = |index: Json| match index.count()? {
        mesh if mesh < rig.meshes.len() => Ok(mesh),
        mesh => Err(index.error(format!("the rig has no mesh {mesh}"))),
    };
    let sizes = rig.meshes.iter().map(|mesh| bounds([mesh]).diagonal());
    let reach = TOLERANCE * sizes.fold(f64::MIN_POSITIVE, f64::max);
    let mut found = HashSet::new();
    for (index, range) in meshes_of_node.iter().enumerate().filter(|(_, range)| !range.is_empty()) {
        let node = root.get("nodes").at(index);
        let listed = node.get("extensions").get(RIG).get("meshes").optional_list(rig_mesh)?;
        // A mesh is compared once, which also keeps the work linear.
        let own: Vec<_> =
            listed.into_iter().filter(|&mesh| found.insert(mesh)).map(|mesh| &rig.meshes[mesh]).collect();
        if own.is_empty() {
            reader.warn(node, "its mesh is no part of the rig, and is left out");
            continue;
        }
        let (shown, name) = (&file.meshes[range.clone()], quote(&own[0].name));
        let misfit =
            |cause| node.error(format!("mesh {name} no longer fits the rig in {RIG}: {cause}; {REMEDY}"));
        let decoding =
            if is_quantised(node) { Decoding::between(bounds(shown), bounds(own.clone())) } else { NONE };
        check_vertices(shown, &own, decoding, reach).map_err(misfit)?;
        if let Some(shape) = changed_shape(shown, &own, decoding, reach).map_err(misfit)? {
            let shape = quote(shape);
            reader.warn(
                node,
                format!("morph target {shape} of mesh {name} has been changed; the rig's own is used"),
            );
        }
    }
    root.get("extensions").get(RIG).get("meshes").optional_list(|listed| match rig_mesh(listed)? {
        mesh if found.contains(&mesh) => Ok(()),
        mesh => {
            let name = quote(&rig.meshes[mesh].name);
            Err(listed.error(format!("the file no longer fits the rig: it lacks mesh {name}; {REMEDY}")))
        }
    })?;
    warn_of_moved_joint(root, file, rig, reader)?;
    let clips: HashSet<_> = rig.clips.iter().map(|clip| clip.name.as_str()).chain([""]).collect();
    root.get("animations").optional_list(|animation| {
        if !clips.contains(animation.get("name").or("", Json::text)?) {
            reader.warn(animation, "it is no clip of the rig, and is left out");
        }
        Ok(())
    })?;
    Ok(())
}

/// From a file's positions to the rig's. Quantisation scales and shifts them, and makes up for that elsewhere.
#[derive(Clone, Copy)]
struct Decoding {
    scale: f64,
    offset: Vec3,
}

const NONE: Decoding = Decoding { scale: 1.0, offset: Vec3::new(0.0, 0.0, 0.0) };

impl Decoding {
    fn between(from: Bounds, to: Bounds) -> Self {
        let scale = if from.diagonal() > 0.0 { to.diagonal() / from.diagonal() } else { 1.0 };
        Self { scale, offset: to.middle() - from.middle() * scale }
    }
}

fn is_quantised(node: Json) -> bool {
    let first = node.get("mesh").follow("meshes").map(|mesh| mesh.get("primitives").at(0));
    let positions =
        first.and_then(|primitive| primitive.get("attributes").get("POSITION").follow("accessors"));
    positions.is_ok_and(|positions| positions.get("componentType").count() != Ok(FLOAT as usize))
}

/// The points of the triangles, since tools drop other vertices, and triangles that have two corners in one place.
fn drawn(mesh: &Mesh) -> impl Iterator<Item = Vec3> {
    let mut is_drawn = vec![mesh.faces.sizes.is_empty(); mesh.points.len()];
    for triangle in triangles(mesh) {
        let [a, b, c] = triangle.map(|vertex| mesh.points[vertex as usize]);
        triangle.iter().for_each(|&vertex| is_drawn[vertex as usize] |= a != b && b != c && c != a);
    }
    mesh.points.iter().zip(is_drawn).filter(|(_, is_drawn)| *is_drawn).map(|(point, _)| widen(point))
}

fn bounds<'a>(meshes: impl IntoIterator<Item = &'a Mesh>) -> Bounds {
    Bounds::of(meshes.into_iter().flat_map(drawn))
}

fn check_vertices(
    shown: &[Mesh],
    own: &[&Mesh],
    Decoding { scale, offset }: Decoding,
    reach: f64,
) -> std::result::Result<(), String> {
    let strays = |points: &mut dyn Iterator<Item = Vec3>, among: &mut dyn Iterator<Item = Vec3>| {
        let taken: HashSet<_> = among.map(|point| cell(&point, reach)).collect();
        points.filter(|point| !cells_around(point, reach).any(|cell| taken.contains(&cell))).count()
    };
    let decoded = |point: Vec3| point * scale + offset;
    let moved = strays(
        &mut shown.iter().flat_map(drawn).map(decoded),
        &mut own.iter().flat_map(|mesh| &mesh.points).map(widen),
    );
    let missing = strays(
        &mut own.iter().copied().flat_map(drawn),
        &mut shown.iter().flat_map(|mesh| &mesh.points).map(widen).map(decoded),
    );
    match (moved, missing) {
        (0, 0) => Ok(()),
        (0, _) => Err(format!("it lacks {missing} of the rig's vertices")),
        _ => Err(format!("{moved} of its vertices lie where the rig has none")),
    }
}

/// The first target whose deltas have other bounds than the rig's. Those do not depend on the order of the vertices.
fn changed_shape<'a>(
    shown: &'a [Mesh],
    own: &[&Mesh],
    decoding: Decoding,
    reach: f64,
) -> std::result::Result<Option<&'a str>, String> {
    let targets = |mesh: &Mesh| mesh.shapes.iter().map(|shape| shape.targets.len()).sum::<usize>();
    let count = targets(own[0]);
    if let Some(other) = shown.iter().chain(own.iter().copied()).map(targets).find(|&other| other != count) {
        return Err(format!("it has {other} morph targets, and the rig has {count}"));
    }
    let mut extents = [0, 1].map(|_| vec![[Vec3::zeros(); 2]; count]);
    for (side, mesh) in shown.iter().map(|mesh| (0, mesh)).chain(own.iter().map(|&mesh| (1, mesh))) {
        let scale = if side == 0 { decoding.scale } else { 1.0 };
        let mut is_used = vec![mesh.faces.sizes.is_empty(); mesh.points.len()];
        mesh.faces.corners.iter().for_each(|&vertex| is_used[vertex as usize] = true);
        let mut sums = vec![Vec3::zeros(); mesh.points.len()];
        for ([low, high], target) in
            extents[side].iter_mut().zip(mesh.shapes.iter().flat_map(|own| &own.targets))
        {
            let Target { vertices, point_deltas, .. } = target;
            vertices
                .iter()
                .zip(point_deltas)
                .for_each(|(&vertex, delta)| sums[vertex as usize] += widen(delta));
            for vertex in vertices.iter().map(|&vertex| vertex as usize).filter(|&vertex| is_used[vertex]) {
                let delta = std::mem::take(&mut sums[vertex]) * scale;
                (*low, *high) = (low.inf(&delta), high.sup(&delta));
            }
        }
    }
    let differs = |(a, b): (&[Vec3; 2], &[Vec3; 2])| {
        (a[0] - b[0]).amax().max((a[1] - b[1]).amax()) > reach + ROUNDING * (b[1] - b[0]).amax()
    };
    let changed = extents[0].iter().zip(&extents[1]).position(differs);
    Ok(changed.map(|target| shown[0].shapes[target].name.as_str()))
}

/// Joints that the drivers move are left out, since the file has them as driven.
fn warn_of_moved_joint(root: Json, file: &Scene, rig: &Scene, reader: &mut Reader) -> Result<()> {
    let (adapter, drivers) = (Adapter::new(rig)?, &rig.drivers);
    let twisted: HashSet<_> = drivers.twists.iter().map(|twist| Some(twist.node)).collect();
    let offsets = drivers.drives.iter().flat_map(|drive| &drive.joints);
    let driven: HashSet<_> = offsets.map(|offset| offset.node).collect();
    let longest = adapter.stored().map(|own| own.translation.norm()).fold(0.0, f64::max);
    let stored: Vec<_> = adapter.stored().collect();
    for (index, shown) in file.nodes.iter().enumerate().filter(|(_, node)| node.kind == NodeKind::Joint) {
        let json = root.get("nodes").at(index);
        let Some(tag) = extensions::rig(json).and_then(|own| own.get("node").present()) else { continue };
        let node = tag.count()?;
        let own = stored.get(node).ok_or_else(|| tag.error(format!("the rig has no node {node}")))?;
        let is_driven = driven.contains(&node)
            || twisted.contains(&Some(node))
            || twisted.contains(&rig.nodes[node].parent);
        let distance = (shown.transform.translation - own.translation).norm();
        let is_moved = distance > ROUNDING * own.translation.norm() + TOLERANCE * longest
            || shown.transform.rotation.quaternion().angle_to(&own.rotation) > ROUNDING;
        if is_moved && !is_driven && shown.transform.matrix.is_none() {
            reader.warn(
                json,
                format!("joint {} has been moved; the rig's own pose is used", quote(&shown.name)),
            );
            break;
        }
    }
    Ok(())
}
