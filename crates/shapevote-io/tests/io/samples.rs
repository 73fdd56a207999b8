use shapevote_io::{read, read_from};

use super::*;

/// The samples whose names start so, of the formats that this build reads.
pub(crate) fn all(start: &str) -> Vec<(String, Format)> {
    let names = std::fs::read_dir(sample_path("")).unwrap();
    let names = names.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut samples: Vec<_> = names
        .filter(|name| name.starts_with(start) && name != "manifest.csv")
        .filter_map(|name| Format::from_path(&name).map(|format| (name, format)))
        .filter(|(name, format)| {
            (*format != Format::Gltf || cfg!(feature = "gltf"))
                && (*format != Format::Las || cfg!(feature = "las"))
                && (*format != Format::Tiff || cfg!(feature = "tiff"))
                && (*format != Format::Step || cfg!(feature = "step"))
                && (*format != Format::ThreeMf || cfg!(feature = "3mf"))
                && (*format != Format::E57 || cfg!(feature = "e57"))
                && (!name.ends_with(".laz") || cfg!(feature = "laz"))
        })
        .collect();
    samples.sort_by(|a, b| a.0.cmp(&b.0));
    assert!(!samples.is_empty());
    samples
}

#[test]
fn every_mesh_is_the_pyramid_wound_outward() {
    for (name, format) in all("mesh") {
        let mesh = mesh(sample(&name), format);
        let [low, high] = mesh.bounds();
        assert_eq!(mesh.triangles().len(), 6, "{name}");
        assert!((mesh.area() - 4.0 - 4.0 * 3.25_f64.sqrt()).abs() < 1e-5, "{name}");
        assert!((volume(&mesh) - 2.0).abs() < 1e-5, "{name}: {}", volume(&mesh));
        let expected = [[1.0, 2.0, 3.0], [3.0, 4.0, 4.5]].map(nalgebra::Point3::from);
        assert!((low - expected[0]).norm() + (high - expected[1]).norm() < 1e-5, "{name}");
    }
}

#[test]
fn every_cloud_is_the_pyramids_corners_with_the_normals_that_it_has() {
    for (name, format) in all("cloud") {
        let cloud = cloud(sample(&name), format);
        assert_eq!(places(&cloud), PYRAMID, "{name}");
        let bare = [".las", ".laz", ".e57", ".bin", ".csv", ".pts", "fields.npy", "fortran.npy"];
        let expected = (!bare.iter().any(|end| name.ends_with(end))).then_some([0.0, 0.0, 1.0]);
        assert_eq!(cloud.normals().map(|normals| normals[4].into()), expected, "{name}");
    }
}

#[test]
fn a_path_bytes_and_a_reader_give_the_same() {
    for (name, format) in [all("mesh"), all("cloud")].concat() {
        let shape = read(sample_path(&name)).unwrap();
        let file = std::fs::File::open(sample_path(&name)).unwrap();
        assert_eq!(read_from(file, format, &ReadOptions::default()).unwrap(), shape);
        assert_eq!(parse(sample(&name), format).unwrap(), shape);
    }
}

#[test]
fn line_ends_and_encodings_change_nothing() {
    for (name, format) in [all("mesh"), all("cloud")].concat() {
        let Ok(text) = String::from_utf8(sample(&name)) else { continue };
        if text.contains('\0') {
            continue;
        }
        let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let variants: [Vec<u8>; 6] = [
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', " \t\n\n").into(),
            text.trim_end().into(),
            format!("\u{feff}{text}").into(),
            wide,
        ];
        for variant in variants {
            assert_eq!(parse(variant, format).unwrap(), parse(&text, format).unwrap(), "{name}");
        }
    }
}

/// OBJ, KITTI and plain tables state no count, so a cut between their records cannot be told.
#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    let states_its_length =
        |name: &str| ![".obj", ".xyz", ".csv", ".bin"].iter().any(|it| name.ends_with(it));
    for (name, format) in all("").into_iter().filter(|(name, _)| states_its_length(name)) {
        let bytes = sample(&name);
        // The last line of text may lose digits, and an image its trailer, unnoticed.
        for length in 0..bytes.len() - 20 {
            assert!(parse(&bytes[..length], format).is_err(), "{name} cut to {length} bytes");
        }
    }
}

#[test]
fn four_billion_vertices_in_a_few_bytes_are_refused_as_truncated() {
    let mut stl = sample("mesh-binary.stl");
    stl[80..84].copy_from_slice(&4_000_000_000_u32.to_le_bytes());
    let pcd = |data| format!("FIELDS x y z\nPOINTS 4000000000\nDATA {data}\n1 2 3\n").into_bytes();
    for (bytes, format) in [
        (replaced(&sample("mesh-binary.ply"), "vertex 5", "vertex 4000000000"), Format::Ply),
        (replaced(&sample("mesh-ascii.ply"), "face 5", "face 4000000000"), Format::Ply),
        (replaced(&sample("mesh.off"), "5 5", "4000000000 5"), Format::Off),
        (replaced(&sample("cloud.npy"), "(5, 6), }         ", "(4000000000, 6), }"), Format::Npy),
        (replaced(&sample("cloud.pts"), "5", "4000000000"), Format::TextPoints),
        (pcd("binary"), Format::Pcd),
        (pcd("ascii"), Format::Pcd),
        (stl, Format::Stl),
    ] {
        let error = parse(bytes, format).unwrap_err();
        assert!(matches!(error, Error::Truncated(_)), "{error}");
        assert!(error.to_string().contains("4000000000"), "{error}");
    }
}

#[test]
fn what_stands_in_for_a_file_is_named() {
    for (_, format) in all("") {
        let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
        assert_fails(parse(pointer, format), "git lfs pull");
        assert_fails(parse("\n<!DOCTYPE html><html>", format), "web page");
        assert_fails(parse("", format), "empty");
    }
}

#[test]
fn names_may_have_capitals_spaces_accents_or_no_extension() {
    let folder = tempfile::tempdir().unwrap();
    for (from, to) in [("mesh-binary.stl", "Pièce à café.STL"), ("mesh-binary.ply", "scan.001")]
    {
        std::fs::write(folder.path().join(to), sample(from)).unwrap();
        assert_eq!(read(folder.path().join(to)).unwrap(), read(sample_path(from)).unwrap());
    }
    assert_fails(read(folder.path().join("absent.ply")), "absent.ply");
    assert_fails(read(folder.path()), "folder");
}
