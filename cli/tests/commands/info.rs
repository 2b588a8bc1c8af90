use serde_json::json;

use crate::myoform;

#[test]
fn info_describes_each_file() {
    let files = "tests/data/quirks/mixed_channel_counts.bvh examples/arkit52.json";
    let text = myoform(&format!("info {files}"), &[]).succeeded().out;
    assert!(text.contains("base, slide, tip") && text.contains("smileLeft"), "{text}");
    let found = myoform(&format!("info --json {files}"), &[]).json();
    assert_eq!(found[0]["joints"][2], json!({"name": "tip", "parent": 1}));
    assert_eq!(found[0]["clips"][0]["frames"], 2);
    assert_eq!(found[1]["simplex"]["mode"], "soft");
}

#[test]
fn info_fails_on_a_missing_file() {
    myoform("info absent.glb", &[]).failed(1, &["absent.glb", "no such file"]);
}
