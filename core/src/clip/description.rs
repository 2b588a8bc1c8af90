//! The description of a clip.

/// Keyed values for any part of a pose. Before its first key and after its last, a channel holds still.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Clip {
    /// The name, which may be empty and need not be unique.
    pub name: String,
    /// The time at which it starts, in seconds on the file's own timeline.
    pub start: f64,
    /// The time at which it ends, on the same timeline.
    pub end: f64,
    /// Seconds per frame, if the file has frames.
    pub frame_time: Option<f64>,
    /// The channels. They are applied in order, so a later one overrides an earlier one.
    pub channels: Vec<Channel>,
}

/// The keys of one value.
#[derive(Debug, Clone, PartialEq)]
pub struct Channel {
    /// What the keys set.
    pub target: Target,
    /// How values are interpolated between the keys.
    pub interpolation: Interpolation,
    /// The times of the keys.
    pub times: Times,
    /// [`Target::width`] numbers per key. A cubic key has three such groups: the slope per second as it
    /// arrives, the value, and the slope as it leaves.
    pub values: Vec<f32>,
}

/// What a channel sets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// The translation of this node.
    Translation(usize),
    /// The scale of this node.
    Scale(usize),
    /// The rotation of this node, as xyzw. Linear keys take the shorter arc, at even speed.
    Quaternion(usize),
    /// The Euler angles of this node, as motion capture samples them. Linear keys are interpolated as
    /// rotations, not angle by angle, so that a wrap from 179° to −179° does not spin.
    Angles(usize),
    /// One number of a node's transform, as an animator keys it.
    Component {
        /// The node.
        node: usize,
        /// Which of its vectors.
        property: Property,
        /// The component: 0 for x, 1 for y and 2 for z.
        axis: usize,
    },
    /// The weights of consecutive shapes of one mesh.
    Shapes {
        /// The mesh.
        mesh: usize,
        /// The first of the shapes.
        first: usize,
        /// How many there are.
        count: usize,
    },
    /// The value of this slider.
    Slider(usize),
    /// The local matrix of this node, as three rows of four, which may hold shear. Keys are interpolated number by
    /// number, so a large turn between two of them belongs on a parent.
    Matrix(usize),
}

/// A vector in a node's transform.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Property {
    Translation,
    Angles,
    Scale,
}

/// How values are interpolated between keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interpolation {
    /// Each key holds until the next.
    Step,
    /// Values follow straight lines, and rotations follow arcs (slerp).
    Linear,
    /// Values follow cubic Hermite splines.
    Cubic,
}

/// When a channel's keys are, in seconds.
#[derive(Debug, Clone, PartialEq)]
pub enum Times {
    /// There is one key on each of this many frames, from the clip's start.
    Frames(usize),
    /// The times are listed, and never decrease. Two keys at one time make a jump, and the later one applies at that
    /// time.
    Listed(Vec<f64>),
}

impl Target {
    /// The node that it poses, if it is a node's.
    pub fn node(self) -> Option<usize> {
        match self {
            Self::Translation(node) | Self::Scale(node) | Self::Quaternion(node) | Self::Angles(node) => {
                Some(node)
            }
            Self::Matrix(node) | Self::Component { node, .. } => Some(node),
            Self::Shapes { .. } | Self::Slider(_) => None,
        }
    }

    /// How many numbers it takes.
    pub fn width(self) -> usize {
        match self {
            Self::Component { .. } | Self::Slider(_) => 1,
            Self::Translation(_) | Self::Scale(_) | Self::Angles(_) => 3,
            Self::Quaternion(_) => 4,
            Self::Matrix(_) => 12,
            Self::Shapes { count, .. } => count,
        }
    }
}

impl Times {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Frames(count) => *count,
            Self::Listed(times) => times.len(),
        }
    }
}

impl Clip {
    /// The length of a frame in a clip that states none, as glTF's do not.
    pub const DEFAULT_FRAME_TIME: f64 = 1.0 / 30.0;

    /// Seconds per frame.
    pub fn seconds_per_frame(&self) -> f64 {
        self.frame_time.unwrap_or(Self::DEFAULT_FRAME_TIME)
    }

    /// The number of frames from the start to the end, both included.
    pub fn frame_count(&self) -> usize {
        (((self.end - self.start) / self.seconds_per_frame()).round() as usize).saturating_add(1)
    }

    /// The time of a frame, counted from 0 at the clip's start.
    pub fn time_of_frame(&self, frame: usize) -> f64 {
        self.start + frame as f64 * self.seconds_per_frame()
    }
}
