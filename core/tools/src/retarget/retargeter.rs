//! Runs a retargeting from end to end.

use std::ops::Range;

use myoform_core::clip::{Clip, Layout};
use myoform_core::error::Result;
use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;

use super::character::Character;
use super::report::Report;
use super::signal::runs;
use super::source::{FirstFrame, Source};
use super::track::{Frame, Track};
use super::transfer::Transfer;
use super::{biped, clean, creature, guard, measure, pairing};
use crate::face::matching;
use crate::humanoid::survey::Survey;
use crate::humanoid::{Basis, Figure, Humanoid};
use crate::twists;
use crate::wording::listed;

/// How many names or stretches of frames a note lists.
const MAX_LISTED: usize = 8;

/// Which motion is taken, and how.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    /// The index of the clip in the motion's scene.
    pub clip: usize,
    /// Overrides the matching: a node of the character, and the motion's node that it follows, if any.
    pub map: Vec<(usize, Option<usize>)>,
    /// Whether a humanoid's feet are planted, and its body is kept out of itself and the floor.
    pub clean: bool,
    /// Whether the first frame is a part of the motion.
    pub first_frame: FirstFrame,
}

impl Default for Options {
    fn default() -> Self {
        Self { clip: 0, map: Vec::new(), clean: true, first_frame: FirstFrame::Auto }
    }
}

/// A character, ready to take any number of motions on any number of threads.
#[derive(Debug)]
pub struct Retargeter<'a> {
    scene: &'a Scene,
    skeleton: Skeleton,
    humanoid: Option<Character<'a>>,
}

impl<'a> Retargeter<'a> {
    /// Clean-up uses the spheres of the character's IK set-up or, if that has no limits or spheres, fitted ones.
    pub fn new(character: &'a Scene) -> Result<Self> {
        let humanoid =
            Figure::find(character)?.map(|figure| Character::new(character, figure)).transpose()?;
        Ok(Self { scene: character, skeleton: Skeleton::new(&character.nodes)?, humanoid })
    }

    /// A clip for the character, with a key on each frame of the motion's.
    pub fn retarget(&self, motion: &Scene, options: &Options) -> Result<(Clip, Report)> {
        pairing::check(&options.map, &self.scene.nodes, &motion.nodes)?;
        let found = Figure::find(motion)?;
        let figures = [self.humanoid.as_ref().map(|own| &own.figure), found.as_ref()];
        let [own, other] = figures.map(|figure| figure.map(|figure| figure.body.limbs));
        let own_is_surer = figures[0]
            .map(|own| own.basis)
            .is_some_and(|own| figures[1].is_none_or(|other| own <= other.basis.max(Basis::Names)));

        // The map may name other limbs than those that were found.
        let wanted = pairing::limbs(own, other, own_is_surer, &options.map);
        let remake = |scene: &Scene, wanted: Option<Humanoid>, known: Option<Humanoid>| match wanted {
            Some(_) if wanted != known => Figure::new(scene, wanted),
            _ => Ok(None),
        };
        let remade = remake(self.scene, wanted.map(|limbs| limbs[0]), own)?
            .map(|figure| Character::new(self.scene, figure))
            .transpose()?;
        let remade_motion = remake(motion, wanted.map(|limbs| limbs[1]), other)?;
        let both = remade.as_ref().or(self.humanoid.as_ref()).zip(remade_motion.as_ref().or(figures[1]));

        let mut source = Source::new(motion, options.clip, both.map(|both| both.1), options.first_frame)?;
        let (track, mut report) = match both {
            Some((character, figure)) => self.humanoid(character, &mut source, figure, options)?,
            None => self.creature(&source, figures.map(|figure| figure.is_some()), options)?,
        };
        let mut clip = track.into_clip(&source.clip.name, self.skeleton.stored_pose());
        clip.check(&Layout { nodes: self.skeleton.stored_pose(), ..Layout::default() })
            .map_err(|error| error.within("the retargeted clip"))?;
        if let Some((character, _)) = both.filter(|_| twists::are_automatic(self.scene)) {
            let found = twists::of_figure(self.scene, &character.figure)?;
            (!found.is_empty()).then(|| twists::bake(self.scene, &found, &mut clip)).transpose()?;
        }
        let curves = matching::curves(source.scene, source.clip, source.start());
        let matches = matching::matches(self.scene, &curves);
        let unmatched = matching::left_over(&curves, &matches);
        clip.channels.extend(matches.into_iter().map(|found| found.channel));
        if !unmatched.is_empty() {
            let names = listed(unmatched.iter().map(|name| format!("{name:?}")).collect(), MAX_LISTED);
            report.notes.push(format!(
                "the character has no shape or slider named {names}, so those keys are left out"
            ));
        }
        Ok((clip, report))
    }

    fn humanoid(
        &self,
        character: &Character,
        source: &mut Source,
        motion: &Figure,
        options: &Options,
    ) -> Result<(Track, Report)> {
        let Figure { survey, skeleton, rest, .. } = &character.figure;
        let (transfer, gait) = biped::transfer(character, source, motion, &options.map)?;
        let feet = gait.feet.iter().flat_map(|foot| foot.leg.joints.into_iter().chain(foot.toe));
        let cleaned: Vec<_> =
            feet.chain(gait.arms.iter().flat_map(|arm| arm.joints)).filter(|_| options.clean).collect();
        let keyed = transfer.keyed(survey, &rest.pose.locals, &cleaned)?;
        let (mut track, mut report) =
            (transfer.run(skeleton, &rest.pose.locals, keyed, source)?, report(&transfer, source));
        for (whose, figure) in [("character", &character.figure), ("motion", motion)] {
            if figure.basis > Basis::Names {
                report.notes.push(format!("that the {whose} is a humanoid is {}", figure.basis.describe()));
            }
        }
        if !rest.stands() {
            report.notes.push(
                "the character never stands, so its joints' axes are guessed from its stored pose".into(),
            );
        }

        let frames = &source.own_frames;
        if options.clean {
            let (volume, mut raw, frame) =
                (character.volume()?, track.clone(), &mut Frame::new(skeleton, &rest.pose.locals));
            let kept = clean::run(&gait, volume, &mut track, frame);
            let [before, after] =
                [&raw, &track].map(|track| measure::quality(track, frames, frame, volume, &gait));
            (report.quality, report.frames) = (Some([before.0, after.0]), Some([before.1, after.1]));
            if gait.hover.iter().any(|&hover| hover > 0.0) {
                report.notes.push("the capture hovers, and is put down on the floor".into());
            }
            if kept[frames.clone()].contains(&true) {
                let stretches =
                    listed(runs(&kept[frames.clone()], true).iter().map(stretch).collect(), MAX_LISTED);
                report.notes.push(format!("clean-up could not do better in frames {stretches}, and keeps some or all of the raw motion there"));
            }
            track.cut(frames);
            if source.cycle.is_some_and(|cycle| cycle.period < frames.len()) {
                raw.cut(frames);
                guard::close_loop(&raw, &mut track);
            }
        } else {
            track.cut(frames);
        }
        Ok((track.on_own_skeleton(&character.figure, &self.skeleton), report))
    }

    fn creature(
        &self,
        source: &Source,
        is_humanoid: [bool; 2],
        options: &Options,
    ) -> Result<(Track, Report)> {
        let surveys = [&Survey::new(self.scene)?, &Survey::new(source.scene)?];
        let transfer = creature::transfer(self.scene, source, surveys, &options.map)
            .map_err(|cause| pairing::mismatch(cause, surveys, is_humanoid))?;
        let stored = self.skeleton.stored_pose();
        let track = transfer.run(&self.skeleton, stored, transfer.keyed(surveys[0], stored, &[])?, source)?;
        let mut report = report(&transfer, source);
        report.notes.push(
            "they are not both humanoids, so joints are matched one by one, and there is no clean-up".into(),
        );
        Ok((track, report))
    }
}

fn report(transfer: &Transfer, source: &Source) -> Report {
    // A limb's end that was added to the motion is no node of its scene.
    let map = transfer.map().into_iter().filter(|pair| pair[1] < source.scene.nodes.len()).collect();
    Report {
        map,
        scale: transfer.scale,
        skipped_calibration: source.calibration.is_some(),
        notes: Vec::new(),
        quality: None,
        frames: None,
    }
}

fn stretch(frames: &Range<usize>) -> String {
    if frames.len() == 1 {
        frames.start.to_string()
    } else {
        format!("{} to {}", frames.start, frames.end - 1)
    }
}
