//! Good files with a few changes: each is used or refused, and nothing panics.

mod readers;
mod seeded;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use readers::READERS;

/// What sizes and numbers are at their worst, as bytes and as text.
const EXTREMES: [&[u8]; 12] = [
    &[0; 4],
    &[255; 4],
    &[255, 255, 255, 127],
    b"nan",
    b"inf",
    b"-",
    b"0",
    b"1e308",
    b"e-300",
    b"99999999999",
    b"[[[[",
    b"\n",
];

#[test]
fn every_example_is_read_and_no_change_to_one_panics() {
    for reader in READERS {
        let (examples, read) =
            ((reader.examples)(), |bytes: &[u8]| (reader.read)(tempfile::tempdir().unwrap().path(), bytes));
        for (number, example) in examples.iter().enumerate() {
            assert!(read(example), "{} {number}", reader.name);
        }
        let piece = prop_oneof![select(&EXTREMES).prop_map(Vec::from), prop::collection::vec(any::<u8>(), 0..3)];
        let changes = prop::collection::vec((any::<Index>(), any::<bool>(), any::<bool>(), piece), 1..4);
        let changed = (select(examples), changes, prop::option::weighted(0.2, any::<Index>()));
        let outcome = TestRunner::new(seeded::cases(600)).run(&changed, |(mut bytes, changes, cut)| {
            for (place, is_in_head, overwrites, piece) in changes {
                let start = place.index(if is_in_head { bytes.len().min(80) } else { bytes.len() });
                bytes.splice(start..bytes.len().min(start + if overwrites { piece.len() } else { 0 }), piece);
            }
            read(&bytes[..cut.map_or(bytes.len(), |cut| cut.index(bytes.len()))]);
            Ok(())
        });
        assert!(outcome.is_ok(), "{}: {outcome:?}", reader.name);
    }
}
