//! The source's shapes as *sculpts*: what its meshes look like at each shape's pose.
//!
//! A corrective alone is no shape that a face ever takes, so its triangles' deformation means nothing. The sum that
//! it corrects is transferred instead.

use std::collections::{BTreeMap, HashMap};

use myoform_core::error::Result;
use myoform_core::math::{Vec3, widen};
use myoform_core::shapes::{Shape, Target};
use myoform_core::simplex::{Definition, Solver};

use super::world::World;
use crate::author::poses_of_all;

/// Smaller weights are the solver's rounding.
const NEGLIGIBLE: f64 = 1e-9;

/// The shapes of one name on all the meshes.
pub struct Named<'a> {
    pub name: &'a str,
    /// Each with its mesh and its index there.
    pub copies: Vec<(usize, usize, &'a Shape)>,
}

/// One target of a shape.
pub struct Sculpt {
    pub shape: usize,
    pub at_weight: f64,
    /// The shapes that are active in it, with their weights.
    pub terms: Vec<(usize, f64)>,
}

impl Sculpt {
    /// Whether other shapes are active too, so that its own deltas must be solved for.
    pub fn is_sum(&self) -> bool {
        self.terms.len() > 1
    }
}

pub struct Sculpts<'a> {
    pub world: &'a World<'a>,
    pub shapes: Vec<Named<'a>>,
    pub list: Vec<Sculpt>,
}

impl<'a> Sculpts<'a> {
    pub fn none(world: &'a World<'a>) -> Self {
        Self { world, shapes: Vec::new(), list: Vec::new() }
    }

    pub fn new(world: &'a World<'a>, notes: &mut Vec<String>) -> Result<Self> {
        let (mut sculpts, mut places) = (Self::none(world), HashMap::new());
        for (mesh, own) in world.scene.meshes.iter().enumerate() {
            let mut repeats = HashMap::new();
            for (index, shape) in own.shapes.iter().enumerate() {
                let repeat = *repeats.entry(&shape.name).and_modify(|count| *count += 1).or_insert(0);
                let place = *places.entry((&shape.name, repeat)).or_insert_with(|| {
                    sculpts.shapes.push(Named { name: &shape.name, copies: Vec::new() });
                    sculpts.shapes.len() - 1
                });
                sculpts.shapes[place].copies.push((mesh, index, shape));
            }
        }
        for (shape, named) in sculpts.shapes.iter().enumerate() {
            let targets = named.copies.iter().flat_map(|copy| &copy.2.targets);
            let mut weights: Vec<_> = targets.map(|target| target.at_weight).collect();
            weights.sort_by(f64::total_cmp);
            weights.dedup();
            let alone = |at_weight| Sculpt { shape, at_weight, terms: vec![(shape, at_weight)] };
            sculpts.list.extend(weights.into_iter().map(alone));
        }
        if let Some(definition) = &world.scene.simplex {
            sculpts.add_simplex_terms(definition, notes)?;
        }
        Ok(sculpts)
    }

    fn add_simplex_terms(&mut self, definition: &Definition, notes: &mut Vec<String>) -> Result<()> {
        let defined = definition.shapes.iter().enumerate().skip(1);
        let indices: HashMap<_, _> = defined.map(|(index, shape)| (shape.name.as_str(), index)).collect();
        let mut driven = BTreeMap::new();
        for (place, sculpt) in self.list.iter().enumerate() {
            let name = self.shapes[sculpt.shape].name;
            if indices.get(name).is_some_and(|&index| driven.insert(index, (place, sculpt.shape)).is_some()) {
                notes.push(format!(
                    "shape {name:?} has in-betweens or namesakes outside the simplex definition, so each shape is \
                     transferred alone and the correctives are not solved again"
                ));
                return Ok(());
            }
        }
        let solver = Solver::new(definition)?;
        let (mut weights, mut scratch) = (vec![0.0; solver.shape_count()], solver.scratch());
        for (index, pose) in poses_of_all(definition).enumerate() {
            // One that nothing drives has no pose.
            let Some((&(place, _), pose)) = driven.get(&index).zip(pose) else { continue };
            solver.solve(&pose, &mut weights, &mut scratch)?;
            if weights[index].abs() > NEGLIGIBLE {
                let active = weights.iter().enumerate().filter(|(_, weight)| weight.abs() > NEGLIGIBLE);
                let terms: Vec<_> =
                    active.filter_map(|(index, &weight)| Some((driven.get(&index)?.1, weight))).collect();
                if terms.len() > 1 {
                    self.list[place].terms = terms;
                }
            }
        }
        Ok(())
    }

    /// Calls `add` with the vertices that these weights move, and their motion in the world. Repeats add up.
    pub fn visit(&self, terms: &[(usize, f64)], mut add: impl FnMut(usize, Vec3)) {
        for &(shape, weight) in terms {
            for &(mesh, _, shape) in &self.shapes[shape].copies {
                for (target, factor) in factors(shape, weight) {
                    let (start, linear) =
                        (self.world.ranges[mesh].start, self.world.matrices[mesh].linear * factor);
                    for (&vertex, delta) in target.vertices.iter().zip(&target.point_deltas) {
                        add(start + vertex as usize, linear * widen(delta));
                    }
                }
            }
        }
    }
}

/// The one or two targets that make a shape at this weight, each with its factor.
fn factors(shape: &Shape, weight: f64) -> Vec<(&Target, f64)> {
    let mut keys: Vec<_> = shape.targets.iter().map(|target| (target.at_weight, Some(target))).collect();
    keys.push((0.0, None));
    keys.sort_by(|a, b| a.0.total_cmp(&b.0));
    let above = keys.partition_point(|key| key.0 < weight).min(keys.len() - 1).max(1);
    let Some(&[(from, low), (to, high)]) = keys.get(above - 1..=above) else { return Vec::new() };
    let share = (weight - from) / (to - from);
    let both = [(low, 1.0 - share), (high, share)].into_iter().filter(|&(_, factor)| factor != 0.0);
    both.filter_map(|(target, factor)| Some((target?, factor))).collect()
}
