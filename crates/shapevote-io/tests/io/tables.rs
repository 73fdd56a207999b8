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
        ",0,1,2\n0,1.5,-2,3\n7,4,5.25,6\n",
        "\t0\t1\t2\t3\n0\t1.5\t-2\t3\t9\n1\t4\t5.25\t6\t9\n",
        ",0.0,1.0,2.0\n0.0,1.5,-2,3\n1.0,4,5.25,6\n",
        "0,1,2\n1.5,-2.0,3.0\n4.0,5.25,6.0\n",
        "# TIMESTAMP (ns),ROW,X1 (m),Y1 (m),Z1 (m)\n0,0,1.5,-2,3\n977,1,4,5.25,6\n",
        "Node Number\tX Location (mm)\tY Location (mm)\tZ Location (mm)\n7\t1.5\t-2\t3\n9\t4\t5.25\t6",
        "# made by my scanner\n1.5 -2 3 0.5\n4 5.25 6 0.5\n",
        "//X,Y,Z,Coord. Z\n1.5,-2,3,0\n4,5.25,6,0\n",
        "0 1 2\n1.5 -2.0 3.0\n4.0 5.25 6.0\n",
        "name,x,y,z\n\"#1\",1.5,-2,3\n# 2,0,0,0\nb,4,5.25,6\n",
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
        ("9 5.5 2 3\n4 4.5 5 6\n", 1),
        ("1 5 2 3\n2 4 5 6\n6 1 1 1\n", 1),
        ("1.0e0 5.5 2 3\n2.0e0 4.5 5 6\n6.0e0 1.5 1 1\n", 1),
        (&(0..9).map(|time| format!("{time}.5 1 2 3\n")).collect::<String>(), 1),
        ("range,azimuth,tilt\n1.5,2,3\n", 1),
        ("# t,a,b,c\n0.5,1,2,3\n", 1),
        ("# timestamp tx ty tz\n0.5 1 2 3\n", 1),
        ("x (in),y (in),z (in),x (mm),y (mm),z (mm)\n1,1,1,25.4,25.4,25.4\n", 1),
        (",0,1,2\n0,1,2\n1,4,5,6\n2,4,5,6\n", 2),
        ("x y z\n0 1 2 3\n", 2),
        ("name,x,y,z\n#1,1,2,3\nb,4,5,6\n", 2),
        ("name x y z\na 1 2 3\n#ff0000 4 5 6\n", 3),
        ("x,y,z,name\n1,2,3,a\n1,2,3,Total\n", 3),
        ("X [px],Y [px],X [mm],Y [mm],Z [mm]\n1,2,3,4,5\n", 1),
        ("X (mm),Y (mm),Z (m)\n1,2,3\n", 1),
        ("range azimuth elevation\n1.5 2 3\n", 1),
        ("10,63, 20,27, 30,04\n", 1),
        ("9.0e0 5.5 2 3\n4.0e0 4.5 5 6\n", 1),
        ("2\n9 5.5 2 3 0 0 0\n4 4.5 5 6 0 0 0\n", 2),
        (&(0..9).map(|row| format!("{}.5 1 2 3\n", row / 3)).collect::<String>(), 1),
        (&(0..9).map(|row| format!("{} 1 2 3\n", row * 4 % 9)).collect::<String>(), 1),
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

#[test]
fn plain_columns_are_not_doubted() {
    assert_eq!(cloud("0,1,2\n3,4,5\n", Format::TextPoints).len(), 2);
    assert_eq!(cloud("0.0,1.0,2.0\n3.5,4.5,5.5\n", Format::TextPoints).len(), 2);
    assert_eq!(cloud("1 2.5 3\n2 2.5 3\n3 2.5 3\n", Format::TextPoints).len(), 3);
    assert_eq!(cloud("1 .5 3 0 0 -1\n2 .5 3 0 0 -1\n3 .5 3 0 0 -1", Format::TextPoints).len(), 3);
}

#[test]
fn columns_may_be_given_by_name_or_by_number() {
    let read = |text: &str, columns: &str| {
        let mut options = ReadOptions::default();
        options.columns = Some(columns.parse()?);
        read_bytes(text.as_bytes(), Format::TextPoints, &options)
    };
    for (text, columns) in [
        ("1 1.5 -2 3\n2 4 5.25 6\n", "2,3,4"),
        ("x;y;z;note\n3;-2;1,5\n6;5,25;4;far\n", "3, 2, 1"),
        (",0,1,2\n0,1.5,-2,3\n1,4,5.25,6\n", "2,3,4"),
        ("a\tb\tc\td\te\n7\t\t1.5\t-2\t3\n8\t9\t4\t5.25\t6\n", "3,4,5"),
        ("Survey 2 1 2027\nUp (m),Grid east,north\n3,1.5,-2\n6,4,5.25\n", "grid east,North,Up (m)"),
        ("X [px],X [mm],Y [mm],Z [mm]\n9,1.5,-2,3\n9,4,5.25,6\n", "X [mm],Y [mm],z [MM]"),
        ("# t a b c\n0 1.5 -2 3\n1 4 5.25 6\n", "a,b,c"),
    ] {
        let result = read(text, columns);
        let Ok(Shape::Cloud(cloud)) = result else { panic!("{text:?} gave {result:?}") };
        assert_eq!(places(&cloud), [[1.5, -2.0, 3.0], [4.0, 5.25, 6.0]], "{text:?}");
    }
    let shape = read("0 0 1 7 8 9\n", "4,5,6,1,2,3").unwrap();
    assert!(matches!(shape, Shape::Cloud(cloud) if cloud.normals().unwrap()[0].z == 1.0));
    assert_fails(read("1 2 3\n", "2,3,4"), "no column 4");
    assert_fails(read("x y z\n1 2 3\n", "a,b,c"), "no header names");
    for wrong in ["0,1,2", "1,2", "1,2,2", "a,,b", "a,b,a"] {
        assert_fails(read("1 2 3\n", wrong), "three different");
    }
}
