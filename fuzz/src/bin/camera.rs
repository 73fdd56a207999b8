#![no_main]

use shapevote::io::{CameraFile, Format};

const IMAGE: &[u8] = include_bytes!("../../../crates/shapevote-io/tests/samples/depth.png");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(camera) = CameraFile::from_bytes(bytes) {
        shapevote_fuzz::read_with_camera(IMAGE, Format::Png, camera);
    }
});
