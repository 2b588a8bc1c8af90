//! `myoform compile`: puts a character and its parts into one rig file.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use myoform_core::scene::{Mesh, Scene};
use myoform_formats::{Error, Part, load_part, write_myo};
use myoform_tools::prepare::{self, AutomaticIk};
use myoform_tools::{correctives, join};

use crate::files::{self, Edit, Inputs};
use crate::input;
use crate::options::{self, Mode, Skinning};
use crate::output::{note, print, printable};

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
    /// The rig file to write
    #[arg(short, long, value_name = "RIG.myo", value_parser = options::path_ending_in(".myo"))]
    output: PathBuf,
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
            bail!("{}: a rig holds one character, and {} is one already", second.display(), first.display())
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
    if args.clips_only {
        ensure!(!scene.clips.is_empty(), "{}: it has no clips", character.display());
        input::compile(&scene, character)?;
        // Never in place, which would lose all but the clips.
        return files::write(&args.output, |file| write_myo(file, &scene.clips_alone()));
    }
    // The file gets what `eval` would add, so that a host needs nothing else.
    let options = prepare::Options {
        ik: if setup.is_some() { AutomaticIk::Never } else { input::automatic_ik(character) },
        overrides: args.skin.overrides(&scene, args.mode)?,
        tangents: true,
        ..prepare::Options::default()
    };
    let prepared = match args.skin.is_given() && !scene.drivers.interpolators.is_empty() {
        true => correctives::keeping(&mut scene, |scene| prepare::prepare(scene, &options))
            .map_err(|error| Error::from_core(character, error))?,
        false => input::prepare(&mut scene, &options, character)?,
    };
    if prepared.tangents_on_seams > 0 {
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
    input::warn_about(character, &scene.appearance.omissions);
    edit.write(|file| write_myo(file, &scene))?;
    print(|stdout| report.iter().try_for_each(|line| writeln!(stdout, "{}", printable(line))))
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
