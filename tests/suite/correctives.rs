//! Sculpts of the posed mesh, and the rig that hits them.

use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::drivers::{Drive, Measure, Offset};
use myoform_core::math::{Bounds, Quat, Vec3, rotation_vector, widen};
use myoform_core::mush::Mush;
use myoform_core::scene::{Attachment, Scene};
use myoform_core::shapes::Shape;
use myoform_core::skeleton::Skeleton;
use myoform_core::skin::Method;
use myoform_formats::{Disk, load};
use myoform_tests::data::{assert_points, external};
use myoform_tests::generate;
use myoform_tools::correctives::{self, Corrective, posed_points};

fn turn([x, y, z]: [f64; 3]) -> Quat {
    Quat::from_scaled_axis(Vec3::new(x, y, z).map(f64::to_radians))
}

fn size(scene: &Scene) -> f64 {
    Bounds::of(posed_points(scene, &[]).unwrap()[0].iter().map(widen)).diagonal()
}

/// The posed mesh with a bump around one vertex.
fn sculpted(scene: &Scene, name: &str, turns: &[(usize, Quat)], vertex: usize, push: Vec3) -> Corrective {
    let (points, size) = (posed_points(scene, turns).unwrap().remove(0), size(scene));
    let bumped = points.iter().map(|point| {
        let near = (1.0 - (widen(point) - widen(&points[vertex])).norm() / (0.08 * size)).max(0.0);
        (widen(point) + push * near * near * 0.02 * size).cast().into()
    });
    Corrective {
        name: name.into(),
        measure: Measure::Both,
        turns: turns.into(),
        meshes: vec![(0, bumped.collect())],
    }
}

#[track_caller]
fn assert_hit(scene: &Scene, sculpts: &[Corrective]) {
    for Corrective { name, turns, meshes, .. } in sculpts {
        assert_points(&posed_points(scene, turns).unwrap()[0], &meshes[0].1, 5e-5 * size(scene), name);
    }
}

fn kenney(method: Method) -> Option<(Scene, [usize; 2], usize)> {
    let mut scene =
        load(&external("data/fbx/maya_kenney_character_7700_binary.fbx")?, &Disk).unwrap().content;
    let Attachment::Skin(skin) = &mut scene.meshes[0].attachment else { panic!("it is skinned") };
    skin.options.method = method;
    let arms =
        ["LeftArm", "RightArm"].map(|name| scene.nodes.iter().position(|node| node.name == name).unwrap());
    let shoulder = Skeleton::new(&scene.nodes).unwrap().world_pose().matrices()[arms[0]].translation;
    let gaps = Vec::from_iter(
        posed_points(&scene, &[]).unwrap()[0].iter().map(|point| (widen(point) - shoulder).norm()),
    );
    let vertex = (0..gaps.len()).min_by(|&a, &b| gaps[a].total_cmp(&gaps[b])).unwrap();
    Some((scene, arms, vertex))
}

const SHOULDER: [[f64; 3]; 6] = [
    [0.0, 0.0, 70.0],
    [0.0, 0.0, 80.0],
    [0.0, 0.0, -70.0],
    [70.0, 0.0, 0.0],
    [0.0, 70.0, 0.0],
    [45.0, -40.0, 45.0],
];

#[test]
fn six_sculpts_on_a_shoulder_are_all_hit_and_a_sweep_has_no_jump() {
    for method in [Method::Linear, Method::DualQuaternion] {
        let Some((mut scene, [arm, _], vertex)) = kenney(method) else { return };
        let (bare, size, mut sculpts) = (scene.clone(), size(&scene), Vec::new());
        for (index, degrees) in SHOULDER.into_iter().enumerate() {
            let push = Vec3::ith(index % 3, if index < 3 { 1.0 } else { -1.0 });
            sculpts.push(sculpted(&scene, &format!("pose{index}"), &[(arm, turn(degrees))], vertex, push));
            correctives::add(&mut scene, &sculpts[index..]).unwrap();
            assert_hit(&scene, &sculpts);
        }
        assert_eq!(posed_points(&scene, &[]).unwrap(), posed_points(&bare, &[]).unwrap());

        // From the rest through each example, and on to half a turn, a degree at a time.
        for direction in SHOULDER.map(|degrees| Vec3::from(degrees).normalize()) {
            let offsets = Vec::from_iter((0..=180).map(|degrees| {
                let turns = [(arm, turn((direction * f64::from(degrees)).into()))];
                let [with, without] =
                    [&scene, &bare].map(|scene| posed_points(scene, &turns).unwrap().remove(0));
                Vec::from_iter(with.iter().zip(&without).map(|(a, b)| (widen(a) - widen(b)) / size))
            }));
            assert!(offsets.iter().flatten().all(|offset| offset.norm() < 0.04));
            assert!(
                offsets.array_windows().all(|[a, b]| a.iter().zip(b).all(|(a, b)| (a - b).norm() < 0.003))
            );
        }

        sculpts[0] = sculpted(&scene, "pose0", &[(arm, turn([0.0, 0.0, 60.0]))], vertex, Vec3::z());
        correctives::add(&mut scene, &sculpts[..1]).unwrap();
        correctives::remove(&mut scene, &sculpts.remove(1).name).unwrap();
        assert_hit(&scene, &sculpts);
        assert_eq!(scene.meshes[0].shapes.len(), bare.meshes[0].shapes.len() + 5);
    }
}

#[test]
fn a_mirrored_corrective_is_the_mirror_image() {
    let Some((mut scene, [left, right], vertex)) = kenney(Method::Linear) else { return };
    let sculpt =
        sculpted(&scene, "up_L", &[(left, turn([20.0, 30.0, 60.0]))], vertex, Vec3::new(1.0, 1.0, 0.5));
    correctives::add(&mut scene, std::slice::from_ref(&sculpt)).unwrap();
    correctives::mirror(&mut scene, "up_L", "up_R", 0).unwrap();
    assert_hit(&scene, std::slice::from_ref(&sculpt));
    let mirrored = correctives::sculpts(&scene).unwrap().remove(1);
    assert_eq!(mirrored.turns[0].0, right);

    // The stored pose is not symmetrical, so both are compared from the bind pose.
    let skeleton = Skeleton::new(&scene.nodes).unwrap();
    let mut bound = vec![None; scene.nodes.len()];
    scene.meshes[0]
        .skin()
        .unwrap()
        .joints
        .iter()
        .for_each(|joint| bound[joint.node] = joint.inverse_bind.inverse());
    let [ours, theirs] = [&sculpt, &mirrored].map(|Corrective { turns, .. }| {
        let (node, turn) = turns[0];
        let (parent, mut local) = (scene.nodes[node].parent.unwrap(), scene.nodes[node].transform);
        scene.nodes[node].turn(&mut local, &turn);
        let posed = bound[parent].unwrap() * skeleton.local_matrix(node, &local);
        rotation_vector(&(posed.orientation() * bound[node].unwrap().orientation().inverse()))
    });
    assert!((theirs - Vec3::new(ours.x, -ours.y, -ours.z)).norm() < 1e-4);

    let (points, [.., ours, theirs]) = (&scene.meshes[0].points, &scene.meshes[0].shapes[..]) else {
        panic!("no shapes")
    };
    let moved =
        |shape: &Shape, sign: f64| {
            let (target, flip) = (&shape.targets[0], Vec3::new(sign, 1.0, 1.0));
            let ends = target.vertices.iter().zip(&target.point_deltas);
            Vec::from_iter(ends.map(|(&vertex, delta)| {
                (widen(&points[vertex as usize]) + widen(delta)).component_mul(&flip)
            }))
        };
    let (ours, theirs, size) =
        (moved(ours, -1.0), moved(theirs, 1.0), Bounds::of(points.iter().map(widen)).diagonal());
    assert!(ours.len() > 5 && ours.iter().all(|a| theirs.iter().any(|b| (a - b).norm() < 2e-4 * size)));
}

/// A mushed limb, with correctives on one joint and on both, so that two interpolators overlap.
fn limb() -> (Scene, Vec<Corrective>) {
    let (mut scene, mut sculpts) = (generate::limb(16, 0.3, Method::DualQuaternion), Vec::new());
    scene.meshes[0].mush = Some(Mush::default());
    let (bent, lifted) = ((1, turn([70.0, 0.0, 0.0])), (0, turn([0.0, 0.0, 60.0])));
    for (name, turns, push) in [
        ("bent", &[bent][..], Vec3::x()),
        ("both", &[lifted, bent], Vec3::z()),
        ("lifted", &[lifted], Vec3::y()),
    ] {
        sculpts.push(sculpted(&scene, name, turns, 200, push));
        correctives::add(&mut scene, &sculpts[sculpts.len() - 1..]).unwrap();
        assert_hit(&scene, &sculpts);
    }
    (scene, sculpts)
}

#[test]
fn sculpts_stay_hit_through_mush_overlapping_interpolators_helpers_and_removal() {
    let (mut scene, mut sculpts) = limb();
    let joints = vec![Offset { node: 1, translation: Vec3::z() * 0.05, ..Offset::default() }];
    let helper = |scene: &mut Scene| {
        scene.drivers.drives.push(Drive { weight: "bent".into(), joints, outputs: Vec::new() });
        Ok(())
    };
    correctives::keeping(&mut scene, helper).unwrap();
    assert_hit(&scene, &sculpts);

    scene.meshes[0].shapes.push(Shape::from_dense("smile", &[], &[]));
    let (target, times) = (Target::Shapes { mesh: 0, first: 0, count: 4 }, Times::Frames(1));
    let channels =
        vec![Channel { target, interpolation: Interpolation::Step, times, values: vec![1.0, 2.0, 3.0, 4.0] }];
    scene.clips.push(Clip { channels, ..Clip::default() });
    correctives::remove(&mut scene, &sculpts.remove(0).name).unwrap();
    assert_hit(&scene, &sculpts);
    assert!(scene.drivers.drives.is_empty());
    assert_eq!(scene.clips[0].channels[0].values, [2.0, 3.0, 4.0]);
}

#[test]
fn sculpts_can_be_read_and_set_anew_on_another_skin() {
    let (scene, sculpts) = limb();
    for mut other in [generate::limb(16, 0.5, Method::Linear), scene.clone()] {
        correctives::set_all(&mut other, &correctives::sculpts(&scene).unwrap()).unwrap();
        assert_hit(&other, &sculpts);
    }
}

#[test]
fn a_refused_corrective_changes_nothing() {
    let (mut scene, sculpts) = limb();
    scene.meshes[0].shapes.push(Shape::from_dense("smile", &[], &[]));
    let (before, named) =
        (scene.clone(), |name: &str| Corrective { name: name.into(), ..sculpts[0].clone() });
    for (corrective, phrase) in [
        (named("again"), "from that of pose \"bent\""),
        (named("smile"), "a shape or a slider has that name"),
        (Corrective { meshes: vec![(0, vec![[0.0; 3]])], ..named("bent") }, "vertices: found 1"),
        (
            Corrective {
                measure: Measure::Twist,
                ..sculpted(&scene, "twin", &sculpts[0].turns, 9, Vec3::x())
            },
            "cannot be told from",
        ),
    ] {
        let error = correctives::add(&mut scene, &[corrective]).unwrap_err().to_string();
        assert!(error.contains(phrase), "{error}");
        assert_eq!(scene, before);
    }
}

#[test]
fn only_what_a_corrective_moves_must_be_symmetrical_and_the_other_side_may_be_another_mesh() {
    let Some((whole, [left, _], vertex)) = kenney(Method::Linear) else { return };
    let mirrored = |mut scene: Scene| {
        let sculpt = sculpted(&whole, "up_L", &[(left, turn([20.0, 30.0, 60.0]))], vertex, Vec3::x());
        let [before, mut points] =
            [&whole, &scene].map(|own| posed_points(own, &sculpt.turns).unwrap().remove(0));
        for ((point, from), to) in points.iter_mut().zip(&before).zip(&sculpt.meshes[0].1) {
            *point = (widen(point) + widen(to) - widen(from)).cast().into();
        }
        correctives::add(&mut scene, &[Corrective { meshes: vec![(0, points)], ..sculpt }]).unwrap();
        correctives::mirror(&mut scene, "up_L", "up_R", 0).map(|()| scene)
    };
    let deltas = |scene: &Scene, mesh: usize| {
        let (mesh, mut dense) = (&scene.meshes[mesh], vec![[0.0; 3]; whole.meshes[0].points.len()]);
        let target = &mesh.shapes.iter().find(|shape| shape.name == "up_R").unwrap().targets[0];
        target.vertices.iter().zip(&target.point_deltas).for_each(|(&at, delta)| dense[at as usize] = *delta);
        dense
    };
    let (expected, points) = (deltas(&mirrored(whole.clone()).unwrap(), 0), &whole.meshes[0].points);
    let (tolerance, side) = (1e-5 * Bounds::of(points.iter().map(widen)).diagonal(), points[vertex][0]);
    assert!(expected.iter().any(|delta| widen(delta).norm() > 100.0 * tolerance));

    let mut lopsided = whole.clone();
    let tip = (0..points.len()).max_by(|&a, &b| points[a][0].total_cmp(&points[b][0])).unwrap();
    lopsided.meshes[0].points[tip][0] *= 1.2;
    assert_points(&deltas(&mirrored(lopsided).unwrap(), 0), &expected, tolerance, "lopsided");

    let mut halves = whole.clone();
    halves.meshes[0]
        .points
        .iter_mut()
        .filter(|point| point[0] * side < 0.0)
        .for_each(|point| point[0] *= 30.0);
    assert!(mirrored(halves.clone()).unwrap_err().to_string().contains("no vertex lies at its mirror image"));
    halves.meshes.push(whole.meshes[0].clone());
    assert_points(&deltas(&mirrored(halves).unwrap(), 1), &expected, tolerance, "halves");
}

#[test]
fn sculpts_are_hit_through_mush_on_a_coarse_mesh() {
    let Some((mut scene, [arm, _], vertex)) = kenney(Method::Linear) else { return };
    scene.meshes[0].mush = Some(Mush::default());
    let sculpt = sculpted(&scene, "down", &[(arm, turn(SHOULDER[2]))], vertex, Vec3::z());
    correctives::add(&mut scene, std::slice::from_ref(&sculpt)).unwrap();
    assert_hit(&scene, &[sculpt]);
}
