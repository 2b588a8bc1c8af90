//! The names of the stages of evaluation.

/// A stage of evaluation, as levels of detail and profilers name it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Inverse kinematics.
    Ik,
    /// Forward kinematics.
    Fk,
    /// The pose readers and the combination solver. A profiler counts the other drivers here too.
    Simplex,
    /// Blendshapes.
    Shapes,
    /// Skinning.
    Skin,
    /// Delta mush.
    Mush,
}

impl Stage {
    /// Its name, for a profiler.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ik => "IK",
            Self::Fk => "FK",
            Self::Simplex => "simplex",
            Self::Shapes => "shapes",
            Self::Skin => "skin",
            Self::Mush => "mush",
        }
    }

    /// Whether it runs at a level that skips these stages. A stage that is of no use without another goes with it.
    pub fn runs_without(self, skipped: &[Self]) -> bool {
        let needed = match self {
            Self::Ik => Some(Self::Fk),
            Self::Simplex => Some(Self::Shapes),
            Self::Mush => Some(Self::Skin),
            Self::Fk | Self::Shapes | Self::Skin => None,
        };
        !skipped.contains(&self) && needed.is_none_or(|needed| needed.runs_without(skipped))
    }
}
