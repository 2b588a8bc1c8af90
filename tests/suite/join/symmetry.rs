use myoform_core::math::{Affine, Vec3};
use myoform_core::scene::Mesh;
use myoform_tools::symmetry::find;

use super::{LIP, exported, head};

/// Whether each vertex of the head is above the mouth, by the polygons that it is in.
fn is_upper(mesh: &Mesh) -> Vec<bool> {
    let upper = &mesh.faces.corners[..LIP as usize * 8 * 4];
    (0..mesh.points.len() as u32).map(|vertex| upper.contains(&vertex)).collect()
}

#[test]
fn counterparts_mirror_and_keep_to_their_lip_even_where_seams_are_lopsided() {
    let (head, is_upper) = (head(), is_upper(&head()));
    let whole = (head.clone(), (0..head.points.len() as u32).collect());
    for (mesh, originals) in [whole, exported(&head, &Affine::from_translation(Vec3::x()), |_| 0).remove(0)] {
        let counterparts = find(&mesh, 0).unwrap().opposites;
        assert_eq!(counterparts.len(), originals.len());
        for (&ours, counterpart) in originals.iter().zip(counterparts) {
            let (ours, theirs) = (ours as usize, originals[counterpart as usize] as usize);
            let [x, y, z] = head.points[ours];
            assert_eq!((head.points[theirs], is_upper[theirs]), ([-x, y, z], is_upper[ours]));
        }
    }
}

#[test]
fn a_lopsided_mesh_is_paired_by_its_topology() {
    let mut mesh = head();
    let expected = find(&mesh, 0).unwrap();
    mesh.points[4][1] += 0.1;
    assert_eq!(find(&mesh, 0).unwrap(), expected);
    assert!(find(&mesh, 3).unwrap_err().to_string().contains("axis 3"));
}
