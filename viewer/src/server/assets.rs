//! three.js, which is fetched on first use and checked against its hashes every time.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use axum::body::Bytes;
use myoform_formats::write_atomically;
use sha2::{Digest, Sha256};

const PACKAGE: &str = "three@0.188.0";
/// Paths in the package, and their SHA-256.
const FILES: [(&str, &str); 3] = [
    ("build/three.core.js", "d1b39908842386771ba74ea324af1e0e9778f9c3667a95fb2e4bef07038519a7"),
    ("build/three.module.js", "39285d39d35cc2200d6f702a4ecdd72289ee905fdc47efee823b3b254221e25d"),
    (
        "examples/jsm/controls/OrbitControls.js",
        "8801a6fbfe0775849c8f2abb0708c102517168520a777ee91c7770d8fa03de01",
    ),
];
const CDN: &str = "https://cdn.jsdelivr.net/npm";
const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

/// The third-party files that the page needs.
pub struct WebAssets(Vec<Bytes>);

impl WebAssets {
    /// Reads them from `folder`, which is a copy of the cache or a `node_modules`.
    pub fn read(folder: &Path) -> Result<Self> {
        let read = |(name, hash): (&str, &str)| {
            let path = folder.join("three").join(name);
            let bytes =
                std::fs::read(&path).with_context(|| format!("{}: it cannot be read", path.display()))?;
            ensure!(
                format!("{:x}", Sha256::digest(&bytes)) == hash,
                "{}: it is not the file of {PACKAGE}",
                path.display()
            );
            Ok(bytes.into())
        };
        FILES.into_iter().map(read).collect::<Result<_>>().map(Self)
    }

    /// Reads them from `web-assets` beside the program or from the user's cache, which it fills if it must,
    /// after telling `announce`.
    pub fn find(announce: impl FnOnce(&str)) -> Result<Self> {
        if let Some(bundled) =
            env::current_exe().ok().and_then(|exe| Self::read(&exe.with_file_name("web-assets")).ok())
        {
            return Ok(bundled);
        }
        let cache = user_cache()
            .context("there is no cache folder; use --web-assets DIR")?
            .join("myoform")
            .join(PACKAGE);
        if let Ok(cached) = Self::read(&cache) {
            return Ok(cached);
        }
        let has_npm = Command::new(NPM).arg("--version").output().is_ok();
        let cdn = env::var("MYOFORM_CDN").unwrap_or(CDN.into());
        let source = if has_npm { "npm" } else { &cdn };
        announce(&format!(
            "the viewer needs {PACKAGE} (MIT licence); fetching it once from {source} into {}",
            cache.display()
        ));
        let assets = fetch(if has_npm { None } else { Some(&cdn) }).with_context(|| {
            format!("{PACKAGE} cannot be fetched; without a network, use --web-assets DIR")
        })?;
        for ((name, _), bytes) in FILES.iter().zip(&assets.0) {
            let path = cache.join("three").join(name);
            std::fs::create_dir_all(path.parent().unwrap_or(&cache))
                .with_context(|| format!("{}: the folder cannot be made", cache.display()))?;
            write_atomically(&path, |file| file.write_all(bytes))?;
        }
        Ok(assets)
    }

    pub(super) fn get(&self, name: &str) -> Option<Bytes> {
        FILES.iter().position(|(own, _)| *own == name).map(|index| self.0[index].clone())
    }
}

fn fetch(cdn: Option<&str>) -> Result<WebAssets> {
    let scratch = tempfile::tempdir()?;
    let modules = scratch.path().join("node_modules");
    let mut command = Command::new(if cdn.is_some() { "curl" } else { NPM });
    if let Some(cdn) = cdn {
        command.args(
            "--fail --fail-early --silent --show-error --location --create-dirs --max-time 120".split(' '),
        );
        for (name, _) in FILES {
            command.arg("--output").arg(modules.join("three").join(name));
            command.arg("--url").arg(format!("{cdn}/{PACKAGE}/{name}"));
        }
    } else {
        command.args([
            "install",
            PACKAGE,
            "--no-save",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--prefix",
        ]);
        command.arg(scratch.path());
    }
    let program = command.get_program().display().to_string();
    let output =
        command.stdin(Stdio::null()).output().with_context(|| format!("{program} cannot be started"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    WebAssets::read(&modules)
}

fn user_cache() -> Option<PathBuf> {
    let folder = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let in_home =
        || Some(env::home_dir()?.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" }));
    folder("XDG_CACHE_HOME").or_else(|| folder("LOCALAPPDATA")).or_else(in_home)
}
