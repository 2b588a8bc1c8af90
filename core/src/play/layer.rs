//! What is blended: animations at their times, with weights and masks.

use myoform_kernels::pose::Weights;

use super::animation::Animation;
use super::player::Player;
use crate::error::{Error, Result, check_count, check_fraction};

/// Larger weights could overflow a sum, and no blend needs them.
const MAX_WEIGHT: f32 = 1e6;

/// How a layer joins the others. Those that mix come first, and then the rest in their order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Blend {
    /// The weighted mean of all that mix. Where their weights add up to less than 1, the base pose has the rest.
    #[default]
    Mix,
    /// The pose so far moves towards it by its weight, which is at most 1.
    Override,
    /// Its difference from its [`Reference`](super::Reference) is added, times its weight.
    Add,
}

/// One animation in a pose.
#[derive(Debug, Clone, Copy)]
pub struct Layer<'a> {
    /// What is played.
    pub animation: &'a Animation,
    /// In seconds from its start. Beyond its ends it holds still, unless it loops.
    pub time: f64,
    /// 0 or more. At 0 it costs nothing.
    pub weight: f32,
    /// Multiplies the weight, part by part.
    pub mask: Option<&'a Mask>,
    /// How it joins the others.
    pub blend: Blend,
    /// Whether its time wraps around.
    pub loops: bool,
    /// Whether [`advance`](super::advance) keeps it at the same fraction of its length as the others that have this.
    pub in_phase: bool,
}

/// A weight from 0 to 1 for each part of one [`Player`]'s poses.
#[derive(Debug, Clone)]
pub struct Mask {
    player: u64,
    pub(super) weights: Weights,
}

impl Mask {
    /// From a weight for each node, one for each slider or none for all 0, and one for all the shapes that clips key
    /// directly.
    pub fn new(player: &Player, nodes: &[f32], sliders: &[f32], shapes: f32) -> Result<Self> {
        check_count("weights of nodes", nodes.len(), player.node_count())?;
        if !sliders.is_empty() {
            check_count("weights of sliders", sliders.len(), player.slider_count())?;
        }
        for (kind, weights) in [("node", nodes), ("slider", sliders), ("shape", &[shapes])] {
            for (index, &weight) in weights.iter().enumerate() {
                check_fraction(format_args!("weight of {kind} {index}"), weight)?;
            }
        }
        let mut values = sliders.to_vec();
        values.resize(player.slider_count(), 0.0);
        values.resize(player.value_count(), shapes);
        Ok(Self { player: player.identity, weights: Weights::new(nodes, &values) })
    }
}

impl<'a> Layer<'a> {
    /// A looping layer that mixes at full weight.
    pub fn new(animation: &'a Animation, time: f64) -> Self {
        Self { animation, time, weight: 1.0, mask: None, blend: Blend::Mix, loops: true, in_phase: false }
    }

    #[inline]
    fn check(&self, player: u64) -> Result<()> {
        let max_weight = if self.blend == Blend::Override { 1.0 } else { MAX_WEIGHT };
        if !(0.0..=max_weight).contains(&self.weight) {
            return Err(Error::new(
                "weight",
                format_args!("must be from 0 to {max_weight}, not {}", self.weight),
            ));
        }
        if !self.time.is_finite() {
            return Err(Error::new("time", "is not finite"));
        }
        if self.animation.player != player || self.mask.is_some_and(|mask| mask.player != player) {
            return Err(Error::new("animation or mask", "it was made for another rig"));
        }
        Ok(())
    }
}

#[inline]
pub(super) fn check_layers<'a>(layers: impl Iterator<Item = Layer<'a>>, player: u64) -> Result<()> {
    layers.enumerate().try_for_each(|(index, layer)| {
        layer.check(player).map_err(|error| error.within(format_args!("layers[{index}]")))
    })
}
