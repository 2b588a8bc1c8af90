//! The formats that a bake can have.

use std::io::{self, Write};
use std::path::Path;

use crate::{Bake, write_alembic, write_bvh, write_glb, write_pc2};

/// What a bake is written as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum BakeFormat {
    Glb,
    Bvh,
    Alembic,
    Pc2,
}

impl BakeFormat {
    /// The one that a file's extension names.
    pub fn of(path: &Path) -> Result<Self, &'static str> {
        let named = [("glb", Self::Glb), ("bvh", Self::Bvh), ("abc", Self::Alembic), ("pc2", Self::Pc2)];
        let is_named = |name: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(name));
        let found = named.into_iter().find(|(name, _)| is_named(name));
        Ok(found.ok_or("the name must end in .glb, .bvh, .abc or .pc2")?.1)
    }

    /// Only a GLB takes more than the first of `bakes`. Returns a warning for each thing that the file lacks.
    pub fn write(self, out: &mut dyn Write, bakes: &[Bake]) -> io::Result<Vec<String>> {
        let written = match (self, bakes) {
            (Self::Glb, _) | (_, []) => return write_glb(out, bakes),
            (Self::Bvh, [first, ..]) => write_bvh(out, first),
            (Self::Alembic, [first, ..]) => write_alembic(out, first),
            (Self::Pc2, [first, ..]) => write_pc2(out, first),
        };
        written.map(|()| Vec::new())
    }
}
