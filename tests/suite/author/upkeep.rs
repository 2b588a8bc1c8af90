//! Random edits of a face of two meshes, beside a model that knows only the sculpts.

use std::collections::BTreeMap;

use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::drivers::Drive;
use myoform_core::rig::Rig;
use myoform_core::scene::{Mesh, Scene};
use myoform_core::simplex::{Mode, Solver};
use myoform_formats::write_myo;
use myoform_tests::data::assert_points;
use myoform_tests::generate;
use myoform_tools::author::{
    Kind, Sculpt, Sculpting, add_shapes, delete, pose_of, rename, sculpt, set_mode, set_neutral,
};
use myoform_tools::prepare::{Options, Overrides, prepare};

use super::{FACE, Points, all_sculpts, assert_sculpts, face};

/// Of each of the two meshes. They lie in a cube whose diagonal is 3.5.
const VERTICES: usize = 12;
const TOLERANCE: f64 = 3.5e-5;

/// Each sculpt: its sliders with their percentages, and the points of both meshes.
struct Model {
    scene: Scene,
    sliders: Vec<String>,
    sculpts: BTreeMap<BTreeMap<usize, i32>, Points>,
}

impl Model {
    fn name(&self, pose: &BTreeMap<usize, i32>) -> String {
        let is_floater = pose.len() > 1 && pose.values().any(|percent| percent.abs() != 100);
        let word = |(&slider, &percent): (&usize, &i32)| match percent {
            100 if !is_floater => self.sliders[slider].clone(),
            _ => format!("{}_{}", self.sliders[slider], percent.to_string().replace('-', "n")),
        };
        pose.iter().map(word).collect::<Vec<_>>().join("_")
    }

    fn shown(scene: &Scene, sliders: Vec<f64>) -> Points {
        let rig = Rig::new(scene).unwrap();
        let (mut pose, mut meshes) = (rig.pose(), rig.outputs());
        pose.sliders = sliders;
        rig.evaluate(&pose, &mut rig.instance(), &mut meshes, &Backend::default()).unwrap();
        meshes.into_iter().flat_map(|mesh| mesh.points).collect()
    }

    fn at(&self, pose: &BTreeMap<usize, i32>) -> Points {
        let value =
            |name: &&str| pose.iter().find(|own| self.sliders[*own.0] == *name).map_or(0, |own| *own.1);
        Self::shown(
            &self.scene,
            self.scene.slider_names().iter().map(|name| f64::from(value(name)) / 100.0).collect(),
        )
    }

    /// Sculpts one mesh. The other keeps what it shows there.
    fn sculpt(&mut self, rng: &mut Rng, pose: &BTreeMap<usize, i32>, carry_through: bool) -> Vec<String> {
        let (mesh, points, mut whole) = (rng.usize(..2), generate::points(rng, VERTICES), self.at(pose));
        let given = Sculpt::new(&self.name(pose), &self.scene.meshes[mesh], &points).unwrap();
        whole[mesh * VERTICES..][..VERTICES].copy_from_slice(&points);
        self.sculpts.insert(pose.clone(), whole);
        sculpt(&mut self.scene, &[(mesh, given)], Sculpting { carry_through, alone: true }).unwrap().affected
    }

    fn add(&mut self, rng: &mut Rng, pose: BTreeMap<usize, i32>) {
        if !self.sculpts.contains_key(&pose) {
            let name = self.name(&pose);
            add_shapes(&mut self.scene, &[&name], &[]).unwrap();
            self.sculpt(rng, &pose, false);
        }
    }

    fn edit(&mut self, rng: &mut Rng, step: usize) {
        let is_primary = |pose: &&BTreeMap<usize, i32>| pose.len() == 1 && pose.values().eq([&100]);
        let live =
            Vec::from_iter(self.sculpts.keys().filter(is_primary).flat_map(|pose| pose.keys().copied()));
        let (any, slider) =
            (rng.choice(Vec::from_iter(self.sculpts.keys().cloned())), rng.choice(live.clone()));
        match (rng.u8(..10), any.zip(slider)) {
            (0, _) | (_, None) => {
                self.sliders.push(format!("s{step}"));
                self.add(rng, [(self.sliders.len() - 1, 100)].into());
            }
            (1, Some((_, slider))) => {
                let percent = [30, 60, -100][rng.usize(..3)];
                self.add(rng, [(slider, percent)].into());
            }
            (2 | 3, _) => {
                let (count, percent) = (rng.usize(2..4), [100, 100, 40][rng.usize(..3)]);
                let pose =
                    rng.choose_multiple(live, count).into_iter().map(|slider| (slider, percent)).collect();
                self.add(rng, pose);
            }
            (4, Some((pose, _))) => drop(self.sculpt(rng, &pose, false)),
            (5, Some((_, slider))) => self.carry_through(rng, slider),
            (6, _) => {
                let (mesh, points) = (rng.usize(..2), generate::points(rng, VERTICES));
                for sculpt in self.sculpts.values_mut() {
                    let each = sculpt[mesh * VERTICES..]
                        .iter_mut()
                        .zip(&points)
                        .zip(&self.scene.meshes[mesh].points);
                    each.for_each(|((own, to), from)| {
                        *own = [0, 1, 2].map(|axis| own[axis] + to[axis] - from[axis])
                    });
                }
                let neutral = Sculpt::new("", &self.scene.meshes[mesh], &points).unwrap();
                set_neutral(&mut self.scene, &[(mesh, neutral)], true).unwrap();
            }
            (7, Some((_, slider))) => {
                let former = std::mem::replace(&mut self.sliders[slider], format!("r{step}"));
                rename(&mut self.scene, Kind::Slider, &former, &self.sliders[slider]).unwrap();
            }
            (8, Some((pose, _))) if pose.len() > 1 => {
                let name = self.name(&pose);
                delete(&mut self.scene, Kind::Combo, &name).unwrap();
                self.sculpts.remove(&pose);
            }
            (8, Some((_, slider))) if live.len() > 3 => {
                delete(&mut self.scene, Kind::Slider, &self.sliders[slider]).unwrap();
                self.sculpts.retain(|pose, _| !pose.contains_key(&slider));
            }
            _ => set_mode(&mut self.scene, [Mode::Exact, Mode::Smooth, Mode::Soft][rng.usize(..3)], true)
                .unwrap(),
        }
    }

    /// Each other sculpt takes the change by the weight that the slider's shape has at its pose.
    fn carry_through(&mut self, rng: &mut Rng, slider: usize) {
        let own = BTreeMap::from([(slider, 100)]);
        let (before, affected) = (self.sculpts[&own].clone(), self.sculpt(rng, &own, true));
        let (after, definition) = (self.sculpts[&own].clone(), self.scene.simplex.clone().unwrap());
        let solver = Solver::new(&definition).unwrap();
        let shape = definition.shapes.iter().position(|shape| shape.name == self.sliders[slider]).unwrap();
        for pose in Vec::from_iter(self.sculpts.keys().filter(|pose| **pose != own).cloned()) {
            let (name, mut weights) = (self.name(&pose), vec![0.0; solver.shape_count()]);
            solver.solve(&pose_of(&definition, &name).unwrap(), &mut weights, &mut solver.scratch()).unwrap();
            assert_eq!(affected.contains(&name), weights[shape].abs() > 1e-9, "{name}");
            let numbers = self.sculpts.get_mut(&pose).unwrap().as_flattened_mut().iter_mut();
            let changes = after.as_flattened().iter().zip(before.as_flattened()).map(|(to, from)| to - from);
            numbers.zip(changes).for_each(|(number, change)| *number += weights[shape] as f32 * change);
        }
    }

    fn refuse(&mut self, rng: &mut Rng) {
        let bytes = |scene: &Scene| {
            let mut bytes = Vec::new();
            write_myo(&mut bytes, scene).map(|()| bytes).unwrap()
        };
        let (before, name) = (bytes(&self.scene), self.name(self.sculpts.keys().next().unwrap()));
        let scene = &mut self.scene;
        let made = |name: &str, count| {
            let mesh = Mesh { points: vec![[0.0; 3]; count], ..Mesh::default() };
            Sculpt::new(name, &mesh, &vec![[1.0; 3]; count]).unwrap()
        };
        let (good, options) = ((0, made(&name, VERTICES)), Sculpting::default());
        let is_refused = match rng.u8(..5) {
            0 => add_shapes(scene, &["new", &name], &[]).is_err(),
            1 => add_shapes(scene, &["new", "new_unknown"], &[]).is_err(),
            2 => sculpt(scene, &[good, (1, made("unknown", VERTICES))], options).is_err(),
            3 => sculpt(scene, &[good, (1, made(&name, VERTICES + 1))], options).is_err(),
            _ => set_neutral(scene, &[good, (1, made("", VERTICES + 1))], false).is_err(),
        };
        assert!(is_refused && bytes(scene) == before);
    }
}

#[test]
fn after_any_edits_every_sculpt_is_where_the_rules_put_it() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let meshes =
            [(); 2].map(|()| Mesh { points: generate::points(rng, VERTICES), ..Mesh::default() }).into();
        let mut model = Model {
            scene: Scene { meshes, ..Scene::default() },
            sliders: Vec::new(),
            sculpts: BTreeMap::new(),
        };
        for step in 0..60 {
            model.edit(rng, step);
            model.refuse(rng);
            for (pose, points) in &model.sculpts {
                let what = format!("seed {seed}, step {step}, {}", model.name(pose));
                assert_points(&model.at(pose), points, TOLERANCE, &what);
            }
        }
    }
}

#[test]
fn overriding_the_mode_keeps_the_sculpts() {
    let mut scene = face(&FACE);
    let sculpts = all_sculpts(&scene);
    let overrides = Overrides { simplex_mode: Some(Mode::Soft), ..Overrides::default() };
    assert!(!prepare(&mut scene, &Options { overrides, ..Options::default() }).unwrap().may_miss_sculpts);
    assert_eq!(scene.simplex.as_ref().unwrap().mode, Mode::Soft);
    assert_sculpts(&scene, &sculpts);
}

#[test]
fn drives_and_the_keys_of_sliders_without_shapes_follow_an_edit() {
    let mut scene = face(&FACE);
    let drive = |weight: &str| Drive {
        weight: weight.into(),
        outputs: vec![("out".into(), 1.0)],
        joints: Vec::new(),
    };
    (scene.drivers.sliders, scene.drivers.drives) =
        (vec!["shrug".into()], ["jaw_smile", "brow"].map(drive).into());
    let (interpolation, times) = (Interpolation::Step, Times::Frames(1));
    let channels = vec![Channel { target: Target::Slider(3), interpolation, times, values: vec![0.5] }];
    scene.clips.push(Clip { channels, ..Clip::default() });
    rename(&mut scene, Kind::Slider, "jaw", "gape").unwrap();
    delete(&mut scene, Kind::Slider, "brow").unwrap();
    assert_eq!(scene.drivers.drives, [drive("gape_smile")]);
    assert_eq!((scene.slider_names()[2], scene.clips[0].channels[0].target), ("shrug", Target::Slider(2)));
}
