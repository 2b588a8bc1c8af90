//! FBX files as their makers read them, and what a GLB keeps of them.

use std::path::Path;

use myoform_core::math::{Vec3, widen};
use myoform_core::scene::{Attachment, Scene};
use myoform_core::skin::Method;
use myoform_formats::{Disk, Folders, load};
use myoform_tests::data::assert_points;
use myoform_tests::exercise::folder;
use serde_json::{Value, json};

use super::baking::at;
use super::glb::{Glb, PNG};
use super::{clean, read, warned};

/// The text of a file in metres. Each object is its `KIND NAME CLASS`, its properties as `NAME=VALUES;`, and its body,
/// where `NAME[VALUES]` is an array. They are numbered from 1, and linked by `CHILD>PARENT` or `CHILD>PARENT:PROPERTY`.
fn fbx(program: &str, settings: &str, objects: &[(&str, &str, &str)], links: &str) -> String {
    let properties = |list: &str| {
        let entries = list.split_terminator(';').map(|entry| entry.trim().split_once('=').unwrap());
        let lines = entries.map(|(name, values)| format!("P: \"{name}\", \"\", \"\", \"A\", {values}\n"));
        format!("Properties70: {{\n{}}}\n", String::from_iter(lines))
    };
    let arrays = |body: &str| {
        let pieces = body.split_inclusive(']').map(|piece| {
            match piece.strip_suffix(']').and_then(|piece| piece.split_once('[')) {
                Some((before, values)) => {
                    format!("{before}: *{} {{\na: {values}\n}}\n", values.split(',').count())
                }
                None => piece.into(),
            }
        });
        String::from_iter(pieces)
    };
    let objects = objects.iter().zip(1..).map(|((head, own, body), id)| {
        let [kind, name, class] = head.split(' ').chain([""]).collect::<Vec<_>>()[..3] else {
            unreachable!()
        };
        format!("{kind}: {id}, \"{kind}::{name}\", \"{class}\" {{\n{}{}\n}}\n", properties(own), arrays(body))
    });
    let links = links.split(", ").map(|link| match link.replace('>', ",").split_once(':') {
        Some((ends, property)) => format!("C: \"OP\",{ends},\"{property}\"\n"),
        None => format!("C: \"OO\",{}\n", link.replace('>', ",")),
    });
    format!(
        "FBXHeaderExtension: {{\nFBXVersion: 7400\nSceneInfo: \"SceneInfo::GlobalInfo\", \"UserData\" {{\n{}}}\n}}\n\
         GlobalSettings: {{\n{}}}\nObjects: {{\n{}}}\nConnections: {{\n{}}}\n",
        properties(&format!("Original|ApplicationName=\"{program}\"")),
        properties(&format!("UnitScaleFactor=100;{settings}")),
        String::from_iter(objects),
        String::from_iter(links),
    )
}

/// A square that faces +Z and one that faces +X, which share the edge from vertex 1 to 2.
const FOLD: &str = "Vertices[0,0,0,1,0,0,1,1,0,0,1,0,1,0,-1,1,1,-1] PolygonVertexIndex[0,1,2,-4,1,4,5,-3]";

fn layer(kind: &str, number: usize, mapping: &str, values: &str) -> String {
    format!(
        "LayerElement{kind}: {number} {{\nMappingInformationType: \"{mapping}\"\nReferenceInformationType: \"Direct\"\n{values}}}\n"
    )
}

/// Two keys, at 0 and 1 s. `flags` is 2 for a step and 4 for a line.
fn curve(values: &str, flags: u32) -> String {
    format!(
        "KeyTime[0,46186158000] KeyValueFloat[{values}] KeyAttrFlags[{flags}] KeyAttrDataFloat[0,0,0,0] KeyAttrRefCount[2]"
    )
}

fn points(scene: &Scene, time: f64) -> Vec<[f32; 3]> {
    at(scene, time, |_| {}).1.remove(0).points
}

#[test]
fn a_muted_layer_moves_nothing_and_a_soloed_one_mutes_the_others() {
    let moved = |second: &str, third: &str| {
        let (line, layer) = (curve("0,1", 4), "AnimationLayer layer");
        let (second, third) = (format!("BlendMode=0;{second}"), format!("BlendMode=0;{third}"));
        let mut objects = vec![
            ("Model hips LimbNode", "", ""),
            ("AnimationStack take", "", ""),
            ("AnimationCurve line", "", &line),
        ];
        objects.extend([(layer, "", ""), (layer, &*second, ""), (layer, &*third, "")]);
        objects.extend([("AnimationCurveNode T", "d|X=0;d|Y=0;d|Z=0", ""); 3]);
        let links = "1>0, 4>2, 5>2, 6>2, 7>4, 8>5, 9>6, 7>1:Lcl Translation, 8>1:Lcl Translation, 9>1:Lcl Translation, \
                     3>7:d|X, 3>8:d|Y, 3>9:d|Z";
        let scene = clean(read("a.fbx", fbx("", "", &objects, links)));
        <[f64; 3]>::from(at(&scene, 1.0, |_| {}).0.world_matrices()[0].translation.map(f64::round))
    };
    assert_eq!(
        [moved("", ""), moved("Mute=1", ""), moved("Solo=1", "")],
        [[1., 1., 1.], [1., 0., 1.], [1., 1., 0.]]
    );
}

#[test]
fn a_lone_take_whose_range_misses_its_keys_lasts_as_long_as_they_do() {
    let file = |start: f64, stop: f64, takes: usize| {
        let (line, [start, stop]) =
            (curve("0,1", 4), [start, stop].map(|time| (time * 46186158000.0) as i64));
        let range = format!("LocalStart={start};LocalStop={stop}");
        let mut objects = vec![
            ("Model hips LimbNode", "", ""),
            ("AnimationCurve line", "", &line),
            ("AnimationCurveNode T", "d|X=0;d|Y=0;d|Z=0", ""),
            ("AnimationLayer layer", "", ""),
        ];
        objects.extend(vec![("AnimationStack take", &*range, ""); takes]);
        let links = format!("1>0, 2>3:d|X, 3>1:Lcl Translation, 3>4, 4>5{}", ", 4>6".repeat(takes - 1));
        read("a.fbx", fbx("", "", &objects, &links))
    };
    let span = |scene: Scene| [scene.clips[0].start, scene.clips[0].end];
    assert_eq!(span(warned(file(0.25, 0.5, 1), "outside its range of 0.250 to 0.500 s")), [0.0, 1.0]);
    assert_eq!(span(clean(file(0.0, 0.5, 1))), [0.0, 0.5]);
    assert_eq!(span(clean(file(0.25, 0.5, 2))), [0.25, 0.5]);
}

#[test]
fn every_way_of_hiding_a_mesh_keeps_it_out_of_a_glb() {
    let objects = [
        ("Geometry fold Mesh", "", FOLD),
        ("Model levels LodGroup", "", ""),
        ("NodeAttribute levels LodGroup", "Thresholds|Level0=10", ""),
        ("Model fine Mesh", "", ""),
        ("Model coarse Mesh", "", ""),
        ("Model proxy Mesh", "Visibility=0", ""),
        ("Model child Mesh", "", ""),
        ("Model apart Mesh", "Visibility Inheritance=0", ""),
        ("Model layered Mesh", "", ""),
        ("CollectionExclusive layer DisplayLayer", "Show=0", ""),
    ];
    let links = "2>0, 3>2, 4>2, 5>2, 6>0, 7>6, 8>6, 9>0, 9>10, 1>4, 1>5, 1>6, 1>7, 1>8, 1>9";
    let glb = Glb::of(&clean(read("a.fbx", fbx("", "", &objects, links))));
    assert_eq!(Vec::from_iter(glb.scene().meshes.into_iter().map(|mesh| mesh.name)), ["fine", "apart"]);
    assert_eq!(glb.warnings, [r#"hidden meshes are left out: "coarse", "proxy", "child", "layered""#]);
}

#[test]
fn keyed_visibility_shrinks_a_prop_to_nothing() {
    let step = curve("1,0", 2);
    let objects = [
        ("Geometry fold Mesh", "", FOLD),
        ("Model group Null", "", ""),
        ("Model sword Mesh", "", ""),
        ("AnimationStack take", "", ""),
        ("AnimationLayer base", "", ""),
        ("AnimationCurveNode Visibility", "d|Visibility=1", ""),
        ("AnimationCurve step", "", &step),
    ];
    let scene = clean(read(
        "a.fbx",
        fbx("", "", &objects, "2>0, 3>2, 1>3, 5>4, 6>5, 6>2:Visibility, 7>6:d|Visibility"),
    ));
    let glb = Glb::of(&scene);
    assert_eq!([0.999, 1.0].map(|time| points(&glb.scene(), time)[2]), [[1.0, 1.0, 0.0], [0.0; 3]]);
    assert_eq!(glb.document["animations"][0]["samplers"][0]["interpolation"], "STEP");
}

#[test]
fn a_glb_faces_forwards() {
    let axes = |right| {
        format!("UpAxis=1;UpAxisSign=1;FrontAxis=0;FrontAxisSign=1;CoordAxis=2;CoordAxisSign={right}")
    };
    let file = |right| {
        read(
            "a.fbx",
            fbx("", &axes(right), &[("Geometry a Mesh", "", FOLD), ("Model a Mesh", "", "")], "2>0, 1>2"),
        )
    };
    assert_points(
        &points(&Glb::of(&clean(file(-1))).scene(), 0.0)[4..5],
        &[[1.0, 0.0, 1.0]],
        1e-6,
        "a point",
    );
    warned(file(1), "left-handed");
}

/// The fold, bound with the mesh's node as `bound` has it. Its last vertex has no weight.
fn skinned(program: &str, node: &str, bound: &str) -> Scene {
    let identity = "1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1";
    let cluster =
        format!("Indexes[0,1,2,3,4] Weights[1,1,1,1,1] Transform[{bound}] TransformLink[{identity}]");
    let objects = [
        ("Geometry fold Mesh", "", FOLD),
        ("Model fold Mesh", node, ""),
        ("Model root LimbNode", "Lcl Translation=0,0,5", ""),
        ("Deformer skin Skin", "", ""),
        ("Deformer root Cluster", "", &cluster),
    ];
    clean(read("a.fbx", fbx(program, "", &objects, "2>0, 3>0, 1>2, 4>1, 5>4, 3>5")))
}

#[test]
fn only_maya_moves_a_skin_with_its_node_and_a_glb_does_the_same() {
    for (program, height) in [("Maya", 30.0), ("MotionBuilder", 10.0), ("", 10.0)] {
        let scene = skinned(program, "Lcl Translation=0,30,0", "1,0,0,0,0,1,0,0,0,0,1,0,0,10,0,1");
        let (expected, glb) = (points(&scene, 0.0), Glb::of(&scene));
        assert_eq!([expected[0], expected[5]], [[0.0, height, 5.0], [1.0, 31.0, -1.0]], "{program}");
        assert_points(&points(&glb.scene(), 0.0), &expected, 1e-5, program);
        assert_eq!(glb.warnings, [""; 0]);
    }
}

#[test]
fn a_mirrored_skin_still_faces_outwards_in_a_glb() {
    let back = Glb::of(&skinned("Maya", "Lcl Scaling=-1,1,1", "-1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1")).scene();
    let points = points(&back, 0.0);
    let [a, b, c] = [0, 1, 2].map(|corner| widen(&points[back.meshes[0].faces.corners[corner] as usize]));
    assert_eq!((b - a).cross(&(c - a)), Vec3::z());
}

#[test]
fn smoothing_and_a_shapes_own_normals_are_read() {
    let mesh = |layer: String| {
        let body = format!("{FOLD}{layer}");
        let objects = [
            ("Geometry fold Mesh", "", &*body),
            ("Model fold Mesh", "", ""),
            ("Geometry puff Shape", "", "Indexes[0] Vertices[0,0,1] Normals[0.5,0,0]"),
            ("Deformer face BlendShape", "", ""),
            ("Deformer puff BlendShapeChannel", "", "FullWeights[100]"),
        ];
        clean(read("a.fbx", fbx("", "", &objects, "2>0, 1>2, 4>1, 5>4, 3>5"))).meshes.remove(0)
    };
    let by_edge = |flags: &str| {
        format!("Edges[0,1,2,3,4,5,6]{}", layer("Smoothing", 0, "ByEdge", &format!("Smoothing[{flags}]")))
    };
    let by_face = |groups: &str| layer("Smoothing", 0, "ByPolygon", &format!("Smoothing[{groups}]"));
    for (smooth, hard) in
        [(by_edge("0,1,0,0,0,0,0"), by_edge("1,0,1,1,1,1,1")), (by_face("1,1"), by_face("1,0"))]
    {
        let (smooth, hard) = (mesh(smooth), mesh(hard));
        assert_points(&smooth.normals[1..2], &[[0.5_f64.sqrt(), 0.0, 0.5_f64.sqrt()]], 1e-6, "the fold");
        assert!(smooth.shading.normals.is_empty());
        assert_eq!(hard.shading.normals, [[[0.0, 0.0, 1.0]; 4], [[1.0, 0.0, 0.0]; 4]].concat());
        assert_eq!(hard.shapes[0].targets[0].normal_deltas, [[0.5, 0.0, 0.0]]);
    }
}

#[test]
fn materials_textures_uv_sets_and_colours_reach_a_glb() {
    let uvs = |number, u| layer("UV", number, "ByVertice", &format!("UV[{}]", [u; 6].join(",")));
    let colours = layer("Color", 0, "ByVertice", &format!("Colors[{}]", ["0.5,0,1,1"; 6].join(",")));
    let body = [
        FOLD,
        &uvs(0, "0,0"),
        &uvs(1, "0.5,0.25"),
        &colours,
        &layer("Material", 0, "ByPolygon", "Materials[1,0]"),
    ]
    .concat();
    let objects = [
        ("Geometry fold Mesh", "", &*body),
        ("Model fold Mesh", "", ""),
        (
            "Material glass",
            "DiffuseColor=1,0.5,0;DiffuseFactor=0.5;Opacity=0.25",
            "ShadingModel: \"lambert\"",
        ),
        ("Material skin", "DiffuseColor=0,0,0", "ShadingModel: \"lambert\""),
        ("Texture colour", "", "RelativeFilename: \"maps\\skin.png\""),
        ("Texture glow", "", "RelativeFilename: \"notes.png\""),
    ];
    let mut files =
        folder("a.fbx", fbx("", "", &objects, "2>0, 1>2, 3>2, 4>2, 5>4:DiffuseColor, 6>4:EmissiveColor"));
    files.extend([("maps/skin.png".into(), PNG.into()), ("notes.png".into(), b"a secret".into())]);
    let glb = Glb::of(&clean(load(Path::new("a.fbx"), &files)));
    let [glass, skin] = [0, 1].map(|material| &glb.document["materials"][material]["pbrMetallicRoughness"]);
    assert_eq!(
        [&glass["baseColorFactor"], &skin["baseColorFactor"]],
        [&json!([0.5, 0.25, 0.0, 0.25]), &json!([1.0, 1.0, 1.0, 1.0])]
    );
    assert_eq!(
        (&skin["baseColorTexture"]["index"], glb.view(&glb.document["images"][0]["bufferView"])),
        (&json!(0), PNG)
    );
    assert!(matches!(&glb.warnings[..], [only] if only.contains("notes.png")), "{:?}", glb.warnings);
    let front = &glb.document["meshes"][0]["primitives"][1];
    let attribute = |name: &str| glb.floats(&front["attributes"][name]);
    assert_eq!(
        (&front["material"], attribute("POSITION")),
        (&json!(1), vec![0., 0., 0., 1., 0., 0., 1., 1., 0., 0., 1., 0.])
    );
    assert_eq!(attribute("TEXCOORD_1"), [0.5, 0.75].repeat(4));
    assert!((attribute("COLOR_0")[0] - 0.214).abs() < 1e-3);
}

/// One row of grey pixels, as a TGA.
fn tga(greys: &[u8]) -> Vec<u8> {
    [&[0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, greys.len() as u8, 0, 1, 0, 8, 0], greys].concat()
}

/// A fold with UVs and a bare one, which share a Phong material that has these files on these properties.
fn textured(maps: &[(&str, &str)]) -> String {
    let body = [FOLD, &layer("UV", 0, "ByVertice", &format!("UV[{}]", ["0"; 12].join(",")))].concat();
    let names = Vec::from_iter(maps.iter().map(|(_, file)| format!("RelativeFilename: \"{file}\"")));
    let mut objects = vec![
        ("Geometry fold Mesh", "", &*body),
        ("Model fold Mesh", "", ""),
        ("Geometry bare Mesh", "", FOLD),
        ("Model bare Mesh", "", ""),
        ("Material hair", "", "ShadingModel: \"phong\""),
    ];
    objects.extend(names.iter().map(|name| ("Texture map", "", &**name)));
    let links = maps.iter().zip(6..).map(|((property, _), id)| format!(", {id}>5:{property}"));
    fbx("", "", &objects, &format!("2>0, 1>2, 5>2, 4>0, 3>4, 5>4{}", String::from_iter(links)))
}

#[test]
fn maps_of_other_types_and_masks_become_channels_of_pngs() {
    let maps =
        [("DiffuseColor", "hair.tga"), ("TransparentColor", "mask.tga"), ("ShininessExponent", "gloss.tga")];
    let mut files = folder("a.fbx", textured(&maps));
    files.extend([("hair.tga".into(), tga(&[90])), ("mask.tga".into(), tga(&[0, 200]))]);
    files.insert("gloss.tga".into(), tga(&[55]));
    let glb = Glb::of(&clean(load(Path::new("a.fbx"), &files)));
    let pixels = |reference: &Value| {
        let follow = |list: &str, at: &Value| &glb.document[list][at.as_u64().unwrap() as usize];
        let image = follow("images", &follow("textures", &reference["index"])["source"]);
        let mut png =
            png::Decoder::new(std::io::Cursor::new(glb.view(&image["bufferView"]))).read_info().unwrap();
        let mut pixels = vec![0; png.output_buffer_size().unwrap()];
        png.next_frame(&mut pixels).unwrap();
        pixels
    };
    let (hair, bare) = (&glb.document["materials"][0], &glb.document["materials"][1]);
    assert_eq!((&hair["alphaMode"], &hair["doubleSided"]), (&json!("BLEND"), &json!(true)));
    let surface = &hair["pbrMetallicRoughness"];
    assert_eq!(pixels(&surface["baseColorTexture"]), [90, 90, 90, 0, 90, 90, 90, 200]);
    assert_eq!(pixels(&surface["metallicRoughnessTexture"]), [255, 200, 255, 255]);
    assert_eq!((&surface["roughnessFactor"], &surface["metallicFactor"]), (&json!(1.0), &json!(0.0)));
    // glTF forbids a texture on a mesh without UVs.
    assert_eq!(glb.document["meshes"][1]["primitives"][0]["material"], 1);
    assert!(bare["name"] == "hair" && !bare.to_string().contains("Texture"), "{bare}");
    assert!(glb.warnings.len() == 2 && glb.warnings.iter().all(|warning| warning.contains("no UVs")));

    files.insert("gloss.tga".into(), tga(&[55])[..18].into());
    let warnings = Glb::of(&clean(load(Path::new("a.fbx"), &files))).warnings;
    assert!(
        warnings.iter().any(|warning| warning.contains("\"gloss.tga\" cannot be converted")),
        "{warnings:?}"
    );
}

#[test]
fn the_maps_of_a_studios_own_shader_are_known_by_their_names() {
    let maps =
        [("Maya|FalloffTexture", "a.tga"), ("Maya|DiffuseTexture", "b.tga"), ("Maya|NormalTexture", "c.tga")];
    let mut files = folder("a.fbx", textured(&maps).replace("\"phong\"", "\"unknown\""));
    files.extend(maps.iter().zip(1..).map(|((_, name), grey)| (name.into(), tga(&[grey]))));
    let glb = Glb::of(&clean(load(Path::new("a.fbx"), &files)));
    let hair = &glb.document["materials"][0];
    assert!(
        hair["pbrMetallicRoughness"]["baseColorTexture"].is_object() && hair["normalTexture"].is_object()
    );
    let left_out = Vec::from_iter(glb.warnings.iter().filter(|warning| warning.contains("no such map")));
    assert!(left_out.len() == 1 && left_out[0].contains("a.tga"), "{left_out:?}");
}

#[test]
fn a_bump_input_gives_a_normal_map_only_if_its_file_is_named_as_one() {
    for input in ["Bump", "3dsMax|Parameters|bump_map"] {
        for (name, is_normal_map) in
            [("Head_Normal.tga", true), ("head_n.tga", true), ("skin_height.tga", false)]
        {
            let mut files = folder("a.fbx", textured(&[(input, name)]));
            files.insert(name.into(), tga(&[128]));
            let glb = Glb::of(&clean(load(Path::new("a.fbx"), &files)));
            assert_eq!(
                glb.document["materials"][0]["normalTexture"].is_object(),
                is_normal_map,
                "{input} {name}"
            );
        }
    }
}

#[test]
fn a_blended_skin_is_warned_of_only_if_some_vertex_has_dual_quaternions() {
    let mut scene = skinned("3ds Max", "", "1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1");
    for share in [0.0, 0.5] {
        let mesh = &mut scene.meshes[0];
        let Attachment::Skin(skin) = &mut mesh.attachment else { unreachable!() };
        (skin.options.method, skin.weights.dqs_shares) = (Method::Blended, vec![0.0; mesh.points.len()]);
        skin.weights.dqs_shares[1] = share;
        assert_eq!(Glb::of(&scene).warnings.concat().contains("dual-quaternion"), share > 0.0);
    }
}

#[test]
fn a_texture_is_found_when_its_path_is_of_another_machine() {
    for (place, is_outside) in
        [("models/a.fbm", false), ("models/Textures", false), ("textures", true), ("library", true)]
    {
        let root = tempfile::tempdir().unwrap();
        let (model, place) = (root.path().join("models/a.fbx"), root.path().join(place));
        [&root.path().join("models"), &place]
            .into_iter()
            .for_each(|path| std::fs::create_dir_all(path).unwrap());
        std::fs::write(&model, textured(&[("DiffuseColor", "D:\\work\\skin.png")])).unwrap();
        std::fs::write(place.join("skin.png"), PNG).unwrap();
        let has_image = |scene: &Scene| scene.appearance.views.iter().any(|view| **view == *PNG);
        let alone = load(&model, &Disk).unwrap();
        assert_eq!(has_image(&alone.content), !is_outside, "{place:?}");
        let said = [alone.warnings, alone.content.appearance.omissions].concat().concat();
        assert_eq!(said.contains("--allow-folder"), is_outside, "{said}");
        assert!(has_image(&clean(load(&model, &Folders(vec![place])))));
    }
}

#[test]
fn user_properties_become_extras() {
    let properties = "socket=\"hand\";mass=2.5,0,10;filmboxTypeID=5";
    let objects = [("Model root Null", "", ""), ("Model prop Null", properties, "")];
    let text = fbx("", "", &objects, "1>0, 2>1");
    let text = ["socket", "mass", "filmboxTypeID"].iter().fold(text, |text, name| {
        text.replace(&format!("{name}\", \"\", \"\", \"A"), &format!("{name}\", \"\", \"\", \"AU"))
    });
    let nodes = &Glb::of(&clean(read("a.fbx", text))).document["nodes"];
    assert_eq!(
        [&nodes[0]["extras"], &nodes[1]["extras"]],
        [&json!(null), &json!({ "socket": "hand", "mass": 2.5 })]
    );
}
