//! `.myo`, and the JSON that it holds.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::rig::Rig;
use myoform_core::scene::{Axis, Scene, UnknownSection};
use myoform_core::simplex::Definition;
use myoform_core::skin::Method;
use myoform_formats::{Disk, Result, load, load_simplex, write_myo, write_simplex};
use myoform_tests::data::{entries, external, repository};
use myoform_tests::exercise::sealed;
use myoform_tests::{format_1, generate};

const HEADER: usize = 24;

fn write(scene: &Scene) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_myo(&mut bytes, scene).unwrap();
    bytes
}

fn read(bytes: &[u8]) -> Result<Scene> {
    let files = HashMap::from([(PathBuf::from("rig.myo"), bytes.to_vec())]);
    load(Path::new("rig.myo"), &files).map(|loaded| loaded.content)
}

fn committed() -> Vec<u8> {
    std::fs::read(repository("tests/data/rigs/format-1.myo")).unwrap()
}

fn with_section(tag: &[u8; 4], version: u32, flags: u32, content: &[u8]) -> Vec<u8> {
    let length = (content.len() as u64).to_le_bytes();
    sealed([&committed()[..], tag, &version.to_le_bytes(), &flags.to_le_bytes(), &length, content].concat())
}

#[track_caller]
fn assert_refused(bytes: &[u8], phrase: &str) {
    let message = read(bytes).unwrap_err().to_string();
    assert!(message.starts_with("rig.myo: ") && message.contains(phrase), "{message}");
}

#[test]
fn format_1_opens_whole() {
    let scene = read(&committed()).unwrap();
    assert_eq!(scene, format_1::scene());
    Rig::new(&scene).unwrap();
}

#[test]
fn format_1_is_still_written_byte_for_byte() {
    assert!(write(&format_1::scene()) == committed());
}

#[test]
fn format_1_numbers_the_up_axis_from_x_to_negative_z() {
    use Axis::{NegativeX, NegativeY, NegativeZ, X, Y, Z};
    for (number, axis) in (0..).zip([X, Y, Z, NegativeX, NegativeY, NegativeZ]) {
        let mut bytes = committed();
        // After the first section's header, the unit and the axis's flag.
        bytes[HEADER + 20 + 9 + 1] = number;
        assert_eq!(read(&sealed(bytes)).unwrap().up, Some(axis));
    }
}

#[test]
fn what_is_written_reads_back() {
    for scene in [format_1::scene(), Scene::default(), generate::character(30, 500, Method::Blended)] {
        assert_eq!(read(&write(&scene)).unwrap(), scene);
    }
}

#[test]
fn a_proposed_ik_setup_is_stable_from_its_first_save() {
    let Some(path) = external("data/gltf/makehuman_arkit52.glb") else { return };
    let mut scene = load(&path, &Disk).unwrap().content;
    scene.ik = myoform_tools::ik_setup::propose(&scene).unwrap().setup;
    let first = write(&scene);
    let reopened = read(&first).unwrap();
    assert!(reopened.meshes == scene.meshes && reopened.ik.spheres == scene.ik.spheres);
    assert!(read(&write(&reopened)).unwrap() == reopened);
}

#[test]
fn a_simplex_definition_reads_back_with_every_field() {
    let golden = external("golden").map_or(Vec::new(), |folder| entries(&folder));
    let paths = golden.iter().map(|folder| folder.join("rig.json")).filter(|path| path.exists());
    for path in paths.chain(["tests/data/simplex/rig.json", "examples/arkit52.json"].map(repository)) {
        let (definition, mut text) = (load_simplex(&path, &Disk).unwrap().content, Vec::new());
        write_simplex(&mut text, &definition).unwrap();
        let found = load_simplex(&path, &HashMap::from([(path.clone(), text)])).unwrap().content;
        assert!(definition.editor.iter().all(|(key, value)| found.editor[key] == *value), "{path:?}");
        assert!(
            ["systemName", "clusterName", "groups", "falloffs"]
                .iter()
                .all(|&key| found.editor.contains_key(key))
        );
        assert!(Definition { editor: definition.editor.clone(), ..found } == definition, "{path:?}");
    }
}

#[test]
fn an_unknown_optional_section_is_kept_and_a_required_one_is_refused() {
    let scene = read(&with_section(b"HAIR", 3, 0, b"curls")).unwrap();
    assert_eq!(
        scene.unknown_sections,
        [UnknownSection { tag: *b"HAIR", version: 3, bytes: b"curls".into() }]
    );
    assert_eq!(read(&write(&scene)).unwrap(), scene);
    assert_refused(&with_section(b"HAIR", 1, 1, b""), "section HAIR: this release cannot read its version 1");
    assert_refused(&with_section(b"MESH", 99, 1, b""), "a newer Myoform");
    assert_refused(&with_section(b"MESH", 1, 1, b""), "twice");
}

#[test]
fn an_unknown_version_of_a_known_section_is_never_read_as_another() {
    for version in [0, 2] {
        let unknown_sections = vec![UnknownSection { tag: *b"LODS", version, bytes: vec![0; 8] }];
        let scene = read(&with_section(b"LODS", version, 0, &[0; 8])).unwrap();
        assert_eq!(scene, Scene { unknown_sections, ..format_1::scene() });
    }
}

#[test]
fn loading_holds_only_the_file_and_the_scene() {
    let file = write(&generate::character(30, 20_000, Method::Blended));
    let (size, files) = (file.len() as f64, HashMap::from([(PathBuf::from("rig.myo"), file)]));
    let memory = allocation_counter::measure(|| drop(load(Path::new("rig.myo"), &files).unwrap()));
    assert!((memory.bytes_max as f64) < 2.1 * size, "{} bytes for a file of {size}", memory.bytes_max);
}

#[test]
fn a_truncated_damaged_or_newer_file_is_refused_with_its_reason() {
    let whole = committed();
    (1..whole.len()).for_each(|length| assert_refused(&whole[..length], "cut short"));
    for place in 0..whole.len() {
        let mut bytes = whole.clone();
        bytes[place] ^= 0x10;
        let reason = match place {
            8..12 => "a newer Myoform",
            HEADER.. => "checksum",
            _ => "",
        };
        assert_refused(&bytes, reason);
    }
    assert_refused(&[&whole[..], b"\n"].concat(), "damaged");
    assert_refused(&whole.iter().copied().filter(|&byte| byte != b'\r').collect::<Vec<_>>(), "as text");
    assert_refused(b"version https://git-lfs.github.com/spec/v1\n", "Git LFS");
    assert_refused(b"glTF and so on", "not a Myoform rig file");
}

#[test]
fn damage_under_a_right_checksum_gives_an_error_or_a_rig_and_no_large_allocation() {
    let (whole, rng) = (committed(), &mut Rng::with_seed(1));
    let mut evaluated = 0;
    for place in HEADER..whole.len() {
        let mut bytes = whole.clone();
        bytes[place] = rng.u8(..);
        let mut scene = None;
        let memory = allocation_counter::measure(|| scene = read(&sealed(bytes)).ok());
        assert!(memory.bytes_max < 40 << 20, "byte {place}: {} bytes", memory.bytes_max);
        let Some(rig) = scene.and_then(|scene| Rig::new(&scene).ok()) else { continue };
        let (mut pose, mut meshes) = (rig.pose(), rig.outputs());
        let outcome = rig.sample(0, 0.6, &mut pose);
        if outcome
            .and_then(|()| rig.evaluate(&pose, &mut rig.instance(), &mut meshes, &Backend::default()))
            .is_ok()
        {
            assert!(
                meshes.iter().flat_map(|mesh| mesh.points.as_flattened()).all(|x| x.is_finite()),
                "byte {place}"
            );
            evaluated += 1;
        }
    }
    assert!(evaluated > 1000, "{evaluated}");
}
