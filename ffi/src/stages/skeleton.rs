use std::mem::MaybeUninit;

use myoform_core::skeleton::{Node, Skeleton, Transform, WorldPose};

use crate::args::{array, check_count, given, hand_over};
use crate::buffer::myo_output;
use crate::describe::{myo_node, myo_transform, read_transforms};
use crate::matrices::{Matrices, myo_layout};
use crate::spares::Spares;
use crate::status::{destroy, guard, myo_status};

/// Forward kinematics alone.
pub struct myo_skeleton {
    pub(super) skeleton: Skeleton,
    /// An IK set-up names them.
    pub(super) nodes: Vec<Node>,
    spares: Spares<Memory>,
}

type Memory = (Vec<Transform>, WorldPose);

fn memory(skeleton: &Skeleton) -> Memory {
    (skeleton.stored_pose().to_vec(), skeleton.world_pose())
}

/// Checks a tree of nodes. It may have several roots, and parents may follow their children.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_skeleton_create(
    nodes: *const myo_node,
    count: usize,
    skeleton: Option<&mut MaybeUninit<*mut myo_skeleton>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `nodes` has `count` structs of one `struct_size`, which the skeleton copies with their names.
        let (slot, nodes) = (given(skeleton, "skeleton")?, unsafe { myo_node::convert_all(nodes, count) }?);
        let skeleton = Skeleton::new(&nodes)?;
        hand_over(slot, myo_skeleton { spares: Spares::new(memory(&skeleton)), skeleton, nodes })
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_skeleton_destroy(skeleton: Option<Box<myo_skeleton>>) {
    destroy(skeleton);
}

/// Turns a local transform for every node into a world matrix for every node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_skeleton_forward(
    skeleton: Option<&myo_skeleton>,
    locals: *const myo_transform,
    count: usize,
    world_matrices: Option<&myo_output>,
    layout: myo_layout,
) -> myo_status {
    guard(|| {
        let (myo_skeleton { skeleton, spares, .. }, output) =
            (given(skeleton, "skeleton")?, given(world_matrices, "world_matrices")?);
        check_count(count, skeleton.node_count(), "locals")?;
        check_count(output.count, count, "world_matrices")?;
        // SAFETY: `locals` has `count` transforms, and the output has as many writable matrices. The transforms are
        // converted before any matrix is written.
        let (locals, output) = unsafe {
            (array(locals, count, "locals")?, Matrices::new(*output, layout, count, "world_matrices")?)
        };
        let forward = |(converted, world): &mut Memory| {
            read_transforms(locals, "locals", converted)?;
            skeleton.forward(converted, world)?;
            output.into_iter().for_each(|output| output.write(world.matrices().iter().copied()));
            Ok(())
        };
        spares.with(|| memory(skeleton), forward)
    })
}
