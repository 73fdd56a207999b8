//! The contract that all commands share, shown on `info`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use shapevote::{Camera, DepthImage, io};
use tempfile::TempDir;

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let tile = "v 0 0 1\nv 2 0 1\nv 2 3 1\nv 0 3 1\nf 1 2 3 4\n";
    std::fs::write(folder.path().join("tile.obj"), tile).unwrap();
    std::fs::write(folder.path().join("dots.xyz"), "1 2 3\n4 6 8\nnan 0 0\n").unwrap();
    std::fs::write(folder.path().join("slow.xyz"), "1.5 2.5 3.5\n".repeat(100_000)).unwrap();
    std::fs::write(folder.path().join("cut.off"), "OFF\n9 9 0\n0 0 0\n").unwrap();
    folder
}

fn shapevote(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapevote"));
    command.current_dir(folder).args(arguments.split_whitespace()).env_remove("CLICOLOR_FORCE");
    command
}

fn run(folder: &TempDir, arguments: &str) -> (Option<i32>, String, String) {
    let Output { status, stdout, stderr } = shapevote(folder, arguments).output().unwrap();
    (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

fn objects(stdout: &str) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn json_has_a_line_an_input_in_order_and_a_failure_stops_nothing() {
    let (folder, files) = (folder(), "slow.xyz tile.obj cut.off absent.ply dots.xyz");
    let result = run(&folder, &format!("--threads 7 info --json {files}"));
    let lines = objects(&result.1);
    assert_eq!(result.0, Some(1));
    assert!(lines.iter().map(|line| &line["file"]).eq(files.split(' ')));
    let fields = ["kind", "points", "triangles", "area", "min", "max"].map(|name| &lines[1][name]);
    assert_eq!(json!(fields), json!(["mesh", 4, 2, 6.0, [0.0, 0.0, 1.0], [2.0, 3.0, 1.0]]));
    assert!(lines[2]["error"].as_str().unwrap().contains("truncated"));
    assert!(lines[3]["error"].as_str().unwrap().starts_with("absent.ply: "));
    assert_eq!([&lines[4]["points"], &lines[4]["dropped"]], [2, 1]);
    for threads in [1, 2] {
        assert_eq!(run(&folder, &format!("--json info {files} --threads {threads}")), result);
    }
}

#[test]
fn a_table_lines_up_and_off_a_terminal_has_no_colour_or_progress() {
    let table = "\
file      kind   points  triangles   area  size                   centre
tile.obj  mesh        4          2  6.000  2.000 x 3.000 x 0      1.000, 1.500, 1.000
dots.xyz  cloud       2          -      -  3.000 x 4.000 x 5.000  2.500, 4.000, 5.500
";
    assert_eq!(run(&folder(), "info tile.obj dots.xyz"), (Some(0), table.into(), String::new()));
}

#[test]
fn wrong_usage_exits_with_2() {
    for arguments in ["", "info", "info --threads 0 tile.obj", "inform tile.obj"] {
        let (status, stdout, _) = run(&folder(), arguments);
        assert_eq!((status, stdout.as_str()), (Some(2), ""), "{arguments}");
    }
}

#[test]
fn a_depth_image_takes_its_camera_from_the_option() {
    let folder = folder();
    let image = DepthImage::new(Camera::centred([2, 1], 1.0).unwrap(), vec![4.0, 0.0]).unwrap();
    io::write_depth_png(folder.path().join("frame.png"), &image).unwrap();
    std::fs::rename(folder.path().join("frame.json"), folder.path().join("camera.json")).unwrap();
    assert!(run(&folder, "info frame.png").2.contains("--camera"));
    let line = &objects(&run(&folder, "info --json --camera camera.json frame.png").1)[0];
    assert_eq!(json!([line["kind"], line["min"]]), json!(["depth", [-2.0, 0.0, 4.0]]));

    let scene = r#"{"7": {"cam_K": [1, 0, 0.5, 0, 1, 0, 0, 0, 1], "depth_scale": 9}}"#;
    std::fs::write(folder.path().join("scene.json"), scene).unwrap();
    std::fs::rename(folder.path().join("frame.png"), folder.path().join("007.png")).unwrap();
    let stdout = run(&folder, "info --json --camera scene.json --depth-scale 0.5 007.png").1;
    assert_eq!(objects(&stdout)[0]["min"], json!([-1.0, 0.0, 2.0]));
    assert_eq!(run(&folder, "info --depth-scale 0 007.png").0, Some(2));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = folder();
    let mut command = shapevote(&folder, &format!("info --json {}", "tile.obj ".repeat(2000)));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(objects(&first)[0]["triangles"], 2);
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn version_help_and_completions_are_there() {
    let folder = folder();
    assert_eq!(run(&folder, "--version").1, format!("shapevote {}\n", env!("CARGO_PKG_VERSION")));
    assert!(run(&folder, "info --help").1.contains("Examples:"));
    assert!(run(&folder, "completions bash").1.contains("--threads"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_does_not_fit_in_memory_is_an_error() {
    let folder = folder();
    let path = folder.path().join("large.pcd");
    let header = "FIELDS x y z\nPOINTS 400000000\nDATA binary\n";
    std::fs::write(&path, header).unwrap();
    let file = std::fs::File::options().write(true).open(path).unwrap();
    file.set_len(header.len() as u64 + 12 * 400_000_000).unwrap();
    let script = "ulimit -v 2000000 && exec \"$0\" info --threads 1 large.pcd";
    let mut shell = Command::new("sh");
    shell.current_dir(&folder).args(["-c", script, env!("CARGO_BIN_EXE_shapevote")]);
    let output = shell.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("not enough memory"));
}

#[test]
fn doubtful_columns_are_refused_until_they_are_named() {
    let folder = folder();
    std::fs::write(folder.path().join("nodes.csv"), "1,0.5,2,3\n4,1.5,2,3\n").unwrap();
    assert!(run(&folder, "info nodes.csv").2.contains("--columns"));
    let line = &objects(&run(&folder, "info --json nodes.csv --columns 2,3,4").1)[0];
    assert_eq!(line["max"], json!([1.5, 2.0, 3.0]));
    assert_eq!(run(&folder, "info nodes.csv --columns 2,3").0, Some(2));
}

#[cfg(unix)]
#[test]
fn escape_codes_and_line_ends_in_a_file_name_stay_text() {
    let (folder, name) = (folder(), "a\x1b[2J\n\u{2028}\u{9b}.obj");
    std::fs::rename(folder.path().join("tile.obj"), folder.path().join(name)).unwrap();
    for mode in ["info", "info --json"] {
        let output = shapevote(&folder, mode).args([name, &format!("no{name}")]).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert_eq!([&stdout, &stderr].map(|text| text.lines().count()), [2, 1]);
        assert!(![&stdout, &stderr].iter().any(|it| it.contains(['\x1b', '\u{2028}', '\u{9b}'])));
        assert!(mode == "info" || objects(&stdout)[0]["file"] == name);
    }
}

#[test]
fn csv_has_the_tables_columns_and_users_text_stays_text() {
    let folder = folder();
    std::fs::write(folder.path().join("=a,b;@c.xyz"), "-1 2 3\n").unwrap();
    let csv = "\
file,kind,points,triangles,area,size,centre
tile.obj,mesh,4,2,6.000,2.000 x 3.000 x 0,\"1.000, 1.500, 1.000\"
\"'=a,b;'@c.xyz\",cloud,1,,,0 x 0 x 0,\"-1.000, 2.000, 3.000\"
";
    assert_eq!(
        run(&folder, "info --csv tile.obj =a,b;@c.xyz"),
        (Some(0), csv.into(), String::new())
    );
    assert_eq!(run(&folder, "info --csv --json tile.obj").0, Some(2));
}
