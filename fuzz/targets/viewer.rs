#![no_main]

use std::sync::{Arc, LazyLock};

use myoform_viewer::{Entry, Library, Session};

static LIBRARY: LazyLock<Arc<Library>> = LazyLock::new(|| {
    let scene = myoform_tests::generate::character(12, 40, Default::default());
    Arc::new(Library { entries: vec![Entry::Scene("small".into(), scene.into())], ..Library::default() })
});

// Each line is sent twice: as it is, and as the header of a message whose payload follows a tab.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut session = Session::new(LIBRARY.clone());
    for line in bytes.split(|&byte| byte == b'\n') {
        let length = line.iter().position(|&byte| byte == b'\t').unwrap_or(line.len()) as u32;
        for message in [line, &[&length.to_le_bytes(), line].concat()] {
            assert_eq!(session.answer(message)[4], b'{');
        }
    }
});
