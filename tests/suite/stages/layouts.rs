//! Interleaved floats and doubles give the bits of packed floats, and nothing between the elements changes.

#![expect(unsafe_code, reason = "these tests are a host with buffers of its own")]

use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::math::{Vec3, widen};
use myoform_core::rig::Rig;
use myoform_core::shapes::Blendshapes;
use myoform_core::skin::{Method, Options, Skinner};
use myoform_kernels::{Array, Buffer, Vertices};
use myoform_tests::data::assert_points;
use myoform_tests::{backends, generate, reference};

type Values = [Vec<[f32; 3]>; 3];

/// The numbers in a vertex, the places of its point, normal and tangent, and whether they are doubles.
/// The first has room for points alone.
const LAYOUTS: [(usize, [usize; 3], bool); 6] = [
    (4, [0; 3], true),
    (12, [0, 3, 8], false),
    (9, [6, 0, 3], false),
    (37, [30, 1, 10], false),
    (12, [0, 4, 8], true),
    (9, [0, 3, 6], true),
];
const PADDING: f32 = 77.0;

fn values(rng: &mut Rng, count: usize) -> Values {
    [generate::points(rng, count), generate::normals(rng, count), generate::normals(rng, count)]
}

fn vertices<'a>(kinds: usize, buffers: impl Iterator<Item = Buffer<'a>>) -> Vertices<'a> {
    let mut buffers = buffers.take(kinds);
    Vertices::new(buffers.next().unwrap(), buffers.next(), buffers.next())
}

fn packed(input: &Values, kinds: usize, deform: impl Fn(Vertices)) -> Values {
    let mut output = input.clone();
    deform(vertices(kinds, input.iter().zip(&mut output).map(|(input, output)| Buffer::new(input, output))));
    output
}

fn interleave(values: &Values, (width, places, is_double): (usize, [usize; 3], bool)) -> Vec<f64> {
    let mut numbers = vec![PADDING; width * values[0].len()];
    for (values, place) in values.iter().zip(places).rev() {
        numbers
            .chunks_mut(width)
            .zip(values)
            .for_each(|(vertex, xyz)| vertex[place..place + 3].copy_from_slice(xyz));
    }
    match is_double {
        true => numbers.into_iter().map(f64::from).collect(),
        false => numbers
            .chunks(2)
            .map(|pair| {
                f64::from_bits(u64::from(pair[0].to_bits()) | u64::from(pair[pair.len() - 1].to_bits()) << 32)
            })
            .collect(),
    }
}

fn assert_every_layout_agrees(input: &Values, what: &str, deform: impl Fn(Vertices)) {
    let count = input[0].len();
    for kinds in 1..=3 {
        let expected = packed(input, kinds, &deform);
        for (layout @ (width, places, is_double), in_place) in LAYOUTS
            .into_iter()
            .filter(|layout| layout.0 > 4 || kinds == 1)
            .flat_map(|layout| [(layout, false), (layout, true)])
        {
            let (mut source, mut found) = (interleave(input, layout), interleave(input, layout));
            let size = if is_double { 8 } else { 4 };
            let array = |start: *mut f64, place| {
                Array::new(start.cast::<u8>().wrapping_add(place * size), count, width * size, is_double)
            };
            let to = found.as_mut_ptr();
            let from = if in_place { to } else { source.as_mut_ptr() };
            // SAFETY: both vectors hold `count` vertices of this layout, and outlive the call.
            let buffers = places
                .into_iter()
                .map(|place| unsafe { Buffer::strided(array(from, place), array(to, place)) });
            deform(vertices(kinds, buffers));
            // The last word of an odd number of floats is half padding.
            let whole = count * width * size / 8;
            let bits =
                |numbers: &[f64]| numbers[..whole].iter().map(|number| number.to_bits()).collect::<Vec<_>>();
            assert!(
                bits(&found) == bits(&interleave(&expected, layout)),
                "{what}: {count} vertices, {kinds} kinds, {layout:?}"
            );
        }
    }
}

#[test]
fn skinning_gives_the_same_bits_in_every_layout() {
    let rng = &mut Rng::with_seed(1);
    for (count, spread) in [(1, 4), (32, 4), (33, 30), (64, 4), (301, 4), (600, 30)] {
        let skinner = Skinner::new(&generate::weights(rng, count, 30, 4, spread), 30).unwrap();
        let (matrices, input) = (generate::matrices(rng, 30, 120.0, 0.3), values(rng, count));
        for backend in backends() {
            for (method, quick_normals) in
                [(Method::Linear, false), (Method::Linear, true), (Method::Blended, false)]
            {
                assert_every_layout_agrees(
                    &input,
                    &format!("{method:?} on {}", backend.instruction_set()),
                    |vertices| {
                        let (options, vertices) = (
                            Options { method, ..Options::default() },
                            Vertices { quick_normals, ..vertices },
                        );
                        skinner
                            .deform(&matrices, options, vertices, &mut skinner.scratch(), &backend)
                            .unwrap();
                    },
                );
            }
        }
    }
}

#[test]
fn shapes_and_whole_rigs_give_the_same_bits_in_every_layout() {
    const COUNT: usize = 9000;
    let (mut scene, input) =
        (generate::character(20, COUNT, Method::Linear), values(&mut Rng::with_seed(2), COUNT));
    scene.meshes[0].tangents = input[2].iter().map(|&[x, y, z]| [x, y, z, 1.0]).collect();
    let (rig, shapes) =
        (Rig::new(&scene).unwrap(), Blendshapes::new(&scene.meshes[0].shapes, COUNT).unwrap());
    let (mut pose, mut instance) = (rig.pose(), rig.instance());
    rig.sample(0, 0.3, &mut pose).unwrap();
    pose.sliders[0] = 0.7;
    for backend in backends() {
        rig.evaluate(&pose, &mut instance, &mut [], &backend).unwrap();
        let weights = instance.shape_weights()[0].clone();
        assert_every_layout_agrees(&input, "shapes", |vertices| {
            shapes.deform(&weights, vertices, &mut shapes.scratch(), &backend).unwrap();
        });
        let mesh = rig.posed_mesh(0, &mut instance, &backend).unwrap().unwrap();
        assert_every_layout_agrees(&input, "rig", |vertices| mesh.write(0, vertices, &backend).unwrap());
    }
}

#[test]
fn tangents_and_quick_normals_go_as_the_differences_of_points_do() {
    let rng = &mut Rng::with_seed(3);
    let weights = generate::weights(rng, 500, 20, 4, 6);
    let skinner = Skinner::new(&weights, 20).unwrap();
    let (matrices, mut input) = (generate::matrices(rng, 20, 60.0, 0.3), values(rng, 500));
    input[2] = input[1]
        .iter()
        .zip(&input[2])
        .map(|(a, b)| widen(a).cross(&widen(b)).normalize().cast().into())
        .collect();
    for (method, quick_normals) in
        [(Method::Linear, false), (Method::Linear, true), (Method::DualQuaternion, false)]
    {
        let options = Options { method, ..Options::default() };
        let skinned = |points: &[[f32; 3]]| reference::skin(&weights, &matrices, options, points, &[]).0;
        // Skinning is affine at each vertex, so a direction goes to the difference of two points' images.
        let image = |directions: &[[f32; 3]]| -> Vec<[f64; 3]> {
            let tips: Vec<_> =
                input[0].iter().zip(directions).map(|(a, b)| (widen(a) + widen(b)).cast().into()).collect();
            let differences = skinned(&tips)
                .into_iter()
                .zip(skinned(&input[0]))
                .map(|(tip, base)| Vec3::from(tip) - Vec3::from(base));
            differences.map(|moved| if quick_normals { moved } else { moved.normalize() }.into()).collect()
        };
        for backend in backends() {
            let [_, normals, tangents] = packed(&input, 3, |vertices| {
                let vertices = Vertices { quick_normals, ..vertices };
                skinner.deform(&matrices, options, vertices, &mut skinner.scratch(), &backend).unwrap();
            });
            assert_points(&tangents, &image(&input[2]), 1e-5, &format!("{method:?} tangents"));
            if quick_normals {
                assert_points(&normals, &image(&input[1]), 1e-5, "quick normals");
            }
        }
    }
}

#[test]
fn a_rig_gives_the_same_bits_tile_by_tile_as_step_by_step() {
    let rig = Rig::new(&generate::character(20, 20_000, Method::DualQuaternion)).unwrap();
    let (mut pose, mut instance, [mut tiled, mut stepped]) =
        (rig.pose(), rig.instance(), [rig.outputs(), rig.outputs()]);
    rig.sample(0, 0.3, &mut pose).unwrap();
    pose.sliders[0] = 0.7;
    rig.evaluate(&pose, &mut instance, &mut tiled, &Backend::default()).unwrap();
    rig.evaluate_observed(&pose, &mut instance, &mut stepped, &Backend::default(), &mut |_| {}).unwrap();
    assert!(tiled == stepped && tiled != rig.outputs());
}
