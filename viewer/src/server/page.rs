//! The page's files, which are part of the binary.

use std::sync::LazyLock;

use axum::body::Bytes;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use sha2::{Digest, Sha256};

use super::WebAssets;

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "index.html",
    "icon.svg",
    "style.css",
    "main.js",
    "app.js",
    "connection.js",
    "dom.js",
    "inputs.js",
    "keys.js",
    "memory.js",
    "pointer.js",
    "ramp.js",
    "sources.js",
    "tracker.js",
    "panels/compare.js",
    "panels/correctives.js",
    "panels/display.js",
    "panels/export.js",
    "panels/face.js",
    "panels/files.js",
    "panels/hand.js",
    "panels/hierarchy.js",
    "panels/motion.js",
    "panels/paint.js",
    "panels/playback.js",
    "panels/plot.js",
    "panels/posing.js",
    "panels/shapes.js",
    "panels/status.js",
    "scene/figure.js",
    "scene/materials.js",
    "scene/overlay.js",
    "scene/stage.js",
    "scene/surface.js",
];

/// Lets the page load and reach nothing but this server, and run no inline script but its import map.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let map = FILES[0]
        .1
        .split(r#"<script type="importmap">"#)
        .nth(1)
        .and_then(|rest| rest.split("</script>").next());
    // A browser hashes the text after it has normalised the line ends.
    let hash = Sha256::digest(map.unwrap_or_default().replace("\r\n", "\n"));
    let hash = base64::engine::general_purpose::STANDARD.encode(hash);
    let scripts = format!("'self' 'wasm-unsafe-eval' 'sha256-{hash}'");
    // Textures come through the socket, and are decoded from blobs.
    let textures = "img-src 'self' blob:; connect-src 'self' blob:";
    format!("default-src 'self'; script-src {scripts}; {textures}; base-uri 'none'; frame-ancestors 'none'")
});

pub fn serve(path: &str, assets: &WebAssets) -> Response {
    let name = path.strip_prefix('/').filter(|name| !name.is_empty()).unwrap_or("index.html");
    let own = FILES.iter().find(|(own, _)| *own == name).map(|(_, text)| Bytes::from_static(text.as_bytes()));
    let content = match own.map_or_else(|| assets.get(name), |own| Ok(Some(own))) {
        Ok(Some(content)) => content,
        Ok(None) => return StatusCode::NOT_FOUND.into_response(),
        Err(error) => return (StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}")).into_response(),
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("js") => "text/javascript; charset=utf-8",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    };
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY.as_str()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, content).into_response()
}
