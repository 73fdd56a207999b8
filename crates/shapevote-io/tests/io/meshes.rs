use super::*;

#[test]
fn off_headers_of_all_kinds_are_read() {
    let text = sample_text("mesh.off");
    let plain = mesh(&text, Format::Off);
    for header in ["OFF5 5 0", "OFF 5 5", "# a\nOFF\n# b\n\n5 5 0 # c", "5 5 0", "nOFF\n3\n5 5 0"] {
        assert_eq!(mesh(text.replace("OFF\n5 5 8", header), Format::Off), plain, "{header}");
    }
    let coloured =
        "COFF\n3 1 0\n0 0 0 255 0 0 255\n2 0 0 0 9 0 255\n0 2 0 0 0 9 255\n3 0 1 2 .5 0 1";
    assert_eq!(mesh(coloured, Format::Off).area(), 2.0);
    assert_eq!(mesh("4OFF\n3 1 0\n0 0 0 1\n4 0 0 2\n0 6 0 3\n3 0 1 2", Format::Off).area(), 2.0);
    assert_fails(parse("OFF BINARY\n", Format::Off), "binary OFF");
}

#[test]
fn data_beyond_the_headers_counts_is_refused() {
    assert_fails(parse(replaced(&sample("mesh.off"), "5 5", "5 4"), Format::Off), "line 12");
    assert_fails(
        parse(replaced(&sample("mesh-ascii.ply"), "face 5", "face 4"), Format::Ply),
        "line 20",
    );
    assert_fails(
        parse(replaced(&sample("mesh-binary.ply"), "face 6", "face 5"), Format::Ply),
        "15 bytes follow",
    );
    let mut stl = sample("mesh-binary.stl");
    stl[80] = 0;
    assert_fails(parse(stl, Format::Stl), "holds 6");
}

#[test]
fn a_face_index_past_the_end_is_named() {
    for (name, from, to) in [
        ("mesh.off", "3 3 0 4", "3 3 0 5"),
        ("mesh-ascii.ply", "4 0 3 2 1", "4 0 5 2 1"),
        ("mesh.obj", "f 4 1 5", "f 4 1 6"),
    ] {
        let result = parse(replaced(&sample(name), from, to), Format::from_path(name).unwrap());
        assert_fails(result, "vertex 5, but there are only 5");
    }
    for index in ["0", "-6", "1.5", "99999999999"] {
        assert_fails(
            parse(replaced(&sample("mesh.obj"), "f 4", &format!("f {index}")), Format::Obj),
            "line 13",
        );
    }
}

#[test]
fn binary_ply_data_may_start_with_a_line_feed_after_any_line_end() {
    let x = f32::from_le_bytes([b'\n', 0, 128, 63]);
    for line_end in ["\n", "\r\n", "\r"] {
        let header = "ply\nformat binary_little_endian 1.0\nelement vertex 1\nproperty float x\n\
                      property float y\nproperty float z\nend_header\n";
        let data = [x, 2.0, 3.0].map(f32::to_le_bytes);
        let bytes = [header.replace('\n', line_end).as_bytes(), data.as_flattened()].concat();
        assert_eq!(places(&cloud(bytes, Format::Ply)), [[x.into(), 2.0, 3.0]]);
    }
}

#[test]
fn binary_ply_may_have_a_quad_among_its_triangles() {
    let mut bytes = replaced(&sample("mesh-binary.ply"), "face 6", "face 7");
    bytes.extend([&[4], [0, 1, 2, 3_u32].map(u32::to_le_bytes).as_flattened(), &[0]].concat());
    let triangles = mesh(bytes, Format::Ply).triangles().to_vec();
    assert_eq!(triangles[5..], [[3, 0, 4], [0, 1, 2], [0, 2, 3]]);
}

#[test]
fn ascii_numbers_may_be_spelt_in_many_ways() {
    let header = "ply\nformat ascii 1.0\nelement vertex 5\nproperty float x\nproperty float y\n\
                  property float z\nend_header\n";
    let body = ".5 +1. -25E-01\nnan 0 0\n1.#QNAN 0 0\n-nan(ind) inf 0\n1D1 0 0.5e+000\n";
    let cloud = cloud([header, body].concat(), Format::Ply);
    assert_eq!((places(&cloud), cloud.dropped()), (vec![[0.5, 1.0, -2.5], [10.0, 0.0, 0.5]], 3));
    assert_fails(parse([header, &body.replace(".5 ", "0,5 ")].concat(), Format::Ply), "line 8");
}

#[test]
fn a_ply_camera_is_the_viewpoint_unless_it_is_at_the_origin() {
    let text = sample_text("cloud-ascii.ply");
    assert_eq!(cloud(&text, Format::Ply).viewpoint(), Some([1.0, 1.0, 9.0].into()));
    assert_eq!(cloud(text.replace("1 1 9", "0 0 0"), Format::Ply).viewpoint(), None);
}

#[test]
fn obj_normals_continued_lines_and_other_statements_leave_the_geometry_alone() {
    let text = sample_text("mesh.obj");
    for (from, to) in [
        ("vt 0 0\n", "vn 1 0 0\n".repeat(9).as_str()),
        ("f 1 2 5", "f 1 \\\r\n 2 \\\n5 # side"),
        ("o pyramid", "mtllib C:\\textures\\"),
        ("f 4 1 5", "g f 1 2 3\nl 1 2\np 3\ns off\nf 4 1 5\nv 9 9 9 1 0 0"),
    ] {
        assert_eq!(mesh(text.replace(from, to), Format::Obj), mesh(&text, Format::Obj), "{to}");
    }
    assert_fails(parse(text + "surf 0 1 0 1 1 2 3 4", Format::Obj), "free-form");
}

#[test]
fn a_concave_polygon_is_covered_once_whichever_way_it_faces() {
    let outline = [[2, 1], [1, 1], [1, 2], [0, 2], [0, 0], [1, 0], [2, 0]];
    for axis in 0..3 {
        for (face, sign) in
            [("f 1 2 3 4 5 6 7", 1.0), ("f 7 6 5 4 3 2 1", -1.0), ("f 3 2 1 7 6 5 4", -1.0)]
        {
            let vertex = |[u, v]: [i32; 2]| {
                let mut place = [0, u, v];
                place.rotate_right(axis);
                format!("v {} {} {}\n", place[0], place[1], place[2])
            };
            let mesh = mesh(outline.map(vertex).concat() + face, Format::Obj);
            let signed: f32 =
                mesh.corners().map(|[a, b, c]| (b - a).cross(&(c - a))[axis] / 2.0).sum();
            assert_eq!((mesh.area(), signed, mesh.triangles().len()), (3.0, 3.0 * sign, 5));
        }
    }
}

#[test]
fn binary_stl_may_start_like_text() {
    let plain = sample("mesh-binary.stl");
    for start in ["solid part\n", "\u{feff}solid"] {
        let mut bytes =
            [format!("{start:80}").as_bytes()[..80].to_vec(), plain[80..].to_vec()].concat();
        assert_eq!(mesh(&bytes, Format::Stl), mesh(&plain, Format::Stl));
        bytes.pop();
        assert_fails(parse(bytes, Format::Stl), "truncated");
    }
}

#[test]
fn ascii_stl_may_be_in_capitals_but_needs_three_vertices_a_facet() {
    let text = sample_text("mesh-ascii.stl");
    assert_eq!(mesh(text.to_uppercase().repeat(2), Format::Stl).triangles().len(), 12);
    assert_fails(parse(text.replacen("  vertex 1 2 3\n", "", 1), Format::Stl), "line 6");
}

#[test]
fn an_off_face_may_run_over_several_lines_but_may_not_lack_a_corner() {
    let text = sample_text("mesh.off");
    let wrapped = text.replace("3 3 0 4", "3 3 # a side\r\n0\n\n4 255 0 0");
    assert_eq!(mesh(wrapped, Format::Off), mesh(&text, Format::Off));
    assert_fails(parse(text.replace("4 0 3 2 1", "4 0 3 2"), Format::Off), "line 8");
}
