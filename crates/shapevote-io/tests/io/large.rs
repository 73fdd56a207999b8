//! Files of several batches, whose lines and records straddle every kind of boundary.

use std::fmt::Write;

use super::*;

const COUNT: usize = 120_000;

/// Eighths, which every format holds exactly.
fn strip() -> (Vec<[f32; 3]>, Vec<[u32; 3]>) {
    let mut random = fastrand::Rng::with_seed(7);
    let points = (0..COUNT).map(|_| [(); 3].map(|()| random.i16(..) as f32 / 8.0)).collect();
    (points, (2..COUNT as u32).map(|last| [last - 2, last - 1, last]).collect())
}

fn assert_read_on_any_threads(bytes: &[u8], format: Format, expected: &Shape) {
    for threads in [1, 2, 7] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(
            pool.install(|| parse(bytes, format)).unwrap() == *expected,
            "{format:?} on {threads}"
        );
    }
}

#[test]
fn text_is_read_alike_on_any_threads_and_its_errors_name_the_line() {
    let (points, triangles) = strip();
    let (mut obj, mut off) = (String::new(), format!("OFF\r{COUNT} {} 0\r", triangles.len()));
    for (index, [x, y, z]) in points.iter().enumerate() {
        write!(obj, "v {x} \\\r\n{y} {z}\r\n{}\r\n", if index < 2 { "" } else { "f -3 -2 -1" })
            .unwrap();
        write!(off, "{x} {y} {z}\r#\r").unwrap();
    }
    triangles.iter().for_each(|[a, b, c]| write!(off, "3 {a} {b} {c}\r").unwrap());
    let expected = Mesh::new(&points, triangles).unwrap().into();
    assert_read_on_any_threads(obj.as_bytes(), Format::Obj, &expected);
    assert_read_on_any_threads(off.as_bytes(), Format::Off, &expected);
    assert_fails(parse(obj + "v 1 2", Format::Obj), &format!("line {}:", 3 * COUNT + 1));
    assert_fails(parse(off + "3 0 1 2", Format::Off), &format!("line {}:", 3 * COUNT + 1));
}

#[test]
fn binary_records_are_read_alike_on_any_threads() {
    let (points, triangles) = strip();
    let (folder, mut stl) = (tempfile::tempdir().unwrap(), vec![0; 80]);
    stl.extend((triangles.len() as u32).to_le_bytes());
    for window in points.windows(3) {
        let corners = window.as_flattened().iter().flat_map(|number| number.to_le_bytes());
        stl.extend([0; 12].into_iter().chain(corners).chain([0; 2]));
    }
    let soup = (0..triangles.len() as u32).map(|at| [0, 1, 2].map(|corner| 3 * at + corner));
    let soup = Mesh::new(&points.windows(3).collect::<Vec<_>>().concat(), soup.collect()).unwrap();
    assert_read_on_any_threads(&stl, Format::Stl, &soup.into());

    let axes: Vec<_> =
        (0..COUNT).map(|at| [0, 1, 2].map(|axis| f32::from(at % 3 == axis))).collect();
    let cloud = PointCloud::new(&points).unwrap().with_normals(&axes).unwrap();
    for shape in [cloud.into(), Mesh::new(&points, triangles).unwrap().into()] {
        let path = folder.path().join("large.ply");
        shapevote_io::write_ply(&path, &shape).unwrap();
        assert!(shapevote_io::read(&path).unwrap() == shape);
        assert_read_on_any_threads(&std::fs::read(&path).unwrap(), Format::Ply, &shape);
    }
}

#[test]
fn an_endless_line_is_refused() {
    assert_fails(parse(format!("v 1 2 3\nv {}", "1".repeat(3 << 20)), Format::Obj), "line 2");
}
