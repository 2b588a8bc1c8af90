//! A mesh's skin, as `MESH` stores it.

use std::borrow::Cow;
use std::io;

use myoform_core::scene::{Placement, Skin, SkinJoint};
use myoform_core::skin::{Convention, Influence, Method, Options, Weights};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::values::{AffineV1, stored_enum};

#[derive(Serialize, Deserialize)]
pub(super) struct SkinV1<'a> {
    joints: Vec<BindingV1>,
    /// For each vertex, where its influences end.
    ends: Cow<'a, [usize]>,
    influences: InfluencesV1<'a>,
    dqs_weights: Cow<'a, [f32]>,
    method: MethodV1,
    convention: ConventionV1,
    envelope: f32,
    placement: Option<BindingV1>,
}

#[derive(Serialize, Deserialize)]
struct BindingV1 {
    node: usize,
    inverse_bind: AffineV1,
}

stored_enum!(MethodV1 for non_exhaustive Method { Linear, DualQuaternion, Blended });
stored_enum!(ConventionV1 for Convention { Maya, Blender });

/// Stored as a list of [`InfluenceV1`]. They are converted one by one, so that a large skin is never copied.
struct InfluencesV1<'a>(Cow<'a, [Influence]>);

#[derive(Serialize, Deserialize)]
struct InfluenceV1 {
    joint: u32,
    weight: f32,
}

impl Serialize for InfluencesV1<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_seq(self.0.iter().map(|&Influence { joint, weight }| InfluenceV1 { joint, weight }))
    }
}

impl<'de> Deserialize<'de> for InfluencesV1<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Vec::deserialize(deserializer)?.into_iter();
        Ok(Self(stored.map(|InfluenceV1 { joint, weight }| Influence { joint, weight }).collect()))
    }
}

impl<'a> TryFrom<&'a Skin> for SkinV1<'a> {
    type Error = io::Error;

    fn try_from(Skin { joints, weights, options, placement }: &'a Skin) -> io::Result<Self> {
        Ok(Self {
            joints: joints
                .iter()
                .map(|joint| BindingV1 { node: joint.node, inverse_bind: joint.inverse_bind.into() })
                .collect(),
            ends: Cow::from(&weights.ends),
            influences: InfluencesV1(Cow::from(&weights.influences)),
            dqs_weights: Cow::from(&weights.dqs_shares),
            method: options.method.try_into()?,
            convention: options.convention.into(),
            envelope: options.envelope,
            placement: placement
                .map(|mesh| BindingV1 { node: mesh.node, inverse_bind: mesh.inverse_bind.into() }),
        })
    }
}

impl From<SkinV1<'_>> for Skin {
    fn from(stored: SkinV1) -> Self {
        Self {
            joints: stored
                .joints
                .into_iter()
                .map(|joint| SkinJoint { node: joint.node, inverse_bind: joint.inverse_bind.into() })
                .collect(),
            weights: Weights {
                ends: stored.ends.into_owned(),
                influences: stored.influences.0.into_owned(),
                dqs_shares: stored.dqs_weights.into_owned(),
            },
            options: Options {
                method: stored.method.into(),
                convention: stored.convention.into(),
                envelope: stored.envelope,
            },
            placement: stored
                .placement
                .map(|mesh| Placement { node: mesh.node, inverse_bind: mesh.inverse_bind.into() }),
        }
    }
}
