//! Label images as people make them: 0/255, 0/1, with a palette or in colour.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt;
use std::io::Cursor;
use std::ops::RangeInclusive;
use std::str::FromStr;

use image::{DynamicImage, ImageFormat};

use crate::frame::{GreyImage, Orientation, Size};
use crate::image_file::open_image;
use crate::label::{BODY, IGNORED, NOT_ROAD, OWN_VEHICLE, ROAD};

/// A mask drawn with a soft brush has at least this many greys, in at most this share of it.
const SOFT_EDGE: (usize, f32) = (24, 0.1);

/// A layer that is nowhere more opaque than half of this shows nothing.
const FAINTEST_LAYER: u16 = 64;

/// A value of a label image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LabelValue {
    /// A grey level, or a place in the palette.
    Number(u16),
    /// Red, green and blue.
    Colour([u8; 3]),
}

impl FromStr for LabelValue {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let hex = text.strip_prefix('#').or(Some(text)).filter(|hex| hex.len() == 6);
        let hex = hex.and_then(|hex| u32::from_str_radix(hex, 16).ok()).map(|rgb| rgb.to_be_bytes()[1..].to_vec());
        let colour = hex.or_else(|| text.split(',').map(|part| part.trim().parse().ok()).collect());
        let value = colour.and_then(|parts| parts.try_into().ok()).map(Self::Colour);
        value
            .or(text.parse().ok().map(Self::Number))
            .ok_or("give a number, or a colour as 128,64,128 or #804080".into())
    }
}

impl fmt::Display for LabelValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Colour([red, green, blue]) => write!(f, "#{red:02x}{green:02x}{blue:02x}"),
        }
    }
}

/// What the values of a set's labels mean. With no `road`, they must be plain masks.
#[derive(Clone, Debug, Default)]
pub struct Legend {
    /// The values of road. Any value that is not named is then not road.
    pub road: Vec<LabelValue>,
    /// The values of people and vehicles.
    pub body: Vec<LabelValue>,
    /// The values that do not count.
    pub ignored: Vec<LabelValue>,
}

/// One pixel: its colour, and its grey level or its place in the palette.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Paint {
    number: Option<u16>,
    colour: [u8; 3],
}

impl Paint {
    /// `peak` is the greatest of each channel in the whole image.
    fn of([red, green, blue, alpha]: [u16; 4], peak: [u16; 4]) -> Self {
        // An editor leaves anything under what is transparent, and a whole layer may be half so.
        let levels = if alpha > peak[3].max(FAINTEST_LAYER) / 2 { [red, green, blue] } else { [0; 3] };
        let is_deep = peak[..3].iter().any(|&level| level > 255);
        // Only a 16-bit level that is exactly an 8-bit one may pass for one of the plain values.
        let narrow = |level: u16| match level % 257 {
            _ if !is_deep => level as u8,
            0 => (level >> 8) as u8,
            _ => ((level >> 8) as u8 | 1).min(253),
        };
        Self { number: (levels == [levels[0]; 3]).then_some(levels[0]), colour: levels.map(narrow) }
    }

    fn grey(self) -> Option<u8> {
        (self.colour == [self.colour[0]; 3]).then_some(self.colour[0])
    }

    fn is_in(self, values: &[LabelValue]) -> bool {
        values.iter().any(|&value| {
            Some(value) == self.number.map(LabelValue::Number) || value == LabelValue::Colour(self.colour)
        })
    }
}

/// Neighbouring pixels of one paint, and how many they are. Labels are mostly long runs.
type Runs = Vec<(Paint, u32)>;

/// `rgba` gives a pixel's levels, with an alpha of eight bits, and `place` its place in a palette.
fn runs_of<T: Copy + PartialEq>(pixels: &[T], rgba: impl Fn(T) -> [u16; 4], place: impl Fn(T) -> Option<u16>) -> Runs {
    let runs: Vec<_> = pixels.chunk_by(T::eq).map(|run| (run[0], run.len() as u32)).collect();
    let peak = [0, 1, 2, 3].map(|channel| runs.iter().map(|run| rgba(run.0)[channel]).max().unwrap_or(0));
    let paint = |pixel| {
        let paint = Paint::of(rgba(pixel), peak);
        Paint { number: place(pixel).or(paint.number), ..paint }
    };
    runs.into_iter().map(|(pixel, length)| (paint(pixel), length)).collect()
}

/// A PNG with a palette, whose places other decoders turn into colours.
fn read_indexed(bytes: &[u8]) -> Option<Runs> {
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().ok()?;
    let mut packed =
        vec![0; reader.output_buffer_size().filter(|_| reader.info().color_type == png::ColorType::Indexed)?];
    let frame =
        reader.next_frame(&mut packed).ok().filter(|frame| (frame.width, frame.height) == reader.info().size())?;
    let (bits, info) = (frame.bit_depth as usize, reader.info());
    let place = move |row: &[u8], x: usize| row[x * bits / 8] << (x * bits % 8) >> (8 - bits);
    let places: Vec<_> =
        packed.chunks(frame.line_size).flat_map(|row| (0..frame.width as usize).map(move |x| place(row, x))).collect();
    let (colours, alphas) = (info.palette.as_deref()?.as_chunks::<3>().0, info.trns.as_deref().unwrap_or_default());
    let rgba = |place: u8| {
        let [red, green, blue] = colours.get(usize::from(place)).copied().unwrap_or_default();
        [red, green, blue, *alphas.get(usize::from(place)).unwrap_or(&255)].map(u16::from)
    };
    Some(runs_of(&places, rgba, |place| Some(place.into())))
}

fn read_runs(bytes: &[u8]) -> Result<(Runs, Size, Orientation), Box<dyn Error>> {
    let (decoder, size, orientation) = open_image(bytes, None)?;
    let grey = |level: u16| [level, level, level, 255];
    let runs = match read_indexed(bytes) {
        Some(runs) => runs,
        None => match DynamicImage::from_decoder(decoder)? {
            DynamicImage::ImageLuma8(levels) => runs_of(&levels, |level| grey(level.into()), |_| None),
            DynamicImage::ImageLuma16(levels) => runs_of(&levels, grey, |_| None),
            deep if deep.color().bytes_per_pixel() > deep.color().channel_count() => {
                let rgba = |[red, green, blue, alpha]: [u16; 4]| [red, green, blue, alpha >> 8];
                runs_of(deep.into_rgba16().as_chunks().0, rgba, |_| None)
            }
            other => runs_of(other.into_rgba8().as_chunks().0, |rgba| rgba.map(u16::from), |_| None),
        },
    };
    Ok((runs, orientation.turn(size), orientation))
}

impl Legend {
    /// Writes the upright labels of an image file, as this crate's values.
    pub(crate) fn read(&self, bytes: &[u8], labels: &mut GreyImage) -> Result<(), Box<dyn Error>> {
        let (runs, size, orientation) = read_runs(bytes)?;
        let is_jpeg = image::guess_format(bytes).is_ok_and(|format| format == ImageFormat::Jpeg);
        if is_jpeg && !self.road.is_empty() {
            return Err("JPEG changes the values that --road-value names; export the labels as PNG".into());
        }
        let found: BTreeSet<_> = runs.iter().map(|(paint, _)| *paint).collect();
        let plain = if self.road.is_empty() { Some(self.plain_meaning(&runs, &found, is_jpeg)?) } else { None };
        let meaning = |paint: Paint| match plain {
            _ if paint.is_in(&self.ignored) => IGNORED,
            _ if paint.is_in(&self.body) => BODY,
            _ if paint.is_in(&self.road) => ROAD,
            Some(meaning) => meaning(paint),
            None => NOT_ROAD,
        };
        let mut stored = Vec::with_capacity(size.area());
        runs.iter().for_each(|&(paint, length)| stored.resize(stored.len() + length as usize, meaning(paint)));
        orientation.apply(&stored, labels.reshape(size), size.width());
        Ok(())
    }

    /// How to read a label whose road is not named, if there is no doubt.
    fn plain_meaning(&self, runs: &Runs, found: &BTreeSet<Paint>, is_jpeg: bool) -> Result<fn(Paint) -> u8, String> {
        let unnamed = || found.iter().filter(|paint| !paint.is_in(&self.ignored) && !paint.is_in(&self.body));
        let is_ours = |paint: &Paint| {
            paint.grey().is_some_and(|grey| [ROAD, NOT_ROAD, BODY, OWN_VEHICLE, IGNORED].contains(&grey))
        };
        let is_binary = |paint: &Paint| matches!((paint.number, paint.colour), (Some(0), [0, 0, 0]) | (Some(1), _));
        let count = |levels: RangeInclusive<u8>| {
            runs.iter().filter(|run| levels.contains(&run.0.colour[0])).map(|run| run.1).sum::<u32>() as f32
        };
        let bright = found.iter().filter(|paint| paint.colour[0] >= 128).count();
        if unnamed().all(is_ours) {
            Ok(|paint| paint.colour[0])
        } else if unnamed().all(is_binary) {
            Ok(|paint| if paint.number == Some(1) { ROAD } else { NOT_ROAD })
        } else if unnamed().all(|paint| paint.grey().is_some())
            && (is_jpeg && bright > 0 || bright >= SOFT_EDGE.0 / 2 && found.len() >= SOFT_EDGE.0)
            && count(32..=223) < SOFT_EDGE.1 * count(0..=255)
        {
            Ok(|paint| if paint.colour[0] >= 128 { ROAD } else { NOT_ROAD })
        } else {
            let name = |paint: &Paint| match (paint.number, LabelValue::Colour(paint.colour)) {
                (Some(number), _) if number > 255 || paint.grey().map(u16::from) == paint.number => number.to_string(),
                (Some(number), colour) => format!("{number} ({colour})"),
                (None, colour) => colour.to_string(),
            };
            let names: Vec<_> = found.iter().take(12).map(name).collect();
            let more = if found.len() > names.len() { " and more" } else { "" };
            Err(format!("it holds the values {}{more}; name the road's with --road-value", names.join(", ")))
        }
    }
}
