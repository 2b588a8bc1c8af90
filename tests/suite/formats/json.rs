//! JSON that was edited by hand.

use super::{assert_refused, clean, edited, fixture, read, warned};

const NAME: &str = "simplex.json";

#[test]
fn comments_and_last_commas_are_passed_over_except_in_names() {
    let name = ("\"frown\"", r#""// \"a\\\", -.5 /* ,]""#);
    let edits = [
        name,
        ("\"sliders\": [", "// \"one\r\"sliders\": /* [two] */ ["),
        ("\"exact\"", "\"exact\", // three"),
    ];
    let mut definition = clean(read(NAME, edited(NAME, &edits).replace("]]", "],]"))).simplex.unwrap();
    assert_eq!(std::mem::replace(&mut definition.shapes[4].name, "frown".into()), r#"// "a\", -.5 /* ,]"#);
    assert_eq!(Some(definition), clean(read(NAME, fixture(NAME))).simplex);
}

#[test]
fn a_repeated_key_earns_a_warning() {
    let text = edited(NAME, &[("\"enabled\": true", "\"enabled\": true, \"enabled\": false")]);
    assert!(
        !warned(read(NAME, text), "line 15: the key \"enabled\" comes again").simplex.unwrap().sliders[0]
            .enabled
    );
}

#[test]
fn errors_give_the_line_whatever_ends_the_lines() {
    for end in ["\n", "\r\n", "\r"] {
        for (word, cause) in [
            ("NaN", "finite"),
            ("1 1", "expected comma"),
            ("one", "quotes"),
            (".", "unexpected token"),
            ("1,,", "unexpected token"),
            ("True", "lower case"),
            ("1e999", "out of range"),
            ("\u{2212}1", "minus sign"),
        ] {
            let text = edited(NAME, &[("\"prog\": 1", &format!("\"prog\": {word}")), ("\n", end)]);
            assert_refused(read(NAME, text), &["simplex.json: line 16", cause]);
        }
    }
    assert_refused(read(NAME, "[,]"), &["line 1, column 2"]);
}

#[test]
fn too_many_objects_are_refused_before_they_fill_memory() {
    let text = format!("[{}{{}}]", "{},".repeat(myoform_formats::limits::JSON_OBJECTS));
    super::assert_refused(super::read("a.json", text), &["JSON objects", "limit"]);
}
