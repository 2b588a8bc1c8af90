//! Animations, each a [`Clip`].

use std::ops::Range;

use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::scene::Scene;

use super::accessor::Accessors;
use crate::error::quote;
use crate::json::Json;
use crate::reader::Reader;
use crate::{Result, limits};

/// glTF has no frames. Our own files, which have keys between them, state the rate in an animation's extras.
pub(super) const FRAME_RATE: &str = "frameRate";
/// Any other clip gets the first of these rates that has all its keys on frames.
const USUAL_RATES: [f64; 9] = [30.0, 24.0, 25.0, 60.0, 50.0, 120.0, 30.0 / 1.001, 24.0 / 1.001, 60.0 / 1.001];
/// Failing those, it gets the rate of its closest keys, up to this.
const MAX_RATE: f64 = 1000.0;
/// A key this many frames from one counts as on it, which allows for times that were rounded to a tenth of a
/// millisecond.
const ON_FRAME: f64 = 0.01;

/// The node and the path of a channel that animates a node's pose, and the morph target if it has only one.
pub(super) fn posed<'a>(channel: Json<'a>) -> Result<Option<(usize, &'a str, Option<usize>)>> {
    let is_pose = |path: &str| ["translation", "rotation", "scale", "weights"].contains(&path);
    let (node, path) = (channel.get("target").get("node"), channel.get("target").get("path").text()?);
    if node.present().is_some() && is_pose(path) {
        return Ok(Some((node.index_into("nodes")?, path, None)));
    }
    let parts: Vec<_> = pointer(channel).unwrap_or_default().split('/').collect();
    Ok(match parts[..] {
        ["", "nodes", node, path] if is_pose(path) => node.parse().ok().map(|node| (node, path, None)),
        ["", "nodes", node, path @ "weights", target] => {
            node.parse().ok().zip(target.parse().ok()).map(|(node, target)| (node, path, Some(target)))
        }
        _ => None,
    })
}

fn pointer<'a>(channel: Json<'a>) -> Option<&'a str> {
    channel.get("target").get("extensions").get("KHR_animation_pointer").get("pointer").value.as_str()
}

pub(super) fn read(
    animation: Json,
    scene: &Scene,
    meshes_of_node: &[Range<usize>],
    accessors: &Accessors,
    reader: &mut Reader,
) -> Result<Clip> {
    let mut clip = Clip { name: super::nodes::name(animation)?, ..Clip::default() };
    for channel in animation.get("channels").items()? {
        let sampler = animation.get("samplers").at(channel.get("sampler").count()?);
        let (input, output, mode) =
            (sampler.get("input"), sampler.get("output"), sampler.get("interpolation"));
        limits::check("keys", Accessors::count(input)?, limits::FRAMES)
            .map_err(|cause| input.error(cause))?;
        let budget = &reader.budget;
        let times: Vec<f64> =
            accessors.floats::<1>(input, budget)?.into_iter().map(|[time]| time.into()).collect();
        clip.end = times.iter().copied().fold(clip.end, f64::max);
        let Some((node, path, only_shape)) = posed(channel)? else {
            let what = quote(pointer(channel).unwrap_or(channel.get("target").get("path").text()?));
            reader.warn(
                channel,
                format!("it animates {what}, which is no part of a node's pose; only a GLB keeps it"),
            );
            continue;
        };
        if node >= scene.nodes.len() {
            return Err(
                channel.error(format!("nodes[{node}] does not exist; there are {}", scene.nodes.len()))
            );
        }
        let interpolation = match mode.or("LINEAR", Json::text)?.to_ascii_uppercase().as_str() {
            "STEP" => Interpolation::Step,
            "LINEAR" => Interpolation::Linear,
            "CUBICSPLINE" => Interpolation::Cubic,
            other => return Err(mode.error(format!("{} is none of STEP, LINEAR, CUBICSPLINE", quote(other)))),
        };
        let (targets, values) = match path {
            "translation" => {
                (vec![Target::Translation(node)], accessors.floats::<3>(output, budget)?.into_flattened())
            }
            "scale" => (vec![Target::Scale(node)], accessors.floats::<3>(output, budget)?.into_flattened()),
            "rotation" => {
                (vec![Target::Quaternion(node)], accessors.floats::<4>(output, budget)?.into_flattened())
            }
            _ => {
                let shapes = |mesh: usize| match only_shape {
                    Some(first) => Target::Shapes { mesh, first, count: 1 },
                    None => Target::Shapes { mesh, first: 0, count: scene.meshes[mesh].shapes.len() },
                };
                budget.spend::<Target>(meshes_of_node[node].len(), channel)?;
                let targets = meshes_of_node[node].clone().map(shapes).filter(|target| target.width() > 0);
                (targets.collect(), accessors.floats::<1>(output, budget)?.into_flattened())
            }
        };
        if path != "weights" && scene.nodes[node].transform.matrix.is_some() {
            reader.warn(
                channel,
                format!("it has no effect, because node {node} has a matrix with shear or zero scale"),
            );
        }
        for target in targets {
            let groups = if interpolation == Interpolation::Cubic { 3 } else { 1 };
            if times.is_empty() || values.len() != times.len() * groups * target.width() {
                let cause = format!(
                    "{} numbers do not make {} keys of {}",
                    values.len(),
                    times.len(),
                    groups * target.width()
                );
                return Err(output.error(cause));
            }
            reader.budget.spend::<f32>(2 * times.len() + values.len() + 32, channel)?;
            clip.channels.push(Channel {
                target,
                interpolation,
                times: Times::Listed(times.clone()),
                values: values.clone(),
            });
        }
    }
    let stated =
        animation.get("extras").get(FRAME_RATE).value.as_f64().filter(|rate| (1.0..=MAX_RATE).contains(rate));
    clip.frame_time =
        stated.or_else(|| rate(&clip)).map(f64::recip).filter(|&time| time != Clip::DEFAULT_FRAME_TIME);
    Ok(clip)
}

fn rate(clip: &Clip) -> Option<f64> {
    let lists = clip.channels.iter().filter_map(|channel| match &channel.times {
        Times::Listed(times) => Some(times),
        Times::Frames(_) => None,
    });
    let gaps = lists.clone().flat_map(|times| times.windows(2).map(|pair| pair[1] - pair[0]));
    // The two keys of a jump are closer than any frames.
    let closest = gaps.filter(|gap| gap * MAX_RATE > 0.5).reduce(f64::min).map(|gap| gap.recip().round());
    let is_on_frame =
        |frame: f64| (frame - frame.round()).abs() <= ON_FRAME + frame * f64::from(f32::EPSILON);
    let mut rates = USUAL_RATES.into_iter().chain(closest.filter(|rate| (1.0..=MAX_RATE).contains(rate)));
    rates.find(|rate| lists.clone().flatten().all(|time| is_on_frame(time * rate)))
}
