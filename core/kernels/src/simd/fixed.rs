//! 24-bit fixed point. Large meshes are limited by memory bandwidth rather than arithmetic, and where the numbers
//! of an array have one scale, three bytes of fixed point are as exact as a four-byte float.

use super::ROW;

/// Sixteen signed integers, little-endian.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct FixedRow([[u8; 3]; ROW]);

impl FixedRow {
    /// The largest magnitude.
    pub const LIMIT: i32 = (1 << 23) - 1;
    /// What loading multiplies each integer by: it leaves the three bytes at the top of the lane.
    pub const GAIN: f32 = 256.0;

    /// Each integer must lie between `-LIMIT - 1` and `LIMIT`.
    pub fn new(integers: [i32; ROW]) -> Self {
        Self(integers.map(|integer| {
            let [low, middle, high, _] = integer.to_le_bytes();
            [low, middle, high]
        }))
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> f32 {
        let [low, middle, high] = self.0[lane];
        i32::from_le_bytes([0, low, middle, high]) as f32
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8; 3 * ROW] {
        bytemuck::cast_ref(self)
    }
}

/// Byte indices that spread three-byte integers over lanes, from byte `first` on. Each lane's lowest index
/// is 255, which is out of range or in the padding, and gives zero.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) const fn spread<const BYTES: usize>(first: u8) -> [u8; BYTES] {
    let mut indices = [u8::MAX; BYTES];
    let mut byte = 0;
    while byte < BYTES {
        if byte % 4 > 0 {
            indices[byte] = first + (byte / 4 * 3 + byte % 4 - 1) as u8;
        }
        byte += 1;
    }
    indices
}
