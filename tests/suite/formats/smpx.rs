//! `.smpx`. The fixtures came from Blur's exporter, and `smpx_expected.json` is what Alembic reads in them.

use myoform_core::scene::{FalloffMap, Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_formats::write_smpx;
use myoform_tests::data::{assert_points, json, parse, repository};

use super::{assert_refused, clean, read};

const FIXTURES: [&str; 3] = ["unsplit", "split", "repeats"];

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(repository(&format!("tests/data/formats/{name}.smpx"))).unwrap()
}

fn written(scene: &Scene, mesh: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write_smpx(&mut bytes, scene, mesh).map(|()| bytes)
}

fn sculpt(mesh: &Mesh, shape: &Shape) -> Vec<[f32; 3]> {
    let (mut points, target) = (mesh.points.clone(), &shape.targets[0]);
    for (&vertex, delta) in target.vertices.iter().zip(&target.point_deltas) {
        (0..3).for_each(|axis| points[vertex as usize][axis] += delta[axis]);
    }
    points
}

fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    [&bytes[..at], new, &bytes[at + new.len()..]].concat()
}

#[test]
fn fixtures_read_as_alembic_reads_them_and_so_do_their_copies() {
    let all = json(repository("tests/data/formats/smpx_expected.json"));
    for name in FIXTURES {
        let expected = &all[name];
        let definition = clean(read("a.json", expected["definition"].to_string())).simplex.unwrap();
        let samples: Vec<Vec<[f64; 3]>> = parse(&expected["points"]);
        let quads_reversed = |key: &str| -> Vec<u32> {
            parse::<Vec<u32>>(&expected[key]).chunks(4).flat_map(|quad| quad.iter().rev()).copied().collect()
        };
        let original = clean(read("a.smpx", bytes(name)));
        for scene in [clean(read("a.smpx", written(&original, 0).unwrap())), original] {
            assert_eq!(scene.simplex.as_ref(), Some(&definition));
            let [mesh] = &scene.meshes[..] else { panic!("{name} must have one mesh") };
            assert_eq!(mesh.faces.sizes, parse::<Vec<u32>>(&expected["faceCounts"]));
            assert_eq!(mesh.faces.corners, quads_reversed("faceIndices"));
            assert_eq!(
                mesh.uvs.as_ref().map(|uvs| uvs.values.clone()),
                parse::<Option<Vec<_>>>(&expected["uvs"])
            );
            mesh.uvs.iter().for_each(|uvs| assert_eq!(uvs.corners, quads_reversed("uvIndices")));
            assert_points(&mesh.points, &samples[0], 1e-6, name);
            assert_eq!(mesh.shapes.len(), samples.len() - 1);
            for (index, shape) in (1..).zip(&mesh.shapes) {
                assert_eq!(shape.name, definition.shapes[index].name);
                assert!(!shape.targets[0].point_deltas.contains(&[0.0; 3]));
                assert_points(&sculpt(mesh, shape), &samples[index], 1e-6, &shape.name);
            }
        }
    }
}

#[test]
fn the_chosen_mesh_is_written_with_its_falloffs_and_its_shapes_by_name() {
    let mut scene = clean(read("a.smpx", bytes("unsplit")));
    let original = scene.meshes[0].clone();
    scene.meshes[0].shapes.reverse();
    scene.meshes[0].shapes.remove(0);
    scene.meshes.insert(0, Mesh::default());
    let weights: Vec<_> = (0..original.points.len()).map(|vertex| vertex as f32 / 32.0).collect();
    let map = FalloffMap { name: "lips".into(), mesh: 0, weights };
    scene.falloff_maps = vec![FalloffMap::default(), FalloffMap { mesh: 1, ..map.clone() }];

    let found = clean(read("a.smpx", written(&scene, 1).unwrap()));
    assert_eq!(found.falloff_maps, [map]);
    let (lacking, kept) = found.meshes[0].shapes.split_last().unwrap();
    assert!(lacking.targets[0].vertices.is_empty());
    for (found, expected) in kept.iter().zip(&original.shapes) {
        assert_points(&sculpt(&original, found), &sculpt(&original, expected), 1e-6, &found.name);
    }
}

#[test]
fn what_cannot_be_written_is_named() {
    let mut scene = clean(read("a.smpx", bytes("unsplit")));
    let refusal = |scene: &Scene, mesh| written(scene, mesh).unwrap_err().to_string();
    assert!(refusal(&scene, 1).contains("no mesh 1"));
    scene.meshes[0].shapes[2].targets.push(Default::default());
    assert!(refusal(&scene, 0).contains("\"jawOpen\": it has in-betweens"));
    assert!(refusal(&Scene { simplex: None, ..scene }, 0).contains("no simplex definition"));
}

#[test]
fn a_file_of_another_kind_or_a_broken_one_is_refused_with_its_reason() {
    let whole = bytes("unsplit");
    for (bytes, words) in [
        (b"\x89HDF\r\n\x1a\n".to_vec(), "abcconvert -toOgawa"),
        (b"{}".to_vec(), "not an Alembic archive"),
        (replaced(&whole, b"Ogawa", b"Ogawa\0"), "never finished"),
        (whole[..whole.len() - 9].to_vec(), "cut short"),
        (replaced(&whole, b"simplex", b"complex"), "not a simplex rig"),
        (replaced(&whole, b".faceCounts", b".lace"), "property \".faceCounts\": it is missing"),
        (replaced(&whole, b"\"prog\": 0", b"\"prog\": 9"), "the definition, sliders[0].prog"),
        (replaced(&whole, br#""Rest_Face", "color""#, br#""a"},{"name":"b","c""#), "8 samples"),
    ] {
        assert_refused(read("a.smpx", bytes), &["a.smpx: ", words]);
    }
}

#[test]
fn shared_samples_cannot_describe_gigabytes() {
    // Two samples are stored, and the header then claims that the second lasts.
    const SHAPES: usize = 5000;
    let mut scene = clean(read("a.smpx", bytes("unsplit")));
    let moved = vec![[1.0; 3]; 2000];
    let definition = scene.simplex.as_mut().unwrap();
    let shapes = vec![Shape::from_dense(&definition.shapes[1].name, &moved, &[])];
    scene.meshes[0] = Mesh { points: moved, shapes, ..Mesh::default() };
    let filler = format!("\"shapes\":[{}{{\"name\":\"\"}}]", "{\"name\":\"\"},".repeat(SHAPES - 1));
    definition.editor.insert("room".into(), " ".repeat(filler.len() - "\"room\": \"\"".len()).into());
    let file = replaced(&written(&scene, 0).unwrap(), b"\"room\"", filler.as_bytes());

    // The metadata of P gives up room for the range of samples that change.
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let old = [words(&[0x0FF0_34AA, 8, 1]), b"P".into()].concat();
    let new = [words(&[0x0FF0_36AA, SHAPES as u32, 1, 1, 1]), b"P".into(), words(&[25])].concat();
    assert_refused(read("a.smpx", replaced(&file, &old, &new)), &["would pass the limit"]);
}

#[test]
fn samples_have_the_digests_that_alembics_library_gives_them() {
    let (theirs, scene) = (bytes("unsplit"), clean(read("a.smpx", bytes("unsplit"))));
    let points = Vec::from_iter(scene.meshes[0].points.as_flattened().iter().flat_map(|x| x.to_le_bytes()));
    let digest = |file: &[u8]| {
        let at = file.windows(points.len()).position(|bytes| bytes == points).unwrap();
        file[at - 16..at].to_vec()
    };
    assert_ne!(digest(&theirs), [0; 16]);
    assert_eq!(digest(&written(&scene, 0).unwrap()), digest(&theirs));
}
