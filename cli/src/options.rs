//! The values that options take.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::{PathBufValueParser, TypedValueParser};
use myoform_core::math::Vec3;
use myoform_core::mush::Mush;
use myoform_core::scene::Scene;
use myoform_core::{ik, simplex, skin};
use myoform_tools::prepare::Overrides;

use crate::files::Inputs;
use crate::input;
use crate::output::warn;

#[derive(Clone, Copy, ValueEnum)]
pub enum Mode {
    /// The smallest slider
    Exact,
    /// Blur's smoothing
    Smooth,
    /// No corners, with any number of sliders
    Soft,
}

impl From<Mode> for simplex::Mode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Exact => Self::Exact,
            Mode::Smooth => Self::Smooth,
            Mode::Soft => Self::Soft,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum IkMethod {
    /// Damped least squares
    Tikhonov,
    /// The pseudo-inverse
    Pinv,
    /// Damped least squares in kernel form: the same poses, sooner
    Kernel,
    /// The nearest pose within limits and without overlap
    Constrained,
    /// Each limb alone, in closed form
    TwoBone,
}

impl From<IkMethod> for ik::Method {
    fn from(method: IkMethod) -> Self {
        match method {
            IkMethod::Tikhonov => Self::Tikhonov,
            IkMethod::Pinv => Self::PseudoInverse,
            IkMethod::Kernel => Self::Kernel,
            IkMethod::Constrained => Self::Constrained,
            IkMethod::TwoBone => Self::TwoBone,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SkinMethod {
    /// Linear blending
    Lbs,
    /// Dual quaternions
    Dqs,
}

impl From<SkinMethod> for skin::Method {
    fn from(method: SkinMethod) -> Self {
        match method {
            SkinMethod::Lbs => Self::Linear,
            SkinMethod::Dqs => Self::DualQuaternion,
        }
    }
}

#[derive(clap::Args)]
pub struct Skinning {
    /// How meshes are skinned [default: the file's]
    #[arg(long, ignore_case = true)]
    skin: Option<SkinMethod>,
    /// Delta mush on every skinned mesh, with this many iterations: 10 is usual, and 0 is none [default: the file's]
    #[arg(long, value_name = "ITERATIONS", value_parser = clap::value_parser!(u32).range(..=i64::from(Mush::MAX_ITERATIONS)))]
    mush: Option<u32>,
    /// Where the mush acts: a number from 0 to 1 for each vertex, mesh after mesh, as a JSON list
    #[arg(long, value_name = "FILE", requires = "mush")]
    mush_mask: Option<PathBuf>,
}

impl Skinning {
    pub fn is_given(&self) -> bool {
        self.skin.is_some() || self.mush.is_some()
    }

    /// These options and `--mode`, for `scene`.
    pub fn overrides(&self, scene: &Scene, mode: Option<Mode>) -> anyhow::Result<Overrides> {
        if mode.is_some() && scene.simplex.is_none() {
            warn("--mode has no effect without a simplex definition");
        }
        Ok(Overrides {
            simplex_mode: mode.map(Into::into),
            skin_method: self.skin.map(Into::into),
            mush_iterations: self.mush,
            mush_mask: self.mush_mask.as_deref().map(|path| read_mask(path, scene)).transpose()?,
            ..Overrides::default()
        })
    }
}

fn read_mask(path: &Path, scene: &Scene) -> anyhow::Result<Vec<f32>> {
    let mask = input::show_warnings(myoform_formats::load_numbers(path, &Inputs)?);
    let vertices: usize = scene.meshes.iter().map(|mesh| mesh.points.len()).sum();
    let found = mask.len();
    anyhow::ensure!(
        found == vertices,
        "{}: it has {found} numbers, but the meshes have {vertices} vertices",
        path.display()
    );
    Ok(mask.into_iter().map(|weight| weight as f32).collect())
}

pub fn path_ending_in(extension: &'static str) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(move |path| match input::has_extension(&path, &extension[1..]) {
        true => Ok(path),
        false => Err(format!("the name must end in {extension}, which is the format written")),
    })
}

pub fn number(text: &str) -> Result<f64, String> {
    let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    number.ok_or_else(|| format!("{text:?} is not a finite number"))
}

/// `NAME=VALUE`. The name may hold an equals sign.
pub fn setting(text: &str) -> Result<(String, f64), String> {
    let (name, value) = text.rsplit_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.into(), number(value)?))
}

/// `JOINT=X,Y,Z`
pub fn goal(text: &str) -> Result<(String, Vec3), String> {
    let (joint, position) = text.rsplit_once('=').ok_or("expected JOINT=X,Y,Z")?;
    match position.split(',').map(number).collect::<Result<Vec<_>, _>>()?[..] {
        [x, y, z] => Ok((joint.into(), Vec3::new(x, y, z))),
        ref numbers => Err(format!("expected three numbers, found {}", numbers.len())),
    }
}

pub fn pair(text: &str, separator: char) -> Option<[usize; 2]> {
    let (first, second) = text.split_once(separator)?;
    Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
}

pub fn frames(text: &str) -> Result<[usize; 2], &'static str> {
    pair(text, ':').filter(|[first, last]| first <= last).ok_or("expected two frames in order, such as 0:59")
}
