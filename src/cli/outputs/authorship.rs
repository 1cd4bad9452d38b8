//! Tells the files that roadseg wrote from anyone else's, by their contents.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem;

use crate::image_file::encode_png;
use crate::settings::Settings;
use crate::sink::signature::{PNG_MARK, PNG_MARK_OFFSET, WRITER};
use crate::text::read_text;

const HEAD_BYTES: u64 = 2048;
/// Room for one frame of the largest size, without loss.
const FRAME_BYTES: u64 = 256 << 20;

/// What an output file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::cli) enum Kind {
    Picture,
    Report,
    Summary,
    Overlay,
    Recording,
    Mcap,
    Review,
    Settings,
    #[cfg_attr(not(feature = "opencv"), expect(dead_code))]
    Camera,
}

impl Kind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Picture => "a picture",
            Self::Report => "a report",
            Self::Summary => "a summary",
            Self::Overlay => "an overlay",
            Self::Recording => "a recording",
            Self::Mcap => "a bag",
            Self::Review => "a review",
            Self::Settings => "a settings file",
            Self::Camera => "a camera file",
        }
    }

    /// Whether it is written in place as the run goes, so that a part of it survives a power cut.
    pub(super) fn grows(self) -> bool {
        matches!(self, Self::Report | Self::Recording | Self::Mcap)
    }

    /// Whether roadseg wrote the file as this kind. One that cannot be read is taken for someone else's.
    pub(super) fn is_own(self, path: &Path) -> bool {
        let head = read(path, 0, HEAD_BYTES);
        match self {
            Self::Picture => {
                head.get(PNG_MARK_OFFSET..).is_some_and(|rest| rest.starts_with(PNG_MARK)) || is_unmarked_mask(path)
            }
            Self::Report => first_line_has(&head, &["frame", "stamp_ns", "stamp_source", "state", "road_fraction"]),
            Self::Summary => first_line_has(&head, &["complete", "frames", "dropped", "damaged", "latency_us"]),
            Self::Overlay => is_overlay(path, &head),
            Self::Recording => head.starts_with(b"\x1a\x45\xdf\xa3") && is_recording(path, &head),
            Self::Mcap => head.starts_with(b"\x89MCAP") && head.get(29..).is_some_and(is_signed),
            Self::Review => head.starts_with(crate::review::SIGNATURE.as_bytes()),
            Self::Settings => read_text(path).is_ok_and(|text| is_saved_settings(&text)),
            // ROS's own tools write the same keys with fewer digits.
            Self::Camera => {
                holds(&head, b"camera_name: camera\ncamera_matrix:")
                    && holds(&head, b"data: [1.000000000, 0.000000000, ")
            }
        }
    }
}

/// As many of those bytes as there are.
fn read(path: &Path, start: u64, length: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(start))?;
        file.take(length).read_to_end(&mut bytes)
    });
    bytes
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    memmem::find(bytes, part).is_some()
}

fn is_signed(field: &[u8]) -> bool {
    field.starts_with(WRITER.as_bytes())
}

/// Whether the writer's name is `gap` bytes after the field's `id`.
fn names_writer(bytes: &[u8], id: &[u8], gap: usize) -> bool {
    memmem::find_iter(bytes, id).any(|at| bytes.get(at + id.len() + gap..).is_some_and(is_signed))
}

fn first_line_has(head: &[u8], keys: &[&str]) -> bool {
    let line = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
    serde_json::from_slice(line).is_ok_and(|line: serde_json::Value| keys.iter().all(|key| line.get(key).is_some()))
}

/// With no mark, a mask is known by being byte for byte what roadseg makes of its pixels.
fn is_unmarked_mask(path: &Path) -> bool {
    let (bytes, mut again) = (read(path, 0, FRAME_BYTES), Vec::new());
    let Ok(image::DynamicImage::ImageLuma8(mask)) = image::load_from_memory(&bytes) else { return false };
    encode_png(&mask, mask.width() as usize, None, &mut again);
    again == bytes
}

/// The index is the second box. It ends with the writer's name, and the codec's options follow it.
fn is_overlay(path: &Path, head: &[u8]) -> bool {
    let box_end = |start: usize, name: &[u8]| {
        let (length, rest) = head.get(start..)?.split_first_chunk()?;
        rest.starts_with(name).then(|| start + u32::from_be_bytes(*length) as usize)
    };
    let Some(index_end) = box_end(0, b"ftyp").and_then(|start| box_end(start, b"moov")) else { return false };
    let joint = read(path, (index_end as u64).saturating_sub(256), HEAD_BYTES);
    // With no name, by the overlay's clock of 90 kHz and its preset, and no codec's name as ffmpeg would add.
    names_writer(&joint, b"\xa9too", 16)
        || holds(head, b"mdhd\0\0\0\0\0\0\0\0\0\0\0\0\0\x01\x5f\x90")
            && !holds(head, b"Lavc")
            && [&b"Lavf"[..], b" me=dia subme=1 ", b" crf=23.0 "].iter().all(|part| holds(&joint, part))
}

/// By Matroska's `WritingApp`, or else the `BlockAdditional` that holds the first frame's metadata.
fn is_recording(path: &Path, head: &[u8]) -> bool {
    names_writer(head, b"\x57\x41", 1) || names_writer(&read(path, 0, FRAME_BYTES), b"\xa5\x93", 0)
}

/// A person's comments, order of keys or layout would not survive being read and written again.
fn is_saved_settings(text: &str) -> bool {
    let is_fitted = |table: &toml::Table| {
        table.get("model").is_some_and(|model| model.get("weights").or(model.get("adaptation")).is_some())
    };
    text.parse().is_ok_and(|table: toml::Table| is_fitted(&table) && table.to_string() == text)
        || toml::from_str(text).is_ok_and(|settings: Settings| settings.to_toml() == text)
}
