//! Finds the nearest triangle at each pixel, with edge functions and a depth buffer.

use glam::{Mat4, Vec2, Vec3, Vec4Swizzles};

/// What one pixel sees.
#[derive(Clone, Copy)]
pub struct Hit {
    /// From 0 at the near plane to 1 at the far one. Infinite where there is nothing.
    pub depth: f32,
    pub triangle: u32,
    /// The barycentric coordinates in the triangle, corrected for perspective.
    pub barycentric: Vec3,
}

/// Pixel coordinates, from the top left, of a point in normalised device coordinates.
pub fn to_pixels(device: Vec2, [width, height]: [usize; 2]) -> Vec2 {
    Vec2::new((1.0 + device.x) * width as f32, (1.0 - device.y) * height as f32) / 2.0
}

/// One hit per pixel, row by row. Both sides of a triangle show; one that reaches behind the eye is left out.
pub fn rasterise(points: &[Vec3], triangles: &[[u32; 3]], to_clip: Mat4, size: [usize; 2]) -> Vec<Hit> {
    let [width, height] = size;
    let mut hits = vec![Hit { depth: f32::INFINITY, triangle: 0, barycentric: Vec3::ZERO }; width * height];
    let project = |point: &Vec3| {
        let clip = to_clip * point.extend(1.0);
        (to_pixels(clip.xy() / clip.w, size), clip.z / clip.w, clip.w.recip())
    };
    let projected: Vec<_> = points.iter().map(project).collect();
    for (triangle, corners) in (0..).zip(triangles) {
        let [(a, za, wa), (b, zb, wb), (c, zc, wc)] = corners.map(|corner| projected[corner as usize]);
        let (depths, inverse_w) = (Vec3::new(za, zb, zc), Vec3::new(wa, wb, wc));
        let area = (b - a).perp_dot(c - a);
        if !area.is_normal() || inverse_w.min_element() <= 0.0 {
            continue;
        }
        let (min, max) = ((a.min(b).min(c) - 0.5).ceil(), a.max(b).max(c) + 0.5);
        for y in min.y as usize..(max.y as usize).min(height) {
            let [left, right] = span([a, b, c], y as f32 + 0.5);
            for x in left.max(min.x) as usize..(right.min(max.x) as usize).min(width) {
                let centre = Vec2::new(x as f32 + 0.5, y as f32 + 0.5);
                let (a, b, c) = (a - centre, b - centre, c - centre);
                let barycentric = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / area;
                let (depth, hit) = (barycentric.dot(depths), &mut hits[y * width + x]);
                if barycentric.min_element() >= 0.0 && depth < hit.depth {
                    let barycentric = barycentric * inverse_w;
                    *hit = Hit { depth, triangle, barycentric: barycentric / barycentric.element_sum() };
                }
            }
        }
    }
    hits
}

/// Where a triangle crosses the row at `y`, widened by a pixel so that the edge functions alone decide its border.
fn span(corners: [Vec2; 3], y: f32) -> [f32; 2] {
    let edges = (0..3).map(|edge| (corners[edge], corners[(edge + 1) % 3]));
    let crossing = edges.filter(|(from, to)| from.y != to.y && (from.y - y) * (to.y - y) <= 0.0);
    let xs = crossing.map(|(from, to)| from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y));
    xs.fold([f32::INFINITY, 0.0], |[left, right], x| [left.min(x - 1.0), right.max(x + 1.5)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thin_triangles_visit_few_pixels_and_leave_no_gaps() {
        let [left, right] = span([Vec2::ZERO, Vec2::new(1000.0, 1000.0), Vec2::new(1000.0, 999.0)], 500.5);
        assert!(left < 500.5 && right - left < 4.0);
        let rim = (0..=500)
            .map(|step| Vec2::from_angle(step as f32 / 500.0 * std::f32::consts::TAU).extend(0.0) * 2.0);
        let triangles = Vec::from_iter((1..499).map(|corner| [0, corner, corner + 1]));
        let hits = rasterise(&Vec::from_iter(rim), &triangles, Mat4::IDENTITY, [64, 48]);
        assert!(hits.iter().all(|hit| hit.depth == 0.0));
    }
}
