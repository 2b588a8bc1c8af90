//! Reads the polygons of an OBJ file.

use myoform_core::mesh::Uvs;
use myoform_core::scene::{Mesh, Scene};

use crate::error::quote;
use crate::reader::Reader;
use crate::text::Cursor;
use crate::{Error, Result, limits};

/// Statements that say nothing about polygons.
const IGNORED: &[&str] = &["g", "mtllib", "vp", "mg", "usemap", "maplib", "lod"];
/// A corner's entry for a UV or a normal that it does not have.
const ABSENT: u32 = u32::MAX;

pub(crate) fn read_scene(bytes: &[u8], reader: &mut Reader) -> Result<Scene> {
    Ok(Scene { meshes: vec![read_mesh(bytes, reader)?], ..Scene::default() })
}

/// The whole file as one mesh, with a vertex for each `v` line, in order.
pub(crate) fn read_mesh(bytes: &[u8], reader: &mut Reader) -> Result<Mesh> {
    let text = reader.decode(bytes)?;
    let mut parser = Parser {
        cursor: Cursor::new(&text),
        mesh: Mesh::default(),
        uvs: Uvs::default(),
        normals: Vec::new(),
        normal_corners: Vec::new(),
        group: None,
        groups: Vec::new(),
        has_colours: false,
        highest: [None; 3],
    };
    let mut names = Vec::new();
    let mut unknown = None;
    while parser.cursor.skip_space_and_comments().is_some() {
        let start = parser.cursor;
        let keyword = parser.cursor.word();
        let is = |name: &str| keyword.eq_ignore_ascii_case(name);
        if is("v") {
            let point = parser.numbers(3)?;
            parser.mesh.points.push(point);
            limits::check("vertices", parser.mesh.points.len(), limits::VERTICES)
                .map_err(|cause| start.error(cause))?;
        } else if is("vt") {
            let [u, v, _] = parser.numbers(1)?;
            parser.uvs.values.push([u, v]);
        } else if is("vn") {
            let normal = parser.numbers(3)?;
            parser.normals.push(normal);
        } else if is("f") {
            parser.face(reader)?;
        } else if is("s") {
            parser.group = match parser.cursor.line().split('#').next().unwrap_or_default().trim() {
                on if on.eq_ignore_ascii_case("on") => Some(1),
                number => number.parse().ok().filter(|&group| group > 0),
            };
        } else if is("usemtl") || is("l") || is("p") {
            let what = if is("usemtl") { "materials" } else { "lines and points" };
            reader.omit(format!("the OBJ's {what} are left out"));
            parser.cursor.line();
        } else if is("o") {
            names.push(parser.cursor.line());
        } else {
            // A vertex that went unread would renumber all the later ones.
            if keyword.starts_with(['v', 'V']) && keyword[1..].starts_with(|c: char| !c.is_alphabetic()) {
                return Err(start.error(format!("{} needs a space after the \"v\"", quote(keyword))));
            }
            if !IGNORED.iter().any(|name| is(name)) {
                unknown.get_or_insert((start, keyword));
            }
            parser.cursor.line();
        }
    }
    if parser.mesh.points.is_empty() {
        return Err(Error::new("it has no vertices (\"v\" lines), so it is not an OBJ mesh"));
    }
    if let Some((place, keyword)) = unknown {
        reader
            .warn(place.place(), format!("{} and any other unknown statements were skipped", quote(keyword)));
    }
    parser.mesh.name = if let [only] = names[..] { only.into() } else { reader.stem() };
    if parser.has_colours {
        reader.omit("the OBJ's vertex colours are left out");
    }
    parser.finish()
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    mesh: Mesh,
    uvs: Uvs,
    normals: Vec<[f32; 3]>,
    normal_corners: Vec<u32>,
    /// The current smoothing group, and that of each corner. Those after the last in a group are left out.
    group: Option<u32>,
    groups: Vec<Option<u32>>,
    has_colours: bool,
    /// The highest vertex, UV and normal that a face uses, and where. Faces may precede them.
    highest: [Option<(u32, Cursor<'a>)>; 3],
}

impl Parser<'_> {
    /// Whether the statement has more words. A backslash at the end of a line continues it on the next.
    fn continues(&mut self) -> bool {
        loop {
            match self.cursor.skip_blanks() {
                None | Some(b'#') => return false,
                Some(b'\\') => {
                    let mut ahead = self.cursor;
                    ahead.advance(1);
                    if ahead.skip_blanks().is_some() {
                        return true;
                    }
                    ahead.advance(if ahead.rest().starts_with("\r\n") {
                        2
                    } else {
                        ahead.rest().len().min(1)
                    });
                    self.cursor = ahead;
                }
                Some(_) => return true,
            }
        }
    }

    /// The first three numbers of a statement. Later ones, a weight or a colour, are checked and dropped.
    fn numbers(&mut self, required: usize) -> Result<[f32; 3]> {
        let mut numbers = [0.0; 3];
        let mut count = 0;
        while self.continues() {
            let number = self.cursor.number()? as f32;
            numbers.get_mut(count).into_iter().for_each(|slot| *slot = number);
            count += 1;
        }
        if count < required {
            return Err(self.cursor.error(format!("expected {required} numbers, found {count}")));
        }
        self.has_colours |= count >= 6;
        Ok(numbers)
    }

    fn face(&mut self, reader: &mut Reader) -> Result<()> {
        let first = self.mesh.faces.corners.len();
        while self.continues() {
            let start = self.cursor;
            let corner = self.cursor.word_before(b"#");
            let mut parts = corner.trim_end_matches('\\').splitn(3, '/');
            self.cursor = start;
            self.cursor.advance(corner.trim_end_matches('\\').len().max(1));
            let vertex = self.index(0, parts.next().unwrap_or_default(), self.mesh.points.len())?;
            let uv = self.index(1, parts.next().unwrap_or_default(), self.uvs.values.len())?;
            let normal = self.index(2, parts.next().unwrap_or_default(), self.normals.len())?;
            reader.budget.spend::<[u32; 3]>(1, start.place())?;
            self.mesh.faces.corners.push(vertex);
            self.uvs.corners.push(uv);
            self.normal_corners.push(normal);
        }
        match self.mesh.faces.corners.len() - first {
            size @ 3.. => {
                self.mesh.faces.sizes.push(size as u32);
                if self.group.is_some() {
                    self.groups.resize(first, None);
                    self.groups.resize(first + size, self.group);
                }
            }
            _ => {
                reader.warn(self.cursor.place(), "a face with fewer than three corners was left out");
                for corners in [&mut self.mesh.faces.corners, &mut self.uvs.corners, &mut self.normal_corners]
                {
                    corners.truncate(first);
                }
            }
        }
        Ok(())
    }

    /// Indices count from 1, or back from the latest of the `count` so far.
    fn index(&mut self, list: usize, text: &str, count: usize) -> Result<u32> {
        if text.is_empty() && list > 0 {
            return Ok(ABSENT);
        }
        let index = match text.parse::<i32>() {
            Ok(index @ 1..) => Some(index as u32 - 1),
            Ok(back @ ..=-1) => (count as u32).checked_sub(back.unsigned_abs()),
            _ => None,
        };
        let index = index.ok_or_else(|| {
            self.cursor.error(format!(
                "{} is not an index: they count from 1, or back from -1 to the first",
                quote(text)
            ))
        })?;
        if self.highest[list].is_none_or(|(highest, _)| index > highest) {
            self.highest[list] = Some((index, self.cursor));
        }
        Ok(index)
    }

    fn finish(self) -> Result<Mesh> {
        let Self { mut mesh, mut uvs, mut normals, mut normal_corners, highest, mut groups, .. } = self;
        let counts = [("vertex", mesh.points.len()), ("UV", uvs.values.len()), ("normal", normals.len())];
        for (highest, (kind, count)) in highest.iter().zip(counts) {
            if let Some((index, cursor)) = highest.filter(|&(index, _)| index as usize >= count) {
                return Err(
                    cursor.error(format!("the face uses {kind} {}, but there are only {count}", index + 1))
                );
            }
        }
        if highest[1].is_some() {
            if uvs.corners.contains(&ABSENT) {
                let origin = uvs.values.len() as u32;
                uvs.values.push([0.0; 2]);
                uvs.corners.iter_mut().for_each(|corner| *corner = origin.min(*corner));
            }
            mesh.uvs = Some(uvs);
        }
        // A corner's own normal comes before the one that its smoothing group gives it.
        if normal_corners.contains(&ABSENT) && (highest[2].is_some() || !groups.is_empty()) {
            groups.resize(normal_corners.len(), None);
            mesh.set_normals_from_groups(&groups);
        }
        if highest[2].is_some() {
            let derived = |corner: usize| {
                mesh.shading
                    .normals
                    .get(corner)
                    .unwrap_or_else(|| &mesh.normals[mesh.faces.corners[corner] as usize])
            };
            let absent = normal_corners.iter_mut().enumerate().filter(|(_, normal)| **normal == ABSENT);
            for (corner, normal) in absent {
                *normal = normals.len() as u32;
                normals.push(*derived(corner));
            }
            mesh.set_normals_from_corners(normal_corners.iter().map(|&normal| normals[normal as usize]));
        }
        Ok(mesh)
    }
}
