//! Frames to files.

mod encoder;
mod ffmpeg;
mod format;
mod gif;

pub use encoder::Encoder;
pub(crate) use ffmpeg::formats as ffmpeg_formats;
pub use format::Format;
