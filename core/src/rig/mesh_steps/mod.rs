//! The steps that deform one mesh. Each adapts one stage to the rig; [`order`] lists them.

mod carry;
mod mush;
mod order;
mod shapes;
mod skin;
mod step;

pub(super) use order::{Steps, compile};
pub(super) use skin::Binding;
pub(super) use step::{Frame, Run};
