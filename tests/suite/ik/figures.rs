//! Generated rigs, and a judge of their poses that shares nothing with the solver but FK.

use fastrand::Rng;
use myoform_core::ik::{Goal, Handle, Joint, Limits, Setup, Sphere};
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::skeleton::{Node, RotateOrder, Rotation, Skeleton, Transform};

/// Three angles for each joint of the set-up, as its limits define them.
pub type Angles = Vec<Vec3>;

#[derive(Clone, Default)]
pub struct Figure {
    pub nodes: Vec<Node>,
    pub setup: Setup,
    /// The length that tolerances are shares of.
    pub size: f64,
}

pub fn euler(x: [f64; 2], y: [f64; 2], z: [f64; 2]) -> Limits {
    Limits::Euler { order: RotateOrder::Yzx, x: Some(x), y: Some(y), z: Some(z) }
}

pub fn ball(range: f64) -> Limits {
    euler([-range, range], [-range, range], [-range, range])
}

pub fn hinge(min: f64, max: f64) -> Limits {
    euler([min, max], [0.0; 2], [0.0; 2])
}

impl Figure {
    fn rooted(size: f64, height: f64) -> Self {
        Self { nodes: vec![Node::joint("root", None, Vec3::y() * height)], size, ..Self::default() }
    }

    pub fn node(&self, name: &str) -> usize {
        self.nodes.iter().position(|node| node.name == name).unwrap()
    }

    pub fn joint(&mut self, name: &str) -> &mut Joint {
        let node = self.node(name);
        self.setup.joints.iter_mut().find(|joint| joint.node == node).unwrap()
    }

    /// Adds a chain of bones, each a direction, a radius and limits. Returns the last, with its tip.
    fn chain(
        &mut self,
        name: &str,
        mut parent: usize,
        mut at: Vec3,
        bones: &[([f64; 3], f64, Limits)],
    ) -> Handle {
        for (index, &(bone, radius, limits)) in bones.iter().enumerate() {
            let (node, bone) = (self.nodes.len(), Vec3::from(bone));
            self.nodes.push(Node::joint(format!("{name}{index}"), Some(parent), at));
            let mut joint = Joint::new(node, limits);
            match limits {
                Limits::SwingTwist { .. } => joint.axes = Quat::rotation_between(&Vec3::x(), &bone).unwrap(),
                Limits::Euler { order, x, .. } => {
                    self.nodes[node].transform.rotation = Rotation::Euler { angles: Vec3::zeros(), order };
                    joint.pre_bend[0] = x.filter(|x| x.contains(&0.0)).map_or(0.0, |x| 0.35 * (x[0] + x[1]));
                }
                Limits::Free => {}
            }
            self.setup.joints.push(joint);
            let count = (bone.norm() / (1.8 * radius)).ceil();
            let centres = (0..count as usize).map(|index| bone * (index as f64 + 0.5) / count);
            self.setup.spheres.extend(centres.map(|offset| Sphere {
                node,
                offset,
                radius,
                ignores: Vec::new(),
            }));
            (parent, at) = (node, bone);
        }
        Handle { offset: at, ..Handle::at(parent) }
    }

    fn limb(&mut self, name: &str, parent: usize, at: Vec3, bones: &[([f64; 3], f64, Limits)]) {
        let handle = self.chain(name, parent, at, bones);
        self.setup.handles.push(handle);
    }

    /// Excludes parents, and the pairs that nearly touch at rest.
    fn finish(mut self) -> Self {
        let world = self.world(&self.locals(&self.rest()));
        let parents = self.nodes.iter().enumerate().filter_map(|(node, link)| Some([link.parent?, node]));
        let touching = self.gaps(&world).filter(|(_, gap)| *gap < 0.004 * self.size).map(|(pair, _)| pair);
        self.setup.excluded_pairs = parents.chain(touching).collect();
        self.setup.excluded_pairs.sort_unstable();
        self
    }

    /// Swing-twist shoulders and hips on quaternion nodes; Euler joints elsewhere.
    pub fn biped(arm: f64, leg: f64, girth: f64) -> Self {
        let mut figure = Self::rooted(1.0, 2.0 * leg);
        let vertebra = ([0.0, 0.16, 0.0], girth, ball(0.3));
        let chest = figure.chain("spine", 0, Vec3::zeros(), &[vertebra; 3]).node;
        let head = [([0.0, 0.09, 0.0], 0.05, ball(0.5)), ([0.0, 0.16, 0.03], 0.09, ball(0.5))];
        figure.limb("neck", chest, Vec3::y() * 0.18, &head);
        for (side, x) in [("left", 1.0), ("right", -1.0)] {
            let cone = |twist: f64, swing: f64| Limits::SwingTwist {
                twist: [-twist, twist],
                swing_y: [-swing, 0.7 * swing],
                swing_z: [-0.8 * swing, swing],
            };
            let arm = [
                ([x * (girth + 0.04), 0.0, 0.0], 0.045, ball(0.25)),
                ([x * 0.3 * arm, -arm, 0.0], 0.04, cone(1.4, 2.0)),
                ([x * 0.1 * arm, -0.9 * arm, 0.0], 0.035, euler([-2.5, 0.0], [-0.3, 0.3], [0.0; 2])),
                ([0.0, -0.1, 0.0], 0.03, ball(0.7)),
            ];
            figure.limb(&format!("{side} arm"), chest, Vec3::new(x * 0.03, 0.13, 0.0), &arm);
            let leg = [
                ([0.0, -leg, 0.0], 0.065, cone(0.7, 1.3)),
                ([0.0, -leg, 0.0], 0.05, hinge(0.0, 2.4)),
                ([0.0, -0.03, 0.15], 0.04, ball(0.5)),
            ];
            figure.limb(&format!("{side} leg"), 0, Vec3::new(x * 0.1, -0.05, 0.0), &leg);
        }
        figure.finish()
    }

    pub fn quadruped() -> Self {
        let mut figure = Self::rooted(1.2, 0.7);
        let chest = figure.chain("spine", 0, Vec3::zeros(), &[([0.0, 0.0, 0.2], 0.12, ball(0.25)); 4]).node;
        figure.limb("neck", chest, Vec3::new(0.0, 0.05, 0.2), &[([0.0, 0.08, 0.1], 0.06, ball(0.5)); 3]);
        figure.limb("tail", 0, Vec3::new(0.0, 0.05, -0.08), &[([0.0, 0.0, -0.08], 0.02, ball(0.5)); 8]);
        for (side, x) in [("left", 0.13), ("right", -0.13)] {
            let top = ([0.0, -0.25, 0.0], 0.045, euler([-1.0, 1.0], [-0.4, 0.4], [-0.4, 0.4]));
            let bone = |length: f64, limits| ([0.0, -length, 0.0], 0.03, limits);
            let fore =
                [top, bone(0.22, hinge(-2.2, 0.0)), bone(0.12, hinge(0.0, 2.0)), bone(0.06, ball(0.5))];
            let hind =
                [top, bone(0.22, hinge(0.0, 2.2)), bone(0.16, hinge(-2.0, 0.0)), bone(0.06, ball(0.5))];
            figure.limb(&format!("{side} fore"), chest, Vec3::new(x, -0.06, 0.12), &fore);
            figure.limb(&format!("{side} hind"), 0, Vec3::new(x, -0.06, 0.0), &hind);
        }
        figure.finish()
    }

    pub fn hand() -> Self {
        let mut figure = Self::rooted(0.18, 0.0);
        let palm = figure.chain("palm", 0, Vec3::zeros(), &[([0.0, 0.08, 0.0], 0.02, ball(0.6))]).node;
        for (finger, length) in [0.04, 0.045, 0.042, 0.033].into_iter().enumerate() {
            let bone = |fraction: f64, limits| ([0.0, fraction * length, 0.0], 0.008, limits);
            let knuckle = euler([-0.3, 1.5], [0.0; 2], [-0.3, 0.3]);
            let bones = [bone(1.0, knuckle), bone(0.65, hinge(0.0, 1.7)), bone(0.5, hinge(0.0, 1.3))];
            let at = Vec3::new(0.033 - 0.022 * finger as f64, 0.09, 0.0);
            figure.limb(&format!("finger {finger} "), palm, at, &bones);
        }
        let bone = |limits| ([0.02, 0.025, 0.0], 0.009, limits);
        let thumb = [bone(ball(0.7)), bone(hinge(0.0, 1.0)), bone(hinge(0.0, 1.3))];
        figure.limb("thumb", palm, Vec3::new(0.025, 0.01, 0.005), &thumb);
        figure.finish()
    }

    /// A rope with handles at its middle and its end.
    pub fn rope(joints: usize) -> Self {
        let mut figure = Self::rooted(0.02 * joints as f64, 0.0);
        figure.limb("link", 0, Vec3::zeros(), &vec![([0.0, 0.02, 0.0], 0.015, ball(0.3)); joints]);
        figure.setup.handles.push(Handle::at(joints / 2));
        figure.finish()
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.size *= factor;
        self.nodes.iter_mut().for_each(|node| node.transform.translation *= factor);
        self.setup.handles.iter_mut().for_each(|handle| handle.offset *= factor);
        for sphere in &mut self.setup.spheres {
            (sphere.offset, sphere.radius) = (sphere.offset * factor, sphere.radius * factor);
        }
        self
    }

    pub fn rest(&self) -> Angles {
        vec![Vec3::zeros(); self.setup.joints.len()]
    }

    pub fn locals(&self, angles: &[Vec3]) -> Vec<Transform> {
        let mut locals: Vec<_> = self.nodes.iter().map(|node| node.transform).collect();
        for (joint, &angles) in self.setup.joints.iter().zip(angles) {
            locals[joint.node].rotation = match joint.limits {
                Limits::Euler { order, .. } => Rotation::Euler { angles, order },
                _ => {
                    let swing = Quat::from_scaled_axis(Vec3::new(0.0, angles.y, angles.z));
                    let twist = Quat::from_scaled_axis(Vec3::x() * angles.x);
                    Rotation::Quaternion(joint.axes * swing * twist * joint.axes.inverse())
                }
            };
        }
        locals
    }

    pub fn angles(&self, locals: &[Transform]) -> Angles {
        let of_joint = |joint: &Joint| match locals[joint.node].rotation {
            Rotation::Euler { angles, .. } => angles,
            Rotation::Quaternion(rotation) => {
                let turn = joint.axes.inverse() * rotation * joint.axes;
                let swing = Quat::rotation_between(&Vec3::x(), &(turn * Vec3::x())).unwrap();
                swing.scaled_axis() + (swing.inverse() * turn).scaled_axis()
            }
        };
        self.setup.joints.iter().map(of_joint).collect()
    }

    pub fn world(&self, locals: &[Transform]) -> Vec<Affine> {
        let skeleton = Skeleton::new(&self.nodes).unwrap();
        let mut world = skeleton.world_pose();
        skeleton.forward(locals, &mut world).unwrap();
        world.matrices().to_vec()
    }

    pub fn tips(&self, locals: &[Transform]) -> Vec<Vec3> {
        let world = self.world(locals);
        self.setup.handles.iter().map(|handle| world[handle.node].apply(&handle.offset)).collect()
    }

    pub fn goals(&self, angles: &[Vec3]) -> Vec<Goal> {
        self.tips(&self.locals(angles)).into_iter().map(Goal::at).collect()
    }

    /// Each sphere's centre and radius in the world.
    pub fn balls(&self, world: &[Affine]) -> Vec<(Vec3, f64)> {
        let scale = |node: usize| world[node].linear.determinant().abs().cbrt();
        self.setup
            .spheres
            .iter()
            .map(|s| (world[s.node].apply(&s.offset), s.radius * scale(s.node)))
            .collect()
    }

    /// The gaps of the checked pairs that are anywhere near each other.
    fn gaps(&self, world: &[Affine]) -> impl Iterator<Item = ([usize; 2], f64)> {
        let (balls, spheres) = (self.balls(world), &self.setup.spheres);
        let pairs = (0..balls.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        pairs
            .map(move |(a, b)| {
                (
                    [spheres[a].node, spheres[b].node],
                    (balls[a].0 - balls[b].0).norm() - balls[a].1 - balls[b].1,
                )
            })
            .filter(|(pair, gap)| *gap < 0.01 * self.size && pair[0] != pair[1])
            .filter(|(pair, _)| self.setup.excluded_pairs.binary_search(pair).is_err())
    }

    /// The narrowest gap, as a fraction of the size; negative for an overlap.
    pub fn clearance(&self, locals: &[Transform]) -> f64 {
        self.gaps(&self.world(locals)).fold(1.0, |min, (_, gap)| (gap / self.size).min(min))
    }

    pub fn is_valid(&self, locals: &[Transform]) -> bool {
        let angles = self.angles(locals);
        self.setup.joints.iter().zip(&angles).all(|(joint, angles)| keeps(&joint.limits, angles))
            && self.clearance(locals) > -1e-4
    }

    pub fn reaches(&self, locals: &[Transform], goals: &[Goal]) -> bool {
        let near =
            |(tip, goal): (&Vec3, &Goal)| goal.position.is_none_or(|at| (at - tip).norm() < 1e-3 * self.size);
        self.tips(locals).iter().zip(goals).all(near)
    }

    fn is_clear(&self, angles: &[Vec3]) -> bool {
        self.clearance(&self.locals(angles)) > 1e-3
    }

    /// A valid pose, drawn evenly from `fraction` of every range.
    pub fn random_pose(&self, rng: &mut Rng, fraction: f64) -> Angles {
        let mut draw = |joint: &Joint| loop {
            let angles = ranges(&joint.limits).map(|[min, max]| min + rng.f64() * (max - min));
            if keeps(&joint.limits, &angles.into()) {
                break Vec3::from(angles) * fraction;
            }
        };
        let poses = std::iter::repeat_with(|| self.setup.joints.iter().map(&mut draw).collect::<Angles>());
        poses.take(100_000).find(|angles| self.is_clear(angles)).unwrap()
    }

    /// A valid motion that eases from one random pose to the next, at up to `speed` radians a frame.
    pub fn random_motion(&self, rng: &mut Rng, start: Angles, frames: usize, speed: f64) -> Vec<Angles> {
        let mut motion = vec![start];
        while motion.len() < frames {
            let (from, to) = (motion[motion.len() - 1].clone(), self.random_pose(rng, 0.9));
            let count = (1.5 * largest_change(&from, &to) / speed).ceil();
            let frame = |index: usize| -> Angles {
                let time = index as f64 / count;
                from.iter()
                    .zip(&to)
                    .map(|(from, to)| from.lerp(to, time * time * (3.0 - 2.0 * time)))
                    .collect()
            };
            let leg: Vec<_> =
                (1..=count as usize).map(frame).take_while(|angles| self.is_clear(angles)).collect();
            if leg.len() == count as usize {
                motion.extend(leg);
            }
        }
        motion.truncate(frames);
        motion
    }
}

pub fn largest_change(before: &[Vec3], after: &[Vec3]) -> f64 {
    before.iter().zip(after).fold(0.0, |largest, (before, after)| (after - before).amax().max(largest))
}

fn ranges(limits: &Limits) -> [[f64; 2]; 3] {
    match *limits {
        Limits::Free => [[-4.0, 4.0]; 3],
        Limits::Euler { x, y, z, .. } => [x, y, z].map(Option::unwrap),
        Limits::SwingTwist { twist, swing_y, swing_z } => [twist, swing_y, swing_z],
    }
}

fn keeps(limits: &Limits, angles: &Vec3) -> bool {
    let ranges = ranges(limits);
    let fraction = |axis: usize| angles[axis] / ranges[axis][usize::from(angles[axis] > 0.0)];
    ranges.iter().zip(angles).all(|([min, max], angle)| (min - 1e-6..=max + 1e-6).contains(angle))
        && !(matches!(limits, Limits::SwingTwist { .. }) && fraction(1).hypot(fraction(2)) > 1.0 + 1e-6)
}

/// The handles of a biped.
pub const HEAD: usize = 0;
pub const LEFT_HAND: usize = 1;
pub const LEFT_FOOT: usize = 2;
pub const RIGHT_HAND: usize = 3;
pub const RIGHT_FOOT: usize = 4;
