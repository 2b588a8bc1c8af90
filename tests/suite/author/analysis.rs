//! Fitting, checking and explaining.

use fastrand::Rng;
use myoform_core::scene::Scene;
use myoform_core::simplex::{Definition, Mode, NamedShape, Solver};
use myoform_formats::{Disk, load_simplex};
use myoform_tests::data::{external, repository};
use myoform_tests::{generate, random};
use myoform_tools::author::{
    Kind, NewController, Severity, add_controller, check, explain, extract, fit, set_enabled,
};

use super::{FACE, face};

fn mixed() -> Definition {
    load_simplex(&repository("tests/data/simplex/rig.json"), &Disk).unwrap().content
}

#[test]
fn fitting_finds_the_sliders_that_made_a_mesh() {
    let rng = &mut Rng::with_seed(1);
    let production =
        external("golden/production/rig.json").map(|path| load_simplex(&path, &Disk).unwrap().content);
    for (definition, trials, active) in
        [(mixed(), 10, 6)].into_iter().chain(production.map(|production| (production, 1, 18)))
    {
        let scene = generate::sculpted_sheet(&definition, if trials > 1 { 6000 } else { 30_000 });
        for _ in 0..trials {
            let mut sliders = vec![0.0; definition.sliders.len()];
            for slider in rng.choose_multiple(0..sliders.len(), active) {
                let keys = &definition.progressions[definition.sliders[slider].progression].keys;
                sliders[slider] = keys[rng.usize(..keys.len())].1 * random::between(rng, 0.3, 1.0);
            }
            let found = fit(&scene, 0, &extract(&scene, 0, &sliders).unwrap()).unwrap();
            assert!(found.worst < 1e-5, "{found:?}, not {sliders:?}");
            assert!(found.sliders.iter().zip(&sliders).all(|(found, made)| (found - made).abs() < 1e-3));
        }
    }
}

#[test]
fn a_fit_to_a_mesh_out_of_reach_is_within_bounds_and_beats_a_grid() {
    let scene = face(&FACE);
    let target = extract(&scene, 0, &[-1.6, 0.5, 1.4]).unwrap();
    let found = fit(&scene, 0, &target).unwrap();
    assert!(found.sliders.iter().zip([-1.0, 0.0, 0.0]).all(|(&value, min)| (min..=1.0).contains(&value)));
    for cell in 0..11 * 11 * 11 {
        let [brow, jaw, smile] = [1, 11, 121].map(|stride| f64::from(cell / stride % 11) / 10.0);
        let points = extract(&scene, 0, &[2.0 * brow - 1.0, jaw, smile]).unwrap();
        let square: f32 =
            points.as_flattened().iter().zip(target.as_flattened()).map(|(a, b)| (a - b) * (a - b)).sum();
        assert!(found.distance <= f64::from(square / 40.0).sqrt() + 1e-5);
    }
}

#[test]
fn contributions_add_up_to_the_weights() {
    let (definition, rng) = (mixed(), &mut Rng::with_seed(2));
    let solver = Solver::new(&definition).unwrap();
    for _ in 0..20 {
        let (sliders, mut weights) = (
            Vec::from_iter((0..8).map(|_| random::between(rng, -0.5, 1.0))),
            vec![0.0; solver.shape_count()],
        );
        solver.solve(&sliders, &mut weights, &mut solver.scratch()).unwrap();
        let parts = explain(&definition, &sliders).unwrap();
        for (shape, weight) in definition.shapes.iter().zip(weights).skip(1) {
            assert!(
                (parts.iter().filter(|part| part.shape == shape.name).map(|part| part.weight).sum::<f64>()
                    - weight)
                    .abs()
                    < 1e-9
            );
        }
    }
    let parts = explain(face(&FACE).simplex.as_ref().unwrap(), &[0.0, 0.4, 1.0]).unwrap();
    let combo = parts.iter().find(|part| part.shape == "jaw_smile").unwrap();
    assert_eq!(
        (combo.kind, combo.controller.as_str(), combo.value, combo.weight),
        (Kind::Combo, "jaw_smile", 0.4, 0.4)
    );
}

#[test]
fn the_check_finds_each_fault_and_none_in_a_sound_rig() {
    let mut scene = face(&FACE);
    assert_eq!(check(&scene).unwrap(), []);
    let add = |scene: &mut Scene, kind, name, pose, start| {
        add_controller(scene, kind, &NewController { name, pose, start, ..NewController::default() }).unwrap()
    };
    add(&mut scene, Kind::Combo, "first", vec![("brow", 0.6), ("jaw", 0.8)], vec![]);
    add(&mut scene, Kind::Combo, "second", vec![("brow", 0.1), ("jaw", 0.1)], vec![]);
    add(&mut scene, Kind::Combo, "negative", vec![("brow", -0.5), ("jaw", 0.3)], vec![]);
    add(&mut scene, Kind::Traversal, "partial", vec![("smile", 0.75)], vec![("smile", 0.45)]);
    set_enabled(&mut scene, Kind::Combo, "negative", false).unwrap();
    let definition = scene.simplex.as_mut().unwrap();
    (definition.mode, definition.normalize_traversals) = (Mode::Soft, false);
    definition.shapes.push(NamedShape { name: "loose".into(), ..NamedShape::default() });
    definition.combos.push(definition.combos.iter().find(|combo| combo.is_floater()).unwrap().clone());
    definition.combos[0].targets = vec![(1, 1.0), (1, -1.0)];

    let findings = check(&scene).unwrap();
    for (severity, phrase) in [
        (Severity::Problem, "\"loose\": it never fires"),
        (Severity::Problem, "\"brow_n100_smile\": it never fires at its own pose"),
        (Severity::Problem, "an earlier floater has the same pose"),
        (Severity::Problem, "two have this name"),
        (Severity::Problem, "\"partial\": a span"),
        (Severity::Note, "\"first\": its order with \"second\" matters"),
        (Severity::Note, "\"second\": no mesh has it"),
        (Severity::Difference, "\"negative\": Blur's solver mishandles"),
        (Severity::Difference, "\"negative\": Blur's solver fires"),
        (Severity::Difference, "\"partial\": nothing is held"),
        (Severity::Difference, "no soft mode"),
    ] {
        assert!(
            findings.iter().any(|found| found.severity == severity && found.message.contains(phrase)),
            "{phrase}: {findings:#?}"
        );
    }
}

#[test]
fn fitting_many_sparse_combos_takes_no_square_of_memory() {
    let rng = &mut Rng::with_seed(3);
    let sliders = Vec::from_iter(
        (0..60_u8).map(|index| String::from_iter([b'a' + index / 26, b'a' + index % 26].map(char::from))),
    );
    let pairs = (0..60).flat_map(|first| (0..first).map(move |second| (first, second)));
    let names = Vec::from_iter(
        sliders.iter().cloned().chain(pairs.map(|(a, b)| format!("{}_{}", sliders[b], sliders[a]))),
    );
    let definition =
        myoform_tools::author::infer(&Vec::from_iter(names.iter().map(String::as_str)), &[]).unwrap();
    let shapes = names.iter().enumerate().map(|(vertex, name)| {
        let mut deltas = vec![[0.0; 3]; 200];
        deltas[vertex % 200] = random::vector(rng, 1.0).cast().into();
        myoform_core::shapes::Shape::from_dense(name, &deltas, &[])
    });
    let mesh = super::Mesh { shapes: shapes.collect(), points: vec![[0.0; 3]; 200], ..Default::default() };
    let scene = super::Scene { meshes: vec![mesh], simplex: Some(definition), ..Default::default() };
    let mut values = vec![0.0; 60];
    (values[3], values[40]) = (0.8, 0.45);
    let target = extract(&scene, 0, &values).unwrap();
    let peak =
        allocation_counter::measure(|| assert!(fit(&scene, 0, &target).unwrap().worst < 1e-5)).bytes_max;
    assert!(peak < (names.len() * names.len()) as u64, "{peak}");
}
