//! Ordinary files read like clean ones, in every text format.

use std::path::Path;

use myoform_formats::{load_ik_problems, load_ik_setup};
use myoform_tests::exercise::{COURSE_FILES, folder};

use super::{assert_refused, clean, course, edited, fixture, read, read_course, warned};

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// Rewrites each number that has a point.
fn numbers(text: &str, rewrite: fn(&str) -> String) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || "-.".contains(c);
    let piece = |piece: &str| {
        let (word, after) = piece.split_at(piece.trim_end_matches(|c| !is_in_word(c)).len());
        if word.contains('.') && word.parse::<f64>().is_ok() { rewrite(word) + after } else { piece.into() }
    };
    text.split_inclusive(|c| !is_in_word(c)).map(piece).collect()
}

fn spellings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let marked = format!("\u{FEFF}{text}");
    let without_zeros = |number: &str| match number.trim_start_matches('-').strip_prefix("0.") {
        Some(_) => number.replacen("0.", ".", 1),
        None => number.trim_end_matches('0').into(),
    };
    vec![
        ("a byte-order mark", marked.clone().into()),
        ("UTF-16LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("tabs", text.replace(' ', "\t").into()),
        ("no-break spaces", text.replace(' ', "\u{A0}").into()),
        ("wide spaces", text.replace(' ', "\u{3000}").into()),
        ("files joined with their marks", text.replace('\n', "\n\u{FEFF}").into()),
        ("blank lines", format!("\n\n{}", text.replace('\n', " \n\t\n  ")).into()),
        ("no last line end", text.trim_end().into()),
        ("an end-of-file mark", format!("{}\x1A", text.trim_end()).into()),
        ("padding", format!("{text}\0\0\0").into()),
        ("exponents", numbers(text, |number| format!("{:E}", number.parse::<f64>().unwrap())).into()),
        ("-.5 and 1.", numbers(text, without_zeros).into()),
        ("plus signs", numbers(text, |number| format!("+{number}").replace("+-", "-")).into()),
    ]
}

/// `read` describes all that it loads. Only names may differ, when the whole file changes case.
fn check(name: &str, read: impl Fn(Vec<u8>) -> String) {
    let text = fixture(name);
    let expected = read(text.clone().into());
    for (spelling, bytes) in spellings(&text) {
        assert_eq!(read(bytes), expected, "{name} with {spelling}");
    }
    // JSON's own three words are in lower case only.
    let upper_case = ["true", "false", "null"]
        .iter()
        .fold(text.to_uppercase(), |text, word| text.replace(&word.to_uppercase(), word));
    for recased in [upper_case, text.to_lowercase()] {
        assert_eq!(read(recased.into()).to_lowercase(), expected.to_lowercase(), "{name} in another case");
    }
}

#[test]
fn bvh_obj_and_simplex() {
    for name in ["arm.bvh", "course/arm.obj", "simplex.json"] {
        check(name, |bytes| format!("{:?}", clean(read(name, bytes))));
    }
}

#[test]
fn each_file_of_a_skin_config() {
    for name in COURSE_FILES {
        check(&format!("course/{name}"), |bytes| {
            let mut files = course(&[]);
            files.insert(name.into(), bytes);
            format!("{:?}", clean(read_course(&files)))
        });
    }
}

#[test]
fn ik_set_ups_and_problems() {
    let path = Path::new("a.json");
    check("ik_setup.json", |bytes| {
        let skeleton = fixture("arm.bvh");
        let is_upper = bytes.windows(5).any(|word| word == b"WRIST");
        let nodes = clean(read("a.bvh", if is_upper { skeleton.to_uppercase() } else { skeleton })).nodes;
        format!("{:?}", clean(load_ik_setup(path, &folder("a.json", bytes), &nodes)))
    });
    check("ik_problems.json", |bytes| {
        format!("{:?}", clean(load_ik_problems(path, &folder("a.json", bytes))))
    });
}

#[test]
fn text_fbx() {
    let expected = clean(read("a.fbx", fixture("arm.fbx")));
    // The encodings, the line ends and tabs. The rest of its grammar is ufbx's.
    for (spelling, bytes) in spellings(&fixture("arm.fbx").replace("Lcl ", "Lcl\u{1}")).into_iter().take(6) {
        let bytes: Vec<_> = bytes.into_iter().map(|byte| if byte == 1 { b' ' } else { byte }).collect();
        assert_eq!(clean(read("a.fbx", bytes)), expected, "{spelling}");
    }
}

#[test]
fn utf_16_without_a_mark_and_utf_32_are_refused_with_the_remedy() {
    for name in ["arm.bvh", "arm.fbx", "course/arm.obj", "simplex.json"] {
        let text = fixture(name);
        let utf32 = |to_bytes: fn(u32) -> [u8; 4]| {
            format!("\u{FEFF}{text}").chars().flat_map(|c| to_bytes(c.into())).collect()
        };
        for bytes in [
            utf16(&text, u16::to_le_bytes),
            utf16(&text, u16::to_be_bytes),
            utf32(u32::to_le_bytes),
            utf32(u32::to_be_bytes),
        ] {
            assert_refused(read(name, bytes), &[name, "save it as UTF-8"]);
        }
    }
}

#[test]
fn extensions_are_in_any_case() {
    assert_eq!(clean(read("arm.BVH", fixture("arm.bvh"))), clean(read("arm.bvh", fixture("arm.bvh"))));
    assert_refused(read("arm.txt", fixture("arm.bvh")), &["arm.txt", "extension", ".bvh"]);
}

#[test]
fn names_are_kept_whole_in_any_script_and_encoding() {
    let names: [(&str, &[u8], Option<&str>); 13] = [
        ("Left Upper Arm", b"Left Upper Arm", None),
        ("wrist", b"wrist", None),
        ("локоть 肘 🦾", "локоть 肘 🦾".as_bytes(), None),
        ("Épaule gauche", b"\xC9paule gauche", Some("windows-1252")),
        ("Schlüsselbein_außen", b"Schl\xFCsselbein_au\xDFen", Some("windows-1252")),
        ("левый локоть", b"\xEB\xE5\xE2\xFB\xE9 \xEB\xEE\xEA\xEE\xF2\xFC", Some("windows-1251")),
        ("左ひじ", b"\x8D\xB6\x82\xD0\x82\xB6", Some("Shift_JIS")),
        ("Tête", b"T\xEAte", Some("windows-1252")),
        ("l’épaule", b"l\x92\xE9paule", Some("windows-1252")),
        ("頭", b"\x93\xAA", Some("Shift_JIS")),
        ("腰", b"\x8D\x98", Some("Shift_JIS")),
        ("ボーン", b"\x83\x7B\x81\x5B\x83\x93", Some("Shift_JIS")),
        // The second bytes of these are a brace and a backslash.
        ("ボソ", b"\x83\x7B\x83\x5C", Some("Shift_JIS")),
    ];
    for (name, encoded, guess) in names {
        let load = |file: &str, old: &str| {
            let text = fixture(file);
            let pieces: Vec<_> = text.split(old).map(str::as_bytes).collect();
            let loaded = read(file, pieces.join(encoded));
            match guess {
                Some(encoding) => warned(loaded, encoding),
                None => clean(loaded),
            }
        };
        assert_eq!(load("arm.bvh", "elbow").nodes[1].name, name);
        assert_eq!(load("arm.fbx", "elbow").nodes[1].name, name);
        assert_eq!(load("course/arm.obj", "arm").meshes[0].name, name);
        assert_eq!(load("simplex.json", "smile").simplex.unwrap().sliders[1].name, name);
    }
}

#[test]
fn a_decimal_comma_is_named() {
    let with_commas = |name: &str| numbers(&fixture(name), |number| number.replace('.', ","));
    assert_refused(read("a.bvh", with_commas("arm.bvh")), &["a.bvh: line 4", "\"0,0\"", "decimal"]);
    assert_refused(read("a.obj", with_commas("course/arm.obj")), &["a.obj: line 3", "decimal"]);
    assert_refused(read("a.json", with_commas("simplex.json")), &["progressions[0].pairs[0]", "decimal"]);
    for name in ["rest.txt", "weights.txt"] {
        let files = course(&[(name, &with_commas(&format!("course/{name}")))]);
        assert_refused(read_course(&files), &[name, "line", "decimal"]);
    }
    let setup = folder("a.json", with_commas("ik_setup.json"));
    assert_refused(load_ik_setup(Path::new("a.json"), &setup, &[]), &["line 4", "\"0,01\"", "decimal"]);
}

#[test]
fn a_number_that_is_not_finite_is_named() {
    for word in ["NaN", "inf", "-Infinity", "1e999", "1.#INF", "-1.#IND", "4e38"] {
        for name in ["arm.bvh", "course/arm.obj"] {
            assert_refused(read(name, edited(name, &[("0.25", word)])), &["line", word, "finite"]);
        }
    }
}

#[test]
fn obj_statements_may_be_continued_or_commented_but_a_vertex_is_never_dropped() {
    let name = "course/arm.obj";
    let edits = [
        ("v 3.0 0.5 0.0", "v 3.0 \\\n 0.5 0.0 1 0.5 0#red"),
        ("f 3/1/1 5/2/1 6/3/1", "f 3/1/1\\\r\n5/2/1 6/3/1#tip"),
    ];
    let coloured = clean(read(name, edited(name, &edits)));
    assert_eq!(coloured.meshes, clean(read(name, fixture(name))).meshes);
    assert!(coloured.appearance.omissions.iter().any(|omission| omission.contains("vertex colours")));
    assert_refused(read(name, edited(name, &[("v 3.0 0.5", "v3.0 0.5")])), &["line 6", "space"]);
    assert_refused(read(name, edited(name, &[("v 3.0 0.5", "v 3.0")])), &["line 6", "found 2"]);
    assert_refused(read(name, edited(name, &[("6/3/1", "7/3/1")])), &["line 15", "vertex 7"]);
}
