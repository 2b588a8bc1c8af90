//! A rig's frames, as the writers of animation and caches take them.

use std::io;
use std::ops::Range;

use myoform_core::Backend;
use myoform_core::clip::Clip;
use myoform_core::rig::{Instance, Pose, Rig};
use myoform_core::scene::Scene;

/// What to write. A frame does not depend on which others are written.
#[derive(Clone)]
#[non_exhaustive]
pub struct Bake<'a> {
    scene: &'a Scene,
    rig: &'a Rig,
    clip: Option<usize>,
    /// The frames to write, counted from the clip's start. All by default.
    pub frames: Range<usize>,
    /// Changes a frame's pose once it is sampled. Frames come in order, but in several passes.
    pub adjust: &'a dyn Fn(usize, &mut Pose) -> myoform_core::Result<()>,
    /// Called after each frame with the fraction of the whole work that the frame was.
    pub progress: &'a dyn Fn(f64),
    /// Where the vertices are deformed.
    pub backend: &'a Backend,
}

impl<'a> Bake<'a> {
    /// `rig` is the scene, compiled. Without a clip there is one frame, of the stored pose.
    pub fn new(scene: &'a Scene, rig: &'a Rig, clip: Option<usize>, backend: &'a Backend) -> Self {
        let mut bake =
            Self { scene, rig, clip, frames: 0..0, adjust: &|_, _| Ok(()), progress: &|_| {}, backend };
        bake.frames.end = bake.clip().map_or(1, Clip::frame_count);
        bake
    }

    pub(crate) fn scene(&self) -> &'a Scene {
        self.scene
    }

    pub(crate) fn clip(&self) -> Option<&'a Clip> {
        self.scene.clips.get(self.clip?)
    }

    pub(crate) fn frame_time(&self) -> f64 {
        self.clip().map_or(Clip::DEFAULT_FRAME_TIME, Clip::seconds_per_frame)
    }

    /// Starts playing, for a writer that solves each frame `passes` times.
    pub(crate) fn player(&self, passes: usize) -> io::Result<Player<'_>> {
        let count = self.clip().map_or(1, Clip::frame_count);
        if self.frames.is_empty() || self.frames.end > count {
            let last = self.frames.end.saturating_sub(1);
            return Err(io::Error::other(format!(
                "there is no frame {last}; the clip has {count}, counted from 0"
            )));
        }
        crate::limits::check("frames", self.frames.len(), crate::limits::FRAMES).map_err(io::Error::other)?;
        let step = ((passes * self.frames.len()) as f64).recip();
        Ok(Player {
            bake: self,
            pose: self.rig.pose(),
            instance: self.rig.instance(),
            points: Vec::new(),
            step,
        })
    }
}

pub(crate) struct Player<'a> {
    bake: &'a Bake<'a>,
    pose: Pose,
    instance: Instance,
    points: Vec<[f32; 3]>,
    step: f64,
}

impl Player<'_> {
    /// Evaluates the scene's stored pose.
    pub fn stored(&mut self) -> io::Result<&Instance> {
        let Bake { rig, backend, .. } = self.bake;
        rig.evaluate(&rig.pose(), &mut self.instance, &mut [], backend).map_err(io::Error::other)?;
        Ok(&self.instance)
    }

    /// Evaluates a frame up to its matrices and weights, without deforming vertices.
    pub fn solve(&mut self, frame: usize) -> io::Result<&Instance> {
        let Bake { rig, adjust, backend, progress, .. } = self.bake;
        let sampled = self.bake.clip.zip(self.bake.clip());
        (sampled
            .map_or(Ok(()), |(index, clip)| rig.sample(index, clip.time_of_frame(frame), &mut self.pose)))
        .and_then(|()| adjust(frame, &mut self.pose))
        .and_then(|()| rig.evaluate(&self.pose, &mut self.instance, &mut [], backend))
        .map_err(|error| io::Error::other(format!("frame {frame}: {error}")))?;
        if let Some(node) = self.instance.world_matrices().iter().position(|matrix| !matrix.is_finite()) {
            return Err(io::Error::other(format!(
                "frame {frame}: the world matrix of node {node} overflows"
            )));
        }
        progress(self.step);
        Ok(&self.instance)
    }

    /// Deforms a mesh in the frame that was solved last.
    pub fn points(&mut self, mesh: usize) -> io::Result<&[[f32; 3]]> {
        let Bake { scene, rig, backend, .. } = self.bake;
        self.points.resize(scene.meshes[mesh].points.len(), [0.0; 3]);
        let posed = rig.posed_mesh(mesh, &mut self.instance, backend).map_err(io::Error::other)?;
        let posed =
            posed.ok_or_else(|| io::Error::other(format!("the level of detail leaves mesh {mesh} out")))?;
        posed.deform(0, &mut self.points, &mut [], backend).map_err(io::Error::other)?;
        Ok(&self.points)
    }
}

/// The names with `plain` applied, none empty and no two alike.
pub(crate) fn distinct_names<'a>(
    names: impl Iterator<Item = &'a str>,
    kind: &str,
    plain: impl Fn(char) -> char,
) -> Vec<String> {
    let mut taken = std::collections::HashSet::new();
    let distinct = |(index, name): (usize, &str)| {
        let mut name =
            if name.is_empty() { format!("{kind}{index}") } else { name.chars().map(&plain).collect() };
        while !taken.insert(name.clone()) {
            name = format!("{name}_{index}");
        }
        name
    };
    names.enumerate().map(distinct).collect()
}
