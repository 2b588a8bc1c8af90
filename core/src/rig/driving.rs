//! A scene's drivers, wired by name to its sliders and shapes, for one level of detail.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::instance::Instance;
use super::pose::Pose;
use crate::drivers::{Offsets, Rbf, Reading, Twister};
use crate::error::{Error, Result, check_finite, label};
use crate::scene::Scene;
use crate::skeleton::{Anatomy, Matrix, Skeleton, Transform};

/// Where a weight is in an instance.
#[derive(Debug, Clone, Copy)]
enum Weight {
    Slider(usize),
    Example(usize),
    Simplex(usize),
    Shape { mesh: usize, shape: usize },
}

/// What every level shares.
#[derive(Debug)]
pub(super) struct Wiring {
    interpolators: Vec<(Vec<Reading>, Rbf)>,
    twisters: Vec<Twister>,
    /// Pairs of an example and the slider that it adds to.
    to_sliders: Vec<(usize, usize)>,
    /// The examples and the sliders that add straight to a mesh's shape.
    to_shapes: Vec<(Weight, usize, usize)>,
    /// The weight of each drive.
    sources: Vec<Weight>,
}

impl Wiring {
    pub fn new(scene: &Scene, skeleton: &Skeleton, warnings: &mut Vec<String>) -> Result<Self> {
        let (drivers, anatomy) = (&scene.drivers, Anatomy::new(skeleton));
        let interpolators = drivers.interpolators.iter().enumerate().map(|(index, interpolator)| {
            let readings: Result<Vec<_>> =
                interpolator.inputs.iter().map(|input| Reading::new(input, &scene.nodes)).collect();
            readings
                .and_then(|readings| Ok((readings, Rbf::new(interpolator)?)))
                .map_err(|error| error.within(format!("interpolator {index}")))
        });
        let twisters = drivers.twists.iter().enumerate().map(|(index, twist)| {
            Twister::new(twist, &drivers.twists, &scene.nodes, &anatomy)
                .map_err(|error| error.within(format!("twist {index}")))
        });
        let weights = named_weights(scene);
        let sources = drivers.drives.iter().enumerate().map(|(index, drive)| {
            let missing = || {
                Error::new(
                    label("drive", index, &drive.weight),
                    "no slider, pose, combo or shape has this name",
                )
            };
            weights.get(drive.weight.as_str()).copied().ok_or_else(missing)
        });
        let mut wiring = Self {
            interpolators: interpolators.collect::<Result<_>>()?,
            twisters: twisters.collect::<Result<_>>()?,
            to_sliders: Vec::new(),
            to_shapes: Vec::new(),
            sources: sources.collect::<Result<_>>()?,
        };

        let defined = scene.simplex.as_ref().map_or(0, |definition| definition.sliders.len());
        let mut used: HashSet<_> = drivers.drives.iter().map(|drive| &drive.weight).collect();
        for (mesh, own) in scene.meshes.iter().enumerate() {
            for (shape, named) in own.shapes.iter().enumerate() {
                match weights[named.name.as_str()] {
                    Weight::Slider(slider) if slider < defined => {}
                    weight @ (Weight::Slider(_) | Weight::Example(_)) => {
                        wiring.to_shapes.push((weight, mesh, shape))
                    }
                    _ => {}
                }
                used.insert(&named.name);
            }
        }
        let mut seen = HashSet::new();
        for (index, example) in drivers.examples().enumerate() {
            let name = &example.name;
            if !seen.insert(name) {
                return Err(Error::new(format!("pose {name:?}"), "two poses have this name"));
            }
            match weights[name.as_str()] {
                Weight::Slider(slider) => wiring.to_sliders.push((index, slider)),
                _ if used.contains(name) || scene.meshes.is_empty() => {}
                _ => warnings
                    .push(format!("pose {name:?} does nothing: no slider, shape or drive has its name")),
            }
        }
        Ok(wiring)
    }
}

/// Every weight by its name, of which the first in [`Drive`](crate::drivers::Drive)'s order wins.
fn named_weights(scene: &Scene) -> HashMap<&str, Weight> {
    let mut named = Vec::from_iter(scene.slider_names().into_iter().zip((0..).map(Weight::Slider)));
    named.extend(
        scene.drivers.examples().map(|example| example.name.as_str()).zip((0..).map(Weight::Example)),
    );
    if let Some(definition) = &scene.simplex {
        let shapes = definition.shapes.iter().map(|shape| shape.name.as_str());
        named.extend(shapes.zip((0..).map(Weight::Simplex)).skip(1));
        let combos = definition.combos.iter().map(|combo| &combo.controller);
        let controllers = combos.chain(definition.traversals.iter().map(|traversal| &traversal.controller));
        named.extend(controllers.filter_map(|controller| {
            let keys = definition.progressions[controller.progression].keys.iter();
            let (shape, _) = keys.filter(|key| key.0 > 0).max_by(|a, b| a.1.total_cmp(&b.1))?;
            Some((controller.name.as_str(), Weight::Simplex(*shape)))
        }));
    }
    for (mesh, own) in scene.meshes.iter().enumerate() {
        let shapes = own.shapes.iter().enumerate();
        named.extend(shapes.map(|(shape, own)| (own.name.as_str(), Weight::Shape { mesh, shape })));
    }
    named.into_iter().rev().collect()
}

/// What a level leaves of the wiring.
#[derive(Debug)]
pub(super) struct Driving {
    wiring: Arc<Wiring>,
    twisters: Vec<Twister>,
    to_shapes: Vec<(Weight, usize, usize)>,
    pub offsets: Offsets,
}

impl Driving {
    pub fn new(
        scene: &Scene,
        wiring: &Arc<Wiring>,
        posed: &dyn Fn(usize) -> bool,
        shapes: &[Option<Vec<usize>>],
    ) -> Result<Self> {
        let is_kept = |&(_, mesh, shape): &(Weight, usize, usize)| {
            shapes[mesh].as_ref().is_none_or(|kept| kept.binary_search(&shape).is_ok())
        };
        Ok(Self {
            wiring: Arc::clone(wiring),
            twisters: wiring.twisters.iter().filter(|twister| posed(twister.index)).cloned().collect(),
            to_shapes: wiring.to_shapes.iter().copied().filter(is_kept).collect(),
            offsets: Offsets::new(&scene.drivers, &scene.nodes, posed)?,
        })
    }

    pub fn moves_joints(&self) -> bool {
        !self.twisters.is_empty() || self.offsets.node_count() > 0
    }

    pub fn interpolates(&self) -> bool {
        !self.wiring.interpolators.is_empty()
    }

    /// Refuses a pose that FK would, before any result is overwritten, and turns the twist joints.
    pub fn twist(&self, skeleton: &Skeleton, pose: &Pose, instance: &mut Instance) -> Result<()> {
        let Instance { locals, undriven, world, .. } = instance;
        skeleton.check_pose(locals)?;
        undriven.extend_from_slice(locals);
        let inputs = self.wiring.interpolators.iter().flat_map(|(readings, _)| readings);
        let read =
            inputs.chain(self.twisters.iter().map(|twister| &twister.source)).map(|reading| reading.index);
        if read.chain(self.offsets.nodes()).any(|node| is_in_world(&locals[node])) {
            skeleton.forward(locals, world)?;
        }
        self.twisters
            .iter()
            .for_each(|twister| twister.apply(&pose.nodes, undriven, world.matrices(), locals));
        // An offset is in the parent's frame, so the matrix that takes it must be too.
        for node in self.offsets.nodes() {
            if let Some(Matrix::World(matrix)) = locals[node].matrix {
                let to_parent = skeleton.parent(node).and_then(|parent| world.matrices()[parent].inverse());
                locals[node].matrix = Some(Matrix::Local(to_parent.unwrap_or_default() * matrix));
            }
        }
        Ok(())
    }

    /// Weighs the examples, and adds them to their sliders.
    pub fn interpolate(&self, instance: &mut Instance) {
        let Instance { locals, undriven, world, example_weights, rbf, slider_values, .. } = instance;
        let (solved, mut rest) =
            (if undriven.is_empty() { &*locals } else { &*undriven }, &mut example_weights[..]);
        for (readings, interpolator) in &self.wiring.interpolators {
            let weights;
            (weights, rest) = rest.split_at_mut(interpolator.example_count());
            interpolator.solve(
                readings.iter().map(|reading| reading.turn(solved, world.matrices())),
                weights,
                rbf,
            );
        }
        self.wiring
            .to_sliders
            .iter()
            .for_each(|&(example, slider)| slider_values[slider] += example_weights[example]);
    }

    /// Gives the shapes, the joints and the outputs what the weights add to them.
    pub fn drive(&self, instance: &mut Instance) -> Result<()> {
        let Instance { slider_values, example_weights, simplex_weights, shape_weights, .. } = instance;
        check_finite("slider", slider_values, 1)?;
        let value = |weight: Weight, shapes: &[Vec<f64>]| match weight {
            Weight::Slider(slider) => slider_values[slider],
            Weight::Example(example) => example_weights[example],
            Weight::Simplex(shape) => simplex_weights[shape],
            Weight::Shape { mesh, shape } => shapes[mesh][shape],
        };
        for &(weight, mesh, shape) in &self.to_shapes {
            let added = value(weight, shape_weights);
            shape_weights[mesh][shape] += added;
        }
        let weights = self.wiring.sources.iter().map(|&source| value(source, shape_weights));
        self.offsets.apply(weights, &mut instance.locals, &mut instance.outputs, &mut instance.sums);
        Ok(())
    }
}

fn is_in_world(local: &Transform) -> bool {
    matches!(local.matrix, Some(Matrix::World(_)))
}
