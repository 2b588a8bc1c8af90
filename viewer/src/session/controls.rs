//! What the page's sliders set, and the plot of a combo.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use myoform_core::rig::Pose;
use myoform_core::scene::Scene;
use myoform_core::simplex::{Definition, Interpolation, Mode, NamedShape, Progression, Solver};
use serde::Serialize;

/// Samples along each axis of a plot.
pub const PLOT_SIDE: usize = 101;

/// A slider of the definition or, after those, a shape that no slider drives.
#[derive(Serialize)]
pub struct Control {
    name: String,
    group: String,
    range: [f64; 2],
    #[serde(skip)]
    drives: Drives,
}

enum Drives {
    /// A slider, and the shapes that it drives, each after its mesh.
    Slider(usize, Vec<(usize, usize)>),
    /// Pairs of a mesh and its shape of this name.
    Shapes(Vec<(usize, usize)>),
}

impl Control {
    pub fn get(&self, pose: &Pose) -> f64 {
        match &self.drives {
            Drives::Slider(slider, _) => pose.sliders[*slider],
            Drives::Shapes(shapes) => pose.shape_weights[shapes[0].0][shapes[0].1],
        }
    }

    pub fn set(&self, pose: &mut Pose, value: f64) {
        match &self.drives {
            Drives::Slider(slider, shapes) => {
                pose.sliders[*slider] = value;
                // A clip may key the shapes themselves, and the slider would add to that.
                for &(mesh, shape) in shapes {
                    pose.shape_weights[mesh][shape] = 0.0;
                }
            }
            Drives::Shapes(shapes) => {
                shapes.iter().for_each(|&(mesh, shape)| pose.shape_weights[mesh][shape] = value)
            }
        }
    }
}

/// Lists the controls of a scene, which must have compiled.
pub fn list(scene: &Scene) -> Vec<Control> {
    let (mut controls, mut driven) = (Vec::new(), HashSet::new());
    let mut places = HashMap::<&str, Vec<_>>::new();
    for (mesh, own) in scene.meshes.iter().enumerate() {
        for (index, shape) in own.shapes.iter().enumerate() {
            places.entry(&shape.name).or_default().push((mesh, index));
        }
    }
    let shapes_named = |name: &str| places.get(name).cloned().unwrap_or_default();
    if let Some(definition) = &scene.simplex {
        let shapes_of = |progression: usize| {
            let keys = definition.progressions[progression].keys.iter().filter(|&&(shape, _)| shape > 0);
            keys.flat_map(|&(shape, _)| shapes_named(&definition.shapes[shape].name)).collect()
        };
        driven.extend(definition.shapes.iter().map(|shape| &shape.name));
        controls.extend(definition.sliders.iter().enumerate().map(|(index, slider)| Control {
            name: slider.name.clone(),
            group: group_of(definition, index).unwrap_or("Sliders").into(),
            range: range_of(definition, index),
            drives: Drives::Slider(index, shapes_of(slider.progression)),
        }));
    }
    for (index, name) in scene.slider_names().into_iter().enumerate().skip(controls.len()) {
        let drives = Drives::Slider(index, shapes_named(name));
        controls.push(Control { name: name.into(), group: "Sliders".into(), range: [0.0, 1.0], drives });
    }
    driven.extend(scene.drivers.sliders.iter().chain(scene.drivers.examples().map(|example| &example.name)));
    let mut named = HashMap::new();
    for (mesh_index, mesh) in scene.meshes.iter().enumerate() {
        for (index, shape) in
            mesh.shapes.iter().enumerate().filter(|(_, shape)| !driven.contains(&shape.name))
        {
            // Shapes of one name get one control, but each unnamed shape gets its own.
            let key = (&shape.name, shape.name.is_empty().then_some((mesh_index, index)));
            let control = *named.entry(key).or_insert_with(|| {
                let (name, group) = (shape_label(&shape.name, index), format!("Shapes {}", mesh.name));
                controls.push(Control { name, group, range: [0.0, 1.0], drives: Drives::Shapes(Vec::new()) });
                controls.len() - 1
            });
            if let Control { drives: Drives::Shapes(shapes), group, .. } = &mut controls[control] {
                shapes.push((mesh_index, index));
                if shapes[0].0 != mesh_index {
                    *group = "Shapes of several meshes".into();
                }
            }
        }
    }
    controls
}

pub fn shape_label(name: &str, index: usize) -> String {
    if name.is_empty() { format!("shape {index}") } else { name.into() }
}

fn group_of(definition: &Definition, slider: usize) -> Option<&str> {
    let index = definition.sliders[slider].editor.get("group")?.as_u64()?;
    let group = definition.editor.get("groups")?.get(index as usize)?;
    group.get("name").unwrap_or(group).as_str()
}

fn range_of(definition: &Definition, slider: usize) -> [f64; 2] {
    let keys = &definition.progressions[definition.sliders[slider].progression].keys;
    let [min, max] = keys.iter().fold([0.0; 2], |[min, max], &(_, at)| [at.min(min), at.max(max)]);
    [min, if min == max { 1.0 } else { max }]
}

/// The combo's weight over the ranges of two sliders, in rows of rising `y`, with its other sliders at its pose.
pub fn plot(scene: &Scene, combo: usize, [x, y]: [usize; 2], mode: Mode) -> Result<Vec<f32>> {
    let mut definition = Definition { mode, ..scene.simplex.clone().context("the rig has no sliders")? };
    ensure!(x.max(y) < definition.sliders.len(), "there is no slider {}", x.max(y));
    // A shape of its own shows the combo's value, whatever in-betweens it drives.
    let probe = definition.shapes.len();
    let combo = definition.combos.get_mut(combo).context("there is no such combo")?;
    combo.controller.progression = definition.progressions.len();
    let mut sliders = vec![0.0; definition.sliders.len()];
    combo.targets.iter().for_each(|&(slider, target)| sliders[slider] = target);
    definition.shapes.push(NamedShape::default());
    let keys = vec![(0, 0.0), (probe, 1.0)];
    definition.progressions.push(Progression {
        keys,
        interpolation: Interpolation::Linear,
        ..Progression::default()
    });

    let solver = Solver::new(&definition)?;
    let (mut weights, mut scratch) = (vec![0.0; probe + 1], solver.scratch());
    let sample = |index: usize| {
        for (slider, step) in [(x, index % PLOT_SIDE), (y, index / PLOT_SIDE)] {
            let [min, max] = range_of(&definition, slider);
            sliders[slider] = min + (max - min) * step as f64 / (PLOT_SIDE - 1) as f64;
        }
        solver.solve(&sliders, &mut weights, &mut scratch)?;
        Ok(weights[probe] as f32)
    };
    (0..PLOT_SIDE * PLOT_SIDE).map(sample).collect()
}
