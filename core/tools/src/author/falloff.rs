//! How a shape is divided between two sides.

use myoform_core::error::{Error, Result, check_count, check_finite, check_index};
use myoform_core::scene::{FalloffMap, Scene};
use myoform_core::simplex::Controller;

use super::draft::Draft;
use super::tokens::{self, SIDES};
use crate::editor::falloffs::{self, Entry, Form};

/// Each bisection adds one bit to a curve's parameter. This many are well beyond the precision of a weight.
const BISECTIONS: i32 = 38;

/// For each vertex, the fraction of a shape that goes to the first side: left, up or front.
#[derive(Debug, Clone, PartialEq)]
pub enum Falloff {
    /// Eases from 0 at `from` to 1 at `to`, along the axis in the mesh's own space.
    Planar {
        /// Where the fraction is 0.
        from: f64,
        /// Where the fraction is 1.
        to: f64,
        /// Where the two handles of its Bézier curve lie, as fractions of the way from one to the other.
        handles: [f64; 2],
    },
    /// Painted on one mesh. Adding it again under the same name paints another mesh.
    Painted {
        /// The mesh.
        mesh: usize,
        /// The fraction at each vertex, from 0 to 1.
        weights: Vec<f32>,
    },
}

impl Falloff {
    /// The handles that a planar falloff has unless others are given.
    pub const DEFAULT_HANDLES: [f64; 2] = falloffs::DEFAULT_HANDLES;
}

/// Adds a falloff along `axis`, 0 for x, or replaces the one of that name. Each slider whose name has the axis's
/// token and that has no falloff on that axis gets it.
pub fn add_falloff(scene: &mut Scene, name: &str, axis: usize, falloff: &Falloff) -> Result<()> {
    let mut draft = Draft::of(scene)?;
    let definition = &mut draft.definition;
    let form =
        check(name, axis, falloff, scene).map_err(|error| error.within(format!("falloff {name:?}")))?;
    let index = falloffs::set(definition, &Entry { name, axis: Some(axis), form });
    for slider in 0..definition.sliders.len() {
        let Controller { name, progression, .. } = &definition.sliders[slider];
        let own = falloffs::first_on_axis(
            &definition.progressions[*progression],
            &falloffs::list(definition),
            axis,
        );
        if own.is_none() && tokens::has(name, SIDES[axis][0]) {
            falloffs::assign(&mut definition.progressions[*progression], index);
        }
    }
    draft.commit(scene)?;
    if let Falloff::Painted { mesh, weights } = falloff {
        scene.falloff_maps.retain(|map| (map.name.as_str(), map.mesh) != (name, *mesh));
        scene.falloff_maps.push(FalloffMap { name: name.into(), mesh: *mesh, weights: weights.clone() });
    }
    Ok(())
}

fn check<'a>(name: &'a str, axis: usize, falloff: &Falloff, scene: &Scene) -> Result<Form<'a>> {
    check_index("axis", axis, 3)?;
    match *falloff {
        Falloff::Planar { from, to, handles } => {
            check_planar(from, to, handles).map(|()| Form::Planar { from, to, handles })
        }
        Falloff::Painted { mesh, ref weights } => {
            check_index("mesh", mesh, scene.meshes.len())?;
            check_painted(weights, scene.meshes[mesh].points.len())
                .map(|()| Form::Painted { map: Some(name) })
        }
    }
}

fn check_planar(from: f64, to: f64, [low, high]: [f64; 2]) -> Result<()> {
    check_finite("number", &[from, low, high, to], 1)?;
    if from == to || [low, high].iter().any(|handle| !(0.0..=1.0).contains(handle)) {
        return Err(Error::new("range", "its ends must differ, and its handles must be from 0 to 1"));
    }
    Ok(())
}

fn check_painted(weights: &[f32], vertex_count: usize) -> Result<()> {
    check_count("weights", weights.len(), vertex_count)?;
    check_finite("weight of vertex", weights, 1)
}

/// For each vertex of a mesh, the fraction of a shape that `falloff` gives to the first side.
pub(super) fn weights(falloff: &Entry, axis: usize, scene: &Scene, mesh: usize) -> Result<Vec<f32>> {
    let surface = &scene.meshes[mesh];
    let weights = match falloff.form {
        Form::Painted { map } => {
            let is_own =
                |own: &&FalloffMap| own.mesh == mesh && (own.name == falloff.name || map == Some(&own.name));
            match scene.falloff_maps.iter().find(is_own) {
                Some(map) => check_painted(&map.weights, surface.points.len()).map(|()| map.weights.clone()),
                None => Err(Error::new(format!("mesh {:?}", surface.name), "it is not painted there")),
            }
        }
        Form::Planar { from, to, handles: [low, high] } => check_planar(from, to, [low, high]).map(|()| {
            let weight =
                |point: &[f32; 3]| ease((f64::from(point[axis]) - from) / (to - from), low, high) as f32;
            surface.points.iter().map(weight).collect()
        }),
    };
    weights.map_err(|error| error.within(format!("falloff {:?}", falloff.name)))
}

/// A Bézier curve from (0, 0) to (1, 1), flat at both ends, with its handles at these places.
fn ease(place: f64, low: f64, high: f64) -> f64 {
    if !(place > 0.0 && place < 1.0) {
        return place.clamp(0.0, 1.0);
    }
    let along = |t: f64| 3.0 * (1.0 - t) * t * ((1.0 - t) * low + t * high) + t * t * t;
    // The curve's parameter is found by bisection, because the cubic's closed form divides by zero when the handles
    // are at a third and two thirds.
    let t = (2..2 + BISECTIONS).fold(0.5, |t, step| t + 0.5_f64.powi(step).copysign(place - along(t)));
    t * t * (3.0 - 2.0 * t)
}
