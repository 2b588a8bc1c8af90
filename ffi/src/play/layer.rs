use std::cell::Cell;
use std::mem::MaybeUninit;

use myoform_core::play::{self, Blend, Layer, Mask};

use super::animation::myo_animation;
use crate::args::{array, array_mut, check_flags, given, hand_over};
use crate::rig::myo_rig;
use crate::status::{Result, destroy, guard, invalid, myo_status};

/// A weight from 0 to 1 for each part of one rig's poses. It never changes.
pub struct myo_mask(Mask);

/// `nodes` has a weight for every node. `sliders` has one for every slider, or none for all 0. `shapes` is the weight
/// of all the shapes that clips key directly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_mask_create(
    rig: Option<&myo_rig>,
    nodes: *const f32,
    node_count: usize,
    sliders: *const f32,
    slider_count: usize,
    shapes: f32,
    mask: Option<&mut MaybeUninit<*mut myo_mask>>,
) -> myo_status {
    guard(|| {
        // SAFETY: each array has its count of floats, which are copied.
        let (nodes, sliders) =
            unsafe { (array(nodes, node_count, "nodes")?, array(sliders, slider_count, "sliders")?) };
        hand_over(
            given(mask, "mask")?,
            myo_mask(Mask::new(&given(rig, "rig")?.0.player, nodes, sliders, shapes)?),
        )
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_mask_destroy(mask: Option<Box<myo_mask>>) {
    destroy(mask);
}

/// Any of MYO_LAYER_*, joined with `|`.
///
/// Layers that neither override nor add are mixed first, into their weighted mean. Where their weights add up to less
/// than 1, the base pose has the rest. The other layers are then applied in their order.
pub type myo_layer_flags = u32;
/// Its time wraps around. Otherwise it holds still beyond its ends.
pub const MYO_LAYER_LOOP: myo_layer_flags = 1;
/// myo_layers_advance keeps it at the same fraction of its length as the others that have this flag.
pub const MYO_LAYER_IN_PHASE: myo_layer_flags = 2;
/// The pose so far moves towards it by its weight, which is at most 1.
pub const MYO_LAYER_OVERRIDE: myo_layer_flags = 4;
/// Its difference from its reference is added, times its weight.
pub const MYO_LAYER_ADD: myo_layer_flags = 8;

/// One animation in a pose.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_layer {
    /// What is played.
    pub animation: *const myo_animation,
    /// Multiplies the weight, part by part. May be null.
    pub mask: *const myo_mask,
    /// In seconds from the animation's start.
    pub time: f64,
    /// 0 or more. At 0 the layer costs nothing.
    pub weight: f32,
    /// How it plays and blends.
    pub flags: myo_layer_flags,
}

impl myo_layer {
    fn check(&self) -> Result<()> {
        given((!self.animation.is_null()).then_some(()), "animation")?;
        check_flags(self.flags, 4, "flags")?;
        match self.flags & MYO_LAYER_OVERRIDE != 0 && self.flags & MYO_LAYER_ADD != 0 {
            true => Err(invalid("flags", "a layer cannot both override and add")),
            false => Ok(()),
        }
    }
}

/// The layers, as the core takes them. Their handles must be null or live for `'a`.
pub(super) unsafe fn convert<'a>(
    layers: impl Iterator<Item = myo_layer> + Clone,
) -> Result<impl Iterator<Item = Layer<'a>> + Clone> {
    for (index, layer) in layers.clone().enumerate() {
        layer.check().map_err(|failure| failure.within(format_args!("layers[{index}]")))?;
    }
    Ok(layers.map(|myo_layer { animation, mask, time, weight, flags }| {
        // SAFETY: the caller promises that both are live unless null, and the animation is not null.
        let (animation, mask) = unsafe { (&(*animation).animation, mask.as_ref().map(|mask| &mask.0)) };
        let blend = match flags & (MYO_LAYER_OVERRIDE | MYO_LAYER_ADD) {
            MYO_LAYER_OVERRIDE => Blend::Override,
            MYO_LAYER_ADD => Blend::Add,
            _ => Blend::Mix,
        };
        Layer {
            animation,
            time,
            weight,
            mask,
            blend,
            loops: flags & MYO_LAYER_LOOP != 0,
            in_phase: flags & MYO_LAYER_IN_PHASE != 0,
        }
    }))
}

/// How a character moves in one step: it is translated along its own axes, and then turns where it has arrived.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_motion {
    /// In the character's space before the step.
    pub translation: [f64; 3],
    /// About the up axis, counter-clockwise from above.
    pub turn: f64,
}

/// Moves the time of each of one character's layers on by `seconds`, which may be negative. `motion`, which may be
/// null, gets the layers' root motions, blended as their poses are.
///
/// Layers that are in phase take that of the heaviest among them, and go round in the weighted mean of their durations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_layers_advance(
    layers: *mut myo_layer,
    count: usize,
    seconds: f64,
    motion: Option<&mut MaybeUninit<myo_motion>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `layers` has `count` entries that nothing else uses, and their handles are null or live.
        let (cells, layers) = unsafe {
            let cells = Cell::from_mut(array_mut(layers, count, "layers")?).as_slice_of_cells();
            (cells, convert(cells.iter().map(Cell::get))?)
        };
        let moved = play::advance(layers, seconds, |index, time| {
            cells[index].update(|layer| myo_layer { time, ..layer })
        })?;
        motion.map(|slot| slot.write(myo_motion { translation: moved.translation.into(), turn: moved.turn }));
        Ok(())
    })
}
