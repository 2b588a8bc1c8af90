//! From C's arguments to checked Rust values. Each function takes the argument's name, for its message.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use myoform_core::math::{Affine, Quat, Vec3, quat_from_xyzw};

use crate::status::{Result, invalid};

/// The value that the header calls `MYO_NONE` and `MYO_ALL`.
pub(crate) const NONE: usize = usize::MAX;

pub(crate) fn unless_none(index: usize) -> Option<usize> {
    (index != NONE).then_some(index)
}

/// Where a result goes.
pub(crate) type Slot<'a, T> = &'a mut MaybeUninit<T>;

pub(crate) fn given<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| invalid(name, "is null"))
}

/// Hands a new handle to the host.
pub(crate) fn hand_over<T>(slot: Slot<*mut T>, handle: T) -> Result<()> {
    slot.write(Box::into_raw(Box::new(handle)));
    Ok(())
}

/// Checks that `count` elements, `stride` bytes apart, can lie at `start`.
#[inline]
pub(crate) fn check_array<T>(start: *const T, count: usize, stride: usize, name: &str) -> Result<()> {
    if start.is_null() {
        return Err(invalid(name, format_args!("is null, but its count is {count}")));
    }
    if !start.is_aligned() {
        return Err(invalid(name, format_args!("is not aligned to {} bytes", align_of::<T>())));
    }
    let bytes = count.checked_mul(stride).filter(|&bytes| bytes <= isize::MAX as usize);
    match bytes.and_then(|bytes| start.addr().checked_add(bytes)) {
        Some(_) => Ok(()),
        None => Err(invalid(name, format_args!("{count} elements of {stride} bytes cannot be in memory"))),
    }
}

pub(crate) unsafe fn array<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(start, count, size_of::<T>(), name)?;
    // SAFETY: null, alignment and size are checked; the caller promises `count` elements that do not change.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

/// Empty if `start` is null.
pub(crate) unsafe fn optional_array<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: `array` gets a count of 0 for null, and otherwise the `count` elements that the caller promises.
    unsafe { array(start, if start.is_null() { 0 } else { count }, name) }
}

pub(crate) unsafe fn array_mut<'a, T>(start: *mut T, count: usize, name: &str) -> Result<&'a mut [T]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(start, count, size_of::<T>(), name)?;
    // SAFETY: null, alignment and size are checked; the caller promises `count` elements that nothing else uses.
    Ok(unsafe { std::slice::from_raw_parts_mut(start, count) })
}

/// The pointer that the host gets for an array of ours. It is null if the array is empty.
pub(crate) fn start_of<T, C>(values: &[T]) -> *const C {
    if values.is_empty() { std::ptr::null() } else { values.as_ptr().cast() }
}

pub(crate) unsafe fn text<'a>(start: *const c_char, name: &str) -> Result<&'a str> {
    if start.is_null() {
        return Err(invalid(name, "is null"));
    }
    // SAFETY: the host vouches that its text ends in NUL.
    unsafe { CStr::from_ptr(start) }.to_str().map_err(|_| invalid(name, "is not UTF-8"))
}

/// The name of something, which null leaves empty.
pub(crate) unsafe fn name(start: *const c_char) -> Result<String> {
    // SAFETY: `start` is not null here, and the caller promises that such a name ends in NUL.
    Ok(if start.is_null() { "" } else { unsafe { text(start, "name") }? }.into())
}

/// The meaning of an enum whose values count from 0.
#[inline]
pub(crate) fn choose<T: Copy>(value: impl Into<u64>, meanings: &[T], name: &str) -> Result<T> {
    let value = value.into();
    let meaning = usize::try_from(value).ok().and_then(|value| meanings.get(value));
    meaning.copied().ok_or_else(|| {
        invalid(name, format_args!("{value} is unknown; the values are 0 to {}", meanings.len() - 1))
    })
}

pub(crate) fn value_of<T: PartialEq>(meaning: T, meanings: &[T]) -> u32 {
    meanings.iter().position(|other| *other == meaning).expect("every meaning has a value") as u32
}

pub(crate) fn check_flags(flags: impl Into<u64>, count: usize, name: &str) -> Result<()> {
    match flags.into() >> count << count {
        0 => Ok(()),
        unknown => Err(invalid(name, format_args!("the flags {unknown:#x} are unknown"))),
    }
}

#[inline]
pub(crate) fn check_count(found: usize, expected: usize, name: &str) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(invalid(name, format_args!("found {found}, expected {expected}")))
    }
}

pub(crate) fn check_index(index: usize, count: usize, kind: &str) -> Result<usize> {
    if index < count {
        return Ok(index);
    }
    Err(invalid(
        format_args!("{kind} {index}"),
        format_args!("does not exist; there are {count}, counted from 0"),
    ))
}

/// The range of `count` indices from `first` on, which must lie within `total`.
pub(crate) fn range(first: usize, count: usize, total: usize, name: &str) -> Result<std::ops::Range<usize>> {
    let end = first.checked_add(count).filter(|&end| end <= total);
    Ok(first
        ..end.ok_or_else(|| {
            invalid(name, format_args!("{count} from index {first} on, but there are {total}"))
        })?)
}

pub(crate) fn finite<'a, T: Copy + Into<f64>>(numbers: &'a [T], name: &str) -> Result<&'a [T]> {
    // The fold has no early exit, so that the compiler vectorises it.
    let all = numbers.iter().fold(true, |all, &number| all & number.into().is_finite());
    if all { Ok(numbers) } else { Err(invalid(name, "is not finite")) }
}

pub(crate) fn vector(xyz: [f64; 3], name: &str) -> Result<Vec3> {
    finite(&xyz, name).map(Vec3::from_column_slice)
}

pub(crate) fn quaternion(xyzw: [f64; 4], name: &str) -> Result<Quat> {
    if !finite(&xyzw, name)?.iter().map(|number| number * number).sum::<f64>().is_normal() {
        return Err(invalid(name, "is not a rotation; the identity is 0, 0, 0, 1"));
    }
    Ok(quat_from_xyzw(xyzw))
}

pub(crate) fn affine(rows: &[[f64; 4]; 3], name: &str) -> Result<Affine> {
    finite(rows.as_flattened(), name).map(|_| Affine::from_rows(*rows))
}

pub(crate) unsafe fn texts<'a>(
    start: *const *const c_char,
    count: usize,
    name: &str,
) -> Result<Vec<&'a str>> {
    // SAFETY: the caller promises `count` pointers at `start`, and `text` refuses any of them that is null.
    unsafe { array(start, count, name)?.iter().map(|&each| text(each, name)).collect() }
}

pub(crate) fn flag(value: u32, name: &str) -> Result<bool> {
    choose(value, &[false, true], name)
}

/// Settings that a host gives as JSON.
#[cfg(feature = "tools")]
pub(crate) unsafe fn json<T: serde::de::DeserializeOwned>(start: *const c_char, name: &str) -> Result<T> {
    // SAFETY: the caller promises that `start` is null or ends in NUL.
    serde_json::from_str(unsafe { text(start, name) }?).map_err(|error| invalid(name, error))
}
