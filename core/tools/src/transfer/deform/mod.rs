//! Deformation transfer: the source's sculpts on the same triangles at other proportions.
//!
//! Each triangle of the new mesh should deform as the source's does (Sumner and Popović, "Deformation transfer for
//! triangle meshes", 2004), which is a Poisson equation (Botsch and others 2006). The unknown is the *correction* to
//! the source's deltas, so equal proportions give exactly those. Three things are added:
//!
//! - Constraints across eyes and mouths keep contacts, like the virtual triangles of Saito 2013.
//! - A correction is bounded by a multiple of the delta, so what did not move does not move. Projected Gauss-Seidel
//!   sweeps meet the bound, starting from the unbounded solution.
//! - Loose parts are tied to the skin, and rigid ones are moved as a whole.

mod contacts;
mod lanes;
mod rigid;
mod system;

pub use system::Deformer;
