//! The scene itself.

use super::{Appearance, Level, Mesh};
use crate::clip::{Channel, Clip, Target};
use crate::drivers::{Drivers, PoseReader};
use crate::math::Vec3;
use crate::shapes::Shape;
use crate::skeleton::Node;
use crate::{ik, simplex};

/// One tree of nodes, any number of meshes, and what drives them. Plain data, checked by
/// [`Rig::new`](crate::rig::Rig::new).
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scene {
    /// Joints and everything else that has a transform.
    pub nodes: Vec<Node>,
    /// Each instance of a mesh is an entry of its own.
    pub meshes: Vec<Mesh>,
    /// The animations.
    pub clips: Vec<Clip>,
    /// The sliders. They reach shapes by name, on every mesh.
    pub simplex: Option<simplex::Definition>,
    /// The IK handles.
    pub ik: ik::Setup,
    /// The length of one unit, if the file says. Values are never converted.
    pub metres_per_unit: Option<f64>,
    /// The direction away from the ground, if the file says.
    pub up: Option<Axis>,
    /// The direction that a character faces, if the file says.
    pub front: Option<Axis>,
    /// The levels of detail, beside the whole rig.
    pub levels: Vec<Level>,
    /// Joints that drive sliders.
    pub readers: Vec<PoseReader>,
    /// Twist joints, pose interpolators, and the joints and outputs that weights drive.
    pub drivers: Drivers,
    /// The weights of the simplex definition's painted falloffs.
    pub falloff_maps: Vec<FalloffMap>,
    /// The humanoid map that the file states, if any: each bone's name in VRM 1.0, such as `leftUpperArm`, and its
    /// node.
    pub human_bones: Vec<(String, usize)>,
    /// What the file has beside the rig.
    pub appearance: Appearance,
    /// Optional sections of a rig file that a later release wrote, kept so that saving loses nothing.
    pub unknown_sections: Vec<UnknownSection>,
}

impl Scene {
    /// The sliders in the order of a pose: the simplex definition's, and then the drivers' own.
    pub fn slider_names(&self) -> Vec<&str> {
        self.sliders().map(String::as_str).collect()
    }

    pub(crate) fn sliders(&self) -> impl Iterator<Item = &String> {
        let defined =
            self.simplex.iter().flat_map(|definition| &definition.sliders).map(|slider| &slider.name);
        let mut known: std::collections::HashSet<_> = defined.clone().collect();
        defined.chain(self.drivers.sliders.iter().filter(move |name| known.insert(name)))
    }

    /// Makes a change that may move the drivers' own sliders in a pose, such as one to the simplex definition, and
    /// has the clips' keys follow them. Those of a slider that is gone are dropped.
    pub fn keeping_slider_keys<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        let defined = self.simplex.as_ref().map_or(0, |definition| definition.sliders.len());
        let former: Vec<_> = self.sliders().cloned().collect();
        let name = |target: Target| match target {
            Target::Slider(slider) if slider >= defined => former.get(slider),
            _ => None,
        };
        let take = |clip: &mut Clip| {
            clip.channels.extract_if(.., |channel| name(channel.target).is_some()).collect()
        };
        let taken: Vec<Vec<_>> = self.clips.iter_mut().map(take).collect();
        let outcome = change(self);
        let now: Vec<_> = self.sliders().cloned().collect();
        for (clip, channels) in self.clips.iter_mut().zip(taken) {
            clip.channels.extend(channels.into_iter().filter_map(|channel| {
                let slider = now.iter().position(|own| Some(own) == name(channel.target))?;
                Some(Channel { target: Target::Slider(slider), ..channel })
            }));
        }
        outcome
    }

    /// Removes the meshes that are not `wanted`, with the keys and painted falloffs that are theirs.
    pub fn retain_meshes(&mut self, wanted: impl Fn(&Mesh) -> bool) {
        let mut next = 0..;
        let places: Vec<_> =
            self.meshes.iter().map(|mesh| wanted(mesh).then(|| next.next()).flatten()).collect();
        let renumber =
            |mesh: &mut usize| places.get(*mesh).copied().flatten().map(|place| *mesh = place).is_some();
        self.meshes.retain(wanted);
        self.falloff_maps.retain_mut(|map| renumber(&mut map.mesh));
        self.levels
            .iter_mut()
            .flat_map(|level| &mut level.meshes)
            .for_each(|meshes| meshes.retain_mut(renumber));
        for clip in &mut self.clips {
            clip.channels.retain_mut(|channel| match &mut channel.target {
                Target::Shapes { mesh, .. } => renumber(mesh),
                _ => true,
            });
        }
    }

    /// The clips alone, with the nodes and the names of the sliders and shapes that they are bound by.
    pub fn clips_alone(&self) -> Self {
        let named = |mesh: &Mesh| Mesh {
            name: mesh.name.clone(),
            shapes: mesh
                .shapes
                .iter()
                .map(|shape| Shape { name: shape.name.clone(), ..Shape::default() })
                .collect(),
            ..Mesh::default()
        };
        let sliders = |whole: &simplex::Definition| simplex::Definition {
            shapes: whole.shapes.iter().take(1).cloned().collect(),
            progressions: vec![simplex::Progression { keys: vec![(0, 0.0)], ..Default::default() }],
            sliders: whole.sliders.iter().map(|slider| simplex::Controller::new(&slider.name, 0)).collect(),
            ..Default::default()
        };
        let targets = || self.clips.iter().flat_map(|clip| &clip.channels).map(|channel| channel.target);
        let keys_shapes = targets().any(|target| matches!(target, Target::Shapes { .. }));
        let keys_sliders = targets().any(|target| matches!(target, Target::Slider(_)));
        Self {
            nodes: self.nodes.clone(),
            meshes: self.meshes.iter().filter(|_| keys_shapes).map(named).collect(),
            clips: self.clips.clone(),
            simplex: self.simplex.as_ref().filter(|_| keys_sliders).map(sliders),
            drivers: Drivers {
                sliders: if keys_sliders { self.drivers.sliders.clone() } else { Vec::new() },
                ..Drivers::default()
            },
            metres_per_unit: self.metres_per_unit,
            up: self.up,
            front: self.front,
            human_bones: self.human_bones.clone(),
            ..Self::default()
        }
    }
}

/// A falloff that is painted on a mesh, for splitting its shapes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct FalloffMap {
    /// That of the falloff.
    pub name: String,
    /// The mesh.
    pub mesh: usize,
    /// For each vertex, the fraction of a shape that goes to the first side.
    pub weights: Vec<f32>,
}

/// A part of a rig file that this release carries along unread.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct UnknownSection {
    /// What it holds.
    pub tag: [u8; 4],
    /// The version of its layout.
    pub version: u32,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// A direction along a coordinate axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Axis {
    X,
    Y,
    Z,
    NegativeX,
    NegativeY,
    NegativeZ,
}

impl Axis {
    /// At unit length.
    pub fn direction(self) -> Vec3 {
        Vec3::ith(self as usize % 3, if (self as usize) < 3 { 1.0 } else { -1.0 })
    }
}
