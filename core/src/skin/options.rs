//! The settings of a skin.

/// How the joints' transforms are blended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// The weighted sum of the matrices (LBS). Twisted limbs collapse.
    #[default]
    Linear,
    /// The weighted sum of dual quaternions (DQS). Volume is kept; bent limbs bulge.
    DualQuaternion,
    /// The two results, mixed per vertex by [`Weights::dqs_shares`](super::Weights::dqs_shares).
    Blended,
}

/// Whose dual-quaternion skinning to reproduce. They differ under scale, and when joints turn far apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Convention {
    /// The blended stretch acts about the origin, before the rigid parts. Signs follow the heaviest joint.
    #[default]
    Maya,
    /// Stretch acts as a translation of each vertex. Signs follow the sum so far, in influence order.
    Blender,
}

/// The settings that can change on every call, without compiling again.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Options {
    /// How the joints are blended.
    pub method: Method,
    /// Applies to dual quaternions only.
    pub convention: Convention,
    /// Fades the skin in: 0 gives exactly the input, and 1 the skinned mesh.
    pub envelope: f32,
}

impl Default for Options {
    fn default() -> Self {
        Self { method: Method::default(), convention: Convention::default(), envelope: 1.0 }
    }
}
