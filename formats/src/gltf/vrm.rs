//! The humanoid map of VRM 0.x, VRM 1.0 and VRM Animation.

use crate::Result;
use crate::json::Json;

/// VRM 1.0 names each bone of the thumb one step nearer to the wrist than 0.x does.
const THUMB: [(&str, &str); 2] =
    [("ThumbProximal", "ThumbMetacarpal"), ("ThumbIntermediate", "ThumbProximal")];

/// Each bone's name in VRM 1.0, and its node.
pub(super) fn human_bones(root: Json) -> Result<Vec<(String, usize)>> {
    let bones = |extension| root.get("extensions").get(extension).get("humanoid").get("humanBones");
    if let Some(bones) = bones("VRMC_vrm").present().or(bones("VRMC_vrm_animation").present()) {
        let names = bones.object()?.keys().filter(|&name| bones.get(name).present().is_some());
        return names
            .map(|name| Ok((name.clone(), bones.get(name).get("node").index_into("nodes")?)))
            .collect();
    }
    let bones = bones("VRM").optional_list(|bone| {
        let node = bone.get("node");
        // Exporters list a bone that the character lacks with the node −1, or with none.
        if node.present().is_none() || *node.value == -1 {
            return Ok(None);
        }
        let name = bone.get("bone").text()?;
        let renamed = THUMB.iter().find_map(|(old, new)| Some(format!("{}{new}", name.strip_suffix(old)?)));
        Ok(Some((renamed.unwrap_or_else(|| name.into()), node.index_into("nodes")?)))
    })?;
    Ok(bones.into_iter().flatten().collect())
}
