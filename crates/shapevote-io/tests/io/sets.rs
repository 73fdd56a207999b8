use shapevote_io::{ExampleSet, read};

use super::*;

fn listed(set: &ExampleSet, root: &Path) -> Vec<String> {
    let line = |file: &shapevote_io::ExampleFile| {
        let path = file.path.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
        format!("{path} {}", file.label.as_deref().unwrap_or("-"))
    };
    set.files.iter().map(line).collect()
}

#[test]
fn a_folder_gives_its_shapes_in_order_and_passes_over_their_companions() {
    let folder = tempfile::tempdir().unwrap();
    let picture = |colour, data| depth::png([1, 1], colour, png::BitDepth::Eight, Some(data));
    for (name, bytes) in [
        ("nut/b.obj", sample("mesh.obj")),
        ("nut/b.mtl", b"newmtl steel".to_vec()),
        ("nut/b.png", picture(png::ColorType::Rgb, &[9; 3])),
        ("nut/depth-8-bit.png", picture(png::ColorType::Grayscale, &[9])),
        ("bom.csv", b"part,count,mass,price\nnut,4,0.1,2.5\nbolt,2,0.3,1.5\n".to_vec()),
        ("nut/._b.obj", vec![0]),
        ("nut/notes.txt", b"Measured on 2 1 2027.\nSteel.\nZinc plated.".to_vec()),
        ("nut/more/a.txt", sample("cloud.xyz")),
        ("e\u{301}crou/a.png", sample("depth.png")),
        ("e\u{301}crou/a.json", sample("depth.json")),
        ("bolt/m6.iges", b"S      1".to_vec()),
        ("bolt/m8.odd", b"?".to_vec()),
        ("bolt/m9.csv", b"x,y,z\n".to_vec()),
        (".DS_Store", vec![0]),
        ("README", b"Parts".to_vec()),
        ("train.csv", sample("manifest.csv")),
        ("loose.STL", sample("mesh-binary.stl")),
    ] {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let set = ExampleSet::read(folder.path()).unwrap();
    let expected = [
        "bolt/m6.iges bolt",
        "e\u{301}crou/a.png écrou",
        "loose.STL -",
        "nut/b.obj nut",
        "nut/more/a.txt nut",
    ];
    assert_eq!(listed(&set, folder.path()), expected);
    assert_eq!(
        set.unrecognised,
        ["bolt/m8.odd", "bolt/m9.csv", "bom.csv", "nut/depth-8-bit.png"]
            .map(|name| folder.path().join(name))
    );
    assert_fails(read(&set.files[0].path), "m6.iges: this is a CAD file: export it");
    assert_fails(ExampleSet::read(tempfile::tempdir().unwrap()), "no shape files");
}

#[test]
fn manifests_as_spreadsheets_save_them_give_the_same_set() {
    for text in [
        "path,label\nnuts/m6.stl,nut\n\"a, b.ply\",big bolt\n",
        "\u{feff}Path;Label\r\nnuts\\m6.stl;nut\r\n;\r\n\r\na, b.ply; big bolt ;\r\n",
        "Our parts\n\nClass\tSize\tFile name\nnut\t6\tnuts/m6.stl\nbig bolt\t\ta, b.ply",
        "sep=;\nnuts/m6.stl;nut\r# a remark\ra, b.ply;big bolt\r",
        "\"nuts/m6.stl\",\"nut\"\n\"a, b.ply\",\"big bolt\"\n",
    ] {
        let set = ExampleSet::from_manifest(text.as_bytes(), "parts").unwrap();
        assert_eq!(
            listed(&set, "parts".as_ref()),
            ["nuts/m6.stl nut", "a, b.ply big bolt"],
            "{text:?}"
        );
    }
}

#[test]
fn manifest_paths_are_relative_to_it_or_absolute() {
    let set = ExampleSet::read(sample_path("manifest.csv")).unwrap();
    assert_eq!(set.files[0].path, sample_path("nuts/m6.stl"));
    let path = sample_path("mesh.obj");
    let set =
        ExampleSet::from_manifest(format!("path\n{}", path.display()).as_bytes(), "parts").unwrap();
    assert_eq!((&set.files[0].path, &set.files[0].label), (&path, &None));
}

#[test]
fn a_faulty_manifest_is_refused_by_line() {
    let list = |text: &[u8]| ExampleSet::from_manifest(text, "");
    assert_fails(list(b"path,label\n\n\na,b.ply,nut\n"), "line 4");
    assert_fails(list(b"path,label\na.ply,nut\n,nut\n"), "line 3");
    assert_fails(list(b"path,label\na.ply,\xe9crou\n"), "UTF-8");
    assert_fails(list(b"path,label\na.ply,\"nut\nb.ply,bolt\n"), "quotes");
    assert_fails(list(b"path,label\n"), "no files");
    assert_fails(list(&sample("cloud.csv")), "path,label");
}

#[cfg(unix)]
#[test]
fn broken_and_circular_links_are_named_and_the_rest_is_listed() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::create_dir(path("nut")).unwrap();
    std::fs::write(path("nut/b.obj"), sample("mesh.obj")).unwrap();
    for (link, target) in
        [("nut/a.stl", "gone"), ("nut/up", ".."), ("old", "gone"), (".#b", "gone")]
    {
        std::os::unix::fs::symlink(target, path(link)).unwrap();
    }
    let set = ExampleSet::read(&folder).unwrap();
    assert_eq!(listed(&set, folder.path()), ["nut/a.stl nut", "nut/b.obj nut"]);
    assert_eq!(set.unrecognised, ["nut/up", "old"].map(path));
}

#[test]
fn a_table_with_other_headings_is_a_shape_once_its_columns_are_given() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.csv"), "east,north,up\n1,2,3\n4,5,6\n").unwrap();
    assert_fails(ExampleSet::read(&folder), "no shape files");
    let mut options = ReadOptions::default();
    options.columns = "east,north,up".parse().ok();
    assert_eq!(ExampleSet::read_with_options(&folder, &options).unwrap().files.len(), 1);
}
