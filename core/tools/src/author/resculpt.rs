//! Sculpts a face as one system: on several meshes, and with a choice of what happens to the combos above.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use myoform_core::error::Result;
use myoform_core::scene::Scene;
use myoform_core::shapes::Target;

use super::follow::followers;
use super::items::definition_of;
use super::sculpts::{
    Indistinct, Keep, Sculpt, System, deltas_of, indexed, mesh_of, sculpted_anywhere, solve_sculpts,
    tolerance,
};
use super::solve::Sum;

/// How far an edit reaches.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sculpting {
    /// The combos above a sculpt take its change too. Otherwise they keep their own sculpts.
    pub carry_through: bool,
    /// Other meshes stay as they are. Otherwise those that ride on a sculpted one, as lashes do, move with it.
    pub alone: bool,
}

impl Sculpting {
    pub(super) fn keep(self) -> Keep {
        if self.carry_through { Keep::Deltas } else { Keep::Sculpts }
    }
}

/// What an edit did beside its own sculpts.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Sculpted {
    /// The sculpted shapes at whose poses a changed shape is active. They took the change if it was carried through,
    /// and otherwise hide it.
    pub affected: Vec<String>,
    /// The names of the meshes that followed.
    pub followers: Vec<String>,
    /// See [`Indistinct`].
    pub indistinct: Indistinct,
}

/// Makes each mesh hit its sculpts. A pose that is sculpted on any mesh counts as sculpted on all.
pub fn sculpt(scene: &mut Scene, sculpts: &[(usize, Sculpt)], options: Sculpting) -> Result<Sculpted> {
    let definition = definition_of(scene)?;
    let (system, mut by_mesh) = (System::new(definition)?, BTreeMap::<_, Vec<_>>::new());
    sculpts.iter().for_each(|(mesh, sculpt)| by_mesh.entry(*mesh).or_default().push(sculpt));
    let (mut report, mut changed, mut followed) = (Sculpted::default(), BTreeSet::new(), Vec::new());
    let mut is_led: HashSet<_> = sculpts.iter().map(|(mesh, sculpt)| (*mesh, &sculpt.shape)).collect();

    let mut largest_first: Vec<_> = by_mesh.iter().collect();
    largest_first
        .sort_by_key(|&(&mesh, _)| std::cmp::Reverse(scene.meshes.get(mesh).map(|own| own.points.len())));
    for (&mesh, own) in largest_first {
        let changes = changes(scene, mesh, own, &system)?;
        changed.extend(changes.iter().map(|(shape, _)| *shape));
        let is_free = |mesh: usize, shape: usize| !is_led.contains(&(mesh, &definition.shapes[shape].name));
        let wanted = |other| !options.alone && changes.iter().any(|&(shape, _)| is_free(other, shape));
        for follower in followers(scene, mesh, wanted)? {
            let surface = &scene.meshes[follower.mesh];
            let (old, mut sum) = (deltas_of(surface, definition)?, Sum::new(surface.points.len()));
            for (shape, change) in &changes {
                let (name, moved) =
                    (&definition.shapes[*shape].name, follower.carry(change, tolerance(surface)));
                if !moved.vertices.is_empty() && is_led.insert((follower.mesh, name)) {
                    sum.add(&moved, 1.0);
                    system.add_sculpt(&mut sum, *shape, &old, 1.0);
                    followed.push((follower.mesh, Sculpt { shape: name.clone(), offsets: sum.take(0.0) }));
                }
            }
        }
    }
    followed.iter().for_each(|(mesh, sculpt)| by_mesh.entry(*mesh).or_default().push(sculpt));
    let moved: BTreeSet<_> = followed.iter().map(|&(mesh, _)| mesh).collect();
    report.followers = moved.into_iter().map(|mesh| scene.meshes[mesh].name.clone()).collect();

    let sculpted = sculpted_anywhere(scene)?;
    let given: HashSet<_> = sculpts.iter().map(|(_, sculpt)| &sculpt.shape).collect();
    let above =
        sculpted.iter().filter(|&&shape| system.rows[shape].iter().any(|term| changed.contains(&term.0)));
    report.affected = above
        .map(|&shape| &definition.shapes[shape].name)
        .filter(|name| !given.contains(name))
        .cloned()
        .collect();

    let mut edited = scene.clone();
    for (mesh, own) in by_mesh {
        report.indistinct.extend(solve_sculpts(&mut edited, mesh, &own, &system, options.keep(), &sculpted)?);
    }
    report.indistinct.sort();
    report.indistinct.dedup();
    *scene = edited;
    Ok(report)
}

/// For each of `sculpts` that differs from what the mesh shows at its pose: its shape, and the difference.
fn changes(scene: &Scene, mesh: usize, sculpts: &[&Sculpt], system: &System) -> Result<Vec<(usize, Target)>> {
    let (definition, surface) = (definition_of(scene)?, mesh_of(scene, mesh)?);
    let (old, mut sum, tolerance) =
        (deltas_of(surface, definition)?, Sum::new(surface.points.len()), tolerance(surface));
    let changes = indexed(sculpts, definition, system, surface)?.into_iter().map(|(shape, offsets)| {
        sum.add(offsets, 1.0);
        system.add_sculpt(&mut sum, shape, &old, -1.0);
        (shape, sum.take(tolerance))
    });
    Ok(changes.filter(|(_, change)| !change.vertices.is_empty()).collect())
}
