//! `detect` and `evaluate detect`, on a simulated scan of one part.

use std::process::Command;

use serde_json::{Value, json};
use shapevote::eval::{Noise, Part, Scanner, Stage};
use shapevote::nalgebra::{Isometry3, Matrix4, Vector3};
use shapevote::{Camera, Shape, io};
use tempfile::TempDir;

/// A folder with two parts, and a scan of the first as a depth image and as a cloud in metres.
fn folder() -> (TempDir, Matrix4<f64>) {
    let (folder, bracket) = (tempfile::tempdir().unwrap(), Part::AngleBracket.mesh().into());
    let mut stage = Stage::table([150.0, 110.0], 1).unwrap();
    stage.add_object(0, &bracket, Isometry3::rotation(Vector3::z() * 0.5));
    let mut scanner =
        Scanner::above(176.0, 25.0, 20.0).unwrap().with_noise(Noise::white(0.2, 0.03));
    scanner.camera = Camera::centred([320, 240], 480.0).unwrap();
    let scan = stage.scan(&scanner).unwrap();
    let metres = scan.image.to_cloud().unwrap().transformed(&Isometry3::identity(), 0.001).unwrap();
    io::write_ply(folder.path().join("bracket.ply"), &bracket).unwrap();
    io::write_ply(folder.path().join("bolt.ply"), &Part::Bolt.mesh().into()).unwrap();
    io::write_ply(folder.path().join("metres.ply"), &metres.into()).unwrap();
    io::write_depth_png(folder.path().join("scan.png"), &scan.image).unwrap();
    (folder, scan.objects[0].scene_from_model.to_homogeneous())
}

fn run(folder: &TempDir, arguments: &str) -> (Option<i32>, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapevote"));
    let output = command.current_dir(folder).args(arguments.split_whitespace()).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    (output.status.code(), stdout, stderr)
}

fn first_line(stdout: &str) -> Value {
    serde_json::from_str(stdout.lines().next().unwrap()).unwrap()
}

fn pose(detection: &Value) -> Matrix4<f64> {
    Matrix4::from_fn(|row, column| detection["pose"][row][column].as_f64().unwrap())
}

#[test]
fn json_has_the_pose_and_why_the_other_model_was_not_found() {
    let (folder, truth) = folder();
    let (status, stdout, _) =
        run(&folder, "detect --json --indices -m bracket.ply -m bolt.ply scan.png absent.ply");
    let line = first_line(&stdout);
    let [found] = &line["detections"].as_array().unwrap()[..] else { panic!("{line}") };
    assert_eq!((status, stdout.lines().count()), (Some(1), 2));
    assert_eq!(
        (&line["file"], &found["model"], &found["symmetry"]),
        (&json!("scan.png"), &json!("bracket.ply"), &json!("none"))
    );
    assert!((pose(found) - truth).amax() < 0.2);
    assert!(
        ["score", "visible", "residual"].iter().all(|field| found[field].as_f64().unwrap() > 0.1)
    );
    assert!((found["box"]["extents"][0].as_f64().unwrap() - 56.0).abs() < 1.0);
    assert_eq!(found["points"], found["indices"].as_array().unwrap().len());
    assert_eq!(line["rejected"][0]["model"], "bolt.ply");
    assert!(line["rejected"][0]["failed"].is_string());
    assert!(
        run(&folder, "detect -m bolt.ply scan.png")
            .1
            .contains("bolt.ply was not found; its best candidate")
    );
}

#[test]
fn a_unit_mismatch_names_the_option_that_mends_it() {
    let (folder, truth) = folder();
    let (status, _, stderr) = run(&folder, "detect -m bracket.ply metres.ply");
    assert!(status == Some(1) && stderr.contains("pass --model-scale 0.001"), "{stderr}");
    let line =
        first_line(&run(&folder, "detect --json -m bracket.ply --model-scale 0.001 metres.ply").1);
    assert!((pose(&line["detections"][0]) - truth.append_scaling(0.001)).amax() < 2e-4);
    assert_eq!(line["viewpoint_source"], "assumed");
}

#[test]
fn the_picture_and_the_export_show_the_posed_model() {
    let (folder, truth) = folder();
    assert_eq!(
        run(&folder, "detect -m bracket.ply scan.png --picture found.png --export found.ply").0,
        Some(0)
    );
    let Shape::Mesh(mesh) = io::read(folder.path().join("found.ply")).unwrap() else {
        panic!("no mesh")
    };
    let model = Part::AngleBracket.mesh();
    let expected = truth.transform_point(&model.to_world(&model.vertices()[0]));
    assert!((mesh.to_world(&mesh.vertices()[0]) - expected).norm() < 0.3);
    let picture = tiny_skia::Pixmap::load_png(folder.path().join("found.png")).unwrap();
    let coloured =
        picture.pixels().iter().filter(|pixel| pixel.red().abs_diff(pixel.blue()) > 40).count();
    assert!((0.05..0.2).contains(&(coloured as f64 / picture.pixels().len() as f64)));
}

#[test]
fn options_reach_the_detector_and_wrong_ones_are_wrong_usage() {
    let (folder, _) = folder();
    let search = |options: &str| {
        first_line(&run(&folder, &format!("detect --json -m bracket.ply scan.png {options}")).1)
    };
    assert_eq!(search("--viewpoint none")["viewpoint_source"], "unknown");
    assert_eq!(search("--viewpoint -1,0,0")["viewpoint"], json!([-1.0, 0.0, 0.0]));
    assert_eq!(search("--region -60,-50,0,-30,50,900")["rejected"][0]["failed"], "outside_region");
    assert_eq!(
        search("--preset seib2015 --least-score 1")["rejected"][0]["failed"],
        "too_few_votes"
    );
    for wrong in [
        "--least-score 2",
        "--viewpoint 1,2",
        "--model-scale 0",
        "--most-instances 0",
        "metres.ply --picture a.png",
    ] {
        assert_eq!(
            run(&folder, &format!("detect -m bracket.ply scan.png {wrong}")).0,
            Some(2),
            "{wrong}"
        );
    }
    assert_ne!(run(&folder, "detect -m bracket.ply scan.png --export bracket.ply").0, Some(0));
}

#[test]
fn evaluate_counts_found_missed_and_false() {
    let (folder, truth) = folder();
    let line = |pose: Matrix4<f64>| {
        let object =
            json!({"model": "bracket.ply", "pose": <[[f64; 4]; 4]>::from(pose.transpose())});
        json!({"scene": "scan.png", "models": ["bracket.ply"], "objects": [object]})
    };
    let text =
        format!("{}\n{}\n", line(truth), line(truth.append_translation(&(Vector3::x() * 30.0))));
    std::fs::write(folder.path().join("truth.jsonl"), &text).unwrap();
    let summary = first_line(&run(&folder, "evaluate detect --json truth.jsonl").1);
    assert_eq!([&summary["objects"], &summary["found"], &summary["false"]], [2, 1, 1]);
    assert_eq!(summary["scenes"][1]["missed"], json!(["bracket.ply"]));
    std::fs::write(folder.path().join("truth.jsonl"), format!("{text}{}", line(truth * 2.0)))
        .unwrap();
    assert!(run(&folder, "evaluate detect truth.jsonl").2.contains("line 3: a pose is not"));
}

#[test]
fn a_model_in_another_unit_is_rejected_alone() {
    let (folder, _) = folder();
    let tiny = Part::Bolt.mesh().transformed(&Isometry3::identity(), 0.001).unwrap();
    io::write_ply(folder.path().join("tiny.ply"), &tiny.into()).unwrap();
    let line = first_line(&run(&folder, "detect --json -m tiny.ply -m bracket.ply scan.png").1);
    assert_eq!(line["detections"][0]["model"], "bracket.ply");
    let [rejected] = &line["rejected"].as_array().unwrap()[..] else { panic!("{line}") };
    assert_eq!([&rejected["model"], &rejected["unusable"]["kind"]], ["tiny.ply", "too_small"]);
    assert!(line["further_candidates"].is_array());
    let (status, _, stderr) = run(&folder, "detect -m tiny.ply scan.png");
    assert!(status == Some(1) && stderr.contains("depth_scale by 1000"), "{stderr}");
}
