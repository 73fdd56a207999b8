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
