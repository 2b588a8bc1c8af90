//! The contact sheet of an audit: for each finding the face as it is, and a close-up with the faults marked.

use std::collections::HashSet;

use anyhow::Result;
use font8x8::{BASIC_FONTS, LATIN_FONTS, UnicodeFonts};
use glam::{Mat3, Mat4, Vec3};
use myoform_core::Backend;
use myoform_core::rig::{MeshOutput, Rig};
use myoform_core::scene::{Axis, Scene};
use myoform_tools::audit::{Audit, Finding};

use super::shading::{self, Camera, Surface, TO_EYE};
use crate::staging::Bounds;

/// The findings that are drawn, and how many stand side by side.
const FINDINGS: usize = 12;
const COLUMNS: usize = 3;
/// The side of a picture, and the height of the caption under it, in pixels.
const SIDE: usize = 320;
const CAPTION: usize = 40;
const GLYPH: usize = 8;
/// The radius of the first picture, and the least of the close-up, as shares of the face's size.
const WIDE: f32 = 0.2;
const CLOSE: f32 = 0.07;
/// What is looked at is put this high above the stage, from where its floor is out of sight.
const HEIGHT: f32 = 16.0;
const MARK: Vec3 = Vec3::new(0.9, 0.12, 0.06);

/// A picture, as RGBA bytes from the top row down.
pub struct Sheet {
    /// Its width and height.
    pub size: [usize; 2],
    /// Four for each pixel.
    pub bytes: Vec<u8>,
}

/// Draws the worst findings of `audit`. `scene` is the one that was audited, with normals.
pub fn contact_sheet(scene: &Scene, audit: &Audit) -> Result<Sheet> {
    let (rig, findings) = (Rig::new(scene)?, &audit.findings[..audit.findings.len().min(FINDINGS)]);
    let size = [
        2 * SIDE * findings.len().clamp(1, COLUMNS),
        (SIDE + CAPTION) * findings.len().div_ceil(COLUMNS).max(1),
    ];
    let mut sheet = Sheet { size, bytes: [16, 18, 24, u8::MAX].repeat(size[0] * size[1]) };
    if findings.is_empty() {
        sheet.write([GLYPH, GLYPH], "Nothing was found.");
    }
    let (mut instance, mut meshes) = (rig.instance(), rig.outputs());
    let triangles: Vec<_> = scene.meshes.iter().map(myoform_formats::triangles).collect();
    let up = Vec3::from_array(scene.up.unwrap_or(Axis::Y).direction().cast().into());
    for (rank, finding) in findings.iter().enumerate() {
        let mut pose = rig.pose();
        finding.pose.iter().for_each(|&(slider, value)| pose.sliders[slider] = value);
        rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default())?;
        let [left, top] = [rank % COLUMNS * 2 * SIDE, rank / COLUMNS * (SIDE + CAPTION)];
        let close = (1.2 * finding.radius).clamp(CLOSE * audit.size, WIDE * audit.size);
        for (is_close, radius) in [(false, WIDE * audit.size), (true, close)] {
            let to_stage = aimed(finding, up, radius);
            let marks = if is_close { &finding.vertices[..] } else { &[] };
            let surface = surface(scene, (&meshes, &triangles), &to_stage, marks);
            let bounds = Bounds { min: Vec3::splat(-0.7), max: Vec3::splat(0.7) };
            let picture = shading::picture(&surface, &Camera::framing(&bounds, Vec3::Y * HEIGHT, [SIDE; 2]));
            sheet.paste([left + usize::from(is_close) * SIDE, top], &picture);
        }
        let Finding { shape, score, crossing, folding, .. } = finding;
        sheet.write([left + GLYPH, top + SIDE + GLYPH], &format!("{}. {shape}", rank + 1));
        let figures = format!("score {score:.1}: crossing {crossing:.0}, folding {folding:.0}");
        sheet.write([left + GLYPH, top + SIDE + 5 * GLYPH / 2], &figures);
    }
    Ok(sheet)
}

/// From the world to a stage on which the camera sees a finding from its best side, in a sphere of radius 1.
fn aimed(finding: &Finding, up: Vec3, radius: f32) -> Mat4 {
    let frame = |towards: Vec3, up: Vec3| {
        let side = up.cross(towards).try_normalize().unwrap_or(towards.any_orthonormal_vector());
        Mat3::from_cols(side, towards.cross(side), towards)
    };
    let turn = frame(TO_EYE.normalize(), Vec3::Y) * frame(finding.seen_from.into(), up).transpose();
    Mat4::from_translation(Vec3::Y * HEIGHT)
        * Mat4::from_mat3(turn / radius)
        * Mat4::from_translation(-Vec3::from(finding.centre))
}

fn surface(
    scene: &Scene,
    (meshes, triangles): (&[MeshOutput], &[Vec<[u32; 3]>]),
    to_stage: &Mat4,
    marks: &[(usize, u32)],
) -> Surface {
    let (mut surface, mut marked, mut first) = (Surface::default(), HashSet::new(), 0);
    for (index, mesh) in meshes.iter().enumerate().filter(|&(index, _)| !scene.meshes[index].is_hidden) {
        let points = mesh.points.iter().map(|&point| to_stage.transform_point3(point.into()));
        let normals = mesh.normals.iter().map(|&normal| to_stage.transform_vector3(normal.into()));
        surface.add(points, normals, &triangles[index], shading::CLAYS[1]);
        marked.extend(marks.iter().filter(|&&(mesh, _)| mesh == index).map(|(_, vertex)| first + vertex));
        first += mesh.points.len() as u32;
    }
    surface.paint(|vertex| marked.contains(&vertex), MARK);
    surface
}

impl Sheet {
    fn paste(&mut self, [left, top]: [usize; 2], picture: &[u8]) {
        for (y, row) in picture.chunks(4 * SIDE).enumerate() {
            self.bytes[4 * ((top + y) * self.size[0] + left)..][..row.len()].copy_from_slice(row);
        }
    }

    /// A letter that the font lacks becomes a question mark, and a line that is too long is cut.
    fn write(&mut self, [left, top]: [usize; 2], text: &str) {
        for (place, letter) in text.chars().take(2 * SIDE / GLYPH - 2).enumerate() {
            let glyph = BASIC_FONTS
                .get(letter)
                .or(LATIN_FONTS.get(letter))
                .or(BASIC_FONTS.get('?'))
                .unwrap_or_default();
            for bit in (0..GLYPH * GLYPH).filter(|bit| glyph[bit / GLYPH] >> (bit % GLYPH) & 1 == 1) {
                let at = (top + bit / GLYPH) * self.size[0] + left + place * GLYPH + bit % GLYPH;
                self.bytes[4 * at..][..3].fill(230);
            }
        }
    }
}
