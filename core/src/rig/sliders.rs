//! The simplex solver, wired by name to the shapes of every mesh.

use std::collections::HashMap;

use crate::drivers::PoseReader;
use crate::error::{Error, Result, check_index};
use crate::scene::Scene;
use crate::simplex::{Definition, Scratch, Solver};

#[derive(Debug, Clone)]
pub(super) struct Sliders {
    solver: Solver,
    /// For each mesh: pairs of an output of the solver and the shape that it drives.
    wires: Vec<Vec<(usize, usize)>>,
    /// The outputs that are set to 0 after a solve: the rest shape, and the in-betweens that a level drops.
    zeroed: Vec<usize>,
}

impl Sliders {
    pub fn new(definition: &Definition, scene: &Scene, warnings: &mut Vec<String>) -> Result<Self> {
        let (solver, meshes) = (Solver::new(definition)?, &scene.meshes);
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
        let driving =
            scene.drivers.drives.iter().filter_map(|drive| outputs_named.get(drive.weight.as_str()));
        driving.flatten().for_each(|&output| wired[output] = true);
        let unwired = definition.shapes.iter().zip(wired).skip(1).filter(|(_, wired)| !wired);
        let unwired: Vec<_> = unwired.map(|(shape, _)| format!("{:?}", shape.name)).collect();
        if !unwired.is_empty() && !meshes.is_empty() {
            let more =
                if unwired.len() > 8 { format!(" and {} more", unwired.len() - 8) } else { String::new() };
            let names = unwired[..unwired.len().min(8)].join(", ");
            warnings.push(format!("the simplex definition drives shapes that no mesh has: {names}{more}"));
        }
        Ok(Self { solver, wires, zeroed: vec![0] })
    }

    /// The same, for the shapes of `definition` that are `kept` and the meshes that are `drawn`.
    pub fn reduced(&self, definition: &Definition, kept: &[bool], drawn: &[bool]) -> Result<Self> {
        let reduced = definition.reduced_to(kept);
        let keyed = reduced.progressions.iter().flat_map(|progression| &progression.keys);
        let mut wires = self.wires.clone();
        for (wires, &drawn) in wires.iter_mut().zip(drawn) {
            wires.retain(|&(output, _)| drawn && kept[output]);
        }
        let zeroed = keyed.map(|&(shape, _)| shape).filter(|&shape| shape > 0 && !kept[shape]);
        Ok(Self { solver: Solver::new(&reduced)?, wires, zeroed: zeroed.chain([0]).collect() })
    }

    pub fn scratch(&self) -> Scratch {
        self.solver.scratch()
    }

    /// Solves `sliders` into `outputs`, and adds those to each mesh's shape weights.
    pub fn drive(
        &self,
        sliders: &[f64],
        outputs: &mut [f64],
        shape_weights: &mut [Vec<f64>],
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.solver.solve(&sliders[..self.solver.slider_count()], outputs, scratch)?;
        self.zeroed.iter().for_each(|&output| outputs[output] = 0.0);
        for (weights, wires) in shape_weights.iter_mut().zip(&self.wires) {
            for &(output, shape) in wires {
                weights[shape] += outputs[output];
            }
        }
        Ok(())
    }
}

/// Checks each pose reader, and finds its slider.
pub(super) fn wire_readers(scene: &Scene) -> Result<Vec<(usize, PoseReader)>> {
    let sliders = scene.slider_names().into_iter().enumerate().rev();
    let indices: HashMap<_, _> = sliders.map(|(index, name)| (name, index)).collect();
    let wire = |reader: &PoseReader| {
        reader.check()?;
        reader
            .reference
            .into_iter()
            .chain([reader.node])
            .try_for_each(|node| check_index("node", node, scene.nodes.len()))?;
        let missing = || Error::new(format!("slider {:?}", reader.slider), "there is none of that name");
        Ok((*indices.get(reader.slider.as_str()).ok_or_else(missing)?, reader.clone()))
    };
    let named =
        |(index, reader)| wire(reader).map_err(|error: Error| error.within(format!("pose reader {index}")));
    scene.readers.iter().enumerate().map(named).collect()
}
