#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    myoform_tests::exercise::gltf(bytes);
});
