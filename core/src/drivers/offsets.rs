//! Drives, packed as a sparse matrix from weights to joints and outputs. A weight of 0 costs one comparison.

use std::collections::HashMap;

use super::{Drivers, Offset};
use crate::error::{Result, check_finite, check_index, label};
use crate::math::{Mat3, Quat, Vec3};
use crate::skeleton::{Matrix, Node, Transform};

/// The translation, rotation and scale of an offset, or of a sum of them.
pub(crate) type Sum = [f64; 9];

#[derive(Debug, Clone, Default)]
pub(crate) struct Offsets {
    /// The nodes that are driven, with their indices.
    nodes: Vec<(usize, Node)>,
    /// One for each drive.
    columns: Vec<Column>,
}

#[derive(Debug, Clone, Default)]
struct Column {
    /// Each with its place in `nodes`.
    joints: Vec<(usize, Sum)>,
    outputs: Vec<(usize, f64)>,
}

impl Offsets {
    /// Leaves out the nodes that are not `posed`.
    pub fn new(drivers: &Drivers, nodes: &[Node], posed: &dyn Fn(usize) -> bool) -> Result<Self> {
        let outputs: HashMap<_, _> = drivers.outputs().into_iter().zip(0..).collect();
        let (mut packed, mut places) = (Self::default(), HashMap::new());
        for (index, drive) in drivers.drives.iter().enumerate() {
            let mut column = Column::default();
            let mut pack = || -> Result<()> {
                for &Offset { node, translation, rotation, scale } in &drive.joints {
                    let numbers: Sum =
                        std::array::from_fn(|at| [translation, rotation, scale][at / 3][at % 3]);
                    check_index("node", node, nodes.len())?;
                    check_finite("number", &numbers, 1)
                        .map_err(|error| error.within(format!("node {node}")))?;
                    if posed(node) {
                        let place = *places.entry(node).or_insert_with(|| {
                            packed.nodes.push((node, nodes[node].clone()));
                            packed.nodes.len() - 1
                        });
                        column.joints.push((place, numbers));
                    }
                }
                column
                    .outputs
                    .extend(drive.outputs.iter().map(|(name, gain)| (outputs[name.as_str()], *gain)));
                check_finite("output", &Vec::from_iter(column.outputs.iter().map(|output| output.1)), 1)
            };
            pack().map_err(|error| error.within(label("drive", index, &drive.weight)))?;
            packed.columns.push(column);
        }
        Ok(packed)
    }

    /// The length of the scratch that [`Self::apply`] needs.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// `weights` has one for each drive.
    pub fn apply(
        &self,
        weights: impl Iterator<Item = f64>,
        locals: &mut [Transform],
        outputs: &mut [f64],
        sums: &mut [Sum],
    ) {
        sums.fill(Sum::default());
        outputs.fill(0.0);
        for (column, weight) in self.columns.iter().zip(weights).filter(|(_, weight)| *weight != 0.0) {
            for (place, numbers) in &column.joints {
                let sum = &mut sums[*place];
                *sum = std::array::from_fn(|at| sum[at] + weight * numbers[at]);
            }
            column.outputs.iter().for_each(|&(output, gain)| outputs[output] += weight * gain);
        }
        for ((index, node), sum) in self.nodes.iter().zip(&*sums) {
            let [translation, rotation, scale] =
                [0, 3, 6].map(|at| Vec3::from_column_slice(&sum[at..at + 3]));
            let local = &mut locals[*index];
            if rotation != Vec3::zeros() {
                node.turn(local, &Quat::from_scaled_axis(rotation));
            }
            let factors = scale.add_scalar(1.0);
            match &mut local.matrix {
                None => {
                    (local.translation, local.scale) =
                        (local.translation + translation, local.scale.component_mul(&factors))
                }
                Some(Matrix::Local(matrix) | Matrix::World(matrix)) => {
                    matrix.translation += translation;
                    matrix.linear *= Mat3::from_diagonal(&factors);
                }
            }
        }
    }

    /// The nodes that are driven.
    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().map(|(index, _)| *index)
    }
}
