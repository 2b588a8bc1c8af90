//! One tab's conversation with the server. Tabs share nothing but the library.

mod character;
mod contacts;
mod controls;
mod library;
mod message;
mod reach;
mod take;

use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::body::Bytes;
use myoform_tools::hand::Filter;
use serde_json::json;

use crate::video::{self, Encoder};
use character::Character;
use library::{Document, Uploads};
pub use library::{Entry, Library};
pub(crate) use message::MAX_MESSAGE_BYTES;
use message::{Request, Source, reply};

/// What the server keeps for one connection.
pub struct Session {
    library: Arc<Library>,
    uploads: Uploads,
    character: Option<Character>,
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
                    "ffmpeg": video::has_ffmpeg(),
                    "ik": self.library.ik,
                    "skin": self.library.skin,
                });
                reply(&greeting, &[])
            }
            Request::Upload { name } => self.uploads.append(&name, payload).map(|()| done())?,
            Request::Open(source) => {
                let document = self.read(&source)?;
                let name = document.name.clone();
                self.character.insert(Character::new(document).context(name)?).describe()
            }
            Request::Compare(source) => {
                let other = self.read(&source)?;
                let differences = myoform_tools::compare::compare(self.character()?.scene(), &other.scene)
                    .context(other.name)?;
                reply(&json!({ "differences": differences }), &[])
            }
            Request::Pose(inputs) => return self.character()?.frame(inputs),
            Request::Weights { joint } => {
                reply(&json!({}), &[bytemuck::cast_slice(&self.character()?.weights_of(joint)?)])
            }
            Request::Plot { combo, sliders, mode } => {
                let weights = controls::plot(self.character()?.scene(), combo, sliders, mode)?;
                reply(&json!({ "side": controls::PLOT_SIDE }), &[bytemuck::cast_slice(&weights)])
            }
            Request::SaveMesh => reply(&json!({}), &[&self.character()?.posed_obj()?]),
            Request::Steady { landmarks, time } => {
                reply(&json!({ "landmarks": self.filter.smooth(&landmarks, time)? }), &[])
            }
            Request::SaveTake => {
                let take: Vec<_> = serde_json::from_slice(payload).context("the message is not a take")?;
                reply(&json!({}), &[&self.character()?.take_as_bvh(&take)?])
            }
            Request::StartExport { format, size, rate } => {
                self.export = Some(Encoder::new(format, size, rate)?);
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

    fn read(&mut self, source: &Source) -> Result<Document> {
        Document::open(source, &self.library, &std::mem::take(&mut self.uploads))
    }

    fn character(&mut self) -> Result<&mut Character> {
        self.character.as_mut().context("no file is open")
    }
}
