//! Writes frames in any of the formats.

use std::fs::File;
use std::io::{self, Seek, Write};

use anyhow::{Result, ensure};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::format::Format;
use super::{ffmpeg, gif};

/// Collects frames in a temporary file, which is gone once it is dropped.
pub struct Encoder {
    size: [usize; 2],
    frames: usize,
    /// The number in the name of an archive's first picture.
    first: u32,
    sink: Sink,
}

enum Sink {
    Archive(Box<ZipWriter<File>>),
    Gif(gif::Writer),
    Ffmpeg(ffmpeg::Process),
}

impl Encoder {
    /// An encoder for frames of `size` pixels, at `rate` frames a second.
    pub fn new(format: Format, size: [usize; 2], rate: f64) -> Result<Self> {
        let (max_side, max_rate) = (Format::MAX_SIDE, format.max_rate());
        ensure!(
            size.iter().all(|side| (1..=max_side).contains(side)),
            "a frame's sides must be 1 to {max_side} pixels"
        );
        ensure!(
            (0.01..=max_rate).contains(&rate),
            "this format takes 0.01 to {max_rate} frames per second, not {rate}"
        );
        let sink = match format {
            Format::Png => Sink::Archive(Box::new(ZipWriter::new(tempfile::tempfile()?))),
            Format::Gif => Sink::Gif(gif::Writer::new(tempfile::tempfile()?, size, rate)?),
            Format::Mp4 | Format::Webm => Sink::Ffmpeg(ffmpeg::Process::start(format, size, rate)?),
        };
        Ok(Self { size, frames: 0, first: 0, sink })
    }

    pub(crate) fn numbered_from(self, first: u32) -> Self {
        Self { first, ..self }
    }

    /// Adds a frame: RGBA bytes, from the top row down.
    pub fn push(&mut self, rgba: &[u8]) -> Result<()> {
        let expected = self.size[0] * self.size[1] * 4;
        ensure!(rgba.len() == expected, "frame {} has {} bytes, not {expected}", self.frames, rgba.len());
        match &mut self.sink {
            Sink::Archive(archive) => {
                archive.start_file(
                    format!("frame_{:04}.png", u64::from(self.first) + self.frames as u64),
                    SimpleFileOptions::default(),
                )?;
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
