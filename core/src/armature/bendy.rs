//! Divides the weight of a bendy bone between the two joints nearest to a vertex.
//!
//! A bone of `n` segments has `n + 1` joints. A vertex at position `s` along it, from 0 to `n`, gives the fraction
//! `s - floor(s)` of its weight to joint `floor(s) + 1` and the rest to joint `floor(s)`. On a straight bone,
//! `s = n * clamp((p - head) · (tail - head) / |tail - head|², 0, 1)`. This is what Blender's Python API reports as
//! `PoseBone.bbone_segment_index`.

use crate::error::{Error, Result};
use crate::math::{Vec3, widen};
use crate::skin::{Influence, Weights};

/// A bone that is cut into segments, with a joint at each end of each segment.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BendyBone {
    /// The joint at its head, which has the whole bone's weights. The others follow it in the skin's list.
    pub first_joint: usize,
    /// At least 1.
    pub segment_count: usize,
    /// Where it starts in the bind pose, in the armature's space.
    pub head: Vec3,
    /// Where it ends.
    pub tail: Vec3,
    /// Whether the host [locates](Locate) points along it. Otherwise they are projected onto its axis.
    pub is_curved: bool,
}

/// The host's mapping for curved bones. Given a bendy bone's index and points in the armature's space, it writes each
/// point's position along the bone, from 0 to the number of segments.
pub type Locate<'a> = &'a dyn Fn(usize, &[[f32; 3]], &mut [f64]);

/// Weights in which each bendy bone is still whole.
#[derive(Debug, Clone)]
pub(super) struct BoneWeights {
    weights: Weights,
    bones: Vec<BendyBone>,
    /// For each joint, the bendy bone that starts at it.
    bone_of_joint: Vec<Option<usize>>,
}

impl BoneWeights {
    pub fn new(weights: &Weights, joint_count: usize, bones: &[BendyBone]) -> Result<Self> {
        weights.check(joint_count)?;
        let mut bone_of_joint = vec![None; joint_count];
        for (index, bone) in bones.iter().enumerate() {
            let fault = |cause: &str| Err(Error::new(format!("bendy bone {index}"), cause));
            if bone.segment_count == 0 || bone.first_joint.saturating_add(bone.segment_count) >= joint_count {
                return fault("it needs a segment, and the skin needs a joint at each end of each segment");
            }
            if !(bone.tail - bone.head).norm_squared().is_normal() {
                return fault("its head and its tail must be finite, and differ");
            }
            if bone_of_joint[bone.first_joint].replace(index).is_some() {
                return fault("another starts at the same joint");
            }
        }
        Ok(Self { weights: weights.clone(), bones: bones.into(), bone_of_joint })
    }

    /// The vertices that some bendy bone influences, ascending.
    pub fn bendy_vertices(&self) -> Vec<usize> {
        let is_bendy = |&vertex: &usize| self.of(vertex).iter().any(|each| self.bone_of(each).is_some());
        (0..self.weights.vertex_count()).filter(is_bendy).collect()
    }

    /// The joints' weights for `vertices`, which are at `points` in the armature's space.
    pub fn split(&self, vertices: &[usize], points: &[[f32; 3]], locate: Option<Locate>) -> Result<Weights> {
        // The points are gathered by bone, so that the host is called once for each.
        let mut gathered = vec![Vec::new(); self.bones.len()];
        for (&vertex, &point) in vertices.iter().zip(points) {
            self.of(vertex)
                .iter()
                .filter_map(|each| self.bone_of(each))
                .for_each(|bone| gathered[bone].push(point));
        }
        let located = gathered.iter().enumerate().map(|(bone, points)| self.positions(bone, points, locate));
        let mut positions = located.map(|each| each.map(Vec::into_iter)).collect::<Result<Vec<_>>>()?;

        let mut split = Weights::default();
        for &vertex in vertices {
            for influence in self.of(vertex) {
                // An ordinary bone counts as a bendy one with the vertex at its head.
                let position = self.bone_of(influence).and_then(|bone| positions[bone].next()).unwrap_or(0.0);
                for (step, fraction) in [(0, 1.0 - position.fract()), (1, position.fract())] {
                    if fraction > 0.0 {
                        let weight = (f64::from(influence.weight) * fraction) as f32;
                        split
                            .influences
                            .push(Influence { joint: influence.joint + position as u32 + step, weight });
                    }
                }
            }
            split.ends.push(split.influences.len());
            split.dqs_shares.extend(self.weights.dqs_shares.get(vertex));
        }
        Ok(split)
    }

    fn positions(&self, index: usize, points: &[[f32; 3]], locate: Option<Locate>) -> Result<Vec<f64>> {
        let BendyBone { segment_count, head, tail, is_curved, .. } = self.bones[index];
        let (end, axis) = (segment_count as f64, (tail - head) / (tail - head).norm_squared());
        let fault = |cause: &str| Error::new(format!("bendy bone {index}"), cause);
        let mut positions = vec![f64::NAN; points.len()];
        if !is_curved {
            for (position, point) in positions.iter_mut().zip(points) {
                *position = end * (widen(point) - head).dot(&axis).clamp(0.0, 1.0);
            }
        } else if !points.is_empty() {
            locate.ok_or_else(|| fault("it is curved, so it needs a function that locates points"))?(
                index,
                points,
                &mut positions,
            );
        }
        if !positions.iter().all(|position| (0.0..=end).contains(position)) {
            return Err(fault("a point's position along it is not from 0 to its number of segments"));
        }
        Ok(positions)
    }

    fn of(&self, vertex: usize) -> &[Influence] {
        let Weights { ends, influences, .. } = &self.weights;
        &influences[vertex.checked_sub(1).map_or(0, |before| ends[before])..ends[vertex]]
    }

    fn bone_of(&self, influence: &Influence) -> Option<usize> {
        self.bone_of_joint[influence.joint as usize]
    }
}
