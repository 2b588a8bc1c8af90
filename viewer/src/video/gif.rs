//! Writes a GIF. The palette comes from the first frame, by NeuQuant, and is kept throughout so that colours do not
//! flicker.

use std::fs::File;
use std::io::BufWriter;

use anyhow::Result;
use color_quant::NeuQuant;

/// The palette is learnt from one pixel in this many. A higher value is quicker, and gives a worse palette.
const SAMPLING: i32 = 4;

pub struct Writer {
    encoder: gif::Encoder<BufWriter<File>>,
    palette: Option<NeuQuant>,
    size: [u16; 2],
    rate: f64,
}

impl Writer {
    pub fn new(file: File, size: [usize; 2], rate: f64) -> Result<Self> {
        let size = [size[0].try_into()?, size[1].try_into()?];
        let mut encoder = gif::Encoder::new(BufWriter::new(file), size[0], size[1], &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        Ok(Self { encoder, palette: None, size, rate })
    }

    pub fn push(&mut self, rgba: &[u8], index: usize) -> Result<()> {
        let palette = self.palette.get_or_insert_with(|| NeuQuant::new(SAMPLING, 256, rgba));
        // Most pixels repeat their neighbour, and the search is what takes the time.
        let runs = rgba.as_chunks::<4>().0.chunk_by(|a, b| a == b);
        let indices = runs.flat_map(|run| std::iter::repeat_n(palette.index_of(&run[0]) as u8, run.len()));
        // Delays are whole hundredths of a second. Rounding the times instead keeps the length true.
        let hundredths = |frame: usize| (frame as f64 * 100.0 / self.rate).round();
        Ok(self.encoder.write_frame(&gif::Frame {
            width: self.size[0],
            height: self.size[1],
            delay: (hundredths(index + 1) - hundredths(index)) as u16,
            buffer: indices.collect(),
            palette: Some(palette.color_map_rgb()),
            ..gif::Frame::default()
        })?)
    }

    pub fn finish(self) -> Result<File> {
        Ok(self.encoder.into_inner()?.into_inner()?)
    }
}
