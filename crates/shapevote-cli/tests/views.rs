//! `render` and `compare`.

use std::process::Command;

use serde_json::Value;
use shapevote::eval::Family;
use shapevote::{Shape, io};
use tempfile::TempDir;

/// The exit status, and the objects printed.
fn run(folder: &TempDir, arguments: &str) -> (i32, Vec<Value>) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapevote"));
    let output =
        command.current_dir(folder).arg("--json").args(arguments.split(' ')).output().unwrap();
    let objects = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    (output.status.code().unwrap(), objects.map(Result::unwrap).collect())
}

/// Two bolts and a gear, as `a`, `b` and `c`.
fn rendered_parts() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, family, seed) in
        [("a", Family::Bolt, 0), ("b", Family::Bolt, 1), ("c", Family::Gear, 0)]
    {
        let mesh = Shape::Mesh(family.member(seed));
        io::write_ply(folder.path().join(name).with_extension("ply"), &mesh).unwrap();
        let options = "--view left-diagonal --width 320 --height 240";
        assert_eq!(run(&folder, &format!("render {name}.ply -o {name}.png {options}")).0, 0);
    }
    folder
}

fn error(object: &Value) -> &str {
    object["error"].as_str().unwrap()
}

#[test]
fn a_rendering_reads_back_with_its_camera_and_true_size() {
    let folder = tempfile::tempdir().unwrap();
    let tile = "v 0 0 1\nv 4 0 1\nv 4 2 1\nv 0 2 1\nf 1 2 3 4\n";
    std::fs::write(folder.path().join("tile.obj"), tile).unwrap();
    let (status, objects) = run(&folder, "render tile.obj -o tile.png");
    assert_eq!((status, &objects[0]["camera"]), (0, &"tile.json".into()));
    let Shape::Depth(image) = io::read(folder.path().join("tile.png")).unwrap() else { panic!() };
    assert_eq!([image.camera().width(), image.camera().height()], [1200, 900]);
    let [min, max] = image.to_cloud().unwrap().bounds();
    assert!((max.x - min.x - 4.0).abs() < 0.01 && (max.y - min.y - 2.0).abs() < 0.01);

    let (status, objects) = run(&folder, "render tile.obj -o edge.png --view top");
    assert!(status == 1 && error(&objects[0]).contains("--view"));
    assert!(!folder.path().join("edge.png").exists());
}

#[test]
fn like_parts_are_nearest_on_any_thread_count() {
    let folder = rendered_parts();
    for options in ["", " --preset bracci2017", " --matcher tree --metric d2"] {
        let compare = |threads| {
            run(&folder, &format!("compare a.png c.png b.png --threads {threads}{options}"))
        };
        let (status, rows) = compare(1);
        let at = |row: usize, column: usize| rows[row]["distances"][column].as_f64().unwrap();
        assert_eq!((status, at(1, 1), at(0, 1)), (0, 0.0, at(1, 0)));
        assert!(0.0 < at(0, 2) && at(0, 2) < at(0, 1), "{options}: {rows:?}");
        assert_eq!([&rows[0]["file"], &rows[0]["nearest"]], ["a.png", "b.png"]);
        assert_eq!(compare(7).1, rows);
    }
}

#[test]
fn a_failed_input_leaves_a_gap_and_the_others_go_on() {
    let folder = rendered_parts();
    std::fs::remove_file(folder.path().join("c.json")).unwrap();
    let (status, rows) = run(&folder, "compare a.png a.ply c.png b.png");
    assert_eq!(status, 1);
    assert!(error(&rows[1]).contains("shapevote render") && error(&rows[2]).contains("camera"));
    let known = rows[3]["distances"].as_array().unwrap().iter().map(Value::is_number);
    assert!(known.eq([true, false, false, true]));
    assert_eq!(run(&folder, "compare a.png c.png --camera a.json").0, 0);
    assert_eq!(run(&folder, "compare a.ply b.ply --preset bracci2017").1.len(), 2);
}

#[test]
fn a_picture_is_drawn_of_two_images_and_never_over_one() {
    let folder = rendered_parts();
    let read = |name| std::fs::read(folder.path().join(name)).unwrap();
    assert_eq!(run(&folder, "compare a.png b.png --picture out.png").0, 0);
    let picture = tiny_skia::Pixmap::decode_png(&read("out.png")).unwrap();
    let coloured = picture.pixels().iter().filter(|pixel| pixel.red() != pixel.blue());
    assert!(coloured.count() > 10_000);

    let before = read("a.png");
    assert_ne!(run(&folder, "compare a.png b.png --picture a.png").0, 0);
    assert_eq!(read("a.png"), before);
    for wrong in [
        "compare a.png",
        "compare a.png b.png c.png --picture x.png",
        "render a.ply -o x.png --focal 0",
    ] {
        assert_eq!(run(&folder, wrong), (2, vec![]), "{wrong}");
    }
}
