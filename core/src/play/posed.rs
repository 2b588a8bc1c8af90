//! One pose of a player: blending it, placing its nodes, and reading it.

use myoform_kernels::pose::{self as kernel, Bound, Layout, Link, Local, Matrices, Mode, Pose, Weights};
use myoform_kernels::{Executor, Token};

use super::layer::{Blend, Layer, check_layers};
use super::plain::{Plain, is_fixed, narrow, widen_rows};
use super::player::{Compensation, Player};
use crate::backend::Backend;
use crate::error::{Error, Result, check_count, check_index, label};
use crate::math::Affine;
use crate::skeleton::{Transform, WorldPose};

/// A scale this near to 1 needs no compensation. It allows for the rounding of keys and of blending.
const UNSCALED: f32 = 1e-5;
/// What [`Matrices::forward`] allows of a number. The product of two such numbers still fits a float.
const MAX_MAGNITUDE: f32 = 1e19;

/// Working memory for one [`Player`]. It belongs to a thread, not to a character: nothing in it carries over.
#[derive(Debug, Clone)]
pub struct Scratch {
    player: u64,
    pub(super) pose: Pose,
    /// The host's own pose, while layers are mixed over it.
    base: Pose,
    totals: Weights,
    pub(super) matrices: Matrices,
    /// For a skeleton with [`Compensation`].
    exact: Option<(Vec<Transform>, WorldPose)>,
}

/// A blended pose with its matrices, which can still be aimed.
#[derive(Debug)]
pub struct Posed<'a> {
    pub(super) player: &'a Player,
    pub(super) scratch: &'a mut Scratch,
    token: Token,
    has_values: bool,
}

impl Player {
    /// Memory for [`Self::pose`].
    pub fn scratch(&self) -> Scratch {
        let exact = |Compensation { skeleton, .. }: &Compensation| {
            (skeleton.stored_pose().to_vec(), skeleton.world_pose())
        };
        Scratch {
            player: self.identity,
            pose: self.stored.clone(),
            base: self.stored.clone(),
            totals: Weights::new(&vec![0.0; self.node_count()], &vec![0.0; self.value_count()]),
            matrices: Matrices::new(self.node_count()),
            exact: self.compensation.as_ref().map(exact),
        }
    }

    /// Blends `layers` over `base`, or over the stored pose, and places every node. Sliders and shape weights are
    /// blended only `with_values`. Allocates nothing.
    pub fn pose<'a, 'b>(
        &'a self,
        base: Option<&[Local]>,
        layers: impl Iterator<Item = Layer<'b>> + Clone,
        with_values: bool,
        scratch: &'a mut Scratch,
        backend: &Backend,
    ) -> Result<Posed<'a>> {
        if scratch.player != self.identity {
            return Err(Error::new("scratch", "it was made by another player"));
        }
        base.map(|base| check_count("locals", base.len(), self.node_count())).transpose()?;
        check_layers(layers.clone(), self.identity)?;
        let (token, layers) = (backend.token(), layers.filter(|layer| layer.weight > 0.0));
        let Scratch { pose, base: loaded, totals, .. } = scratch;
        let blend = |layer: Layer, mode: Mode, pose: &mut Pose| {
            let Layer { animation, weight, mask, .. } = layer;
            let moment = animation.times.locate(animation.wrap(layer.time, layer.loops).0);
            let mask = mask.map(|mask| &mask.weights);
            kernel::blend(
                token,
                &kernel::Layer { keys: &animation.keys, moment, weight, mask, with_values },
                mode,
                pose,
            );
        };

        let mixed = layers.clone().filter(|layer| layer.blend == Blend::Mix);
        let mut first_two = mixed.clone();
        match (first_two.next(), first_two.next()) {
            (None, _) => {
                match base {
                    Some(base) => pose.load(token, base),
                    None => pose.copy_joints(&self.stored),
                }
                if with_values {
                    pose.copy_values(&self.stored);
                }
            }
            (Some(only), None) if only.weight >= 1.0 && only.mask.is_none() => {
                blend(only, Mode::Replace, pose)
            }
            _ => {
                mixed.enumerate().for_each(|(index, layer)| {
                    blend(layer, Mode::Mix { totals, is_first: index == 0 }, pose)
                });
                base.into_iter().for_each(|base| loaded.load(token, base));
                kernel::finish_mix(
                    token,
                    pose,
                    totals,
                    if base.is_some() { loaded } else { &self.stored },
                    with_values,
                );
            }
        }
        for layer in layers {
            match layer.blend {
                Blend::Mix => {}
                Blend::Override => blend(layer, Mode::Override, pose),
                Blend::Add => blend(layer, Mode::Add(&layer.animation.reference), pose),
            }
        }
        self.placed(scratch, token, with_values)
    }

    /// Places every node of the pose that is in `scratch`.
    pub(super) fn placed<'a>(
        &'a self,
        scratch: &'a mut Scratch,
        token: Token,
        has_values: bool,
    ) -> Result<Posed<'a>> {
        self.fixed.iter().for_each(|&(node, _)| scratch.pose.set(node, &self.stored.get(node)));
        scratch.matrices.set_locals(token, &scratch.pose);
        self.fixed.iter().for_each(|(node, matrix)| scratch.matrices.set_local(*node, matrix));
        let mut posed = Posed { player: self, scratch, token, has_values };
        posed.place(&self.by_depth).map(|()| posed)
    }
}

impl Posed<'_> {
    /// Forward kinematics for a node and its descendants.
    pub(super) fn place_from(&mut self, node: usize) -> Result<()> {
        self.place(&self.player.links[self.player.subtrees[node].clone()])
    }

    fn place(&mut self, links: &[Link]) -> Result<()> {
        let (player, Scratch { pose, matrices, exact, .. }) = (self.player, &mut *self.scratch);
        let is_scaled =
            |&node: &usize| pose.get(node).scale.iter().any(|scale| (scale - 1.0).abs() > UNSCALED);
        let fits = match player
            .compensation
            .as_ref()
            .filter(|own| own.parents.iter().any(is_scaled))
            .zip(exact.as_mut())
        {
            None => matrices.forward(self.token, links),
            Some((Compensation { skeleton, .. }, (locals, world))) => {
                for (node, local) in
                    locals.iter_mut().enumerate().filter(|(node, _)| !is_fixed(&player.nodes[*node]))
                {
                    *local = Plain::from(pose.get(node)).transform();
                }
                skeleton.place(skeleton.parents_first(), locals, world);
                world
                    .matrices()
                    .iter()
                    .enumerate()
                    .for_each(|(node, matrix)| matrices.set_model(node, &narrow(matrix)));
                world.matrices().iter().all(|matrix| matrix.is_within(MAX_MAGNITUDE.into()))
            }
        };
        if fits { Ok(()) } else { Err(self.fault()) }
    }

    /// Names the first node that is not finite, or else the largest.
    #[cold]
    fn fault(&self) -> Error {
        let size =
            |node: usize| self.scratch.matrices.model(node).as_flattened().iter().map(|x| x * x).sum::<f32>();
        let nodes = self.player.links.iter().map(|link| link.joint());
        let node = nodes
            .clone()
            .find(|&node| !size(node).is_finite())
            .or_else(|| nodes.max_by(|&a, &b| size(a).total_cmp(&size(b))));
        let node = node.unwrap_or_default();
        Error::new(
            label("node", node, &self.player.nodes[node].name),
            "its transform is too large, is not finite, or has no rotation",
        )
    }

    /// Writes each node's transform in its parent's frame.
    pub fn write_locals(&self, locals: &mut [Local]) -> Result<()> {
        check_count("locals", locals.len(), self.player.node_count())
            .map(|()| self.scratch.pose.store(self.token, locals))
    }

    /// The same as a rig takes them: in double precision, and in the form that each node is stored in.
    pub fn transforms(&self) -> impl Iterator<Item = Transform> {
        let Player { nodes, skeleton, .. } = self.player;
        nodes
            .iter()
            .enumerate()
            .map(|(index, node)| Plain::from(self.scratch.pose.get(index)).unfold(skeleton, index, node))
    }

    /// The sliders, and then each mesh's shape weights. They are the stored ones unless it was posed with values.
    #[inline]
    pub fn values(&self) -> &[f32] {
        &if self.has_values { &self.scratch.pose } else { &self.player.stored }.values()
            [..self.player.value_count()]
    }

    /// The part of [`Self::values`] that is one mesh's.
    #[inline]
    pub fn shape_weights(&self, mesh: usize) -> Result<&[f32]> {
        check_index("mesh", mesh, self.player.meshes.len())?;
        Ok(&self.values()[self.player.meshes[mesh].first_value..][..self.player.meshes[mesh].shapes.len()])
    }

    /// From a node's frame to the character's.
    #[inline]
    pub fn model_matrix(&self, node: usize) -> Affine {
        widen_rows(self.scratch.matrices.model(node))
    }

    /// The matrices of a mesh's skin, or with `None` each node's model matrix.
    #[inline]
    pub fn palette(&self, mesh: Option<usize>) -> Result<Palette<'_>> {
        let Some(mesh) = mesh else {
            return Ok(Palette { posed: self, joints: &self.player.every_node, placement: None });
        };
        check_index("mesh", mesh, self.player.meshes.len())?;
        let skin = &self.player.meshes[mesh];
        let largest = |node: usize| {
            self.scratch.matrices.model(node).as_flattened().iter().fold(1.0, |a, b| b.abs().max(a))
        };
        // Each product of matrices is at most four times the product of their largest numbers.
        let factor = skin.placement.map_or(1.0, |placement| 16.0 * largest(placement.joint) * skin.magnitude);
        if 4.0 * skin.magnitude * factor > f32::MAX / MAX_MAGNITUDE {
            return Err(Error::new(
                label("mesh", mesh, &skin.name),
                "its skin's matrices are too large for single precision",
            ));
        }
        Ok(Palette { posed: self, joints: &skin.joints, placement: skin.placement.as_ref() })
    }
}

/// Some matrices of a pose, ready to be written.
#[derive(Debug, Clone, Copy)]
pub struct Palette<'a> {
    posed: &'a Posed<'a>,
    joints: &'a [Bound],
    placement: Option<&'a Bound>,
}

impl Palette<'_> {
    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.joints.len()
    }

    /// Writes each matrix `stride` numbers after the one before. Panics if `output` is too short.
    #[inline]
    pub fn write(&self, output: &mut [f32], stride: usize, layout: Layout) {
        let Self { posed, joints, placement } = *self;
        kernel::write_matrices(
            posed.token,
            &posed.scratch.matrices,
            joints,
            placement,
            (output, stride, layout),
        );
    }

    /// The same one by one, in double precision.
    pub fn matrices(&self) -> impl ExactSizeIterator<Item = Affine> {
        let product = |Bound { inner, joint }: &Bound| self.posed.model_matrix(*joint) * widen_rows(inner);
        let placement = self.placement.map(product);
        self.joints
            .iter()
            .map(move |joint| placement.map_or(product(joint), |placement| placement * product(joint)))
    }
}
