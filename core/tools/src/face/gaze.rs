//! Turns a take's angles of the head and the eyes into keys on a character's joints.

use myoform_core::clip::{Channel, Interpolation, Target};
use myoform_core::error::Result;
use myoform_core::math::{Bounds, Mat3, Quat, Vec3, quat_from_matrix, widen};
use myoform_core::scene::{Attachment, Axis, Mesh, Scene};
use myoform_core::skeleton::{NodeKind, Skeleton};

use super::matching::{Curves, Match, key, moves};
use crate::humanoid::names::{self, Side};
use crate::humanoid::recognise;

const ANGLES: [&str; 3] = ["yaw", "pitch", "roll"];
/// A shape turns an eyeball if it moves the vertices of its joint by this share of their spread, in the mean.
const MIN_TURN: f64 = 0.05;

/// Something that a take turns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Head,
    /// Side 0 is the character's left.
    Eye(usize),
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Head, Self::Eye(0), Self::Eye(1)];

    pub fn words(self) -> &'static str {
        match self {
            Self::Head => "the head",
            Self::Eye(0) => "the left eye",
            Self::Eye(_) => "the right eye",
        }
    }

    /// Whether a curve is one of its angles, and which.
    pub fn angle(self, name: &str) -> Option<usize> {
        let ((word, side), (own, own_side)) =
            (key(name), if let Self::Eye(side) = self { ("eye", Some(side)) } else { ("head", None) });
        // In `lefteyeyaw` the side is no word of its own.
        let sided =
            own_side.and_then(|own| word.strip_prefix(["left", "right"][own])).filter(|_| side.is_none());
        let angle = sided.or((side == own_side).then_some(&word))?.strip_prefix(own)?;
        ANGLES.iter().position(|own| *own == angle)
    }

    /// Its rotation, where x is the character's left, y up and z forward.
    ///
    /// In Live Link Face the eyes turn right and down with their yaw and pitch, and the head left and up.
    fn rotation(self, [yaw, pitch, roll]: [f64; 3]) -> Quat {
        let sign = if self == Self::Head { 1.0 } else { -1.0 };
        let about = |axis: usize, angle: f64| Quat::from_scaled_axis(Vec3::ith(axis, sign * angle));
        about(1, yaw) * about(0, -pitch) * about(2, roll)
    }
}

/// The joints of a character's head and eyes.
pub(super) struct Joints<'a> {
    scene: &'a Scene,
    skeleton: Skeleton,
    /// For each of [`Part::ALL`].
    nodes: [Option<usize>; 3],
    /// The character's left, up and forward in the world.
    frame: Quat,
}

impl<'a> Joints<'a> {
    pub fn find(scene: &'a Scene) -> Result<Self> {
        let (skeleton, body, names) =
            (Skeleton::new(&scene.nodes)?, recognise(scene)?, names::read(&scene.nodes));
        let parts = scene.human_bones.iter().chain(body.iter().flat_map(|body| &body.parts));
        let stated = |part: &str| {
            parts.clone().find(|(name, node)| name == part && *node < names.len()).map(|own| own.1)
        };
        // A joint is preferred to a group of that name, and then the topmost.
        let named = |words: &[&str], side: Side| {
            let is_it = |&&node: &&usize| {
                let name = &names[node];
                name.side == side && !name.is_helper() && words.iter().any(|word| name.text.ends_with(word))
            };
            let found = skeleton.parents_first().iter().filter(is_it);
            found.min_by_key(|&&node| scene.nodes[node].kind != NodeKind::Joint).copied()
        };
        let eye = |part: &str, side| stated(part).or(named(&["eye", "eyeball", "目"], side));
        let head = stated("head")
            .or(named(&["head", "頭"], Side::Middle).filter(|&node| !names[node].contains("forehead")));
        let eyes = [eye("leftEye", Side::Left), eye("rightEye", Side::Right)];
        // The origin of a mesh that is merely called an eye need not be its centre.
        let eyes = eyes.map(|eye| eye.filter(|&node| scene.nodes[node].kind == NodeKind::Joint));

        let world = skeleton.world_pose();
        let up = body
            .as_ref()
            .map(|body| body.up.into())
            .or(scene.up.map(Axis::direction))
            .unwrap_or_else(Vec3::y);
        let across = |[left, right]: [Option<usize>; 2]| {
            up.cross(&(world.matrices()[right?].translation - world.matrices()[left?].translation))
                .try_normalize(0.0)
        };
        let usual = if up.z.abs() > 0.5 { -Vec3::y() } else { Vec3::z() };
        let front = across(eyes).or(across([stated("leftUpperArm"), stated("rightUpperArm")]));
        let front =
            front.or(scene.front.map(Axis::direction).filter(|front| front.dot(&up) == 0.0)).unwrap_or(usual);
        let frame = quat_from_matrix(&Mat3::from_columns(&[up.cross(&front), up, front]));
        let nodes = [head, eyes[0], eyes[1]]
            .map(|node| node.filter(|&node| scene.nodes[node].transform.matrix.is_none()));
        Ok(Self { scene, skeleton, nodes, frame })
    }

    pub fn node(&self, part: Part) -> Option<usize> {
        self.nodes[Part::ALL.iter().position(|&own| own == part)?]
    }

    /// Whether the `eyeLook` weights that are played turn this eye already, as shapes or by driving its joint.
    pub fn is_turned_by_weights(&self, node: usize, matches: &[Match]) -> bool {
        let looks: Vec<_> =
            matches.iter().filter(|found| key(&found.name).0.starts_with("eyelook")).collect();
        let is_look = |name: &String| looks.iter().any(|found| found.name == *name);
        let mut drives = self.scene.drivers.drives.iter().filter(|drive| is_look(&drive.weight));
        drives.any(|drive| drive.joints.iter().any(|offset| offset.node == node))
            || self.scene.meshes.iter().any(|mesh| {
                let carried = carried_by(mesh, node);
                let points = mesh.points.iter().zip(&carried).filter(|(_, is_carried)| **is_carried);
                let spread = Bounds::of(points.clone().map(|(point, _)| widen(point))).diagonal()
                    * points.count() as f64;
                let looks = mesh.shapes.iter().filter(|shape| is_look(&shape.name));
                looks.flat_map(|shape| &shape.targets).any(|target| {
                    let own = target.vertices.iter().zip(&target.point_deltas);
                    let own = own.filter(|(vertex, _)| carried.get(**vertex as usize) == Some(&true));
                    own.map(|(_, delta)| widen(delta).norm()).sum::<f64>() > MIN_TURN * spread
                })
            })
    }

    /// The keys that turn a part's joint by its `angles`, times `unit`. They all must have the same times.
    pub fn channel(
        &self,
        part: Part,
        node: usize,
        angles: &[Option<&Channel>; 3],
        unit: f64,
    ) -> Option<Channel> {
        let first = angles.iter().flatten().next()?;
        let is_alike = |own: &&Channel| own.times == first.times && own.interpolation != Interpolation::Cubic;
        if !angles.iter().flatten().all(is_alike) {
            return None;
        }
        let (stored, world) = (&self.skeleton.stored_pose()[node], self.skeleton.world_pose());
        let own = self.skeleton.turned_frame(node, stored, &world);
        let (into_own, rest) = (own.orientation().inverse() * self.frame, stored.rotation.quaternion());
        let values = (0..first.values.len()).flat_map(|key| {
            let turn =
                part.rotation(angles.map(|own| own.map_or(0.0, |own| unit * f64::from(own.values[key]))));
            <[f32; 4]>::from((rest * into_own * turn * into_own.inverse()).coords.cast())
        });
        Some(Channel { target: Target::Quaternion(node), values: values.collect(), ..(*first).clone() })
    }
}

/// A part's yaw, pitch and roll among `curves`, with their names, if any of them moves.
pub(super) fn angles(part: Part, curves: &Curves) -> Option<[Option<(&str, &Channel)>; 3]> {
    let find = |angle| curves.iter().find(|(name, _)| part.angle(name) == Some(angle));
    let found = [0, 1, 2].map(|angle| find(angle).map(|(name, curve)| (name.as_str(), curve)));
    found.iter().flatten().any(|(_, curve)| moves(curve)).then_some(found)
}

/// Whether each vertex follows mostly this node.
fn carried_by(mesh: &Mesh, node: usize) -> Vec<bool> {
    let Some(skin) = mesh.skin() else {
        return vec![mesh.attachment == Attachment::Node(node); mesh.points.len()];
    };
    let is_own = |joint: u32| skin.joints.get(joint as usize).is_some_and(|joint| joint.node == node);
    skin.weights
        .vertices()
        .map(|own| own.iter().any(|influence| influence.weight > 0.5 && is_own(influence.joint)))
        .collect()
}
