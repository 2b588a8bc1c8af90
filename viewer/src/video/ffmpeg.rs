//! MP4 and WebM, by piping raw frames to the user's ffmpeg.

use std::fs::File;
use std::io::{self, Write};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::Format;

const MISSING: &str = "MP4 and WebM need ffmpeg, which is not on the PATH; GIF and PNG work without it";
/// Players want 4:2:0, which needs even sides, and take untagged video to be BT.709.
const FILTER: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p";

pub fn is_installed() -> bool {
    Command::new("ffmpeg").arg("-version").output().is_ok_and(|output| output.status.success())
}

pub struct Process {
    child: Child,
    /// Holds `video` and `log`.
    folder: TempDir,
}

impl Process {
    pub fn start(format: Format, [width, height]: [usize; 2], rate: f64) -> Result<Self> {
        let codec = match format {
            Format::Webm => "-c:v libvpx-vp9 -crf 28 -b:v 0 -cpu-used 4 -row-mt 1 -f webm",
            _ => "-c:v libx264 -crf 18 -movflags +faststart -f mp4",
        };
        let arguments = format!(
            "-loglevel error -f rawvideo -pixel_format rgba -video_size {width}x{height} -framerate {rate} -i - \
             -vf {FILTER} -colorspace bt709 {codec}"
        );
        let folder = tempfile::tempdir()?;
        let mut command = Command::new("ffmpeg");
        command.args(arguments.split(' ')).arg(folder.path().join("video"));
        // The log goes to a file, because a full pipe that nobody reads would stall ffmpeg.
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(File::create(folder.path().join("log"))?);
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => bail!(MISSING),
            child => Ok(Self { child: child.context("ffmpeg cannot be started")?, folder }),
        }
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
        let log = std::fs::read(self.folder.path().join("log"))?;
        ensure!(status.success(), "ffmpeg failed ({status}): {}", String::from_utf8_lossy(&log).trim());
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
