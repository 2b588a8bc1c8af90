//! Files that a release wrote. They are never regenerated, and every later release must read them as it did.
//!
//! `rig_file.rs` has the rig that uses every field of the binary sections.

use std::collections::HashMap;
use std::path::PathBuf;

use myoform_core::ik::{Handle, Method, Setup};
use myoform_core::scene::UnknownSection;
use myoform_core::simplex::{Combine, Mode};
use myoform_formats::{Disk, load, load_ik_setup, load_joint_map, write_myo};
use myoform_tests::data::repository;
use myoform_tests::format_1;

fn released(name: &str) -> PathBuf {
    repository("tests/data/released/0.1.0").join(name)
}

#[test]
fn a_rig_with_the_other_options_opens_and_is_saved_unchanged() {
    let path = released("other-options.myo");
    let scene = load(&path, &Disk).unwrap().content;
    assert_eq!((scene.metres_per_unit, scene.up), (None, None));
    let nodes: Vec<_> = scene.nodes.iter().map(|node| (&*node.name, node.parent)).collect();
    assert_eq!(nodes, [("root", None), ("mid", Some(0)), ("tip", Some(1))]);
    let handles = vec![Handle::at(2)];
    assert_eq!(
        scene.ik,
        Setup { method: Method::Tikhonov, floating_root: true, handles, ..Setup::default() }
    );
    assert_eq!(
        scene.unknown_sections,
        [UnknownSection { tag: *b"HAIR", version: 3, bytes: b"curls".into() }]
    );
    let simplex = scene.simplex.as_ref().unwrap();
    let combines: Vec<_> = simplex.combos.iter().map(|combo| combo.combine).collect();
    assert_eq!(
        (simplex.mode, combines),
        (Mode::Smooth, vec![Combine::AllMul, Combine::ExtMul, Combine::MulAvgExt])
    );

    // This also shows that the groups and the falloffs are kept.
    let mut saved = Vec::new();
    write_myo(&mut saved, &scene).unwrap();
    assert!(saved == std::fs::read(path).unwrap());
}

#[test]
fn an_ik_setup_opens_with_each_method() {
    let (path, scene) = (released("ik-setup.json"), format_1::scene());
    let text = std::fs::read_to_string(&path).unwrap();
    for (name, method) in [
        ("constrained", Method::Constrained),
        ("two-bone", Method::TwoBone),
        ("tikhonov", Method::Tikhonov),
        ("pinv", Method::PseudoInverse),
        ("kernel", Method::Kernel),
    ] {
        let files = HashMap::from([(path.clone(), text.replace("constrained", name).into_bytes())]);
        let setup = load_ik_setup(&path, &files, &scene.nodes).unwrap().content;
        assert_eq!(setup, Setup { method, ..scene.ik.clone() });
    }
}

#[test]
fn a_joint_map_opens() {
    let nodes = load(&repository("tests/data/formats/arm.bvh"), &Disk).unwrap().content.nodes;
    let map = load_joint_map(&released("joint-map.json"), &Disk, &nodes, &nodes).unwrap().content;
    assert_eq!(map, [(0, Some(0)), (1, Some(2)), (2, None)]);
}
