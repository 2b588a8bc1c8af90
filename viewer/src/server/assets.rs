//! Other people's scripts, which are fetched on first use and checked against their hashes every time.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use axum::body::Bytes;
use myoform_formats::write_atomically;
use sha2::{Digest, Sha256};

struct Package {
    name: &'static str,
    version: &'static str,
    licence: &'static str,
    /// Paths in the package, and their SHA-256.
    files: &'static [(&'static str, &'static str)],
}

const THREE: Package = Package {
    name: "three",
    version: "0.188.0",
    licence: "MIT",
    files: &[
        ("LICENSE", "8b378ebe60e2fe500158cb0ac71cb5e8b7d92953c2abcc63a0eb90499653b5bc"),
        ("build/three.core.js", "d1b39908842386771ba74ea324af1e0e9778f9c3667a95fb2e4bef07038519a7"),
        ("build/three.module.js", "39285d39d35cc2200d6f702a4ecdd72289ee905fdc47efee823b3b254221e25d"),
        (
            "examples/jsm/controls/OrbitControls.js",
            "8801a6fbfe0775849c8f2abb0708c102517168520a777ee91c7770d8fa03de01",
        ),
        (
            "examples/jsm/loaders/GLTFLoader.js",
            "717f702725ebd3b22b5af22f89695b6389b4e0d9c8b5c30ac2a1031f1ed4a671",
        ),
        (
            "examples/jsm/utils/BufferGeometryUtils.js",
            "fd5a27dce7880979e264b79395d35f123a86835a9ef5b90dc5b4db697abc40c6",
        ),
        (
            "examples/jsm/utils/SkeletonUtils.js",
            "b1632a703206c3d830de9fcbe515696770d04b71a15ee6b50afa6d2c3298c86f",
        ),
    ],
};
/// The hand tracker. Its successor, `tasks-vision`, is not used, because that package has no models and reports its
/// use to Google.
const HANDS: Package = Package {
    name: "@mediapipe/hands",
    version: "0.4.1675469240",
    licence: "Apache-2.0",
    files: &[
        ("package.json", "b965dd1e8ab1f354c08a2525f01a87c4cb957f51478069e447ff183965c0c9e3"),
        ("hands.js", "a68b21c9553d614384f7f459622e46e02e3c9cfdf7392915a2fa1d615e338473"),
        ("hands.binarypb", "ab76c4215fca99cc2db1b5885cb8398d210e59ebe685245f72e692b4b58421e4"),
        ("hand_landmark_full.tflite", "8c026882c9ec059ce0f8e75266bee5a9a23c341a40e0000df755374d3d1b9b68"),
        (
            "hands_solution_packed_assets.data",
            "bdce7b66bfc5b39ba86a47775c98e0b186fe73f8308c2279f852af4c89ffdf42",
        ),
        (
            "hands_solution_packed_assets_loader.js",
            "d05c073a62a0c8d2d21c18bc8f158424ece0078ea00a636e9527083b10ca1e17",
        ),
        (
            "hands_solution_simd_wasm_bin.js",
            "7720172e0775636e64955fb1091958c8294e01aa100c3272b59b2a543c028cb5",
        ),
        (
            "hands_solution_simd_wasm_bin.wasm",
            "78ef7eb86ebc6424ac06b13f89b9a1fc01ff35e07520e37de98887cf88c06653",
        ),
    ],
};
const CDN: &str = "https://cdn.jsdelivr.net/npm";
const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

/// The third-party files that the page needs: three.js at once, and the hand tracker only if it is asked for.
pub struct WebAssets {
    source: Source,
    three: Vec<Bytes>,
    hands: Mutex<Option<Vec<Bytes>>>,
}

enum Source {
    Folder(PathBuf),
    /// The usual places are searched. The function tells the user before anything is fetched.
    Search(fn(&str)),
}

impl WebAssets {
    /// Reads them from `folder`, which [`Self::save`] has filled or which is a `node_modules`.
    pub fn read(folder: &Path) -> Result<Self> {
        Self::new(Source::Folder(folder.into()))
    }

    /// Reads them from `web-assets` beside the program or from the user's cache, which it fills if it must,
    /// after telling `announce`.
    pub fn find(announce: fn(&str)) -> Result<Self> {
        Self::new(Source::Search(announce))
    }

    fn new(source: Source) -> Result<Self> {
        Ok(Self { three: source.load(&THREE)?, source, hands: Mutex::default() })
    }

    /// Writes all of them to `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        THREE.write(&self.three, folder)?;
        HANDS.write(&self.hands()?, folder)
    }

    fn hands(&self) -> Result<Vec<Bytes>> {
        let mut loaded = self.hands.lock().unwrap_or_else(PoisonError::into_inner);
        if loaded.is_none() {
            *loaded = Some(self.source.load(&HANDS)?);
        }
        Ok(loaded.clone().unwrap_or_default())
    }

    /// The file at `path`, which is a package's name and a path in it. This may wait for a download.
    pub(super) fn get(&self, path: &str) -> Result<Option<Bytes>> {
        if let Some(index) = HANDS.index_of(path) {
            return Ok(Some(self.hands()?.swap_remove(index)));
        }
        Ok(THREE.index_of(path).map(|index| self.three[index].clone()))
    }
}

impl Source {
    fn load(&self, package: &Package) -> Result<Vec<Bytes>> {
        let announce = match self {
            Self::Folder(folder) => {
                let advice = "`myoform view --save-web-assets DIR` fills such a folder";
                return package
                    .read(folder)
                    .with_context(|| format!("{} lacks {package}; {advice}", folder.display()));
            }
            Self::Search(announce) => announce,
        };
        // The program may have been started through a link.
        let program = env::current_exe().and_then(std::fs::canonicalize).ok();
        if let Some(bundled) = program.and_then(|path| package.read(&path.with_file_name("web-assets")).ok())
        {
            return Ok(bundled);
        }
        let cache = user_cache().context("there is no cache folder; use --web-assets DIR")?;
        let cache = cache.join("myoform").join(package.to_string());
        if let Ok(cached) = package.read(&cache) {
            return Ok(cached);
        }
        let has_npm = Command::new(NPM).arg("--version").output().is_ok();
        let cdn = env::var("MYOFORM_CDN").unwrap_or(CDN.into());
        let source = if has_npm { "npm" } else { &cdn };
        announce(&format!(
            "the viewer needs {package} ({} licence); fetching it once from {source} into {}",
            package.licence,
            cache.display()
        ));
        let files = package.fetch(if has_npm { None } else { Some(&cdn) }).with_context(|| {
            format!("{package} cannot be fetched; without a network, use --web-assets DIR")
        })?;
        package.write(&files, &cache)?;
        Ok(files)
    }
}

impl std::fmt::Display for Package {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}@{}", self.name, self.version)
    }
}

impl Package {
    fn index_of(&self, path: &str) -> Option<usize> {
        let inner = path.strip_prefix(self.name)?.strip_prefix('/')?;
        self.files.iter().position(|(own, _)| *own == inner)
    }

    fn read(&self, folder: &Path) -> Result<Vec<Bytes>> {
        let read = |(name, hash): &(&str, &str)| {
            let path = folder.join(self.name).join(name);
            let bytes =
                std::fs::read(&path).with_context(|| format!("{}: it cannot be read", path.display()))?;
            let is_right = format!("{:x}", Sha256::digest(&bytes)) == *hash;
            ensure!(is_right, "{}: it is not the file of {self}", path.display());
            Ok(bytes.into())
        };
        self.files.iter().map(read).collect()
    }

    fn write(&self, files: &[Bytes], folder: &Path) -> Result<()> {
        for ((name, _), bytes) in self.files.iter().zip(files) {
            let path = folder.join(self.name).join(name);
            std::fs::create_dir_all(path.parent().unwrap_or(folder))
                .with_context(|| format!("{}: the folder cannot be made", folder.display()))?;
            write_atomically(&path, |file| file.write_all(bytes))?;
        }
        Ok(())
    }

    fn fetch(&self, cdn: Option<&str>) -> Result<Vec<Bytes>> {
        let scratch = tempfile::tempdir()?;
        let modules = scratch.path().join("node_modules");
        let mut command = Command::new(if cdn.is_some() { "curl" } else { NPM });
        if let Some(cdn) = cdn {
            command.args(
                "--fail --fail-early --silent --show-error --location --create-dirs --max-time 120"
                    .split(' '),
            );
            for (name, _) in self.files {
                command.arg("--output").arg(modules.join(self.name).join(name));
                command.arg("--url").arg(format!("{cdn}/{self}/{name}"));
            }
        } else {
            command.args("install --no-save --ignore-scripts --no-audit --no-fund --prefix".split(' '));
            command.arg(scratch.path()).arg(self.to_string());
        }
        let program = command.get_program().display().to_string();
        let output =
            command.stdin(Stdio::null()).output().with_context(|| format!("{program} cannot be started"))?;
        ensure!(
            output.status.success(),
            "{program} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        self.read(&modules)
    }
}

pub(super) fn user_cache() -> Option<PathBuf> {
    let folder = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let in_home =
        || Some(env::home_dir()?.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" }));
    folder("XDG_CACHE_HOME").or_else(|| folder("LOCALAPPDATA")).or_else(in_home)
}
