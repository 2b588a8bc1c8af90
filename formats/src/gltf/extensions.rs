//! Which versions and extensions can be read.

use crate::Result;
use crate::error::quote;
use crate::json::Json;
use crate::reader::Reader;

/// Prefixes of the extensions that are understood, or that do not affect geometry.
const HARMLESS_EXTENSIONS: &[&str] = &[
    "KHR_mesh_quantization",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "MSFT_texture_",
    "KHR_lights_",
    "EXT_lights_",
    "KHR_techniques_",
    "KHR_xmp",
    "KHR_node_visibility",
    "KHR_animation_pointer",
    "VRM",
    RIG,
];

/// Carries a whole rig. `docs/glb-rig.md` describes it.
pub(super) const RIG: &str = "MYOFORM_rig";
pub(super) const RIG_VERSION: usize = 1;
/// Its geometry cannot be decoded, which a file that carries a rig does not need.
pub(super) const DRACO: &str = "KHR_draco_mesh_compression";

/// The fields of [`RIG`] on the document or on a node.
pub(super) fn rig(owner: Json) -> Option<Json> {
    owner.get("extensions").get(RIG).present()
}

pub(super) fn is_harmless(extension: &str) -> bool {
    HARMLESS_EXTENSIONS.iter().any(|known| extension.starts_with(known))
}

pub(super) fn check(root: Json, reader: &mut Reader) -> Result<()> {
    root.object()?;
    let version = root.get("asset").get("version");
    if !version.text()?.starts_with("2.") {
        return Err(
            version.error(format!("this is glTF {}; only version 2 can be read", quote(version.text()?)))
        );
    }
    let least = root.get("asset").get("minVersion");
    if least.or("2.0", Json::text)? != "2.0" {
        return Err(least.error(format!(
            "it needs a reader of glTF version {}; this one reads 2.0",
            quote(least.text()?)
        )));
    }
    root.get("extensionsRequired").optional_list(|extension| match extension.text()? {
        name if is_harmless(name) || name == DRACO && rig(root).is_some() => Ok(()),
        name => Err(extension
            .error(format!("the file requires {}, which is not supported; export it without", quote(name)))),
    })?;
    if root.get("extensionsUsed").optional_list(Json::text)?.contains(&"EXT_mesh_gpu_instancing") {
        reader.warn(
            "extensionsUsed",
            "EXT_mesh_gpu_instancing is not supported; each such mesh appears once in all but a GLB",
        );
    }
    Ok(())
}
