//! Label images as people make them: 0/255, 0/1, with a palette or in colour.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt;
use std::io::Cursor;
use std::str::FromStr;

use image::DynamicImage;

use crate::frame::{GreyImage, Orientation, open_image};
use crate::scene::{BODY, IGNORED, NOT_ROAD, ROAD};

/// A mask drawn with a soft brush, or saved as JPEG, has at least this many greys, in at most this share of it.
const SOFT_EDGE: (usize, f32) = (24, 0.1);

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
    fn of([red, green, blue, alpha]: [u8; 4]) -> Self {
        // An editor leaves anything under what is transparent.
        let colour = if alpha == 0 { [0; 3] } else { [red, green, blue] };
        Self { number: (colour == [colour[0]; 3]).then_some(colour[0].into()), colour }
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

/// The places in a PNG's palette, which other decoders turn into colours.
fn palette_places(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().ok()?;
    let mut packed =
        vec![0; reader.output_buffer_size().filter(|_| reader.info().color_type == png::ColorType::Indexed)?];
    let frame = reader.next_frame(&mut packed).ok()?;
    let bits = frame.bit_depth as usize;
    let place = move |row: &[u8], x: usize| row[x * bits / 8] << (x * bits % 8) >> (8 - bits);
    Some(packed.chunks(frame.line_size).flat_map(|row| (0..frame.width as usize).map(move |x| place(row, x))).collect())
}

fn read_paints(bytes: &[u8], labels: &mut GreyImage) -> Result<(Vec<Paint>, Orientation), Box<dyn Error>> {
    let (decoder, size, orientation) = open_image(bytes, None)?;
    labels.reshape(orientation.turn(size));
    let image = DynamicImage::from_decoder(decoder)?;
    let mut paints: Vec<_> = image.to_rgba8().pixels().map(|pixel| Paint::of(pixel.0)).collect();
    if let DynamicImage::ImageLuma16(levels) = &image {
        let paint = |&level: &u16| Paint::of([level.min(255) as u8; 4]).colour;
        paints = levels.iter().map(|level| Paint { number: Some(*level), colour: paint(level) }).collect();
    }
    for (paint, place) in paints.iter_mut().zip(palette_places(bytes).unwrap_or_default()) {
        paint.number = Some(place.into());
    }
    Ok((paints, orientation))
}

impl Legend {
    /// Writes the upright labels of an image file, as this crate's four values.
    pub(super) fn read(&self, bytes: &[u8], labels: &mut GreyImage) -> Result<(), Box<dyn Error>> {
        let (paints, orientation) = read_paints(bytes, labels)?;
        let found: BTreeSet<_> = paints.chunk_by(Paint::eq).map(|run| run[0]).collect();
        let plain = if self.road.is_empty() { Some(self.plain_meaning(&paints, &found)?) } else { None };
        let meaning = |paint: Paint| match plain {
            _ if paint.is_in(&self.ignored) => IGNORED,
            _ if paint.is_in(&self.body) => BODY,
            _ if paint.is_in(&self.road) => ROAD,
            Some(meaning) => meaning(paint),
            None => NOT_ROAD,
        };
        let stored: Vec<_> =
            paints.chunk_by(Paint::eq).flat_map(|run| std::iter::repeat_n(meaning(run[0]), run.len())).collect();
        let size = labels.size();
        orientation.apply(&stored, labels.reshape(size), size.width());
        Ok(())
    }

    /// How to read a label whose road is not named, if there is no doubt.
    fn plain_meaning(&self, paints: &[Paint], found: &BTreeSet<Paint>) -> Result<fn(Paint) -> u8, String> {
        let unnamed = || found.iter().filter(|paint| !paint.is_in(&self.ignored) && !paint.is_in(&self.body));
        let is_ours = |paint: &Paint| paint.grey().is_some_and(|grey| [ROAD, NOT_ROAD, BODY, IGNORED].contains(&grey));
        let is_binary = |paint: &Paint| matches!((paint.number, paint.colour), (Some(0), [0, 0, 0]) | (Some(1), _));
        let is_between = |paint: &&Paint| (32..224).contains(&paint.colour[0]);
        if unnamed().all(is_ours) {
            Ok(|paint| paint.colour[0])
        } else if unnamed().all(is_binary) {
            Ok(|paint| if paint.number == Some(1) { ROAD } else { NOT_ROAD })
        } else if unnamed().all(|paint| paint.grey().is_some())
            && found.iter().filter(|paint| paint.colour[0] >= 128).count() >= SOFT_EDGE.0 / 2
            && found.len() >= SOFT_EDGE.0
            && (paints.iter().filter(is_between).count() as f32) < SOFT_EDGE.1 * paints.len() as f32
        {
            Ok(|paint| if paint.colour[0] >= 128 { ROAD } else { NOT_ROAD })
        } else {
            let name = |paint: &Paint| match (paint.number, LabelValue::Colour(paint.colour)) {
                (Some(number), _) if paint.grey().map(u16::from) == paint.number => number.to_string(),
                (Some(number), colour) => format!("{number} ({colour})"),
                (None, colour) => colour.to_string(),
            };
            let names: Vec<_> = found.iter().take(12).map(name).collect();
            let more = if found.len() > names.len() { " and more" } else { "" };
            Err(format!("it holds the values {}{more}; name the road's with --road-value", names.join(", ")))
        }
    }
}
