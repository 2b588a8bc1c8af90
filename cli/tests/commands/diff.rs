use std::path::{Path, PathBuf};

use crate::myoform;

/// Writes a BVH from `tree`, in which `name:length(` opens a joint and `)` closes it.
fn skeleton(folder: &Path, file: &str, tree: &str) -> PathBuf {
    let word = |word: &str| match word.trim_end_matches('(').split_once(':') {
        Some((name, length)) => format!("JOINT {name}\n{{\nOFFSET 0 {length} 0\nCHANNELS 1 Xrotation\n"),
        None => "}\n".into(),
    };
    let hierarchy = tree.split(' ').map(word).collect::<String>().replacen("JOINT", "ROOT", 1);
    let (path, row) = (folder.join(file), "0 ".repeat(tree.matches(':').count()));
    std::fs::write(&path, format!("HIERARCHY\n{hierarchy}MOTION\nFrames: 1\nFrame Time: 0.1\n{row}\n"))
        .unwrap();
    path
}

#[test]
fn each_kind_of_difference_is_one_line_and_sets_the_exit_code() {
    let folder = tempfile::tempdir().unwrap();
    let first = skeleton(folder.path(), "a.bvh", "hips:0( arm:1( hand:2( ) ) leg:3( ) tail:4( ) )");
    assert_eq!(myoform("diff", &[&first, &first]).succeeded().out, "The skeletons are the same: 5 joints.\n");
    for (tree, line) in [
        ("hips:0( arm:1( paw:2( ) ) leg:3( ) tail:4( ) )", r#"name    "hand" is named "paw" in"#),
        (
            "hips:0( tail:4( ) arm:1( hand:2( ) ) leg:3( ) )",
            r#"order   "tail" is joint 4 in the first and 1"#,
        ),
        (
            "hips:0( arm:1( hand:2( ) ) leg:3( tail:4( ) ) )",
            r#"parent  "tail" hangs from "hips" in the first"#,
        ),
        ("hips:0( arm:1.5( hand:2( ) ) leg:3( ) tail:4( ) )", r#"length  "arm" is 1.0000 from its parent"#),
        ("hips:0( arm:1( hand:2( ) ) tail:4( ) )", r#"missing "leg" is only in the first"#),
        (
            "hips:0( arm:1( hand:2( ) ) leg:3( toe:1( ) ) tail:4( ) )",
            r#"extra   "toe" is only in the second"#,
        ),
    ] {
        let run = myoform("diff", &[&first, &skeleton(folder.path(), "b.bvh", tree)]);
        assert!(
            run.code == 1 && run.out.starts_with(line) && run.out.lines().count() == 1,
            "{}{}",
            run.out,
            run.err
        );
    }
}

#[test]
fn a_file_without_a_skeleton_is_an_error_with_no_result() {
    myoform("diff tests/data/formats/arm.bvh absent.bvh", &[]).failed(1, &["absent.bvh"]);
    myoform("diff tests/data/formats/arm.bvh tests/data/formats/course/arm.obj", &[])
        .failed(1, &["arm.obj", "no joints"]);
}
