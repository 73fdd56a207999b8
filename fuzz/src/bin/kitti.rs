#![no_main]

use shapevote::io::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shapevote_fuzz::read(bytes, Format::Kitti));
