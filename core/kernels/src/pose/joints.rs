//! A pose, with sixteen joints to a row.

use fearless_simd::prelude::*;

use crate::dispatch::{Token, with_lanes};
use crate::simd::{Lanes, ROW, Row, Xyz, strided};

/// Where each part of a transform starts among its ten numbers, and where the last ends.
pub(super) const PARTS: [usize; 4] = [0, 3, 7, 10];

/// Sixteen joints: a row for each number of a [`Local`].
pub(super) type Block = [Row; 10];

/// A joint's transform in its parent's frame: `translation · rotation · scale`.
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Local {
    /// Along the parent's axes.
    pub translation: [f32; 3],
    /// As xyzw.
    pub rotation: [f32; 4],
    /// Along its own axes.
    pub scale: [f32; 3],
}

impl Local {
    /// Moves nothing.
    pub const IDENTITY: Self =
        Self { translation: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], scale: [1.0; 3] };
}

/// A transform for each joint, and any number of plain values, such as sliders.
#[derive(Debug, Clone)]
pub struct Pose {
    /// The lanes beyond the last joint are never read back.
    pub(super) blocks: Vec<Block>,
    pub(super) values: Vec<Row>,
    pub(super) joint_count: usize,
}

/// A number for each joint and each value of a [`Pose`].
#[derive(Debug, Clone)]
pub struct Weights {
    pub(super) joints: Vec<Row>,
    pub(super) values: Vec<Row>,
}

fn rows(numbers: &[f32]) -> Vec<Row> {
    let mut rows = vec![Row::default(); numbers.len().div_ceil(ROW)];
    bytemuck::cast_slice_mut(&mut rows)[..numbers.len()].copy_from_slice(numbers);
    rows
}

impl Weights {
    /// Packs them.
    pub fn new(joints: &[f32], values: &[f32]) -> Self {
        Self { joints: rows(joints), values: rows(values) }
    }

    /// That of one joint.
    pub fn of_joint(&self, joint: usize) -> f32 {
        self.joints[joint / ROW].0[joint % ROW]
    }
}

impl Pose {
    /// The rotations must have unit length.
    pub fn new(locals: &[Local], values: &[f32]) -> Self {
        let identity = bytemuck::cast::<_, [f32; 10]>(Local::IDENTITY).map(|number| Row([number; ROW]));
        let mut pose = Self {
            blocks: vec![identity; locals.len().div_ceil(ROW)],
            values: rows(values),
            joint_count: locals.len(),
        };
        locals.iter().enumerate().for_each(|(joint, local)| pose.set(joint, local));
        pose
    }

    /// One joint's transform.
    #[inline]
    pub fn get(&self, joint: usize) -> Local {
        let block = &self.blocks[joint / ROW];
        bytemuck::cast::<[f32; 10], _>(std::array::from_fn(|row| block[row].0[joint % ROW]))
    }

    /// Its rotation must have unit length.
    #[inline]
    pub fn set(&mut self, joint: usize, local: &Local) {
        let numbers = self.blocks[joint / ROW].iter_mut().zip(bytemuck::cast_ref::<_, [f32; 10]>(local));
        numbers.for_each(|(row, &number)| row.0[joint % ROW] = number);
    }

    /// The values, and some padding after them.
    pub fn values(&self) -> &[f32] {
        bytemuck::cast_slice(&self.values)
    }

    /// Takes the joints of a pose of the same size.
    pub fn copy_joints(&mut self, other: &Self) {
        self.blocks.copy_from_slice(&other.blocks);
    }

    /// Takes the values of a pose of the same size.
    pub fn copy_values(&mut self, other: &Self) {
        self.values.copy_from_slice(&other.values);
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.blocks[..]) + size_of_val(&self.values[..])
    }

    /// Takes a transform for every joint, and normalises the rotations. One that cannot be becomes NaN.
    pub fn load(&mut self, token: Token, locals: &[Local]) {
        assert_eq!(locals.len(), self.joint_count);
        with_lanes!(token, simd => load(simd, &mut self.blocks, locals));
    }

    /// Writes a transform for every joint.
    pub fn store(&self, token: Token, locals: &mut [Local]) {
        assert_eq!(locals.len(), self.joint_count);
        with_lanes!(token, simd => store(simd, &self.blocks, locals));
    }
}

/// One register of joints.
#[derive(Clone, Copy)]
pub(super) struct Joints<S: Lanes> {
    pub translation: Xyz<S>,
    pub rotation: [S::f32s; 4],
    pub scale: Xyz<S>,
}

/// The row and the first lane of each register that `count` lanes take.
#[inline(always)]
pub(super) fn registers<S: Lanes>(_: S, count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count.div_ceil(S::WIDTH)).map(|register| (register * S::WIDTH / ROW, register * S::WIDTH % ROW))
}

#[inline(always)]
pub(super) fn read<S: Lanes, const N: usize>(simd: S, rows: &[Row], lane: usize) -> [S::f32s; N] {
    let mut registers = [simd.splat(0.0); N];
    for (register, row) in registers.iter_mut().zip(&rows[..N]) {
        *register = simd.load(&row.0[lane..]);
    }
    registers
}

#[inline(always)]
pub(super) fn write<S: Lanes, const N: usize>(registers: [S::f32s; N], rows: &mut [Row], lane: usize) {
    for (register, row) in registers.iter().zip(&mut rows[..N]) {
        register.store_slice(&mut row.0[lane..][..S::WIDTH]);
    }
}

impl<S: Lanes> Joints<S> {
    #[inline(always)]
    pub fn read(simd: S, block: &Block, lane: usize) -> Self {
        let [x, y, z, i, j, k, w, sx, sy, sz] = read(simd, block, lane);
        Self { translation: [x, y, z], rotation: [i, j, k, w], scale: [sx, sy, sz] }
    }

    #[inline(always)]
    pub fn write(self, block: &mut Block, lane: usize) {
        let Self { translation: [x, y, z], rotation: [i, j, k, w], scale: [sx, sy, sz] } = self;
        write::<S, 10>([x, y, z, i, j, k, w, sx, sy, sz], block, lane);
    }
}

#[inline(always)]
pub(super) fn dot<S: Lanes>(a: [S::f32s; 4], b: [S::f32s; 4]) -> S::f32s {
    a[0].mul_add(b[0], a[1] * b[1]) + a[2].mul_add(b[2], a[3] * b[3])
}

#[inline(always)]
pub(super) fn times<S: Lanes, const N: usize>(mut numbers: [S::f32s; N], factor: S::f32s) -> [S::f32s; N] {
    for number in &mut numbers {
        *number *= factor;
    }
    numbers
}

#[inline(always)]
pub(super) fn unit<S: Lanes>(simd: S, rotation: [S::f32s; 4]) -> [S::f32s; 4] {
    times::<S, 4>(rotation, simd.inverse_sqrt(dot::<S>(rotation, rotation)))
}

/// The three quads that cover a [`Local`]. The last two overlap.
const QUADS: [usize; 3] = [0, 3, 6];

#[inline(always)]
fn load<S: Lanes>(simd: S, blocks: &mut [Block], locals: &[Local]) {
    for ((block, lane), some) in registers(simd, locals.len()).zip(locals.chunks(S::WIDTH)) {
        let numbers: &[[f32; 10]] = bytemuck::cast_slice(some);
        for line in 0..(S::WIDTH * size_of::<Local>()).div_ceil(size_of::<Row>()) {
            simd.prefetch_beyond(some.as_ptr().cast::<Row>().wrapping_add(line));
        }
        let joints = match numbers.get(..S::WIDTH) {
            Some(whole) => gather(
                simd,
                #[inline(always)]
                |index| &whole[index],
            ),
            None => gather(
                simd,
                #[inline(always)]
                |index| &numbers[index.min(numbers.len() - 1)],
            ),
        };
        joints.write(&mut blocks[block], lane);
    }
}

#[inline(always)]
fn gather<'a, S: Lanes>(simd: S, local: impl Fn(usize) -> &'a [f32; 10]) -> Joints<S> {
    let mut quads = [[simd.splat(0.0); 4]; 3];
    for (quad, first) in quads.iter_mut().zip(QUADS) {
        *quad = strided::gather(
            simd,
            #[inline(always)]
            |index| bytemuck::pod_read_unaligned(bytemuck::cast_slice(&local(index)[first..first + 4])),
        );
    }
    let [[x, y, z, _], rotation, [_, sx, sy, sz]] = quads;
    let square = dot::<S>(rotation, rotation);
    let is_usable = square.simd_gt(f32::MIN_POSITIVE) & square.simd_lt(f32::MAX);
    let rotation = times::<S, 4>(rotation, is_usable.select(simd.inverse_sqrt(square), simd.splat(f32::NAN)));
    Joints { translation: [x, y, z], rotation, scale: [sx, sy, sz] }
}

#[inline(always)]
fn store<S: Lanes>(simd: S, blocks: &[Block], locals: &mut [Local]) {
    for ((block, lane), some) in registers(simd, locals.len()).zip(locals.chunks_mut(S::WIDTH)) {
        let numbers: &mut [[f32; 10]] = bytemuck::cast_slice_mut(some);
        for first in QUADS {
            strided::scatter(
                simd,
                read(simd, &blocks[block][first..], lane),
                #[inline(always)]
                |index, quad| {
                    if let Some(local) = numbers.get_mut(index) {
                        quad.store_slice(&mut local[first..first + 4]);
                    }
                },
            );
        }
    }
}
