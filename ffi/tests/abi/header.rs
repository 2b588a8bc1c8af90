use myoform_tests::data::repository;

#[test]
fn the_committed_header_is_current() {
    let config = cbindgen::Config::from_file(repository("ffi/cbindgen.toml")).unwrap();
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(repository("ffi/src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);
    let path = repository("include/myoform.h");
    if std::env::var_os("MYOFORM_WRITE_HEADER").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(committed.as_bytes() == generated, "run this test with MYOFORM_WRITE_HEADER=1");
}
