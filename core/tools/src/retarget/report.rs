//! What a retargeting reports.

use serde::Serialize;

/// What was done.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Each node of the character that moves, and the motion's node that it follows most.
    pub map: Vec<[usize; 2]>,
    /// The character's units for one of the motion's.
    pub scale: f64,
    /// Whether the first frame was a calibration pose, which the clip leaves out.
    pub skipped_calibration: bool,
    /// What was guessed, left out or left as it was, in sentences for the user.
    pub notes: Vec<String>,
    /// Before and after the clean-up, if there was one.
    pub quality: Option<[Quality; 2]>,
    /// For each frame of the clip, how it is before and after the clean-up, if there was one.
    #[serde(skip)]
    pub frames: Option<[Vec<FrameQuality>; 2]>,
}

/// How clean one frame is.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FrameQuality {
    /// Whether the left foot stands on the floor in the motion, and whether the right one does.
    pub planted: [bool; 2],
    /// Its [`Quality::penetration`], as a fraction of the character's height.
    pub penetration: f64,
}

/// How clean a motion is. Lengths are in the character's units.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Quality {
    /// The fraction of the frames in which a foot stands on the floor in the motion.
    pub planted: f64,
    /// The mean speed along the floor, per second, of the ankles and toes that stand on it.
    pub foot_slide: f64,
    /// The deepest overlap of a forearm or a hand with the body, of a shin or a foot with the other leg, or of those
    /// or the trunk with the floor.
    pub penetration: f64,
    /// The largest turn of a joint from one frame to the next, in radians.
    pub largest_jump: f64,
}
