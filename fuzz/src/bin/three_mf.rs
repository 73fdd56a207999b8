#![no_main]

use std::io::{Cursor, Write};

use shapevote::io::Format;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// A sound archive around a model, so that damage reaches the XML behind the checksums.
fn packed(model: &[u8]) -> Vec<u8> {
    let root = br#"<Relationship Type="/3dmodel" Target="/model"/>"#;
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [("_rels/.rels", &root[..]), ("model", model)] {
        archive.start_file(name, options).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match bytes.starts_with(b"PK") {
    true => shapevote_fuzz::read(bytes, Format::ThreeMf),
    false => shapevote_fuzz::read(&packed(bytes), Format::ThreeMf),
});
