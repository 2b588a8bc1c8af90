//! Hard edges. A rig deforms one normal for each vertex, so a vertex with several is first split into copies.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Attachment, Mesh, Scene};
use crate::error::Result;
use crate::math::{Vec3, widen};
use crate::shapes::Target;

/// Unit normals that are closer than this are one normal. Less takes an exporter's rounding for hard edges.
const SAME_NORMAL: f64 = 1e-3;

impl Mesh {
    /// Sets the normals from one for each corner, listed as in [`Faces`](crate::mesh::Faces). Each vertex gets the
    /// mean of its corners', and if those differ they are kept too.
    pub fn set_normals_from_corners(&mut self, normals: impl Iterator<Item = [f32; 3]> + Clone) {
        let units = normals.map(|normal| widen(&normal).try_normalize(0.0));
        let corners = self.faces.corners.iter().map(|&vertex| vertex as usize).zip(units);
        let mut means = vec![Vec3::zeros(); self.points.len()];
        corners.clone().for_each(|(vertex, normal)| means[vertex] += normal.unwrap_or_default());
        means.iter_mut().for_each(|mean| *mean = mean.try_normalize(0.0).unwrap_or_else(Vec3::y));
        let kept = corners.map(|(vertex, normal)| (means[vertex], normal.unwrap_or(means[vertex])));
        self.shading.normals = match kept.clone().any(|(mean, own)| (own - mean).norm() > SAME_NORMAL) {
            true => kept.map(|(_, own)| own.cast().into()).collect(),
            false => Vec::new(),
        };
        self.normals = means.iter().map(|mean| mean.cast().into()).collect();
    }

    /// Sets the normals from a smoothing group for each corner. The corners of a vertex that are in one group share
    /// the area-weighted mean of their faces, and one in no group has its own face's normal.
    pub fn set_normals_from_groups(&mut self, groups: &[Option<u32>]) {
        let (mut sums, mut areas) = (HashMap::<_, Vec3>::new(), Vec::with_capacity(groups.len()));
        for face in self.faces.ranges() {
            areas.resize(face.end, self.area_vector(&self.faces.corners[face]));
        }
        let corners = self.faces.corners.iter().zip(groups).zip(areas);
        let corners: Vec<_> =
            corners.map(|((&vertex, group), area)| (group.map(|group| (vertex, group)), area)).collect();
        for (key, area) in &corners {
            key.iter().for_each(|&key| *sums.entry(key).or_default() += area);
        }
        let normal = |(key, area): &(Option<_>, Vec3)| key.map_or(*area, |key| sums[&key]).try_normalize(0.0);
        self.set_normals_from_corners(
            corners.iter().map(|corner| normal(corner).unwrap_or_default().cast().into()),
        );
    }

    /// Twice the area of the polygon of these vertices, along its normal.
    pub fn area_vector(&self, polygon: &[u32]) -> Vec3 {
        let spoke =
            |vertex: u32| widen(&self.points[vertex as usize]) - widen(&self.points[polygon[0] as usize]);
        polygon.windows(2).map(|edge| spoke(edge[0]).cross(&spoke(edge[1]))).sum()
    }

    fn has_hard_edges(&self) -> bool {
        !self.normals.is_empty() && !self.shading.normals.is_empty()
    }

    /// For each corner, its vertex in [`Self::with_hard_edges`].
    pub fn split_corners(&self) -> Cow<'_, [u32]> {
        if !self.has_hard_edges() {
            return Cow::from(&self.faces.corners);
        }
        let (mut firsts, mut copies) = (vec![None; self.points.len()], HashMap::new());
        let split = |(&vertex, normal): (&u32, &[f32; 3])| {
            let normal = widen(normal);
            if (*firsts[vertex as usize].get_or_insert(normal) - normal).norm() <= SAME_NORMAL {
                return vertex;
            }
            let cell: [i32; 3] = normal.map(|x| (x / SAME_NORMAL).round() as i32).into();
            let next = (self.points.len() + copies.len()) as u32;
            *copies.entry((vertex, cell)).or_insert(next)
        };
        self.faces.corners.iter().zip(&self.shading.normals).map(split).collect()
    }

    /// The mesh with a copy of a vertex appended for each further normal that it has. It must have passed its check.
    pub fn with_hard_edges(&self) -> Result<Cow<'_, Self>> {
        if !self.has_hard_edges() {
            return Ok(Cow::Borrowed(self));
        }
        let (mut split, count) = (self.clone(), self.points.len());
        split.faces.corners = self.split_corners().into_owned();
        let (mut origins, mut copies) = (Vec::from_iter(0..count), vec![Vec::new(); count]);
        for (&copy, &origin) in split.faces.corners.iter().zip(&self.faces.corners) {
            if copy as usize == origins.len() {
                origins.push(origin as usize);
                copies[origin as usize].push(copy);
            }
        }
        split.copy_vertices(&origins, &copies);
        for (&vertex, normal) in split.faces.corners.iter().zip(std::mem::take(&mut split.shading.normals)) {
            split.normals[vertex as usize] = normal;
        }
        split.derive_normal_deltas_where(|vertex| !copies[origins[vertex as usize]].is_empty())?;
        split.weld = origins
            .iter()
            .map(|&origin| self.weld.get(origin).map_or(origin as u32, |&first| first))
            .collect();
        Ok(Cow::Owned(split))
    }

    /// `origins` has the vertex that each new one copies, and `copies` the appended ones of each old one.
    fn copy_vertices(&mut self, origins: &[usize], copies: &[Vec<u32>]) {
        fn spread<T: Copy>(values: &mut Vec<T>, origins: &[usize]) {
            *values = origins.iter().filter_map(|&origin| values.get(origin).copied()).collect();
        }
        spread(&mut self.points, origins);
        spread(&mut self.normals, origins);
        spread(&mut self.tangents, origins);
        self.mush.iter_mut().for_each(|mush| spread(&mut mush.mask, origins));
        if let Attachment::Skin(skin) = &mut self.attachment {
            let influences: Vec<_> = skin.weights.vertices().map(<[_]>::to_vec).collect();
            origins[copies.len()..].iter().for_each(|&origin| skin.weights.push(influences[origin].clone()));
            spread(&mut skin.weights.dqs_shares, origins);
        }
        for target in self.shapes.iter_mut().flat_map(|shape| &mut shape.targets) {
            let mut entries = Vec::from_iter(0..target.vertices.len());
            for entry in 0..entries.len() {
                let copies = &copies[target.vertices[entry] as usize];
                target.vertices.extend(copies);
                entries.resize(target.vertices.len(), entry);
            }
            spread(&mut target.point_deltas, &entries);
            spread(&mut target.normal_deltas, &entries);
        }
    }

    /// One delta cannot suit both sides of a hard edge, so there each side gets the turn of its own faces.
    fn derive_normal_deltas_where(&mut self, is_hard: impl Fn(u32) -> bool) -> Result<()> {
        let given = self.shapes.clone();
        self.weld.clear();
        self.shapes
            .iter_mut()
            .flat_map(|shape| &mut shape.targets)
            .for_each(|target| target.normal_deltas.clear());
        self.complete_normal_deltas()?;
        let derived = self.shapes.iter_mut().flat_map(|shape| &mut shape.targets);
        for (derived, given) in derived.zip(given.iter().flat_map(|shape| &shape.targets)) {
            if given.normal_deltas.is_empty() {
                continue;
            }
            let mut kept = HashMap::<u32, Vec3>::new();
            for (&vertex, delta) in given.vertices.iter().zip(&given.normal_deltas) {
                *kept.entry(vertex).or_default() += widen(delta);
            }
            let Target { vertices, normal_deltas, .. } = derived;
            for (vertex, delta) in vertices.iter().zip(normal_deltas).filter(|(vertex, _)| !is_hard(**vertex))
            {
                *delta = kept.get(vertex).copied().unwrap_or_default().cast().into();
            }
        }
        Ok(())
    }
}

impl Scene {
    /// The scene to compile for normals that keep their hard edges: see [`Mesh::with_hard_edges`].
    pub fn with_hard_edges(&self) -> Result<Cow<'_, Self>> {
        let mut scene = Cow::Borrowed(self);
        for (index, mesh) in self.meshes.iter().enumerate().filter(|(_, mesh)| mesh.has_hard_edges()) {
            mesh.check(self.nodes.len())?;
            scene.to_mut().meshes[index] = mesh.with_hard_edges()?.into_owned();
        }
        Ok(scene)
    }
}
