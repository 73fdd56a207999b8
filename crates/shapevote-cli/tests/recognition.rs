//! The commands that build and use a library.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use shapevote::eval::Family;
use shapevote::io;
use tempfile::TempDir;

/// `parts/<label>/<0 to 2>.ply`, a new member of each as `new/<label>/9.ply`, and a broken file.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for family in [Family::Bolt, Family::Gear, Family::Link] {
        for (set, seed) in [("parts", 0), ("parts", 1), ("parts", 2), ("new", 9)] {
            let class = folder.path().join(set).join(family.name());
            std::fs::create_dir_all(&class).unwrap();
            io::write_ply(class.join(format!("{seed}.ply")), &family.member(seed).into()).unwrap();
        }
    }
    std::fs::write(folder.path().join("cut.off"), "OFF\n9 9 0\n0 0 0\n").unwrap();
    folder
}

/// The exit status, the lines of JSON, and stderr.
fn run(folder: impl AsRef<Path>, arguments: &str) -> (i32, Vec<Value>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapevote"));
    let output =
        command.current_dir(folder).arg("--json").args(arguments.split(' ')).output().unwrap();
    let lines =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap);
    (output.status.code().unwrap(), lines.collect(), String::from_utf8(output.stderr).unwrap())
}

fn succeed(folder: impl AsRef<Path>, arguments: &str) -> Value {
    let (status, lines, stderr) = run(folder, arguments);
    assert_eq!(status, 0, "{arguments}: {stderr}");
    lines[0].clone()
}

#[test]
fn both_methods_train_classify_and_evaluate() {
    let folder = folder();
    for (preset, voting) in [("", ""), (" --preset seib2015", " -k 1 --weights likelihood")] {
        assert_eq!(succeed(&folder, &format!("train parts -o lib.shapes{preset}"))["examples"], 9);
        let (status, lines, _) = run(
            &folder,
            &format!("classify lib.shapes new/gear/9.ply cut.off new/bolt/9.ply{voting}"),
        );
        assert_eq!(status, 1);
        assert_eq!(
            [&lines[0]["label"], &lines[0]["ranking"][0]["label"], &lines[2]["label"]],
            ["gear", "gear", "bolt"]
        );
        assert!(
            lines[0]["score"].is_f64()
                && lines[0]["unknown"].is_boolean()
                && lines[1]["error"].is_string()
        );
        assert_eq!(succeed(&folder, "evaluate classify lib.shapes new")["accuracy"], 1.0);
        assert_eq!(succeed(&folder, "info lib.shapes")["classes"], 3);
    }
}

#[test]
fn search_finds_a_copy_first_and_is_scored_without_it() {
    let folder = folder();
    let listed = ["bolt", "gear", "link"]
        .map(|label| format!("parts/{label}/0.ply,\nparts/{label}/1.ply,\nparts/{label}/2.ply,\n"));
    std::fs::write(
        folder.path().join("unlabelled.csv"),
        format!("path,label\n{}", listed.concat()),
    )
    .unwrap();
    succeed(&folder, "train unlabelled.csv -o lib.shapes");
    let found = succeed(&folder, "search lib.shapes parts/link/1.ply --top 2 --picture sheet.png");
    let first = &found["matches"][0];
    assert_eq!(Path::new(first["path"].as_str().unwrap()), Path::new("parts/link/1.ply"));
    assert!(first["label"].is_null() && first["distance"] == 0.0 && first["size_ratio"] == 1.0);
    assert!(
        found["matches"].as_array().unwrap().len() == 2 && folder.path().join("sheet.png").exists()
    );

    let score = succeed(&folder, "evaluate search lib.shapes parts");
    assert!(
        score["count"] == 9 && score["first_tier"] == 1.0 && score["mean_average_precision"] == 1.0
    );
    let (status, _, stderr) = run(&folder, "classify lib.shapes new/gear/9.ply");
    assert!(status == 1 && stderr.contains("no labels"));
}

#[test]
fn changes_made_at_the_same_time_are_all_kept() {
    let folder = folder();
    succeed(&folder, "train parts -o lib.shapes");
    std::thread::scope(|scope| {
        for change in [
            "add lib.shapes new/gear/9.ply --label cog",
            "add lib.shapes new/bolt --label bolt",
            "remove lib.shapes ./parts/link/0.ply",
        ] {
            let work = scope.spawn(|| succeed(&folder, change));
            if !cfg!(unix) {
                work.join().unwrap();
            }
        }
    });
    let facts = succeed(&folder, "info lib.shapes");
    assert!(facts["examples"] == 10 && facts["classes"] == 4, "{facts}");
    assert_eq!(run(&folder, "remove lib.shapes parts/link/0.ply").0, 1);
}

#[test]
fn examples_keep_their_labels_and_identity_when_their_folder_moves() {
    let folder = folder();
    let [before, after] = ["parts", "moved"].map(|name| folder.path().join(name));
    succeed(&before, "train . -o ../lib.shapes");
    assert_eq!(succeed(&before, "add ../lib.shapes gear")["classes"], 3);
    // From here, that path leads to another file.
    std::fs::copy(folder.path().join("new/link/9.ply"), folder.path().join("new/bolt/0.ply"))
        .unwrap();
    assert_eq!(run(folder.path().join("new"), "remove ../lib.shapes ./bolt/0.ply").0, 1);
    assert_eq!(succeed(&before, "add ../lib.shapes .")["examples"], 9);
    std::fs::rename(&before, &after).unwrap();
    assert_eq!(succeed(&after, "add ../lib.shapes .")["examples"], 9);
    assert_eq!(succeed(&after, "remove ../lib.shapes gear")["classes"], 2);
}

#[test]
fn a_broken_example_is_named_and_the_rest_is_learned() {
    let folder = folder();
    std::fs::rename(folder.path().join("cut.off"), folder.path().join("parts/gear/cut.off"))
        .unwrap();
    let (status, lines, stderr) = run(&folder, "train parts -o lib.shapes");
    assert!(status == 1 && stderr.contains("cut.off") && lines[0]["error"].is_string());
    assert_eq!(lines[1]["examples"], 9);
}

#[test]
fn embed_keeps_a_row_for_every_file() {
    let folder = folder();
    let (status, lines, _) =
        run(&folder, "embed parts/bolt/0.ply cut.off parts/bolt/1.ply -o out.npy");
    assert!(status == 1 && lines[2]["row"] == 2);
    let bytes = std::fs::read(folder.path().join("out.npy")).unwrap();
    let row_bytes = 4 * shapevote::library::EMBEDDING_LEN;
    let squares = bytes[bytes.len() - 3 * row_bytes..].chunks(row_bytes).map(|row| {
        row.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value).powi(2)).sum::<f32>()
    });
    assert_eq!(
        squares.map(|sum| format!("{sum:.3}")).collect::<Vec<_>>(),
        ["1.000", "NaN", "1.000"]
    );
}

#[test]
fn no_slip_of_an_output_overwrites_another_file() {
    let folder = folder();
    succeed(&folder, "train parts -o lib.shapes");
    let read = || {
        ["lib.shapes", "parts/bolt/0.ply", "new/bolt/9.ply"]
            .map(|name| std::fs::read(folder.path().join(name)).unwrap())
    };
    let before = read();
    for slip in [
        "train parts -o parts/bolt/0.ply",
        "train parts -o new/bolt/9.ply",
        "embed parts/bolt/1.ply -o lib.shapes",
        "search lib.shapes new/bolt/9.ply --picture lib.shapes",
        "add new/bolt/9.ply parts",
        "demo .",
    ] {
        assert_ne!(run(&folder, slip).0, 0, "{slip}");
    }
    assert!(read() == before);
}

#[test]
fn the_demo_recognises_its_parts_and_the_readmes_commands_run_on_them() {
    let folder = tempfile::tempdir().unwrap();
    for _ in 0..2 {
        let (status, lines, stderr) = run(&folder, "demo");
        assert_eq!(status, 0, "{stderr}");
        assert!(lines[..3].iter().map(|line| &line["label"]).eq(["flange", "gear", "bolt"]));
        let parts = lines[4]["parts"].as_array().unwrap();
        assert!(parts.iter().all(|part| part["found"] == part["in_view"] && part["false"] == 0));
    }
    let readme =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../README.md")).unwrap();
    let commands: Vec<_> =
        readme.lines().filter_map(|line| line.strip_prefix("$ shapevote ")).collect();
    assert_eq!(commands.len(), 4);
    for command in commands {
        succeed(folder.path().join("shapevote-demo"), command);
    }
}

#[test]
fn a_good_library_is_not_replaced_by_a_poorer_one_unless_forced() {
    let folder = folder();
    succeed(&folder, "train parts -o lib.shapes");
    std::fs::write(folder.path().join("parts/gear/0.ply"), "ply").unwrap();
    let (status, _, stderr) = run(&folder, "train parts -o lib.shapes");
    assert!(status == 1 && stderr.contains("lib.shapes is unchanged"), "{stderr}");
    assert_eq!(succeed(&folder, "info lib.shapes")["examples"], 9);
    assert_eq!(run(&folder, "train parts -o lib.shapes --force").1[1]["examples"], 8);

    let library = folder.path().join("lib.shapes");
    let mut permissions = library.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(library, permissions).unwrap();
    assert_eq!(run(&folder, "train new -o lib.shapes --force").0, 2);
    assert_eq!(run(&folder, "add lib.shapes new").0, 1);
    assert_eq!(succeed(&folder, "info lib.shapes")["examples"], 8);
}

#[test]
fn add_takes_several_files_and_lists_and_goes_on_past_a_faulty_one() {
    let folder = folder();
    succeed(&folder, "train parts -o lib.shapes");
    std::fs::write(folder.path().join("more.tsv"), "path\tlabel\nnew/gear/9.ply\tcog\n").unwrap();
    std::fs::write(folder.path().join("bad.csv"), "path,label\n,nut\n").unwrap();
    let (status, lines, stderr) = run(&folder, "add lib.shapes more.tsv bad.csv new/bolt/9.ply");
    assert!(status == 1 && stderr.contains("bad.csv: line 2"), "{stderr}");
    assert_eq!([&lines[1]["examples"], &lines[1]["classes"]], [11, 4]);
}

#[cfg(unix)]
#[test]
fn files_are_written_although_stdout_is_closed() {
    let folder = folder();
    std::fs::copy(folder.path().join("cut.off"), folder.path().join("parts/cut.off")).unwrap();
    for (arguments, file, code) in [
        ("train --json parts -o lib.shapes", "lib.shapes", 1),
        ("search lib.shapes new/gear/9.ply --picture sheet.png", "sheet.png", 0),
    ] {
        let (_, unread) = std::io::pipe().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_shapevote"));
        command.current_dir(&folder).args(arguments.split(' ')).stdout(unread);
        assert_eq!(command.output().unwrap().status.code(), Some(code), "{arguments}");
        assert!(folder.path().join(file).exists(), "{arguments}");
    }
}

#[test]
fn a_folder_stands_for_the_shapes_in_it() {
    let folder = folder();
    succeed(&folder, "train parts -o lib.shapes");
    std::fs::create_dir(folder.path().join("empty")).unwrap();
    let expected = ["new/bolt/9.ply", "new/gear/9.ply", "new/link/9.ply", "parts/bolt/0.ply"];
    for command in ["info", "classify lib.shapes", "search lib.shapes", "embed -o out.npy"] {
        let (status, lines, _) = run(&folder, &format!("{command} new parts/bolt/0.ply"));
        let files = lines.iter().map(|line| Path::new(line["file"].as_str().unwrap()));
        assert!(status == 0 && files.eq(expected.map(Path::new)), "{command}");
        let (status, _, stderr) = run(&folder, &format!("{command} empty"));
        assert!(status == 1 && stderr.contains("no shape files"), "{command}");
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapevote"));
    command.current_dir(&folder).args("search --csv --top 2 lib.shapes new".split(' '));
    let csv = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert_eq!(csv.lines().filter(|line| line.starts_with("new")).count(), 6, "{csv}");
}

#[test]
fn stale_examples_are_marked_until_sync_follows_their_files() {
    let folder = folder();
    let path = |name: &str| folder.path().join(name);
    succeed(&folder, "train parts -o lib.shapes");
    std::fs::copy(path("parts/gear/0.ply"), path("query.ply")).unwrap();
    std::fs::rename(path("new/link/9.ply"), path("parts/gear/0.ply")).unwrap();
    std::fs::rename(path("new/bolt/9.ply"), path("parts/bolt/9.ply")).unwrap();
    std::fs::remove_file(path("parts/link/2.ply")).unwrap();
    assert_eq!(
        succeed(&folder, "search lib.shapes query.ply --picture sheet.png")["matches"][0]["stale"],
        "changed"
    );
    assert_eq!(succeed(&folder, "info --examples lib.shapes")["list"][8]["stale"], "missing");
    let synced = succeed(&folder, "sync lib.shapes");
    assert_eq!(
        ["added", "changed", "moved", "removed"].map(|it| synced[it].as_u64().unwrap()),
        [1, 1, 0, 1]
    );
    let listed = succeed(&folder, "info --examples lib.shapes");
    assert!(listed["list"].as_array().unwrap().iter().all(|example| example["stale"].is_null()));
    assert_eq!(
        Path::new(listed["list"][8]["name"].as_str().unwrap()),
        Path::new("parts/bolt/9.ply")
    );
}

#[test]
fn a_scene_is_cut_into_objects_that_are_named() {
    let folder = folder();
    let mut stage = shapevote::eval::Stage::table([300.0, 220.0], 0).unwrap();
    for family in [Family::Gear, Family::Link] {
        assert!(stage.stand_object(0, &family.member(1).into(), Default::default()).unwrap());
    }
    let scan = stage.scan(&shapevote::eval::Scanner::above(400.0, 25.0, 0.0).unwrap()).unwrap();
    io::write_depth_png(folder.path().join("table.png"), &scan.image).unwrap();
    let cut = succeed(&folder, "segment table.png --indices --picture cut.png");
    let objects = cut["objects"].as_array().unwrap();
    assert!(
        objects.len() == 2
            && objects[0]["points"] == objects[0]["indices"].as_array().unwrap().len()
    );
    succeed(&folder, "train parts -o lib.shapes");
    let named = succeed(&folder, "classify lib.shapes table.png --scene --picture named.png");
    let mut labels = [0, 1].map(|at| named["objects"][at]["label"].as_str().unwrap());
    labels.sort_unstable();
    assert!(
        labels == ["gear", "link"] && named["objects"][0]["box"]["extents"].is_array(),
        "{named}"
    );
    assert_eq!(succeed(&folder, "classify lib.shapes table.png")["unknown"], true);
    assert_eq!(
        succeed(&folder, "classify lib.shapes new/gear/9.ply --as scan")["taken_as"],
        "scan"
    );
    assert!(["cut.png", "named.png"].iter().all(|name| folder.path().join(name).exists()));
}
