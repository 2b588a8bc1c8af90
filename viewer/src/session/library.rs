//! The only files that a page can open: those named at the start, and those that it hands over itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use myoform_core::scene::Scene;
use myoform_core::{ik, skin};
use myoform_formats::{Files, Folders, JointMap, Part, load_joint_map};
use myoform_tools::retarget::FirstFrame;

use super::message::{Role, Source};

const MAX_UPLOADED_BYTES: usize = 1 << 30;
const MAX_UPLOADED_FILES: usize = 1000;

/// What the viewer was started with.
#[derive(Default)]
pub struct Library {
    /// The first is opened at once.
    pub entries: Vec<Entry>,
    /// Overrides each file's IK method.
    pub ik: Option<ik::Method>,
    /// Overrides each file's skinning method.
    pub skin: Option<skin::Method>,
    /// What the characters start out playing.
    pub takes: Takes,
}

/// A motion and a facial take, each by the name of its entry, and how they are played.
#[derive(Default)]
pub struct Takes {
    /// The motion.
    pub motion: Option<String>,
    /// The file of its joint map.
    pub map: Option<PathBuf>,
    /// Whether it is shown without the clean-up at first.
    pub starts_raw: bool,
    /// What becomes of a motion's first frame.
    pub first_frame: FirstFrame,
    /// The facial take.
    pub face: Option<String>,
    /// The seconds by which a facial take is delayed.
    pub face_offset: f64,
}

/// A character in the page's list.
pub enum Entry {
    /// A file, JSON files that add to it, and other folders that it may refer to. They are read anew each time that
    /// they are opened.
    Files(PathBuf, Vec<PathBuf>, Folders),
    /// A scene and its name.
    Scene(String, Box<Scene>),
}

impl Entry {
    /// The name under which the page lists it.
    pub fn name(&self) -> String {
        match self {
            Self::Files(path, ..) => path.display().to_string(),
            Self::Scene(name, _) => name.clone(),
        }
    }
}

#[derive(Default)]
pub struct Uploads {
    files: HashMap<Role, HashMap<PathBuf, Vec<u8>>>,
    bytes: usize,
}

impl Uploads {
    pub fn append(&mut self, role: Role, name: &str, chunk: &[u8]) -> Result<()> {
        self.bytes += name.len() + chunk.len();
        if self.bytes > MAX_UPLOADED_BYTES
            || self.files.values().map(HashMap::len).sum::<usize>() > MAX_UPLOADED_FILES
        {
            *self = Self::default();
            bail!("{name}: an upload is limited to 1 GiB and {MAX_UPLOADED_FILES} files");
        }
        self.files.entry(role).or_default().entry(name.into()).or_default().extend_from_slice(chunk);
        Ok(())
    }

    /// The uploaded joint map or else, for the command line's motion, the command line's.
    pub fn joint_map(&self, takes: &Takes, character: &Scene, motion: &Document) -> Result<JointMap> {
        let uploaded =
            self.files.get(&Role::Map).and_then(|files| Some((files.keys().next()?, files as &dyn Files)));
        let given = takes.map.as_ref().filter(|_| takes.motion.as_ref() == Some(&motion.name));
        let Some((path, files)) = uploaded.or(given.map(|path| (path, &myoform_formats::Disk as &dyn Files)))
        else {
            return Ok(JointMap::new());
        };
        Ok(load_joint_map(path, files, &character.nodes, &motion.scene.nodes)?.content)
    }
}

#[derive(Default)]
pub struct Document {
    pub name: String,
    pub scene: Scene,
    pub warnings: Vec<String>,
}

impl Document {
    /// An uploaded file finds only other uploads, whatever paths it names.
    pub fn open(source: &Source, role: Role, library: &Library, uploads: &Uploads) -> Result<Self> {
        let (mut document, none) = (Self::default(), HashMap::new());
        let files = uploads.files.get(&role).unwrap_or(&none);
        if let Some(name) = &source.uploaded {
            document.read(Path::new(name), files)?;
        } else {
            let name = source.given.as_deref().unwrap_or_default();
            let entry = library.entries.iter().find(|entry| entry.name() == name);
            document =
                Self::of(entry.with_context(|| format!("{name}: the viewer was not started with it"))?)?;
        }
        let is_json = |path: &Path| path.extension().is_some_and(|found| found.eq_ignore_ascii_case("json"));
        let main = source.uploaded.as_deref().map(Path::new);
        let mut parts: Vec<_> =
            files.keys().filter(|path| is_json(path) && Some(path.as_path()) != main).collect();
        parts.sort();
        parts.into_iter().try_for_each(|part| document.add(part, files))?;
        Ok(document)
    }

    fn of(entry: &Entry) -> Result<Self> {
        let mut document = Self::default();
        match entry {
            Entry::Scene(name, scene) => (document.name, document.scene) = (name.clone(), (**scene).clone()),
            Entry::Files(path, parts, folders) => {
                document.read(path, folders)?;
                parts.iter().try_for_each(|part| document.add(part, folders))?;
            }
        }
        Ok(document)
    }

    fn read(&mut self, path: &Path, files: &dyn Files) -> Result<()> {
        let loaded = myoform_formats::load(path, files)?;
        *self = Self { name: path.display().to_string(), scene: loaded.content, warnings: loaded.warnings };
        Ok(())
    }

    fn add(&mut self, path: &Path, files: &dyn Files) -> Result<()> {
        let loaded = myoform_formats::load_part(path, files, &self.scene.nodes)?;
        self.warnings.extend(loaded.warnings);
        match loaded.content {
            Part::Simplex(definition) => {
                self.scene.keeping_slider_keys(|scene| scene.simplex = Some(definition))
            }
            Part::Drivers(drivers) => self.scene.keeping_slider_keys(|scene| scene.drivers = drivers),
            Part::IkSetup(setup) => self.scene.ik = setup,
            _ => bail!("{}: it cannot be part of a rig", path.display()),
        }
        Ok(())
    }
}
