#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| suitecut_fuzz::edit(data));
