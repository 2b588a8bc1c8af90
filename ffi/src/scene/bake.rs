use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::path::Path;

use myoform_core::Backend;
use myoform_core::rig::Rig;
use myoform_formats::{Bake, BakeFormat, write_atomically, write_rig_glb};
use myoform_tools::levels;

use super::handle::myo_scene;
use crate::args::{check_index, given, json, text};
use crate::blob::{self, myo_blob};
use crate::status::{guard, invalid, myo_status};

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    clip: Option<usize>,
    frames: Option<[usize; 2]>,
    level: Option<usize>,
    no_mesh: bool,
    rig: bool,
}

/// Writes clips for an engine or a renderer, whole or not at all. `path` must end in ".glb", ".bvh", ".abc" or ".pc2".
///
/// `settings` is a JSON object with any of "clip", "frames" (the first and the last), "level" and "no_mesh". With no
/// clip and no frames a GLB gets all clips; otherwise the first is the default. `{"rig": true}`, which goes with no
/// other setting, makes a GLB that also carries the whole rig, for myo_scene_load to read back.
///
/// `notes` may be null. It gets a JSON list of what the file lacks. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_bake(
    scene: Option<&myo_scene>,
    path: *const c_char,
    settings: *const c_char,
    notes: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `path` and `settings` end in NUL, and are borrowed only until the bake is written.
        let (path, settings): (_, Settings) = unsafe { (text(path, "path")?, json(settings, "settings")?) };
        let format = BakeFormat::of(Path::new(path)).map_err(|cause| invalid(path, cause))?;
        let is_whole =
            (settings.clip, settings.frames, settings.level) == (None, None, None) && !settings.no_mesh;
        if settings.rig && !(format == BakeFormat::Glb && is_whole) {
            return Err(invalid("settings", "\"rig\" is for a GLB, and goes with no other setting"));
        }
        let whole = &given(scene, "scene")?.content;
        settings.rig.then(|| Rig::check(whole)).transpose()?;
        let mut scene = whole.with_normal_deltas()?.into_owned();
        settings.clip.map(|clip| check_index(clip, scene.clips.len(), "clip")).transpose()?;
        let mut said = levels::flatten(&mut scene, settings.level)?;
        if settings.no_mesh {
            said = levels::drop_meshes(&mut scene);
        }
        let (rig, backend) = (Rig::new(&scene)?, Backend::default());
        let mut bakes = Bake::all(&scene, &rig, &backend);
        if format != BakeFormat::Glb || settings.clip.is_some() || settings.frames.is_some() {
            said.extend(
                (settings.clip.is_none() && bakes.len() > 1)
                    .then(|| "all clips but the first are left out".into()),
            );
            bakes = vec![bakes.swap_remove(settings.clip.unwrap_or(0))];
        }
        settings.frames.into_iter().for_each(|[first, last]| bakes[0].frames = first..last.saturating_add(1));
        write_atomically(Path::new(path), |out| {
            said.extend(if settings.rig {
                write_rig_glb(out, &bakes, whole)?
            } else {
                format.write(out, &bakes)?
            });
            Ok(())
        })?;
        blob::report(notes, &said)
    })
}
