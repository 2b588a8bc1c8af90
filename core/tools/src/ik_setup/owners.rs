//! Gives each ball to a joint: the one that carries most of the skin around it, unless the ball lies in the trunk.

use std::collections::BTreeMap;

use myoform_core::math::Vec3;

use super::spheres::Ball;
use super::surface::Sample;
use crate::humanoid::Figure;

pub(super) fn assign(balls: &[Ball], samples: &[Sample], figure: Option<&Figure>) -> Vec<Option<usize>> {
    let voted = |ball: &Ball| {
        let mut votes = BTreeMap::<usize, usize>::new();
        ball.covers.iter().for_each(|&sample| *votes.entry(samples[sample].node).or_default() += 1);
        votes.into_iter().max_by_key(|(_, count)| *count).map(|(node, _)| node)
    };
    let mut owners: Vec<_> = balls.iter().map(voted).collect();
    figure.into_iter().for_each(|figure| return_to_trunk(figure, balls, &mut owners));
    owners
}

/// The skin of the armpits and of the sides of the chest is often weighted to the arms, which would then swing a part
/// of the chest about with them. A ball goes to the trunk if it is nearer to the spine than to the arm, each distance
/// counted in that part's own thickness.
fn return_to_trunk(Figure { survey, body, rest, .. }: &Figure, balls: &[Ball], owners: &mut [Option<usize>]) {
    let at = |node: usize| rest.pose.position(node);
    let top = rest.pose.between(body.limbs.arms, 0);
    let ends = body.spine[1..].iter().map(|&node| at(node)).chain([top]);
    let spine: Vec<_> = body.spine.iter().zip(ends).map(|(&node, end)| (node, [at(node), end])).collect();
    let nearest_in_spine = |ball: &Ball| {
        spine
            .iter()
            .map(|(node, bone)| (distance(&ball.centre, bone), *node))
            .min_by(|a, b| a.0.total_cmp(&b.0))
    };
    let thickness = |gap: &dyn Fn(&Ball) -> f64| {
        balls.iter().filter(|ball| gap(ball) < ball.radius).map(|ball| ball.radius).fold(0.0, f64::max)
    };
    let trunk = thickness(&|ball| nearest_in_spine(ball).map_or(f64::INFINITY, |nearest| nearest.0));
    for [shoulder, elbow, wrist] in body.limbs.arms {
        let bones = [[at(shoulder), at(elbow)], [at(elbow), at(wrist)]];
        let lower_half = [at(shoulder).lerp(&at(elbow), 0.5), at(elbow)];
        let arm = thickness(&|ball| distance(&ball.centre, &lower_half));
        let joints = survey.chain(body.neck[0], elbow);
        // Twist joints and helpers hang from these, and carry skin too.
        let is_arm = |node: usize| {
            let is_helper =
                || survey.joints_above(node).next().is_some_and(|parent| joints.contains(&parent));
            joints.contains(&node) || node != wrist && survey.children[node].is_empty() && is_helper()
        };
        for (ball, owner) in balls.iter().zip(&mut *owners).filter(|(_, owner)| owner.is_some_and(is_arm)) {
            let from_arm = distance(&ball.centre, &bones[0]).min(distance(&ball.centre, &bones[1]));
            if let Some((from_spine, node)) = nearest_in_spine(ball)
                && from_spine * arm < from_arm * trunk
                && from_arm > ball.radius.min(arm)
                && from_spine < 2.0 * trunk
            {
                *owner = Some(node);
            }
        }
    }
}

fn distance(point: &Vec3, [from, to]: &[Vec3; 2]) -> f64 {
    let along = (point - from).dot(&(to - from)) / (to - from).norm_squared().max(f64::MIN_POSITIVE);
    (point - from.lerp(to, along.clamp(0.0, 1.0))).norm()
}
