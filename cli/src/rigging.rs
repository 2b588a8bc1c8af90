//! The options with which `eval` and `bake` make a rig of a file, so that both make the same one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_tools::prepare::{self, AutomaticIk, Normals, Overrides};

use crate::options::{Mode, Skinning};
use crate::output::{note, warn};
use crate::{goals, input};

#[derive(clap::Args)]
#[group(id = "rigging_options")]
pub struct Args {
    /// Sliders and combinations (JSON), matched to the meshes' shapes by name
    #[arg(long, value_name = "DEFINITION")]
    simplex: Option<PathBuf>,
    /// How plain `min` combos are solved [default: the definition's]
    #[arg(long, ignore_case = true)]
    mode: Option<Mode>,
    #[command(flatten)]
    skin: Skinning,
}

impl Args {
    /// Reads `file`. Its normals are dropped unless they are wanted.
    pub fn scene(&self, file: &Path, ik: &goals::Args, wants_normals: bool) -> Result<Scene> {
        let mut scene = input::scene(file)?;
        if let Some(path) = &self.simplex {
            let definition = input::simplex(path, None)?.0;
            scene.keeping_slider_keys(|scene| scene.simplex = Some(definition));
        }
        let options = prepare::Options {
            ik: ik.set_up(&mut scene, file)?,
            overrides: Overrides { ik_method: ik.method(), ..self.skin.overrides(&scene, self.mode)? },
            normals: if wants_normals { Normals::WhereStored } else { Normals::Nowhere },
            tangents: false,
        };
        let report = input::prepare(&mut scene, &options, file)?;
        if report.may_miss_sculpts {
            warn(
                "its shapes cannot be solved again for --mode, so in-betweens, floaters and traversals may miss their sculpts",
            );
        }
        if report.proposed_ik && options.ik != AutomaticIk::Always {
            note("IK uses the limits and spheres that `myoform ik setup` proposes; see --ik-setup");
        }
        ik.choose_handles(&mut scene).with_context(|| file.display().to_string())?;
        Ok(scene)
    }

    pub fn changes_meshes(&self) -> bool {
        self.simplex.is_some() || self.mode.is_some() || self.skin.is_given()
    }

    pub fn compile(&self, scene: &Scene, file: &Path) -> Result<Rig> {
        let rig = input::compile(scene, file)?;
        input::warn_about(self.simplex.as_deref().unwrap_or(file), rig.warnings());
        Ok(rig)
    }
}
