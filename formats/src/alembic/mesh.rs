//! Polygon meshes whose points change from sample to sample.

use std::io;

use myoform_core::scene::Mesh;

use super::layout::element::{F32, F64, I8, I32, U32};
use super::write::{Archive, Object, Property, Samples};

const TRANSFORM: &str = "schema=AbcGeom_Xform_v3";
const MESH: &str = "schema=AbcGeom_PolyMesh_v1;schemaBaseType=AbcGeom_GeomBase_v1";

/// A transform that moves nothing.
pub(crate) fn transform(name: &str, is_hidden: bool, properties: Vec<Property>, child: Object) -> Object {
    let mut properties = vec![Property::compound(".xform", TRANSFORM, properties)];
    properties.extend(is_hidden.then(|| Property::scalar("visible", "", Samples::constant(I8, 1, [0]))));
    Object::new(name, &format!("{TRANSFORM};schemaObjTitle=AbcGeom_Xform_v3:.xform"), properties, vec![child])
}

/// A mesh as it is written.
pub(crate) struct Polygons<'a> {
    pub mesh: &'a Mesh,
    /// Its [form with hard edges](Mesh::with_hard_edges), whose normals are written, or `None` for no normals.
    pub shaded: Option<&'a Mesh>,
    pub is_mirrored: bool,
}

impl Polygons<'_> {
    /// The bytes of each property that [`Self::push`] writes.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        let normals = self.shaded.map(|shaded| size_of_val(&shaded.normals[..]));
        [size_of::<[f64; 6]>(), size_of_val(&self.mesh.points[..])].into_iter().chain(normals)
    }

    /// Writes one sample. Points beyond the mesh's own are copies, and are left out.
    pub fn push(&self, archive: &mut Archive, points: &[[f32; 3]], normals: &[[f32; 3]]) -> io::Result<()> {
        let points = &points[..self.mesh.points.len()];
        let bounds = [f32::min, f32::max].map(|extreme| {
            let corner =
                points.iter().copied().reduce(|a, b| [0, 1, 2].map(|axis| extreme(a[axis], b[axis])));
            corner.unwrap_or_default().map(|x| f64::from(x).to_le_bytes())
        });
        archive.push(bounds.as_flattened().as_flattened())?;
        let bytes = |vectors: &[[f32; 3]]| {
            Vec::from_iter(vectors.as_flattened().iter().flat_map(|x| x.to_le_bytes()))
        };
        archive.push(&bytes(points))?;
        self.shaded.map_or(Ok(()), |_| archive.push(&bytes(normals)))
    }

    /// Call it for each mesh in turn, once all samples are written.
    pub fn object(&self, name: &str, archive: &mut Archive) -> Object {
        let faces = &self.mesh.faces;
        // Alembic's polygons are clockwise, which ours are only when they are mirrored.
        let corners = |element, corners: &[u32]| match self.is_mirrored {
            true => integers(element, corners),
            false => integers(element, &faces.reversed(corners)),
        };
        let indexed = |name, metadata: &str, values, indices| {
            let parts = vec![
                Property::array(".vals", metadata, values),
                Property::array(".indices", "", corners(U32, indices)),
            ];
            Property::compound(name, metadata, parts)
        };
        let mut properties = vec![
            Property::scalar(".selfBnds", "interpretation=box", archive.take(F64, 6)),
            Property::array("P", "geoScope=vtx;interpretation=point", archive.take(F32, 3)),
            Property::array(".faceIndices", "", corners(I32, &faces.corners)),
            Property::array(".faceCounts", "", integers(I32, &faces.sizes)),
        ];
        properties.extend(self.mesh.uvs.as_ref().map(|uvs| {
            indexed("uv", &parameter("vector", 2), floats(2, uvs.values.as_flattened()), &uvs.corners)
        }));
        properties.extend(self.shaded.map(|shaded| {
            indexed("N", &parameter("normal", 3), archive.take(F32, 3), &shaded.faces.corners)
        }));
        let metadata = format!("{MESH};schemaObjTitle=AbcGeom_PolyMesh_v1:.geom");
        Object::new(name, &metadata, vec![Property::compound(".geom", MESH, properties)], Vec::new())
    }
}

/// The metadata of floats that have a value for each corner.
fn parameter(interpretation: &str, extent: u32) -> String {
    format!(
        "arrayExtent=1;geoScope=fvr;interpretation={interpretation};isGeomParam=true;podExtent={extent};podName=float32_t"
    )
}

pub(crate) fn floats(extent: u32, numbers: &[f32]) -> Samples {
    Samples::constant(F32, extent, numbers.iter().flat_map(|number| number.to_le_bytes()))
}

fn integers(element: u32, numbers: &[u32]) -> Samples {
    Samples::constant(element, 1, numbers.iter().flat_map(|number| number.to_le_bytes()))
}
