//! The compiled set-up: which joints move, and which spheres are checked against which.

use std::collections::BTreeSet;
use std::ops::Range;

use super::dofs::Dofs;
use crate::error::{Error, Result};
use crate::ik::{Handle, Joint, Limits, Obstacle, Setup, Sphere};
use crate::skeleton::{Anatomy, Skeleton};

/// The rows of one goal: three for a position, three for an orientation and one for a pole.
pub(super) const ROWS_PER_GOAL: usize = 7;
/// Bounds what grows with the square of a count, to about 128 MiB.
const MAX_ROWS_OR_BODIES: usize = 4096;
/// A floating root's stiffness for a move of one chain length, relative to its stiffness for a radian. More makes the
/// body bend rather than travel.
const SLIDE_STIFFNESS: f64 = 4.0;
/// Makes a shoulder's default stiffness about 1, the unit in which users give their own.
const DEFAULT_STIFFNESS_SCALE: f64 = 1.5;
/// The joints from a person's hips to a hand. The schedules are tuned for this depth, and take smaller steps on deeper
/// chains.
const TYPICAL_DEPTH: f64 = 8.0;
/// Stiffnesses are clamped to this range around the typical one. A wider one makes the programme ill-conditioned.
const STIFFNESS_RANGE: [f64; 2] = [1e-6, 1e6];

#[derive(Debug, Clone)]
pub(in crate::ik) struct Model {
    pub(super) node_count: usize,
    /// The nodes with a handle, a sphere or limits, and all their ancestors, parents first.
    pub(super) nodes: Vec<usize>,
    /// The links' degrees of freedom, in the order of `nodes`. The first link stands for the world and never moves.
    pub(super) links: Vec<Dofs>,
    /// For each link, whether several hang from it, as from the chest.
    pub(super) is_fork: Vec<bool>,
    /// The handles, with the default limbs filled in.
    pub(super) handles: Vec<Handle>,
    /// The spheres, sorted by node.
    pub(super) spheres: Vec<Sphere>,
    /// The spheres of each node that has any.
    pub(super) bodies: Vec<Range<usize>>,
    /// For each pair of bodies, at its [`pair_index`], whether they may overlap.
    pub(super) excluded: Vec<bool>,
    pub(super) guessed_spheres: bool,
    pub(super) obstacles: Vec<Obstacle>,
    /// The longest chain. The solver measures all lengths in it.
    pub(super) length: f64,
    /// The most links above any one node.
    pub(super) depth: usize,
    /// The links above each handle, summed.
    pub(super) handle_depths: usize,
    /// How many contacts one step takes into account; any others wait for the next.
    pub(super) contacts_per_step: usize,
    cones: usize,
}

impl Model {
    pub fn new(skeleton: &Skeleton, setup: &Setup) -> Result<Self> {
        let anatomy = Anatomy::new(skeleton);
        let handle_tips = setup.handles.iter().map(|handle| (handle.node, handle.offset));
        let tips = handle_tips.chain(setup.spheres.iter().map(|sphere| (sphere.node, sphere.offset)));
        let length = anatomy.longest_chain(tips.clone());
        let listed = setup.joints.iter().map(|joint| joint.node);
        let placed = anatomy.with_ancestors(tips.map(|(node, _)| node).chain(listed));
        let nodes: Vec<_> = skeleton.parents_first().iter().copied().filter(|&node| placed[node]).collect();
        let links = choose_links(skeleton, &anatomy, setup, &nodes, length);

        let mut depths = vec![0; skeleton.node_count()];
        links[1..].iter().for_each(|dofs| depths[dofs.node] += 1);
        for &node in &nodes {
            depths[node] += skeleton.parent(node).map_or(0, |parent| depths[parent]);
        }

        let mut spheres = setup.spheres.clone();
        spheres.sort_by_key(|sphere| sphere.node);
        let mut bodies: Vec<Range<usize>> = Vec::new();
        for body in spheres.chunk_by(|a, b| a.node == b.node) {
            let start = bodies.last().map_or(0, |last| last.end);
            bodies.push(start..start + body.len());
        }
        for (what, count, limit) in [
            ("handles", setup.handles.len(), MAX_ROWS_OR_BODIES / ROWS_PER_GOAL),
            ("nodes with spheres", bodies.len(), MAX_ROWS_OR_BODIES),
            ("joints to move", links.len() - 1, MAX_ROWS_OR_BODIES),
        ] {
            if count > limit {
                return Err(Error::new("IK", format!("{count} {what}; the limit is {limit}")));
            }
        }
        let excluded: BTreeSet<_> = setup.excluded_pairs.iter().map(|&[a, b]| [a.min(b), a.max(b)]).collect();
        let excluded = (0..bodies.len())
            .flat_map(|second| (0..second).map(move |first| [first, second]))
            .map(|pair| excluded.contains(&pair.map(|body| spheres[bodies[body].start].node)))
            .collect();

        let handles =
            setup.handles.iter().enumerate().map(|(index, handle)| handle.with_limb(&anatomy, index));
        Ok(Self {
            node_count: skeleton.node_count(),
            // A step's time grows with the cube of its rows, and few poses have more contacts than this.
            contacts_per_step: if spheres.is_empty() { 0 } else { 32 + links.len() / 32 },
            cones: links.iter().filter(|dofs| dofs.ranges.has_cone).count(),
            is_fork: find_forks(skeleton, &nodes, &links),
            nodes,
            links,
            handles: handles.collect::<Result<_>>()?,
            spheres,
            bodies,
            excluded,
            guessed_spheres: setup.guessed_spheres,
            obstacles: setup.obstacles.clone(),
            length,
            handle_depths: setup.handles.iter().map(|handle| depths[handle.node]).sum(),
            depth: depths.into_iter().max().unwrap_or(0),
        })
    }

    /// Whether one of two spheres ignores the other's node. An index beyond the spheres is an obstacle.
    pub(super) fn ignores(&self, [first, second]: [usize; 2]) -> bool {
        let first = &self.spheres[first];
        self.spheres.get(second).is_some_and(|second| {
            first.ignores.contains(&second.node) || second.ignores.contains(&first.node)
        })
    }

    pub(super) fn has_guessed_limits(&self) -> bool {
        self.links.iter().any(|dofs| dofs.guessed)
    }

    /// How many times deeper than a person's the deepest chain is, and at least 1.
    pub(super) fn relative_depth(&self) -> f64 {
        (self.depth as f64 / TYPICAL_DEPTH).max(1.0)
    }

    /// How many swing cones one step takes into account. The others are only clamped after it.
    pub(super) fn cones_per_step(&self) -> usize {
        self.cones.min(8 + self.links.len() / 8)
    }
}

/// The place of two bodies, the earlier one first, in a table of all pairs.
pub(super) fn pair_index([first, second]: [usize; 2]) -> usize {
    second * (second - 1) / 2 + first
}

fn find_forks(skeleton: &Skeleton, nodes: &[usize], links: &[Dofs]) -> Vec<bool> {
    let mut has_link = vec![false; skeleton.node_count()];
    links[1..].iter().for_each(|dofs| has_link[dofs.node] = true);
    let mut branches = vec![0; skeleton.node_count()];
    for &node in nodes.iter().rev() {
        if let Some(parent) = skeleton.parent(node) {
            branches[parent] += if has_link[node] { 1 } else { branches[node] };
        }
    }
    links.iter().map(|dofs| branches.get(dofs.node).is_some_and(|&count| count > 1)).collect()
}

fn choose_links(
    skeleton: &Skeleton,
    anatomy: &Anatomy,
    setup: &Setup,
    nodes: &[usize],
    length: f64,
) -> Vec<Dofs> {
    let mut listed = vec![None; skeleton.node_count()];
    setup.joints.iter().for_each(|joint| listed[joint.node] = Some(*joint));
    let mut is_root = anatomy.first_branchings();
    let mut held = anatomy.with_ancestors(nodes.iter().copied().filter(|&node| is_root[node]));
    if !held.contains(&true)
        && let Some(&top) = nodes.iter().find(|&&node| anatomy.is_joint(node))
    {
        is_root[top] = true;
    }
    // If a handle sits at or above the first branching, that is a hand with its fingers and not the hips, so it moves.
    if !setup.floating_root && setup.handles.iter().any(|handle| held[handle.node]) {
        held.fill(false);
    }

    let mut links = vec![Dofs::sliding(usize::MAX, 1.0)];
    for &node in nodes {
        let stiffness = DEFAULT_STIFFNESS_SCALE * anatomy.stiffness(node, length);
        let floats = setup.floating_root && is_root[node];
        let turns = match listed[node] {
            Some(Joint { limits: Limits::Free, locked: [true, true, true], .. }) => false,
            Some(_) => !(setup.floating_root && held[node]),
            None => anatomy.is_joint(node) && !held[node],
        };
        if floats || turns {
            let joint = listed[node].unwrap_or(Joint::new(node, Limits::Free));
            let turning = Dofs::turning(&joint, &skeleton.stored_pose()[node].rotation, stiffness);
            links.extend(floats.then(|| Dofs::sliding(node, SLIDE_STIFFNESS * turning.stiffness.mean())));
            links.push(turning);
        }
    }
    // Only ratios matter to the user, but the solver's schedules assume a typical stiffness of 1.
    let logarithms = links[1..].iter().flat_map(|dofs| {
        (0..3)
            .filter(|&axis| dofs.ranges.min[axis] < dofs.ranges.max[axis])
            .map(|axis| dofs.stiffness[axis].ln())
    });
    let typical = (logarithms.clone().sum::<f64>() / logarithms.count().max(1) as f64).exp();
    for dofs in &mut links {
        dofs.stiffness.apply(|stiffness| {
            *stiffness = (*stiffness / typical).clamp(STIFFNESS_RANGE[0], STIFFNESS_RANGE[1])
        });
    }
    links
}
