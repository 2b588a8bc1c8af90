//! Structs that start with their own size, so that a host and a library of different ages agree.

use crate::args::check_array;
use crate::status::{Result, guard, invalid, myo_status};

/// Far above any struct, and below most uninitialised values.
const LARGEST_SIZE: usize = 4096;

/// # Safety
/// The struct must be `repr(C)`, start with `struct_size`, have no padding and be valid with any bytes.
pub(crate) unsafe trait Tagged: Copy + Default {}

fn check_size(size: usize, name: &str) -> Result<usize> {
    if size == 0 || size > LARGEST_SIZE || !size.is_multiple_of(size_of::<usize>()) {
        return Err(invalid(name, format_args!("its struct_size is {size}; start it with its myo_*_init")));
    }
    Ok(size)
}

unsafe fn size_at<T: Tagged>(start: *const T, name: &str) -> Result<usize> {
    if start.is_null() {
        return Err(invalid(name, "is null"));
    }
    check_array(start, 1, size_of::<usize>(), name)?;
    // SAFETY: the struct starts with its size.
    check_size(unsafe { start.cast::<usize>().read() }, name)
}

/// Fields that the host's version lacks get their defaults.
pub(crate) unsafe fn read<T: Tagged>(start: *const T, name: &str) -> Result<T> {
    let mut value = T::default();
    // SAFETY: the host vouches for `size` bytes, and any bytes make a valid `T`.
    let unknown = unsafe {
        let bytes = std::slice::from_raw_parts(start.cast::<u8>(), size_at(start, name)?);
        let (known, unknown) = bytes.split_at(bytes.len().min(size_of::<T>()));
        (&raw mut value).cast::<u8>().copy_from_nonoverlapping(known.as_ptr(), known.len());
        unknown
    };
    // Our initialiser leaves fields that it does not know at zero, so anything else asks for something.
    if unknown.iter().any(|&byte| byte != 0) {
        return Err(invalid(name, "it sets fields that this version of the library does not have"));
    }
    Ok(value)
}

/// The defaults if `start` is null.
pub(crate) unsafe fn read_optional<T: Tagged>(start: *const T, name: &str) -> Result<T> {
    // SAFETY: as the caller's.
    if start.is_null() { Ok(T::default()) } else { unsafe { read(start, name) } }
}

/// An array, whose stride is the host's size of the struct.
#[derive(Clone, Copy)]
pub(crate) struct List<T> {
    start: *const T,
    stride: usize,
    pub count: usize,
    name: &'static str,
}

// SAFETY: it is only read, and the host leaves it alone during the call.
unsafe impl<T> Sync for List<T> {}

impl<T: Tagged> List<T> {
    /// The list must not outlive the call.
    pub unsafe fn new(start: *const T, count: usize, name: &'static str) -> Result<Self> {
        if count == 0 {
            return Ok(Self { start, stride: 0, count, name });
        }
        // SAFETY: there is a first element.
        let stride = unsafe { size_at(start, name) }?;
        check_array(start, count, stride, name)?;
        Ok(Self { start, stride, count, name })
    }

    /// Converts one element, which errors then name.
    pub fn convert<U>(&self, index: usize, convert: impl FnOnce(T) -> Result<U>) -> Result<U> {
        assert!(index < self.count);
        // SAFETY: the element is inside the array that `new` was promised.
        let element = unsafe {
            let start = self.start.byte_add(index * self.stride);
            match start.cast::<usize>().read() == self.stride {
                true => read(start, "struct"),
                false => Err(invalid("struct_size", "differs from that of the first element")),
            }
        };
        element.and_then(convert).map_err(|failure| failure.within(format_args!("{}[{index}]", self.name)))
    }

    pub fn map<U>(self, convert: impl Fn(T) -> Result<U>) -> impl Iterator<Item = Result<U>> {
        (0..self.count).map(move |index| self.convert(index, &convert))
    }
}

/// A struct of the host's that is to be filled.
pub(crate) struct Receiver<T>(*mut T, usize);

impl<T: Tagged> Receiver<T> {
    /// The receiver must not outlive the call.
    pub unsafe fn new(start: *mut T, name: &str) -> Result<Self> {
        // SAFETY: as the caller's.
        Ok(Self(start, unsafe { size_at(start, name) }?))
    }

    /// `None` if `start` is null.
    pub unsafe fn optional(start: *mut T, name: &str) -> Result<Option<Self>> {
        // SAFETY: as the caller's.
        (!start.is_null()).then(|| unsafe { Self::new(start, name) }).transpose()
    }

    /// Writes the fields that the host's version has, and zeros for those that ours lacks.
    pub fn fill(self, value: T) -> Result<()> {
        let Self(start, size) = self;
        let known = size.min(size_of::<T>());
        // SAFETY: the host vouches for `size` bytes.
        unsafe {
            start.cast::<u8>().copy_from((&raw const value).cast(), known);
            start.cast::<u8>().add(known).write_bytes(0, size - known);
            start.cast::<usize>().write(size);
        }
        Ok(())
    }
}

/// The body of every `myo_*_init`.
pub(crate) unsafe fn init<T: Tagged>(start: *mut T, size: usize) -> myo_status {
    guard(|| {
        check_array(start, 1, check_size(size, "the struct")?, "the struct")?;
        Receiver(start, size).fill(T::default())
    })
}
