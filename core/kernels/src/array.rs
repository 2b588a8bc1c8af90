//! Three numbers for each vertex, at any stride, as floats or doubles.

#![expect(unsafe_code, reason = "interleaved arrays share their memory, which slices cannot")]

const PACKED: usize = size_of::<[f32; 3]>();

/// Where an array lies. It owns nothing: a [`Buffer`](crate::Buffer) vouches for the memory.
#[derive(Debug, Clone, Copy)]
pub struct Array {
    pub(crate) start: *mut u8,
    pub(crate) len: usize,
    pub(crate) stride: usize,
    pub(crate) is_double: bool,
    /// Whether another element follows the last, so that a load of four numbers stays inside the memory.
    pub(crate) continues: bool,
}

impl Array {
    /// `len` elements, `stride` bytes apart.
    pub fn new(start: *mut u8, len: usize, stride: usize, is_double: bool) -> Self {
        Self { start, len, stride, is_double, continues: false }
    }

    pub(crate) fn packed(values: *const [[f32; 3]]) -> Self {
        Self::new(values.cast_mut().cast(), values.len(), PACKED, false)
    }

    #[inline(always)]
    pub(crate) fn is_packed(&self) -> bool {
        self.stride == PACKED
    }

    /// Whether every element can be loaded a register at a time.
    pub(crate) fn is_loadable(&self) -> bool {
        self.is_packed() || self.continues
    }

    pub(crate) fn split_at(self, count: usize) -> (Self, Self) {
        assert!(count <= self.len);
        let rest =
            Self { start: self.start.wrapping_add(count * self.stride), len: self.len - count, ..self };
        (Self { len: count, continues: self.continues || rest.len > 0, ..self }, rest)
    }

    /// # Safety
    /// The array must be readable.
    pub(crate) unsafe fn read(&self, index: usize) -> [f32; 3] {
        assert!(index < self.len);
        // SAFETY: the element is inside the array, and has three numbers of this type.
        unsafe {
            let at = self.start.add(index * self.stride);
            if self.is_double {
                at.cast::<[f64; 3]>().read().map(|x| x as f32)
            } else {
                at.cast::<[f32; 3]>().read()
            }
        }
    }

    /// # Safety
    /// The array must be writable.
    pub(crate) unsafe fn write(&self, index: usize, xyz: [f32; 3]) {
        assert!(index < self.len);
        // SAFETY: the element is inside the array, and has three numbers of this type.
        unsafe {
            let at = self.start.add(index * self.stride);
            if self.is_double {
                at.cast::<[f64; 3]>().write(xyz.map(f64::from))
            } else {
                at.cast::<[f32; 3]>().write(xyz)
            }
        }
    }
}
