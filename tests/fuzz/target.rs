//! Fuzzes the reader that `READER` names. It first writes that reader's examples to `CORPUS`.

#![no_main]

#[path = "../properties/readers.rs"]
mod readers;

use std::sync::LazyLock;

static READER: LazyLock<(readers::Reader, tempfile::TempDir)> = LazyLock::new(|| {
    let name = std::env::var("READER").expect("run tests/fuzz/run.sh");
    (
        readers::READERS.into_iter().find(|reader| reader.name == name).expect("it is a reader"),
        tempfile::tempdir().unwrap(),
    )
});

fn write_examples() {
    for (number, example) in (READER.0.examples)().iter().enumerate() {
        std::fs::write(format!("{}/example{number}", std::env::var("CORPUS").unwrap()), example).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: write_examples(), |bytes: &[u8]| {
    (READER.0.read)(READER.1.path(), bytes);
});
