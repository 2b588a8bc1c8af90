//! Poses and shape weights, to and from the form that a GLB has.

use std::mem::MaybeUninit;

use myoform_core::math::Vec3;
use myoform_core::rig::Rig;
use myoform_core::skeleton::Transform;
use myoform_formats::{Adapter, AdapterScratch, GltfTransform};

use crate::args::{array, array_mut, check_count, finite, given, hand_over, quaternion, vector};
use crate::describe::{myo_transform, read_transforms};
use crate::scene::myo_scene;
use crate::spares::Spares;
use crate::status::{Result, destroy, guard, myo_status};

/// Converts between a rig and the nodes and morph targets of its GLB, which have no pivots, joint orients, inherit
/// modes or in-betweens. It never changes.
pub struct myo_adapter {
    adapter: Adapter,
    spares: Spares<Memory>,
}

type Memory = (AdapterScratch, Vec<GltfTransform>, Vec<Transform>);

fn memory(adapter: &Adapter) -> Memory {
    (adapter.scratch(), adapter.stored().collect(), vec![Transform::default(); adapter.stored().len()])
}

/// The transform of one of the rig's nodes, as its GLB and an engine's skeleton have it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_gltf_transform {
    /// In the parent's frame.
    pub translation: [f32; 3],
    /// Of any length but 0.
    pub rotation: [f32; 4],
    /// Along its own axes.
    pub scale: [f32; 3],
    /// The scale of the GLB's node that is marked as the "scaleOf" this one. Ignored if there is none.
    pub leaf_scale: [f32; 3],
}

impl myo_gltf_transform {
    fn convert(&self) -> Result<GltfTransform> {
        Ok(GltfTransform {
            translation: vector(self.translation.map(f64::from), "translation")?,
            rotation: quaternion(self.rotation.map(f64::from), "rotation")?,
            scale: vector(self.scale.map(f64::from), "scale")?,
            leaf_scale: vector(self.leaf_scale.map(f64::from), "leaf_scale")?,
        })
    }

    fn new(GltfTransform { translation, rotation, scale, leaf_scale }: GltfTransform) -> Self {
        let [translation, scale, leaf_scale] =
            [translation, scale, leaf_scale].map(|own: Vec3| own.cast().into());
        Self { translation, rotation: rotation.coords.cast().into(), scale, leaf_scale }
    }
}

/// Makes the adapter for the GLB of `scene`, which may be destroyed afterwards.
#[unsafe(no_mangle)]
pub extern "C" fn myo_adapter_create(
    scene: Option<&myo_scene>,
    adapter: Option<&mut MaybeUninit<*mut myo_adapter>>,
) -> myo_status {
    guard(|| {
        let (scene, slot) = (&given(scene, "scene")?.content, given(adapter, "adapter")?);
        Rig::check(scene)?;
        let adapter = Adapter::new(scene)?;
        hand_over(slot, myo_adapter { spares: Spares::new(memory(&adapter)), adapter })
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_adapter_destroy(adapter: Option<Box<myo_adapter>>) {
    destroy(adapter);
}

/// Turns the engine's pose into one for myo_instance_set_nodes or myo_ik_solve. Both arrays have every node of the rig.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_adapter_to_rig(
    adapter: Option<&myo_adapter>,
    nodes: *const myo_gltf_transform,
    locals: *mut myo_transform,
    count: usize,
) -> myo_status {
    guard(|| {
        let myo_adapter { adapter, spares } = given(adapter, "adapter")?;
        check_count(count, adapter.stored().len(), "nodes")?;
        // SAFETY: each array has `count` entries, and they are of different types, so they do not overlap.
        let (nodes, locals) = unsafe { (array(nodes, count, "nodes")?, array_mut(locals, count, "locals")?) };
        let convert = |(scratch, converted, pose): &mut Memory| {
            for (index, (own, node)) in converted.iter_mut().zip(nodes).enumerate() {
                *own = node.convert().map_err(|failure| failure.within(format_args!("nodes[{index}]")))?;
            }
            pose.resize(count, Transform::default());
            adapter.to_rig(converted, pose, scratch)?;
            locals.iter_mut().zip(pose).for_each(|(local, own)| *local = myo_transform::new(own));
            Ok(())
        };
        spares.with(|| memory(adapter), convert)
    })
}

/// The inverse of myo_adapter_to_rig. Shear is lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_adapter_to_gltf(
    adapter: Option<&myo_adapter>,
    locals: *const myo_transform,
    nodes: *mut myo_gltf_transform,
    count: usize,
) -> myo_status {
    guard(|| {
        let myo_adapter { adapter, spares } = given(adapter, "adapter")?;
        check_count(count, adapter.stored().len(), "locals")?;
        // SAFETY: each array has `count` entries, and they are of different types, so they do not overlap.
        let (locals, nodes) = unsafe { (array(locals, count, "locals")?, array_mut(nodes, count, "nodes")?) };
        let convert = |(scratch, _, pose): &mut Memory| {
            read_transforms(locals, "locals", pose)?;
            let converted = adapter.to_gltf(pose, scratch)?;
            nodes.iter_mut().zip(converted).for_each(|(node, own)| *node = myo_gltf_transform::new(own));
            Ok(())
        };
        spares.with(|| memory(adapter), convert)
    })
}

/// Turns the weights of all of a mesh's shapes into those of all its morph targets in the GLB, which has one for each
/// target of each shape, in their order. The arrays must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_adapter_get_target_weights(
    adapter: Option<&myo_adapter>,
    mesh: usize,
    shape_weights: *const f64,
    shape_count: usize,
    target_weights: *mut f64,
    target_count: usize,
) -> myo_status {
    guard(|| {
        let myo_adapter { adapter, spares } = given(adapter, "adapter")?;
        // SAFETY: each array has its count, and the host promises that they do not overlap.
        let (shapes, targets) = unsafe {
            (
                finite(array(shape_weights, shape_count, "shape_weights")?, "shape_weights")?,
                array_mut(target_weights, target_count, "target_weights")?,
            )
        };
        Ok(spares.with(
            || memory(adapter),
            |(scratch, ..)| adapter.target_weights(mesh, shapes, targets, scratch),
        )?)
    })
}
