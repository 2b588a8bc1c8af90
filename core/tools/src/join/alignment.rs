//! Finds the change of units, axes and origin that lays a face on its character, by hypothesis and test.
//!
//! One edge of the face is tried against every edge of the character. A pair that is parallel after some turn by
//! right angles gives a scale and an offset. Vertices at growing distances then either refine those by least squares,
//! or rule them out.

use myoform_core::error::{Error, Result};
use myoform_core::math::{Bounds, Mat3, Vec3, widen};
use myoform_core::mesh::Faces;
use myoform_core::scene::Mesh;

use super::points::{Points, TOLERANCE};

/// While a fit rests on only a few vertices, the next may be this many tolerances from its counterpart. Less rejects
/// true fits of rounded data, and more lets false ones survive longer.
const SLACK: f64 = 4.0;
/// With more candidate alignments than this the face counts as ambiguous. A piece of a regular grid fits everywhere,
/// and listing all the ways would take minutes.
const MAX_GUESSES: usize = 1000;

/// The map `point ↦ scale · axes · point + offset`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Alignment {
    pub scale: f64,
    pub axes: Mat3,
    pub offset: Vec3,
}

impl Alignment {
    /// Finds the alignment under which every vertex of `face` lies on a vertex of `meshes`. If there are several, the
    /// one that changes the least is chosen.
    pub fn find(face: &Mesh, meshes: &[Mesh]) -> Result<Self> {
        let search = Search::new(face, meshes);
        let unmoved = Self { scale: 1.0, axes: Mat3::identity(), offset: Vec3::zeros() };
        if search.unmatched(&unmoved).next().is_none() {
            return Ok(unmoved);
        }
        let mut guesses = search.guesses(face, meshes)?;
        guesses.sort_by_key(|guess| search.implausibility(guess));
        for equals in guesses.chunk_by(|a, b| search.implausibility(a) == search.implausibility(b)) {
            let mut fitting = equals.iter().filter_map(|guess| Some((guess, search.confirmed(guess)?)));
            let Some((guess, found)) = fitting.next() else { continue };
            if fitting.any(|(other, _)| !search.agree(guess, other)) {
                return Err(ambiguity());
            }
            return Ok(found);
        }
        let fallbacks = guesses.first().into_iter().chain([&unmoved]);
        let unmatched =
            fallbacks.map(|guess| search.unmatched(guess).collect::<Vec<_>>()).min_by_key(Vec::len);
        Err(match unmatched.as_deref() {
            Some(unmatched @ [first, ..]) if 2 * unmatched.len() < search.vertices.len() => Error::new(
                format!("vertex {first}"),
                format!(
                    "the character has no vertex there; {} of {} are missing, so one of the two was edited",
                    unmatched.len(),
                    search.vertices.len()
                ),
            ),
            _ => Error::new(
                "vertices",
                "no scale, offset and turn by right angles lays them on the character's; both must have the \
                 same rest shape",
            ),
        })
    }

    pub fn apply(&self, point: &Vec3) -> Vec3 {
        self.turn(point) + self.offset
    }

    /// The image of a difference between points.
    pub fn turn(&self, delta: &Vec3) -> Vec3 {
        self.axes * delta * self.scale
    }
}

fn ambiguity() -> Error {
    let cause = "they fit the character in more than one way; export the face with the character's units, axes \
                 and origin";
    Error::new("vertices", cause)
}

struct Search {
    /// The face's vertices, except any that no polygon uses, which exporters drop.
    vertices: Vec<(usize, Vec3)>,
    bounds: Bounds,
    /// How far a vertex may be from its counterpart, in the face's units.
    tolerance: f64,
    character: Points,
    character_bounds: Bounds,
}

impl Search {
    fn new(face: &Mesh, meshes: &[Mesh]) -> Self {
        let mut is_used = vec![face.faces.sizes.is_empty(); face.points.len()];
        face.faces.corners.iter().for_each(|&vertex| is_used[vertex as usize] = true);
        let vertices: Vec<_> =
            face.points.iter().map(widen).enumerate().filter(|&(vertex, _)| is_used[vertex]).collect();
        let bounds = Bounds::of(vertices.iter().map(|&(_, point)| point));
        let character = meshes.iter().flat_map(|mesh| &mesh.points).map(widen);
        Self {
            vertices,
            tolerance: TOLERANCE * bounds.diagonal(),
            bounds,
            character: Points::new(character.clone()),
            character_bounds: Bounds::of(character),
        }
    }

    fn counterpart(&self, alignment: &Alignment, point: &Vec3, tolerances: f64) -> Option<Vec3> {
        self.character.nearest(&alignment.apply(point), tolerances * self.tolerance * alignment.scale)
    }

    fn unmatched(&self, alignment: &Alignment) -> impl Iterator<Item = usize> {
        let unmatched =
            self.vertices.iter().filter(|(_, point)| self.counterpart(alignment, point, 1.0).is_none());
        unmatched.map(|&(vertex, _)| vertex)
    }

    /// Every alignment that lays an anchoring edge on an edge of the character, and a sample of vertices too.
    fn guesses(&self, face: &Mesh, meshes: &[Mesh]) -> Result<Vec<Alignment>> {
        let (right_angle_rotations, mut guesses) = (right_angle_rotations(), Vec::new());
        for [from, to] in anchors(face) {
            let (probes, length) = (self.probes(&from), (to - from).norm());
            let direction = (to - from) / length;
            let (signature, relative_error) =
                (sorted_magnitudes(&direction), SLACK * self.tolerance / length);
            for [start, end] in meshes.iter().flat_map(|mesh| edges(&mesh.faces, &mesh.points)) {
                let Some(along) = (end - start).try_normalize(0.0) else { continue };
                if (sorted_magnitudes(&along) - signature).norm() > relative_error {
                    continue;
                }
                for (start, end, along) in [(start, end, along), (end, start, -along)] {
                    let parallel = right_angle_rotations
                        .iter()
                        .filter(|&axes| (axes * direction - along).norm() <= relative_error);
                    guesses.extend(parallel.filter_map(|&axes| {
                        self.grown(Fit::new(axes, [(from, start), (to, end)]), &probes, relative_error)
                    }));
                }
                if guesses.len() > MAX_GUESSES {
                    return Err(ambiguity());
                }
            }
        }
        Ok(guesses)
    }

    /// A sample of the vertices, each a little farther from `centre` than the last.
    fn probes(&self, centre: &Vec3) -> Vec<Vec3> {
        let mut points: Vec<_> = self.vertices.iter().map(|&(_, point)| point).collect();
        points.sort_by(|a, b| (a - centre).norm_squared().total_cmp(&(b - centre).norm_squared()));
        let ranks = std::iter::successors(Some(1), |rank| Some(rank + 1 + rank / 4));
        ranks.map_while(|rank| points.get(rank)).chain(points.last()).copied().collect()
    }

    /// Refines `fit` with each probe in turn, or returns `None` if one has no counterpart. `relative_error` bounds
    /// the error that the fit starts with.
    fn grown(&self, mut fit: Fit, probes: &[Vec3], relative_error: f64) -> Option<Alignment> {
        // On a regular grid most edges are parallel, so a cheap test of the bounds rejects most guesses before any
        // probe.
        let first = fit.alignment()?;
        let margin = (relative_error * self.bounds.diagonal() + SLACK * self.tolerance) * first.scale;
        if self.corners(&first).iter().any(|corner| self.character_bounds.distance(corner) > margin) {
            return None;
        }
        for probe in probes {
            fit.add(probe, &self.counterpart(&fit.alignment()?, probe, SLACK)?);
        }
        fit.alignment()
    }

    /// The guess fitted to all vertices, if each then has a counterpart.
    fn confirmed(&self, guess: &Alignment) -> Option<Alignment> {
        let mut fit = Fit::new(guess.axes, []);
        for (_, point) in &self.vertices {
            fit.add(point, &self.counterpart(guess, point, SLACK)?);
        }
        fit.alignment().filter(|found| self.unmatched(found).next().is_none())
    }

    fn corners(&self, alignment: &Alignment) -> [Vec3; 2] {
        [self.bounds.low, self.bounds.high].map(|corner| alignment.apply(&corner))
    }

    fn agree(&self, a: &Alignment, b: &Alignment) -> bool {
        let mut corners = self.corners(a).into_iter().zip(self.corners(b));
        a.axes == b.axes && corners.all(|(p, q)| (p - q).norm() <= SLACK * self.tolerance * a.scale)
    }

    /// A sort key that puts the likeliest alignment first. Exporters usually keep the origin, and they keep the axes
    /// or at least x.
    fn implausibility(&self, alignment: &Alignment) -> (bool, bool, bool) {
        // An error in the scale moves the origin in proportion to its distance.
        let reach = self.tolerance + TOLERANCE * self.bounds.middle().norm();
        let is_moved = alignment.offset.norm() > SLACK * reach * alignment.scale;
        (is_moved, alignment.axes != Mat3::identity(), alignment.axes.m11 != 1.0)
    }
}

/// Least squares for the scale and the offset, by running means (Welford, 1962).
struct Fit {
    axes: Mat3,
    count: f64,
    mean_from: Vec3,
    mean_to: Vec3,
    variance: f64,
    covariance: f64,
}

impl Fit {
    fn new<const N: usize>(axes: Mat3, pairs: [(Vec3, Vec3); N]) -> Self {
        let zero = Vec3::zeros();
        let mut fit =
            Self { axes, count: 0.0, mean_from: zero, mean_to: zero, variance: 0.0, covariance: 0.0 };
        pairs.iter().for_each(|(from, to)| fit.add(from, to));
        fit
    }

    fn add(&mut self, from: &Vec3, to: &Vec3) {
        let from = self.axes * from;
        let step = from - self.mean_from;
        self.count += 1.0;
        self.mean_from += step / self.count;
        self.mean_to += (to - self.mean_to) / self.count;
        self.variance += step.dot(&(from - self.mean_from));
        self.covariance += step.dot(&(to - self.mean_to));
    }

    fn alignment(&self) -> Option<Alignment> {
        let scale =
            Some(self.covariance / self.variance).filter(|&scale| scale > 0.0 && scale.is_finite())?;
        Some(Alignment { scale, axes: self.axes, offset: self.mean_to - self.mean_from * scale })
    }
}

/// The two longest edges of the polygon that has the longest. One may be a diagonal that the character lacks.
fn anchors(face: &Mesh) -> Vec<[Vec3; 2]> {
    let length = |[from, to]: &[Vec3; 2]| (to - from).norm();
    let polygons = face.faces.ranges().map(|range| sides(&face.faces.corners[range], &face.points));
    let measured = polygons.map(|sides| (sides.clone().map(|side| length(&side)).fold(0.0, f64::max), sides));
    let longest = measured.max_by(|a, b| a.0.total_cmp(&b.0));
    let mut sides: Vec<_> = longest.into_iter().flat_map(|(_, sides)| sides).collect();
    sides.sort_by(|a, b| length(b).total_cmp(&length(a)));
    sides.into_iter().take(2).filter(|side| length(side) > 0.0).collect()
}

fn edges(faces: &Faces, points: &[[f32; 3]]) -> impl Iterator<Item = [Vec3; 2]> {
    faces.ranges().flat_map(|range| sides(&faces.corners[range], points))
}

fn sides(polygon: &[u32], points: &[[f32; 3]]) -> impl Iterator<Item = [Vec3; 2]> + Clone {
    let ends = polygon.iter().zip(polygon.iter().cycle().skip(1));
    ends.map(|(&from, &to)| [from, to].map(|vertex| widen(&points[vertex as usize])))
}

/// The sorted magnitudes of a direction's components, which no turn by right angles changes.
fn sorted_magnitudes(direction: &Vec3) -> Vec3 {
    let mut magnitudes = direction.abs();
    magnitudes.as_mut_slice().sort_by(f64::total_cmp);
    magnitudes
}

/// The 24 rotations that take axes to axes. Mirrors are left out: a face would fit with its sides exchanged.
fn right_angle_rotations() -> Vec<Mat3> {
    let directions = [Vec3::x(), Vec3::y(), Vec3::z(), -Vec3::x(), -Vec3::y(), -Vec3::z()];
    let pairs = directions.iter().flat_map(|x| directions.iter().map(move |y| (x, y)));
    pairs.filter(|(x, y)| x.dot(y) == 0.0).map(|(x, y)| Mat3::from_columns(&[*x, *y, x.cross(y)])).collect()
}
