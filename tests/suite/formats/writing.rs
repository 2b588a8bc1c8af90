use std::io;
use std::panic::catch_unwind;
use std::path::Path;

use fastrand::Rng;
use myoform_core::ik::{Handle, Joint, Limits, Method, Obstacle, Setup, Sphere};
use myoform_core::mesh::Uvs;
use myoform_core::rig::MeshOutput;
use myoform_core::scene::Mesh;
use myoform_core::skeleton::{Node, RotateOrder};
use myoform_formats::{load_ik_setup, write_atomically, write_ik_setup, write_obj};
use myoform_tests::data::{assert_points, entries};
use myoform_tests::exercise::folder;
use myoform_tests::generate;
use myoform_tests::random::{between, rotation, vector};

use super::{assert_refused, clean, read};

/// Any finite number, subnormal and huge ones included.
fn any_number(rng: &mut Rng) -> f32 {
    Some(f32::from_bits(rng.u32(..))).filter(|number| number.is_finite()).unwrap_or(-0.0)
}

fn any_mesh(rng: &mut Rng, has_uvs: bool, has_normals: bool) -> Mesh {
    let count = rng.u32(3..12);
    let mut mesh = Mesh {
        name: (0..rng.usize(..8))
            .map(|_| rng.choice(['v', ' ', '1', '#', '\\', '\n', '\r', '腕']).unwrap())
            .collect(),
        points: (0..count).map(|_| [(); 3].map(|()| any_number(rng))).collect(),
        normals: generate::normals(rng, if has_normals { count as usize } else { 0 }),
        ..Mesh::default()
    };
    mesh.faces.push(0..count);
    for _ in 0..rng.usize(..5) {
        mesh.faces.push((0..rng.usize(3..7)).map(|_| rng.u32(..count)));
    }
    mesh.uvs = has_uvs.then(|| Uvs {
        values: (0..5).map(|_| [(); 2].map(|()| any_number(rng))).collect(),
        corners: mesh.faces.corners.iter().map(|_| rng.u32(..5)).collect(),
    });
    mesh
}

/// The bits of the point and the UV at each corner.
fn corners(mesh: &Mesh) -> Vec<([u32; 3], Option<[u32; 2]>)> {
    let uv = |corner: usize| {
        mesh.uvs.as_ref().map(|uvs| uvs.values[uvs.corners[corner] as usize].map(f32::to_bits))
    };
    let corners = mesh.faces.corners.iter().enumerate();
    corners.map(|(corner, &vertex)| (mesh.points[vertex as usize].map(f32::to_bits), uv(corner))).collect()
}

#[test]
fn any_meshes_read_back_from_obj() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..500 {
        let (has_uvs, has_normals) = (rng.bool(), rng.bool());
        let meshes: Vec<_> = (0..rng.usize(1..4)).map(|_| any_mesh(rng, has_uvs, has_normals)).collect();
        let output = |mesh: &Mesh| MeshOutput {
            points: mesh.points.clone(),
            normals: mesh.normals.clone(),
            tangents: Vec::new(),
        };
        let mut bytes = Vec::new();
        write_obj(&mut bytes, &meshes, &meshes.iter().map(output).collect::<Vec<_>>(), &[]).unwrap();

        let joined = &clean(read("a.obj", bytes)).meshes[0];
        assert!(joined.points.iter().eq(meshes.iter().flat_map(|mesh| &mesh.points)));
        assert!(joined.faces.sizes.iter().eq(meshes.iter().flat_map(|mesh| &mesh.faces.sizes)));
        assert!(corners(joined).into_iter().eq(meshes.iter().flat_map(corners)));
        let normals: Vec<_> = meshes.into_iter().flat_map(|mesh| mesh.normals).collect();
        assert_points(&joined.normals, &normals, 1e-6, "normals");
    }
}

fn any_setup(rng: &mut Rng, node_count: usize) -> Setup {
    let node = |rng: &mut Rng| rng.usize(..node_count);
    let range = |rng: &mut Rng| [between(rng, -3.0, 0.0), between(rng, 0.0, 3.0)];
    let size = |rng: &mut Rng| between(rng, 0.01, 1.0);
    let joint = |rng: &mut Rng| {
        let ([x, y, z], order) =
            ([(); 3].map(|()| rng.bool().then(|| range(rng))), rng.choice(RotateOrder::ALL).unwrap());
        let cone = Limits::SwingTwist { twist: range(rng), swing_y: range(rng), swing_z: range(rng) };
        Joint {
            rest: rotation(rng, 180.0),
            axes: rotation(rng, 180.0),
            stiffness: rng.bool().then(|| [(); 3].map(|()| size(rng))),
            locked: [(); 3].map(|()| rng.bool()),
            guessed: rng.bool(),
            pre_bend: vector(rng, 1.0).into(),
            ..Joint::new(
                node(rng),
                rng.choice([Limits::Free, Limits::Euler { order, x, y, z }, cone]).unwrap(),
            )
        }
    };
    let handle = |rng: &mut Rng| Handle {
        node: node(rng),
        offset: vector(rng, 100.0),
        limb: rng.bool().then(|| [node(rng), node(rng)]),
        soft: size(rng),
        stretch: size(rng),
    };
    let obstacle = |rng: &mut Rng| match (rng.u8(..3), vector(rng, 9.0), size(rng)) {
        (0, up, height) => Obstacle::Floor { up, height },
        (1, centre, radius) => Obstacle::Sphere { centre, radius },
        (_, from, radius) => Obstacle::Capsule { from, to: vector(rng, 9.0), radius },
    };
    let sphere = |rng: &mut Rng| Sphere {
        node: node(rng),
        offset: vector(rng, 0.01),
        radius: size(rng),
        ignores: some(rng, node),
    };
    use Method::{Constrained, Kernel, PseudoInverse, Tikhonov, TwoBone};
    Setup {
        method: rng.choice([Constrained, Kernel, PseudoInverse, Tikhonov, TwoBone]).unwrap(),
        damping: size(rng),
        floating_root: rng.bool(),
        handles: some(rng, handle),
        joints: some(rng, joint),
        spheres: some(rng, sphere),
        guessed_spheres: rng.bool(),
        excluded_pairs: some(rng, |rng| [node(rng), node(rng)]),
        obstacles: some(rng, obstacle),
    }
}

fn some<T>(rng: &mut Rng, make: impl Fn(&mut Rng) -> T) -> Vec<T> {
    (0..rng.usize(..4)).map(|_| make(rng)).collect()
}

/// Equal in every field, with numbers to about seven digits.
fn is_near(a: &Setup, b: &Setup) -> bool {
    let [a, b] = [a, b].map(|setup| format!("{setup:?}"));
    let [a, b] = [&a, &b].map(|text| text.split([' ', ',', '[', ']', '(', ')']).collect::<Vec<_>>());
    let is_same = |(a, b): (&&str, &&str)| match a.parse::<f64>().ok().zip(b.parse::<f64>().ok()) {
        Some((a, b)) => (a - b).abs() <= 2e-6 * a.abs(),
        None => a == b,
    };
    a.len() == b.len() && a.iter().zip(&b).all(is_same)
}

#[test]
fn any_ik_set_up_reads_back() {
    let rng = &mut Rng::with_seed(2);
    let nodes =
        ["hip", "", "twin", "twin", "0", "\"腕\\\n"].map(|name| Node::joint(name, None, Default::default()));
    for _ in 0..500 {
        let setup = any_setup(rng, nodes.len());
        let mut bytes = Vec::new();
        write_ik_setup(&mut bytes, &setup, &nodes).unwrap();
        let copy = clean(load_ik_setup(Path::new("a.json"), &folder("a.json", bytes), &nodes));
        assert!(is_near(&setup, &copy), "{setup:?} became {copy:?}");
    }
}

#[test]
fn a_full_disk_or_an_interruption_leaves_the_old_file_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.obj");
    write_atomically(&path, |file| file.write_all(b"old")).unwrap();
    let write_then = |end: fn() -> io::Result<()>| {
        write_atomically(&path, |file| {
            file.write_all(&[b'x'; 1 << 20])?;
            // This is also what a process that is killed here leaves.
            assert_eq!(std::fs::read(&path)?, b"old");
            end()
        })
    };
    assert_refused(
        write_then(|| Err(io::ErrorKind::StorageFull.into())),
        &["out.obj: cannot be written", "space"],
    );
    assert!(catch_unwind(|| write_then(|| panic!("interrupted"))).is_err());
    assert_eq!((std::fs::read(&path).unwrap(), entries(folder.path())), (b"old".into(), vec![path.clone()]));
    write_then(|| Ok(())).unwrap();
    assert_eq!(path.metadata().unwrap().len(), 1 << 20);
}

#[cfg(unix)]
#[test]
fn a_link_and_the_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    std::fs::write(&file, "old").unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    write_atomically(&link, |file| file.write_all(b"new")).unwrap();
    assert!(link.is_symlink());
    assert_eq!(std::fs::read(&file).unwrap(), b"new");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_dangling_link_a_hard_link_the_owner_and_a_read_only_file_are_respected() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [file, link, twin] = ["file", "link", "twin"].map(|name| folder.path().join(name));
    let write = |path: &Path, text: &str| write_atomically(path, |file| file.write_all(text.as_bytes()));
    symlink("file", &link).unwrap();
    write(&link, "first").unwrap();
    assert!(link.is_symlink() && file.is_file());
    // Only the superuser can give a file away. For anyone else the owner is checked all the same.
    let _ = chown(&file, Some(1234), Some(4321));
    let owner = || file.metadata().map(|file| (file.uid(), file.gid())).unwrap();
    let before = owner();
    write(&file, "second").unwrap();
    assert_eq!(owner(), before);
    std::fs::hard_link(&file, &twin).unwrap();
    for text in ["a longer text", "short"] {
        write(&file, text).unwrap();
        assert_eq!(std::fs::read_to_string(&twin).unwrap(), text);
    }
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o444)).unwrap();
    assert_refused(write(&file, "last"), &["read-only"]);
    assert_eq!(entries(folder.path()), [file, link, twin]);
}
