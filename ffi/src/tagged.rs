//! Structs that start with their own size, so that a host and a library built from different versions of the header
//! agree on their fields.

use crate::args::check_array;
use crate::status::{Result, guard, invalid, myo_status};

/// A larger `struct_size` is taken for an uninitialised one. A lower bound would catch more of those, but would
/// leave structs less room to grow.
const MAX_STRUCT_SIZE: usize = 4096;

/// A struct that the host and the library copy byte by byte. Implement it with [`size_tagged`].
///
/// # Safety
/// The struct must start with a `usize`, and any bytes must make a valid value of it.
pub(crate) unsafe trait Tagged: Copy + Default {}

/// A type that is valid with whatever bytes a host puts in it, unlike `bool`, an enum or a reference. A type of
/// our own is one if all its fields are.
pub(crate) trait AnyBits {}

impl AnyBits for i32 {}
impl AnyBits for u32 {}
impl AnyBits for u64 {}
impl AnyBits for usize {}
impl AnyBits for f64 {}
impl<T> AnyBits for *const T {}
impl<T> AnyBits for *mut T {}
impl<T: AnyBits, const N: usize> AnyBits for [T; N] {}

/// Implements [`Tagged`] for a struct, given its fields after `struct_size`. It does not compile if a field is left
/// out or is not [`AnyBits`]. The ABI's tests check that there is no padding for a later field to fall into.
macro_rules! size_tagged {
    ($name:ident: $($field:ident),+) => {
        const _: () = assert!(std::mem::offset_of!($name, struct_size) == 0);
        const _: fn($name) -> usize = |$name { struct_size, $($field),+ }| {
            $(let _: &dyn $crate::tagged::AnyBits = &$field;)+
            struct_size
        };
        // SAFETY: the two constants above compile only if a `usize` comes first and every other field is `AnyBits`.
        unsafe impl $crate::tagged::Tagged for $name {}
    };
}
pub(crate) use size_tagged;

fn check_size(size: usize, name: &str) -> Result<usize> {
    if size == 0 || size > MAX_STRUCT_SIZE || !size.is_multiple_of(size_of::<usize>()) {
        return Err(invalid(name, format_args!("its struct_size is {size}; start it with its myo_*_init")));
    }
    Ok(size)
}

unsafe fn size_at<T: Tagged>(start: *const T, name: &str) -> Result<usize> {
    if start.is_null() {
        return Err(invalid(name, "is null"));
    }
    check_array(start, 1, size_of::<usize>(), name)?;
    // SAFETY: the pointer is aligned and not null, and a `Tagged` struct starts with a `usize`.
    check_size(unsafe { start.cast::<usize>().read() }, name)
}

/// Fields that the host's version lacks get their defaults.
pub(crate) unsafe fn read<T: Tagged>(start: *const T, name: &str) -> Result<T> {
    let mut value = T::default();
    // SAFETY: the caller promises `struct_size` readable bytes, no more than a `T` of them are copied, and any bytes
    // make a valid `T`.
    let unknown = unsafe {
        let bytes = std::slice::from_raw_parts(start.cast::<u8>(), size_at(start, name)?);
        let (known, unknown) = bytes.split_at(bytes.len().min(size_of::<T>()));
        (&raw mut value).cast::<u8>().copy_from_nonoverlapping(known.as_ptr(), known.len());
        unknown
    };
    // Our initialiser zeroes the fields that it does not know. Any other value means that the host asks for a feature
    // of a newer version.
    if unknown.iter().any(|&byte| byte != 0) {
        return Err(invalid(name, "it sets fields that this version of the library does not have"));
    }
    Ok(value)
}

/// The defaults if `start` is null.
pub(crate) unsafe fn read_optional<T: Tagged>(start: *const T, name: &str) -> Result<T> {
    // SAFETY: `read` is reached only with a pointer that is not null, for which the caller promises `struct_size`
    // bytes.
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
        // SAFETY: `count` is not 0, so the caller promises a first element.
        let stride = unsafe { size_at(start, name) }?;
        check_array(start, count, stride, name)?;
        Ok(Self { start, stride, count, name })
    }

    /// Converts one element, which errors then name.
    pub fn convert<U>(&self, index: usize, convert: impl FnOnce(T) -> Result<U>) -> Result<U> {
        assert!(index < self.count);
        // SAFETY: the element is inside the array that `new` was promised, and any bytes make a valid `T`.
        let element = unsafe {
            let start = self.start.byte_add(index * self.stride);
            match start.cast::<usize>().read() == self.stride {
                true if self.stride == size_of::<T>() => Ok(start.read()),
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
        // SAFETY: the caller promises a struct at `start`, and `size_at` refuses a null or misaligned pointer before
        // it reads.
        Ok(Self(start, unsafe { size_at(start, name) }?))
    }

    /// `None` if `start` is null.
    pub unsafe fn optional(start: *mut T, name: &str) -> Result<Option<Self>> {
        // SAFETY: `new` is reached only with a pointer that is not null, which the caller promises is writable.
        (!start.is_null()).then(|| unsafe { Self::new(start, name) }).transpose()
    }

    /// Writes the fields that the host's version has, and zeros for those that ours lacks.
    pub fn fill(self, value: T) -> Result<()> {
        let Self(start, size) = self;
        let known = size.min(size_of::<T>());
        // SAFETY: the receiver was made from `size` writable bytes, and `size` covers at least the leading `usize`.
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
