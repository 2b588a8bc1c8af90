//! Times the reading of a generated BVH file.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use myoform_formats::{Disk, load, write_atomically};

use crate::worker::{serve, time};

const JOINTS: usize = 60;

/// The numbers of a frame: a root position, and three angles in degrees for each joint.
fn frame(index: usize) -> impl Iterator<Item = f64> {
    (0..3 + 3 * JOINTS)
        .map(move |channel| (0.01 * index as f64 + channel as f64).sin() * (1 + channel * 37 % 120) as f64)
}

/// Five limbs from one root, with six decimals as most exporters write.
pub fn write(file: &mut dyn Write, frames: usize) -> std::io::Result<()> {
    let rotations = "Zrotation Yrotation Xrotation";
    writeln!(
        file,
        "HIERARCHY\nROOT root\n{{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition {rotations}"
    )?;
    for limb in (1..JOINTS).collect::<Vec<_>>().chunks(12) {
        for joint in limb {
            writeln!(file, "JOINT joint{joint}\n{{\nOFFSET 0.5 2.0 0.25\nCHANNELS 3 {rotations}")?;
        }
        write!(file, "End Site\n{{\nOFFSET 0 1 0\n}}\n{}", "}\n".repeat(limb.len()))?;
    }
    writeln!(file, "}}\nMOTION\nFrames: {frames}\nFrame Time: 0.008333")?;
    (0..frames).try_for_each(|index| {
        writeln!(file, "{}", frame(index).map(|number| format!("{number:.6}")).collect::<Vec<_>>().join(" "))
    })
}

pub fn run(_case: &str, folder: &Path) -> Result<()> {
    let (path, frames) = (folder.join("take.bvh"), 100_000);
    write_atomically(&path, |file| write(file, frames))?;
    let scene = load(&path, &Disk)?.content;
    for index in (0..frames).step_by(97) {
        let written: Vec<_> = frame(index).collect();
        for (track, (channel, written)) in scene.clips[0].channels.iter().zip(written.chunks(3)).enumerate() {
            let expected =
                |axis: usize| if track == 0 { written[axis] } else { written[2 - axis].to_radians() };
            let is_right = |axis| (f64::from(channel.values[3 * index + axis]) - expected(axis)).abs() < 1e-5;
            ensure!((0..3).all(is_right), "frame {index} was misread");
        }
    }
    let facts =
        serde_json::json!({ "frames": frames, "note": format!("{} MB", path.metadata()?.len() / 1_000_000) });
    serve(&facts, |_| time(&[&path], |path| Ok(load(path, &Disk).map(drop)?)))
}
