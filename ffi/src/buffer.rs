//! The host's strided arrays of floats or doubles.

use std::ffi::c_void;

use myoform_kernels::Array;

use crate::args::{check_array, check_count, choose};
use crate::status::{Result, invalid};
use crate::tagged::AnyBits;

/// MYO_FLOAT or MYO_DOUBLE.
pub type myo_scalar = usize;
/// Single precision.
pub const MYO_FLOAT: myo_scalar = 0;
/// Double precision.
pub const MYO_DOUBLE: myo_scalar = 1;

/// Elements of consecutive numbers, such as points, for the library to read. One that is zeroed is absent.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_input {
    /// The first number, aligned as its type.
    pub data: *const c_void,
    /// The number of elements.
    pub count: usize,
    /// Bytes from one element to the next; 0 if they are packed. Maya's points are MYO_DOUBLE at 32.
    pub stride: usize,
    /// The type of the numbers.
    pub scalar: myo_scalar,
}

/// As myo_input, for the library to write. Bytes between the elements are left alone.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_output {
    /// The first number, aligned as its type.
    pub data: *mut c_void,
    /// The number of elements.
    pub count: usize,
    /// Bytes from one element to the next; 0 if they are packed.
    pub stride: usize,
    /// The type of the numbers.
    pub scalar: myo_scalar,
}

impl AnyBits for myo_input {}
impl AnyBits for myo_output {}

/// A checked array. It is used through raw pointers, so it may share memory with others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Strided {
    start: *mut u8,
    pub count: usize,
    stride: usize,
    /// In bytes.
    element: usize,
    is_double: bool,
}

impl myo_input {
    /// For elements of `width` numbers. The result must not be written, nor outlive the call.
    pub(crate) unsafe fn check(self, width: usize, name: &str) -> Result<Option<Strided>> {
        let Self { data, count, stride, scalar } = self;
        // SAFETY: the caller promises readable elements and never writes the result, so the cast to `*mut` is
        // harmless.
        unsafe { myo_output { data: data.cast_mut(), count, stride, scalar }.check(width, name) }
    }

    pub(crate) unsafe fn to_points(self, name: &str) -> Result<Vec<[f32; 3]>> {
        // SAFETY: the caller promises `count` readable elements, and the checked array is used only within this call.
        Ok(unsafe { self.check(3, name) }?.map_or(Vec::new(), Strided::to_points))
    }

    pub(crate) unsafe fn read_points(self, points: &mut [[f32; 3]], name: &str) -> Result<()> {
        check_count(self.count, points.len(), name)?;
        // SAFETY: the caller promises `count` readable elements, which are copied into `points` before this returns.
        let Some(input) = unsafe { self.check(3, name) }? else { return Ok(()) };
        match input.packed_xyz() {
            // SAFETY: `check` verified its alignment and size, and `points` is our own memory, so they do not
            // overlap.
            Some(packed) => points.copy_from_slice(unsafe { &*packed }),
            None => (0..).zip(points).for_each(|(index, point)| *point = input.read(index).map(|x| x as f32)),
        }
        Ok(())
    }
}

impl myo_output {
    /// For elements of `width` numbers; `None` if it is absent. The result must not outlive the call.
    #[inline(always)]
    pub(crate) unsafe fn check(self, width: usize, name: &str) -> Result<Option<Strided>> {
        let Self { data, count, stride, scalar } = self;
        if data.is_null() && count == 0 {
            return Ok(None);
        }
        let number = choose(scalar as u64, &[4, 8], "scalar").map_err(|failure| failure.within(name))?;
        let (element, is_double) = (width * number, scalar == MYO_DOUBLE);
        let stride = if stride == 0 { element } else { stride };
        if stride < element || stride & (number - 1) != 0 {
            let cause =
                format_args!("its stride is {stride}, but must be a multiple of {number} from {element} up");
            return Err(invalid(name, cause));
        }
        match is_double {
            true => check_array(data.cast::<f64>(), count, stride, name)?,
            false => check_array(data.cast::<f32>(), count, stride, name)?,
        }
        Ok(Some(Strided { start: data.cast(), count, stride, element, is_double }))
    }

    pub(crate) unsafe fn write_points(self, points: &[[f32; 3]], name: &str) -> Result<()> {
        check_count(self.count, points.len(), name)?;
        // SAFETY: the caller promises `count` writable elements, which are all written before this returns.
        let Some(output) = unsafe { self.check(3, name) }? else { return Ok(()) };
        match output.packed_xyz() {
            // SAFETY: `check` verified its alignment and size, and nothing else borrows the host's array during the
            // copy.
            Some(packed) => unsafe { &mut *packed }.copy_from_slice(points),
            None => (0..).zip(points).for_each(|(index, point)| output.write(index, point.map(f64::from))),
        }
        Ok(())
    }
}

impl Strided {
    fn at<const N: usize>(&self, index: usize) -> *mut u8 {
        assert!(index < self.count && N * if self.is_double { 8 } else { 4 } <= self.element);
        self.start.wrapping_add(index * self.stride)
    }

    #[inline]
    pub fn read<const N: usize>(&self, index: usize) -> [f64; N] {
        let at = self.at::<N>(index);
        // SAFETY: `at` is a checked, aligned element of at least `N` numbers.
        unsafe {
            if self.is_double {
                at.cast::<[f64; N]>().read()
            } else {
                at.cast::<[f32; N]>().read().map(f64::from)
            }
        }
    }

    #[inline]
    pub fn write<const N: usize>(&self, index: usize, numbers: [f64; N]) {
        let at = self.at::<N>(index);
        // SAFETY: `at` is a checked, aligned element of at least `N` numbers, of an output.
        unsafe {
            match self.is_double {
                true => at.cast::<[f64; N]>().write(numbers),
                false => at.cast::<[f32; N]>().write(numbers.map(|number| number as f32)),
            }
        }
    }

    /// Writes elements of one number each, from the first on. Packed floats get a loop that can be vectorised.
    pub fn write_all<T: Copy + Into<f64>>(&self, numbers: &[T]) {
        assert!(numbers.len() <= self.count);
        if self.is_double || self.stride != size_of::<f32>() {
            return numbers
                .iter()
                .enumerate()
                .for_each(|(index, &number)| self.write(index, [number.into()]));
        }
        for (index, &number) in numbers.iter().enumerate() {
            // SAFETY: the array holds packed floats, and the assertion keeps `index` inside it.
            unsafe { self.start.cast::<f32>().add(index).write(number.into() as f32) };
        }
    }

    /// For the kernels, whose elements are three numbers.
    pub fn array(&self) -> Array {
        assert!(self.element == 3 * if self.is_double { 8 } else { 4 });
        Array::new(self.start, self.count, self.stride, self.is_double)
    }

    /// For an output of floats, all that it spans and its stride in numbers. The caller must write only the elements,
    /// and nothing else may use the span meanwhile.
    pub unsafe fn floats<'a>(&self) -> Option<(&'a mut [f32], usize)> {
        let bytes = self.count.checked_sub(1).filter(|_| !self.is_double)? * self.stride + self.element;
        // SAFETY: the array is checked and aligned, and the span ends with its last element.
        Some((unsafe { std::slice::from_raw_parts_mut(self.start.cast(), bytes / 4) }, self.stride / 4))
    }

    /// The array itself, if it is packed floats.
    pub fn packed_xyz(&self) -> Option<*mut [[f32; 3]]> {
        let is_packed =
            !self.is_double && self.stride == size_of::<[f32; 3]>() && self.element == self.stride;
        is_packed.then(|| std::ptr::slice_from_raw_parts_mut(self.start.cast(), self.count))
    }

    /// Whether the two may share a byte. Fields of one array of structs do not.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (low, high) = if self.start <= other.start { (self, other) } else { (other, self) };
        let gap = high.start.addr() - low.start.addr();
        if low.count == 0 || high.count == 0 || gap >= (low.count - 1) * low.stride + low.element {
            return false;
        }
        let offset = gap % low.stride;
        low.stride != high.stride || offset < low.element || offset + high.element > low.stride
    }

    /// Copies the points into a new vector, so it is not for work that is done every frame.
    pub fn to_points(self) -> Vec<[f32; 3]> {
        (0..self.count).map(|index| self.read(index).map(|number| number as f32)).collect()
    }
}
