//! The extension `MYOFORM_rig`: a whole rig file inside a GLB. `docs/glb-rig.md` describes it.

pub(super) mod embed;
pub(super) mod extract;
pub(super) mod fit;
