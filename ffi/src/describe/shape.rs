use std::ffi::c_char;

use myoform_core::shapes::{Shape, Target};

use crate::args::{self, array, check_index, finite, given, optional_array, start_of};
use crate::scene::myo_scene;
use crate::status::{Result, guard, myo_status};
use crate::tagged::{self, List, Receiver, size_tagged};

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
    /// The name by which the simplex definition drives it. May be null.
    pub name: *const c_char,
    /// Its weight in the stored pose.
    pub weight: f64,
    /// With more than one, the mesh is piecewise linear in the weight, through the base mesh at 0.
    pub target_count: usize,
    /// In any order.
    pub targets: *const myo_target,
}

size_tagged! { myo_shape: name, weight, target_count, targets }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_shape_init(shape: *mut myo_shape, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_shape`, so `shape` has that many writable bytes.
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
        // SAFETY: the caller promises `count` vertices, and three floats for each in `point_deltas` and, unless it is
        // null, in `normal_deltas`.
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
        // SAFETY: the caller promises that each shape has `target_count` whole targets, and a name that is null or
        // ends in NUL.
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
        // SAFETY: the caller promises `count` shapes, and the list is used up before this returns.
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
        // SAFETY: `shapes` has `count` structs of one `struct_size`, whose deltas are copied before the scene
        // changes.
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
        // SAFETY: `shape` is the host's struct to fill, writable for its `struct_size` bytes.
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
