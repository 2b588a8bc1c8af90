//! Where an evaluation's results go.

use myoform_core::Backend;
use myoform_core::math::Affine;
use myoform_core::rig::{Instance, Rig};
use myoform_core::scene::SkinJoint;
use myoform_core::shapes::largest_weights;

use crate::args::{array, array_mut, check_array, check_count, check_index, finite, unless_none};
use crate::buffer::{Strided, myo_output};
use crate::describe::myo_skin_joint;
use crate::matrices::{Matrices, myo_layout};
use crate::rig::{MeshSizes, Shared};
use crate::status::{Result, invalid, myo_status};
use crate::tagged::{self, size_tagged};
use crate::vertices::{Streams, myo_vertex_flags};

/// What to write for one mesh of an instance. Every buffer is optional, and only what is asked for is computed:
/// without `points`, evaluation stops before the vertices.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_outputs {
    /// Set by myo_outputs_init.
    pub struct_size: usize,
    /// The mesh; 0 by default. MYO_NONE for a rig's sliders and nodes alone.
    pub mesh: usize,
    /// The vertex that `points` and `normals` start at. They may hold any range of the mesh.
    pub first_vertex: usize,
    /// Deformed positions, in the world. Untouched at a level of detail that leaves the mesh out.
    pub points: myo_output,
    /// Unit normals, with `points`, of a mesh that has them.
    pub normals: myo_output,
    /// One number for each shape of the mesh; with MYO_NONE, of the simplex definition, whose rest shape gets 0.
    pub shape_weights: myo_output,
    /// If not null, `shape_weights` may have any count. It gets the weights of greatest magnitude, greatest first,
    /// and this array of the same count gets their shapes. Both are padded with 0.
    pub shape_indices: *mut u32,
    /// For each joint of the mesh's skin, the matrix from the mesh's points to the world.
    pub skin_matrices: myo_output,
    /// If not null, the host's own joints in its own order, one for each of `skin_matrices`, instead of the skin's.
    pub skin_joints: *const myo_skin_joint,
    /// For each node, the matrix from its frame to the world.
    pub world_matrices: myo_output,
    /// The layout of `skin_matrices`.
    pub skin_layout: myo_layout,
    /// The layout of `world_matrices`.
    pub world_layout: myo_layout,
    /// Unit tangents, with `normals`, of a mesh that has them: three numbers each. The bitangent's sign is the mesh's
    /// own, or its opposite where a joint mirrors.
    pub tangents: myo_output,
    /// None by default.
    pub vertex_flags: myo_vertex_flags,
}

size_tagged! {
    myo_outputs: mesh, first_vertex, points, normals, shape_weights, shape_indices, skin_matrices,
    skin_joints, world_matrices, skin_layout, world_layout, tangents, vertex_flags
}

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_outputs_init(outputs: *mut myo_outputs, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_outputs`, so `outputs` has that many writable bytes.
    unsafe { tagged::init(outputs, size) }
}

/// Outputs whose sizes fit a rig. They must not outlive the call.
pub(crate) struct Checked<'a> {
    mesh: Option<usize>,
    vertices: Option<Streams>,
    shape_weights: Option<Strided>,
    /// Null for every weight.
    shape_indices: *mut u32,
    skin_matrices: Option<Matrices>,
    skin_joints: Option<&'a [myo_skin_joint]>,
    world_matrices: Option<Matrices>,
}

impl<'a> Checked<'a> {
    pub unsafe fn new(given: myo_outputs, rig: &Shared) -> Result<Self> {
        let mesh = unless_none(given.mesh);
        let sizes = match mesh {
            Some(mesh) => rig.meshes[check_index(mesh, rig.meshes.len(), "mesh")?],
            None => MeshSizes { shapes: rig.simplex_shape_count, ..MeshSizes::default() },
        };
        // SAFETY: the caller promises each buffer in `given` for its count, and that `skin_joints`, unless it is
        // null, has an entry for each skin matrix.
        let checked = unsafe {
            let own_joints = || array(given.skin_joints, given.skin_matrices.count, "skin_joints");
            let skin_joints = (!given.skin_joints.is_null()).then(own_joints).transpose()?;
            let joint_count = skin_joints.map_or(sizes.joints, <[_]>::len);
            Self {
                mesh,
                vertices: Streams::of_rig(
                    given.first_vertex,
                    [given.points, given.normals, given.tangents],
                    given.vertex_flags,
                    sizes.vertices,
                )?,
                shape_weights: given.shape_weights.check(1, "shape_weights")?,
                shape_indices: given.shape_indices,
                skin_matrices: Matrices::new(
                    given.skin_matrices,
                    given.skin_layout,
                    joint_count,
                    "skin_matrices",
                )?,
                skin_joints,
                world_matrices: Matrices::new(
                    given.world_matrices,
                    given.world_layout,
                    rig.node_count,
                    "world_matrices",
                )?,
            }
        };
        let [normals, tangents] = checked.vertices.as_ref().map_or([false; 2], Streams::has_directions);
        if normals && !sizes.has_normals {
            return Err(invalid("normals", "the mesh has none"));
        }
        if tangents && !sizes.has_tangents {
            return Err(invalid(
                "tangents",
                "the mesh has none; `myoform compile` and myo_scene_make_tangents make them",
            ));
        }
        match checked.shape_weights {
            Some(weights) if given.shape_indices.is_null() => {
                check_count(weights.count, sizes.shapes, "shape_weights")?
            }
            Some(weights) => {
                check_array(given.shape_indices, weights.count, size_of::<u32>(), "shape_indices")?
            }
            None => {}
        }
        Ok(checked)
    }

    /// Checks the host's own joints. It is separate from [`Self::new`], which runs twice for each evaluation.
    pub fn check_joints(&self, rig: &Shared) -> Result<()> {
        self.skin_joints.unwrap_or_default().iter().enumerate().try_for_each(|(index, joint)| {
            let checked = check_index(joint.node, rig.node_count, "node")
                .and_then(|_| finite(joint.inverse_bind.as_flattened(), "inverse_bind"));
            checked.map(drop).map_err(|failure| failure.within(format_args!("skin_joints[{index}]")))
        })
    }

    pub fn write(mut self, rig: &Rig, instance: &mut Instance, backend: &Backend) -> Result<()> {
        if let Some((streams, mesh)) = self.vertices.as_mut().zip(self.mesh)
            && let Some(posed) = rig.posed_mesh(mesh, instance, backend)?
        {
            posed.write(streams.first, streams.vertices(), backend)?;
        }
        if let Some(output) = self.shape_weights {
            let weights =
                self.mesh.map_or(instance.simplex_weights(), |mesh| &instance.shape_weights()[mesh]);
            self.write_weights(weights, output)?;
        }
        let world = instance.world_matrices();
        match (self.skin_matrices, self.skin_joints, self.mesh) {
            (Some(output), Some(joints), _) => output.write(joints.iter().map(|joint| {
                SkinJoint { node: joint.node, inverse_bind: Affine::from_rows(joint.inverse_bind) }
                    .matrix(world)
            })),
            (Some(output), None, Some(mesh)) => output.write(rig.skin_matrices(mesh, instance)?),
            _ => {}
        }
        self.world_matrices.into_iter().for_each(|output| output.write(world.iter().copied()));
        Ok(())
    }

    fn write_weights(&self, weights: &[f64], output: Strided) -> Result<()> {
        if self.shape_indices.is_null() {
            output.write_all(weights);
            return Ok(());
        }
        // SAFETY: the caller of `new` promised that `shape_indices` has room for as many entries as `shape_weights`.
        let indices = unsafe { array_mut(self.shape_indices, output.count, "shape_indices") }?;
        indices.fill(0);
        let found = largest_weights(weights, indices);
        for (rank, &shape) in indices.iter().enumerate() {
            output.write(rank, [if rank < found { weights[shape as usize] } else { 0.0 }]);
        }
        Ok(())
    }
}
