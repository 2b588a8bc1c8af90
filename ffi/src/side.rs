//! The sides of a face or a body.

/// One of MYO_SIDE_*. Names mark a side by its initial, as a word between underscores.
pub type myo_side = u32;
/// Towards +x.
pub const MYO_SIDE_LEFT: myo_side = 0;
/// Towards -x.
pub const MYO_SIDE_RIGHT: myo_side = 1;
/// Towards +y.
pub const MYO_SIDE_UP: myo_side = 2;
/// Towards -y.
pub const MYO_SIDE_DOWN: myo_side = 3;
/// Towards +z.
pub const MYO_SIDE_FRONT: myo_side = 4;
/// Towards -z.
pub const MYO_SIDE_BACK: myo_side = 5;
