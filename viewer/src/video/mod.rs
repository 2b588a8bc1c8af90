//! Frames to files.

mod encoder;
mod ffmpeg;
mod format;
mod gif;

pub use encoder::Encoder;
pub(crate) use ffmpeg::is_installed as has_ffmpeg;
pub use format::Format;
