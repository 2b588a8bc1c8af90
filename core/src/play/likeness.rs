//! Whether a clip's skeleton is enough like a player's for its keys to mean the same.

use super::plain::{Plain, is_fixed};
use super::player::Player;
use crate::error::{Error, Result, label};
use crate::math::{Mat3, Quat, Vec3, rotation_between, rotation_vector};
use crate::scene::Scene;
use crate::skeleton::{Node, NodeKind, Skeleton};

/// Two frames whose axes differ by this fraction are not the same. Less would refuse what a file has rounded.
const SAME_FRAME: f64 = 1e-2;
/// A bone that differs from the rig's by this fraction of its length is worth a warning.
const SAME_BONE: f64 = 0.1;
/// So is one that is rolled by this many radians about its own length. Less may be the pose that a file stores.
const SAME_ROLL: f64 = 0.8;

/// `keyed` has each keyed node of `source`, the player's of that name, and whether it moves. Returns the names of the
/// bones that differ.
pub(super) fn compare<'a>(
    player: &Player,
    source: &'a Scene,
    skeleton: &Skeleton,
    matches: &[Option<usize>],
    keyed: &[(usize, usize, bool)],
) -> Result<Vec<&'a str>> {
    // A joint is the same joint in any pose. A group above the joints is only a frame, unless the clip keys it.
    let mut is_shared = vec![false; player.nodes.len()];
    matches.iter().flatten().for_each(|&own| is_shared[own] = player.nodes[own].kind == NodeKind::Joint);
    keyed.iter().for_each(|&(_, own, _)| is_shared[own] = true);
    let theirs = Ancestry::of(skeleton, |node| matches[node].is_some_and(|own| is_shared[own]));
    let ours = Ancestry::of(&player.skeleton, |node| is_shared[node]);
    let to_our_up =
        source.up.zip(player.up).map(|(theirs, ours)| rotation_between(&theirs.direction(), &ours));
    let to_our_up = to_our_up.filter(|turn| turn.angle() > SAME_FRAME);
    let mut unlike = Vec::new();
    for &(node, own, moves) in keyed {
        let fault = |cause| Err(Error::new(label("node", own, &player.nodes[own].name), cause));
        let (theirs, ours) = (&theirs[node], &ours[own]);
        if theirs.shared.and_then(|shared| matches[shared]) != ours.shared {
            return fault("it has another parent in the clip's skeleton; retarget the clip");
        }
        // The topmost nodes are keyed in the world, whose up axis is part of their frame.
        let turn = to_our_up.filter(|_| ours.shared.is_none());
        let between = turn.unwrap_or(Quat::identity()).to_rotation_matrix() * theirs.between;
        if (between - ours.between).norm() > SAME_FRAME * ours.between.norm() {
            return fault(match turn {
                Some(_) => "it is keyed for another up axis than the rig's; retarget the clip",
                None => "its parent is turned or scaled otherwise in the clip's skeleton; retarget the clip",
            });
        }
        if is_fixed(&player.nodes[own]) && !is_fixed(&source.nodes[node]) {
            return fault("it is keyed, but the rig stores it as a sheared or a world matrix");
        }
        let (theirs, ours) =
            (stored(skeleton, &source.nodes, node), stored(&player.skeleton, &player.nodes, own));
        let is_longer = (theirs.translation - ours.translation).norm()
            > SAME_BONE * ours.translation.norm().max(player.radii[own]);
        let roll =
            rotation_vector(&(ours.rotation.inverse() * theirs.rotation)).dot(&bone_direction(player, own));
        if !moves && (is_longer || roll.abs() > SAME_ROLL) {
            unlike.push(source.nodes[node].name.as_str());
        }
    }
    Ok(unlike)
}

fn stored(skeleton: &Skeleton, nodes: &[Node], node: usize) -> Plain {
    Plain::fold(skeleton, node, &nodes[node], &nodes[node].transform)
}

/// Towards a node's first child, in its own frame. It is zero without one.
fn bone_direction(player: &Player, node: usize) -> Vec3 {
    let child = player.links[player.subtrees[node].clone()].get(1);
    child
        .and_then(|child| {
            stored(&player.skeleton, &player.nodes, child.joint()).translation.try_normalize(0.0)
        })
        .unwrap_or_default()
}

/// What lies above a node.
#[derive(Clone, Copy)]
struct Ancestry {
    /// The nearest ancestor that both skeletons share.
    shared: Option<usize>,
    /// The product of the stored rotations and scales of the ancestors below that one.
    between: Mat3,
}

impl Ancestry {
    fn of(skeleton: &Skeleton, is_shared: impl Fn(usize) -> bool) -> Vec<Self> {
        let mut all = vec![Self { shared: None, between: Mat3::identity() }; skeleton.node_count()];
        for (node, parent) in
            skeleton.parents_first().iter().filter_map(|&node| Some((node, skeleton.parent(node)?)))
        {
            all[node] = match is_shared(parent) {
                true => Self { shared: Some(parent), between: Mat3::identity() },
                false => {
                    let own = skeleton.local_matrix(parent, &skeleton.stored_pose()[parent]);
                    Self { between: all[parent].between * own.linear, ..all[parent] }
                }
            };
        }
        all
    }
}
