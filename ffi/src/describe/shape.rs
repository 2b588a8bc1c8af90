use std::ffi::c_char;

use myoform_core::shapes::{Shape, Target};

use crate::args::{self, array, check_index, finite, given, optional_array, start_of};
use crate::scene::myo_scene;
use crate::status::{Result, guard, myo_status};
use crate::tagged::{self, List, Receiver, Tagged};

/// How a mesh differs from its base at one weight of a shape.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_target {
    /// The weight at which the deltas apply in full: usually 1, and never 0.
    pub at_weight: f64,
    /// The number of deltas.
    pub count: usize,
    /// The vertex of each, in any order. Repeats add up.
    pub vertices: *const u32,
    /// x, y and z for each.
    pub point_deltas: *const f32,
    /// Likewise, or null.
    pub normal_deltas: *const f32,
}

/// A named change to a mesh, driven by one weight.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_shape {
    /// Set by myo_shape_init.
    pub struct_size: usize,
    /// By which sliders reach it. May be null.
    pub name: *const c_char,
    /// Its weight in the stored pose.
    pub weight: f64,
    /// With more than one, the mesh is piecewise linear in the weight, through the base mesh at 0.
    pub target_count: usize,
    /// In any order.
    pub targets: *const myo_target,
}

// SAFETY: its fields are numbers and raw pointers, and the tests check for padding.
unsafe impl Tagged for myo_shape {}

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_shape_init(shape: *mut myo_shape, size: usize) -> myo_status {
    // SAFETY: the host's contract.
    unsafe { tagged::init(shape, size) }
}

impl myo_target {
    fn new(target: &Target) -> Self {
        Self {
            at_weight: target.at_weight,
            count: target.vertices.len(),
            vertices: start_of(&target.vertices),
            point_deltas: start_of(&target.point_deltas),
            normal_deltas: start_of(&target.normal_deltas),
        }
    }

    unsafe fn convert(&self, vertex_count: usize) -> Result<Target> {
        // SAFETY: as the caller's.
        let target = unsafe {
            Target {
                at_weight: self.at_weight,
                vertices: array(self.vertices, self.count, "vertices")?.into(),
                point_deltas: array(self.point_deltas.cast(), self.count, "point_deltas")?.into(),
                normal_deltas: optional_array(self.normal_deltas.cast(), self.count, "normal_deltas")?.into(),
            }
        };
        target.check(vertex_count)?;
        Ok(target)
    }
}

impl myo_shape {
    pub(crate) unsafe fn convert_all(
        shapes: *const Self,
        count: usize,
        vertex_count: usize,
    ) -> Result<Vec<Shape>> {
        // SAFETY: as the caller's.
        let convert = |shape: Self| unsafe {
            let targets = array(shape.targets, shape.target_count, "targets")?.iter().enumerate().map(
                |(index, target)| {
                    target
                        .convert(vertex_count)
                        .map_err(|failure| failure.within(format_args!("targets[{index}]")))
                },
            );
            let (name, weight) = (args::name(shape.name)?, finite(&[shape.weight], "weight")?[0]);
            Ok(Shape { name, weight, targets: targets.collect::<Result<_>>()? })
        };
        // SAFETY: as the caller's.
        unsafe { List::new(shapes, count, "shapes") }?.map(convert).collect()
    }
}

/// Appends shapes to a mesh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_add_shapes(
    scene: Option<&mut myo_scene>,
    mesh: usize,
    shapes: *const myo_shape,
    count: usize,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        // SAFETY: the host's contract.
        let shapes = unsafe { myo_shape::convert_all(shapes, count, scene.mesh(mesh)?.points.len()) }?;
        scene.edit().meshes[mesh].shapes.extend(shapes);
        Ok(())
    })
}

/// Reads a shape of a mesh back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_get_shape(
    scene: Option<&myo_scene>,
    mesh: usize,
    index: usize,
    shape: *mut myo_shape,
) -> myo_status {
    guard(|| {
        // SAFETY: the host's contract.
        let (scene, receiver) = (given(scene, "scene")?, unsafe { Receiver::new(shape, "shape") }?);
        let shapes = &scene.mesh(mesh)?.shapes;
        let shape = &shapes[check_index(index, shapes.len(), "shape")?];
        receiver.fill(myo_shape {
            struct_size: 0,
            name: scene.lend_text(&shape.name),
            weight: shape.weight,
            target_count: shape.targets.len(),
            targets: scene.lend("targets", [mesh, index], shape.targets.iter().map(myo_target::new)),
        })
    })
}
