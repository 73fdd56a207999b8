use super::*;

#[cfg(not(feature = "step"))]
#[test]
fn a_format_that_is_left_out_names_its_feature() {
    assert_fails(parse(sample("mesh.step"), Format::Step), "cargo feature `step`");
}

#[test]
fn a_format_says_its_unit() {
    let unit = |name| Format::from_path(name).and_then(Format::unit);
    assert_eq!(["a.STP", "a.e57", "a.stl"].map(unit), [Some("mm"), Some("m"), None]);
}

#[cfg(feature = "step")]
mod step {
    use super::*;

    #[test]
    fn metres_become_millimetres() {
        let metres = mesh(sample_text("mesh.step").replace(".MILLI.", "$"), Format::Step);
        assert_eq!(metres.bounds()[1], [3000.0, 4000.0, 4500.0].into());
    }

    #[test]
    fn a_rod_of_any_size_is_meshed_as_finely() {
        let counts = [".MICRO.", ".MILLI.", "$"].map(|prefix| {
            let rod = mesh(sample_text("rod.step").replace(".MILLI.", prefix), Format::Step);
            let [low, high] = rod.bounds();
            // Its radius is its length.
            let area = 4.0 * std::f64::consts::PI * (high.z - low.z).powi(2);
            assert!((rod.area() / area - 1.0).abs() < 0.005, "{prefix}");
            rod.triangles().len()
        });
        assert_eq!(counts, [counts[0]; 3]);
    }

    #[test]
    fn surfaces_beside_a_solid_are_refused_unless_they_are_few() {
        let with_loose = |faces: &str| {
            let loose = format!(
                "DATA;\n#900=OPEN_SHELL('',({faces}));\n#901=SHELL_BASED_SURFACE_MODEL('',(#900));"
            );
            parse(sample_text("mesh.step").replace("DATA;", &loose), Format::Step)
        };
        assert!(with_loose("#1").is_ok());
        assert_fails(with_loose("#1,#2,#3"), "3 of its 5 faces bound no solid");
    }
}

#[cfg(feature = "3mf")]
mod three_mf {
    use std::io::{Cursor, Write};

    use super::*;

    const CORNER: &str = r#"<object id="1"><mesh><vertices>
        <vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/><vertex y="2" x="0" z="0"/>
        <vertex x="0" y="0" z="3"/></vertices><triangles>
        <triangle v1="0" v2="2" v3="1"/><triangle v1="0" v2="1" v3="3"/>
        <triangle v1="1" v2="2" v3="3"/><triangle v1="2" v2="0" v3="3"/></triangles></mesh></object>"#;

    fn model(attributes: &str, objects: &str, items: &str) -> String {
        format!(
            "<model {attributes}><resources>{objects}</resources><build>{items}</build></model>"
        )
    }

    /// The part `b.model` has the corner as its object 1.
    fn package(root: &str) -> Vec<u8> {
        let relations = r#"<Relationships><Relationship Target="/3D/A.model"
            Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>"#;
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, text) in
            [("_rels/.rels", relations), ("3D/a.model", root), ("b.model", &model("", CORNER, ""))]
        {
            archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(text.as_bytes()).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }

    #[test]
    fn components_are_placed_from_any_part_in_the_files_unit() {
        let attributes = r#"unit="centimeter" requiredextensions="p"
            xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06""#;
        let assembly = r#"<object id="1"><components>
            <component objectid="1" p:path="/b.model" transform="0 1 0 1 0 0 0 0 1 5 0 0"/>
            <component objectid="2"/></components></object>"#;
        let support = CORNER.replace(r#"id="1""#, r#"id="2" type="support""#);
        let item = r#"<item objectid="1" transform="2 0 0 0 1 0 0 0 1 0 0 7"/>"#;
        let mesh = mesh(
            package(&model(attributes, &[assembly, &support].concat(), item)),
            Format::ThreeMf,
        );
        assert_eq!(mesh.bounds(), [[100.0, 0.0, 70.0], [140.0, 10.0, 100.0]].map(Into::into));
        assert!((volume(&mesh) - 2000.0).abs() < 0.01);
    }

    #[test]
    fn faults_and_excess_are_refused_with_their_cause() {
        let item = r#"<item objectid="1"/>"#;
        let circle =
            r#"<object id="1"><components><component objectid="1"/></components></object>"#;
        let lattice = r#"requiredextensions="b" xmlns:b="3dmanufacturing/beamlattice/2017/02""#;
        for (root, cause) in [
            (model("", circle, item), "contains itself"),
            (model("", "", item), "object 1 does not exist"),
            (model("", &CORNER.replace(r#"v3="3""#, r#"v3="4""#), item), "vertex 4"),
            (model("", &CORNER.replace(r#"x="1""#, r#"x="1,5""#), item), "no valid x"),
            (model(r#"unit="ell""#, CORNER, item), "no unit"),
            (model(lattice, CORNER, item), "beamlattice"),
            (model("", CORNER, item).replace("</build></model>", ""), "truncated"),
            (model("", CORNER, &" ".repeat(17 << 20)), "unpacks to more than"),
        ] {
            assert_fails(parse(package(&root), Format::ThreeMf), cause);
        }
    }
}
