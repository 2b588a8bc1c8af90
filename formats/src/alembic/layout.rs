//! The codes and sizes of the Alembic format, which the reader and the writer share.

/// The types of the numbers and text in a property, by their codes.
pub(crate) mod element {
    pub const I8: u32 = 2;
    pub const U32: u32 = 5;
    pub const I32: u32 = 6;
    pub const F32: u32 = 10;
    pub const F64: u32 = 11;
    pub const STRING: u32 = 12;
}

/// The fields of the word that starts a property's header.
pub(super) mod header {
    pub const COMPOUND: u32 = 0;
    pub const SCALAR: u32 = 1;
    pub const ARRAY: u32 = 2;
    /// The integers that follow are 1 byte wide, shifted left by this field.
    pub const WIDTH_SHIFT: u32 = 2;
    pub const ELEMENT_SHIFT: u32 = 4;
    pub const HAS_TIME_SAMPLING: u32 = 1 << 8;
    pub const HAS_CHANGED_RANGE: u32 = 1 << 9;
    pub const HOMOGENEOUS: u32 = 1 << 10;
    pub const CONSTANT: u32 = 1 << 11;
    pub const EXTENT_SHIFT: u32 = 12;
    pub const METADATA_SHIFT: u32 = 20;
}

/// In the place of an index into the archive's table of metadata: the text follows.
pub(super) const INLINE_METADATA: u8 = 255;
/// Before the values of each sample.
pub(super) const DIGEST_BYTES: usize = 16;
/// After the headers of an object's children.
pub(super) const HASH_BYTES: usize = 32;
