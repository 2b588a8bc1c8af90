//! One skin over all the bones' flesh, and its weights.

use myoform_core::math::{Affine, Vec3};
use myoform_core::scene::{Attachment, Mesh, Skin, SkinJoint};
use myoform_core::skin::{Influence, Method, Options};

use super::skeleton::{Bone, Limb};
use super::smoothstep::ease;
use super::surface_nets;

/// The grid's spacing in metres. A coarser grid is quicker, and merges the fingers.
const SPACING: f64 = 0.009;

pub fn mesh(bones: &[Bone]) -> Mesh {
    let flesh: Vec<_> = bones.iter().flat_map(|bone| &bone.flesh).collect();
    let distance =
        |point| flesh.iter().fold(1.0, |sum, limb| smooth_min(sum, limb.distance(point), limb.fillet));
    let mut mesh =
        surface_nets::mesh(distance, Vec3::new(-0.855, -0.03, -0.14), Vec3::new(0.86, 1.42, 0.2), SPACING);
    let joint =
        |(node, bone): (usize, &Bone)| SkinJoint { node, inverse_bind: Affine::from_translation(-bone.head) };
    mesh.name = "Body".into();
    mesh.attachment = Attachment::Skin(Box::new(Skin {
        joints: bones.iter().enumerate().map(joint).collect(),
        weights: mesh.points.iter().map(|point| influences(bones, point.map(f64::from).into())).collect(),
        options: Options { method: Method::DualQuaternion, ..Options::default() },
        placement: None,
    }));
    mesh
}

impl Limb {
    fn distance(&self, point: Vec3) -> f64 {
        let (axis, offset) = (self.ends[1] - self.ends[0], point - self.ends[0]);
        let along = (offset.dot(&axis) / axis.norm_squared()).clamp(0.0, 1.0);
        (offset - axis * along).norm() - (self.radii[0] + along * (self.radii[1] - self.radii[0]))
    }
}

fn smooth_min(a: f64, b: f64, width: f64) -> f64 {
    let overlap = (width - (a - b).abs()).max(0.0) / width;
    a.min(b) - overlap * overlap * width / 4.0
}

/// The influences of the nearest bone and its near relatives, each fading out over a distance that suits its
/// thickness.
fn influences(bones: &[Bone], point: Vec3) -> Vec<Influence> {
    let distance = |bone: &Bone| bone.flesh.iter().map(|limb| limb.distance(point)).fold(f64::MAX, f64::min);
    let distances: Vec<_> = bones.iter().map(distance).collect();
    let nearest = (0..bones.len()).min_by(|&a, &b| distances[a].total_cmp(&distances[b])).unwrap_or(0);
    let is_above = |upper: usize, lower: usize| {
        std::iter::successors(Some(lower), |&bone| bones[bone].parent).take(3).any(|bone| bone == upper)
    };
    let related = (0..bones.len()).filter(|&bone| is_above(bone, nearest) || is_above(nearest, bone));
    let influences = related.map(|bone| {
        let reach = 1.5 * bones[bone].flesh[0].radii[0].min(bones[nearest].flesh[0].radii[0]);
        Influence {
            joint: bone as u32,
            weight: ease(reach, 0.0, distances[bone] - distances[nearest]) as f32,
        }
    });
    influences.filter(|influence| influence.weight > 0.0).collect()
}
