//! Every file that a command reads or writes goes through here, so that no output can replace an input.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Result, ensure};
use myoform_formats::{Disk, EditLock, FileId, Files, Folders, remove_unfinished_and, write_atomically};

static ALLOWED: OnceLock<Folders> = OnceLock::new();
static READ: Mutex<BTreeSet<FileId>> = Mutex::new(BTreeSet::new());

fn files_read() -> MutexGuard<'static, BTreeSet<FileId>> {
    READ.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The disk, with the folders of `--allow-folder`. It remembers what was opened.
pub struct Inputs;

impl Files for Inputs {
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        protect(path);
        Disk.open(path)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        Disk.list(folder)
    }

    fn may_refer(&self, folder: &Path, path: &Path) -> bool {
        allowed().may_refer(folder, path)
    }

    fn named_folders(&self) -> &[PathBuf] {
        allowed().named_folders()
    }
}

/// Call it before anything is read.
pub fn allow(folders: Vec<PathBuf>) -> Result<()> {
    for folder in &folders {
        ensure!(folder.is_dir(), "{}: --allow-folder needs a folder, and this is none", folder.display());
    }
    ALLOWED.get_or_init(|| Folders(folders));
    Ok(())
}

pub fn allowed() -> &'static Folders {
    ALLOWED.get_or_init(Folders::default)
}

/// Counts a file as an input before it is read.
pub fn protect(path: &Path) {
    files_read().extend(FileId::of(path));
}

pub fn check_output(path: &Path) -> Result<()> {
    ensure!(
        FileId::of(path).is_none_or(|file| !files_read().contains(&file)),
        "{}: it is one of the inputs, and would be overwritten; write to another file",
        path.display()
    );
    Ok(())
}

pub fn write(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    check_output(path)?;
    Ok(write_atomically(path, content)?)
}

/// The output of a command that changes a rig, which may be that rig itself.
pub struct Edit<'a> {
    output: &'a Path,
    /// Held if the rig is changed in place.
    lock: Option<EditLock>,
}

impl<'a> Edit<'a> {
    /// Call it before `rig` is read.
    pub fn begin(rig: &Path, output: &'a Path) -> Result<Self> {
        // Equal paths come first, because another edit may replace the file between the two looks at it.
        let is_same = rig == output || FileId::of(rig).is_some_and(|rig| Some(rig) == FileId::of(output));
        // A link can give a file the extension of another format.
        let format = |path: &Path| path.extension().map(std::ffi::OsStr::to_ascii_lowercase);
        let is_in_place = is_same && format(rig) == format(output);
        Ok(Self {
            output,
            lock: (is_in_place && rig.is_file()).then(|| EditLock::acquire(output)).transpose()?,
        })
    }

    pub fn write(self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match self.lock {
            Some(_) => Ok(write_atomically(self.output, content)?),
            None => write(self.output, content),
        }
    }
}

/// Has Ctrl-C, a closed terminal and a request to terminate remove partly written files first.
#[cfg(unix)]
pub fn clean_up_when_interrupted() -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let hangup = Some(SIGHUP).filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup))?;
    // The process ends by the signal itself, so that a shell loop around it stops too.
    let end = |signal| drop(signal_hook::low_level::emulate_default_handler(signal));
    std::thread::Builder::new()
        .spawn(move || signals.forever().for_each(|signal| remove_unfinished_and(|| end(signal))))?;
    Ok(())
}

/// Whether the program was started to outlive this signal, as `nohup` starts one.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: std::ffi::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only writes the current one to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
pub fn clean_up_when_interrupted() -> Result<()> {
    /// What a shell reports of a program that Ctrl-C ended.
    const INTERRUPTED: i32 = 130;
    Ok(ctrlc::set_handler(|| remove_unfinished_and(|| std::process::exit(INTERRUPTED)))?)
}
