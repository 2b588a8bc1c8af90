//! The description of a Simplex system.

/// Fields that do not affect solving, such as groups, colours and falloffs, and any that are unknown.
pub type EditorFields = serde_json::Map<String, serde_json::Value>;

/// How sliders drive shapes: Blur Studio's Simplex system. Every link is an index into one of its lists.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Definition {
    /// The outputs. The first is the rest shape.
    pub shapes: Vec<NamedShape>,
    /// What the controllers drive.
    pub progressions: Vec<Progression>,
    /// The inputs.
    pub sliders: Vec<Slider>,
    /// Plain combos and floaters. The order of floaters affects the result.
    pub combos: Vec<Combo>,
    /// Correctives along a path of the sliders.
    pub traversals: Vec<Traversal>,
    /// How plain combos of type [`Combine::Min`] are solved.
    pub mode: Mode,
    /// Divides a traversal's terms by their spans, so that every one runs from 0 to 1. Blur's solver does not.
    pub normalize_traversals: bool,
    /// The remaining top-level fields.
    pub editor: EditorFields,
}

/// How plain combos of type [`Combine::Min`] are solved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Mode {
    /// The smallest term. The slope jumps where two terms cross.
    #[default]
    Exact,
    /// Blur's smoothing, from the smallest and largest terms. With three or more, corners remain.
    Smooth,
    /// `(Σ xᵢ⁻¹⁶ − (n − 1))^(−1/16)`: no corners, and exact when all terms but one are 1.
    Soft,
}

/// An output of the solver.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct NamedShape {
    /// Meshes' shapes of this name receive the weight.
    pub name: String,
    /// The fields that only editors use.
    pub editor: EditorFields,
}

/// Shapes at positions along one controller's value.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Progression {
    /// The name, which only editors use.
    pub name: String,
    /// Pairs of a shape and its position, in any order. They normally include the rest shape at 0.
    pub keys: Vec<(usize, f64)>,
    /// How weights pass from key to key.
    pub interpolation: Interpolation,
    /// The fields that only editors use.
    pub editor: EditorFields,
}

/// How weights pass from key to key. Beyond the outermost keys all are linear.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Interpolation {
    /// Linear interpolation between the two nearest keys.
    Linear,
    /// Uniform Catmull-Rom.
    #[default]
    Spline,
    /// A spline on each side of 0.
    SplitSpline,
}

/// What sliders, combos and traversals have in common.
#[derive(Debug, Clone, PartialEq)]
pub struct Controller {
    /// A slider is set by this name.
    pub name: String,
    /// The progression that it drives.
    pub progression: usize,
    /// A disabled controller drives nothing, and a disabled slider reads as 0.
    pub enabled: bool,
    /// The fields that only editors use.
    pub editor: EditorFields,
}

impl Controller {
    /// An enabled controller.
    pub fn new(name: impl Into<String>, progression: usize) -> Self {
        Self { name: name.into(), progression, enabled: true, editor: EditorFields::new() }
    }
}

/// An input. Its value is never clamped.
pub type Slider = Controller;

/// A corrective for sliders that are active together.
#[derive(Debug, Clone, PartialEq)]
pub struct Combo {
    /// Its name and progression.
    pub controller: Controller,
    /// Pairs of a slider and its value at the combo's pose. Any value but ±1 makes the combo a floater.
    pub targets: Vec<(usize, f64)>,
    /// How the sliders' values are combined. Floaters ignore it.
    pub combine: Combine,
}

/// A corrective that plays as some sliders move while others are held.
#[derive(Debug, Clone, PartialEq)]
pub struct Traversal {
    /// Its name and progression.
    pub controller: Controller,
    /// Pairs of a slider and its value at the start. A slider that is named only in `end` starts at 0.
    pub start: Vec<(usize, f64)>,
    /// Pairs of a slider and its value at the end. A slider with the same value at both ends is held.
    pub end: Vec<(usize, f64)>,
    /// Sliders that are held at a value although they also move, which `start` and `end` cannot say.
    pub also_held: Vec<(usize, f64)>,
    /// How the moving sliders are combined into a position, and the held ones into a scale.
    pub combine: Combine,
}

/// How terms, each capped at 1, become one value. It is 0 unless all are above 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Combine {
    /// The smallest.
    #[default]
    Min,
    /// The product.
    AllMul,
    /// The product of the smallest and the largest.
    ExtMul,
    /// The harmonic mean of the smallest and the largest.
    MulAvgExt,
    /// The product over the mean.
    MulAvgAll,
}

impl Combo {
    /// Whether the combo's pose lies inside the sliders' range rather than at a corner of it.
    pub fn is_floater(&self) -> bool {
        self.targets
            .iter()
            .any(|&(_, target)| target.abs() > super::EPSILON && (target.abs() - 1.0).abs() > super::EPSILON)
    }
}
