use super::*;

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn headers_of_python_2_and_of_mixed_fields_are_read() {
    let point = [1.0, 2.0, 3.0].map(f32::to_le_bytes);
    let point = point.as_flattened();
    let fields = r#"[("it's (a)", '<U2'), ('t', '<M8[ns]'), ('c', [('r', '|u1')], (2, 2)),
        (u'x', '<f4'), (('Why', 'y'), '<f4'), ('z', '<f4')]"#;
    for bytes in [npy("'<f4'", "(1L, 3L)", point), npy(fields, "(1,)", &[&[9; 20], point].concat())]
    {
        assert_eq!(places(&cloud(bytes, Format::Npy)), [[1.0, 2.0, 3.0]]);
    }
}

#[test]
fn objects_deep_headers_and_data_beyond_the_shape_are_refused() {
    assert_fails(parse(npy("'|O'", "(1, 3)", &[1; 24]), Format::Npy), "type is not read");
    assert_fails(parse(npy(&"[".repeat(9000), "(1, 3)", &[]), Format::Npy), "header");
    assert_fails(parse(npy("'<f4'", "(1, 3)", &[1; 24]), Format::Npy), "12 bytes follow");
    for name in ["cloud.npy", "cloud-fortran.npy", "cloud-fields.npy", "depth.npy"] {
        assert_fails(parse(sample(name).repeat(2), Format::Npy), "several arrays");
    }
}
