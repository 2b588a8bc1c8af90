//! One tab's conversation with the server. Tabs share nothing but the library.

mod character;
mod contacts;
mod controls;
mod correctives;
mod findings;
mod library;
mod message;
mod paints;
mod performance;
mod reach;
mod surface;
mod take;

use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::body::Bytes;
use bytemuck::cast_slice;
use myoform_core::scene::Scene;
use myoform_tools::hand::Filter;
use serde_json::{Value, json};

use crate::video::{self, Encoder, Format};
use character::Character;
use library::{Document, Uploads};
pub use library::{Entry, Library, Takes};
pub(crate) use message::MAX_MESSAGE_BYTES;
use message::{Figure, Opening, Request, Role, reply};

/// What the server keeps for one connection.
pub struct Session {
    library: Arc<Library>,
    uploads: Uploads,
    character: Option<Character>,
    /// What the character follows, if anything.
    motion: Option<Character>,
    face: Option<Scene>,
    export: Option<Encoder>,
    filter: Filter,
}

impl Session {
    /// A session with no character open.
    pub fn new(library: Arc<Library>) -> Self {
        Self {
            library,
            uploads: Uploads::default(),
            character: None,
            motion: None,
            face: None,
            export: None,
            filter: Filter::default(),
        }
    }

    /// The reply to any bytes. A request that fails gets an error, and leaves the open character as it was.
    pub fn answer(&mut self, message: &[u8]) -> Bytes {
        self.try_to_answer(message)
            .unwrap_or_else(|error| reply(&json!({ "error": format!("{error:#}") }), &[]).into())
    }

    fn try_to_answer(&mut self, message: &[u8]) -> Result<Bytes> {
        let (request, payload) = message::parse(message)?;
        let done = || reply(&json!({}), &[]);
        let answer = match request {
            Request::Greet => {
                let greeting = json!({
                    "files": self.library.entries.iter().map(Entry::name).collect::<Vec<_>>(),
                    "extensions": myoform_formats::EXTENSIONS,
                    "formats": ([video::ffmpeg_formats(), vec![Format::Gif, Format::Png]].concat()),
                    "motion": self.library.takes.motion,
                    "face": self.library.takes.face,
                    "startsRaw": self.library.takes.starts_raw,
                    "ik": self.library.ik,
                    "skin": self.library.skin,
                });
                reply(&greeting, &[])
            }
            Request::Upload { role, name } => self.uploads.append(role, &name, payload).map(|()| done())?,
            Request::Open(opening) => self.open(opening)?,
            Request::Compare(source) => {
                let other = Document::open(
                    &source,
                    Role::Character,
                    &self.library,
                    &std::mem::take(&mut self.uploads),
                )?;
                let differences = myoform_tools::compare::compare(self.character()?.scene(), &other.scene)
                    .context(other.name)?;
                reply(&json!({ "differences": differences }), &[])
            }
            Request::Pose { figure, solved, inputs } => match figure {
                Figure::Character => return self.character()?.frame(inputs, solved.as_ref()),
                Figure::Twin => self.character()?.twin_frame(&inputs)?,
                Figure::Motion => return self.motion()?.frame(inputs, None),
            },
            Request::DescribeMotion => {
                let (header, payload) = self.motion()?.describe()?;
                reply(&header, &[&payload])
            }
            Request::Materials => {
                let mut glb = Vec::new();
                myoform_formats::write_materials(&mut glb, &self.character()?.scene().appearance)?;
                reply(&json!({}), &[&glb])
            }
            Request::Weights { joint } => {
                reply(&json!({}), &[cast_slice(&self.character()?.weights_of(joint)?)])
            }
            Request::Shape { name } => reply(&json!({}), &[cast_slice(&self.character()?.reach_of(&name))]),
            Request::Rest => reply(&json!({}), &[cast_slice(&self.character()?.rest_points()?)]),
            Request::Audit => {
                let character = self.character.as_ref().context("no file is open")?;
                reply(&findings::list(character.scene(), self.face.as_ref())?, &[])
            }
            Request::Plot { combo, sliders, mode } => {
                let weights = controls::plot(self.character()?.scene(), combo, sliders, mode)?;
                reply(&json!({ "side": controls::PLOT_SIDE }), &[cast_slice(&weights)])
            }
            Request::SaveMesh { variant } => reply(&json!({}), &[&self.character()?.posed_obj(variant)?]),
            Request::Steady { landmarks, time } => {
                reply(&json!({ "landmarks": self.filter.smooth(&landmarks, time)? }), &[])
            }
            Request::SaveTake => {
                let take: Vec<_> = serde_json::from_slice(payload).context("the message is not a take")?;
                reply(&json!({}), &[&self.character()?.take_as_bvh(&take)?])
            }
            Request::StartExport { format, size, rate, first } => {
                self.export = Some(Encoder::new(format, size, rate)?.numbered_from(first));
                done()
            }
            Request::ExportFrame => {
                self.export.as_mut().context("no export has been started")?.push(payload)?;
                done()
            }
            Request::FinishExport => {
                let mut bytes = done();
                self.export
                    .take()
                    .context("no export has been started")?
                    .finish()?
                    .read_to_end(&mut bytes)?;
                bytes
            }
            Request::CancelExport => {
                self.export = None;
                done()
            }
        };
        Ok(answer.into())
    }

    /// The clips of the takes come before the character's own.
    fn open(&mut self, opening: Opening) -> Result<Vec<u8>> {
        let (uploads, takes) = (std::mem::take(&mut self.uploads), &self.library.takes);
        let read = |source, role| Document::open(source, role, &self.library, &uploads);
        let mut document = read(&opening.character, Role::Character)?;
        let motion = opening.motion.as_ref().map(|source| read(source, Role::Motion)).transpose()?;
        let face = opening.face.as_ref().map(|source| read(source, Role::Face)).transpose()?;

        let (scene, mut clips, mut review) = (&mut document.scene, Vec::new(), Value::Null);
        if let Some(motion) = &motion {
            let map = uploads.joint_map(takes, scene, motion)?;
            (clips, review) = performance::retarget(scene, motion, opening.motion_clip, map, takes)?;
        }
        let played =
            face.as_ref().map(|take| performance::add_face(scene, take, takes.face_offset, &mut clips));
        let played = played.transpose()?;
        scene.clips.splice(..0, clips);

        let compile = |document: Document| {
            let name = document.name.clone();
            Character::new(document).context(name)
        };
        let (character, motion) = (compile(document)?, motion.map(compile).transpose()?);
        let (mut header, payload) = character.describe()?;
        (header["review"], header["face"]) = (review, played.into());
        (self.character, self.motion, self.face) = (Some(character), motion, face.map(|take| take.scene));
        Ok(reply(&header, &[&payload]))
    }

    fn motion(&mut self) -> Result<&mut Character> {
        self.motion.as_mut().context("no motion is open")
    }

    fn character(&mut self) -> Result<&mut Character> {
        self.character.as_mut().context("no file is open")
    }
}
