use std::collections::HashMap;

use myoform_core::mesh::{Faces, Uvs};
use myoform_core::scene::{FalloffMap, Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_core::simplex::Definition;

use crate::alembic::read::{Compound, Object, Property};
use crate::error::quote;
use crate::reader::Reader;
use crate::{Error, Result, limits, simplex};

pub(crate) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Scene> {
    let lacks =
        |what| Error::new(format!("it is an Alembic archive, but not a simplex rig: it has no {what}"));
    let transform = Object::top(bytes)?.first_child()?.ok_or_else(|| lacks("objects"))?;
    let user = transform.properties()?.compound(".xform")?.compound(".userProperties")?;
    let definition =
        definition(&user, reader)?.ok_or_else(|| lacks("property \"simplex\" on its first object"))?;
    let object = transform.first_child()?.ok_or_else(|| lacks("mesh below its first object"))?;
    let geometry = object.properties()?.compound(".geom")?;

    let mut mesh = Mesh { name: object.name.into_owned(), ..surface(&geometry, reader)? };
    mesh.shapes = shapes(geometry.require("P")?, &mesh.points, &definition, reader)?;
    let maps = user.compound("falloffs")?;
    let falloff_maps =
        maps.0.iter().map(|map| falloff_map(map, mesh.points.len(), reader)).collect::<Result<_>>()?;
    Ok(Scene { meshes: vec![mesh], simplex: Some(definition), falloff_maps, ..Scene::default() })
}

fn definition(user: &Compound, reader: &mut Reader) -> Result<Option<Definition>> {
    let named: HashMap<_, _> = user.0.iter().map(|property| (&*property.name, property)).collect();
    // Old files store the definition's text in numbered pieces.
    let pieces: Vec<_> = match named.get("simplex") {
        Some(whole) => vec![whole],
        None => (0..).map_while(|index| named.get(&*format!("simplex{index}"))).collect(),
    };
    let mut text = Vec::new();
    for piece in &pieces {
        let piece = piece.text()?;
        reader.budget.spend::<[u8; 8]>(piece.len(), "the definition")?;
        text.extend(piece);
    }
    let definition = (!pieces.is_empty()).then(|| simplex::read(&text, reader));
    definition.transpose().map_err(|error| error.within("the definition"))
}

fn surface(geometry: &Compound, reader: &mut Reader) -> Result<Mesh> {
    let positions = geometry.require("P")?;
    let points = positions.floats(0)?;
    limits::check("vertices", points.len(), limits::VERTICES).map_err(|cause| positions.error(cause))?;
    let faces = Faces {
        sizes: geometry.require(".faceCounts")?.indices()?,
        corners: geometry.require(".faceIndices")?.indices()?,
    };
    let mut mesh = Mesh { points, faces, ..Mesh::default() };
    let check = |mesh: &Mesh| mesh.check_surface().map_err(|error| Error::from(error).within("the mesh"));
    check(&mesh)?;
    if let Some(property) = geometry.get("uv") {
        mesh.uvs = uvs(property, &mesh, reader)?;
        check(&mesh)?;
    }
    // Alembic's polygons are clockwise, and ours are not.
    mesh.faces.corners = mesh.faces.reversed(&mesh.faces.corners);
    mesh.uvs.iter_mut().for_each(|uvs| uvs.corners = mesh.faces.reversed(&uvs.corners));
    Ok(mesh)
}

/// Reads the UVs, which may be indexed or not, and may belong to corners or to vertices.
fn uvs(property: &Property, mesh: &Mesh, reader: &mut Reader) -> Result<Option<Uvs>> {
    let (values, indices) = if property.is_compound() {
        let parts = property.children()?;
        (parts.require(".vals")?.floats(0)?, parts.require(".indices")?.indices()?)
    } else {
        let values = property.floats(0)?;
        let indices = (0..values.len() as u32).collect();
        (values, indices)
    };
    let corners = if indices.len() == mesh.faces.corners.len() {
        indices
    } else if indices.len() == mesh.points.len() {
        mesh.faces.corners.iter().map(|&vertex| indices[vertex as usize]).collect()
    } else {
        reader.warn(
            "the mesh",
            "its UVs are neither one for each corner nor for each vertex, and were left out",
        );
        return Ok(None);
    };
    Ok(Some(Uvs { values, corners }))
}

fn shapes(
    positions: &Property,
    rest: &[[f32; 3]],
    definition: &Definition,
    reader: &Reader,
) -> Result<Vec<Shape>> {
    let (samples, shapes) = (positions.sample_count, definition.shapes.len());
    if samples != shapes {
        return Err(
            positions.error(format!("it has {samples} samples, but the definition has {shapes} shapes"))
        );
    }
    let shape = |index: usize| {
        let name = &definition.shapes[index].name;
        let place = format!("shape {index} {}", quote(name));
        let mut deltas = positions.floats::<3>(index)?;
        if deltas.len() != rest.len() {
            let cause = format!("it has {} vertices, but the rest shape has {}", deltas.len(), rest.len());
            return Err(Error::at(place, cause));
        }
        deltas
            .as_flattened_mut()
            .iter_mut()
            .zip(rest.as_flattened())
            .for_each(|(delta, rest)| *delta -= rest);
        if let Some(vertex) = deltas.iter().position(|delta| !delta.iter().all(|x| x.is_finite())) {
            return Err(Error::at(place, format!("vertex {vertex} is not finite")));
        }
        let shape = Shape::from_dense(name, &deltas, &[]);
        // Many samples may point to the same bytes. Charging the budget one byte for each vertex bounds the time
        // spent on vertices that do not move.
        reader.budget.spend::<u8>(rest.len() + 64 * shape.targets[0].vertices.len(), place)?;
        Ok(shape)
    };
    (1..shapes).map(shape).collect()
}

fn falloff_map(property: &Property, vertex_count: usize, reader: &Reader) -> Result<FalloffMap> {
    reader.budget.spend::<f32>(vertex_count, "the painted falloffs")?;
    let weights = property.floats::<1>(0)?.into_flattened();
    if weights.len() != vertex_count {
        let cause =
            format!("the falloff has {} weights, but the mesh has {vertex_count} vertices", weights.len());
        return Err(property.error(cause));
    }
    if let Some(vertex) = weights.iter().position(|weight| !weight.is_finite()) {
        return Err(property.error(format!("the weight of vertex {vertex} is not finite")));
    }
    Ok(FalloffMap { name: property.name.clone().into_owned(), mesh: 0, weights })
}
