//! Frames to files.

mod ffmpeg;
mod gif;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub(crate) use ffmpeg::is_installed as has_ffmpeg;

/// A kind of file that frames can be written to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// A file for each frame; from an [`Encoder`], in a ZIP archive.
    Png,
    /// 256 colours, looping.
    Gif,
    /// H.264, through ffmpeg.
    Mp4,
    /// VP9, through ffmpeg.
    Webm,
}

impl Format {
    /// The most pixels along a side of a frame.
    pub const LONGEST_SIDE: usize = 4096;

    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        serde_json::from_value(path.extension()?.to_str()?.to_lowercase().into()).ok()
    }

    /// The most frames per second. Players slow a GIF down if its frames are shorter than 0.02 s.
    pub fn fastest_rate(self) -> f64 {
        if self == Self::Gif { 50.0 } else { 1000.0 }
    }
}

/// Collects frames in a temporary file, which is gone once it is dropped.
pub struct Encoder {
    size: [usize; 2],
    frames: usize,
    sink: Sink,
}

enum Sink {
    Archive(Box<ZipWriter<File>>),
    Gif(gif::Writer),
    Ffmpeg(ffmpeg::Process),
}

impl Encoder {
    /// For frames of `size` pixels, `rate` to the second.
    pub fn new(format: Format, size: [usize; 2], rate: f64) -> Result<Self> {
        let (longest, fastest) = (Format::LONGEST_SIDE, format.fastest_rate());
        ensure!(
            size.iter().all(|side| (1..=longest).contains(side)),
            "a frame's sides must be 1 to {longest} pixels"
        );
        ensure!(
            (0.01..=fastest).contains(&rate),
            "this format takes 0.01 to {fastest} frames per second, not {rate}"
        );
        let sink = match format {
            Format::Png => Sink::Archive(Box::new(ZipWriter::new(tempfile::tempfile()?))),
            Format::Gif => Sink::Gif(gif::Writer::new(tempfile::tempfile()?, size, rate)?),
            Format::Mp4 | Format::Webm => Sink::Ffmpeg(ffmpeg::Process::start(format, size, rate)?),
        };
        Ok(Self { size, frames: 0, sink })
    }

    /// Adds a frame: RGBA bytes, from the top row down.
    pub fn push(&mut self, rgba: &[u8]) -> Result<()> {
        let expected = self.size[0] * self.size[1] * 4;
        ensure!(rgba.len() == expected, "frame {} has {} bytes, not {expected}", self.frames, rgba.len());
        match &mut self.sink {
            Sink::Archive(archive) => {
                archive.start_file(format!("frame_{:04}.png", self.frames), SimpleFileOptions::default())?;
                Self::write_png(archive, self.size, rgba)?;
            }
            Sink::Gif(writer) => writer.push(rgba, self.frames)?,
            Sink::Ffmpeg(process) => process.push(rgba)?,
        }
        self.frames += 1;
        Ok(())
    }

    /// The finished file, to be read from its start.
    pub fn finish(self) -> Result<File> {
        ensure!(self.frames > 0, "there is no frame to write");
        let mut file = match self.sink {
            Sink::Archive(archive) => archive.finish()?,
            Sink::Gif(writer) => writer.finish()?,
            Sink::Ffmpeg(process) => process.finish()?,
        };
        file.rewind()?;
        Ok(file)
    }

    /// Writes one frame as a PNG file of its own.
    pub fn write_png(file: &mut dyn Write, [width, height]: [usize; 2], rgba: &[u8]) -> io::Result<()> {
        let mut encoder = png::Encoder::new(file, width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(rgba)?;
        Ok(writer.finish()?)
    }
}
