//! The command line, run as its users run it.

mod author;
mod bake;
mod compile;
mod convert;
mod demo;
mod diff;
mod drivers;
mod eval;
mod info;
mod render;
mod safety;
mod simplex;
mod transfer;

use std::ffi::OsStr;
use std::process::Command;

use myoform_tests::data::repository;
use serde_json::Value;

/// What one run printed.
struct Run {
    code: i32,
    out: String,
    err: String,
}

/// Runs `myoform` in the repository's root: `words`, split at spaces, and then `paths`.
fn myoform(words: &str, paths: &[&dyn AsRef<OsStr>]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_myoform"));
    let output = command.current_dir(repository("")).args(words.split(' ')).args(paths).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

impl Run {
    #[track_caller]
    fn succeeded(self) -> Self {
        assert_eq!(self.code, 0, "{}", self.err);
        self
    }

    #[track_caller]
    fn json(self) -> Value {
        serde_json::from_str(&self.succeeded().out).unwrap()
    }

    /// It must have ended with `code`, printed no result, and said each of `phrases`.
    #[track_caller]
    fn failed(self, code: i32, phrases: &[&str]) {
        assert_eq!((self.code, self.out.as_str()), (code, ""), "{}", self.err);
        for phrase in phrases {
            assert!(self.err.contains(phrase), "{phrase:?} is not in {:?}", self.err);
        }
    }
}
