use fastrand::Rng;
use myoform_core::math::{Affine, Mat3, Quat, Vec3};
use myoform_core::skeleton::{Inherit, Matrix, Node, Pivots, RotateOrder, Rotation, Skeleton, Transform};
use myoform_tests::random::{rotation, vector};
use nalgebra::{Matrix4, Rotation3};

const ORDER_NAMES: [&str; 6] = ["xyz", "yzx", "zxy", "xzy", "yxz", "zyx"];

fn euler(order_name: &str, angles: Vec3) -> Rotation3<f64> {
    order_name.bytes().map(|letter| usize::from(letter - b'x')).fold(Rotation3::identity(), |so_far, axis| {
        Rotation3::from_scaled_axis(Vec3::ith(axis, angles[axis])) * so_far
    })
}

/// FBX's product, factor by factor.
fn local_matrix(node: &Node) -> Matrix4<f64> {
    let Rotation::Euler { angles, order } = node.transform.rotation else { unreachable!() };
    let (moved, pivots) = (|by: Vec3| Matrix4::new_translation(&by), node.pivots);
    moved(node.transform.translation)
        * moved(pivots.rotation_offset)
        * moved(pivots.rotation_pivot)
        * node.pre_rotation.to_homogeneous()
        * euler(ORDER_NAMES[order as usize], angles).to_homogeneous()
        * node.post_rotation.to_homogeneous()
        * moved(-pivots.rotation_pivot)
        * moved(pivots.scale_offset)
        * moved(pivots.scale_pivot)
        * Matrix4::new_nonuniform_scaling(&node.transform.scale)
        * moved(-pivots.scale_pivot)
}

fn random_node(rng: &mut Rng, parent: Option<usize>) -> Node {
    let [rotation_pivot, rotation_offset, scale_pivot, scale_offset] = [(); 4].map(|()| vector(rng, 1.0));
    Node {
        parent,
        transform: Transform {
            translation: vector(rng, 1.0),
            rotation: Rotation::Euler { angles: vector(rng, 7.0), order: RotateOrder::ALL[rng.usize(..6)] },
            scale: vector(rng, 1.5),
            matrix: None,
        },
        pre_rotation: rotation(rng, 180.0),
        post_rotation: rotation(rng, 180.0),
        pivots: Pivots { rotation_pivot, rotation_offset, scale_pivot, scale_offset },
        ..Node::default()
    }
}

fn world(nodes: &[Node]) -> Vec<Affine> {
    Skeleton::new(nodes).unwrap().world_pose().matrices().to_vec()
}

#[test]
fn world_matrices_are_the_products_of_their_factors_with_parents_in_any_order() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..50 {
        let mut places: Vec<usize> = (0..20).collect();
        rng.shuffle(&mut places);
        let (mut nodes, mut expected) = (vec![Node::default(); 20], vec![Matrix4::identity(); 20]);
        for (rank, &place) in places.iter().enumerate() {
            let parent = (rank > 1).then(|| places[rng.usize(..rank)]);
            nodes[place] = random_node(rng, parent);
            expected[place] =
                parent.map_or(Matrix4::identity(), |parent| expected[parent]) * local_matrix(&nodes[place]);
        }
        for (found, expected) in world(&nodes).iter().zip(expected) {
            assert!((found.linear - expected.fixed_view::<3, 3>(0, 0)).amax() < 1e-12);
            assert!((found.translation - expected.fixed_view::<3, 1>(0, 3)).amax() < 1e-12);
        }
    }
}

#[test]
fn a_parents_scale_reaches_its_child_as_the_inherit_mode_says() {
    let mut nodes = [Node::joint("parent", None, Vec3::zeros()), Node::joint("child", Some(0), Vec3::x())];
    nodes[0].transform.scale = Vec3::new(2.0, 3.0, 4.0);
    nodes[1].transform.rotation.set(Quat::from_scaled_axis(Vec3::z() * std::f64::consts::FRAC_PI_2));
    // The child's x axis lies along the parent's y.
    for (inherit, length) in
        [(Inherit::Full, 3.0), (Inherit::IgnoreParentScale, 1.0), (Inherit::Componentwise, 2.0)]
    {
        nodes[1].inherit = inherit;
        let tip = world(&nodes)[1].apply(&Vec3::x());
        assert!((tip - Vec3::new(2.0, length, 0.0)).norm() < 1e-12, "{inherit:?} gives {tip:?}");
    }
}

#[test]
fn a_host_can_give_a_local_or_a_world_matrix() {
    let mut nodes: Vec<_> =
        (0..3_usize).map(|index| Node::joint("", index.checked_sub(1), Vec3::y())).collect();
    let sheared =
        Affine { linear: Mat3::new(1.0, 0.5, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0), translation: Vec3::z() };
    for (matrix, height) in [(Matrix::Local(sheared), 2.0), (Matrix::World(sheared), 1.0)] {
        nodes[1].transform.matrix = Some(matrix);
        assert_eq!(world(&nodes)[2].translation, Vec3::new(0.5, height, 1.0));
    }
}

#[test]
fn angles_are_recovered_from_their_rotation_even_in_gimbal_lock() {
    let rng = &mut Rng::with_seed(2);
    for (order, name) in RotateOrder::ALL.into_iter().zip(ORDER_NAMES) {
        for round in 0..200 {
            let mut angles = vector(rng, 10.0);
            if round % 10 == 0 {
                angles[order.axes()[1]] = std::f64::consts::FRAC_PI_2.copysign(angles.x);
            }
            let recovered = order.angles_near(euler(name, angles).matrix(), &angles);
            assert!((recovered - angles).amax() < 1e-9, "{name}: {angles:?} came back as {recovered:?}");
        }
    }
}

#[test]
fn a_chain_of_any_depth_needs_no_stack() {
    let count = 200_000;
    let nodes: Vec<_> =
        (1..=count).map(|next| Node::joint("", (next < count).then_some(next), Vec3::x())).collect();
    assert_eq!(world(&nodes)[0].translation.x, count as f64);
}

#[test]
fn a_broken_tree_is_refused_with_the_node_at_fault() {
    let refusal = |parent, x| {
        let nodes = [Node::joint("hip", Some(1), Vec3::zeros()), Node::joint("knee", parent, Vec3::x() * x)];
        Skeleton::new(&nodes).unwrap_err().to_string()
    };
    assert_eq!(refusal(Some(0), 1.0), "node 0 \"hip\": is its own ancestor");
    assert_eq!(
        refusal(Some(2), 1.0),
        "node 1 \"knee\", parent 2: does not exist; there are 2, counted from 0"
    );
    assert_eq!(refusal(None, f64::NAN), "node 1 \"knee\": its transform is not finite");
}
