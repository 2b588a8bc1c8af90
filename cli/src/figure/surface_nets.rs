//! A quad mesh for a distance field: Gibson, "Constrained elastic surface nets", 1998.

use std::collections::HashMap;

use myoform_core::math::Vec3;
use myoform_core::scene::Mesh;

type Cell = [usize; 3];

/// Meshes the zero level of `distance`, which must lie well inside `low..high` and never overestimate much.
pub fn mesh(distance: impl Fn(Vec3) -> f64, low: Vec3, high: Vec3, spacing: f64) -> Mesh {
    let size: Cell = ((high - low) / spacing).map(|cells| cells as usize).into();
    let position = |cell: Cell| low + Vec3::from(cell.map(|index| index as f64)) * spacing;
    let columns = || (0..size[1]).rev().flat_map(|y| (0..size[0]).map(move |x| (x, y)));
    let slot = |[x, y, z]: Cell| (y * size[0] + x) * size[2] + z;

    let mut inside = vec![false; size.iter().product()];
    for (x, y) in columns() {
        let mut z = 0;
        while z < size[2] {
            // The sign cannot change within the distance to the surface.
            let here = distance(position([x, y, z]));
            let run = ((0.8 * here.abs() / spacing) as usize).clamp(1, size[2] - z);
            inside[slot([x, y, z])..][..run].fill(here < 0.0);
            z += run;
        }
    }

    let mut mesh = Mesh::default();
    let mut vertex_of = HashMap::new();
    for corner in columns().flat_map(|(x, y)| (0..size[2]).map(move |z| [x, y, z])) {
        for axis in (0..3).filter(|&axis| corner[axis] + 1 < size[axis]) {
            let mut next = corner;
            next[axis] += 1;
            if inside[slot(corner)] == inside[slot(next)] {
                continue;
            }
            // The edge crosses the surface: join the four cells around it.
            let mut quad = [(1, 1), (0, 1), (0, 0), (1, 0)].map(|(u, v)| {
                let mut cell = corner;
                cell[(axis + 1) % 3] -= u;
                cell[(axis + 2) % 3] -= v;
                *vertex_of.entry(cell).or_insert_with(|| {
                    mesh.points
                        .push(project(&distance, position(cell).add_scalar(spacing / 2.0)).cast().into());
                    mesh.points.len() as u32 - 1
                })
            });
            if !inside[slot(corner)] {
                quad.reverse();
            }
            mesh.faces.push(quad);
        }
    }
    let normal = |point: &[f32; 3]| gradient(&distance, point.map(f64::from).into()).cast().into();
    mesh.normals = mesh.points.iter().map(normal).collect();
    mesh
}

fn gradient(distance: &impl Fn(Vec3) -> f64, point: Vec3) -> Vec3 {
    let steps = [Vec3::x(), Vec3::y(), Vec3::z()].map(|axis| axis * 0.002);
    Vec3::from(steps.map(|step| distance(point + step) - distance(point - step)))
        .try_normalize(0.0)
        .unwrap_or_else(Vec3::y)
}

fn project(distance: &impl Fn(Vec3) -> f64, point: Vec3) -> Vec3 {
    (0..2).fold(point, |point, _| point - gradient(distance, point) * distance(point))
}
