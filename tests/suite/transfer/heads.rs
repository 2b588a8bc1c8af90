//! The ICT face on other heads. Its mesh is in centimetres.

use std::ops::Range;

use myoform_core::math::{Quat, Vec3, widen};
use myoform_core::scene::{Mesh, Scene};
use myoform_tools::transfer::{Method, Options, transfer};

use super::{MAKEHUMAN, alone, carried, deltas, farthest, moved, piece, real, refusal, shaped};

const ICT: &str = "data/faces/ict_face.glb";
const BLINKS: [&str; 2] = ["eyeBlink_L", "eyeBlink_R"];
/// Where the upper and the lower lids meet, and the lips.
const LIDS: [[usize; 2]; 4] = [[1542, 1511], [1537, 1518], [3751, 3732], [3756, 3725]];
const LIPS: [usize; 2] = [5533, 5517];
const LOWER_TEETH: Range<usize> = 19247..21451;
const LASHES: Range<usize> = 25351..26719;

/// The height of the gap that a blink leaves, in percent of the open eye's.
fn gap(mesh: &Mesh, [upper, lower]: [usize; 2]) -> f64 {
    let shut = shaped(mesh, &BLINKS);
    100.0 * (shut[upper] - shut[lower]).y / f64::from(mesh.points[upper][1] - mesh.points[lower][1])
}

/// With each eye 40% larger about its centre, fading out over `reach`.
fn wide_eyed(mesh: &Mesh, centre: Vec3, reach: [f64; 2]) -> Mesh {
    moved(mesh, |point| {
        let offset = point - Vec3::new(centre.x.copysign(point.x), centre.y, centre.z);
        let near = ((reach[1] - offset.norm()) / (reach[1] - reach[0])).clamp(0.0, 1.0);
        point + offset * 0.4 * near * near * (3.0 - 2.0 * near) * (point.x / centre.x * 4.0).abs().min(1.0)
    })
}

/// The most that a distance among some vertices changes in a shape.
fn distortion(mesh: &Mesh, shape: &str, vertices: impl Iterator<Item = usize> + Clone) -> f64 {
    let (rest, now) = (shaped(mesh, &[]), shaped(mesh, &[shape]));
    let pairs = vertices.clone().flat_map(|a| vertices.clone().map(move |b| (a, b)));
    pairs.map(|(a, b)| ((rest[a] - rest[b]).norm() - (now[a] - now[b]).norm()).abs()).fold(0.0, f64::max)
}

#[test]
fn a_face_comes_back_from_itself_and_from_a_scaled_and_turned_copy() {
    let Some(source) = real(ICT) else { return };
    let (own, turn) = (&source.meshes[0], Quat::from_euler_angles(0.4, 2.0, -1.0));
    let copy = alone(moved(own, |point| turn * point * 7.0 + Vec3::new(3.0, 40.0, -9.0)));
    for (target, scale, turn) in [(&source, 1.0, Quat::identity()), (&copy, 7.0, turn)] {
        let mesh = carried(&source, target).0.meshes.remove(0);
        assert_eq!((mesh.shapes.len(), &mesh.points), (57, &target.meshes[0].points));
        for name in own.shapes.iter().map(|shape| shape.name.as_str()) {
            let expected: Vec<_> = deltas(own, &[name]).iter().map(|delta| turn * delta * scale).collect();
            assert!(farthest(&deltas(&mesh, &[name]), &expected) < 1e-4 * scale, "{name}");
        }
    }
}

#[test]
fn another_identity_keeps_contacts_rigid_parts_and_stillness_even_with_larger_eyes() {
    let Some((source, other)) = real(ICT).zip(real("data/faces/ict_identity_000.obj")) else { return };
    let (own, wide) = (&source.meshes[0], wide_eyed(&other.meshes[0], Vec3::new(3.05, 3.5, 8.2), [1.9, 3.6]));
    let copied = Mesh { shapes: own.shapes.clone(), ..wide.clone() };
    assert!(gap(&copied, LIDS[0]) > gap(own, LIDS[0]) + 20.0, "copying the deltas must not be enough");
    for target in [other.clone(), alone(wide)] {
        let (scene, report) = carried(&source, &target);
        let mesh = &scene.meshes[0];
        assert_eq!(
            (report.method, &mesh.uvs, scene.metres_per_unit),
            (Method::Vertices, &target.meshes[0].uvs, None)
        );
        LIDS.into_iter().for_each(|lids| assert!((gap(mesh, lids) - gap(own, lids)).abs() < 1.0, "{lids:?}"));
        for names in [&["mouthSmile_L", "mouthSmile_R"][..], &["mouthLeft"], &["jawOpen", "mouthClose"]] {
            let [before, after] =
                [own, mesh].map(|mesh| shaped(mesh, names)).map(|at| (at[LIPS[0]] - at[LIPS[1]]).y);
            assert!((before - after).abs() < 0.05, "{names:?}: {before} and {after}");
        }
        let teeth = || LOWER_TEETH.step_by(23);
        assert!(deltas(mesh, &["jawOpen"])[LOWER_TEETH.start].norm() > 0.5);
        assert!(distortion(mesh, "jawOpen", teeth()) < distortion(own, "jawOpen", teeth()) + 0.002);
        for (before, after) in own.shapes.iter().zip(&mesh.shapes) {
            let moves = deltas(own, &[&before.name]);
            assert!(
                after.targets[0].vertices.iter().all(|&vertex| moves[vertex as usize] != Vec3::zeros()),
                "{}",
                before.name
            );
        }
    }
}

/// The area between the lids that a blink leaves, seen along z, in percent of the open eye's.
fn slit(mesh: &Mesh, is_skin: &dyn Fn(usize) -> bool, centre: Vec3, radius: f64) -> f64 {
    let [open, shut] = [&[][..], &BLINKS].map(|names| {
        let points = shaped(mesh, names);
        let is_lid = |face: &&[u32]| {
            let near = |&vertex: &u32| (is_skin(vertex as usize), points[vertex as usize] - centre);
            face.iter()
                .map(near)
                .all(|(is_skin, at)| is_skin && at.z > 0.1 * radius && at.norm() < 2.0 * radius)
        };
        let lids = mesh.faces.corners.chunks(3).filter(is_lid);
        let lids: Vec<_> =
            lids.map(|face| [0, 1, 2].map(|at| (points[face[at] as usize] - centre).xy() / radius)).collect();
        let rays = (-6..=6).flat_map(|x| {
            (-100..=100).map(move |y| Vec3::new(f64::from(x) / 10.0, f64::from(y) / 200.0, 0.0).xy())
        });
        let misses = rays.filter(|ray| {
            lids.iter().all(|corners| {
                let sides =
                    [0, 1, 2].map(|at| (corners[at] - ray).perp(&(corners[(at + 1) % 3] - ray)) > 0.0);
                sides.contains(&true) && sides.contains(&false)
            })
        });
        misses.count() as f64
    });
    assert!(open > 500.0, "the eye must be open at rest");
    100.0 * shut / open
}

/// MakeHuman's own jaw says which lip a vertex is on.
fn check_makehuman(mesh: &Mesh, body: &Mesh, former: &[usize], ict: &Mesh, unit: f64) {
    let place = |vertex: usize| former.iter().position(|&own| own == vertex).unwrap();
    // Its lids meet at no particular vertices, so both faces are measured by what shows of the eye from the front.
    let mean = |vertices: Range<usize>| {
        vertices.clone().map(|vertex| widen(&mesh.points[place(vertex)])).sum::<Vec3>()
            / vertices.len() as f64
    };
    for (eyeball, side) in [(13606..13678, 1.0), (13678..13750, -1.0)] {
        let (centre, radius) = (
            mean(eyeball.clone()),
            eyeball
                .clone()
                .map(|vertex| (widen(&mesh.points[place(vertex)]) - mean(eyeball.clone())).norm())
                .fold(0.0, f64::max),
        );
        let ours = slit(mesh, &|vertex| former[vertex] < 13380, centre, radius);
        let theirs = slit(ict, &|vertex| vertex < 14062, Vec3::new(3.2 * side, 3.5, 8.2), 1.5);
        println!("a blink leaves {ours:.1}% of the eye, and {theirs:.1}% on the source");
        assert!(ours < theirs + 5.0, "{ours} and {theirs}");
    }
    // Lids that pass through each other would show no eye either.
    for lids in [[6785, 6828], [6784, 6825], [1, 44], [0, 41]] {
        assert!(gap(mesh, lids.map(place)) > -5.0, "{lids:?}: {}", gap(mesh, lids.map(place)));
    }

    let (theirs, ours) = (deltas(body, &["jawOpen"]), deltas(mesh, &["jawOpen"]));
    let is_lip = |&vertex: &usize| {
        let point = widen(&body.points[vertex]);
        vertex < 13380 && point.x.abs() < 0.012 && (point.y - 1.4775).abs() < 0.006 && point.z > 0.147
    };
    let lips: Vec<_> = (0..body.points.len()).filter(is_lip).collect();
    assert!(lips.len() > 50);
    for vertex in lips {
        let drop = -ours[place(vertex)].y / unit;
        assert!(
            if theirs[vertex].y < -0.012 { drop > 0.02 } else { drop < 0.008 },
            "vertex {vertex} drops by {drop}"
        );
    }
    let (eye, lower_teeth, upper_teeth) = (13606..13678, 13750..13818, 13818..13886);
    for shape in &mesh.shapes {
        for part in [&eye, &lower_teeth, &upper_teeth] {
            assert!(
                distortion(mesh, &shape.name, part.clone().step_by(9).map(place)) < 1e-5 * unit,
                "{}",
                shape.name
            );
        }
    }
    assert!(
        ours[place(lower_teeth.start)].norm() > 0.01 * unit
            && ours[place(upper_teeth.start)].norm() < 1e-4 * unit
    );
}

fn makehuman_head(body: &Scene) -> (Mesh, Vec<usize>) {
    piece(&body.meshes[0], |vertex| body.meshes[0].points[vertex][1] > 1.41)
}

#[test]
fn the_face_goes_unaided_to_makehumans_head_when_roughly_aligned_also_with_larger_eyes() {
    let Some((source, body)) = real(ICT).zip(real(MAKEHUMAN)) else { return };
    let ((head, former), turn) = (makehuman_head(&body), Quat::from_euler_angles(0.08, -0.1, 0.0));
    for head in [wide_eyed(&head, Vec3::new(0.031, 1.545, 0.125), [0.019, 0.036]), head] {
        let near = moved(&head, |point| turn * (point - Vec3::new(0.008, 1.5, 0.05)) * 1.1);
        let (scene, report) = carried(&source, &alone(near));
        assert_eq!((report.method, &report.notes[..]), (Method::Fit, &[][..]));
        check_makehuman(&scene.meshes[0], &body.meshes[0], &former, &source.meshes[0], 1.1);
    }
}

#[test]
fn the_features_find_their_own_on_a_head_that_stands_higher_or_lower() {
    let Some((source, body)) = real(ICT).zip(real(MAKEHUMAN)) else { return };
    let (head, former) = makehuman_head(&body);
    for rise in [-0.06, -0.04, 0.04, 0.06] {
        let (scene, _) =
            carried(&source, &alone(moved(&head, |point| point - Vec3::new(0.0, 1.51 - rise, 0.05))));
        check_makehuman(&scene.meshes[0], &body.meshes[0], &former, &source.meshes[0], 1.0);
    }
}

#[test]
fn a_head_of_quite_other_proportions_asks_for_landmarks() {
    let Some((source, body)) = real(ICT).zip(real(MAKEHUMAN)) else { return };
    let asks = |stretch: Vec3| {
        let placed = |point: Vec3| (point - Vec3::new(0.0, 1.51, 0.05)).component_mul(&stretch);
        let (_, report) = carried(&source, &alone(moved(&makehuman_head(&body).0, placed)));
        report.warnings.iter().any(|warning| warning.contains("give landmarks"))
    };
    assert!(asks(Vec3::new(1.4, 0.8, 0.8)) && !asks(Vec3::repeat(1.0)));
}

#[test]
fn the_face_is_found_on_a_whole_body_which_keeps_its_own_rig() {
    let Some((source, body)) = real(ICT).zip(real(MAKEHUMAN)) else { return };
    let (scene, report) = carried(&source, &body);
    let (mesh, own) = (&scene.meshes[0], &body.meshes[0]);
    assert!(report.notes[0].contains("not aligned"), "{report:?}");
    assert_eq!((&scene.nodes, &mesh.attachment, &scene.clips), (&body.nodes, &own.attachment, &body.clips));
    assert_eq!(deltas(mesh, &["tongueOut"]), deltas(own, &["tongueOut"]));
    assert!(
        deltas(mesh, &["jawOpen"])
            .iter()
            .zip(&mesh.points)
            .all(|(delta, at)| at[1] > 1.25 || delta.norm() == 0.0)
    );
}

#[test]
fn a_head_that_is_not_aligned_needs_landmarks() {
    let Some((source, body)) = real(ICT).zip(real(MAKEHUMAN)) else { return };
    let ((head, former), turn) = (makehuman_head(&body), Quat::from_euler_angles(1.0, 2.0, 0.5));
    let target = alone(moved(&head, |point| turn * point * 37.0));
    assert!(refusal(&source, &target, &Options::default()).contains("give landmarks"));

    let nearest = |to: [f64; 3]| {
        let distance = |&vertex: &usize| (widen(&head.points[vertex]) - Vec3::from(to)).norm();
        (0..head.points.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap()
    };
    // The outer corners of the eyes, the tip of the nose and the chin.
    let marks = [
        (1507, [-0.044, 1.545, 0.135]),
        (3721, [0.044, 1.545, 0.135]),
        (4857, [0.0, 1.51, 0.17]),
        (966, [0.0, 1.437, 0.148]),
    ];
    let options =
        Options { landmarks: marks.map(|(own, at)| [own, nearest(at)]).into(), ..Options::default() };
    let mut mesh = transfer(&source, &target, &options, &mut |_| {}).unwrap().0.meshes.remove(0);
    let back = |vector: &mut [f32; 3]| *vector = (turn.inverse() * widen(vector)).cast().into();
    mesh.points
        .iter_mut()
        .chain(mesh.shapes.iter_mut().flat_map(|shape| &mut shape.targets[0].point_deltas))
        .for_each(back);
    check_makehuman(&mesh, &body.meshes[0], &former, &source.meshes[0], 37.0);
}

#[test]
fn lashes_follow_the_lids_of_a_face_that_has_none() {
    let Some(mut source) = real(ICT) else { return };
    let whole = source.meshes[0].clone();
    let ((mut skin, kept), (lashes, former)) =
        (piece(&whole, |vertex| vertex < 24591), piece(&whole, |vertex| LASHES.contains(&vertex)));
    let (blink, pick) = (deltas(&whole, &BLINKS), |all: &[Vec3], some: &[usize]| {
        Vec::from_iter(some.iter().map(|&at| all[at]))
    });
    let dense: Vec<[f32; 3]> = pick(&blink, &kept).iter().map(|delta| delta.cast().into()).collect();
    skin.shapes.push(myoform_core::shapes::Shape::from_dense("blink", &dense, &[]));
    source.meshes[0] = Mesh { attachment: whole.attachment.clone(), ..skin };
    let (scene, report) = carried(&source, &alone(lashes));
    assert_eq!(report.method, Method::Follow);
    let (found, sculpted) = (deltas(&scene.meshes[0], &["blink"]), pick(&blink, &former));
    let lids: Vec<_> = whole.points[..14062]
        .iter()
        .map(widen)
        .filter(|point| point.z > 8.0 && (point.y - 3.5).abs() < 1.5)
        .collect();
    let (mut roots, mut drops) = (0, Vec::new());
    for ((found, sculpted), point) in found.iter().zip(&sculpted).zip(&scene.meshes[0].points) {
        if lids.iter().any(|lid| (lid - widen(point)).norm() < 0.02) {
            roots += 1;
            assert!((found - sculpted).norm() < 0.03, "{point:?}");
        }
        drops.extend((sculpted.y < -1.0).then_some(-found.y));
    }
    assert!(roots > 50, "{roots}");
    // The sculptor swung the upper lashes' tips further than the lid turns, but they must come down with it.
    assert!(drops.iter().sum::<f64>() > 0.6 * drops.len() as f64, "{drops:?}");
}

#[test]
fn what_is_no_head_is_refused() {
    let Some(source) = real(ICT) else { return };
    let limb = myoform_tests::generate::limb(40, 0.1, Default::default()).meshes.remove(0);
    let ball = moved(&limb, |point| Vec3::new(point.x * 5.0, point.y, point.z * 5.0).normalize() * 0.11);
    assert!(refusal(&source, &alone(ball), &Options::default()).contains("not shaped like it"));
    assert!(
        refusal(&source, &alone(moved(&limb, |point| point.add_scalar(500.0))), &Options::default())
            .contains("does not correspond")
    );
}
