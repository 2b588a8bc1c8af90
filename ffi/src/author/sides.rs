//! Splitting, mirroring and joining.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_tools::author::{self, Falloff, Side};
use myoform_tools::join;
use myoform_tools::prepare::{Options, prepare};

use crate::args::{array, array_mut, check_count, check_index, choose, given, text};
use crate::blob::{myo_blob, report};
use crate::scene::myo_scene;
use crate::side::myo_side;
use crate::status::{guard, invalid, myo_status};
use crate::tagged::{self, size_tagged};

/// How a split divides each vertex's delta between the two sides of an axis. Its value is the weight of the first
/// side: left, up or front. It is planar unless it has painted weights.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_falloff {
    /// Set by myo_falloff_init.
    pub struct_size: usize,
    /// 0, the default, for x.
    pub axis: usize,
    /// The coordinates on the axis at which the weight is 0 and 1; -1 and 1 by default.
    pub range: [f64; 2],
    /// Where the two handles of its curve lie between those; 0.33 and 0.66 by default.
    pub handles: [f64; 2],
    /// The mesh that it is painted on.
    pub mesh: usize,
    /// That mesh's number of vertices, or 0.
    pub weight_count: usize,
    /// The painted weight of each vertex.
    pub weights: *const f32,
}

impl Default for myo_falloff {
    fn default() -> Self {
        let (range, handles) = ([-1.0, 1.0], Falloff::DEFAULT_HANDLES);
        Self {
            struct_size: size_of::<Self>(),
            axis: 0,
            range,
            handles,
            mesh: 0,
            weight_count: 0,
            weights: std::ptr::null(),
        }
    }
}

size_tagged! { myo_falloff: axis, range, handles, mesh, weight_count, weights }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_falloff_init(falloff: *mut myo_falloff, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_falloff`, so `falloff` has that many writable bytes.
    unsafe { tagged::init(falloff, size) }
}

/// In the order of MYO_SIDE_*.
const SIDES: [Side; 6] = [Side::Left, Side::Right, Side::Up, Side::Down, Side::Front, Side::Back];

/// Adds a falloff, or replaces the one of that name. Each slider that has the axis's word in its name (X, V or Z)
/// and no falloff on that axis gets it. A painted one is added again for each mesh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_add_falloff(
    scene: Option<&mut myo_scene>,
    name: *const c_char,
    falloff: *const myo_falloff,
) -> myo_status {
    guard(|| {
        // SAFETY: `name` ends in NUL, and `falloff` has as many bytes as its `struct_size` says.
        let (name, myo_falloff { axis, range: [from, to], handles, mesh, weight_count, weights, .. }) =
            unsafe { (text(name, "name")?, tagged::read(falloff, "falloff")?) };
        // SAFETY: the falloff's `weights` has `weight_count` floats. They are copied before the scene changes.
        let falloff = match unsafe { array(weights, weight_count, "weights") }? {
            [] => Falloff::Planar { from, to, handles },
            weights => Falloff::Painted { mesh, weights: weights.into() },
        };
        given(scene, "scene")?.change(|scene| Ok(author::add_falloff(scene, name, axis, &falloff)?))
    })
}

/// Splits each controller that has a falloff and its axis's word: X into L and R, V into U and D, Z into F and B.
/// Combos and traversals follow their sliders. `split_count` gets how many controllers were split.
#[unsafe(no_mangle)]
pub extern "C" fn myo_author_split(
    scene: Option<&mut myo_scene>,
    split_count: Option<&mut MaybeUninit<usize>>,
) -> myo_status {
    guard(|| {
        let slot = given(split_count, "split_count")?;
        slot.write(given(scene, "scene")?.change(|scene| Ok(author::split(scene)?))?);
        Ok(())
    })
}

/// Finds each vertex's counterpart across the middle of a mesh, along `axis`, 0 for x: by position, or by
/// topology where the two sides differ.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_find_symmetry(
    scene: Option<&myo_scene>,
    mesh: usize,
    axis: usize,
    opposites: *mut u32,
    vertex_count: usize,
) -> myo_status {
    guard(|| {
        let mesh = given(scene, "scene")?.mesh(mesh)?;
        check_count(vertex_count, mesh.points.len(), "opposites")?;
        // SAFETY: `opposites` has room for `vertex_count` indices, a count that was just checked against the mesh.
        let opposites = unsafe { array_mut(opposites, vertex_count, "opposites") }?;
        opposites
            .copy_from_slice(&myoform_tools::symmetry::find(mesh, check_index(axis, 3, "axis")?)?.opposites);
        Ok(())
    })
}

/// Gives each controller of the side `from` a counterpart on the other side, unless it has one, and overwrites the
/// counterpart's deltas on a mesh with mirrored ones. `opposites` is from myo_author_find_symmetry, or the host's
/// own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_mirror(
    scene: Option<&mut myo_scene>,
    mesh: usize,
    from: myo_side,
    opposites: *const u32,
    vertex_count: usize,
) -> myo_status {
    guard(|| {
        // SAFETY: `opposites` has `vertex_count` indices, which are copied before the scene changes.
        let (from, opposites) =
            (choose(from, &SIDES, "from")?, unsafe { array(opposites, vertex_count, "opposites") }?.to_vec());
        given(scene, "scene")?.change(|scene| Ok(author::mirror(scene, mesh, from, &opposites).map(drop)?))
    })
}

/// As myo_author_mirror, on all the meshes that have shapes, through a symmetry map that it finds. One mesh may be the
/// mirror image of another.
///
/// `written` may be null. It gets JSON: {"shapes", "overwritten", "guessed"}, which are the names of the shapes written,
/// those of them that were sculpted before, and how many vertices have no counterpart. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_author_mirror_face(
    scene: Option<&mut myo_scene>,
    from: myo_side,
    written: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let from = choose(from, &SIDES, "from")?;
        report(written, &given(scene, "scene")?.change(|scene| Ok(author::mirror_face(scene, &[], from)?))?)
    })
}

/// Gives a character the shapes and the sliders of `face`, another scene such as an .smpx, across seams, units and
/// axes. `matches` may be null. It gets a JSON list with a line of text for each mesh; free it with myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_attach(
    scene: *mut myo_scene,
    face: *const myo_scene,
    matches: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        if !face.is_null() && std::ptr::eq(scene, face) {
            return Err(invalid("face", "it is the scene itself"));
        }
        // SAFETY: each is null or a live handle. They were just shown to differ, so the mutable borrow is exclusive.
        let (scene, face) = unsafe { (given(scene.as_mut(), "scene")?, given(face.as_ref(), "face")?) };
        let found = scene.change(|scene| {
            let found = join::attach(scene, &face.content)?;
            prepare(scene, &Options::default())?;
            Ok(found)
        })?;
        report(matches, &found.iter().map(ToString::to_string).collect::<Vec<_>>())
    })
}
