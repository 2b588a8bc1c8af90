//! The weights that joints drive: those of example poses, and the sliders of pose readers.

use myoform_core::rig::Instance;
use myoform_core::scene::Scene;
use serde_json::{Value, json};

/// Each one's name, and the nodes that it reads.
pub fn list(scene: &Scene) -> Value {
    let examples = scene.drivers.interpolators.iter().flat_map(|interpolator| {
        let nodes: Vec<_> = interpolator.inputs.iter().map(|input| input.node).collect();
        interpolator.examples.iter().map(move |example| json!({ "name": example.name, "nodes": nodes }))
    });
    let readers = scene.readers.iter().map(|reader| json!({ "name": reader.slider, "nodes": [reader.node] }));
    examples.chain(readers).collect()
}

/// Their weights, in the order of [`list`].
pub fn weights(scene: &Scene, instance: &Instance) -> Vec<f64> {
    let sliders = scene.slider_names();
    let read = scene.readers.iter().map(|reader| {
        sliders
            .iter()
            .position(|name| *name == reader.slider)
            .map_or(0.0, |slider| instance.sliders()[slider])
    });
    instance.example_weights().iter().copied().chain(read).collect()
}
