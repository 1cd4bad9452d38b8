//! YUV4MPEG2. Unlike libav's reader, this one finds its place again when a sender dies and another takes over.

use std::io::{self, BufRead, Read};

use memchr::memmem;

use super::{RawLayout, Reader};
use crate::frame::{FrameBuffer, PixelAspect, PixelFormat, Size};
use crate::source::Reading;

pub(super) const MAGIC: &[u8] = b"YUV4MPEG2 ";
const FRAME_MARK: &[u8] = b"FRAME\n";
const LONGEST_LINE: u64 = 4096;

type Y4mLayout = (RawLayout, PixelAspect);

pub(super) struct Y4m {
    reader: Reader,
    layout: Option<Y4mLayout>,
    line: Vec<u8>,
    is_lost: bool,
}

impl Y4m {
    pub fn new(reader: Reader) -> Self {
        Self { reader, layout: None, line: Vec::new(), is_lost: false }
    }

    /// Sets `fps` if a header gives a rate.
    pub fn read(&mut self, picture: &mut FrameBuffer, fps: &mut f64) -> io::Result<Reading> {
        loop {
            // While searching, a mark may straddle two reads.
            let kept = if self.line.ends_with(b"\n") { 0 } else { self.line.len().min(256) };
            self.line.drain(..self.line.len() - kept);
            if self.reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.line)? == 0 {
                return Ok(Reading::End);
            }
            let header = memmem::find(&self.line, MAGIC).filter(|_| self.line.ends_with(b"\n"));
            match (header, self.layout) {
                (Some(start), _) => {
                    self.layout = Some(parse_header(&self.line[start..], fps).map_err(io::Error::other)?)
                }
                (None, Some(layout)) if self.line.starts_with(b"FRAME ") || self.line.ends_with(FRAME_MARK) => {
                    return self.read_frame(layout, picture, fps);
                }
                _ if !std::mem::replace(&mut self.is_lost, true) => {
                    return Ok(Reading::Damage("a Y4M frame has no mark".into()));
                }
                _ => {}
            }
        }
    }

    fn read_frame(&mut self, layout: Y4mLayout, picture: &mut FrameBuffer, fps: &mut f64) -> io::Result<Reading> {
        let reading = layout.0.read(&mut self.reader, picture)?;
        picture.pixel_aspect = layout.1;
        let takeover = memmem::find(picture.bytes(), MAGIC).filter(|_| reading == Reading::Frame);
        self.is_lost = takeover.is_some();
        let Some(start) = takeover else { return Ok(reading) };
        let header = picture.bytes()[start..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        self.layout = parse_header(header, fps).ok().or(self.layout);
        Ok(Reading::Damage("a Y4M frame breaks off where a new stream starts".into()))
    }
}

fn parse_header(line: &[u8], fps: &mut f64) -> Result<Y4mLayout, String> {
    let line = String::from_utf8_lossy(line);
    let field = |tag: &str| line.split_ascii_whitespace().skip(1).find_map(|field| field.strip_prefix(tag));
    let side = |tag| field(tag).and_then(|side| side.parse().ok()).ok_or("its Y4M header has no size");
    let size = Size::new(side("W")?, side("H")?).map_err(|cause| cause.to_string())?;
    let format = match field("C").unwrap_or("420") {
        "420" | "420jpeg" | "420mpeg2" | "420paldv" => PixelFormat::Yuv420,
        "422" => PixelFormat::Yuv422,
        "mono" => PixelFormat::Grey,
        other => return Err(format!("its Y4M frames are C{other:.16}; send 8-bit 4:2:0 (ffmpeg: -pix_fmt yuv420p)")),
    };
    let ratio = |tag| {
        let (over, under) = field(tag)?.split_once(':')?;
        over.parse::<f64>().ok().zip(under.parse::<f64>().ok())
    };
    let rate = ratio("F").map(|(frames, seconds)| frames / seconds);
    *fps = rate.filter(|rate| (0.01..=10_000.0).contains(rate)).unwrap_or(*fps);
    let mut colour = format.usual_colour();
    colour.full_range = field("XCOLORRANGE=").map_or(colour.full_range, |range| range == "FULL");
    let pixel_aspect = ratio("A").and_then(|(width, height)| PixelAspect::new(width as u32, height as u32));
    Ok((RawLayout { format, size, colour }, pixel_aspect.unwrap_or_default()))
}
