//! From what a user typed to a part of the scene.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use myoform_core::clip::Clip;
use myoform_core::rig::Pose;
use myoform_core::scene::{Mesh, Scene};

use crate::output::note;

/// The node of a joint given by name or index.
pub fn joint(scene: &Scene, text: &str) -> Result<usize> {
    let joints = scene.joints();
    let names: Vec<_> = joints.iter().map(|&node| scene.nodes[node].name.as_str()).collect();
    Ok(joints[find("joint", &names, text)?])
}

pub fn clip(scene: &Scene, text: &str) -> Result<usize> {
    find("clip", &scene.clips.iter().map(|clip| clip.name.as_str()).collect::<Vec<_>>(), text)
}

pub fn mesh(scene: &Scene, text: &str) -> Result<usize> {
    find("mesh", &scene.meshes.iter().map(|mesh| mesh.name.as_str()).collect::<Vec<_>>(), text)
}

/// What `--mesh` names, or else the only mesh, or the only one that `suits`.
pub fn chosen_mesh(scene: &Scene, text: Option<&str>, suits: impl Fn(&Mesh) -> bool) -> Result<usize> {
    let all: Vec<_> = (0..scene.meshes.len()).collect();
    let suited: Vec<_> = all.iter().copied().filter(|&mesh| suits(&scene.meshes[mesh])).collect();
    match (text, if suited.is_empty() { &all[..] } else { &suited }) {
        (Some(text), _) => mesh(scene, text),
        (None, []) => bail!("this needs a mesh, and it has none; `myoform compile` puts one in a rig"),
        (None, &[only]) => Ok(only),
        (None, several) => {
            let listed: Vec<_> =
                several.iter().map(|&at| format!("{at} {:?}", scene.meshes[at].name)).collect();
            bail!("choose one of its meshes with --mesh: {}", listed.join(", "))
        }
    }
}

pub fn slider(scene: &Scene, text: &str) -> Result<usize> {
    find("slider", &scene.slider_names(), text)
}

pub fn level(scene: &Scene, text: &str) -> Result<usize> {
    find("level", &scene.levels.iter().map(|level| level.name.as_str()).collect::<Vec<_>>(), text)
}

/// Sets the slider of this name or, if there is none, the shape on every mesh that has it.
pub fn set(scene: &Scene, pose: &mut Pose, name: &str, value: f64) -> Result<()> {
    let sliders = scene.slider_names().into_iter();
    let shapes = scene.meshes.iter().flat_map(|mesh| &mesh.shapes).map(|shape| shape.name.as_str());
    let assign = |names: &mut dyn Iterator<Item = &str>, values: &mut dyn Iterator<Item = &mut f64>| {
        names.zip(values).filter(|(other, _)| *other == name).map(|(_, slot)| *slot = value).count() > 0
    };
    if assign(&mut sliders.clone(), &mut pose.sliders.iter_mut())
        || assign(&mut shapes.clone(), &mut pose.shape_weights.iter_mut().flatten())
    {
        return Ok(());
    }
    Err(unknown("slider or shape", &sliders.chain(shapes).collect::<Vec<_>>(), name))
}

/// The places of all `names` that any of `texts` stands for. A `*` in those stands for any letters.
pub fn matching(kind: &str, names: &[&str], texts: &[String]) -> Result<Vec<usize>> {
    let mut all = Vec::new();
    for text in texts {
        let pattern = wildmatch::WildMatch::new(text);
        let found: Vec<_> = (0..names.len()).filter(|&index| pattern.matches(names[index])).collect();
        all.extend(if found.is_empty() { vec![find(kind, names, text)?] } else { found });
    }
    Ok(all)
}

/// As [`matching`], by the names of the meshes' objects or else by their own.
pub fn meshes(scene: &Scene, texts: &[String]) -> Result<Vec<usize>> {
    let objects: Vec<_> =
        scene.meshes.iter().map(|mesh| myoform_tools::levels::object_name(scene, mesh)).collect();
    let own: Vec<_> = scene.meshes.iter().map(|mesh| mesh.name.as_str()).collect();
    let each = texts.chunks(1).map(|text| {
        matching("mesh", &objects, text).or_else(|error| matching("mesh", &own, text).map_err(|_| error))
    });
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}

/// A name wins over an index that is spelt the same.
fn find(kind: &str, names: &[&str], text: &str) -> Result<usize> {
    let matches: Vec<_> = (0..names.len()).filter(|&index| names[index] == text).collect();
    match (&matches[..], text.parse::<usize>()) {
        (&[only], _) => Ok(only),
        ([_, _, ..], _) => bail!("{kind}s {matches:?} are all named {text:?}; give one by its index"),
        ([], Ok(index)) if index < names.len() => Ok(index),
        ([], Ok(index)) => bail!("there is no {kind} {index}; there are {}, counted from 0", names.len()),
        ([], Err(_)) => Err(unknown(kind, names, text)),
    }
}

pub fn unknown(kind: &str, names: &[&str], text: &str) -> anyhow::Error {
    let likeness = |name: &str| {
        let (name, text) = (name.to_lowercase(), text.to_lowercase());
        strsim::jaro_winkler(&name, &text).max(if name.contains(&text) { 0.9 } else { 0.0 })
    };
    let nearest = names.iter().rev().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    let hint = match nearest {
        None => "the file has none".into(),
        Some((0.8.., name)) => format!("did you mean {name:?}?"),
        Some(_) if names.iter().all(|name| name.is_empty()) => {
            format!("they have no names, so give an index below {}", names.len())
        }
        Some(_) => "`myoform info` lists them".into(),
    };
    anyhow!("there is no {kind} named {text:?}; {hint}")
}

/// Names the clips of `file` that a command leaves out because it takes only the `chosen` one.
pub fn note_other_clips(clips: &[Clip], chosen: Option<usize>, file: &Path) {
    let others = clips.iter().enumerate().filter(|&(index, _)| Some(index) != chosen);
    let names: Vec<_> = others
        .map(
            |(index, clip)| if clip.name.is_empty() { index.to_string() } else { format!("{:?}", clip.name) },
        )
        .collect();
    if !names.is_empty() {
        note(format!("{}: these clips are left out: {}", file.display(), names.join(", ")));
    }
}
