//! A rig's frames, as the writers of animation and caches take them.

use std::io;
use std::ops::Range;

use myoform_core::Backend;
use myoform_core::clip::Clip;
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::Scene;

/// Takes a frame and its pose. Frames come in order, but in several passes.
type Adjust<'a> = &'a dyn Fn(usize, &mut Pose) -> myoform_core::Result<()>;

/// What to write. A frame does not depend on which others are written.
#[derive(Clone)]
#[non_exhaustive]
pub struct Bake<'a> {
    scene: &'a Scene,
    rig: &'a Rig,
    clip: Option<usize>,
    /// The frames to write, counted from the clip's start. All by default.
    pub frames: Range<usize>,
    /// Changes sliders and shape weights in every pose alike, the stored one too.
    pub hold: Option<&'a dyn Fn(&mut Pose)>,
    /// Then changes a frame's pose. What it changes is known on frames alone, so a GLB has no keys between them.
    pub adjust: Option<Adjust<'a>>,
    /// Called after each frame with the fraction of the whole work that the frame was.
    pub progress: &'a dyn Fn(f64),
    /// Where the vertices are deformed.
    pub backend: &'a Backend,
}

impl<'a> Bake<'a> {
    /// `rig` is the scene, compiled. Without a clip there is one frame, of the stored pose.
    pub fn new(scene: &'a Scene, rig: &'a Rig, clip: Option<usize>, backend: &'a Backend) -> Self {
        let mut bake =
            Self { scene, rig, clip, frames: 0..0, hold: None, adjust: None, progress: &|_| {}, backend };
        bake.frames.end = bake.clip().map_or(1, Clip::frame_count);
        bake
    }

    /// One for each of the scene's clips, or for its stored pose if it has none.
    pub fn all(scene: &'a Scene, rig: &'a Rig, backend: &'a Backend) -> Vec<Self> {
        let clips = (0..scene.clips.len()).map(Some).chain(scene.clips.is_empty().then_some(None));
        clips.map(|clip| Self::new(scene, rig, clip, backend)).collect()
    }

    pub(crate) fn scene(&self) -> &'a Scene {
        self.scene
    }

    pub(crate) fn clip(&self) -> Option<&'a Clip> {
        self.scene.clips.get(self.clip?)
    }

    /// The same frames of another form of the scene, which takes the same poses.
    pub(crate) fn of(&self, scene: &'a Scene, rig: &'a Rig) -> Self {
        Self { scene, rig, ..self.clone() }
    }

    /// Sets `pose` to the clip alone.
    pub(crate) fn sample(&self, time: f64, pose: &mut Pose) -> myoform_core::Result<()> {
        self.clip.map_or(Ok(()), |clip| self.rig.sample(clip, time, pose))
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.frames == (0..self.clip().map_or(1, Clip::frame_count))
    }

    /// On the clip's own timeline.
    pub(crate) fn time_of_frame(&self, frame: usize) -> f64 {
        self.clip().map_or(0.0, |clip| clip.time_of_frame(frame))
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
            mesh: MeshOutput::default(),
            step,
        })
    }
}

pub(crate) struct Player<'a> {
    bake: &'a Bake<'a>,
    pose: Pose,
    instance: Instance,
    mesh: MeshOutput,
    step: f64,
}

impl Player<'_> {
    pub fn stored_pose(&self) -> Pose {
        self.bake.rig.pose()
    }

    /// Evaluates the scene's stored pose.
    pub fn stored(&mut self) -> io::Result<&Instance> {
        let (Bake { rig, hold, backend, .. }, mut pose) = (self.bake, self.bake.rig.pose());
        hold.iter().for_each(|hold| hold(&mut pose));
        rig.evaluate(&pose, &mut self.instance, &mut [], backend).map_err(io::Error::other)?;
        Ok(&self.instance)
    }

    /// Evaluates a frame up to its matrices and weights, without deforming vertices.
    pub fn solve(&mut self, frame: usize) -> io::Result<&Instance> {
        self.solve_at(self.bake.time_of_frame(frame), Some(frame))
    }

    /// As [`Self::solve`], at any time. `frame` is the one that the time stands for, if any.
    pub fn solve_at(&mut self, time: f64, frame: Option<usize>) -> io::Result<&Instance> {
        let Bake { rig, hold, adjust, backend, progress, .. } = self.bake;
        let fault = |cause: &dyn std::fmt::Display| match frame {
            Some(frame) => io::Error::other(format!("frame {frame}: {cause}")),
            None => io::Error::other(format!("at {time} s: {cause}")),
        };
        self.bake.sample(time, &mut self.pose).map_err(|error| fault(&error))?;
        hold.iter().for_each(|hold| hold(&mut self.pose));
        (adjust.zip(frame).map_or(Ok(()), |(adjust, frame)| adjust(frame, &mut self.pose)))
            .and_then(|()| rig.evaluate(&self.pose, &mut self.instance, &mut [], backend))
            .map_err(|error| fault(&error))?;
        if let Some(node) = self.instance.world_matrices().iter().position(|matrix| !matrix.is_finite()) {
            return Err(fault(&format_args!("the world matrix of node {node} overflows")));
        }
        frame.iter().for_each(|_| progress(self.step));
        Ok(&self.instance)
    }

    /// Deforms a mesh in the frame that was solved last.
    pub fn deform(&mut self, mesh: usize, with_normals: bool) -> io::Result<&MeshOutput> {
        let (Bake { scene, rig, backend, .. }, MeshOutput { points, normals, .. }) =
            (self.bake, &mut self.mesh);
        points.resize(scene.meshes[mesh].points.len(), [0.0; 3]);
        normals.resize(if with_normals { scene.meshes[mesh].normals.len() } else { 0 }, [0.0; 3]);
        let posed = rig.posed_mesh(mesh, &mut self.instance, backend).map_err(io::Error::other)?;
        let posed =
            posed.ok_or_else(|| io::Error::other(format!("the level of detail leaves mesh {mesh} out")))?;
        posed.deform(0, points, normals, backend).map_err(io::Error::other)?;
        Ok(&self.mesh)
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
