//! Writes joints whose axes are the world's in the stored pose, since BVH has no rest rotations.

use std::io::{self, Write};

use myoform_core::math::{Quat, Vec3};
use myoform_core::rig::Instance;
use myoform_core::skeleton::{Node, NodeKind, RotateOrder, Skeleton};

use crate::Bake;
use crate::bake::distinct_names;

/// A matrix whose determinant is below this, once its largest entry is 1, has a scale of zero.
const SINGULAR: f64 = 1e-12;

struct Joint {
    /// `None` for the root that holds several skeletons together.
    node: Option<usize>,
    parent: Option<usize>,
    depth: usize,
    /// The inverse of its world rotation in the stored pose.
    inverse_rest: Quat,
    offset: Vec3,
    /// The offset of its End Site, if it has no child joint.
    tip: Option<Vec3>,
    has_position_channels: bool,
    /// Those of the last frame. Each frame takes the nearest that it can, so that no channel jumps.
    angles: Vec3,
}

/// Writes the joints' motion in the scene's units and axes. No scale channels are written, so a scale shows only in
/// the positions of the joints below it.
pub fn write_bvh(out: &mut dyn Write, bake: &Bake) -> io::Result<()> {
    let mut whole = bake.clone();
    whole.frames = 0..bake.clip().map_or(1, |clip| clip.frame_count());
    let (nodes, mut player) = (&bake.scene().nodes, whole.player(2)?);
    let skeleton = Skeleton::new(nodes).map_err(io::Error::other)?;
    let frames_of = |instance: &Instance| node_frames(nodes, &skeleton, instance);
    let mut joints = joints(nodes, &frames_of(player.stored()?));
    if joints.is_empty() {
        return Err(io::Error::other("there are no joints to write"));
    }
    // The whole clip decides which joints get position channels, and the earlier frames which angles, so that every
    // range of its frames gets the same ones.
    let tolerance = 1e-6 * joints.iter().skip(1).map(|joint| joint.offset.norm()).fold(0.0, f64::max);
    for frame in whole.frames.clone() {
        let places = places(&joints, &frames_of(player.solve(frame)?));
        for (joint, (position, rotation)) in joints.iter_mut().zip(places) {
            joint.has_position_channels |= (position - joint.offset).norm() > tolerance;
            if frame < bake.frames.start {
                joint.turn_to(&rotation);
            }
        }
    }

    let mut player = bake.player(2)?;
    write_hierarchy(out, &joints, nodes)?;
    writeln!(out, "MOTION\nFrames: {}\nFrame Time: {}", bake.frames.len(), bake.frame_time() as f32)?;
    for frame in bake.frames.clone() {
        let (places, mut numbers) = (places(&joints, &frames_of(player.solve(frame)?)), Vec::new());
        for (joint, (position, rotation)) in joints.iter_mut().zip(places) {
            let angles = joint.turn_to(&rotation);
            numbers.extend(position.iter().filter(|_| joint.has_position_channels).map(|&x| length(x)));
            numbers.extend([angles.z, angles.x, angles.y].map(|angle| decimal(angle.to_degrees(), 5)));
        }
        writeln!(out, "{}", numbers.join(" "))?;
    }
    Ok(())
}

impl Joint {
    fn turn_to(&mut self, rotation: &Quat) -> Vec3 {
        self.angles = RotateOrder::Yxz.angles_near(rotation.to_rotation_matrix().matrix(), &self.angles);
        self.angles
    }
}

/// Each node's position and rotation in the world. A matrix that is scaled to zero has no rotation, so there the
/// node's own is used.
fn node_frames(nodes: &[Node], skeleton: &Skeleton, instance: &Instance) -> Vec<(Vec3, Quat)> {
    let mut frames = vec![<(Vec3, Quat)>::default(); nodes.len()];
    for &index in skeleton.parents_first() {
        let (node, world) = (&nodes[index], instance.world_matrices()[index]);
        let rotation = if world.linear.determinant().abs() > SINGULAR * world.linear.amax().powi(3) {
            world.orientation()
        } else {
            let above = node.parent.map_or(Quat::identity(), |parent| frames[parent].1);
            above * node.pre_rotation * instance.locals()[index].rotation.quaternion() * node.post_rotation
        };
        frames[index] = (world.translation, rotation);
    }
    frames
}

/// Lists the joints depth first, as the file needs them.
fn joints(nodes: &[Node], stored: &[(Vec3, Quat)]) -> Vec<Joint> {
    let mut children = vec![Vec::new(); nodes.len() + 1];
    nodes
        .iter()
        .enumerate()
        .for_each(|(index, node)| children[node.parent.unwrap_or(nodes.len())].push(index));
    let next_joints = |top: usize| {
        let (mut found, mut pending) = (Vec::new(), children[top].clone());
        while let Some(node) = pending.pop() {
            if nodes[node].kind == NodeKind::Joint {
                found.push(node)
            } else {
                pending.extend(&children[node])
            }
        }
        found.sort_unstable();
        found
    };
    let mut pending = match next_joints(nodes.len())[..] {
        [] => Vec::new(),
        [root] => vec![(Some(root), None::<usize>)],
        _ => vec![(None, None)],
    };
    let frame = |node: Option<usize>| node.map(|node| stored[node]).unwrap_or_default();
    let mut joints = Vec::<Joint>::new();
    while let Some((node, parent)) = pending.pop() {
        let ((origin, rotation), top) = (frame(node), node.unwrap_or(nodes.len()));
        let offset = origin - frame(parent.and_then(|parent| joints[parent].node)).0;
        let site = children[top].iter().find(|&&child| nodes[child].kind == NodeKind::EndSite);
        let below = next_joints(top);
        let tip = below.is_empty().then(|| site.map_or(offset / 2.0, |&site| stored[site].0 - origin));
        let depth = parent.map_or(0, |parent| joints[parent].depth + 1);
        pending.extend(below.into_iter().rev().map(|child| (Some(child), Some(joints.len()))));
        joints.push(Joint {
            node,
            parent,
            depth,
            inverse_rest: rotation.inverse(),
            offset,
            tip,
            has_position_channels: depth == 0,
            angles: Vec3::zeros(),
        });
    }
    joints
}

/// Each joint's position and rotation in its parent's frame.
fn places(joints: &[Joint], world: &[(Vec3, Quat)]) -> Vec<(Vec3, Quat)> {
    let place = |joint: &Joint| joint.node.map(|node| (world[node].0, world[node].1 * joint.inverse_rest));
    let placed: Vec<_> = joints.iter().map(|joint| place(joint).unwrap_or_default()).collect();
    let local = |(joint, (position, rotation)): (&Joint, &(Vec3, Quat))| {
        let (origin, axes) = joint.parent.map(|parent| placed[parent]).unwrap_or_default();
        (axes.inverse() * (position - origin), axes.inverse() * rotation)
    };
    joints.iter().zip(&placed).map(local).collect()
}

fn write_hierarchy(out: &mut dyn Write, joints: &[Joint], nodes: &[Node]) -> io::Result<()> {
    let names = joints.iter().map(|joint| joint.node.map_or("Root", |node| &nodes[node].name));
    let plain = |c: char| if c.is_whitespace() || c.is_control() || "{}".contains(c) { '_' } else { c };
    let offset =
        |offset: &Vec3| format!("OFFSET {} {} {}", length(offset.x), length(offset.y), length(offset.z));
    let tabs = |depth: usize| "\t".repeat(depth.min(64));
    writeln!(out, "HIERARCHY")?;
    for (index, (joint, name)) in joints.iter().zip(distinct_names(names, "joint", plain)).enumerate() {
        let (indent, kind) = (tabs(joint.depth), if index == 0 { "ROOT" } else { "JOINT" });
        let positions = if joint.has_position_channels { "6 Xposition Yposition Zposition" } else { "3" };
        writeln!(out, "{indent}{kind} {name}\n{indent}{{\n{indent}\t{}", offset(&joint.offset))?;
        writeln!(out, "{indent}\tCHANNELS {positions} Zrotation Xrotation Yrotation")?;
        if let Some(tip) = &joint.tip {
            writeln!(out, "{indent}\tEnd Site\n{indent}\t{{\n{indent}\t\t{}\n{indent}\t}}", offset(tip))?;
        }
        for depth in (joints.get(index + 1).map_or(0, |next| next.depth)..=joint.depth).rev() {
            writeln!(out, "{}}}", tabs(depth))?;
        }
    }
    Ok(())
}

fn length(number: f64) -> String {
    decimal(number, 7)
}

/// Writes numbers without an exponent, which some readers do not accept.
fn decimal(number: f64, places: i32) -> String {
    let scale = 10_f64.powi(places);
    ((number * scale).round() / scale + 0.0).to_string()
}
