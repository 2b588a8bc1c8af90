//! Tells inside from outside by what can be seen, so that neither holes nor the winding of triangles matter.
//!
//! The surface is drawn into depth maps along many axes. A point's *exposure* is the fraction of their directions
//! from which nothing hides it. This is the ray stabbing of Nooruddin and Turk, "Simplification and repair of
//! polygonal models using volumetric techniques", 2003.

use myoform_core::math::{Bounds, Mat3, Vec3, rotation_between};

/// More axes tell narrower gaps from the inside, and more pixels resolve thinner parts. Both cost time and memory.
const AXES: usize = 16;
const PIXELS: usize = 400;

/// The nearest and the farthest surface along one axis.
struct DepthMap {
    /// From the world, about the hull's centre, to pixels and depth.
    projection: Mat3,
    depths: Vec<[f32; 2]>,
}

pub(super) struct Hull {
    centre: Vec3,
    maps: Vec<DepthMap>,
    /// The width of a pixel in the world.
    pub pixel: f64,
}

impl Hull {
    pub fn new(triangles: &[[Vec3; 3]]) -> Self {
        let points = || triangles.iter().flatten().copied();
        let centre = Bounds::of(points()).middle();
        let pixel =
            2.0 * points().map(|point| (point - centre).norm()).fold(0.0, f64::max) / (PIXELS - 2) as f64;
        let map = |index: usize| {
            // A Fibonacci spiral spreads the axes evenly over half a sphere.
            let (height, angle) = ((index as f64 + 0.5) / AXES as f64, index as f64 * 2.399_963);
            let axis = Vec3::new(angle.cos(), angle.sin(), 0.0) * (1.0 - height * height).sqrt()
                + Vec3::z() * height;
            let projection = rotation_between(&axis, &Vec3::z()).to_rotation_matrix().into_inner() / pixel;
            let mut map = DepthMap { projection, depths: vec![[f32::MAX, f32::MIN]; PIXELS * PIXELS] };
            triangles
                .iter()
                .for_each(|corners| map.draw(corners.map(|corner| map.project(&(corner - centre)))));
            map
        };
        Self { centre, maps: (0..AXES).map(map).collect(), pixel }
    }

    pub fn exposure(&self, point: &Vec3) -> f64 {
        let open_ends = |map: &DepthMap| {
            let at = map.project(&(point - self.centre));
            let [x, y] = [at.x, at.y].map(|at| (at.round() as usize).min(PIXELS - 1));
            let [near, far] = map.depths[y * PIXELS + x];
            usize::from((at.z as f32) < near) + usize::from(at.z as f32 > far)
        };
        self.maps.iter().map(open_ends).sum::<usize>() as f64 / (2 * AXES) as f64
    }
}

impl DepthMap {
    fn project(&self, point: &Vec3) -> Vec3 {
        self.projection * point + Vec3::new(1.0, 1.0, 0.0) * (PIXELS / 2) as f64
    }

    /// Fills the pixels whose centres the triangle covers, row by row, so that a sliver costs only its length.
    fn draw(&mut self, mut corners: [Vec3; 3]) {
        corners.sort_by(|a, b| a.y.total_cmp(&b.y));
        let [low, middle, high] = corners;
        let covered = |from: f64, to: f64| from.ceil() as usize..(to.ceil() as usize).min(PIXELS);
        for row in covered(low.y, high.y) {
            let crossing = |a: &Vec3, b: &Vec3| a.lerp(b, (row as f64 - a.y) / (b.y - a.y));
            let long = crossing(&low, &high);
            let short =
                if (row as f64) < middle.y { crossing(&low, &middle) } else { crossing(&middle, &high) };
            let (left, right) = if long.x < short.x { (long, short) } else { (short, long) };
            for column in covered(left.x, right.x) {
                let depth =
                    (left.z + (right.z - left.z) * (column as f64 - left.x) / (right.x - left.x)) as f32;
                let [near, far] = &mut self.depths[row * PIXELS + column];
                (*near, *far) = (near.min(depth), far.max(depth));
            }
        }
    }
}
