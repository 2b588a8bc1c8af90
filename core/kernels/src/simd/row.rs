//! The sizes that packed data is laid out in.

/// The number of lanes in the widest register.
pub(crate) const ROW: usize = 16;
/// The number of vertices that are packed, and deformed, together.
pub const BLOCK: usize = 2 * ROW;

/// Sixteen numbers on a cache line of their own.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Row(pub [f32; ROW]);
