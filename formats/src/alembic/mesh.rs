//! Polygon meshes whose points change from sample to sample.

use myoform_core::mesh::Faces;
use myoform_core::scene::Mesh;

use super::layout::element::{F32, F64, I32, U32};
use super::write::{Object, Property, Samples};

const TRANSFORM: &str = "schema=AbcGeom_Xform_v3";
const MESH: &str = "schema=AbcGeom_PolyMesh_v1;schemaBaseType=AbcGeom_GeomBase_v1";
const UV: &str =
    "arrayExtent=1;geoScope=fvr;interpretation=vector;isGeomParam=true;podExtent=2;podName=float32_t";

/// A transform that moves nothing.
pub(crate) fn transform<'a>(name: &str, properties: Vec<Property<'a>>, child: Object<'a>) -> Object<'a> {
    let metadata = format!("{TRANSFORM};schemaObjTitle=AbcGeom_Xform_v3:.xform");
    Object::new(name, &metadata, vec![Property::compound(".xform", TRANSFORM, properties)], vec![child])
}

/// `points` is called for each of the `count` samples in order, in two passes.
pub(crate) fn polygons<'a>(
    name: &str,
    mesh: &Mesh,
    (count, is_timed): (usize, bool),
    points: impl Fn(usize) -> Vec<[f32; 3]> + Copy + 'a,
) -> Object<'a> {
    let bounds = Samples::varying(F64, 6, count, size_of::<[f64; 6]>(), move |sample, bytes| {
        let points = points(sample);
        for extreme in [f32::min, f32::max] {
            let corner =
                points.iter().copied().reduce(|a, b| [0, 1, 2].map(|axis| extreme(a[axis], b[axis])));
            bytes.extend(corner.unwrap_or_default().into_iter().flat_map(|x| f64::from(x).to_le_bytes()));
        }
    });
    let points = Samples::varying(F32, 3, count, size_of_val(&mesh.points[..]), move |sample, bytes| {
        bytes.extend(points(sample).as_flattened().iter().flat_map(|x| x.to_le_bytes()));
    });
    let mut properties = vec![
        Property::scalar(".selfBnds", "interpretation=box", bounds.timed(is_timed)),
        Property::array("P", "geoScope=vtx;interpretation=point", points.timed(is_timed)),
        Property::array(".faceIndices", "", integers(I32, &rewound(&mesh.faces, &mesh.faces.corners))),
        Property::array(".faceCounts", "", integers(I32, &mesh.faces.sizes)),
    ];
    properties.extend(mesh.uvs.as_ref().map(|uvs| {
        let values = Property::array(".vals", UV, floats(2, uvs.values.as_flattened()));
        let indices = Property::array(".indices", "", integers(U32, &rewound(&mesh.faces, &uvs.corners)));
        Property::compound("uv", UV, vec![values, indices])
    }));
    let metadata = format!("{MESH};schemaObjTitle=AbcGeom_PolyMesh_v1:.geom");
    Object::new(name, &metadata, vec![Property::compound(".geom", MESH, properties)], Vec::new())
}

/// Alembic's polygons are clockwise and ours are not, so a list with an entry for each corner is reversed face by
/// face, both when read and when written.
pub(crate) fn rewound(faces: &Faces, corners: &[u32]) -> Vec<u32> {
    faces.ranges().flat_map(|face| corners[face].iter().rev()).copied().collect()
}

pub(crate) fn floats(extent: u32, numbers: &[f32]) -> Samples<'static> {
    Samples::constant(F32, extent, numbers.iter().flat_map(|number| number.to_le_bytes()))
}

fn integers(element: u32, numbers: &[u32]) -> Samples<'static> {
    Samples::constant(element, 1, numbers.iter().flat_map(|number| number.to_le_bytes()))
}
