//! The kinds of file that frames can be written to.

use std::path::Path;

use serde::{Deserialize, Serialize};

/// A kind of file that frames can be written to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// A file for each frame; from an [`Encoder`](super::Encoder), in a ZIP archive.
    Png,
    /// 256 colours, looping.
    Gif,
    /// H.264, through ffmpeg.
    Mp4,
    /// VP9, through ffmpeg.
    Webm,
}

impl Format {
    /// The maximum number of pixels along a side of a frame.
    pub const MAX_SIDE: usize = 4096;

    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        serde_json::from_value(path.extension()?.to_str()?.to_lowercase().into()).ok()
    }

    /// The maximum number of frames per second. Players slow a GIF down if its frames are shorter than 0.02 s.
    pub fn max_rate(self) -> f64 {
        if self == Self::Gif { 50.0 } else { 1000.0 }
    }
}
