//! What a slow reader of a live stream gets.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use crate::support::{Folder, Running, until};

/// Small enough for a pipe to hold dozens of masks.
const LIVE: &str = "run demo --size 32x32 --realtime";

/// The report lines in a stream of those alone, or of masks.
fn lines(stream: impl Read) -> impl Iterator<Item = serde_json::Value> {
    BufReader::new(stream).split(b'\n').map(Result::unwrap).filter_map(|line| {
        serde_json::from_slice(line.strip_prefix(b"# ").unwrap_or(&line)).ok().filter(serde_json::Value::is_object)
    })
}

/// The run also writes `--probability p`, which tells how far it has come.
fn assert_gets_the_newest(folder: &Folder, stream: impl Read) {
    let saved = || folder.path("p").read_dir().map_or(0, Iterator::count);
    until(|| saved() > 20);
    let frames: Vec<_> = lines(stream).filter_map(|line| line["frame"].as_u64()).take(2).collect();
    assert!(frames[1] >= 19, "the one that was waiting, and then the newest: {frames:?}");
}

#[test]
fn a_slow_reader_gets_the_newest_through_a_pipe_or_a_socket() {
    for output in ["--report", "--masks"] {
        let pipe = std::io::pipe().map(|(reader, writer)| (OwnedFd::from(reader), OwnedFd::from(writer)));
        let socket = UnixStream::pair().map(|(reader, writer)| (reader.into(), writer.into()));
        for (reader, writer) in [pipe.unwrap(), socket.unwrap()] {
            let folder = Folder::new();
            let arguments = format!("{LIVE} --probability p {output} -");
            let _node = Running(folder.command("roadseg", &arguments).stdout(writer).spawn().unwrap());
            assert_gets_the_newest(&folder, File::from(reader));
        }
    }
}

#[test]
fn a_slow_reader_of_a_named_pipe_gets_the_newest() {
    let folder = Folder::new();
    Folder::finish(&mut folder.command("mkfifo", "pipe")).expect(0);
    let _node = Running::start(&mut folder.command("roadseg", &format!("{LIVE} --probability p --report pipe")));
    // Also for writing, so that opening does not wait.
    assert_gets_the_newest(&folder, File::options().read(true).write(true).open(folder.path("pipe")).unwrap());
}

#[test]
fn a_reader_that_takes_nothing_does_not_hold_up_the_end() {
    let folder = Folder::new();
    let mut node = Running::start(&mut folder.command("roadseg", &format!("{LIVE} --frames 20 --report -")));
    assert_eq!(node.status(), Some(0));
    assert!((1..=2).contains(&node.lines().count()), "the first and the last");
}

#[test]
fn a_reader_that_leaves_a_line_unread_ends_the_run() {
    let folder = Folder::new();
    let mut node = Running::start(&mut folder.command("roadseg", &format!("{LIVE} --report -")));
    node.0.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    assert_eq!(node.status(), Some(1));
}
