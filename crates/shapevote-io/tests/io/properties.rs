//! Seeded stand-ins for the fuzzer.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use shapevote_geometry::{Camera, DepthImage};
use shapevote_io::{ExampleSet, read, write_depth_png, write_npy, write_pcd, write_ply};

use super::*;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Places in a file, how many bytes to take out there, and what to put in.
fn edits() -> impl Strategy<Value = Vec<(Index, usize, Vec<u8>)>> {
    let words = [
        "0",
        "-1",
        "4294967295",
        "18446744073709551615",
        "nan",
        "1e999",
        "\n",
        "\r",
        " ",
        "\\\n",
        "\"",
        ",",
    ];
    let word = select(words.to_vec()).prop_map(|word| word.as_bytes().to_vec());
    let bytes = prop_oneof![word, vec(any::<u8>(), 0..3), vec(select(vec![0, 127, 255]), 1..5)];
    let edit = (any::<Index>(), prop::option::of(0..4_usize), bytes);
    vec(edit.prop_map(|(at, cut, bytes)| (at, cut.unwrap_or(bytes.len()), bytes)), 1..4)
}

fn damaged(name: &str, edits: &[(Index, usize, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = sample(name);
    for (at, cut, new) in edits {
        let at = at.index(bytes.len());
        bytes.splice(at..bytes.len().min(at + cut), new.iter().copied());
    }
    bytes
}

fn is_finite(shape: &Shape) -> bool {
    match shape {
        Shape::Cloud(cloud) => places(cloud).as_flattened().iter().all(|it| it.is_finite()),
        Shape::Mesh(mesh) => mesh.area().is_finite(),
        Shape::Depth(image) => image.depths().iter().all(|depth| depth.is_finite()),
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_damaged_file_gives_a_valid_shape_or_an_error(edits in edits()) {
        for (name, format) in samples::all("") {
            prop_assert!(parse(damaged(&name, &edits), format).iter().all(is_finite), "{name}");
        }
        let set = ExampleSet::from_manifest(&damaged("manifest.csv", &edits), "");
        prop_assert!(set.iter().all(|set| !set.files.is_empty()));
        let mut options = ReadOptions::default();
        for name in ["depth.json", "camera.yaml"] {
            options.camera = CameraFile::from_bytes(&damaged(name, &edits)).ok();
            prop_assert!(read_bytes(&sample("depth.png"), Format::Png, &options).iter().all(is_finite));
            options.depth_scale = Some(1.0);
        }
    }

    #[test]
    fn a_camera_is_accepted_only_if_it_is_usable(numbers in [prop::num::f64::ANY; 5]) {
        let [fx, fy, cx, cy, scale] = numbers;
        let is_usable = numbers.iter().all(|it| it.is_finite()) && fx.min(fy).min(scale) > 0.0;
        prop_assert_eq!(CameraFile::new([fx, fy], [cx, cy], scale).is_ok(), is_usable);
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn whatever_is_written_can_be_read(
        numbers in vec(prop_oneof![prop::num::f32::ANY, -9.0..9.0_f32], 12),
        columns in 0..14_usize,
    ) {
        let folder = tempfile::tempdir()?;
        let [ply, pcd, png, npy] = ["a.ply", "a.pcd", "a.png", "a.npy"].map(|it| folder.path().join(it));
        if let Ok(cloud) = PointCloud::new::<[f32; 3]>(numbers.as_chunks().0) {
            write_pcd(&pcd, &cloud)?;
            write_ply(&ply, &cloud.clone().into())?;
            prop_assert!(matches!(read(&ply)?, Shape::Cloud(it) if it.len() == cloud.len()));
            prop_assert_eq!(read(&ply)?, read(&pcd)?);
        }
        write_depth_png(&png, &DepthImage::new(Camera::centred([4, 3], 9.0)?, numbers.clone())?)?;
        prop_assert!(is_finite(&read(&png)?));
        prop_assert_eq!(write_npy(&npy, &numbers, columns).is_ok(), [1, 2, 3, 4, 6, 12].contains(&columns));
    }
}
