use fastrand::Rng;
use myoform_core::simplex::{Combine, Combo, Controller, Definition, Mode, NamedShape, Progression, Solver};
use myoform_tests::random::between;

/// The weight of one combo of all the sliders.
fn combo(mode: Mode, slider_count: usize) -> impl FnMut(&[f64]) -> f64 {
    let progression = |keys| Progression { keys, ..Progression::default() };
    let definition = Definition {
        shapes: vec![NamedShape::default(); 2],
        progressions: vec![progression(vec![(0, 0.0)]), progression(vec![(0, 0.0), (1, 1.0)])],
        sliders: vec![Controller::new("slider", 0); slider_count],
        combos: vec![Combo {
            controller: Controller::new("combo", 1),
            targets: (0..slider_count).map(|slider| (slider, 1.0)).collect(),
            combine: Combine::Min,
        }],
        mode,
        ..Definition::default()
    };
    let solver = Solver::new(&definition).unwrap();
    let mut scratch = solver.scratch();
    move |sliders| {
        let mut weights = [0.0; 2];
        solver.solve(sliders, &mut weights, &mut scratch).unwrap();
        weights[1]
    }
}

/// The largest jump in the slope along any slider at `point`.
fn corner(weight: &mut impl FnMut(&[f64]) -> f64, point: &[f64]) -> f64 {
    const STEP: f64 = 1e-6;
    let inside = (0..point.len()).filter(|&axis| point[axis] < 1.0);
    let jumps = inside.map(|axis| {
        let [before, here, after] = [-STEP, 0.0, STEP].map(|offset| {
            let mut moved = point.to_vec();
            moved[axis] += offset;
            weight(&moved)
        });
        (after - 2.0 * here + before).abs() / STEP
    });
    jumps.fold(0.0, f64::max)
}

#[test]
fn it_has_no_corner_where_the_other_modes_do() {
    assert!(corner(&mut combo(Mode::Exact, 3), &[0.5, 0.5, 1.0]) > 0.9);
    assert!(corner(&mut combo(Mode::Smooth, 3), &[0.5, 0.5, 1.0]) > 1.1);
    let rng = &mut Rng::with_seed(1);
    for count in 2..=9 {
        let mut weight = combo(Mode::Soft, count);
        for _ in 0..100 {
            // Corners lie where terms are equal.
            let levels = [between(rng, 0.05, 0.99), between(rng, 0.05, 0.99), 1.0];
            let point: Vec<_> = (0..count).map(|_| levels[rng.usize(..3)]).collect();
            assert!(corner(&mut weight, &point) < 1e-3, "{point:?}");
        }
    }
}

#[test]
fn it_follows_its_formula_rises_with_every_term_and_stays_near_the_minimum() {
    let rng = &mut Rng::with_seed(2);
    for count in 1..=6 {
        let mut weight = combo(Mode::Soft, count);
        for round in 0..2000 {
            // It is farthest from the minimum where all terms are equal.
            let level = between(rng, 0.01, 1.0);
            let mut point: Vec<_> =
                (0..count).map(|_| if round % 2 == 0 { level } else { between(rng, 0.01, 1.0) }).collect();
            let found = weight(&point);
            let sum: f64 = point.iter().map(|term| term.powi(-16)).sum();
            assert!((found - (sum - (count - 1) as f64).powf(-1.0 / 16.0)).abs() < 1e-12, "{point:?}");
            assert!((found - point.iter().copied().fold(1.0, f64::min)).abs() <= 0.09, "{point:?}");
            point[rng.usize(..count)] += 0.01;
            assert!(weight(&point) >= found - 1e-15, "{point:?}");
        }
    }
}

#[test]
fn one_term_among_ones_passes_through_however_small() {
    let mut weight = combo(Mode::Soft, 3);
    for term in [0.0, f64::MIN_POSITIVE, 1e-300, 1e-25, 1e-7, 0.3, 1.0] {
        assert!((weight(&[1.0, term, 1.0]) - term).abs() <= 1e-15 * term, "{term}");
        assert!((0.8 * term..=term).contains(&weight(&[term; 3])), "{term}");
    }
    assert_eq!(weight(&[0.7, 0.0, 0.2]), 0.0);
    assert_eq!(weight(&[5.0, 1.0, 2.0]), 1.0);
}

#[test]
fn the_smooth_mode_does_not_pass_one_term_through() {
    assert!((combo(Mode::Smooth, 3)(&[0.3, 1.0, 1.0]) - 0.278).abs() < 5e-4);
}
