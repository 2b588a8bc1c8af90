//! Stored forms that several sections share. Like the sections' own structs, they never change.

use std::fmt::Debug;
use std::io;

use myoform_core::math::{Affine, Quat};
use serde::{Deserialize, Serialize};

/// x, y, z and w.
#[derive(Serialize, Deserialize)]
pub(super) struct QuatV1([f64; 4]);

impl From<Quat> for QuatV1 {
    fn from(rotation: Quat) -> Self {
        Self(rotation.coords.into())
    }
}

impl From<QuatV1> for Quat {
    /// Does not normalise, so that a rig keeps its bits through saving and loading.
    fn from(stored: QuatV1) -> Self {
        Self::new_unchecked(stored.0.into())
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct AffineV1 {
    columns: [[f64; 3]; 3],
    translation: [f64; 3],
}

impl From<Affine> for AffineV1 {
    fn from(Affine { linear, translation }: Affine) -> Self {
        Self { columns: linear.into(), translation: translation.into() }
    }
}

impl From<AffineV1> for Affine {
    fn from(AffineV1 { columns, translation }: AffineV1) -> Self {
        Self { linear: columns.into(), translation: translation.into() }
    }
}

/// Declares a stored enum without fields, and its conversions to and from the core's variants of the same names.
///
/// With `non_exhaustive`, storing is a `TryFrom`, because the compiler cannot tell us of a new variant in the core.
macro_rules! stored_enum {
    ($stored:ident for non_exhaustive $core:ty { $($variant:ident),+ }) => {
        stored_enum!(@declare $stored for $core { $($variant),+ });
        impl TryFrom<$core> for $stored {
            type Error = std::io::Error;

            fn try_from(value: $core) -> std::io::Result<Self> {
                match value {
                    $(<$core>::$variant => Ok(Self::$variant),)+
                    other => Err(super::values::cannot_store(other)),
                }
            }
        }
    };
    ($stored:ident for $core:ty { $($variant:ident),+ }) => {
        stored_enum!(@declare $stored for $core { $($variant),+ });
        impl From<$core> for $stored {
            fn from(value: $core) -> Self {
                match value { $(<$core>::$variant => Self::$variant),+ }
            }
        }
    };
    (@declare $stored:ident for $core:ty { $($variant:ident),+ }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(super) enum $stored { $($variant),+ }
        impl From<$stored> for $core {
            fn from(stored: $stored) -> Self {
                match stored { $($stored::$variant => Self::$variant),+ }
            }
        }
    };
}
pub(super) use stored_enum;

/// The error for a variant that the core has gained and the section's newest version has not.
pub(super) fn cannot_store(variant: impl Debug) -> io::Error {
    io::Error::other(format!("a rig file cannot hold {variant:?}"))
}

/// Converts each item of a list.
pub(super) fn convert<A, B: From<A>>(items: impl IntoIterator<Item = A>) -> Vec<B> {
    items.into_iter().map(B::from).collect()
}

/// Converts each item of a list that may hold something that cannot be stored.
pub(super) fn try_convert<A, B: TryFrom<A, Error = io::Error>>(
    items: impl IntoIterator<Item = A>,
) -> io::Result<Vec<B>> {
    items.into_iter().map(B::try_from).collect()
}
