//! MP4 and WebM, by piping raw frames to the user's ffmpeg.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::thread::JoinHandle;

use anyhow::{Context, Result, bail, ensure};
use myoform_formats::Unfinished;

use super::Format;

const MISSING: &str = "MP4 and WebM need ffmpeg, which is not on the PATH; GIF and PNG work without it";
/// Players want 4:2:0, and take untagged video to be BT.709.
const FILTER: &str = "scale=out_color_matrix=bt709,format=yuv420p";

/// The formats that this machine's ffmpeg has encoders for.
pub fn formats() -> Vec<Format> {
    let listing = Command::new("ffmpeg").args(["-hide_banner", "-encoders"]).output();
    let listing = String::from_utf8_lossy(listing.as_ref().map_or(&[], |output| &output.stdout));
    let is_listed = |format: &Format| listing.split_whitespace().any(|word| word == codec(*format).0);
    [Format::Mp4, Format::Webm].into_iter().filter(is_listed).collect()
}

/// The encoder of a format, and its options.
fn codec(format: Format) -> (&'static str, &'static str) {
    match format {
        Format::Webm => ("libvpx-vp9", "-crf 28 -b:v 0 -cpu-used 4 -row-mt 1 -f webm"),
        _ => ("libx264", "-crf 18 -movflags +faststart -f mp4"),
    }
}

pub struct Process {
    child: Child,
    /// Collects its errors. A full pipe that nobody reads would stall it, and a full disk would lose a log file.
    log: Option<JoinHandle<io::Result<Vec<u8>>>>,
    /// Holds `video`.
    folder: Unfinished,
}

impl Process {
    pub fn start(format: Format, [width, height]: [usize; 2], rate: f64) -> Result<Self> {
        let (encoder, options) = codec(format);
        // 4:2:0 needs even sides, so an odd one has its last row or column repeated.
        let (right, bottom) = (width % 2, height % 2);
        let even = format!("format=gbrp,pad=iw+{right}:ih+{bottom},fillborders=0:{right}:0:{bottom}:smear");
        let arguments = format!(
            "-loglevel error -f rawvideo -pixel_format rgba -video_size {width}x{height} -framerate {rate} -i - \
             -vf {even},{FILTER} -colorspace bt709 -c:v {encoder} {options}"
        );
        let ((), folder) = Unfinished::new(|| Ok(((), tempfile::tempdir()?.keep())))?;
        let mut command = Command::new("ffmpeg");
        command.args(arguments.split(' ')).arg(folder.path().join("video"));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => bail!(MISSING),
            child => child.context("ffmpeg cannot be started")?,
        };
        let log = child.stderr.take().map(|mut errors| {
            std::thread::spawn(move || {
                let mut log = Vec::new();
                errors.read_to_end(&mut log).map(|_| log)
            })
        });
        Ok(Self { child, log, folder })
    }

    pub fn push(&mut self, rgba: &[u8]) -> Result<()> {
        if self.child.stdin.as_mut().is_none_or(|input| input.write_all(rgba).is_err()) {
            self.wait()?;
            bail!("ffmpeg stopped before the last frame");
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<File> {
        self.wait()?;
        // The video is copied out, because Windows cannot remove a folder while a file in it is open.
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut File::open(self.folder.path().join("video"))?, &mut copy)?;
        Ok(copy)
    }

    fn wait(&mut self) -> Result<()> {
        let status = self.child.wait()?;
        let log = self.log.take().and_then(|log| log.join().ok()).transpose()?.unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        // ffmpeg 5 exits with 0 when it cannot write the end of its file, and only says so.
        let is_whole = !log.lines().any(|line| line.starts_with("Error") || line.starts_with("av_"));
        ensure!(status.success() && is_whole, "ffmpeg failed ({status}): {}", log.trim());
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both calls are harmless if ffmpeg has finished already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
