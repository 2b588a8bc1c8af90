//! Making one side from the other.

use std::collections::{HashMap, HashSet};

use myoform_core::error::{Result, check_count, check_index};
use myoform_core::math::{Affine, Mat3, Vec3, widen};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::{Shape, Target};
use myoform_core::simplex::Definition;

use super::draft::Draft;
use super::items::{Id, Items, Kind, definition_of};
use super::meshes::{face_meshes, placements};
use super::poses::Terms;
use super::sculpts::{System, deltas_of, mesh_of, named, sculpted_anywhere, store, tolerance};
use super::solve::{Equation, Wanted, dense, solve};
use super::tokens::{self, SIDES};
use crate::islands::moved_vertices;
use crate::symmetry::{self, Symmetry};

/// A side, which has a word in names: `L`, `R`, `U`, `D`, `F` and `B`. Left and right may also be spelt out, or be
/// in lower case, as in `eyeBlinkLeft` and `brow.r`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Side {
    Left,
    Right,
    Up,
    Down,
    Front,
    Back,
}

impl Side {
    /// The axis that separates this side from its opposite: 0 for x, 1 for y and 2 for z.
    pub fn axis(self) -> usize {
        self as usize / 2
    }
}

/// What a mirror wrote.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Mirrored {
    /// The names of all the shapes that were written.
    pub shapes: Vec<String>,
    /// Those of them that were sculpted before.
    pub overwritten: Vec<String>,
    /// How many moving vertices have no counterpart, and took the motion of the nearest vertex.
    pub guessed: usize,
}

/// As [`mirror`], on these meshes, or with none on all that have shapes, through a symmetry map that it finds. One mesh
/// may be the mirror image of another, as two eyes are.
pub fn mirror_face(scene: &mut Scene, meshes: &[usize], from: Side) -> Result<Mirrored> {
    let meshes = if meshes.is_empty() { face_meshes(scene) } else { meshes.into() };
    meshes.iter().try_for_each(|&mesh| mesh_of(scene, mesh).map(drop))?;
    let Some(&main) = meshes.iter().max_by_key(|&&mesh| scene.meshes[mesh].points.len()) else {
        return Ok(Mirrored::default());
    };
    let placed: Vec<_> = meshes.iter().copied().zip(placements(scene, &meshes, main)?).collect();
    let Symmetry { opposites, guessed } = symmetry::find(&joined(scene, &placed), from.axis())?;
    Ok(Mirrored { guessed, ..mirror_placed(scene, &placed, from, &opposites)? })
}

/// Gives each controller of the side `from` a counterpart on the other side, unless it has one, and overwrites the
/// counterpart's deltas on `mesh` with mirrored ones. `opposites` has each vertex's mirror image.
///
/// A combo that reads both sides is left alone. It keeps its sculpt, as every shape does that is not written.
pub fn mirror(scene: &mut Scene, mesh: usize, from: Side, opposites: &[u32]) -> Result<Mirrored> {
    check_count("vertices of the symmetry map", opposites.len(), mesh_of(scene, mesh)?.points.len())?;
    opposites.iter().try_for_each(|&vertex| {
        check_index("vertex", vertex as usize, opposites.len())
            .map_err(|error| error.within("the symmetry map"))
    })?;
    mirror_placed(scene, &[(mesh, Affine::IDENTITY)], from, opposites)
}

/// The meshes one after another, each under its matrix, with one shape that lists the vertices which move.
fn joined(scene: &Scene, placed: &[(usize, Affine)]) -> Mesh {
    let (mut whole, mut marks) = (Mesh::default(), Vec::new());
    for (mesh, matrix) in placed {
        let (mesh, first) = (&scene.meshes[*mesh], whole.points.len() as u32);
        whole
            .points
            .extend(mesh.points.iter().map(|point| <[f32; 3]>::from(matrix.apply(&widen(point)).cast())));
        whole.faces.sizes.extend(&mesh.faces.sizes);
        whole.faces.corners.extend(mesh.faces.corners.iter().map(|vertex| first + vertex));
        let welds = (0..mesh.points.len() as u32).map(|own| *mesh.weld.get(own as usize).unwrap_or(&own));
        whole.weld.extend(welds.map(|vertex| first + vertex));
        marks.extend(moved_vertices(mesh).into_iter().map(|is_moved| [f32::from(is_moved); 3]));
    }
    Mesh { shapes: vec![Shape::from_dense("", &marks, &[])], ..whole }
}

/// `opposites` counts through the vertices of all the `placed` meshes.
fn mirror_placed(
    scene: &mut Scene,
    placed: &[(usize, Affine)],
    from: Side,
    opposites: &[u32],
) -> Result<Mirrored> {
    let (mut edited, mut draft) = (scene.clone(), Draft::of(scene)?);
    let former = draft.definition.clone();
    let pairs = add_counterparts(&mut draft, &former, from)?;
    let old = placed.iter().map(|&(mesh, _)| deltas_of(&scene.meshes[mesh], &former));
    let old = old.collect::<Result<Vec<_>>>()?;
    let reflection = Mat3::from_diagonal(&(Vec3::repeat(1.0) - Vec3::ith(from.axis(), 2.0)));
    let inverses: Vec<_> =
        placed.iter().map(|(_, matrix)| matrix.linear.try_inverse().unwrap_or_default()).collect();

    let (mut report, mut written) = (Mirrored::default(), vec![Vec::new(); placed.len()]);
    for (shape, name) in pairs.into_iter().filter(|&(shape, _)| old.iter().any(|own| own[shape].is_some())) {
        let motion = placed.iter().zip(&old).flat_map(|((mesh, matrix), own)| {
            dense(own[shape], scene.meshes[*mesh].points.len())
                .into_iter()
                .map(|delta| reflection * matrix.linear * delta)
        });
        let (motion, mut opposites, mut existed) = (Vec::from_iter(motion), opposites.iter(), false);
        for (place, &(mesh, _)) in placed.iter().enumerate() {
            // Each vertex reads its opposite's delta, which also works where a seam splits the vertices of one side only.
            let own = opposites.by_ref().take(scene.meshes[mesh].points.len());
            let deltas: Vec<[f32; 3]> =
                own.map(|&other| (inverses[place] * motion[other as usize]).cast().into()).collect();
            let target = Shape::from_dense("", &deltas, &[]).targets.remove(0);
            let has_it = scene.meshes[mesh].shapes.iter().any(|own| own.name == name);
            existed |= has_it;
            if has_it || old[place][shape].is_some() || !target.vertices.is_empty() {
                written[place].push((name.clone(), target));
            }
        }
        report.overwritten.extend(existed.then(|| name.clone()));
        report.shapes.push(name);
    }
    // A mesh whose shapes have in-betweens of their own has no sculpts to keep.
    match scene.meshes.iter().all(|mesh| deltas_of(mesh, &former).is_ok()) {
        true => draft.commit_keeping_sculpts(&mut edited, &[])?,
        false => draft.commit(&mut edited)?,
    }
    let (system, sculpted) = (System::new(definition_of(&edited)?)?, sculpted_anywhere(&edited)?);
    for (&(mesh, _), deltas) in placed.iter().zip(written) {
        replace_deltas(&mut edited, mesh, deltas, (&system, &sculpted), &report.shapes)?;
    }
    *scene = edited;
    Ok(report)
}

/// Returns each shape of the side `from`, with the name of its counterpart.
fn add_counterparts(draft: &mut Draft, former: &Definition, from: Side) -> Result<Vec<(usize, String)>> {
    let (axis, side, mut pairs) = (from.axis(), from as usize % 2, Vec::new());
    let side_of = |name: &str| tokens::side_of(name, axis);
    let counterpart = |name: &str| tokens::opposite(name, axis);
    for (id, controller) in
        former.controllers().filter(|(_, controller)| side_of(&controller.name) == Some(side))
    {
        if former.sliders_of(id).iter().any(|&slider| side_of(&former.sliders[slider].name) == Some(1 - side))
        {
            continue;
        }
        for shape in former.shapes_of(id) {
            let name = &former.shapes[shape].name;
            if side_of(name) != Some(side) {
                let [own, other] = [side, 1 - side].map(|side| SIDES[axis][1 + side]);
                let cause = format!("its shape {name:?} must have the word {own} too, and not {other}");
                return Err(id.0.error(&controller.name, cause));
            }
            pairs.push((shape, counterpart(name)));
        }
        match draft.definition.find(id.0, &counterpart(&controller.name)) {
            Ok(existing) => add_missing_keys(draft, id, (id.0, existing), counterpart),
            Err(_) => {
                let copy = draft.duplicate(id, counterpart, false);
                let counterparts = former.sliders_of(id).into_iter().map(|slider| {
                    Ok((
                        slider,
                        draft.definition.find(Kind::Slider, &counterpart(&former.sliders[slider].name))?,
                    ))
                });
                let counterparts: HashMap<_, _> = counterparts.collect::<Result<_>>()?;
                let settings = draft.definition.settings_mut(copy).into_iter().flatten();
                settings.for_each(|(slider, _)| *slider = counterparts[slider]);
            }
        }
    }
    let mut seen = HashSet::new();
    pairs.retain(|&(shape, _)| seen.insert(shape));
    Ok(pairs)
}

fn add_missing_keys(draft: &mut Draft, source: Id, counterpart: Id, rename: impl Fn(&str) -> String) {
    for (shape, position) in
        draft.definition.keys(source).to_vec().into_iter().filter(|&(shape, _)| shape > 0)
    {
        let name = rename(&draft.definition.shapes[shape].name);
        if draft.definition.find(Kind::Shape, &name).is_err() {
            let (key, progression) = (
                (draft.add_shape(name, None), position),
                draft.definition.controller(counterpart).progression,
            );
            draft.definition.progressions[progression].keys.push(key);
        }
    }
}

/// Gives a mesh these deltas, and keeps the sculpts of those `sculpted` shapes that are not among the `written`.
fn replace_deltas(
    scene: &mut Scene,
    mesh: usize,
    deltas: Vec<(String, Target)>,
    (system, sculpted): (&System, &[usize]),
    written: &[String],
) -> Result<()> {
    let (definition, surface, written) =
        (definition_of(scene)?, &scene.meshes[mesh], HashSet::<_>::from_iter(written));
    let (count, new) =
        (definition.shapes.len(), HashMap::<_, _>::from_iter(deltas.iter().map(|(name, own)| (name, own))));
    // The former deltas are numbered after the present ones.
    let former = deltas_of(surface, definition)?;
    let present = definition
        .shapes
        .iter()
        .zip(&former)
        .map(|(shape, former)| new.get(&shape.name).copied().or(*former));
    let all: Vec<_> = present.chain(former.iter().copied()).collect();
    let is_written = |shape: usize| written.contains(&definition.shapes[shape].name);
    let renumbered =
        |&(shape, weight): &(usize, f64)| (if is_written(shape) { count + shape } else { shape }, weight);
    let before: Vec<Terms> = system.rows.iter().map(|row| row.iter().map(renumbered).collect()).collect();
    let mut equations: Vec<_> = (0..count).map(|_| None).collect();
    for &shape in sculpted.iter().filter(|&&shape| !is_written(shape) && system.poses[shape].is_some()) {
        let sculpt = Wanted::AsBefore(&before[shape]);
        equations[shape] = Some(Equation { shape, weights: &system.rows[shape], sculpt });
    }
    let kept = named(solve(&equations, &all, surface.points.len(), tolerance(surface)).deltas, definition)?;
    store(&mut scene.meshes[mesh], deltas.into_iter().chain(kept))
}
