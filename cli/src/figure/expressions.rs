//! The face's sliders and combinations, and the shapes that make each hit its sculpt.

use myoform_core::scene::Mesh;
use myoform_core::shapes::{Blendshapes, Shape};
use myoform_core::simplex::{
    Combine, Combo, Controller, Definition, Interpolation, Mode, NamedShape, Progression, Solver,
};
use myoform_core::{Backend, Result};
use myoform_kernels::Buffer;

use super::face::{self, Expression};

pub const JAW_OPEN: usize = 0;
pub const SMILE: usize = 1;
pub const BROWS: usize = 2;
pub const BLINK: usize = 3;

/// A shape's name and its position in its progression.
type Key = (&'static str, f64);

const SLIDERS: [(&str, &[Key]); 4] = [
    ("jawOpen", &[("jawOpen", 1.0)]),
    ("smile", &[("smile", 1.0), ("smile_n100", -1.0)]),
    ("brows", &[("brows", 1.0), ("brows_n100", -1.0)]),
    ("blink", &[("blink", 1.0), ("blink_50", 0.5)]),
];

/// The combos, each after all those that are active at its pose. The last is a floater.
const COMBOS: [(&str, [(usize, f64); 2]); 4] = [
    ("jawOpen_smile", [(JAW_OPEN, 1.0), (SMILE, 1.0)]),
    ("jawOpen_smile_n100", [(JAW_OPEN, 1.0), (SMILE, -1.0)]),
    ("blink_smile", [(BLINK, 1.0), (SMILE, 1.0)]),
    ("jawOpen_50_smile_70", [(JAW_OPEN, 0.5), (SMILE, 0.7)]),
];

/// Gives `face` its shapes, and returns the definition that drives them.
pub fn rig(face: &mut Mesh) -> Result<Definition> {
    let shape = |name: &str| NamedShape { name: name.into(), ..NamedShape::default() };
    let mut definition =
        Definition { shapes: vec![shape("Rest_Face")], mode: Mode::Soft, ..Definition::default() };
    let mut poses = Vec::new();
    let mut control = |definition: &mut Definition, name: &str, keys: &[Key], targets: &[(usize, f64)]| {
        let mut progression = Progression {
            name: name.into(),
            keys: vec![(0, 0.0)],
            interpolation: Interpolation::SplitSpline,
            ..Progression::default()
        };
        for &(name, position) in keys {
            progression.keys.push((definition.shapes.len(), position));
            definition.shapes.push(shape(name));
            let mut sliders = [0.0; SLIDERS.len()];
            targets.iter().for_each(|&(slider, target)| sliders[slider] = target * position);
            poses.push(sliders);
        }
        definition.progressions.push(progression);
        Controller::new(name, definition.progressions.len() - 1)
    };
    for (index, (name, keys)) in SLIDERS.into_iter().enumerate() {
        let slider = control(&mut definition, name, keys, &[(index, 1.0)]);
        definition.sliders.push(slider);
    }
    for (name, targets) in COMBOS {
        let controller = control(&mut definition, name, &[(name, 1.0)], &targets);
        definition.combos.push(Combo { controller, targets: targets.into(), combine: Combine::Min });
    }

    // Each shape is its sculpt less what the shapes before it make of the same pose.
    let solver = Solver::new(&definition)?;
    let mut weights = vec![0.0; definition.shapes.len()];
    for (shape, sliders) in definition.shapes[1..].iter().zip(poses) {
        solver.solve(&sliders, &mut weights, &mut solver.scratch())?;
        let earlier = Blendshapes::new(&face.shapes, face.points.len())?;
        let mut made = face.points.clone();
        let weights = &weights[1..=face.shapes.len()];
        earlier.deform(
            weights,
            Buffer::in_place(&mut made).into(),
            &mut earlier.scratch(),
            &Backend::default(),
        )?;
        let [jaw_open, smile, brows, blink] = sliders;
        let sculpt = face::mesh(&Expression { jaw_open, smile, brows, blink }).points;
        let visible = |delta: f32| if delta.abs() > 1e-6 { delta } else { 0.0 };
        let deltas: Vec<_> =
            sculpt.iter().zip(made).map(|(a, b)| [0, 1, 2].map(|axis| visible(a[axis] - b[axis]))).collect();
        face.shapes.push(Shape::from_dense(&shape.name, &deltas, &[]));
    }
    Ok(definition)
}
