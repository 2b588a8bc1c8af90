use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::math::{Affine, Mat3, Vec3};
use myoform_core::skin::{Convention, Influence, Method, Options, Skinner, Weights};
use myoform_kernels::{Buffer, Vertices};
use myoform_tests::data::assert_points;
use myoform_tests::{backends, generate, reference};

type Values = Vec<[f32; 3]>;

struct Case {
    weights: Weights,
    matrices: Vec<Affine>,
    points: Values,
    normals: Values,
}

impl Case {
    fn new(rng: &mut Rng, weights: Weights, matrices: Vec<Affine>) -> Self {
        let count = weights.vertex_count();
        Self {
            weights,
            matrices,
            points: generate::points(rng, count),
            normals: generate::normals(rng, count),
        }
    }

    fn skinner(&self) -> Skinner {
        Skinner::new(&self.weights, self.matrices.len()).unwrap()
    }

    fn skin(
        &self,
        skinner: &Skinner,
        options: Options,
        with_normals: bool,
        backend: &Backend,
    ) -> (Values, Values) {
        let mut points = vec![[f32::NAN; 3]; self.points.len()];
        let mut normals = if with_normals { points.clone() } else { Vec::new() };
        let vertices = Vertices::new(
            Buffer::new(&self.points, &mut points),
            with_normals.then(|| Buffer::new(&self.normals, &mut normals)),
            None,
        );
        skinner.deform(&self.matrices, options, vertices, &mut skinner.scratch(), backend).unwrap();
        (points, normals)
    }

    /// On every instruction set, with and without normals.
    fn assert_matches_reference(&self, options: Options, tolerance: f64) {
        let (points, normals) =
            reference::skin(&self.weights, &self.matrices, options, &self.points, &self.normals);
        let skinner = self.skinner();
        for backend in backends() {
            let what = format!("{options:?} on {}", backend.instruction_set());
            assert_points(&self.skin(&skinner, options, false, &backend).0, &points, tolerance, &what);
            let found = self.skin(&skinner, options, true, &backend);
            assert_points(&found.0, &points, tolerance, &what);
            assert_points(&found.1, &normals, 10.0 * tolerance, &format!("normals of {what}"));
        }
    }
}

fn every_option() -> impl Iterator<Item = Options> {
    let methods = [Method::Linear, Method::DualQuaternion, Method::Blended].into_iter();
    methods
        .flat_map(|method| [Convention::Maya, Convention::Blender].map(|convention| (method, convention)))
        .flat_map(|(method, convention)| [1.0, 0.4].map(|envelope| Options { method, convention, envelope }))
}

#[test]
fn every_kernel_matches_the_reference() {
    let rng = &mut Rng::with_seed(1);
    // Coherent, scattered, and with far more influences than is usual.
    for (max_influences, spread) in [(1, 2), (4, 5), (4, 60), (24, 30)] {
        for stretch in [0.0, 0.5] {
            let weights = generate::weights(rng, 700, 60, max_influences, spread);
            let matrices = generate::matrices(rng, 60, 70.0, stretch);
            let case = Case::new(rng, weights, matrices);
            every_option().for_each(|options| case.assert_matches_reference(options, 5e-6));
        }
    }
}

#[test]
fn any_number_of_vertices_is_skinned_to_the_last() {
    let rng = &mut Rng::with_seed(2);
    for count in (0..70).chain([127, 128, 129]) {
        let (weights, matrices) =
            (generate::weights(rng, count, 6, 3, 6), generate::matrices(rng, 6, 70.0, 0.3));
        let case = Case::new(rng, weights, matrices);
        every_option().step_by(4).for_each(|options| case.assert_matches_reference(options, 5e-6));
    }
}

#[test]
fn each_convention_keeps_its_sign_rule_when_joints_turn_far_apart() {
    let rng = &mut Rng::with_seed(3);
    for (spread, stretch) in [(5, 0.0), (40, 0.0), (5, 0.4), (40, 0.4)] {
        let weights = generate::weights(rng, 1500, 40, 4, spread);
        let matrices = generate::matrices(rng, 40, 360.0, stretch);
        let case = Case::new(rng, weights, matrices);
        let [maya, blender] = [Convention::Maya, Convention::Blender].map(|convention| Options {
            method: Method::DualQuaternion,
            convention,
            envelope: 1.0,
        });
        case.assert_matches_reference(maya, 2e-5);
        case.assert_matches_reference(blender, 2e-5);

        let [maya, blender] =
            [maya, blender].map(|options| case.skin(&case.skinner(), options, false, &Backend::default()).0);
        let differ = |(a, b): (&[f32; 3], &[f32; 3])| (a[0] - b[0]).abs() > 0.1;
        assert!(maya.iter().zip(&blender).any(differ), "the case must tell the two rules apart");
    }
}

#[test]
fn mirrored_joints_are_skinned_as_the_reference_does() {
    let rng = &mut Rng::with_seed(4);
    let mirror = Affine { linear: Mat3::from_diagonal(&Vec3::new(-1.0, 1.0, 1.0)), ..Affine::IDENTITY };
    let matrices = generate::matrices(rng, 8, 60.0, 0.3).into_iter().map(|matrix| mirror * matrix).collect();
    let weights = generate::weights(rng, 200, 8, 4, 8);
    let case = Case::new(rng, weights, matrices);
    for method in [Method::Linear, Method::DualQuaternion] {
        case.assert_matches_reference(Options { method, ..Options::default() }, 5e-6);
    }
}

#[test]
fn a_joint_scaled_to_nothing_gives_finite_vertices() {
    let rng = &mut Rng::with_seed(5);
    let mut matrices = generate::matrices(rng, 4, 60.0, 0.0);
    matrices[1].linear = Mat3::zeros();
    matrices[2].linear.column_mut(0).fill(0.0);
    let weights = generate::weights(rng, 200, 4, 2, 4);
    let case = Case::new(rng, weights, matrices);
    for (options, backend) in
        every_option().flat_map(|options| backends().map(move |backend| (options, backend)))
    {
        let (points, normals) = case.skin(&case.skinner(), options, true, &backend);
        assert!(points.iter().chain(&normals).flatten().all(|number| number.is_finite()), "{options:?}");
    }
}

#[test]
fn what_has_no_weight_or_no_envelope_stays_exactly_at_rest() {
    let rng = &mut Rng::with_seed(6);
    let influences = |vertex: usize| match vertex % 3 {
        0 => vec![],
        1 => vec![Influence { joint: 0, weight: 0.0 }],
        _ => vec![Influence { joint: 1, weight: 0.3 }],
    };
    let matrices = generate::matrices(rng, 2, 90.0, 0.5);
    let case = Case::new(rng, (0..90).map(influences).collect(), matrices);
    for backend in backends() {
        for options in every_option().filter(|options| options.envelope == 1.0) {
            let (points, _) = case.skin(&case.skinner(), options, false, &backend);
            for (vertex, (found, rest)) in points.iter().zip(&case.points).enumerate() {
                assert_eq!(found == rest, vertex % 3 < 2, "vertex {vertex} with {options:?}");
            }
            let resting = case.skin(&case.skinner(), Options { envelope: 0.0, ..options }, true, &backend);
            assert_eq!(resting, (case.points.clone(), case.normals.clone()));
        }
    }
}

#[test]
fn a_joint_listed_twice_gets_the_sum_of_its_weights() {
    let rng = &mut Rng::with_seed(7);
    let weights = |influences: &[(u32, f32)]| -> Weights {
        std::iter::once(influences.iter().map(|&(joint, weight)| Influence { joint, weight })).collect()
    };
    let matrices = generate::matrices(rng, 2, 90.0, 0.0);
    let twice = Case::new(rng, weights(&[(0, 0.25), (1, 0.5), (0, 0.25)]), matrices);
    let once = Skinner::new(&weights(&[(0, 0.5), (1, 0.5)]), 2).unwrap();
    for options in every_option() {
        let skin = |skinner| twice.skin(skinner, options, true, &Backend::default());
        assert_eq!(skin(&twice.skinner()), skin(&once));
    }
}

#[test]
fn threads_and_in_place_use_change_no_bit() {
    let rng = &mut Rng::with_seed(8);
    // Large enough for threads, and for the stores that bypass the cache.
    let (weights, matrices) =
        (generate::weights(rng, 520_013, 30, 3, 4), generate::matrices(rng, 30, 150.0, 0.3));
    let case = Case::new(rng, weights, matrices);
    let skinner = case.skinner();
    for backend in backends() {
        let threaded = Backend::with_threads(3).unwrap().forcing(backend.instruction_set()).unwrap();
        for (method, with_normals) in [(Method::Linear, false), (Method::Blended, true)] {
            let options = Options { method, ..Options::default() };
            let alone = case.skin(&skinner, options, with_normals, &backend);
            assert!(alone == case.skin(&skinner, options, with_normals, &threaded), "{method:?} on threads");

            let (mut points, mut normals) = (case.points.clone(), case.normals[..alone.1.len()].to_vec());
            let vertices = Vertices::new(
                Buffer::in_place(&mut points),
                with_normals.then(|| Buffer::in_place(&mut normals)),
                None,
            );
            skinner.deform(&case.matrices, options, vertices, &mut skinner.scratch(), &backend).unwrap();
            assert!(alone == (points, normals), "{method:?} in place");
        }
    }
}

#[test]
fn bad_input_is_named_and_leaves_the_output_untouched() {
    let weights: Weights = [[Influence { joint: 1, weight: 1.0 }]].into_iter().collect();
    let refusal = Skinner::new(&weights, 1).unwrap_err().to_string();
    assert_eq!(refusal, "vertex 0, joint 1: does not exist; there are 1, counted from 0");

    let skinner = Skinner::new(&weights, 2).unwrap();
    let refusal = |matrices: &[Affine], envelope, count| {
        let mut points = vec![[7.0; 3]; count];
        let (options, vertices) =
            (Options { envelope, ..Options::default() }, Buffer::in_place(&mut points).into());
        let error = skinner.deform(matrices, options, vertices, &mut skinner.scratch(), &Backend::default());
        assert_eq!(points, vec![[7.0; 3]; count]);
        error.unwrap_err().to_string()
    };
    let moved = |x| [Affine::IDENTITY, Affine::from_translation(Vec3::x() * x)];
    assert_eq!(refusal(&moved(f64::NAN), 1.0, 1), "skin matrix 1: is not finite");
    assert_eq!(refusal(&moved(1.0), f32::INFINITY, 1), "envelope: is not finite");
    assert_eq!(refusal(&moved(1.0)[1..], 1.0, 1), "skin matrices: found 1, expected 2");
    assert_eq!(refusal(&moved(1.0), 1.0, 2), "input points: found 2, expected 1");
}
