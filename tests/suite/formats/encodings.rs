//! Simplex definitions in the older encodings.

use myoform_core::simplex::Definition;
use myoform_formats::write_simplex_in_encoding;
use myoform_tests::data::{external, json};
use serde_json::Value;

use super::{clean, edited, fixture, read, warned};

fn definition(text: &str) -> Definition {
    read("a.json", text).unwrap().content.simplex.unwrap()
}

fn written(definition: &Definition, encoding: u8) -> Result<Value, String> {
    let mut text = Vec::new();
    write_simplex_in_encoding(&mut text, definition, encoding).map_err(|error| error.to_string())?;
    Ok(serde_json::from_slice(&text).unwrap())
}

#[test]
fn encoding_1_is_written_as_it_was_read_even_by_way_of_the_others() {
    let original: Value = serde_json::from_str(&fixture("simplex_v1.json")).unwrap();
    for encoding in 1..=3 {
        let between = written(&definition(&original.to_string()), encoding).unwrap();
        assert_eq!(between["encodingVersion"], encoding);
        let found = written(&clean(read("a.json", between.to_string())).simplex.unwrap(), 1).unwrap();
        for key in ["groups", "falloffs", "shapes", "progressions", "sliders", "combos"] {
            assert_eq!(found[key], original[key], "{key}");
        }
        for (key, value) in original["traversals"][0].as_object().unwrap() {
            assert_eq!(found["traversals"][0][key], *value, "{key}");
        }
    }
}

#[test]
fn the_reference_rig_in_encoding_2_reads_back_the_same() {
    let Some(path) = external("golden/encoding_v2/rig.json") else { return };
    let original = definition(&json(path).to_string());
    let found = written(&original, 2).unwrap();
    assert!(found["traversals"][0]["progressType"].is_string() && found["traversals"][0]["start"].is_null());
    assert_eq!(definition(&found.to_string()), original);
}

#[test]
fn what_an_older_encoding_cannot_hold_is_named() {
    let plain = ("mulAvgAll", "min");
    for (encoding, edits, words) in [
        (1, &[][..], "combo \"both\": encoding 1 cannot hold a solve type"),
        (1, &[plain], "progression \"smile\": encoding 1 cannot hold splitspline"),
        (1, &[("true", "false")], "slider \"jaw\": encoding 1 cannot hold that it is disabled"),
        (2, &[("\"start\": [[0, 1.0]]", "\"start\": [[0, 0.5]]")], "traversal \"along\": only encoding 3"),
        (2, &[("\"start\": [[0, 1.0]]", "\"start\": []")], "held sliders that are neither"),
        (2, &[("\"start\"", "\"solveType\": \"allMul\", \"start\"")], "a solve type other than min"),
        (4, &[], "encoding 4 is unknown"),
    ] {
        let message = written(&definition(&edited("simplex.json", edits)), encoding).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn splitspline_in_encoding_1_gets_a_warning() {
    let text = edited("simplex_v1.json", &[("\"spline\"", "\"splitspline\"")]);
    warned(read("a.json", text), "Blur's solver reads it as spline");
}
