use std::ffi::c_char;

use myoform_core::mesh::{Faces, Uvs};
use myoform_core::scene::{Attachment, Mesh};

use crate::args::{self, NONE, array, given, optional_array, start_of, unless_none};
use crate::scene::myo_scene;
use crate::status::{Result, guard, myo_status};
use crate::tagged::{self, Receiver, size_tagged};

/// A surface. Only its points are required; vertices keep this order and count.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_mesh {
    /// Set by myo_mesh_init.
    pub struct_size: usize,
    /// May be null.
    pub name: *const c_char,
    /// The node that carries the mesh rigidly, or MYO_NONE, the default. A skin takes its place.
    pub node: usize,
    /// The number of vertices.
    pub vertex_count: usize,
    /// x, y and z for each vertex, before any shape or skin.
    pub points: *const f32,
    /// Likewise, or null.
    pub normals: *const f32,
    /// For each vertex, the first that is the same point of the surface, split from it along a seam; or null.
    pub weld: *const u32,
    /// The number of polygons.
    pub face_count: usize,
    /// The number of corners of each, at least 3.
    pub face_sizes: *const u32,
    /// The sum of those.
    pub corner_count: usize,
    /// The vertex at each corner, face after face, counter-clockwise from outside.
    pub corners: *const u32,
    /// The number of texture coordinates.
    pub uv_count: usize,
    /// u and v for each, with v pointing up.
    pub uvs: *const f32,
    /// The texture coordinate at each corner, if there are any.
    pub uv_corners: *const u32,
    /// Read back only: how many shapes it has.
    pub shape_count: usize,
    /// Read back only: how many joints its skin has; 0 without one.
    pub joint_count: usize,
    /// For each vertex that has a normal, x, y, z and then 1 or -1; or null. As in glTF, the bitangent is that sign
    /// times cross(normal, tangent).
    pub tangents: *const f32,
}

impl Default for myo_mesh {
    fn default() -> Self {
        Self::new(&Mesh::default(), std::ptr::null())
    }
}

size_tagged! {
    myo_mesh: name, node, vertex_count, points, normals, weld, face_count, face_sizes, corner_count, corners,
    uv_count, uvs, uv_corners, shape_count, joint_count, tangents
}

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_mesh_init(mesh: *mut myo_mesh, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_mesh`, so `mesh` has that many writable bytes.
    unsafe { tagged::init(mesh, size) }
}

impl myo_mesh {
    fn new(mesh: &Mesh, name: *const c_char) -> Self {
        let (uvs, uv_corners) =
            mesh.uvs.as_ref().map_or((&[][..], &[][..]), |uvs| (&uvs.values, &uvs.corners));
        let (node, joint_count) = match &mesh.attachment {
            Attachment::World => (NONE, 0),
            Attachment::Node(node) => (*node, 0),
            Attachment::Skin(skin) => (NONE, skin.joints.len()),
        };
        Self {
            struct_size: size_of::<Self>(),
            name,
            node,
            vertex_count: mesh.points.len(),
            points: start_of(&mesh.points),
            normals: start_of(&mesh.normals),
            weld: start_of(&mesh.weld),
            face_count: mesh.faces.sizes.len(),
            face_sizes: start_of(&mesh.faces.sizes),
            corner_count: mesh.faces.corners.len(),
            corners: start_of(&mesh.faces.corners),
            uv_count: uvs.len(),
            uvs: start_of(uvs),
            uv_corners: start_of(uv_corners),
            shape_count: mesh.shapes.len(),
            joint_count,
            tangents: start_of(&mesh.tangents),
        }
    }

    pub(crate) unsafe fn convert(self) -> Result<Mesh> {
        // SAFETY: the caller promises each array for the count that its field documents. The casts only group
        // consecutive floats into points, tangents and UVs, which have a float's alignment.
        let mesh = unsafe {
            let uvs = || {
                let values = array(self.uvs.cast(), self.uv_count, "uvs")?.into();
                Result::Ok(Uvs {
                    values,
                    corners: array(self.uv_corners, self.corner_count, "uv_corners")?.into(),
                })
            };
            Mesh {
                name: args::name(self.name)?,
                points: array(self.points.cast(), self.vertex_count, "points")?.into(),
                normals: optional_array(self.normals.cast(), self.vertex_count, "normals")?.into(),
                tangents: optional_array(self.tangents.cast(), self.vertex_count, "tangents")?.into(),
                weld: optional_array(self.weld, self.vertex_count, "weld")?.into(),
                faces: Faces {
                    sizes: array(self.face_sizes, self.face_count, "face_sizes")?.into(),
                    corners: array(self.corners, self.corner_count, "corners")?.into(),
                },
                uvs: (self.uv_count > 0).then(uvs).transpose()?,
                attachment: unless_none(self.node).map_or(Attachment::World, Attachment::Node),
                ..Mesh::default()
            }
        };
        mesh.check_surface()?;
        Ok(mesh)
    }
}

/// Appends a mesh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_add_mesh(
    scene: Option<&mut myo_scene>,
    mesh: *const myo_mesh,
) -> myo_status {
    guard(|| {
        // SAFETY: `mesh` has its `struct_size` bytes. Its arrays may be lent by this scene, so they are copied before
        // it changes.
        let mesh = unsafe { tagged::read(mesh, "mesh")?.convert() }?;
        given(scene, "scene")?.edit().meshes.push(mesh);
        Ok(())
    })
}

/// Reads a mesh back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_get_mesh(
    scene: Option<&myo_scene>,
    index: usize,
    mesh: *mut myo_mesh,
) -> myo_status {
    guard(|| {
        // SAFETY: `mesh` is the host's struct to fill, writable for its `struct_size` bytes.
        let (scene, receiver) = (given(scene, "scene")?, unsafe { Receiver::new(mesh, "mesh") }?);
        let mesh = scene.mesh(index)?;
        receiver.fill(myo_mesh::new(mesh, scene.lend_text(&mesh.name)))
    })
}
