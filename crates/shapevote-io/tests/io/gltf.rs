#![cfg(feature = "gltf")]

use base64::Engine;
use serde_json::{Value, json};

use super::*;

fn edited(edit: impl FnOnce(&mut Value)) -> String {
    let mut document = serde_json::from_slice(&sample("mesh.gltf")).unwrap();
    edit(&mut document);
    document.to_string()
}

#[test]
fn a_mirrored_instance_far_away_keeps_its_detail_and_winding() {
    let text = edited(|it| {
        it["nodes"][0] =
            json!({"scale": [-1, 1, 1], "translation": [4_000_000.125, 0, 0], "children": [1]})
    });
    let mesh = mesh(text, Format::Gltf);
    assert!((volume(&mesh) - 2.0).abs() < 1e-5);
    assert!((mesh.bounds()[1].x - 3_999_999.125).abs() < 1e-5);
}

#[test]
fn a_strip_alternates_its_winding_and_points_make_a_cloud() {
    let with_mode = |mode: u32| {
        edited(|it| {
            it["meshes"][0]["primitives"] = json!([{"attributes": {"POSITION": 0}, "mode": mode}])
        })
    };
    assert_eq!(mesh(with_mode(5), Format::Gltf).triangles(), [[0, 1, 2], [1, 3, 2], [2, 3, 4]]);
    assert_eq!(cloud(with_mode(0), Format::Gltf).len(), 5);
    assert_fails(parse(with_mode(1), Format::Gltf), "no geometry");
}

#[test]
fn a_buffer_may_lie_beside_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut uri = json!("my%20data.bin");
    let text = edited(|it| std::mem::swap(&mut it["buffers"][0]["uri"], &mut uri));
    let path = folder.path().join("part.gltf");
    std::fs::write(&path, text).unwrap();
    assert_fails(shapevote_io::read(&path), "my%20data.bin");
    let data =
        base64::prelude::BASE64_STANDARD.decode(uri.as_str().unwrap().split_once(',').unwrap().1);
    std::fs::write(folder.path().join("my data.bin"), data.unwrap()).unwrap();
    assert_eq!(
        shapevote_io::read(&path).unwrap(),
        parse(sample("mesh.gltf"), Format::Gltf).unwrap()
    );
}

#[test]
fn cycles_compression_and_excess_are_refused() {
    assert_fails(
        parse(edited(|it| it["nodes"][1]["children"] = json!([0])), Format::Gltf),
        "parent",
    );
    let draco = edited(|it| it["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]));
    assert_fails(parse(draco, Format::Gltf), "draco");
    let huge = edited(|it| it["accessors"][1]["count"] = json!(300_000_000));
    assert_fails(parse(huge, Format::Gltf), "limit of 200000000");
    assert_fails(
        parse(edited(|it| it["accessors"][0]["count"] = json!(6)), Format::Gltf),
        "does not fit",
    );
}

/// Points with these attributes, each with its type and values, as mesh 0 of `document`.
fn with_points(mut document: Value, attributes: &[(&str, &str, &[f32])]) -> String {
    let (mut data, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
    let mut primitive = json!({"mode": 0});
    for (at, &(name, kind, values)) in attributes.iter().enumerate() {
        views.push(json!({"buffer": 0, "byteOffset": data.len(), "byteLength": 4 * values.len()}));
        accessors.push(json!({"bufferView": at, "componentType": 5126, "count": 1, "type": kind}));
        data.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        primitive["attributes"][name] = json!(at);
    }
    let uri = format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(data));
    document["meshes"] = json!([{"primitives": [primitive]}]);
    document["buffers"] = json!([{"uri": uri}]);
    (document["bufferViews"], document["accessors"]) = (views.into(), accessors.into());
    document.to_string()
}

#[test]
fn a_skinned_mesh_is_placed_by_its_joints_and_not_by_its_node() {
    let document = json!({
        "nodes": [
            {"mesh": 0, "skin": 0, "translation": [99, 0, 0]},
            {"scale": [2, 2, 2], "children": [2]},
            {"translation": [0, 4, 0]},
        ],
        "skins": [{"joints": [1, 2]}],
    });
    let attributes: [(_, _, &[f32]); 4] = [
        ("POSITION", "VEC3", &[1.0, 1.0, 1.0]),
        ("JOINTS_0", "VEC4", &[0.0, 1.0, 7.0, 7.0]),
        ("WEIGHTS_0", "VEC4", &[0.75, 0.25, 0.0, 0.0]),
        ("_BIND", "MAT4", &[1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., -1., 1.]),
    ];
    let text = with_points(document.clone(), &attributes);
    assert_eq!(places(&cloud(text, Format::Gltf)), [[2.0, 4.0, 2.0]]);
    let mut bound = document;
    bound["skins"] = json!([{"joints": [2], "inverseBindMatrices": 3}]);
    assert_fails(parse(with_points(bound.clone(), &attributes), Format::Gltf), "joint 1");
    let mut alone = attributes;
    alone[2].2 = &[1.0, 0.0, 0.0, 0.0];
    assert_eq!(places(&cloud(with_points(bound, &alone), Format::Gltf)), [[2.0, 10.0, 0.0]]);
}

#[test]
fn points_keep_their_normals_square_to_a_stretched_surface() {
    let document = json!({"nodes": [{"mesh": 0, "scale": [4, 3, 1]}]});
    let attributes: [(_, _, &[f32]); 2] =
        [("POSITION", "VEC3", &[1.0; 3]), ("NORMAL", "VEC3", &[1.0, 1.0, 0.0])];
    let normal = cloud(with_points(document, &attributes), Format::Gltf).normals().unwrap()[0];
    assert!((normal - nalgebra::Vector3::new(0.6, 0.8, 0.0)).norm() < 1e-6);
}

#[test]
fn an_integer_may_be_written_as_a_float() {
    let with_count = |count: f64| edited(|it| it["accessors"][0]["count"] = json!(count));
    assert_eq!(mesh(with_count(5.0), Format::Gltf), mesh(sample("mesh.gltf"), Format::Gltf));
    assert_fails(parse(with_count(4.5), Format::Gltf), "4.5");
}
