//! The functions that read a file.

use std::path::Path;

use myoform_core::drivers::Drivers;
use myoform_core::ik::{ProblemSet, Setup};
use myoform_core::scene::Scene;
use myoform_core::simplex::Definition;
use myoform_core::skeleton::Node;

use crate::reader::Reader;
use crate::{
    Error, Files, JointMap, Loaded, Result, bvh, gltf, ik, joint_map, json, landmarks, myo, obj, simplex,
    skin_config, smpx, take,
};

/// The file extensions that [`load`] knows.
pub const EXTENSIONS: &[&str] =
    &["myo", "gltf", "glb", "vrm", "vrma", "fbx", "bvh", "obj", "config", "smpx", "json", "csv", "tsv"];

/// Reads a character in the format that its extension names. A simplex definition gives a scene of
/// sliders alone, and a facial take one of sliders and a clip.
pub fn load(path: &Path, files: &dyn Files) -> Result<Loaded<Scene>> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let read: fn(&[u8], &mut Reader) -> Result<Scene> = match extension.as_str() {
        "myo" => myo::read,
        "gltf" | "glb" | "vrm" | "vrma" => gltf::read,
        #[cfg(feature = "fbx")]
        "fbx" => crate::fbx::read,
        #[cfg(not(feature = "fbx"))]
        "fbx" => {
            return Err(Error::new("this build has no FBX reader; it needs the feature `fbx`").in_file(path));
        }
        "bvh" => return Reader::stream(path, files, bvh::read),
        "obj" => obj::read_scene,
        "config" => skin_config::read,
        "smpx" => smpx::read,
        "csv" | "tsv" => take::read,
        "json" => {
            |bytes, reader| Ok(Scene { simplex: Some(simplex::read(bytes, reader)?), ..Scene::default() })
        }
        _ => {
            let cause =
                format!("its extension names no format that can be read: .{}", EXTENSIONS.join(", ."));
            return Err(Error::new(cause).in_file(path));
        }
    };
    Reader::run(path, files, |bytes, reader| {
        let mut scene = read(bytes, reader)?;
        scene.appearance.omissions.append(&mut reader.omissions);
        Ok(scene)
    })
}

/// Whether [`load`] would give a rig as its author stored it: that of a rig file, or of a GLB that carries one.
pub fn is_rig_file(path: &Path, files: &dyn Files) -> bool {
    match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "myo" => true,
        "gltf" | "glb" => Reader::run(path, files, gltf::has_rig).is_ok_and(|found| found.content),
        _ => false,
    }
}

/// Reads a rig file and nothing else, so that a program which calls only this links no importer.
pub fn load_myo(path: &Path, files: &dyn Files) -> Result<Loaded<Scene>> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("myo")) {
        return Err(
            Error::new("this build reads only rig files; make one with `myoform compile`").in_file(path)
        );
    }
    Reader::run(path, files, myo::read)
}

/// Reads a simplex definition: JSON in Blur Studio's encodings 1 to 3.
pub fn load_simplex(path: &Path, files: &dyn Files) -> Result<Loaded<Definition>> {
    Reader::run(path, files, simplex::read)
}

/// Reads a JSON list of rows, each a value for every one of `slider_count` sliders.
pub fn load_slider_rows(
    path: &Path,
    files: &dyn Files,
    slider_count: usize,
) -> Result<Loaded<Vec<Vec<f64>>>> {
    Reader::run(path, files, |bytes, reader| simplex::read_rows(bytes, reader, slider_count))
}

/// Reads a JSON list of numbers, such as painted weights.
pub fn load_numbers(path: &Path, files: &dyn Files) -> Result<Loaded<Vec<f64>>> {
    Reader::run(path, files, |bytes, reader| {
        json::Json::new(&json::parse(bytes, reader)?).list(json::Json::number)
    })
}

/// Reads an IK set-up, as [`write_ik_setup`](crate::write_ik_setup) writes it, for the rig that has these nodes.
pub fn load_ik_setup(path: &Path, files: &dyn Files, nodes: &[Node]) -> Result<Loaded<Setup>> {
    Reader::run(path, files, |bytes, reader| ik::read_setup(bytes, reader, nodes))
}

/// Reads drivers, as [`write_drivers`](crate::write_drivers) writes them, for the rig that has these nodes.
pub fn load_drivers(path: &Path, files: &dyn Files, nodes: &[Node]) -> Result<Loaded<Drivers>> {
    Reader::run(path, files, |bytes, reader| {
        crate::drivers::from_json(json::Json::new(&json::parse(bytes, reader)?), nodes)
    })
}

/// Reads the overrides for putting a motion on a character, in the format `myoform-map-1`.
pub fn load_joint_map(
    path: &Path,
    files: &dyn Files,
    character: &[Node],
    motion: &[Node],
) -> Result<Loaded<JointMap>> {
    Reader::run(path, files, |bytes, reader| joint_map::read(bytes, reader, character, motion))
}

/// Reads pairs of a source's and a target's vertices, for a transfer between scenes with these numbers of vertices.
pub fn load_landmarks(path: &Path, files: &dyn Files, counts: [usize; 2]) -> Result<Loaded<Vec<[usize; 2]>>> {
    Reader::run(path, files, |bytes, reader| landmarks::read(bytes, reader, counts))
}

/// What a JSON file adds to a character.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Part {
    /// Its sliders.
    Simplex(Definition),
    /// Its IK.
    IkSetup(Setup),
    /// Its drivers.
    Drivers(Drivers),
}

/// Reads a simplex definition, an IK set-up or drivers, whichever the file is, for the rig that has these nodes.
pub fn load_part(path: &Path, files: &dyn Files, nodes: &[Node]) -> Result<Loaded<Part>> {
    Reader::run(path, files, |bytes, reader| {
        let document = json::parse(bytes, reader)?;
        let root = json::Json::new(&document);
        let has = |key| root.get(key).present().is_some();
        if root.get("format").meaning(&[(crate::drivers::FORMAT, ())]).is_ok() {
            return crate::drivers::from_json(root, nodes).map(Part::Drivers);
        }
        if has("format") && !has("sliders") {
            return ik::setup_from_json(root, nodes).map(Part::IkSetup);
        }
        simplex::from_json(root, reader).map(Part::Simplex)
    })
}

/// Reads a set of IK problems in the format `ik-problems-1`.
pub fn load_ik_problems(path: &Path, files: &dyn Files) -> Result<Loaded<ProblemSet>> {
    Reader::run(path, files, ik::read_problems)
}
