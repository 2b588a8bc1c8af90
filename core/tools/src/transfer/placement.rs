//! Where the source lies on a target of another topology, and whether the target is a skin or something worn on one.

use std::f64::consts::{FRAC_PI_2, PI};

use myoform_core::error::{Error, Result};
use myoform_core::math::{Affine, Bounds, Mat3, Quat, Vec3, rotation_between};

use super::alignment::{Aligner, Alignment, MARGIN, SAMPLES};
use super::geometry::{Surface, Tree, scale_of};
use super::options::Method;
use super::source::{SKIN_SHARE, Source};
use super::world::World;

/// The share of the mobile skin that must agree for the target to be the same kind of thing. A guess needs more.
const LIKENESS: [f64; 2] = [0.6, 0.7];
/// Below this closeness, the features may have been mistaken for each other. Two realistic heads have about 0.8.
const SURE: f64 = 0.7;
/// A target that lies over this share of the mobile skin is no beard or garment.
const COVERS: f64 = 0.85;
/// What is worn has this share of its vertices within this fraction of the source's size, and is at least this
/// fraction of that size itself. The second of each is for a guess.
const WORN: [[f64; 3]; 2] = [[0.3, 0.1, 0.0], [0.7, 0.04, 0.03]];
/// Anything smaller than this fraction of the source may be in other units.
const TINY: f64 = 0.02;
/// Between metres, decimetres, centimetres and millimetres.
const UNITS: [f64; 7] = [1.0, 100.0, 0.01, 10.0, 0.1, 1000.0, 0.001];

pub struct Placement {
    pub method: Method,
    /// From the source's world to the target's.
    pub to_target: Affine,
    /// Whether the target's faces wind the other way.
    pub is_inside_out: bool,
    /// Whether the source had to be looked for.
    pub is_guess: bool,
    /// Whether the two are too unlike for their shapes alone to say where the features go.
    pub is_doubtful: bool,
}

pub struct Search<'a> {
    pub source: &'a Source,
    /// The source's and the target's.
    pub worlds: [&'a World<'a>; 2],
    /// In its own world.
    pub target: &'a Surface,
}

fn linear(linear: Mat3) -> Affine {
    Affine { linear, translation: Vec3::zeros() }
}

impl Search<'_> {
    /// `landmarked` is what the landmarks say, if there are any.
    pub fn place(&self, method: Option<Method>, landmarked: Option<Affine>) -> Result<Placement> {
        let stated = landmarked.map_or_else(|| self.stated(), |map| vec![map]);
        let as_it_is = |method| Placement {
            method,
            to_target: stated[0],
            is_inside_out: false,
            is_guess: false,
            is_doubtful: false,
        };
        let has_shapes = !self.source.motions.is_empty();
        if method == Some(Method::Fit) || method.is_none() && (has_shapes || landmarked.is_some()) {
            let tree = Tree::new(self.target, &|_| true);
            let aligner = Aligner { source: self.source, target: &tree, is_inside_out: false };
            if let Some(found) = self.as_skin(aligner, &stated, landmarked.is_some()) {
                return Ok(found);
            }
            let covers = stated.iter().any(|map| aligner.coverage(map) >= COVERS);
            if method == Some(Method::Fit) || covers && landmarked.is_some() {
                return Ok(as_it_is(Method::Fit));
            }
            if covers {
                return Err(Error::ambiguous(
                    "the target",
                    "it lies over all that moves on the source, but is not shaped like it; give landmarks if it is \
                     another head or body, or choose the method `follow` if it is worn on this one",
                ));
            }
        }
        let tree = Tree::new(&self.source.surface, &|_| true);
        let worn = |maps: &[Affine], is_guess: bool| {
            let to_target = *maps.iter().find(|map| self.is_worn(&tree, map, WORN[usize::from(is_guess)]))?;
            Some(Placement { to_target, is_guess, ..as_it_is(Method::Follow) })
        };
        let guessed = || worn(&self.guesses(&stated[0], false), true).filter(|_| landmarked.is_none());
        let size = self.worlds[1].bounds().diagonal();
        let is_tiny = size < TINY * self.source.size * scale_of(&stated[0]);
        let found = if is_tiny {
            guessed().or_else(|| worn(&stated, false))
        } else {
            worn(&stated, false).or_else(guessed)
        };
        found.ok_or_else(|| {
            let apart = (stated[0].apply(&self.worlds[0].bounds().middle()) - self.worlds[1].bounds().middle()).norm();
            let cause = format!(
                "it does not correspond to the source: its topology differs, and it neither has the source's shape \
                 nor lies on it (it measures {size:.3} across and the source {:.3}, and their centres are {apart:.3} \
                 apart); lay one roughly on the other, or give landmarks",
                self.source.size * scale_of(&stated[0])
            );
            Error::new("the target", cause)
        })
    }

    /// Where the source's skin lies on the target's, if the target is the same kind of thing.
    fn as_skin(&self, outwards: Aligner, stated: &[Affine], has_landmarks: bool) -> Option<Placement> {
        let from_stated = |aligner: Aligner| aligner.best(stated.iter().copied());
        let is_alike = |found: &Alignment, is_guess: bool| found.likeness >= LIKENESS[usize::from(is_guess)];
        let placed = |found: Alignment, aligner: Aligner, is_guess| Placement {
            method: Method::Fit,
            to_target: found.to_target,
            is_inside_out: aligner.is_inside_out,
            is_guess,
            is_doubtful: !has_landmarks && found.closeness < SURE,
        };
        let near = from_stated(outwards);
        let inwards = Aligner { is_inside_out: true, ..outwards };
        let accepted =
            |found: Option<Alignment>, aligner| Some((found.filter(|own| is_alike(own, false))?, aligner));
        let as_stated = accepted(near, outwards).or_else(|| accepted(from_stated(inwards), inwards));
        if has_landmarks {
            return as_stated.map(|(found, aligner)| placed(found, aligner, false));
        }
        let guess = outwards.best(self.guesses(&stated[0], true)).filter(|found| is_alike(found, true));
        // Restarts only improve a place. They do not decide that there is one, since a beard is like part of a face.
        if as_stated.is_none() && guess.is_none() {
            return None;
        }
        let near = as_stated.or(near.map(|found| (found, outwards)));
        let near = near.map(|(found, aligner)| (aligner.improved(found), aligner));
        let near = near.filter(|(found, _)| as_stated.is_some() || is_alike(found, true));
        let to_beat = near.map_or(0.0, |(found, _)| found.closeness + MARGIN);
        match guess.map(|found| outwards.improved(found)).filter(|found| found.closeness > to_beat) {
            Some(found) => Some(placed(found, outwards, true)),
            None => near.map(|(found, aligner)| placed(found, aligner, as_stated.is_none())),
        }
    }

    /// What the files say: by their units and up axes, and by the coordinates of their largest meshes.
    fn stated(&self) -> Vec<Affine> {
        let [source, target] = self.worlds.map(|world| world.scene);
        let scale = source.metres_per_unit.zip(target.metres_per_unit).map_or(1.0, |(from, to)| from / to);
        let turn =
            source.up.zip(target.up).map(|(from, to)| rotation_between(&from.direction(), &to.direction()));
        let [from, to] = self.worlds.map(|world| {
            let largest = (0..world.ranges.len()).max_by_key(|&mesh| world.ranges[mesh].len());
            largest.map_or(Affine::IDENTITY, |mesh| world.matrices[mesh])
        });
        let mut maps = vec![linear(turn.unwrap_or_default().to_rotation_matrix().into_inner() * scale)];
        let keeps_angles = |map: &Affine| {
            let unit = map.linear / scale_of(map);
            unit.is_orthogonal(1e-4) && unit.determinant() > 0.0
        };
        maps.extend(from.inverse().map(|inverse| to * inverse).filter(keeps_angles));
        maps.dedup();
        maps
    }

    /// Other units and up axes. For a skin, also box on box, and crown on crown for a head on a whole body.
    fn guesses(&self, stated: &Affine, is_skin: bool) -> Vec<Affine> {
        let turns = [Vec3::zeros(), Vec3::x() * FRAC_PI_2, Vec3::x() * -FRAC_PI_2, Vec3::y() * PI];
        let (target, mut guesses) = (self.worlds[1], Vec::new());
        let up = target.scene.up.map_or(Vec3::y(), |up| up.direction());
        let crown = |points: &[Vec3]| points.iter().copied().max_by(|a, b| a.dot(&up).total_cmp(&b.dot(&up)));
        let theirs = (target.bounds(), crown(&target.points).unwrap_or_default());
        for turn in turns.into_iter().take(if is_skin { 4 } else { 3 }) {
            let turned = Quat::from_scaled_axis(turn).to_rotation_matrix().matrix() * stated.linear;
            let turned = turned.map(|entry| if entry.abs() < 1e-9 * turned.amax() { 0.0 } else { entry });
            guesses.extend(UNITS.map(|factor| linear(turned * factor)));
            if is_skin {
                let points: Vec<_> = self.source.surface.points.iter().map(|point| turned * point).collect();
                let (own, top) = (Bounds::of(points.iter().copied()), crown(&points).unwrap_or_default());
                let scale = theirs.0.diagonal() / own.diagonal();
                guesses.push(Affine {
                    linear: turned * scale,
                    translation: theirs.0.middle() - own.middle() * scale,
                });
                let crowned =
                    |factor: f64| Affine { linear: turned * factor, translation: theirs.1 - top * factor };
                guesses.extend(UNITS.into_iter().filter(|_| turn == Vec3::zeros()).map(crowned));
            }
        }
        guesses
    }

    fn is_worn(&self, source: &Tree, map: &Affine, [share, distance, least]: [f64; 3]) -> bool {
        let (Some(back), size) = (map.inverse(), self.source.size) else { return false };
        let sample = self.target.points.iter().step_by(self.target.points.len().div_ceil(SAMPLES / 4));
        let sample: Vec<_> = sample.map(|point| back.apply(point)).collect();
        let near = sample.iter().filter(|point| source.closest(point, distance * size).is_some()).count();
        near as f64 >= share * sample.len() as f64 && Bounds::of(sample).diagonal() >= least * size
    }

    /// Whether each of the target's sites is in a part that the source's skin lies on.
    pub fn target_skin(&self, placement: &Placement) -> Vec<bool> {
        let tree = Tree::new(self.target, &|_| true);
        let aligner = Aligner { source: self.source, target: &tree, is_inside_out: placement.is_inside_out };
        self.target.in_large_parts(&aligner.votes(&placement.to_target), SKIN_SHARE)
    }
}
