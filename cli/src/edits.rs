//! The options that edit a clip.

use anyhow::Result;
use myoform_core::scene::Scene;
use myoform_tools::clips::{Edit, Travel};

use crate::names;

#[derive(clap::Args)]
#[group(id = "edit_options")]
#[command(next_help_heading = "Edits")]
pub struct Args {
    /// Exchange left and right
    #[arg(long)]
    mirror: bool,
    /// Make the last frame the first, but for the travel
    #[arg(long = "loop")]
    close_loop: bool,
    /// Take out the travel along the floor
    #[arg(long)]
    in_place: bool,
    /// Move the travel to a root joint, which is added if there is none
    #[arg(long, conflicts_with = "in_place")]
    root_motion: bool,
    /// That root joint [default: the body's own]
    #[arg(long, value_name = "JOINT", requires = "root_motion")]
    root: Option<String>,
}

impl Args {
    pub fn edit(&self, scene: &Scene) -> Result<Edit> {
        let travel = match (self.in_place, self.root_motion) {
            (true, _) => Travel::InPlace,
            (_, true) => Travel::Root,
            _ => Travel::Keep,
        };
        let root = self.root.as_deref().map(|text| names::joint(scene, text)).transpose()?;
        Ok(Edit { mirror: self.mirror, close_loop: self.close_loop, travel, root, ..Edit::default() })
    }
}
