use std::ffi::c_void;
use std::mem::MaybeUninit;

use myoform_core::armature::{ArmatureDeformer, BendyBone, Locate, Pose, Scratch};
use myoform_core::math::Affine;
use myoform_core::skin::Weights;

use crate::args::{affine, array, array_mut, check_count, choose, given, hand_over, vector};
use crate::backend::{myo_backend, or_calling_thread};
use crate::buffer::{myo_input, myo_output};
use crate::describe::{myo_influence, myo_mesh, myo_mush_options, myo_skin_options, myo_weights};
use crate::matrices::{self, myo_layout};
use crate::spares::Spares;
use crate::status::{Result, destroy, guard, invalid, myo_status};
use crate::tagged::{self, AnyBits, size_tagged};

/// Skins one mesh as Blender's Armature modifier does: in the armature's space, and with bendy bones. It can then
/// apply delta mush.
pub struct myo_armature {
    deformer: ArmatureDeformer,
    joint_count: usize,
    spares: Spares<Scratch>,
}

/// A bone that is cut into segments, with a joint at each end of each segment. A vertex's weight for the bone is
/// divided between the two joints that are nearest to it along the bone.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_bendy_bone {
    /// The joint at its head, which has the whole bone's weights. Its other joints follow this one.
    pub first_joint: usize,
    /// At least 1.
    pub segment_count: usize,
    /// Where it starts in the bind pose, in the armature's space.
    pub head: [f64; 3],
    /// Where it ends.
    pub tail: [f64; 3],
    /// 0 to project points onto the line from head to tail, or 1 to have the host's myo_locate place them.
    pub is_curved: u64,
}

impl myo_bendy_bone {
    fn convert(&self) -> Result<BendyBone> {
        Ok(BendyBone {
            first_joint: self.first_joint,
            segment_count: self.segment_count,
            head: vector(self.head, "head")?,
            tail: vector(self.tail, "tail")?,
            is_curved: choose(self.is_curved, &[false, true], "is_curved")?,
        })
    }
}

/// A host's mapping for curved bendy bones. For each of `count` points, packed x, y, z in the armature's space, it
/// writes the position along bendy bone number `bone`, from 0 to its `segment_count`. The answers are cached, so they
/// must not change while the deformer lives. It runs on the calling thread and must not throw; to fail the call, it
/// leaves a position unwritten.
pub type myo_locate = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        bone: usize,
        points: *const f32,
        count: usize,
        positions: *mut f64,
    ),
>;

/// Where a mesh is relative to its armature, and how to place its points along curved bones.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_armature_space {
    /// Set by myo_armature_space_init.
    pub struct_size: usize,
    /// From the mesh's space to the armature's. The identity by default.
    pub to_armature: [[f64; 4]; 3],
    /// May be null if no bendy bone is curved.
    pub locate: myo_locate,
    /// Passed to `locate`. May be null.
    pub user: *mut c_void,
}

impl Default for myo_armature_space {
    fn default() -> Self {
        let to_armature = Affine::IDENTITY.to_rows();
        Self { struct_size: size_of::<Self>(), to_armature, locate: None, user: std::ptr::null_mut() }
    }
}

impl AnyBits for myo_locate {}
size_tagged! { myo_armature_space: to_armature, locate, user }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_armature_space_init(space: *mut myo_armature_space, size: usize) -> myo_status {
    // SAFETY: the host passes a struct of `size` writable bytes.
    unsafe { tagged::init(space, size) }
}

/// Calls `work` with the matrix and the callback of `space`, which may be null.
unsafe fn in_space<R>(
    space: *const myo_armature_space,
    work: impl FnOnce(Affine, Option<Locate>) -> Result<R>,
) -> Result<R> {
    // SAFETY: the caller passes null, or a struct that is readable for its `struct_size`.
    let space = unsafe { tagged::read_optional(space, "space") }?;
    let locate = space.locate.map(|locate| {
        move |bone: usize, points: &[[f32; 3]], positions: &mut [f64]| {
            // SAFETY: the host's function is valid during its call to us, and the core gives it one position to
            // write for each point.
            unsafe { locate(space.user, bone, points.as_ptr().cast(), points.len(), positions.as_mut_ptr()) }
        }
    });
    work(affine(&space.to_armature, "to_armature")?, locate.as_ref().map(|locate| locate as Locate))
}

impl myo_armature {
    /// Calls `work` with the pose that these arguments describe, and with working memory.
    unsafe fn posed(
        &self,
        (matrices, layout): (Option<&myo_input>, myo_layout),
        options: *const myo_skin_options,
        space: *const myo_armature_space,
        work: impl FnOnce(&Pose, &mut Scratch) -> Result<()>,
    ) -> Result<()> {
        let mut converted = vec![Affine::IDENTITY; self.joint_count];
        // SAFETY: the caller passes a readable buffer of matrices, and options that are null or readable.
        let options = unsafe {
            matrices::read(*given(matrices, "matrices")?, layout, &mut converted)?;
            myo_skin_options::read(options)?
        };
        let with_pose = |to_armature, locate: Option<Locate>| {
            let pose = Pose { matrices: &converted, to_armature, options, locate };
            self.spares.with(Scratch::default, |scratch| work(&pose, scratch))
        };
        // SAFETY: the caller passes a space that is null or readable, with a callback that it can run now.
        unsafe { in_space(space, with_pose) }
    }
}

/// Takes the rest points of `mesh` and, for a mush, its polygons and weld. `inverse_binds` has a matrix for each joint
/// of `weights`, in the armature's space. `mush` is null for no delta mush.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_armature_create(
    mesh: *const myo_mesh,
    weights: *const myo_weights,
    inverse_binds: Option<&myo_input>,
    layout: myo_layout,
    bendy_bones: *const myo_bendy_bone,
    bendy_bone_count: usize,
    mush: *const myo_mush_options,
    armature: Option<&mut MaybeUninit<*mut myo_armature>>,
) -> myo_status {
    guard(|| {
        let (slot, inverse_binds) = (given(armature, "armature")?, *given(inverse_binds, "inverse_binds")?);
        // SAFETY: the host passes initialised structs whose arrays have the counts that they state. All are copied.
        let (mesh, (weights, joint_count), mush) = unsafe {
            let mush = (!mush.is_null()).then(|| myo_mush_options::read(mush)).transpose()?;
            (tagged::read(mesh, "mesh")?.convert()?, myo_weights::read(weights)?, mush)
        };
        if joint_count > Weights::MAX_JOINTS {
            return Err(invalid(
                "weights",
                format_args!("{joint_count} joints; the limit is {}", Weights::MAX_JOINTS),
            ));
        }
        let mut binds = vec![Affine::IDENTITY; joint_count];
        // SAFETY: the host passes a readable buffer of matrices, and `bendy_bone_count` bones.
        let bones = unsafe {
            matrices::read(inverse_binds, layout, &mut binds)?;
            array(bendy_bones, bendy_bone_count, "bendy_bones")?
        };
        let bones = bones.iter().map(myo_bendy_bone::convert).collect::<Result<Vec<_>>>()?;
        let deformer = ArmatureDeformer::new(&mesh, &weights, &binds, &bones, mush.as_ref())?;
        hand_over(slot, myo_armature { deformer, joint_count, spares: Spares::new(Scratch::default()) })
    })
}

/// Frees it.
#[unsafe(no_mangle)]
pub extern "C" fn myo_armature_destroy(armature: Option<Box<myo_armature>>) {
    destroy(armature);
}

/// Deforms `shaped`, the whole mesh with its shapes, into `points`, which may be the same buffer. Both are in the
/// mesh's space. Each joint's matrix is in the armature's space, times its inverse bind matrix. `options` and `space`
/// may be null. It allocates, and packs the weights again when vertices have moved along bendy bones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_armature_deform(
    armature: Option<&myo_armature>,
    matrices: Option<&myo_input>,
    layout: myo_layout,
    options: *const myo_skin_options,
    space: *const myo_armature_space,
    shaped: Option<&myo_input>,
    points: Option<&myo_output>,
    backend: Option<&myo_backend>,
) -> myo_status {
    guard(|| {
        let (armature, backend) = (given(armature, "armature")?, or_calling_thread(backend));
        let (shaped, points) = (*given(shaped, "shaped")?, *given(points, "points")?);
        // SAFETY: the host's two buffers hold the elements that they state until this call returns.
        let (input, output) = unsafe { (shaped.check(3, "shaped")?, points.check(3, "points")?) };
        let separate = input.zip(output).filter(|(input, output)| !input.overlaps(output));
        let packed = separate.and_then(|(input, output)| input.packed_xyz().zip(output.packed_xyz()));
        let deform = |pose: &Pose, scratch: &mut Scratch| {
            if let Some((input, output)) = packed {
                // SAFETY: both arrays are checked, and they share no memory.
                let (input, output) = unsafe { (&*input, &mut *output) };
                return Ok(armature.deformer.deform(pose, input, output, scratch, backend)?);
            }
            let input = input.map_or(Vec::new(), |input| input.to_points());
            let mut output = input.clone();
            armature.deformer.deform(pose, &input, &mut output, scratch, backend)?;
            // SAFETY: the host's output is writable, and the input that it may overlap has been copied.
            unsafe { points.write_points(&output, "points") }
        };
        // SAFETY: the host passes readable matrices, and options and a space that are null or initialised.
        unsafe { armature.posed((matrices, layout), options, space, deform) }
    })
}

/// Takes a sculpt of the deformed mesh back to the bind pose: writes the `points` that deform to `posed`, starting from
/// `before`, the mesh that was deformed. Vertices that need not move are copied from it exactly. It iterates, and under
/// a strong mush it may stop short of the sculpt.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_armature_invert(
    armature: Option<&myo_armature>,
    matrices: Option<&myo_input>,
    layout: myo_layout,
    options: *const myo_skin_options,
    space: *const myo_armature_space,
    before: Option<&myo_input>,
    posed: Option<&myo_input>,
    points: Option<&myo_output>,
    backend: Option<&myo_backend>,
) -> myo_status {
    guard(|| {
        let (armature, points) = (given(armature, "armature")?, *given(points, "points")?);
        // SAFETY: the host's two inputs hold the elements that they state. They are copied here.
        let (mut found, posed) = unsafe {
            (given(before, "before")?.to_points("before")?, given(posed, "posed")?.to_points("posed")?)
        };
        let invert = |pose: &Pose, scratch: &mut Scratch| {
            Ok(armature.deformer.invert(pose, &posed, &mut found, scratch, or_calling_thread(backend))?)
        };
        // SAFETY: the host passes readable matrices, and options and a space that are null or initialised.
        unsafe { armature.posed((matrices, layout), options, space, invert) }?;
        // SAFETY: the host's output is writable, and the inputs that it may overlap have been copied.
        unsafe { points.write_points(&found, "points") }
    })
}

/// Gives fixed weights for a plain skin, as in myo_weights, with each bendy bone divided among its joints as it is for
/// the rest points. `space` may be null. `ends` has one element for each vertex, and the last says how many of
/// `influences` were written. A `capacity` of twice the original number of influences is always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_armature_get_weights(
    armature: Option<&myo_armature>,
    space: *const myo_armature_space,
    ends: *mut usize,
    vertex_count: usize,
    influences: *mut myo_influence,
    capacity: usize,
) -> myo_status {
    guard(|| {
        let deformer = &given(armature, "armature")?.deformer;
        // SAFETY: the host passes a space that is null or initialised.
        let weights = unsafe {
            in_space(space, |to_armature, locate| Ok(deformer.rest_weights(&to_armature, locate)?))
        }?;
        check_count(vertex_count, weights.ends.len(), "ends")?;
        if capacity < weights.influences.len() {
            let cause =
                format_args!("there is room for {capacity}, but {} are needed", weights.influences.len());
            return Err(invalid("influences", cause));
        }
        // SAFETY: the host passes two separate, writable arrays of these lengths.
        let (ends, influences) = unsafe {
            (array_mut(ends, vertex_count, "ends")?, array_mut(influences, capacity, "influences")?)
        };
        ends.copy_from_slice(&weights.ends);
        for (slot, influence) in influences.iter_mut().zip(&weights.influences) {
            *slot = myo_influence { joint: influence.joint, weight: influence.weight };
        }
        Ok(())
    })
}
