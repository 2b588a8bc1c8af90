//! Brings the two surfaces together. The target is taken into the source's world, where all the work is done.

use myoform_core::error::{Error, Result, check_index};
use myoform_core::math::{Affine, Vec3};

use super::fit::{carry_along, fit};
use super::geometry::{Moments, Seams, Surface, Tree, scale_of};
use super::options::{Method, Options, Report};
use super::placement::Search;
use super::source::Source;
use super::world::World;

/// A landmark that is this many radii from where the others put it is reported, and one that is twice as far refused.
const STRAY_LANDMARK: f64 = 0.4;

pub struct Relation {
    pub method: Method,
    /// From the source's world to the target's.
    pub to_target: Affine,
    /// The source's surface at the target's proportions, unless it keeps its own.
    pub fitted: Option<Surface>,
    /// For each vertex of the target, the source's that it is.
    pub counterparts: Vec<Option<u32>>,
    /// The target's meshes that have no counterparts.
    pub target: Option<Unmatched>,
}

pub struct Unmatched {
    /// Every vertex.
    pub points: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub surface: Surface,
    /// Whether each site is in a part that the source was fitted to.
    pub is_skin: Vec<bool>,
}

fn take_back(to_target: &Affine, points: &[Vec3]) -> Result<Vec<Vec3>> {
    let back = to_target.inverse().ok_or_else(|| Error::new("the target", "it has no size"))?;
    Ok(points.iter().map(|point| back.apply(point)).collect())
}

impl Relation {
    /// The surface that the target is bound to.
    pub fn surface<'a>(&'a self, source: &'a Source) -> &'a Surface {
        self.fitted.as_ref().unwrap_or(&source.surface)
    }

    /// For a target that has the topology of the source's skin. Its other meshes follow.
    pub fn by_vertices(source: &Source, target: &World, counterparts: Vec<Option<u32>>) -> Result<Self> {
        let rest = &source.surface;
        let sites = || {
            counterparts
                .iter()
                .enumerate()
                .filter_map(|(vertex, own)| Some((vertex, rest.site_of[(*own)? as usize] as usize)))
        };
        let moments: Moments =
            sites().map(|(vertex, site)| (rest.points[site], target.points[vertex], 1.0)).collect();
        let to_target =
            moments.similarity(true).ok_or_else(|| Error::new("the meshes", "one of them has no size"))?;
        let points = take_back(&to_target, &target.points)?;
        let (mut places, mut known) = (rest.points.clone(), vec![false; rest.points.len()]);
        sites().for_each(|(vertex, site)| (places[site], known[site]) = (points[vertex], true));
        let unmatched = counterparts.contains(&None).then(|| {
            let all = target
                .triangles
                .iter()
                .flatten()
                .filter(|corners| counterparts[corners[0] as usize].is_none());
            let triangles: Vec<_> = all.copied().collect();
            let surface = Surface::new(&points, &triangles, Seams::Shut, &|_, _| true);
            Unmatched { is_skin: vec![false; surface.points.len()], points, triangles, surface }
        });
        let fitted = Some(rest.clone().moved_to(carry_along(source, places, &known)));
        Ok(Self { method: Method::Vertices, to_target, fitted, counterparts, target: unmatched })
    }

    /// For a target of another topology.
    pub fn by_surfaces(
        source: &Source,
        worlds: [&World; 2],
        options: &Options,
        report: &mut Report,
        progress: &mut dyn FnMut(f64),
    ) -> Result<Self> {
        if source.surface.triangles.is_empty() {
            return Err(Error::new(
                "the source",
                "it has no polygons, and its vertices are not the target's",
            ));
        }
        let mut triangles = worlds[1].triangles.concat();
        let mut surface = Surface::new(&worlds[1].points, &triangles, Seams::Shut, &|_, _| true);
        let search = Search { source, worlds, target: &surface };
        let placement =
            search.place(options.method, landmarked(source, worlds, &options.landmarks, report)?)?;
        let (method, to_target) = (placement.method, placement.to_target);
        if placement.is_guess {
            let scale = scale_of(&to_target);
            report.notes.push(format!(
                "the meshes were not aligned, so the source was found on the target by its shape, at {scale:.4} \
                 times its size; give landmarks if that is wrong"
            ));
        }
        if placement.is_doubtful {
            report.warnings.push(
                "it is shaped so unlike the source that the eyes and the mouth may be misplaced; give landmarks".into(),
            );
        }
        let is_skin = if method == Method::Fit {
            search.target_skin(&placement)
        } else {
            vec![false; surface.points.len()]
        };
        if placement.is_inside_out {
            report.notes.push("the target's faces wind the other way than the source's".into());
            let all = [&mut triangles, &mut surface.triangles, &mut surface.corners].into_iter().flatten();
            all.for_each(|triangle| triangle.swap(1, 2));
        }
        let points = take_back(&to_target, &worlds[1].points)?;
        if to_target != Affine::IDENTITY || placement.is_inside_out {
            let sites = surface.vertex_of.iter().map(|&vertex| points[vertex as usize]).collect();
            surface = surface.moved_to(sites);
        }
        let mut fitted = None;
        if method == Method::Fit {
            if !is_skin.contains(&true) {
                return Err(Error::new(
                    "the target",
                    "no polygon of it is near the source; align them, or give landmarks",
                ));
            }
            let goal = |&[own, other]: &[usize; 2]| (source.surface.site_of[own] as usize, points[other]);
            let landmarks: Vec<_> = options.landmarks.iter().map(goal).collect();
            let places =
                fit(source, &Tree::new(&surface, &|site| is_skin[site]), &is_skin, &landmarks, progress)?;
            fitted = Some(source.surface.clone().moved_to(places));
        }
        let counterparts = vec![None; points.len()];
        Ok(Self {
            method,
            to_target,
            fitted,
            counterparts,
            target: Some(Unmatched { points, triangles, surface, is_skin }),
        })
    }
}

/// The similarity that best takes the source's landmarks to the target's.
fn landmarked(
    source: &Source,
    worlds: [&World; 2],
    landmarks: &[[usize; 2]],
    report: &mut Report,
) -> Result<Option<Affine>> {
    if landmarks.is_empty() {
        return Ok(None);
    }
    let place = |[own, other]: [usize; 2]| format!("the landmark {own} {other}");
    for &pair in landmarks {
        for (side, kind) in ["source vertex", "target vertex"].into_iter().enumerate() {
            check_index(kind, pair[side], worlds[side].points.len())
                .map_err(|error| error.within(place(pair)))?;
        }
    }
    let points = |&[own, other]: &[usize; 2]| (worlds[0].points[own], worlds[1].points[other], 1.0);
    let moments: Moments = landmarks.iter().map(points).collect();
    let map = moments.similarity(false).filter(|_| !moments.is_collinear());
    let map =
        map.ok_or_else(|| Error::new("the landmarks", "at least three are needed that are not in one line"))?;
    let error = |map: &Affine, pair: &[usize; 2]| (map.apply(&points(pair).0) - points(pair).1).norm();
    let total = |map: &Affine| landmarks.iter().map(|pair| error(map, pair)).sum::<f64>();
    if moments.similarity(true).is_some_and(|mirror| 2.0 * total(&mirror) < total(&map)) {
        return Err(Error::new(
            "the landmarks",
            "they fit the source's mirror image, so left and right are swapped",
        ));
    }
    let unit = source.radius.max(moments.radii()[0]) * scale_of(&map);
    let worst = landmarks.iter().map(|pair| (*pair, error(&map, pair))).max_by(|a, b| a.1.total_cmp(&b.1));
    if let Some((pair, error)) = worst.filter(|worst| worst.1 > STRAY_LANDMARK * unit) {
        let stray = Error::new(place(pair), format!("it is {error:.3} from where the others put it"));
        if error > 2.0 * STRAY_LANDMARK * unit {
            return Err(stray);
        }
        report.warnings.push(stray.to_string());
    }
    Ok(Some(map))
}
