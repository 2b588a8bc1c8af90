//! Levels of detail for programs that have none: one level as a rig of its own.

use std::collections::{HashMap, HashSet};

use myoform_core::clip::Target;
use myoform_core::error::{Result, check_index};
use myoform_core::math::{Bounds, widen};
use myoform_core::rig::Rig;
use myoform_core::scene::{Attachment, Level, Mesh, Scene, Skin, SkinJoint, Stage};
use myoform_core::shapes::Shape;
use myoform_core::skeleton::{Anatomy, Skeleton};
use myoform_core::skin::Influence;

use crate::wording::listed;

/// Two meshes may be levels of one if their bounds agree to this fraction of their size.
const SAME_BOUNDS: f64 = 0.03;
/// A joint is stored as it was bound if its skin matrix is its parent's, to this fraction.
const SAME_MATRIX: f64 = 1e-4;

/// Makes `scene` evaluate as that `level` of it does, and have no levels. Unless the level lists its meshes, those that
/// are coarser forms of others go too. Returns notes for the user.
///
/// Meshes, shapes and nodes keep their indices: what is left out is emptied, or no longer moves by itself.
pub fn flatten(scene: &mut Scene, level: Option<usize>) -> Result<Vec<String>> {
    level
        .map(|level| check_index("level", level, scene.levels.len()).and_then(|()| Rig::check(scene)))
        .transpose()?;
    let (is_coarser, mut notes) = (coarser_meshes(scene), Vec::new());
    let level = level.map(|level| scene.levels[level].clone()).unwrap_or_default();
    scene.levels.clear();
    let is_kept = |mesh: usize| level.meshes.as_ref().map_or(!is_coarser[mesh], |kept| kept.contains(&mesh));
    let objects = Vec::from_iter(scene.meshes.iter().map(|mesh| object_name(scene, mesh).to_owned()));
    let mut names = Vec::new();
    for (index, mesh) in scene.meshes.iter_mut().enumerate() {
        mesh.is_hidden &= level.meshes.is_none();
        if !is_kept(index) {
            names.extend((!mesh.is_hidden).then(|| format!("{:?}", objects[index])));
            *mesh = emptied(mesh);
        }
    }
    scene.falloff_maps.retain(|map| is_kept(map.mesh));
    if level.meshes.is_none() && !names.is_empty() {
        notes.push(format!(
            "these meshes are coarser levels of others, and are left out: {}",
            listed(names, 8)
        ));
    }
    drop_shapes(scene, &level);
    drop_nodes(scene, &level)?;
    for mesh in &mut scene.meshes {
        mesh.mush.take_if(|_| !Stage::Mush.runs_without(&level.skipped));
        if mesh.skin().is_some() && !Stage::Skin.runs_without(&level.skipped) {
            mesh.attachment = Attachment::World;
        }
    }
    Ok(notes)
}

/// A note on the nodes that `level` leaves out and poses all the same, if there are any.
pub fn kept_for_ik(scene: &Scene, level: &Level) -> Result<Option<String>> {
    let Some(nodes) = level.nodes.as_ref().filter(|_| Stage::Ik.runs_without(&level.skipped)) else {
        return Ok(None);
    };
    let handles = Vec::from_iter(scene.ik.handles.iter().map(|handle| handle.node));
    nodes.iter().chain(&handles).try_for_each(|&node| check_index("node", node, scene.nodes.len()))?;
    let skeleton = Skeleton::new(&scene.nodes)?;
    let anatomy = Anatomy::new(&skeleton);
    let [asked, needed] = [nodes, &handles].map(|all| anatomy.with_ancestors(all.iter().copied()));
    let kept = (0..scene.nodes.len()).filter(|&node| needed[node] && !asked[node]);
    let names = Vec::from_iter(kept.map(|node| format!("{:?}", scene.nodes[node].name)));
    Ok((!names.is_empty())
        .then(|| format!("these joints stay, since IK handles need them: {}", listed(names, 8))))
}

/// All that animation needs: the nodes, the drivers, and the names of the meshes and shapes. It has no clips.
pub fn without_geometry(scene: &Scene) -> Scene {
    Scene {
        nodes: scene.nodes.clone(),
        meshes: scene.meshes.iter().map(emptied).collect(),
        simplex: scene.simplex.clone(),
        ik: scene.ik.clone(),
        readers: scene.readers.clone(),
        drivers: scene.drivers.clone(),
        human_bones: scene.human_bones.clone(),
        metres_per_unit: scene.metres_per_unit,
        up: scene.up,
        front: scene.front,
        ..Scene::default()
    }
}

/// Takes out the meshes and their materials, for a file of animation alone. Returns notes for the user.
pub fn drop_meshes(scene: &mut Scene) -> Vec<String> {
    let mut targets = scene.clips.iter().flat_map(|clip| &clip.channels).map(|channel| channel.target);
    let plays_shapes = targets.any(|target| matches!(target, Target::Shapes { .. } | Target::Slider(_)))
        && scene.meshes.iter().any(|mesh| !mesh.shapes.is_empty());
    *scene = Scene { clips: std::mem::take(&mut scene.clips), ..without_geometry(scene) };
    Vec::from_iter(
        plays_shapes.then(|| "the shapes' weights are left out, since they need their mesh".into()),
    )
}

/// The name that an outliner shows. In a glTF that is the node's, and the mesh's own is often like `Cube.156`.
pub fn object_name<'a>(scene: &'a Scene, mesh: &'a Mesh) -> &'a str {
    let node = mesh.gltf_source.and_then(|(node, _)| scene.nodes.get(node));
    node.map(|node| &node.name).filter(|name| !name.is_empty()).unwrap_or(&mesh.name)
}

fn emptied(mesh: &Mesh) -> Mesh {
    let named = |shape: &Shape| Shape { name: shape.name.clone(), weight: shape.weight, targets: Vec::new() };
    let (name, shapes) = (mesh.name.clone(), mesh.shapes.iter().map(named).collect());
    Mesh { name, shapes, gltf_source: mesh.gltf_source, ..Mesh::default() }
}

/// Whether each mesh is a coarser form of another, and would lie inside it.
///
/// It is if its name says so, as `Body_LOD1` does. It also is if a level has it in the place of a finer one: either
/// of the finest level's, or of one that fills the same space.
pub(crate) fn coarser_meshes(scene: &Scene) -> Vec<bool> {
    let size = |mesh: usize| scene.meshes.get(mesh).map_or(0, |mesh| mesh.points.len());
    let lists: Vec<_> = scene.levels.iter().filter_map(|level| level.meshes.as_ref()).collect();
    let finest = lists.iter().rev().max_by_key(|list| list.iter().map(|&mesh| size(mesh)).sum::<usize>());
    let bounds = Vec::from_iter(scene.meshes.iter().map(|mesh| Bounds::of(mesh.points.iter().map(widen))));
    let stands_in = |own: usize, other: usize| {
        let gap =
            (bounds[own].low - bounds[other].low).amax().max((bounds[own].high - bounds[other].high).amax());
        size(other) > size(own)
            && !scene.meshes[other].is_hidden
            && gap <= SAME_BOUNDS * bounds[other].diagonal()
    };
    let numbered = |name: &str| {
        let name = name.to_lowercase();
        let (stem, number) = name.rsplit_once("lod")?;
        Some((stem.to_owned(), number.trim_start_matches(['_', ' ']).parse::<u32>().ok()?))
    };
    let numbered: Vec<_> = scene
        .meshes
        .iter()
        .map(|mesh| numbered(object_name(scene, mesh)).or_else(|| numbered(&mesh.name)))
        .collect();
    let is_coarser = |own: usize| {
        let by_name = numbered[own].as_ref().is_some_and(|(stem, number)| {
            numbered.iter().flatten().any(|other| other.0 == *stem && other.1 < *number)
        });
        let replaces = |list: &&Vec<usize>| {
            let mut left_out = (0..scene.meshes.len()).filter(|other| !list.contains(other));
            finest.is_some_and(|finest| !finest.contains(&own)) || left_out.any(|other| stands_in(own, other))
        };
        by_name || lists.iter().filter(|list| list.contains(&own)).any(replaces)
    };
    (0..scene.meshes.len()).map(is_coarser).collect()
}

fn drop_shapes(scene: &mut Scene, level: &Level) {
    let runs = |stage: Stage| stage.runs_without(&level.skipped);
    let kept: Option<HashSet<_>> = level.shapes.as_ref().map(|names| names.iter().collect());
    let keeps = |name: &String| runs(Stage::Shapes) && kept.as_ref().is_none_or(|kept| kept.contains(name));
    // For each weight that a drive can name, whether the level gives it a value. The first of a name counts.
    let examples = scene.drivers.examples().map(|example| example.name.as_str());
    let mut weights: Vec<_> =
        scene.slider_names().into_iter().chain(examples).map(|name| (name, true)).collect();
    if let Some(definition) = &scene.simplex {
        let solves = |shape: usize| runs(Stage::Simplex) && keeps(&definition.shapes[shape].name);
        weights
            .extend((1..definition.shapes.len()).map(|at| (definition.shapes[at].name.as_str(), solves(at))));
        let combos = definition.combos.iter().map(|combo| &combo.controller);
        for controller in combos.chain(definition.traversals.iter().map(|own| &own.controller)) {
            let keys = definition.progressions[controller.progression].keys.iter().filter(|key| key.0 > 0);
            weights.extend(
                keys.max_by(|a, b| a.1.total_cmp(&b.1)).map(|key| (controller.name.as_str(), solves(key.0))),
            );
        }
    }
    let has_value: HashMap<_, _> =
        weights.into_iter().rev().map(|(name, own)| (name.to_owned(), own)).collect();
    scene.drivers.drives.iter_mut().for_each(|drive| {
        if !has_value.get(&drive.weight).copied().unwrap_or_else(|| keeps(&drive.weight)) {
            drive.joints.clear();
            drive.outputs.iter_mut().for_each(|output| output.1 = 0.0);
        }
    });
    let shapes = scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.shapes);
    shapes.filter(|shape| !keeps(&shape.name)).for_each(|shape| shape.targets.clear());
    if let Some(definition) = scene.simplex.as_mut().filter(|_| !runs(Stage::Simplex)) {
        definition.progressions.iter_mut().for_each(|progression| progression.keys.clear());
    }
}

fn drop_nodes(scene: &mut Scene, level: &Level) -> Result<()> {
    let runs = |stage: Stage| stage.runs_without(&level.skipped);
    let handles = scene.ik.handles.iter().map(|handle| handle.node).filter(|_| runs(Stage::Ik));
    let kept = match &level.nodes {
        _ if !runs(Stage::Fk) => Vec::new(),
        Some(nodes) => nodes.iter().copied().chain(handles).collect(),
        None => return Ok(()),
    };
    let skeleton = Skeleton::new(&scene.nodes)?;
    let anatomy = Anatomy::new(&skeleton);
    let is_posed = anatomy.with_ancestors(kept.into_iter());
    for clip in &mut scene.clips {
        clip.channels.retain(|channel| channel.target.node().is_none_or(|node| is_posed[node]));
    }
    scene.drivers.twists.retain(|twist| is_posed[twist.node]);
    scene.drivers.drives.iter_mut().for_each(|drive| drive.joints.retain(|offset| is_posed[offset.node]));
    for mesh in &mut scene.meshes {
        if let Attachment::Skin(skin) = &mut mesh.attachment {
            give_weights_to_parents(skin, &anatomy, &is_posed);
        }
    }
    Ok(())
}

/// A joint that is stored in another pose than it was bound in still bends the skin, so it stays, as a rigid part of
/// its parent.
fn give_weights_to_parents(skin: &mut Skin, anatomy: &Anatomy, is_posed: &[bool]) {
    let heir = |own: &SkinJoint| {
        let node = anatomy.path_to_root(own.node).find(|&node| is_posed[node])?;
        let heir = skin.joints.iter().position(|other| other.node == node && node != own.node)?;
        let [mine, theirs] = [own, &skin.joints[heir]].map(|joint| joint.matrix(anatomy.matrices()));
        let reach = anatomy.matrix(own.node).translation.amax().max(mine.translation.amax());
        let is_same = (mine.linear - theirs.linear).amax() <= SAME_MATRIX * mine.linear.amax()
            && (mine.translation - theirs.translation).amax() <= SAME_MATRIX * reach;
        is_same.then_some(heir)
    };
    let (heirs, mut next): (Vec<_>, _) = (skin.joints.iter().map(heir).collect(), 0_u32..);
    let places: Vec<_> = heirs.iter().map(|heir| heir.is_none().then(|| next.next()).flatten()).collect();
    let merged = skin.weights.vertices().map(|influences| {
        let mut merged = Vec::<Influence>::new();
        for &Influence { joint, weight } in influences {
            let joint = places[heirs[joint as usize].unwrap_or(joint as usize)].unwrap_or_default();
            match merged.iter_mut().find(|own| own.joint == joint) {
                Some(own) => own.weight += weight,
                None => merged.push(Influence { joint, weight }),
            }
        }
        merged
    });
    let dqs_shares = skin.weights.dqs_shares.clone();
    skin.weights = myoform_core::skin::Weights { dqs_shares, ..merged.collect() };
    skin.joints = skin.joints.iter().zip(&places).filter(|own| own.1.is_some()).map(|own| *own.0).collect();
}
