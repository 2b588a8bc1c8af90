//! The run time of Myoform: sliders and goals in, deformed meshes out.
//!
//! ```text
//! clip, goals ─▶ IK ─▶ drivers ─▶ simplex ─▶ driven joints ─▶ FK ─▶ shapes ─▶ skin ─▶ mush ─▶ points, normals
//!                      sliders ─────┘  └─▶ named outputs
//! ```
//!
//! Each stage is a module that works alone, and has three forms: a plain *description*; a *compiled* form,
//! checked once, immutable and shared between threads; and *scratch*, one per instance, so that evaluation
//! allocates nothing. A [`scene::Scene`] describes a whole character, and a [`rig::Rig`] compiles it to an ordered
//! list of steps. Descriptions gain fields from release to release, so build them with `..Default::default()`.
//!
//! For a game, [`play`] samples and blends clips in single precision.
//!
//! The SIMD loops are in `myoform-kernels`, and what prepares a rig is in `myoform-tools`.
//!
//! ```
//! use myoform_core::math::{Quat, Vec3};
//! use myoform_core::scene::{Attachment, Mesh, Scene};
//! use myoform_core::skeleton::Node;
//! use myoform_core::{Backend, rig::Rig};
//!
//! let mesh = Mesh { points: vec![[1.0, 0.0, 0.0]], attachment: Attachment::Node(0), ..Mesh::default() };
//! let nodes = vec![Node::joint("root", None, Vec3::zeros())];
//! let rig = Rig::new(&Scene { nodes, meshes: vec![mesh], ..Scene::default() })?;
//!
//! let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
//! pose.nodes[0].rotation.set(Quat::from_scaled_axis(Vec3::z() * 90_f64.to_radians()));
//! rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default())?;
//! assert!((meshes[0].points[0][1] - 1.0).abs() < 1e-6);
//! # Ok::<(), myoform_core::Error>(())
//! ```

pub mod armature;
mod backend;
pub mod clip;
pub mod drivers;
pub mod error;
pub mod ik;
pub mod math;
pub mod mesh;
pub mod mush;
pub mod play;
pub mod rig;
pub mod scene;
pub mod shapes;
pub mod simplex;
pub mod skeleton;
pub mod skin;
mod vertices;

pub use backend::{Backend, Scheduler};
pub use error::{Error, Result};
