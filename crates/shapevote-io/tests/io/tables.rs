use super::*;

#[test]
fn tables_as_people_save_them_give_the_same_points() {
    for text in [
        "1.5 -2 3\n4 5.25 6\n",
        "2\n1.5\t-2\t3\t77\n4\t5.25\t6\t78\n",
        "1\n1.5 -2 3\n1\n4 5.25 6\n",
        "1.5\t\t-2\t3\n4\t5.25\t\t6\n",
        "1.5, -2, 3,\n4, 5.25, 6,\n,,,\n",
        "\u{feff}X;Y;Z\r\n1,5;-2;3\r\n;;\r\n4;5,25;6\r\n",
        "1,5 -2 3\n4 5,25 6\n",
        "sep=,\n\"x\",\"y\",\"z\"\n\"1,5\",\"-2\",\"3\"\n\"4\",\"5,25\",\"6\"\n",
        "Scan of 2 1 2027\n\nname,Z (mm),Y (mm),X (mm)\n\"a, b\",3,-2,1.5\nc,6,5.25,4\n",
        "//X Y Z R G B\n2\n1.5 -2 3 1 0 0\n# a remark\n4 5.25 6 1 0 0\n",
        "# id x y z\n7 1.5 -2 3\n9 4 5.25 6\n",
        "\tx\ty\tz\tnote\n0\t1.5\t-2\t3\tfar end\n\t4\t5.25\t6\n",
        "Point,Northing,Easting,Elevation\n1,-2,1.5,3\n2,5.25,4,6\n",
        "\"Points:0\",\"Points:1\",\"Points:2\",\"Id\"\n1.5,-2,3,0\n4,5.25,6,1\n",
        "x [m] y [m] z [m]\n1.5 −2 3\n4 5.25 6\n",
        "P1,1.5,-2,3\nP2,4,5.25,6\n",
        "x,y,z,i\n1.5,-2,3,1\n,,,1\nnan,1,1,1\n4,5.25,6,1\n",
    ] {
        let result = parse(text, Format::TextPoints);
        let Ok(Shape::Cloud(cloud)) = result else { panic!("{text:?} gave {result:?}") };
        assert_eq!(places(&cloud), [[1.5, -2.0, 3.0], [4.0, 5.25, 6.0]], "{text:?}");
    }
}

#[test]
fn an_ambiguous_or_damaged_table_is_refused_by_line() {
    for (text, line) in [
        ("1 2 3\n4 5\n7 8 9\n", 2),
        ("1 2\n4 5 6\n", 1),
        ("1,2,3\n4,5,5,6\n", 2),
        ("n/a,2,3\n4,5,6\n", 1),
        ("x,y,z\n,2,3\n4,5,6\n", 2),
        ("x,y,z\n1,2,3\n#DIV/0!,5,6\n", 3),
        ("x,y,z\n1,2,3\n4 mm,5,6\n", 3),
        ("id,x,y,z\n1,1,2,3\nTotal,1,2,3\n", 3),
        ("1,234\t2\t3\n4\t5\t6\n", 1),
        ("1,5;2;3\n1.234;5;6\n", 2),
        ("1 5.5 2 3\n2 4.5 5 6\n3 1.5 1 1\n", 1),
        ("x,y,intensity\n1,2,3\n", 1),
        ("time,a,b,c\n0.5,1,2,3\n", 1),
        ("x y z\n0 1 2 3\n", 2),
    ] {
        let result = parse(text, Format::TextPoints);
        assert!(
            matches!(result, Err(Error::Line { line: at, .. }) if at == line),
            "{text:?}: {result:?}"
        );
    }
    assert_fails(parse("ncols 3\nnrows 1\n1 2 3\n", Format::TextPoints), "Esri grid");
    assert_fails(parse("1\n1 2 3\n4 5 6\n", Format::TextPoints), "holds 2");
}

#[test]
fn unnamed_colours_are_not_taken_for_normals() {
    for (extra, are_normals) in [("0 0 -1", true), ("1 0 0", false), ("255 0 -3", false)] {
        let cloud = cloud(format!("5 2 3 {extra}\n4 5 6 {extra}\n"), Format::TextPoints);
        assert_eq!(cloud.normals().is_some(), are_normals, "{extra}");
    }
}

#[test]
fn survey_coordinates_keep_their_millimetres() {
    let cloud =
        cloud("0 0 0\n500000.001 4000000.002 9\n500000.004 4000000 9\n", Format::TextPoints);
    assert!((cloud.points()[2].x - cloud.points()[1].x - 0.003).abs() < 1e-7);
}
