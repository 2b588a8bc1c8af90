//! Our half of the benchmark: `myoform-bench CASE FOLDER`.
//!
//! It builds the case's workload, checks our result against the reference, and leaves the workload in
//! `FOLDER` for the peer. Then it prints one line of JSON and answers each line of standard input, the
//! name of a pass, with that pass's nanoseconds per call, so that the driver can interleave us with the peer.

mod author;
mod bodies;
mod bvh;
mod course;
mod drivers;
mod ik;
mod ik_impossible;
mod ik_methods;
mod loading;
mod mush;
mod shapes;
mod simplex;
mod skin;
mod upkeep;
mod viewer;
mod whole;
mod worker;

use std::path::Path;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [case, folder] = &arguments[..] else { bail!("this program is driven by bench/run") };
    let folder = Path::new(folder);
    match case.split_once('.') {
        Some(("skin", case)) => skin::run(case, folder),
        Some(("shapes", case)) => shapes::run(case, folder),
        Some(("author", "edits")) => upkeep::run(folder),
        Some(("author", _)) => author::run(folder),
        Some(("simplex", _)) => simplex::run(folder),
        Some(("drivers", case)) => drivers::run(case),
        Some(("bvh", case)) => bvh::run(case, folder),
        Some(("load", "once")) => loading::once(folder),
        Some(("load", _)) => loading::run(folder),
        Some(("ik", "impossible")) => ik_impossible::run(folder),
        Some(("ik", _)) => ik::run(folder),
        Some(("course", "ik")) => ik_methods::run(folder),
        Some(("course", _)) => course::run(folder),
        Some(("mush", _)) => mush::run(folder),
        Some(("deformers", _)) => mush::compare(&std::env::current_exe()?.with_file_name("deformers")),
        Some(("retarget", _)) => whole::retarget(folder),
        Some(("pose", _)) => whole::write_for_poses(folder),
        Some(("whole", "files")) => whole::write_for_hosts(folder),
        Some(("whole", _)) => whole::run(folder),
        Some(("viewer", _)) => viewer::run(),
        _ => bail!("{case} is not a case"),
    }
}
