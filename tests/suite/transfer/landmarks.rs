use std::path::Path;

use myoform_formats::load_landmarks;
use myoform_tests::exercise::folder;

fn read(text: &str) -> Result<Vec<[usize; 2]>, String> {
    let loaded = load_landmarks(Path::new("marks.txt"), &folder("marks.txt", text), [2000, 50]);
    loaded.map(|loaded| loaded.content).map_err(|error| error.to_string())
}

#[test]
fn landmarks_are_read_as_people_and_spreadsheets_write_them() {
    for text in [
        "1542 7\n3 49\n",
        "Target,Source\n7,1542\n49,3\n",
        "\u{feff}# eyes\r\n  1542\t7  left eye # 2 of them\r\n\r\n3 49",
        "name,source,target\n\"eye1\",\"1542\",\"7\"\n,,\nnose,3,49\n",
        "Landmarks\rsource;target\r1542;7\r3.0;49.0\r",
    ] {
        assert_eq!(read(text), Ok(vec![[1542, 7], [3, 49]]), "{text:?}");
    }
}

#[test]
fn a_doubtful_line_is_refused_with_its_number() {
    for (text, phrases) in [
        ("1 2\n3\n", ["line 2", "found 1"]),
        ("1 2\nnose\n", ["line 2", "found 0"]),
        ("1,542 7\n", ["line 1", "found 3"]),
        ("1,542;7\n", ["line 1", "no vertex of the source"]),
        ("nose,#REF!,2\n1 2\n", ["line 1", "#REF! is no vertex"]),
        ("1 50\n", ["no vertex of the target", "has 50"]),
        ("-1 2\n", ["line 1", "no vertex of the source"]),
        ("1 2\n1 3\n", ["line 2", "line 1 pairs"]),
        ("# none\n", ["marks.txt", "no landmarks"]),
    ] {
        let error = read(text).unwrap_err();
        assert!(phrases.iter().all(|phrase| error.contains(phrase)), "{error}");
    }
    assert!(read(&"1 2\n".repeat(100_001)).unwrap_err().contains("the limit"));
}
