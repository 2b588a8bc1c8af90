use myoform_formats::{Disk, load, write_myo};
use myoform_tests::generate::limb;

use super::myoform;

#[test]
fn weights_go_to_another_mesh_by_landmarks_and_bad_input_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let [source, target, out, marks] =
        ["a.myo", "b.myo", "out.myo", "marks.txt"].map(|name| folder.path().join(name));
    let mut far = limb(8, 0.3, Default::default());
    far.meshes[0].attachment = Default::default();
    far.meshes[0]
        .points
        .iter_mut()
        .for_each(|point| *point = [point[1] * 3.0 + 50.0, -point[0] * 3.0, point[2] * 3.0]);
    write_myo(&mut std::fs::File::create(&source).unwrap(), &limb(6, 0.3, Default::default())).unwrap();
    write_myo(&mut std::fs::File::create(&target).unwrap(), &far).unwrap();

    myoform("transfer -o", &[&out, &source, &target])
        .failed(1, &["b.myo", "does not correspond", "landmarks"]);
    std::fs::write(&marks, "60 104\n61 999\n").unwrap();
    myoform("transfer -o", &[&out, &source, &target, &"--landmarks", &marks])
        .failed(1, &["marks.txt", "line 2", "106"]);
    myoform("transfer -o", &[&target, &source, &target]).failed(1, &["one of the inputs"]);
    myoform("transfer --influences 0 -o", &[&out, &source, &target]).failed(2, &["--influences"]);
    assert!(!out.exists());

    let words = "transfer --json --landmarks tests/data/formats/landmarks.txt -o";
    let report = myoform(words, &[&out, &source, &target]).json();
    assert!((report["scale"].as_f64().unwrap() - 3.0).abs() < 0.2, "{report}");
    let mesh = load(&out, &Disk).unwrap().content.meshes.remove(0);
    assert_eq!(mesh.points, far.meshes[0].points);
    let joints: Vec<_> = mesh.skin().unwrap().weights.vertices().map(|own| own[0].joint).collect();
    assert_eq!((joints[104], joints[105]), (0, 1));
}
