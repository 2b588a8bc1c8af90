//! Matrices in the layouts that hosts use.

use myoform_core::math::{Affine, Mat3, Vec3};
use myoform_core::play::Palette;
use myoform_core::skin::dual_quaternion;
use myoform_kernels::pose::Layout;

use crate::args::{check_count, choose};
use crate::buffer::{Strided, myo_input, myo_output};
use crate::status::{Result, invalid};

/// One of MYO_LAYOUT_*: the order of the numbers in a buffer of matrices.
pub type myo_layout = u32;
/// 12 numbers, with the translation at 3, 7 and 11. With a stride, the 4x4 matrices of Blender and NumPy.
pub const MYO_LAYOUT_ROWS_3X4: myo_layout = 0;
/// 16 numbers, with the translation at 12, 13 and 14, as in Maya, Unreal, Unity, glTF and OpenGL.
pub const MYO_LAYOUT_COLUMNS_4X4: myo_layout = 1;
/// 8 numbers: the rotation and then the dual part, each x, y, z, w. Scale is left out. For output only.
pub const MYO_LAYOUT_DUAL_QUATERNION: myo_layout = 2;

fn width(layout: myo_layout) -> Result<usize> {
    choose(layout, &[12, 16, 8], "layout")
}

/// Fills all of `matrices`.
pub(crate) unsafe fn read(input: myo_input, layout: myo_layout, matrices: &mut [Affine]) -> Result<()> {
    if layout == MYO_LAYOUT_DUAL_QUATERNION {
        return Err(invalid("layout", "dual quaternions are for output only"));
    }
    check_count(input.count, matrices.len(), "matrices")?;
    // SAFETY: the caller promises `input.count` readable matrices, and the array is only read, within this call.
    let Some(array) = (unsafe { input.check(width(layout)?, "matrices") })? else { return Ok(()) };
    for (index, matrix) in matrices.iter_mut().enumerate() {
        let [a, b, c, x, d, e, f, y, g, h, i, z] = if layout == MYO_LAYOUT_ROWS_3X4 {
            array.read(index)
        } else {
            let [a, d, g, _, b, e, h, _, c, f, i, _, x, y, z, _] = array.read(index);
            [a, b, c, x, d, e, f, y, g, h, i, z]
        };
        *matrix = Affine { linear: Mat3::new(a, b, c, d, e, f, g, h, i), translation: Vec3::new(x, y, z) };
    }
    Ok(())
}

/// A checked output of matrices.
#[derive(Clone, Copy)]
pub(crate) struct Matrices(Strided, myo_layout);

impl Matrices {
    /// `None` if the output is absent. The result must not outlive the call.
    #[inline(always)]
    pub unsafe fn new(
        output: myo_output,
        layout: myo_layout,
        count: usize,
        name: &str,
    ) -> Result<Option<Self>> {
        // SAFETY: the caller promises `output.count` writable matrices for as long as the result lives.
        let array = unsafe { output.check(width(layout)?, name) }?;
        array.map(|array| check_count(array.count, count, name).map(|()| Self(array, layout))).transpose()
    }

    /// Floats go straight from the kernel to the host. The palette must have as many matrices as this.
    pub fn write_palette(self, palette: &Palette) {
        // SAFETY: the kernel writes the elements alone, and no other output is written meanwhile.
        match (unsafe { self.0.floats() }, self.1) {
            (Some((output, stride)), MYO_LAYOUT_ROWS_3X4) => palette.write(output, stride, Layout::Rows),
            (Some((output, stride)), MYO_LAYOUT_COLUMNS_4X4) => {
                palette.write(output, stride, Layout::Columns)
            }
            _ => self.write(palette.matrices()),
        }
    }

    pub fn write(self, matrices: impl Iterator<Item = Affine>) {
        let Self(array, layout) = self;
        for (index, matrix) in matrices.enumerate() {
            let [x, y, z] = matrix.to_rows();
            match layout {
                MYO_LAYOUT_ROWS_3X4 => {
                    array.write::<12>(index, std::array::from_fn(|at| [x, y, z][at / 4][at % 4]))
                }
                MYO_LAYOUT_COLUMNS_4X4 => {
                    let rows = [x, y, z, [0.0, 0.0, 0.0, 1.0]];
                    array.write::<16>(index, std::array::from_fn(|at| rows[at % 4][at / 4]));
                }
                _ => {
                    let parts = dual_quaternion(&matrix);
                    array.write::<8>(index, std::array::from_fn(|at| parts[at / 4][at % 4]));
                }
            }
        }
    }
}
