//! Evaluates checked clips, with step, linear (slerp for rotations) or cubic Hermite interpolation.

use super::{Channel, Clip, Interpolation, Property, Target, Times};
use crate::math::{Affine, Quat, Vec3, quat_from_xyzw};
use crate::skeleton::{Matrix, Rotation, Transform};

/// A time within this fraction of a frame counts as on that frame, because `n · step / step` need not round to `n`.
const ON_FRAME: f64 = 1e-9;

/// The values that a clip sets.
pub(crate) struct Animated<'a> {
    pub nodes: &'a mut [Transform],
    pub sliders: &'a mut [f64],
    pub shape_weights: &'a mut [Vec<f64>],
}

/// A time, as a key and the fraction of the way from it to the next.
#[derive(Clone, Copy)]
struct Moment {
    key: usize,
    /// It is 0 on a key and outside the keys' range, and then the next key is not read.
    fraction: f64,
    seconds_to_next: f64,
}

impl Clip {
    /// Sets those of its targets that are `wanted`. It must have been checked against a pose with the same parts.
    pub(crate) fn apply(&self, time: f64, pose: &mut Animated, wanted: impl Fn(Target) -> bool) {
        for channel in self.channels.iter().filter(|channel| wanted(channel.target)) {
            channel.apply(self.locate(&channel.times, time), pose);
        }
    }

    fn locate(&self, times: &Times, time: f64) -> Moment {
        let on_key = |key| Moment { key, fraction: 0.0, seconds_to_next: 0.0 };
        match times {
            Times::Frames(count) => {
                let seconds_to_next = self.seconds_per_frame();
                let frame = ((time - self.start) / seconds_to_next).clamp(0.0, (count - 1) as f64);
                if (frame - frame.round()).abs() < ON_FRAME {
                    return on_key(frame.round() as usize);
                }
                Moment { key: frame as usize, fraction: frame.fract(), seconds_to_next }
            }
            Times::Listed(times) => {
                // Files store times in single precision, so a step at 0.1 s would otherwise come a frame late.
                let next = times.partition_point(|&key| key <= time || key as f32 == time as f32);
                let key = next.saturating_sub(1);
                if next == times.len() || time <= times[key] {
                    return on_key(key);
                }
                let seconds_to_next = times[next] - times[key];
                Moment { key, fraction: (time - times[key]) / seconds_to_next, seconds_to_next }
            }
        }
    }
}

impl Channel {
    fn apply(&self, moment: Moment, pose: &mut Animated) {
        let vector = |moment| Vec3::from_fn(|axis, _| self.number(moment, axis));
        let quaternion = |moment| quat_from_xyzw(std::array::from_fn(|index| self.number(moment, index)));
        let along_arc = self.interpolation == Interpolation::Linear && moment.fraction > 0.0;
        let [from, to] = [moment.key, moment.key + 1].map(|key| Moment { key, fraction: 0.0, ..moment });
        let slerp = |from: Quat, to: Quat| from.try_slerp(&to, moment.fraction, 1e-12).unwrap_or(from);
        match self.target {
            Target::Translation(node) => pose.nodes[node].translation = vector(moment),
            Target::Scale(node) => pose.nodes[node].scale = vector(moment),
            Target::Quaternion(node) if along_arc => {
                pose.nodes[node].rotation.set(slerp(quaternion(from), quaternion(to)));
            }
            Target::Quaternion(node) => pose.nodes[node].rotation.set(quaternion(moment)),
            Target::Angles(node) => {
                let rotation = &mut pose.nodes[node].rotation;
                let Rotation::Euler { order, .. } = *rotation else { return };
                let at = |moment| Rotation::Euler { angles: vector(moment), order };
                *rotation = at(if along_arc { from } else { moment });
                if along_arc {
                    rotation.set(slerp(rotation.quaternion(), at(to).quaternion()));
                }
            }
            Target::Component { node, property, axis } => {
                let transform = &mut pose.nodes[node];
                let vector = match (property, &mut transform.rotation) {
                    (Property::Translation, _) => &mut transform.translation,
                    (Property::Scale, _) => &mut transform.scale,
                    (Property::Angles, Rotation::Euler { angles, .. }) => angles,
                    (Property::Angles, Rotation::Quaternion(_)) => return,
                };
                vector[axis] = self.number(moment, 0);
            }
            Target::Shapes { mesh, first, count } => {
                for (index, weight) in pose.shape_weights[mesh][first..][..count].iter_mut().enumerate() {
                    *weight = self.number(moment, index);
                }
            }
            Target::Matrix(node) => {
                let row = |row: usize| std::array::from_fn(|column| self.number(moment, 4 * row + column));
                pose.nodes[node].matrix = Some(Matrix::Local(Affine::from_rows([0, 1, 2].map(row))));
            }
            Target::Slider(slider) => pose.sliders[slider] = self.number(moment, 0),
        }
    }

    /// Number `index` of the target, interpolated by itself.
    fn number(&self, Moment { key, fraction: s, seconds_to_next }: Moment, index: usize) -> f64 {
        let group = |group: usize| f64::from(self.values[group * self.target.width() + index]);
        match self.interpolation {
            Interpolation::Linear if s > 0.0 => group(key) + s * (group(key + 1) - group(key)),
            Interpolation::Step | Interpolation::Linear => group(key),
            Interpolation::Cubic if s > 0.0 => {
                let [from, leaving, arriving, to] = [1, 2, 3, 4].map(|offset| group(3 * key + offset));
                let slopes = (1.0 - s) * leaving - s * arriving;
                from + s * s * (3.0 - 2.0 * s) * (to - from) + s * (1.0 - s) * seconds_to_next * slopes
            }
            Interpolation::Cubic => group(3 * key + 1),
        }
    }
}
