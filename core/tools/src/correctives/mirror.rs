//! Makes a corrective for the other side of the body. The sides are compared in the bind pose, since a stored pose is
//! often a frame of a walk.

use myoform_core::drivers::relative_rotation;
use myoform_core::error::{Error, Result, check_index, label};
use myoform_core::math::{Affine, Bounds, Mat3, Quat, Vec3, polar_rotation, rotation_vector, widen};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_core::skeleton::{Anatomy, Skeleton};
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::edit::add;
use super::poses::{Corrective, Poser, list, posed_points, shape_of, stored_inputs};
use crate::humanoid::skin::bind_pose;
use crate::symmetry;

/// A joint may lie this fraction of the skeleton's size from its counterpart's mirror image.
const JOINT_SLACK: f64 = 0.01;
/// The same for a vertex that the corrective moves.
const VERTEX_SLACK: f64 = 0.005;

/// Adds the mirror image of a corrective as `new_name`, in the place of any that has that name. `axis` is the one that
/// separates the sides of the mesh before it is skinned, 0 for x.
///
/// What is mirrored is all that correctives add in that pose before skinning, so the sides' weights may differ. Only
/// what it moves must be symmetrical, and the other side may be another mesh, as with a pair of gloves.
pub fn mirror(scene: &mut Scene, name: &str, new_name: &str, axis: usize) -> Result<()> {
    check_index("axis", axis, 3)?;
    let all = list(scene)?;
    let fault = |cause| Error::new(format!("corrective {name:?}"), cause);
    let source =
        all.iter().find(|own| own.name == name).ok_or_else(|| fault("there is none of that name"))?;
    if name == new_name {
        return Err(fault("its mirror image needs another name"));
    }
    let flip = Mat3::from_diagonal(&Vec3::from_fn(|own, _| if own == axis { -1.0 } else { 1.0 }));
    let (skeleton, mut poser) = (Skeleton::new(&scene.nodes)?, Poser::new(scene)?);
    let bound = bind_pose(scene, &skeleton).unwrap_or_else(|| skeleton.world_pose().matrices().into());
    let bounds = Bounds::of(scene.joints().into_iter().map(|node| bound[node].translation));
    let turns = mirrored_turns(scene, &skeleton, &bound, &bounds, &source.turns, &flip)?;
    let middle = (bound[source.turns[0].0].translation + bound[turns[0].0].translation) / 2.0;
    let sides = Sides { scene, bound: &bound, axis, flip, middle, slack: VERTEX_SLACK * bounds.diagonal() };
    poser.pose(&source.turns)?;

    // A copy in which shapes that are always on stand in for the correctives.
    let (mut mirrored, mut partners) = (scene.clone(), std::collections::BTreeSet::new());
    for &(index, _) in &source.meshes {
        let mesh = &scene.meshes[index];
        let mut sum = vec![Vec3::zeros(); mesh.points.len()];
        for shape in all.iter().filter_map(|own| shape_of(mesh, &own.name)) {
            let (target, weight) =
                (&mesh.shapes[shape].targets[0], poser.instance.shape_weights()[index][shape]);
            let deltas = target.vertices.iter().zip(&target.point_deltas);
            deltas.for_each(|(&vertex, delta)| sum[vertex as usize] += widen(delta) * weight);
        }
        let (partner, deltas) =
            sides.across(index, &sum).map_err(|error| error.within(label("mesh", index, &mesh.name)))?;
        let mesh = &mut mirrored.meshes[partner];
        for shape in Vec::from_iter(all.iter().filter_map(|own| shape_of(mesh, &own.name))) {
            mesh.shapes[shape].targets = Shape::from_dense("", &[], &[]).targets;
        }
        mesh.shapes.push(Shape { weight: 1.0, ..Shape::from_dense("", &deltas, &[]) });
        partners.insert(partner);
    }
    let mut points = posed_points(&mirrored, &turns)?;
    let meshes = partners.into_iter().map(|mesh| (mesh, std::mem::take(&mut points[mesh]))).collect();
    add(scene, &[Corrective { name: new_name.into(), measure: source.measure, turns, meshes }])
}

/// The two sides of a character in its bind pose.
struct Sides<'a> {
    scene: &'a Scene,
    bound: &'a [Affine],
    axis: usize,
    flip: Mat3,
    /// A point of the plane between them.
    middle: Vec3,
    slack: f64,
}

impl Sides<'_> {
    /// From a mesh's own space to that of the bind pose.
    fn placement(&self, mesh: &Mesh) -> Affine {
        let first = mesh.skin().and_then(|skin| skin.joints.first());
        first.map_or(Affine::IDENTITY, |joint| self.bound[joint.node] * joint.inverse_bind)
    }

    /// The mesh that lies at the mirror image of all that `deltas` move, and the deltas for it.
    fn across(&self, index: usize, deltas: &[Vec3]) -> Result<(usize, Vec<[f32; 3]>)> {
        let (meshes, from) = (&self.scene.meshes, self.placement(&self.scene.meshes[index]));
        let placed = |mesh: &Mesh| {
            let placement = self.placement(mesh);
            Vec::from_iter(mesh.points.iter().map(|point| placement.apply(&widen(point))))
        };
        let tree = |points: &[Vec3]| {
            let entries = points.iter().zip(0..).map(|(point, at)| GeomWithData::new(point.data.0[0], at));
            RTree::<GeomWithData<[f64; 3], usize>>::bulk_load(entries.collect())
        };
        let near = |tree: &RTree<GeomWithData<[f64; 3], usize>>, point: &Vec3| {
            let found = tree.nearest_neighbor(point.data.0[0])?;
            ((Vec3::from(*found.geom()) - point).norm() <= self.slack).then_some(found.data)
        };
        let image = |point: &Vec3| self.middle + self.flip * (point - self.middle);
        let images = Vec::from_iter(placed(&meshes[index]).iter().map(image));
        let lacking = |mesh: usize| {
            let own = tree(&placed(&meshes[mesh]));
            (0..images.len()).find(|&at| deltas[at] != Vec3::zeros() && near(&own, &images[at]).is_none())
        };
        let partner = lacking(index).map_or(Ok(index), |vertex| {
            (0..meshes.len()).find(|&other| lacking(other).is_none()).ok_or_else(|| {
                let cause =
                    "the corrective moves it, and no vertex lies at its mirror image in the bind pose";
                Error::new(format!("vertex {vertex}"), cause)
            })
        })?;

        // The faces tell apart vertices that coincide, such as those of closed lips, but only on a symmetrical mesh.
        let paired = symmetry::find(&meshes[index], self.axis).ok().filter(|_| partner == index);
        let to =
            self.placement(&meshes[partner]).inverse().unwrap_or_default().linear * self.flip * from.linear;
        let (sources, points) = (tree(&images), placed(&meshes[partner]));
        let delta = |(vertex, point): (usize, &Vec3)| {
            let paired = paired.as_ref().map(|paired| paired.opposites[vertex] as usize);
            let source = paired.filter(|&at| (images[at] - point).norm() <= self.slack);
            source.or_else(|| near(&sources, point)).map_or([0.0; 3], |at| (to * deltas[at]).cast().into())
        };
        Ok((partner, points.iter().enumerate().map(delta).collect()))
    }
}

/// `bound` is the bind pose, and `bounds` those of its joints.
fn mirrored_turns(
    scene: &Scene,
    skeleton: &Skeleton,
    bound: &[Affine],
    bounds: &Bounds,
    turns: &[(usize, Quat)],
    flip: &Mat3,
) -> Result<Vec<(usize, Quat)>> {
    let anatomy = Anatomy::new(skeleton);
    // The turn from a joint's bind pose to its stored one.
    let to_stored = |node: usize| -> Result<Quat> {
        let stored = stored_inputs(scene, [node].into_iter())?[0].rest;
        let at_bind =
            skeleton.parent(node).map_or(stored, |parent| relative_rotation(&bound[node], &bound[parent]));
        Ok(at_bind.inverse() * stored)
    };
    let mirrored = |&(node, turn): &(usize, Quat)| {
        let Affine { linear, translation } = &bound[node];
        let image = bounds.middle() + flip * (translation - bounds.middle());
        // Twist joints and helpers share a joint's place, but not its depth and the length of what it carries.
        let depth = |node| anatomy.path_to_root(node).count();
        let gap = |other: usize| {
            (bound[other].translation - image).norm() / bounds.diagonal().max(f64::MIN_POSITIVE)
        };
        let carried = |other: usize| {
            anatomy.subtree_lengths[other] / anatomy.subtree_lengths[node].max(f64::MIN_POSITIVE)
        };
        let unlikeness = |other: usize| gap(other) + (carried(other) - carried(node)).abs();
        let near =
            (0..scene.nodes.len()).filter(|&other| gap(other) <= JOINT_SLACK && depth(other) == depth(node));
        let other = near.min_by(|&a, &b| unlikeness(a).total_cmp(&unlikeness(b))).ok_or_else(|| {
            Error::new(
                label("node", node, &scene.nodes[node].name),
                "no joint lies at its mirror image in the bind pose",
            )
        })?;
        // An axis of rotation is the same for a map and for its negative, of which one is a rotation.
        let across = polar_rotation(&bound[other].linear).transpose() * -flip * polar_rotation(linear);
        let from_bind = Quat::from_scaled_axis(across * rotation_vector(&(to_stored(node)? * turn)));
        Ok((other, to_stored(other)?.inverse() * from_bind))
    };
    turns.iter().map(mirrored).collect()
}
