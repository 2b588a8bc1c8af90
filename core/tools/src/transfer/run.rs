//! The steps of a transfer, in order.

use myoform_core::error::{Error, Result, check_count, check_index, label};
use myoform_core::math::Affine;
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;

use super::assemble;
use super::binding::{Follower, bind};
use super::geometry::scale_of;
use super::options::{Carry, MeshReport, Method, Options, Report};
use super::relation::Relation;
use super::sculpts::Sculpts;
use super::shapes::Shapes;
use super::source::Source;
use super::weights::Skinner;
use super::world::World;

/// A skeleton stays where it is if the source would move by less than this fraction of its size.
const STILL: f64 = 0.005;
/// The progress at which the surfaces are fitted, and at which the shapes are done.
const STAGES: [f64; 2] = [0.6, 0.95];

/// Returns `target` with the shapes, sliders and weights of `source`. Its meshes keep their vertices, UVs, units and
/// axes. `progress` is called with the fraction that is done.
///
/// The new shapes have no normal deltas: [`prepare`](crate::prepare::prepare) adds them.
pub fn transfer(
    source: &Scene,
    target: &Scene,
    options: &Options,
    progress: &mut dyn FnMut(f64),
) -> Result<(Scene, Report)> {
    let (from, to) = (checked(source, "the source")?, checked(target, "the target")?);
    let (worlds, mut report) = ([&from, &to], Report::default());
    report.meshes = target
        .meshes
        .iter()
        .map(|mesh| MeshReport { name: mesh.name.clone(), ..MeshReport::default() })
        .collect();
    let [has_shapes, has_weights] = what_is_carried(source, target, options, &mut report.notes)?;
    let sculpts = if has_shapes { Sculpts::new(&from, &mut report.notes)? } else { Sculpts::none(&from) };
    let (source, relation) =
        relate(&sculpts, &to, options, &mut report, &mut |done| progress(done * STAGES[0]))?;
    let to_target = relation.to_target;
    (report.method, report.scale) = (relation.method, scale_of(&to_target));

    let (mut scene, mut poor);
    if has_weights {
        let is_still =
            from.points.iter().all(|point| (to_target.apply(point) - point).norm() <= STILL * source.size);
        let moved = if is_still { Affine::IDENTITY } else { to_target };
        scene = assemble::on_source_skeleton(worlds, [&moved, &to_target], &mut report.notes)?;
        let skinner = Skinner { source: &source, worlds, relation: &relation, moved };
        poor = skinner.write(&mut scene, options.influences, &mut report)?;
        let fitted = relation.surface(&source).points.iter().zip(&source.surface.points);
        if fitted.map(|(new, old)| (new - old).norm()).any(|shift| shift > 4.0 * STILL * source.size) {
            report.notes.push("the target has other proportions, and the joints keep the source's".into());
        }
    } else {
        (scene, poor) = (assemble::on_own_skeleton(worlds, &to_target, &mut report.notes)?, Vec::new());
    }
    if has_shapes {
        let (anchors, far) = bind(&source, &relation)?;
        poor.extend(far);
        let follower = Follower::new(relation.surface(&source), anchors);
        let mut shapes =
            Shapes { source: &source, sculpts: &sculpts, relation: &relation, target: &to, follower };
        let start = if relation.method == Method::Fit { STAGES[0] } else { 0.0 };
        let places = shapes
            .write(&mut scene, &mut report, &mut |done| progress(start + done * (STAGES[1] - start)))?;
        if !has_weights && places.iter().all(Vec::is_empty) {
            return Err(Error::new("the target", "none of the source's shapes moves anything near it"));
        }
        assemble::add_keys(&mut scene, &sculpts, &places, has_weights, &mut report.notes);
    }
    if !has_shapes && from.scene.meshes.iter().any(|mesh| !mesh.shapes.is_empty()) {
        report.notes.push("the source's shapes are left out, with any pose-space correctives".into());
    }
    if !from.scene.unknown_sections.is_empty() {
        report.notes.push("the sections that a later release wrote in the source are left out".into());
    }
    describe(poor, &to, &mut report);
    Rig::check(&scene).map_err(|error| error.within("the result"))?;
    progress(1.0);
    Ok((scene, report))
}

fn checked<'a>(scene: &'a Scene, place: &str) -> Result<World<'a>> {
    /// Products of three coordinates must fit in single precision.
    const MAX_COORDINATE: f64 = 1e9;
    let maps = scene.falloff_maps.iter().enumerate().try_for_each(|(index, map)| {
        check_index("mesh", map.mesh, scene.meshes.len())
            .and_then(|()| check_count("weights", map.weights.len(), scene.meshes[map.mesh].points.len()))
            .map_err(|error| error.within(label("falloff map", index, &map.name)))
    });
    let world = maps.and_then(|()| Rig::check(scene)).and_then(|()| World::new(scene));
    let world = world.map_err(|error| error.within(place))?;
    if world.points.is_empty() {
        return Err(Error::new(place, "it has no mesh"));
    }
    if !world.points.iter().flatten().all(|number| number.abs() <= MAX_COORDINATE) {
        return Err(Error::new(place, format!("it has a coordinate beyond {MAX_COORDINATE:e}")));
    }
    Ok(world)
}

/// Whether shapes are, and whether weights are.
fn what_is_carried(
    source: &Scene,
    target: &Scene,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<[bool; 2]> {
    let is_skinned = |scene: &Scene| scene.meshes.iter().any(|mesh| mesh.skin().is_some());
    let has_shapes =
        source.meshes.iter().flat_map(|mesh| &mesh.shapes).any(|shape| !shape.targets.is_empty());
    let has = [has_shapes, is_skinned(source)];
    if options.influences == Some(0) {
        return Err(Error::new("influences", "a vertex needs at least one"));
    }
    let wanted = match options.carry {
        Carry::Auto if has == [false; 2] => {
            return Err(Error::new("the source", "it has neither shapes nor skin weights"));
        }
        Carry::Auto if has == [true; 2] && is_skinned(target) => {
            notes.push(
                "the target keeps its own skin and skeleton; carry `both` to give it the source's".into(),
            );
            [true, false]
        }
        Carry::Auto => has,
        Carry::Shapes => [true, false],
        Carry::Weights => [false, true],
        Carry::Both => [true; 2],
    };
    match (0..2).find(|&kind| wanted[kind] && !has[kind]) {
        Some(kind) => Err(Error::new("the source", ["it has no shapes", "it has no skin weights"][kind])),
        None => Ok(wanted),
    }
}

fn relate(
    sculpts: &Sculpts,
    to: &World,
    options: &Options,
    report: &mut Report,
    progress: &mut dyn FnMut(f64),
) -> Result<(Source, Relation)> {
    let (from, tries_vertices) =
        (sculpts.world, options.method.is_none_or(|method| method == Method::Vertices));
    let counterparts = if tries_vertices { to.counterparts(from) } else { Vec::new() };
    let mut places = vec![None; from.points.len()];
    for (own, point) in counterparts.iter().zip(&to.points) {
        own.iter().for_each(|&own| places[own as usize] = Some(point));
    }
    // A hidden mesh without shapes is a proxy, which nothing should stick to.
    let is_proxy =
        |mesh: usize| from.scene.meshes[mesh].is_hidden && from.scene.meshes[mesh].shapes.is_empty();
    let all_are_proxies = (0..from.ranges.len()).all(is_proxy);
    let source = Source::new(sculpts, &|mesh| all_are_proxies || !is_proxy(mesh), &|a, b| {
        places[a].zip(places[b]).is_none_or(|(a, b)| a == b)
    });
    let is_known = |&&site: &&u32| places[source.surface.vertex_of[site as usize] as usize].is_some();
    let has_skin = 2 * source.mobile.iter().filter(is_known).count() > source.mobile.len();
    let relation = if has_skin || places.iter().all(Option::is_some) {
        if !options.landmarks.is_empty() {
            report.notes.push("the landmarks are not needed, since the topology is the same".into());
        }
        Relation::by_vertices(&source, to, counterparts)?
    } else if options.method == Some(Method::Vertices) {
        let counts = format!("it has {} vertices and the source {}", to.points.len(), from.points.len());
        return Err(Error::new(
            "the target",
            format!("its vertices and edges are not the source's; {counts}"),
        ));
    } else {
        Relation::by_surfaces(&source, [from, to], options, report, progress)?
    };
    Ok((source, relation))
}

/// Reports the vertices whose match is poor, each given with its distance in the source's units.
fn describe(mut poor: Vec<(usize, f64)>, target: &World, report: &mut Report) {
    poor.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (mut is_listed, mut worst) = (vec![false; target.points.len()], vec![None; target.ranges.len()]);
    for (vertex, distance) in
        poor.into_iter().filter(|&(vertex, _)| !std::mem::replace(&mut is_listed[vertex], true))
    {
        let mesh = target.mesh_of(vertex);
        report.meshes[mesh].poor.push((vertex - target.ranges[mesh].start) as u32);
        worst[mesh].get_or_insert((target.points[vertex], distance * report.scale));
    }
    for (mesh, worst) in report.meshes.iter().zip(worst) {
        let Some((at, distance)) = worst else { continue };
        report.warnings.push(format!(
            "mesh {:?}: the match is poor at {} vertices; the worst is vertex {}, at {:.3}, {:.3}, {:.3}, which is \
             {distance:.3} from the source",
            mesh.name,
            mesh.poor.len(),
            mesh.poor[0],
            at.x,
            at.y,
            at.z
        ));
    }
}
