//! Fits the source's skin to the target's, by non-rigid iterative closest points from coarse to fine.
//!
//! Each step matches points both ways, by position and normal, and moves the skin by the matches' weighted mean over a
//! neighbourhood, as Thirion's demons do. The neighbourhood is measured along the surface, so two lips move apart.

use myoform_core::error::Result;
use myoform_core::math::Vec3;

use super::geometry::{Hit, Laplacian, Moments, Solver, Surface, Tree, add_scaled};
use super::source::Source;

/// The steps at each width of the neighbourhood. The width halves from the source's radius down to an edge.
const STEPS: usize = 4;
const MAX_LEVELS: usize = 10;
/// How far a match may be, and the distance that a difference of 1 between normals counts as, in radii. Each goes
/// from the first value at the coarsest level to the second at the finest.
const REACH: [f64; 2] = [0.5, 0.15];
const BIAS: [f64; 2] = [0.12, 0.04];
/// A match is doubted if the way back ends this many radii from its start, as for a mouth that the target lacks.
const ROUND_TRIP: f64 = 0.08;
/// Skin with less than this share of good matches around it moves less.
const DAMPING: f32 = 0.05;
/// A landmark weighs as much as this many neighbourhoods of matches.
const LANDMARK: f64 = 30.0;
/// Landmarks are not trusted to better than this many radii.
const LANDMARK_ACCURACY: f64 = 0.04;

/// The weighted sum of the wanted moves, and the sum of the weights.
type Pull = [f32; 4];

fn pull(by: Vec3, weight: f64) -> Pull {
    [by.x, by.y, by.z, 1.0].map(|value| (value * weight) as f32)
}

/// Returns the new place of each of the source's sites. `target` has the target's skin, laid roughly on the source,
/// and each landmark is a site with where it should go.
pub fn fit(
    source: &Source,
    target: &Tree,
    is_target_skin: &[bool],
    landmarks: &[(usize, Vec3)],
    progress: &mut dyn FnMut(f64),
) -> Result<Vec<Vec3>> {
    let (rest, spacing) = (&source.surface, source.spacing(&source.mobile));
    let levels = ((2.0 * source.radius / spacing).log2().ceil() as usize).clamp(2, MAX_LEVELS);
    let laplacian = Laplacian::new(rest.points.len(), &rest.links(&source.is_skin));
    let skin = Tree::new(rest, &|site| source.is_skin[site]);
    // A landmark on an eyeball or a tooth pulls the skin beside it.
    let on_skin = |&(site, goal): &(usize, Vec3)| {
        let hit = if source.is_skin[site] {
            Hit::at(site as u32)
        } else {
            skin.closest(&rest.points[site], f64::INFINITY)?
        };
        Some((hit.site(), goal + rest.points[hit.site()] - rest.points[site]))
    };
    let landmarks: Vec<_> = landmarks.iter().filter_map(on_skin).collect();
    let mut fitted = rest.clone();
    for level in 0..levels {
        let width = source.radius / f64::from(1 << level);
        let smoother = Smoother::new(source, &laplacian, width)?;
        let along = level as f64 / (levels - 1) as f64;
        let [reach, bias] = [REACH, BIAS].map(|[from, to]| source.radius * from * (to / from).powf(along));
        for _ in 0..STEPS {
            let mut pulls = matches(source, &fitted, (target, is_target_skin), [reach, bias, width]);
            for &(site, goal) in landmarks.iter().filter(|_| width >= LANDMARK_ACCURACY * source.radius) {
                add_scaled(
                    &mut pulls[site],
                    &pull(goal - fitted.points[site], LANDMARK * width * width),
                    1.0,
                );
            }
            let moves = smoother.mean(pulls);
            let points = fitted.points.iter().zip(moves).map(|(point, by)| point + by).collect();
            fitted = fitted.moved_to(points);
        }
        progress((level + 1) as f64 / levels as f64);
    }
    Ok(carry_along(source, fitted.points, &source.is_skin))
}

fn matches(
    source: &Source,
    fitted: &Surface,
    (target, is_target_skin): (&Tree, &[bool]),
    [reach, bias, width]: [f64; 3],
) -> Vec<Pull> {
    let own = Tree::new(fitted, &|site| source.is_skin[site]);
    let find = |from: &Surface, is_skin: &[bool], to: &Tree| -> Vec<Option<Hit>> {
        let find = |site: usize| to.closest_facing(&from.points[site], &from.normals[site], bias, reach);
        (0..from.points.len()).map(|site| is_skin[site].then(|| find(site)).flatten()).collect()
    };
    let hits = [find(fitted, &source.is_skin, target), find(target.surface, is_target_skin, &own)];
    let (surfaces, typical) = ([fitted, target.surface], source.spacing(&source.mobile));
    let mut pulls = vec![[0.0; 4]; fitted.points.len()];
    for side in 0..2 {
        let (from, to) = (surfaces[side], surfaces[1 - side]);
        for (site, hit) in hits[side].iter().enumerate().filter_map(|(site, hit)| Some((site, (*hit)?))) {
            let Some(back) = hits[1 - side][hit.site()].filter(|_| !hit.is_on_border(to)) else { continue };
            let by = hit.blend(&to.points) - from.points[site];
            let trip = back.blend(&from.points) - to.points[hit.site()] + by;
            let cost =
                hit.squared + (hit.blend(&to.normals) - from.normals[site]).norm_squared() * bias * bias;
            let doubt = 1.0 + trip.norm_squared() / (ROUND_TRIP * source.radius).powi(2);
            // Modellers put vertices where the features are, so density counts as well as area.
            let mass = (from.areas[site].sqrt() * typical).min(width * width);
            let weight = mass * (1.0 - cost / (reach * reach)).max(0.0).powi(2) / doubt;
            if side == 0 {
                add_scaled(&mut pulls[site], &pull(by, weight), 1.0);
            } else {
                for (site, share) in hit.sites.into_iter().zip(hit.shares) {
                    add_scaled(&mut pulls[site as usize], &pull(-by, weight), share as f32);
                }
            }
        }
    }
    pulls
}

/// Two steps of implicit diffusion over the skin. One alone would leave a spike at each landmark.
struct Smoother {
    solver: Solver,
    masses: Vec<f32>,
    inverse_area: f32,
}

impl Smoother {
    fn new(source: &Source, laplacian: &Laplacian, width: f64) -> Result<Self> {
        let inverse_area = 4.0 / (width * width);
        let masses = source.surface.areas.iter().map(|area| area.max(source.noise().powi(2)) * inverse_area);
        let free: Vec<_> =
            (0..).zip(masses.clone()).filter(|&(site, _)| source.is_skin[site as usize]).collect();
        let masses = masses.map(|mass| mass as f32).collect();
        Ok(Self { solver: laplacian.factorise(&free)?, masses, inverse_area: inverse_area as f32 })
    }

    fn mean(&self, mut pulls: Vec<Pull>) -> Vec<Vec3> {
        let mut spread = vec![[0.0; 4]; pulls.len()];
        self.solver.solve(&pulls, &mut spread);
        for ((pull, spread), mass) in pulls.iter_mut().zip(&spread).zip(&self.masses) {
            *pull = spread.map(|value| value * mass * self.inverse_area);
        }
        self.solver.solve(&pulls, &mut spread);
        spread
            .into_iter()
            .map(|[x, y, z, weight]| Vec3::from([x, y, z].map(|sum| f64::from(sum / (weight + DAMPING)))))
            .collect()
    }
}

/// Completes `points`, of which only the `known` parts have their new places. The others go with the nearest of those.
pub fn carry_along(source: &Source, mut points: Vec<Vec3>, known: &[bool]) -> Vec<Vec3> {
    if known.iter().all(|&is_known| is_known) {
        return points;
    }
    let rest = &source.surface;
    let tree = Tree::new(rest, &|site| known[site]);
    for (sites, &is_rigid) in rest.parts.iter().zip(&source.is_rigid) {
        let unknown = || sites.iter().map(|&site| site as usize).filter(|&site| !known[site]);
        for site in unknown() {
            let hit = tree.closest(&rest.points[site], f64::INFINITY);
            points[site] = rest.points[site]
                + hit.map_or(Vec3::zeros(), |hit| hit.blend(&points) - hit.blend(&rest.points));
        }
        let moments: Moments = unknown().map(|site| (rest.points[site], points[site], 1.0)).collect();
        if let Some(similarity) = moments.similarity(false).filter(|_| is_rigid) {
            unknown().for_each(|site| points[site] = similarity.apply(&rest.points[site]));
        }
    }
    points
}
