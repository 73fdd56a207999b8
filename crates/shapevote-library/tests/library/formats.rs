//! Files of every format version. The fixtures are never made again.

use std::path::{Path, PathBuf};

use serde_json::Value;
use shapevote_eval::Family;
use shapevote_geometry::{PointCloud, PointTree, Shape};
use shapevote_library::{Example, Library};

use crate::{example, pose, scan, world_points};

/// Member 0 of each is in the fixtures of version 1.
const FAMILIES: [Family; 3] = [Family::Bolt, Family::Bracket, Family::Link];

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// Those of the fixture of version 2: a mesh, a whole cloud, and a dense and a sparse scan.
fn mixed_examples() -> [Example; 4] {
    let seen = scan(&Family::Link.member(0), 2).to_cloud().unwrap();
    let sparse =
        PointCloud::new(&world_points(&seen).into_iter().step_by(5).collect::<Vec<_>>()).unwrap();
    [
        example(Family::Bolt, 0),
        Example::new("cloud", Family::Bracket.member(0).sample(3000, 0).unwrap())
            .with_label("bracket"),
        Example::new("dense", scan(&Family::Link.member(0), 1)).with_label("link"),
        Example::new("sparse", sparse).with_label("link"),
    ]
}

fn header(bytes: &[u8]) -> (Value, usize) {
    let end = 24 + u64::from_le_bytes(*bytes[16..].first_chunk().unwrap()) as usize;
    (serde_json::from_slice(&bytes[24..end]).unwrap(), end)
}

/// The blocks of this name, as `docs/library-format.md` says to find them.
fn blocks(library: &Library, name: &str) -> Vec<Vec<u8>> {
    let bytes = library.to_bytes().unwrap();
    let ((header, mut offset), mut found) = (header(&bytes), Vec::new());
    for list in header["blocks"].as_array().unwrap() {
        for extent in list[1].as_array().unwrap() {
            let start = offset;
            offset += extent[0].as_u64().unwrap() as usize;
            found.extend((list[0] == name).then(|| bytes[start..offset].to_vec()));
        }
    }
    found
}

/// If this fails, shapes are described otherwise than saved libraries were: raise `DESCRIPTOR_VERSION`,
/// and keep a describer for the files of format version 1.
#[test]
fn descriptors_are_those_that_the_fixtures_hold() {
    let meshes = FAMILIES.map(|family| example(family, 0)).to_vec();
    for (name, examples) in [
        ("version-1-default.shapes", meshes),
        ("version-2-default.shapes", mixed_examples().to_vec()),
    ] {
        let [old, new] =
            [Library::open(fixture(name)), Library::train(examples)].map(Result::unwrap);
        for (rows, masks) in [("whole.rows", &[255][..]), ("scan.rows", &[15, 240])] {
            let (old, new) = (blocks(&old, rows), blocks(&new, rows));
            assert!(old.len() >= 3 && old.iter().map(Vec::len).eq(new.iter().map(Vec::len)));
            for (old, new) in old.iter().zip(&new) {
                // Other vector widths round otherwise, which moves a few values by one step.
                let step = |mask: u8| 1 << mask.trailing_zeros();
                let is_off = |(a, b): &(&u8, &u8)| {
                    masks.iter().any(|&it| (*a & it).abs_diff(*b & it) > step(it))
                };
                let off = old.iter().zip(new).filter(is_off).count();
                assert!(50 * off < old.len(), "{name}, {rows}: {off} of {}", old.len());
            }
        }
    }
}

#[test]
fn every_version_opens_recognises_and_can_be_edited_and_saved() {
    for name in
        ["version-1-default.shapes", "version-1-seib2015.shapes", "version-2-default.shapes"]
    {
        let old = Library::open(fixture(name)).unwrap();
        assert_eq!(old.labels(), ["bolt", "bracket", "link"]);
        assert_eq!(old.shape_of(0).unwrap().is_some(), name.contains("version-2"));
        let mut trainer = old.edit().unwrap();
        trainer.add([example(Family::Gear, 0)]).unwrap();
        let saved = [&old, &trainer.fit().unwrap()]
            .map(|it| Library::from_bytes(it.to_bytes().unwrap()).unwrap());
        assert_eq!(saved[0].examples(), old.examples());
        assert_eq!(saved[1].classify(&Family::Gear.member(0).into()).unwrap().label, "gear");
        for family in FAMILIES {
            // With a cloud, no exact copy can stand in for the descriptors.
            let mesh = family.member(0);
            let cloud = mesh.transformed(&pose(1), 2.0).unwrap().sample(20_000, 5).unwrap();
            let shape: Shape = if name.contains("seib2015") { mesh.into() } else { cloud.into() };
            for library in saved.iter().chain([&old]) {
                assert_eq!(library.classify(&shape).unwrap().label, family.name(), "{name}");
            }
        }
    }
    let library = Library::open(fixture("version-1-default.shapes")).unwrap();
    assert_eq!(library.classify(&scan(&Family::Bolt.member(0), 0).into()).unwrap().label, "bolt");
}

#[test]
fn descriptors_of_another_version_are_computed_anew_from_the_surfaces() {
    let with_other_tag = |library: &Library| {
        let bytes = library.to_bytes().unwrap();
        let (mut header, end) = header(&bytes);
        header["content"]["cache"] =
            serde_json::json!({ "descriptors": 99, "fitted": "unreadable" });
        let json = header.to_string().into_bytes();
        let numbers =
            [&crc32fast::hash(&json).to_le_bytes()[..], &(json.len() as u64).to_le_bytes()]
                .concat();
        Library::from_bytes([&bytes[..12], &numbers, &json, &bytes[end..]].concat())
    };
    let library = Library::open(fixture("version-2-default.shapes")).unwrap();
    let anew = with_other_tag(&library).unwrap();
    assert_eq!(anew.examples(), library.examples());
    let found = anew.search(&Family::Bolt.member(0).into(), 1).unwrap();
    assert!(found[0].index == 0 && found[0].distance < 0.01);
    assert_eq!(anew.classify(&scan(&Family::Link.member(0), 1).into()).unwrap().label, "link");
    let error =
        with_other_tag(&Library::open(fixture("version-1-default.shapes")).unwrap()).unwrap_err();
    assert!(error.to_string().contains("train it again"), "{error}");
}

#[test]
fn a_kept_surface_lies_on_its_shape_and_is_small() {
    let side = 200_u32;
    let height = |x: u32, y: u32| 9.0 * (f64::from(x) / 15.0).sin() * (f64::from(y) / 23.0).cos();
    let vertices: Vec<_> = (0..side * side)
        .map(|at| [5e5 + f64::from(at % side), f64::from(at / side), height(at % side, at / side)])
        .collect();
    let corners = (0..side * (side - 1)).filter(|at| at % side < side - 1);
    let triangles =
        corners.flat_map(|at| [[at, at + 1, at + side], [at + 1, at + side + 1, at + side]]);
    let fine = shapevote_geometry::Mesh::new(&vertices, triangles.collect()).unwrap();
    let gear = Family::Gear.member(0);
    let library =
        Library::train([Example::new("fine", fine.clone()), Example::new("gear", gear.clone())])
            .unwrap();
    assert!(blocks(&library, "surfaces").iter().all(|block| block.len() <= 30_000));
    for (index, (mesh, share)) in [(fine, 0.005), (gear, 2e-5)].into_iter().enumerate() {
        let Some(Shape::Mesh(kept)) = library.shape_of(index).unwrap() else {
            panic!("it is no mesh")
        };
        approx::assert_relative_eq!(kept.area(), mesh.area(), max_relative = 10.0 * share);
        let (tree, [low, high]) = (PointTree::new(mesh.vertices()), mesh.bounds());
        let reach = (share * (high - low).max()) as f32;
        let is_near = |vertex| {
            tree.nearest(&(kept.to_world(vertex) - mesh.origin()).cast().into(), reach).is_some()
        };
        assert!(kept.vertices().iter().all(is_near));
    }
}
