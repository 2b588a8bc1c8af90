//! A character of a crowd: only what must last from frame to frame. A thread lends it the rest for each call.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::compiled::Rig;
use super::instance::Instance;
use super::pose::Pose;
use super::stored_transform::{Stored, WIDTH, pack, unpack};
use crate::backend::Backend;
use crate::error::Result;
use crate::skeleton::Transform;
use crate::{ik, skin};

/// A [`Pose`] and the results of its last evaluation, packed. It must be used with the rig that made it.
#[derive(Debug)]
pub struct Character {
    /// Four transforms for each node, as [`Part`] lists them. Then the sliders and the shape weights of the pose, the
    /// same of the results, and the simplex definition's weights.
    numbers: Box<[f64]>,
    outputs: Box<[f64]>,
    node_count: usize,
    slider_count: usize,
    shape_count: usize,
    /// For each handle its goal, and what the last evaluation left of it.
    pub handles: Box<[(ik::Goal, ik::Residual)]>,
    /// For each mesh those of the pose, and those of the last evaluation.
    skin_options: Box<[[Option<skin::Options>; 2]]>,
    /// As in [`Pose`].
    pub obstacles: Vec<ik::Obstacle>,
    /// As in [`Pose`].
    pub ik_mode: ik::Mode,
    /// As in [`Pose`].
    pub push_out: bool,
    /// As in [`Pose`]. It must be one of the rig's.
    pub level: Option<usize>,
    /// Whether the history has an input and a result, and its residual.
    history: ([bool; 2], f64),
    /// Whether the pose's shape weights are the stored ones, whatever `numbers` has. A far level then never copies them.
    has_stored_weights: bool,
    ik_outcome: ik::Outcome,
    /// The detail of the last evaluation, and a number that no other evaluation has. `None` before the first.
    evaluated: Option<(usize, u64)>,
}

#[derive(Clone, Copy)]
enum Part {
    Pose,
    Solved,
    PreviousInput,
    PreviousResult,
}

/// The working memory for one [`Character`] at a time.
#[derive(Debug, Clone)]
pub struct Workspace {
    pose: Pose,
    instance: Instance,
    /// The evaluation that `instance` holds.
    evaluation: Option<u64>,
}

impl Workspace {
    /// For the characters of `rig`.
    pub fn new(rig: &Rig) -> Self {
        let mut pose = rig.pose();
        pose.ik_history.record(&pose.nodes, &pose.nodes, 0.0);
        Self { pose, instance: rig.instance(), evaluation: None }
    }
}

impl Character {
    /// In the stored pose.
    pub fn new(rig: &Rig) -> Self {
        let Pose { nodes, sliders, shape_weights, goals, .. } = &rig.stored_pose;
        let shape_count = shape_weights.iter().map(Vec::len).sum();
        let numbers = 4 * WIDTH * nodes.len() + 2 * (sliders.len() + shape_count) + rig.simplex_shape_count;
        let mut character = Self {
            numbers: vec![0.0; numbers].into(),
            outputs: vec![0.0; rig.output_count].into(),
            node_count: nodes.len(),
            slider_count: sliders.len(),
            shape_count,
            handles: vec![Default::default(); goals.len()].into(),
            skin_options: vec![[None; 2]; shape_weights.len()].into(),
            obstacles: Vec::new(),
            ik_mode: ik::Mode::default(),
            push_out: false,
            level: None,
            history: Default::default(),
            has_stored_weights: true,
            ik_outcome: ik::Outcome::default(),
            evaluated: None,
        };
        character.put(Part::Pose, nodes);
        character.put(Part::Solved, nodes);
        character.put_weights(1, shape_weights);
        character
    }

    /// Goes back to the stored pose of the whole rig, with no goals and no history. The last results stay.
    pub fn reset(&mut self, rig: &Rig) {
        self.put(Part::Pose, &rig.stored_pose.nodes);
        self.sliders_mut().fill(0.0);
        self.handles.iter_mut().for_each(|(goal, _)| *goal = ik::Goal::default());
        self.skin_options.iter_mut().for_each(|[posed, _]| *posed = None);
        self.obstacles.clear();
        (self.ik_mode, self.push_out, self.level, self.history) = Default::default();
        self.has_stored_weights = true;
    }

    fn transforms(&self, part: Part) -> &[Stored] {
        &self.numbers.as_chunks().0[part as usize * self.node_count..][..self.node_count]
    }

    fn transforms_mut(&mut self, part: Part) -> &mut [Stored] {
        &mut self.numbers.as_chunks_mut().0[part as usize * self.node_count..][..self.node_count]
    }

    fn put(&mut self, part: Part, transforms: &[Transform]) {
        self.transforms_mut(part)
            .iter_mut()
            .zip(transforms)
            .for_each(|(stored, transform)| *stored = pack(transform));
    }

    fn get(&self, part: Part, rig: &Rig, transforms: &mut [Transform]) {
        let sources = self.transforms(part).iter().zip(&rig.stored_pose.nodes);
        sources
            .zip(transforms)
            .for_each(|((stored, otherwise), transform)| unpack(stored, otherwise, transform));
    }

    /// Where the sliders and the shape weights are: those of the pose for 0, and of the results for 1.
    fn places(&self, side: usize) -> [Range<usize>; 2] {
        let start = 4 * WIDTH * self.node_count + side * (self.slider_count + self.shape_count);
        [
            start..start + self.slider_count,
            start + self.slider_count..start + self.slider_count + self.shape_count,
        ]
    }

    fn put_weights(&mut self, side: usize, meshes: &[Vec<f64>]) {
        let [_, weights] = self.places(side);
        meshes.iter().fold(weights.start, |start, own| {
            self.numbers[start..][..own.len()].copy_from_slice(own);
            start + own.len()
        });
    }

    fn get_weights(&self, side: usize, meshes: &mut [Vec<f64>]) {
        let mut rest = &self.numbers[self.places(side)[1].clone()];
        for own in meshes {
            let weights;
            (weights, rest) = rest.split_at(own.len());
            own.copy_from_slice(weights);
        }
    }

    /// Sets the local transform of a node, which must exist.
    pub fn set_node(&mut self, node: usize, local: &Transform) {
        self.transforms_mut(Part::Pose)[node] = pack(local);
    }

    /// The sliders of the pose.
    pub fn sliders_mut(&mut self) -> &mut [f64] {
        let [sliders, _] = self.places(0);
        &mut self.numbers[sliders]
    }

    /// The weights of the pose, for a mesh that must exist.
    pub fn shape_weights_mut(&mut self, rig: &Rig, mesh: usize) -> &mut [f64] {
        let meshes = &rig.stored_pose.shape_weights;
        if std::mem::take(&mut self.has_stored_weights) {
            self.put_weights(0, meshes);
        }
        let start = self.places(0)[1].start + meshes[..mesh].iter().map(Vec::len).sum::<usize>();
        &mut self.numbers[start..][..meshes[mesh].len()]
    }

    /// Sets the sliders, and then every mesh's shape weights.
    pub fn set_values(&mut self, values: &[f32]) {
        let [sliders, weights] = self.places(0);
        self.numbers[sliders.start..weights.end]
            .iter_mut()
            .zip(values)
            .for_each(|(own, &value)| *own = value.into());
        self.has_stored_weights = false;
    }

    /// As in [`Pose`], for a mesh that must exist.
    pub fn set_skin_options(&mut self, mesh: usize, options: Option<skin::Options>) {
        self.skin_options[mesh][0] = options;
    }

    /// Replaces the previous frame. Each of its poses must be empty or whole.
    pub fn set_history(&mut self, ik::History { input, result, residual }: &ik::History) {
        self.put(Part::PreviousInput, input);
        self.put(Part::PreviousResult, result);
        self.history = ([!input.is_empty(), !result.is_empty()], *residual);
    }

    /// [`Rig::sample`].
    pub fn sample(
        &mut self,
        rig: &Rig,
        clip: usize,
        time: f64,
        Workspace { pose, .. }: &mut Workspace,
    ) -> Result<()> {
        pose.level = self.level;
        let sets_weights = rig.detail_of(pose)?.has_shapes;
        rig.sample_parts(clip, time, pose, sets_weights)?;
        self.put(Part::Pose, &pose.nodes);
        self.sliders_mut().copy_from_slice(&pose.sliders);
        self.has_stored_weights = !sets_weights;
        if sets_weights {
            self.put_weights(0, &pose.shape_weights);
        }
        Ok(())
    }

    /// [`Rig::evaluate`] as far as the vertices. While IK tracks, the result also becomes the previous frame.
    pub fn evaluate<'a>(
        &mut self,
        rig: &Rig,
        workspace: &'a mut Workspace,
        backend: &Backend,
    ) -> Result<&'a mut Instance> {
        static NEXT_EVALUATION: AtomicU64 = AtomicU64::new(0);

        let Workspace { pose, instance, evaluation } = workspace;
        *evaluation = None;
        self.load(rig, pose)?;
        rig.evaluate(pose, instance, &mut [], backend)?;

        self.put(Part::Solved, &instance.locals);
        if self.ik_mode == ik::Mode::Tracking {
            // The two parts of the history follow the two that they are copies of, but for what the drivers added.
            self.numbers.copy_within(..2 * WIDTH * self.node_count, 2 * WIDTH * self.node_count);
            self.put(Part::PreviousResult, &instance.undriven);
            self.history = ([true; 2], instance.ik_outcome.residual);
        }
        self.outputs.copy_from_slice(&instance.outputs);
        let [sliders, weights] = self.places(1);
        self.numbers[sliders].copy_from_slice(&instance.slider_values);
        if rig.details[instance.detail].has_shapes {
            self.put_weights(1, &instance.shape_weights);
            self.numbers[weights.end..].copy_from_slice(&instance.simplex_weights);
        }
        self.handles
            .iter_mut()
            .zip(instance.ik.residuals())
            .for_each(|((_, own), residual)| *own = *residual);
        self.skin_options.iter_mut().for_each(|[posed, evaluated]| *evaluated = *posed);
        self.ik_outcome = instance.ik_outcome;
        let number = *evaluation.insert(NEXT_EVALUATION.fetch_add(1, Ordering::Relaxed));
        self.evaluated = Some((instance.detail, number));
        Ok(instance)
    }

    fn load(&self, rig: &Rig, pose: &mut Pose) -> Result<()> {
        let Self { ik_mode, push_out, level, history: ([has_input, has_result], residual), .. } = *self;
        (pose.ik_mode, pose.push_out, pose.level, pose.ik_history.residual) =
            (ik_mode, push_out, level, residual);
        let ik::History { input, result, .. } = &mut pose.ik_history;
        for (part, transforms, exists) in [
            (Part::Pose, &mut pose.nodes, true),
            (Part::PreviousInput, input, has_input),
            (Part::PreviousResult, result, has_result),
        ] {
            transforms.resize(if exists { self.node_count } else { 0 }, Transform::default());
            self.get(part, rig, transforms);
        }
        pose.goals.iter_mut().zip(&self.handles).for_each(|(goal, (own, _))| *goal = *own);
        pose.obstacles.clone_from(&self.obstacles);
        pose.sliders.copy_from_slice(&self.numbers[self.places(0)[0].clone()]);
        pose.skin_options
            .iter_mut()
            .zip(&self.skin_options)
            .for_each(|(options, [posed, _])| *options = *posed);
        match (rig.detail_of(pose)?.has_shapes, self.has_stored_weights) {
            (false, _) => {}
            (true, true) => pose.shape_weights.clone_from(&rig.stored_pose.shape_weights),
            (true, false) => self.get_weights(0, &mut pose.shape_weights),
        }
        Ok(())
    }

    /// The matrices, weights and meshes of the last evaluation. Only FK runs again, and only if the workspace has
    /// served another character since.
    pub fn results<'a>(&self, rig: &Rig, workspace: &'a mut Workspace) -> Result<&'a mut Instance> {
        let (Workspace { instance, evaluation, .. }, (detail, number)) = (workspace, self.evaluated.unzip());
        if number.is_none() || *evaluation != number {
            *evaluation = None;
            instance.detail = detail.unwrap_or_default();
            self.get(Part::Solved, rig, &mut instance.locals);
            instance
                .skin_options
                .iter_mut()
                .zip(&self.skin_options)
                .for_each(|(options, [_, own])| *options = *own);
            instance.meshes.iter_mut().for_each(|mesh| mesh.is_current = false);
            if rig.details[instance.detail].has_shapes {
                instance.has_no_weights = false;
                self.get_weights(1, &mut instance.shape_weights);
                instance.simplex_weights.copy_from_slice(&self.numbers[self.places(1)[1].end..]);
            } else {
                instance.clear_weights();
            }
            rig.details[instance.detail].forward(&rig.skeleton, instance)?;
            *evaluation = number;
        }
        Ok(instance)
    }

    /// As in [`Instance`].
    pub fn locals<'a>(&'a self, rig: &'a Rig) -> impl ExactSizeIterator<Item = Transform> + 'a {
        self.transforms(Part::Solved).iter().zip(&rig.stored_pose.nodes).map(|(stored, otherwise)| {
            let mut local = *otherwise;
            unpack(stored, otherwise, &mut local);
            local
        })
    }

    /// As in [`Instance`].
    pub fn sliders(&self) -> &[f64] {
        &self.numbers[self.places(1)[0].clone()]
    }

    /// As in [`Instance`].
    pub fn outputs(&self) -> &[f64] {
        &self.outputs
    }

    /// As in [`Instance`].
    pub fn ik_outcome(&self) -> &ik::Outcome {
        &self.ik_outcome
    }
}
