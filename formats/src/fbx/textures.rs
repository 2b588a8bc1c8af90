//! Finds the files of textures, and makes glTF's images of them.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use ufbx::Texture;

use crate::Result;
use crate::error::quote;
use crate::files::describe;
use crate::gltf::document::{Document, Object, media_type, object};
use crate::gltf::pictures::{self, INGREDIENTS};
use crate::reader::Reader;

const IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');

/// A texture, and what it gives to an image: one of the roles in [`pictures`].
pub(super) type Ingredient<'a> = (&'static str, &'a Texture);
pub(super) const COLOUR: &str = "colour";

#[derive(Clone)]
enum File {
    Image(Arc<[u8]>),
    Missing,
    Unusable,
}

/// Files are known by ufbx's index.
#[derive(Default)]
pub(super) struct Textures {
    files: HashMap<u32, File>,
    opened: HashSet<PathBuf>,
    images: HashMap<Vec<(&'static str, u32)>, usize>,
    /// The files that are ingredients, and where each is among them.
    pub sources: Vec<Arc<[u8]>>,
    places: HashMap<u32, usize>,
}

fn is_native(bytes: &[u8]) -> bool {
    matches!(media_type(bytes), Some("image/png" | "image/jpeg"))
}

impl Textures {
    /// Leaves those of `ingredients` that can be used. A colour that is missing stays, alone, to keep its name.
    pub fn sift(&mut self, ingredients: &mut Vec<Ingredient>, reader: &mut Reader) -> Result<()> {
        for (role, texture) in std::mem::take(ingredients) {
            match self.file(texture, reader)? {
                File::Image(_) => ingredients.push((role, texture)),
                File::Missing if role == COLOUR && !file_name(texture).is_empty() => {
                    *ingredients = vec![(role, texture)];
                    break;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The index of the image that sifted ingredients make. There must be one at least.
    pub fn image(&mut self, ingredients: &[Ingredient], document: &mut Document) -> usize {
        let key = Vec::from_iter(ingredients.iter().map(|(role, texture)| (*role, texture.file_index)));
        if let Some(&known) = self.images.get(&key) {
            return known;
        }
        let name = file_name(ingredients[0].1);
        let mut image =
            object(&json!({ "name": name, "uri": utf8_percent_encode(name, IN_URI).to_string() }));
        let mut listed = Object::new();
        for &(role, file) in &key {
            let File::Image(bytes) = &self.files[&file] else { continue };
            if key.len() == 1 && role == COLOUR && is_native(bytes) {
                document.embed(&mut image, bytes.to_vec());
            } else {
                let place = self.places.entry(file).or_insert_with(|| {
                    self.sources.push(Arc::clone(bytes));
                    self.sources.len() - 1
                });
                listed.insert(role.into(), (*place).into());
            }
        }
        image.extend((!listed.is_empty()).then(|| (INGREDIENTS.into(), listed.into())));
        *self.images.entry(key).or_insert(document.add("images", image))
    }

    fn file(&mut self, texture: &Texture, reader: &mut Reader) -> Result<File> {
        if let Some(known) = self.files.get(&texture.file_index) {
            return Ok(known.clone());
        }
        let name = quote(file_name(texture));
        let file = match find(texture, reader) {
            Ok(found) => {
                let bytes = reader.charge(found, &mut self.opened)?;
                match (!is_native(&bytes)).then(|| pictures::fault(&bytes)).flatten() {
                    None => File::Image(bytes.into()),
                    Some(cause) => {
                        reader.omit(format!("texture {name} is left out, because {cause}"));
                        File::Unusable
                    }
                }
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                reader.warn("", format!("texture {name} cannot be read: {}", describe(&error)));
                File::Missing
            }
            Err(error) => {
                let cause = describe(&error);
                reader.omit(format!(
                    "texture {name} cannot be read: {cause}; name its folder with --allow-folder"
                ));
                File::Missing
            }
        };
        self.files.insert(texture.file_index, file.clone());
        Ok(file)
    }
}

pub(super) fn file_name(texture: &Texture) -> &str {
    let path = if texture.relative_filename.is_empty() {
        &texture.absolute_filename
    } else {
        &texture.relative_filename
    };
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// The embedded bytes, or else the file where the FBX says it is. That is often on its author's machine, so the name is
/// then looked for in the folders that the user has named, and in the usual ones.
fn find(texture: &Texture, reader: &Reader) -> io::Result<(PathBuf, Vec<u8>)> {
    if !texture.content.is_empty() {
        return Ok((PathBuf::new(), texture.content.to_vec()));
    }
    let (name, stated) = (file_name(texture), &*texture.relative_filename);
    let usual = [".".into(), format!("{}.fbm", reader.stem()), "textures".into(), "../textures".into()];
    let attempts = std::iter::once_with(|| reader.open(if stated.is_empty() { name } else { stated }))
        .chain(reader.open_in_named_folders(name))
        .chain(usual.into_iter().map(|folder: String| reader.open(&format!("{folder}/{name}"))));
    let mut failure = io::Error::from(io::ErrorKind::NotFound);
    for attempt in attempts {
        match attempt {
            Ok(found) => return Ok(found),
            Err(error) if failure.kind() == io::ErrorKind::NotFound => failure = error,
            Err(_) => {}
        }
    }
    Err(failure)
}
