//! The messages between page and server.
//!
//! Each is the length of a JSON header as a little-endian `u32`, the header, and a binary payload. The page
//! asks, and gets exactly one reply to each request, in order.

use anyhow::{Context, Result, ensure};
use myoform_core::{ik, simplex, skin};
use myoform_tools::hand::Landmarks;
use serde::{Deserialize, Serialize};

use super::take::Sighting;
use crate::video::Format;

const MAX_HEADER_BYTES: usize = 1 << 20;
/// Holds the largest frame of an export.
pub const MAX_MESSAGE_BYTES: usize = Format::MAX_SIDE * Format::MAX_SIDE * 4 + 1024;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Request {
    /// What can be opened, and how to start.
    Greet,
    /// Appends the payload to a file, which the next `Open` or `Compare` uses up.
    Upload {
        role: Role,
        name: String,
    },
    Open(Opening),
    /// Compares another character's skeleton with the open one.
    Compare(Source),
    /// A frame. With `solved`, IK goes on from that result of an earlier connection.
    Pose {
        #[serde(default)]
        figure: Figure,
        solved: Option<Solved>,
        #[serde(flatten)]
        inputs: Inputs,
    },
    /// What is the same in every frame of the motion that the character follows.
    DescribeMotion,
    /// The character's materials, as a GLB.
    Materials,
    /// How far a shape moves each vertex.
    Shape {
        name: String,
    },
    /// The vertices in the stored pose.
    Rest,
    Audit,
    /// One joint's weight on every vertex.
    Weights {
        joint: usize,
    },
    /// A combo's weight over two sliders.
    Plot {
        combo: usize,
        sliders: [usize; 2],
        mode: simplex::Mode,
    },
    /// The last pose as OBJ, with one of the skinning methods that it shows.
    SaveMesh {
        variant: usize,
    },
    /// Filters a tracked hand, which the page then makes part of its inputs.
    Steady {
        landmarks: Box<Landmarks>,
        time: f64,
    },
    /// The payload, a JSON list of sightings, as BVH.
    SaveTake,
    StartExport {
        format: Format,
        size: [usize; 2],
        rate: f64,
        /// The number of the first picture.
        first: u32,
    },
    ExportFrame,
    FinishExport,
    CancelExport,
}

/// What an uploaded file is for. It can refer only to uploads of its own role.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Character,
    Motion,
    Face,
    Map,
}

/// An entry of the library or an uploaded file, by name. Uploaded JSON files are added to it.
#[derive(Deserialize)]
pub struct Source {
    pub given: Option<String>,
    pub uploaded: Option<String>,
}

/// A character, and the takes that it plays.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opening {
    pub character: Source,
    pub motion: Option<Source>,
    #[serde(default)]
    pub motion_clip: usize,
    pub face: Option<Source>,
}

/// Whose frame is wanted.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Figure {
    #[default]
    Character,
    /// The character again, in a pose of its own.
    Twin,
    Motion,
}

/// All that a frame depends on. The page sends it whole, so a new connection needs no history.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Inputs {
    pub clip: Option<usize>,
    pub time: f64,
    /// Pairs of a joint and where it should be, in the file's world.
    pub goals: Vec<(usize, [f64; 3])>,
    /// Pairs of a joint and the radians by which it is turned about its bone, before IK.
    pub twists: Vec<(usize, f64)>,
    /// Pairs of a joint and its turn, as `--rotate` takes it.
    pub turns: Vec<(usize, [f64; 3])>,
    pub hands: Vec<Sighting>,
    pub ik: IkSettings,
    /// The meshes are sent once for each; `None` is the file's own method.
    pub skins: Vec<Option<skin::Method>>,
    /// The iterations of delta mush, 0 for none; `None` is the file's own.
    pub mush: Option<u32>,
    pub mode: simplex::Mode,
    /// Pairs of a control and the value that overrides the clip's.
    pub controls: Vec<(usize, f64)>,
    /// Whether to send the collision spheres and their contacts.
    pub spheres: bool,
}

/// Where a drag has got to. That depends on its path, so the page keeps it for the next connection.
#[derive(Deserialize, Serialize)]
pub struct Solved {
    /// Each node that IK has moved, with its translation and its rotation.
    pub nodes: Vec<(usize, [f64; 3], [f64; 4])>,
    pub residual: f64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub struct IkSettings {
    pub method: ik::Method,
    pub damping: f64,
    pub collide: bool,
}

pub fn parse(message: &[u8]) -> Result<(Request, &[u8])> {
    let (length, rest) = message.split_first_chunk().context("the message has no header")?;
    let length = u32::from_le_bytes(*length) as usize;
    ensure!(length <= MAX_HEADER_BYTES, "the message's header is over {MAX_HEADER_BYTES} bytes");
    let (header, payload) = rest.split_at_checked(length).context("the message is cut short")?;
    Ok((serde_json::from_slice(header).context("the message is not a request")?, payload))
}

/// The payload starts at a multiple of four bytes, so that the page can view it as numbers without a copy.
pub fn reply(header: &serde_json::Value, payload: &[&[u8]]) -> Vec<u8> {
    let mut header = header.to_string().into_bytes();
    header.resize(header.len().next_multiple_of(4), b' ');
    [&[&(header.len() as u32).to_le_bytes()[..], &header], payload].concat().concat()
}
