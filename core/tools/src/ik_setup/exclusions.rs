//! Which spheres may overlap: those that a joint holds together, and those that touch at rest.

use std::collections::{BTreeMap, BTreeSet};

use myoform_core::ik::{Overlaps, Setup};
use myoform_core::math::Affine;
use myoform_core::skeleton::Anatomy;

use crate::humanoid::Figure;

/// Flesh folds around a joint, so spheres up to this many joints apart ignore each other if their gap at rest is less
/// than `CREASE` times the smaller radius. Higher values let joints bend further, and let more real overlaps through.
const NEIGHBOURHOOD: usize = 3;
const CREASE: f64 = 0.5;
/// This fraction of an upper arm, from the shoulder, may press into the trunk. Less holds a hanging arm away from the
/// body, and more lets it sink in.
const ARMPIT: f64 = 0.45;

/// Lets the top of each arm overlap the trunk. The test for touching at rest cannot find this, because characters are
/// bound with their arms raised.
pub(super) fn exclude_armpits(setup: &mut Setup, Figure { survey, body, rest, .. }: &Figure) {
    for [shoulder, elbow, _] in body.limbs.arms {
        let mut trunk = [&body.spine[..], &survey.chain(body.hips, shoulder)].concat();
        trunk.pop();
        // Breasts and other soft parts hang from the chest.
        let is_limb = |node: usize| body.limbs.arms.iter().any(|arm| survey.is_within(arm[0], node));
        let soft = survey
            .child_joints(body.neck[0])
            .into_iter()
            .filter(|&node| !is_limb(node) && !body.neck.contains(&node));
        trunk.extend(soft.flat_map(|node| survey.subtree(node)).filter(|&node| node < survey.own_count));
        let [top, bottom] = [shoulder, elbow].map(|node| rest.pose.position(node));
        let is_upper_arm = |node: usize| survey.is_within(node, shoulder) && !survey.is_within(node, elbow);
        // The flesh under the shoulder joint is where the arm hangs, and gives way to it.
        let upper_arm: Vec<_> = survey
            .subtree(shoulder)
            .into_iter()
            .filter(|&node| is_upper_arm(node) && node < survey.own_count)
            .collect();
        let outwards = (top - rest.pose.between(body.limbs.arms, 0)).normalize();
        for sphere in setup.spheres.iter_mut().filter(|sphere| trunk.contains(&sphere.node)) {
            let (centre, radius) = sphere.placed(&rest.pose.world);
            if (centre - top).dot(&outwards) + radius > 0.0
                && (centre - top).norm() < ARMPIT * (bottom - top).norm() + radius
            {
                sphere.ignores.extend(&upper_arm);
            }
        }
        for sphere in setup.spheres.iter_mut().filter(|sphere| is_upper_arm(sphere.node)) {
            if (sphere.placed(&rest.pose.world).0 - top).dot(&(bottom - top))
                < ARMPIT * (bottom - top).norm_squared()
            {
                sphere.ignores.extend(&trunk);
            }
        }
    }
    for sphere in &mut setup.spheres {
        sphere.ignores.sort_unstable();
        sphere.ignores.dedup();
    }
}

/// Excludes the spheres that overlap in a pose, so that IK leaves that pose alone.
pub(super) fn exclude_overlapping(setup: &mut Setup, world: &[Affine]) {
    let placed: Vec<_> = setup.spheres.iter().map(|sphere| sphere.placed(world)).collect();
    for ([first, second], _) in Overlaps::new(setup).find(&placed, 1.0) {
        let (node, ignores) = (setup.spheres[first].node, &mut setup.spheres[second].ignores);
        ignores.extend(Some(node).filter(|node| !ignores.contains(node)));
    }
}

/// Excludes the spheres that touch at rest, which means a gap below `margin`, and the nodes that one joint separates.
pub(super) fn exclude_touching(setup: &mut Setup, anatomy: &Anatomy, rest: &[Affine], margin: f64) {
    let locked: BTreeSet<_> =
        setup.joints.iter().filter(|joint| joint.locked == [true; 3]).map(|joint| joint.node).collect();
    let mut bodies = BTreeMap::<usize, Vec<usize>>::new();
    for (index, sphere) in setup.spheres.iter().enumerate() {
        bodies.entry(sphere.node).or_default().push(index);
    }
    let balls: Vec<_> = setup.spheres.iter().map(|sphere| sphere.placed(rest)).collect();
    let moving_joints = |node| -> BTreeSet<_> {
        anatomy.path_to_root(node).filter(|node| anatomy.is_joint(*node) && !locked.contains(node)).collect()
    };
    let bodies: Vec<_> =
        bodies.into_iter().map(|(node, spheres)| (node, spheres, moving_joints(node))).collect();

    setup.excluded_pairs.clear();
    for (index, first) in bodies.iter().enumerate() {
        for second in &bodies[index + 1..] {
            let joints_between = first.2.symmetric_difference(&second.2).count();
            let crease = if joints_between <= NEIGHBOURHOOD { CREASE } else { 0.0 };
            let touch = |a: usize, b: usize| {
                let ((a, a_radius), (b, b_radius)) = (balls[a], balls[b]);
                (a - b).norm() - a_radius - b_radius < margin.max(crease * a_radius.min(b_radius))
            };
            // Only the touching spheres of the deeper node are excused: the top of the arm ignores the chest, and the
            // rest of the arm does not.
            let (outer, inner) =
                if first.2.len() > second.2.len() { (first, second) } else { (second, first) };
            let touching: Vec<_> =
                outer.1.iter().copied().filter(|&a| inner.1.iter().any(|&b| touch(a, b))).collect();
            if joints_between <= 1 || touching.len() == outer.1.len() {
                setup.excluded_pairs.push([first.0, second.0]);
            } else {
                touching.into_iter().for_each(|sphere| setup.spheres[sphere].ignores.push(inner.0));
            }
        }
    }
}
