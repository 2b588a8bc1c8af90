//! The description: what can be sent to a goal, how joints may move, and what must not overlap.

use crate::error::{Error, Result, check_index};
use crate::math::{Quat, Vec3};
use crate::skeleton::{Anatomy, RotateOrder};

/// A rig's IK. Nodes are given by index.
///
/// The Tikhonov, pseudo-inverse and kernel methods read only the handles and the damping.
#[derive(Debug, Clone, PartialEq)]
pub struct Setup {
    /// How the pose is found.
    pub method: Method,
    /// Tikhonov's damping, as a fraction of the longest chain's length. The pseudo-inverse has none.
    pub damping: f64,
    /// Whether the root, the joint at which the skeleton first branches, may move and turn.
    pub floating_root: bool,
    /// The points that take goals. A solve gets one goal for each, in this order.
    pub handles: Vec<Handle>,
    /// A joint that is not listed turns freely, except that a fixed root and all above it hold still.
    pub joints: Vec<Joint>,
    /// The body's volume. Spheres on different nodes are kept apart.
    pub spheres: Vec<Sphere>,
    /// Whether the spheres are a tool's guess. Two nodes may then overlap as deeply as they do in the input pose,
    /// unless the request says to push out.
    pub guessed_spheres: bool,
    /// Nodes whose spheres may overlap. Parents and children are not excluded unless listed.
    pub excluded_pairs: Vec<[usize; 2]>,
    /// What no sphere may enter, in the world.
    pub obstacles: Vec<Obstacle>,
}

/// How a pose is found. The first three step by `Δθ`, from the Jacobian `J` and the handles' errors `e`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// `(JᵀJ + αI) Δθ = Jᵀe`: one equation for each angle.
    Tikhonov,
    /// `Δθ = J⁺e`, with singular values near zero left out.
    PseudoInverse,
    /// `Δθ = Jᵀ(JJᵀ + αI)⁻¹e`: Tikhonov's step from three equations for each handle.
    Kernel,
    /// The pose nearest to the input that reaches the goals, keeps the limits and has no overlap.
    #[default]
    Constrained,
    /// Each handle's limb alone, in closed form, with soft reach and stretch but without limits.
    TwoBone,
}

/// A point of the rig that can be sent to a goal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Handle {
    /// The node that carries it.
    pub node: usize,
    /// The point's position, in the node's frame.
    pub offset: Vec3,
    /// The shoulder and elbow, or hip and knee, for poles and for two-bone IK. By default the two nodes above.
    pub limb: Option<[usize; 2]>,
    /// For two-bone IK, the last fraction of the limb's length, over which it eases into straightness.
    pub soft: f64,
    /// For two-bone IK, the fraction of their length by which the bones may grow to reach the goal.
    pub stretch: f64,
}

/// How one joint may turn.
///
/// Its rotation is `rest · axes · R · axes⁻¹`, where `R` is made of three angles as `limits` says.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Joint {
    /// The joint.
    pub node: usize,
    /// What the three angles mean, and their ranges.
    pub limits: Limits,
    /// Whether the ranges are a tool's guess. Each solve then widens them to hold its input pose.
    pub guessed: bool,
    /// The rotation at which all three angles are zero.
    pub rest: Quat,
    /// Turns the joint's own axes to those of the angles, so that a hinge can lie in any direction.
    pub axes: Quat,
    /// Each angle's weight in the squared distance from the input pose. Only ratios matter. By default
    /// it grows with the length of the bones that the joint carries, and is about 1 for a shoulder.
    pub stiffness: Option<[f64; 3]>,
    /// The angles that keep their input value.
    pub locked: [bool; 3],
    /// Radians to which a knee or an elbow is bent at the start of a solve, because a straight limb
    /// cannot tell which way to fold. Zero for none. It has no effect without limits.
    pub pre_bend: [f64; 3],
}

/// The limits of a joint's three angles. Ranges are `[minimum, maximum]`, in radians.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Limits {
    /// A ball joint without limits or gimbal lock.
    #[default]
    Free,
    /// Euler angles, which never wrap. An axis without a range is unlimited; `[0, 0]` on two makes a hinge.
    #[expect(missing_docs, reason = "the names say it all")]
    Euler { order: RotateOrder, x: Option<[f64; 2]>, y: Option<[f64; 2]>, z: Option<[f64; 2]> },
    /// A twist about x, then a swing of x inside a cone. Free of gimbal lock: for shoulders and hips.
    SwingTwist {
        /// The range of the twist about x, within ±π.
        twist: [f64; 2],
        /// The range of the swing about y. Both swing ranges must contain zero and stay short of ±π. Quarter ellipses
        /// join their ends to form the cone.
        swing_y: [f64; 2],
        /// The range of the swing about z.
        swing_z: [f64; 2],
    },
}

/// A piece of the body's volume. It scales with its node.
#[derive(Debug, Clone, PartialEq)]
pub struct Sphere {
    /// The node that carries it.
    pub node: usize,
    /// The centre, in the node's frame.
    pub offset: Vec3,
    /// The radius, in the node's units.
    pub radius: f64,
    /// Nodes whose spheres this one may overlap, as the top of an arm does the chest.
    pub ignores: Vec<usize>,
}

/// Something in the world that the body's spheres stay out of.
#[derive(Debug, Clone, Copy, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Obstacle {
    /// Everything below the plane that lies `height` from the origin along `up`.
    Floor { up: Vec3, height: f64 },
    /// A ball.
    Sphere { centre: Vec3, radius: f64 },
    /// Everything within `radius` of a segment.
    Capsule { from: Vec3, to: Vec3, radius: f64 },
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            method: Method::default(),
            damping: 0.01,
            floating_root: false,
            handles: Vec::new(),
            joints: Vec::new(),
            spheres: Vec::new(),
            guessed_spheres: false,
            excluded_pairs: Vec::new(),
            obstacles: Vec::new(),
        }
    }
}

impl Setup {
    pub(super) fn check(&self, node_count: usize) -> Result<()> {
        let exist = |list: &str, nodes: &mut dyn Iterator<Item = (usize, usize)>| {
            for (index, node) in nodes {
                check_index("node", node, node_count).map_err(|error| error.within(place(list, index)))?;
            }
            Ok::<_, Error>(())
        };
        exist("handles", &mut nodes_of(&self.handles, |h| h.limb.into_iter().flatten().chain([h.node])))?;
        exist("joints", &mut nodes_of(&self.joints, |joint| [joint.node]))?;
        exist("spheres", &mut nodes_of(&self.spheres, |s| s.ignores.iter().copied().chain([s.node])))?;
        exist("excluded_pairs", &mut nodes_of(&self.excluded_pairs, |pair| *pair))?;
        if !is_positive(self.damping) {
            return Err(Error::new("IK damping", format!("must be above 0, not {}", self.damping)));
        }
        let mut listed = vec![false; node_count];
        first_fault("handles", &self.handles, |handle| {
            require(is_finite(&handle.offset), "its offset is not finite")?;
            require((0.0..=1.0).contains(&handle.soft), "`soft` must be from 0 to 1")?;
            require(handle.stretch >= 0.0 && handle.stretch.is_finite(), "`stretch` must be 0 or more")
        })?;
        first_fault("joints", &self.joints, |joint| {
            require(!std::mem::replace(&mut listed[joint.node], true), "its node is listed twice")?;
            joint.check()
        })?;
        first_fault("spheres", &self.spheres, |sphere| {
            require(is_finite(&sphere.offset), "its offset is not finite")?;
            require(is_positive(sphere.radius), "its radius must be above 0")
        })?;
        first_fault("obstacles", &self.obstacles, Obstacle::check)
    }
}

impl Handle {
    /// A handle at the origin of `node`.
    pub fn at(node: usize) -> Self {
        Self { node, offset: Vec3::zeros(), limb: None, soft: 0.0, stretch: 0.0 }
    }

    /// This handle, the one at `index` in its set-up, with its limb checked or, if it has none, filled in.
    pub(super) fn with_limb(&self, anatomy: &Anatomy, index: usize) -> Result<Self> {
        let Some([upper, middle]) = self.limb else {
            let mut above = anatomy.path_to_root(self.node).skip(1);
            let limb = above.next().zip(above.next()).map(|(middle, upper)| [upper, middle]);
            return Ok(Self { limb, ..*self });
        };
        if anatomy
            .path_to_root(self.node)
            .skip_while(|&node| node != middle)
            .skip(1)
            .any(|node| node == upper)
        {
            return Ok(*self);
        }
        Err(Error::new(
            format!("IK handles[{index}]"),
            "its limb must be two joints above it, the upper one first",
        ))
    }
}

impl Joint {
    /// A joint with these limits about its own axes, and nothing else set.
    pub fn new(node: usize, limits: Limits) -> Self {
        let (rest, axes) = (Quat::identity(), Quat::identity());
        Self {
            node,
            limits,
            guessed: false,
            rest,
            axes,
            stiffness: None,
            locked: [false; 3],
            pre_bend: [0.0; 3],
        }
    }

    fn check(&self) -> Check {
        use std::f64::consts::PI;
        let names_a_rotation = |rotation: &Quat| rotation.coords.norm().is_normal();
        require(names_a_rotation(&self.rest), "`rest` is not a rotation")?;
        require(names_a_rotation(&self.axes), "`axes` is not a rotation")?;
        require(self.stiffness.into_iter().flatten().all(is_positive), "its stiffness must be above 0")?;
        require(self.pre_bend.iter().all(|angle| angle.is_finite()), "its pre-bend is not finite")?;
        for [min, max] in self.limits.ranges().into_iter().flatten() {
            require(min.is_finite() && max.is_finite(), "a limit is not finite")?;
            require(min <= max, "a lower limit lies above its upper limit")?;
        }
        if let Limits::SwingTwist { twist, swing_y, swing_z } = self.limits {
            require(twist.iter().all(|limit| limit.abs() <= PI), "its twist exceeds half a turn")?;
            for [min, max] in [swing_y, swing_z] {
                require(min <= 0.0 && max >= 0.0, "a swing range must hold 0: aim the cone with `rest`")?;
                require(-PI < min && max < PI, "its swing must stay short of half a turn")?;
            }
        }
        Ok(())
    }
}

impl Limits {
    /// The ranges about x, y and z.
    pub(super) fn ranges(&self) -> [Option<[f64; 2]>; 3] {
        match *self {
            Self::Free => [None; 3],
            Self::Euler { x, y, z, .. } => [x, y, z],
            Self::SwingTwist { twist, swing_y, swing_z } => [twist, swing_y, swing_z].map(Some),
        }
    }
}

impl Obstacle {
    /// Says what is wrong with it, if anything.
    pub fn check(&self) -> Check {
        let (from, to, radius) = match *self {
            Self::Floor { up, height } => {
                require(height.is_finite(), "its height is not finite")?;
                return require(up.norm().is_normal(), "`up` has no direction");
            }
            Self::Sphere { centre, radius } => (centre, centre, radius),
            Self::Capsule { from, to, radius } => (from, to, radius),
        };
        require(is_finite(&from) && is_finite(&to), "its position is not finite")?;
        require(is_positive(radius), "its radius must be above 0")
    }
}

/// What is wrong with an element, if anything.
pub(super) type Check = std::result::Result<(), &'static str>;

pub(super) fn require(holds: bool, otherwise: &'static str) -> Check {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub(super) fn first_fault<T>(list: &str, items: &[T], mut check: impl FnMut(&T) -> Check) -> Result<()> {
    items
        .iter()
        .enumerate()
        .try_for_each(|(index, item)| check(item).map_err(|cause| Error::new(place(list, index), cause)))
}

fn place(list: &str, index: usize) -> String {
    format!("IK {list}[{index}]")
}

/// The nodes that the items name, each after the index of its item.
fn nodes_of<'a, T, N: IntoIterator<Item = usize>>(
    items: &'a [T],
    nodes: impl Fn(&'a T) -> N,
) -> impl Iterator<Item = (usize, usize)> {
    items
        .iter()
        .enumerate()
        .flat_map(move |(index, item)| nodes(item).into_iter().map(move |node| (index, node)))
}

/// Whether a vector is finite, and short enough that its square is too.
pub(super) fn is_finite(vector: &Vec3) -> bool {
    vector.norm_squared().is_finite()
}

fn is_positive(number: f64) -> bool {
    number > 0.0 && number.is_finite()
}

impl Joint {
    /// The axis that it prefers to bend about, in its turned frame, if it has one.
    pub(crate) fn hinge(&self) -> Option<Vec3> {
        (crate::math::quat_from_xyzw(self.axes.coords.into()) * Vec3::from(self.pre_bend)).try_normalize(0.0)
    }
}
