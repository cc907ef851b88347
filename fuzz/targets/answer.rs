#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| probate_fuzz::run("answer", input));
