//! The head, sculpted for any expression, in the frame of its joint. The vertices never change in number.

use std::f64::consts::{PI, TAU};

use myoform_core::math::{Quat, Vec3};
use myoform_core::scene::Mesh;

use super::smoothstep::ease;

const CENTRE: Vec3 = Vec3::new(0.0, 0.135, 0.012);
const RADII: Vec3 = Vec3::new(0.135, 0.158, 0.135);
const EYE_RADIUS: f64 = 0.031;
const MOUTH_HEIGHT: f64 = -0.068;

/// Each runs to 1, from 0 or for `smile` and `brows` from −1.
#[derive(Default)]
pub struct Expression {
    pub jaw_open: f64,
    pub smile: f64,
    pub brows: f64,
    pub blink: f64,
}

pub fn mesh(expression: &Expression) -> Mesh {
    let mut mesh = Mesh { name: "Face".into(), ..Mesh::default() };
    grid(&mut mesh, [64, 48], |u, v| expression.skin(u, v));
    tube(&mut mesh, 48, |t| (expression.on_face(expression.lips(t * TAU), 0.0), 0.0058));
    ball(&mut mesh, expression.on_face([0.0, -0.018], 0.002), Vec3::new(0.019, 0.017, 0.022));
    for side in [1.0, -1.0] {
        ball(&mut mesh, CENTRE + Vec3::new(0.134 * side, -0.005, -0.005), Vec3::new(0.016, 0.034, 0.022));
        let eye = Expression::default().on_face([0.049 * side, 0.024], -0.014);
        ball(&mut mesh, eye, Vec3::repeat(EYE_RADIUS));
        ball(&mut mesh, eye + Vec3::z() * (EYE_RADIUS - 0.0045), Vec3::new(0.0125, 0.0125, 0.006));
        // The lid is a half shell that rolls over the eye. A straight blend would cut through it.
        let roll =
            Quat::from_scaled_axis(Vec3::x() * (-0.85 + 1.55 * expression.blink + 0.1 * expression.smile));
        grid(&mut mesh, [24, 12], |u, v| {
            let radius = EYE_RADIUS + if v < 0.99 { 0.0065 } else { -0.002 };
            eye + roll * on_sphere(u, (v * 0.55).min(0.5)) * radius
        });
        tube(&mut mesh, 14, |t| {
            let along = if side > 0.0 { t } else { 1.0 - t };
            let height = 0.071 + 0.008 * (along * PI).sin() + expression.brows * (0.017 - 0.012 * along);
            (
                expression.on_face([side * (0.022 + 0.058 * along), height], 0.001),
                0.0068 * (t * PI).sin().max(0.0).powf(0.3),
            )
        });
    }
    mesh
}

impl Expression {
    /// The outline of the mouth, from the centre of the face.
    fn lips(&self, angle: f64) -> [f64; 2] {
        let (jaw, smile, (sin, cos)) = (self.jaw_open, self.smile, angle.sin_cos());
        let width = 0.036 + 0.016 * smile - 0.007 * jaw * (1.0 - smile);
        // A grin flattens the upper lip.
        let height =
            (0.004 + 0.021 * jaw * (1.0 - 0.25 * smile)) * (1.0 - 0.5 * smile.max(0.0) * sin.max(0.0));
        let curve = (0.003 + 0.016 * smile) * (cos * cos - 0.3);
        [width * cos, MOUTH_HEIGHT - 0.012 * jaw + curve + height * sin]
    }

    /// The point of the skin at `[x, y]` from the centre of the face, raised by `lift`.
    fn on_face(&self, point: [f64; 2], lift: f64) -> Vec3 {
        self.skull(towards(point)) + towards(point) * lift
    }

    /// The skin without the hollow of the mouth.
    fn skull(&self, direction: Vec3) -> Vec3 {
        let point = direction.component_mul(&RADII);
        let chin = ease(-0.06, -0.14, point.y) * ease(-0.02, 0.06, point.z);
        let cheek =
            ease(0.055, 0.0, (point.x.abs() - 0.072).hypot(point.y + 0.035)) * ease(0.0, 0.05, point.z);
        CENTRE + point - Vec3::y() * 0.02 * chin * self.jaw_open + direction * 0.009 * cheek * self.smile
    }

    /// Rings around the mouth: from its floor, over the lips, to the back of the head.
    fn skin(&self, u: f64, v: f64) -> Vec3 {
        const LIPS: f64 = 0.125;
        let [lips, at_rest] = [self, &Self::default()].map(|expression| towards(expression.lips(-u * TAU)));
        if v < LIPS {
            let middle = towards([0.0, MOUTH_HEIGHT - 0.012 * self.jaw_open]);
            let depth = 0.045 * ease(LIPS, 0.4 * LIPS, v);
            return self.skull(middle.lerp(&lips, ease(0.0, 0.4 * LIPS, v))) - Vec3::z() * depth;
        }
        let (pole, out) = (towards([0.0, MOUTH_HEIGHT]), ((v - LIPS) / (1.0 - LIPS)).powf(1.3));
        let ring = Quat::from_scaled_axis(Vec3::x() * pole.y.acos()) * on_sphere(u, out);
        self.skull(
            (ring + (at_rest - pole) * ease(0.6, 0.0, out) + (lips - at_rest) * ease(0.22, 0.0, out))
                .normalize(),
        )
    }
}

/// The direction, on the unit sphere that the skull is scaled from, of a point on the face.
fn towards([x, y]: [f64; 2]) -> Vec3 {
    let (x, y) = (x / RADII.x, y / RADII.y);
    Vec3::new(x, y, (1.0 - x * x - y * y).sqrt())
}

/// `u` goes once around +Y, and `v` from that pole to the other.
fn on_sphere(u: f64, v: f64) -> Vec3 {
    let ((sin_u, cos_u), (sin_v, cos_v)) = ((u * TAU).sin_cos(), (v * PI).sin_cos());
    Vec3::new(sin_v * cos_u, cos_v, sin_v * sin_u)
}

fn ball(mesh: &mut Mesh, centre: Vec3, radii: Vec3) {
    grid(mesh, [20, 12], |u, v| centre + on_sphere(u, v).component_mul(&radii));
}

/// `path` gives a centre and a radius, for a parameter from 0 to 1, on the front of the face.
fn tube(mesh: &mut Mesh, rings: u32, path: impl Fn(f64) -> (Vec3, f64)) {
    grid(mesh, [10, rings], |u, v| {
        let ((centre, radius), (sin, cos)) = (path(v), (u * TAU).sin_cos());
        let along = path((v + 0.01).min(1.0)).0 - path((v - 0.01).max(0.0)).0;
        let across = Vec3::z().cross(&along).normalize();
        centre + (across * sin + across.cross(&along).normalize() * -cos) * radius
    });
}

/// Adds a sheet of quads that closes in `u`.
fn grid(mesh: &mut Mesh, [around, down]: [u32; 2], point: impl Fn(f64, f64) -> Vec3) {
    let first = mesh.points.len() as u32;
    let vertex = |column: u32, row: u32| first + row * around + column % around;
    for row in 0..=down {
        for column in 0..around {
            mesh.points.push(
                point(f64::from(column) / f64::from(around), f64::from(row) / f64::from(down)).cast().into(),
            );
            if row < down {
                mesh.faces.push(
                    [(0, 0), (1, 0), (1, 1), (0, 1)]
                        .map(|(right, below)| vertex(column + right, row + below)),
                );
            }
        }
    }
}
