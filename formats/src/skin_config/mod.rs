//! The rigs of USC's CSCI 520 course: a `skin.config` that names a mesh, a hierarchy, rest transforms and weights.

mod joints;
mod weights;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;

use myoform_core::ik;
use myoform_core::scene::{Attachment, Scene, Skin, SkinJoint};
use myoform_core::skeleton::Skeleton;

use crate::error::quote;
use crate::files::describe;
use crate::reader::Reader;
use crate::text::Cursor;
use crate::{Error, Result, obj};

const MESH: &str = "meshFilename";
const HIERARCHY: &str = "jointHierarchyFilename";
const REST: &str = "jointRestTransformsFilename";
const WEIGHTS: &str = "jointWeightsFilename";
const HANDLES: &str = "IKJointIDs";
/// The last two are settings of the course's viewer.
const KEYS: [&str; 7] = [MESH, HIERARCHY, REST, WEIGHTS, HANDLES, "allLightsIntensity", "screenshotBaseName"];

pub(crate) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Scene> {
    let text = reader.decode(bytes)?;
    let config = Config::parse(Cursor::new(&text), reader)?;
    let mut nodes = reader.parse(config.open(HIERARCHY, reader)?, joints::read_hierarchy)?;
    reader.parse(config.open(REST, reader)?, |bytes, reader| joints::read_rest(bytes, reader, &mut nodes))?;
    let mut mesh = reader.parse(config.open(MESH, reader)?, obj::read_mesh)?;

    let (place, name) = config.file_name(WEIGHTS)?;
    match reader.open(name) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => reader.warn(
            place.place(),
            format!("the weights file {} is missing, so the mesh will not follow the joints", quote(name)),
        ),
        opened => {
            let file = opened.map_err(|error| cannot_open(place, name, &error))?;
            let weights = reader
                .parse(file, |bytes, reader| weights::read(bytes, reader, mesh.points.len(), nodes.len()))?;
            let rest = Skeleton::new(&nodes)?.world_pose();
            let joints = rest.matrices().iter().enumerate().map(|(node, matrix)| {
                let inverse_bind = matrix
                    .inverse()
                    .ok_or_else(|| Error::at(format!("joint {node}"), "it is too far out"))?;
                Ok(SkinJoint { node, inverse_bind })
            });
            mesh.attachment = Attachment::Skin(Box::new(Skin {
                joints: joints.collect::<Result<_>>()?,
                weights,
                ..Skin::default()
            }));
        }
    }
    let handles =
        config.0.get(HANDLES).map(|&cursor| joints::read_handles(cursor, nodes.len())).transpose()?;
    let ik = ik::Setup {
        handles: handles.into_iter().flatten().map(ik::Handle::at).collect(),
        ..ik::Setup::default()
    };
    Ok(Scene { nodes, meshes: vec![mesh], ik, ..Scene::default() })
}

/// Where the value of each key starts.
struct Config<'a>(HashMap<&'static str, Cursor<'a>>);

impl<'a> Config<'a> {
    fn parse(mut cursor: Cursor<'a>, reader: &mut Reader) -> Result<Self> {
        let mut values = HashMap::new();
        if cursor.skip_space_and_comments() != Some(b'*') {
            return Err(cursor.unexpected(&format!("a key such as \"*{MESH}\"")));
        }
        while cursor.skip_space_and_comments().is_some() && !cursor.eat("**EOF") {
            if !cursor.eat("*") {
                cursor.line();
                continue;
            }
            let name = cursor.word();
            match KEYS.into_iter().find(|key| key.eq_ignore_ascii_case(name)) {
                Some(key) if values.insert(key, cursor).is_some() => {
                    reader.warn(cursor.place(), format!("*{key} comes again; this later value is used"));
                }
                Some(_) => {}
                None => reader
                    .warn(cursor.place(), format!("the key {} is unknown, and was skipped", quote(name))),
            }
        }
        Ok(Self(values))
    }

    fn file_name(&self, key: &str) -> Result<(Cursor<'a>, &'a str)> {
        let start = *self.0.get(key).ok_or_else(|| Error::new(format!("the key *{key} is missing")))?;
        let mut cursor = start;
        match cursor.skip_space_and_comments() {
            None | Some(b'*') => Err(start.error(format!("*{key} has no value"))),
            Some(_) => Ok((cursor, cursor.line().trim_matches('"'))),
        }
    }

    fn open(&self, key: &str, reader: &Reader) -> Result<(PathBuf, Vec<u8>)> {
        let (place, name) = self.file_name(key)?;
        reader.open(name).map_err(|error| cannot_open(place, name, &error))
    }
}

fn cannot_open(place: Cursor, name: &str, error: &io::Error) -> Error {
    place.error(format!("{} cannot be read: {}", quote(name), describe(error)))
}
