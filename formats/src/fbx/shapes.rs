//! Blend channels, each a [`Shape`] with its in-betweens.

use myoform_core::shapes::{Shape, Target};

use super::values::{place, vector};
use crate::Result;
use crate::reader::Reader;

/// The channels of a mesh with their deformers, in the order of its shapes.
pub(super) fn channels(
    mesh: &ufbx::Mesh,
) -> impl Iterator<Item = (&ufbx::BlendDeformer, &ufbx::BlendChannel)> {
    let deformers = mesh.blend_deformers.into_iter();
    deformers.flat_map(|deformer| deformer.channels.into_iter().map(move |channel| (deformer, channel)))
}

pub(super) fn read(mesh: &ufbx::Mesh, reader: &mut Reader) -> Result<Vec<Shape>> {
    channels(mesh).map(|(deformer, channel)| shape(deformer, channel, mesh.vertices.len(), reader)).collect()
}

fn shape(
    deformer: &ufbx::BlendDeformer,
    channel: &ufbx::BlendChannel,
    vertex_count: usize,
    reader: &mut Reader,
) -> Result<Shape> {
    let place = place("shape", &channel.element);
    // Maya writes `blendShape1.smile`. Without the deformer's name, one name reaches every mesh.
    let name = &*channel.element.name;
    let name =
        name.strip_prefix(&*deformer.element.name).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name);
    reader.budget.spend::<u8>(4 * size_of::<Shape>() + name.len(), &place)?;

    let mut targets = Vec::<Target>::new();
    // ufbx has sorted them by weight.
    for key in &channel.keyframes {
        let (at_weight, source) = (key.target_weight, &*key.shape);
        reader.budget.spend::<[f32; 8]>(source.num_offsets + size_of::<Target>(), &place)?;
        if at_weight == 0.0 || targets.last().is_some_and(|last| last.at_weight == at_weight) {
            reader
                .warn(&place, format!("a target was left out, because weight {at_weight} is already taken"));
            continue;
        }
        let mut target = Target { at_weight, ..Target::default() };
        let offsets = source.offset_vertices.iter().zip(&source.position_offsets).enumerate();
        for (index, (&vertex, offset)) in
            offsets.filter(|&(_, (&vertex, _))| (vertex as usize) < vertex_count)
        {
            // Blender's vertex group for the shape key.
            let mask = source.offset_weights.get(index).copied().unwrap_or(1.0);
            target.vertices.push(vertex);
            target.point_deltas.push((vector(offset) * mask).cast().into());
            target.normal_deltas.extend(
                source
                    .normal_offsets
                    .get(index)
                    .map(|offset| <[f32; 3]>::from((vector(offset) * mask).cast())),
            );
        }
        // Exporters that have no normal deltas write zeros.
        if target.normal_deltas.len() < target.vertices.len()
            || target.normal_deltas.iter().all(|delta| *delta == [0.0; 3])
        {
            target.normal_deltas.clear();
        }
        if target.vertices.len() < source.num_offsets {
            reader.warn(&place, "it moves vertices that the mesh lacks; those were left out");
        }
        targets.push(target);
    }
    Ok(Shape { name: name.into(), weight: channel.weight, targets })
}
