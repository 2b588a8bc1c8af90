use myoform_core::math::Affine;
use myoform_core::scene::{Attachment, Placement, Skin, SkinJoint};
use myoform_core::skin::{Convention, Influence, Method, Options, Weights};

use crate::args::{
    NONE, affine, array, check_count, choose, finite, given, optional_array, start_of, unless_none, value_of,
};
use crate::scene::myo_scene;
use crate::status::{Failure, MYO_ERROR_NOT_FOUND, Result, guard, myo_status};
use crate::tagged::{self, Receiver, size_tagged};

/// One of MYO_SKIN_*.
pub type myo_skin_method = u32;
/// The weighted sum of the matrices.
pub const MYO_SKIN_LINEAR: myo_skin_method = 0;
/// The weighted sum of dual quaternions, which keeps volume.
pub const MYO_SKIN_DUAL_QUATERNION: myo_skin_method = 1;
/// The two results, mixed per vertex by `dqs_shares`.
pub const MYO_SKIN_BLENDED: myo_skin_method = 2;
const METHODS: [Method; 3] = [Method::Linear, Method::DualQuaternion, Method::Blended];

/// One of MYO_CONVENTION_*: whose dual-quaternion skinning to reproduce. They differ under scale, and when joints
/// turn far apart.
pub type myo_convention = u32;
/// Maya's.
pub const MYO_CONVENTION_MAYA: myo_convention = 0;
/// Blender's.
pub const MYO_CONVENTION_BLENDER: myo_convention = 1;
const CONVENTIONS: [Convention; 2] = [Convention::Maya, Convention::Blender];

/// One joint's influence on a vertex.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_influence {
    /// An index into the skin's own joints, not the scene's nodes.
    pub joint: u32,
    /// Divided by the sum of the vertex's weights. A vertex without weight stays at rest.
    pub weight: f32,
}

// Arrays of one are passed as arrays of the other.
const _: () = assert!(
    size_of::<myo_influence>() == size_of::<Influence>()
        && std::mem::offset_of!(myo_influence, weight) == std::mem::offset_of!(Influence, weight)
);

/// Any number of influences on each vertex of a mesh.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_weights {
    /// Set by myo_weights_init.
    pub struct_size: usize,
    /// The number of the skin's joints, at most 65,535.
    pub joint_count: usize,
    /// The number of vertices.
    pub vertex_count: usize,
    /// For each vertex, the index in `influences` after its last influence.
    pub ends: *const usize,
    /// The last of `ends`.
    pub influence_count: usize,
    /// Vertex after vertex.
    pub influences: *const myo_influence,
    /// For MYO_SKIN_BLENDED, each vertex's weight of dual-quaternion skinning, from 0 to 1; or null for 0.
    pub dqs_shares: *const f32,
}

size_tagged! { myo_weights: joint_count, vertex_count, ends, influence_count, influences, dqs_shares }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_weights_init(weights: *mut myo_weights, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_weights`, so `weights` has that many writable bytes.
    unsafe { tagged::init(weights, size) }
}

/// How a skin deforms.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_skin_options {
    /// Set by myo_skin_options_init.
    pub struct_size: usize,
    /// Linear by default.
    pub method: myo_skin_method,
    /// Maya's by default.
    pub convention: myo_convention,
    /// Blends from the input at 0 to the skinned mesh at 1, the default.
    pub envelope: f64,
}

impl Default for myo_skin_options {
    fn default() -> Self {
        Self::new(Options::default())
    }
}

size_tagged! { myo_skin_options: method, convention, envelope }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_skin_options_init(options: *mut myo_skin_options, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_skin_options`, so `options` has that many writable bytes.
    unsafe { tagged::init(options, size) }
}

/// A node that a skin is bound to.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_skin_joint {
    /// The node.
    pub node: usize,
    /// From the mesh's points to the node's frame, at the time of binding.
    pub inverse_bind: [[f64; 4]; 3],
}

/// Ties a mesh's weights to the nodes of a scene.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_binding {
    /// Set by myo_binding_init.
    pub struct_size: usize,
    /// As many as the weights' `joint_count`.
    pub joints: *const myo_skin_joint,
    /// A node that moves the skinned result, as a mesh's own node does in Maya; or MYO_NONE, the default.
    pub placement_node: usize,
    /// From the world to that node's frame, at the time of binding.
    pub placement_inverse_bind: [[f64; 4]; 3],
}

impl Default for myo_binding {
    fn default() -> Self {
        Self::new(std::ptr::null(), None)
    }
}

size_tagged! { myo_binding: joints, placement_node, placement_inverse_bind }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_binding_init(binding: *mut myo_binding, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_binding`, so `binding` has that many writable bytes.
    unsafe { tagged::init(binding, size) }
}

impl myo_weights {
    /// The weights and the number of joints.
    pub(crate) unsafe fn read(weights: *const Self) -> Result<(Weights, usize)> {
        // SAFETY: the caller promises a whole struct whose arrays have their counts. `myo_influence` has the layout
        // of `Influence`, as asserted above.
        unsafe {
            let given = tagged::read(weights, "weights")?;
            let weights = Weights {
                ends: array(given.ends, given.vertex_count, "ends")?.into(),
                influences: array(given.influences.cast(), given.influence_count, "influences")?.into(),
                dqs_shares: optional_array(given.dqs_shares, given.vertex_count, "dqs_shares")?.into(),
            };
            Ok((weights, given.joint_count))
        }
    }
}

impl myo_skin_options {
    fn new(options: Options) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            method: value_of(options.method, &METHODS),
            convention: value_of(options.convention, &CONVENTIONS),
            envelope: options.envelope.into(),
        }
    }

    pub(crate) unsafe fn read(options: *const Self) -> Result<Options> {
        // SAFETY: the caller promises that `options` is null or has its `struct_size` bytes. It holds no pointers.
        let given = unsafe { tagged::read_optional(options, "options") }?;
        Ok(Options {
            method: choose(given.method, &METHODS, "method")?,
            convention: choose(given.convention, &CONVENTIONS, "convention")?,
            envelope: finite(&[given.envelope as f32], "envelope")?[0],
        })
    }
}

impl myo_binding {
    fn new(joints: *const myo_skin_joint, placement: Option<Placement>) -> Self {
        let Placement { node, inverse_bind } =
            placement.unwrap_or(Placement { node: NONE, inverse_bind: Affine::IDENTITY });
        Self {
            struct_size: size_of::<Self>(),
            joints,
            placement_node: node,
            placement_inverse_bind: inverse_bind.to_rows(),
        }
    }
}

/// Skins a mesh, in the place of any skin or node that carried it. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_set_skin(
    scene: Option<&mut myo_scene>,
    mesh: usize,
    weights: *const myo_weights,
    binding: *const myo_binding,
    options: *const myo_skin_options,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        // SAFETY: each struct has its `struct_size` bytes, though `options` may be null, and the weights' arrays have
        // their counts.
        let ((weights, joint_count), binding, options) = unsafe {
            (myo_weights::read(weights)?, tagged::read(binding, "binding")?, myo_skin_options::read(options)?)
        };
        check_count(weights.vertex_count(), scene.mesh(mesh)?.points.len(), "vertices with weights")?;
        weights.check(joint_count)?;
        // SAFETY: the binding's `joints` has an entry for each of the weights' `joint_count`, read before the scene
        // changes.
        let joints = unsafe { array(binding.joints, joint_count, "joints") }?.iter().enumerate().map(
            |(index, joint)| {
                let inverse_bind = affine(&joint.inverse_bind, "inverse_bind")
                    .map_err(|failure| failure.within(format_args!("joints[{index}]")))?;
                Ok(SkinJoint { node: joint.node, inverse_bind })
            },
        );
        let inverse_bind = affine(&binding.placement_inverse_bind, "placement_inverse_bind")?;
        let placement = unless_none(binding.placement_node).map(|node| Placement { node, inverse_bind });
        let skin = Skin { joints: joints.collect::<Result<_>>()?, weights, options, placement };
        scene.edit().meshes[mesh].attachment = Attachment::Skin(Box::new(skin));
        Ok(())
    })
}

/// Reads a mesh's skin back, or gives MYO_ERROR_NOT_FOUND. Each of the three results may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_get_skin(
    scene: Option<&myo_scene>,
    mesh: usize,
    weights: *mut myo_weights,
    binding: *mut myo_binding,
    options: *mut myo_skin_options,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        let Attachment::Skin(skin) = &scene.mesh(mesh)?.attachment else {
            return Err(Failure::new(MYO_ERROR_NOT_FOUND, format_args!("mesh {mesh}"), "it has no skin"));
        };
        // SAFETY: each is null or a struct for us to fill, writable for its own `struct_size` bytes.
        let (weights, binding, options) = unsafe {
            (
                Receiver::optional(weights, "weights")?,
                Receiver::optional(binding, "binding")?,
                Receiver::optional(options, "options")?,
            )
        };
        let joint = |joint: &SkinJoint| myo_skin_joint {
            node: joint.node,
            inverse_bind: joint.inverse_bind.to_rows(),
        };
        let joints = scene.lend("joints", [mesh, 0], skin.joints.iter().map(joint));
        let found = myo_weights {
            struct_size: 0,
            joint_count: skin.joints.len(),
            vertex_count: skin.weights.vertex_count(),
            ends: start_of(&skin.weights.ends),
            influence_count: skin.weights.influences.len(),
            influences: start_of(&skin.weights.influences),
            dqs_shares: start_of(&skin.weights.dqs_shares),
        };
        weights.map_or(Ok(()), |weights| weights.fill(found))?;
        binding.map_or(Ok(()), |binding| binding.fill(myo_binding::new(joints, skin.placement)))?;
        options.map_or(Ok(()), |options| options.fill(myo_skin_options::new(skin.options)))
    })
}
