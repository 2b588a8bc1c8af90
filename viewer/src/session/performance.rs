//! Puts a motion and a facial take on a character, and keeps what is needed to review them.

use anyhow::{Context, Result, ensure};
use myoform_core::clip::Clip;
use myoform_core::scene::Scene;
use myoform_formats::JointMap;
use myoform_tools::face;
use myoform_tools::retarget::{Options, Retargeter};
use serde_json::{Value, json};

use super::library::{Document, Takes};

/// The motion's clips for the character, the cleaned one first, and their review. Skeletons that cannot be matched
/// give no clip, and a review with which the user can map them.
pub fn retarget(
    character: &Scene,
    motion: &Document,
    clip: usize,
    map: JointMap,
    takes: &Takes,
) -> Result<(Vec<Clip>, Value)> {
    ensure!(clip < motion.scene.clips.len(), "{}: it has no clip to play", motion.name);
    let names = |scene: &Scene| scene.nodes.iter().map(|node| node.name.clone()).collect::<Vec<_>>();
    let mut review = json!({ "nodes": [names(character), names(&motion.scene)], "map": map, "pairs": [] });
    let retargeter = Retargeter::new(character)?;
    let options = Options { clip, map, clean: true, first_frame: takes.first_frame };
    let (mut cleaned, report) = match retargeter.retarget(&motion.scene, &options) {
        Ok(done) => done,
        Err(error) => {
            review["failure"] = format!("{}: {error}", motion.name).into();
            return Ok((Vec::new(), review));
        }
    };
    let own = &motion.scene.clips[clip];
    review["start"] = own.time_of_frame(report.skipped_calibration.into()).into();
    review["pairs"] = json!(report.map);
    review["notes"] = json!(report.notes);
    review["quality"] = json!(report.quality);
    review["frames"] = json!(report.frames);
    review["metresPerUnit"] = json!(character.metres_per_unit);
    if report.quality.is_none() {
        cleaned.name = "Retargeted".into();
        return Ok((vec![cleaned], review));
    }
    let (raw, _) = retargeter.retarget(&motion.scene, &Options { clean: false, ..options })?;
    Ok((vec![Clip { name: "Cleaned".into(), ..cleaned }, Clip { name: "Raw".into(), ..raw }], review))
}

/// Adds the take to each of `clips`, or makes it the only one. Returns what the user should know of it.
pub fn add_face(character: &Scene, take: &Document, offset: f64, clips: &mut Vec<Clip>) -> Result<Value> {
    let perform =
        |body: Option<&Clip>| face::perform(character, &take.scene, body, offset).context(take.name.clone());
    let (first, mut report) = perform(clips.first())?;
    let others = clips.iter().skip(1).map(|body| Ok(perform(Some(body))?.0));
    *clips = [Ok(first)].into_iter().chain(others).collect::<Result<_>>()?;
    report.notes.extend_from_slice(&take.warnings);
    Ok(json!({ "played": report.played.len(), "leftOver": report.left_over, "notes": report.notes }))
}
