//! `myoform simplex build`: makes a rig from sculpts.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use myoform_core::scene::Scene;
use myoform_core::simplex::{Definition, Mode};
use myoform_tools::author::{adopt_shapes, face_meshes, infer, set_sculpts};

use super::rig_file::{MeshChoice, blame, save, with_hint};
use super::sculpts::{self, only_mesh, shape_name};
use crate::files::Edit;
use crate::output::{self, printable, warn};
use crate::{input, options};

#[derive(clap::Args)]
pub struct Args {
    /// A folder with an OBJ for each shape and rest.obj, or a character whose meshes have shapes
    source: PathBuf,
    /// The rig file to write
    #[arg(short, long, value_name = "RIG.myo", value_parser = options::path_ending_in(".myo"))]
    output: PathBuf,
    /// Declare that this is the name of a slider, to settle an unclear name
    #[arg(long, value_name = "NAME")]
    slider: Vec<String>,
    /// Use this definition for a folder's sculpts, instead of reading one from their names
    #[arg(long, value_name = "DEFINITION", conflicts_with = "slider")]
    definition: Option<PathBuf>,
    /// The name of a folder's rest mesh [default: rest, neutral or Rest_*]
    #[arg(long, value_name = "NAME")]
    rest: Option<String>,
    /// How plain `min` combos are solved [default: the definition's, or exact]
    #[arg(long, ignore_case = true)]
    mode: Option<options::Mode>,
    /// A mesh's own combo shapes are correctives already, not sculpts of the whole face
    #[arg(long, conflicts_with_all = ["definition", "rest"])]
    correctives: bool,
    #[command(flatten)]
    mesh: MeshChoice,
}

pub fn run(args: &Args) -> Result<()> {
    let sliders: Vec<_> = args.slider.iter().map(String::as_str).collect();
    let edit = Edit::begin(&args.source, &args.output)?;
    let scene =
        if args.source.is_dir() { from_folder(args, &sliders) } else { from_own_shapes(args, &sliders) }?;
    save(&scene, &args.source, edit)?;
    let definition = scene.simplex.as_ref().context("it has no definition")?;
    output::print(|out| describe(out, definition, args.definition.is_none()))
}

fn from_folder(args: &Args, sliders: &[&str]) -> Result<Scene> {
    let folder = &args.source;
    ensure!(
        !args.correctives,
        "{}: --correctives is for a mesh's own shapes; an OBJ is a sculpt",
        folder.display()
    );
    let (rest, paths) = list(folder, args.rest.as_deref())?;
    let mut mesh = only_mesh(&rest, input::scene(&rest)?.meshes)?;
    mesh.name = shape_name(&std::path::absolute(folder)?);
    let names: Vec<_> = paths.iter().map(|path| shape_name(path)).collect();
    let mut definition = match &args.definition {
        Some(path) => input::simplex(path, None)?.0,
        None => with_hint(folder, infer(&names.iter().map(String::as_str).collect::<Vec<_>>(), sliders))?,
    };
    definition.mode = args.mode.map_or(definition.mode, Into::into);
    if let Some((path, _)) =
        paths.iter().zip(&names).find(|(_, name)| definition.shapes.iter().all(|shape| shape.name != **name))
    {
        bail!("{}: the definition has no shape of that name", path.display());
    }
    let missing: Vec<_> =
        definition.shapes[1..].iter().map(|shape| &shape.name).filter(|name| !names.contains(name)).collect();
    if !missing.is_empty() {
        warn(format!(
            "{}: {} shapes have no sculpt there, such as {:?}",
            folder.display(),
            missing.len(),
            missing[0]
        ));
    }
    let mut scene = Scene { meshes: vec![mesh], simplex: Some(definition), ..Scene::default() };
    let sculpts = sculpts::read(&paths, (&scene, folder), None, |path| Some(shape_name(path)))?;
    let sculpts: Vec<_> = sculpts.into_iter().map(|(_, sculpt)| sculpt).collect();
    sculpts::warn_of(&blame(folder, set_sculpts(&mut scene, 0, &sculpts))?);
    Ok(scene)
}

/// The rest mesh and the sculpts.
fn list(folder: &Path, rest: Option<&str>) -> Result<(PathBuf, Vec<PathBuf>)> {
    let entries = std::fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    let mut paths = entries.with_context(|| format!("{}: the folder cannot be read", folder.display()))?;
    input::note_subfolders(folder, &paths);
    // macOS leaves a hidden `._NAME.obj` beside each file on a shared drive.
    paths.retain(|path| input::has_extension(path, "obj") && !shape_name(path).starts_with('.'));
    paths.sort();
    let is_rest = |name: &str| match rest {
        Some(rest) => name == rest || name == shape_name(rest.as_ref()),
        None => ["rest", "neutral"].contains(&name.to_lowercase().as_str()) || name.starts_with("Rest_"),
    };
    let (rests, paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_rest(&shape_name(path)));
    match &rests[..] {
        [only] if paths.is_empty() => bail!("{}: there is no sculpt beside it", only.display()),
        [only] => Ok((only.clone(), paths)),
        [] => bail!("{}: which OBJ is the rest mesh? Call it rest.obj, or give --rest", folder.display()),
        [first, second, ..] => {
            bail!("is {} or {} the rest mesh? Give --rest", first.display(), second.display())
        }
    }
}

fn from_own_shapes(args: &Args, sliders: &[&str]) -> Result<Scene> {
    let file = &args.source;
    let mut scene = input::scene(file)?;
    ensure!(
        args.definition.is_none() && args.rest.is_none(),
        "{}: --definition and --rest are for a folder of sculpts",
        file.display()
    );
    let meshes = args.mesh.named(&scene, file)?.map_or_else(|| face_meshes(&scene), |mesh| vec![mesh]);
    ensure!(
        meshes.iter().any(|&mesh| !scene.meshes[mesh].shapes.is_empty()),
        "{}: its mesh has no shapes; for OBJ sculpts, give their folder",
        file.display()
    );
    sculpts::warn_of(&with_hint(file, adopt_shapes(&mut scene, &meshes, sliders, !args.correctives))?);
    let mode = args.mode.map_or(Mode::Exact, Into::into);
    blame(file, myoform_tools::author::set_mode(&mut scene, mode, !args.correctives)).map(|()| scene)
}

fn describe(out: &mut dyn Write, definition: &Definition, is_inferred: bool) -> io::Result<()> {
    let Definition { sliders, combos, traversals, shapes, .. } = definition;
    for slider in sliders.iter().filter(|_| is_inferred) {
        let keys = definition.progressions[slider.progression].keys.iter().filter(|&&(shape, _)| shape > 0);
        let keys: Vec<_> =
            keys.map(|&(shape, position)| format!("{} at {position}", shapes[shape].name)).collect();
        writeln!(out, "slider  {}", printable(&format!("{}: {}", slider.name, keys.join(", "))))?;
    }
    for combo in combos.iter().filter(|_| is_inferred) {
        let targets: Vec<_> = combo
            .targets
            .iter()
            .map(|&(slider, value)| format!("{}={value}", sliders[slider].name))
            .collect();
        let kind = if combo.is_floater() { "floater" } else { "combo" };
        writeln!(
            out,
            "{kind:<8}{}",
            printable(&format!("{}: {}", combo.controller.name, targets.join(", ")))
        )?;
    }
    writeln!(
        out,
        "sliders: {}, combos: {}, traversals: {}, shapes: {}",
        sliders.len(),
        combos.len(),
        traversals.len(),
        shapes.len() - 1
    )
}
