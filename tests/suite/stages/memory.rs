use allocation_counter::measure;
use fastrand::Rng;
use myoform_core::mush::Mush;
use myoform_core::rig::Rig;
use myoform_core::shapes::Blendshapes;
use myoform_core::skin::{self, Influence, Skinner, Weights};
use myoform_core::{Backend, ik};
use myoform_tests::generate;

/// The bytes that `make`'s result holds on the heap.
fn heap_bytes<T>(make: impl FnOnce() -> T) -> usize {
    let mut kept = None;
    measure(|| kept = Some(make())).bytes_current as usize
}

fn allocations_in_100_frames(rig: &Rig, backend: &Backend) -> u64 {
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    let rest = meshes.clone();
    let counts = measure(|| {
        for time in (0..100).map(|frame| f64::from(frame) / 100.0) {
            rig.sample(0, time, &mut pose).unwrap();
            pose.sliders.iter_mut().for_each(|slider| *slider += time);
            pose.goals[0] = ik::Goal::at([0.3, 0.8 + time / 2.0, 0.2].into());
            rig.evaluate(&pose, &mut instance, &mut meshes, backend).unwrap();
        }
    });
    assert_ne!(instance.locals(), pose.nodes);
    assert!(instance.shape_weights()[0].iter().all(|&weight| weight != 0.0));
    assert_ne!(meshes, rest);
    counts.count_total
}

#[test]
fn evaluation_on_one_thread_allocates_nothing() {
    use ik::Method::{Constrained, Kernel, PseudoInverse, Tikhonov, TwoBone};
    let skinning = [skin::Method::Linear, skin::Method::DualQuaternion, skin::Method::Blended];
    for (ik, skin) in
        [Constrained, Kernel, PseudoInverse, Tikhonov, TwoBone].into_iter().zip(skinning.into_iter().cycle())
    {
        let mut scene = generate::character(20, 300, skin);
        scene.ik.method = ik;
        assert_eq!(
            allocations_in_100_frames(&Rig::new(&scene).unwrap(), &Backend::default()),
            0,
            "{ik:?}, {skin:?}"
        );
    }
}

#[test]
fn with_threads_only_the_pools_queue_allocates() {
    let rig = Rig::new(&generate::character(20, 60_000, skin::Method::Linear)).unwrap();
    // The queue takes one block for every 63 jobs.
    let count = allocations_in_100_frames(&rig, &Backend::with_threads(2).unwrap());
    assert!(count <= 4, "{count}");
}

#[test]
fn a_skin_takes_at_most_48_bytes_a_vertex_at_four_influences() {
    let rng = &mut Rng::with_seed(1);
    for spread in [4, 12, 20, 100] {
        let four = |vertex: u32| {
            let first = vertex * (100 - spread) / 20_000;
            rng.choose_multiple(first..first + spread, 4)
                .into_iter()
                .map(|joint| Influence { joint, weight: 0.25 })
        };
        let weights: Weights = (0..20_000).map(four).collect();
        let bytes = heap_bytes(|| Skinner::new(&weights, 100).unwrap());
        assert!(bytes <= 48 * 20_000, "{bytes} bytes with joints from {spread}");
    }
}

#[test]
fn shapes_take_memory_for_their_deltas_not_for_the_mesh() {
    let rng = &mut Rng::with_seed(2);
    let shapes: Vec<_> = (0..50).map(|_| generate::shape(rng, "", 10_000, 20)).collect();
    let deltas: usize = shapes.iter().map(|shape| 2 * shape.targets[0].vertices.len()).sum();
    let [small, large] =
        [10_000, 10_000_000].map(|count| heap_bytes(|| Blendshapes::new(&shapes, count).unwrap()));
    assert!(small <= 16 * deltas, "{small} bytes for {deltas} deltas");
    assert_eq!(small, large);
}

#[test]
fn an_instance_of_100_joints_takes_under_256_kb() {
    let rig = Rig::new(&generate::character(100, 5000, skin::Method::Blended)).unwrap();
    let bytes = heap_bytes(|| rig.instance());
    assert!(bytes < 256_000, "{bytes} bytes");
}

#[test]
fn an_instance_with_a_mush_takes_at_most_112_bytes_a_vertex() {
    let [[few, small], [many, large]] = [32, 128].map(|around| {
        let mut scene = generate::limb(around, 0.125, skin::Method::Linear);
        scene.meshes[0].mush = Some(Mush::default());
        scene.meshes[0].derive_missing_normals().unwrap();
        let rig = Rig::new(&scene).unwrap();
        [scene.meshes[0].points.len(), heap_bytes(|| rig.instance())]
    });
    let per_vertex = (large - small) as f64 / (many - few) as f64;
    println!("{per_vertex:.1} bytes a vertex");
    assert!(per_vertex < 112.5, "{per_vertex} bytes a vertex");
}
