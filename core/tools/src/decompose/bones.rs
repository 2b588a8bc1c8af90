//! The skeleton that the result keeps, and one *bind space* in which all meshes lie as they were bound.

use std::collections::HashSet;

use glam::{DAffine3, DMat3, DVec3};
use myoform_core::error::{Error, Result, label};
use myoform_core::math::{Affine, Bounds, Mat3, Vec3, widen};
use myoform_core::scene::{Attachment, Mesh, Scene, Skin, SkinJoint};
use myoform_core::skeleton::{Matrix, Node, Skeleton, Transform};
use myoform_core::skin::Influence;

use crate::clips::unused_name;
use crate::humanoid::skin::bind_pose;

/// Two meshes are bound alike to a joint if they put a point within this fraction of the character's size.
const SAME_BINDING: f64 = 1e-4;

/// A joint of the original skins.
pub(super) struct Bone {
    pub node: usize,
    /// From the bind space to the node's frame.
    pub inverse_bind: Affine,
    /// A mesh that has it, and its place in that mesh's skin.
    pub source: (usize, usize),
}

/// How one skinned mesh lies in the bind space.
pub(super) struct Binding {
    pub to_bind: Affine,
    pub to_mesh: Affine,
    /// The bone of each joint of its skin.
    pub bones: Vec<usize>,
}

pub(super) struct Bones {
    pub list: Vec<Bone>,
    /// `None` for a mesh without a skin.
    pub bindings: Vec<Option<Binding>>,
    /// The local transforms of the bind pose, in which the world is the bind space.
    pub locals: Vec<Transform>,
    /// The diagonal of the skinned meshes.
    pub size: f64,
}

/// Gives a skin to each mesh that has shapes, and a joint to each of its vertices. Returns how many joints that adds:
/// one, which stands still, if anything was bound to the world.
pub(super) fn skin_shaped_meshes(scene: &mut Scene) -> usize {
    let (root, mut needs_root) = (scene.nodes.len(), false);
    for mesh in scene.meshes.iter_mut().filter(|mesh| !mesh.shapes.is_empty() && !mesh.points.is_empty()) {
        let (mut skin, node) = match std::mem::take(&mut mesh.attachment) {
            Attachment::Skin(skin) => (skin, root),
            other => {
                mesh.mush = None;
                let weights = mesh.points.iter().map(|_| []).collect();
                let node = if let Attachment::Node(node) = other { node } else { root };
                (Box::new(Skin { weights, ..Skin::default() }), node)
            }
        };
        let is_unweighted = |own: &[Influence]| own.iter().map(|own| own.weight).sum::<f32>() == 0.0;
        if skin.weights.vertices().any(is_unweighted) {
            let whole = [Influence { joint: skin.joints.len() as u32, weight: 1.0 }];
            let each =
                skin.weights.vertices().map(|own| if is_unweighted(own) { &whole } else { own }.to_vec());
            let dqs_shares = skin.weights.dqs_shares.clone();
            skin.weights = myoform_core::skin::Weights { dqs_shares, ..each.collect() };
            let to_world = skin.placement.and_then(|placement| placement.inverse_bind.inverse());
            skin.joints.push(SkinJoint { node, inverse_bind: to_world.unwrap_or_default() });
            needs_root |= node == root;
        }
        mesh.attachment = Attachment::Skin(skin);
    }
    let names: HashSet<_> = scene.nodes.iter().map(|node| node.name.clone()).collect();
    scene.nodes.extend(needs_root.then(|| Node::joint(unused_name("root", &names), None, Vec3::zeros())));
    usize::from(needs_root)
}

impl Bones {
    pub fn new(scene: &Scene) -> Result<Self> {
        let skeleton = Skeleton::new(&scene.nodes)?;
        let bound = bound_in_place(scene, &skeleton);
        let mut bindings = Vec::new();
        for (index, mesh) in scene.meshes.iter().enumerate() {
            let to_bind = heaviest(mesh).map(|joint| bound[joint.node] * joint.inverse_bind);
            let flat = || Error::new(label("mesh", index, &mesh.name), "it is bound with a scale of 0");
            let binding = to_bind.map(|to_bind| {
                Ok(Binding { to_bind, to_mesh: to_bind.inverse().ok_or_else(flat)?, bones: Vec::new() })
            });
            bindings.push(binding.transpose()?);
        }
        let placed = scene.meshes.iter().zip(&bindings).filter_map(|(mesh, own)| Some((mesh, own.as_ref()?)));
        let bounds = Bounds::of(
            placed.flat_map(|(mesh, own)| mesh.points.iter().map(|point| own.to_bind.apply(&widen(point)))),
        );
        let (size, mut list, mut of_node) =
            (bounds.diagonal(), Vec::<Bone>::new(), vec![Vec::<usize>::new(); scene.nodes.len()]);
        let stored = skeleton.world_pose();
        let placement = |mesh: &Mesh| Some(mesh.skin()?.placement?.matrix(stored.matrices()));
        let placements = Vec::from_iter(scene.meshes.iter().map(|mesh| placement(mesh).unwrap_or_default()));
        for (mesh, binding) in bindings.iter_mut().enumerate() {
            let (Some(binding), Some(skin)) = (binding, scene.meshes[mesh].skin()) else { continue };
            for (joint, &SkinJoint { node, inverse_bind }) in skin.joints.iter().enumerate() {
                let inverse_bind = inverse_bind * binding.to_mesh;
                let is_alike = |&&bone: &&usize| {
                    let gap = |point| list[bone].inverse_bind.apply(point) - inverse_bind.apply(point);
                    let slack = SAME_BINDING * size * inverse_bind.linear.amax();
                    let third = Vec3::new(bounds.low.x, bounds.high.y, bounds.low.z);
                    [&bounds.low, &bounds.high, &third].into_iter().all(|point| gap(point).norm() <= slack)
                };
                let bone = of_node[node].iter().find(is_alike).copied().unwrap_or(list.len());
                if bone == list.len() {
                    list.push(Bone { node, inverse_bind, source: (mesh, joint) });
                    of_node[node].push(bone);
                }
                let (other, gap) = (list[bone].source.0, |a: &Affine, b: &Affine| {
                    (a.linear - b.linear).amax().max((a.translation - b.translation).amax() / size)
                });
                if gap(&placements[mesh], &placements[other]) > SAME_BINDING {
                    let [own, other] = [mesh, other].map(|at| label("mesh", at, &scene.meshes[at].name));
                    let cause = format!(
                        "it shares joints with {other} but was moved elsewhere after binding; \
                         bake the rig to a GLB, and decompose that"
                    );
                    return Err(Error::new(own, cause));
                }
                binding.bones.push(bone);
            }
        }
        let local = |(node, own): (usize, &Affine)| {
            let to_parent = skeleton.parent(node).and_then(|parent| bound[parent].inverse());
            let matrix = Some(Matrix::Local(to_parent.unwrap_or_default() * *own));
            Transform { matrix, ..scene.nodes[node].transform }
        };
        Ok(Self { list, bindings, locals: bound.iter().enumerate().map(local).collect(), size })
    }
}

/// The bind pose, at the place and in the units of the stored one.
fn bound_in_place(scene: &Scene, skeleton: &Skeleton) -> Vec<Affine> {
    let stored = skeleton.world_pose().matrices().to_vec();
    let Some(bound) = bind_pose(scene, skeleton) else { return stored };
    let largest = scene.meshes.iter().max_by_key(|mesh| mesh.skin().map(|skin| skin.joints.len()));
    let to_world =
        largest.and_then(heaviest).and_then(|own| Some(stored[own.node] * bound[own.node].inverse()?));
    bound.iter().map(|own| to_world.unwrap_or_default() * *own).collect()
}

fn heaviest(mesh: &Mesh) -> Option<&SkinJoint> {
    let skin = mesh.skin().filter(|_| !mesh.points.is_empty())?;
    let mut loads = vec![0.0; skin.joints.len()];
    skin.weights.influences.iter().for_each(|own| loads[own.joint as usize] += f64::from(own.weight));
    skin.joints.iter().zip(loads).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(joint, _)| joint)
}

/// The fit's inner loops use glam, which is quick in a debug build too.
pub(super) fn to_glam(Affine { linear, translation }: &Affine) -> DAffine3 {
    let translation = DVec3::from_array((*translation).into());
    DAffine3 { matrix3: DMat3::from_cols_array_2d(&linear.data.0), translation }
}

pub(super) fn from_glam(map: &DAffine3) -> Affine {
    Affine {
        linear: Mat3::from(map.matrix3.to_cols_array_2d()),
        translation: map.translation.to_array().into(),
    }
}
