use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_tools::author::{self, Sculpt};

use crate::args::{array, flag, given, text, texts};
use crate::blob::{myo_blob, report};
use crate::buffer::myo_input;
use crate::describe::myo_transform;
use crate::scene::myo_scene;
use crate::status::{Result, guard, invalid, myo_status};

/// How a mesh should look at one shape's pose.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_sculpt {
    /// The name of the shape.
    pub shape: *const c_char,
    /// One for each vertex of the mesh.
    pub points: myo_input,
}

/// Gives a scene without a simplex definition the one that shape names such as "smile", "smile_50", "brow_n100" and
/// "jawOpen_smile" describe. An ambiguous name is an error; list it in `sliders` to have it taken as a slider.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_infer(
    scene: Option<&mut myo_scene>,
    shapes: *const *const c_char,
    shape_count: usize,
    sliders: *const *const c_char,
    slider_count: usize,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        if scene.content.simplex.is_some() {
            return Err(invalid("the rig", "it has a simplex definition already"));
        }
        // SAFETY: each list has its count of names that end in NUL, and the definition copies them before the scene
        // is edited.
        let definition = unsafe {
            author::infer(&texts(shapes, shape_count, "shapes")?, &texts(sliders, slider_count, "sliders")?)
        }?;
        scene.edit().simplex = Some(definition);
        Ok(())
    })
}

/// As myo_author_infer, from a mesh's own shapes, and those of their names on other meshes. With `are_sculpts` 1 each
/// is the whole face at its pose, and the correctives are solved for; with 0 they are correctives already.
/// `indistinct` is as in myo_author_set_sculpts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_adopt_shapes(
    scene: Option<&mut myo_scene>,
    mesh: usize,
    sliders: *const *const c_char,
    slider_count: usize,
    are_sculpts: u32,
    indistinct: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `sliders` has `slider_count` names that end in NUL. Any that the scene lent last until `change`
        // returns.
        let (sliders, are_sculpts) =
            (unsafe { texts(sliders, slider_count, "sliders") }?, flag(are_sculpts, "are_sculpts")?);
        report(
            indistinct,
            &given(scene, "scene")?
                .change(|scene| Ok(author::adopt_shapes(scene, &[mesh], &sliders, are_sculpts)?))?,
        )
    })
}

/// Makes a mesh hit each sculpt at its shape's pose, before any skin, and keeps its other sculpts.
///
/// `indistinct` may be null. It gets a JSON list of the sets of shapes that their poses cannot tell apart, each a
/// list of names; the first of a set takes the sculpt. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_set_sculpts(
    scene: Option<&mut myo_scene>,
    mesh: usize,
    sculpts: *const myo_sculpt,
    count: usize,
    indistinct: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        let surface = scene.mesh(mesh)?;
        // SAFETY: `sculpts` has `count` entries, each with a name that ends in NUL and a readable buffer, which is
        // copied.
        let sculpts = unsafe {
            let convert = |sculpt: &myo_sculpt| {
                let (shape, points) = (text(sculpt.shape, "shape")?, sculpt.points.to_points("points")?);
                let made = Sculpt::new(shape, surface, &points)?;
                author::check_space(&points, &surface.points)
                    .map_err(|error| invalid(format!("sculpt {shape:?}"), error.cause))?;
                Ok(made)
            };
            array(sculpts, count, "sculpts")?.iter().map(convert).collect::<Result<Vec<_>>>()?
        };
        report(indistinct, &scene.change(|scene| Ok(author::set_sculpts(scene, mesh, &sculpts)?))?)
    })
}

/// As myo_author_set_sculpts, for a sculpt made in the world on the skinned mesh, at these local transforms of
/// every node and these values of every slider. The shape must be active there, but need not be at its own pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_set_posed_sculpt(
    scene: Option<&mut myo_scene>,
    mesh: usize,
    sculpt: Option<&myo_sculpt>,
    locals: *const myo_transform,
    node_count: usize,
    sliders: *const f64,
    slider_count: usize,
    indistinct: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let sculpt = given(sculpt, "sculpt")?;
        // SAFETY: the sculpt has a name that ends in NUL and a readable buffer, and `locals` and `sliders` have their
        // counts.
        let (shape, points, locals, sliders) = unsafe {
            (
                text(sculpt.shape, "shape")?,
                sculpt.points.to_points("points")?,
                array(locals, node_count, "locals")?,
                array(sliders, slider_count, "sliders")?,
            )
        };
        let nodes: Vec<_> = myo_transform::convert_all(locals, "locals").collect::<Result<_>>()?;
        let set =
            |scene: &mut _| Ok(author::set_posed_sculpt(scene, mesh, shape, (&nodes, sliders), &points)?);
        report(indistinct, &given(scene, "scene")?.change(set)?)
    })
}
