//! The keys of a clip. Each is a whole pose, so sampling reads two runs of memory and keeps no state. Rows that never
//! change are stored once.

use fearless_simd::prelude::*;

use super::joints::{Joints, PARTS, Pose, read, unit};
use crate::simd::{Lanes, ROW, Row};

/// Poses of one size, packed.
#[derive(Debug, Clone)]
pub struct Keys {
    /// The constant rows, and then the others key by key.
    rows: Vec<Row>,
    /// For each block, its translations, rotations and scales.
    joints: Vec<[Track; 3]>,
    values: Vec<Track>,
}

/// Where some rows are in the first key, and how many rows later in each next one: 0 if they are constant.
#[derive(Debug, Clone, Copy)]
struct Track {
    first: u32,
    stride: u32,
}

/// The rows of each track of a pose.
fn tracks(pose: &Pose) -> impl Iterator<Item = &[Row]> {
    let parts = pose.blocks.iter().flat_map(|block| PARTS.windows(2).map(|part| &block[part[0]..part[1]]));
    parts.chain(pose.values.chunks(1))
}

impl Keys {
    /// There must be at least one pose, and fewer than 2³² rows.
    pub fn new(mut poses: Vec<Pose>) -> Self {
        (1..poses.len()).for_each(|key| {
            let [before, pose] = poses.get_disjoint_mut([key - 1, key]).expect("the keys differ");
            take_short_way(before, pose);
        });
        let mut varies = vec![false; tracks(&poses[0]).count()];
        for pose in &poses[1..] {
            for ((varies, own), first) in varies.iter_mut().zip(tracks(pose)).zip(tracks(&poses[0])) {
                *varies |= own.iter().zip(first).any(|(own, first)| own.0 != first.0);
            }
        }
        let those = |pose, wanted: bool| {
            tracks(pose).zip(&varies).filter(move |pair| *pair.1 == wanted).flat_map(|pair| pair.0)
        };
        let mut rows: Vec<Row> = those(&poses[0], false).copied().collect();
        let (mut next, stride) = ([0, rows.len() as u32], those(&poses[0], true).count());
        rows.reserve_exact(stride * poses.len());
        rows.extend(poses.iter().flat_map(|pose| those(pose, true)));
        let places = tracks(&poses[0]).zip(&varies).map(|(own, &varies)| {
            let first = next[usize::from(varies)];
            next[usize::from(varies)] += own.len() as u32;
            Track { first, stride: if varies { stride as u32 } else { 0 } }
        });
        let mut joints: Vec<_> = places.collect();
        let values = joints.split_off(3 * poses[0].blocks.len());
        Self { rows, joints: joints.as_chunks().0.to_vec(), values }
    }

    /// The memory that they hold.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..]) + size_of_val(&self.joints[..]) + size_of_val(&self.values[..])
    }

    #[inline(always)]
    fn between<S: Lanes, const N: usize>(
        &self,
        simd: S,
        track: Track,
        lane: usize,
        moment: Moment,
    ) -> [S::f32s; N] {
        let rows = |key: usize| &self.rows[track.first as usize + key * track.stride as usize..];
        let mut numbers: [_; N] = read(simd, rows(moment.keys[0]), lane);
        if track.stride > 0 {
            let to: [_; N] = read(simd, rows(moment.keys[1]), lane);
            for (number, to) in numbers.iter_mut().zip(to) {
                *number = (to - *number).mul_add(moment.fraction, *number);
            }
        }
        numbers
    }

    #[inline(always)]
    pub(super) fn joints<S: Lanes>(&self, simd: S, block: usize, lane: usize, moment: Moment) -> Joints<S> {
        let [translation, rotation, scale] = self.joints[block];
        Joints {
            translation: self.between(simd, translation, lane, moment),
            rotation: unit(simd, self.between(simd, rotation, lane, moment)),
            scale: self.between(simd, scale, lane, moment),
        }
    }

    #[inline(always)]
    pub(super) fn values<S: Lanes>(&self, simd: S, row: usize, lane: usize, moment: Moment) -> S::f32s {
        self.between::<S, 1>(simd, self.values[row], lane, moment)[0]
    }
}

/// A time, as two keys and the fraction of the way from the first to the second.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    /// They may be one key.
    pub keys: [usize; 2],
    /// From 0 to 1.
    pub fraction: f32,
}

/// Negates the quaternions that point away from those of the key before, so that sampling need not.
fn take_short_way(before: &Pose, pose: &mut Pose) {
    for (before, block) in before.blocks.iter().zip(&mut pose.blocks) {
        let (before, rows) = (&before[PARTS[1]..PARTS[2]], &mut block[PARTS[1]..PARTS[2]]);
        for lane in 0..ROW {
            if before.iter().zip(&*rows).map(|(a, b)| a.0[lane] * b.0[lane]).sum::<f32>() < 0.0 {
                rows.iter_mut().for_each(|row| row.0[lane] = -row.0[lane]);
            }
        }
    }
}
