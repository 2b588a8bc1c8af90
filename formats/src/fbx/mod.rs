//! Autodesk FBX, binary or text. ufbx parses it; every transform and deformation is then our own.

mod curve;
mod materials;
mod mesh;
mod nodes;
mod parse;
mod properties;
mod read;
mod shapes;
mod skin;
mod takes;
mod textures;
mod values;
mod visibility;

pub(crate) use read::read;
