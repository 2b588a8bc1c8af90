//! The motion of the target's vertices, from that of the surface that they are anchored to.

use myoform_core::math::{Affine, Mat3, Vec3, polar_rotation};

use super::anchor::{Anchor, Lever};
use crate::transfer::geometry::{Moments, Surface};

pub struct Follower<'a> {
    surface: &'a Surface,
    pub anchors: Vec<Anchor>,
    /// For each site that a lever stands on, its triangles.
    fans: Vec<(usize, Vec<[u32; 3]>)>,
    /// For each site, its rotation in the current sculpt, less the identity.
    turns: Vec<Mat3>,
    /// For each part, its motion in the current sculpt, less the identity. Only those that are followed have one.
    motions: Vec<Option<Affine>>,
}

impl<'a> Follower<'a> {
    pub fn new(surface: &'a Surface, anchors: Vec<Anchor>) -> Self {
        let (mut fans, mut motions) = (vec![None; surface.points.len()], vec![None; surface.parts.len()]);
        for anchor in &anchors {
            match anchor.lever {
                Lever::None => {}
                Lever::Offset(_) => {
                    anchor.hit.sites.into_iter().for_each(|site| fans[site as usize] = Some(Vec::new()))
                }
                Lever::Rigid(part, _) => motions[part as usize] = Some(Affine::IDENTITY),
            }
        }
        for &[a, b, c] in &surface.triangles {
            for triangle in [[a, b, c], [b, c, a], [c, a, b]] {
                fans[triangle[0] as usize].iter_mut().for_each(|fan| fan.push(triangle));
            }
        }
        let fans: Vec<_> =
            fans.into_iter().enumerate().filter_map(|(site, fan)| Some((site, fan?))).collect();
        let turns = vec![Mat3::zeros(); if fans.is_empty() { 0 } else { surface.points.len() }];
        Self { surface, anchors, fans, turns, motions }
    }

    /// Takes a sculpt, as a delta for each site.
    pub fn set(&mut self, deltas: &[Vec3]) {
        let points = &self.surface.points;
        for (site, fan) in &self.fans {
            let (mut covariance, mut moves) = (Mat3::zeros(), false);
            for triangle in fan {
                let edges = [1, 2].map(|corner| points[triangle[corner] as usize] - points[*site]);
                let changes = [1, 2].map(|corner| deltas[triangle[corner] as usize] - deltas[*site]);
                let moved = [edges[0] + changes[0], edges[1] + changes[1]];
                let normal = edges[0].cross(&edges[1]).try_normalize(0.0).unwrap_or_default();
                covariance += moved[0] * edges[0].transpose() + moved[1] * edges[1].transpose();
                covariance += moved[0].cross(&moved[1]) * normal.transpose();
                moves |= changes != [Vec3::zeros(); 2];
            }
            let turns = moves && covariance.determinant() > 0.0;
            self.turns[*site] =
                if turns { polar_rotation(&covariance) - Mat3::identity() } else { Mat3::zeros() };
        }
        for (sites, motion) in
            self.surface.parts.iter().zip(&mut self.motions).filter(|(_, motion)| motion.is_some())
        {
            let pairs = sites
                .iter()
                .map(|&site| site as usize)
                .map(|site| (points[site], points[site] + deltas[site], 1.0));
            let moments: Moments = pairs.collect();
            let rigid = moments.about_centres(moments.turn(false));
            *motion = Some(Affine { linear: rigid.linear - Mat3::identity(), ..rigid });
        }
    }

    /// A vertex's delta in the sculpt that was set.
    #[inline]
    pub fn delta(&self, vertex: usize, deltas: &[Vec3]) -> Vec3 {
        let Anchor { hit, lever } = &self.anchors[vertex];
        match lever {
            Lever::None if hit.shares[0] == 1.0 => deltas[hit.sites[0] as usize],
            Lever::None => hit.blend(deltas),
            Lever::Offset(offset) => hit.blend(deltas) + hit.blend(&self.turns) * offset,
            Lever::Rigid(part, place) => {
                self.motions[*part as usize].map_or(Vec3::zeros(), |motion| motion.apply(place))
            }
        }
    }
}
