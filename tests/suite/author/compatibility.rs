//! Sculpts that went through another program.

use myoform_core::mesh::Faces;
use myoform_core::scene::Mesh;
use myoform_tools::author::check_compatible;

const SIDE: u32 = 8;

/// A curved sheet with a bump. `cuts` lists the corners of each polygon that a square becomes.
fn sheet(bump: f32, cuts: &[&[usize]], number: impl Fn(u32) -> u32) -> Mesh {
    let mut mesh =
        Mesh { points: vec![[0.0; 3]; (SIDE * SIDE) as usize], faces: Faces::default(), ..Mesh::default() };
    for vertex in 0..SIDE * SIDE {
        let (x, y) = ((vertex % SIDE) as f32, (vertex / SIDE) as f32);
        mesh.points[number(vertex) as usize] = [x, y, 0.1 * x * x + if vertex % 5 == 0 { bump } else { 0.0 }];
        let square = [0, 1, SIDE + 1, SIDE].map(|step| vertex + step);
        for cut in cuts.iter().filter(|_| vertex % SIDE < SIDE - 1 && vertex / SIDE < SIDE - 1) {
            mesh.faces.push(cut.iter().map(|&corner| number(square[corner])));
        }
    }
    mesh
}

const CUTS: [&[&[usize]]; 3] = [&[&[0, 1, 2, 3]], &[&[0, 1, 2], &[0, 2, 3]], &[&[0, 1, 3], &[1, 2, 3]]];

#[test]
fn any_triangulation_will_do_and_no_renumbering() {
    let swap =
        |vertex| [(9, 45), (45, 9)].into_iter().find(|pair| pair.0 == vertex).map_or(vertex, |pair| pair.1);
    for (ours, theirs) in (0..9).map(|pair| (CUTS[pair / 3], CUTS[pair % 3])) {
        let mesh = sheet(0.0, ours, |vertex| vertex);
        check_compatible(&sheet(3.0, theirs, |vertex| vertex), &mesh).unwrap();
        let refusal =
            check_compatible(&sheet(0.0, theirs, |vertex| (27 * vertex + 3) % 64), &mesh).unwrap_err();
        assert!(refusal.cause.contains("vertex order"), "{refusal}");
        if ours.len() == 1 || theirs.len() == 1 {
            check_compatible(&sheet(0.0, theirs, swap), &mesh).unwrap_err();
        }
    }
}

#[test]
fn other_units_or_axes_are_named() {
    let refusal = |change: fn([f32; 3]) -> [f32; 3]| {
        let mut sculpt = sheet(0.3, CUTS[0], |vertex| vertex);
        sculpt.points.iter_mut().for_each(|point| *point = change(*point));
        check_compatible(&sculpt, &sheet(0.0, CUTS[0], |vertex| vertex)).unwrap_err().cause
    };
    assert!(refusal(|point| point.map(|x| x * 100.0)).contains("100.0000 times"));
    assert!(refusal(|point| point.map(|x| x / 2.54)).contains("0.3937 times"));
    assert!(refusal(|[x, y, z]| [x, -z, y]).contains("axes are its x, z, -y"));
}
