use std::ops::Range;

use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::scene::Scene;

use super::accessor::Accessors;
use crate::error::quote;
use crate::json::Json;
use crate::reader::Reader;
use crate::{Result, limits};

pub(super) fn read(
    animation: Json,
    scene: &Scene,
    meshes_of_node: &[Range<usize>],
    accessors: &Accessors,
    reader: &mut Reader,
) -> Result<Clip> {
    let mut clip = Clip { name: super::nodes::name(animation)?, ..Clip::default() };
    for channel in animation.get("channels").items()? {
        let (node, path) = (channel.get("target").get("node"), channel.get("target").get("path").text()?);
        if node.present().is_none() || !["translation", "rotation", "scale", "weights"].contains(&path) {
            reader.warn(
                channel,
                format!("it animates {}, which is no part of a node's pose, and was left out", quote(path)),
            );
            continue;
        }
        let node = node.index_into("nodes")?;
        let sampler = animation.get("samplers").at(channel.get("sampler").count()?);
        let (input, output, mode) =
            (sampler.get("input"), sampler.get("output"), sampler.get("interpolation"));
        let interpolation = match mode.or("LINEAR", Json::text)?.to_ascii_uppercase().as_str() {
            "STEP" => Interpolation::Step,
            "LINEAR" => Interpolation::Linear,
            "CUBICSPLINE" => Interpolation::Cubic,
            other => return Err(mode.error(format!("{} is none of STEP, LINEAR, CUBICSPLINE", quote(other)))),
        };
        limits::check("keys", Accessors::count(input)?, limits::FRAMES)
            .map_err(|cause| input.error(cause))?;
        let budget = &reader.budget;
        let times: Vec<f64> =
            accessors.floats::<1>(input, budget)?.into_iter().map(|[time]| time.into()).collect();
        let (targets, values) = match path {
            "translation" => {
                (vec![Target::Translation(node)], accessors.floats::<3>(output, budget)?.into_flattened())
            }
            "scale" => (vec![Target::Scale(node)], accessors.floats::<3>(output, budget)?.into_flattened()),
            "rotation" => {
                (vec![Target::Quaternion(node)], accessors.floats::<4>(output, budget)?.into_flattened())
            }
            _ => {
                let shapes =
                    |mesh: usize| Target::Shapes { mesh, first: 0, count: scene.meshes[mesh].shapes.len() };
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
        clip.end = times.iter().copied().fold(clip.end, f64::max);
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
    Ok(clip)
}
