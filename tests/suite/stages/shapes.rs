use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::shapes::{Blendshapes, Shape, Target};
use myoform_kernels::{Buffer, Vertices};
use myoform_tests::data::assert_points;
use myoform_tests::random::between;
use myoform_tests::{backends, generate, reference};

type Surface = (Vec<[f32; 3]>, Vec<[f32; 3]>);

fn deform(shapes: &[Shape], weights: &[f64], base: &Surface, backend: &Backend) -> Surface {
    let blendshapes = Blendshapes::new(shapes, base.0.len()).unwrap();
    let (mut points, mut normals) = (vec![[f32::NAN; 3]; base.0.len()], vec![[f32::NAN; 3]; base.0.len()]);
    let vertices =
        Vertices::new(Buffer::new(&base.0, &mut points), Some(Buffer::new(&base.1, &mut normals)), None);
    blendshapes.deform(weights, vertices, &mut blendshapes.scratch(), backend).unwrap();
    (points, normals)
}

fn workload(rng: &mut Rng, vertex_count: usize, runs: usize) -> (Vec<Shape>, Vec<f64>, Surface) {
    let shapes = (0..12).map(|_| generate::shape(rng, "", vertex_count, runs)).collect();
    let weights = (0..12).map(|shape| if shape % 4 == 0 { 0.0 } else { between(rng, -2.0, 2.0) }).collect();
    (shapes, weights, (generate::points(rng, vertex_count), generate::normals(rng, vertex_count)))
}

#[test]
fn signed_and_unclamped_weights_match_the_reference() {
    let rng = &mut Rng::with_seed(1);
    for (vertex_count, runs) in [(1, 1), (5, 2), (17, 2), (300, 3), (4096, 20), (4097, 20), (13_000, 60)] {
        let (shapes, weights, base) = workload(rng, vertex_count, runs);
        let expected = reference::shapes(&shapes, &weights, &base.0, &base.1);
        for backend in backends() {
            let what = format!("{vertex_count} vertices on {}", backend.instruction_set());
            let found = deform(&shapes, &weights, &base, &backend);
            assert_points(&found.0, &expected.0, 1e-6, &what);
            assert_points(&found.1, &expected.1, 2e-6, &what);
        }
    }
}

#[test]
fn with_no_weight_the_mesh_is_exactly_the_base() {
    let (shapes, _, base) = workload(&mut Rng::with_seed(2), 500, 5);
    assert_eq!(deform(&shapes, &[0.0; 12], &base, &Backend::default()), base);
}

#[test]
fn threads_change_no_bit() {
    let (shapes, weights, base) = workload(&mut Rng::with_seed(3), 100_003, 1500);
    let threaded = Backend::with_threads(3).unwrap();
    assert!(
        deform(&shapes, &weights, &base, &Backend::default()) == deform(&shapes, &weights, &base, &threaded)
    );
}

#[test]
fn in_betweens_are_joined_by_straight_pieces_that_extend_without_end() {
    let target = |at_weight, x| Target {
        at_weight,
        vertices: vec![0],
        point_deltas: vec![[x, 0.0, 0.0]],
        ..Target::default()
    };
    let shapes =
        [Shape { targets: vec![target(1.0, 3.0), target(-1.0, 8.0), target(0.5, 2.0)], ..Shape::default() }];
    let base = (vec![[0.0; 3]], vec![[0.0, 1.0, 0.0]]);
    for (weight, x) in
        [(-2.0, 16.0), (-0.5, 4.0), (0.25, 1.0), (0.5, 2.0), (0.75, 2.5), (1.0, 3.0), (2.0, 5.0)]
    {
        let (points, _) = deform(&shapes, &[weight], &base, &Backend::default());
        assert_points(&points, &[[x, 0.0, 0.0]], 2e-6, &format!("weight {weight}"));
    }
}

#[test]
fn bad_input_is_named_and_leaves_the_output_untouched() {
    let shapes = [Shape::from_dense("smile", &[[0.0; 3], [1.0; 3]], &[])];
    assert_eq!(
        Blendshapes::new(&shapes, 1).unwrap_err().to_string(),
        "shape 0 \"smile\", target 0, vertex 1: does not exist; there are 1, counted from 0"
    );
    let blendshapes = Blendshapes::new(&shapes, 2).unwrap();
    for weight in [f64::NAN, f64::INFINITY, 1e300] {
        let mut output = [[7.0; 3]; 2];
        let vertices = Buffer::new(&[[0.0; 3]; 2], &mut output).into();
        let error = blendshapes.deform(&[weight], vertices, &mut blendshapes.scratch(), &Backend::default());
        assert_eq!(error.unwrap_err().to_string(), "weight of shape 0: is not finite");
        assert_eq!(output, [[7.0; 3]; 2]);
    }
}
