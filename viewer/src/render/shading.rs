//! The studio: camera, lights, floor and shadow.
//!
//! Shading is Blinn-Phong, and the shadow is a shadow map with percentage-closer filtering. Colours are linear, and
//! they and the lights' strengths are chosen by eye to match the page's.

use glam::camera::rh::proj::directx;
use glam::camera::rh::view;
use glam::{Mat4, Vec2, Vec3, Vec3Swizzles};

use super::raster::{Hit, rasterise, to_pixels};
use crate::staging::Bounds;

pub const CLAYS: [Vec3; 3] =
    [Vec3::new(0.36, 0.45, 0.58), Vec3::new(0.48, 0.56, 0.68), Vec3::new(0.27, 0.34, 0.46)];
const BACKDROP: Vec3 = Vec3::new(0.0091, 0.0110, 0.0160);
const FLOOR: Vec3 = Vec3::new(0.048, 0.056, 0.075);
const TO_KEY_LIGHT: Vec3 = Vec3::new(-0.40, 0.74, 0.54);
const TO_RIM_LIGHT: Vec3 = Vec3::new(0.78, 0.25, -0.57);
pub const TO_EYE: Vec3 = Vec3::new(0.30, 0.17, 0.9387);
const FIELD_OF_VIEW: f32 = 0.5;
const GRID: f32 = 0.25;
/// The samples along each side of a pixel. More give smoother edges, and time grows with their square.
const SUPERSAMPLING: usize = 2;
/// The texels along each side of the shadow map. More give a sharper shadow, and take longer.
const SHADOW_SIZE: usize = 768;
/// The view is this much larger than the motion's bounds. Less may crop a pose between those that were sampled.
const FRAME_MARGIN: f32 = 1.08;
/// The shadow map covers this many radii of the bounds. More includes longer shadows, with coarser texels.
const SHADOW_REACH: f32 = 1.2;
/// A point is moved this many texels along its normal before it is looked up in the shadow map. Less makes a surface
/// shadow itself, and more detaches shadows from what casts them.
const SHADOW_BIAS: f32 = 3.0;

/// Everything that stands on the floor.
#[derive(Default)]
pub struct Surface {
    points: Vec<Vec3>,
    /// A normal for each point. A zero normal means flat shading.
    normals: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    colours: Vec<Vec3>,
}

impl Surface {
    pub fn add(
        &mut self,
        points: impl Iterator<Item = Vec3>,
        normals: impl Iterator<Item = Vec3>,
        triangles: &[[u32; 3]],
        colour: Vec3,
    ) {
        let first = self.points.len() as u32;
        self.points.extend(points);
        self.normals.extend(normals.map(Vec3::normalize_or_zero));
        self.normals.resize(self.points.len(), Vec3::ZERO);
        self.triangles.extend(triangles.iter().map(|corners| corners.map(|corner| first + corner)));
        self.colours.resize(self.triangles.len(), colour);
    }

    /// Gives another colour to each triangle whose corners are all marked.
    pub fn paint(&mut self, is_marked: impl Fn(u32) -> bool, colour: Vec3) {
        let own = self.triangles.iter().zip(&mut self.colours);
        own.filter(|(corners, _)| corners.iter().copied().all(&is_marked)).for_each(|(_, own)| *own = colour);
    }
}

pub struct Camera {
    eye: Vec3,
    target: Vec3,
    radius: f32,
    to_clip: Mat4,
    size: [usize; 2],
}

impl Camera {
    /// Shows all of `bounds`, moved by `shift`.
    pub fn framing(bounds: &Bounds, shift: Vec3, size: [usize; 2]) -> Self {
        let (aspect, radius) = (size[0] as f32 / size[1] as f32, bounds.radius().max(0.1));
        let (half, view) =
            ((bounds.max - bounds.min) / 2.0, view::look_to_mat4(Vec3::ZERO, -TO_EYE, Vec3::Y));
        let distance_for = |corner: u8| {
            let signs = Vec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 }));
            let seen = view.transform_vector3(half * signs);
            seen.z + FRAME_MARGIN * (seen.x.abs() / aspect).max(seen.y.abs()) / (FIELD_OF_VIEW / 2.0).tan()
        };
        let distance = (0..8).map(distance_for).fold(2.0 * radius, f32::max);
        let target = bounds.centre() + shift;
        let eye = target + TO_EYE * distance;
        let lens = directx::perspective(FIELD_OF_VIEW, aspect, distance / 4.0, distance * 4.0);
        Self { eye, target, radius, to_clip: lens * view::look_at_mat4(eye, target, Vec3::Y), size }
    }
}

/// The shadow map of the key light.
struct Shadow {
    to_clip: Mat4,
    hits: Vec<Hit>,
    /// The side of one texel, on the stage.
    texel: f32,
}

impl Shadow {
    fn cast(surface: &Surface, camera: &Camera) -> Self {
        let reach = camera.radius * SHADOW_REACH;
        let to_clip = directx::orthographic(-reach, reach, -reach, reach, -reach, reach)
            * view::look_to_mat4(camera.target, -TO_KEY_LIGHT, Vec3::Y);
        let hits = rasterise(&surface.points, &surface.triangles, to_clip, [SHADOW_SIZE; 2]);
        Self { to_clip, hits, texel: 2.0 * reach / SHADOW_SIZE as f32 }
    }

    /// The fraction of the light that reaches a point, under a tent filter four texels wide.
    fn light_at(&self, point: Vec3, normal: Vec3) -> f32 {
        let seen = self.to_clip.transform_point3(point + normal * (SHADOW_BIAS * self.texel));
        let at = to_pixels(seen.xy(), [SHADOW_SIZE; 2]) - 0.5;
        if !(at.min_element() >= 1.0 && at.max_element() < (SHADOW_SIZE - 2) as f32) {
            return 1.0;
        }
        let tent = |fraction: f32| [1.0 - fraction, 2.0 - fraction, 1.0 + fraction, fraction];
        let (across, down) = (tent(at.x.fract()), tent(at.y.fract()));
        let first = (at.y as usize - 1) * SHADOW_SIZE + at.x as usize - 1;
        let mut light = 0.0;
        for tap in 0..16 {
            if self.hits[first + tap / 4 * SHADOW_SIZE + tap % 4].depth >= seen.z {
                light += down[tap / 4] * across[tap % 4];
            }
        }
        light / 16.0
    }
}

/// RGBA bytes, from the top row down.
pub fn picture(surface: &Surface, camera: &Camera) -> Vec<u8> {
    let ([width, height], samples) = (camera.size, camera.size.map(|side| side * SUPERSAMPLING));
    let hits = rasterise(&surface.points, &surface.triangles, camera.to_clip, samples);
    let (shadow, from_clip) = (Shadow::cast(surface, camera), camera.to_clip.inverse());
    let pixel = |x: usize, y: usize| {
        let device = Vec2::new((x as f32 + 0.5) / width as f32, (y as f32 + 0.5) / height as f32) * 2.0 - 1.0;
        let ray = from_clip.project_point3(Vec3::new(device.x, -device.y, 1.0)) - camera.eye;
        let (mut sum, mut behind) = (Vec3::ZERO, None);
        for sample in 0..SUPERSAMPLING * SUPERSAMPLING {
            let (row, column) =
                (y * SUPERSAMPLING + sample / SUPERSAMPLING, x * SUPERSAMPLING + sample % SUPERSAMPLING);
            sum += match &hits[row * samples[0] + column] {
                hit if hit.depth.is_finite() => clay(surface, hit, camera, &shadow),
                _ => *behind.get_or_insert_with(|| floor(ray.normalize(), camera, &shadow)),
            };
        }
        let colour = sum / (SUPERSAMPLING * SUPERSAMPLING) as f32;
        [to_srgb(colour.x), to_srgb(colour.y), to_srgb(colour.z), u8::MAX]
    };
    let mut pixels = vec![[0; 4]; width * height];
    let band = width * height.div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    std::thread::scope(|scope| {
        for (first, pixels) in (0..).step_by(band).zip(pixels.chunks_mut(band)) {
            let pixel = &pixel;
            scope.spawn(move || {
                (first..).zip(pixels).for_each(|(at, out)| *out = pixel(at % width, at / width))
            });
        }
    });
    pixels.into_flattened()
}

fn clay(surface: &Surface, hit: &Hit, camera: &Camera, shadow: &Shadow) -> Vec3 {
    let [a, b, c] = surface.triangles[hit.triangle as usize].map(|corner| corner as usize);
    let mix = |values: &[Vec3]| {
        values[a] * hit.barycentric.x + values[b] * hit.barycentric.y + values[c] * hit.barycentric.z
    };
    let (points, point) = (&surface.points, mix(&surface.points));
    let to_eye = (camera.eye - point).normalize();
    let flat = (points[b] - points[a]).cross(points[c] - points[a]).normalize_or_zero();
    let flat = flat * flat.dot(to_eye).signum();
    let normal = mix(&surface.normals).normalize_or(flat);
    let normal = normal * normal.dot(flat).signum();

    let key = normal.dot(TO_KEY_LIGHT).max(0.0) * shadow.light_at(point, normal);
    let sky = Vec3::new(0.10, 0.09, 0.09).lerp(Vec3::new(0.26, 0.29, 0.36), normal.y * 0.5 + 0.5);
    let fill = 0.16 * normal.dot(to_eye).max(0.0);
    let rim = Vec3::new(0.20, 0.30, 0.48) * normal.dot(TO_RIM_LIGHT).max(0.0);
    let gloss = 0.10 * key * normal.dot((TO_KEY_LIGHT + to_eye).normalize()).max(0.0).powi(24);
    surface.colours[hit.triangle as usize] * (sky + fill + 0.85 * key) + rim * 0.4 + gloss
}

/// A pool of light with a grid, which fades into the backdrop.
fn floor(ray: Vec3, camera: &Camera, shadow: &Shadow) -> Vec3 {
    let distance = -camera.eye.y / ray.y;
    let point = camera.eye + ray * distance;
    let nearness = 1.0 - point.xz().distance_squared(camera.target.xz()) / (3.2 * camera.radius).powi(2);
    if !(distance > 0.0 && nearness > 0.0) {
        return BACKDROP;
    }
    // Lines are a pixel wide wherever they are; those across the view are foreshortened.
    let pixel = distance * FIELD_OF_VIEW / camera.size[1] as f32;
    let from_line =
        (point.xz() - (point.xz() / GRID).round() * GRID).abs() / Vec2::new(pixel, pixel / -ray.y);
    let line = (1.0 - from_line.min_element()).max(0.0);
    let lit = FLOOR * (1.0 + 0.7 * line) * (0.35 + 0.65 * shadow.light_at(point, Vec3::Y));
    BACKDROP.lerp(lit, nearness.powi(3))
}

fn to_srgb(linear: f32) -> u8 {
    let encoded = if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    (encoded * 255.0 + 0.5) as u8
}
