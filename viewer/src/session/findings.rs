//! The audit of an open character, as the page lists it.

use std::borrow::Cow;

use anyhow::Result;
use myoform_core::Backend;
use myoform_core::scene::Scene;
use myoform_tools::audit::audit;
use myoform_tools::author::adopt_as_sliders;
use myoform_tools::face::perform;
use serde_json::{Value, json};

/// Only this many of the worst are sent, since each brings its broken vertices.
const MAX_FINDINGS: usize = 100;

/// Without a definition each shape is a slider, as it is in the page.
pub fn list(scene: &Scene, take: Option<&Scene>) -> Result<Value> {
    let mut scene = Cow::Borrowed(scene);
    if scene.simplex.is_none() {
        adopt_as_sliders(scene.to_mut())?;
    }
    let clip = take.map(|take| perform(&scene, take, None, 0.0)).transpose()?;
    let found = audit(&scene, clip.as_ref().map(|(clip, _)| clip), &Backend::with_threads(0)?, &|_| {})?;
    let worst = found.findings.iter().take(MAX_FINDINGS).map(|finding| {
        let mut entry = json!(finding);
        entry["vertices"] = json!(finding.vertices);
        entry
    });
    let findings: Value = worst.collect();
    Ok(
        json!({ "findings": findings, "broken": found.findings.len(), "tested": found.tested, "size": found.size }),
    )
}
