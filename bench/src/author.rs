//! Sculpts of the `production` face as OBJ files, and the time that parsing them alone takes.

use std::io::BufWriter;
use std::path::Path;

use anyhow::{Result, bail};
use myoform_core::rig::MeshOutput;
use myoform_formats::{Disk, load, load_simplex, write_obj};
use myoform_tests::generate::sculpted_sheet;
use myoform_tools::author::{extract, pose_of};

use crate::worker::{serve, time};

/// `folder` holds `rig.json`, and gets `sculpts`.
pub fn run(folder: &Path) -> Result<()> {
    let definition = load_simplex(&folder.join("rig.json"), &Disk)?.content;
    let (scene, mut paths) = (sculpted_sheet(&definition, 30_000), Vec::new());
    std::fs::create_dir(folder.join("sculpts"))?;
    for shape in &definition.shapes {
        let points = extract(&scene, 0, &pose_of(&definition, &shape.name)?)?;
        let path = folder.join("sculpts").join(format!("{}.obj", shape.name));
        write_obj(
            &mut BufWriter::new(std::fs::File::create(&path)?),
            &scene.meshes,
            &[MeshOutput { points, ..MeshOutput::default() }],
            &[],
        )?;
        paths.push(path);
    }
    serve(&serde_json::json!({ "files": paths.len() }), |pass| match pass {
        "parse" => Ok(time(&paths, |path| Ok(load(path, &Disk).map(drop)?))? * paths.len() as f64),
        _ => bail!("{pass} is not a pass"),
    })
}
