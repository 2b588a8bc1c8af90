//! `myoform compile`: puts a character, its parts and its takes into one rig file or GLB.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use myoform_core::Backend;
use myoform_core::scene::{Mesh, Scene};
use myoform_formats::{Bake, Error, Part, load_part, write_glb, write_myo, write_rig_glb};
use myoform_tools::prepare::{self, AutomaticIk};
use myoform_tools::{clips, join, levels};

use crate::files::{self, Edit, Inputs};
use crate::options::{Mode, Skinning};
use crate::output::{note, print, printable};
use crate::{input, takes};

#[derive(clap::Args)]
pub struct Args {
    /// One character, and with it faces (.smpx), a simplex definition and an IK set-up (JSON), in any order
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How plain `min` combos are solved [default: the definition's]
    #[arg(long, ignore_case = true)]
    mode: Option<Mode>,
    #[command(flatten)]
    skin: Skinning,
    /// Write only the clips, with the names that bind them to any rig of the same skeleton
    #[arg(long)]
    clips_only: bool,
    /// The rig file to write, or a GLB that any importer shows and that carries the rig too
    #[arg(short, long, value_name = "RIG.{myo,glb}", value_parser = PathBufValueParser::new().try_map(destination))]
    output: PathBuf,
    #[command(flatten)]
    takes: takes::Args,
}

fn destination(path: PathBuf) -> Result<PathBuf, &'static str> {
    let is_known = ["myo", "glb"].iter().any(|extension| input::has_extension(&path, extension));
    is_known.then_some(path).ok_or("the name must end in .myo or .glb, which is the format written")
}

pub fn run(args: &Args) -> Result<()> {
    let (parts, characters): (Vec<_>, Vec<_>) =
        args.files.iter().partition(|path| input::has_extension(path, "json"));
    let (faces, characters): (Vec<_>, Vec<_>) =
        characters.into_iter().partition(|path| input::has_extension(path, "smpx"));
    let edit = Edit::begin(characters.first().copied().unwrap_or(&args.files[0]), &args.output)?;
    let (mut scene, character) = match characters[..] {
        [] => (Scene::default(), faces.first().copied().unwrap_or(&args.files[0])),
        [only] => (input::scene(only)?, only),
        [first, second, ..] => {
            let advice = "to add a face, make it an .smpx with `myoform simplex convert`";
            bail!(
                "{}: a rig holds one character, and {} is one already; {advice}",
                second.display(),
                first.display()
            )
        }
    };
    let report = attach_faces(&mut scene, &faces, characters.is_empty())?;
    let (mut definition, mut setup, mut drivers) = (None, None, None);
    for path in parts {
        let (earlier, what) = match input::show_warnings(load_part(path, &Inputs, &scene.nodes)?) {
            Part::Simplex(part) => {
                input::check_simplex(&part, path)?;
                scene.keeping_slider_keys(|scene| scene.simplex = Some(part));
                (definition.replace(path), "simplex definition")
            }
            Part::IkSetup(part) => {
                scene.ik = part;
                input::check_ik(&scene, character, path)?;
                (setup.replace(path), "IK set-up")
            }
            Part::Drivers(part) => {
                scene.keeping_slider_keys(|scene| scene.drivers = part);
                (drivers.replace(path), "list of drivers")
            }
            _ => bail!("{}: it cannot be part of a rig", path.display()),
        };
        if let Some(earlier) = earlier {
            bail!("{}: a rig holds one {what}, and {} is one already", path.display(), earlier.display());
        }
    }
    let is_glb = input::has_extension(&args.output, "glb");
    if args.clips_only {
        let takes = add_takes(args, &mut scene, character)?;
        ensure!(!scene.clips.is_empty() || args.takes.is_given(), "{}: it has no clips", character.display());
        input::compile(&scene, character)?;
        // Never in place, which would lose all but the clips.
        if is_glb {
            levels::drop_meshes(&mut scene).iter().for_each(note);
            bake(scene, None, character, &args.output)?;
        } else {
            files::write(&args.output, |file| write_myo(file, &scene.clips_alone()))?;
        }
        return args.takes.conclude(&takes);
    }
    // The file gets what `eval` would add, so that a host needs nothing else.
    let options = prepare::Options {
        ik: if setup.is_some() { AutomaticIk::Never } else { input::automatic_ik(character) },
        overrides: args.skin.overrides(&scene, args.mode)?,
        tangents: true,
        ..prepare::Options::default()
    };
    let prepared = input::prepare_to_keep(&mut scene, &options, character)?;
    if prepared.tangents_on_seams > 0 && !is_glb {
        let count = prepared.tangents_on_seams;
        note(format!(
            "{count} vertices lie on seams of the UVs, and their tangents suit one side; a bake to GLB splits them"
        ));
    }
    if prepared.proposed_ik {
        note("the rig has the IK handles, limits and spheres that `myoform ik setup` proposes");
    }
    if prepared.proposed_twists > 0 {
        note("its twist joints are driven; `myoform drivers list` shows how");
    }
    input::warn_about(definition.unwrap_or(character), input::compile(&scene, character)?.warnings());
    let takes = add_takes(args, &mut scene, character)?;
    if is_glb {
        bake(scene.clone(), Some(&scene), character, &args.output)?;
    } else {
        input::warn_about(character, &scene.appearance.omissions);
        edit.write(|file| write_myo(file, &scene))?;
    }
    print(|stdout| report.iter().try_for_each(|line| writeln!(stdout, "{}", printable(line))))?;
    args.takes.conclude(&takes)
}

fn add_takes(args: &Args, scene: &mut Scene, character: &Path) -> Result<Vec<takes::Entry>> {
    clips::make_names_unique(scene).iter().for_each(note);
    args.takes.add(scene, character)
}

/// Never in place, since the input may have what a rig does not keep.
fn bake(mut scene: Scene, carried: Option<&Scene>, character: &Path, output: &Path) -> Result<()> {
    levels::flatten(&mut scene, None)?.iter().for_each(note);
    let (rig, backend, mut warnings) = (input::compile(&scene, character)?, Backend::default(), Vec::new());
    files::write(output, |out| {
        let bakes = Bake::all(&scene, &rig, &backend);
        warnings = match carried {
            Some(carried) => write_rig_glb(out, &bakes, carried)?,
            None => write_glb(out, &bakes)?,
        };
        Ok(())
    })?;
    input::warn_about(output, &warnings);
    Ok(())
}

/// Returns a line for each mesh that a face was found on. With no character, faces bring their own meshes.
fn attach_faces(scene: &mut Scene, paths: &[&PathBuf], lacks_character: bool) -> Result<Vec<String>> {
    let mut report = Vec::new();
    for path in paths {
        let face = input::scene(path)?;
        if lacks_character {
            scene.meshes.extend(face.meshes.iter().map(|mesh| Mesh { shapes: Vec::new(), ..mesh.clone() }));
        }
        let joined = join::attach(scene, &face).map_err(|error| Error::from_core(path, error))?;
        report.extend(joined.iter().map(|joined| format!("{}: {joined}", path.display())));
    }
    Ok(report)
}
