//! Animation stacks, each a [`Clip`] with its layers merged.

use std::collections::{BTreeMap, HashMap};

use myoform_core::clip::{Channel, Clip, Property, Target};

use super::curve::Curve;
use super::shapes;
use super::values::{place, vector};
use super::visibility::VISIBILITY;
use crate::error::quote;
use crate::reader::Reader;
use crate::{Error, Result, limits};

const TRANSFORM: [(&str, Property); 3] = [
    ("Lcl Translation", Property::Translation),
    ("Lcl Rotation", Property::Angles),
    ("Lcl Scaling", Property::Scale),
];
/// Properties of a transform that FBX can animate, but that are fixed in our nodes.
const FIXED: [&str; 6] =
    ["PreRotation", "PostRotation", "RotationPivot", "RotationOffset", "ScalingPivot", "ScalingOffset"];
/// A longer chain of connected properties is taken for a cycle. A higher bound only costs time on a file that has
/// one.
const MAX_CONNECTIONS: usize = 16;

/// For each property, by its element's id and its name, the parts of a pose that its keys set.
#[derive(Default)]
pub(super) struct Animatable<'a>(HashMap<(u32, &'a str), Vec<Part>>);

#[derive(Clone, Copy)]
struct Part {
    target: Target,
    /// Which of the property's three numbers.
    axis: usize,
    to_our_units: f64,
}

impl<'a> Animatable<'a> {
    pub fn of_nodes(nodes: &[&'a ufbx::Node]) -> Self {
        let mut animatable = Self::default();
        for (node, source) in nodes.iter().enumerate() {
            for (name, property) in TRANSFORM {
                let to_our_units = if property == Property::Angles { 1_f64.to_radians() } else { 1.0 };
                let part =
                    |axis| Part { target: Target::Component { node, property, axis }, axis, to_our_units };
                animatable.add(&source.element, name, &[0, 1, 2].map(part));
            }
        }
        animatable
    }

    pub fn add_shapes(&mut self, mesh: usize, source: &'a ufbx::Mesh) {
        for (first, (_, channel)) in shapes::channels(source).enumerate() {
            let part = Part { target: Target::Shapes { mesh, first, count: 1 }, axis: 0, to_our_units: 0.01 };
            self.add(&channel.element, "DeformPercent", &[part]);
        }
    }

    /// Has the visibility of `source` scale `node`.
    pub fn add_visibility(&mut self, node: usize, source: &'a ufbx::Node) {
        let target = |axis| Target::Component { node, property: Property::Scale, axis };
        self.add(
            &source.element,
            VISIBILITY,
            &[0, 1, 2].map(|axis| Part { target: target(axis), axis: 0, to_our_units: 1.0 }),
        );
    }

    /// A property may take its value from another, as every shape weight does before FBX 7.
    fn add(&mut self, mut element: &'a ufbx::Element, mut name: &'a str, parts: &[Part]) {
        for _ in 0..MAX_CONNECTIONS {
            let flags =
                ufbx::find_prop(&element.props, name).map(|property| property.flags).unwrap_or_default();
            if !flags.has_any(ufbx::PropFlags::CONNECTED) {
                if flags.has_any(ufbx::PropFlags::ANIMATED) {
                    self.0.entry((element.element_id, name)).or_default().extend(parts);
                }
                return;
            }
            let mut inputs = element.connections_dst.iter();
            let Some(input) = inputs.find(|input| input.dst_prop == name && !input.src_prop.is_empty())
            else {
                return;
            };
            (element, name) = (&input.src, &input.src_prop);
        }
    }
}

/// Takes without keys are left out, because Mixamo puts an empty one before the motion. If no take has keys, all are
/// kept.
pub(super) fn read(file: &ufbx::Scene, animatable: &Animatable, reader: &mut Reader) -> Result<Vec<Clip>> {
    let frame_time = Some(file.settings.frames_per_second.recip()).filter(|time| (1e-9..1e9).contains(time));
    let clips = file.anim_stacks.iter().map(|stack| clip(stack, frame_time, animatable, reader));
    let mut clips = clips.collect::<Result<Vec<_>>>()?;
    if clips.iter().any(|clip| !clip.channels.is_empty()) {
        for clip in clips.extract_if(.., |clip| clip.channels.is_empty()) {
            reader.omit(format!("take {} is left out, because it moves nothing", quote(&clip.name)));
        }
    }
    Ok(clips)
}

/// One property in one take.
struct Keyed<'a> {
    element: &'a ufbx::Element,
    /// Its value on each layer that has one.
    values: Vec<&'a ufbx::AnimValue>,
    /// Whether only the base layer animates it.
    is_unlayered: bool,
}

fn clip(
    stack: &ufbx::AnimStack,
    frame_time: Option<f64>,
    animatable: &Animatable,
    reader: &mut Reader,
) -> Result<Clip> {
    let place = place("take", &stack.element);
    let mut properties = BTreeMap::new();
    let layers = audible_layers(stack);
    let muted = (layers.len() < stack.layers.len()).then(|| {
        let layer_ids = Vec::from_iter(layers.iter().map(|layer| layer.element.typed_id)).into();
        ufbx::create_anim(&stack.element.scene, ufbx::AnimOpts { layer_ids, ..Default::default() })
            .map_err(|error| Error::at(&place, &*error.description))
    });
    let muted = muted.transpose()?;
    let anim = muted.as_deref().unwrap_or(&stack.anim);
    if layers.first().is_some_and(|first| first.additive && !std::ptr::eq(*first, &stack.layers[0])) {
        reader.warn(
            &place,
            "its base layer is muted, so the next one replaces the pose instead of adding to it",
        );
    }
    for (layer, source) in layers.iter().enumerate() {
        // Takes can share layers, so the file's size does not bound the number of channels.
        reader.budget.spend::<[Channel; 3]>(source.anim_props.len(), &place)?;
        for property in &source.anim_props {
            let element = &*property.element;
            let unseen = || Keyed { element, values: Vec::new(), is_unlayered: true };
            let keyed = properties.entry((element.element_id, &*property.prop_name)).or_insert_with(unseen);
            keyed.values.push(&property.anim_value);
            keyed.is_unlayered &= layer == 0;
        }
    }
    for (&(_, name), keyed) in properties.iter().filter(|((_, name), _)| FIXED.contains(name)) {
        if keyed.curves().any(|curve| curve.min_value != curve.max_value) {
            let node = super::values::place("node", keyed.element);
            reader.warn(&place, format!("it animates the {name} of {node}, which was left out"));
        }
    }
    properties.retain(|property, _| animatable.0.contains_key(property));

    let (name, start, end) = (stack.element.name.to_string(), stack.time_begin, stack.time_end);
    let mut clip = Clip { name, start, end, frame_time, channels: Vec::new() };
    let spans = properties.values().flat_map(Keyed::curves).map(|curve| (curve.min_time, curve.max_time));
    let Some(span) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
        return Ok(Clip { end: end.max(start), ..clip });
    };
    // The range of a file's only take is often just what the time slider showed.
    let is_leftover = end > start && stack.element.scene.anim_stacks.len() == 1 && {
        let curves = properties.values().flat_map(Keyed::curves);
        let moving = curves.filter(|curve| curve.min_value != curve.max_value);
        let balance = |key: &ufbx::Keyframe| if (start..=end).contains(&key.time) { 2 } else { -1 };
        moving.flat_map(|curve| &curve.keyframes).map(balance).sum::<i64>() < 0
    };
    if is_leftover {
        let cause = format!(
            "most of its keys lie outside its range of {start:.3} to {end:.3} s, so it lasts from the first key to the last"
        );
        reader.warn(&place, cause);
    }
    if end <= start || is_leftover {
        (clip.start, clip.end) = span;
    }
    for (property, keyed) in &properties {
        for part in &animatable.0[property] {
            let curve = keyed.merge(property.1, part.axis, (stack, anim, &clip), reader)?;
            limits::check("keys", curve.key_count(), limits::FRAMES)
                .map_err(|cause| Error::at(&place, cause))?;
            clip.channels.push(curve.into_channel(part.target, part.to_our_units));
        }
    }
    Ok(clip)
}

/// The layers that are not muted. If any is soloed, the others above the base layer are muted too.
fn audible_layers(stack: &ufbx::AnimStack) -> Vec<&ufbx::AnimLayer> {
    let is = |layer: &ufbx::AnimLayer, name| {
        ufbx::find_prop(&layer.element.props, name).is_some_and(|flag| flag.value_int != 0)
    };
    let has_solo = stack.layers.iter().any(|layer| is(layer, "Solo"));
    let is_audible =
        |&(index, layer): &(usize, _)| !is(layer, "Mute") && (index == 0 || !has_solo || is(layer, "Solo"));
    (&stack.layers).into_iter().enumerate().filter(is_audible).map(|(_, layer)| layer).collect()
}

impl Keyed<'_> {
    fn curves(&self) -> impl Iterator<Item = &ufbx::AnimCurve> {
        let curves = self.values.iter().flat_map(|value| &value.curves).flatten();
        curves.map(|curve| &**curve).filter(|curve| !curve.keyframes.is_empty())
    }

    /// One number of the property `name` over the whole take.
    fn merge(
        &self,
        name: &str,
        axis: usize,
        (stack, anim, clip): (&ufbx::AnimStack, &ufbx::Anim, &Clip),
        reader: &Reader,
    ) -> Result<Curve> {
        let place = place("take", &stack.element);
        let spend = |keys: usize| reader.budget.spend::<[f64; 4]>(keys, &place);
        let runs_on = |curve: &ufbx::AnimCurve| {
            let holds = |beyond: &ufbx::Extrapolation| beyond.mode == ufbx::ExtrapolationMode::Constant;
            (clip.start < curve.min_time && !holds(&curve.pre_extrapolation))
                || (clip.end > curve.max_time && !holds(&curve.post_extrapolation))
        };
        if let ([value], true) = (&self.values[..], self.is_unlayered) {
            match value.curves[axis].as_deref().filter(|curve| !curve.keyframes.is_empty()) {
                None => return Ok(Curve::constant(vector(&value.default_value)[axis])),
                Some(curve) if !runs_on(curve) => return Curve::carry(curve, &spend),
                Some(_) => {}
            }
        }
        // Layers and cycles are left to ufbx, whose result is fitted between all the frames and keys.
        let keys: usize = self.curves().map(|curve| curve.keyframes.len()).sum();
        spend(clip.frame_count().saturating_add(keys))?;
        let key_times = self.curves().flat_map(|curve| &curve.keyframes).map(|key| key.time);
        let mut times: Vec<_> =
            (0..clip.frame_count()).map(|frame| clip.time_of_frame(frame)).chain(key_times).collect();
        times.sort_by(f64::total_cmp);
        let value = |time| {
            let ufbx::Vec4 { x, y, z, .. } = ufbx::evaluate_prop(anim, self.element, name, time).value_vec4;
            [x, y, z][axis]
        };
        // Each sample visits every layer, so this bounds the time as well as the memory.
        Curve::fit(&times, &value, &|keys| spend(keys * stack.layers.len()))
    }
}
