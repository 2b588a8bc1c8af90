//! The simplex solver, wired by name to the shapes of every mesh.

use std::collections::HashMap;

use crate::error::Result;
use crate::scene::Mesh;
use crate::simplex::{Definition, Scratch, Solver};

#[derive(Debug, Clone)]
pub(super) struct Sliders {
    solver: Solver,
    /// For each mesh: pairs of an output of the solver and the shape that it drives.
    wires: Vec<Vec<(usize, usize)>>,
}

#[derive(Debug, Clone)]
pub(super) struct SliderScratch {
    solver: Scratch,
    outputs: Vec<f64>,
}

impl Sliders {
    pub fn new(definition: &Definition, meshes: &[Mesh], warnings: &mut Vec<String>) -> Result<Self> {
        let solver = Solver::new(definition)?;
        warnings.extend_from_slice(solver.warnings());
        let mut outputs_named = HashMap::<&str, Vec<usize>>::new();
        for (output, shape) in definition.shapes.iter().enumerate().skip(1) {
            outputs_named.entry(&shape.name).or_default().push(output);
        }
        let mut wired = vec![false; definition.shapes.len()];
        let mut wires = vec![Vec::new(); meshes.len()];
        for (mesh, wires) in meshes.iter().zip(&mut wires) {
            for (index, shape) in mesh.shapes.iter().enumerate() {
                for &output in outputs_named.get(shape.name.as_str()).into_iter().flatten() {
                    wired[output] = true;
                    wires.push((output, index));
                }
            }
        }
        let loose = definition.shapes.iter().zip(wired).skip(1).filter(|(_, wired)| !wired);
        let loose: Vec<_> = loose.map(|(shape, _)| format!("{:?}", shape.name)).collect();
        if !loose.is_empty() && !meshes.is_empty() {
            let more = if loose.len() > 8 { format!(" and {} more", loose.len() - 8) } else { String::new() };
            let names = loose[..loose.len().min(8)].join(", ");
            warnings.push(format!("the simplex definition drives shapes that no mesh has: {names}{more}"));
        }
        Ok(Self { solver, wires })
    }

    pub fn scratch(&self) -> SliderScratch {
        SliderScratch { solver: self.solver.scratch(), outputs: vec![0.0; self.solver.shape_count()] }
    }

    /// Adds what `sliders` produce to each mesh's shape weights.
    pub fn drive(
        &self,
        sliders: &[f64],
        shape_weights: &mut [Vec<f64>],
        scratch: &mut SliderScratch,
    ) -> Result<()> {
        self.solver.solve(sliders, &mut scratch.outputs, &mut scratch.solver)?;
        for (weights, wires) in shape_weights.iter_mut().zip(&self.wires) {
            for &(output, shape) in wires {
                weights[shape] += scratch.outputs[output];
            }
        }
        Ok(())
    }
}
