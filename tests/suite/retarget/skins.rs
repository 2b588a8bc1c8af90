//! Fitted spheres, judged against the cylinders that the skin was made from.

use myoform_core::ik::Overlaps;
use myoform_tools::ik_setup::propose;

use super::figure::{Build, PLAIN};
use super::variants::{self, LIMB, Skin, TRUNK, cylinders};

#[test]
fn spheres_lie_inside_open_layered_two_sided_and_badly_weighted_skins() {
    let build = Build { scale: [1.0, 1.0], droop: 0.5, ..PLAIN };
    for kind in Skin::ALL {
        let mut scene = build.scene();
        variants::dress(&build, &mut scene, kind);
        let (world, proposal) = (variants::stored(&scene), propose(&scene).unwrap());
        let placed: Vec<_> = proposal.setup.spheres.iter().map(|sphere| sphere.placed(&world)).collect();
        assert_eq!(Overlaps::new(&proposal.setup).find(&placed, 1.0).count(), 0, "{kind:?}");
        assert!(proposal.coverage.unwrap().share > 0.75, "{kind:?}: {:?}", proposal.coverage);

        let mut largest = vec![0.0_f64; scene.nodes.len()];
        for (sphere, &(centre, radius)) in
            proposal.setup.spheres.iter().zip(&placed).filter(|(_, placed)| placed.0.y > 0.1)
        {
            let bulge = |&(from, to, thickness): &(usize, usize, f64)| {
                let [from, to] = [from, to].map(|node| world[node].translation);
                let along = ((centre - from).dot(&(to - from)) / (to - from).norm_squared()).clamp(0.0, 1.0);
                (centre - from.lerp(&to, along)).norm() + radius - thickness
            };
            let (joint, bulge) = cylinders(&build)
                .iter()
                .map(|cylinder| (cylinder.0, bulge(cylinder)))
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .unwrap();
            assert!(bulge < 0.007, "{kind:?}: {sphere:?} bulges by {bulge}");
            assert!(joint != 1 || sphere.node <= build.chest(), "{kind:?}: {sphere:?} is in the trunk");
            largest[joint] = largest[joint].max(radius);
        }
        let is_filled =
            |(joint, ..): (usize, usize, f64)| largest[joint] > 0.9 * if joint == 1 { TRUNK } else { LIMB };
        assert!(cylinders(&build).into_iter().all(is_filled), "{kind:?}: {largest:?}");
    }
}
